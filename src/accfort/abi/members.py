"""The table by which the runtime finds the components that an implicit copy brings along.

Its rows are those of the type descriptors, less the components that the region does not use.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from accfort.ir import types
from accfort.ir.core import Op
from accfort.ir.dialects import fir
from accfort.ir.types import Record, Type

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


def table(
    name: str, type: Type, members: Collection[str], symbols: Mapping[str, Op]
) -> list[Row | None]:
    """The members of each record follow one another up to a None. The variable's own are first.

    A member is `type.name`, or `type.name.attach` if its target is to be used only if present.
    """

    def type_info(symbol: str) -> fir.TypeInfo:
        info = symbols[symbol]
        assert isinstance(info, fir.TypeInfo)
        return info

    def key(info: fir.TypeInfo, component: fir.Component) -> str:
        assert isinstance(info.holds, Record)
        return f"{info.holds.name}.{component.name}"

    def wanted(info: fir.TypeInfo) -> list[fir.Component]:
        components = info.components.all(fir.Component)
        return [c for c in components if key(info, c) in named]

    record = types.element_type(type)
    assert isinstance(record, Record)
    root = type_info(fir.type_info_name(record))
    named = {*members, *(member.removesuffix(".attach") for member in members)}
    starts: dict[fir.TypeInfo, int] = {}
    infos, names, count = [root], {root: name}, 0
    for info in infos:  # which grows
        starts[info], count = count, count + len(wanted(info)) + 1
        for component in wanted(info):
            inner = type_info(component.derived) if component.derived else None
            if inner and wanted(inner) and inner not in names:
                names[inner] = f"{names[info]}%{component.name}"
                infos.append(inner)
    rows: list[Row | None] = []
    for info in infos:
        for component in wanted(info):
            inner = type_info(component.derived) if component.derived else None
            size = inner.size if inner else component.element_size
            length_at = component.length_offset
            length = 0 if length_at is None else length_at - component.offset
            rows.append(
                Row(
                    f"{names[info]}%{component.name}",
                    component.offset,
                    component.descriptor_size,
                    component.extent,
                    -1 if size is None or component.dynamic_size else size,
                    starts.get(inner, -1) if inner else -1,
                    length if key(info, component) in members else _ATTACH_ONLY,
                )
            )
        rows.append(None)
    return rows
