"""Keeps a main program's arrays off the stack, where -frecursive would put them.

Fortran saves them anyway, and programs written for nvfortran count on their being static.
"""

from __future__ import annotations

from accfort.expand.editor import Editor
from accfort.fortran.names.declarations import Declarations, Entity
from accfort.fortran.semantics.symbols import Attribute
from accfort.fortran.source.statement_kinds import Kind
from accfort.fortran.statements.units import Unit

_ELSEWHERE = {Attribute.ALLOCATABLE, Attribute.POINTER, Attribute.PARAMETER, Attribute.SAVE}


def make_static(main: Unit, editor: Editor) -> None:
    declarations = main.scope.declarations
    names = [e.name for e in declarations.entities.values() if _is_on_stack(e, declarations)]
    if names and not declarations.saves_all:
        statements = main.node.specification.statements
        first = next(t for kind, t in statements if kind in (Kind.DECLARATION, Kind.ATTRIBUTE))
        editor.insert_before(editor.index_of(first), [f"save :: {name}" for name in names])


def _is_on_stack(entity: Entity, declarations: Declarations) -> bool:
    may_be_common = declarations.commons and entity.name in declarations.equivalences
    has_storage = entity.value or entity.common is not None or entity.cray_pointer or entity.cuda
    return bool(entity.dimensions) and not (
        has_storage or may_be_common or entity.attributes & _ELSEWHERE
    )
