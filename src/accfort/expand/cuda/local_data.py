"""Checks the data that a scope declares, and gives its local variables their memory.

A device or managed variable of a procedure becomes an allocatable, which is allocated on entry.
gfortran then frees it at the end of the scope, as it would any other.
"""

from __future__ import annotations

from dataclasses import replace

from accfort.diagnostics import CompileError
from accfort.expand.cuda import assignments, calls, deferred_shapes
from accfort.expand.cuda.additions import Additions
from accfort.expand.cuda.reads import Reads
from accfort.expand.cuda.steps import Steps, ask
from accfort.expand.editor import Editor
from accfort.expand.operands import Operand, lookup
from accfort.fortran.cuda import data
from accfort.fortran.names.declarations import Declarations, Entity
from accfort.fortran.names.scopes import DeclaringScope
from accfort.fortran.program import Program
from accfort.fortran.semantics.shapes import declared_extents
from accfort.fortran.semantics.symbols import (
    Attribute,
    Category,
    DerivedType,
    Intent,
    Type,
    Variable,
)
from accfort.fortran.source.patterns import Pattern, is_name, split, word
from accfort.fortran.source.statement_kinds import Kind, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.statements.host_places import Place
from accfort.fortran.syntax.expression_parser import parse_expression
from accfort.fortran.syntax.structure import TypeDefinition

_PARENTHESIZED = Pattern(r"\*? {inside}")


def declared_variables(scope: DeclaringScope) -> list[tuple[Entity, Variable]]:
    """Those with a CUDA attribute, once all such declarations have passed their checks."""
    found = []
    for entity in scope.declarations.entities.values():
        if entity.type_definition and _has_cuda_components(entity.type_definition):
            derived = scope.local_symbol(entity.name)
            assert isinstance(derived, DerivedType)
            for part in derived.components:
                _check_component(part)
        elif entity.cuda and isinstance(variable := scope.local_symbol(entity.name), Variable):
            if problem := _problem(entity, variable, scope):
                raise CompileError(variable.location, f"'{variable.name}' {problem}")
            found += [(entity, variable)] if variable.cuda else []
    return found


def types_with_cuda_memory(program: Program) -> tuple[str, ...]:
    """The names of those that the file's units define."""
    if not (program.units and program.units[0].file.dialect.cuda) and not program.uses_cuda_data():
        return ()
    scopes = (unit.scope for unit in program.units)
    defined = (
        lookup(scope, entity.name)
        for scope in scopes
        for entity in scope.declarations.entities.values()
        if entity.type_definition
    )
    return tuple(
        symbol.name
        for symbol in defined
        if isinstance(symbol, DerivedType) and _owns_memory(symbol)
    )


def _owns_memory(derived: DerivedType) -> bool:
    try:
        return data.owns_cuda_memory(Type(Category.DERIVED, derived=derived))
    except CompileError:  # a declaration that only gfortran need understand
        return False


def _has_cuda_components(definition: TypeDefinition) -> bool:
    return any(part.cuda for part in Declarations(definition.components).entities.values())


def _check_component(part: Variable) -> None:
    if part.cuda and not data.has_descriptor(part):
        raise CompileError(
            part.location,
            f"the {part.cuda} component '{part.name}' must be allocatable, or a pointer",
        )


def _problem(entity: Entity, variable: Variable, scope: DeclaringScope) -> str | None:
    memory, has_descriptor = variable.cuda, data.has_descriptor(variable)
    if memory in (None, "pinned"):
        return None
    if memory == "shared":
        return "is shared, which only a variable of a kernel or device procedure can be"
    if memory == "constant" and has_descriptor:
        return "is constant, so it cannot be allocatable or a pointer; make it 'device'"
    if memory == "constant" and scope.module is None and not variable.has(Attribute.DUMMY):
        return "is constant, so it must be declared in a module"
    if variable.common or variable.equivalence or variable.cray_pointer or variable.bind_name:
        return f"is {memory}, so it cannot be in common, equivalenced, a Cray pointee, or bind(c)"
    if entity.data:
        return f"is {memory}, so 'data' cannot set it; give it an initial value with '='"
    if variable.has(Attribute.VALUE):
        return f"cannot be both {memory} and 'value' in a host procedure"
    if has_descriptor:
        return None
    if variable.has(Attribute.RESULT):
        return f"is a function's result, which can be {memory} only if allocatable or a pointer"
    if variable.intent is Intent.OUT and data.has_default_value(variable.type):
        if data.allocated_memory(memory, variable.type) == "device":
            return "would get its type's default value from the host; make it intent(inout)"
    if scope.node and scope.owner.has_entry and not variable.has(Attribute.DUMMY):
        return f"is {memory}, which needs 'allocatable' in a procedure with 'entry' statements"
    return None


def allocate_on_entry(
    scope: DeclaringScope, place: Place, additions: Additions, editor: Editor
) -> list[str]:
    """Gives the lines that are to follow the scope's declarations."""
    redeclared = [
        pair for pair in declared_variables(scope) if deferred_shapes.is_redeclared(pair[1])
    ]
    reads = calls.reads_for(Steps(replace(place, scope=scope), additions))
    _check_specification(scope, reads)
    unsaved = deferred_shapes.redeclare(scope, {v.name: v for _, v in redeclared}, editor)
    if not redeclared:
        return []
    for entity, variable in redeclared:
        _allocate(entity, variable, reads)
    saved = [entity.name for entity, _ in redeclared if entity.value and entity.name in unsaved]
    return [
        f"allocatable :: {', '.join(variable.name for _, variable in redeclared)}",
        *[f"save :: {', '.join(saved)}"] * bool(saved and not scope.declarations.saves_all),
        *reads.steps.opening(),
        "end block",
    ]


def _bounds(entity: Entity) -> list[tuple[str, str]]:
    specs = [split(spec, ":") for spec in split(entity.dimensions)] if entity.dimensions else []
    return [(spec[0].string if spec[1:] else "1", spec[-1].string) for spec in specs]


def _check_specification(scope: DeclaringScope, reads: Reads) -> None:
    """No transfer can come before what it evaluates."""
    reads.in_specification = True
    for entity in scope.declarations.entities.values():
        for spec in split(entity.dimensions) if entity.dimensions else ():
            for bound in split(spec, ":"):
                _check_unread(bound, "in a declaration", reads)
        if entity.type and word(entity.type).startswith("character"):
            given = (entity.type.part(len("character")), entity.length)
            lengths = (part for selector in filter(None, given) for part in _lengths(selector))
            for length in lengths:
                _check_unread(length, "in a declaration", reads)
    reads.in_specification = False
    for kind, text in scope.specification.statements:
        if kind is Kind.NAMELIST:
            for group in split(text, "/")[2::2]:
                for item in filter(is_name, split(group)):
                    _check_unread(item, "in a namelist", reads)
    unit = scope.owner
    for index in (
        unit.node.actions[: len(unit.node.actions) - len(unit.actions)] if scope.node else ()
    ):
        definition = unit.file.structure.statements[index].text
        _check_unread(
            parts_of(Kind.ASSIGNMENT, definition)["value"], "in a statement function", reads
        )


def _lengths(text: Text) -> list[Text]:
    parts = _PARENTHESIZED.match(text)
    return [split(item, "=")[-1] for item in split(parts["inside"])] if parts else []


def _check_unread(text: Text, where: str, reads: Reads) -> None:
    if reads.steps.additions.names.concern(text.string, reads.scope):
        with reads.barring(where):
            reads.text(text)


def _allocate(entity: Entity, variable: Variable, reads: Reads) -> None:
    steps = reads.steps
    target = Operand(
        variable.name, variable.type, variable.rank, variable.location, variable.cuda, variable
    )
    if None in declared_extents(variable.shape):  # a bare `save` now reaches it too
        steps.add(f"if ({ask('allocated', variable.name)}) deallocate({variable.name})")
    with steps.when(f".not. {ask('allocated', variable.name)}"):
        steps.allocate(target, _bounds(entity))
        if entity.value is not None:
            value = assignments.source_for(reads, target, parse_expression(entity.value))
            steps.transfer(target, value)
