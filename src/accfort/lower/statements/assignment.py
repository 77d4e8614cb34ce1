"""Assignment of scalars, arrays and pointers, and `where`."""

from __future__ import annotations

from collections.abc import Sequence

from accfort.fortran.semantics.expressions import Expr
from accfort.fortran.semantics.shapes import whole_variable
from accfort.fortran.semantics.symbols import Attribute, Category
from accfort.fortran.statements import tree
from accfort.ir.core import Value
from accfort.ir.types import I1, Logical
from accfort.lower.expressions import (
    conformance,
    designators,
    operands,
    stores,
    strings,
)
from accfort.lower.expressions.operands import elementwise
from accfort.lower.frame import Frame
from accfort.lower.operand import Operand
from accfort.lower.statements import allocation
from accfort.lower.types import unsupported

MASK = Logical(1)


def assign(frame: Frame, statement: tree.Assignment, mask: Operand | None = None) -> None:
    builder, target = frame.builder, statement.target
    stores.check_assignable(target)
    frame.assigned = target if target.type.category is Category.LOGICAL else None
    value = frame.evaluate(statement.value)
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
    if mask is not None and stores.overlaps(destination, target, mask):
        mask = operands.in_memory(builder, operands.copied(frame, mask, MASK))
    if stores.overlaps(destination, target, value):
        element = frame.types.element(statement.value.type)
        value = operands.in_memory(
            builder, operands.copied(frame, value, element, mask if value.extents else None)
        )
    stores.fill(frame, destination, value, mask)


def _check_needs_no_allocation(
    frame: Frame, target: Expr, current: Operand, value: Operand
) -> None:
    builder, variable = frame.builder, whole_variable(target)
    if variable is None or not variable.has(Attribute.ALLOCATABLE) or current.data is None:
        return
    if variable.cuda and not variable.rank:  # the check would hide that it is a reduction
        return
    fits = builder.is_present(current.data) if value.extents or not target.rank else None
    pairs = list(zip(current.extents, value.extents, strict=False))
    if variable.type.deferred_length and fits:
        pairs.append(
            (strings.length(builder, current.data), operands.string_length(builder, value))
        )
    if fits is not None:
        for mine, theirs in pairs:
            fits = builder.both(fits, builder.compare("eq", mine, theirs))
        frame.fail_unless(
            fits,
            f"this assignment would allocate '{target.text}', which device code cannot do; "
            "allocate it with the right shape first",
        )


def where(frame: Frame, statement: tree.Where, outer: Operand | None = None) -> None:
    """Each mask is kept, since the assignments under it may change what it was made from."""
    builder = frame.builder
    (first, body), *others = statement.branches
    if first and not others and not outer and len(body) == 1:
        if isinstance(body[0], tree.Assignment):
            assign(frame, body[0], frame.evaluate(first))
            return
    pending = outer
    for condition, body in statement.branches:
        control = pending
        if condition is not None:
            chosen = narrowed(frame, pending, frame.evaluate(condition))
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
    lowers = [frame.index(bound) for bound in statement.lower_bounds]
    uppers = [frame.index(bound) for bound in statement.upper_bounds]
    stores.associate_pointer(
        frame, designators.storage(frame, pointer), statement.target, lowers, uppers
    )
