"""Intrinsics that reduce an array, whole or along a dimension."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from accfort.fortran.semantics.expressions import Expr, IntrinsicCall
from accfort.fortran.semantics.symbols import Category
from accfort.ir.analysis.sums import ROUNDED_STEPS
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import arith
from accfort.ir.types import I1, Float, Integer, Logical, Type
from accfort.lower.expressions import conformance, operands, operators
from accfort.lower.expressions.operands import elementwise, single
from accfort.lower.frame import Frame
from accfort.lower.intrinsics import optionals
from accfort.lower.intrinsics.axes import Axis
from accfort.lower.operand import Operand
from accfort.lower.types import unsupported

# Reduces all of an array under a mask. The flag says whether `kernels` may share out the loop.
Reducer: TypeAlias = Callable[[Operand, Operand | None, bool], Value]

_HUGE = {32: 3.4028234663852886e38, 64: 1.7976931348623157e308}
# The operator of each, and its identity.
_FOLDS = {
    "sum": ("+", 0), "count": ("+", 0), "product": ("*", 1), "all": ("andi", 1), "any": ("ori", 0),
    "parity": ("xori", 0), "iall": ("andi", -1), "iany": ("ori", 0), "iparity": ("xori", 0),
}  # fmt: skip


def _mask_of(
    frame: Frame, call: IntrinsicCall, array: Operand, mask: Expr | None
) -> Operand | None:
    chosen = optionals.mask(frame, mask)
    conformance.arguments_agree(frame, call.name, [call.arguments[0], mask], [array, chosen])
    return chosen


def _along(
    frame: Frame,
    call: IntrinsicCall,
    array: Operand,
    dim: Expr | None,
    mask: Expr | None,
    reduce: Reducer,
) -> Operand:
    chosen = _mask_of(frame, call, array, mask)
    if dim is None or len(array.extents) == 1:
        return single(reduce(array, chosen, True))
    axis = Axis(frame, dim, len(array.extents))

    def at(indices: Sequence[Value]) -> Value:
        def row(whole: Operand) -> Operand:
            def element(index: Sequence[Value]) -> Value:
                return whole.element(axis.inserted(indices, index[0]))

            return Operand([axis.of(array.extents)], element)

        return reduce(row(array), chosen and row(chosen), False)

    reads = array.shuffled_reads() + (chosen.shuffled_reads() if chosen else [])
    return Operand(axis.removed(array.extents), at, reads)


@contextmanager
def _visit(
    frame: Frame, array: Operand, mask: Operand | None, shared: bool
) -> Iterator[list[Value]]:
    builder = frame.builder
    loops = frame.each(array.extents, independent=False) if shared else builder.loops(array.extents)
    with loops as indices, builder.scope():
        with builder.when(mask.element(indices) if mask else builder.constant(1, I1)):
            yield indices


def _step(builder: Builder, operator: str, partial: Value, term: Value) -> Value:
    """A real sum keeps its order, as in gfortran, so that no stride or vector changes its bits."""
    if operator in ("+", "*"):
        result = operators.binary(builder, operator, partial, term)
    else:
        result = builder.binary(operator, partial, term)
    if isinstance(result, arith.Binary) and result is not term:
        if result.mnemonic not in ROUNDED_STEPS:
            result.free_order()
    return result


def _folder(frame: Frame, operator: str, identity: float, type: Type) -> Reducer:
    builder = frame.builder
    held = Logical(4) if type == I1 else type

    def reduce(array: Operand, mask: Operand | None, shared: bool) -> Value:
        accumulator = builder.temporary(builder.constant(identity, held))
        with _visit(frame, array, mask, shared) as indices:
            term = builder.convert(array.at(indices), type)
            operands.write(
                builder,
                _step(builder, operator, operands.read(builder, accumulator), term),
                accumulator,
            )
        return operands.read(builder, accumulator)

    return reduce


def _fold(
    frame: Frame, call: IntrinsicCall, array: Expr, dim: Expr | None, mask: Expr | None = None
) -> Operand:
    reduce = _folder(frame, *_FOLDS[call.name], frame.types.value(call.type))
    return _along(frame, call, frame.evaluate(array), dim, mask, reduce)


def _extreme_value(
    frame: Frame, call: IntrinsicCall, array: Expr, dim: Expr | None, mask: Expr | None
) -> Operand:
    builder, type = frame.builder, frame.types.value(call.type)
    is_max = call.name == "maxval"
    if isinstance(type, Integer):
        least = (1 << type.bits - 1) - (not is_max)  # for a maximum it wraps round
        reduce = _folder(frame, "maxsi" if is_max else "minsi", least, type)
        return _along(frame, call, frame.evaluate(array), dim, mask, reduce)
    if not isinstance(type, Float):
        raise unsupported(call.location, f"'{call.name}' of strings", "write a loop")
    sign = -1 if is_max else 1
    fold = _folder(frame, "maxnumf" if is_max else "minnumf", sign * math.inf, type)

    def finite(values: Operand, chosen: Operand | None, shared: bool) -> Value:
        """With no element the answer is huge(), and with only NaNs it is one of those."""
        result = builder.temporary(fold(values, chosen, shared))
        with builder.when(builder.compare("eq", builder.load(result), sign * math.inf)):
            builder.store(builder.constant(sign * _HUGE[type.bits], type), result)
            with _visit(frame, values, chosen, False) as indices:
                so_far = builder.load(result)
                is_found = builder.compare("eq", so_far, sign * math.inf)
                builder.store(builder.select(is_found, so_far, values.at(indices)), result)
        return builder.load(result)

    return _along(frame, call, frame.evaluate(array), dim, mask, finite)


def _norm2(frame: Frame, call: IntrinsicCall, x: Expr, dim: Expr | None) -> Operand:
    """Scaled by the largest element, so that no square overflows."""
    builder, type = frame.builder, frame.types.value(call.type)

    def reduce(array: Operand, mask: Operand | None, shared: bool) -> Value:
        sizes = elementwise(lambda value: builder.math("absf", value), array)
        largest = _folder(frame, "maxnumf", 0, type)(sizes, None, shared)
        is_plain = builder.either(
            builder.compare("eq", largest, 0), builder.compare("eq", largest, math.inf)
        )
        scale = builder.select(is_plain, 1, largest)
        scaled = elementwise(lambda value: builder.divide(value, scale), array)
        squares = elementwise(lambda value: builder.times(value, value), scaled)
        sum_of_squares = _folder(frame, "+", 0, type)(squares, None, shared)
        return builder.times(scale, builder.math("sqrt", sum_of_squares))

    return _along(frame, call, frame.evaluate(x), dim, None, reduce)


def _inner_product(frame: Frame, call: Expr, left: Operand, right: Operand, shared: bool) -> Value:
    builder, type = frame.builder, frame.types.value(call.type)
    times, plus = (".and.", "ori") if type == I1 else ("*", "+")
    terms = elementwise(lambda a, b: operators.binary(builder, times, a, b), left, right)
    return _folder(frame, plus, 0, type)(terms, None, shared)


def _dot_product(frame: Frame, call: IntrinsicCall, a: Expr, b: Expr) -> Operand:
    builder = frame.builder
    left, right = frame.evaluate(a), frame.evaluate(b)
    conformance.same_shapes(frame, "the arguments of 'dot_product'", left, right)
    if call.type.category is Category.COMPLEX:

        def conjugate(z: Value) -> Value:
            real, imaginary = builder.parts(z)
            return builder.complex(real, builder.math("negf", imaginary))

        left = elementwise(conjugate, left)
    return single(_inner_product(frame, call, left, right, True))


def _matmul(frame: Frame, call: IntrinsicCall, a: Expr, b: Expr) -> Operand:
    """Each operand is read many times, and so is the result in a chain, so all lie in memory."""
    builder = frame.builder
    left, right = (operands.in_memory(builder, operands.stored_value(frame, e)) for e in (a, b))
    conformance.same_extents(
        frame, "a row and a column of 'matmul'", left.extents[-1:], right.extents[:1]
    )
    inner = operands.common_extents(
        [Operand(left.extents[-1:], left.at), Operand(right.extents[:1], right.at)]
    )

    def at(indices: Sequence[Value]) -> Value:
        rows, columns = indices[: a.rank - 1], indices[a.rank - 1 :]
        row = Operand(inner, lambda k: left.at([*rows, *k]))
        column = Operand(inner, lambda k: right.at([*k, *columns]))
        return _inner_product(frame, call, row, column, False)

    product = Operand(left.extents[:-1] + right.extents[1:], at)
    return operands.in_memory(
        builder, operands.copied(frame, product, frame.types.element(call.type))
    )


def _locate(
    frame: Frame,
    call: IntrinsicCall,
    array: Operand,
    dim: Expr | None,
    mask: Expr | None,
    search: Callable[[Value], Callable[[Value, Value], Value]],
    back: Expr | None,
) -> Operand:
    """`search(back)` gives the test of whether a value beats what was found, if anything was."""
    builder, type = frame.builder, frame.types.value(call.type)
    is_back = optionals.or_else(frame, back, single(builder.constant(0, I1))).value

    def positions(values: Operand, chosen: Operand | None) -> list[Value]:
        found = [builder.temporary(builder.constant(0)) for _ in values.extents]
        beats = search(is_back)
        with _visit(frame, values, chosen, False) as indices:
            is_first = builder.compare("eq", builder.load(found[0]), 0)
            with builder.when(beats(values.at(indices), is_first)):
                for subscript, index in zip(found, indices, strict=True):
                    builder.store(builder.plus(index, 1), subscript)
        return [builder.convert(builder.load(subscript), type) for subscript in found]

    if dim is None:
        return operands.vector(builder, positions(array, _mask_of(frame, call, array, mask)))
    return _along(
        frame, call, array, dim, mask, lambda values, chosen, _: positions(values, chosen)[0]
    )


def _extreme_place(
    frame: Frame,
    call: IntrinsicCall,
    array: Expr,
    dim: Expr | None,
    mask: Expr | None,
    back: Expr | None,
) -> Operand:
    builder, type = frame.builder, frame.types.value(array.type)
    if not isinstance(type, Integer | Float):
        raise unsupported(call.location, f"'{call.name}' of strings", "write a loop")

    def search(is_back: Value) -> Callable[[Value, Value], Value]:
        best = builder.temporary(builder.constant(0, type))

        def beats(value: Value, is_first: Value) -> Value:
            old = builder.load(best)
            wins = builder.compare("gt" if call.name == "maxloc" else "lt", value, old)
            wins = builder.either(wins, builder.both(is_back, builder.compare("eq", value, old)))
            if isinstance(type, Float):  # any number beats a NaN
                is_number = builder.compare("eq", value, value)
                wins = builder.either(
                    wins, builder.both(builder.compare("ne", old, old), is_number)
                )
            wins = builder.either(wins, is_first)
            builder.store(builder.select(wins, value, old), best)
            return wins

        return beats

    return _locate(frame, call, frame.evaluate(array), dim, mask, search, back)


def _findloc(
    frame: Frame,
    call: IntrinsicCall,
    array: Expr,
    value: Expr,
    dim: Expr | None,
    mask: Expr | None,
    back: Expr | None,
) -> Operand:
    builder, wanted = frame.builder, frame.scalar(value)

    def search(is_back: Value) -> Callable[[Value, Value], Value]:
        return lambda element, is_first: builder.both(
            builder.either(is_first, is_back), operators.compared(builder, "eq", element, wanted)
        )

    return _locate(frame, call, frame.evaluate(array), dim, mask, search, back)


FUNCTIONS: dict[str, Callable[..., Operand]] = {
    **dict.fromkeys(_FOLDS, _fold),
    **dict.fromkeys(("maxval", "minval"), _extreme_value),
    **dict.fromkeys(("maxloc", "minloc"), _extreme_place),
    "dot_product": _dot_product,
    "findloc": _findloc,
    "matmul": _matmul,
    "norm2": _norm2,
}
