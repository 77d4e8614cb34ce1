"""What the checks need to know of loops, variables and accesses."""

from __future__ import annotations

from functools import lru_cache
from itertools import takewhile

from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.constructs import (
    directly_nested_loops,
    enclosing_compute,
    variable_of,
)
from accfort.ir.analysis.liveness import is_scalar_variable
from accfort.ir.analysis.reductions import reduction_operator
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, arith, fir, gpu
from accfort.ir.types import Ref


def phases_of(region: Region) -> list[acc.Loop]:
    """The outermost parallel loops."""
    return [
        phase
        for loop in directly_nested_loops(region)
        for phase in ([loop] if loop.mode == "independent" else phases_of(loop.body))
    ]


def is_spread(compute: acc.Compute, levels: dict[str, str]) -> bool:
    """Whether gangs of any number go on from a gang loop to other code, without waiting."""
    if not isinstance(compute, acc.Parallel) or compute.num_gangs or compute.combined:
        return False
    loops = [loop for loop in compute.body.all(acc.Loop) if loop.gang]
    calls = (call for call in compute.body.all(fir.Call) if levels.get(call.callee) == "gang")
    return all((loop.gang_dim or 1) == 1 for loop in loops) and bool(loops or any(calls))


def host_scalar(clause: Value) -> Value | None:
    """The host's variable, if the clause copies that and not the device's."""
    while isinstance(clause, acc.Private | acc.Firstprivate) or (
        isinstance(clause, acc.MapInfo) and "private" in clause.map_flags
    ):
        clause = clause.var_ptr
    if not isinstance(clause, fir.HostVariable) or clause.cuda or clause.declared:
        return None
    return clause if isinstance(clause.type, Ref) and types.is_simple(clause.type.target) else None


def lost_stores(compute: acc.Compute) -> list[tuple[fir.Store, Value]]:
    """The stores in loops to a scalar that no clause names, and whose value the kernel never uses.

    Such a sum or flag can only be meant for the host, which never gets it.
    """
    owners: list[acc.Replicating] = [compute, *compute.body.all(acc.Loop)]
    by_variable: dict[Value, list[acc.Replica]] = {}
    for clause in (clause for owner in owners for clause in owner.replicas()):
        variable = variable_of(clause)
        if variable and not variable.transient:
            by_variable.setdefault(variable, []).append(clause)

    def is_unused(clause: acc.Replica) -> bool:
        used_by = compute.body.users_of(clause)
        users = [u for u in used_by if not isinstance(u, acc.Replica | acc.Loop)]
        if not clause.implicit or not host_scalar(clause) or any(map(_sets_index, users)):
            return False
        only_stores = all(isinstance(user, fir.Store) and user.address is clause for user in users)
        return only_stores or reduction_operator(clause, compute.body) is not None

    return [
        (user, variable)
        for variable, clauses in by_variable.items()
        if all(map(is_unused, clauses))
        for clause in clauses
        for user in compute.body.users_of(clause)
        if isinstance(user, fir.Store)
        and any(isinstance(o, acc.Loop | fir.DoLoop | fir.Forever) for o in user.ancestors())
    ]


def _sets_index(op: Op) -> bool:
    return isinstance(op, fir.Store) and op.index


def is_parallel(loop: acc.Loop) -> bool:
    """The compiler has proved the loops that have no directive."""
    compute = enclosing_compute(loop.body)
    has_one_gang = compute is not None and {*map(arith.constant_of, compute.num_gangs)} == {1}
    is_alone = has_one_gang and loop.levels() == ("gang",)
    return loop.mode == "independent" and not loop.implicit and not is_alone


def chain_of(address: Value) -> list[Value]:
    chain = memory.derivation(address)
    while isinstance(chain[0], fir.Declare):
        chain = memory.derivation(chain[0].memory) + chain
    return chain


def spelling(chain: list[Value]) -> str:
    """As the code at hand spells it, without subscripts."""
    name = "data"
    for step in chain:
        if variable := variable_of(step):
            name = variable.name
        elif isinstance(step, fir.Coordinate):
            name += f"%{step.field}"
        elif isinstance(step, fir.Alloca | acc.Entry) and step.name:
            name = step.name
        elif isinstance(step, gpu.Shared):
            name = step.name.rpartition(".")[2]
    return name


def is_firstprivate_unasked(variable: Value, user: Op) -> bool:
    """In a combined construct, only a later iteration could see what is stored in it."""
    compute = next((op for op in user.ancestors() if isinstance(op, acc.Compute)), None)
    if compute is None or not compute.combined or variable not in compute.firstprivates:
        return False
    is_implicit = (
        isinstance(variable, acc.Firstprivate)
        and variable.implicit
        and is_scalar_variable(variable)
    )
    return is_implicit and variable in _assigned_in(compute)


@lru_cache(maxsize=1)
def _assigned_in(compute: acc.Compute) -> set[Value]:
    return {store.address for store in compute.body.all(fir.Store)}


def sharing_loops(op: Op, private: Value) -> int:
    """How many of the parallel loops around an access, from the innermost, share the memory."""
    loops = [loop for loop in op.ancestors() if isinstance(loop, acc.Loop) and is_parallel(loop)]
    if isinstance(private, acc.Reduction):
        owners = (at for at, loop in enumerate(loops, 1) if private in loop.reductions)
        return next(owners, 0) if private.races else 0
    if is_firstprivate_unasked(private, op):
        return len(loops)
    if not is_dummy(private) and (is_scalar_variable(private) or not getattr(private, "name", "")):
        return 0  # the scheduler has given each iteration the scalars that it assigns

    def is_inside_owner(loop: acc.Loop) -> bool:
        return private not in loop.replicas() and not loop.body.contains(private)

    sharing = [loop for loop in takewhile(is_inside_owner, loops) if _has_lanes(loop)]
    return len(sharing) if sharing and _writes_of(sharing[-1]).may_change(private) else 0


@lru_cache(maxsize=4)
def _writes_of(loop: acc.Loop) -> memory.Writes:
    return memory.Writes(loop.body)


def _has_lanes(loop: acc.Loop) -> bool:
    """Whether one gang may run its iterations together."""
    return not loop.gang or ((loop.worker or loop.vector) and not loop.chosen)


def is_dummy(root: Value) -> bool:
    owner = root.parent.owner if root.parent else None
    return not isinstance(root, Op) and isinstance(owner, fir.Function) and owner.role == "routine"


def descriptor_in(chain: list[Value]) -> Value | None:
    """Of the last pointer or allocatable component on the way."""
    load = next((step for step in reversed(chain) if isinstance(step, fir.Load)), None)
    return load.address if load and isinstance(load.address, fir.Coordinate) else None


def updates_in(region: Region) -> dict[Op, fir.Store]:
    """The load and the store of each `a(i) = a(i) + …`. What races with one does with the other."""
    found: dict[Op, fir.Store] = {}
    for inner in [region, *(each for op in region.walk() for each in op.regions())]:
        loads: list[fir.Load] = []
        for op in inner.ops:
            if isinstance(op, fir.Load):
                loads.append(op)
            elif not op.PURE:
                if isinstance(op, fir.Store):
                    on_line = (load for load in loads if load.location[:2] == op.location[:2])
                    found |= {x: op for x in on_line if _is_same(x.address, op.address, loads)}
                loads = []
    return found


def _is_same(one: Value, other: Value, loads: list[fir.Load]) -> bool:
    """Nothing is written between the loads."""
    if one is other:
        return True
    if not isinstance(one, Op) or not isinstance(other, Op) or type(one) is not type(other):
        return False
    operands = {*one.OPERANDS, *one.OPERAND_LISTS}
    settings = [field.name for field in one.FIELDS if field.name not in operands]
    return (
        (one.PURE or (one in loads and other in loads))
        and all(getattr(one, name) == getattr(other, name) for name in ["type", *settings])
        and len(one.operands()) == len(other.operands())
        and all(
            _is_same(*pair, loads) for pair in zip(one.operands(), other.operands(), strict=True)
        )
    )
