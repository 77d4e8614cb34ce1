"""Cuts a kernel at its barriers into phases, each of which is a loop over the block's threads.

    do k { A ; gpu.barrier ; B }    becomes    do k { threads { A } ; threads { B } }

The control flow around the barriers runs once for the block. A value that outlives its phase is
computed again if that is cheap, as indices are, so that the loops keep their unit strides. Else it
is kept: once if all threads have the same, or in an array with an element for each.

This is legal if all living threads reach each wait together, as `Uniformity` proves. Between two
waits a GPU gives threads no order, so any will do. A warp's wait becomes one for the whole block.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby

from accfort.ir import types
from accfort.ir.analysis.liveness import Liveness
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import arith, fir, gpu
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import BYTES, I1, I32, I64, VOID, Array, Complex, Float, Ref, Type
from accfort.passes.context import PassContext
from accfort.passes.gpu import teams
from accfort.passes.simt.uniformity import Uniformity

_LARGEST_ON_STACK = 32  # bytes for each thread, in one array
_STACK_BYTES = 256  # and in all
_STAGGER = 16  # so that one thread's elements fall in different sets of the cache
_NEXT_THREAD, _END = "thread.next", "block.end"


@contextmanager
def each_thread(builder: Builder) -> Iterator[None]:
    """In what is added inside, the thread's indices become those of the loops."""
    indices: dict[str, Value] = {}
    sizes = [teams.index(builder, "block_dim", dimension) for dimension in range(3)]
    with ExitStack() as nest:
        for axis, size in zip("zyx", reversed(sizes), strict=True):
            bounds = builder.constant(0, I32), builder.minus(size, 1), builder.constant(1, I32)
            indices[axis] = nest.enter_context(builder.loop(*bounds))
        body = builder.region
        yield
    assert isinstance(body.owner, fir.DoLoop)
    body.owner.independent = True
    thread_ids = [op for op in body.all(gpu.Index) if op.mnemonic == "gpu.thread_id"]
    body.replace_uses({op: indices[op.dimension] for op in thread_ids})
    for op in thread_ids:
        op.erase()


def can_split(uniformity: Uniformity) -> bool:
    def is_awkward(op: Op) -> bool:
        return isinstance(op, gpu.Ballot) or (isinstance(op, fir.If) and op.type != VOID)

    return uniformity.is_reached_together() and not any(map(is_awkward, uniformity.collective))


def _thread_number(builder: Builder) -> Value:
    number = builder.constant(0)
    for dimension in (2, 1, 0):
        size, coordinate = (
            builder.convert(teams.index(builder, kind, dimension), I64)
            for kind in ("block_dim", "thread_id")
        )
        number = builder.plus(builder.times(number, size), coordinate)
    return number


def _thread_count(builder: Builder) -> Value:
    sizes = [teams.index(builder, "block_dim", dimension) for dimension in range(3)]
    return builder.convert(builder.product(sizes), I64)


def _is_cheap(op: Op) -> bool:
    return op.PURE and (isinstance(op, arith.Constant) or not isinstance(op.type, Float | Complex))


class Splitter:
    def __init__(self, kernel: fir.Function, uniformity: Uniformity, context: PassContext) -> None:
        self.kernel, self.uniformity = kernel, uniformity
        self.layout, self.machine = context.layout, context.gpu
        self.start = Builder(Region(), kernel.location)  # what the whole block has
        self.end = Builder(Region(), kernel.location)
        self.stack = _STACK_BYTES
        self.phases: list[fir.Scope] = []
        self.homes: dict[Value, fir.Scope] = {}  # of the ops at the top of each phase
        self.variables: dict[Value, None] = {}  # the allocas that were there
        self.spills: dict[Value, Value] = {}
        self.carried: set[Value] = set()  # the variables whose values outlive a phase
        self.places: dict[Value, Value] = {}
        self.alive: Value | None = None

    def split(self) -> None:
        body = self.kernel.body
        for op in body.walk():
            if isinstance(op, gpu.Shuffle):
                self.exchange(op)
            elif isinstance(op, gpu.Barrier) and op.predicate:
                self.count(op, op.predicate)
            elif isinstance(op, gpu.SyncWarp):
                self.wait(Builder.before(op))
                op.erase()
        self.gather(body)
        for op in body.walk():
            if op in self.uniformity.collective:
                self.import_values(op.operands(), [op], Builder.before(op), None)
        for phase in reversed(self.phases):  # so that what is copied is still as it was written
            outside = phase.body.live_ins()
            self.import_values(outside, phase.body.walk(), Builder(Region()), phase)
        for phase in self.phases:
            variables = [v for v in phase.body.live_ins() if v in self.uniformity.plain_variables]
            liveness = Liveness(phase.body, variables)
            self.carried.update(filter(liveness.at_entry, variables))
        self.note_early_returns()
        for phase in self.phases:
            self.emit(phase)
        for op in body.walk():
            if isinstance(op, gpu.Barrier):
                op.erase()
        body.replace_uses({v: self.place(v) for v in body.live_ins() if v in self.carried})
        Builder.at_start(body, self.kernel.location).move(*self.start.region.take_ops())
        Builder(body, self.kernel.location).add(fir.Label(_END))
        Builder(body).move(*self.end.region.take_ops())

    # ---- Other waits, as plain barriers

    def wait(self, builder: Builder) -> None:
        self.uniformity.collective.add(builder.add(gpu.Barrier()))

    def exchange(self, op: gpu.Shuffle) -> None:
        builder, values = Builder.before(op), self.array(op.type, None)
        thread = _thread_number(builder)
        builder.store(op.value, self.slot(builder, values, thread))
        self.wait(builder)
        lane = builder.convert(builder.binary("andi", op.lane, self.machine.warp_size - 1), I64)
        source = builder.plus(builder.binary("andi", thread, -self.machine.warp_size), lane)
        source = builder.select(
            builder.compare("lt", source, _thread_count(builder)), source, thread
        )
        received = builder.load(self.slot(builder, values, source))
        self.uniformity.varying.add(received)
        self.kernel.body.replace_uses({op: received})
        op.erase()

    def count(self, op: gpu.Barrier, predicate: Value) -> None:
        builder, counter = Builder.before(op), self.start.temporary(self.start.constant(0, I32))
        builder.store(builder.plus(builder.load(counter), builder.convert(predicate, I32)), counter)
        self.wait(builder)
        result, zero = builder.load(counter), builder.constant(0, I32)
        reset = builder.add(fir.Store(zero, counter))
        self.uniformity.collective.update(o for o in (result, zero, reset) if isinstance(o, Op))
        self.kernel.body.replace_uses({op: result})
        op.erase()

    # ---- Phases that need nothing of one another but variables

    def gather(self, region: Region) -> None:
        builder = Builder(region, self.kernel.location)
        for is_collective, run in groupby(
            region.take_ops(), self.uniformity.collective.__contains__
        ):
            ops = list(run)
            if is_collective:
                builder.move(*ops)
                for inner in (inner for op in ops for inner in op.regions()):
                    self.gather(inner)
                continue
            self.phases.append(phase := builder.add(fir.Scope(location=ops[0].location)))
            for op in ops:
                if isinstance(op, fir.Alloca):
                    self.variables[op], op.parent = None, None
                else:
                    self.homes[op] = phase
                    Builder(phase.body).move(op)

    def import_values(
        self, wanted: list[Value], users: list[Op], builder: Builder, phase: fir.Scope | None
    ) -> None:
        """Into the start of a phase or, with none, into the code that runs once for the block."""
        copies: dict[Value, Value] = {}

        def obtain(value: Value) -> None:
            if value in copies or value not in self.homes:
                return
            assert isinstance(value, Op)
            if _is_cheap(value):
                for operand in value.operands():
                    obtain(operand)
                builder.move(value.clone(copies))
            else:
                copies[value] = builder.load(self.spilled(value))
                if phase is None:
                    self.carried.add(self.spills[value])

        for value in wanted:
            obtain(value)
        for user in users:
            user.replace_operands(copies)
        if phase is not None:
            Builder.at_start(phase.body, phase.location).move(*builder.region.take_ops())

    def spilled(self, value: Op) -> Value:
        if value not in self.spills:
            spill = self.spills[value] = fir.Alloca(type=Ref(value.type), location=value.location)
            Builder.after(value).store(value, spill)
            self.variables[spill] = None
            self.uniformity.plain_variables.add(spill)
            if value in self.uniformity.varying:
                self.uniformity.varying.add(spill)
        return self.spills[value]

    # ---- Memory

    def array(self, held: Type, count: Value | None) -> Value:
        """With room for each thread."""
        if count is not None:
            held = Array((max(constant_of(count) or 0, 1),), held)
        size, start = self.layout.size(held), self.start
        if size <= min(self.stack, _LARGEST_ON_STACK):
            self.stack -= size
            room = start.constant(self.machine.most_threads + _STAGGER)
            return start.add(fir.Alloca(room, level="vector", type=Ref(held)))
        block = start.add(gpu.Malloc(start.times(_thread_count(start), size), type=BYTES))
        self.end.add(gpu.Free(block))
        return start.convert(block, Ref(held))

    def slot(self, builder: Builder, array: Value, thread: Value) -> Value:
        assert isinstance(array.type, Ref)
        return builder.offset(array, builder.times(thread, self.layout.size(array.type.target)))

    def place(self, variable: Value) -> Value:
        assert isinstance(variable, fir.Alloca) and isinstance(variable.type, Ref)
        if variable not in self.places:
            held = variable.type.target
            is_per_thread = variable in self.uniformity.varying
            storage = self.array(held, variable.count) if is_per_thread else self.start.alloca(held)
            self.places[variable] = storage
        return self.places[variable]

    # ---- The loops

    def note_early_returns(self) -> None:
        last = self.kernel.body.ops[-1]
        if any(last not in goto.ancestors() for goto in self.uniformity.returns):
            self.alive = self.array(I32, None)
            with each_thread(self.start):
                flag = self.slot(self.start, self.alive, _thread_number(self.start))
                self.start.store(self.start.constant(1, I32), flag)

    def is_same_for_all(self, phase: fir.Scope) -> bool:
        """Whether one thread can do it for the others."""
        used = phase.body.used_values()
        return self.uniformity.varying.isdisjoint(v for v in used if v in self.variables) and all(
            (op.PURE and not (getattr(op, "mnemonic", "") == "gpu.thread_id" and op in used))
            or (isinstance(op, fir.Load) and op not in self.uniformity.varying)
            or (isinstance(op, fir.Store) and op.address in self.uniformity.plain_variables)
            for op in phase.body.ops
        )

    def emit(self, phase: fir.Scope) -> None:
        builder, body = Builder.before(phase), phase.body
        _drop_unused(body)
        is_same = self.is_same_for_all(phase)
        variables = [value for value in body.live_ins() if value in self.variables]
        phase.erase()
        if is_same:
            body.replace_uses({variable: self.place(variable) for variable in variables})
            builder.move(*body.take_ops())
            return
        returns = [goto for goto in body.all(fir.Goto) if goto in self.uniformity.returns]
        survivors = builder.temporary(builder.constant(0, I32)) if returns and self.alive else None
        before = {
            variable: builder.load(self.place(variable))
            for variable in variables
            if variable in self.carried and variable not in self.uniformity.varying
        }
        with each_thread(builder):
            thread = _thread_number(builder)
            alive = self.alive and self.slot(builder, self.alive, thread)
            runs = builder.compare("ne", builder.load(alive), 0) if alive else None
            with builder.when(runs or builder.constant(1, I1)):
                self.run_thread(builder, body, variables, before, thread)
                if survivors:
                    builder.store(builder.plus(builder.load(survivors), 1), survivors)
            for goto in returns:
                goto.label = _NEXT_THREAD
                if alive:
                    leaving = Builder.before(goto)
                    leaving.store(leaving.constant(0, I32), alive)
            if returns:
                builder.add(fir.Label(_NEXT_THREAD))
        if survivors:
            with builder.when(builder.compare("eq", builder.load(survivors), 0)):
                builder.add(fir.Goto(_END))

    def run_thread(
        self,
        builder: Builder,
        body: Region,
        variables: list[Value],
        before: dict[Value, Value],
        thread: Value,
    ) -> None:
        copies: dict[Value, Value] = {}
        kept: dict[Value, Value] = {}
        for variable in variables:
            if variable in before:
                kept[variable], copies[variable] = (
                    self.place(variable),
                    builder.temporary(before[variable]),
                )
            elif variable in self.carried:
                kept[variable] = self.slot(builder, self.place(variable), thread)
                copies[variable] = builder.temporary(builder.load(kept[variable]))
            elif variable in self.uniformity.plain_variables:
                assert isinstance(variable.type, Ref)
                copies[variable] = builder.alloca(variable.type.target)
            else:
                slot = self.slot(builder, self.place(variable), thread)
                copies[variable] = builder.convert(slot, variable.type)
        stored = {store.address for store in body.all(fir.Store)}
        body.replace_uses(copies)
        builder.move(*body.take_ops())
        for variable, place in kept.items():
            if variable in stored:
                builder.store(builder.load(copies[variable]), place)


def _drop_unused(region: Region) -> None:
    used: set[Value] = set()
    kept = []
    for op in reversed(region.ops):
        if op in used or not (op.PURE or isinstance(op, fir.Load)):
            kept.append(op)
            used.update(op.operands(), *(inner.used_values() for inner in op.regions()))
    region.ops = kept[::-1]


def may_lose_length(body: Region) -> bool:
    """A string's length would not survive being kept in a scalar's descriptor."""
    return any(isinstance(op, fir.If) and types.has_dynamic_size(op.type) for op in body.walk())
