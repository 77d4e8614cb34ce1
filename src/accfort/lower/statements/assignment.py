"""Assignment of scalars, arrays and pointers, and `where`."""

from __future__ import annotations

from collections.abc import Sequence

from accfort.fortran.semantics import expressions as syntax
from accfort.fortran.semantics.expressions import Expr, Triplet
from accfort.fortran.semantics.shapes import whole_variable
from accfort.fortran.semantics.symbols import Attribute, Category, DerivedType
from accfort.fortran.statements import tree
from accfort.ir import types
from accfort.ir.analysis.memory import may_alias
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import I1, Box, Logical
from accfort.lower.expressions import (
    calls,
    conformance,
    designators,
    expressions,
    operands,
    strings,
)
from accfort.lower.expressions.operands import Operand, elementwise
from accfort.lower.frame import Frame
from accfort.lower.statements import allocation
from accfort.lower.types import has_allocatable_part, unsupported

MASK = Logical(1)


def check_assignable(target: Expr) -> None:
    if has_allocatable_part(target.type) or target.type.polymorphic:
        raise unsupported(
            target.location,
            f"assignment to '{target.text}', which would allocate memory,",
            "assign its components one by one",
        )
    derived = target.type.derived
    if derived and (derived.has_final or _runs_code_for_parts(derived)):
        raise unsupported(
            target.location,
            f"assignment to '{target.text}', which would call a final procedure or a "
            "component's defined assignment,",
            "assign its components one by one",
        )


def _runs_code_for_parts(derived: DerivedType) -> bool:
    inner = (p.type.derived for p in derived.components if not p.has(Attribute.POINTER))
    return any(
        own.has_final or "assignment(=)" in own.bindings or _runs_code_for_parts(own)
        for own in inner
        if own is not None
    )


def assign(frame: Frame, statement: tree.Assignment, mask: Operand | None = None) -> None:
    builder, target = frame.builder, statement.target
    check_assignable(target)
    frame.assigned = target if target.type.category is Category.LOGICAL else None
    value = expressions.evaluate(frame, statement.value)
    frame.assigned = None
    is_whole = mask is None and statement.value.rank == target.rank
    if is_whole and allocation.can_allocate(frame, target):
        value = allocation.fit(frame, statement, value)
    destination = designators.operand(frame, target)
    _check_needs_no_allocation(frame, target, destination, value)
    if not target.rank:
        assert destination.data is not None
        operands.write(builder, value.value, destination.data)
        return
    builder.location = statement.location
    conformance.same_shapes(frame, f"the assignment to '{target.text}'", destination, value, mask)
    if mask is not None and overlaps(destination, target, mask):
        mask = operands.in_memory(builder, operands.copied(frame, mask, MASK))
    if overlaps(destination, target, value):
        element = frame.types.element(statement.value.type)
        value = operands.in_memory(
            builder, operands.copied(frame, value, element, mask if value.extents else None)
        )
    fill(frame, destination, value, mask)


def fill(frame: Frame, target: Operand, value: Operand, mask: Operand | None = None) -> None:
    builder = frame.builder
    assert target.place is not None
    with frame.each(operands.common_extents([target, value])) as indices, builder.scope():
        with builder.when(mask.element(indices) if mask else builder.constant(1, I1)):
            operands.write(builder, value.element(indices), target.place(indices))


def _check_needs_no_allocation(frame: Frame, target: Expr, own: Operand, value: Operand) -> None:
    builder, variable = frame.builder, whole_variable(target)
    if variable is None or not variable.has(Attribute.ALLOCATABLE) or own.data is None:
        return
    if variable.cuda and not variable.rank:  # the check would hide that it is a reduction
        return
    fits = builder.is_present(own.data) if value.extents or not target.rank else None
    pairs = list(zip(own.extents, value.extents, strict=False))
    if variable.type.deferred_length and fits:
        pairs.append((strings.length(builder, own.data), operands.string_length(builder, value)))
    if fits is not None:
        for mine, theirs in pairs:
            fits = builder.both(fits, builder.compare("eq", mine, theirs))
        frame.fail_unless(
            fits,
            f"this assignment would allocate '{target.text}', which device code cannot do; "
            "allocate it with the right shape first",
        )


def overlaps(destination: Operand, target: Expr, value: Operand) -> bool:
    """Whether storing one element may change what is read for another."""
    return any(
        may_alias(destination.reads[0].data, read.data)
        and not (read.designator and _is_in_step(target, read.designator))
        for read in value.reads
    )


def _is_in_step(one: Expr, other: Expr) -> bool:
    """Whether two arrays have either the same elements in the same order, or none in common."""
    paths = designators.parts_of(one), designators.parts_of(other)
    if paths[0][0] != paths[1][0] or designators.has_vector_subscript(one):
        return False
    steps = [[part for part in path[1:] if not _is_whole(part)] for path in paths]
    for position, (a, b) in enumerate(zip(*steps, strict=False)):
        if a == b:
            continue
        if any(map(_is_pointer, steps[0][position:] + steps[1][position:])):
            return False
        if isinstance(a, syntax.ComponentRef) and isinstance(b, syntax.ComponentRef):
            if a.component is not b.component:
                return True
        elif not (
            isinstance(a, syntax.ArrayRef)
            and isinstance(b, syntax.ArrayRef)
            and all(
                x == y or not (isinstance(x, Triplet) or isinstance(y, Triplet))
                for x, y in zip(a.subscripts, b.subscripts, strict=True)
            )
        ):
            return False
    return len(steps[0]) == len(steps[1])


def _is_whole(part: Expr) -> bool:
    everything = Triplet(None, None, None)
    return isinstance(part, syntax.ArrayRef) and all(s == everything for s in part.subscripts)


def _is_pointer(part: Expr) -> bool:
    return isinstance(part, syntax.ComponentRef) and part.component.has(Attribute.POINTER)


def where(frame: Frame, statement: tree.Where, outer: Operand | None = None) -> None:
    """Each mask is kept, since the assignments under it may change what it was made from."""
    builder = frame.builder
    (first, body), *others = statement.branches
    if first and not others and not outer and len(body) == 1:
        if isinstance(body[0], tree.Assignment):
            assign(frame, body[0], expressions.evaluate(frame, first))
            return
    pending = outer
    for condition, body in statement.branches:
        control = pending
        if condition is not None:
            chosen = narrowed(frame, pending, expressions.evaluate(frame, condition))
            control = operands.in_memory(builder, operands.copied(frame, chosen, MASK))
            pending = narrowed(frame, pending, elementwise(builder.negation, control))
        for inner in body:
            builder.location = inner.location
            if isinstance(inner, tree.Where):
                where(frame, inner, control)
            elif isinstance(inner, tree.Assignment):
                assign(frame, inner, control)
            elif not isinstance(inner, tree.Label):
                raise unsupported(inner.location, "defined assignment in 'where'", "write a loop")


def narrowed(frame: Frame, outer: Operand | None, inner: Operand) -> Operand:
    """The inner mask is evaluated only where the outer holds."""
    if outer is None:
        return inner
    builder = frame.builder
    conformance.same_shapes(frame, "the masks of 'where'", outer, inner)

    def at(indices: Sequence[Value]) -> Value:
        return builder.choose(
            outer.at(indices), lambda: inner.at(indices), lambda: builder.constant(0, I1)
        )

    return Operand(outer.extents, at, outer.reads + inner.reads)


def assign_pointer(frame: Frame, statement: tree.PointerAssignment) -> None:
    pointer = statement.pointer
    if pointer.type.polymorphic or pointer.type.deferred_length:
        raise unsupported(
            statement.location,
            "assignment to a polymorphic or deferred-length pointer",
            "use a pointer of a fixed type and length",
        )
    if pointer.type.category is Category.PROCEDURE:
        raise unsupported(statement.location, "a procedure pointer", "call the procedure directly")
    lowers = [expressions.index(frame, bound) for bound in statement.lower_bounds]
    uppers = [expressions.index(frame, bound) for bound in statement.upper_bounds]
    associate_pointer(frame, designators.storage(frame, pointer), statement.target, lowers, uppers)


def associate_pointer(
    frame: Frame,
    descriptor: Value,
    target: Expr | None,
    lowers: Sequence[Value] = (),
    uppers: Sequence[Value] = (),
) -> None:
    builder, type = frame.builder, types.box_of(descriptor.type)
    assert isinstance(type, Box)
    if target is None or (isinstance(target, syntax.IntrinsicCall) and target.name == "null"):
        builder.store(expressions.absent(frame, type), descriptor)
        return
    data = designators.data(frame, target)
    if not uppers:
        if not lowers and calls.gives_pointer(target):
            lowers = builder.dimensions(data, "lower")
        lowers = lowers or designators.lower_bounds(builder, target, data)
        builder.store(builder.rebox(data, type, lowers), descriptor)
        return
    one = builder.constant(1)
    extents = [builder.trip_count(*bounds, one) for bounds in zip(lowers, uppers, strict=True)]
    if conformance.is_checked(frame) and (own := builder.extents(data)):
        size = builder.product(own)
        with builder.when(builder.compare("ge", size, 0)):  # an assumed size is negative
            message = "size mismatch: the pointer's bounds span {} elements, and its target has {}"
            conformance.at_most(frame, builder.product(extents), size, message)
    strides = [builder.dimension(data, 0, "stride")]
    for extent in extents[:-1]:
        strides.append(builder.times(strides[-1], extent))
    box = fir.Embox(builder.address(data), extents, strides, [*lowers], type=type)
    builder.store(builder.add(box), descriptor)
