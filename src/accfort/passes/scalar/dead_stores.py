"""Drops the private scalars that nothing reads, such as most loop indices.

    %i = acc.private varPtr(%i0) ; acc.loop private(%i) { ^(%n): fir.store %n, %i ; B }

becomes `acc.loop { B }`, where B uses %n. Later passes then see nests that are really tight. It is
legal because each use of the scalar's address is a store to it, so no other name leads there.
"""

from __future__ import annotations

from accfort.ir.analysis.liveness import is_scalar_variable
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, fir
from accfort.passes.context import PassContext
from accfort.passes.scalar import dead_code


def run(module: fir.Module, context: PassContext) -> None:
    dead_code.run(module, context)
    while any([_sweep(function) for function in fir.functions(module, "kernel", "routine")]):  # noqa: C419
        dead_code.run(module, context)


def _sweep(function: fir.Function) -> bool:
    dead: set[Op] = set()
    for scalar in filter(_is_local_scalar, function.body.walk()):
        users = scalar.users()
        if users and all(_leaves_unread(user, scalar) for user in users):
            dead.update(user for user in users if isinstance(user, fir.Store))
            owners = [user for user in users if isinstance(user, acc.Replicating)]
            if isinstance(scalar, acc.Replica) and not any(
                isinstance(u, acc.Private) for u in users
            ):
                dead.add(scalar)
                for owner in owners:
                    (owner.privates if scalar in owner.privates else owner.firstprivates).remove(
                        scalar
                    )
    for region in {op.parent for op in dead if op.parent}:
        region.ops = [op for op in region.ops if op not in dead]
    return bool(dead)


def _is_local_scalar(value: Value) -> bool:
    is_copy = isinstance(value, acc.Firstprivate) and not value.last
    return (is_copy or isinstance(value, fir.Alloca | acc.Private)) and is_scalar_variable(value)


def _leaves_unread(user: Op, scalar: Value) -> bool:
    is_stored_to = isinstance(user, fir.Store) and user.value is not scalar
    return is_stored_to or isinstance(user, acc.Private | acc.Replicating)
