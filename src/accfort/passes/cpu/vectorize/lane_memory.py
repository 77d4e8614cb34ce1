"""Gives the values and private variables of a strip an element for each lane, side by side.

Legal if every access to a private variable has an address computed from that variable itself.
What a private pointer leads to is then shared memory, and stays where it is.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from accfort.abi.layout import Layout
from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.lanes import direct_root
from accfort.ir.analysis.liveness import Liveness, is_scalar_variable
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import fir
from accfort.ir.types import I1, I32, I64, Ref

ACTIVE = 0  # the state of a lane that is not waiting anywhere


@dataclass(frozen=True)
class LaneArray:
    """A value for each lane. The parts of a complex number are kept apart."""

    parts: list[Value]

    def load(self, builder: Builder, lane: Value) -> Value:
        values = [builder.load(builder.element(part, [lane])) for part in self.parts]
        return builder.complex(*values) if len(values) > 1 else values[0]

    def store(self, builder: Builder, value: Value, lane: Value) -> None:
        values = builder.parts(value) if len(self.parts) > 1 else [value]
        for component, part in zip(values, self.parts, strict=True):
            builder.store(component, builder.element(part, [lane]))


@dataclass(eq=False)
class LanePass:
    """One loop over the lanes of a strip."""

    loop: fir.DoLoop
    masked: bool
    before: list[Callable[[Builder, Value], Value]]  # each gives a lane's new state
    body: Region = field(default_factory=Region)
    size: int = 0
    counts: Value | None = None  # a flag that is to say whether any lane is active afterwards
    # The private scalars that it uses, each with its array and whether this loop assigns it.
    scalars: list[tuple[Value, LaneArray, bool]] = field(default_factory=list)


class Strip(Protocol):
    """A loop's body, once it has been split into loops over lanes (strips.py)."""

    layout: Layout
    passes: list[LanePass]
    private: list[fir.Alloca]
    varying: set[Value]
    floating: dict[Value, set[Value]]
    states: LaneArray
    first: Value  # the index of lane 0
    stride: Value

    @property
    def index(self) -> Value: ...

    @property
    def zero(self) -> Value: ...

    def lane_array(self, type: types.Type) -> LaneArray: ...

    def place(self, key: object) -> int: ...


class Memory:
    """Finishes the loops over lanes, and gives each lane its own values and variables."""

    def __init__(self, strips: Strip, region: Region) -> None:
        self.strips, self.region, self.layout = strips, region, strips.layout
        self.spills: dict[Value, LaneArray] = {}
        self.lane_of = {
            op: lane_pass.loop.body.arguments[0]
            for lane_pass in strips.passes
            for op in lane_pass.body.ops
        }

    def lay_out(self) -> None:
        passes, private = self.strips.passes, set(self.strips.private)
        for access in (a for lane_pass in passes for a in memory.accesses(lane_pass.body)):
            if isinstance(access.op, fir.Load | fir.Store) and isinstance(
                access.op.address, fir.ArrayCoor
            ):
                access.op.per_iteration = direct_root(access.op.address) not in private
        for lane_pass in passes:
            self.connect(lane_pass)
        users: dict[Value, dict[LanePass, list[Op]]] = {}
        for lane_pass in passes:
            for access in memory.accesses(lane_pass.body):
                if (root := direct_root(access.address)) is not None:
                    users.setdefault(root, {}).setdefault(lane_pass, []).append(access.op)
        for variable in self.strips.private:
            self.expand(variable, users.get(variable, {}))
        for lane_pass in passes:
            self.finish(lane_pass)

    def connect(self, lane_pass: LanePass) -> None:
        """Recomputes what is cheap, and keeps the rest from the loop that made it."""
        strips, lane = self.strips, lane_pass.loop.body.arguments[0]
        builder = Builder(lane_pass.body, lane_pass.loop.location)
        ops = lane_pass.body.take_ops()
        copies: dict[Value, Value] = {}
        index = builder.plus(builder.convert(strips.first, I64), lane)
        is_wide = strips.index.type == I64
        copies[strips.index] = (
            index if is_wide else builder.add(fir.Convert(index, fits=True, type=strips.index.type))
        )

        def obtain(value: Value) -> None:
            if value in copies or value not in strips.varying or lane_pass.body.contains(value):
                return
            assert isinstance(value, Op)
            if value in strips.floating:
                for operand in value.operands():
                    obtain(operand)
                builder.move(value.clone(copies))
                return
            if value not in self.spills:
                self.spills[value] = strips.lane_array(value.type)
                self.spills[value].store(Builder.after(value), value, self.lane_of[value])
            copies[value] = self.spills[value].load(builder, lane)

        for op in ops:
            for value in [
                *op.operands(),
                *(v for region in op.regions() for v in region.live_ins()),
            ]:
                obtain(value)
            builder.move(op)
        lane_pass.body.replace_uses(copies)

    def expand(self, variable: fir.Alloca, users: dict[LanePass, list[Op]]) -> None:
        assert isinstance(variable.type, Ref)
        owners = list(users)
        if not users or any(lane_pass.body.contains(variable) for lane_pass in owners):
            return
        if len(owners) == 1 and owners[0].loop.parent is variable.parent:
            return  # one lane is done with it before the next starts
        held, width = variable.type.target, self.strips.stride
        accesses = [op for ops in users.values() for op in ops]
        is_plain = all(isinstance(op, fir.Load | fir.Store) for op in accesses)
        if (
            is_scalar_variable(variable)
            and variable.count is None
            and is_plain
            and all(variable in op.operands() for op in accesses)
        ):
            self.expand_scalar(variable, users)
            return
        element = types.element_type(held)
        is_even = (
            is_plain
            and types.is_simple(element)
            and all(
                (op.type if isinstance(op, fir.Load) else op.operands()[0].type) == element
                for op in accesses
            )
        )
        before = Builder.before(variable)
        size = before.times(variable.count or before.constant(1), self.layout.size(held))
        variable.count = before.times(variable.count or before.constant(1), width)
        variable.level, others = "vector", before.minus(width, 1)
        for lane_pass, ops in users.items():
            lane = lane_pass.loop.body.arguments[0]
            for op in dict.fromkeys(ops):
                at = Builder.before(op)
                moved: dict[Value, Value] = {}
                for address in op.operands():
                    if not (memory.is_address(address) and direct_root(address) is variable):
                        continue
                    if is_even:
                        distance = at.minus(*(at.convert(a, I64) for a in (address, variable)))
                        distance = at.plus(
                            at.times(distance, others), at.times(lane, self.layout.size(element))
                        )
                        moved[address] = at.offset(address, distance)
                    else:
                        moved[address] = at.offset(address, at.times(lane, size))
                op.replace_operands(moved)

    def expand_scalar(self, variable: fir.Alloca, users: dict[LanePass, list[Op]]) -> None:
        """It stays in a register within each loop, whose end stores it without a mask."""
        assert isinstance(variable.type, Ref)
        if any(Liveness(lane_pass.body, [variable]).at_entry(variable) for lane_pass in users):
            array = self.strips.lane_array(variable.type.target)
            for lane_pass, ops in users.items():
                lane_pass.scalars.append(
                    (variable, array, any(isinstance(op, fir.Store) for op in ops))
                )

    def finish(self, lane_pass: LanePass) -> None:
        strips, lane = self.strips, lane_pass.loop.body.arguments[0]
        builder = Builder(lane_pass.loop.body, lane_pass.loop.location)
        labels = {label.name for label in lane_pass.body.all(fir.Label)}
        gotos = [goto for goto in lane_pass.body.all(fir.Goto) if goto.label not in labels]
        has_state = bool(lane_pass.masked or lane_pass.before or gotos or lane_pass.counts)
        # If LLVM saw that a lane stores what it loaded, it would mask the store, which is slow.
        same = builder.plus(lane, strips.zero)
        state = strips.states.load(builder, same) if has_state else None
        for change in lane_pass.before:
            assert state is not None
            state = change(builder, state)
        kept = builder.temporary(state) if state else None
        replacements = {
            variable: builder.temporary(array.load(builder, same))
            for variable, array, _ in lane_pass.scalars
        }
        lane_pass.body.replace_uses(replacements)
        end = f"lane{strips.passes.index(lane_pass)}"
        for goto in gotos:
            assert kept is not None
            at = Builder.before(goto)
            at.store(at.constant(strips.place(goto.label), I32), kept)
            goto.label = end
        is_active = (
            builder.compare("eq", state, ACTIVE)
            if state and lane_pass.masked
            else builder.constant(1, I1)
        )
        with builder.when(is_active):
            builder.move(*lane_pass.body.take_ops())
        builder.add(fir.Label(end))
        for variable, array, is_assigned in lane_pass.scalars:
            if is_assigned:
                array.store(builder, builder.load(replacements[variable]), lane)
        if kept is not None and (lane_pass.before or gotos):
            strips.states.store(builder, builder.load(kept), lane)
        if kept is not None and lane_pass.counts is not None:
            is_on = builder.convert(builder.compare("eq", builder.load(kept), ACTIVE), I32)
            builder.store(builder.either(builder.load(lane_pass.counts), is_on), lane_pass.counts)
