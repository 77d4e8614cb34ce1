"""`forall`, in which each assignment reads all that it needs before it stores anything."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TypeAlias

from accfort.fortran.semantics import expressions as syntax
from accfort.fortran.semantics.designators import root
from accfort.fortran.semantics.expressions import Expr, subexpressions
from accfort.fortran.statements import tree
from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.core import Region, Value
from accfort.ir.dialects import fir
from accfort.ir.types import I1, I64, Box, Ref, Type
from accfort.lower.expressions import conformance, designators, operands, stores
from accfort.lower.expressions.operands import elementwise
from accfort.lower.frame import Frame, used
from accfort.lower.operand import Operand
from accfort.lower.statements import assignment
from accfort.lower.types import unsupported

# Emits the loops over the active indices. Its argument says whether their order is free.
Visit: TypeAlias = Callable[[bool], AbstractContextManager[None]]
# Gives a value that belongs to the indices being visited.
Source: TypeAlias = Callable[[], Operand]
# The masks and bounds that a visit evaluates as it goes.
Guards: TypeAlias = tuple[Expr | None, ...]


class _Space:
    """`bounds` has the first value, the step and the count of each index."""

    def __init__(self, frame: Frame, statement: tree.Forall, bounds: list[Value]) -> None:
        self.frame, self.statement = frame, statement
        self.starts = list(zip(bounds[0::3], bounds[1::3], strict=True))
        self.extents = bounds[2::3]

    @contextmanager
    def at(self, counts: Sequence[Value]) -> Iterator[None]:
        frame, builder = self.frame, self.frame.builder
        indices = {
            c.index: builder.convert(builder.index_at(*start, n), frame.types.element(c.index.type))
            for c, start, n in zip(self.statement.controls, self.starts, counts, strict=True)
        }
        temporaries = {index: builder.temporary(value) for index, value in indices.items()}
        with frame.using(frame.bound(temporaries)), frame.using(frame.counting(indices)):
            yield

    def mask(self) -> Operand:
        def is_active(counts: Sequence[Value]) -> Value:
            if self.statement.mask is None:
                return self.frame.builder.constant(1, I1)
            with self.at(counts):
                return self.frame.scalar(self.statement.mask)

        return Operand(self.extents, is_active)

    @contextmanager
    def visit(self, mask: Operand, is_free: bool) -> Iterator[None]:
        frame, builder = self.frame, self.frame.builder
        with frame.each(self.extents) if is_free else builder.loops(self.extents) as counts:
            with builder.scope(), builder.when(mask.at(counts)), self.at(counts):
                yield


class _Tape:
    """An array for each of the active indices, kept from the assignments that come later."""

    def __init__(self, frame: Frame, outer: Visit, source: Source, element: Type) -> None:
        builder = self.builder = frame.builder
        self.outer, self.element = outer, element
        with self._counting() as (rows, items):
            extents = source().extents
            self._advance(rows, items, extents)
        self.rank = len(extents)
        self.shapes = builder.array(I64, [builder.constant(self.rank), builder.load(rows)])
        self.values = builder.array(element, [builder.load(items)])
        with self._counting() as (rows, items):
            value = source()
            for extent, place in zip(value.extents, self._shape(rows), strict=True):
                builder.store(extent, place)
            row = self._row(items, value.extents)
            with builder.loops(value.extents) as indices, builder.scope():
                operands.write(builder, value.at(indices), builder.element(row, indices))
            self._advance(rows, items, value.extents)

    @contextmanager
    def _counting(self) -> Iterator[list[Value]]:
        counters = [self.builder.temporary(self.builder.constant(0)) for _ in range(2)]
        with self.outer(False):
            yield counters

    def _advance(self, rows: Value, items: Value, extents: list[Value]) -> None:
        builder = self.builder
        builder.store(builder.plus(builder.load(rows), 1), rows)
        builder.store(builder.plus(builder.load(items), builder.product(extents)), items)

    def _shape(self, rows: Value) -> list[Value]:
        builder, row = self.builder, self.builder.load(rows)
        return [builder.element(self.shapes, [builder.constant(d), row]) for d in range(self.rank)]

    def _row(self, items: Value, extents: list[Value]) -> Value:
        first = self.builder.element(self.values, [self.builder.load(items)])
        type = Box(types.Array((None,) * self.rank, self.element), contiguous=True)
        return self.builder.add(fir.Embox(first, [*extents], type=type))

    @contextmanager
    def visit(self, is_free: bool) -> Iterator[None]:
        """A tape can only be read in order."""
        with self._counting() as (rows, items):
            extents = [self.builder.load(place) for place in self._shape(rows)]
            self._current = operands.in_memory(self.builder, self._row(items, extents))
            self._advance(rows, items, extents)
            yield

    def current(self) -> Operand:
        return self._current


def _bounds(frame: Frame, statement: tree.Forall) -> list[Value]:
    builder, bounds = frame.builder, []
    for control in statement.controls:
        first, last = (frame.index(e) for e in (control.first, control.last))
        step = frame.index(control.step) if control.step else builder.constant(1)
        bounds += [first, step, builder.trip_count(first, last, step)]
    return bounds


def _is_single(body: list[tree.Statement]) -> bool:
    """Whether there is one assignment in all, so that no mask or bound changes before its use."""
    match [statement for statement in body if not isinstance(statement, tree.Label)]:
        case [tree.Forall(body=inner)] | [tree.Where(branches=[(_, inner)])]:
            return _is_single(inner)
        case [tree.Assignment()]:
            return True
    return False


def lower(frame: Frame, statement: tree.Forall) -> None:
    space = _Space(frame, statement, _bounds(frame, statement))
    mask, guard = space.mask(), statement.mask
    if guard is not None and not _is_single(statement.body):
        kept = operands.copied(frame, mask, assignment.MASK)
        mask, guard = operands.in_memory(frame.builder, kept), None
    _lower_all(frame, statement.body, partial(space.visit, mask), (guard,), None)


def _lower_all(
    frame: Frame,
    body: list[tree.Statement],
    visit: Visit,
    guards: Guards,
    mask: Source | None,
) -> None:
    for statement in body:
        frame.builder.location = statement.location
        if isinstance(statement, tree.Assignment):
            _assign(frame, statement, mask, visit, guards)
        elif isinstance(statement, tree.Where):
            _where(frame, statement, visit, guards, mask)
        elif isinstance(statement, tree.Forall):
            _nested(frame, statement, visit, guards)
        elif not isinstance(statement, tree.Label):
            raise unsupported(
                statement.location, "pointer or defined assignment in 'forall'", "write do loops"
            )


def _nested(frame: Frame, statement: tree.Forall, outer: Visit, guards: Guards) -> None:
    builder = frame.builder
    bounds: Callable[[], list[Value]] = partial(_bounds, frame, statement)
    kept: _Tape | None = None
    if _is_single([statement]):
        limits = [e for c in statement.controls for e in (c.first, c.last, c.step)]
        guards = (*guards, statement.mask, *limits)
    else:
        tape = _Tape(frame, outer, lambda: operands.vector(builder, _bounds(frame, statement)), I64)

        def bounds() -> list[Value]:
            positions = range(3 * len(statement.controls))
            return [tape.current().at([builder.constant(position)]) for position in positions]

        kept = _Tape(
            frame, tape.visit, lambda: _Space(frame, statement, bounds()).mask(), assignment.MASK
        )
        outer = kept.visit

    @contextmanager
    def visit(is_free: bool) -> Iterator[None]:
        with outer(is_free):
            space = _Space(frame, statement, bounds())
            with space.visit(kept.current() if kept else space.mask(), is_free):
                yield

    _lower_all(frame, statement.body, visit, guards, None)


def _where(
    frame: Frame, statement: tree.Where, visit: Visit, guards: Guards, pending: Source | None
) -> None:
    def narrowed(outer: Source | None, inner: Source) -> Operand:
        return assignment.narrowed(frame, outer and outer(), inner())

    def negated(source: Source) -> Operand:
        return elementwise(frame.builder.negation, source())

    for condition, body in statement.branches:
        control = pending
        if condition is not None:
            control = partial(narrowed, pending, partial(frame.evaluate, condition))
            if _is_single([statement]):
                guards = (*guards, condition)
            else:
                tape = _Tape(frame, visit, control, assignment.MASK)
                visit, control = tape.visit, tape.current
                pending = partial(narrowed, pending, partial(negated, control))
        _lower_all(frame, body, visit, guards, control)


def _assign(
    frame: Frame,
    statement: tree.Assignment,
    mask: Source | None,
    visit: Visit,
    guards: Guards,
) -> None:
    builder, target = frame.builder, statement.target
    if not _may_read_other_elements(target, (statement.value, *guards)):
        if _assign_directly(frame, statement, mask, visit):
            return
    element = frame.types.element(target.type)
    if types.has_dynamic_size(element):
        raise unsupported(statement.location, "'forall' over such strings", "write do loops")
    stores.check_assignable(target)
    count = builder.temporary(builder.constant(0))
    with visit(False):
        extents = designators.operand(frame, target).extents
        builder.store(builder.plus(builder.load(count), builder.product(extents)), count)
    room = [builder.load(count)]
    places, values = builder.array(Ref(element), room), builder.array(element, room)
    builder.store(builder.constant(0), count)
    with visit(False):
        value = frame.evaluate(statement.value)
        chosen = mask and mask()
        destination = designators.operand(frame, target)
        assert destination.place is not None
        what = f"the assignment to '{target.text}'"
        conformance.same_shapes(frame, what, destination, value, chosen)
        with builder.loops(destination.extents) as indices:
            with builder.when(chosen.at(indices) if chosen else builder.constant(1, I1)):
                position = [builder.load(count)]
                address = designators.as_type(builder, destination.place(indices), Ref(element))
                builder.store(address, builder.element(places, position))
                operands.write(builder, value.element(indices), builder.element(values, position))
                builder.store(builder.plus(position[0], 1), count)
    with builder.loops([builder.load(count)]) as position:
        kept = operands.read(builder, builder.element(values, position))
        operands.write(builder, kept, builder.load(builder.element(places, position)))


def _assign_directly(
    frame: Frame, statement: tree.Assignment, mask: Source | None, visit: Visit
) -> bool:
    """Emits nothing, and gives False, if another variable that is read may overlap the target."""
    builder, code = frame.builder, Region()
    with builder.inside(code), visit(True):
        with builder.inside(Region()):
            target = designators.operand(frame, statement.target).reads[0].data
        assignment.assign(frame, statement, mask and mask())
    assigned = memory.root_of(target)
    read = (access.address for access in memory.accesses(code) if access.reads)
    if any(
        memory.root_of(other) is not assigned and memory.may_alias(target, other) for other in read
    ):
        return False
    builder.move(*code.take_ops())
    return True


def _may_read_other_elements(target: Expr, read: Guards) -> bool:
    """Whether an index may read the target's variable, other than the element that it assigns."""
    owner = root(target)
    assert isinstance(owner, syntax.VariableRef)
    parts, variables = list(subexpressions((target, *read))), used((target, *read))
    if any(isinstance(part, syntax.ProcedureCall) for part in parts):
        return True
    if any(variable.selector for variable in variables):  # an associate name is no variable apart
        return True
    element_uses = sum(part == target for part in parts) if not target.rank else 1
    return variables.count(owner.variable) > element_uses
