"""Loads both candidates where a condition picks the subscript, as an upwind scheme's does.

    if (u(i) < 0) then donor = i + 1 else donor = i ; x = q(donor)

becomes `x = merge(q(i + 1), q(i), u(i) < 0)`, where each load is made only if it is the one picked.
Those are two vector loads under masks, in place of a gather.

Legal if both subscripts can be worked out whichever is picked, so neither may divide by a variable.
The loads stay where the one load was.
"""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.analysis import lanes, loops, memory
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.types import I32
from accfort.passes.context import PassContext
from accfort.passes.rewriting.inlining import forward_stores
from accfort.passes.scalar import dead_code


def run(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "kernel", "routine"):
        for loop in lanes.innermost_loops(function.body):
            if loop.lanes and any(access.is_indirect for access in lanes.scattered_accesses(loop)):
                forward_stores(loop.body, through_branches=True)
                _Loop(loop).rewrite()


class _Loop:
    def __init__(self, loop: fir.DoLoop) -> None:
        self.loop, self.varying = loop, lanes.varying_values(loop)
        self.truth: Value | None = None
        self.from_data: dict[Value, bool] = {}

    def rewrite(self) -> None:
        replacements: dict[Value, Value] = {}
        for load in self.loop.body.all(fir.Load):
            if isinstance(load.type, types.Float) and isinstance(load.address, fir.ArrayCoor):
                if (picked := self.picked(load, load.address)) is not None:
                    replacements[load] = picked
        if replacements:
            self.loop.body.replace_uses(replacements)
            dead_code.sweep(self.loop.body)

    def picked(self, load: fir.Load, element: fir.ArrayCoor) -> Value | None:
        terms = (term for subscript in element.indices for term in loops.terms(subscript))
        condition = next((t.condition for t in terms if isinstance(t, arith.Select)), None)
        if condition is None or not self.depends_on_data(condition):
            return None
        scratch, index = Builder(Region(), load.location), self.loop.body.arguments[0]
        sides = [self.given(element, condition, truth, scratch, {}) for truth in (True, False)]
        # The other may be clamped at the edge, which the next pass sees to.
        if any(map(self.depends_on_data, sides)) or not any(
            isinstance(side, fir.ArrayCoor) and loops.is_stride_one(side, index, self.varying)
            for side in sides
        ):
            return None
        if not all(map(memory.is_speculatable, scratch.region.ops)):
            return None
        builder = Builder.before(load)
        builder.move(*scratch.region.take_ops())

        def loaded(side: Value, test: Value) -> Value:
            return builder.choose(
                test, lambda: builder.load(side), lambda: builder.constant(0, load.type)
            )

        # If LLVM saw that one test is the other's opposite, it would make one load of the two.
        opposite = builder.binary("xori", condition, self.opaque_truth())
        return builder.select(condition, loaded(sides[0], condition), loaded(sides[1], opposite))

    def depends_on_data(self, value: Value) -> bool:
        if value not in self.varying or not isinstance(value, Op):
            return False
        if value not in self.from_data:
            operands = value.operands()
            self.from_data[value] = not value.PURE or any(map(self.depends_on_data, operands))
        return self.from_data[value]

    def given(
        self,
        value: Value,
        condition: Value,
        truth: bool,
        builder: Builder,
        known: dict[Value, Value],
    ) -> Value:
        """The value where the condition has that truth."""
        if isinstance(value, arith.Select) and value.condition is condition:
            side = value.if_true if truth else value.if_false
            return self.given(side, condition, truth, builder, known)
        if value in known:
            return known[value]
        if value not in self.varying or not isinstance(
            value, arith.Binary | fir.Convert | fir.ArrayCoor
        ):
            return value
        copies = {v: self.given(v, condition, truth, builder, known) for v in value.operands()}
        twin: Op = value.clone(copies)
        if not self.varying.isdisjoint(twin.operands()):
            self.varying.add(twin)
        builder.move(twin)
        known[value] = twin
        return twin

    def opaque_truth(self) -> Value:
        if self.truth is None:
            outside = Builder.before(self.loop)
            one = outside.add(arith.Opaque(outside.constant(1, I32), type=I32))
            self.truth = outside.compare("ne", one, 0)
        return self.truth
