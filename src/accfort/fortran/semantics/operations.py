"""Conversions and intrinsic operators: their types, and their values on constants."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from accfort.diagnostics import CompileError
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.arithmetic import fit, from_bytes, operate, wrap
from accfort.fortran.semantics.constants import Boz, check_size, make_constant, map_elements
from accfort.fortran.semantics.expressions import (
    Binary,
    Constant,
    Convert,
    Expr,
    Parentheses,
    Unary,
)
from accfort.fortran.semantics.kinds import NUMERIC, constant_length, describe
from accfort.fortran.semantics.symbols import Category, Type
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.text import Text

_ARITHMETIC = ("+", "-", "*", "/", "**")
_EQUALITIES = ("==", "/=")
_ORDERINGS = ("<", "<=", ">", ">=")
_CONNECTIVES = (".and.", ".or.", ".eqv.", ".neqv.")
_TRUTH_VALUED = (Category.INTEGER, Category.LOGICAL)  # gfortran assigns either to the other


def convert(value: Expr, type: Type) -> Expr:
    """The value as assignment to a variable of this type converts it.

    Only a constant's character length is changed.
    """
    source = value.type
    if isinstance(value, Boz) and type.category in (Category.INTEGER, Category.REAL):
        return _bit_pattern(value, type)
    if type.category in (Category.DERIVED, Category.ASSUMED):
        if kinds.is_compatible(type, source, by_name=True):
            return value
    elif is_convertible(source, type):
        is_same = (source.category, source.kind) == (type.category, type.kind)
        if isinstance(value, Constant):
            if is_same and constant_length(type) in (None, constant_length(source)):
                return value
            folded = map_elements(
                lambda x: fit(x, type), [value], kinds.value_type(type), value.text
            )
            if folded is not None:
                return folded
        if is_same:
            return value
        if type.category is Category.CHARACTER:
            type = kinds.character_type(type.kind, constant_length(source))
        return Convert(value, type=type, rank=value.rank, text=value.text)
    raise CompileError(value.location, f"cannot convert {describe(source)} to {describe(type)}")


def is_convertible(source: Type, target: Type) -> bool:
    """Whether assignment converts between these intrinsic types."""
    return any(
        source.category in family and target.category in family
        for family in (NUMERIC, _TRUTH_VALUED, (Category.CHARACTER,))
    )


def _bit_pattern(value: Boz, type: Type) -> Constant:
    assert isinstance(value.value, int)
    bits = wrap(value.value, type.kind)
    if type.category is Category.INTEGER:
        return make_constant([bits], type, text=value.text)
    if type.kind > 8:
        raise CompileError(value.location, f"a BOZ constant as {describe(type)} is not supported")
    data = bits.to_bytes(type.kind, "little", signed=True)
    return make_constant([from_bytes(data, type)], type, text=value.text)


def broadcast(value: Constant, extents: tuple[int, ...], lower_bounds: tuple[int, ...]) -> Constant:
    """A scalar, or an array of these extents, as the value of an array with these bounds."""
    elements = value.elements
    if not value.rank:
        check_size(math.prod(extents), value.location)
        elements *= math.prod(extents)
    elif value.extents != extents:
        wanted = f"one of shape {list(extents)}" if extents else "a scalar"
        raise CompileError(
            value.location, f"this value has shape {list(value.extents)}, where {wanted} is needed"
        )
    return Constant(
        elements, extents, lower_bounds, type=value.type, rank=len(extents), text=value.text
    )


def parenthesize(operand: Expr, text: Text) -> Expr:
    if isinstance(operand, Constant):
        return replace(operand, lower_bounds=(1,) * operand.rank, text=text)
    return Parentheses(operand, type=operand.type, rank=operand.rank, text=text)


def conforming_rank(operands: Iterable[Expr | None], text: Text) -> int:
    """The rank of an elemental operation on these."""
    ranks = sorted({operand.rank for operand in operands if operand is not None} - {0})
    if len(ranks) > 1:
        raise CompileError(
            text.location, f"arrays of ranks {ranks[0]} and {ranks[1]} do not conform"
        )
    return ranks[0] if ranks else 0


def unary(operator: str, operand: Expr, text: Text) -> Expr | None:
    """None if no intrinsic operator takes this operand."""
    type = operand.type
    if not (
        (operator in ("+", "-") and type.category in NUMERIC)
        or (operator == ".not." and type.category is Category.LOGICAL)
    ):
        return None
    if operator == "+":
        return parenthesize(operand, text)

    def fold(value: Any) -> Any:
        return fit(-value, type) if operator == "-" else not value

    folded = map_elements(fold, [operand], type, text) if isinstance(operand, Constant) else None
    return folded or Unary(operator, operand, type=type, rank=operand.rank, text=text)


def binary(operator: str, left: Expr, right: Expr, dialect: Dialect, text: Text) -> Expr | None:
    """None if no intrinsic operator takes these operands."""
    if not _takes(operator, left.type, right.type):
        return None
    if left.rank and right.rank and left.rank != right.rank:
        return None
    type = left.type
    if operator == "//":
        first, second = constant_length(left.type), constant_length(right.type)
        length = None if first is None or second is None else first + second
        type = kinds.character_type(type.kind, length)
    elif type.category is not Category.CHARACTER and not _is_integer_power(operator, left, right):
        type = kinds.common_type(left.type, right.type)
        left, right = _widen(left, type), _widen(right, type)
    if operator in _EQUALITIES or operator in _ORDERINGS:
        type = kinds.default_type(Category.LOGICAL, dialect)
    if isinstance(left, Constant) and isinstance(right, Constant):
        folded = map_elements(lambda a, b: operate(operator, a, b, type), [left, right], type, text)
        if folded is not None:
            return folded
    return Binary(operator, left, right, type=type, rank=left.rank or right.rank, text=text)


def _widen(operand: Expr, type: Type) -> Expr:
    if isinstance(operand, Boz):
        operand = make_constant(operand.elements, operand.type, text=operand.text)
    return operand if operand.type == type else convert(operand, type)


def _is_integer_power(operator: str, left: Expr, right: Expr) -> bool:
    return (
        operator == "**"
        and left.type.category is not Category.INTEGER
        and right.type.category is Category.INTEGER
    )


def _takes(operator: str, left: Type, right: Type) -> bool:
    if left.category in NUMERIC and right.category in NUMERIC:
        if operator in _ORDERINGS:
            return Category.COMPLEX not in (left.category, right.category)
        return operator in _ARITHMETIC or operator in _EQUALITIES
    if left.category is Category.CHARACTER and left == right:
        return operator in ("//", *_EQUALITIES, *_ORDERINGS)
    return left.category is right.category is Category.LOGICAL and operator in _CONNECTIVES
