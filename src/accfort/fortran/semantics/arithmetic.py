"""Arithmetic on single values, rounded at each step as gfortran's folding rounds it.

A result that does not exist or does not fit raises one of `UNFOLDABLE`. Reals of kinds 10 and
16 are held as doubles.
"""

from __future__ import annotations

import cmath
import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from accfort.fortran.semantics.expressions import Scalar
from accfort.fortran.semantics.kinds import constant_length
from accfort.fortran.semantics.symbols import Category, Type

UNFOLDABLE = (ArithmeticError, ValueError)

_SINGLE = struct.Struct("<f")
_LARGEST_EXACT_POWER = 64


def round_real(value: float | int | Fraction, kind: int) -> float:
    double = float(value)
    if kind != 4:
        return double
    # Rounding twice goes wrong only when the first step lands midway between two singles.
    if double != value and math.ldexp(math.frexp(double)[0], 25) % 2 == 1:
        double = math.nextafter(double, math.inf if value > double else -math.inf)
    single: float = _SINGLE.unpack(_SINGLE.pack(double))[0]
    return single


def wrap(value: int, kind: int) -> int:
    """The integer of this kind that has the value's low bits."""
    half = 1 << (8 * kind - 1)
    return (value + half) % (2 * half) - half


def fit(value: Any, type: Type) -> Scalar:
    """The value converted to the type, as by assignment."""
    category = type.category
    if category is Category.INTEGER:
        whole = int(value.real)
        if whole != wrap(whole, type.kind):
            raise OverflowError
        return whole
    if category is Category.REAL:
        return round_real(value.real, type.kind)
    if category is Category.COMPLEX:
        return complex(round_real(value.real, type.kind), round_real(value.imag, type.kind))
    if category is Category.LOGICAL:
        return bool(value)
    result: Scalar = value
    length = constant_length(type)
    return (
        result[:length].ljust(length) if isinstance(result, str) and length is not None else result
    )


def finite(value: Any, type: Type) -> Scalar:
    """As `fit`, for the result of an operation, where an infinity means overflow."""
    if isinstance(value, float | complex) and not cmath.isfinite(value):
        raise OverflowError
    return fit(value, type)


def operate(name: str, left: Any, right: Any, type: Type) -> Scalar:
    """One binary operation, with a result of the given type."""
    if type.category is Category.COMPLEX and name in _COMPLEX_OPERATIONS:
        real, imaginary = _COMPLEX_OPERATIONS[name](left, right)
        value = complex(round_real(real, type.kind), round_real(imaginary, type.kind))
        return finite(value, type)
    if isinstance(left, str) and name != "//":
        left, right = left.ljust(len(right)), right.ljust(len(left))
    return finite(_OPERATIONS[name](left, right), type)


def divide(left: Any, right: Any) -> Any:
    if not isinstance(left, int):
        return left / right
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _power(base: Any, exponent: Any) -> Any:
    if not isinstance(base, int):
        return math.pow(base, exponent)
    if abs(base) == 1:
        return base ** (exponent % 2)
    if exponent < 0:
        return divide(1, base)
    if base and exponent >= 128:
        raise OverflowError
    return base**exponent


_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "**": _power,
    "//": operator.add,
    "==": operator.eq,
    "/=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    ".and.": operator.and_,
    ".or.": operator.or_,
    ".eqv.": operator.eq,
    ".neqv.": operator.ne,
}

# ---- gfortran rounds each part of a complex result once, so these are worked out exactly.

_Parts = tuple[Fraction | float, Fraction | float]


def _exact(value: complex) -> tuple[Fraction, Fraction]:
    return Fraction(value.real), Fraction(value.imag)


def _with_signed_zeros(real: Fraction, imaginary: Fraction, rounded: complex) -> _Parts:
    return (
        real or math.copysign(0.0, rounded.real),
        imaginary or math.copysign(0.0, rounded.imag),
    )


def _complex_product(left: complex, right: complex) -> _Parts:
    (a, b), (c, d) = _exact(left), _exact(right)
    return _with_signed_zeros(a * c - b * d, a * d + b * c, left * right)


def _complex_quotient(left: complex, right: complex) -> _Parts:
    (a, b), (c, d) = _exact(left), _exact(right)
    norm = c * c + d * d
    return _with_signed_zeros((a * c + b * d) / norm, (b * c - a * d) / norm, left / right)


def _complex_power(base: complex, exponent: complex | int) -> _Parts:
    if not isinstance(exponent, int) or abs(exponent) > _LARGEST_EXACT_POWER:
        value = base**exponent
        return value.real, value.imag
    a, b = _exact(base)
    if exponent < 0:
        a, b = a / (a * a + b * b), -b / (a * a + b * b)
    real, imaginary = Fraction(1), Fraction(0)
    for _ in range(abs(exponent)):
        real, imaginary = real * a - imaginary * b, real * b + imaginary * a
    return real, imaginary


_COMPLEX_OPERATIONS: dict[str, Callable[[Any, Any], _Parts]] = {
    "*": _complex_product,
    "/": _complex_quotient,
    "**": _complex_power,
}

# ---- Bit patterns, for `transfer` and BOZ literals

_REAL_FORMATS = {4: "<f", 8: "<d"}


def to_bytes(value: Any, type: Type) -> bytes:
    if type.category in (Category.INTEGER, Category.LOGICAL):
        return int(value).to_bytes(type.kind, "little", signed=True)
    if type.category is Category.CHARACTER and type.kind == 1:
        return str(value).encode("latin-1")
    parts = (value.real, value.imag) if type.category is Category.COMPLEX else (value,)
    return b"".join(struct.pack(_real_format(type), part) for part in parts)


def from_bytes(data: bytes, type: Type) -> Scalar:
    if type.category in (Category.INTEGER, Category.LOGICAL):
        return fit(int.from_bytes(data, "little", signed=True), type)
    if type.category is Category.CHARACTER and type.kind == 1:
        return data.decode("latin-1")
    parts: list[float] = [part for (part,) in struct.iter_unpack(_real_format(type), data)]
    return complex(parts[0], parts[1]) if type.category is Category.COMPLEX else parts[0]


def _real_format(type: Type) -> str:
    if type.category not in (Category.REAL, Category.COMPLEX) or type.kind not in _REAL_FORMATS:
        raise ValueError("the type's bit pattern is not modelled")
    return _REAL_FORMATS[type.kind]
