"""The table by which the runtime finds the components that an implicit copy brings along."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import NamedTuple

from accfort.abi import descriptor
from accfort.abi.layout import Layout
from accfort.ir import types
from accfort.ir.types import Box, Record, Type

_ATTACH_ONLY = -1


class Row(NamedTuple):
    """An `accfort_member`."""

    name: str
    offset: int
    descriptor_size: int  # 0 for records that lie in their parent
    extent: int  # how many of those there are, or else the descriptor's rank
    element_size: int  # -1 if only the descriptor tells
    inner: int  # the row at which the members of its elements start, or -1
    length: int  # for a string of deferred length, the distance to that length; or _ATTACH_ONLY


def table(name: str, type: Type, members: Collection[str], layout: Layout) -> list[Row | None]:
    """The members of each record follow one another up to a None. The variable's own are first.

    A member is `type.name`, or `type.name.attach` if its target is to be used only if present.
    """
    root = types.element_type(type)
    assert isinstance(root, Record)
    starts: dict[Record, int] = {}
    names = {root: name}

    def wanted(record: Record) -> list[tuple[str, Type]]:
        return [own for own in record.fields if named(record, own[0]) & {*members}]

    def named(record: Record, field: str) -> set[str]:
        return {f"{record.name}.{field}", f"{record.name}.{field}.attach"}

    records, count = [root], 0
    for record in records:  # which grows
        starts[record], count = count, count + len(wanted(record)) + 1
        for field, part in wanted(record):
            inner = types.element_type(part)
            if isinstance(inner, Record) and wanted(inner) and inner not in names:
                names[inner] = f"{names[record]}%{field}"
                records.append(inner)
    rows: list[Row | None] = []
    for record in records:
        for field, part in wanted(record):
            inner = types.element_type(part)
            size = None if types.has_dynamic_size(part) else layout.static_size(inner)
            is_box, extents = isinstance(part, Box), types.static_extents(part)
            offsets = dict(zip(dict(record.fields), layout.record(record).offsets, strict=True))
            length = offsets.get(descriptor.length_name(field), offsets[field]) - offsets[field]
            rows.append(
                Row(
                    f"{names[record]}%{field}",
                    offsets[field],
                    descriptor.size(part) if isinstance(part, Box) else 0,
                    len(extents) if is_box else math.prod(extent or 0 for extent in extents),
                    -1 if size is None else size,
                    starts.get(inner, -1) if isinstance(inner, Record) else -1,
                    length if f"{record.name}.{field}" in members else _ATTACH_ONLY,
                )
            )
        rows.append(None)
    return rows
