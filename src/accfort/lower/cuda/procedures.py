"""What sets CUDA Fortran's device code apart from an OpenACC routine."""

from __future__ import annotations

import re

from accfort.diagnostics import CompileError
from accfort.fortran.semantics.expressions import ProcedureCall
from accfort.fortran.semantics.symbols import Attribute, Variable
from accfort.ir.analysis.memory import root_of
from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import Float, Integer, Logical
from accfort.lower.file import File
from accfort.lower.frame import Frame


def check_callee(frame: Frame, call: ProcedureCall) -> None:
    """OpenACC makes a device version of any procedure in the file. CUDA Fortran does not."""
    program, procedure = frame.file.program, call.procedure
    unit = program.definition(procedure)
    kind = unit.cuda if unit else procedure.cuda
    is_internal = unit is not None and unit.host is not None and unit.host.cuda is not None
    if kind == "global" and not is_internal:
        raise CompileError(
            call.location, f"'{procedure.name}' is a kernel, which only the host can launch"
        )
    own = unit.procedure if unit else None
    routine = procedure.routine or (own and own.routine) or program.imported_routine(procedure)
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


def is_threadprivate(file: File, variable: Variable) -> bool:
    """Of a module's variable in this file. Each host thread has its own, and the device none."""
    unit = next((u for u in file.program.units if u.scope is variable.scope), None)
    statements = file.program.source.statements[unit.node.first : unit.end + 1] if unit else []
    lists = (
        re.fullmatch(r"threadprivate\((.*)\)", text) for s in statements for text, _ in s.openmp
    )
    return any(found and variable.name in found[1].split(",") for found in lists)


def honour_volatile(frame: Frame, body: Region) -> None:
    """Other threads may be watching, so each access goes to memory, as a relaxed atomic does."""
    watched = {
        memory
        for variable, memory in frame.prologue.made.items()
        if variable.has(Attribute.VOLATILE) and isinstance(memory, fir.Declare)
    }
    for memory in watched:
        memory.volatile = True
    replacements: dict[Value, Value] = {}
    for op in body.walk() if watched else ():
        if not isinstance(op, fir.Load | fir.Store) or root_of(op.address) not in watched:
            continue
        held = op.type if isinstance(op, fir.Load) else op.value.type
        if isinstance(held, Integer | Float | Logical):
            builder = Builder.before(op)
            if isinstance(op, fir.Load):
                replacements[op] = builder.add(acc.AtomicRead(op.address, type=held))
            else:
                builder.add(acc.AtomicWrite(op.address, op.value))
            op.erase()
    body.replace_uses(replacements)
