"""A piece of a statement that remembers where each of its characters came from."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from accfort.diagnostics import NOWHERE, Language, Location


@dataclass(frozen=True, slots=True)
class Text:
    """Statement text with continuations joined and comments gone, in the user's letter case.

    `origins` holds, for each run of characters that were adjacent in the source, the run's
    offset in the whole statement and its location. `offset` is where this piece starts.
    """

    string: str
    origins: Sequence[tuple[int, Location]] = ((0, NOWHERE),)
    offset: int = 0

    def __str__(self) -> str:
        return self.string

    @property
    def location(self) -> Location:
        run = max(bisect_right(self.origins, self.offset, key=lambda origin: origin[0]) - 1, 0)
        start, place = self.origins[run]
        return Location(place.file, place.line, place.column + self.offset - start, place.language)

    def in_language(self, language: Language) -> Text:
        """Every location that is taken from it, or from a part of it, then has the language."""
        origins = [(start, place.in_language(language)) for start, place in self.origins]
        return Text(self.string, origins, self.offset)

    def part(self, start: int, end: int | None = None) -> Text:
        """The characters from `start` up to `end`, without surrounding blanks."""
        piece = self.string[start:end]
        stripped = piece.lstrip()
        skipped = len(piece) - len(stripped)
        return Text(stripped.rstrip(), self.origins, self.offset + start + skipped)


NO_TEXT = Text("")
