"""Elemental intrinsics on numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import TypeAlias

from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.types import I32, Box, Complex, Float, Ref, Type
from accfort.lower.expressions import operators, strings

Elemental: TypeAlias = Callable[..., Value]

_INVERSES = ("asin", "acos", "atan", "asinh", "acosh", "atanh")
_PLAIN = "log10 erf erfc gamma atan2 hypot bessel_j0 bessel_j1 bessel_y0 bessel_y1"
_DIGITS = {32: 24, 64: 53}
_LEAST_EXPONENT = {32: -125, 64: -1021}


def _math(name: str, builder: Builder, type: Type, *values: Value) -> Value:
    return builder.math(name, *values)


def _abs(builder: Builder, type: Type, a: Value) -> Value:
    if isinstance(a.type, Complex):
        return builder.math("hypot", *builder.parts(a))
    return builder.math("absf" if isinstance(a.type, Float) else "absi", a)


def _rounded(name: str, builder: Builder, type: Type, a: Value) -> Value:
    return builder.convert(builder.math(name, a), type)


def _complex(builder: Builder, type: Complex, x: Value, y: Value | None = None) -> Value:
    if y is None:
        return builder.convert(x, type)
    return builder.complex(builder.convert(x, type.part), builder.convert(y, type.part))


def _conjugate(builder: Builder, type: Type, z: Value) -> Value:
    real, imaginary = builder.parts(z)
    return builder.complex(real, builder.math("negf", imaginary))


def _extreme(name: str, builder: Builder, type: Type, *values: Value | None) -> Value:
    given = [value for value in values if value is not None]
    if not isinstance(given[0].type, Ref | Box):
        return reduce(builder.maximum if name == "max" else builder.minimum, given)
    result = strings.new(
        builder, reduce(builder.maximum, (strings.length(builder, v) for v in given))
    )
    strings.assign(builder, given[0], result)
    for value in given[1:]:
        with builder.when(
            operators.compared(builder, "gt" if name == "max" else "lt", value, result)
        ):
            strings.assign(builder, value, result)
    return result


def _mod(builder: Builder, type: Type, a: Value, p: Value) -> Value:
    return builder.binary("remf" if isinstance(type, Float) else "remsi", a, p)


def _modulo(builder: Builder, type: Type, a: Value, p: Value) -> Value:
    rest = _mod(builder, type, a, p)
    differs = builder.compare("ne", builder.compare("lt", rest, 0), builder.compare("lt", p, 0))
    is_off = builder.both(builder.compare("ne", rest, 0), differs)
    result = builder.plus(rest, builder.select(is_off, p, 0))
    return builder.math("copysign", result, p) if isinstance(type, Float) else result


def _sign(builder: Builder, type: Type, a: Value, b: Value) -> Value:
    if isinstance(type, Float):
        return builder.math("copysign", a, b)
    size = builder.math("absi", a)
    return builder.select(builder.compare("lt", b, 0), builder.minus(0, size), size)


def _dim(builder: Builder, type: Type, x: Value, y: Value) -> Value:
    return builder.select(builder.compare("gt", x, y), builder.minus(x, y), 0)


def _sqrt(builder: Builder, type: Type, x: Value) -> Value:
    if not isinstance(type, Complex):
        return builder.math("sqrt", x)
    real, imaginary = builder.parts(x)
    size = builder.math("hypot", real, imaginary)
    half_sum = builder.plus(
        builder.times(size, 0.5), builder.times(builder.math("absf", real), 0.5)
    )
    large = builder.math("sqrt", half_sum)
    small = builder.divide(builder.math("absf", imaginary), builder.times(large, 2))
    small = builder.select(builder.compare("eq", large, 0), 0, small)
    is_left = builder.compare("lt", real, 0)
    height = builder.math("copysign", builder.select(is_left, large, small), imaginary)
    return builder.complex(builder.select(is_left, small, large), height)


def _circular(name: str, builder: Builder, type: Type, x: Value) -> Value:
    """sin, cos, sinh and cosh: f(a + ib) = f(a) g(b) + i f'(a) h(b)."""
    if not isinstance(type, Complex):
        return builder.math(name, x)
    a, b = builder.parts(x)
    is_hyperbolic = name.endswith("h")
    slope = {"sin": "cos", "cos": "sin", "sinh": "cosh", "cosh": "sinh"}[name]
    even, odd = ("cos", "sin") if is_hyperbolic else ("cosh", "sinh")
    real = builder.times(builder.math(name, a), builder.math(even, b))
    imaginary = builder.times(builder.math(slope, a), builder.math(odd, b))
    return builder.complex(real, builder.math("negf", imaginary) if name == "cos" else imaginary)


def _tangent(name: str, builder: Builder, type: Type, x: Value) -> Value:
    if not isinstance(type, Complex):
        return builder.math(name, x)
    # By the sum formula, whose terms stay finite where sinh and cosh would overflow.
    a, b = builder.parts(x)
    t, u = builder.math(name, a), builder.math("tan" if name == "tanh" else "tanh", b)
    product = builder.times(t, u)
    cross = product if name == "tanh" else builder.math("negf", product)
    below = builder.complex(builder.constant(1, type.part), cross)
    return operators.binary(builder, "/", builder.complex(t, u), below)


def _inverse(name: str, builder: Builder, type: Type, z: Value) -> Value:
    """Kahan's forms, which lose no digits near zero and are right on both sides of each cut."""
    if not isinstance(type, Complex):
        return builder.math(name, z)
    x, y = builder.parts(z)
    times, plus, minus = builder.times, builder.plus, builder.minus
    if name in ("asinh", "atan"):  # f(z) = -i g(iz)
        turned = builder.complex(builder.math("negf", y), x)
        a, b = builder.parts(
            _inverse("asin" if name == "asinh" else "atanh", builder, type, turned)
        )
        return builder.complex(b, builder.math("negf", a))
    if name == "atanh":
        size = builder.math("absf", x)
        gap, square = minus(1, size), times(y, y)
        ratio = builder.divide(times(size, 2), plus(plus(times(size, size), square), 1))
        near = builder.math("hypot", gap, y)
        quotient = builder.divide(builder.math("hypot", plus(size, 1), y), near)
        twice = builder.select(
            builder.compare("lt", ratio, 0.5),
            builder.math("atanh", ratio),
            builder.math("log", quotient),
        )
        angle = builder.math("atan2", times(y, 2), minus(times(gap, plus(size, 1)), square))
        return builder.complex(builder.math("copysign", times(twice, 0.5), x), times(angle, 0.5))
    if name == "acosh":
        a, b = builder.parts(_inverse("acos", builder, type, z))
        return builder.complex(builder.math("absf", b), builder.math("copysign", a, y))
    a, b = builder.parts(
        _sqrt(builder, type, builder.complex(minus(1, x), builder.math("negf", y)))
    )
    c, d = builder.parts(_sqrt(builder, type, builder.complex(plus(x, 1), y)))
    height = builder.math("asinh", minus(times(a, d), times(b, c)))
    if name == "acos":
        return builder.complex(times(builder.math("atan2", a, c), 2), builder.math("negf", height))
    return builder.complex(builder.math("atan2", x, minus(times(a, c), times(b, d))), height)


def _either(real: str, complex_: Callable[[Builder, Value], Value]) -> Elemental:
    return lambda builder, type, x: (
        complex_(builder, x) if isinstance(type, Complex) else builder.math(real, x)
    )


def _of_angle(name: str, half_turn: float, builder: Builder, type: Type, x: Value) -> Value:
    """In degrees or half turns. The angle is reduced first, so that right angles are exact."""
    quarters = builder.math("round", builder.divide(x, half_turn / 2))
    rest = builder.times(
        builder.minus(x, builder.times(quarters, half_turn / 2)), math.pi / half_turn
    )
    turn = builder.convert(builder.binary("remf", quarters, 4), I32)

    def sine(quadrant: Value) -> Value:
        is_odd, is_far = (
            builder.compare("ne", builder.binary("andi", quadrant, b), 0) for b in (1, 2)
        )
        value = builder.select(is_odd, builder.math("cos", rest), builder.math("sin", rest))
        return builder.select(is_far, builder.minus(0, value), value)

    sin, cos = sine(turn), sine(builder.plus(turn, 1))
    if name in ("sin", "cos"):
        return sin if name == "sin" else cos
    return builder.divide(sin, cos) if name == "tan" else builder.divide(cos, sin)


def _to_angle(name: str, half_turn: float, builder: Builder, type: Type, *values: Value) -> Value:
    return builder.times(builder.math(name, *values), half_turn / math.pi)


def _exponent(builder: Builder, type: Type, x: Value) -> Value:
    exponent = builder.plus(
        builder.math("ilogb", builder.select(_is_zero(builder, x), 0.5, x), type=I32), 1
    )
    return builder.convert(exponent, type)


def _is_zero(builder: Builder, x: Value) -> Value:
    return builder.compare("eq", x, 0)


def _scale(builder: Builder, type: Type, x: Value, i: Value) -> Value:
    return builder.math("ldexp", x, builder.convert(i, I32))


def _fraction(builder: Builder, type: Type, x: Value) -> Value:
    return _scale(builder, type, x, builder.minus(0, _exponent(builder, I32, x)))


def _spacing(builder: Builder, type: Float, x: Value) -> Value:
    least = _LEAST_EXPONENT[type.bits] - 1
    power = builder.maximum(builder.minus(_exponent(builder, I32, x), _DIGITS[type.bits]), least)
    return _scale(
        builder, type, builder.constant(1, type), builder.select(_is_zero(builder, x), least, power)
    )


def _nearest(builder: Builder, type: Type, x: Value, s: Value) -> Value:
    is_down = builder.compare("lt", s, 0)
    toward = builder.select(is_down, builder.constant(-math.inf, type), math.inf)
    return builder.math("nextafter", x, toward)


FUNCTIONS: dict[str, Elemental] = {
    **{name: partial(_math, name) for name in _PLAIN.split()},
    **{name: partial(_inverse, name) for name in _INVERSES},
    **{name: partial(_circular, name) for name in ("sin", "cos", "sinh", "cosh")},
    **{name: partial(_tangent, name) for name in ("tan", "tanh")},
    **{name: partial(_extreme, name) for name in ("max", "min")},
    **{f"{name}d": partial(_of_angle, name, 180) for name in ("sin", "cos", "tan", "cotan")},
    **{f"{name}pi": partial(_of_angle, name, 1) for name in ("sin", "cos", "tan")},
    **{f"{name}d": partial(_to_angle, name, 180) for name in ("asin", "acos", "atan", "atan2")},
    **{f"{name}pi": partial(_to_angle, name, 1) for name in ("asin", "acos", "atan", "atan2")},
    **dict.fromkeys(("cmplx", "dcmplx", "complex"), _complex),
    "abs": _abs,
    "aimag": lambda builder, type, z: builder.parts(z)[1],
    "aint": partial(_rounded, "trunc"),
    "anint": partial(_rounded, "round"),
    "ceiling": partial(_rounded, "ceil"),
    "conjg": _conjugate,
    "cotan": lambda b, type, x: operators.binary(
        b, "/", b.constant(1, type), _tangent("tan", b, type, x)
    ),
    "dim": _dim,
    "dprod": lambda b, type, x, y: b.times(b.convert(x, type), b.convert(y, type)),
    "exp": _either("exp", operators.complex_exp),
    "exponent": _exponent,
    "floor": partial(_rounded, "floor"),
    "fraction": _fraction,
    "log": _either("log", operators.complex_log),
    "log_gamma": partial(_math, "lgamma"),
    "mod": _mod,
    "modulo": _modulo,
    "nearest": _nearest,
    "nint": partial(_rounded, "round"),
    "rrspacing": lambda b, type, x: b.times(
        b.math("absf", _fraction(b, type, x)), 2.0 ** _DIGITS[type.bits]
    ),
    "scale": _scale,
    "set_exponent": lambda b, type, x, i: _scale(b, type, _fraction(b, type, x), i),
    "sign": _sign,
    "spacing": _spacing,
    "sqrt": _sqrt,
}
