"""What a call means on the device: the procedure, its symbol, and its declaration."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from accfort.abi.symbols import host_symbol, routine_symbol
from accfort.diagnostics import CompileError, Location
from accfort.fortran.semantics.expressions import ProcedureCall
from accfort.fortran.semantics.symbols import Attribute, Procedure, Routine, Variable
from accfort.fortran.statements.units import Unit
from accfort.ir.dialects import acc, fir
from accfort.ir.types import Box, Ref, Type
from accfort.lower.file import File
from accfort.lower.frame import Frame
from accfort.lower.types import unsupported


class Callee(NamedTuple):
    procedure: Procedure  # with the fullest interface that this file knows
    name: str
    unit: Unit | None


def resolve(frame: Frame, call: ProcedureCall) -> Callee:
    """Finds what a call means on the device, and lowers it if it is in this file."""
    file, procedure = frame.file, call.procedure
    if procedure.is_indirect or call.dispatched:
        raise unsupported(
            call.location,
            f"the call of '{procedure.name}', whose target is chosen at run time,",
            "call a procedure by its own name, or make the binding non_overridable",
        )
    unit = file.program.definition(procedure)
    routine = procedure.routine or (unit.procedure.routine if unit and unit.procedure else None)
    if routine is None and unit is None:
        routine = file.program.imported_routine(procedure)
    symbol = file.symbol(procedure)
    if routine is not None and routine.bind is not None:
        unit, symbol = _bound(file, procedure, routine, routine.bind)
    if unit is not None and unit.procedure is not None:
        return Callee(unit.procedure, frame.dispatcher.routine(file, unit, routine).name, unit)
    if routine is None:
        raise CompileError(
            call.location,
            f"'{procedure.name}' is called in device code, but has no device version; "
            + frame.advice.give_device_version.format(procedure.name),
        )
    name = routine_symbol(symbol)
    if name not in file.functions:
        describe(file, name, routine, call.location)
    return Callee(procedure, name, None)


def _bound(
    file: File, procedure: Procedure, routine: Routine, name: str
) -> tuple[Unit | None, str]:
    """A name means a procedure beside the one with the clause; a string may be a symbol."""
    for unit in file.program.units:
        if unit.procedure and (unit.name == name.lower() or file.symbol(unit.procedure) == name):
            return unit, name
    if routine.bind_is_string:
        return None, name
    return None, host_symbol(name.lower(), procedure.module, None, file.layout.conventions)


def describe(file: File, name: str, routine: Routine | None, location: Location) -> None:
    stated = routine or Routine()
    gang_dim = stated.gang_dimension if stated.gang_dimension > 1 else None
    op = acc.Routine(name, stated.level, gang_dim, stated.bind, stated.nohost, routine is None)
    if name not in file.described:
        file.described.add(name)
        file.add(op, location)


def declared(
    file: File, name: str, arguments: list[Type], result: Type, at: Location
) -> fir.Function:
    """The function of that name, which the first call declares if it is defined elsewhere."""
    if name not in file.functions:
        function = file.functions[name] = file.add(fir.Function(name, result=result), at)
        for type in arguments:
            function.body.add_argument(type)
    return file.functions[name]


def captured_type(file: File, variable: Variable) -> Type:
    type = file.types.variable(variable)
    if isinstance(type, Box) and type.polymorphic:
        return replace(type, polymorphic=False) if variable.rank else Ref(type.target)
    return type


def checked_result(result: Variable, procedure: Procedure) -> Variable:
    if result.has(Attribute.ALLOCATABLE) or result.type.polymorphic:
        raise unsupported(
            procedure.location,
            f"the allocatable or polymorphic result of '{procedure.name}'",
            "give it an explicit shape and type",
        )
    return result


def check_cuda_call(frame: Frame, call: ProcedureCall) -> None:
    """OpenACC makes a device version of any procedure in the file. CUDA Fortran does not."""
    program, procedure = frame.file.program, call.procedure
    unit = program.definition(procedure)
    kind = unit.cuda if unit else procedure.cuda
    is_internal = unit is not None and unit.host is not None and unit.host.cuda is not None
    if kind == "global" and not is_internal:
        raise CompileError(
            call.location, f"'{procedure.name}' is a kernel, which only the host can launch"
        )
    definition = unit.procedure if unit else None
    routine = (
        procedure.routine
        or (definition and definition.routine)
        or program.imported_routine(procedure)
    )
    if frame.is_cuda and not (kind or routine or procedure.is_indirect):
        raise CompileError(
            call.location,
            f"'{procedure.name}' exists only on the host, and device code calls it; "
            "give it attributes(device) or attributes(host, device)",
            [(unit.location, "it is defined here")] if unit else [],
        )
    if frame.is_cuda and routine and routine.level != "seq":
        raise CompileError(
            call.location,
            f"'{procedure.name}' is a {routine.level} routine, and each thread here runs alone; "
            "make it a seq routine",
        )
