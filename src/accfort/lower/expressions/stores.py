"""Stores into memory that exists already: the elements of an array, a pointer, default values."""

from __future__ import annotations

from collections.abc import Sequence

from accfort.fortran.semantics import expressions as syntax
from accfort.fortran.semantics.designators import parts_of
from accfort.fortran.semantics.expressions import Expr, Triplet
from accfort.fortran.semantics.symbols import Attribute, DerivedType, Type, Variable
from accfort.ir import types
from accfort.ir.analysis.memory import may_alias
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import I1, Box
from accfort.lower.expressions import conformance, designators, operands
from accfort.lower.frame import Frame
from accfort.lower.operand import Operand
from accfort.lower.types import has_allocatable_part, has_descriptor, unsupported


def _gives_pointer(expr: Expr) -> bool:
    result = expr.procedure.interface.result if isinstance(expr, syntax.ProcedureCall) else None
    return result is not None and result.has(Attribute.POINTER)


def fill(frame: Frame, target: Operand, value: Operand, mask: Operand | None = None) -> None:
    builder = frame.builder
    assert target.place is not None
    with frame.each(operands.common_extents([target, value])) as indices, builder.scope():
        with builder.when(mask.element(indices) if mask else builder.constant(1, I1)):
            operands.write(builder, value.element(indices), target.place(indices))


def overlaps(destination: Operand, target: Expr, value: Operand) -> bool:
    """Whether storing one element may change what is read for another."""
    return any(
        may_alias(destination.reads[0].data, read.data)
        and not (read.designator and _is_in_step(target, read.designator))
        for read in value.reads
    )


def _is_in_step(one: Expr, other: Expr) -> bool:
    """Whether two arrays have either the same elements in the same order, or none in common."""
    paths = parts_of(one), parts_of(other)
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
        builder.store(operands.absent(frame, type), descriptor)
        return
    data = designators.data(frame, target)
    if not uppers:
        if not lowers and _gives_pointer(target):
            lowers = builder.dimensions(data, "lower")
        lowers = lowers or designators.lower_bounds(builder, target, data)
        builder.store(builder.rebox(data, type, lowers), descriptor)
        return
    one = builder.constant(1)
    extents = [builder.trip_count(*bounds, one) for bounds in zip(lowers, uppers, strict=True)]
    if conformance.is_checked(frame) and (target_extents := builder.extents(data)):
        size = builder.product(target_extents)
        with builder.when(builder.compare("ge", size, 0)):  # an assumed size is negative
            message = "size mismatch: the pointer's bounds span {} elements, and its target has {}"
            conformance.at_most(frame, builder.product(extents), size, message)
    strides = [builder.dimension(data, 0, "stride")]
    for extent in extents[:-1]:
        strides.append(builder.times(strides[-1], extent))
    box = fir.Embox(builder.address(data), extents, strides, [*lowers], type=type)
    builder.store(builder.add(box), descriptor)


def initialize(frame: Frame, variable: Variable, memory: Value) -> None:
    """Gives a new variable, or an `intent(out)` argument, its type's default value."""
    builder, box = frame.builder, types.box_of(memory.type)
    if has_descriptor(variable) and box is not None:
        builder.store(operands.absent(frame, box), memory)
    else:
        set_default(frame, variable.type, memory)


def set_default(frame: Frame, type: Type, memory: Value) -> None:
    builder = frame.builder
    if (value := frame.default_value(type)) is not None:
        with builder.loops(builder.extents(memory)) as indices:
            operands.write(builder, value, builder.element(memory, indices))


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
        part.has_final or "assignment(=)" in part.bindings or _runs_code_for_parts(part)
        for part in inner
        if part is not None
    )
