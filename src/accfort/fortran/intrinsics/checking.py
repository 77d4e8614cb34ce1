"""Checks a call against its row in the table of intrinsics, types it, and tries to fold it."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

from accfort.diagnostics import CompileError
from accfort.fortran.intrinsics.fold_arrays import fold_transformational
from accfort.fortran.intrinsics.fold_elemental import fold_elemental
from accfort.fortran.intrinsics.fold_inquiries import fold_inquiry
from accfort.fortran.intrinsics.results import Arguments
from accfort.fortran.intrinsics.table import INTRINSICS, Class, Dummy, Intrinsic
from accfort.fortran.semantics import kinds, operations
from accfort.fortran.semantics.calls import Actual, place
from accfort.fortran.semantics.constants import Boz, integer_value
from accfort.fortran.semantics.expressions import Constant, Expr, IntrinsicCall
from accfort.fortran.semantics.kinds import describe
from accfort.fortran.semantics.operations import conforming_rank, convert
from accfort.fortran.semantics.shapes import has_shape
from accfort.fortran.semantics.symbols import Category, ShapeKind, Type
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.text import Text

_WITH_TWO_ARGUMENTS = {"atan": "atan2", "atand": "atan2d", "atanpi": "atan2pi"}
# GNU's `and`, `or` and `xor`: the intrinsic that each is on integers, and the operator on logicals.
_BITWISE = {"and": ("iand", ".and."), "or": ("ior", ".or."), "xor": ("ieor", ".neqv.")}
_RANKS = {"0": "a scalar", "1": "a vector", "+": "an array"}


def call_intrinsic(row: Intrinsic, actuals: Sequence[Actual], dialect: Dialect, text: Text) -> Expr:
    if len(actuals) == 2 and row.name in _WITH_TWO_ARGUMENTS:
        row = INTRINSICS[_WITH_TWO_ARGUMENTS[row.name]]
    values = _checked_arguments(row, actuals, text)
    _make_agree(row, values)
    call = Arguments(values, dialect)
    type = row.type(call)
    if row.is_conversion:
        return _conversion(call, type, text)
    if row.name in _BITWISE:
        name, operator = _BITWISE[row.name]
        if logical := operations.binary(operator, call["i"], call["j"], dialect, text):
            return logical
        row = INTRINSICS[name]
    generic = INTRINSICS[row.generic] if row.generic else row
    arguments = tuple(value for keyword, value in values.items() if keyword != "kind")
    rank = conforming_rank(arguments, text) if row.class_ is Class.ELEMENTAL else row.rank(call)
    _check_dim(row, call, rank)
    expr = IntrinsicCall(generic.name, arguments, type=generic.type(call), rank=rank, text=text)
    result = fold(expr, dialect) or expr
    return result if generic is row else convert(result, type)


def fold(call: IntrinsicCall, dialect: Dialect) -> Constant | None:
    if INTRINSICS[call.name].class_ is Class.ELEMENTAL:
        return fold_elemental(call)
    return fold_inquiry(call) or fold_transformational(call, dialect)


def _checked_arguments(
    row: Intrinsic, actuals: Sequence[Actual], text: Text
) -> dict[str, Expr | None]:
    dummies = list(row.dummies)
    if row.variadic:
        dummies += [dummies[-1]._replace(keyword=f"a{n}") for n in range(3, len(actuals) + 1)]
    if _leaves_out_dim(dummies, actuals):
        order = [dummy.keyword for dummy in dummies if dummy.keyword != "dim"]
    else:
        order = [dummy.keyword for dummy in dummies]
    placed = dict(zip(order, place(row.name, order, actuals, text), strict=True))
    values = {dummy.keyword: placed.get(dummy.keyword) for dummy in dummies}
    for dummy in dummies:
        value = values[dummy.keyword]
        problem = _mismatch(dummy, value)
        if problem is not None:
            raise CompileError(
                (value.text if value else text).location,
                f"the argument '{dummy.keyword}' of '{row.name}' {problem}",
            )
    return values


def _leaves_out_dim(dummies: list[Dummy], actuals: Sequence[Actual]) -> bool:
    """Whether the call has the form `sum(array, mask)`."""
    return any(
        dummy.keyword == "dim"
        and following.keyword == "mask"
        and actual.keyword is None
        and actual.value.type.category is Category.LOGICAL
        for dummy, following, actual in zip(dummies, dummies[1:], actuals, strict=False)
    ) and not any(actual.keyword == "dim" for actual in actuals)


def _mismatch(dummy: Dummy, value: Expr | None) -> str | None:
    if value is None:
        return None if dummy.optional else "is missing"
    if dummy.categories and value.type.category not in dummy.categories:
        wanted = " or ".join(category.name.lower() for category in dummy.categories)
        return f"must be {wanted}, not {describe(value.type)}"
    if dummy.rank == "+":
        fits = value.rank > 0 or has_shape(value, ShapeKind.ASSUMED_RANK)
    else:
        fits = not dummy.rank or value.rank == int(dummy.rank)
    return None if fits else f"must be {_RANKS[dummy.rank]}"


def _check_dim(row: Intrinsic, call: Arguments, result_rank: int) -> None:
    dim = integer_value(call.values.get("dim"))
    if dim is not None and not has_shape(call.first, ShapeKind.ASSUMED_RANK):
        highest = max(call.first.rank, result_rank)
        if not 1 <= dim <= highest:
            raise CompileError(
                call["dim"].location,
                f"'dim' of '{row.name}' must be from 1 to {highest}, not {dim}",
            )


def _make_agree(row: Intrinsic, values: dict[str, Expr | None]) -> None:
    """Kinds may differ, as a GNU extension, and then the largest wins."""
    keywords = list(values) if row.variadic else row.agreeing
    given = {keyword: value for keyword in keywords if (value := values[keyword]) is not None}
    typed = [value for value in given.values() if not isinstance(value, Boz)]
    if not typed:
        return
    first = typed[0].type
    mixes = row.class_ is Class.TRANSFORMATIONAL and first.category in kinds.NUMERIC
    takes_bits = first.category in (Category.INTEGER, Category.REAL)
    for value in typed if takes_bits else given.values():
        if value.type.category not in (kinds.NUMERIC if mixes else (first.category,)):
            raise CompileError(
                value.location,
                f"the arguments of '{row.name}' must have one type, "
                f"not {describe(first)} and {describe(value.type)}",
            )
    if first.category in (*kinds.NUMERIC, Category.LOGICAL):
        type = functools.reduce(kinds.common_type, (value.type for value in typed))
        values.update({keyword: convert(value, type) for keyword, value in given.items()})


def _conversion(call: Arguments, type: Type, text: Text) -> Expr:
    operand = call.first
    if call.has("y"):
        if operand.type.category is Category.COMPLEX:
            raise CompileError(call["y"].location, "a complex 'x' leaves no room for 'y'")
        parts = tuple(convert(call[key], Type(Category.REAL, type.kind)) for key in ("x", "y"))
        pair = IntrinsicCall(
            "cmplx", parts, type=type, rank=conforming_rank(parts, text), text=text
        )
        return fold_elemental(pair) or pair
    converted = convert(operand, type)
    if converted is not operand:
        return replace(converted, text=text)
    # The result is a value, so as an argument it must not be taken for the variable.
    return operations.parenthesize(operand, text)
