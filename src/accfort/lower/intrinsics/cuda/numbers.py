"""The device intrinsics that compute: fast math, conversions, and bits."""

from __future__ import annotations

import math
from collections.abc import Callable

from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import arith, fir
from accfort.ir.types import F64, I32, I64, Float, Integer, Type
from accfort.lower.intrinsics.cuda.threads import bits_of


def _bits(type: Type) -> int:
    assert isinstance(type, Integer | Float)
    return type.bits


def _fast(b: Builder, type: Type, name: str, *values: Value) -> Value:
    return b.add(arith.Math(f"math.{name}", list(values), approximate=True, type=type))


def _nearest_even(b: Builder, x: Value) -> Value:
    away = b.math("round", x)
    is_tie = b.compare("eq", b.math("absf", b.minus(away, x)), 0.5)
    return b.select(is_tie, b.times(b.math("round", b.times(x, 0.5)), 2), away)


def _of_half_turns(b: Builder, type: Type, name: str, x: Value) -> Value:
    """sin(pi x) or cos(pi x). Whole quarter turns are taken off exactly."""
    turn = b.binary("remf", b.convert(x, F64), 2)
    quarters = b.math("round", b.times(turn, 2))
    angle = b.times(b.minus(turn, b.times(quarters, 0.5)), math.pi)
    quadrant = b.plus(_to_integer(b, I32, "rz", quarters), int(name == "cos"))
    is_odd, is_negative = (b.compare("ne", b.binary("andi", quadrant, n), 0) for n in (1, 2))
    value = b.select(is_odd, b.math("cos", angle), b.math("sin", angle))
    return b.select(is_negative, b.minus(0, value), value)


_SINES: dict[str, Callable[..., Value]] = {"pi": _of_half_turns, "fast": _fast}


def _sincos(b: Builder, type: Type, detail: str, x: Value, *results: Value) -> Value:
    for name, address in zip(("sin", "cos"), results, strict=True):
        compute = _SINES.get(detail)
        value = compute(b, x.type, name, x) if compute else b.math(name, x)
        b.store(b.convert(value, x.type), address)
    return x


def _to_integer(b: Builder, type: Type, mode: str, x: Value) -> Value:
    """What does not fit gives the nearest that does, and a NaN gives zero."""
    names = {"rz": "trunc", "ru": "ceil", "rd": "floor"}
    whole = b.math(names[mode], x) if mode in names else _nearest_even(b, x)
    limit = 1 << _bits(type) - 1
    fits = b.compare("lt", b.math("absf", whole), limit)
    value = b.convert(b.select(fits, whole, 0), type)
    value = b.select(b.compare("le", whole, -limit), -limit, value)
    return b.select(b.compare("ge", whole, limit), limit - 1, value)


def _unsigned(b: Builder, value: Value, wide: Type) -> Value:
    return b.binary("andi", b.convert(value, wide), (1 << _bits(value.type)) - 1)


def _product(b: Builder, i: Value, j: Value) -> Value:
    return b.add(arith.Binary("arith.muli", i, j, wraps=True, type=i.type))


def _high_product(b: Builder, type: Type, detail: str, i: Value, j: Value) -> Value:
    wide = Integer(2 * _bits(type))
    i, j = (_unsigned(b, n, wide) if detail else b.convert(n, wide) for n in (i, j))
    return b.binary("shrui", _product(b, i, j), _bits(type))


def _multiply24(b: Builder, type: Type, detail: str, i: Value, j: Value) -> Value:
    i, j = (b.binary("shrui" if detail else "shrsi", b.binary("shli", n, 8), 8) for n in (i, j))
    return _product(b, i, j)


def _add_distance(b: Builder, type: Type, less: str, i: Value, j: Value, k: Value) -> Value:
    is_less = b.compare(less, i, j)
    i, j, k = (b.convert(n, I64) for n in (i, j, k))
    return b.plus(b.select(is_less, b.minus(j, i), b.minus(i, j)), k)


def _reverse_bits(b: Builder, type: Type, detail: str, i: Value) -> Value:
    bits, step = _bits(type), 1
    while step < bits:
        low = sum(1 << n for n in range(bits) if not n & step)
        up = b.binary("shli", b.binary("andi", i, low), step)
        i, step = b.binary("ori", up, b.binary("andi", b.binary("shrui", i, step), low)), 2 * step
    return i


def _from_halves(b: Builder, type: Type, detail: str, high: Value, low: Value) -> Value:
    upper = b.binary("shli", b.convert(high, I64), 32)
    return b.bitcast(b.binary("ori", upper, _unsigned(b, low, I64)), type)


def _arithmetic(b: Builder, type: Type, name: str, x: Value, y: Value) -> Value:
    """Rounded on its own, and never fused with what is around it."""
    result = b.add(arith.Binary(f"arith.{name}", x, y, exact=True, type=type))
    return b.add(fir.NoReassoc(result, type=type))


# Functions of a builder, the result's type, the row's detail, and the arguments.
ACTIONS: dict[str, Callable[..., Value]] = {
    "fast": _fast,
    "math": lambda b, type, name, *values: b.math(name, *values),
    "exp10": lambda b, type, _, x: _fast(b, type, "exp", b.times(x, math.log(10))),
    "log2": lambda b, type, _, x: b.times(_fast(b, type, "log", x), 1 / math.log(2)),
    "saturate": lambda b, type, _, x: b.select(b.compare("gt", x, 0), b.minimum(x, 1), 0),
    "sincos": _sincos,
    "of_half_turns": _of_half_turns,
    "rsqrt": lambda b, type, _, x: b.divide(1, b.math("sqrt", x)),
    "reciprocal": lambda b, type, _, x: b.divide(1, x),
    "sign_bit": lambda b, type, _, x: b.compare("lt", bits_of(b, x), 0),
    "arithmetic": _arithmetic,
    "to_integer": _to_integer,
    "convert": lambda b, type, _, value: value,
    "bitcast": lambda b, type, _, value: b.bitcast(value, type),
    "half_of": lambda b, type, shift, x: b.binary("shrui", bits_of(b, x), int(shift)),
    "from_halves": _from_halves,
    "first_set": lambda b, type, _, i: b.select(
        b.compare("eq", i, 0), 0, b.plus(b.math("cttz", i), 1)
    ),
    "reverse_bits": _reverse_bits,
    "multiply24": _multiply24,
    "high_product": _high_product,
    "add_distance": _add_distance,
}
