"""The `declare` directive (OpenACC 2.13).

Module variables and common blocks live on the device as long as the program runs. A procedure's
own data enters before its first executable statement, and leaves on every return.
"""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.fortran.directives.table import MODULE_DECLARE_CLAUSES
from accfort.fortran.semantics.designators import root
from accfort.fortran.semantics.expressions import Expr, VariableRef
from accfort.fortran.semantics.symbols import Attribute
from accfort.fortran.statements.tree import Clause
from accfort.fortran.statements.units import Unit
from accfort.ir import types
from accfort.ir.builder import Builder
from accfort.ir.core import Region
from accfort.ir.dialects import acc, fir
from accfort.lower.directives import clauses
from accfort.lower.file import File
from accfort.lower.host.directives import Entries
from accfort.lower.host_frame import HostFrame

# Under these an allocatable's device copy comes and goes with the host's.
_FOLLOWING = ("create", "device_resident", "copyin", "copy", "copyout")


def _objects(unit: Unit) -> list[tuple[Clause, Expr]]:
    return [
        (clause, designator)
        for construct in unit.declares
        for clause in construct.directive.clauses
        for designator in clauses.designators_of(clause)
    ]


def _is_global(unit: Unit, clause: Clause, designator: Expr) -> bool:
    owner = root(designator)
    assert isinstance(owner, VariableRef)
    variable = owner.variable
    is_in_module = unit.procedure is None and unit.kind != "program" and variable.module is not None
    return clause.name in MODULE_DECLARE_CLAUSES and (variable.common is not None or is_in_module)


def register_globals(file: File, unit: Unit) -> None:
    for clause, designator in _objects(unit):
        if _is_global(unit, clause, designator):
            owner = root(designator)
            assert isinstance(owner, VariableRef)
            slot, _ = file.slot(owner.variable, designator.location)
            slot.data_clause, slot.location = f"acc_{clause.name}", designator.location


def enter(file: File, unit: Unit, region: Region) -> Entries | None:
    objects = [(c, d) for c, d in _objects(unit) if not _is_global(unit, c, d)]
    if not objects:
        return None
    directive = unit.declares[0].directive
    if unit.has_entry:
        raise CompileError(
            directive.location,
            "'declare' cannot follow a procedure with 'entry' statements; use a data construct",
        )
    frame = HostFrame(file, directive, ())
    op = acc.DeclareEnter(source=(unit.first_executable,), location=directive.location)
    entries = Entries(frame, op)
    for clause, designator in objects:
        if clause.name not in clauses.DATA_CLAUSES:
            raise CompileError(
                designator.location, f"'{clause.name}' is for module variables and common blocks"
            )
        entry = entries.add(clause, clauses.DATA_CLAUSES[clause.name], designator)
        variable = entry.var_ptr
        if isinstance(designator, VariableRef) and isinstance(variable, fir.HostVariable):
            if types.is_descriptor_storage(variable.type) and clause.name in _FOLLOWING:
                variable.real_descriptor, variable.type_name = True, frame.type_name(designator)
                entry.modifiers += ("follow",)
            if (
                designator.variable.has(Attribute.SAVE)
                and unit.kind != "program"
                and clause.name in MODULE_DECLARE_CLAUSES
            ):
                entry.modifiers += ("saved",)
    frame.builder.add(op)
    Builder(region).move(*frame.ops())
    return entries


def leave(unit: Unit, entries: Entries, region: Region) -> None:
    end = entries.frame.file.program.source.statements[unit.end].text.location
    entries.frame.builder.add(acc.DeclareExit(source=(*unit.returns, unit.end), location=end))
    entries.leave(end)
    Builder(region).move(*entries.frame.ops())
