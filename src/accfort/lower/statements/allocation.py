"""Allocatables that a routine or a `block` of device code declares.

Their data is an automatic array that lasts to the end of that scope, so no heap is needed.
"""

from __future__ import annotations

from collections.abc import Sequence

from accfort.fortran.semantics.expressions import Expr, VariableRef
from accfort.fortran.semantics.shapes import whole_variable
from accfort.fortran.semantics.symbols import Attribute, Variable
from accfort.fortran.statements import tree
from accfort.ir import types
from accfort.ir.analysis.memory import may_alias
from accfort.ir.core import Value
from accfort.lower import walking
from accfort.lower.expressions import designators, operands, stores
from accfort.lower.frame import Frame
from accfort.lower.operand import Operand
from accfort.lower.types import unsupported


def _is_local(variable: Variable) -> bool:
    is_plain = not (variable.type.polymorphic or variable.type.deferred_length or variable.cuda)
    ends_with_call = not variable.has(Attribute.DUMMY, Attribute.RESULT, Attribute.SAVE)
    return variable.has(Attribute.ALLOCATABLE) and is_plain and ends_with_call


def can_allocate(frame: Frame, target: Expr) -> bool:
    return (
        isinstance(target, VariableRef)
        and _is_local(target.variable)
        and frame.declares(target.variable)
        and target.variable not in frame.names.variables
        and not types.has_dynamic_size(frame.types.element(target.type))
    )


def may_allocate(frame: Frame, body: Sequence[tree.Statement]) -> bool:
    """Whether memory that the statements take must outlive them."""
    return frame.declares_allocatables() and any(
        can_allocate(frame, target)
        for node in walking.nodes(body)
        for target in walking.targets(node)
    )


def _descriptor(frame: Frame, target: Expr, verb: str) -> Value:
    if not can_allocate(frame, target):
        raise unsupported(
            target.location,
            f"'{verb}' of what is not a plain local of this routine or block",
            "do it in host code",
        )
    return designators.storage(frame, target)


def allocate(frame: Frame, statement: tree.Allocate) -> None:
    builder, target = frame.builder, statement.variable
    descriptor = _descriptor(frame, target, "allocate")
    is_free = builder.negation(builder.is_present(builder.data(descriptor)))
    frame.fail_unless(is_free, f"'{target.text}' is already allocated")
    given = statement.source or statement.mold
    value = frame.evaluate_optional(given)
    one = builder.constant(1)
    lowers = [frame.index(low) if low else one for low, _ in statement.bounds]
    uppers = [frame.index(upper) for _, upper in statement.bounds]
    extents = [builder.trip_count(*each, one) for each in zip(lowers, uppers, strict=True)]
    if value and statement.mold and not extents:
        lowers, extents = _lower_bounds(frame, statement.mold, value), value.extents
    data = _point_at_new(frame, descriptor, lowers, extents)
    if value and statement.source:
        stores.check_assignable(target)
        stores.fill(frame, operands.in_memory(builder, data), value)
    else:
        stores.set_default(frame, target.type, data)


def deallocate(frame: Frame, statement: tree.Deallocate) -> None:
    descriptor = _descriptor(frame, statement.variable, "deallocate")
    assert isinstance(descriptor.type, types.Ref)
    frame.builder.store(operands.absent(frame, descriptor.type.target), descriptor)


def fit(frame: Frame, statement: tree.Assignment, value: Operand) -> Operand:
    """Gives the target the value's shape. Returns the value, out of harm's way."""
    builder, target = frame.builder, statement.target
    descriptor = designators.storage(frame, target)
    current = operands.in_memory(builder, builder.data(descriptor))
    assert current.data is not None
    lowers = _lower_bounds(frame, statement.value, value)
    if any(may_alias(descriptor, read.data) for read in value.reads):
        copy = operands.copied(frame, value, frame.types.element(statement.value.type))
        value = operands.in_memory(builder, copy)
    fits = builder.is_present(current.data)
    for mine, theirs in zip(current.extents, value.extents, strict=True):
        fits = builder.both(fits, builder.compare("eq", mine, theirs))
    with builder.when(builder.negation(fits)):
        _point_at_new(frame, descriptor, lowers, value.extents)
    return value


def _lower_bounds(frame: Frame, expr: Expr, value: Operand) -> list[Value]:
    if whole_variable(expr) is not None and value.data is not None:
        return designators.lower_bounds(frame.builder, expr, value.data)
    return [frame.builder.constant(1) for _ in value.extents]


def _point_at_new(
    frame: Frame, descriptor: Value, lowers: list[Value], extents: list[Value]
) -> Value:
    builder, box = frame.builder, types.box_of(descriptor.type)
    assert box is not None
    room = builder.array(types.element_type(box), extents, lowers=lowers)
    builder.store(builder.rebox(room, box, lowers), descriptor)
    return builder.data(descriptor)
