"""Builds the test, made before a loop, that two of its accesses never meet in different iterations.

A subscript such as `i + n * j` is a number whose digits are the indices. Two iterations give
different numbers if each digit's stride is more than all the lesser digits can add. Accesses to
arrays that pointers lead to are apart if the arrays' bytes are.
"""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.constructs import variable_of
from accfort.ir.analysis.dependence import Dependences, Step, Use
from accfort.ir.analysis.subscripts import Polynomial, Term, coefficients, controls_of, plus, times
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I1, I64


class Unknowable(Exception):
    """What the test needs cannot be had before the loop."""


class _Digit(NamedTuple):
    stride: Value  # the least that it adds, if it adds anything
    reach: Value  # the most


class _Subscript(NamedTuple):
    form: Polynomial
    length: Polynomial | None = None  # of a section's triplet, with `step`
    step: Polynomial | None = None


class OverlapChecks:
    def __init__(self, analysis: Dependences, builder: Builder) -> None:
        """The builder's code must run only if the loop has an iteration."""
        self.analysis, self.subscripts, self.builder = analysis, analysis.subscripts, builder
        self.copies: dict[Value, Value] = {}
        self.arrays: dict[int, Value] = {}
        self.disjoint: dict[frozenset[Value], Value] = {}
        order = self.subscripts.order
        self.first_jump = next(
            (at for op, at in order.items() if isinstance(op, fir.Goto)), len(order)
        )

    def are_apart(self, one: Use, other: Use) -> Value:
        steps = self.analysis.comparable(one, other) if one.root is other.root else []
        if not steps:
            return self.are_disjoint(self.array_of(one), self.array_of(other))
        tests: dict[Value, list[Value]] = {i: [] for i in self.analysis.unpinned(one, other)}
        for a, b in steps:
            for x, y in zip(self.forms(a), self.forms(b), strict=False):
                if x and y and not tests.keys().isdisjoint(coefficients(x.form)):
                    try:
                        pinned = self.tells_apart(x, y)
                    except Unknowable:
                        continue
                    for index in tests.keys() & coefficients(x.form):
                        tests[index].append(pinned)
        if not all(tests.values()):
            raise Unknowable
        return self.all_of([self.any_of(alternatives) for alternatives in tests.values()])

    def all_of(self, tests: list[Value]) -> Value:
        if any(constant_of(test) == 0 for test in tests):
            return self.builder.constant(0, I1)
        open_ = [test for test in tests if constant_of(test) is None]
        return reduce(self.builder.both, open_, self.builder.constant(1, I1))

    def any_of(self, tests: list[Value]) -> Value:
        if any(constant_of(test) for test in tests):
            return self.builder.constant(1, I1)
        return reduce(self.builder.either, tests)

    # ---- Subscripts

    def forms(self, step: Step) -> list[_Subscript | None]:
        polynomial, section = self.subscripts.polynomial, step.value
        if isinstance(section, fir.ArrayCoor):
            return [
                None if (f := polynomial(i)) is None else _Subscript(f) for i in section.indices
            ]
        if not isinstance(section, fir.Slice):
            return []
        found = [None if (f := polynomial(s)) is None else _Subscript(f) for s in section.starts]
        for kept, stride, extent in zip(section.kept, section.steps, section.extents, strict=True):
            start, length, by = found[kept], self.subscripts.excess(extent, {}), polynomial(stride)
            is_known = length is not None and by and not any(term.counter for term in by)
            found[kept] = _Subscript(start.form, length, by) if start and is_known else None
        return found

    def tells_apart(self, x: _Subscript, y: _Subscript) -> Value:
        """Whether the two are equal only where each index in them has one value."""
        builder, loop = self.builder, self.analysis.loop
        first, second = coefficients(x.form), coefficients(y.form)
        indices = []
        for index, *controls in zip(
            loop.body.arguments, loop.lowers, loop.uppers, loop.steps, strict=True
        ):
            if first.get(index) != second.get(index):
                raise Unknowable
            if index in first:
                step = builder.convert(controls[2], I64)
                stride = self.magnitude(builder.times(self.value(first[index]), step))
                turns = builder.minus(builder.trip_count(*controls), 1)
                indices.append((_Digit(stride, builder.times(stride, turns)), turns))
        distance = self.magnitude(self.value(plus(first.get(None, {}), second.get(None, {}), -1)))
        others = [_Digit(distance, distance), *self.inner_digits(x, y)]
        digits = [digit for digit, _ in indices] + others

        def stands_out(position: int) -> Value:
            candidate, below = digits[position], builder.constant(0)
            for other in digits[:position] + digits[position + 1 :]:
                is_lesser = builder.compare("le", other.stride, candidate.stride)
                below = builder.plus(below, builder.select(is_lesser, other.reach, 0))
            return builder.compare("gt", candidate.stride, below)

        least = reduce(builder.minimum, (digit.stride for digit, _ in indices))
        excuses = [builder.compare("eq", turns, 0) for _, turns in indices] + [
            self.any_of([builder.compare("lt", d.stride, least), builder.compare("eq", d.reach, 0)])
            for d in others
        ]
        return self.all_of([self.any_of([e, stands_out(n)]) for n, e in enumerate(excuses)])

    def inner_digits(self, *subscripts: _Subscript) -> list[_Digit]:
        """Of inner loops and triplets. Two that step alike, one on each side, cancel in part."""
        merged: dict[tuple[frozenset[tuple[Term, int]], int], _Digit] = {}
        for subscript in subscripts:
            progressions: list[tuple[Polynomial | None, Value]] = []
            if subscript.length is not None and subscript.step is not None:
                turns = self.builder.minus(self.value(subscript.length), 1)
                progressions.append((subscript.step, turns))
            for counter, factor in coefficients(subscript.form).items():
                if counter is not None and counter not in self.subscripts.indices:
                    step, turns = self.progress(counter)
                    progressions.append((times(factor, {Term(): step}), turns))
            keys: list[frozenset[tuple[Term, int]]] = []
            for by, turns in progressions:
                assert by is not None
                keys.append(frozenset(by.items()))
                key, stride = (keys[-1], keys.count(keys[-1])), self.magnitude(self.value(by))
                reach = self.builder.times(stride, self.builder.maximum(turns, 0))
                if key in merged:
                    reach = self.builder.maximum(reach, merged[key].reach)
                merged[key] = _Digit(stride, reach)
        return [*merged.values()]

    def progress(self, counter: Value) -> tuple[int, Value]:
        """An inner loop's step, and the most steps that it takes."""
        controls = controls_of(counter)
        assert controls is not None
        step = constant_of(controls[2]) or 0
        low, high = controls[:2] if step > 0 else controls[1::-1]
        base = self.subscripts.polynomial(low)
        span = None if base is None or not step else self.subscripts.excess(high, base)
        if span is None:
            raise Unknowable
        return step, self.builder.divide(self.value(span), abs(step))

    def magnitude(self, value: Value) -> Value:
        return self.builder.maximum(value, self.builder.minus(0, value))

    def value(self, invariant: Polynomial) -> Value:
        builder = self.builder
        result = builder.constant(0)
        for term, factor in invariant.items():
            parts = (self.hoisted(self.subscripts.invariants[n]) for n in term.factors)
            product = builder.product([builder.convert(part, I64) for part in parts])
            result = builder.plus(result, builder.times(product, factor))
        return result

    # ---- Whole arrays

    def array_of(self, use: Use) -> Value:
        """The data, the same in each iteration, that holds all that it touches."""
        chain = memory.derivation(use.access.address)
        end = next((n for n, v in enumerate(chain) if self.subscripts.inputs(v)), len(chain))
        variable, array = variable_of(chain[0]), chain[end - 1]
        if (
            not end
            or variable is None
            or variable.assumed_size
            or use.access.spans
            or len(use.places) > 1
            or types.is_descriptor_storage(array.type)
            or not types.is_simple(types.element_type(use.access.address.type))
            or any(isinstance(step, fir.Load | fir.Offset) for step in chain[end:])
        ):
            raise Unknowable
        return self.arrays.setdefault(self.subscripts.numbering.of(array), array)

    def are_disjoint(self, one: Value, other: Value) -> Value:
        if (pair := frozenset((one, other))) not in self.disjoint:
            (low, high), (start, end) = self.bytes_of(one), self.bytes_of(other)
            sides = self.builder.compare("le", high, start), self.builder.compare("le", end, low)
            self.disjoint[pair] = self.any_of([*sides])
        return self.disjoint[pair]

    def bytes_of(self, array: Value) -> tuple[Value, Value]:
        """Its first address, and the one past it."""
        builder, data = self.builder, self.hoisted(array)
        low = builder.convert(builder.address(data), I64)
        high = builder.plus(low, builder.element_size(data))
        for extent, stride in zip(
            builder.extents(data), builder.dimensions(data, "stride"), strict=True
        ):
            span = builder.times(stride, builder.maximum(builder.minus(extent, 1), 0))
            low = builder.plus(low, builder.minimum(span, 0))
            high = builder.plus(high, builder.maximum(span, 0))
        return low, high

    # ---- Invariants, before the loop

    def hoisted(self, value: Value) -> Value:
        if not isinstance(value, Op) or value not in self.subscripts.order:
            return value
        if value not in self.copies:
            source = self.subscripts.source(value) if isinstance(value, fir.Load) else value
            if source is not None and source is not value:
                self.copies[value] = self.hoisted(source)
                return self.copies[value]
            is_safe = memory.is_speculatable(value) or self.cannot_fault(value)
            if not (is_safe or self.always_runs(value)):
                raise Unknowable
            for operand in value.operands():
                self.hoisted(operand)
            twin = value.clone(self.copies)
            if isinstance(twin, fir.Load | fir.Coordinate):  # of an absent or unallocated variable
                twin.nullable = True
            self.builder.move(twin)
        return self.copies[value]

    def cannot_fault(self, op: Op) -> bool:
        if not isinstance(op, fir.Load):
            return False
        chain = memory.derivation(op.address)
        return variable_of(chain[0]) is not None and not any(
            memory.follows_pointer(step) or isinstance(step, fir.ArrayCoor | arith.Select)
            for step in chain
        )

    def always_runs(self, op: Op) -> bool:
        order = self.subscripts.order
        holders = (holder for holder in op.ancestors() if holder in order)
        return order[op] < self.first_jump and all(isinstance(h, fir.Scope) for h in holders)
