"""The physical lines of a file: line markers obeyed, and `include` lines replaced."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from accfort.diagnostics import CompileError, Location
from accfort.fortran.source import limits
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.text import Text


class Line(NamedTuple):
    file: str
    number: int
    text: str


class SourceStatement(NamedTuple):
    """A statement or directive. `first_line` and `last_line` index the source's lines."""

    index: int  # type: ignore[assignment]  # hides tuple.index
    text: Text
    label: int | None
    first_line: int
    last_line: int
    is_directive: bool = False
    is_implied: bool = False  # a directive that `-stdpar` stands for
    openmp: tuple[tuple[str, Location], ...] = ()  # the OpenMP directives just before it


_BYTE_ORDER_MARK = "\xef\xbb\xbf"
_MARKER = re.compile(r'#\s*(?:line\s+)?([0-9]{1,10})(?:\s+"((?:[^"\\]|\\.)*)"[\s\d]*)?\s*$')
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|.)")
_FILE_NAME = r"""\s*(?:'([^']*)'|"([^"]*)")\s*(?:!.*)?$"""
_FREE_INCLUDE = re.compile(r"\s*+(?P<openmp>!\$\s+)?include" + _FILE_NAME, re.I)
_FIXED_INCLUDE = re.compile(r"(?P<openmp>[!c*]\$)?\s*+" + r"\s*".join("include") + _FILE_NAME, re.I)
_FREE_CONDITIONAL = re.compile(r"\s*+(!@acc|!@cuf)(?![^\s&])", re.I)
_FIXED_CONDITIONAL = re.compile(r"([!c*]@(?:acc|cuf))", re.I)
_IGNORE_TKR = re.compile(r"(?:\s*+!|[c*])(?:dir|pgi|dec)\$\s*(?=ignore_tkr\b)", re.I)
_OPENACC_LINE = re.compile(r"(\s*+!|[c*])[$@]acc", re.I)


class LineReader:
    def __init__(self, path: str, dialect: Dialect) -> None:
        self.lines: list[Line] = []
        self.included_files: list[str] = []
        self._path = path
        self._dialect = dialect
        self._open_files = [os.path.realpath(path)]
        self._inclusions = 0

    def read(self, file: str, contents: str) -> None:
        fixed = self._dialect.fixed_form
        conditional = _FIXED_CONDITIONAL if fixed else _FREE_CONDITIONAL
        include = _FIXED_INCLUDE if fixed else _FREE_INCLUDE
        limit = self._dialect.fixed_line_length if fixed else None
        texts = contents.removeprefix(_BYTE_ORDER_MARK).replace("\r", "").split("\n")
        if not texts[-1]:
            texts.pop()
        if len(self.lines) + len(texts) > limits.SOURCE_LINES:
            raise CompileError(
                Location(file, 1), f"the source has over {limits.SOURCE_LINES} lines; split it"
            )
        number = 0
        for text in texts:
            number += 1
            if text[:1] == "#" and (marker := _MARKER.match(text)):
                number = int(marker[1]) - 1
                file = _file_name(_ESCAPE.sub(_unescape, marker[2])) if marker[2] else file
                continue
            if not self._dialect.openacc and _OPENACC_LINE.match(text):
                text = ""
            if self._dialect.cuda and (comment := _IGNORE_TKR.match(text)):  # read as a statement
                text = " " * max(comment.end(), 6) + text[comment.end() :]
            sentinel = conditional.match(text) if "@" in text else None
            if sentinel and (self._dialect.cuda or sentinel[1][2:].lower() == "acc"):
                text = f"{text[: sentinel.start(1)]}     {text[sentinel.end(1) :]}"
            found = include.match(text[:limit]) if "'" in text or '"' in text else None
            if found and (self._dialect.openmp or not found["openmp"]):
                place = Location(file, number, len(text) - len(text.lstrip()) + 1)
                self._include(_file_name(found[2] or found[3] or ""), place)
                continue
            self.lines.append(Line(file, number, text))

    def _include(self, name: str, place: Location) -> None:
        path = self._find(name, place)
        identity = os.path.realpath(path)
        self._inclusions += 1
        if identity in self._open_files:
            raise CompileError(place, f"'{name}' includes itself; remove this include line")
        if len(self._open_files) > limits.INCLUDE_DEPTH:
            raise CompileError(place, f"includes are nested more than {limits.INCLUDE_DEPTH} deep")
        if self._inclusions > limits.INCLUDE_COUNT:
            raise CompileError(place, f"the source includes over {limits.INCLUDE_COUNT} files")
        try:
            with open(path, encoding="latin-1", newline="") as file:
                contents = file.read()
        except OSError as error:
            raise CompileError(place, f"cannot read '{path}': {error.strerror}") from None
        if path not in self.included_files:
            self.included_files.append(path)
        self._open_files.append(identity)
        self.read(path, contents)
        self._open_files.pop()

    def _find(self, name: str, place: Location) -> str:
        folders = (
            os.path.dirname(self._path),
            *self._dialect.include_folders,
            os.path.dirname(place.file),
            *self._dialect.module_folders,
            *self._dialect.intrinsic_module_folders,
        )
        for folder in folders:
            if os.path.isfile(path := os.path.join(folder, name)):
                return path
        raise CompileError(place, f"cannot find the include file '{name}'; add its folder with -I")


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 8)) if len(escape[1]) == 3 else escape[1]


def _file_name(spelling: str) -> str:
    """Source text holds bytes as Latin-1, but the system has its own reading of them."""
    return os.fsdecode(spelling.encode("latin-1", "replace"))
