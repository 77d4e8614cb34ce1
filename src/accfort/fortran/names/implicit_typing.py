"""The `implicit` rules, and which undeclared names a host shares with the procedures in it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from accfort.fortran.source.patterns import NAME, Pattern, split, word
from accfort.fortran.source.statement_kinds import PATTERNS, Kind, classify, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.syntax.structure import Classified

_NONE = Pattern("none {what}?")
_RULE = Pattern("(?P<type>.*?) {letters}")
# Strings, numbers, operators, components and keywords come first, so that they are passed over.
_TOKEN = re.compile(
    rf"""'[^']*'|"[^"]*"|\.[a-z]+\.|[0-9]+(?:\.(?![a-z]+\.))?\w*|%\s*{NAME}"""
    rf"|[(,]\s*{NAME}\s*=(?!=)|(?P<name>(?>{NAME}))(?!\s*\()"
)
_NOT_EXPRESSIONS = ("keyword", "error", "name", "label", "labels", "type", "locality", "arrow")


@dataclass
class ImplicitRules:
    is_none: bool = False
    types: dict[str, Text] = field(default_factory=dict)  # by letter


def implicit_rules(statements: Iterable[Classified]) -> ImplicitRules:
    rules = ImplicitRules()
    for kind, text in statements:
        if kind is not Kind.IMPLICIT:
            continue
        body = parts_of(kind, text)["rules"]
        if none := _NONE.match(body):
            rules.is_none |= word(none["what"]) != "external"
            continue
        for rule in filter(None, map(_RULE.match, split(body))):
            for letters in filter(None, map(word, split(rule["letters"]))):
                for code in range(ord(letters[0]), ord(letters[-1]) + 1):
                    rules.types[chr(code)] = rule["type"]
    return rules


def variable_names(kind: Kind, text: Text) -> Iterator[str]:
    """The names that an executable statement uses as scalar variables would be used."""
    while kind in (Kind.IF_STATEMENT, Kind.WHERE_STATEMENT, Kind.FORALL_STATEMENT):
        parts = parts_of(kind, text)
        yield from names_in(parts["header" if kind is Kind.FORALL_STATEMENT else "condition"])
        text = parts["action"]
        kind = classify(text)
    if kind is Kind.CALL:
        yield from names_in(text.part(text.string.find("("))) if "(" in text.string else ()
    elif kind is Kind.HOST_ACTION:
        keyword = parts_of(kind, text)["keyword"]
        yield from names_in(text.part(keyword.offset - text.offset + len(keyword.string)))
    elif kind is Kind.ASSIGNMENT:
        yield from names_in(text)
    elif kind in PATTERNS:
        parts = parts_of(kind, text)
        for group in parts.groups():
            if group not in _NOT_EXPRESSIONS:
                yield from names_in(parts[group])


def names_in(text: Text) -> Iterator[str]:
    """The names in an expression that no parenthesis follows."""
    return (token["name"] for token in _TOKEN.finditer(text.string.lower()) if token["name"])
