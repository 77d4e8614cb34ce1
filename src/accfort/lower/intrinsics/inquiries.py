"""Intrinsics that ask about a variable without reading it."""

from __future__ import annotations

from collections.abc import Callable

from accfort.diagnostics import CompileError
from accfort.fortran.semantics import expressions as syntax
from accfort.fortran.semantics.expressions import Expr, IntrinsicCall
from accfort.fortran.semantics.shapes import whole_variable
from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.core import Value
from accfort.ir.dialects import acc
from accfort.ir.types import I64
from accfort.lower.expressions import calls, designators, operands
from accfort.lower.expressions.operands import single
from accfort.lower.frame import Frame
from accfort.lower.operand import Operand


def _answer(frame: Frame, call: Expr, value: Value) -> Operand:
    return single(frame.builder.convert(value, frame.types.value(call.type)))


def _per_dimension(frame: Frame, call: Expr, values: list[Value], dim: Expr | None) -> Operand:
    builder = frame.builder
    if dim is not None:
        position = builder.minus(frame.index(dim), 1)
        return _answer(frame, call, operands.chosen(builder, values, position))
    type = frame.types.value(call.type)
    return operands.vector(
        builder, [builder.convert(v, type) for v in values or [builder.constant(0)]]
    )


def _size(frame: Frame, call: IntrinsicCall, array: Expr, dim: Expr | None) -> Operand:
    extents = frame.evaluate(array).extents
    if dim is None:
        return _answer(frame, call, frame.builder.product(extents))
    return _per_dimension(frame, call, extents, dim)


def _shape(frame: Frame, call: IntrinsicCall, source: Expr) -> Operand:
    return _per_dimension(frame, call, frame.evaluate(source).extents, None)


def _bound(frame: Frame, call: IntrinsicCall, array: Expr, dim: Expr | None) -> Operand:
    """An empty dimension runs from 1 to 0, whatever was declared."""
    builder, operand = frame.builder, frame.evaluate(array)
    lowers = [builder.constant(1) for _ in operand.extents]
    is_named = whole_variable(array) is not None or isinstance(array, syntax.Constant)
    if is_named and operand.data is not None:
        lowers = designators.lower_bounds(builder, array, operand.data)
    values = []
    for lower, extent in zip(lowers, operand.extents, strict=True):
        lower = builder.select(builder.compare("eq", extent, 0), 1, lower)
        is_upper = call.name == "ubound"
        values.append(builder.minus(builder.plus(lower, extent), 1) if is_upper else lower)
    return _per_dimension(frame, call, values, dim)


def _allocated(frame: Frame, call: IntrinsicCall, array: Expr) -> Operand:
    return single(frame.builder.is_present(_original_data(frame, array)))


def _original_data(frame: Frame, expr: Expr) -> Value:
    """A private copy of data always has memory, so only its original tells if there is any."""
    storage = designators.storage(frame, expr)
    while isinstance(storage, acc.Replica) and not _is_pointer(storage.type):
        storage = storage.var_ptr
    return frame.builder.data(storage, nullable=designators.may_be_absent(expr))


def _is_pointer(type: types.Type) -> bool:
    box = types.box_of(type)
    return box is not None and box.holder is types.Holder.POINTER


def _associated(frame: Frame, call: IntrinsicCall, pointer: Expr, target: Expr | None) -> Operand:
    if target is None:
        return _allocated(frame, call, pointer)
    builder, pointee = frame.builder, designators.data(frame, pointer)
    result = builder.is_present(pointee)
    other = designators.data(frame, target)
    addresses = [builder.convert(builder.address(data), I64) for data in (pointee, other)]
    result = builder.both(result, builder.compare("eq", *addresses))
    for dimension, (a, b) in enumerate(
        zip(builder.extents(pointee), builder.extents(other), strict=True)
    ):
        strides = [builder.dimension(data, dimension, "stride") for data in (pointee, other)]
        steps_agree = builder.either(builder.compare("eq", *strides), builder.compare("eq", a, 1))
        is_same = builder.both(builder.compare("eq", a, b), builder.compare("gt", a, 0))
        result = builder.both(result, builder.both(is_same, steps_agree))
    return single(result)


def _present(frame: Frame, call: IntrinsicCall, dummy: Expr) -> Operand:
    if not isinstance(dummy, syntax.VariableRef):
        raise CompileError(dummy.location, "'present' needs the name of an optional argument")
    return single(frame.is_present(dummy))


def element_bytes(frame: Frame, expr: Expr, operand: Operand) -> Value:
    element = frame.types.element(expr.type)
    if types.has_dynamic_size(element):
        return operands.string_length(frame.builder, operand)
    if expr.type.polymorphic and operand.data is not None:
        return frame.builder.element_size(operand.data)
    return frame.builder.constant(frame.file.layout.size(element))


def _unread(frame: Frame, expr: Expr) -> Operand:
    evaluate = designators.operand if designators.is_designator(expr) else Frame.evaluate
    return evaluate(frame, expr)


def _measure(frame: Frame, call: IntrinsicCall, expr: Expr) -> Operand:
    builder, operand = frame.builder, _unread(frame, expr)
    factors = {"len": [], "storage_size": [builder.constant(8)]}.get(call.name, operand.extents)
    return _answer(frame, call, builder.product([element_bytes(frame, expr, operand), *factors]))


def _is_contiguous(frame: Frame, call: IntrinsicCall, array: Expr) -> Operand:
    return single(calls.is_packed(frame, designators.data(frame, array)))


def _loc(frame: Frame, call: IntrinsicCall, variable: Expr) -> Operand:
    address = frame.builder.address(designators.data(frame, variable))
    memory.expose(address)
    return _answer(frame, call, address)


FUNCTIONS: dict[str, Callable[..., Operand]] = {
    **dict.fromkeys(("lbound", "ubound"), _bound),
    **dict.fromkeys(("len", "storage_size", "sizeof", "c_sizeof"), _measure),
    "allocated": _allocated,
    "associated": _associated,
    "is_contiguous": _is_contiguous,
    "loc": _loc,
    "present": _present,
    "shape": _shape,
    "size": _size,
}
