"""Addresses in an innermost loop on a CPU, as a base, a multiple of the index, and a constant.

That is what LLVM's loop strength reduction would arrive at, in half of all its time for making
code. And where lanes are loaded one by one, their addresses are then not worked out in a vector.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from accfort.ir import types
from accfort.ir.analysis.loops import is_unrolled
from accfort.ir.core import Op, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.dialects.arith import constant_of
from accfort.targets.llvm.writer import FunctionWriter, literal

_LARGEST = 1 << 31  # a factor, so that no product of them overflows
_MOST_TERMS = 8  # a longer sum is taken as it stands


class _Subscript(NamedTuple):
    slope: int = 0
    constant: int = 0
    terms: tuple[tuple[int, Value], ...] = ()  # each with its factor

    def plus(self, other: _Subscript) -> _Subscript:
        return _Subscript(
            self.slope + other.slope, self.constant + other.constant, self.terms + other.terms
        )

    def times(self, factor: int) -> _Subscript:
        terms = tuple((coefficient * factor, value) for coefficient, value in self.terms)
        return _Subscript(self.slope * factor, self.constant * factor, terms)


class Stepping:
    """Made before the loop's first block. `offsets` are further values for it to count."""

    def __init__(self, writer: FunctionWriter, loop: fir.DoLoop) -> None:
        self.writer, self.loop, self.index = writer, loop, loop.body.arguments[0]
        self.current = ""
        self.subscripts: dict[fir.ArrayCoor, list[_Subscript]] = {}
        self.strides: dict[fir.ArrayCoor, str] = {}  # those known only at run time
        self.offsets: dict[str, str] = {}  # for each of these, the index times it
        self.analyse, self.is_fixed = cache(self._analyse), cache(self._is_fixed)
        known: dict[tuple[Value, tuple[int, ...]], str] = {}
        for element in loop.body.all(fir.ArrayCoor):
            if element.nullable or loop.body.contains(element.array):
                continue
            subscripts = list(map(self.analyse, element.indices))
            slopes = tuple(subscript.slope for subscript in subscripts)
            is_indirect = not all(self.is_fixed(value) for _, value in subscripts[0].terms)
            if (any(slopes) or is_indirect) and all(
                abs(n) < _LARGEST for s in subscripts for n in s[:2]
            ):
                self.subscripts[element] = subscripts
                if (element.array, slopes) not in known:
                    known[element.array, slopes] = self.stride(element.array, slopes)
                self.strides[element] = known[element.array, slopes]

    @staticmethod
    def suits(loop: fir.DoLoop) -> bool:
        inner = (op for op in loop.body.walk() if isinstance(op, fir.DoLoop | fir.Forever))
        return not loop.cold and not is_unrolled(loop) and all(map(is_unrolled, inner))

    def _analyse(self, value: Value) -> _Subscript:
        parts = self._parts(value)
        factors = (factor for factor, _ in parts.terms)
        is_small = len(parts.terms) <= _MOST_TERMS and all(abs(n) < _LARGEST for n in factors)
        return parts if is_small else _Subscript(terms=((1, value),))

    def _parts(self, value: Value) -> _Subscript:
        if value is self.index:
            return _Subscript(slope=1)
        if (known := constant_of(value)) is not None:
            return _Subscript(constant=known)
        if self.loop.body.contains(value):
            if isinstance(value, fir.Convert) and _keeps_value(value):
                return self.analyse(value.operand)
            may_wrap = self.writer.settings.wrap_integers and value.type != types.I64
            if isinstance(value, arith.Binary) and not (value.wraps or may_wrap):
                left, right = value.left, value.right
                if value.mnemonic in ("arith.addi", "arith.subi"):
                    sign = 1 if value.mnemonic == "arith.addi" else -1
                    return self.analyse(left).plus(self.analyse(right).times(sign))
                for one, other in ((left, right), (right, left)):
                    factor = constant_of(other) if value.mnemonic == "arith.muli" else None
                    if factor is not None and abs(factor) < _LARGEST:
                        return self.analyse(one).times(factor)
        return _Subscript(terms=((1, value),))

    def _is_fixed(self, value: Value) -> bool:
        if not self.loop.body.contains(value):
            return True
        return isinstance(value, Op) and value.PURE and all(map(self.is_fixed, value.operands()))

    def stride(self, array: Value, slopes: tuple[int, ...]) -> str:
        writer, result = self.writer, "0"
        strides = writer.strides(writer.box(array)) if any(slopes[1:]) else self.first(array)
        for slope, stride in zip(slopes, strides, strict=False):
            result = writer.add(result, writer.multiply(str(slope), stride))
        return result

    def first(self, array: Value) -> tuple[str, ...]:
        box = self.writer.box(array)
        return (box.strides or (box.size,))[:1]

    def sum(self, terms: Iterable[tuple[int, Value]]) -> str:
        writer, result = self.writer, "0"
        for factor, value in terms:
            term = writer.multiply(writer.wide(value), str(abs(factor)))
            result = writer.add(result, term) if factor > 0 else writer.subtract(result, term)
        return result

    def address(self, element: fir.ArrayCoor, locate: Callable[[list[str]], str]) -> str:
        """`locate` gives the address for some subscripts."""
        writer, (first, *others) = self.writer, self.subscripts[element]
        unit = literal(self.first(element.array)[0]) or 0
        moving = [term for term in first.terms if unit > 0 and not self.is_fixed(term[1])]
        fixed = self.sum(term for term in first.terms if term not in moving)
        counts = [fixed if unit else writer.add(fixed, str(first.constant))]
        counts += (writer.add(self.sum(other.terms), str(other.constant)) for other in others)
        stride = self.strides[element]
        if stride in self.offsets:
            step = 1, self.offsets[stride]
        elif int(stride) > 0:
            step = int(stride), self.current
        else:
            step = 1, writer.multiply(self.current, stride)
        address = locate(counts)
        for size, count in (step, (unit, self.sum(moving)), (1, str(first.constant * unit))):
            if count != "0":
                address = writer.let(
                    f"getelementptr nusw [{size} x i8], ptr {address}, i64 {count}"
                )
        return address


def _keeps_value(convert: fir.Convert) -> bool:
    old, new = convert.operand.type, convert.type
    if not (isinstance(old, types.Integer) and isinstance(new, types.Integer)):
        return False
    return convert.fits or 1 < old.bits <= new.bits
