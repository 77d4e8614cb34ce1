"""Intrinsics on scalar strings."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.types import I8, I64, Character, Type
from accfort.lower.expressions import operators, strings


def _char(builder: Builder, type: Type, code: Value) -> Value:
    text = builder.alloca(Character(1))
    builder.store(
        builder.convert(code, I8), strings.byte_address(builder, text, builder.constant(0))
    )
    return text


def _ichar(builder: Builder, type: Type, text: Value) -> Value:
    code = builder.convert(strings.byte(builder, text, builder.constant(0)), I64)
    return builder.convert(builder.binary("andi", code, 255), type)


def _trim(builder: Builder, type: Type, text: Value) -> Value:
    count = strings.find_nonblank(builder, text, back=True)
    return strings.part(builder, text, builder.constant(0), count)


def _adjust_left(builder: Builder, type: Type, text: Value) -> Value:
    size = strings.length(builder, text)
    start = builder.maximum(builder.minus(strings.find_nonblank(builder, text, back=False), 1), 0)
    result = strings.new(builder, size)
    strings.assign(builder, strings.part(builder, text, start, builder.minus(size, start)), result)
    return result


def _adjust_right(builder: Builder, type: Type, text: Value) -> Value:
    size, used = strings.length(builder, text), strings.find_nonblank(builder, text, back=True)
    result, start = strings.new(builder, size), builder.minus(size, used)
    strings.blank_out(builder, result, builder.constant(0), start)
    strings.assign(builder, text, strings.part(builder, result, start, used))
    return result


def _index(builder: Builder, type: Type, text: Value, wanted: Value, back: Value | None) -> Value:
    size = strings.length(builder, wanted)
    starts = builder.plus(builder.minus(strings.length(builder, text), size), 1)

    def matches(start: Value) -> Value:
        return operators.compared(builder, "eq", strings.part(builder, text, start, size), wanted)

    return builder.convert(strings.find(builder, starts, matches, back), type)


def _scan(
    predicate: str, builder: Builder, type: Type, text: Value, choices: Value, back: Value | None
) -> Value:
    def matches(position: Value) -> Value:
        character = strings.byte(builder, text, position)
        place = strings.find(
            builder,
            strings.length(builder, choices),
            lambda choice: builder.compare("eq", strings.byte(builder, choices, choice), character),
            None,
        )
        return builder.compare(predicate, place, 0)

    return builder.convert(
        strings.find(builder, strings.length(builder, text), matches, back), type
    )


def _repeat(builder: Builder, type: Type, text: Value, copies: Value) -> Value:
    size, count = strings.length(builder, text), builder.maximum(builder.convert(copies, I64), 0)
    result = strings.new(builder, builder.times(size, count))
    with builder.loops([count]) as (copy,):
        strings.assign(
            builder, text, strings.part(builder, result, builder.times(copy, size), size)
        )
    return result


def _ordered(predicate: str, builder: Builder, type: Type, a: Value, b: Value) -> Value:
    return operators.compared(builder, predicate, a, b)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("achar", "char"), _char),
    **dict.fromkeys(("iachar", "ichar"), _ichar),
    **{f"l{predicate}": partial(_ordered, predicate) for predicate in ("ge", "gt", "le", "lt")},
    "adjustl": _adjust_left,
    "adjustr": _adjust_right,
    "index": _index,
    "len_trim": lambda b, type, text: b.convert(strings.find_nonblank(b, text, back=True), type),
    "repeat": _repeat,
    "scan": partial(_scan, "ne"),
    "trim": _trim,
    "verify": partial(_scan, "eq"),
}
