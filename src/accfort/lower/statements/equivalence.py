"""Where each variable lies in the storage that `equivalence` makes some share."""

from __future__ import annotations

import math

from accfort.fortran.names.scopes import DeclaringScope
from accfort.fortran.semantics.constants import integer_value
from accfort.fortran.semantics.designators import parts_of, root
from accfort.fortran.semantics.expressions import ArrayRef, Expr, Substring, Triplet, VariableRef
from accfort.fortran.semantics.shapes import declared_extents, declared_lower_bounds
from accfort.fortran.semantics.symbols import Attribute, Variable
from accfort.lower.file import File
from accfort.lower.types import unsupported


def offsets(file: File, variable: Variable) -> dict[Variable, int]:
    """In bytes, of a local variable and of all that are tied to it, lowest first."""
    assert isinstance(variable.scope, DeclaringScope)
    sets = [[_place(file, item) for item in items] for items in variable.scope.equivalence_sets()]
    found = {variable: 0}
    for _ in sets:
        for places in sets:
            shared = next((found[tied] + at for tied, at in places if tied in found), None)
            if shared is not None:
                found = {tied: shared - at for tied, at in places} | found
    for member in found:
        if member.common or member.has(Attribute.SAVE):
            raise unsupported(
                variable.location,
                f"the equivalence of '{member.name}', which is saved or in a common block,",
                "use 'transfer', or pass it in",
            )
    order = sorted(found, key=lambda member: (found[member], member.name))
    return {member: found[member] - found[order[0]] for member in order}


def _place(file: File, item: Expr) -> tuple[Variable, int]:
    owner = root(item)
    if not isinstance(owner, VariableRef):
        raise unsupported(item.location, "such an equivalence", "name a variable")
    offset = 0
    for part in parts_of(item):
        if isinstance(part, Substring) and part.first:
            offset += _number(part.first) - 1
        elif isinstance(part, ArrayRef):
            size = file.layout.size(file.types.element(part.type))
            extents = [extent or 0 for extent in declared_extents(owner.variable.shape)]
            for i, lower in enumerate(declared_lower_bounds(owner)):
                subscript = part.subscripts[i]
                if isinstance(subscript, Triplet):
                    raise unsupported(item.location, "such an equivalence", "name an element")
                offset += (_number(subscript) - (lower or 0)) * math.prod(extents[:i]) * size
    return owner.variable, offset


def _number(expr: Expr) -> int:
    if (value := integer_value(expr)) is None:
        raise unsupported(expr.location, "such an equivalence", "use a constant subscript")
    return value
