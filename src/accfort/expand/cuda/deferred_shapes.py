"""Redeclares device and managed variables of explicit shape as allocatables.

gfortran then gives them no memory, and reaches them through descriptors that sites can set. Unlike
a pointer, an allocatable lets an element stand for the rest of the array. A Cray pointee would keep
its constant shape, but gfortran fails on one that a `use` statement names.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from accfort.diagnostics import CompileError
from accfort.expand.cuda.steps import colons
from accfort.expand.editor import Editor
from accfort.expand.operands import lookup
from accfort.expand.splicing import spliced
from accfort.fortran.cuda import data
from accfort.fortran.names.analysis import analyze
from accfort.fortran.names.scopes import DeclaringScope
from accfort.fortran.program import Program
from accfort.fortran.semantics.expressions import Constant
from accfort.fortran.semantics.symbols import Attribute, Scope, Variable
from accfort.fortran.source.patterns import Pattern, outline, split
from accfort.fortran.source.statement_kinds import Kind, parts_of
from accfort.fortran.source.text import Text

_ENTITY = Pattern(r"<name> {dimensions}? (?P<length>\* (?:[0-9]+|{}))? (?:=.*)?")
_SHAPE_INQUIRY = re.compile(r"\b(?:size|shape|[lu]bound|(?:c_)?sizeof)\s*(?=\(\s*(\w+))", re.I)


def is_redeclared(variable: Variable) -> bool:
    is_local = not variable.has(Attribute.DUMMY, Attribute.ALLOCATABLE, Attribute.POINTER)
    return is_local and variable.cuda in (*data.ON_DEVICE, "managed") and not variable.selector


def redeclare_statics(program: Program, editor: Editor) -> None:
    """Only for gfortran, since device code and module metadata need their true shapes."""
    for unit in program.units:
        entities = unit.scope.declarations.entities.values() if unit.scope.module else ()
        symbols = (unit.scope.local_symbol(entity.name) for entity in entities if entity.cuda)
        if redeclared := {
            s.name: s for s in symbols if isinstance(s, Variable) and is_redeclared(s)
        }:
            redeclare(unit.scope, redeclared, editor)
            editor.insert_before(unit.end, [f"allocatable :: {', '.join(redeclared)}"])


def redeclare(
    scope: DeclaringScope, redeclared: Mapping[str, Variable], editor: Editor
) -> set[str]:
    """Defers their shapes and drops their values. Gives those that no statement saves.

    What the declarations ask of the shape of any redeclared variable is answered here.
    """
    unsaved = set(redeclared)
    components = (
        pair for definition in scope.specification.types for pair in definition.components
    )
    listed = [(True, *pair) for pair in scope.specification.statements]
    for declares, kind, text in [*listed, *((False, *pair) for pair in components)]:
        pieces = []
        if declares and redeclared and kind in (Kind.DECLARATION, Kind.ATTRIBUTE):
            parts = parts_of(kind, text)
            head = outline(text.string[: parts["entities"].offset - text.offset])
            for item in split(parts["entities"]):
                entity = _ENTITY.match(item)
                if entity and (variable := redeclared.get(entity.word("name"))):
                    is_shaped = entity.get("dimensions") or "dimension" in head
                    shape = colons(variable.rank) if is_shaped else ""
                    pieces.append((item, f"{entity['name']}{shape}{entity['length']}"))
                    unsaved -= {variable.name} if re.search(r"\bsave\b", head) else set()
        _add_answers(text, scope, pieces)
        if pieces:
            editor.replace(editor.index_of(text), spliced(text, pieces), None)
    return unsaved


def _add_answers(text: Text, scope: Scope, pieces: list[tuple[Text, str]]) -> None:
    for found in _SHAPE_INQUIRY.finditer(text.string):
        rest = text.part(found.end())
        call = text.part(found.start(), found.end() + outline(rest.string).find(")") + 1)
        variable = lookup(scope, found[1].lower())
        is_replaced = any(
            0 <= call.offset - replaced.offset < len(replaced.string) for replaced, _ in pieces
        )
        if is_replaced or not isinstance(variable, Variable) or not is_redeclared(variable):
            continue
        value = analyze(call, scope)
        if isinstance(value, Constant):
            numbers = ", ".join(f"{number}_{value.type.kind}" for number in value.elements)
            pieces.append((call, f"[{numbers}]" if value.rank else f"({numbers})"))
        elif variable.scope is scope:  # which has no memory yet
            raise CompileError(
                call.location,
                f"a declaration cannot ask for the shape of the automatic {variable.cuda} array "
                f"'{found[1]}'; repeat its bounds",
            )
