"""Puts code in the form in which later passes can see how it steps through memory.

    %s = fir.slice %a starts(%i, %j, 0) kept(2) ; fir.array_coor %s, %k

becomes `fir.array_coor %a, %i, %j, %k`. A loop over a few dozen directions or species, whose index
is not the one that steps through memory, is marked to be unrolled.

Legal wherever the section has its array's type of element: both give one address, and neither reads
memory. Unrolling keeps the order of all accesses.
"""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.analysis import loops, memory
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.passes.context import PassContext

_MOST_TRIPS = 32
_MOST_OPS = 4000


def run(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "kernel", "routine"):
        fold_sections(function.body)
        for loop in function.body.all(acc.Loop):
            if loop.lanes and not loop.body.all(acc.Loop):
                unroll_short_loops(loop.body)


def fold_sections(region: Region) -> None:
    for op in region.walk():
        if isinstance(op, fir.ArrayCoor) and not op.nullable:
            while isinstance(section := _behind_reboxes(op.array), fir.Slice):
                if types.element_type(section.array.type) != types.element_type(op.array.type):
                    break
                _fold(op, section)
        elif isinstance(op, fir.BoxDimension) and (value := _dimension(op)) is not None:
            op.replace_all_uses(value)


def _behind_reboxes(array: Value) -> Value:
    """One that promises something of the strides is worth keeping."""
    while (
        isinstance(array, fir.Rebox)
        and not array.unit_stride
        and types.is_contiguous(array.type) <= types.is_contiguous(array.array.type)
    ):
        array = array.array
    return array


def _fold(element: fir.ArrayCoor, section: fir.Slice) -> None:
    builder, indices = Builder.before(element), list(section.starts)
    for dimension, step, index in zip(section.kept, section.steps, element.indices, strict=True):
        indices[dimension] = builder.plus(indices[dimension], builder.times(index, step))
    element.array, element.indices = section.array, indices


def _dimension(op: fir.BoxDimension) -> Value | None:
    """A section's bounds are often the same for all iterations, though its address is not."""
    box = op.box
    while isinstance(box, fir.Rebox) and not (op.part == "lower" and box.lowers):
        box = box.array
    if op.part == "extent" and isinstance(box, fir.Slice | fir.Embox):
        return box.extents[op.dimension]
    if op.part == "lower" and isinstance(box, fir.Slice | fir.Embox | fir.Rebox):
        lowers = getattr(box, "lowers", None)
        return lowers[op.dimension] if lowers else Builder.before(op).constant(1)
    return None


def unroll_short_loops(region: Region) -> None:
    for loop in reversed(region.all(fir.DoLoop)):
        trips = loops.constant_trips(loop)
        if (
            trips is not None
            and trips <= _MOST_TRIPS
            and loops.has_lasting_loop(loop)
            and not any(map(loops.has_lasting_loop, loop.body.ops))
            and trips * sum(map(loops.unrolled_size, loop.body.ops)) <= _MOST_OPS
            and not any(_is_hard_to_unroll(op, loop) for op in loop.body.walk())
        ):
            loop.unrolled = True


def _is_hard_to_unroll(op: Op, loop: fir.DoLoop) -> bool:
    if isinstance(op, fir.Goto):
        return not loop.body.contains(fir.label_of(op) or loop)
    if isinstance(op, fir.ArrayCoor) and len(op.indices) > 1:
        is_table = isinstance(memory.root_of(op), fir.Alloca | fir.AddressOf)
        return not is_table and loop.body.arguments[0] in loops.terms(op.indices[0])
    return isinstance(op, fir.Call)
