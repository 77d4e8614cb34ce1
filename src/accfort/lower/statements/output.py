"""`print`, `write` and `stop`."""

from __future__ import annotations

from collections.abc import Sequence

from accfort.abi.descriptor import type_code
from accfort.fortran.semantics.expressions import Expr
from accfort.fortran.semantics.symbols import Category
from accfort.fortran.statements import tree
from accfort.ir import types
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import BYTES, Character, Record
from accfort.lower.expressions import designators, operands, strings
from accfort.lower.frame import Frame
from accfort.lower.statements import counting
from accfort.lower.types import unsupported

_STANDARD_OUTPUT = 6


def _text(frame: Frame, expr: Expr | None) -> list[Value]:
    builder = frame.builder
    if expr is None:
        return [operands.absent(frame, BYTES), builder.constant(0)]
    if expr.rank or expr.type.category is not Category.CHARACTER:
        raise unsupported(expr.location, "such a format", "use a string or a format label")
    text = frame.scalar(expr)
    return [designators.as_type(builder, text, BYTES), strings.length(builder, text)]


def print_(frame: Frame, statement: tree.Print) -> None:
    builder, unit = frame.builder, statement.unit
    if unit is not None and unit.type.category is not Category.INTEGER:
        raise unsupported(unit.location, "writing to a string", "do it in host code")
    number = frame.index(unit) if unit else builder.constant(_STANDARD_OUTPUT)
    start = fir.RuntimeCall("print_begin", [number, *_text(frame, statement.format)])
    start.location = statement.location
    builder.add(start)
    _items(frame, statement.items)
    builder.add(fir.RuntimeCall("print_end"))


def _items(frame: Frame, items: Sequence[Expr | tree.PrintLoop]) -> None:
    builder = frame.builder
    for item in items:
        if isinstance(item, tree.PrintLoop):
            with counting.counted(frame, item.control), builder.scope():
                _items(frame, item.items)
        else:
            _transfer(frame, operands.stored_value(frame, item), item)


def _transfer(frame: Frame, data: Value, item: Expr) -> None:
    builder, element = frame.builder, types.element_type(data.type)
    if types.is_descriptor_storage(data.type):
        raise unsupported(item.location, "printing a type with pointers", "print its components")
    with builder.loops(builder.extents(data)) as indices:
        address = operands.element_of(builder, data, indices)
        if isinstance(element, Record):
            for name, _ in element.fields:
                _transfer(frame, builder.component(address, name), item)
            return
        if isinstance(element, Character):
            size = strings.length(builder, address)
        else:
            size = builder.constant(frame.file.layout.alignment(element))  # which is its kind
        category = builder.constant(type_code(element))
        first = designators.as_type(builder, address, BYTES)
        builder.add(fir.RuntimeCall("print_item", [category, first, size]))


def stop(frame: Frame, statement: tree.Stop) -> None:
    builder, code = frame.builder, statement.code
    is_text = code is not None and code.type.category is Category.CHARACTER
    number = frame.index(code) if code and not is_text else builder.constant(0)
    flags = [builder.constant(statement.is_error), builder.constant(code is not None)]
    arguments = [*flags, number, *_text(frame, code if is_text else None)]
    builder.add(fir.RuntimeCall("stop", arguments, location=statement.location))
