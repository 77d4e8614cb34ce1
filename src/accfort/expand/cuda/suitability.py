"""How well data in each kind of memory suits a dummy argument."""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.fortran.cuda import data
from accfort.fortran.semantics.symbols import Category, Procedure, Variable

Dummy = Variable | Procedure | None


def distance(memory: str | None, dummy: Dummy) -> int | None:
    """How well data in this memory suits the dummy: 0 is best, and None is not at all."""
    if not isinstance(dummy, Variable):
        return 0
    wanted = "device" if dummy.cuda in data.ON_DEVICE else dummy.cuda
    given = "device" if memory in data.ON_DEVICE else memory
    if wanted == given or {wanted, given} == {None, "pinned"}:
        return 0
    if given == "managed":
        return 1 if wanted == "device" else 2
    is_untyped = dummy.type.category is Category.ASSUMED and not dummy.type.polymorphic
    return 3 if "d" in dummy.ignores or (is_untyped and wanted is None) else None


def takes_device_data(procedure: Procedure) -> bool:
    """Whether it is a host procedure with a dummy that host data does not suit."""
    try:
        dummies = procedure.interface.dummies or ()
    except CompileError:
        return False
    return procedure.cuda is None and any(distance(None, d) is None for d in dummies)
