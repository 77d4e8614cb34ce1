"""Applies `routine` directives to the procedures that they name (OpenACC 2.15.1)."""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.fortran.directives.syntax import ClauseSyntax, DirectiveSyntax
from accfort.fortran.directives.table import GANG_DIMENSIONS, LEVELS
from accfort.fortran.intrinsics.table import INTRINSICS
from accfort.fortran.names.analysis import integer_constant
from accfort.fortran.names.routine_marks import Marking
from accfort.fortran.names.scopes import DeclaringScope
from accfort.fortran.semantics.symbols import (
    Generic,
    IntrinsicProcedure,
    Procedure,
    Routine,
    Scope,
    Variable,
)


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
    enclosing = scope.defined_procedure
    if enclosing is not None and name in (None, enclosing.name):
        return [enclosing]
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
