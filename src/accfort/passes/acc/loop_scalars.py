"""What becomes of the scalars that a loop assigns, if its iterations run at once.

A scalar is private only if its value is dead at both ends of an iteration. One that is live after
the loop keeps its last value, and one that is live at an iteration's start is a reduction or is
carried.
"""

from __future__ import annotations

from typing import NamedTuple

from accfort.ir.analysis.constructs import variable_of
from accfort.ir.analysis.liveness import Liveness
from accfort.ir.analysis.memory import root_of
from accfort.ir.analysis.reductions import computed_from, reduction_operator, touching
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir
from accfort.passes.rewriting import replicas


class Scalars(NamedTuple):
    clauses: list[acc.Replica]  # these keep the sequential meaning
    # These keep it unless one iteration reads what another assigns. They look carried only
    # because a condition guards an assignment.
    guarded: list[acc.Replica]
    carried: list[Value]


def liveness_around(region: Region, scalars: list[Value]) -> Liveness:
    """In a compute construct or a routine."""
    return Liveness(region, scalars, at_exit=filter(_outlives, scalars))


def _outlives(scalar: Value) -> bool:
    if isinstance(scalar, acc.Replica | fir.Alloca):
        has_last = isinstance(scalar, acc.Firstprivate) and scalar.last is not None
        return has_last or isinstance(scalar, acc.Reduction)
    variable = variable_of(scalar)
    is_implicit = isinstance(scalar, acc.Entry) and scalar.implicit
    return not (is_implicit and variable is not None and variable.transient)


def classify(loop: acc.Loop, scalars: list[Value], around: Liveness) -> Scalars:
    found = Scalars([], [], [])
    inside, through = Liveness(loop.body, scalars), Liveness(loop.body, scalars, at_exit=scalars)
    for scalar in scalars:
        is_needed = around.after(loop, scalar)
        if not inside.at_entry(scalar):
            last = "sometimes" if through.at_entry(scalar) else "always"
            clause = replicas.firstprivate(scalar, last) if is_needed else replicas.private(scalar)
            found.clauses.append(clause)
        elif operator := reduction_operator(scalar, loop.body):
            found.clauses.append(replicas.reduction(scalar, operator))
        elif _is_recurrence(scalar, loop):
            found.carried.append(scalar)
        else:
            found.guarded.append(replicas.firstprivate(scalar, "sometimes" if is_needed else None))
    return found


def carries_host_scalar(loop: acc.Loop) -> bool:
    """Whether a scalar in no clause passes from iteration to iteration, and is no reduction."""
    scalars = [
        scalar
        for scalar in replicas.assigned_scalars(loop)
        if isinstance(scalar, fir.Variable)
        and not replicas.is_atomic(loop.body.users_of(scalar))
        and _is_recurrence(scalar, loop)
        and not reduction_operator(scalar, loop.body)
    ]
    return any(map(Liveness(loop.body, scalars).at_entry, scalars))


def _is_recurrence(scalar: Value, loop: acc.Loop) -> bool:
    """Whether the iterations seem to hand the value on, as in `b(i) = last; last = a(i)`."""
    users = [user for user in touching(scalar, loop.body) if not isinstance(user, acc.Private)]
    stores = [user for user in users if isinstance(user, fir.Store) and user.value is not scalar]
    updates = [
        u
        for u in users
        if isinstance(u, fir.Call) and any(root_of(u.arguments[n]) is scalar for n in u.updates)
    ]
    derived = computed_from(scalar, loop.body)
    fresh = [store for store in stores if store.value not in derived]
    if users[0] in fresh or not (stores or updates or isinstance(users[0], acc.Reduction)):
        return False
    if isinstance(users[0], fir.Call) and users[0] not in updates:
        return False
    # A sweep along a column reads under a condition what its own earlier step has assigned.
    holders = {type(op) for op in users[0].ancestors() if loop.body.contains(op)}
    return not (fresh and fir.If in holders and holders & {fir.DoLoop, fir.Forever, acc.Loop})
