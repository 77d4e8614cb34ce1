"""Makes the symbol of a derived type from its definition."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from accfort.diagnostics import CompileError
from accfort.fortran.names.analysis import analyze_type
from accfort.fortran.names.declarations import Declarations, generic_name
from accfort.fortran.names.variables import data_object
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.constructors import shaped
from accfort.fortran.semantics.expressions import Constant
from accfort.fortran.semantics.symbols import (
    Attribute,
    Binding,
    Category,
    DerivedType,
    Type,
    Variable,
)
from accfort.fortran.source.patterns import Pattern, split, word
from accfort.fortran.source.statement_kinds import Kind, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.syntax.structure import TypeDefinition

if TYPE_CHECKING:
    from accfort.fortran.names.scopes import DeclaringScope

_EXTENDS = Pattern("extends {parent}")
_PASS = Pattern("pass {dummy}")
_FINAL = re.compile("final", re.I)
_LENGTH_TYPE = Type(Category.INTEGER, 8)


def derived_type(scope: DeclaringScope, name: str, definition: TypeDefinition) -> DerivedType:
    parent = None
    for attribute in split(parts_of(Kind.TYPE, definition.heading)["attributes"]):
        if extends := _EXTENDS.match(attribute):
            parent = analyze_type(extends["parent"], scope).derived
    has_final = any(_FINAL.match(text.string) for _, text in definition.bindings)
    return DerivedType(
        name,
        scope.qualifier,
        lambda: _components(scope, definition, parent),
        lambda: _bindings(scope, definition),
        parent,
        has_final or bool(parent and parent.has_final),
    )


def _components(
    scope: DeclaringScope, definition: TypeDefinition, parent: DerivedType | None
) -> list[Variable]:
    components = []
    if parent is not None:
        components.append(Variable(parent.name, Type(Category.DERIVED, derived=parent)))
    for entity in Declarations(definition.components).entities.values():
        entity.attributes.discard(Attribute.SAVE)  # a default is not an initial value
        if entity.is_external:
            attributes, location = frozenset(entity.attributes), entity.location
            pointer = Variable(entity.name, kinds.PROCEDURE_TYPE, None, attributes, None, location)
            if entity.interface is not None:
                said = entity.interface, entity.procedure_attributes
                pointer.load_binding = partial(_binding, scope, *said)
            components.append(pointer)
        else:
            components.append(data_object(scope, entity))
    for component in components:
        _check_not_recursive(component, scope, definition)
        _add_nested_defaults(component)
    deferred = [component for component in components if component.type.deferred_length]
    return components + [Variable(f"_{c.name}_length", _LENGTH_TYPE) for c in deferred]


def _check_not_recursive(
    component: Variable, scope: DeclaringScope, definition: TypeDefinition
) -> None:
    """A type that is held by value is defined earlier, so that no walk over types is endless."""
    held = component.type.derived
    if held is None or component.has(Attribute.POINTER, Attribute.ALLOCATABLE):
        return
    entity = scope.declarations.entities.get(held.name)
    if entity is None or entity.type_definition is None or held.qualifier != scope.qualifier:
        return
    order = scope.specification.types
    if order.index(entity.type_definition) >= order.index(definition):
        raise CompileError(
            definition.heading.location,
            f"the type of the component '{component.name}' is not defined yet; "
            "define it earlier, or make the component a pointer",
        )


def _add_nested_defaults(component: Variable) -> None:
    """A component with no default of its own has those of its type."""
    held, stated = component.type.derived, component.load_initial
    if held is None or component.has(Attribute.POINTER, Attribute.ALLOCATABLE):
        return

    def initial() -> Constant | None:
        if (value := stated()) is not None:
            return value
        values = tuple(inner.initial for inner in held.components)
        if not any(values):
            return None
        return shaped(Constant((values,), type=component.type), component.shape)

    component.load_initial = initial


def _bindings(scope: DeclaringScope, definition: TypeDefinition) -> dict[str, Binding]:
    bindings: dict[str, Binding] = {}
    for kind, text in definition.bindings:
        if kind is Kind.GENERIC:
            parts = parts_of(kind, text)
            name = generic_name(parts["name"])
            earlier = bindings[name].specifics if name in bindings else ()
            bindings[name] = Binding(specifics=(*earlier, *map(word, split(parts["specifics"]))))
        elif kind is Kind.PROCEDURE:
            parts = parts_of(kind, text)
            for item in split(parts["entities"]):
                names = split(item, "=>") or [item]
                target = parts.get("interface") or names[-1]
                bindings[word(names[0])] = _binding(scope, target, split(parts["attributes"]))
    return bindings


def _binding(scope: DeclaringScope, target: Text, attributes: list[Text]) -> Binding:
    procedure = scope.specific(target)
    words = [word(attribute) for attribute in attributes]
    passed = None if "nopass" in words else 0
    for named in filter(None, map(_PASS.match, attributes)):
        dummies = [dummy.name for dummy in procedure.interface.dummies or ()]
        if word(named["dummy"]) not in dummies:
            raise CompileError(
                named["dummy"].location, f"'{target}' has no argument named '{named['dummy']}'"
            )
        passed = dummies.index(word(named["dummy"]))
    return Binding(procedure, passed, "non_overridable" not in words)
