"""The answers to inquiries about types and shapes, which need no argument's value."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.arithmetic import UNFOLDABLE, fit
from accfort.fortran.semantics.constants import integer_value, make_constant
from accfort.fortran.semantics.expressions import Constant, Expr, IntrinsicCall
from accfort.fortran.semantics.kinds import INTEGER_RANGES, REAL_MODELS
from accfort.fortran.semantics.shapes import (
    Known,
    complete,
    constant_extents,
    declared_lower_bounds,
    has_shape,
    known_extents,
    whole_variable,
)
from accfort.fortran.semantics.symbols import Category, ShapeKind, Type


def fold_inquiry(call: IntrinsicCall) -> Constant | None:
    subject = call.arguments[0] if call.arguments else None
    if subject is None:
        return None
    try:
        if call.name in _OF_TYPE:
            answer = _OF_TYPE[call.name](subject.type)
        elif call.name in _OF_SHAPE and not has_shape(subject, ShapeKind.ASSUMED_RANK):
            answer = _OF_SHAPE[call.name](*call.arguments)
        else:
            return None
        if answer is None:
            return None
        values, extents = (answer, [len(answer)]) if call.rank else ([answer], [])
        return make_constant((fit(x, call.type) for x in values), call.type, extents, call.text)
    except UNFOLDABLE:
        return None


def huge(type: Type) -> int | float:
    if type.category is Category.INTEGER:
        return (1 << (8 * type.kind - 1)) - 1
    model = REAL_MODELS[type.kind]
    return math.ldexp(1 - 2.0**-model.digits, model.max_exponent)


def _is_integer(type: Type) -> bool:
    return type.category is Category.INTEGER


_OF_TYPE: dict[str, Callable[[Type], Any]] = {
    "kind": lambda t: t.kind,
    "huge": huge,
    "tiny": lambda t: math.ldexp(0.5, REAL_MODELS[t.kind].min_exponent) or None,
    "epsilon": lambda t: math.ldexp(2.0, -REAL_MODELS[t.kind].digits),
    "digits": lambda t: 8 * t.kind - 1 if _is_integer(t) else REAL_MODELS[t.kind].digits,
    "radix": lambda t: 2,
    "precision": lambda t: REAL_MODELS[t.kind].precision,
    "range": lambda t: INTEGER_RANGES[t.kind] if _is_integer(t) else REAL_MODELS[t.kind].range,
    "minexponent": lambda t: REAL_MODELS[t.kind].min_exponent,
    "maxexponent": lambda t: REAL_MODELS[t.kind].max_exponent,
    "bit_size": lambda t: 8 * t.kind,
    "storage_size": lambda t: (size := kinds.storage_size(t)) and 8 * size,
    "len": kinds.constant_length,
    "new_line": lambda t: "\n",
}


def _select(known: Known, dim: Expr | None) -> tuple[int, ...] | int | None:
    if dim is None:
        return complete(known)
    number = integer_value(dim)
    return None if number is None else known[number - 1]


def _size(array: Expr, dim: Expr | None) -> int | None:
    extents = _select(known_extents(array), dim)
    return math.prod(extents) if isinstance(extents, tuple) else extents


def _bytes(value: Expr) -> int | None:
    size, extents = kinds.storage_size(value.type), constant_extents(value)
    return None if size is None or extents is None else size * math.prod(extents)


def _lower_bounds(array: Expr) -> Known:
    """An empty dimension starts at 1, so another lower bound is known only with its extent."""
    variable = whole_variable(array)
    if variable is not None and variable.selector is not None:
        return _lower_bounds(variable.selector)
    if variable is None and not isinstance(array, Constant):
        return (1,) * array.rank
    return tuple(
        1 if lower == 1 or extent == 0 else None if extent is None else lower
        for lower, extent in zip(declared_lower_bounds(array), known_extents(array), strict=True)
    )


def _upper_bounds(array: Expr) -> Known:
    return tuple(
        None if lower is None or extent is None else lower + extent - 1
        for lower, extent in zip(_lower_bounds(array), known_extents(array), strict=True)
    )


_OF_SHAPE: dict[str, Callable[..., Any]] = {
    "rank": lambda a: a.rank,
    "size": _size,
    "shape": constant_extents,
    "lbound": lambda array, dim: _select(_lower_bounds(array), dim),
    "ubound": lambda array, dim: _select(_upper_bounds(array), dim),
    "sizeof": _bytes,
    "c_sizeof": _bytes,
}
