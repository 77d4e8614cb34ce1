"""Cuts a loop into the runs in which its wrapped or clamped subscripts simply follow the index.

    do i = 1, n independent { b(i) = a(mod(i, n) + 1) + a(max(i - 1, 1)) }

becomes a loop with `a(i + 1)` and `a(i - 1)` for each such run, which is worked out at run time,
and a scalar one for the edges between. Without this, each of those loads is a gather. The rows of
a nest that was collapsed by hand, with `mod` and a division, are such runs too.

Legal for any loop with a step of 1 and integers that do not wrap, as the iterations keep their
order. A condition is dropped only from a run at whose first index it is tested, and which ends
before it could change.
"""

from __future__ import annotations

from functools import cache

from accfort.ir.analysis import lanes, loops
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I1, I64
from accfort.passes.context import PassContext
from accfort.passes.rewriting.hoisting import Hoister
from accfort.passes.scalar import dead_code

_SHORTEST_PERIOD = 16  # of a run that is worth starting
_DEEPEST = 8  # wraps within wraps; LLVM's time on the run's end grows with their square
_OPPOSITES = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def run(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "kernel", "routine"):
        for loop in lanes.innermost_loops(function.body):
            is_plain = loop.lanes and constant_of(loop.step) == 1 and not context.wrap_integers
            if is_plain and any(access.is_indirect for access in lanes.scattered_accesses(loop)):
                _Run(loop).peel()


class _Run:
    def __init__(self, loop: fir.DoLoop) -> None:
        self.whole, self.loop = loop, loop.clone({})
        self.index = self.loop.body.arguments[0]
        self.varying = lanes.varying_values(self.loop)
        self.builder = builder = Builder(Region(), loop.location)
        self.outside = Builder(Region(), loop.location)
        lower, self.upper = (self.outside.convert(end, I64) for end in (loop.lower, loop.upper))
        self.position = self.outside.temporary(lower)
        self.start = builder.load(self.position)
        self.last, self.holds = self.upper, builder.constant(1, I1)
        self.not_negative: set[Value] = set()  # in the run
        # A chain of conditions may use each link twice.
        self.is_false, self.require = cache(self._is_false), cache(self._require)
        sample = builder.convert(self.start, self.index.type)
        self.hoister = Hoister(
            builder,
            lambda v: sample if v is self.index else None if self.loop.body.contains(v) else v,
        )

    def peel(self) -> None:
        before = len(list(lanes.scattered_accesses(self.loop)))
        feeding = self.in_subscripts()
        replacements: dict[Value, Value] = {}
        depths: dict[Value, int] = {}  # how many simplified ops a value comes through
        for op in self.loop.body.walk():
            depths[op] = max((depths.get(value, 0) for value in op.operands()), default=0)
            op.replace_operands(replacements)
            if op.PURE and self.varying.isdisjoint(op.operands()):
                self.varying.discard(op)  # a quotient that it came from is the same in the run
            elif op in feeding and depths[op] < _DEEPEST and (simpler := self.within(op)):
                replacements[op] = simpler
                depths[op] += 1
        dead_code.sweep(self.loop.body)
        if len(list(lanes.scattered_accesses(self.loop))) < before:
            self.split()

    def in_subscripts(self) -> set[Value]:
        found: set[Value] = set()
        pending = [i for element in self.loop.body.all(fir.ArrayCoor) for i in element.indices]
        while pending:
            value = pending.pop()
            if (
                value not in found
                and value in self.varying
                and isinstance(value, Op)
                and value.PURE
            ):
                found.add(value)
                pending += value.operands()
        return found

    def slope(self, value: Value) -> int | None:
        return loops.slope(value, self.index, self.varying)

    def at_start(self, *values: Value) -> list[Value] | None:
        if not self.hoister.hoist_all(list(values)):
            return None
        return [self.builder.convert(self.hoister.copies[value], I64) for value in values]

    def within(self, op: Op) -> Value | None:
        """What the op comes to in the run, which shrinks to where that is so."""
        if isinstance(op, arith.Select):
            if self.is_false(op.condition):  # as the correction in `modulo` is
                return op.if_false
            # The side that follows the index is the usual one; of two such, the one not taken.
            slopes = self.slope(op.if_true), self.slope(op.if_false)
            if None not in slopes and 1 in slopes and self.require(op.condition, slopes[1] != 1):
                return op.if_false if slopes[1] == 1 else op.if_true
        if not isinstance(op, arith.Binary):
            return None
        if op.mnemonic in ("arith.minsi", "arith.maxsi"):
            moving, limit = sorted(op.operands(), key=lambda value: value not in self.varying)
            predicate = "le" if op.mnemonic == "arith.minsi" else "ge"
            return moving if self.keep(moving, predicate, limit) else None
        return self.unwrapped(op) if op.mnemonic in ("arith.remsi", "arith.divsi") else None

    def _is_false(self, condition: Value) -> bool:
        if isinstance(condition, arith.Binary):
            return condition.mnemonic == "arith.andi" and any(
                map(self.is_false, condition.operands())
            )
        if not isinstance(condition, arith.Compare):
            return False
        if condition.predicate == "lt":
            return condition.left in self.not_negative and constant_of(condition.right) == 0
        return condition.predicate == "ne" and all(map(self.is_false, condition.operands()))

    def _require(self, condition: Value, truth: bool) -> bool:
        if isinstance(condition, fir.Convert):
            return self.require(condition.operand, truth)
        if isinstance(condition, arith.Binary) and condition.type == I1:
            sides = condition.operands()
            if condition.mnemonic == ("arith.andi" if truth else "arith.ori"):
                return all(self.require(side, truth) for side in sides)
            if condition.mnemonic == ("arith.ori" if truth else "arith.andi"):
                return any(self.require(side, truth) for side in reversed(sides))
        if not isinstance(condition, arith.Compare) or condition.mnemonic != "arith.cmpi":
            return False
        if condition.predicate not in _OPPOSITES:  # it is unsigned
            return False
        predicate = condition.predicate if truth else _OPPOSITES[condition.predicate]
        left, right = condition.left, condition.right
        return self.keep(left, predicate, right) or self.keep(right, _MIRRORED[predicate], left)

    def keep(self, moving: Value, predicate: str, limit: Value) -> bool:
        if predicate == "eq" or self.slope(moving) != 1 or limit in self.varying:
            return False
        if (values := self.at_start(moving, limit)) is None:
            return False
        self.bound(values[0], predicate, values[1])
        return True

    def bound(self, at_start: Value, predicate: str, limit: Value) -> None:
        builder = self.builder
        self.holds = builder.both(self.holds, builder.compare(predicate, at_start, limit))
        if predicate in ("lt", "le", "ne"):
            # The limit may be huge(). A distance that wraps round is longer than any run.
            distance = arith.Binary("arith.subi", limit, at_start, wraps=True, type=I64)
            room = builder.add(distance)
            if predicate != "le":
                one = builder.constant(1)
                room = builder.add(arith.Binary("arith.subi", room, one, wraps=True, type=I64))
            left = builder.minus(self.last, self.start)
            is_nearer = builder.compare("ult", room, left)
            self.last = builder.plus(self.start, builder.select(is_nearer, room, left))

    def unwrapped(self, op: arith.Binary) -> Value | None:
        """The run lies in one period."""
        is_periodic = self.slope(op.left) == 1 and op.right not in self.varying
        if not is_periodic or (constant_of(op.right) or _SHORTEST_PERIOD) < _SHORTEST_PERIOD:
            return None
        if (values := self.at_start(op.left, op.right)) is None:
            return None
        builder, (value, period) = self.builder, values
        quotient = builder.divide(value, builder.maximum(period, 1))
        origin = builder.times(quotient, period)
        self.bound(value, "ge", builder.constant(0))
        self.holds = builder.both(self.holds, builder.compare("ge", period, _SHORTEST_PERIOD))
        self.bound(builder.minus(value, origin), "lt", period)
        if op.mnemonic == "arith.divsi":
            return builder.convert(quotient, op.type)
        simpler = Builder.before(op).minus(op.left, builder.convert(origin, op.type))
        self.varying.add(simpler)
        self.not_negative |= {simpler, op.right}
        return simpler

    def split(self) -> None:
        """While no run starts, ever more iterations are done before the next try."""
        builder, outside, edge, label = self.builder, self.outside, self.whole, "peeled"
        place = Builder.before(edge)
        edge.erase()
        edge.cold, edge.reported = True, False
        one = outside.constant(1)
        patience = outside.temporary(one)
        count = builder.load(patience)
        left = builder.minus(self.upper, self.start)
        edge_end = builder.plus(self.start, builder.minimum(builder.minus(count, 1), left))
        last = builder.select(self.holds, self.last, edge_end)
        builder.store(builder.select(self.holds, one, builder.times(count, 2)), patience)
        builder.store(builder.plus(last, 1), self.position)
        for loop in (self.loop, edge):
            loop.lower, loop.upper = (
                builder.convert(i, self.index.type) for i in (self.start, last)
            )
        with builder.when(self.holds) as branch:
            builder.move(self.loop)
        Builder(branch.otherwise).move(edge)
        with outside.inside(outside.add(fir.Forever(cold=True)).body):
            with outside.when(outside.compare("gt", outside.load(self.position), self.upper)):
                outside.add(fir.Goto(label))
            outside.move(*builder.region.take_ops())
        outside.add(fir.Label(label))
        place.add(fir.Scope(outside.region))  # so that the label is this loop's alone
