"""Array and structure constructors, which are built in temporary memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from accfort.fortran.semantics import expressions as syntax
from accfort.fortran.semantics.expressions import Expr, ImpliedDo, subexpressions
from accfort.fortran.semantics.shapes import item_count
from accfort.fortran.semantics.symbols import Attribute
from accfort.ir import types
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import BYTES, Array, Box, Integer, Ref
from accfort.lower.expressions import operands, stores
from accfort.lower.frame import Frame
from accfort.lower.operand import Operand
from accfort.lower.types import has_allocatable_part, has_descriptor, unsupported


def array(frame: Frame, expr: syntax.ArrayConstructor) -> Value:
    builder, element = frame.builder, frame.types.element(expr.type)
    if _sizing_has_effects(expr.items, types.has_dynamic_size(element) and not expr.type.length):
        return _grown(frame, expr)
    size = _string_length(frame, expr) if types.has_dynamic_size(element) else None
    # An array is evaluated once, for its size and its elements, since a function may have effects.
    arrays = {
        position: frame.evaluate(item)
        for position, item in enumerate(expr.items)
        if isinstance(item, Expr) and item.rank
    }
    count = _count(frame, tuple(item for at, item in enumerate(expr.items) if at not in arrays))
    for operand in arrays.values():
        count = builder.plus(count, builder.product(operand.extents))
    result = builder.array(element, [count], element_size=size)
    if not any(isinstance(item, ImpliedDo) or item.rank for item in expr.items):
        for position, item in enumerate(expr.items):
            assert isinstance(item, Expr)
            value = frame.scalar(item)
            place = operands.element_of(builder, result, [builder.constant(position)])
            operands.write(builder, value, place)
        return result
    filled = builder.temporary(builder.constant(0))

    def append(item: Expr) -> None:
        _append(builder, frame.evaluate(item), result, filled)

    for position, item in enumerate(expr.items):
        if position in arrays:
            _append(builder, arrays[position], result, filled)
        else:
            each_item(frame, [item], append)
    return result


def _sizing_has_effects(
    items: Sequence[Expr | ImpliedDo], measures_strings: bool, *, in_loop: bool = False
) -> bool:
    """Whether finding the constructor's size first would call an impure function twice."""
    for item in items:
        if isinstance(item, ImpliedDo):
            if _is_impure((item.first, item.last, item.step)):
                return True
            if _sizing_has_effects(item.items, measures_strings, in_loop=True):
                return True
        elif (measures_strings or (in_loop and item.rank)) and _is_impure(item):
            return True
    return False


def _is_impure(node: object) -> bool:
    calls = (part for part in subexpressions(node) if isinstance(part, syntax.ProcedureCall))
    return any(not call.procedure.interface.pure for call in calls)


def _grown(frame: Frame, expr: syntax.ArrayConstructor) -> Value:
    """Evaluates each item once, into memory that doubles when it is full."""
    builder, element = frame.builder, frame.types.element(expr.type)
    is_string = types.has_dynamic_size(element)
    is_measured = is_string and expr.type.length is None
    if is_string and not is_measured:
        size = builder.temporary(_string_length(frame, expr))
    else:
        size = builder.temporary(
            builder.constant(0 if is_string else frame.file.layout.size(element))
        )
    filled, room = builder.temporary(builder.constant(0)), builder.temporary(builder.constant(0))
    memory = builder.temporary(_new_bytes(builder, builder.constant(1)))

    def elements(count: Value) -> Value:
        first = builder.convert(builder.load(memory), Ref(element))
        type = Box(Array((None,), element), contiguous=True)
        each = builder.load(size) if is_string else None
        return builder.add(fir.Embox(first, [count], [], [], each, type=type))

    def append(item: Expr) -> None:
        value = frame.evaluate(item)
        if is_measured:
            builder.store(operands.string_length(builder, value), size)
        start = builder.load(filled)
        end = builder.plus(start, builder.product(value.extents))
        kept, needed = (builder.times(count, builder.load(size)) for count in (start, end))
        with builder.when(builder.compare("gt", needed, builder.load(room))):
            builder.store(builder.times(needed, 2), room)
            # By way of a second block, since a GPU frees an alloca's last one as it makes the next.
            for count in (kept, builder.load(room)):
                block = _new_bytes(builder, count)
                builder.add(fir.Copy(builder.load(memory), block, kept))
                builder.store(block, memory)
        _append(builder, value, elements(end), filled)

    each_item(frame, expr.items, append, scoped=False)
    return elements(builder.load(filled))


def _new_bytes(builder: Builder, count: Value) -> Value:
    """Aligned for any type."""
    words = builder.plus(builder.divide(count, builder.constant(16)), 1)
    return builder.convert(builder.address(builder.array(Integer(128), [words])), BYTES)


def _append(builder: Builder, item: Operand, array: Value, filled: Value) -> None:
    with builder.loops(item.extents) as indices:
        position = builder.load(filled)
        operands.write(builder, item.at(indices), operands.element_of(builder, array, [position]))
        builder.store(builder.plus(position, 1), filled)


def _string_length(frame: Frame, expr: syntax.ArrayConstructor) -> Value:
    """That of the type-spec, or else the one that all items have."""
    builder = frame.builder
    if expr.type.length is not None:
        return builder.maximum(frame.index(expr.type.length), 0)
    length = builder.temporary(builder.constant(0))

    def measure(item: Expr) -> None:
        builder.store(operands.string_length(builder, frame.evaluate(item)), length)

    each_item(frame, expr.items[:1] if isinstance(expr.items[0], Expr) else expr.items, measure)
    return builder.load(length)


def _count(frame: Frame, items: tuple[Expr | ImpliedDo, ...]) -> Value:
    builder = frame.builder
    if (known := item_count(items)) is not None:
        return builder.constant(known)
    counter = builder.temporary(builder.constant(0))

    def add(item: Expr) -> None:
        extents = frame.evaluate(item).extents if item.rank else []
        builder.store(builder.plus(builder.load(counter), builder.product(extents)), counter)

    each_item(frame, items, add)
    return builder.load(counter)


def each_item(
    frame: Frame,
    items: Sequence[Expr | ImpliedDo],
    visit: Callable[[Expr], None],
    *,
    scoped: bool = True,
) -> None:
    """Unless `scoped`, the memory that a visit takes outlives the loops."""
    builder = frame.builder
    for item in items:
        if isinstance(item, Expr):
            visit(item)
            continue
        type = frame.types.element(item.index.type)
        first, last, step = (
            builder.convert(frame.scalar(e), type) if e else builder.constant(1, type)
            for e in (item.first, item.last, item.step)
        )
        with builder.loop(first, last, step) as index, builder.scope() if scoped else nullcontext():
            with frame.using(frame.bound({item.index: builder.temporary(index)})):
                each_item(frame, item.items, visit, scoped=scoped)


def structure(frame: Frame, expr: syntax.StructureConstructor) -> Value:
    builder, derived = frame.builder, expr.type.derived
    assert derived is not None
    if has_allocatable_part(expr.type):
        raise unsupported(
            expr.location,
            f"a constructor of '{derived.name}', which has allocatable components,",
            "assign its components one by one",
        )
    result = builder.alloca(frame.types.record(derived))
    for component, value in zip(derived.components, expr.values, strict=True):
        address = builder.component(result, component.name)
        if has_descriptor(component) and component.has(Attribute.POINTER):
            stores.associate_pointer(frame, address, value)
        elif value is not None:
            target = operands.in_memory(builder, address)
            stores.fill(frame, target, frame.evaluate(value))
    return result
