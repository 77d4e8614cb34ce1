"""Writes large arrays past the cache, which spares reading each line before it is overwritten.

    do i independent { ... a(i) = x }

fills a small buffer instead, which is then streamed to `a`; long rows are walked in pieces that
fit. The kernel must only write `a`, and must touch far more memory than the last cache holds. If
at run time it does not, `a` is written in place.

Nothing is read during that copy, so the row that a stencil will need next is asked for ahead.

Legal if every iteration makes the store, and nothing else in the loop may read or write that array
but other such stores, whose rows are copied in their order. A fence ends the kernel.
"""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.analysis import loops, memory
from accfort.ir.analysis.lanes import varying_values
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I64
from accfort.passes.context import PassContext
from accfort.passes.rewriting.hoisting import Hoister

# In elements. The ragged ends of a short row cost more than is saved, and while a long one is
# copied, nothing is being read.
_SHORTEST_ROW, _PIECE, _LONGEST_ROW = 96, 256, 1024
_PIECES_AHEAD = 2


def run(module: fir.Module, context: PassContext) -> None:
    for kernel in fir.functions(module, "kernel"):
        flags = kernel.body.all(acc.ExceedsCache)
        if not flags or not context.cpu.needs_streaming_stores:
            continue
        flag = Builder.at_start(kernel.body, kernel.location).add(flags[0].clone({}))
        accesses = list(memory.accesses(kernel.body))
        read = list({place: None for a in accesses if a.reads for place in a.places()})
        streamed = [
            _stream(loop, stores, flag, context)
            for loop in kernel.body.all(fir.DoLoop)
            if (stores := _whole_rows(loop, read))
        ]
        if any(streamed):
            end = Builder(kernel.body, kernel.location)
            with end.when(flag):
                end.add(fir.StreamFence())


def _whole_rows(loop: fir.DoLoop, read: list[memory.Place]) -> list[fir.Store]:
    """The stores that every iteration makes, each to the next element of an unread array."""
    is_plain = loop.independent and not loop.cold and constant_of(loop.step) == 1
    if not is_plain or any(map(loops.has_lasting_loop, loop.body.ops)) or loop.body.all(fir.Goto):
        return []
    varying, stores = varying_values(loop), loop.body.all(fir.Store)
    rows = [
        store
        for store in stores
        if store.parent is loop.body
        and isinstance(store.address, fir.ArrayCoor)
        and isinstance(memory.root_of(store.address), fir.Declare)
        and isinstance(store.value.type, types.Float | types.Integer)
        and loops.has_unit_stride(store.address.array)
        and loops.is_stride_one(store.address, loop.body.arguments[0], varying)
    ]
    whole: set[Op] = set(rows)
    writes = (a for a in memory.accesses(loop.body) if a.writes and a.op not in whole)
    others = [*read, *{place for access in writes for place in access.places()}]
    kept = [row for row in rows if not memory.any_overlap(memory.places(row.address), others)]
    return [] if loop.body.all(fir.Call) else kept


def _leading_rows(loop: fir.DoLoop) -> list[fir.ArrayCoor]:
    """Of each array that is read in several rows, the last. The others are in the cache."""
    rows: dict[Value, dict[tuple[int, ...], fir.ArrayCoor]] = {}
    for load in loop.body.all(fir.Load):
        if isinstance(element := load.address, fir.ArrayCoor) and loops.has_unit_stride(
            element.array
        ):
            if loop.body.arguments[0] in loops.terms(element.indices[0]):
                shifts = tuple(map(loops.shift, element.indices[:0:-1]))
                rows.setdefault(element.array, {})[shifts] = element
    return [by_shift[max(by_shift)] for by_shift in rows.values() if len(by_shift) > 1]


def _stream(loop: fir.DoLoop, stores: list[fir.Store], flag: Value, context: PassContext) -> bool:
    builder, index = Builder.before(loop), loop.body.arguments[0]
    hoister = Hoister(
        builder, lambda v: loop.lower if v is index else None if loop.body.contains(v) else v
    )
    if not hoister.hoist_all([store.address for store in stores]):
        return False
    trips = builder.trip_count(loop.lower, loop.upper, loop.step)
    fits = builder.both(
        builder.compare("ge", trips, _SHORTEST_ROW), builder.compare("le", trips, _LONGEST_ROW)
    )
    streams = builder.both(flag, fits)
    fetching = Builder(Region(), loop.location)
    for element in _leading_rows(loop):
        if (row := hoister.hoist(element)) is not None:
            ahead = fetching.times(trips, context.layout.size(types.element_type(element.type)))
            start = fetching.offset(row, fetching.times(ahead, _PIECES_AHEAD))
            fetching.add(fir.RuntimeCall("prefetch", [start, ahead]))
    if fetching.region.ops:
        builder.add(fir.If(streams, then=fetching.region))
    after = Builder.after(loop)
    copying = Builder(after.add(fir.If(streams)).then, loop.location)
    for store in stores:
        row, size = hoister.copies[store.address], context.layout.size(store.value.type)
        buffer = builder.address(builder.alloca(types.Array((_LONGEST_ROW,), store.value.type)))
        chosen = builder.select(builder.negation(streams), row, buffer)
        copying.add(fir.Copy(buffer, row, copying.times(trips, size), streaming=True))
        inside = Builder.before(store)
        lane = inside.minus(inside.convert(index, I64), inside.convert(loop.lower, I64))
        store.address = inside.offset(chosen, inside.times(lane, size))
    walk = loop.upper.parent.owner if loop.upper.parent else None
    if isinstance(walk, acc.Walk) and loop.upper is walk.body.arguments[-1]:
        walk.widest = Builder.before(walk).select(flag, _PIECE, 2**63 - 1)
    return True
