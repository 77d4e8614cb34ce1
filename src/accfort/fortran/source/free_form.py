"""Splits free-form lines into statements and directives (Fortran 2018 6.3.2, OpenACC 2.1)."""

from __future__ import annotations

import re

from accfort.diagnostics import CompileError, Location
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.lines import Line, SourceStatement
from accfort.fortran.source.text import Text

_SENTINEL = re.compile(r"!\$(acc|cuf)?(?![^\s&])", re.I)
_SENTINEL_LENGTH = len("!$acc")
_NEEDS_SCAN = re.compile(r"[!;&]")
_SPECIAL = re.compile(r"""['"!;]""")
_AMPERSAND = re.compile(r"\s*&")
_LABEL = re.compile(r"\s*([0-9]{1,5})(?:\s|$)")


def split_free_form(lines: list[Line], dialect: Dialect) -> list[SourceStatement]:
    statements: list[SourceStatement] = []
    joiner = _Joiner(statements)
    for index, line in enumerate(lines):
        code = line.text.lstrip()
        if not code:
            continue
        start = len(line.text) - len(code)
        if code[0] in "!#":
            sentinel = _SENTINEL.match(code)
            if sentinel and (sentinel[1] or "").lower() == "cuf" and not dialect.cuda:
                continue
            if sentinel and (sentinel[1] or dialect.openmp):
                joiner.feed(index, line, start + sentinel.end(), is_directive=bool(sentinel[1]))
        elif joiner.continued or code[0].isdigit() or _NEEDS_SCAN.search(code):
            joiner.feed(index, line, start, is_directive=False)
        else:
            text = Text(code.rstrip(), ((0, Location(line.file, line.number, start + 1)),))
            statements.append(SourceStatement(len(statements), text, None, index, index))
    joiner.close()
    return statements


class _Joiner:
    """Takes the lines that have comments, labels, semicolons or continuations."""

    def __init__(self, statements: list[SourceStatement]) -> None:
        self.continued: Location | None = None  # the ampersand that awaits its line
        self._statements = statements
        self._pieces: list[str] = []
        self._origins: list[tuple[int, Location]] = []
        self._length = self._first_line = self._last_line = 0
        self._quote = self._sentinel = ""
        self._is_directive = False
        self._may_end = False  # a bare sentinel is a comment, unless nothing else continues it

    def feed(self, index: int, line: Line, start: int, *, is_directive: bool) -> None:
        text = line.text
        if not self._quote and text[start:].lstrip()[:1] in ("", "!"):
            self._may_end = is_directive and self._is_directive
            return
        if self._may_end and not is_directive:
            self._finish()
        self._may_end = False
        start = self._resume(line, start, is_directive)
        position, end = start, len(text)
        while True:
            if self._quote:
                position = text.find(self._quote, position) + 1
                if not position:
                    break
                self._quote = ""
            special = _SPECIAL.search(text, position)
            if not special:
                break
            position = special.end()
            if special[0] == "!":
                end = special.start()
                break
            if special[0] != ";":
                self._quote = special[0]
            elif not is_directive:
                self._add(index, line, start, special.start())
                self._finish()
                start = position
        end = start + len(text[start:end].rstrip())
        if text.endswith("&", start, end):
            self._add(index, line, start, end - 1)
            self.continued = Location(line.file, line.number, end)
        else:
            self._add(index, line, start, end)
            self._finish()

    def close(self) -> None:
        if self.continued and self._is_directive and not self._may_end:
            raise _unfinished_directive(self.continued, self._sentinel)
        self._finish()

    def _resume(self, line: Line, start: int, is_directive: bool) -> int:
        """Where this line's share of the statement starts."""
        ampersand = _AMPERSAND.match(line.text, start)
        if self.continued and is_directive != self._is_directive:
            if self._is_directive:
                raise _unfinished_directive(self.continued, self._sentinel)
            raise CompileError(
                Location(line.file, line.number, start - _SENTINEL_LENGTH + 1),
                "a directive cannot stand inside a continued statement; move it before",
            )
        if not self.continued and ampersand and is_directive:
            raise CompileError(
                Location(line.file, line.number, ampersand.end()),
                "this line continues no directive; end the line before it with '&'",
            )
        self._is_directive = is_directive
        if is_directive:
            self._sentinel = line.text[start - _SENTINEL_LENGTH : start].lower()
        if self.continued and ampersand:
            return ampersand.end()
        if self._pieces and not self._quote:
            # With no leading ampersand, the break is between two tokens.
            self._pieces.append(" ")
            self._length += 1
        return start

    def _add(self, index: int, line: Line, start: int, end: int) -> None:
        piece = line.text[start:end]
        if not self._pieces:
            if not piece.strip():
                return
            self._first_line = index
        self._origins.append((self._length, Location(line.file, line.number, start + 1)))
        self._pieces.append(piece)
        self._length += len(piece)
        self._last_line = index

    def _finish(self) -> None:
        if self._pieces:
            whole = Text("".join(self._pieces), self._origins)
            label = None if self._is_directive else _LABEL.match(whole.string)
            self._statements.append(
                SourceStatement(
                    len(self._statements),
                    whole.part(label.end() if label else 0),
                    int(label[1]) if label else None,
                    self._first_line,
                    self._last_line,
                    self._is_directive,
                )
            )
        self._pieces, self._origins, self._length = [], [], 0
        self._quote, self.continued = "", None


def _unfinished_directive(ampersand: Location, sentinel: str) -> CompileError:
    return CompileError(
        ampersand,
        f"this directive is continued, but no '{sentinel}' line follows; "
        f"start the next line with '{sentinel}', or remove the '&'",
    )
