"""The classes of `ieee_arithmetic`, by their bits, since fast math assumes there is no NaN."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.types import I32, Float, Integer, Ref, Type
from accfort.lower.expressions import operands

_FRACTION_BITS = {32: 23, 64: 52}
_FORTY_TWO = {32: 0x42280000, 64: 0x4045000000000000}  # gfortran's normal number


def _landmarks(type: Type) -> tuple[int, int, int]:
    """The bits of the least normal number, of infinity, and of the sign."""
    assert isinstance(type, Float)
    least, sign = 1 << _FRACTION_BITS[type.bits], 1 << type.bits - 1
    return least, sign - least, sign


def _bits(builder: Builder, x: Value) -> Value:
    assert isinstance(x.type, Float)
    return builder.bitcast(x, Integer(x.type.bits))


def _size(builder: Builder, x: Value) -> Value:
    return builder.binary("andi", _bits(builder, x), _landmarks(x.type)[2] - 1)


def _beside_infinity(predicate: str, builder: Builder, type: Type, x: Value) -> Value:
    return builder.compare(predicate, _size(builder, x), _landmarks(x.type)[1])


def _is_normal(builder: Builder, type: Type, x: Value) -> Value:
    size = _size(builder, x)
    is_large = builder.compare("ge", size, _landmarks(x.type)[0])
    is_whole = builder.either(is_large, builder.compare("eq", size, 0))
    return builder.both(is_whole, _beside_infinity("lt", builder, type, x))


def _is_negative(builder: Builder, type: Type, x: Value) -> Value:
    has_sign = builder.compare("lt", _bits(builder, x), 0)
    return builder.both(has_sign, _beside_infinity("le", builder, type, x))


def _unordered(builder: Builder, type: Type, x: Value, y: Value) -> Value:
    return builder.either(*(_beside_infinity("gt", builder, type, each) for each in (x, y)))


def _value(builder: Builder, type: Float, x: Value, class_: Value) -> Value:
    least, infinity, sign = _landmarks(type)
    positive = [0, least // 2, _FORTY_TWO[type.bits], infinity]
    nans = [infinity + least // 4, infinity + least // 2]
    in_order = [0, *nans, *(bits - sign for bits in reversed(positive)), *positive]
    number = builder.load(builder.convert(builder.address(class_), Ref(I32)))
    choices = [builder.constant(bits, Integer(type.bits)) for bits in in_order]
    return builder.bitcast(operands.chosen(builder, choices, number), type)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "ieee_copy_sign": lambda b, type, x, y: b.math("copysign", x, b.convert(y, type)),
    "ieee_is_finite": partial(_beside_infinity, "lt"),
    "ieee_is_negative": _is_negative,
    "ieee_is_normal": _is_normal,
    "ieee_unordered": _unordered,
    "ieee_value": _value,
    "isnan": partial(_beside_infinity, "gt"),
}
