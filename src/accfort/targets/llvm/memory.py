"""Addresses, boxes, loads and stores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from accfort.ir import types
from accfort.ir.analysis.memory import root_of
from accfort.ir.core import Op, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.types import Box, Record, Ref, Type
from accfort.targets.llvm import descriptors
from accfort.targets.llvm.writer import (
    BoxParts,
    Emitted,
    FunctionWriter,
    Handler,
    Pair,
    literal,
    part_types,
    scalar_type,
)


def _is_private(address: Value) -> bool:
    """Whether all iterations of a loop may use the same memory, and not a lane of it each."""
    root = root_of(address)
    if isinstance(root, fir.Declare):
        return _is_private(root.memory)
    if isinstance(root, arith.Select):
        return _is_private(root.if_true) or _is_private(root.if_false)
    return isinstance(root, fir.Alloca) and root.level != "vector"


def _tags(writer: FunctionWriter, op: fir.Load | fir.Store, held: Type) -> str:
    """What the optimizer may assume of an access."""
    module, tags = writer.module, ""
    if writer.layout.conventions.pack_derived or not writer.layout.conventions.align_commons:
        tags = ", align 1"
    kind = "descriptor" if isinstance(held, Box | Ref) else part_types(held)[0]
    if module.types_tell_apart and kind not in ("i1", "i8"):
        tags += f", !tbaa {module.access_tag(kind)}"
    # A loop's private memory is used again by each iteration, so those accesses do depend.
    if writer.access_groups and (op.per_iteration or not _is_private(op.address)):
        groups = writer.access_groups
        listed = groups[0] if len(groups) == 1 else module.node(f"!{{{', '.join(groups)}}}")
        tags += f", !llvm.access.group {listed}"
    return tags


def load(writer: FunctionWriter, op: fir.Load) -> Emitted:
    address, tags = writer.scalar(op.address), _tags(writer, op, op.type)
    if op.nullable:
        address = descriptors.readable(writer, address, writer.layout.size(op.type))
    if isinstance(op.type, Box):
        return descriptors.load(writer, address, op.type, tags)
    return load_value(writer, address, op.type, tags)


def load_value(writer: FunctionWriter, address: str, type: Type, tags: str = "") -> Emitted:
    if not isinstance(type, types.Complex):
        return writer.get(scalar_type(type), address, 0, tags)
    part, size = scalar_type(type.part), writer.layout.size(type.part)
    return Pair(writer.get(part, address, 0, tags), writer.get(part, address, size, tags))


def store(writer: FunctionWriter, op: fir.Store) -> None:
    type = op.value.type
    address, tags = writer.scalar(op.address), _tags(writer, op, type)
    if isinstance(type, Box):
        descriptors.store(writer, writer.box(op.value), address, type, tags)
    else:
        store_value(writer, writer.parts(op.value), address, type, tags)


def store_value(
    writer: FunctionWriter, parts: Sequence[str], address: str, type: Type, tags: str = ""
) -> None:
    size = writer.layout.size(type) // len(parts)
    for position, (part_type, part) in enumerate(zip(part_types(type), parts, strict=True)):
        writer.put(part_type, part, address, position * size, tags)


def copy(writer: FunctionWriter, op: fir.Copy) -> None:
    assert isinstance(op.destination.type, Ref)
    count = writer.scalar(op.count) if op.count else writer.layout.size(op.destination.type.target)
    move = writer.module.declare("llvm.memmove.p0.p0.i64", "void", ["ptr", "ptr", "i64", "i1"])
    ends = [writer.typed(op.destination), writer.typed(op.source)]
    writer.call("void", move, [*ends, f"i64 {count}", "i1 false"])


def null(writer: FunctionWriter, op: fir.Null) -> Emitted:
    zeros = ("null" if type == "ptr" else "0" for type in part_types(op.type))
    return writer.assemble(op.type, zeros)


def is_present(writer: FunctionWriter, op: fir.IsPresent) -> str:
    return writer.let(f"icmp ne ptr {writer.parts(op.operand)[0]}, null")


def _element(
    writer: FunctionWriter, box: BoxParts, counts: Sequence[str], *, inside: bool = True
) -> str:
    """The first index comes last, so that what does not vary in an inner loop is one value."""
    if not counts:
        return box.address
    unit = f"[{box.size} x i8]"
    if box.strides is None and literal(box.size):
        rows = "0"
        for count, extent in zip(counts[:0:-1], box.extents[-2::-1], strict=False):
            rows = writer.multiply(writer.add(rows, count), extent)
        row = writer.offset(box.address, rows, unit, inside=inside)
        return writer.offset(row, counts[0], unit, inside=inside)
    address, strides = box.address, writer.strides(box)
    for count, stride in zip(counts[::-1], strides[::-1], strict=True):
        if (literal(stride) or 0) > 0:
            address = writer.offset(address, count, f"[{stride} x i8]", inside=inside)
        else:
            address = writer.offset(address, writer.multiply(count, stride), inside=inside)
    return address


def _unless_null(writer: FunctionWriter, base: str, address: str) -> str:
    return writer.select(writer.is_null(base), "ptr", "null", address)


def array_coor(writer: FunctionWriter, op: fir.ArrayCoor) -> str:
    box = writer.box(op.array)
    if writer.stepping and op in writer.stepping.subscripts:
        return writer.stepping.address(op, partial(_element, writer, box, inside=False))
    address = _element(writer, box, _scalars(writer, op.indices), inside=not op.nullable)
    return _unless_null(writer, box.address, address) if op.nullable else address


def coordinate(writer: FunctionWriter, op: fir.Coordinate) -> str:
    record, base = types.data_type(op.record.type), writer.scalar(op.record)
    assert isinstance(record, Record)
    offset = writer.layout.record(record).offsets[record.index(op.field)]
    address = writer.offset(base, offset, inside=not op.nullable)
    return _unless_null(writer, base, address) if op.nullable else address


def _fitted(writer: FunctionWriter, box: BoxParts, type: Type) -> BoxParts:
    """Uses what the type states, which the optimizer then knows as constants."""
    pairs = zip(box.extents, types.static_extents(type), strict=True)
    return replace(
        box,
        size=box.size if types.has_dynamic_size(type) else writer.static_size(type),
        extents=tuple(dynamic if static is None else str(static) for dynamic, static in pairs),
        strides=None if types.is_contiguous(type) else writer.strides(box),
    )


def _scalars(writer: FunctionWriter, values: Sequence[Value]) -> tuple[str, ...]:
    return tuple(map(writer.scalar, values))


def embox(writer: FunctionWriter, op: fir.Embox) -> BoxParts:
    box = BoxParts(
        writer.scalar(op.address),
        writer.scalar(op.element_size) if op.element_size else writer.static_size(op.type),
        _scalars(writer, op.lowers) or ("1",) * len(op.extents),
        _scalars(writer, op.extents),
        _scalars(writer, op.strides) or None,
    )
    return _fitted(writer, box, op.type)


def rebox(writer: FunctionWriter, op: fir.Rebox) -> BoxParts:
    box = writer.box(op.array)
    if op.unit_stride:
        box = replace(box, strides=(box.size, *writer.strides(box)[1:]))
    return _fitted(writer, replace(box, lowers=_scalars(writer, op.lowers) or box.lowers), op.type)


def slice_(writer: FunctionWriter, op: fir.Slice) -> BoxParts:
    """An empty section may start anywhere, so its address is not promised to be in bounds."""
    whole = writer.box(op.array)
    strides, steps = writer.strides(whole), _scalars(writer, op.steps)
    box = BoxParts(
        _element(writer, whole, _scalars(writer, op.starts), inside=False),
        whole.size,
        ("1",) * len(op.kept),
        _scalars(writer, op.extents),
        tuple(writer.multiply(strides[d], step) for d, step in zip(op.kept, steps, strict=True)),
    )
    return _fitted(writer, box, op.type)


def box_dimension(writer: FunctionWriter, op: fir.BoxDimension) -> str:
    box = writer.box(op.box)
    if op.part == "stride":
        return writer.strides(box)[op.dimension]
    return (box.lowers if op.part == "lower" else box.extents)[op.dimension]


HANDLERS: dict[type[Op], Handler] = {
    fir.ArrayCoor: array_coor,
    fir.BoxAddress: lambda writer, op: writer.box(op.box).address,
    fir.BoxDimension: box_dimension,
    fir.Coordinate: coordinate,
    fir.Copy: copy,
    fir.Declare: lambda writer, op: writer.values[op.memory],
    fir.ElementSize: lambda writer, op: writer.box(op.box).size,
    fir.Embox: embox,
    fir.IsPresent: is_present,
    fir.Load: load,
    fir.Null: null,
    fir.Offset: lambda w, op: w.offset(w.scalar(op.address), w.scalar(op.count), inside=False),
    fir.Rebox: rebox,
    fir.Slice: slice_,
    fir.Store: store,
}
