"""The device intrinsics by which threads find their place, wait, vote and exchange values."""

from __future__ import annotations

from collections.abc import Callable

from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import gpu
from accfort.ir.types import I1, I32, I64, Complex, Float, Integer, Type
from accfort.machine.nvidia import GPU

_ALL_LANES = -1


def index(b: Builder, kind: str, axis: str) -> Value:
    return b.add(gpu.Index(f"gpu.{kind}", axis, type=I32))


def _lane(b: Builder) -> Value:
    """From zero."""
    number = index(b, "thread_id", "z")
    for axis in "yx":
        number = b.plus(b.times(number, index(b, "block_dim", axis)), index(b, "thread_id", axis))
    return b.binary("andi", number, GPU.warp_size - 1)


def _count(b: Builder, type: Type, detail: str, predicate: Value) -> Value:
    holds = b.convert(predicate, I1)
    count = b.add(gpu.Barrier(b.negation(holds) if detail == "all" else holds, type=I32))
    return count if detail == "count" else b.compare("eq" if detail == "all" else "ne", count, 0)


def _vote(b: Builder, type: Type, detail: str, mask: Value | None, predicate: Value) -> Value:
    holds = b.convert(predicate, I1)
    bits = b.add(gpu.Ballot(b.negation(holds) if detail == "all" else holds, mask, type=I32))
    return bits if detail == "bits" else b.compare("eq" if detail == "all" else "ne", bits, 0)


def bits_of(b: Builder, value: Value) -> Value:
    return b.bitcast(value, Integer(value.type.bits)) if isinstance(value.type, Float) else value


def _from_lane(b: Builder, value: Value, lane: Value, mask: Value) -> Value:
    if isinstance(value.type, Complex):
        return b.complex(*(_from_lane(b, part, lane, mask) for part in b.parts(value)))
    word = bits_of(b, value)
    word = word if word.type == I64 else b.convert(word, I32)
    word = b.add(gpu.Shuffle(word, lane, mask, type=word.type))
    return (b.bitcast if isinstance(value.type, Float) else b.convert)(word, value.type)


def _shuffle(
    b: Builder, type: Type, way: str, mask: Value, value: Value, operand: Value, width: Value | None
) -> Value:
    """Each `width` lanes are a group. A lane whose source is outside it keeps its own value."""
    lane, last = _lane(b), b.minus(width or b.constant(GPU.warp_size, I32), 1)
    place = b.binary("andi", lane, last)
    if not way:
        source = b.plus(b.minus(lane, place), b.binary("andi", b.minus(operand, 1), last))
        return _from_lane(b, value, source, mask)
    operand = b.binary("andi", operand, GPU.warp_size - 1)  # all that the hardware looks at
    if way == "up":
        source, is_inside = b.minus(lane, operand), b.compare("le", operand, place)
    else:
        source = b.plus(lane, operand) if way == "down" else b.binary("xori", lane, operand)
        is_inside = b.compare("le", source, b.binary("ori", lane, last))
    return _from_lane(b, value, b.select(is_inside, source, lane), mask)


def _match_any(b: Builder, type: Type, detail: str, mask: Value, value: Value) -> Value:
    word = bits_of(b, value)
    present = b.add(gpu.Ballot(b.constant(1, I1), mask, type=I32))
    this_lane, matches = _lane(b), b.temporary(b.constant(0, I32))
    with b.loop(*(b.constant(n, I32) for n in (0, GPU.warp_size - 1, 1))) as lane:
        bit = b.binary("andi", present, b.binary("shli", b.constant(1, I32), lane))
        other = _from_lane(b, word, b.select(b.compare("ne", bit, 0), lane, this_lane), mask)
        found = b.select(b.compare("eq", other, word), bit, 0)
        b.store(b.binary("ori", b.load(matches), found), matches)
    return b.load(matches)


def _match_all(
    b: Builder, type: Type, detail: str, mask: Value, value: Value, answer: Value
) -> Value:
    word = bits_of(b, value)
    first = b.math("cttz", b.add(gpu.Ballot(b.constant(1, I1), mask, type=I32)))
    agree = _vote(b, type, "all", mask, b.compare("eq", _from_lane(b, word, first, mask), word))
    b.store(b.convert(agree, I32), answer)
    return b.select(agree, mask, 0)


def _every(b: Builder) -> Value:
    return b.constant(_ALL_LANES, I32)


# Functions of a builder, the result's type, the row's detail, and the arguments.
ACTIONS: dict[str, Callable[..., Value]] = {
    "barrier": lambda b, type, detail: b.add(gpu.Barrier()),
    "count": _count,
    "sync_warp": lambda b, type, detail, mask: b.add(gpu.SyncWarp(mask or _every(b))),
    "active_mask": lambda b, type, detail: _vote(b, type, "bits", None, b.constant(1, I1)),
    "vote": lambda b, type, detail, predicate: _vote(b, type, detail, None, predicate),
    "masked_vote": _vote,
    "match_any": _match_any,
    "match_all": _match_all,
    "shuffle": lambda b, type, way, *rest: _shuffle(b, type, way, _every(b), *rest),
    "masked_shuffle": _shuffle,
}
