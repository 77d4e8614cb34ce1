"""Puts a routine's body in place of a call, and values in place of the scalars that held them.

Inlining is legal for any routine that does not recurse. What its declarations promise of aliasing
holds only within one call, and is dropped. A stored value is forwarded only from a scalar whose
address has no use but in loads and stores, and never past a label or round a loop that assigns it.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count

from accfort.ir.analysis import memory
from accfort.ir.analysis.liveness import is_scalar_variable
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import fir
from accfort.ir.types import Integer
from accfort.passes.rewriting.hoisting import Hoister

MOST_INLINED = 40_000  # ops


class Inliner:
    def __init__(self, bodies: Mapping[str, fir.Function], tag: str = "inlined") -> None:
        """Inliners that work on the same code need different tags, to keep their labels apart."""
        self.bodies, self.tag = bodies, tag
        self.numbers = count()

    def inline_all(self, region: Region, budget: int) -> bool:
        """Whether no call is left. The budget counts ops."""
        depth, called = 0, set[str]()
        while calls := region.all(fir.Call):
            called.update(call.callee for call in calls)
            if (depth := depth + 1) > len(called):  # only recursion goes so deep
                return False
            if not all(call.callee in self.bodies for call in calls):
                return False
            for call in calls:
                if (budget := budget - len(self.bodies[call.callee].body.walk())) < 0:
                    return False
            results: dict[Value, Value] = {}
            for call in calls:
                results |= self._expand(call, self.bodies[call.callee])
            region.replace_uses(results)
        return True

    def inline(self, call: fir.Call, callee: fir.Function, region: Region) -> None:
        region.replace_uses(self._expand(call, callee))

    def _expand(self, call: fir.Call, callee: fir.Function) -> dict[Value, Value]:
        """Gives what stands for the call's result."""
        body, builder = callee.clone({}).body, Builder.before(call)
        replacements: dict[Value, Value] = dict(zip(body.arguments, call.arguments, strict=True))
        suffix = f".{self.tag}{next(self.numbers)}"
        targets: list[Value] = []
        for op in body.walk():
            if isinstance(op, fir.Declare):  # its promises hold only within one call
                replacements[op] = replacements.get(op.memory, op.memory)
                op.erase()
                if op.target:
                    targets.append(op.memory)
            elif isinstance(op, fir.Label):
                op.name += suffix
            elif isinstance(op, fir.Goto):
                op.label += suffix
        end = body.ops.pop()
        assert isinstance(end, fir.Return)
        result = builder.alloca(call.type) if end.value else None
        if result is not None and end.value is not None:
            Builder(body, call.location).store(end.value, result)
        body.replace_uses(replacements)
        for target in targets:
            memory.expose(replacements.get(target, target))
        with builder.scope():
            builder.move(*body.take_ops())
        results: dict[Value, Value] = {call: builder.load(result)} if result else {}
        call.erase()
        return results


def forward_stores(region: Region, *, through_branches: bool = False) -> None:
    """Replaces each load of a scalar that is local to the region, where its value is certain.

    `through_branches` makes a selection of an integer that depends on the way through an `if`.
    """
    scalars: set[Value] = {
        scalar
        for scalar in region.all(fir.Alloca)
        if scalar.count is None
        and is_scalar_variable(scalar)
        and all(is_plain_access(user, scalar) for user in scalar.users())
    }
    targets = {goto.label for goto in region.all(fir.Goto)}
    replacements: dict[Value, Value] = {}

    def visit(block: Region, known: dict[Value, Value]) -> dict[Value, Value]:
        dropped: set[Op] = set()
        for op in list(block.ops):
            op.replace_operands(replacements)
            if isinstance(op, fir.Store) and op.address in scalars:
                known[op.address] = op.value
            elif isinstance(op, fir.Load) and op.address in known:
                replacements[op] = known[op.address]
                dropped.add(op)
            elif isinstance(op, fir.Label):
                if op.name in targets:
                    known.clear()
                else:
                    dropped.add(op)
            elif op.REGIONS:
                stored = {store.address for inner in op.regions() for store in inner.all(fir.Store)}
                kept = {scalar: value for scalar, value in known.items() if scalar not in stored}
                before = known if isinstance(op, fir.If | fir.Scope) else kept
                ends = [visit(inner, dict(before)) for inner in op.regions()]
                if through_branches and isinstance(op, fir.If):
                    kept |= _selections(op, ends[0], ends[1])
                known = kept
        _discard(block, dropped)
        return known

    visit(region, {})
    unread = {
        user
        for users in map(region.users_of, scalars)
        if all(isinstance(user, fir.Store) for user in users)
        for user in users
    }
    for block in {store.parent for store in unread if store.parent}:
        _discard(block, unread)


def _discard(region: Region, ops: set[Op]) -> None:
    """At once, as to erase each would take a search."""
    region.ops = [op for op in region.ops if op not in ops]


def _selections(
    branch: fir.If, then: dict[Value, Value], otherwise: dict[Value, Value]
) -> dict[Value, Value]:
    builder = Builder.after(branch)
    hoister = Hoister(
        builder, lambda v: None if any(r.contains(v) for r in branch.regions()) else v
    )
    return {
        scalar: builder.select(branch.condition, *(hoister.copies[side] for side in sides))
        for scalar, value in then.items()
        if isinstance(value.type, Integer)
        and otherwise.get(scalar, value) is not value
        and hoister.hoist_all(sides := [value, otherwise[scalar]])
    }


def is_plain_access(user: Op, scalar: Value) -> bool:
    return isinstance(user, fir.Load) or (isinstance(user, fir.Store) and user.value is not scalar)
