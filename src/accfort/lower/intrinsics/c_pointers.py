"""The procedures of `iso_c_binding` that make and use addresses."""

from __future__ import annotations

from collections.abc import Callable

from accfort.diagnostics import CompileError
from accfort.fortran.semantics.expressions import Expr, IntrinsicCall
from accfort.ir import types
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import I64, Ref
from accfort.lower.expressions import designators
from accfort.lower.expressions.operands import single
from accfort.lower.frame import Frame
from accfort.lower.operand import Operand


def _number(frame: Frame, record: Value) -> Value:
    """Where a `c_ptr` holds its address."""
    return frame.builder.convert(frame.builder.address(record), Ref(I64))


def _address(frame: Frame, pointer: Expr) -> Value:
    return frame.builder.load(_number(frame, frame.scalar(pointer)))


def _c_loc(frame: Frame, call: IntrinsicCall, variable: Expr) -> Operand:
    builder = frame.builder
    result = builder.alloca(frame.types.element(call.type))
    address = builder.address(designators.data(frame, variable))
    builder.store(builder.convert(address, I64), _number(frame, result))
    return single(result)


def _c_associated(frame: Frame, call: IntrinsicCall, one: Expr, other: Expr | None) -> Operand:
    builder, address = frame.builder, _address(frame, one)
    result = builder.compare("ne", address, 0)
    if other is not None:
        result = builder.both(result, builder.compare("eq", address, _address(frame, other)))
    return single(result)


def associate(
    frame: Frame, address: Expr, pointer: Expr, shape: Expr | None, lower: Expr | None
) -> None:
    builder, descriptor = frame.builder, designators.storage(frame, pointer)
    box = types.box_of(descriptor.type)
    is_pointer = box is not None and box.holder is types.Holder.POINTER
    if (
        not box
        or not is_pointer
        or types.has_dynamic_size(box)
        or bool(shape) != bool(pointer.rank)
    ):
        raise CompileError(
            pointer.location, "'c_f_pointer' needs a plain pointer, and a shape if that is an array"
        )

    def numbers(vector: Expr | None) -> list[Value]:
        values = frame.evaluate_optional(vector)
        positions = (builder.constant(position) for position in range(pointer.rank))
        return [builder.convert(values.at([at]), I64) for at in positions] if values else []

    first = builder.convert(_address(frame, address), Ref(types.element_type(box)))
    target = fir.Embox(first, numbers(shape), [], numbers(lower), type=box)
    builder.store(builder.add(target), descriptor)


FUNCTIONS: dict[str, Callable[..., Operand]] = {"c_associated": _c_associated, "c_loc": _c_loc}
