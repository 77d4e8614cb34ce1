"""What is known of an array's bounds and extents before the program runs."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

from accfort.fortran.semantics.constants import integer_value, integer_values, trip_count
from accfort.fortran.semantics.expressions import (
    ArrayConstructor,
    ArrayRef,
    Binary,
    ComplexPart,
    ComponentRef,
    Constant,
    Convert,
    Expr,
    ImpliedDo,
    IntrinsicCall,
    Parentheses,
    ProcedureCall,
    Substring,
    Triplet,
    Unary,
    VariableRef,
)
from accfort.fortran.semantics.symbols import Shape, ShapeKind, Variable

Known: TypeAlias = tuple[int | None, ...]  # one entry for each dimension


def constant_extents(expr: Expr) -> tuple[int, ...] | None:
    """The extents, if all are constant; () for a scalar."""
    return None if has_shape(expr, ShapeKind.ASSUMED_RANK) else complete(known_extents(expr))


def complete(known: Known) -> tuple[int, ...] | None:
    values = tuple(value for value in known if value is not None)
    return values if len(values) == len(known) else None


def whole_variable(expr: Expr) -> Variable | None:
    """The variable or component that the expression names as a whole, bounds and all."""
    if isinstance(expr, ComponentRef) and not expr.base.rank:
        return expr.component
    return expr.variable if isinstance(expr, VariableRef) else None


def has_shape(expr: Expr, kind: ShapeKind) -> bool:
    variable = whole_variable(expr)
    return variable is not None and variable.shape is not None and variable.shape.kind is kind


def declared_extents(shape: Shape | None) -> Known:
    bounds = (
        [(integer_value(d.lower), integer_value(d.upper)) for d in shape.dimensions]
        if shape
        else []
    )
    return tuple(
        None if lower is None or upper is None else max(upper - lower + 1, 0)
        for lower, upper in bounds
    )


def declared_lower_bounds(expr: Expr) -> Known:
    """The lower bounds that subscripts count from. `lbound` gives 1 for an empty dimension."""
    if isinstance(expr, Constant):
        return expr.lower_bounds
    variable = expr.component if isinstance(expr, ComponentRef) else whole_variable(expr)
    if variable is None or variable.shape is None:
        return (1,) * expr.rank
    if variable.selector is not None and variable.selector.rank == variable.rank:
        return declared_lower_bounds(variable.selector)
    return tuple(integer_value(dimension.lower) for dimension in variable.shape.dimensions)


def known_extents(expr: Expr) -> Known:
    """Any operand of an elemental operation may tell an extent, as all must agree."""
    extents: Known = (None,) * expr.rank
    pending = [expr] if expr.rank else []
    while pending and None in extents:
        item = pending.pop()
        operands = _same_shaped(item)
        if operands is not None:
            pending.extend(o for o in operands if o is not None and o.rank)
        elif len(known := _direct_extents(item)) == expr.rank:
            extents = tuple(a if b is None else b for a, b in zip(extents, known, strict=True))
    return extents


def _same_shaped(expr: Expr) -> tuple[Expr | None, ...] | None:
    """The operands from which it takes its shape; None if it has a shape of its own."""
    match expr:
        case Binary():
            return expr.left, expr.right
        case Unary() | Convert() | Parentheses():
            return (expr.operand,)
        case Substring() | ComplexPart():
            return (expr.base,)
        case ComponentRef() if expr.component.shape is None:
            return (expr.base,)
        case ArrayRef(base=ComponentRef(base=owner)) if owner.rank:
            return (owner,)
        case VariableRef() if expr.variable.selector is not None:
            return (expr.variable.selector,)
        case IntrinsicCall() if expr.name not in _TRANSFORMATIONS:
            return expr.arguments
        case ProcedureCall() if expr.procedure.interface.elemental:
            return expr.arguments
    return None


def _direct_extents(expr: Expr) -> Known:
    match expr:
        case Constant():
            return expr.extents
        case VariableRef():
            return declared_extents(expr.variable.shape)
        case ComponentRef():
            return declared_extents(expr.component.shape)
        case ArrayRef():
            return _section_extents(expr)
        case ArrayConstructor():
            return (item_count(expr.items),)
        case IntrinsicCall():
            return _TRANSFORMATIONS[expr.name](*expr.arguments)
        case ProcedureCall() if expr.procedure.interface.result is not None:
            return declared_extents(expr.procedure.interface.result.shape)
    return ()


def _section_extents(section: ArrayRef) -> Known:
    extents: list[int | None] = []
    wholes = zip(declared_lower_bounds(section.base), known_extents(section.base), strict=True)
    for subscript, (lower, extent) in zip(section.subscripts, wholes, strict=True):
        if not isinstance(subscript, Triplet):
            extents.extend(known_extents(subscript))
            continue
        upper = None if lower is None or extent is None else lower + extent - 1
        first = integer_value(subscript.lower) if subscript.lower else lower
        last = integer_value(subscript.upper) if subscript.upper else upper
        extents.append(_trips(first, last, subscript.step))
    return tuple(extents)


def _trips(first: int | None, last: int | None, step: Expr | None) -> int | None:
    stride = integer_value(step) if step else 1
    return None if first is None or last is None or not stride else trip_count(first, last, stride)


def item_count(items: tuple[Expr | ImpliedDo, ...]) -> int | None:
    """How many elements the items of an array constructor make."""
    count = 0
    for item in items:
        if isinstance(item, ImpliedDo):
            trips = _trips(integer_value(item.first), integer_value(item.last), item.step)
            factors = complete((trips, item_count(item.items)))
        else:
            factors = constant_extents(item)
        if factors is None:
            return None
        count += math.prod(factors)
    return count


# ---- Intrinsics with an array result that are not elemental


def _reduced(array: Expr, dim: Expr | None, *_: object) -> Known:
    extents, number = known_extents(array), integer_value(dim)
    return () if number is None else extents[: number - 1] + extents[number:]


def _located(array: Expr, dim: Expr | None, *_: object) -> Known:
    return _reduced(array, dim) if dim else (array.rank,)


def _bounds(array: Expr, *_: object) -> Known:
    return () if has_shape(array, ShapeKind.ASSUMED_RANK) else (array.rank,)


def _spread(source: Expr, dim: Expr, copies: Expr) -> Known:
    extents, number, count = known_extents(source), integer_value(dim), integer_value(copies)
    if number is None:
        return ()
    return (*extents[: number - 1], count and max(count, 0), *extents[number - 1 :])


_TRANSFORMATIONS: dict[str, Callable[..., Known]] = {
    **dict.fromkeys(("sum", "product", "maxval", "minval", "iall", "iany", "iparity"), _reduced),
    **dict.fromkeys(("all", "any", "count", "parity", "norm2"), _reduced),
    **dict.fromkeys(("maxloc", "minloc"), _located),
    **dict.fromkeys(("shape", "lbound", "ubound"), _bounds),
    **dict.fromkeys(("cshift", "eoshift"), lambda array, *_: known_extents(array)),
    "findloc": lambda array, value, dim, *_: _located(array, dim),
    "matmul": lambda a, b: known_extents(a)[:-1] + known_extents(b)[1:],
    "null": lambda mold: (),
    "pack": lambda array, mask, vector: known_extents(vector) if vector else (),
    "reduce": lambda array, operation, dim, *_: _reduced(array, dim),
    "reshape": lambda source, shape, *_: tuple(integer_values(shape) or ()),
    "spread": _spread,
    "transfer": lambda source, mold, size: (integer_value(size),),
    "transpose": lambda matrix: known_extents(matrix)[::-1],
    "unpack": lambda vector, mask, field: known_extents(mask),
}
