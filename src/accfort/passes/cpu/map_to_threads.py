"""Turns compute regions and `acc.loop` into plain loops for one of a team of CPU threads.

A thread runs its gangs one after another. A gang takes one contiguous range of a gang loop's
iterations, so that a thread meets the same data from kernel to kernel. Workers and vector lanes
are left to the vectorizer, which is told which loops are independent.

A collapsed nest is shared out by its total count, and the runtime cuts a range into rectangles:

    acc.walk (j, i) { ^(j0, j1, i0, i1): fir.do_loop j0 to j1 { fir.do_loop i0 to i1 { B } } }

Legal as the loop's clauses stand: each iteration runs once, and a gang's run in order. Only a loop
that is independent is marked so, and only a kernel's sole gang loop, with the flag `lanes`, is
dealt out in small chunks.
"""

from __future__ import annotations

from contextlib import ExitStack
from functools import reduce
from typing import NamedTuple

from accfort.ir.analysis import constructs
from accfort.ir.analysis.loops import is_left_early, may_deal_anew
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, arith, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I64, Ref
from accfort.passes.context import PassContext
from accfort.passes.rewriting.hoisting import Hoister

# An innermost loop of at most this many trips is kept whole, so that it can be unrolled.
_SHORT = 8
_SHORTEST_ROW = 16


class _Axis(NamedTuple):
    lower: Value
    upper: Value
    step: Value


def run(module: fir.Module, context: PassContext) -> None:
    launches = module.body.all(acc.Launch)
    counted = {launch.kernel for launch in launches if launch.num_gangs and not launch.automatic}
    automatic = {launch.kernel: launch.automatic for launch in launches}
    gang_routines = {name for name, r in constructs.routines(module).items() if r.level == "gang"}
    for function in fir.functions(module, "kernel", "routine"):
        loops = function.body.all(acc.Loop)
        is_free = may_deal_anew(function)
        calls_gangs = any(call.callee in gang_routines for call in function.body.all(fir.Call))
        if function.role == "kernel" and function.name not in counted and not calls_gangs:
            _widen_chunks(function, context.cpu.trips.row)
        for loop in loops:
            _lower_loop(loop, is_uneven=is_free and loop.gang and loop.lanes and _is_uneven(loop))
        for region in function.body.all(acc.ComputeRegion):
            _run_gangs(region, function.name in counted, automatic.get(function.name))


def _widen_chunks(kernel: fir.Function, usual_row: int) -> None:
    """`gang(static: 1) vector` is written for a GPU, and would leave a CPU no row to vectorize.

    The number of gangs is ours to choose. So let there be several for each thread, adjacent ones,
    whose chunks join up. Loops that had an iteration in the same gang still do.
    """
    loops = [loop for loop in kernel.body.all(acc.Loop) if _is_chunked(loop)]
    if not any(loop.vector for loop in loops):
        return
    region = kernel.body.all(acc.ComputeRegion)[0]
    builder = Builder.before(region)
    hoister = Hoister(builder, lambda value: None if region.body.contains(value) else value)
    shares = []
    for loop in loops:
        assert loop.gang_static is not None
        if hoister.hoist_all([*loop.lowers, *loop.uppers, *loop.steps, loop.gang_static]):
            controls = zip(loop.lowers, loop.uppers, loop.steps, strict=True)
            if all(map(constant_of, loop.steps)):
                counts = [builder.trip_count(*map(hoister.copies.__getitem__, c)) for c in controls]
                gangs = builder.load(_context(builder, "gangs", (loop.gang_dim or 1) - 1))
                turn = builder.times(gangs, _chunk(hoister.copies[loop.gang_static], builder))
                shares.append(builder.plus(builder.divide(builder.product(counts), turn), 1))
    least = reduce(builder.minimum, shares) if shares else builder.constant(usual_row)
    factor = builder.maximum(least, _SHORTEST_ROW)
    for loop in loops:
        assert loop.gang_static is not None
        at = Builder.before(loop)
        loop.gang_static = at.times(_chunk(loop.gang_static, at), factor)


def _is_chunked(loop: acc.Loop) -> bool:
    return loop.gang and loop.gang_static is not None and constant_of(loop.gang_static) != acc.ANY


def _chunk(size: Value, builder: Builder) -> Value:
    return builder.maximum(builder.convert(size, I64), 1)


def _is_uneven(loop: acc.Loop) -> bool:
    """Whether its iterations run inner loops of different lengths, as in a triangle."""
    varying: set[Value] = set(loop.body.arguments)
    for op in loop.body.walk():
        if isinstance(op, fir.DoLoop | acc.Loop):
            bounds = op.operands() if isinstance(op, fir.DoLoop) else [*op.lowers, *op.uppers]
            if is_left_early(op) or not varying.isdisjoint(bounds):
                return not loop.gang_static
        elif isinstance(op, fir.Forever):
            return not loop.gang_static
        elif not varying.isdisjoint(op.operands()) and not _is_parity(op):
            varying.add(op.address if isinstance(op, fir.Store) else op)
    return False


def _is_parity(op: Op) -> bool:
    """As in the start of a row of a red-black sweep, which hardly changes its length."""
    is_remainder = isinstance(op, arith.Binary) and op.mnemonic in ("arith.remsi", "arith.andi")
    return is_remainder and 0 < (constant_of(op.operands()[1]) or 0) <= _SHORT


def _context(builder: Builder, field: str, index: int = 0) -> Value:
    return builder.add(acc.Context(field, index, type=Ref(I64)))


def _run_gangs(region: acc.ComputeRegion, counted: bool, automatic: int | None) -> None:
    builder = Builder.before(region)
    region.erase()
    first = builder.load(_context(builder, "first_gang"))
    with ExitStack() as stack:
        position = [first if automatic == d + 1 else builder.constant(0) for d in range(3)]
        if counted:
            last = builder.minus(builder.load(_context(builder, "end_gang")), 1)
            gang = stack.enter_context(builder.loop(first, last, builder.constant(1)))
            for dimension in range(3):
                size = builder.load(_context(builder, "gangs", dimension))
                position[dimension] = builder.binary("remsi", gang, size)
                gang = builder.divide(gang, size)
            stack.enter_context(builder.scope())
        for dimension, value in enumerate(position):
            builder.store(value, _context(builder, "gang", dimension))
        builder.move(*region.body.take_ops())


def _lower_loop(loop: acc.Loop, *, is_uneven: bool) -> None:
    builder = Builder.before(loop)
    loop.erase()
    axes = [_Axis(*control) for control in zip(loop.lowers, loop.uppers, loop.steps, strict=True)]
    with ExitStack() as stack:
        indices: list[Value] = []
        if loop.gang:
            counts = [builder.trip_count(*axis) for axis in axes]
            shared = len(axes)
            while (
                shared > 1 and _is_short(counts[shared - 1]) and not _is_short(counts[shared - 2])
            ):
                shared -= 1
            walk = builder.add(_walk(loop, axes[:shared], builder, is_uneven=is_uneven))
            stack.enter_context(builder.inside(walk.body))
            ends = walk.body.arguments
            axes[:shared] = map(_Axis, ends[::2], ends[1::2], loop.steps)
            indices = [axis.lower for axis in axes[: max(shared - 2, 0)]]
        for axis in axes[len(indices) :]:
            indices.append(stack.enter_context(builder.loop(*axis)))
            assert isinstance(builder.region.owner, fir.DoLoop)
            builder.region.owner.independent = loop.mode == "independent"
        innermost = builder.region.owner
        assert isinstance(innermost, fir.DoLoop)
        innermost.reported = True
        innermost.lanes = loop.lanes and loop.mode == "independent"
        loop.body.replace_uses(dict(zip(loop.body.arguments, indices, strict=True)))
        builder.move(*loop.body.take_ops())


def _is_short(count: Value) -> bool:
    known = constant_of(count)
    return known is not None and known <= _SHORT


def _walk(loop: acc.Loop, axes: list[_Axis], builder: Builder, *, is_uneven: bool) -> acc.Walk:
    lowers, uppers, steps = map(list, zip(*axes, strict=True))
    return acc.Walk(
        lowers,
        uppers,
        steps,
        gang_dim=loop.gang_dim or 1,
        chunk=_chunk(loop.gang_static, builder) if loop.gang_static and _is_chunked(loop) else None,
        uneven=is_uneven,
        body=Region(lower.type for lower in lowers for _ in ("first", "last")),
    )
