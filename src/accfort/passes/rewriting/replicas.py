"""Adds the private, firstprivate and reduction clauses that the user left to the compiler."""

from __future__ import annotations

from collections.abc import Sequence

from accfort.ir.analysis.constructs import name_of, variable_of
from accfort.ir.analysis.liveness import is_scalar_variable
from accfort.ir.analysis.loops import is_left_early
from accfort.ir.analysis.memory import accesses_of, may_alias, root_of
from accfort.ir.analysis.reductions import touching
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir


def private(variable: Value) -> acc.Replica:
    return acc.Private(var_ptr=variable, data_clause="acc_private")


def firstprivate(variable: Value, last: str | None = None) -> acc.Replica:
    return acc.Firstprivate(var_ptr=variable, data_clause="acc_firstprivate", last=last)


def reduction(variable: Value, operator: str) -> acc.Replica:
    return acc.Reduction(var_ptr=variable, data_clause="acc_reduction", operator=operator)


def attach(owner: acc.Replicating, replicas: Sequence[acc.Replica]) -> None:
    """Puts the clauses on a loop or compute op, whose body then uses the copies."""
    builder = Builder.before(owner)
    for replica in replicas:
        replica.type = replica.var_ptr.type
        replica.name = name_of(replica.var_ptr)
        replica.implicit = True
        builder.add(replica)
        if isinstance(replica, acc.Reduction):
            owner.reductions.append(replica)
        elif isinstance(replica, acc.Firstprivate):
            owner.firstprivates.append(replica)
        else:
            owner.privates.append(replica)
    owner.body.replace_uses({replica.var_ptr: replica for replica in replicas})


def is_loop_index(users: Sequence[Op]) -> bool:
    return any(isinstance(user, fir.Store) and user.index for user in users)


def is_private_index(variable: fir.Variable, users: Sequence[Op], compute: acc.Compute) -> bool:
    """Whether a variable in no clause is only a `do` loop's index, and so private (OpenACC 2.6.1).

    `kernels` gives back an index whose last value the host may want: where a search stopped, or
    what the only iteration of a `do concurrent` left. With `async` the host may have reused it.
    """
    writers = [u for u in users if any(a.writes and a.address is variable for a in accesses_of(u))]
    if not writers or not all(isinstance(user, fir.Store) and user.index for user in writers):
        return False
    is_queued = compute.async_only or compute.async_ is not None
    if not isinstance(compute, acc.Kernels) or variable.transient or is_queued:
        return True
    nests = [[op for op in user.ancestors() if isinstance(op, acc.Loop)] for user in writers]
    is_outermost = all(len(nest) <= 1 for nest in nests) and not all(nests)
    is_in_concurrent = all(any(loop.concurrent for loop in nest) for nest in nests)
    is_search = any(nest and is_left_early(nest[0]) for nest in nests)
    return not (is_outermost or is_in_concurrent or is_search)


def assigned_scalars(loop: acc.Loop) -> list[Value]:
    """The scalar variables from outside a loop, other than its clauses', that its body assigns."""
    in_clauses = set(loop.replicas())
    return [
        value
        for value in loop.body.live_ins()
        if is_scalar_variable(value)
        and value not in in_clauses
        and root_of(value) is value
        and (variable_of(value) or isinstance(value, fir.Alloca))
        and any(_assigns(user, value) for user in touching(value, loop.body))
    ]


def _assigns(op: Op, variable: Value) -> bool:
    written = (access.address for access in accesses_of(op) if access.writes)
    return any((a.address if isinstance(a, fir.Offset) else a) is variable for a in written)


def equivalent(scalar: Value, region: Region) -> Value | None:
    """Another variable in use that an equivalence lays over it, and would not over a copy."""
    variable = variable_of(scalar)
    if variable is None or "equivalence" not in variable.storage or isinstance(scalar, acc.Replica):
        return None
    others = (value for value in region.used_values() if variable_of(value) not in (None, variable))
    return next((value for value in others if may_alias(value, scalar)), None)


def is_atomic(users: Sequence[Op]) -> bool:
    return any(isinstance(user, acc.ATOMICS) for user in users)
