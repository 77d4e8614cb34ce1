"""Spells out what host code does with CUDA Fortran's data, before the source is lowered.

    a_d(2:n) = 2 * h + level_d

becomes, in a block that declares the temporaries,

    call accfort_cuda_transfer(t1, host, level_d, device)
    t2 = 2 * h + t1
    associate (a1 => a_d(2:n))
    call accfort_cuda_transfer(a1, device, t2, host)
    end associate

The result is read as the source was. Each such call is lowered to a `cuf` op, which becomes a site.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

from accfort.diagnostics import CompileError
from accfort.expand.cuda import deferred_shapes, local_data, openmp, statements
from accfort.expand.cuda.additions import Additions, FileAdditions
from accfort.expand.cuda.generics import Splitter
from accfort.expand.cuda.names import static_variables
from accfort.expand.editor import Editor
from accfort.expand.implicit_variables import mentions
from accfort.fortran.names.scopes import DeclaringScope
from accfort.fortran.program import Program
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.statement_kinds import DIVIDERS, Kind
from accfort.fortran.statements.host_places import MASKED, Place, host_places
from accfort.fortran.statements.units import Unit
from accfort.ir.dialects import cuf_data

# Calls and OpenACC's regions keep the address that they are given.
_PASSES = re.compile(r"^\s*(?:parallel|kernels|serial)\b|\bcall\b|\bcuda\w+\s*\(", re.I)
_KERNEL_LOOP = re.compile(r"\s*kernel\s*do", re.I)


@dataclass(frozen=True)
class Expanded:
    text: str
    options: tuple[str, ...]  # what gfortran will need for it
    copies_privately: bool  # whether OpenMP's clauses copy device data


def expand(program: Program, dialect: Dialect) -> Expanded | None:
    """None if the source can stay as it is."""
    if not dialect.cuda and not program.uses_cuda_data():
        return None
    editor = Editor(program.source, fixed_form=dialect.fixed_form)
    file = FileAdditions(program)
    splitter = Splitter(editor, file)
    for unit in program.units:
        if dialect.cuda:
            list(unit.scope.uses.modules())  # a module that is missing could hide device data
        if _runs_on_device(unit):
            deferred_shapes.redeclare(unit.scope, {}, editor)
        else:
            splitter.split(unit.scope)
            _Unit(unit, file, editor, splitter).expand()
    for lines in file.procedures.values():
        editor.insert_after(len(program.source.statements) - 1, lines)
    if (first := editor.first_edited()) is None:
        return None
    if not dialect.cuda:
        raise CompileError(
            program.source.statements[first].text.location,
            "code here uses CUDA Fortran's data; compile this file with '-cuda'",
        )
    options = ("-fno-strict-aliasing",) * file.puns_types
    return Expanded(editor.text(), options, file.copies_privately)


def _runs_on_device(unit: Unit) -> bool:
    return bool(unit.cuda or (unit.procedure and unit.procedure.routine))


class _Unit:
    def __init__(self, unit: Unit, file: FileAdditions, editor: Editor, splitter: Splitter) -> None:
        self.unit = unit
        self.editor = editor
        self.splitter = splitter
        self.additions = Additions(file, unit)
        self.statements = editor.source.statements

    def expand(self) -> None:
        unit, editor = self.unit, self.editor
        if unit.scope.module is not None or unit.kind == "block data":
            local_data.declared_variables(unit.scope)
            deferred_shapes.redeclare(unit.scope, {}, editor)
            return
        places = host_places(unit)
        start = self.statements[unit.first_executable]
        entry = Place(start, Kind.CONTINUE, unit.scope, (), frozenset(), start.index)
        prologues = [self.prologue(unit.scope, entry, places)]
        for place, following in pairwise(places):
            if place.kind is Kind.BLOCK and isinstance(place.inner, DeclaringScope):
                self.splitter.split(place.inner)
                prologues.append(self.prologue(place.inner, following, places))
        bindings = self.device_bindings(places)
        copies = openmp.private_copies(places, self.additions)
        for place in places:
            first = [*bindings.get(place, ()), *copies.get(place, ())]
            text = place.statement.text.string
            if place.statement.is_directive:
                if first:
                    editor.insert_before(place.statement.index, first)
            elif first or place.on_device or self.additions.names.concern(text, place.scope):
                statements.expand(place, self.additions, editor, first)
        self.additions.insert(editor)
        prologues.insert(1, (prologues[0][0], mentions(places, self.additions.enclosed)))
        for index, lines in prologues:
            if lines:
                editor.insert_after(index, lines)

    def prologue(
        self, scope: DeclaringScope, first: Place, places: list[Place]
    ) -> tuple[int, list[str]]:
        """Managed module variables never move, so they are found once, on entry to the scope."""
        lines = local_data.allocate_on_entry(scope, first, self.additions, self.editor)
        indices = self.unit.node.actions
        if scope.node is None:
            opener = next(place for place in places if place.inner is scope)
            indices = [i for i in indices if opener.statement.index < i < opener.last]
        text = " ".join(self.statements[index].text.string for index in indices)
        for name, variable in static_variables(text, scope).items():
            lines += [_binding(name)] if variable.cuda == "managed" else []
        return first.statement.index - 1, lines

    def device_bindings(self, places: list[Place]) -> dict[Place, dict[str, None]]:
        """A module's device variable is looked up at each use, since the device may change."""
        found: dict[Place, dict[str, None]] = {}
        for place in places:
            last = place.last if place.statement.is_directive else place.statement.index
            statements = self.statements[place.statement.index : last + 1]
            text = " ".join(statement.text.string for statement in statements)
            holder = place.around[-1] if place.kind in DIVIDERS and place.around else place
            holder = next((outer for outer in place.around if outer.kind in MASKED), holder)
            for name, variable in static_variables(text, place.scope).items():
                if variable.cuda != "managed":
                    is_passed = _PASSES.search(text) is not None and not _KERNEL_LOOP.match(text)
                    found.setdefault(holder, {})[_binding(name, is_passed=is_passed)] = None
        return found


def _binding(name: str, *, is_passed: bool = False) -> str:
    return f"call {cuf_data.BIND}({name}{', passed' * is_passed})"
