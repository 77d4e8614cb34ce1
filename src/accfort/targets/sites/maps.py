"""Writes the runtime's `accfort_map` for an `acc.map_info`, from the op's fields alone.

    base             varPtr; with descKind, the address that a descriptor at varPtr holds
    element_size     elementSize, or else the box's; for a scalar, size unless that is 0
    rank, bounds     bounds, with what they leave out from the shape of desc, or else of varPtr;
                     a size other than 0 says where the last dimension ends
    descriptor       varPtrPtr, or else with descKind the descriptor's storage
    clause           name, the op's location, mapFlags, unmodified, members and exitLoc

With byAddress, or a size of -1, the runtime gets the size and no shape.
"""

from __future__ import annotations

from dataclasses import replace

from accfort.abi import descriptor, members, runtime
from accfort.ir import types
from accfort.ir.core import Value
from accfort.ir.dialects import acc
from accfort.targets.llvm import descriptors
from accfort.targets.llvm.module import ModuleWriter, structure
from accfort.targets.llvm.writer import BoxParts, Emitted, FunctionWriter, literal
from accfort.targets.sites.structs import clause_fields, fill


def write(writer: FunctionWriter, op: acc.MapInfo, maps: str, start: int) -> BoxParts:
    """Gives the variable as the host has it."""
    variable = _box(writer, op, op.var_ptr)
    whole = _box(writer, op, op.desc) if op.desc else variable
    if op.element_size is not None:
        whole = replace(whole, size=str(op.element_size))
    size = writer.scalar(op.size)
    if op.by_address or size == "-1" or (size != "0" and not whole.extents):
        whole = BoxParts(whole.address, size)
    elif size != "0":
        whole = replace(whole, extents=(*whole.extents[:-1], _last_extent(writer, whole, size)))
    storage = _descriptor_storage(op)
    fill(
        writer,
        "map",
        maps,
        start,
        clause=f"ptr {_clause(writer, op)}",
        base=f"ptr {variable.address}",
        element_size=whole.size,
        rank=len(whole.extents),
        bounds=f"ptr {_bounds(writer, whole, op.bounds) if whole.extents else 'null'}",
        descriptor=f"ptr {writer.scalar(storage) if storage else 'null'}",
        descriptor_size=writer.layout.size(_target(storage)) if storage else 0,
        device=f"ptr {variable.address}",
    )
    return variable


def on_device(writer: FunctionWriter, op: acc.MapInfo, variable: BoxParts) -> Emitted:
    """The op's value, once the runtime has given `variable` its address on the device."""
    if isinstance(op.type, types.Box):
        return variable
    if op.desc_kind and (type := types.box_of(op.type)):
        return descriptors.temporary(writer, variable, type)
    return variable.address


def _target(storage: Value) -> types.Type:
    assert isinstance(storage.type, types.Ref)
    return storage.type.target


def _box(writer: FunctionWriter, op: acc.MapInfo, value: Value) -> BoxParts:
    """Without a descKind, a descriptor's storage is bytes like any other."""
    type = types.box_of(value.type)
    if type is None or value.type is type:
        return writer.box(value)
    if not op.desc_kind:
        return BoxParts(writer.scalar(value), "0")
    readable = descriptors.readable(writer, writer.scalar(value), descriptor.size(type))
    return descriptors.load(writer, readable, type)


def _descriptor_storage(op: acc.MapInfo) -> Value | None:
    described = op.desc or op.var_ptr
    is_stored = op.desc_kind is not None and types.is_descriptor_storage(described.type)
    return op.var_ptr_ptr or (described if is_stored else None)


def _last_extent(writer: FunctionWriter, box: BoxParts, size: str) -> str:
    slab = box.size
    for extent in box.extents[:-1]:
        slab = writer.multiply(slab, extent)
    if (bytes_ := literal(size)) is not None and (each := literal(slab)) is not None:
        return str(bytes_ // max(each, 1))
    divisor = writer.select(writer.let(f"icmp sgt i64 {slab}, 0"), "i64", slab, "1")
    return writer.let(f"sdiv i64 {size}, {divisor}")


def _bounds(writer: FunctionWriter, box: BoxParts, section: list[Value]) -> str:
    size = runtime.STRUCTS["bound"].size
    bounds = writer.stack(size * len(box.extents))
    for dimension, stride in enumerate(() if section else writer.strides(box)):
        extent = box.extents[dimension]
        fields = {"lower": "0", "upper": writer.subtract(extent, "1"), "step": "1"}
        fields |= {"extent": extent, "stride": stride, "start": box.lowers[dimension]}
        fill(writer, "bound", bounds, size * dimension, **fields)
    for dimension, (bound, extent) in enumerate(zip(section, box.extents, strict=False)):
        assert isinstance(bound, acc.Bounds)
        fill(
            writer,
            "bound",
            bounds,
            size * dimension,
            lower=writer.scalar(bound.lowerbound),
            upper=writer.scalar(bound.upperbound),
            step=writer.scalar(bound.step) if bound.step else 1,
            extent=writer.scalar(bound.source_extent) if bound.source_extent else extent,
            stride=writer.scalar(bound.stride),
            start=writer.scalar(bound.start_idx),
        )
    return bounds


def _clause(writer: FunctionWriter, op: acc.MapInfo) -> str:
    """The place of its exit lies before it, and its table of members after it."""
    module = writer.module
    marks = {"unmodified": op.unmodified, "members": op.members, "exit_place": op.exit_loc}
    flags = (*op.map_flags, *(flag for flag, is_set in marks.items() if is_set))
    parts = [clause_fields(module, op.name, op.location, flags), *_member_rows(module, op)]
    if op.exit_loc is None:
        return module.constant(structure(*parts))
    located = module.constant(structure(module.place_fields(op.exit_loc), *parts))
    return writer.offset(located, runtime.STRUCTS["exiting_clause"].offsets["clause"])


def _member_rows(module: ModuleWriter, op: acc.MapInfo) -> list[str]:
    rows = []
    for row in members.table(op.name, op.type, op.members, module.symbols) if op.members else ():
        name = module.string(row.name.encode("latin-1", "replace")) if row else "null"
        numbers = row[1:] if row else [0] * (len(members.Row._fields) - 1)
        rows.append(structure(f"ptr {name}", *(f"i64 {number}" for number in numbers)))
    return rows
