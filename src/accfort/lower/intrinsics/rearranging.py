"""Intrinsics that choose among values, or put them in another order or type."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from accfort.fortran.semantics.constants import integer_values
from accfort.fortran.semantics.expressions import Expr, IntrinsicCall
from accfort.ir import types
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import I64, Character
from accfort.lower.expressions import conformance, designators, expressions, operands, strings
from accfort.lower.expressions.operands import single
from accfort.lower.frame import Frame
from accfort.lower.intrinsics import inquiries
from accfort.lower.intrinsics.axes import Axis
from accfort.lower.operand import Operand
from accfort.lower.types import unsupported


def _choose(
    builder: Builder, condition: Value, one: Callable[[], Value], other: Callable[[], Value]
) -> Value:
    """Strings come in several types, and both sides need the same."""

    def uniform(value: Value) -> Value:
        is_string = isinstance(types.data_type(value.type), Character)
        return designators.as_type(builder, value, strings.ANY_LENGTH) if is_string else value

    return builder.choose(condition, lambda: uniform(one()), lambda: uniform(other()))


def _merge(frame: Frame, call: IntrinsicCall, one: Expr, other: Expr, mask: Expr) -> Operand:
    """Programs count on `merge(a(i), 0, i <= n)` not to read what it does not choose."""
    builder, chosen = frame.builder, frame.evaluate(mask)
    is_simple = types.is_simple(frame.types.element(call.type))
    if not call.rank and is_simple and (expressions.may_fault(one) or expressions.may_fault(other)):
        sides = [lambda e=side: frame.scalar(e) for side in (one, other)]
        return single(builder.choose(chosen.value, *sides))
    a, b = frame.evaluate(one), frame.evaluate(other)
    conformance.same_shapes(frame, "the arguments of 'merge'", a, b, chosen)
    if is_simple:
        return operands.elementwise(builder.select, chosen, a, b)
    element = frame.types.element(call.type)

    def pick(condition: Value, x: Value, y: Value) -> Value:
        result = operands.new_array(builder, element, [], single(x))
        with builder.when(condition) as branch:
            operands.write(builder, x, result)
        with builder.inside(branch.otherwise):
            operands.write(builder, y, result)
        return result

    return operands.elementwise(pick, chosen, a, b)


def _transpose(frame: Frame, call: IntrinsicCall, matrix: Expr) -> Operand:
    source = frame.evaluate(matrix)
    return Operand(source.extents[::-1], lambda at: source.at(at[::-1]), source.shuffled_reads())


def _spread(frame: Frame, call: IntrinsicCall, array: Expr, dim: Expr, copies: Expr) -> Operand:
    source, axis = frame.evaluate(array), Axis(frame, dim, call.rank)
    count = frame.builder.maximum(frame.index(copies), 0)
    return Operand(
        axis.inserted(source.extents, count),
        lambda indices: source.at(axis.removed(indices)),
        source.shuffled_reads(),
    )


def _flat(frame: Frame, expr: Expr) -> Operand:
    """The elements in order, as a vector in contiguous memory."""
    builder, operand = frame.builder, frame.evaluate(expr)
    data = operand.data
    if data is None or not types.is_contiguous(data.type) or expr.type.polymorphic:
        data = operands.copied(frame, operand, frame.types.element(expr.type))
    element = types.element_type(data.type)
    size = builder.element_size(data) if types.has_dynamic_size(element) else None
    type = types.Box(types.Array((None,), element), contiguous=True)
    extents = [builder.product(operand.extents)]
    row = builder.add(fir.Embox(builder.address(data), extents, element_size=size, type=type))
    return operands.in_memory(builder, row)


def _reshape(
    frame: Frame,
    call: IntrinsicCall,
    array: Expr,
    shape: Expr,
    pad: Expr | None,
    order: Expr | None,
) -> Operand:
    builder, source, sizes = frame.builder, _flat(frame, array), frame.evaluate(shape)
    extents = [builder.convert(sizes.at([builder.constant(d)]), I64) for d in range(call.rank)]
    if known := integer_values(shape):
        extents = [builder.constant(extent) for extent in known]
    axes = integer_values(order) if order else range(1, call.rank + 1)
    if axes is None:
        raise unsupported(call.location, "'reshape' with a variable 'order'", "make it constant")
    padding = _flat(frame, pad) if pad else None
    if padding is None:
        message = "size mismatch in 'reshape': it needs {} elements, and its source has {}"
        conformance.at_most(frame, builder.product(extents), source.extents[0], message)

    def at(indices: Sequence[Value]) -> Value:
        position = builder.constant(0)
        for axis in reversed(axes):
            position = builder.plus(builder.times(position, extents[axis - 1]), indices[axis - 1])
        if padding is None:
            return source.at([position])
        beyond = builder.minus(position, source.extents[0])
        return _choose(
            builder,
            builder.compare("lt", beyond, 0),
            lambda: source.at([position]),
            lambda: padding.at([builder.binary("remsi", beyond, padding.extents[0])]),
        )

    return Operand(extents, at, source.reads + (padding.reads if padding else []))


def _shifted(
    frame: Frame, call: IntrinsicCall, array: Expr, shift: Expr, *rest: Expr | None
) -> Operand:
    builder, dim = frame.builder, rest[-1]
    source = operands.in_memory(builder, operands.stored_value(frame, array))
    axis = Axis(frame, dim, array.rank)
    distances, extent = frame.evaluate(shift), axis.of(source.extents)
    boundary = None
    if call.name == "eoshift":
        boundary = frame.evaluate(rest[0]) if rest[0] else _blank(frame, call, source)
    else:  # so that a position needs one comparison, and no division
        span = builder.maximum(extent, 1)

        def forward(distance: Value) -> Value:
            rest = builder.binary("remsi", builder.convert(distance, I64), span)
            return builder.select(builder.compare("lt", rest, 0), builder.plus(rest, span), rest)

        distances = operands.elementwise(forward, distances)
    for each in filter(None, (distances, boundary)):
        what = f"the arguments of '{call.name}'"
        conformance.same_extents(frame, what, axis.removed(source.extents), each.extents)

    def at(indices: Sequence[Value]) -> Value:
        others = axis.removed(indices)
        position = builder.plus(axis.of(indices), builder.convert(distances.element(others), I64))
        is_inside = builder.compare("ult", position, extent)
        if boundary is None:
            position = builder.select(is_inside, position, builder.minus(position, extent))
        moved = axis.replaced(indices, position)
        if boundary is None:
            return source.at(moved)
        return _choose(
            builder, is_inside, lambda: source.at(moved), lambda: boundary.element(others)
        )

    others = distances.shuffled_reads() + (boundary.shuffled_reads() if boundary else [])
    return Operand(source.extents, at, source.shuffled_reads() + others)


def _blank(frame: Frame, call: IntrinsicCall, like: Operand) -> Operand:
    builder, type = frame.builder, frame.types.value(call.type)
    if types.is_simple(type):
        return single(builder.constant(0, type))
    size = operands.string_length(builder, like)
    text = strings.new(builder, size)
    strings.blank_out(builder, text, builder.constant(0), size)
    return single(text)


def _pack(
    frame: Frame, call: IntrinsicCall, array: Expr, mask: Expr, vector: Expr | None
) -> Operand:
    builder, element = frame.builder, frame.types.element(call.type)
    source, chosen = frame.evaluate(array), frame.evaluate(mask)
    conformance.same_shapes(frame, "the arguments of 'pack'", source, chosen)
    if vector is None:
        room = operands.new_array(builder, element, [builder.product(source.extents)], source)
    else:
        room = operands.copied(frame, frame.evaluate(vector), element)
    count = builder.temporary(builder.constant(0))
    with builder.loops(source.extents) as indices, builder.scope():
        with builder.when(chosen.element(indices)):
            position = builder.load(count)
            builder.store(_counted(frame, call, position, builder.extents(room)[0]), count)
            operands.write(
                builder, source.at(indices), operands.element_of(builder, room, [position])
            )
    if vector is None:
        zero, one = builder.constant(0), builder.constant(1)
        room = builder.slice(room, [zero], [0], [one], [builder.load(count)], contiguous=True)
    return operands.in_memory(builder, room)


def _counted(frame: Frame, call: IntrinsicCall, count: Value, size: Value) -> Value:
    """The count with one more element of a vector of that size."""
    count = frame.builder.plus(count, 1)
    message = f"size mismatch in '{call.name}': it needs element {{}} of a vector that has {{}}"
    conformance.at_most(frame, count, size, message)
    return count


def _unpack(frame: Frame, call: IntrinsicCall, vector: Expr, mask: Expr, field: Expr) -> Operand:
    builder = frame.builder
    source, chosen, others = (frame.evaluate(e) for e in (vector, mask, field))
    conformance.same_shapes(frame, "the arguments of 'unpack'", chosen, others)
    filled = Operand(chosen.extents, others.element)
    room = operands.copied(frame, filled, frame.types.element(call.type))
    count = builder.temporary(builder.constant(0))
    with builder.loops(chosen.extents) as indices, builder.scope():
        with builder.when(chosen.at(indices)):
            position = builder.load(count)
            builder.store(_counted(frame, call, position, source.extents[0]), count)
            operands.write(
                builder, source.at([position]), operands.element_of(builder, room, indices)
            )
    return operands.in_memory(builder, room)


def _transfer(
    frame: Frame, call: IntrinsicCall, source: Expr, mold: Expr, size: Expr | None
) -> Operand:
    builder, element = frame.builder, frame.types.element(call.type)
    bits = _flat(frame, source) if source.rank else single(operands.stored_value(frame, source))
    data = bits.data or bits.value
    available = builder.product([inquiries.element_bytes(frame, source, bits), *bits.extents])
    unit = builder.constant(frame.file.layout.static_size(element) or 0)
    if types.has_dynamic_size(element):
        unit = operands.string_length(builder, frame.evaluate(mold))
    extents = []
    if size is not None:
        extents = [builder.maximum(frame.index(size), 0)]
    elif call.rank:
        rounded = builder.plus(available, builder.minus(unit, 1))
        extents = [builder.divide(rounded, builder.maximum(unit, 1))]
    room = builder.array(
        element, extents, element_size=unit if types.has_dynamic_size(element) else None
    )
    count = builder.minimum(available, builder.product([unit, *extents]))
    builder.add(fir.Copy(builder.address(data), builder.address(room), count))
    result = operands.in_memory(builder, room)
    return result if call.rank else single(result.value)


FUNCTIONS: dict[str, Callable[..., Operand]] = {
    **dict.fromkeys(("cshift", "eoshift"), _shifted),
    "merge": _merge,
    "pack": _pack,
    "reshape": _reshape,
    "spread": _spread,
    "transfer": _transfer,
    "transpose": _transpose,
    "unpack": _unpack,
}
