"""Makes the symbols of procedures: defined, declared, external, and statement functions."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from accfort.diagnostics import CompileError, Location
from accfort.fortran.cuda import procedures
from accfort.fortran.names.analysis import analyze, analyze_type, convert
from accfort.fortran.names.declarations import Entity
from accfort.fortran.names.variables import bind_name, entity_type, undeclared
from accfort.fortran.semantics.expressions import Expr
from accfort.fortran.semantics.symbols import (
    Attribute,
    Generic,
    Interface,
    Procedure,
    Symbol,
    Type,
    Variable,
)
from accfort.fortran.source.limits import bounded_recursion
from accfort.fortran.source.patterns import Parts, Pattern, is_name, split, word
from accfort.fortran.source.statement_kinds import TYPE_SPEC
from accfort.fortran.source.text import Text
from accfort.fortran.syntax.headings import SEPARATE, Heading

if TYPE_CHECKING:
    from accfort.fortran.names.scopes import DeclaringScope

_STATEMENT_FUNCTION = Pattern("<name> {dummies} =(?!>)(?P<value>[^,]*)")
_TYPE = Pattern(TYPE_SPEC)
_INDIRECT = (Attribute.DUMMY, Attribute.POINTER)


def defined_procedure(scope: DeclaringScope, entry: Heading | None = None) -> Procedure:
    """The procedure that a body or an interface body describes, or an entry into it."""
    node, host = scope.node, scope.host
    assert node is not None
    heading = entry or node.heading
    module = host.module if host else None
    procedure = Procedure(heading.name, lambda: _interface(scope, heading), heading.text.location)
    procedure.bind_name = bind_name(heading.bind, heading.name, scope)
    procedures.describe(procedure, heading, scope)
    if heading.is_separate:
        procedure.module = module and module.partition(".")[0]
    elif not node.is_interface_body:
        procedure.module = module
    if node.is_interface_body and host is not None:
        _describe_indirection(procedure, host.declarations.entities[heading.name])
    elif heading.is_separate:
        declared = _separate_interface(scope, heading)
        procedure.routine, procedure.bind_name = declared.routine, declared.bind_name
        procedure.cuda = declared.cuda
        procedure.launch_bounds = procedure.launch_bounds or declared.launch_bounds
        if heading.kind == SEPARATE:
            procedure.load_interface = lambda: _adopted(scope, declared)
    is_internal = host is not None and module is None and not node.is_interface_body
    scope.owner.file.routines.enrol(procedure, is_internal=is_internal)
    return procedure


def _interface(scope: DeclaringScope, heading: Heading) -> Interface:
    assert scope.node is not None
    dummies = []
    for text in heading.dummies:
        dummy = None if text.string == "*" else scope.local_symbol(word(text))
        if not isinstance(dummy, Variable | Procedure):
            raise CompileError(
                text.location, "alternate returns are not supported here; return a status instead"
            )
        dummies.append(dummy)
    result = None
    if scope.unit_kind == "function":
        symbol = scope.local_symbol(heading.result or heading.name)
        if not isinstance(symbol, Variable):
            raise CompileError(
                heading.text.location,
                f"'{heading.name}' returns a procedure pointer, which device code cannot use",
            )
        result = symbol
    prefixes = scope.node.heading.prefixes
    return Interface(tuple(dummies), result, is_pure(prefixes), "elemental" in prefixes)


def is_pure(prefixes: set[str]) -> bool:
    return "pure" in prefixes or ("elemental" in prefixes and "impure" not in prefixes)


def _separate_interface(scope: DeclaringScope, heading: Heading) -> Procedure:
    """The declaration of a separate module procedure, which the body hides in its host."""
    found: Symbol | None = None
    if host := scope.host:
        body = host.declarations.entities[heading.name].interface_body
        found = host.inner_scope(body).defined_procedure if body else host.host_symbol(heading.name)
    if isinstance(found, Generic):
        found = next((p for p in found.specifics if p.name == heading.name), None)
    if not isinstance(found, Procedure):
        raise CompileError(
            heading.text.location,
            f"no interface declares the module procedure '{heading.name}'; add one to the module",
        )
    return found


def _adopted(scope: DeclaringScope, declared: Procedure) -> Interface:
    """The body takes over the interface's own variables, whose bounds refer to one another."""
    interface = declared.interface
    for entity in (*(interface.dummies or ()), interface.result):
        if isinstance(entity, Variable):
            entity.scope = scope
            mention = scope.declarations.entities.get(entity.name)
            entity.declare = mention.declare if mention else None
    return interface


def separate_entities(scope: DeclaringScope) -> dict[str, Symbol]:
    assert scope.defined_procedure is not None
    interface = scope.defined_procedure.interface
    return {e.name: e for e in (*(interface.dummies or ()), interface.result) if e is not None}


def declared_procedure(scope: DeclaringScope, entity: Entity) -> Procedure:
    if entity.definition is not None and entity.entry is not None:
        return defined_procedure(scope.inner_scope(entity.definition), entity.entry)
    if node := entity.definition or entity.interface_body:
        procedure = scope.inner_scope(node).defined_procedure
        assert procedure is not None
        return procedure
    procedure = Procedure(entity.name, lambda: _declared_interface(scope, entity), entity.location)
    procedure.bind_name = bind_name(entity.bind, entity.name, scope)
    _describe_indirection(procedure, entity)
    if scope.dialect.cuda and (given := entity.interface) and is_name(given):
        with suppress(CompileError), bounded_recursion(given.location):
            procedure.cuda = scope.specific(given).cuda
    scope.owner.file.routines.enrol(procedure)
    return procedure


def _describe_indirection(procedure: Procedure, entity: Entity) -> None:
    procedure.is_indirect = not entity.attributes.isdisjoint(_INDIRECT)
    procedure.optional = Attribute.OPTIONAL in entity.attributes


def _declared_interface(scope: DeclaringScope, entity: Entity) -> Interface:
    given = entity.interface
    if given is not None and is_name(given) and not _TYPE.match(given):
        with bounded_recursion(given.location):
            return scope.specific(given).interface
    if given is not None:
        return _implicit_interface(entity.name, analyze_type(given, scope))
    type = entity_type(scope, entity) if entity.type else scope.implicit_type(entity.name)
    return _implicit_interface(entity.name, type)


def _implicit_interface(name: str, type: Type | None) -> Interface:
    attributes = frozenset({Attribute.RESULT})
    return Interface(None, Variable(name, type, attributes=attributes) if type else None)


def external_procedure(
    scope: DeclaringScope, name: str, location: Location, typed: Symbol | None
) -> Procedure:
    """A procedure that only its use shows to be one. `typed` is what the name was taken for."""
    variable = typed if isinstance(typed, Variable) else None
    type = variable.type if variable else scope.implicit_type(name)
    procedure = Procedure(name, lambda: _implicit_interface(name, type), location)
    procedure.is_indirect = variable is not None and variable.has(Attribute.DUMMY)
    scope.owner.file.routines.enrol(procedure)
    return procedure


def returns_pointer(procedure: Procedure) -> bool:
    result = procedure.interface.result
    return result is not None and result.has(Attribute.POINTER)


# statement-function := name(dummy, ...) = expression
def statement_function_parts(text: Text) -> Parts | None:
    parts = _STATEMENT_FUNCTION.match(text)
    return parts if parts and all(map(is_name, split(parts["dummies"]))) else None


def statement_function(scope: DeclaringScope, parts: Parts) -> Procedure:
    name, text = parts.word("name"), parts["name"]

    def typed(name: str, location: Location, attribute: Attribute) -> Variable:
        """It has the type that the name would have as a variable here (Fortran 2018, 19.4)."""
        entity = scope.declarations.entities.get(name)
        outer = None if entity or attribute is Attribute.RESULT else scope.lookup(name)
        if isinstance(outer, Variable):
            type = outer.type
        else:
            type = entity_type(scope, entity or Entity(name, location))
        return Variable(name, type, attributes=frozenset({attribute}), location=location)

    @cache
    def signature() -> tuple[list[Variable], Variable]:
        items = split(parts["dummies"])
        dummies = [typed(word(item), item.location, Attribute.DUMMY) for item in items]
        return dummies, typed(name, text.location, Attribute.RESULT)

    def interface() -> Interface:
        dummies, result = signature()
        return Interface(tuple(dummies), result, pure=True)

    @cache
    def value() -> Expr:
        dummies, result = signature()
        return convert(analyze(parts["value"], scope.with_variables(dummies)), result.type)

    if scope.implicit_type(name) is None and name not in scope.declarations.entities:
        raise undeclared(scope, name, text.location)
    return Procedure(name, interface, text.location, statement_function=value)
