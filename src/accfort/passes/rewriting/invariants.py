"""Computes before a loop what is the same in all of its iterations."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.values import Numbering
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import fir
from accfort.ir.dialects.arith import constant_of

# Elements. Only a section of a longer array may be on the device, far from the element read.
_LONGEST_TABLE = 64


class Invariants:
    """The copies go to `builder`. With `needs_a_trip`, they may fault unless the loop runs."""

    def __init__(self, loop: fir.DoLoop, varying: set[Value]) -> None:
        self.loop, self.varying = loop, varying
        self.inside: set[Value] = set(loop.body.walk())
        self.builder = Builder(Region(), loop.location)
        self.needs_a_trip = False
        self._copies: dict[int, Value] = {}
        self._safe: dict[Value, bool] = {}
        self._key = Numbering(lambda load: load if load in self.inside else None).of
        sure = (op for op in _sure_to_run(loop) if op not in varying and may_fault(op))
        self._certain = set(map(self._key, sure))

    def is_safe(self, value: Value) -> bool:
        """Whether it cannot fault, or the loop's first statements compute it anyway."""
        if not self.loop.body.contains(value):
            return True
        if value in self.varying or not isinstance(value, Op) or isinstance(value, fir.Alloca):
            return False
        if value not in self._safe:
            is_harmless = not may_fault(value) or self._key(value) in self._certain
            self._safe[value] = is_harmless and all(map(self.is_safe, value.operands()))
        return self._safe[value]

    def copy(self, value: Value) -> Value:
        if value not in self.inside:
            return value
        assert isinstance(value, Op)
        key = self._key(value)
        if key not in self._copies:
            twin = value.clone({operand: self.copy(operand) for operand in value.operands()})
            if isinstance(twin, fir.Load | fir.Coordinate | fir.ArrayCoor):
                twin.nullable = True  # the variable may be absent or unallocated
            self.needs_a_trip |= may_fault(value)
            self.builder.move(twin)
            self._copies[key] = twin
        return self._copies[key]


def _sure_to_run(loop: fir.DoLoop) -> Iterator[Op]:
    for op in loop.body.ops:
        inner = (nested for region in op.regions() for nested in region.walk())
        if any(
            isinstance(nested, fir.Goto | fir.Call | fir.RuntimeCall) for nested in (op, *inner)
        ):
            return
        yield op


def may_fault(op: Op) -> bool:
    return not (is_readable(op.address) if isinstance(op, fir.Load) else memory.is_speculatable(op))


def is_readable(address: Value) -> bool:
    """Whether it lies in a variable that is there, whatever the program goes on to do."""
    if isinstance(address, fir.Coordinate):
        return is_readable(address.record)
    if isinstance(address, fir.ArrayCoor):
        return is_in_bounds(address) and is_readable(address.array)
    if isinstance(address, fir.BoxAddress | fir.Rebox) and not types.rank_of(
        address.operands()[0].type
    ):
        return is_readable(address.operands()[0])
    if isinstance(address, fir.Declare):
        count = prod(extent or 0 for extent in types.static_extents(address.type))
        return not address.pointer and count <= _LONGEST_TABLE
    return isinstance(address, fir.AddressOf | fir.Alloca)


def is_in_bounds(element: fir.ArrayCoor) -> bool:
    pairs = zip(
        map(constant_of, element.indices), types.static_extents(element.array.type), strict=True
    )
    return all(i is not None and extent is not None and 0 <= i < extent for i, extent in pairs)
