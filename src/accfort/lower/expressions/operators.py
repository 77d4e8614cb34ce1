"""Fortran's intrinsic operators on scalars."""

from __future__ import annotations

from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import arith, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I32, Box, Complex, Float, Integer, Ref
from accfort.lower.expressions import strings

_PREDICATES = {"==": "eq", "/=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_LOGICAL = {".and.": "andi", ".or.": "ori", ".neqv.": "xori"}
_LARGEST_EXPANDED_POWER = 100  # as gfortran's table has it


def negated(builder: Builder, value: Value) -> Value:
    if isinstance(value.type, Complex):
        return builder.complex(*(builder.math("negf", part) for part in builder.parts(value)))
    return builder.math("negf", value) if isinstance(value.type, Float) else builder.minus(0, value)


def parenthesized(builder: Builder, value: Value) -> Value:
    is_rounded = isinstance(value.type, Float) and isinstance(value, arith.Binary)
    return builder.add(fir.NoReassoc(value, type=value.type)) if is_rounded else value


def binary(builder: Builder, operator: str, left: Value, right: Value) -> Value:
    if operator in _PREDICATES:
        return compared(builder, _PREDICATES[operator], left, right)
    if operator in _LOGICAL:
        return builder.binary(_LOGICAL[operator], left, right)
    match operator, isinstance(left.type, Complex):
        case ".eqv.", _:
            return builder.compare("eq", left, right)
        case "//", _:
            return strings.concatenate(builder, left, right)
        case "**", _:
            return _power(builder, left, right)
        case "+", True:
            return builder.complex_sum(left, right)
        case "-", True:
            (a, b), (c, d) = builder.parts(left), builder.parts(right)
            return builder.complex(builder.minus(a, c), builder.minus(b, d))
        case "*", True:
            return _complex_product(builder, left, right)
        case "/", True:
            return _complex_quotient(builder, left, right)
    plain = {"+": builder.plus, "-": builder.minus, "*": builder.times, "/": builder.divide}
    return plain[operator](left, right)


def compared(builder: Builder, predicate: str, left: Value, right: Value) -> Value:
    if isinstance(left.type, Ref | Box):
        return builder.compare(predicate, strings.order(builder, left, right), 0)
    if isinstance(left.type, Complex):
        pairs = zip(builder.parts(left), builder.parts(right), strict=True)
        real, imaginary = (builder.compare(predicate, a, b) for a, b in pairs)
        return (builder.both if predicate == "eq" else builder.either)(real, imaginary)
    return builder.compare(predicate, left, right)


def _real_part_alone(value: Value) -> Value | None:
    """The real number that was converted to make this complex one, if so it was made."""
    if isinstance(value, arith.MakeComplex) and isinstance(value.imaginary, arith.Constant):
        return value.real if value.imaginary.value == 0 else None
    return None


def _complex_product(builder: Builder, left: Value, right: Value) -> Value:
    for factor, other in ((_real_part_alone(left), right), (_real_part_alone(right), left)):
        if factor is not None:
            return builder.complex(*(builder.times(part, factor) for part in builder.parts(other)))
    return builder.complex_product(left, right)


def _complex_quotient(builder: Builder, left: Value, right: Value) -> Value:
    """Smith's method, as gfortran uses it, which overflows only where the quotient would."""
    (a, b), (c, d) = builder.parts(left), builder.parts(right)
    if _real_part_alone(right) is not None:
        return builder.complex(builder.divide(a, c), builder.divide(b, c))
    is_steep = builder.compare("lt", builder.math("absf", c), builder.math("absf", d))
    large, small = builder.select(is_steep, d, c), builder.select(is_steep, c, d)
    first, second = builder.select(is_steep, b, a), builder.select(is_steep, a, b)
    ratio = builder.divide(small, large)
    scale = builder.plus(builder.times(small, ratio), large)
    real = builder.plus(builder.times(second, ratio), first)
    product = builder.times(first, ratio)
    imaginary = builder.select(
        is_steep, builder.minus(product, second), builder.minus(second, product)
    )
    return builder.complex(builder.divide(real, scale), builder.divide(imaginary, scale))


def complex_exp(builder: Builder, value: Value) -> Value:
    real, imaginary = builder.parts(value)
    size = builder.math("exp", real)
    return builder.complex(
        *(builder.times(size, builder.math(f, imaginary)) for f in ("cos", "sin"))
    )


def complex_log(builder: Builder, value: Value) -> Value:
    real, imaginary = builder.parts(value)
    size = builder.math("hypot", real, imaginary)
    return builder.complex(builder.math("log", size), builder.math("atan2", imaginary, real))


def _power(builder: Builder, base: Value, exponent: Value) -> Value:
    if isinstance(exponent.type, Float):
        return builder.math("powf", base, exponent)
    if isinstance(exponent.type, Complex):
        zero = builder.constant(0, base.type)
        general = complex_exp(
            builder, builder.complex_product(exponent, complex_log(builder, base))
        )
        return builder.select(compared(builder, "eq", base, zero), zero, general)
    known = constant_of(exponent)
    is_integer = isinstance(base.type, Integer)
    if (
        known is not None
        and abs(known) <= _LARGEST_EXPANDED_POWER
        and (known >= 0 or not is_integer)
    ):
        power = _constant_power(builder, base, abs(known))
        return power if known >= 0 else binary(builder, "/", builder.constant(1, base.type), power)
    if isinstance(base.type, Float) and exponent.type == I32:
        return builder.math("fpowi", base, exponent)
    return _power_by_squaring(builder, base, exponent)


def _constant_power(builder: Builder, base: Value, exponent: int) -> Value:
    if exponent < 2:
        return base if exponent else builder.constant(1, base.type)
    half = _constant_power(builder, base, exponent // 2)
    square = binary(builder, "*", half, half)
    return binary(builder, "*", square, base) if exponent % 2 else square


def _power_by_squaring(builder: Builder, base: Value, exponent: Value) -> Value:
    def times(left: Value, right: Value) -> Value:
        if isinstance(left.type, Integer):  # the last square is not used, and may overflow
            return builder.add(arith.Binary("arith.muli", left, right, wraps=True, type=left.type))
        return binary(builder, "*", left, right)

    assert isinstance(exponent.type, Integer)
    one = builder.constant(1, base.type)
    count = builder.math("absi", exponent)
    result, square = builder.temporary(one), builder.temporary(base)
    bits = builder.minus(exponent.type.bits, builder.math("ctlz", count))
    unit = builder.constant(1, exponent.type)
    last = builder.minus(bits, 1)
    with builder.loop(builder.constant(0, exponent.type), last, unit) as bit:
        is_set = builder.compare(
            "ne", builder.binary("andi", builder.binary("shrui", count, bit), 1), 0
        )
        so_far, factor = builder.load(result), builder.load(square)
        builder.store(builder.select(is_set, times(so_far, factor), so_far), result)
        is_last = builder.compare("eq", bit, last)  # its square could overflow, and trap
        builder.store(builder.select(is_last, factor, times(factor, factor)), square)
    power = builder.load(result)
    if isinstance(base.type, Integer):
        inverse = builder.select(builder.compare("eq", builder.math("absi", base), 1), power, 0)
    else:
        inverse = binary(builder, "/", one, power)
    return builder.select(builder.compare("lt", exponent, 0), inverse, power)
