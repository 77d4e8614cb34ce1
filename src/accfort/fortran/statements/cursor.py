"""A position among the executable statements of a unit."""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.fortran.directives.syntax import DirectiveSyntax
from accfort.fortran.source.lines import SourceStatement
from accfort.fortran.source.statement_kinds import Kind
from accfort.fortran.statements.scoping_units import ScopingUnit


class Cursor:
    def __init__(self, unit: ScopingUnit, position: int) -> None:
        self.position = position  # in `unit.actions`
        self.label: int | None = None  # that of the last statement taken, directives aside
        self._actions = unit.actions
        self._end = unit.end
        self._structure = unit.file.structure

    @property
    def at_end(self) -> bool:
        return self.position == len(self._actions)

    @property
    def next(self) -> SourceStatement:
        """After the last one, the unit's `end` or `contains`."""
        index = self._end if self.at_end else self._actions[self.position]
        return self._structure.statements[index]

    @property
    def previous(self) -> SourceStatement:
        return self._structure.statements[self._actions[self.position - 1]]

    @property
    def kind(self) -> Kind:
        return Kind.END if self.at_end else self._structure.kinds[self.next.index]

    @property
    def directive(self) -> DirectiveSyntax | None:
        return self._structure.directives.get(self.next.index)

    def take(self) -> SourceStatement:
        statement = self.next
        self.position += 1
        if not statement.is_directive:
            self.label = statement.label
        return statement

    def take_end(self, name: str) -> bool:
        """Takes this end directive, if it is next. `end kernels loop` counts as `end kernels`."""
        found = self.directive
        if not (found and found.is_end):
            return False
        if found.name.removesuffix(" loop") != name:
            return False
        self.take()
        return True

    def unclosed(self, opener: DirectiveSyntax) -> CompileError:
        found = self.next.text
        what = f"!$acc {found}" if self.directive else found
        return CompileError(
            opener.location,
            f"this '{opener.name}' construct is not closed; add '!$acc end {opener.name}'",
            [(found.location, f"it must end before '{what}'")],
        )


def unopened(end: DirectiveSyntax) -> CompileError:
    return CompileError(
        end.location,
        f"'end {end.name}' has no '{end.name}' directive to close here; "
        "remove it, or move it to where that construct ends",
    )
