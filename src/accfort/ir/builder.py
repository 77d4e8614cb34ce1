"""Adds ops to a region. Integer arithmetic on constants is folded, so that shapes stay static."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from accfort.diagnostics import NOWHERE, Location
from accfort.ir.core import Op, OpT, Region, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import (
    I1,
    I64,
    Array,
    Box,
    Complex,
    Float,
    Integer,
    Record,
    Ref,
    Type,
    data_type,
    element_type,
    rank_of,
    shaped,
    static_extents,
)


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_FOLDERS: dict[str, Callable[[int, int], int]] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "divsi": _quotient,
    "maxsi": max,
    "minsi": min,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
}
_RIGHT_IDENTITIES = {"addi": 0, "subi": 0, "muli": 1, "divsi": 1, "ori": 0}
_LEFT_IDENTITIES = {"addi": 0, "muli": 1, "ori": 0}


class Builder:
    def __init__(self, region: Region, location: Location = NOWHERE) -> None:
        self.region = region
        self.location = location
        self.position: int | None = None  # None: at the end

    @classmethod
    def before(cls, op: Op) -> Builder:
        assert op.parent is not None
        builder = cls(op.parent, op.location)
        builder.position = op.parent.ops.index(op)
        return builder

    @classmethod
    def after(cls, op: Op) -> Builder:
        builder = cls.before(op)
        assert builder.position is not None
        builder.position += 1
        return builder

    @classmethod
    def at_start(cls, region: Region, location: Location) -> Builder:
        builder = cls(region, location)
        builder.position = 0
        return builder

    def add(self, op: OpT) -> OpT:
        if op.location is NOWHERE:
            op.location = self.location
        self.move(op)
        return op

    def move(self, *ops: Op) -> None:
        """Places ops that belong to no region, or to one that has let go of them."""
        for op in ops:
            op.parent = self.region
        if self.position is None:
            self.region.ops += ops
        else:
            self.region.ops[self.position : self.position] = ops
            self.position += len(ops)

    def inline(self, region: Region, arguments: Sequence[Value]) -> None:
        replacements: dict[Value, Value] = dict(zip(region.arguments, arguments, strict=False))
        for op in region.ops:
            twin = op.clone(replacements)
            for inner in [twin, *(o for r in twin.regions() for o in r.walk())]:
                inner.location = self.location
            self.move(twin)

    @contextmanager
    def inside(self, region: Region) -> Iterator[None]:
        saved = self.region, self.position
        self.region, self.position = region, None
        try:
            yield
        finally:
            self.region, self.position = saved

    # ---- Arithmetic

    def constant(self, value: int | float, type: Type = I64) -> Value:
        if isinstance(type, Complex):
            return self.complex(self.constant(value, type.part), self.constant(0, type.part))
        if isinstance(type, Float):
            return self.add(arith.Constant(float(value), type=type))
        value = int(value)
        if isinstance(type, Integer):
            half = 1 << (type.bits - 1)
            value = value & 1 if type == I1 else (value + half) % (2 * half) - half
        return self.add(arith.Constant(value, type=type))

    def _pair(self, left: Value | float, right: Value | float) -> tuple[Value, Value]:
        type = next((v.type for v in (left, right) if isinstance(v, Value)), I64)
        return (
            left if isinstance(left, Value) else self.constant(left, type),
            right if isinstance(right, Value) else self.constant(right, type),
        )

    def binary(self, name: str, left: Value | float, right: Value | float) -> Value:
        """`name` is an `arith` op's. A Python number takes the other operand's type."""
        if isinstance(left, Value) and _RIGHT_IDENTITIES.get(name, ...) == right:
            return left
        left, right = self._pair(left, right)
        a, b = constant_of(left), constant_of(right)
        if a is not None and b is not None and name in _FOLDERS and (b or name != "divsi"):
            return self.constant(_FOLDERS[name](a, b), left.type)
        if _RIGHT_IDENTITIES.get(name, ...) == b:
            return left
        if _LEFT_IDENTITIES.get(name, ...) == a:
            return right
        return self.add(arith.Binary(f"arith.{name}", left, right, type=left.type))

    def _either(self, names: tuple[str, str], left: Value | float, right: Value | float) -> Value:
        is_float = any(isinstance(v, Value) and isinstance(v.type, Float) for v in (left, right))
        return self.binary(names[is_float], left, right)

    def plus(self, left: Value | float, right: Value | float) -> Value:
        return self._either(("addi", "addf"), left, right)

    def minus(self, left: Value | float, right: Value | float) -> Value:
        return self._either(("subi", "subf"), left, right)

    def times(self, left: Value | float, right: Value | float) -> Value:
        return self._either(("muli", "mulf"), left, right)

    def divide(self, left: Value | float, right: Value | float) -> Value:
        return self._either(("divsi", "divf"), left, right)

    def maximum(self, left: Value | float, right: Value | float) -> Value:
        return self._either(("maxsi", "maxnumf"), left, right)

    def minimum(self, left: Value | float, right: Value | float) -> Value:
        return self._either(("minsi", "minnumf"), left, right)

    def product(self, factors: Sequence[Value]) -> Value:
        product = factors[0] if factors else self.constant(1)
        for factor in factors[1:]:
            product = self.times(product, factor)
        return product

    def both(self, left: Value, right: Value) -> Value:
        if constant_of(left) is not None:
            return right if constant_of(left) else left
        return self.binary("andi", left, right)

    def either(self, left: Value, right: Value) -> Value:
        return self.binary("ori", left, right)

    def negation(self, condition: Value) -> Value:
        return self.binary("xori", condition, 1)

    def compare(self, predicate: str, left: Value | float, right: Value | float) -> Value:
        left, right = self._pair(left, right)
        a, b = constant_of(left), constant_of(right)
        if a is not None and b is not None and hasattr(operator, predicate):
            return self.constant(getattr(operator, predicate)(a, b), I1)
        mnemonic = "arith.cmpf" if isinstance(left.type, Float) else "arith.cmpi"
        return self.add(arith.Compare(mnemonic, predicate, left, right, type=I1))

    def select(self, condition: Value, if_true: Value | float, if_false: Value | float) -> Value:
        if_true, if_false = self._pair(if_true, if_false)
        if (known := constant_of(condition)) is not None:
            return if_true if known else if_false
        return self.add(arith.Select(condition, if_true, if_false, type=if_true.type))

    def math(self, name: str, *arguments: Value, type: Type | None = None) -> Value:
        mnemonic = "arith.negf" if name == "negf" else f"math.{name}"
        return self.add(arith.Math(mnemonic, list(arguments), type=type or arguments[0].type))

    def bitcast(self, value: Value, type: Type) -> Value:
        return self.add(arith.Bitcast(value, type=type))

    def complex(self, real: Value, imaginary: Value) -> Value:
        assert isinstance(real.type, Float)
        return self.add(arith.MakeComplex(real, imaginary, type=Complex(real.type)))

    def parts(self, value: Value) -> tuple[Value, Value]:
        assert isinstance(value.type, Complex)
        if isinstance(value, arith.MakeComplex):
            return value.real, value.imaginary
        return (
            self.add(arith.ComplexPart("complex.re", value, type=value.type.part)),
            self.add(arith.ComplexPart("complex.im", value, type=value.type.part)),
        )

    def complex_sum(self, left: Value, right: Value) -> Value:
        (a, b), (c, d) = self.parts(left), self.parts(right)
        return self.complex(self.plus(a, c), self.plus(b, d))

    def complex_product(self, left: Value, right: Value) -> Value:
        (a, b), (c, d) = self.parts(left), self.parts(right)
        real = self.minus(self.times(a, c), self.times(b, d))
        return self.complex(real, self.plus(self.times(a, d), self.times(b, c)))

    def convert(self, value: Value, type: Type) -> Value:
        if value.type == type:
            return value
        if isinstance(value.type, Complex):
            real, imaginary = self.parts(value)
            if not isinstance(type, Complex):
                return self.convert(real, type)
            return self.complex(self.convert(real, type.part), self.convert(imaginary, type.part))
        if isinstance(type, Complex):
            return self.complex(self.convert(value, type.part), self.constant(0, type.part))
        known = constant_of(value)
        if known is not None and isinstance(type, Integer):
            return self.constant(bool(known) if type == I1 else known, type)
        return self.add(fir.Convert(value, type=type))

    def trip_count(self, lower: Value, upper: Value, step: Value) -> Value:
        """In 64 bits, where the difference of two default integers cannot overflow."""
        lower, upper, step = (self.convert(value, I64) for value in (lower, upper, step))
        return self.maximum(self.divide(self.plus(self.minus(upper, lower), step), step), 0)

    def index_at(self, lower: Value, step: Value, count: Value) -> Value:
        """A loop's index after `count` iterations."""
        distance = self.times(count, self.convert(step, I64))
        return self.convert(self.plus(self.convert(lower, I64), distance), lower.type)

    # ---- Memory

    def alloca(self, type: Type, name: str = "") -> Value:
        return self.add(fir.Alloca(name=name, type=Ref(type)))

    def temporary(self, initial: Value) -> Value:
        variable = self.alloca(initial.type)
        self.store(initial, variable)
        return variable

    def array(
        self,
        element: Type,
        extents: Sequence[Value],
        *,
        lowers: Sequence[Value] = (),
        element_size: Value | None = None,
        name: str = "",
    ) -> Value:
        """New contiguous memory: an address if its type tells all, or else a box."""
        static = tuple(map(constant_of, extents))
        if None not in static and element_size is None and not lowers:
            return self.alloca(shaped(static, element), name)
        count = self.product([*extents, *([element_size] if element_size else [])])
        unit = Integer(8) if element_size else element
        memory = self.add(fir.Alloca(count, name, type=Ref(unit)))
        type = Box(shaped(static, element), contiguous=True)
        return self.add(fir.Embox(memory, [*extents], [], [*lowers], element_size, type=type))

    def load(self, address: Value, *, nullable: bool = False) -> Value:
        assert isinstance(address.type, Ref)
        return self.add(fir.Load(address, nullable, type=address.type.target))

    def store(self, value: Value, address: Value, *, index: bool = False) -> None:
        self.add(fir.Store(value, address, index))

    def data(self, variable: Value, *, nullable: bool = False) -> Value:
        """A pointer's or allocatable's current box; any other variable as it is."""
        is_descriptor = isinstance(variable.type, Ref) and isinstance(variable.type.target, Box)
        return self.load(variable, nullable=nullable) if is_descriptor else variable

    def address(self, data: Value) -> Value:
        """The address of the first element."""
        type = Ref(element_type(data.type))
        if isinstance(data.type, Box):
            return self.add(fir.BoxAddress(data, type=type))
        return self.convert(data, type)

    def element(self, array: Value, indices: Sequence[Value], *, nullable: bool = False) -> Value:
        if not indices:
            return self.address(array)
        type = Ref(element_type(array.type))
        return self.add(fir.ArrayCoor(array, list(indices), nullable, type=type))

    def component(self, record: Value, name: str, *, nullable: bool = False) -> Value:
        held = data_type(record.type)
        assert isinstance(held, Record)
        type = Ref(held.fields[held.index(name)][1])
        return self.add(fir.Coordinate(record, name, nullable, type=type))

    def offset(self, address: Value, count: Value, type: Type | None = None) -> Value:
        return self.add(fir.Offset(address, count, type=type or address.type))

    def extents(self, data: Value) -> list[Value]:
        if isinstance(data, fir.Embox | fir.Slice):
            return list(data.extents)
        return [
            self.dimension(data, index, "extent") if extent is None else self.constant(extent)
            for index, extent in enumerate(static_extents(data.type))
        ]

    def dimension(self, data: Value, index: int, part: str) -> Value:
        return self.add(fir.BoxDimension(data, index, part, type=I64))

    def dimensions(self, data: Value, part: str) -> list[Value]:
        return [self.dimension(data, index, part) for index in range(rank_of(data.type))]

    def element_size(self, data: Value) -> Value:
        return self.add(fir.ElementSize(data, type=I64))

    def is_present(self, data: Value) -> Value:
        return self.add(fir.IsPresent(data, type=I1))

    def slice(
        self,
        array: Value,
        starts: Sequence[Value],
        kept: Sequence[int],
        steps: Sequence[Value],
        extents: Sequence[Value],
        *,
        contiguous: bool = False,
    ) -> Value:
        target = Array(tuple(map(constant_of, extents)), element_type(array.type))
        polymorphic = isinstance(array.type, Box) and array.type.polymorphic
        type = Box(target, contiguous=contiguous, polymorphic=polymorphic)
        return self.add(fir.Slice(array, [*starts], tuple(kept), [*steps], [*extents], type=type))

    def rebox(self, data: Value, type: Type, lowers: Sequence[Value] = ()) -> Value:
        if data.type == type and not lowers:
            return data
        return self.add(fir.Rebox(data, list(lowers), type=type))

    # ---- Control flow

    @contextmanager
    def when(self, condition: Value) -> Iterator[fir.If]:
        branch = fir.If(condition)
        if constant_of(condition) == 1:
            yield branch  # it is in no region, so what goes in its other side is dropped
            return
        with self.inside(self.add(branch).then):
            yield branch

    def choose(
        self, condition: Value, if_true: Callable[[], Value], if_false: Callable[[], Value]
    ) -> Value:
        """Like `select`, but only the chosen side is evaluated."""
        if (known := constant_of(condition)) is not None:
            return if_true() if known else if_false()
        branch = self.add(fir.If(condition))
        for region, make in ((branch.then, if_true), (branch.otherwise, if_false)):
            with self.inside(region):
                branch.type = self.add(fir.Result(make())).value.type
        return branch

    @contextmanager
    def loop(
        self, lower: Value, upper: Value, step: Value, *, reported: bool = False
    ) -> Iterator[Value]:
        body = Region([lower.type])
        self.add(fir.DoLoop(lower, upper, step, reported=reported, body=body))
        with self.inside(body):
            yield body.arguments[0]

    @contextmanager
    def loops(self, extents: Sequence[Value]) -> Iterator[list[Value]]:
        """Visits indices from zero, in array element order."""
        indices: list[Value] = []
        with ExitStack() as nest:
            for extent in reversed(extents):
                bounds = self.constant(0), self.minus(extent, 1), self.constant(1)
                indices.insert(0, nest.enter_context(self.loop(*bounds)))
            yield indices

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Frees what is allocated inside. It leaves no op if nothing has a run-time size."""
        scope = fir.Scope()
        with self.inside(scope.body):
            yield
        if any(op.count is not None for op in _unscoped_allocas(scope.body)):
            self.add(scope)
        else:
            self.move(*scope.body.take_ops())


def _unscoped_allocas(region: Region) -> Iterator[fir.Alloca]:
    for op in region.ops:
        if isinstance(op, fir.Alloca):
            yield op
        elif not isinstance(op, fir.Scope):
            for inner in op.regions():
                yield from _unscoped_allocas(inner)
