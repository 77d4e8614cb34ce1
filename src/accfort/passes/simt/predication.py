"""Makes all of a block's threads reach the shuffles that only some of its warps were to reach.

    if (threadIdx%x <= 32) { A ; gpu.shuffle ; B }

becomes `if (on) { A } ; gpu.shuffle ; if (on) { B }`, which can be cut into phases. A thread that
is not on notes the place where it will join in again. A loop goes on while a barrier counts any.

Each thread does what it did before, in the same order, and only waits more often. That is legal if
all threads reach the outer branch together, and nothing in it is a barrier, a vote or a jump back.
"""

from __future__ import annotations

from itertools import groupby

from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import arith, fir, gpu
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I32, VOID
from accfort.machine.description import Gpu
from accfort.passes.simt.uniformity import WAITS, Uniformity

_ON = 0
_CONTROL = (fir.If, fir.DoLoop, fir.Forever, fir.Scope)


def convert_all(body: Region, uniformity: Uniformity, machine: Gpu) -> None:
    parting = [
        op
        for op in body.walk()
        if isinstance(op, fir.If | fir.DoLoop)
        and op not in uniformity.divergent
        and not uniformity.varying.isdisjoint(op.operands())
        and _has_wait(op)
    ]
    stores = body.all(fir.Store)
    if not all(
        _can_flatten(op) and _follows_warps(op, uniformity, stores, machine) for op in parting
    ):
        return
    for number, op in enumerate(parting):
        _Flattener(body, f"predicated{number}").replace(op)


def _inside(op: Op) -> list[Op]:
    return [op, *(inner for region in op.regions() for inner in region.walk())]


def _has_wait(op: Op) -> bool:
    return any(isinstance(inner, WAITS) for inner in _inside(op))


def _can_flatten(whole: Op) -> bool:
    ops = _inside(whole)
    order = {op: position for position, op in enumerate(ops)}
    for op in ops:
        if isinstance(op, gpu.Barrier | gpu.Ballot) or (isinstance(op, fir.Alloca) and op.count):
            return False
        if isinstance(op, fir.Goto) and order.get(fir.label_of(op) or op, len(ops)) < order[op]:
            return False
        if op.REGIONS and _has_wait(op) and not (isinstance(op, _CONTROL) and op.type == VOID):
            return False
    return True


def _follows_warps(
    whole: Op, uniformity: Uniformity, stores: list[fir.Store], machine: Gpu
) -> bool:
    """Whether it looks meant to part only whole warps.

    The lanes of one warp may meet in different branches, or fail to, which only stacks can tell.
    """
    waits = (op for op in _inside(whole) if isinstance(op, WAITS))
    if all(isinstance(op, gpu.SyncWarp) and op.mask is None for op in waits):
        return True  # these ask for just the lanes that come
    known: dict[Value, bool] = {}

    def holds(value: Value) -> bool:
        if value not in known:
            known[value] = False  # for a variable that depends on itself
            known[value] = (
                value not in uniformity.varying or _is_by_warp(value, machine) or derives(value)
            )
        return known[value]

    def derives(value: Value) -> bool:
        if isinstance(value, fir.Load) and value.address in uniformity.plain_variables:
            assignments = [store for store in stores if store.address is value.address]
            return len(assignments) == 1 and holds(assignments[0].value)
        if not isinstance(value, Op) or isinstance(value, gpu.Index):
            return False
        return value.PURE and all(map(holds, value.operands()))

    return all(map(holds, whole.operands()))


def _is_by_warp(value: Value, machine: Gpu) -> bool:
    match value:
        case gpu.Index():
            return value.dimension != "x"
        case arith.Binary(mnemonic="arith.divsi"):
            return (constant_of(value.right) or 1) % machine.warp_size == 0
        case arith.Binary(mnemonic="arith.shrui" | "arith.shrsi"):
            return (constant_of(value.right) or 0) >= machine.warp_bits
        case arith.Compare(predicate="le" | "gt" | "lt" | "ge"):
            return (constant_of(value.right) or -1) % machine.warp_size in (0, 1)
    return False


class _Flattener:
    def __init__(self, body: Region, name: str) -> None:
        self.body, self.name = body, name
        self.start = Builder(Region())
        self.state = self.start.temporary(self.start.constant(_ON, I32))
        self.places: dict[object, int] = {}
        self.guards: list[fir.If] = []

    def place(self, key: object) -> int:
        return self.places.setdefault(key, len(self.places) + 1)

    def replace(self, whole: Op) -> None:
        inner_labels = {op.name for op in _inside(whole) if isinstance(op, fir.Label)}
        exits = [op.label for op in _inside(whole) if isinstance(op, fir.Goto)]
        builder = Builder.before(whole)
        whole.erase()
        self.start.location = whole.location
        builder.store(builder.constant(_ON, I32), self.state)
        self.flatten([whole], builder)
        for label in dict.fromkeys(label for label in exits if label not in inner_labels):
            with builder.when(builder.compare("eq", builder.load(self.state), self.place(label))):
                builder.add(fir.Goto(label))
        self.connect()
        Builder.at_start(self.body, whole.location).move(*self.start.region.take_ops())

    def is_on(self, builder: Builder) -> Value:
        return builder.compare("eq", builder.load(self.state), _ON)

    def guarded(self, builder: Builder) -> Builder:
        self.guards.append(builder.add(fir.If(self.is_on(builder))))
        return Builder(self.guards[-1].then, builder.location)

    def switch(self, builder: Builder, moves: dict[int, int]) -> None:
        state = result = builder.load(self.state)
        for old, new in moves.items():
            result = builder.select(builder.compare("eq", state, old), new, result)
        builder.store(result, self.state)

    def leave_unless(self, inside: Builder, condition: Value, key: object) -> None:
        inside.store(
            inside.select(condition, inside.constant(_ON, I32), self.place(key)), self.state
        )

    def flatten(self, ops: list[Op], builder: Builder) -> None:
        for is_apart, run in groupby(ops, lambda op: isinstance(op, fir.Label) or _has_wait(op)):
            if is_apart:
                for op in run:
                    self.flatten_one(op, builder)
            else:
                self.plain(list(run), self.guarded(builder))

    def plain(self, ops: list[Op], inside: Builder) -> None:
        for op in ops:
            (self.start if isinstance(op, fir.Alloca) else inside).move(op)
        end = f"{self.name}.{len(self.guards)}"
        inner_labels = {label.name for label in inside.region.all(fir.Label)}
        leaving = [goto for goto in inside.region.all(fir.Goto) if goto.label not in inner_labels]
        for goto in leaving:
            at = Builder.before(goto)
            at.store(at.constant(self.place(goto.label), I32), self.state)
            goto.label = end
        if leaving:
            inside.add(fir.Label(end))

    def flatten_one(self, op: Op, builder: Builder) -> None:
        if isinstance(op, fir.Label):
            self.switch(builder, {self.place(op.name): _ON})
        elif isinstance(op, fir.Scope):
            self.flatten(op.body.take_ops(), builder)
        elif isinstance(op, fir.If):
            other, end = self.place((op, "else")), self.place(op)
            self.leave_unless(self.guarded(builder), op.condition, (op, "else"))
            self.flatten(op.then.take_ops(), builder)
            self.switch(builder, {_ON: end, other: _ON})
            self.flatten(op.otherwise.take_ops(), builder)
            self.switch(builder, {end: _ON})
        elif isinstance(op, fir.DoLoop | fir.Forever):
            self.loop(op, builder)
        else:  # the threads that are not on pass zeros
            inside, temporaries = self.guarded(builder), {}
            for value in op.operands():
                temporaries[value] = self.start.temporary(self.start.constant(0, value.type))
                inside.store(value, temporaries[value])
            op.replace_operands(
                {value: builder.load(temporary) for value, temporary in temporaries.items()}
            )
            builder.move(op)

    def loop(self, op: fir.DoLoop | fir.Forever, builder: Builder) -> None:
        end, done = f"{self.name}.end{self.place(op)}", builder.temporary(builder.constant(0))
        with builder.inside(builder.add(fir.Forever()).body):
            if isinstance(op, fir.DoLoop):
                count, inside = builder.load(done), self.guarded(builder)
                builder.store(builder.plus(count, 1), done)
                trips = inside.trip_count(op.lower, op.upper, op.step)
                self.leave_unless(inside, inside.compare("lt", count, trips), op)
                index = inside.index_at(op.lower, op.step, count)
                op.body.replace_uses({op.body.arguments[0]: index})
            self.flatten(op.body.take_ops(), builder)
            running = builder.add(gpu.Barrier(self.is_on(builder), type=I32))
            with builder.when(builder.compare("eq", running, 0)):
                builder.add(fir.Goto(end))
        builder.add(fir.Label(end))
        self.switch(builder, {self.place(op): _ON})

    def connect(self) -> None:
        """Takes values from one guard to the later ones: computed again, or else in variables."""
        homes = {op: guard for guard in self.guards for op in guard.then.ops}
        temporaries: dict[Value, Value] = {}
        for guard in reversed(self.guards):  # so that what is copied is still as it was written
            builder, copies = Builder(Region(), guard.location), dict[Value, Value]()
            pending = guard.then.live_ins()
            while pending:
                value = pending[-1]
                if value in copies or not isinstance(value, Op) or value not in homes:
                    pending.pop()
                elif not value.PURE:
                    if value not in temporaries:
                        temporaries[value] = self.start.alloca(value.type)
                        Builder.after(value).store(value, temporaries[value])
                    copies[value] = builder.load(temporaries[value])
                elif needed := [v for v in value.operands() if v in homes and v not in copies]:
                    pending += needed
                else:
                    builder.move(value.clone(copies))
            guard.then.replace_uses(copies)
            Builder.at_start(guard.then, guard.location).move(*builder.region.take_ops())
