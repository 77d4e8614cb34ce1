"""Lowers a source file."""

from __future__ import annotations

from accfort.abi.layout import Layout
from accfort.diagnostics import Report
from accfort.fortran.program import Program
from accfort.fortran.statements.units import Unit
from accfort.ir.dialects import fir
from accfort.lower import routines
from accfort.lower.cuda import data, launches
from accfort.lower.file import Captures, File
from accfort.lower.host import declare, directives, saved_variables, transient


def lower_program(
    name: str, program: Program, layout: Layout, report: Report, *, check_bounds: bool = False
) -> fir.Module:
    captures = Captures()
    while True:
        known = captures.count
        file = File(name, program, layout, report, captures, check_bounds)
        for unit in program.units:
            _lower_unit(file, unit)
        # A recursive call may have been lowered before all that its callee captures was known.
        if not file.has_recursion or captures.count == known:
            for unit in program.units if file.saved else ():
                saved_variables.share_with_host(file, unit)
            file.type_descriptors.define_the_rest()
            return file.module


def _lower_unit(file: File, unit: Unit) -> None:
    declare.register_globals(file, unit)
    data.lower_unit(file, unit)
    if unit.cuda == "global" and not routines.is_internal(unit):
        launches.define_kernel(file, unit)
    routine = unit.procedure.routine if unit.procedure else None
    if routine is not None and routine.bind is None and not routines.is_internal(unit):
        routines.define(file, unit)
    if unit.has_directives and unit.kind in ("program", "subroutine", "function"):
        name = f"{unit.host.name}.{unit.name}" if unit.host else unit.name or "main"
        while name in file.functions:
            name += "_"
        function = fir.Function(name, "host", location=unit.location)
        # A routine's `declare` is about its device version, where all data is present.
        entries = None if routine else declare.enter(file, unit, function.body)
        directives.lower_skeleton(file, unit.skeleton(), function.body, directives.Surroundings())
        if entries is not None:
            declare.leave(unit, entries, function.body)
        transient.mark(file, unit, function)
        file.functions[name] = file.add(function, unit.location)
