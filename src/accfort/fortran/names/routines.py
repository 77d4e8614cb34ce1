"""Applies `routine` directives to the procedures that they name (OpenACC 2.15.1)."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from accfort.diagnostics import NOWHERE, CompileError, Location
from accfort.fortran.directives.syntax import ClauseSyntax, DirectiveSyntax
from accfort.fortran.directives.table import GANG_DIMENSIONS, LEVELS
from accfort.fortran.intrinsics.table import INTRINSICS
from accfort.fortran.names.analysis import integer_constant
from accfort.fortran.semantics.symbols import (
    Generic,
    IntrinsicProcedure,
    Procedure,
    Routine,
    Scope,
    Variable,
)

if TYPE_CHECKING:
    from accfort.fortran.names.scopes import DeclaringScope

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


def apply_routines(scope: DeclaringScope) -> list[Procedure]:
    """Applies a scope's directives and its interface bodies', and returns their procedures."""
    marked = []
    for body in scope.specification.interface_bodies():
        if body.directives:
            marked += apply_routines(scope.inner_scope(body))
    for directive in scope.specification.directives.values():
        if directive.name == "routine":
            has_level = any(clause.name in LEVELS for clause in directive.clauses)
            marking = Marking(_routine(directive, scope), directive.location, has_level)
            for procedure in _targets(directive, scope):
                scope.owner.file.routines.apply(procedure, marking)
                marked.append(procedure)
    return marked


def _routine(directive: DirectiveSyntax, scope: Scope) -> Routine:
    """One body serves every device, so a `device_type` group only fills in a missing level."""
    levels = [clause for clause in directive.clauses if clause.name in LEVELS]
    level = min(levels, key=lambda clause: bool(clause.device_types), default=None)
    binds = [c.words[0] for c in directive.clauses if c.name == "bind" and not c.device_types]
    is_string = bool(binds) and binds[0][0] in "'\""
    return Routine(
        level.name if level else "seq",
        _gang_dimension(level, scope) if level else 1,
        (binds[0][1:-1] if is_string else binds[0]) if binds else None,
        is_string,
        directive.find("nohost") is not None,
    )


def _gang_dimension(level: ClauseSyntax, scope: Scope) -> int:
    if not level.items:
        return 1
    text = level.items[0][1]
    number = integer_constant(text, scope)
    if not 1 <= number <= GANG_DIMENSIONS:
        raise CompileError(text.location, f"a gang dimension must be 1, 2 or 3, not {number}")
    return number


def _targets(directive: DirectiveSyntax, scope: DeclaringScope) -> list[Procedure]:
    argument = directive.find("routine")
    name = argument.words[0] if argument else None
    own = scope.own_procedure
    if own is not None and name in (None, own.name):
        return [own]
    if name is None:
        raise CompileError(
            directive.location,
            "'routine' needs a name here; write routine(name), or move it into the procedure",
        )
    symbol = scope.lookup(name)
    if isinstance(symbol, IntrinsicProcedure):
        return []
    if isinstance(symbol, Procedure):
        return [symbol]
    if isinstance(symbol, Generic):
        return [p for p in symbol.specifics if p.name == name] or symbol.specifics
    if symbol is None and name in INTRINSICS and not scope.owner.file.defines_external(name):
        return []
    if symbol is None or (isinstance(symbol, Variable) and symbol.shape is None):
        return [scope.procedure(name, directive.location, function=False)]
    raise CompileError(
        directive.location, f"'{name}' is not a procedure; name a subroutine or a function"
    )
