"""Finds an element from a neighbour that was just used, as a CUDA programmer would.

    fir.load (fir.array_coor %u, i, j) ; fir.load (fir.array_coor %u, i, j + 1)

gets the second address by adding a stride to the first. LLVM would multiply each out anew in 64
bits, which costs a GPU several instructions and registers for every point of a stencil.

This is legal where the first address is always computed before the second, from the same array
value and the same terms. Those are values and not variables, so no store can come into it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from functools import cache

from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import Integer
from accfort.passes.context import PassContext

_SIGNS = {"arith.addi": 1, "arith.subi": -1}
_Sum = tuple[frozenset[tuple[Hashable, int]], int]  # terms with their factors, and a constant
_Known = dict[Hashable, tuple[Value, list[int]]]


def run(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "kernel", "routine"):
        _visit(function.body, {})
    _as_sum.cache_clear()


@cache
def _as_sum(value: Value) -> _Sum:
    """A subscript does not overflow, so widening a sum is widening its terms."""
    if (known := constant_of(value)) is not None:
        return frozenset(), known
    if isinstance(value, fir.Convert):
        old, new = value.operand.type, value.type
        if isinstance(old, Integer) and isinstance(new, Integer) and 1 < old.bits <= new.bits:
            return _as_sum(value.operand)
    if isinstance(value, arith.Binary) and value.mnemonic in _SIGNS and not value.wraps:
        (left, a), (right, b) = _as_sum(value.left), _as_sum(value.right)
        sign, factors = _SIGNS[value.mnemonic], Counter(dict(left))
        factors.update({term: sign * factor for term, factor in right})
        return frozenset(pair for pair in factors.items() if pair[1]), a + sign * b
    if isinstance(value, fir.BoxDimension):
        return frozenset({((value.box, value.dimension, value.part), 1)}), 0
    return frozenset({(value, 1)}), 0


def _visit(region: Region, known: _Known) -> None:
    for op in list(region.ops):
        if isinstance(op, fir.Label):  # a jump may have passed over what came before
            known = {}
        for inner in op.regions():
            _visit(inner, dict(known))
        if isinstance(op, fir.Load | fir.Store) and isinstance(op.address, fir.ArrayCoor):
            if not op.address.nullable:
                op.address = _from_neighbour(op.address, known, Builder.before(op))


def _from_neighbour(element: fir.ArrayCoor, known: _Known, builder: Builder) -> Value:
    sums = [_as_sum(index) for index in element.indices]
    if not any(terms for terms, _ in sums):
        return element
    key = (element.array, *(terms for terms, _ in sums))
    constants = [constant for _, constant in sums]
    address, origin = known.setdefault(key, (element, constants))
    for dimension, (wanted, other) in enumerate(zip(constants, origin, strict=True)):
        if wanted != other:
            stride = builder.dimension(element.array, dimension, "stride")
            address = builder.offset(address, builder.times(stride, wanted - other))
    return address
