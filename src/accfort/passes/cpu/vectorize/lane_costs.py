"""Estimates what a nest costs with each of its loops as the vector lanes, to take the best."""

from __future__ import annotations

from dataclasses import dataclass

from accfort.ir import types
from accfort.ir.analysis import loops, memory
from accfort.ir.analysis.lanes import varying_values
from accfort.ir.analysis.liveness import Liveness, is_scalar_variable
from accfort.ir.analysis.reductions import steps_before, stores_by_root
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import arith, fir
from accfort.machine.description import Cpu, Timing
from accfort.passes.cpu.vectorize import lane_plan

_IDLE_LANES = 1.5  # how much longer a strip takes for waiting on its slowest lane
_MARGIN = 0.85  # strips take longer to compile, so they have to be clearly better
_STRIDED_MARGIN = 0.55  # columns a power of two apart would crowd each other out of the cache
_CHEAP_MATH = ("absf", "negf", "copysign", "fma", "floor", "ceil", "trunc", "fpowi")


def _element(op: Op) -> fir.ArrayCoor | None:
    """That which a load or store is in."""
    address = op.address if isinstance(op, fir.Load | fir.Store) else None
    while isinstance(address, fir.Coordinate):
        address = address.record
    return address if isinstance(address, fir.ArrayCoor) else None


@dataclass(frozen=True)
class _Steps:
    """How memory is gone through as one loop's index grows."""

    loop: fir.DoLoop
    varying: set[Value]

    @staticmethod
    def of(loop: fir.DoLoop) -> _Steps:
        return _Steps(loop, varying_values(loop))

    def is_contiguous(self, op: Op, element: fir.ArrayCoor) -> bool:
        is_whole = isinstance(op, fir.Load | fir.Store) and op.address is element
        return is_whole and self.stays_near(element)

    def stays_near(self, element: fir.ArrayCoor) -> bool:
        first, *others = element.indices
        slope = loops.slope(first, self.loop.body.arguments[0], self.varying)
        return self.varying.isdisjoint([element.array, *others]) and slope in (-1, 0, 1)

    def jumps(self, element: fir.ArrayCoor) -> bool:
        """Whether it goes to another row each time. Where an indirect one goes is not known."""
        index = self.loop.body.arguments[0]
        is_row = any(loops.slope(i, index, self.varying) for i in element.indices[1:])
        return is_row and not memory.is_private_memory(memory.root_of(element))


class Costs:
    def __init__(self, cpu: Cpu, *, may_reorder_sums: bool) -> None:
        self.cpu, self.cycles = cpu, cpu.cycles
        self.may_reorder_sums = may_reorder_sums
        self.steps: dict[fir.DoLoop, _Steps] = {}

    def steps_of(self, loop: fir.DoLoop) -> _Steps:
        if loop not in self.steps:
            self.steps[loop] = _Steps.of(loop)
        return self.steps[loop]

    def trips(self, loop: Op) -> int:
        known = loops.constant_trips(loop) if isinstance(loop, fir.DoLoop) else None
        return self.cpu.trips.inner_loop if known is None else max(known, 1)

    def transfer(self, op: Op) -> float:
        return self.cycles.store if isinstance(op, fir.Store) else self.cycles.load

    def timing(self, op: Op) -> Timing:
        if not isinstance(op, arith.Binary | arith.Math) or not isinstance(op.type, types.Float):
            return Timing(0.0, 0.0)
        name = op.mnemonic.partition(".")[2]
        if name in ("divf", "sqrt"):
            return self.cycles.division
        is_function = isinstance(op, arith.Math) and name not in _CHEAP_MATH
        return self.cycles.function if is_function else self.cycles.arithmetic

    def strips_pay(self, loop: fir.DoLoop) -> bool:
        margin = _STRIDED_MARGIN if self.has_strided_lanes(loop) else _MARGIN
        return self.in_lanes(loop.body, self.steps_of(loop)) < margin * self.as_written(loop.body)

    def has_strided_lanes(self, loop: fir.DoLoop) -> bool:
        """Whether an inner loop goes down columns, each of which is a lane's."""
        steps = self.steps_of(loop)
        return any(
            steps.jumps(element) and element in self.steps_of(inner).varying
            for inner in loop.body.all(fir.DoLoop)
            if not loops.is_unrolled(inner)
            for element in inner.body.all(fir.ArrayCoor)
        )

    def best(self, loop: fir.DoLoop | fir.Forever) -> float:
        """For one iteration."""
        steps = self.steps_of(loop) if isinstance(loop, fir.DoLoop) else None
        cost = self.as_written(loop.body, steps)
        if any(map(loops.has_lasting_loop, loop.body.ops)):
            may_strip = (
                steps and steps.loop.lanes and not lane_plan.obstacle(steps.loop, steps.varying)
            )
            return min(cost, self.in_lanes(loop.body, steps)) if steps and may_strip else cost
        latency = self.recurrence(loop)
        if steps is None or latency or loops.is_left_early(loop) or loop.body.all(fir.Call):
            return max(cost, latency)
        ending = self.cycles.reduction_end * bool(_carried_scalars(loop)) / self.trips(loop)
        return min(cost, self.in_lanes(loop.body, steps) + ending)

    def as_written(self, region: Region, steps: _Steps | None = None) -> float:
        cycles = 0.0
        for op in region.ops:
            if isinstance(op, fir.DoLoop | fir.Forever) and not loops.is_unrolled(op):
                cycles += self.cycles.loop_start + self.trips(op) * self.best(op)
            elif op.REGIONS:
                inner = sum(self.as_written(nested, steps) for nested in op.regions())
                cycles += (
                    inner * self.trips(op)
                    if isinstance(op, fir.DoLoop)
                    else inner + self.cycles.branch
                )
            elif element := _element(op):
                cycles += self.transfer(op)
                cycles += self.cycles.new_line * bool(steps and steps.jumps(element))
            else:
                cycles += self.timing(op).throughput
        return cycles

    def in_lanes(self, region: Region, lanes: _Steps, inner: _Steps | None = None) -> float:
        cycles = 0.0
        for op in region.ops:
            if isinstance(op, fir.DoLoop | fir.Forever) and not loops.is_unrolled(op):
                steps = self.steps_of(op) if isinstance(op, fir.DoLoop) else None
                # A scalar that outlives an iteration is kept in memory.
                kept = (
                    len(_carried_scalars(op))
                    * (self.cycles.load + self.cycles.store)
                    / self.cpu.lanes
                )
                cost = kept + self.in_lanes(op.body, lanes, steps)
                if loops.is_left_early(op) or not lanes.varying.isdisjoint(op.operands()):
                    cost = (cost + self.cycles.mask) * _IDLE_LANES
                cycles += self.trips(op) * cost
            elif op.REGIONS:
                cost = sum(self.in_lanes(nested, lanes, inner) for nested in op.regions())
                cycles += (
                    cost * self.trips(op)
                    if isinstance(op, fir.DoLoop)
                    else cost + 1 / self.cpu.lanes
                )
            elif element := _element(op):
                cycles += self.access(op, element, lanes, inner)
            elif op in lanes.varying:
                cycles += self.timing(op).throughput / self.cpu.lanes
        return cycles

    def access(self, op: Op, element: fir.ArrayCoor, lanes: _Steps, inner: _Steps | None) -> float:
        cost = self.transfer(op)
        if op not in lanes.varying:
            return 0.0
        if element not in lanes.varying or lanes.is_contiguous(op, element):
            return cost / self.cpu.lanes
        misses = lanes.jumps(element) and (inner is None or inner.jumps(element))
        return cost + self.cycles.gather + self.cycles.new_line * misses

    def recurrence(self, loop: fir.DoLoop | fir.Forever) -> float:
        """How long an iteration waits for the one before it. 0 if they can share a vector."""
        if isinstance(loop, fir.DoLoop) and loop.independent:
            return 0.0
        carried = _carried_scalars(loop)
        written: dict[Value, set[object]] = {}
        for store in loop.body.all(fir.Store):
            if element := _element(store):
                written.setdefault(memory.root_of(element), set()).add(_place(element))
        stores = stores_by_root(loop.body)
        free_sums = {s for s in carried if self.is_free_sum(s, stores.get(s, []), loop)}
        ready: dict[Value, float] = {}
        longest = 0.0
        for op in loop.body.walk():
            times = [ready[value] for value in op.operands() if value in ready]
            element = _element(op)
            if isinstance(op, fir.Load) and element:
                places = written.get(memory.root_of(element), set())
                is_fixed = (
                    isinstance(loop, fir.DoLoop) and element not in self.steps_of(loop).varying
                )
                if places - {_place(element)} or (places and is_fixed):
                    times.append(1.0)
            elif isinstance(op, fir.Load) and op.address in carried and op.address not in ready:
                times += [] if op.address in free_sums else [1.0]
            if times:
                ready[op] = max(times) + self.timing(op).latency
                if isinstance(op, fir.Store):
                    ready[op.address] = ready[op]
                    longest = max(longest, ready[op] * bool(element or op.address in carried))
        return longest

    def is_free_sum(
        self, accumulator: Value, stores: list[fir.Store], loop: fir.DoLoop | fir.Forever
    ) -> bool:
        """Whether its terms may be added in any order, and nothing else looks at it."""
        steps, users = steps_before(stores, accumulator), loop.body.users_of(accumulator)
        loads = [user for user in users if isinstance(user, fir.Load)]
        is_only_added_to = len(loads) * 2 == len(users) and len(steps) >= len(loads)
        return (
            is_only_added_to
            and len({step.mnemonic.replace("sub", "add") for step in steps}) == 1
            and all(
                step.reassoc or self.may_reorder_sums or isinstance(step.type, types.Integer)
                for step in steps
            )
        )


def _place(element: fir.ArrayCoor) -> object:
    return tuple(loops.spelling(index, lambda load: True) for index in element.indices)


def _carried_scalars(loop: fir.DoLoop | fir.Forever) -> set[Value]:
    stored = {store.address for store in loop.body.all(fir.Store) if not _element(store)}
    scalars = [
        address
        for address in stored
        if is_scalar_variable(address) and not loop.body.contains(address)
    ]
    return set(filter(Liveness(loop.body, scalars).at_entry, scalars))
