"""What `routine` directives have said of each procedure, under any of its declarations."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from accfort.diagnostics import NOWHERE, CompileError, Location
from accfort.fortran.semantics.symbols import Procedure, Routine

Key = tuple[str, str]


def linkage(procedure: Procedure) -> Key:
    """What all declarations of one external or module procedure have in common."""
    if procedure.bind_name:
        return "=", procedure.bind_name
    return procedure.module or "", procedure.name


class Marking(NamedTuple):
    """What one directive says. `location` is None if it was in another file."""

    routine: Routine
    location: Location | None
    has_level: bool = True


class Routines:
    """One procedure has a symbol in each scope that declares it, and all share its directives."""

    def __init__(self) -> None:
        self._keys: dict[Procedure, Key | Procedure] = {}
        self._symbols: dict[Key | Procedure, list[Procedure]] = {}
        self._said: dict[Key | Procedure, Marking] = {}

    def enrol(self, procedure: Procedure, *, is_internal: bool = False) -> None:
        if procedure in self._keys:
            return
        is_linked = not (is_internal or procedure.is_indirect or procedure.statement_function)
        key = self._keys[procedure] = linkage(procedure) if is_linked else procedure
        self._symbols.setdefault(key, []).append(procedure)
        if key in self._said:
            procedure.routine = self._said[key].routine

    def apply(self, procedure: Procedure, new: Marking) -> None:
        imported = procedure.routine and Marking(procedure.routine, None)
        self.enrol(procedure)
        key = self._keys[procedure]
        old = self._said.get(key, imported)
        self._said[key] = _combined(procedure.name, old, new) if old else new
        for symbol in self._symbols[key]:
            symbol.routine = self._said[key].routine


def _combined(name: str, old: Marking, new: Marking) -> Marking:
    """A directive with no level agrees with any."""
    if old.has_level and new.has_level and _level(old.routine) != _level(new.routine):
        raise CompileError(
            new.location or NOWHERE,
            f"'{name}' is a {_level(new.routine)} routine here, and a {_level(old.routine)} "
            "routine elsewhere; give both directives the same level",
            [(old.location, "the other directive is here")] if old.location else [],
        )
    chosen = old if old.has_level else new
    bound = new.routine if new.routine.bind else old.routine
    nohost = old.routine.nohost or new.routine.nohost
    return chosen._replace(
        routine=replace(
            chosen.routine, bind=bound.bind, bind_is_string=bound.bind_is_string, nohost=nohost
        )
    )


def _level(routine: Routine) -> str:
    dimension = routine.gang_dimension
    return f"'{routine.level}'" if dimension == 1 else f"'gang(dim:{dimension})'"
