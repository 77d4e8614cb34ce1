"""The front end's entry: a source file as program units, whose parts are typed on demand."""

from __future__ import annotations

from functools import cached_property

from accfort.diagnostics import Location, Report
from accfort.fortran.modfile.metadata import Metadata
from accfort.fortran.names.file_context import FileContext, SourceModule
from accfort.fortran.names.routine_marks import Key, linkage
from accfort.fortran.names.routines import apply_routines
from accfort.fortran.semantics.symbols import Procedure, Routine
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.limits import bounded_recursion
from accfort.fortran.source.reader import Source
from accfort.fortran.source.statement_kinds import LOOPS, Kind, parts_of, terminal_label
from accfort.fortran.statements.units import Unit
from accfort.fortran.syntax.structure import Structure, Subprogram


def parse_program(source: Source, dialect: Dialect, report: Report) -> Program:
    with bounded_recursion(Location(source.path, 1)):
        return Program(source, FileContext(Structure(source.statements, report), dialect, report))


class Program:
    def __init__(self, source: Source, file: FileContext) -> None:
        self.source = source
        self.units: list[Unit] = []
        self.library = file.library
        self.dialect = file.dialect
        self._file = file
        for node in file.structure.units:
            self._add(node, None)
        for unit in self.units:
            marked = apply_routines(unit.scope)
            if unit.scope.module is not None:
                file.modules[unit.scope.module].routines += marked

    def _add(self, node: Subprogram, host: Unit | None) -> None:
        unit = Unit(self._file, node, host)
        self.units.append(unit)
        if unit.scope.module is not None:
            self._file.modules[unit.scope.module] = SourceModule(unit.scope)
        for inner in node.contained:
            self._add(inner, unit)

    def definition(self, procedure: Procedure) -> Unit | None:
        """The procedure's body, if it is in this file."""
        if procedure.is_indirect or procedure.statement_function:
            return None
        return self._definitions.get(procedure) or self._definitions.get(linkage(procedure))

    @cached_property
    def _definitions(self) -> dict[Procedure | Key, Unit]:
        found: dict[Procedure | Key, Unit] = {}
        for unit in self.units:
            if (procedure := unit.procedure) is not None:
                found[procedure] = unit
                if unit.host is None or procedure.module:
                    found[linkage(procedure)] = unit
        return found

    def imported_routine(self, procedure: Procedure) -> Routine | None:
        """What a module that this file uses says of an external procedure."""
        modules = (module for unit in self.units for module in unit.scope.uses.modules())
        said = (module.metadata.routines.get(("", procedure.name)) for module in modules)
        return None if procedure.module else next(filter(None, said), None)

    def module_names(self) -> set[str]:
        """Those that it uses or defines."""
        structure = self._file.structure
        uses = (s.text for s in structure.statements if structure.kinds[s.index] is Kind.USE)
        return {parts_of(Kind.USE, use).word("module") for use in uses} | set(self._file.modules)

    def uses_cuda_data(self) -> bool:
        return any(map(self._file.has_cuda_data, self.module_names()))

    def module_metadata(self) -> dict[str, Metadata]:
        """For each module file that gfortran will write, by its name."""
        found = {}
        for name, module in self._file.modules.items():
            unit = next(unit for unit in self.units if unit.scope is module.scope)
            _ = unit.declares  # only directives that pass their checks become metadata
            with bounded_recursion(unit.location):
                metadata = module.metadata
            if unit.kind == "module":
                found[f"{name}.mod"] = metadata
            bodies = module.scope.specification.interface_bodies()
            if unit.kind == "submodule" or any(body.heading.is_separate for body in bodies):
                found[f"{name.replace('.', '@')}.smod"] = metadata
        return found

    def do_loops_sharing_labels(self) -> list[list[int]]:
        """For each shared terminal statement: its loops, outermost first, and then itself."""
        structure, found = self._file.structure, []
        for unit in self.units:
            waiting: dict[int | None, list[int]] = {}
            for index in unit.node.actions:
                statement, kind = structure.statements[index], structure.kinds[index]
                if len(loops := waiting.pop(statement.label, [])) > 1:
                    found.append([*loops, index])
                if kind in LOOPS and (label := terminal_label(kind, statement.text)) is not None:
                    waiting.setdefault(label, []).append(index)
        return found
