"""Says how much room private copies take, and maps the initial values of firstprivate ones.

    %p = acc.private varPtr(%work) : !fir.box<!fir.array<3x?xf64>, contiguous>

gains `storage(%s)`, where, before the compute construct,

    %s = acc.privatize !fir.array<3x?xf64> extents(%n) levels(gang,vector)

The levels are those that have a copy each: the ones of the clause's loop and the loops around it.
Scalars live in registers, and get no storage. Nor does an array whose shape the region computes,
or whose end only its section gives.

A copy is legal wherever a clause asks for it. It has the whole array's subscripts, so that it can
stand for the array in any expression.
"""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.analysis.constructs import is_open_ended
from accfort.ir.analysis.liveness import is_cell
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir
from accfort.passes.acc.recipes import is_pointer_itself
from accfort.passes.context import PassContext


def run(module: fir.Module, context: PassContext) -> None:
    for compute in module.body.all(acc.Compute):
        owners: list[acc.Replicating] = [compute, *compute.body.all(acc.Loop)]
        for owner in owners:
            for clause in owner.replicas():
                if clause.storage is None and not is_cell(clause) and not is_pointer_itself(clause):
                    _reserve(clause, owner, compute)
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


def _reserve(clause: acc.Replica, owner: acc.Replicating, compute: acc.Compute) -> None:
    original: Value = clause
    while isinstance(original, acc.Entry):
        original = original.var_ptr
    extents = types.static_extents(clause.type)
    is_static = types.box_of(clause.type) is None
    if is_open_ended(clause) or (not is_static and compute.body.contains(original)):
        return
    builder = Builder.before(clause if owner is compute else compute)
    storage = acc.Privatize(
        types.data_type(clause.type), levels=_levels(owner), name=clause.name, type=types.TOKEN
    )
    if not is_static:
        data = builder.data(original, nullable=True)
        dynamic = (index for index, extent in enumerate(extents) if extent is None)
        storage.extents = [builder.dimension(data, index, "extent") for index in dynamic]
        if types.has_dynamic_size(clause.type):
            storage.element_size = builder.element_size(data)
    clause.storage = builder.add(storage)


def _levels(owner: acc.Replicating) -> tuple[str, ...]:
    loops = (op for op in owner.self_and_ancestors() if isinstance(op, acc.Loop))
    used = {"gang", *(level for loop in loops for level in loop.levels())}
    return tuple(level for level in acc.LEVELS if level in used)
