"""Reads a directive and checks its form against the table. No name is looked up here."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache

from accfort.diagnostics import CompileError, Location
from accfort.fortran.directives.table import (
    ATOMIC_KINDS,
    CLAUSES,
    DEFAULTS,
    DIRECTIVES,
    REDUCTION_ALIASES,
    REDUCTION_OPERATORS,
    ClauseRule,
    DirectiveRule,
    Form,
    Governs,
    clauses_of,
)
from accfort.fortran.source.patterns import is_name, outline, split, word
from accfort.fortran.source.text import Text


@dataclass
class ClauseSyntax:
    rule: ClauseRule
    location: Location
    modifiers: frozenset[str] = frozenset()
    items: list[tuple[str | None, Text]] = field(default_factory=list)  # each with its keyword
    words: tuple[str, ...] = ()
    device_types: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.rule.name


@dataclass
class DirectiveSyntax:
    rule: DirectiveRule
    location: Location
    clauses: list[ClauseSyntax] = field(default_factory=list)
    is_end: bool = False

    @property
    def name(self) -> str:
        return self.rule.name

    def find(self, name: str) -> ClauseSyntax | None:
        return next((clause for clause in self.clauses if clause.name == name), None)


_NAMES = sorted(DIRECTIVES, key=len, reverse=True)
_HEAD = re.compile(r"(end\s*)?(" + "|".join(n.replace(" ", r"\s*") for n in _NAMES) + ")")
_BY_SQUEEZED_NAME = {name.replace(" ", ""): rule for name, rule in DIRECTIVES.items()}
_SPELLINGS = frozenset(s for r in CLAUSES if not r.is_argument for s in (r.name, *r.aliases))
_LONGEST_SPELLING = max(map(len, _SPELLINGS))
_WORD = re.compile(r"\w*")
_ARGUMENTS = re.compile(r"\s*\((#*)(\))?")
_GAP = re.compile(r"[\s,]*")
_STRING = re.compile(r"""'[^']*'|"[^"]*\"""")
_SINGLE_FORMS = (Form.CONDITION, Form.INTEGER, Form.CONSTANT, Form.DEFAULT, Form.NAME)
_clauses_of = cache(clauses_of)


# directive := [end] name [(arguments)] [[,] clause]...
def parse_directive(text: Text) -> DirectiveSyntax:
    shape = outline(text.string)
    head = _HEAD.match(shape)
    if not head or (" " in shape and _run_of_clauses(_word_at(shape, head.end())) is None):
        raise _unknown_directive(text)
    rule = _BY_SQUEEZED_NAME["".join(head[2].split())]
    directive = DirectiveSyntax(rule, text.location, is_end=bool(head[1]))
    if directive.is_end:
        _check_end(directive, text.part(head.end()))
        return directive
    position = head.end()
    namesake = _clauses_of(rule.name).get(rule.name)
    if namesake and namesake.is_argument:
        arguments, position = _arguments_at(text, shape, position)
        if arguments is not None or not namesake.optional:
            directive.clauses.append(read_clause(namesake, text.location, arguments))
    while (position := _skip_gap(shape, position)) < len(shape):
        position = _read_clauses(directive, text, shape, position)
    _check_clauses(directive)
    return directive


def _word_at(shape: str, position: int) -> str:
    match = _WORD.match(shape, position)
    return match[0] if match else ""


def _skip_gap(shape: str, position: int) -> int:
    match = _GAP.match(shape, position)
    return match.end() if match else position


def _run_of_clauses(letters: str) -> list[str] | None:
    """The clause names that make up a word: fixed form writes `gang vector` as `gangvector`."""
    if letters in _SPELLINGS:
        return [letters]
    starts = {0: 0}  # for each place that a name can end at, where it starts
    for start in range(len(letters)):
        if start in starts:
            for end in range(start + 1, min(start + _LONGEST_SPELLING, len(letters)) + 1):
                if letters[start:end] in _SPELLINGS:
                    starts.setdefault(end, start)
    if len(letters) not in starts:
        return None
    names, end = [], len(letters)
    while end:
        names.append(letters[starts[end] : end])
        end = starts[end]
    return names[::-1]


def _arguments_at(text: Text, shape: str, position: int) -> tuple[Text | None, int]:
    match = _ARGUMENTS.match(shape, position)
    if not match:
        return None, position
    if not match[2]:
        raise CompileError(
            text.part(match.start(1) - 1).location, "this parenthesis is never closed; add ')'"
        )
    return text.part(*match.span(1)), match.end()


def _read_clauses(directive: DirectiveSyntax, text: Text, shape: str, position: int) -> int:
    """Reads the clauses of one word, and returns where they end."""
    allowed = _clauses_of(directive.name)
    letters = _word_at(shape, position)
    names = _run_of_clauses(letters)
    if not names:
        place = text.part(position, position + 1).location
        if not letters:
            raise CompileError(place, f"expected a clause, but found '{text.string[position]}'")
        written = text.string[position : position + len(letters)]
        advice = _advice(letters, allowed, f"'{directive.name}' takes {_choices(directive)}")
        raise CompileError(place, f"unknown clause '{written}'; {advice}")
    for name in names:
        place = text.part(position, position + 1).location
        rule = allowed.get(name)
        if rule is None or rule.is_argument:
            raise CompileError(
                place,
                f"the '{name}' clause is not allowed on '{directive.name}', "
                f"which takes {_choices(directive)}",
            )
        arguments, position = _arguments_at(text, shape, position + len(name))
        directive.clauses.append(read_clause(rule, place, arguments))
    return position


# clause := name [([modifier, ...:] item, ...)]
def read_clause(rule: ClauseRule, location: Location, arguments: Text | None) -> ClauseSyntax:
    clause = ClauseSyntax(rule, location)
    if arguments is None:
        if rule.form is not Form.NONE and not rule.optional:
            raise _misspelt(clause, "needs parentheses")
        return clause
    if rule.form is Form.NONE:
        raise CompileError(location, f"'{rule.name}' takes no arguments here; remove them")
    if rule.form is Form.QUEUES:
        clause.items = _queues(clause, arguments)
    elif rule.form is Form.KEYWORDS:
        clause.items = _keyword_items(clause, arguments)
    else:
        clause.items = [(None, item) for item in split(_after_prefix(clause, arguments))]
    if not clause.items or not all(item.string for _, item in clause.items):
        raise _misspelt(clause, "lacks an argument")
    most = 1 if rule.form in (*_SINGLE_FORMS, Form.NAME_OR_STRING) else rule.most
    if most and len(clause.items) > most:
        count = "one argument" if most == 1 else f"at most {most} arguments"
        raise CompileError(clause.items[most][1].location, f"'{rule.name}' takes {count} here")
    if rule.form in (Form.DEFAULT, Form.DEVICE_TYPES, Form.NAME, Form.NAME_OR_STRING):
        clause.words = tuple(_checked_word(clause, item) for _, item in clause.items)
        clause.items = []
    return clause


def _after_prefix(clause: ClauseSyntax, arguments: Text) -> Text:
    """Takes in the modifiers or the operator before a colon, and returns the rest."""
    pieces = split(arguments, ":")
    is_reduction = clause.rule.form is Form.REDUCTION
    if len(pieces) > 2 or (is_reduction and len(pieces) < 2):
        raise _misspelt(clause, "is malformed")
    if len(pieces) < 2:
        return arguments
    if is_reduction:
        clause.words = (reduction_operator(pieces[0]),)
        return pieces[1]
    for modifier in split(pieces[0]):
        if word(modifier) not in clause.rule.modifiers:
            known = ", ".join(clause.rule.modifiers) or "none"
            raise CompileError(
                modifier.location,
                f"'{modifier}' is not a modifier of '{clause.name}', which takes {known}",
            )
        clause.modifiers |= {word(modifier)}
    return pieces[1]


def reduction_operator(text: Text) -> str:
    operator = REDUCTION_ALIASES.get(word(text), word(text))
    if operator not in REDUCTION_OPERATORS:
        raise CompileError(
            text.location,
            f"'{text}' is not a reduction operator; use one of {' '.join(REDUCTION_OPERATORS)}",
        )
    return operator


# wait-argument := [devnum: expr:] [queues:] expr, ...
def _queues(clause: ClauseSyntax, arguments: Text) -> list[tuple[str | None, Text]]:
    pieces = split(arguments, ":")
    items: list[tuple[str | None, Text]] = []
    if len(pieces) > 1 and word(pieces[0]) == "devnum":
        items.append(("devnum", pieces[1]))
        pieces = pieces[2:]
    if len(pieces) > 1 and word(pieces[0]) == "queues":
        pieces = pieces[1:]
    if len(pieces) > 1:
        raise _misspelt(clause, "is malformed")
    return items + [(None, queue) for piece in pieces for queue in split(piece)]


# gang-argument := [keyword:] value, ...
def _keyword_items(clause: ClauseSyntax, arguments: Text) -> list[tuple[str | None, Text]]:
    items: dict[str | None, Text] = {}
    for item in split(arguments):
        *prefix, value = split(item, ":") or [item]
        keyword = ":".join(map(word, prefix)) if prefix else clause.rule.keywords[0]
        if keyword not in clause.rule.keywords:
            known = ", ".join(f"'{k}:'" for k in clause.rule.keywords)
            raise CompileError(item.location, f"'{clause.name}' takes {known}, not '{keyword}:'")
        if keyword in items:
            raise CompileError(item.location, f"'{clause.name}' has '{keyword}' twice; keep one")
        items[keyword] = value
    return list(items.items())


def _checked_word(clause: ClauseSyntax, item: Text) -> str:
    """A name in lower case, or a string as written, with its quotes."""
    form = clause.rule.form
    if form is Form.NAME_OR_STRING and _STRING.fullmatch(item.string):
        return item.string
    if form is Form.DEFAULT:
        valid = word(item) in DEFAULTS
    else:
        valid = is_name(item) or (form is Form.DEVICE_TYPES and item.string == "*")
    if not valid:
        raise _misspelt(clause, f"cannot take '{item}'")
    return word(item)


def _check_clauses(directive: DirectiveSyntax) -> None:
    """Sorts the clauses into their device_type groups, and checks each group (2.4)."""
    kept = []
    device_types: tuple[str, ...] = ()
    group: set[str] = set()
    for clause in directive.clauses:
        if clause.rule.starts_group:
            device_types, group = clause.words, set()
        elif device_types and not clause.rule.per_device_type:
            raise CompileError(
                clause.location,
                f"'{clause.name}' cannot follow 'device_type'; put it before the first one",
            )
        elif clause.name in group and not clause.rule.repeats:
            if clause.rule.form is Form.NONE:
                continue
            raise CompileError(clause.location, f"'{clause.name}' appears twice; keep one")
        else:
            _check_exclusive(directive, clause, group)
            clause.device_types = device_types
            group.add(clause.name)
        kept.append(clause)
    directive.clauses = kept
    needed = directive.rule.needs_one_of
    if needed and not any(clause.name in needed for clause in kept):
        raise CompileError(
            directive.location, f"'{directive.name}' needs a clause: {', '.join(needed)}"
        )
    if directive.name == "atomic" and group.isdisjoint(ATOMIC_KINDS):
        kept.insert(0, ClauseSyntax(_clauses_of("atomic")["update"], directive.location))


def _check_exclusive(directive: DirectiveSyntax, clause: ClauseSyntax, group: set[str]) -> None:
    for rivals in directive.rule.exclusive:
        if clause.name in rivals and (earlier := group.intersection(rivals)):
            raise CompileError(
                clause.location, f"'{clause.name}' cannot be used with '{min(earlier)}'; keep one"
            )


def _check_end(directive: DirectiveSyntax, rest: Text) -> None:
    if directive.rule.governs in (Governs.NOTHING, Governs.SCOPE):
        raise CompileError(
            directive.location, f"'{directive.name}' has no end directive; remove this line"
        )
    if rest.string and not (directive.name == "atomic" and word(rest) in ATOMIC_KINDS):
        raise CompileError(
            rest.location, f"'end {directive.name}' takes no clauses; remove '{rest}'"
        )


def _unknown_directive(text: Text) -> CompileError:
    match = re.match(r"((?:end|enter|exit)\s*)?\w*", text.string, re.I)
    written = (match[0] if match else "") or text.string[:20]
    known = [*DIRECTIVES, *(f"end {name}" for name in DIRECTIVES)]
    advice = _advice(written.lower(), known, f"OpenACC has {', '.join(DIRECTIVES)}")
    return CompileError(text.location, f"unknown OpenACC directive '{written}'; {advice}")


def _advice(written: str, known: Iterable[str], otherwise: str) -> str:
    close = get_close_matches(written[:40], list(known), n=1, cutoff=0.7)
    return f"did you mean '{close[0]}'?" if close else otherwise


def _choices(directive: DirectiveSyntax) -> str:
    rules = _clauses_of(directive.name).values()
    return ", ".join(sorted({r.name for r in rules if not r.is_argument})) or "no clauses"


def _misspelt(clause: ClauseSyntax, problem: str) -> CompileError:
    return CompileError(
        clause.location,
        f"'{clause.name}' {problem}; write {clause.name}({clause.rule.form.value})",
    )
