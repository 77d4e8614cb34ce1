"""Inserts and replaces statements. Line markers keep all the others on the user's own lines."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from accfort.fortran.source.reader import Source, SourceStatement
from accfort.fortran.source.text import Text

_WIDTH = 64  # of the text on a line, so that it fits in fixed form's 72 columns
_PIECE = re.compile(r"""'[^']*'|"[^"]*"|\w+|.""", re.S)


class Editor:
    def __init__(self, source: Source, *, fixed_form: bool) -> None:
        self.source = source
        self.fixed_form = fixed_form
        self._before: dict[int, list[tuple[int | None, str]]] = defaultdict(list)
        self._after: dict[int, list[tuple[int | None, str]]] = defaultdict(list)
        self._changed: dict[int, tuple[int | None, str]] = {}
        self._dropped_lines: set[int] = set()

    def insert_before(self, index: int, texts: Iterable[str], label: int | None = None) -> None:
        """Each insertion follows the earlier ones there. A label goes on the first statement."""
        self._before[index] += ((None if i else label, text) for i, text in enumerate(texts))

    def insert_after(self, index: int, texts: Iterable[str], label: int | None = None) -> None:
        self._after[index] += ((None if i else label, text) for i, text in enumerate(texts))

    def current(self, index: int) -> tuple[int | None, str]:
        statement = self.source.statements[index]
        return self._changed.get(index, (statement.label, statement.text.string))

    def replace(self, index: int, text: str, label: int | None) -> None:
        self._changed[index] = label, text

    def drop_line(self, line: int) -> None:
        self._dropped_lines.add(line)

    def is_dropped(self, line: int) -> bool:
        return line in self._dropped_lines

    def index_of(self, text: Text) -> int:
        """That of the statement whose own text this is."""
        return self._indices[id(text)]

    @cached_property
    def _indices(self) -> dict[int, int]:
        return {id(statement.text): statement.index for statement in self.source.statements}

    def first_edited(self) -> int | None:
        inserted = (i for side in (self._before, self._after) for i in side if side[i])
        return min((*inserted, *self._changed), default=None)

    def text(self) -> str:
        output: list[str] = []
        expected: tuple[str, int] | None = None
        for file, number, text in self._lines():
            if (file, number) != expected:
                output.append(_marker(file, number))
            output.append(text)
            expected = file, number + 1
        return "\n".join([*output, ""])

    def _lines(self) -> Iterator[tuple[str, int, str]]:
        done = 0
        for group in self._groups():
            yield from self._verbatim(done, group[0].first_line)
            done = group[-1].last_line + 1
            is_split = any(s.index in self._before for s in group[1:])
            is_split |= any(s.index in self._after for s in group[:-1])
            if is_split or any(statement.index in self._changed for statement in group):
                for statement in group:
                    kept = [] if statement.is_directive else [self.current(statement.index)]
                    around = (
                        self._before.get(statement.index, []),
                        self._after.get(statement.index, []),
                    )
                    yield from self._generated(statement, [*around[0], *kept, *around[1]])
            else:
                yield from self._generated(group[0], self._before.get(group[0].index, []))
                yield from self._verbatim(group[0].first_line, done)
                yield from self._generated(group[-1], self._after.get(group[-1].index, []))
        yield from self._verbatim(done, len(self.source.lines))

    def _groups(self) -> Iterator[list[SourceStatement]]:
        """The runs of statements that share lines, where any of them is edited."""
        statements, end = self.source.statements, 0
        for index in sorted({*self._before, *self._after, *self._changed}):
            if index >= end:
                start, end = index, index + 1
                while start and statements[start - 1].last_line >= statements[start].first_line:
                    start -= 1
                while (
                    end < len(statements)
                    and statements[end].first_line <= statements[end - 1].last_line
                ):
                    end += 1
                yield statements[start:end]

    def _verbatim(self, start: int, end: int) -> Iterator[tuple[str, int, str]]:
        for position in range(start, end):
            if position not in self._dropped_lines:
                yield self.source.lines[position]

    def _generated(
        self, beside: SourceStatement, statements: list[tuple[int | None, str]]
    ) -> Iterator[tuple[str, int, str]]:
        file, number, _ = self.source.lines[beside.first_line]
        if beside.openmp and statements and statements[0][1] == "block":
            # OpenMP would take the block for all of the construct that the directive opens.
            statements = [(statements[0][0], "continue"), (None, "block"), *statements[1:]]
        for label, text in statements:
            if not text:  # a statement that was removed
                continue
            pieces = [text] if text.startswith("!GCC$") else _wrapped(text)
            for position, piece in enumerate(pieces):
                start = "     &" if position else f"{label or '':<5} "
                goes_on = not self.fixed_form and position + 1 < len(pieces)
                yield (
                    file,
                    number,
                    piece if piece[0] == "!" and not position else start + piece + "&" * goes_on,
                )


def _wrapped(text: str) -> list[str]:
    """Fixed form pads a short line, so a string is broken only where it fills one."""
    lines = [""]
    for piece in _PIECE.findall(text):
        if len(lines[-1]) + len(piece) > _WIDTH and lines[-1]:
            lines.append("")
        lines[-1] += piece
        while len(lines[-1]) > _WIDTH + 2:
            lines[-1:] = lines[-1][: _WIDTH + 2], lines[-1][_WIDTH + 2 :]
    return lines


def _marker(file: str, number: int) -> str:
    name = os.fsencode(file).decode("latin-1").replace("\\", "\\\\").replace('"', '\\"')
    return f'# {number} "{name}"'
