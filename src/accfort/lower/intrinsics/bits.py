"""Intrinsics on the bits of integers. A shift by the whole width is defined, unlike LLVM's."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from accfort.fortran.semantics.expressions import Expr
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.types import I32, Integer, Type
from accfort.lower.expressions import designators, operands, stores
from accfort.lower.frame import Frame


def _width(value: Value) -> int:
    assert isinstance(value.type, Integer)
    return value.type.bits


def _shift(name: str, builder: Builder, i: Value, count: Value) -> Value:
    width, count = _width(i), builder.convert(count, I32)
    places = builder.convert(builder.minimum(builder.maximum(count, 0), width - 1), i.type)
    shifted = builder.binary(name, i, places)
    if name == "shrsi":
        return shifted
    return builder.select(builder.compare("lt", count, width), shifted, 0)


_left, _right = partial(_shift, "shli"), partial(_shift, "shrui")


def _inverse(builder: Builder, i: Value) -> Value:
    return builder.binary("xori", i, -1)


def _low_ones(builder: Builder, type: Type, count: Value) -> Value:
    return _inverse(builder, _left(builder, builder.constant(-1, type), count))


def _bit(builder: Builder, type: Type, position: Value) -> Value:
    return builder.binary("shli", builder.constant(1, type), builder.convert(position, type))


def _ishft(builder: Builder, type: Type, i: Value, shift: Value) -> Value:
    down = _right(builder, i, builder.minus(0, shift))
    return builder.select(builder.compare("lt", shift, 0), down, _left(builder, i, shift))


def _ibits(builder: Builder, type: Type, i: Value, position: Value, count: Value) -> Value:
    return builder.binary("andi", _right(builder, i, position), _low_ones(builder, type, count))


def _merge_bits(builder: Builder, type: Type, i: Value, j: Value, mask: Value) -> Value:
    others = builder.binary("andi", j, _inverse(builder, mask))
    return builder.binary("ori", builder.binary("andi", i, mask), others)


def _ishftc(builder: Builder, type: Type, i: Value, shift: Value, size: Value | None) -> Value:
    size = builder.convert(size, shift.type) if size else builder.constant(_width(i), shift.type)
    up = builder.select(builder.compare("lt", shift, 0), builder.plus(shift, size), shift)
    mask = _low_ones(builder, type, size)
    field = builder.binary("andi", i, mask)
    wrapped = _right(builder, field, builder.minus(size, up))
    return _merge_bits(
        builder, type, builder.binary("ori", _left(builder, field, up), wrapped), i, mask
    )


def _dshiftl(builder: Builder, type: Type, i: Value, j: Value, shift: Value) -> Value:
    low = _right(builder, j, builder.minus(_width(i), shift))
    return builder.binary("ori", _left(builder, i, shift), low)


def _unsigned(
    predicate: str, swap: bool, builder: Builder, type: Type, i: Value, j: Value
) -> Value:
    wide = Integer(max(_width(i), _width(j)))
    a, b = (builder.binary("andi", builder.convert(v, wide), (1 << _width(v)) - 1) for v in (i, j))
    return builder.compare(predicate, *((b, a) if swap else (a, b)))


def _counted(name: str, builder: Builder, type: Type, i: Value) -> Value:
    return builder.convert(builder.math(name, i), type)


def _bitwise(name: str, builder: Builder, type: Type, i: Value, j: Value) -> Value:
    return builder.binary(name, i, j)


def move_bits(frame: Frame, *arguments: Expr | None) -> None:
    builder, to = frame.builder, arguments[3]
    assert to is not None
    type = frame.types.element(to.type)

    def moved(source: Value, start: Value, count: Value, old: Value, position: Value) -> Value:
        field = _left(builder, _ibits(builder, type, source, start, count), position)
        mask = _left(builder, _low_ones(builder, type, count), position)
        return _merge_bits(builder, type, field, old, mask)

    values = operands.elementwise(moved, *(frame.evaluate_optional(a) for a in arguments))
    kept = operands.in_memory(builder, operands.copied(frame, values, type))
    stores.fill(frame, designators.operand(frame, to), kept)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("iand", "and"), partial(_bitwise, "andi")),
    **dict.fromkeys(("ior", "or"), partial(_bitwise, "ori")),
    **dict.fromkeys(("ieor", "xor"), partial(_bitwise, "xori")),
    "bge": partial(_unsigned, "ule", True),
    "bgt": partial(_unsigned, "ult", True),
    "ble": partial(_unsigned, "ule", False),
    "blt": partial(_unsigned, "ult", False),
    "btest": lambda b, type, i, at: b.compare("ne", b.binary("andi", i, _bit(b, i.type, at)), 0),
    "dshiftl": _dshiftl,
    "dshiftr": lambda b, type, i, j, shift: _dshiftl(b, type, i, j, b.minus(_width(i), shift)),
    "ibclr": lambda b, type, i, at: b.binary("andi", i, _inverse(b, _bit(b, type, at))),
    "ibits": _ibits,
    "ibset": lambda b, type, i, at: b.binary("ori", i, _bit(b, type, at)),
    "ishft": _ishft,
    "ishftc": _ishftc,
    "leadz": partial(_counted, "ctlz"),
    "maskl": lambda b, type, count: _inverse(b, _right(b, b.constant(-1, type), count)),
    "maskr": _low_ones,
    "merge_bits": _merge_bits,
    "not": lambda builder, type, i: _inverse(builder, i),
    "popcnt": partial(_counted, "ctpop"),
    "poppar": lambda b, type, i: b.binary("andi", _counted("ctpop", b, type, i), 1),
    "shifta": lambda builder, type, i, shift: _shift("shrsi", builder, i, shift),
    "shiftl": lambda builder, type, i, shift: _left(builder, i, shift),
    "shiftr": lambda builder, type, i, shift: _right(builder, i, shift),
    "trailz": partial(_counted, "cttz"),
}
