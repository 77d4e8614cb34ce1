"""Makes a scalar private to each iteration of a loop that assigns it before reading it.

    acc.loop { fir.store %x, %t ; ... fir.load %t }

becomes

    %p = acc.private varPtr(%t) implicit
    acc.loop private(%p) { fir.store %x, %p ; ... fir.load %p }

It is legal where the scalar is dead at both ends of the iteration. The standard promises it only
for loop indices (OpenACC 2.6.1), but real programs assume it of every scalar in no data clause. All
other scalars are left to the scheduler. The opposite liberty is also taken: a scalar in `private`
that is only read, such as an outer loop's index, is meant to keep its value.
"""

from __future__ import annotations

from accfort.ir.analysis import constructs
from accfort.ir.analysis.liveness import Liveness, is_scalar_variable
from accfort.ir.analysis.memory import Writes, is_private_memory
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import is_descriptor_storage
from accfort.passes.acc import loop_scalars
from accfort.passes.context import PassContext
from accfort.passes.rewriting import replicas


def run(module: fir.Module, context: PassContext) -> None:
    for owner in module.body.all(acc.Replicating):
        _keep_read_only_values(owner)
    for compute in module.body.all(acc.Compute):
        is_strict = constructs.visible_default(compute) == "none" and not context.permissive
        is_queued = compute.async_only or compute.async_ is not None
        if (
            type(compute) is acc.Parallel
            and context.permissive
            and not (is_queued or context.sanitize)
        ):
            loops = constructs.directly_nested_loops(compute.body)
            promised = (loop for loop in loops if _is_promised_independent(loop, compute))
            compute.copies_scalars = any(map(loop_scalars.carries_host_scalar, promised))
        _privatize_in(compute.body, compute, is_strict=is_strict)
    for routine in fir.functions(module, "routine"):
        _privatize_in(routine.body, None)


def _keep_read_only_values(owner: acc.Replicating) -> None:
    scalars = [p for p in owner.privates if isinstance(p, acc.Private) and is_scalar_variable(p)]
    if not scalars:
        return
    writes = Writes(owner.body)
    for clause in scalars:
        is_read = any(not isinstance(user, acc.Private) for user in owner.body.users_of(clause))
        if is_read and not writes.may_change(clause):
            owner.privates.remove(clause)
            owner.body.replace_uses({clause: clause.var_ptr})
            clause.erase()
            replicas.attach(owner, [replicas.firstprivate(clause.var_ptr)])


def _privatize_in(region: Region, compute: acc.Compute | None, *, is_strict: bool = False) -> None:
    """With `is_strict`, default(none) wants a clause for each of the host's scalars."""
    # A copy made for an outer loop is a new variable, so liveness is found for each depth.
    loops = constructs.directly_nested_loops(region)
    while loops:
        promised = [loop for loop in loops if _is_promised_independent(loop, compute)]
        candidates = {loop: _candidates(loop, compute, is_strict) for loop in promised}
        scalars = list(dict.fromkeys(scalar for found in candidates.values() for scalar in found))
        if scalars:
            around = Liveness(
                region,
                scalars,
                at_exit=[scalar for scalar in scalars if _outlives(scalar, compute)],
            )
            for loop, found in candidates.items():
                inside = Liveness(loop.body, found)
                dead = [c for c in found if not inside.at_entry(c) and not around.after(loop, c)]
                replicas.attach(loop, [replicas.private(scalar) for scalar in dead])
        loops = [inner for loop in loops for inner in constructs.directly_nested_loops(loop.body)]


def _outlives(scalar: Value, compute: acc.Compute | None) -> bool:
    """`kernels` copies its scalars out, and a routine's caller sees its arguments."""
    if not isinstance(scalar, fir.Variable):
        return isinstance(scalar, acc.Reduction) or not is_private_memory(scalar)
    if compute is None:
        return True
    if replicas.is_private_index(scalar, compute.body.users_of(scalar), compute):
        return False
    is_copied = (
        isinstance(compute, acc.Kernels) or compute.copies_scalars
    ) and not scalar.transient
    return is_copied or _is_shared_by_clause(scalar, compute)


def _is_promised_independent(loop: acc.Loop, compute: acc.Compute | None) -> bool:
    by_default = loop.mode is None and not isinstance(compute, acc.Kernels)
    return loop.mode == "independent" or by_default


def _candidates(loop: acc.Loop, compute: acc.Compute | None, is_strict: bool) -> list[Value]:
    return [
        scalar
        for scalar in replicas.assigned_scalars(loop)
        if replicas.is_loop_index(users := loop.body.users_of(scalar))
        or not (
            replicas.is_atomic(users)
            or replicas.equivalent(scalar, loop.body)
            or _is_found_pointer(scalar, users)
            or _is_shared_by_clause(scalar, compute)
            or (is_strict and isinstance(scalar, fir.Variable))
        )
    ]


def _is_found_pointer(scalar: Value, users: list[Op]) -> bool:
    """`parallel` copies a pointer too, and one that the loop only assigns is no temporary."""
    is_pointer = isinstance(scalar, fir.HostVariable) and is_descriptor_storage(scalar.type)
    return is_pointer and all(isinstance(user, fir.Store) for user in users)


def _is_shared_by_clause(scalar: Value, compute: acc.Compute | None) -> bool:
    if isinstance(scalar, acc.Entry):
        return not isinstance(scalar, acc.Replica)
    if not isinstance(scalar, fir.Variable):
        return False
    if compute is None or scalar.declared:
        return scalar.declared is not None
    return constructs.visible_data_clause(compute, scalar) is not None
