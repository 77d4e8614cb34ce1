"""Source locations, and the messages that point at them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple


class Language(IntEnum):
    """Of a directive. Only the wording of messages may depend on it after lowering.

    The values are those of `accfort_language` in runtime/include/accfort.h.
    """

    OPENACC = 0
    CUDA_FORTRAN = 1
    DO_CONCURRENT = 2


class Location(NamedTuple):
    """A place in the user's own file. Lines and columns count from 1.

    A place in a directive has its language, and so do the ops that are made of the directive.
    """

    file: str
    line: int
    column: int = 1
    language: Language = Language.OPENACC

    def in_language(self, language: Language) -> Location:
        return self._replace(language=language)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


NOWHERE = Location("<unknown>", 0, 0)


@dataclass(frozen=True)
class Message:
    severity: str
    location: Location
    text: str

    def render(self, *, quote: bool = True) -> str:
        head = f"{self.location}: {self.severity}: {self.text}"
        line = _source_line(self.location) if quote else None
        if line is None:
            return head
        # Tabs are kept so that the caret lines up at any tab width.
        indent = "".join(c if c == "\t" else " " for c in line[: self.location.column - 1])
        return f"{head}\n{self.location.line:5} | {line}\n      | {indent}^"


class CompileError(Exception):
    """The program is wrong or unsupported. The text says what, and what to do."""

    def __init__(
        self, location: Location, text: str, notes: Iterable[tuple[Location, str]] = ()
    ) -> None:
        super().__init__(f"{location}: error: {text}")
        self.location = location
        self.text = text
        self.notes = list(notes)

    def render(self) -> str:
        lines = [Message("error", self.location, self.text).render()]
        lines += [Message("note", *note).render(quote=False) for note in self.notes]
        return "\n".join(lines)


@dataclass
class Report:
    """What a compilation has to say besides an error: warnings, and remarks for -Minfo."""

    warnings: list[Message] = field(default_factory=list)
    remarks: list[Message] = field(default_factory=list)

    def warn(self, location: Location, text: str) -> None:
        self.warnings.append(Message("warning", location, text))

    def remark(self, location: Location, text: str) -> None:
        self.remarks.append(Message("note", location, text))


_LONGEST_QUOTE = 240


def _source_line(location: Location) -> str | None:
    try:
        with open(location.file, encoding="utf-8", errors="replace") as file:
            for number, line in enumerate(file, 1):
                if number == location.line:
                    return line.rstrip("\n") if len(line) <= _LONGEST_QUOTE else None
    except (OSError, ValueError):
        pass
    return None
