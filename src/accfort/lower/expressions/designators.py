"""The addresses of variables and of their parts."""

from __future__ import annotations

from collections.abc import Sequence

from accfort.abi.descriptor import length_name
from accfort.fortran.semantics import expressions as syntax
from accfort.fortran.semantics.designators import parts_of, root
from accfort.fortran.semantics.expressions import Expr, Triplet
from accfort.fortran.semantics.shapes import declared_lower_bounds
from accfort.fortran.semantics.symbols import Attribute
from accfort.ir import types
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I64, Array, Box, Character, Ref
from accfort.lower.expressions import conformance, operands, strings
from accfort.lower.frame import Frame
from accfort.lower.operand import Operand, Read

_PARTS = (syntax.ArrayRef, syntax.ComponentRef, syntax.Substring, syntax.ComplexPart)


def is_designator(expr: Expr) -> bool:
    return isinstance(expr, (syntax.VariableRef, *_PARTS))


def is_variable(expr: Expr) -> bool:
    """Whether it has an address that a callee or an associate name can assign through."""
    return isinstance(root(expr), syntax.VariableRef) and not has_vector_subscript(expr)


def has_vector_subscript(expr: Expr) -> bool:
    return any(
        isinstance(subscript, Expr) and subscript.rank
        for part in parts_of(expr)
        if isinstance(part, syntax.ArrayRef)
        for subscript in part.subscripts
    )


def data(frame: Frame, expr: Expr) -> Value:
    """The address or box of the elements, past any pointer or allocatable's descriptor."""
    is_optional = isinstance(expr, syntax.VariableRef) and expr.variable.has(Attribute.OPTIONAL)
    return frame.builder.data(storage(frame, expr), nullable=frame.is_on_host or is_optional)


def storage(frame: Frame, expr: Expr) -> Value:
    """Like `data`, but a whole pointer or allocatable gives the address of its descriptor."""
    if isinstance(expr, syntax.VariableRef):
        value = frame.variable(expr)
        if expr.text.string:
            frame.builder.location = expr.location
        return value
    if not isinstance(expr, _PARTS):
        return operands.stored_value(frame, expr)
    if frame.names.parts and expr in frame.names.parts:
        return frame.names.parts[expr]()
    parts = parts_of(expr)
    ranked = next((i for i, part in enumerate(parts) if part.rank and _spreads(parts, i)), None)
    if ranked is None or ranked == len(parts) - 1:
        return _part(frame, data(frame, expr.base), expr)
    return _across(frame, data(frame, parts[ranked]), parts[ranked + 1 :])


def _spreads(parts: list[Expr], position: int) -> bool:
    """Whether the array at this position gives the designator its rank."""
    return position + 1 == len(parts) or not isinstance(parts[position + 1], syntax.ArrayRef)


def _part(frame: Frame, whole: Value, part: Expr) -> Value:
    builder, nullable = frame.builder, frame.is_on_host
    if isinstance(part, syntax.ArrayRef):
        return _subscripted(frame, whole, part)
    if isinstance(part, syntax.ComponentRef):
        record, name = builder.address(whole), part.component.name
        address = builder.component(record, name, nullable=nullable)
        if not part.type.deferred_length or part.component.rank:
            return address
        hidden = builder.component(record, length_name(name), nullable=nullable)
        text = builder.address(builder.data(address, nullable=nullable))
        return strings.string(builder, text, builder.load(hidden, nullable=nullable))
    if isinstance(part, syntax.Substring):
        first = frame.index(part.first) if part.first else builder.constant(1)
        last = frame.index(part.last) if part.last else strings.length(builder, whole)
        if conformance.is_checked(frame):
            _check_substring(frame, part, first, last, strings.length(builder, whole))
        start = builder.minus(first, 1)
        return strings.part(builder, whole, start, builder.maximum(builder.minus(last, start), 0))
    assert isinstance(part, syntax.ComplexPart)
    distance = builder.constant(part.type.kind if part.imaginary else 0)
    return builder.offset(builder.address(whole), distance, Ref(frame.types.element(part.type)))


def _check_substring(frame: Frame, part: Expr, first: Value, last: Value, length: Value) -> None:
    builder = frame.builder
    is_inside = builder.both(builder.compare("ge", first, 1), builder.compare("le", last, length))
    frame.fail_unless(
        builder.either(builder.compare("gt", first, last), is_inside),
        f"the substring {{}} to {{}} in '{part.text}' is outside its bounds, 1 to {{}}",
        first,
        last,
        length,
    )


def _across(frame: Frame, array: Value, parts: Sequence[Expr]) -> Value:
    """The same part of each element, as in `t(:)%x`: the first one, with the array's strides."""
    builder = frame.builder
    extents = builder.extents(array)
    first = operands.element_of(builder, array, [builder.constant(0) for _ in extents])
    for part in parts:
        first = _part(frame, first, part)
    element = types.element_type(first.type)
    size = builder.element_size(first) if types.has_dynamic_size(element) else None
    type = Box(Array(tuple(map(constant_of, extents)), element))
    strides = builder.dimensions(array, "stride")
    return builder.add(fir.Embox(builder.address(first), extents, strides, [], size, type=type))


def lower_bounds(builder: Builder, expr: Expr, array: Value) -> list[Value]:
    """What the subscripts of a whole array or of a section count from."""
    return [
        builder.dimension(array, dimension, "lower") if known is None else builder.constant(known)
        for dimension, known in enumerate(declared_lower_bounds(expr))
    ]


def triplet(
    frame: Frame, subscript: Triplet, lower: Value, extent: Value
) -> tuple[Value, Value, Value]:
    """The first position from zero, the step, and the count."""
    builder = frame.builder
    if subscript == Triplet(None, None, None):
        return builder.constant(0), builder.constant(1), extent
    first = frame.index(subscript.lower) if subscript.lower else lower
    if subscript.upper:
        last = frame.index(subscript.upper)
    else:
        last = builder.minus(builder.plus(lower, extent), 1)
    step = frame.index(subscript.step) if subscript.step else builder.constant(1)
    if conformance.is_checked(frame):
        frame.fail_unless(builder.compare("ne", step, 0), "a section has a stride of zero")
    return builder.minus(first, lower), step, builder.trip_count(first, last, step)


def _subscripted(frame: Frame, array: Value, reference: syntax.ArrayRef) -> Value:
    builder = frame.builder
    lowers = lower_bounds(builder, reference.base, array)
    is_section = any(isinstance(subscript, Triplet) for subscript in reference.subscripts)
    wholes = builder.extents(array) if is_section else []
    starts, kept, steps, extents = [], [], [], []
    for dimension, subscript in enumerate(reference.subscripts):
        lower = lowers[dimension]
        if isinstance(subscript, Triplet):
            start, step, extent = triplet(frame, subscript, lower, wholes[dimension])
            kept.append(dimension)
            steps.append(step)
            extents.append(extent)
            if frame.file.check_bounds:
                with builder.when(builder.compare("gt", extent, 0)):
                    end = builder.index_at(start, step, builder.minus(extent, 1))
                    for position in (start, end):
                        _check(frame, reference, array, dimension, lower, position)
        else:
            start = builder.minus(frame.index(subscript), lower)
            _check(frame, reference, array, dimension, lower, start)
        starts.append(start)
    if not kept:
        return operands.element_of(builder, array, starts, nullable=frame.is_on_host)
    contiguous = types.is_contiguous(array.type) and _is_simply_contiguous(reference, steps)
    return builder.slice(array, starts, kept, steps, extents, contiguous=contiguous)


def _is_simply_contiguous(section: syntax.ArrayRef, steps: list[Value]) -> bool:
    whole = section.subscripts[: len(steps) - 1]
    return (
        isinstance(section.subscripts[len(steps) - 1], Triplet)
        and constant_of(steps[-1]) == 1
        and all(subscript == Triplet(None, None, None) for subscript in whole)
    )


def _check(
    frame: Frame, reference: syntax.ArrayRef, array: Value, dimension: int, lower: Value, at: Value
) -> None:
    if not conformance.is_checked(frame):
        return
    builder = frame.builder
    extent = builder.extents(array)[dimension]  # an assumed size is -1, so the largest unsigned
    frame.fail_unless(
        builder.compare("ult", at, extent),
        f"index {{}} of dimension {dimension + 1} of '{reference.base.text}' is outside its "
        "bounds, {} to {}",
        builder.plus(at, lower),
        lower,
        builder.minus(builder.plus(lower, extent), 1),
    )


def operand(frame: Frame, expr: Expr) -> Operand:
    """The designator, not yet read."""
    if has_vector_subscript(expr):
        return _gathered(frame, expr)
    return operands.in_memory(frame.builder, data(frame, expr), expr)


def _gathered(frame: Frame, expr: Expr) -> Operand:
    builder = frame.builder
    parts = parts_of(expr)
    position = next(i for i, part in enumerate(parts) if has_vector_subscript(part))
    reference = parts[position]
    assert isinstance(reference, syntax.ArrayRef)
    array = data(frame, reference.base)
    lowers = lower_bounds(builder, reference.base, array)
    axes = [
        _axis(frame, *dimension)
        for dimension in zip(reference.subscripts, lowers, builder.extents(array), strict=True)
    ]

    def place(indices: Sequence[Value]) -> Value:
        rest = iter(indices)
        starts = [axis.at([next(rest)] if axis.extents else []) for axis in axes]
        for dimension, start in enumerate(starts):
            _check(frame, reference, array, dimension, lowers[dimension], start)
        address = operands.element_of(builder, array, starts)
        for part in parts[position + 1 :]:
            address = _part(frame, address, part)
        return address

    return Operand(
        [extent for axis in axes for extent in axis.extents],
        lambda indices: operands.read(builder, place(indices)),
        [Read(array, None)],
        place=place,
    )


def _axis(frame: Frame, subscript: Expr | Triplet, lower: Value, whole: Value) -> Operand:
    """The positions from zero that a subscript picks. A vector is read before anything changes."""
    builder = frame.builder
    if isinstance(subscript, Triplet):
        start, step, extent = triplet(frame, subscript, lower, whole)
        return Operand([extent], lambda indices: builder.index_at(start, step, indices[0]))
    positions = operands.elementwise(
        lambda value: builder.minus(builder.convert(value, I64), lower),
        frame.evaluate(subscript),
    )
    if not subscript.rank:
        return positions
    return operands.in_memory(builder, operands.copied(frame, positions, I64))


def as_type(builder: Builder, value: Value, type: types.Type) -> Value:
    """An address or box under the type that a callee takes, which describes the same memory."""
    if isinstance(type, Ref):
        return builder.convert(
            builder.address(value) if isinstance(value.type, Box) else value, type
        )
    if isinstance(types.data_type(type), Character):
        return strings.string(builder, builder.address(value), strings.length(builder, value))
    return builder.rebox(value, type)


def may_be_absent(expr: Expr | None) -> bool:
    return isinstance(expr, syntax.VariableRef) and expr.variable.has(Attribute.OPTIONAL)
