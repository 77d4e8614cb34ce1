"""Chooses the order in which a thread goes through a collapsed nest.

The indices go in the order of the subscripts that they are in. A stencil that reads several planes
of an array is done in slabs, a few rows high, so that those planes stay in the second cache:

    acc.loop gang (k, j, i) { B }    becomes    acc.loop gang (slab, k) { acc.loop (j, i) { B } }

A nest in which another index steps through another array, as in a transpose, is done in tiles.

Legal for a nest with the flag `lanes`, whose iterations may go in any order. Those of a gang loop
may move to another gang only if it is its kernel's only one, and has no `static`.
"""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.loops import (
    has_lasting_loop,
    may_deal_anew,
    put_stride_one_innermost,
    shift,
    terms,
)
from accfort.ir.builder import Builder
from accfort.ir.core import Argument, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I64, Ref
from accfort.machine.description import Cpu
from accfort.passes.context import PassContext
from accfort.passes.loops import tile

_CACHE_SHARE = 3 / 4  # of the second cache, for the planes in use
_FEWEST_ROWS = 8  # or a slab's halo would be most of it
_PIECES_PER_GANG = 16


def run(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "kernel", "routine"):
        is_free = may_deal_anew(function)
        for loop in function.body.all(acc.Loop):
            if loop.lanes and (not loop.gang or (is_free and not loop.gang_static)):
                _order(loop, context)


def _order(loop: acc.Loop, context: PassContext) -> None:
    if len(loop.lowers) == 1:
        return
    places = _places(loop)
    _permute(loop, sorted(loop.body.arguments, key=lambda index: -_mean(places[index])))
    put_stride_one_innermost(loop)
    *others, innermost = loop.body.arguments
    crossing = [index for index in others if _crosses(loop, index, innermost)]
    if loop.gang and crossing and not any(map(has_lasting_loop, loop.body.ops)):
        _permute(loop, [*sorted(others, key=lambda index: index is crossing[-1]), innermost])
        sizes = [*context.cpu.tile, *[1] * (len(others) - 1)]
        loop.tile = list(map(Builder.before(loop).constant, sizes))
        inner = tile.split(loop)
        loop.tile, loop.lanes, inner.lanes = [], False, True
    elif loop.gang and len(loop.lowers) == 3 and (size := _bytes_reused(loop, context)):
        _cut_into_slabs(loop, size, context.cpu)


def _shared_elements(loop: acc.Loop) -> list[fir.ArrayCoor]:
    elements = loop.body.all(fir.ArrayCoor)
    return [
        element for element in elements if not memory.is_private_memory(memory.root_of(element))
    ]


def _places(loop: acc.Loop) -> dict[Value, list[int]]:
    """For each index, the position of each subscript that it is in."""
    places: dict[Value, list[int]] = {index: [] for index in loop.body.arguments}
    for element in _shared_elements(loop):
        for position, subscript in enumerate(element.indices if element.indices[1:] else []):
            for term in terms(subscript):
                places.get(term, []).append(position)
    return places


def _mean(positions: list[int]) -> float:
    return sum(positions) / len(positions) if positions else float("inf")


def _permute(loop: acc.Loop, indices: list[Argument]) -> None:
    order = list(map(loop.body.arguments.index, indices))
    for values in (loop.lowers, loop.uppers, loop.steps):
        values[:] = [values[position] for position in order]
    loop.body.arguments = indices


def _crosses(loop: acc.Loop, index: Value, innermost: Value) -> bool:
    return any(
        index in terms(element.indices[0])
        and any(innermost in terms(subscript) for subscript in element.indices[1:])
        for element in _shared_elements(loop)
    )


def _reach(term: Value) -> int:
    owner = term.parent.owner if isinstance(term, Argument) and term.parent else None
    if not isinstance(owner, fir.DoLoop):
        return 0
    return min(max(abs(constant_of(end) or 0) for end in (owner.lower, owner.upper)), _FEWEST_ROWS)


def _bytes_reused(loop: acc.Loop, context: PassContext) -> int:
    """For each point of a plane, what the planes in use hold. 0 if no array has two in use."""
    planes: dict[Value, set[int]] = {}
    for element in loop.body.all(fir.ArrayCoor):
        shifts = planes.setdefault(memory.root_of(element), set())
        for subscript in element.indices[2:]:
            if loop.body.arguments[0] in (addends := terms(subscript)):
                # A short loop may go over the neighbours.
                reach = sum(map(_reach, addends))
                shifts.update(range(shift(subscript) - reach, shift(subscript) + reach + 1))
    if all(len(shifts) < 2 for shifts in planes.values()):
        return 0
    sizes = {
        array: context.layout.static_size(types.element_type(array.type)) or 0 for array in planes
    }
    return sum(min(sizes[array], 16) * len(shifts) for array, shifts in planes.items())


def _cut_into_slabs(loop: acc.Loop, size: int, cpu: Cpu) -> None:
    builder = Builder.before(loop)
    axes = list(zip(loop.lowers, loop.uppers, loop.steps, strict=True))
    planes, rows, width = (builder.maximum(builder.trip_count(*axis), 1) for axis in axes)

    def parts(whole: Value, part: Value) -> Value:
        return builder.divide(builder.plus(whole, builder.minus(part, 1)), part)

    points = int(_CACHE_SHARE * cpu.second_cache_bytes) // size
    fitting = builder.maximum(builder.divide(points, width), _FEWEST_ROWS)
    gangs = builder.load(builder.add(acc.Context("gangs", (loop.gang_dim or 1) - 1, type=Ref(I64))))
    enough = parts(builder.times(gangs, _PIECES_PER_GANG), planes)
    height = parts(rows, builder.minimum(builder.maximum(parts(rows, fitting), enough), rows))
    (lower, upper, step), zero, one = axes[1], builder.constant(0), builder.constant(1)
    count = builder.trip_count(lower, upper, step)
    outer = acc.Loop(
        gang=True,
        gang_dim=loop.gang_dim,
        mode="seq",
        lowers=[zero, loop.lowers[0]],
        uppers=[builder.minus(parts(count, height), 1), loop.uppers[0]],
        steps=[one, loop.steps[0]],
        body=Region([I64, loop.lowers[0].type]),
    )
    slab, plane = outer.body.arguments
    with builder.inside(builder.add(outer).body):
        first = builder.times(slab, height)
        last = builder.minus(builder.minimum(builder.plus(first, height), count), 1)
        loop.lowers[:2], loop.uppers[:2] = (
            [builder.index_at(lower, step, n)] for n in (first, last)
        )
        del loop.steps[0]
        loop.body.replace_uses({loop.body.arguments.pop(0): plane})
        loop.gang, loop.gang_dim = False, None
        loop.erase()
        builder.move(loop)
