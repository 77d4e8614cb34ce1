"""The subscripts in a loop's body, as polynomials in its indices and its invariants."""

from __future__ import annotations

from bisect import bisect
from typing import NamedTuple, TypeAlias

from accfort.ir.analysis import memory
from accfort.ir.analysis.values import Numbering
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, arith, fir, gpu
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import Integer

_MOST_TERMS = 16
_MOST_FACTORS = 4


class Term(NamedTuple):
    """A product of invariants, by their numbers, and of at most one value that counts."""

    counter: Value | None = None  # an index; that of an inner loop stands for its progress
    factors: tuple[int, ...] = ()


Polynomial: TypeAlias = dict[Term, int]
ONE = Term()


def plus(one: Polynomial, other: Polynomial, sign: int = 1) -> Polynomial:
    terms = {term: one.get(term, 0) + sign * other.get(term, 0) for term in one | other}
    return {term: factor for term, factor in terms.items() if factor}


def times(one: Polynomial, other: Polynomial) -> Polynomial | None:
    product: Polynomial = {}
    for a, x in one.items():
        for b, y in other.items():
            factors = tuple(sorted(a.factors + b.factors))
            if (a.counter and b.counter) or len(factors) > _MOST_FACTORS:
                return None
            product = plus(product, {Term(a.counter or b.counter, factors): x * y})
    return product


def coefficients(polynomial: Polynomial) -> dict[Value | None, Polynomial]:
    """The invariant that multiplies each counter; under None, the rest."""
    found: dict[Value | None, Polynomial] = {}
    for term, factor in polynomial.items():
        found.setdefault(term.counter, {})[Term(None, term.factors)] = factor
    return found


def controls_of(index: Value) -> tuple[Value, Value, Value] | None:
    """The first value, the last and the step of a loop's index."""
    loop = index.parent.owner if index.parent and not isinstance(index, Op) else None
    if isinstance(loop, fir.DoLoop):
        return loop.lower, loop.upper, loop.step
    if not isinstance(loop, acc.Loop):
        return None
    position = next(n for n, argument in enumerate(loop.body.arguments) if argument is index)
    return loop.lowers[position], loop.uppers[position], loop.steps[position]


class Subscripts:
    def __init__(self, loop: acc.Loop) -> None:
        self.loop = loop
        self.indices: list[Value] = [*loop.body.arguments]
        self.writes = memory.Writes(loop.body)
        self.order = {op: position for position, op in enumerate(loop.body.walk())}
        self.labels = [at for op, at in self.order.items() if isinstance(op, fir.Label)]
        self.numbering = Numbering(self.source)
        self.invariants: dict[int, Value] = {}  # a value for each factor's number
        self._polynomials: dict[Value, Polynomial | None] = {}
        self._inputs: dict[Value, frozenset[Value]] = {}

    def dominates(self, earlier: Op, later: Op) -> bool:
        """Whether each way to the later op passes the earlier, in the same turn of its loop."""
        region = earlier.parent
        if region is None or not region.contains(later) or self.order[earlier] > self.order[later]:
            return False
        first, last = (bisect(self.labels, self.order[op]) for op in (earlier, later))
        if first == last:
            return True
        between = {*self.labels[first:last]}
        return not any(self.order[op] in between for op in region.ops)

    def source(self, load: fir.Load) -> Value | None:
        """What a load must give: see `Numbering`."""
        if load not in self.order:
            return None
        if not self.writes.may_change_load(load):
            return load
        store = self.writes.only_writer(load)
        if not isinstance(store, fir.Store) or store.address is not load.address:
            return None
        is_whole = store.address is memory.root_of(store.address)
        return store.value if is_whole and self.dominates(store, load) else None

    def inputs(self, value: Value) -> frozenset[Value]:
        """The loop's indices that a value may depend on, and the loop if anything else varies."""
        if value not in self._inputs:
            self._inputs[value] = self._find_inputs(value)
        return self._inputs[value]

    def _find_inputs(self, value: Value) -> frozenset[Value]:
        if value in self.indices:
            return frozenset({value})
        if not isinstance(value, Op):
            if not self.loop.body.contains(value):
                return frozenset()
            if controls := controls_of(value):
                return frozenset({self.loop}).union(*map(self.inputs, controls))
        elif value not in self.order:
            return frozenset()
        elif value.PURE and not isinstance(value, gpu.Index):
            return frozenset().union(*map(self.inputs, value.operands()))
        elif isinstance(value, fir.Load) and (source := self.source(value)) is not None:
            return self.inputs(value.address if source is value else source)
        return frozenset({self.loop, *self.indices})

    def polynomial(self, value: Value) -> Polynomial | None:
        if value not in self._polynomials:
            found = self._expanded(value)
            if (found is None or len(found) > _MOST_TERMS) and not self.inputs(value):
                number = self.numbering.of(value)
                self.invariants.setdefault(number, value)
                found = {Term(None, (number,)): 1}
            self._polynomials[value] = None if found and len(found) > _MOST_TERMS else found
        return self._polynomials[value]

    def unwrapped(self, value: Value) -> Value:
        """The value that it was widened from, or that was stored for it to be loaded."""
        match value:
            case fir.Convert(type=Integer(wide), operand=Value(type=Integer(narrow))):
                return self.unwrapped(value.operand) if wide >= narrow > 1 else value
            case fir.Load() if (source := self.source(value)) and source is not value:
                return self.unwrapped(source)
            case fir.NoReassoc():
                return self.unwrapped(value.operand)
        return value

    def _expanded(self, value: Value) -> Polynomial | None:
        if (plain := self.unwrapped(value)) is not value:
            return self.polynomial(plain)
        if (constant := constant_of(value)) is not None:
            return {ONE: constant} if constant else {}
        if value in self.indices:
            return {Term(value): 1}
        if (controls := controls_of(value)) and self.loop.body.contains(value):
            start = self.polynomial(controls[0])
            return None if start is None else plus(start, {Term(value): 1})
        if not isinstance(value, arith.Binary) or value.wraps:
            return None
        sign = {"arith.addi": 1, "arith.subi": -1, "arith.muli": 0}.get(value.mnemonic)
        if sign is None:
            return None
        left, right = self.polynomial(value.left), self.polynomial(value.right)
        if left is None or right is None:
            return None
        return plus(left, right, sign) if sign else times(left, right)

    def excess(self, value: Value, base: Polynomial) -> Polynomial | None:
        """An invariant that `value - base` does not exceed, unless both are below zero."""
        value = self.unwrapped(value)
        if (exact := self.polynomial(value)) is not None:
            difference = plus(exact, base, -1)
            if not any(term.counter for term in difference):
                return difference
        match value:
            case arith.Binary(mnemonic="arith.minsi"):
                bounds = (self.excess(side, base) for side in (value.left, value.right))
                return next((bound for bound in bounds if bound is not None), None)
            case arith.Binary(mnemonic="arith.maxsi") if constant_of(value.right) == 0 and not base:
                return self.excess(value.left, base)
        return None
