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


def liveness_around(region: Region, cells: list[Value]) -> Liveness:
    """In a compute construct or a routine."""
    return Liveness(region, cells, at_exit=filter(_outlives, cells))


def _outlives(cell: Value) -> bool:
    if isinstance(cell, acc.Replica | fir.Alloca):
        has_last = isinstance(cell, acc.Firstprivate) and cell.last is not None
        return has_last or isinstance(cell, acc.Reduction)
    variable = variable_of(cell)
    is_implicit = isinstance(cell, acc.Entry) and cell.implicit
    return not (is_implicit and variable is not None and variable.transient)


def classify(loop: acc.Loop, cells: list[Value], around: Liveness) -> Scalars:
    found = Scalars([], [], [])
    inside, through = Liveness(loop.body, cells), Liveness(loop.body, cells, at_exit=cells)
    for cell in cells:
        is_needed = around.after(loop, cell)
        if not inside.at_entry(cell):
            last = "sometimes" if through.at_entry(cell) else "always"
            own = replicas.firstprivate(cell, last) if is_needed else replicas.private(cell)
            found.clauses.append(own)
        elif operator := reduction_operator(cell, loop.body):
            found.clauses.append(replicas.reduction(cell, operator))
        elif _is_recurrence(cell, loop):
            found.carried.append(cell)
        else:
            found.guarded.append(replicas.firstprivate(cell, "sometimes" if is_needed else None))
    return found


def carries_host_scalar(loop: acc.Loop) -> bool:
    """Whether a scalar in no clause passes from iteration to iteration, and is no reduction."""
    cells = [
        cell
        for cell in replicas.assigned_scalars(loop)
        if isinstance(cell, fir.Variable)
        and not replicas.is_atomic(loop.body.users_of(cell))
        and _is_recurrence(cell, loop)
        and not reduction_operator(cell, loop.body)
    ]
    return any(map(Liveness(loop.body, cells).at_entry, cells))


def _is_recurrence(cell: Value, loop: acc.Loop) -> bool:
    """Whether the iterations seem to hand the value on, as in `b(i) = last; last = a(i)`."""
    users = [user for user in touching(cell, loop.body) if not isinstance(user, acc.Private)]
    stores = [user for user in users if isinstance(user, fir.Store) and user.value is not cell]
    updates = [
        u
        for u in users
        if isinstance(u, fir.Call) and any(root_of(u.arguments[n]) is cell for n in u.updates)
    ]
    derived = computed_from(cell, loop.body)
    fresh = [store for store in stores if store.value not in derived]
    if users[0] in fresh or not (stores or updates or isinstance(users[0], acc.Reduction)):
        return False
    if isinstance(users[0], fir.Call) and users[0] not in updates:
        return False
    # A sweep along a column reads under a condition what its own earlier step has assigned.
    holders = {type(op) for op in users[0].ancestors() if loop.body.contains(op)}
    return not (fresh and fir.If in holders and holders & {fir.DoLoop, fir.Forever, acc.Loop})
