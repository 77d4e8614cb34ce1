"""The ops of a site for CUDA Fortran's data that other ops cannot spell."""

from __future__ import annotations

from accfort.abi.symbols import slot_symbol
from accfort.ir.core import Op
from accfort.ir.dialects import cuf_data
from accfort.targets.llvm import control
from accfort.targets.llvm.module import symbol
from accfort.targets.llvm.writer import FunctionWriter, Handler


def _device_address(writer: FunctionWriter, op: cuf_data.DeviceAddress) -> str:
    slot = symbol(slot_symbol(op.name))
    if op.is_passed:
        arguments = [f"ptr {writer.module.place(op.location)}", f"ptr {slot}"]
        return control.call_runtime(writer, "cuda_passed_variable", arguments, "ptr")
    return control.call_runtime(writer, "cuda_variable", [f"ptr {slot}"], "ptr")


def _host_address(writer: FunctionWriter, op: cuf_data.HostAddress) -> str:
    writer.module.declarations.setdefault(op.name, f"{symbol(op.name)} = external global i8")
    return symbol(op.name)


def _allocate(writer: FunctionWriter, op: cuf_data.AllocateBytes) -> str:
    place = "null" if op.may_fail else writer.module.place(op.location)
    memory = cuf_data.MEMORIES.index(op.memory)
    arguments = [f"ptr {place}", writer.typed(op.block), writer.typed(op.size), f"i64 {memory}"]
    callee = writer.module.declare("accfort_cuda_allocate", "i32", ["ptr", "ptr", "i64", "i64"])
    return writer.call("i32", callee, arguments)


HANDLERS: dict[type[Op], Handler] = {
    cuf_data.DeviceAddress: _device_address,
    cuf_data.HostAddress: _host_address,
    cuf_data.AllocateBytes: _allocate,
}
