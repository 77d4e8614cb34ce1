"""Calls of the intrinsics in fortran/cuda/intrinsics.py."""

from __future__ import annotations

from collections.abc import Callable

from accfort.diagnostics import CompileError
from accfort.fortran.cuda.intrinsics import DEVICE_INTRINSICS, INDICES, PREFIX
from accfort.fortran.semantics.expressions import Expr, IntrinsicCall
from accfort.fortran.semantics.symbols import Category
from accfort.ir.core import Value
from accfort.ir.dialects import gpu
from accfort.ir.types import I1, I64
from accfort.lower.expressions import designators
from accfort.lower.frame import Frame
from accfort.lower.intrinsics.cuda import memory, numbers, threads

ACTIONS: dict[str, Callable[..., Value]] = {
    **threads.ACTIONS,
    **memory.ACTIONS,
    **numbers.ACTIONS,
    "clock": lambda b, type, detail: b.add(gpu.Clock(type=I64)),
    "on_device": lambda b, type, detail: b.constant(1, I1),
}


def call(frame: Frame, call: IntrinsicCall) -> Value:
    name, _, axis = call.name.removeprefix(PREFIX).partition("%")
    builder, row = frame.builder, DEVICE_INTRINSICS.get(name)
    is_collective = row is not None and row.action in threads.ACTIONS
    if (row is None and not frame.is_cuda) or (
        is_collective and (frame.construct or not frame.is_cuda)
    ):
        raise CompileError(
            call.location,
            f"'{call.text}' needs a thread of its own; move it to a global or device procedure",
        )
    if row is None:
        return _index(frame, call, INDICES[name], axis)
    pairs = zip(row.dummies, call.arguments, strict=True)
    values = [given and _argument(frame, given, dummy[0] == "&") for dummy, given in pairs]
    type = frame.types.value(call.type)
    builder.location = call.location
    result = ACTIONS[row.action](builder, type, row.detail, *values)
    return result if call.type.category is Category.NONE else builder.convert(result, type)


def _argument(frame: Frame, given: Expr, is_variable: bool) -> Value:
    if is_variable:
        return frame.builder.address(designators.data(frame, given))
    return frame.scalar(given)


def _index(frame: Frame, call: IntrinsicCall, kind: str, axis: str) -> Value:
    builder = frame.builder

    def along(axis: str) -> Value:
        return builder.plus(threads.index(builder, kind, axis), int(kind.endswith("_id")))

    if axis:
        return along(axis)
    whole = builder.alloca(frame.types.element(call.type))
    for component in "xyz":
        builder.store(along(component), builder.component(whole, component))
    return whole
