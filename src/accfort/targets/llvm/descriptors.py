"""Reads and writes gfortran's descriptors, as `abi.descriptor` lays them out."""

from __future__ import annotations

from accfort.abi import descriptor
from accfort.ir import types
from accfort.ir.types import Box
from accfort.targets.llvm.writer import BoxParts, FunctionWriter


def extent(writer: FunctionWriter, lower: str, upper: str) -> str:
    """The bounds of an unallocated array are arbitrary, so this may wrap."""
    count = writer.let(f"add i64 {writer.let(f'sub i64 {upper}, {lower}')}, 1")
    return writer.select(writer.let(f"icmp sgt i64 {count}, 0"), "i64", count, "0")


def readable(writer: FunctionWriter, address: str, size: int) -> str:
    """An address at which a null one reads as zeros."""
    return writer.select(writer.is_null(address), "ptr", writer.module.zeros(size), address)


def load(writer: FunctionWriter, address: str, type: Box, tags: str = "") -> BoxParts:
    def word(offset: int) -> str:
        return writer.get("i64", address, offset, tags)

    rank, size = types.rank_of(type), writer.static_size(type)
    if type.polymorphic:
        table = writer.get("ptr", address, descriptor.table_offset(type), tags)
        table = readable(writer, table, descriptor.TABLE_SIZE_FIELD + 8)
        size = writer.get("i64", table, descriptor.TABLE_SIZE_FIELD)
    elif types.has_dynamic_size(type) and rank:
        size = word(descriptor.ELEMENT_LENGTH)
    starts = [descriptor.dimension(index) for index in range(rank)]
    lowers = tuple(word(start + descriptor.LOWER) for start in starts)
    uppers = (word(start + descriptor.UPPER) for start in starts)
    extents = tuple(extent(writer, *bounds) for bounds in zip(lowers, uppers, strict=True))
    strides = None
    if not types.is_contiguous(type):
        span = size if type.polymorphic else word(descriptor.SPAN)
        steps = (word(start + descriptor.STRIDE) for start in starts)
        strides = tuple(writer.let(f"mul i64 {step}, {span}") for step in steps)
    return BoxParts(
        writer.get("ptr", address, descriptor.BASE, tags), size, lowers, extents, strides
    )


def store(writer: FunctionWriter, box: BoxParts, address: str, type: Box, tags: str = "") -> None:
    def word(offset: int, value: str | int) -> None:
        writer.put("i64", value, address, offset, tags)

    writer.put("ptr", box.address, address, descriptor.BASE, tags)
    if type.polymorphic:
        # Only the size is ever read from the table, and only temporaries are polymorphic.
        table = writer.stack(descriptor.TABLE_SIZE_FIELD + 8)
        writer.put("i64", box.size, table, descriptor.TABLE_SIZE_FIELD)
        writer.put("ptr", table, address, descriptor.table_offset(type), tags)
    if not box.extents:
        return
    span, steps = _span_and_steps(writer, box)
    offset = "0"
    for index, (lower, count, step) in enumerate(zip(box.lowers, box.extents, steps, strict=True)):
        start = descriptor.dimension(index)
        word(start + descriptor.STRIDE, step)
        word(start + descriptor.LOWER, lower)
        word(
            start + descriptor.UPPER, writer.let(f"add i64 {lower}, {writer.subtract(count, '1')}")
        )
        offset = writer.let(f"sub i64 {offset}, {writer.let(f'mul i64 {lower}, {step}')}")
    word(descriptor.OFFSET, offset)
    word(descriptor.ELEMENT_LENGTH, box.size)
    word(descriptor.VERSION_RANK_TYPE, descriptor.version_rank_type(type))
    word(descriptor.SPAN, span)


def temporary(writer: FunctionWriter, box: BoxParts, type: Box) -> str:
    """The address of a new descriptor on the stack."""
    address = writer.stack(descriptor.size(type))
    store(writer, box, address, type)
    return address


def _span_and_steps(writer: FunctionWriter, box: BoxParts) -> tuple[str, list[str]]:
    """Strides count whole elements where they can, as gfortran's callees expect, or else bytes."""
    if box.strides is None:
        steps = ["1"]
        for count in box.extents[:-1]:
            steps.append(writer.let(f"mul i64 {steps[-1]}, {count}"))
        return box.size, steps
    unit = writer.select(writer.let(f"icmp eq i64 {box.size}, 0"), "i64", "1", box.size)
    left_over = "0"
    for stride in box.strides:
        left_over = writer.let(f"or i64 {left_over}, {writer.let(f'srem i64 {stride}, {unit}')}")
    is_whole = writer.let(f"icmp eq i64 {left_over}, 0")
    steps = [
        writer.select(is_whole, "i64", writer.let(f"sdiv i64 {s}, {unit}"), s) for s in box.strides
    ]
    return writer.select(is_whole, "i64", unit, "1"), steps
