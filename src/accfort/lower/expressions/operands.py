"""Makes operands, combines them, and moves their values to and from memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from accfort.fortran.semantics.expressions import Expr
from accfort.ir import types
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I1, Box, Character, Logical, Type
from accfort.lower.expressions import strings
from accfort.lower.frame import Frame
from accfort.lower.operand import Operand, Read


def single(value: Value) -> Operand:
    is_address = isinstance(value.type, types.Ref | Box)
    return Operand([], lambda _: value, [Read(value, None)] if is_address else [])


def in_memory(builder: Builder, data: Value, designator: Expr | None = None) -> Operand:
    def place(indices: Sequence[Value]) -> Value:
        return element_of(builder, data, indices)

    return Operand(
        builder.extents(data),
        lambda indices: read(builder, place(indices)),
        [Read(data, designator)],
        data,
        place,
    )


def chosen(builder: Builder, values: Sequence[Value], position: Value) -> Value:
    """The value at a position that counts from zero."""
    if (known := constant_of(position)) is not None and 0 <= known < len(values):
        return values[known]
    result = values[0]
    for number, value in enumerate(values[1:], 1):
        result = builder.select(builder.compare("eq", position, number), value, result)
    return result


def vector(builder: Builder, values: Sequence[Value]) -> Operand:
    count = builder.constant(len(values))
    return Operand([count], lambda indices: chosen(builder, values, indices[0]))


def common_extents(operands: Sequence[Operand | None]) -> list[Value]:
    """All agree, so each is taken from an operand that has it as a constant, if one does."""
    shapes = [operand.extents for operand in operands if operand and operand.extents]
    return [
        next((extent for extent in choices if constant_of(extent) is not None), choices[0])
        for choices in zip(*shapes, strict=False)
    ]


def elementwise(compute: Callable[..., Value], *operands: Operand | None) -> Operand:
    """Applies a function of scalars, at once if no operand is an array."""

    def at(indices: Sequence[Value]) -> Value:
        return compute(*(operand and operand.element(indices) for operand in operands))

    if not (extents := common_extents(operands)):
        return single(at(()))
    return Operand(extents, at, [read for o in operands if o for read in o.reads])


def element_of(
    builder: Builder, data: Value, indices: Sequence[Value], *, nullable: bool = False
) -> Value:
    """An element's address, in a box if it is a string whose type lacks its length."""
    element = types.element_type(data.type)
    address = builder.element(data, indices, nullable=nullable)
    if isinstance(element, Character) and element.length is None:
        return strings.string(builder, address, builder.element_size(data))
    return address


def read(builder: Builder, address: Value) -> Value:
    held = types.data_type(address.type)
    if not types.is_simple(held):
        return address
    value = builder.load(builder.address(address))
    return builder.convert(value, I1) if isinstance(held, Logical) else value


def write(builder: Builder, value: Value, address: Value) -> None:
    held = types.data_type(address.type)
    if isinstance(held, Character):
        strings.assign(builder, value, address)
    elif types.is_simple(held):
        builder.store(builder.convert(value, held), builder.address(address))
    else:
        builder.add(fir.Copy(builder.address(value), builder.address(address)))


def new_array(builder: Builder, element: Type, extents: Sequence[Value], like: Operand) -> Value:
    """Memory for values such as those of `like`, from which a string takes its length."""
    if not types.has_dynamic_size(element):
        return builder.array(element, extents)
    return builder.array(element, extents, element_size=string_length(builder, like))


def string_length(builder: Builder, operand: Operand) -> Value:
    if operand.data is not None:
        return strings.length(builder, operand.data)
    is_filled = builder.compare("gt", builder.product(operand.extents), 0)
    first = [builder.constant(0) for _ in operand.extents]
    return builder.choose(
        is_filled, lambda: strings.length(builder, operand.at(first)), lambda: builder.constant(0)
    )


def copied(frame: Frame, operand: Operand, element: Type, mask: Operand | None = None) -> Value:
    """New memory that holds the value, or those elements of it that the mask chooses."""
    builder = frame.builder
    data = new_array(builder, element, operand.extents, operand)
    with frame.each(operand.extents) as indices, builder.scope():
        with builder.when(mask.element(indices) if mask else builder.constant(1, I1)):
            write(builder, operand.at(indices), element_of(builder, data, indices))
    return data


def stored(frame: Frame, operand: Operand, element: Type) -> Value:
    """The value in memory: where it is, or else a copy."""
    if operand.data is not None:
        return operand.data
    if not operand.extents and not types.is_simple(element):
        return operand.value
    return copied(frame, operand, element)


def absent(frame: Frame, type: types.Type) -> Value:
    return frame.builder.add(fir.Null(type=type))


def stored_value(frame: Frame, expr: Expr) -> Value:
    """The address or box of the value, which is a copy unless it lies in memory already."""
    return stored(frame, frame.evaluate(expr), frame.types.element(expr.type))
