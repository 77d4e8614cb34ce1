"""Finds the scalars that serve compute constructs only as temporaries.

`kernels` copies every scalar out, so its loops would have to keep the last value of each. That
is needless for one that the host and each construct assign before they read it.
"""

from __future__ import annotations

from accfort.fortran.semantics.symbols import Attribute, Variable
from accfort.fortran.statements.host_reads import names_read
from accfort.fortran.statements.units import Unit
from accfort.ir.analysis.liveness import Liveness, is_scalar_variable
from accfort.ir.dialects import acc, fir
from accfort.lower.file import File

_SEEN_OUTSIDE = (
    *(Attribute.DUMMY, Attribute.RESULT, Attribute.TARGET, Attribute.POINTER),
    *(Attribute.VOLATILE, Attribute.SAVE, Attribute.CRAY_POINTEE),
)


def mark(file: File, unit: Unit, function: fir.Function) -> None:
    computes = function.body.all(acc.Compute)
    if not any(isinstance(compute, acc.Kernels) for compute in computes):
        return
    needed: set[str] = set()
    found: list[fir.HostVariable] = []
    for compute in computes:
        scalars = [
            v
            for v in compute.body.live_ins()
            if isinstance(v, fir.HostVariable) and is_scalar_variable(v)
        ]
        liveness = Liveness(compute.body, scalars)
        needed.update(scalar.uniq_name for scalar in scalars if liveness.at_entry(scalar))
        found += scalars
    read = names_read(unit, [compute.source for compute in computes])
    for op in found:
        variable = unit.scope.lookup(op.name.lower())
        if (
            isinstance(variable, Variable)
            and _is_local(variable, unit)
            and op.uniq_name not in needed
        ):
            op.transient = variable.name not in read and op.uniq_name == file.unique_name(variable)


def _is_local(variable: Variable, unit: Unit) -> bool:
    is_shared = variable.common or variable.equivalence or variable.module or variable.declare
    return variable.scope is unit.scope and not is_shared and not variable.has(*_SEEN_OUTSIDE)
