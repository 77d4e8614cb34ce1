"""Finds a `!$cuf kernel` loop's reductions into a component, an element or a pointer's target.

    acc.loop { t%s = t%s + a(i) }

gains `reduction(t%s)`, with the address computed before the loop. Where only some iterations
compute it, it may not be valid for the others, so each update is made atomic instead.

This is legal if nothing in the loop may change what the address is computed from, and every access
at that address is a step of one reduction. The directive promises that no other name reaches it.
"""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.constructs import variable_of
from accfort.ir.analysis.loops import constant_trips
from accfort.ir.analysis.reductions import common_operator
from accfort.ir.analysis.subscripts import Subscripts
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.passes.context import PassContext
from accfort.passes.rewriting import replicas

_Access = fir.Load | fir.Store


def convert_all(loop: acc.Loop, context: PassContext) -> list[tuple[Op, str]]:
    """Gives a store to each such place that all iterations use as a temporary, and its name."""
    subscripts = Subscripts(loop)
    groups: dict[int, list[_Access]] = {}
    for op in loop.body.walk():
        if isinstance(op, _Access) and _is_indirect(op.address, loop):
            if not subscripts.inputs(op.address):
                groups.setdefault(subscripts.numbering.of(op.address), []).append(op)
    updated = (accesses for accesses in groups.values() if len({type(op) for op in accesses}) == 2)
    races = ((_convert(loop, accesses, context), accesses[0].address) for accesses in updated)
    return [(store, _name(address)) for store, address in races if store is not None]


def _is_indirect(address: Value, loop: acc.Loop) -> bool:
    root = memory.root_of(address)
    is_shared = isinstance(root, fir.Variable) and not loop.body.contains(root)
    held = address.type.target if isinstance(address.type, types.Ref) else address.type
    return is_shared and root is not address and types.is_simple(held)


def _convert(loop: acc.Loop, accesses: list[_Access], context: PassContext) -> Op | None:
    address, name = accesses[0].address, _name(accesses[0].address)
    originals = [op.address for op in accesses]
    for op in accesses:
        op.address = address
    operator = common_operator(address, accesses, loop.body)
    for op, original in zip(accesses, originals, strict=True):
        op.address = original
    certain = [op for op in accesses if always_runs(op, loop)]
    if operator is None:
        if not (isinstance(accesses[0], fir.Store) and may_be_private(memory.root_of(address))):
            return _racing([op for op in certain if isinstance(op, fir.Store)], accesses)
        return None
    is_plain = all(isinstance(step, fir.Coordinate) for step in memory.derivation(address)[1:])
    is_pointed_to = any(place.is_indirect for place in memory.places(address))
    if is_pointed_to:  # it may be null where an inner loop has no iterations
        certain = [op for op in certain if not _may_have_no_trips(op, loop)]
    if certain or is_plain:
        accumulator = _hoisted(address, loop)
        for op in accesses:
            op.address = accumulator
        replicas.attach(loop, [clause := replicas.reduction(accumulator, operator)])
        clause.name = name
        context.report.remark(loop.location, f"implicit reduction({operator}: {name})")
        return None
    for store in accesses:
        if isinstance(store, fir.Store):
            _make_atomic(store, _update(store, accesses), operator)
    context.report.remark(loop.location, f"implicit atomic update of {name}")
    return None


def may_be_private(root: Value) -> bool:
    """Whether it is a host's scalar of derived type, or string, that each thread can copy."""
    if not isinstance(root, fir.Variable) or root.cuda or root.declared:
        return False
    held = root.type.target if isinstance(root.type, types.Ref) else None
    return isinstance(held, types.Record | types.Character)


def _racing(stores: list[fir.Store], accesses: list[_Access]) -> Op | None:
    name = _name(accesses[0].address)
    for store in stores:
        if _update(store, accesses):
            raise CompileError(
                store.location,
                f"all threads would update '{name}' at once, and this is no reduction; "
                "only accumulate into it, or use an atomic function",
            )
    return next(iter(stores), None)


def _name(address: Value) -> str:
    root, *steps = memory.derivation(address)
    variable = variable_of(root)
    assert variable is not None
    parts = (
        f"%{step.field}" if isinstance(step, fir.Coordinate) else "(...)"
        for step in steps
        if isinstance(step, fir.Coordinate | fir.ArrayCoor)
    )
    return variable.name + "".join(parts)


def always_runs(op: Op, loop: acc.Loop) -> bool:
    """Loops inside are taken to have iterations."""
    holders = [holder for holder in op.ancestors() if loop.body.contains(holder)]
    ops = loop.body.walk()
    jumps = any(isinstance(earlier, fir.Goto) for earlier in ops[: ops.index(op)])
    return not jumps and not any(isinstance(holder, fir.If) for holder in holders)


def _may_have_no_trips(op: Op, loop: acc.Loop) -> bool:
    holders = (holder for holder in op.ancestors() if loop.body.contains(holder))
    return not all(
        isinstance(holder, fir.Scope) or (isinstance(holder, fir.DoLoop) and constant_trips(holder))
        for holder in holders
    )


def _update(store: fir.Store, accesses: list[_Access]) -> list[Op]:
    """The ops of the store's own region that lead from the old value to the new one."""
    assert store.parent is not None
    earlier = store.parent.ops[: store.parent.ops.index(store)]
    tainted: set[Value] = set()
    for op in earlier:
        if op in accesses and isinstance(op, fir.Store):
            tainted.clear()
        elif op in accesses or (op.PURE and not tainted.isdisjoint(op.operands())):
            tainted.add(op)
    return [op for op in earlier if op in tainted] if store.value in tainted else []


def _hoisted(value: Value, loop: acc.Loop) -> Value:
    builder, copies = Builder.before(loop), dict[Value, Value]()
    source = Subscripts(loop).source

    def obtain(needed: Value) -> None:
        if isinstance(needed, Op) and needed not in copies and loop.body.contains(needed):
            if isinstance(needed, fir.Load) and (stored := source(needed)) not in (None, needed):
                assert stored is not None
                obtain(stored)
                copies[needed] = copies.get(stored, stored)
                return
            for operand in needed.operands():
                obtain(operand)
            builder.move(needed.clone(copies))

    obtain(value)
    return copies[value]


def _make_atomic(store: fir.Store, steps: list[Op], operator: str) -> None:
    """With no steps, it is the store of `if (x > s) s = x`."""
    builder = Builder.before(store)
    update = builder.add(acc.AtomicUpdate(store.address, Region([store.value.type])))
    old = update.body.arguments[0]
    copies: dict[Value, Value] = {op: old for op in steps if isinstance(op, fir.Load)}
    with builder.inside(update.body):
        builder.move(*(op.clone(copies) for op in steps if op not in copies))
        extreme = builder.maximum if operator == "max" else builder.minimum
        builder.add(fir.Result(copies[store.value] if steps else extreme(old, store.value)))
    store.erase()
