"""Matches the outer shape of a statement, leaving the expressions in it as text.

A pattern is tried on the statement's outline, in which whatever stands in parentheses, brackets
or quotes is blotted out: `IF (a(i) > 0) THEN` is seen as `if (########) then`.
"""

from __future__ import annotations

import re
from functools import cached_property

from accfort.fortran.source.text import Text

NAME = r"[a-z][\w$]*"

_BRACKET_OR_STRING = re.compile(r"""[()\[\]]|'[^']*'?|"[^"]*"?""")
_NOTATION = re.compile(r"\{(?P<inside>\w*)\}|(?<!\?P)<(?P<name>\w*)>|@(?P<rest>\w+)| ")


def outline(string: str) -> str:
    """The string in lower case and at the same length, with only its top level legible."""
    pieces = []
    depth = done = 0
    for token in _BRACKET_OR_STRING.finditer(string):
        start, end = token.span()
        character = string[start]
        if character in "([":
            if not depth:
                pieces.append(string[done:end])
                done = end
            depth += 1
        elif character in ")]":
            if depth == 1:
                pieces.append("#" * (start - done))
                done = start
            depth = max(depth - 1, 0)
        elif not depth:
            pieces.append(string[done:start] + "'" * (end - start))
            done = end
    pieces.append("#" * (len(string) - done) if depth else string[done:])
    return "".join(pieces).lower()


class Parts:
    """The named pieces of a text that matched a pattern."""

    def __init__(self, text: Text, match: re.Match[str]) -> None:
        self._text = text
        self._match = match

    def __getitem__(self, group: str) -> Text:
        """The piece as written; empty if it is absent."""
        start, end = self._match.span(group)
        return self._text.part(max(start, 0), max(end, 0))

    def get(self, group: str) -> Text | None:
        return None if self._match[group] is None else self[group]

    def groups(self) -> list[str]:
        return list(self._match.re.groupindex)

    def word(self, group: str) -> str:
        """The piece's outline without blanks: a name or keyword, in lower case."""
        return "".join((self._match[group] or "").split())


class Pattern:
    """A regular expression over outlines, with a few shorthands.

    A blank allows blanks; `<x>` is a name; `{x}` is a pair of parentheses, of which `x` names the
    inside; `@x` is any text. `<>` and `{}` are the same, unnamed.
    """

    def __init__(self, notation: str) -> None:
        self.expression = _NOTATION.sub(_expand, notation)

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.expression, re.S)

    def match(self, text: Text) -> Parts | None:
        """Matches the whole text."""
        match = self._compiled.fullmatch(outline(text.string))
        return Parts(text, match) if match else None

    def match_each(self, text: Text) -> list[Parts] | None:
        """Matches again and again up to the end of the text; None if something is left."""
        shape = outline(text.string)
        found, position = [], 0
        while position < len(shape):
            match = self._compiled.match(shape, position)
            if not match or match.end() == position:
                return None
            found.append(Parts(text, match))
            position = match.end()
        return found


def _expand(shorthand: re.Match[str]) -> str:
    def group(name: str, expression: str) -> str:
        return f"(?P<{name}>{expression})" if name else f"(?:{expression})"

    if shorthand["inside"] is not None:
        return rf"(?:\({group(shorthand['inside'], '#*+')}\))"
    if shorthand["name"] is not None:
        return group(shorthand["name"], NAME)
    return group(shorthand["rest"], ".*") if shorthand["rest"] else r"\s*+"


def split(text: Text, separator: str = ",") -> list[Text]:
    """The pieces between top-level separators. An empty text has none."""
    if not text.string:
        return []
    pieces, start = [], 0
    for piece in outline(text.string).split(separator):
        pieces.append(text.part(start, start + len(piece)))
        start += len(piece) + len(separator)
    return pieces


def word(text: Text) -> str:
    """The text in lower case and without blanks."""
    return "".join(text.string.lower().split())


def is_name(text: Text) -> bool:
    return re.fullmatch(NAME, text.string.lower()) is not None


def leading_name(text: Text) -> str:
    """The variable that a designator starts with."""
    name = _LEADING_NAME.match(text.string)
    return name[0].lower() if name else ""


def implied_do(text: Text) -> tuple[list[Text], Text] | None:
    """The items and the loop control, if the text is `(item, ..., name = bounds)`."""
    parts = _PARENTHESIZED.match(text)
    if parts is None:
        return None
    inside = parts["inside"]
    pieces = split(inside)
    for position, piece in enumerate(pieces[1:], 1):
        if _LOOP_START.match(piece.string):
            return pieces[:position], inside.part(piece.offset - inside.offset)
    return None


_LEADING_NAME = re.compile(NAME, re.I)
_LOOP_START = re.compile(rf"{NAME}\s*=(?!=)", re.I)
_PARENTHESIZED = Pattern("{inside}")
