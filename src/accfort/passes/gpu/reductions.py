"""Combines the parts of a reduction: within a warp by shuffles, then in a block, then in the grid.

The order depends only on the launch's shape, so a result is the same on every run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from accfort.abi.layout import Layout
from accfort.ir import types
from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir, gpu
from accfort.ir.types import BYTES, I32, I64, Complex, Float, Integer, Record, Ref
from accfort.passes.acc import recipes
from accfort.passes.gpu.teams import ALL_LANES, Team, Threads

_SLOT = 32  # bytes, for the largest part: an iteration's number and a complex(8)


def each_part(
    builder: Builder, views: Sequence[Value], clause: acc.Reduction, act: Callable[..., None]
) -> None:
    """Visits the addresses of each number in several copies of the clause's data."""
    with builder.loops(builder.extents(views[0])) as indices:
        addresses = [builder.element(view, indices) for view in views]
        if clause.operator == "latest":
            act(*addresses)
        else:
            recipes.each_number(builder, addresses, clause, lambda found: act(*found))


def reset(builder: Builder, operator: str, address: Value) -> None:
    if operator != "latest":
        recipes.reset(builder, operator, address)
        return
    for field, value in zip(_fields(builder, address), (-1, 0), strict=True):
        builder.store(builder.constant(value, types.data_type(field.type)), field)


def combine(builder: Builder, operator: str, accumulator: Value, part: Value) -> None:
    if operator != "latest":
        recipes.combine(builder, operator, accumulator, part)
        return
    mine, theirs = (builder.load(builder.component(a, "when")) for a in (accumulator, part))
    with builder.when(builder.compare("gt", theirs, mine)):
        assign(builder, part, accumulator)


def _fields(builder: Builder, address: Value) -> Iterator[Value]:
    held = types.data_type(address.type)
    if isinstance(held, Record):
        yield from (builder.component(address, name) for name, _ in held.fields)
    else:
        yield address


def assign(builder: Builder, source: Value, destination: Value) -> None:
    for field, other in zip(_fields(builder, source), _fields(builder, destination), strict=True):
        builder.store(builder.load(field), other)


def combine_atomically(builder: Builder, operator: str, accumulator: Value, part: Value) -> None:
    held = types.data_type(accumulator.type)
    mine = builder.load(part)
    update = builder.add(acc.AtomicUpdate(accumulator, Region([held])))
    with builder.inside(update.body):
        combined = builder.temporary(update.body.arguments[0])
        combine(builder, operator, combined, builder.temporary(mine))
        builder.add(fir.Result(builder.load(combined)))


def shuffled(
    builder: Builder,
    layout: Layout,
    value: Value,
    lane: Value,
    mask: Value,
    flips: Value | None = None,
) -> Value:
    """Of any number or logical."""

    def other(part: Value) -> Value:
        return shuffled(builder, layout, part, lane, mask, flips)

    type = value.type
    if isinstance(type, Complex):
        return builder.complex(*map(other, builder.parts(value)))
    if isinstance(type, Float):
        return builder.bitcast(other(builder.bitcast(value, Integer(type.bits))), type)
    if layout.size(type) > 8:
        low, high = (
            builder.convert(other(builder.convert(half, I64)), type)
            for half in (value, builder.binary("shrui", value, 64))
        )
        low = builder.binary("andi", low, (1 << 64) - 1)
        return builder.binary("ori", low, builder.binary("shli", high, 64))
    word = builder.convert(value, I64 if layout.size(type) == 8 else I32)
    return builder.convert(builder.add(gpu.Shuffle(word, lane, mask, flips, type=word.type)), type)


def across_team(
    builder: Builder,
    layout: Layout,
    threads: Threads,
    operator: str,
    part: Value,
    holders: Team,
    team: Team,
) -> Value:
    """Combines the partial results of the `holders`, into a temporary in each thread of `team`."""
    held, machine = types.data_type(part.type), threads.machine
    mine = builder.alloca(held)
    with builder.inside(builder.add(gpu.Collective()).body):
        other = builder.alloca(held)
        assign(builder, part, mine)
        if holders is Team.WORKER:  # all of a worker's lanes have its part, which counts once
            with builder.when(builder.negation(threads.is_first(builder, holders))):
                reset(builder, operator, mine)
        position = threads.position(builder, team)
        lane = builder.binary("andi", position, machine.warp_size - 1)
        mask = builder.constant(ALL_LANES, I32)

        def receive(source: Value, place: Value, flips: Value | None = None) -> None:
            for sent, field in zip(_fields(builder, mine), _fields(builder, place), strict=True):
                theirs = shuffled(builder, layout, builder.load(sent), source, mask, flips)
                builder.store(theirs, field)

        with builder.loops([builder.constant(machine.warp_bits)]) as (step,):
            distance = builder.binary("shli", builder.constant(1, I32), builder.convert(step, I32))
            receive(builder.binary("xori", lane, distance), other, distance)
            combine(builder, operator, mine, other)
        if isinstance(held, Complex | Float) and operator != "add":
            # The order of two operands can change the last bit or a zero's sign, and lanes that
            # disagreed might take different branches.
            receive(builder.constant(0, I32), mine)
        warps = builder.convert(builder.divide(threads.size(builder, team), machine.warp_size), I64)
        with builder.when(builder.compare("gt", warps, 1)):
            slots = builder.add(gpu.Shared("totals", _SLOT * machine.most_warps, type=BYTES))

            def slot(warp: Value) -> Value:
                return builder.offset(slots, builder.times(warp, _SLOT), Ref(held))

            builder.add(gpu.Barrier())
            with builder.when(builder.compare("eq", lane, 0)):
                assign(
                    builder,
                    mine,
                    slot(builder.convert(builder.divide(position, machine.warp_size), I64)),
                )
            builder.add(gpu.Barrier())
            assign(builder, slot(builder.constant(0)), mine)
            one = builder.constant(1)
            # Unrolled, this would hold every slot in a register at once.
            rest = fir.DoLoop(one, builder.minus(warps, 1), one, cold=True, body=Region([I64]))
            with builder.inside(builder.add(rest).body):
                combine(builder, operator, mine, slot(rest.body.arguments[0]))
    return mine
