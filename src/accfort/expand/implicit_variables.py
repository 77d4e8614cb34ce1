"""gfortran confines an implicitly typed variable to the `block` that first assigns it.

So where the user's statements are put in one, their unit names those variables first.
"""

from __future__ import annotations

from collections.abc import Container, Iterable

from accfort.diagnostics import CompileError
from accfort.fortran.names.implicit_typing import variable_names
from accfort.fortran.names.scopes import DeclaringScope
from accfort.fortran.semantics.symbols import Attribute, Scope, Variable
from accfort.fortran.statements.host_places import Place


def mentions(places: Iterable[Place], enclosed: Container[int]) -> list[str]:
    """Statements that do nothing, to come first among the executable ones."""
    names = dict.fromkeys(
        name
        for place in places
        if place.statement.index in enclosed
        for name in variable_names(place.kind, place.statement.text)
        if _is_implicit(name, place.scope)
    )
    return [f"if (.false.) {name} = {name}" for name in names]


def _is_implicit(name: str, scope: Scope) -> bool:
    try:
        symbol = scope.lookup(name)
        if symbol is None:
            return scope.implicit_type(name) is not None
    except CompileError:
        return False
    if not isinstance(symbol, Variable) or symbol.has(Attribute.DUMMY, Attribute.RESULT):
        return False
    owner = symbol.scope
    return isinstance(owner, DeclaringScope) and symbol.name not in owner.declarations.entities
