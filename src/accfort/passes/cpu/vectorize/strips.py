"""Turns a loop inside out, so that its iterations go through its body in step, a strip at a time.

A lane that takes another branch than the strip, or leaves a loop early, notes the place where it
will join in again, and is masked until then.

Legal for a loop in which `lane_plan` finds no obstacle. Each lane keeps the order of its own
accesses. What is the same for all lanes is done once, and only where some lane would do it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate

from accfort.ir import types
from accfort.ir.analysis import loops
from accfort.ir.analysis.reductions import only_reads
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I1, I32, I64, Ref
from accfort.passes.context import PassContext
from accfort.passes.cpu.vectorize.lane_memory import ACTIVE, LaneArray, LanePass, Memory
from accfort.passes.rewriting.invariants import Invariants, may_fault

# Long strips stream better from memory, but their private arrays must stay in the second cache,
# and all lanes of a strip wait for its slowest.
_WIDEST, _NARROWEST, _DIVERGENT = 256, 16, 32
_ONE_SWEEP = 1024  # where no second loop comes back for what the first left in the cache
_STRIDED = 16  # where each lane keeps a line of each array in the first cache
_CACHE_SHARE = 1 / 4  # of the second cache, for the private arrays
_MOST_BYTES = 4 << 20  # of all lanes' private arrays, unless one lane's are larger
_LONGEST_RECOMPUTED = 32  # ops in a chain
# LLVM gives up on a loop with very many branches, and spills its masks before that.
_MOST_IN_ONE_LOOP = 120  # loads, stores and branches
# LLVM's time grows with the square of each of these.
_MOST_LANE_LOOPS = 256
_MOST_NESTED_TESTS = 64  # of whether any lane is still active, as after each `cycle`


class TooManyPieces(Exception):
    """The body splits into more pieces than LLVM compiles in reasonable time."""


def shares_loads(ops: Sequence[Op], varying: set[Value]) -> bool:
    """Whether all lanes read one element. Under a mask, that would be a gather."""
    inner = (nested for op in ops for region in op.regions() for nested in region.walk())
    return any(
        isinstance(op, fir.Load)
        and isinstance(op.address, fir.ArrayCoor)
        and op not in varying
        and may_fault(op)
        for op in (*ops, *inner)
    )


def _size(op: Op) -> int:
    inner = sum(_size(nested) for region in op.regions() for nested in region.ops)
    trips = loops.constant_trips(op) if isinstance(op, fir.DoLoop) else None
    return (not op.PURE) + inner * (trips or 1)


class Strips:
    def __init__(
        self,
        loop: fir.DoLoop,
        varying: set[Value],
        context: PassContext,
        *,
        is_strided: bool = False,
    ) -> None:
        self.loop, self.varying = loop, varying
        self.layout, self.cpu = context.layout, context.cpu
        self.index = loop.body.arguments[0]
        self.private = loop.body.all(fir.Alloca)
        self.places: dict[object, int] = {}  # a number for each place where lanes may wait
        self.waiting: set[int] = set()  # those where some may be waiting just now
        self.passes: list[LanePass] = []
        self.open: LanePass | None = None
        self.nested_tests = 0
        self.changes: list[Callable[[Builder, Value], Value]] = []
        self.floating: dict[Value, set[Value]] = {}  # each with what it is recomputed from
        self.depths: dict[Value, int] = {}  # and the longest chain of ops that this takes
        self.width = _STRIDED if is_strided else self.choose_width()
        while self.width > 1 and self.width * self.private_bytes(1) > _MOST_BYTES:
            self.width //= 2

    def private_bytes(self, usual_extent: int) -> int:
        return sum(
            self.layout.size(op.type.target)
            * (constant_of(op.count) or usual_extent if op.count else 1)
            for op in self.private
            if isinstance(op.type, Ref)
        )

    def choose_width(self) -> int:
        size = self.private_bytes(self.cpu.trips.private_array)
        inner = [op for op in self.loop.body.walk() if isinstance(op, fir.DoLoop | fir.Forever)]
        sweeps = [op for op in inner if not loops.is_unrolled(op)]
        width = _ONE_SWEEP if len(sweeps) == 1 else _WIDEST
        if any(map(self.leaving, sweeps)):
            width = _DIVERGENT
        while width > _NARROWEST and width * size > _CACHE_SHARE * self.cpu.second_cache_bytes:
            width //= 2
        return width

    def lanes_that_fit(self, trips: Value, builder: Builder) -> Value:
        """Arrays of run-time size may be of any size, and the loop may have few trips."""
        sized = [op for op in self.private if op.count and constant_of(op.count) is None]
        if not sized:
            return builder.constant(self.width)
        invariants = Invariants(self.loop, self.varying)
        size, sizing = builder.constant(max(self.private_bytes(0), 1)), invariants.builder
        for op in sized:
            assert op.count is not None and isinstance(op.type, Ref)
            count = sizing.maximum(invariants.copy(op.count), 0)
            size = sizing.plus(size, sizing.times(count, self.layout.size(op.type.target)))
        builder.move(*sizing.region.take_ops())
        vector = 2 * self.cpu.lanes  # of real(4)
        wanted = builder.binary("andi", builder.plus(trips, vector - 1), -vector)
        fitting = builder.maximum(builder.divide(_MOST_BYTES, size), 1)
        whole = builder.binary("andi", fitting, -vector)
        fitting = builder.select(builder.compare("eq", whole, 0), fitting, whole)
        return builder.minimum(builder.minimum(wanted, fitting), self.width)

    def build(self, builder: Builder) -> None:
        trips = builder.trip_count(self.loop.lower, self.loop.upper, self.loop.step)
        with builder.when(builder.compare("gt", trips, 0)):
            self.stride = self.lanes_that_fit(trips, builder)
            self.each_strip(trips, builder)

    def each_strip(self, trips: Value, builder: Builder) -> None:
        loop = self.loop
        self.zero = builder.add(arith.Opaque(builder.constant(0), type=I64))
        with builder.loop(builder.constant(0), builder.minus(trips, 1), self.stride) as done:
            self.first = builder.index_at(loop.lower, loop.step, done)
            self.last_lane = builder.minus(
                builder.minimum(builder.minus(trips, done), self.stride), 1
            )
            with builder.scope():
                self.top = Region()
                self.states = self.lane_array(I32)
                body = Builder(Region(), loop.location)
                if loop.body.all(fir.Goto) or any(op in self.varying for op in self.conditions()):
                    self.changes.append(lambda b, state: b.constant(ACTIVE, I32))
                self.split(loop.body.take_ops(), body)
                self.close(body)
                Memory(self, body.region).lay_out()
                builder.move(*self.top.take_ops(), *body.region.take_ops())

    def conditions(self) -> list[Value]:
        controls = (op for op in self.loop.body.walk() if isinstance(op, fir.If | fir.DoLoop))
        return [value for op in controls if self.must_split(op) for value in op.operands()]

    def must_split(self, op: Op) -> bool:
        if loops.has_lasting_loop(op):
            return True
        is_branch = isinstance(op, fir.If) and shares_loads([op], self.varying)
        return op.type == types.VOID and (is_branch or _size(op) > _MOST_IN_ONE_LOOP)

    def lane_array(self, type: types.Type) -> LaneArray:
        parts = [type.part] * 2 if isinstance(type, types.Complex) else [type]
        arrays = (
            fir.Alloca(level="vector", type=Ref(types.Array((self.width,), p))) for p in parts
        )
        return LaneArray(list(map(Builder(self.top, self.loop.location).add, arrays)))

    # ---- Control flow

    def place(self, key: object) -> int:
        return self.places.setdefault(key, len(self.places) + 1)

    @staticmethod
    def leaving(op: Op) -> list[fir.Goto]:
        ops = [op, *(inner for region in op.regions() for inner in region.walk())]
        inner_labels = {label.name for label in ops if isinstance(label, fir.Label)}
        return [
            goto for goto in ops if isinstance(goto, fir.Goto) and goto.label not in inner_labels
        ]

    def current(self, builder: Builder) -> LanePass:
        if self.open is None:
            if len(self.passes) == _MOST_LANE_LOOPS or self.nested_tests > _MOST_NESTED_TESTS:
                raise TooManyPieces
            lanes = fir.DoLoop(self.first, self.first, self.first, body=Region([I64]))
            lanes.independent, lanes.location = True, self.loop.location
            self.open = LanePass(lanes, bool(self.waiting), self.changes)
            self.passes.append(self.open)
            self.changes = []
        return self.open

    def close(self, builder: Builder) -> None:
        """The loop goes after the uniform ops that were met while it was open."""
        if self.changes:
            self.current(builder)
        if self.open is not None:
            lanes = self.open.loop
            lanes.lower, lanes.upper, lanes.step = (
                builder.constant(0),
                self.last_lane,
                builder.constant(1),
            )
            builder.move(lanes)
        self.open = None

    def any_active(self, builder: Builder) -> Value:
        lane_pass = self.current(builder)
        lane_pass.counts = builder.temporary(builder.constant(0, I32))
        self.close(builder)
        return builder.compare("ne", builder.load(lane_pass.counts), 0)

    def switch(self, builder: Builder, moves: dict[int, int]) -> None:
        """Gives the lanes in some states other ones."""
        if self.open is not None:
            self.close(builder)

        def change(inside: Builder, state: Value) -> Value:
            result = state
            for old, new in moves.items():
                result = inside.select(inside.compare("eq", state, old), new, result)
            return result

        self.changes.append(change)
        self.waiting = (self.waiting - set(moves)) | (set(moves.values()) - {ACTIVE})

    def suspend_unless(
        self, condition: Callable[[Builder], Value], key: object, builder: Builder
    ) -> int:
        inside = Builder(self.current(builder).body, builder.location)
        with inside.when(inside.negation(condition(inside))):
            inside.add(fir.Goto(f"wait{self.place(key)}"))
        self.places[f"wait{self.place(key)}"] = self.place(key)
        self.waiting.add(self.place(key))
        return self.place(key)

    def split(self, ops: Sequence[Op], builder: Builder) -> None:
        """At least one lane is active here, so what is the same for all can be done just once."""
        position = 0
        while position < len(ops):
            op, position = ops[position], position + 1
            builder.location = op.location
            leaves = {goto.label for goto in self.leaving(op)}
            if isinstance(op, fir.Label):
                self.switch(builder, {self.place(op.name): ACTIVE})
            elif isinstance(op, fir.Alloca) or (op not in self.varying and not op.REGIONS):
                builder.move(op)
            elif op.PURE and not self.is_worth_keeping(op):
                self.floating[op], self.depths[op] = self.sources(op), self.depth(op)
            elif self.must_split(op):
                self.split_control(op, builder)
            else:
                lane_pass = self.current(builder)
                Builder(lane_pass.body).move(op)
                lane_pass.size += _size(op)
                # A reduction variable's load and store must stay in one loop.
                if (lane_pass.size > _MOST_IN_ONE_LOOP and not only_reads(op)) or self.is_guard(op):
                    self.close(builder)
                self.waiting |= set(map(self.place, leaves))
            if leaves or (isinstance(op, fir.Label) and self.waiting):
                rest = ops[position:]
                joins = (
                    i
                    for i, o in enumerate(rest)
                    if isinstance(o, fir.Label) and self.place(o.name) in self.waiting
                )
                count = next(joins, len(rest))
                self.split_if_any(rest[:count], builder)
                position += count

    def is_guard(self, op: Op) -> bool:
        """Whether it may stop all lanes, before what they do just once has a chance to fault."""
        is_uniform = isinstance(op, fir.If) and op.condition not in self.varying
        return is_uniform and any(region.all(fir.RuntimeCall) for region in op.regions())

    def depth(self, op: Op) -> int:
        return 1 + max((self.depths.get(value, 0) for value in op.operands()), default=0)

    def is_worth_keeping(self, op: Op) -> bool:
        """A later loop that recomputed it would need more of this one's values kept, or be slow."""
        if self.depth(op) > _LONGEST_RECOMPUTED and types.is_simple(op.type) and op.type != I1:
            return True
        if self.open is None or not isinstance(op.type, types.Float):
            return False
        is_slow = isinstance(op, arith.Math) or op.op_name == "arith.divf"
        return is_slow or len(self.sources(op)) > 1

    def sources(self, op: Op) -> set[Value]:
        """What it would be recomputed from."""
        found: set[Value] = set()
        for value in op.operands():
            if value in self.floating:
                found |= self.floating[value]
            elif value in self.varying and value is not self.index:
                found.add(value)
        return found

    def split_if_any(self, ops: Sequence[Op], builder: Builder) -> None:
        is_short = all(size <= _MOST_IN_ONE_LOOP for size in accumulate(map(_size, ops)))
        if (
            is_short
            and not any(map(self.must_split, ops))
            and not shares_loads(ops, self.varying)
            and not any(isinstance(o, fir.Label | fir.Alloca) for o in ops)
        ):
            # Masked code needs no test, if nothing of it is done outside the lanes.
            if ops:
                Builder(self.current(builder).body).move(*ops)
                self.waiting |= {self.place(goto.label) for op in ops for goto in self.leaving(op)}
            return
        with builder.when(self.any_active(builder)):
            self.nested_tests += 1
            self.split(ops, builder)
            self.close(builder)
            self.nested_tests -= 1

    def split_region(self, region: Region, builder: Builder) -> None:
        ops = region.take_ops()
        with builder.inside(region):
            self.split(ops, builder)
            self.close(builder)

    def split_control(self, op: Op, builder: Builder) -> None:
        if isinstance(op, fir.If) and op.condition in self.varying:
            other = self.suspend_unless(lambda _: op.condition, (op, "else"), builder)
            self.split_if_any(op.then.take_ops(), builder)
            if op.otherwise.ops:
                self.switch(builder, {ACTIVE: self.place(op), other: ACTIVE})
                self.split_if_any(op.otherwise.take_ops(), builder)
            self.switch(
                builder, {self.place(op) if self.place(op) in self.waiting else other: ACTIVE}
            )
        elif isinstance(op, fir.DoLoop | fir.Forever):
            self.split_loop(op, builder)
        else:
            self.close(builder)
            builder.move(op)
            before = set(self.waiting)
            for region in op.regions():
                after, self.waiting = self.waiting, set(before)
                self.split_region(region, builder)
                self.waiting |= after

    def split_loop(self, op: fir.DoLoop | fir.Forever, builder: Builder) -> None:
        leaves = {self.place(goto.label) for goto in self.leaving(op)}
        limit = self.widen(op, builder) if isinstance(op, fir.DoLoop) else None
        self.close(builder)
        self.waiting |= leaves
        if isinstance(op, fir.DoLoop):
            op.independent = op.reported = op.lanes = False
        builder.move(op)
        ops, end = op.body.take_ops(), f"lanes{self.place(op)}"
        with builder.inside(op.body):
            if limit is None:
                self.split(ops, builder)
            else:
                skipped = self.suspend_unless(limit, (op, "skip"), builder)
                self.split_if_any(ops, builder)
                self.switch(builder, {skipped: ACTIVE})
            if leaves:
                with builder.when(builder.negation(self.any_active(builder))):
                    builder.add(fir.Goto(end))
            self.close(builder)
        if leaves:
            builder.add(fir.Label(end))

    def widen(self, op: fir.DoLoop, builder: Builder) -> Callable[[Builder], Value] | None:
        """Widens the bounds to cover all lanes, and gives the test for one lane's bound."""
        name = next(
            (name for name in ("lower", "upper") if getattr(op, name) in self.varying), None
        )
        if name is None:
            return None
        bound, index = getattr(op, name), op.body.arguments[0]
        is_top = (name == "upper") == (constant_of(op.step) == 1)
        assert isinstance(bound.type, types.Integer)
        extreme = builder.temporary(
            builder.constant((1 << bound.type.bits - 1) - (not is_top), bound.type)
        )
        inside = Builder(self.current(builder).body, op.location)
        inside.store(
            (inside.maximum if is_top else inside.minimum)(inside.load(extreme), bound), extreme
        )
        self.close(builder)
        setattr(op, name, builder.load(extreme))
        return lambda at: at.compare("le" if is_top else "ge", index, bound)
