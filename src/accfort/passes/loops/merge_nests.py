"""Makes one loop of a tight nest of parallel loops.

    acc.loop gang (k) { acc.loop (j) { acc.loop vector (i) { B } } }

becomes `acc.loop gang vector (k, j, i) { B }`. All three then keep a GPU's threads busy, if their
levels were left to the compiler. On a CPU, levels say nothing of speed, and the one loop can be
shared out evenly and gone through in the best order.

Legal if both loops are independent, what stands between them only computes from memory that the
nest leaves alone, and the outer loop has or could have the inner one's clauses. The inner bounds
must be safe to work out even where the outer loop has no trips, so the inner steps are constants.
Iterations may move to another gang only if no other gang loop could tell.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from accfort.ir.analysis import memory
from accfort.ir.analysis.loops import may_deal_anew
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.passes.context import PassContext
from accfort.passes.rewriting import private_storage
from accfort.passes.rewriting.hoisting import Hoister


def run_for_gpu(module: fir.Module, context: PassContext) -> None:
    _merge_all(module.body, lambda loop: loop.chosen)


def run_for_cpu(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "kernel", "routine"):
        _merge_all(function.body, partial(_is_free_on_cpu, may_deal_anew(function)))


def _is_free_on_cpu(is_only: bool, loop: acc.Loop) -> bool:
    is_dealt_freely = not loop.gang or (is_only and not loop.gang_static)
    return loop.mode == "independent" and is_dealt_freely


def _merge_all(region: Region, is_free: Callable[[acc.Loop], bool]) -> None:
    with private_storage.following_loops(region):
        for loop in reversed(region.all(acc.Loop)):
            inner = _only_inner(loop)
            if inner is not None and all(is_free(one) and _is_whole(one) for one in (loop, inner)):
                _merge(loop, inner)


def _is_whole(loop: acc.Loop) -> bool:
    depth = len(loop.lowers) if loop.concurrent else loop.collapse or 1
    return not loop.tile and depth == len(loop.lowers)


def _only_inner(loop: acc.Loop) -> acc.Loop | None:
    before, inner = loop.body.ops[:-1], next(reversed(loop.body.ops), None)
    if not isinstance(inner, acc.Loop) or not all(map(constant_of, inner.steps)):
        return None
    writes = memory.Writes(loop.body)

    def may_be_repeated(op: Op) -> bool:
        if isinstance(op, fir.Load):
            return not writes.may_change(op.address)
        return op.PURE or op in inner.replicas()

    is_tight = all(map(may_be_repeated, before))
    return inner if is_tight and all(_can_join(c, loop) for c in inner.replicas()) else None


def _can_join(clause: acc.Replica, outer: acc.Loop) -> bool:
    """Whether the outer loop has the same clause, or could have."""
    original = clause.var_ptr
    if clause.bounds:
        return False
    if isinstance(clause, acc.Private):
        return original in outer.privates or (
            not outer.body.contains(original) and original not in outer.replicas()
        )
    is_alike = type(original) is type(clause) and original in outer.replicas()
    return is_alike and getattr(original, "operator", None) == getattr(clause, "operator", None)


def _merge(outer: acc.Loop, inner: acc.Loop) -> None:
    builder = Builder.before(outer)

    def available(value: Value) -> Value | None:
        if not outer.body.contains(value):
            return None if value in outer.replicas() else value
        # A plain variable can be read even if the nest would never have done so.
        is_plain = isinstance(value, fir.Load) and not any(
            isinstance(step, fir.ArrayCoor | fir.Load) for step in memory.derivation(value.address)
        )
        if is_plain and isinstance(value, fir.Load) and (address := hoister.hoist(value.address)):
            for step in memory.derivation(address):
                if isinstance(step, fir.Coordinate):
                    step.nullable = True  # its record may be absent, or a null pointer's target
            return builder.load(address, nullable=True)
        return None

    hoister = Hoister(builder, available)
    extras = [
        v for c in inner.replicas() if c.var_ptr not in outer.replicas() for v in c.operands()
    ]
    if not hoister.hoist_all([*inner.lowers, *inner.uppers, *inner.steps, *extras]):
        return
    for name in ("lowers", "uppers", "steps"):
        getattr(outer, name).extend(hoister.copies[value] for value in getattr(inner, name))
    replacements: dict[Value, Value] = {
        index: outer.body.add_argument(index.type) for index in inner.body.arguments
    }
    for clause in inner.replicas():
        clause.erase()
        if (original := clause.var_ptr) not in outer.replicas():
            clause.replace_operands(hoister.copies)
            outer.privates.append(builder.add(clause))
            continue
        replacements[clause] = original
        if isinstance(original, acc.Firstprivate) and isinstance(clause, acc.Firstprivate):
            original.last = original.last and clause.last
    inner.erase()
    Builder(outer.body).move(*inner.body.take_ops())
    outer.body.replace_uses(replacements)
    # The user's `vector` promised nothing of lanes that come from the outer loop.
    outer.concurrent, outer.vector, outer.chosen = True, inner.vector, True
    if inner.gang:
        outer.gang, outer.gang_dim = True, inner.gang_dim
