"""Splits fixed-form lines into statements and directives (Fortran 2018 6.3.3, OpenACC 2.1).

Blanks mean nothing in this form, so they are removed everywhere but in strings.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from accfort.diagnostics import CompileError, Location
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.lines import Line, SourceStatement
from accfort.fortran.source.text import Text

_Origin = tuple[int, Location]

_LABEL_COLUMNS = 5
_OPENMP_CONDITIONAL = re.compile(r".\$(?:[ \d]{3}|[ \d]{0,3}\t)")
_LABEL = re.compile(r"[0-9]*")
_NEEDS_SCAN = re.compile(r"""['"!;]|\d[hH]""")
_TAKES_HOLLERITH = re.compile(r"format\(|data|call", re.I)
# In a format, a count may also follow `1x` or a string with no comma between.
_HOLLERITH_COUNT = re.compile(r"""(?:[(,/:'"]|[\d/]\*|\d[xX])([0-9]{1,4})$""")


class _Field(NamedTuple):
    """Columns 7 and up of one line."""

    line_index: int
    line: Line
    start: int
    text: str


def split_fixed_form(lines: list[Line], dialect: Dialect) -> list[SourceStatement]:
    limit = dialect.fixed_line_length
    width = max(limit - _LABEL_COLUMNS - 1, 0) if limit else None
    statements: list[SourceStatement] = []
    for label, is_directive, fields in _continued_lines(lines, dialect, width):
        for text, first, last in _statements_of(fields, (width or 0) * dialect.pads_source):
            if text.string:
                statement = SourceStatement(len(statements), text, label, first, last, is_directive)
                statements.append(statement)
            label = None
    return statements


def _continued_lines(
    lines: list[Line], dialect: Dialect, width: int | None
) -> Iterator[tuple[int | None, bool, list[_Field]]]:
    """Each initial line with its continuations: label, whether a directive, and fields."""
    fields: list[_Field] = []
    label: int | None = None
    in_directive = False
    for index, line in enumerate(lines):
        text, is_directive = _without_sentinel(line.text, dialect)
        tab = text.find("\t", 0, _LABEL_COLUMNS + 1)
        if tab >= 0:
            margin, continues = text[:tab], "1" <= text[tab + 1 : tab + 2] <= "9"
            start = tab + 1 + continues
        else:
            margin, start = text[:_LABEL_COLUMNS], _LABEL_COLUMNS + 1
            continues = text[_LABEL_COLUMNS:start] not in " 0"
        code = text[start : None if width is None else start + width]
        margin = margin.strip()
        if margin[:1] == "!":
            continue
        if not (margin or continues or is_directive) and code.lstrip()[:1] in "!":
            continue
        if is_directive:
            # Source that serves both forms also has an ampersand at the end.
            code = code.rstrip().removesuffix("&")
        number = _label(margin, line) if margin else None
        if not continues:
            if fields:
                yield label, in_directive, fields
            fields, in_directive, label = [], is_directive, number
        elif is_directive != in_directive:
            what = "directive" if is_directive else "statement"
            raise CompileError(
                Location(line.file, line.number, start),
                f"this line continues a {what}, but does not follow one; leave column 6 blank",
            )
        fields.append(_Field(index, line, start, code))
    if fields:
        yield label, in_directive, fields


def _without_sentinel(text: str, dialect: Dialect) -> tuple[str, bool]:
    """The line with its sentinel blanked (nothing, for a comment), and if it is a directive."""
    if text[:1] in " \t":
        return text, False
    if text[0] in "cC*!":
        if text[1:5].lower() == "$acc" or (dialect.cuda and text[1:5].lower() == "$cuf"):
            return "     " + text[5:], True
        is_code = dialect.openmp and _OPENMP_CONDITIONAL.match(text)
        return "  " + text[2:] if is_code else "", False
    if text[0] in "dD":
        return " " + text[1:] if dialect.d_lines_as_code else "", False
    return "" if text[0] == "#" else text, False


def _label(margin: str, line: Line) -> int:
    digits = margin.replace(" ", "")
    if not _LABEL.fullmatch(digits):
        raise CompileError(
            Location(line.file, line.number),
            "in fixed form, columns 1 to 5 hold only a label; "
            "indent the statement, or compile with -ffree-form",
        )
    return int(digits)


def _statements_of(fields: list[_Field], width: int) -> list[tuple[Text, int, int]]:
    joined = fields[0].text if len(fields) == 1 else "".join(f.text for f in fields)
    squeezed = joined.replace(" ", "").replace("\t", "")
    if _NEEDS_SCAN.search(squeezed):
        return [
            (Text("".join(s.characters), s.origins), s.first_line, s.last_line)
            for s in _scan(fields, width)
        ]
    return [(Text(squeezed, _LazyOrigins(fields)), fields[0].line_index, fields[-1].line_index)]


@dataclass
class _Scanned:
    first_line: int = 0
    last_line: int = 0
    characters: list[str] = field(default_factory=list)
    origins: list[_Origin] = field(default_factory=list)

    def hollerith_count(self) -> int:
        """How many characters an `H` that comes next would quote."""
        count = _HOLLERITH_COUNT.search("".join(self.characters[-6:]))
        if count and _TAKES_HOLLERITH.match("".join(self.characters[:7])):
            return int(count[1])
        return 0


def _scan(fields: list[_Field], width: int) -> list[_Scanned]:
    """Reads character by character, minding strings, comments and semicolons."""
    statements = [current := _Scanned(fields[0].line_index)]
    quote, hollerith = "", 0
    for part in fields:
        current.last_line = part.line_index
        adjacent = False
        # A string that is continued takes in the blanks up to the last column.
        padded = part.text if part is fields[-1] else part.text.ljust(width)
        for column, character in enumerate(padded, part.start + 1):
            if hollerith:
                hollerith -= 1
            elif quote:
                quote = "" if character == quote else quote
            elif character in " \t":
                adjacent = False
                continue
            elif character == "!":
                break
            elif character == ";":
                statements.append(current := _Scanned(part.line_index, part.line_index))
                adjacent = False
                continue
            elif character in "'\"":
                quote = character
            elif character in "hH":
                hollerith = current.hollerith_count()
            if not adjacent:
                place = Location(part.line.file, part.line.number, column)
                current.origins.append((len(current.characters), place))
                adjacent = True
            current.characters.append(character)
    return statements


class _LazyOrigins(Sequence[_Origin]):
    """Every blank starts a new run, and few statements are ever asked for their place."""

    def __init__(self, fields: list[_Field]) -> None:
        self._fields = fields

    @cached_property
    def _origins(self) -> list[_Origin]:
        return _scan(self._fields, 0)[0].origins

    def __len__(self) -> int:
        return len(self._origins)

    def __getitem__(self, index: Any) -> Any:
        return self._origins[index]
