"""Finds the loops that LLVM must not be told are parallel, though they are.

Its vectorizer makes one wide access of several that have a small constant stride, as `x(1, i)` and
`x(2, i)` do. It moves such loads up to the first and such stores down to the last. In a loop marked
parallel it looks for no dependence, not even within an iteration, so in

    s = x(1, i) ; x(k, i) = s ; t = x(2, i)

it would read `t` before the store. Without the mark it checks for itself.
"""

from __future__ import annotations

from functools import cache
from itertools import takewhile

from accfort.abi.layout import Layout
from accfort.ir import types
from accfort.ir.analysis import lanes, loops, memory
from accfort.ir.core import Argument, Op, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.dialects.arith import constant_of

_MOST_PAIRS = 2000  # of accesses to one array that are worth telling apart


def may_pass_a_store(loop: fir.DoLoop, layout: Layout) -> bool:
    if any(map(loops.has_lasting_loop, loop.body.ops)):
        return False  # only an innermost loop is vectorized
    ops = loop.body.walk()
    accesses = [op for op in ops if isinstance(op, fir.Load | fir.Store) and _is_in_array(op)]
    stores = [op for op in accesses if isinstance(op, fir.Store)]
    if not stores or (stores == accesses[-1:] and stores[0].parent is loop.body):
        return False
    strides = _Strides(loop, layout)
    grouped = set(filter(strides.may_be_grouped, accesses))
    if not grouped:
        return False
    order = {op: position for position, op in enumerate(ops)}
    by_place: dict[memory.Place, list[fir.Load | fir.Store]] = {}
    for access in accesses:
        for place in memory.places(access.address, shallow=True):
            by_place.setdefault(place, []).append(access)

    def is_passed(stores_here: list[fir.Store], others: list[fir.Load | fir.Store]) -> bool:
        if grouped.isdisjoint([*stores_here, *others]):
            return False
        # All of an unrolled loop follows its own stores.
        starts = {store: order[_outermost_loop(store, loop)] for store in stores_here}
        return len(stores_here) * len(others) > _MOST_PAIRS or any(
            later is not store
            and order[later] > start
            and (store in grouped or later in grouped)
            and not _are_apart(store.address, later.address)
            for store, start in starts.items()
            for later in others
        )

    return any(
        memory.may_overlap(place, other) and is_passed(stores_here, others)
        for place, here in by_place.items()
        if (stores_here := [access for access in here if isinstance(access, fir.Store)])
        for other, others in by_place.items()
    )


def _is_in_array(access: fir.Load | fir.Store) -> bool:
    return not isinstance(access.address, fir.Alloca | fir.Declare)


def _outermost_loop(op: Op, loop: fir.DoLoop) -> Op:
    holders = takewhile(lambda holder: holder is not loop, op.ancestors())
    return [op, *(holder for holder in holders if isinstance(holder, fir.DoLoop))][-1]


def _are_apart(one: Value, other: Value) -> bool:
    """Whether they are elements of one array, and have two constants as one of the subscripts."""
    if not (isinstance(one, fir.ArrayCoor) and isinstance(other, fir.ArrayCoor)):
        return False
    pairs = zip(map(constant_of, one.indices), map(constant_of, other.indices), strict=False)
    return one.array is other.array and any(None not in pair and len({*pair}) > 1 for pair in pairs)


class _Strides:
    def __init__(self, loop: fir.DoLoop, layout: Layout) -> None:
        self.loop, self.layout, self.varying = loop, layout, lanes.varying_values(loop)
        self.index = loop.body.arguments[0]
        self.growth, self.is_indirect = cache(self._growth), cache(self._is_indirect)

    def may_be_grouped(self, access: fir.Load | fir.Store) -> bool:
        address, held = access.address, types.element_type(access.address.type)
        if address not in self.varying or self.is_indirect(address):
            return False
        if isinstance(address, fir.ArrayCoor) and self.has_unknown_stride(address):
            return False
        if isinstance(held, types.Complex) or constant_of(self.loop.step) not in (1, -1):
            return True
        if isinstance(address, fir.Offset) and address.address not in self.varying:
            return self.growth(address.count) != self.layout.static_size(held)
        if not isinstance(address, fir.ArrayCoor):
            return True
        is_row = self.varying.isdisjoint([address.array, *address.indices[1:]])
        is_packed = loops.has_unit_stride(address.array) or self.is_given(address.array)
        return not (is_row and is_packed and self.growth(address.indices[0]) in (1, -1))

    def has_unknown_stride(self, element: fir.ArrayCoor) -> bool:
        is_across = element.indices[0] not in self.varying
        is_open = types.static_extents(element.array.type)[0] is None
        return is_across and is_open and self.is_given(element.array)

    def is_given(self, array: Value) -> bool:
        """Whether its strides reach a kernel only at run time."""
        while isinstance(array, fir.Declare | fir.Rebox):
            array = array.operands()[0]
        owner = array.parent.owner if isinstance(array, Argument) and array.parent else None
        is_argument = isinstance(owner, fir.Function) and owner.role == "kernel"
        return is_argument or (
            isinstance(array, fir.Load) and not isinstance(memory.root_of(array), fir.Alloca)
        )

    def _is_indirect(self, value: Value) -> bool:
        if value not in self.varying or not isinstance(value, Op):
            return False
        if isinstance(value, fir.Load):
            return value.address in self.varying and not isinstance(
                memory.root_of(value.address), fir.Alloca
            )
        return value.PURE and any(map(self.is_indirect, value.operands()))

    def _growth(self, value: Value) -> int | None:
        if value is self.index or value not in self.varying:
            return int(value is self.index)
        if isinstance(value, fir.Convert):
            return self.growth(value.operand)
        if isinstance(value, arith.Binary):
            left, right = self.growth(value.left), self.growth(value.right)
            if left is not None and right is not None:
                if value.mnemonic in ("arith.addi", "arith.subi"):
                    return left + right if value.mnemonic == "arith.addi" else left - right
                if value.mnemonic == "arith.muli" and (factor := constant_of(value.right)):
                    return left * factor
        return None
