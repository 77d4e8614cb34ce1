"""Operations on character values, each of which is an address or a box."""

from __future__ import annotations

from collections.abc import Callable

from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import BYTES, I1, I8, I64, Box, Character, element_type

ANY_LENGTH = Box(Character(None))
BLANK = ord(" ")


def length(builder: Builder, text: Value) -> Value:
    held = element_type(text.type)
    assert isinstance(held, Character)
    return builder.element_size(text) if held.length is None else builder.constant(held.length)


def string(builder: Builder, address: Value, count: Value) -> Value:
    return builder.add(fir.Embox(address, element_size=count, type=ANY_LENGTH))


def new(builder: Builder, count: Value) -> Value:
    return builder.array(Character(None), [], element_size=count)


def byte_address(builder: Builder, text: Value, position: Value) -> Value:
    return builder.offset(builder.address(text), position, BYTES)


def byte(builder: Builder, text: Value, position: Value) -> Value:
    return builder.load(byte_address(builder, text, position))


def part(builder: Builder, text: Value, start: Value, count: Value) -> Value:
    return string(builder, byte_address(builder, text, start), count)


def assign(builder: Builder, source: Value, destination: Value) -> None:
    room = length(builder, destination)
    count = builder.minimum(length(builder, source), room)
    builder.add(fir.Copy(builder.address(source), builder.address(destination), count))
    blank_out(builder, destination, count, room)


def blank_out(builder: Builder, text: Value, start: Value, end: Value) -> None:
    with builder.loop(start, builder.minus(end, 1), builder.constant(1)) as position:
        builder.store(builder.constant(BLANK, I8), byte_address(builder, text, position))


def concatenate(builder: Builder, left: Value, right: Value) -> Value:
    first, second = length(builder, left), length(builder, right)
    result = new(builder, builder.plus(first, second))
    builder.add(fir.Copy(builder.address(left), builder.address(result), first))
    builder.add(fir.Copy(builder.address(right), byte_address(builder, result, first), second))
    return result


def order(builder: Builder, left: Value, right: Value) -> Value:
    """Below, at or above zero, as `left` is to `right` with the shorter padded by blanks."""

    def code(text: Value, position: Value) -> Value:
        return builder.choose(
            builder.compare("lt", position, length(builder, text)),
            lambda: builder.binary(
                "andi", builder.convert(byte(builder, text, position), I64), 255
            ),
            lambda: builder.constant(BLANK),
        )

    result = builder.temporary(builder.constant(0))
    with builder.loops([builder.maximum(length(builder, left), length(builder, right))]) as (at,):
        with builder.when(builder.compare("eq", builder.load(result), 0)):
            builder.store(builder.minus(code(left, at), code(right, at)), result)
    return builder.load(result)


def find(
    builder: Builder, count: Value, matches: Callable[[Value], Value], back: Value | None
) -> Value:
    """The first position, from 1, at which `matches` holds, or with `back` the last; else 0."""
    found = builder.temporary(builder.constant(0))
    with builder.loops([count]) as (position,):
        is_open = builder.compare("eq", builder.load(found), 0)
        with builder.when(builder.either(is_open, back) if back else is_open):
            with builder.when(matches(position)):
                builder.store(builder.plus(position, 1), found)
    return builder.load(found)


def find_nonblank(builder: Builder, text: Value, *, back: bool) -> Value:
    return find(
        builder,
        length(builder, text),
        lambda position: builder.compare("ne", byte(builder, text, position), BLANK),
        builder.constant(back, I1),
    )
