"""Array and structure constructors, from items that have been analyzed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from accfort.diagnostics import CompileError
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.calls import Actual, is_null, place
from accfort.fortran.semantics.constants import check_size, integer_value, make_constant
from accfort.fortran.semantics.expressions import (
    ArrayConstructor,
    Constant,
    Expr,
    ImpliedDo,
    StructureConstructor,
)
from accfort.fortran.semantics.kinds import constant_length, describe
from accfort.fortran.semantics.operations import broadcast, convert
from accfort.fortran.semantics.shapes import complete, declared_extents
from accfort.fortran.semantics.symbols import (
    Attribute,
    Category,
    DerivedType,
    Shape,
    Type,
    Variable,
)
from accfort.fortran.source.text import Text


def array_constructor(items: Sequence[Expr | ImpliedDo], type: Type | None, text: Text) -> Expr:
    """`type` is that of the type-spec, if there is one."""
    if type is None:
        type = _common_type(list(leaves(items)))
    else:
        items = [_converted(item, type) for item in items]
    constants = [item for item in items if isinstance(item, Constant)]
    is_sized = type.category is not Category.CHARACTER or constant_length(type) is not None
    if len(constants) < len(items) or not is_sized:
        return ArrayConstructor(tuple(items), type=type, rank=1, text=text)
    count = sum(len(constant.elements) for constant in constants)
    check_size(count, text.location)
    return make_constant((x for c in constants for x in c.elements), type, [count], text)


def leaves(items: Sequence[Expr | ImpliedDo]) -> Iterator[Expr]:
    for item in items:
        if isinstance(item, ImpliedDo):
            yield from leaves(item.items)
        else:
            yield item


def _common_type(values: list[Expr]) -> Type:
    type = replace(values[0].type, polymorphic=False)
    for value in values:
        if not kinds.is_compatible(type, value.type, by_name=True):
            raise CompileError(
                value.location,
                f"this item is {describe(value.type)} in a constructor of {describe(type)}; "
                f"convert it, or start the constructor with '{describe(type)} ::'",
            )
    if type.category is not Category.CHARACTER:
        return type
    lengths = sorted({n for value in values if (n := constant_length(value.type)) is not None})
    if len(lengths) > 1:
        raise CompileError(
            values[0].location,
            f"the strings of this constructor have lengths {lengths[0]} and {lengths[-1]}; "
            f"start it with 'character({lengths[-1]}) ::'",
        )
    return kinds.character_type(type.kind, lengths[0] if lengths else None)


def _converted(item: Expr | ImpliedDo, type: Type) -> Expr | ImpliedDo:
    if isinstance(item, ImpliedDo):
        return replace(item, items=tuple(_converted(inner, type) for inner in item.items))
    return convert(item, type)


def structure_constructor(derived: DerivedType, actuals: Sequence[Actual], text: Text) -> Expr:
    """Values without keywords go to the inherited components first."""
    ancestors = kinds.lineage(derived)
    names = [
        component.name
        for ancestor in reversed(ancestors)
        for component in ancestor.components[ancestor.parent is not None :]
        if not component.name.startswith("_")
    ]
    if sum(actual.keyword is None for actual in actuals) > len(names):
        raise CompileError(text.location, f"too many values for the type '{derived.name}'")
    names += [a.components[0].name for a in ancestors if a.parent is not None]
    given = dict(zip(names, place(derived.name, names, actuals, text), strict=True))
    return _structure(derived, given, text)


def _structure(derived: DerivedType, given: dict[str, Expr | None], text: Text) -> Expr:
    values: list[Expr | None] = []
    for component in derived.components:
        value = given.get(component.name)
        if value is not None:
            values.append(_component_value(component, value))
        elif derived.parent is not None and not values:
            values.append(_structure(derived.parent, given, text))
        elif component.initial is None and not _may_be_left_out(component):
            raise CompileError(
                text.location, f"the component '{component.name}' of '{derived.name}' needs a value"
            )
        else:
            values.append(component.initial or _nested_defaults(component, text))
    type = Type(Category.DERIVED, derived=derived)
    constants = tuple(value for value in values if value is None or isinstance(value, Constant))
    if len(constants) == len(values):
        return Constant((constants,), type=type, text=text)
    return StructureConstructor(tuple(values), type=type, text=text)


def _nested_defaults(component: Variable, text: Text) -> Expr | None:
    """gfortran lets a component be left out if its own type's defaults make a whole value."""
    derived = component.type.derived
    if derived is None or component.has(Attribute.ALLOCATABLE, Attribute.POINTER):
        return None
    return _component_value(component, _structure(derived, {}, text))


def _may_be_left_out(component: Variable) -> bool:
    """A pointer's default, `null()`, cannot be told from no default."""
    return (
        component.has(Attribute.ALLOCATABLE, Attribute.POINTER)
        or component.name.startswith("_")
        or component.type.category is Category.PROCEDURE
        or (
            component.type.derived is not None
            and all(c.initial or _may_be_left_out(c) for c in component.type.derived.components)
        )
    )


def _component_value(component: Variable, value: Expr) -> Expr | None:
    if is_null(value):
        return None
    if component.has(Attribute.POINTER) or component.type.category is Category.PROCEDURE:
        return value
    if value.rank not in (0, component.rank):
        raise CompileError(
            value.location,
            f"the component '{component.name}' has rank {component.rank}, not {value.rank}",
        )
    value = convert(value, component.type)
    return shaped(value, component.shape) if isinstance(value, Constant) else value


def shaped(value: Constant, shape: Shape | None) -> Constant:
    """The value of a variable of this shape. Bounds that are not constant are the value's."""
    dimensions = shape.dimensions if shape else ()
    extents = complete(declared_extents(shape))
    if extents is None:
        if value.rank != len(dimensions):
            raise CompileError(
                value.location,
                f"this value must have rank {len(dimensions)}, as its variable's shape is unknown",
            )
        extents = value.extents
    lower_bounds = (integer_value(dimension.lower) for dimension in dimensions)
    return broadcast(value, extents, tuple(1 if b is None else b for b in lower_bounds))
