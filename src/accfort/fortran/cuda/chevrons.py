"""Reads `<<<grid, block, bytes, stream>>>`, and the `!$cuf kernel do` directive that has one."""

from __future__ import annotations

import re
from typing import NamedTuple

from accfort.diagnostics import CompileError
from accfort.fortran.source.patterns import Pattern, outline, split
from accfort.fortran.source.text import Text

_ROLES = ("grid", "block", "bytes", "stream")
_KEYWORD = Pattern("<keyword> =(?!=) @value")
_CHEVRONS = re.compile(r"<<<(.*)>>>")


class Chevrons(NamedTuple):
    before: Text
    items: dict[str, Text]  # by role
    after: Text


def find_chevrons(text: Text) -> Chevrons | None:
    shape = outline(text.string)
    if "<<<" not in shape:
        return None
    found = _CHEVRONS.search(shape)
    if found is None:
        raise CompileError(text.part(shape.index("<<<")).location, "this '<<<' has no '>>>'")
    items: dict[str, Text] = {}
    for position, item in enumerate(split(text.part(*found.span(1)))):
        named = _KEYWORD.match(item)
        role = named.word("keyword") if named else _ROLES[min(position, len(_ROLES) - 1)]
        if role in items or (named and role != "stream") or not item.string:
            raise _malformed(item)
        items[role] = named["value"] if named else item
    if "grid" not in items or "block" not in items:
        raise _malformed(text.part(found.start()))
    return Chevrons(text.part(0, found.start()), items, text.part(found.end()))


def _malformed(text: Text) -> CompileError:
    return CompileError(
        text.location, "write <<<grid, block>>> or <<<grid, block, bytes, stream>>>"
    )
