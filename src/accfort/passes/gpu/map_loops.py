"""Turns each `acc.loop` into the iterations that fall to one thread.

Neighbouring threads take neighbouring iterations, and stride on by the size of their team:

    n = gang * lanes + lane ; while n < trip_count { B ; n += gangs * lanes }

A collapsed nest needs divisions only before it starts, to split the first `n` and the stride into
one digit for each loop. Each step then adds the digits of the stride to those of `n`, with carry.

Every iteration runs once, on one team. That is legal for a loop that has a level, since the
scheduler gives one only to independent loops, and its copies and barriers are already in place.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count as numbers

from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I32, I64
from accfort.passes.context import PassContext
from accfort.passes.gpu import teams
from accfort.passes.gpu.teams import Threads

_DEFAULT_CHUNK = 128  # of gang(static:*), which must not depend on the loop's other levels


def run(module: fir.Module, context: PassContext) -> None:
    for threads in Threads.of_all(module, context.gpu):
        body = threads.function.body
        mapper = _Mapper(threads)
        for loop in reversed(body.all(acc.Loop)):
            mapper.lower(loop)
        for region in body.all(acc.ComputeRegion):
            Builder.before(region).move(*region.body.take_ops())
            region.erase()


class _Mapper:
    def __init__(self, threads: Threads) -> None:
        self.threads = threads
        self.labels = numbers()

    def lower(self, loop: acc.Loop) -> None:
        builder, axes = (
            Builder.before(loop),
            list(zip(loop.lowers, loop.uppers, loop.steps, strict=True)),
        )
        with ExitStack() as stack:
            if loop.levels():
                counts = [builder.trip_count(*axis) for axis in axes]
                digits = stack.enter_context(self.iterations_of_thread(loop, counts, builder))
                indices = [
                    builder.index_at(a[0], a[2], n) for a, n in zip(axes, digits, strict=True)
                ]
            else:
                indices = [stack.enter_context(builder.loop(*axis)) for axis in axes]
            loop.body.replace_uses(dict(zip(loop.body.arguments, indices, strict=True)))
            builder.move(*loop.body.take_ops())
        loop.erase()

    def within_gang(self, loop: acc.Loop, builder: Builder) -> tuple[Value, Value]:
        """This thread's place among those of its gang that share the loop, and their number."""
        threads = self.threads
        if loop.vector:
            team = threads.at(loop)
            place = threads.position(builder, team), threads.size(builder, team)
        elif loop.worker:
            place = threads.worker(builder), threads.worker_count(builder)
        else:
            return builder.constant(0), builder.constant(1)
        return builder.convert(place[0], I64), builder.convert(place[1], I64)

    @contextmanager
    def iterations_of_thread(
        self, loop: acc.Loop, counts: list[Value], builder: Builder
    ) -> Iterator[list[Value]]:
        end = builder.product(counts)
        first, stride = self.within_gang(loop, builder)
        with ExitStack() as stack:
            if loop.gang:
                gang, gangs = (
                    builder.convert(teams.index(builder, kind, (loop.gang_dim or 1) - 1), I64)
                    for kind in ("block_id", "grid_dim")
                )
                if loop.gang_static is None:
                    first, stride = (
                        builder.plus(builder.times(gang, stride), first),
                        builder.times(gangs, stride),
                    )
                else:
                    chunk = builder.maximum(builder.convert(loop.gang_static, I64), 1)
                    if constant_of(loop.gang_static) == acc.ANY:
                        chunk = builder.constant(_DEFAULT_CHUNK)
                    chunks = self.counting(
                        builder.times(gang, chunk), end, builder.times(gangs, chunk), builder
                    )
                    start = stack.enter_context(chunks)
                    first, end = (
                        builder.plus(start, first),
                        builder.minimum(builder.plus(start, chunk), end),
                    )
            if len(counts) == 1:
                yield [stack.enter_context(self.counting(first, end, stride, builder))]
                return
            stack.enter_context(builder.when(builder.compare("lt", first, end)))
            counters = [
                builder.temporary(d)
                for d in self.digits(builder, first, counts, is_small=not loop.gang)
            ]
            steps = self.digits(builder, stride, counts, is_small=not loop.gang)
            stack.enter_context(self.counting(first, end, stride, builder))
            digits = [builder.load(counter) for counter in counters]
            yield digits
            carry = builder.constant(0)
            for position in reversed(range(len(counts))):
                digit = builder.plus(builder.plus(digits[position], steps[position]), carry)
                if position:
                    wraps = builder.compare("ge", digit, counts[position])
                    digit = builder.select(wraps, builder.minus(digit, counts[position]), digit)
                    carry = builder.convert(wraps, I64)
                builder.store(digit, counters[position])

    @contextmanager
    def counting(
        self, first: Value, end: Value, stride: Value, builder: Builder
    ) -> Iterator[Value]:
        """Unlike a do loop it has no trip count, which would take a division."""
        label, counter = f"strided{next(self.labels)}", builder.temporary(first)
        with builder.inside(builder.add(fir.Forever(cold=True)).body):
            number = builder.load(counter)
            with builder.when(builder.compare("ge", number, end)):
                builder.add(fir.Goto(label))
            yield number
            builder.store(builder.plus(number, stride), counter)
        builder.add(fir.Label(label))

    def digits(
        self, builder: Builder, number: Value, counts: list[Value], *, is_small: bool
    ) -> list[Value]:
        """Outermost first. A small number is at most a block's size, and divides in 32 bits."""
        digits: list[Value] = []
        number = builder.convert(number, I32) if is_small else number
        beyond = self.threads.machine.most_threads + 1
        for count in reversed(counts[1:]):
            if is_small:
                count = builder.convert(builder.minimum(count, beyond), I32)
            digits.insert(0, builder.binary("remsi", number, count))
            number = builder.divide(number, count)
        return [builder.convert(digit, I64) for digit in [number, *digits]]
