"""Makes the symbol of a variable, named constant or component from its declarations."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from typing import TYPE_CHECKING

from accfort.diagnostics import CompileError, Location
from accfort.fortran.names.analysis import analyze, analyze_type, initial_value, integer_constant
from accfort.fortran.names.data_statements import data_value
from accfort.fortran.names.declarations import Entity
from accfort.fortran.names.implicit_typing import names_in
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.constants import integer_value
from accfort.fortran.semantics.expressions import Constant, Expr
from accfort.fortran.semantics.operands import default_integer, integer_literal, integer_scalar
from accfort.fortran.semantics.symbols import (
    Attribute,
    Category,
    CommonBlock,
    Dimension,
    Scope,
    Shape,
    ShapeKind,
    Type,
    Variable,
)
from accfort.fortran.source.patterns import Pattern, split, word
from accfort.fortran.source.text import NO_TEXT, Text

if TYPE_CHECKING:
    from accfort.fortran.names.scopes import DeclaringScope

_BIND = Pattern("c(?: , name = @name)?")
_ENUMERATOR_TYPE = Type(Category.INTEGER, 4)
_ADDRESS_TYPE = Type(Category.INTEGER, 8)
_NEVER_SAVED = (Attribute.DUMMY, Attribute.RESULT, Attribute.PARAMETER, Attribute.CRAY_POINTEE)


def declared_variable(scope: DeclaringScope, entity: Entity) -> Variable:
    declarations = scope.declarations
    variable = data_object(scope, entity)
    variable.scope, variable.module, variable.declare = scope, scope.module, entity.declare
    variable.bind_name = bind_name(entity.bind, entity.name, scope)
    if entity.common is not None:
        variable.common = scope.common_block(entity.common)
        variable.declare = (
            entity.declare
            or declarations.commons[entity.common].declare
            or scope.owner.file.declared_commons.get(entity.common)
        )
    if leader := declarations.storage_leader(entity.name):
        variable.equivalence = f"{scope.qualifier}:{leader}"
        for name, common in declarations.commons.items():
            if leader in map(declarations.storage_leader, common.members):
                variable.overlays = scope.common_block(name)
    if entity.cray_pointer is not None:
        pointer = scope.lookup(entity.cray_pointer)
        variable.cray_pointer = pointer if isinstance(pointer, Variable) else None
    if declarations.saves_all and _can_be_saved(variable):
        variable.attributes |= {Attribute.SAVE}
    if variable.has(Attribute.PARAMETER):
        variable.attributes -= {Attribute.SAVE}
        variable.declare = None
    return variable


def data_object(scope: DeclaringScope, entity: Entity) -> Variable:
    """What variables and components have in common."""
    variable = Variable(
        entity.name,
        entity_type(scope, entity),
        _shape(scope, entity),
        frozenset(entity.attributes),
        entity.intent,
        entity.location,
        lambda: _initial(scope, entity, variable),
        cuda=None if Attribute.PARAMETER in entity.attributes else entity.cuda,
        ignores=entity.ignores,
    )
    shape = variable.shape
    if shape and shape.kind is ShapeKind.ASSUMED_SIZE and variable.has(Attribute.PARAMETER):
        variable.shape = _implied_shape(variable, shape)
    return variable


def entity_type(scope: DeclaringScope, entity: Entity) -> Type:
    if entity.increment is not None:
        if scope.dialect.short_enums:
            raise CompileError(
                entity.location,
                f"'-fshort-enums' changes the kind of '{entity.name}', which a directive needs; "
                "make it an integer constant, or leave that option out",
            )
        return _ENUMERATOR_TYPE
    if entity.type is not None:
        type: Type | None = analyze_type(entity.type, scope)
    else:
        type = _ADDRESS_TYPE if entity.is_cray_pointer else scope.implicit_type(entity.name)
    if type is None:
        raise undeclared(scope, entity.name, entity.location)
    if entity.length is None or type.category is not Category.CHARACTER:
        return type
    length, prefix = entity.length, "character*"
    starred = Text(prefix + length.string, length.origins, length.offset - len(prefix))
    return replace(analyze_type(starred, scope), kind=type.kind)


def undeclared(scope: DeclaringScope, name: str, location: Location) -> CompileError:
    known = [e.name for e in scope.declarations.entities.values() if e.type and e.name != name]
    close = get_close_matches(name, known, n=1, cutoff=0.8)
    advice = f"did you mean '{close[0]}'?" if close else "declare it, or 'use' its module"
    return CompileError(location, f"'{name}' has no type under 'implicit none'; {advice}")


# bounds := .. | [lower:] (upper | *), ... | [lower]:, ...
def _shape(scope: Scope, entity: Entity) -> Shape | None:
    if entity.dimensions is None:
        return None
    if word(entity.dimensions) == "..":
        return Shape(ShapeKind.ASSUMED_RANK, ())
    specs = [split(spec, ":") or [spec] for spec in split(entity.dimensions)]
    if not entity.attributes.isdisjoint((Attribute.ALLOCATABLE, Attribute.POINTER)):
        return Shape(ShapeKind.DEFERRED, (Dimension(None, None),) * len(specs))
    one = integer_literal(1, default_integer(scope.dialect))
    dimensions = tuple(
        Dimension((_bound(spec[0], scope) if spec[1:] else None) or one, _bound(spec[-1], scope))
        for spec in specs
    )
    last = specs[-1][-1].string if specs else ""
    kind = {"": ShapeKind.ASSUMED_SHAPE, "*": ShapeKind.ASSUMED_SIZE}.get(last, ShapeKind.EXPLICIT)
    return Shape(kind, dimensions)


def _bound(text: Text, scope: Scope) -> Expr | None:
    return None if text.string in ("", "*") else integer_scalar(analyze(text, scope), "a bound")


def _implied_shape(constant: Variable, declared: Shape) -> Shape:
    value = constant.initial
    if value is None or value.rank != constant.rank:
        return declared
    dimensions = (
        Dimension(dimension.lower, integer_literal(lower + extent - 1, dimension.lower.type))
        for dimension, lower, extent in zip(
            declared.dimensions, value.lower_bounds, value.extents, strict=True
        )
        if dimension.lower
    )
    return Shape(ShapeKind.EXPLICIT, tuple(dimensions))


def _initial(scope: DeclaringScope, entity: Entity, variable: Variable) -> Constant | None:
    if entity.increment is not None:
        base = integer_constant(entity.value, scope) if entity.value else 0
        return integer_literal(base + entity.increment, variable.type)
    if entity.value is not None:
        _settle_constants(scope, entity)
        return initial_value(entity.value, scope, variable.type, variable.shape)
    if entity.target is not None and not entity.is_external:
        raise CompileError(
            entity.target.location,
            f"device code cannot give '{entity.name}' an initial target; "
            "start it as null(), and assign it",
        )
    if entity.data and not variable.has(Attribute.POINTER):
        return data_value(variable, entity.data, scope)
    return None


def _settle_constants(scope: DeclaringScope, entity: Entity) -> None:
    """Works out the constants that a value names, deepest first.

    A long chain of them, each defined by the one before, would otherwise exhaust the stack.
    """
    entities, settled = scope.declarations.entities, scope.settled_constants
    settled.add(entity.name)
    path = [(entity, names_in(entity.value or NO_TEXT))]
    while path:
        name = next(path[-1][1], None)
        if name is None:
            done = path.pop()[0]
            # An error shows again if the value turns out to be needed.
            with suppress(CompileError):
                if path and isinstance(symbol := scope.local_symbol(done.name), Variable):
                    _ = symbol.initial
        elif name in entities and name not in settled:
            settled.add(name)
            inner = entities[name]
            if inner.value and Attribute.PARAMETER in inner.attributes:
                path.append((inner, names_in(inner.value)))


def _can_be_saved(variable: Variable) -> bool:
    """A `save` with no list leaves out what takes its size from each call."""
    shape, type = variable.shape, variable.type
    bounds = [b for d in (shape.dimensions if shape else ()) for b in (d.lower, d.upper) if b]
    return (
        not variable.has(*_NEVER_SAVED)
        and variable.common is None
        and all(integer_value(bound) is not None for bound in bounds)
        and (type.length is None or kinds.constant_length(type) is not None)
    )


def common_block(scope: DeclaringScope, name: str) -> CommonBlock:
    common = scope.declarations.commons[name]

    def members() -> list[Variable]:
        return [m for m in map(scope.local_symbol, common.members) if isinstance(m, Variable)]

    return CommonBlock(name, members, bind_name(common.bind, name, scope))


def bind_name(bind: Text | None, name: str, scope: Scope) -> str | None:
    """The linker's name that `bind(...)` gives. With `name=""` there is none."""
    parts = _BIND.match(bind) if bind else None
    if parts is None:
        return None
    if (given := parts.get("name")) is None:
        return name
    return str(initial_value(given, scope, Type(Category.CHARACTER, 1), None).value).strip() or None
