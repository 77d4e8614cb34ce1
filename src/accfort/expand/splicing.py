"""A text with some of its pieces replaced."""

from __future__ import annotations

from collections.abc import Iterable

from accfort.fortran.source.text import Text


def spliced(whole: Text, pieces: Iterable[tuple[Text, str]]) -> str:
    result, done = [], 0
    for piece, replacement in sorted(pieces, key=lambda pair: pair[0].offset):
        start = piece.offset - whole.offset
        result += [whole.string[done:start], replacement]
        done = start + len(piece.string)
    return "".join([*result, whole.string[done:]])
