"""Reserves the storage of private copies, and maps the initial values of firstprivate ones.

    %p = acc.private varPtr(%work) : !fir.box<!fir.array<3x?xf64>, contiguous>

gains `storage(%s)`, from which alone both forms of the kernel take the copy's size and levels:

    %s = acc.privatize !fir.array<3x?xf64> extents(%n) levels(gang,vector)

It stands before the compute construct if the host knows the shape, and otherwise before the clause.
Numbers, logicals and pointers live in registers, and get no storage.

A copy is legal wherever a clause asks for it. It has the whole array's subscripts, so that it can
stand for the array in any expression.
"""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.constructs import enclosing_compute
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir
from accfort.passes.context import PassContext
from accfort.passes.rewriting import private_storage


def run(module: fir.Module, context: PassContext) -> None:
    for owner in module.body.all(acc.Replicating):
        for clause in owner.replicas():
            if clause.storage is None and private_storage.needs_storage(clause):
                _reserve(clause, owner)
    for compute in module.body.all(acc.Compute):
        for clause in compute.replicas():
            if isinstance(clause, acc.Firstprivate) and isinstance(clause.var_ptr, fir.Variable):
                _map_initial_value(clause, compute)


def _map_initial_value(clause: acc.Firstprivate, compute: acc.Compute) -> None:
    initial = acc.FirstprivateMap(
        var_ptr=clause.var_ptr,
        bounds=list(clause.bounds),
        name=clause.name,
        data_clause="acc_firstprivate",
        implicit=clause.implicit,
        type=clause.type,
    )
    clause.var_ptr = Builder.before(clause).add(initial)
    compute.data_operands.append(initial)


def _reserve(clause: acc.Replica, owner: acc.Replicating) -> None:
    compute = enclosing_compute(owner.body)
    on_host = _shape_on_host(clause, compute) if compute else None
    place = compute if compute and on_host and owner is not compute else clause
    levels = private_storage.levels_at(owner)
    private_storage.reserve(clause, on_host or clause.var_ptr, levels, Builder.before(place))


def _shape_on_host(clause: acc.Replica, compute: acc.Compute) -> Value | None:
    """The variable that gives the copy's shape, if that is known before the construct starts."""
    if any(map(compute.body.contains, private_storage.section_ends(clause))):
        return None
    is_static = None not in types.static_extents(clause.type)
    if is_static and not types.has_dynamic_size(clause.type):
        return clause.var_ptr  # nothing is asked of it
    variable, is_inside = clause.var_ptr, compute.body.contains(clause)
    while not (is_inside and _may_be_reshaped(variable, compute)):
        if not isinstance(variable, acc.Entry):
            return None if compute.body.contains(variable) else variable
        if isinstance(variable, acc.Replica) and private_storage.section_ends(variable):
            break  # that copy may be longer than its variable
        variable = variable.var_ptr
    return None


def _may_be_reshaped(variable: Value, compute: acc.Compute) -> bool:
    """A callee may give a pointer a new target under another name."""
    if not types.is_descriptor_storage(variable.type):
        return False
    others = (a for a in memory.accesses(compute.body) if not isinstance(a.op, acc.Reduction))
    is_assigned = any(access.writes and access.address is variable for access in others)
    has_calls = bool(compute.body.all(fir.Call))
    return is_assigned or (has_calls and types.is_pointer_storage(variable.type))
