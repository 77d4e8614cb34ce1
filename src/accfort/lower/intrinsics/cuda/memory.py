"""The device intrinsics that work on memory: atomics, fences, and loads with a cache hint."""

from __future__ import annotations

from collections.abc import Callable

from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, arith, fir, gpu
from accfort.ir.types import Complex, Ref, Type, data_type
from accfort.lower.intrinsics.cuda.threads import bits_of


def _wrapping(value: Value) -> Value:
    if isinstance(value, arith.Binary) and value.mnemonic.endswith("i"):
        value.wraps = True
    return value


def _increment(b: Builder, old: Value, most: Value) -> Value:
    return b.select(b.compare("ult", old, most), _wrapping(b.plus(old, 1)), 0)


def _decrement(b: Builder, old: Value, most: Value) -> Value:
    is_outside = b.either(b.compare("eq", old, 0), b.compare("ult", most, old))
    return b.select(is_outside, most, _wrapping(b.minus(old, 1)))


def _swap_if_equal(b: Builder, old: Value, expected: Value, new: Value) -> Value:
    return b.select(b.compare("eq", bits_of(b, old), bits_of(b, expected)), new, old)


_UPDATES: dict[str, Callable[..., Value]] = {
    "add": Builder.plus,
    "sub": Builder.minus,
    "max": Builder.maximum,
    "min": Builder.minimum,
    "and": lambda b, old, value: b.binary("andi", old, value),
    "or": lambda b, old, value: b.binary("ori", old, value),
    "xor": lambda b, old, value: b.binary("xori", old, value),
    "exch": lambda b, old, value: value,
    "inc": _increment,
    "dec": _decrement,
    "cas": _swap_if_equal,
}


def _atomic(b: Builder, type: Type, how: str, address: Value, *values: Value) -> Value:
    """Gives the old value. The parts of a complex number are updated one at a time."""
    if isinstance(type, Complex):
        places = (
            b.offset(address, b.constant(n), Ref(type.part)) for n in (0, type.part.bits // 8)
        )
        parts = zip(places, b.parts(values[0]), strict=True)
        return b.complex(*(_atomic(b, type.part, how, place, part) for place, part in parts))
    update = b.add(acc.AtomicCapture(address, Region([type]), type=type))
    with b.inside(update.body):
        new = _UPDATES[how](b, update.body.arguments[0], *values)
        b.add(fir.Result(_wrapping(new) if update.body.contains(new) else new))
    return update


def _load(b: Builder, type: Type, detail: str, address: Value) -> Value:
    """Those that pass the first cache are used to see what other blocks have written."""
    held = data_type(address.type)
    if detail == "fresh" and not isinstance(held, Complex):
        return b.add(acc.AtomicRead(address, type=held))
    return b.load(address)


def _store(b: Builder, type: Type, detail: str, address: Value, value: Value) -> Value:
    return b.add(fir.Store(b.convert(value, data_type(address.type)), address))


ACTIONS: dict[str, Callable[..., Value]] = {
    "atomic": _atomic,
    "fence": lambda b, type, scope: b.add(gpu.Fence(scope)),
    "load": _load,
    "store": _store,
}
