"""Where each executable statement of host code stands: its scope, and the constructs around it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from accfort.fortran.names.scopes import LexicalScope
from accfort.fortran.source.limits import bounded_recursion
from accfort.fortran.source.lines import SourceStatement
from accfort.fortran.source.patterns import word
from accfort.fortran.source.statement_kinds import Kind
from accfort.fortran.statements.skeleton import SkeletonBuilder

if TYPE_CHECKING:
    from accfort.fortran.statements.units import Unit

MASKED = {Kind.WHERE: "where", Kind.FORALL: "forall", Kind.DO_CONCURRENT: "do concurrent"}


@dataclass(eq=False)
class Place:
    statement: SourceStatement
    kind: Kind
    scope: LexicalScope
    around: tuple[Place, ...]  # the statements that opened constructs, outermost first
    on_device: frozenset[str]  # what `host_data` has at device addresses, as it is written
    last: int  # the end of the construct or region that it opens, or else the statement itself
    inner: LexicalScope | None = None  # the scope that it opens
    ends_loop: bool = False  # by its label


def is_masked(place: Place) -> bool:
    """Whether it is in a construct that allows no impure call."""
    return any(outer.kind in MASKED for outer in place.around)


def host_units(units: Iterable[Unit]) -> dict[Unit, list[Place]]:
    """Those whose statements may launch kernels, directly or not."""
    return {
        unit: host_places(unit) for unit in units if unit.node.actions and not unit.is_device_code
    }


def host_places(unit: Unit) -> list[Place]:
    """A region of device code is one place."""
    warnings = unit.file.report.warnings
    said = len(warnings)
    with bounded_recursion(unit.location):
        places = _Walker(unit).walk()
    del warnings[said:]  # they belong to the unit's own skeleton
    return places


class _Walker(SkeletonBuilder):
    def walk(self) -> list[Place]:
        cursor = self._cursor
        places: list[Place] = []
        around: list[Place] = []
        while not cursor.at_end:
            first = cursor.next
            place = Place(
                first, cursor.kind, self._scope, tuple(around), self._on_device(), first.index
            )
            places.append(place)
            if syntax := cursor.directive:
                self._directive(syntax)
            else:
                self._host_statement()
            place.last = cursor.previous.index
            if len(self._open) > len(around):
                place.inner = self._scope
                around.append(place)
            while len(around) > len(self._open):
                around.pop().last = place.last
                place.ends_loop = True
        return places

    def _on_device(self) -> frozenset[str]:
        return frozenset(
            word(item).partition("(")[0]
            for level in self._levels
            if level.syntax is not None and self._scope.dialect.cuda
            for clause in level.syntax.clauses
            if clause.name == "use_device"
            for _, item in clause.items
        )
