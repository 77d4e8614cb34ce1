"""Whether the iterations of a loop may run in any order.

Two accesses to one array cannot meet in different iterations if, for each index of the loop,
some subscript of both is the same linear function of that index alone. What this cannot prove
is taken to be a dependence.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator
from itertools import product
from typing import NamedTuple

from accfort.ir.analysis import loops, memory
from accfort.ir.analysis.constructs import name_of
from accfort.ir.analysis.memory import Access, Place
from accfort.ir.analysis.subscripts import ONE, Polynomial, Subscripts, Term, plus
from accfort.ir.core import Op, Unnamed, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import is_descriptor_storage, is_pointer_storage


class Step(NamedTuple):
    """One step from a variable to a part of it."""

    kind: str  # field, index, allocatable, pointer or unknown
    field: str = ""
    value: Value | None = None  # of an index: the element or section


class Use(NamedTuple):
    """An access to memory that a loop's iterations share."""

    access: Access
    root: Value
    path: tuple[Step, ...]
    places: list[Place]


def prints_or_stops(op: Op) -> bool:
    return isinstance(op, fir.RuntimeCall) and op.name.startswith(("print", "stop"))


def side_effect(loop: acc.Loop) -> str | None:
    """What the loop does, besides using variables, whose order can be seen."""
    for op in loop.body.walk():
        if prints_or_stops(op):
            return "it prints or stops"
        if isinstance(op, fir.Call) and not op.pure:
            return "it calls a procedure that may change global data; make that pure"
    return None


def obstacle(
    loop: acc.Loop, private: Collection[Value], *, atomics_commute: bool = True
) -> str | None:
    """Why the loop must run in order, given that the variables `private` will be so."""
    if loops.is_left_early(loop):
        return "it can be left early"
    if reason := side_effect(loop):
        return reason
    analysis = Dependences(loop, private)
    if reason := analysis.second_name():
        return reason
    writes = [use for use in analysis.uses if use.access.writes]
    for write, other in analysis.conflicts(writes, analysis.uses):
        is_atomic = all(isinstance(use.access.op, acc.ATOMICS) for use in (write, other))
        if not (atomics_commute and is_atomic):
            return described(write, other)
    return None


def described(write: Use, other: Use) -> str:
    name = name_of(write.root)
    if isinstance(write.root, Unnamed):
        return "a call may write through a pointer"
    if isinstance(write.access.op, fir.Call) and any(p.is_indirect for p in write.places[1:]):
        return f"a call may write through a pointer in '{name}'"
    if isinstance(other.root, Unnamed):
        return f"a call may read the '{name}' that another iteration writes"
    if write.root is not other.root:
        return f"'{name}' may share memory with '{name_of(other.root)}'"
    return f"one iteration may use the '{name}' that another writes"


class Dependences:
    def __init__(self, loop: acc.Loop, private: Collection[Value]) -> None:
        self.loop, self.private = loop, private
        self.subscripts = Subscripts(loop)
        self.steps = dict(zip(self.subscripts.indices, map(constant_of, loop.steps), strict=True))
        self.accesses = [
            (access, memory.root_of(access.address), access.places())
            for access in memory.accesses(loop.body)
        ]
        self.uses = list(self._shared_uses())

    def second_name(self) -> str | None:
        """A private copy stands for its scalar only if the loop reaches that by no other way."""
        reached = memory.PlaceIndex(
            {(p, root): None for _, root, found in self.accesses for p in found}
        )
        in_parts = {
            root
            for access, root, _ in self.accesses
            if access.writes and access.address is not root and not is_descriptor_storage(root.type)
        }
        for scalar in self.private:
            for root in reached.near(memory.places(scalar, shallow=True)):
                if isinstance(root, Unnamed):
                    return f"a call may read the '{name_of(scalar)}' that the loop assigns"
                if root is not scalar:
                    return f"'{name_of(scalar)}' may share memory with '{name_of(root)}'"
            if scalar in in_parts:
                return f"'{name_of(scalar)}' is assigned in parts"
        return None

    def _shared_uses(self) -> Iterator[Use]:
        private = {*self.private, *self.loop.replicas()}
        contains = self.loop.body.contains
        assigned = {
            place.root
            for access, _, found in self.accesses
            if access.writes
            for place in found
            if not place.behind_pointer
        }

        def is_shared(place: Place) -> bool:
            is_private = place.root in private or (place.is_private and contains(place.root))
            return place.behind_pointer or not is_private

        for access, root, found in self.accesses:
            if shared := list(filter(is_shared, found)):
                # Each iteration may aim a private pointer or an associate name somewhere else.
                varies = (root in private and root in assigned) or (
                    contains(root) and not isinstance(root, fir.AddressOf)
                )
                is_deep = any(isinstance(place.root, Unnamed) for place in shared)
                path = (Step("unknown"),) if varies or is_deep else _path(access)
                yield Use(access, root, path, shared)

    def conflicts(self, writes: list[Use], others: list[Use]) -> Iterator[tuple[Use, Use]]:
        """The pairs that may meet in different iterations."""
        families = self._families(others)
        index = memory.PlaceIndex(
            (p, n) for n, group in enumerate(families) for p in group[0].places
        )
        for written in self._families(writes):
            for number in dict.fromkeys(index.near(written[0].places)):
                first, family = written[0], families[number]
                if first.root is not family[0].root:
                    yield from product(written, family)
                elif self.unpinned(first, family[0], by_indices_alone=True):
                    yield from (pair for pair in product(written, family) if self.unpinned(*pair))

    def _families(self, uses: list[Use]) -> list[list[Use]]:
        """The uses that differ, in groups that differ only in subscripts with no index."""
        found: dict[Hashable, dict[Hashable, Use]] = {}
        for use in uses:
            hops = max((n for n, step in enumerate(use.path) if step.kind == "pointer"), default=0)
            steps = [(step.kind, step.field) for step in use.path]
            forms = [
                (n, None if s is None else frozenset(s.items()), any(t.counter for t in s or ()))
                for n, step in enumerate(use.path)
                for s in self.linear(step)
            ]
            kept = (form if counts or n < hops else None for n, form, counts in forms)
            is_atomic = isinstance(use.access.op, acc.ATOMICS)
            family = found.setdefault((use.root, *use.places, is_atomic, *steps, *kept), {})
            # A use that its subscripts cannot describe may need a separate run-time test.
            is_described = (
                all(form is not None for _, form, _ in forms) and ("unknown", "") not in steps
            )
            family.setdefault(tuple(forms) if is_described else use.access.address, use)
        return [[*family.values()] for family in found.values()]

    def unpinned(self, one: Use, other: Use, *, by_indices_alone: bool = False) -> list[Value]:
        """The indices that may differ between two accesses to one element of a variable."""
        pinned: set[Value] = set()
        for a, b in self.comparable(one, other):
            if a.field != b.field:
                return []
            for x, y in zip(self.linear(a), self.linear(b), strict=False):
                if x is None or y is None or (by_indices_alone and not any(t.counter for t in x)):
                    continue
                if self._never_equal(x, y, pinned):
                    return []
        return [index for index in self.steps if index not in pinned]

    def comparable(self, one: Use, other: Use) -> list[tuple[Step, Step]]:
        """The steps at which two paths from one root must agree if they are to meet.

        Pointers in different elements or components may have the same target, so both paths
        must go through the very same pointers.
        """
        pairs = list(zip(one.path, other.path, strict=False))
        paths = one.path, other.path
        hops = [n + 1 for path in paths for n, step in enumerate(path) if step.kind == "pointer"]
        start = max(hops, default=0)
        if start > len(pairs) or not all(self._is_fixed(a, b) for a, b in pairs[:start]):
            return []
        unlike = (n for n, (a, b) in enumerate(pairs) if a.kind != b.kind or a.kind == "unknown")
        return pairs[start : next(unlike, len(pairs))]

    def _is_fixed(self, a: Step, b: Step) -> bool:
        """Whether two steps lead to one place, the same in all iterations."""
        subscripts = self.linear(a)
        is_invariant = all(s is not None and not any(t.counter for t in s) for s in subscripts)
        return (
            a[:2] == b[:2] and a.kind != "unknown" and is_invariant and subscripts == self.linear(b)
        )

    def linear(self, step: Step) -> list[Polynomial | None]:
        """Each subscript that, within one iteration, has one value."""
        match step.value:
            case fir.ArrayCoor(indices=indices):
                values: list[Value | None] = [*indices]
            case fir.Slice(starts=starts, kept=kept):
                values = [None if n in kept else start for n, start in enumerate(starts)]
            case _:
                return []
        forms = (None if value is None else self.subscripts.polynomial(value) for value in values)
        return [
            form
            if form is not None and all(not t.counter or t.counter in self.steps for t in form)
            else None
            for form in forms
        ]

    def _never_equal(self, x: Polynomial, y: Polynomial, pinned: set[Value]) -> bool:
        """Also notes the index, if any, that must be the same for the subscripts to be."""
        difference = plus(x, y, -1)
        distance = difference.pop(ONE, 0)
        counting = [term for term in x if term.counter]
        if difference or len(counting) > 1:
            return False
        if not counting:
            return distance != 0
        index = counting[0].counter
        if index is None or counting[0] != Term(index):  # its factor may be zero
            return False
        if distance == 0:
            pinned.add(index)
        return distance % (x[counting[0]] * (self.steps[index] or 1)) != 0


def _path(access: Access) -> tuple[Step, ...]:
    steps: list[Step] = []
    for value in memory.derivation(access.address)[1:]:
        match value:
            case fir.Coordinate():
                steps.append(Step("field", value.field))
            case fir.ArrayCoor():
                steps.append(Step("index", value=value))
            case fir.Slice():
                steps += [Step("index", value=value), Step("unknown")]
            case fir.Load():
                steps.append(Step("pointer" if memory.follows_pointer(value) else "allocatable"))
            case fir.Embox() if steps and value.extents:
                # A box made from one element's address covers other elements too.
                steps = [*_without_last_index(steps), Step("unknown")]
            case fir.Embox() | fir.Offset() | fir.Convert():
                steps.append(Step("unknown"))
    if access.spans:
        while steps and steps[-1].kind == "unknown":
            steps.pop()
        is_element = bool(steps) and steps[-1].kind == "index"
        steps[len(steps) - is_element :] = [Step("unknown")]
    if not access.shallow and is_pointer_storage(access.address.type):
        steps.append(Step("pointer"))
    return tuple(steps)


def _without_last_index(steps: list[Step]) -> list[Step]:
    indexed = [position for position, step in enumerate(steps) if step.kind == "index"]
    if not indexed:
        return steps
    pointers = [step for step in steps[indexed[-1] :] if step.kind == "pointer"]
    return [*steps[: indexed[-1]], Step("unknown"), *pointers]
