"""The values of elemental intrinsics on constants."""

from __future__ import annotations

import cmath
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from accfort.fortran.semantics.arithmetic import divide, finite, fit, operate, wrap
from accfort.fortran.semantics.constants import map_elements
from accfort.fortran.semantics.expressions import Constant, IntrinsicCall
from accfort.fortran.semantics.kinds import REAL_MODELS, RealModel
from accfort.fortran.semantics.symbols import Category, Type

_Function = Callable[..., Any]


def fold_elemental(call: IntrinsicCall) -> Constant | None:
    operands = [a for a in call.arguments if a is None or isinstance(a, Constant)]
    first = operands[0] if len(operands) == len(call.arguments) else None
    function = None if first is None else _function(call, first.type)
    return None if function is None else map_elements(function, operands, call.type, call.text)


def _function(call: IntrinsicCall, operand: Type) -> _Function | None:
    name, type = call.name, call.type
    if name in _BITS:
        width = 8 * (type if name in ("maskl", "maskr") else operand).kind
        if type.category is Category.LOGICAL:
            return lambda i, *rest: _BITS[name](width, i % 2**width, *rest)
        return lambda i, *rest: wrap(_BITS[name](width, i % 2**width, *rest), type.kind)
    if name in _UNSIGNED_COMPARISONS:
        left, right = (2 ** (8 * a.type.kind) for a in call.arguments if a is not None)
        return lambda i, j: _UNSIGNED_COMPARISONS[name](i % left, j % right)
    if name in _MODEL and operand.kind <= 8:
        return lambda *values: finite(_MODEL[name](REAL_MODELS[operand.kind], *values), type)
    if name in _SELECTIONS:
        return lambda *values: fit(_SELECTIONS[name](*values), type)
    function = (_COMPLEX if operand.category is Category.COMPLEX else _PLAIN).get(name)
    return None if function is None else lambda *values: finite(function(*values), type)


# ---- Numbers


def _nearest_integer(x: float) -> int:
    whole = math.floor(abs(Fraction(x)) + Fraction(1, 2))
    return whole if x >= 0 else -whole


def _mod(a: Any, p: Any) -> Any:
    return a - divide(a, p) * p if isinstance(a, int) else math.fmod(a, p)


def _sign(a: Any, b: Any) -> Any:
    if isinstance(a, int):
        return abs(a) if b >= 0 else -abs(a)
    return math.copysign(a, b)


def _atan2(y: float, x: float) -> float:
    if not (y or x):
        raise ValueError("no angle")
    return math.atan2(y, x)


def _sine(turns: Fraction) -> float:
    """The sine of a fraction of a circle; exact where it is rational, as gfortran's is."""
    turns %= 1
    if turns > Fraction(1, 2):
        return -_sine(turns - Fraction(1, 2))
    turns = min(turns, Fraction(1, 2) - turns)
    if turns == Fraction(1, 12):
        return 0.5
    if turns > Fraction(1, 8):
        return math.cos((Fraction(1, 4) - turns) * _TWO_PI)
    return math.sin(turns * _TWO_PI)


def _circular(suffix: str, circle: int) -> dict[str, _Function]:
    """The trigonometric functions for a unit in which a circle measures `circle`."""

    def sine(x: float) -> float:
        return _sine(Fraction(x) / circle)

    def cosine(x: float) -> float:
        return _sine(Fraction(x) / circle + Fraction(1, 4))

    def inverse(function: _Function) -> _Function:
        return lambda *values: Fraction(function(*values)) * circle / Fraction(math.tau)

    return {
        f"sin{suffix}": sine,
        f"cos{suffix}": cosine,
        f"tan{suffix}": lambda x: sine(x) / cosine(x),
        f"cotan{suffix}": lambda x: cosine(x) / sine(x),
        f"asin{suffix}": inverse(math.asin),
        f"acos{suffix}": inverse(math.acos),
        f"atan{suffix}": inverse(math.atan),
        f"atan2{suffix}": inverse(_atan2),
    }


def _extreme(choose: _Function) -> _Function:
    def function(*values: Any) -> Any:
        if isinstance(values[0], str):
            return choose(value.ljust(max(map(len, values))) for value in values)
        return choose(values)

    return function


# ---- Characters


def _position(string: str, wanted: Callable[[str], bool], back: bool | None) -> int:
    found = [number for number, character in enumerate(string, 1) if wanted(character)]
    return found[-1 if back else 0] if found else 0


def _code(string: str) -> int:
    if len(string) != 1:
        raise ValueError("not one character")
    return ord(string)


def _comparison(relation: str) -> _Function:
    return lambda a, b: operate(relation, a, b, Type(Category.LOGICAL, 4))


_TWO_PI = Fraction("6.283185307179586476925286766559005768394")
_ANALYTIC = ("sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan")
_HYPERBOLIC = ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh")

_COMPLEX: dict[str, _Function] = {
    **{name: getattr(cmath, name) for name in _ANALYTIC + _HYPERBOLIC},
    "abs": abs,
    "aimag": lambda z: z.imag,
    "conjg": lambda z: z.conjugate(),
}

_PLAIN: dict[str, _Function] = {
    **{name: getattr(math, name) for name in _ANALYTIC + _HYPERBOLIC},
    **{name: getattr(math, name) for name in ("log10", "erf", "erfc", "gamma", "hypot", "floor")},
    **_circular("d", 360),
    **_circular("pi", 2),
    "abs": abs,
    "aint": lambda x: math.copysign(math.trunc(x), x),
    "anint": lambda x: math.copysign(_nearest_integer(x), x),
    "atan2": _atan2,
    "ceiling": math.ceil,
    "cotan": lambda x: 1 / math.tan(x),
    "dim": lambda x, y: max(x - y, 0),
    "dprod": operator.mul,
    "ieee_is_finite": math.isfinite,
    "is_iostat_end": lambda i: i == -1,
    "is_iostat_eor": lambda i: i == -2,
    "isnan": math.isnan,
    "log_gamma": math.lgamma,
    "mod": _mod,
    "modulo": operator.mod,
    "nint": _nearest_integer,
    "scale": math.ldexp,
    "sign": _sign,
    "achar": chr,
    "char": chr,
    "iachar": _code,
    "ichar": _code,
    "adjustl": lambda string: string.lstrip(" ").ljust(len(string)),
    "adjustr": lambda string: string.rstrip(" ").rjust(len(string)),
    "index": lambda string, part, back: (string.rfind if back else string.find)(part) + 1,
    "len_trim": lambda string: len(string.rstrip(" ")),
    "scan": lambda string, set, back: _position(string, lambda c: c in set, back),
    "verify": lambda string, set, back: _position(string, lambda c: c not in set, back),
    "lge": _comparison(">="),
    "lgt": _comparison(">"),
    "lle": _comparison("<="),
    "llt": _comparison("<"),
}

# These hand on one of their arguments, which may well be infinite.
_SELECTIONS: dict[str, _Function] = {
    "cmplx": complex,
    "max": _extreme(max),
    "min": _extreme(min),
    "merge": lambda tsource, fsource, mask: tsource if mask else fsource,
}

# ---- The model of a real


def _spacing(model: RealModel, x: float) -> float:
    exponent = math.frexp(x)[1] - model.digits if x else model.min_exponent - 1
    return math.ldexp(1.0, max(exponent, model.min_exponent - 1))


def _nearest(model: RealModel, x: float, direction: float) -> float:
    if not direction:
        raise ValueError("no direction")
    beside = math.nextafter(x, math.copysign(math.inf, direction))
    exponent = math.frexp(beside)[1] if beside else model.min_exponent
    step = math.ldexp(1.0, max(exponent, model.min_exponent) - model.digits)
    return beside if model.digits == 53 else x + math.copysign(step, direction)


_MODEL: dict[str, _Function] = {
    "exponent": lambda model, x: math.frexp(x)[1],
    "fraction": lambda model, x: math.frexp(x)[0],
    "nearest": _nearest,
    "rrspacing": lambda model, x: math.ldexp(abs(math.frexp(x)[0]), model.digits),
    "set_exponent": lambda model, x, i: math.ldexp(math.frexp(x)[0], i),
    "spacing": _spacing,
}

# ---- Bits. Each function takes the width, and the first argument as an unsigned number.


def _within(count: int, limit: int) -> int:
    if not 0 <= count <= limit:
        raise ValueError("not a bit position")
    return count


def _shift(width: int, i: int, shift: int) -> int:
    return i << _within(shift, width) if shift >= 0 else i >> _within(-shift, width)


def _rotate(width: int, i: int, shift: int, size: int | None) -> int:
    size = width if size is None else _within(size, width)
    _within(abs(shift), size)
    mask, shift = (1 << size) - 1, shift % size
    field = i & mask
    return (i & ~mask) | ((field << shift | field >> (size - shift)) & mask)


def _joined(width: int, i: int, j: int) -> int:
    return i << width | j & ((1 << width) - 1)


_BITS: dict[str, _Function] = {
    "iand": lambda w, i, j: i & j,
    "ior": lambda w, i, j: i | j,
    "ieor": lambda w, i, j: i ^ j,
    "not": lambda w, i: ~i,
    "btest": lambda w, i, pos: bool(i >> _within(pos, w - 1) & 1),
    "ibclr": lambda w, i, pos: i & ~(1 << _within(pos, w - 1)),
    "ibset": lambda w, i, pos: i | 1 << _within(pos, w - 1),
    "ibits": lambda w, i, pos, n: i >> _within(pos, w) & ((1 << _within(n, w - pos)) - 1),
    "ishft": _shift,
    "ishftc": _rotate,
    "shiftl": lambda w, i, shift: i << _within(shift, w),
    "shiftr": lambda w, i, shift: i >> _within(shift, w),
    "shifta": lambda w, i, shift: wrap(i, w // 8) >> _within(shift, w),
    "dshiftl": lambda w, i, j, shift: _joined(w, i, j) >> (w - _within(shift, w)),
    "dshiftr": lambda w, i, j, shift: _joined(w, i, j) >> _within(shift, w),
    "merge_bits": lambda w, i, j, mask: (i & mask) | (j & ~mask),
    "leadz": lambda w, i: w - i.bit_length(),
    "trailz": lambda w, i: (i & -i).bit_length() - 1 if i else w,
    "popcnt": lambda w, i: i.bit_count(),
    "poppar": lambda w, i: i.bit_count() % 2,
    "maskl": lambda w, i: -1 << (w - _within(i, w)),
    "maskr": lambda w, i: (1 << _within(i, w)) - 1,
}

_UNSIGNED_COMPARISONS: dict[str, _Function] = {
    "bge": operator.ge,
    "bgt": operator.gt,
    "ble": operator.le,
    "blt": operator.lt,
}
