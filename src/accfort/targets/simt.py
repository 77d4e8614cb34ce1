"""The GPU form of kernels on a CPU. One CPU thread runs a whole block."""

from __future__ import annotations

from accfort.abi import runtime
from accfort.ir.core import Op
from accfort.ir.dialects import acc, fir, gpu
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I32
from accfort.targets.cpu import kernels
from accfort.targets.llvm import control
from accfort.targets.llvm.writer import FunctionWriter, Handler

_FIELDS = {
    "gpu.thread_id": "thread",
    "gpu.block_id": "block",
    "gpu.block_dim": "block_size",
    "gpu.grid_dim": "grid_size",
}
_SEPARATE_MEMORY = "1"


def _from_context(writer: FunctionWriter, type: str, field: str, index: int = 0) -> str:
    offset = runtime.STRUCTS["simt_context"].offsets[field] + 8 * index
    return writer.get(type, "%context", offset, kernels.fixed(writer))


def _index(writer: FunctionWriter, op: gpu.Index) -> str:
    word = _from_context(writer, "i64", _FIELDS[op.mnemonic], "xyz".index(op.dimension))
    return writer.let(f"trunc nuw nsw i64 {word} to i32")


def _flag(writer: FunctionWriter, op: gpu.Barrier | gpu.Ballot) -> str:
    return f"i32 {writer.let(f'zext {writer.typed(op.predicate)} to i32') if op.predicate else 0}"


def _barrier(writer: FunctionWriter, op: gpu.Barrier) -> str:
    return control.call_runtime(writer, "simt_barrier", [_flag(writer, op)], "i32", op.location)


def _ballot(writer: FunctionWriter, op: gpu.Ballot) -> str:
    def vote(mask: str, flag: str) -> str:
        return control.call_runtime(writer, "simt_ballot", [mask, flag], "i32", op.location)

    if op.mask is None or constant_of(op.mask) == -1:
        return vote(writer.typed(op.mask) if op.mask else "i32 0", _flag(writer, op))
    # Lanes outside the mask have no right to come here, but a GPU gives them the answer too.
    mask = writer.scalar(op.mask)
    lane_bit = writer.let(f"shl i32 1, {_lane(writer)}")
    outside = writer.let(f"and i32 {lane_bit}, {writer.let(f'xor i32 {mask}, -1')}")
    are_inside = writer.let(f"icmp eq i32 {vote('i32 0', f'i32 {outside}')}, 0")
    bits = vote(f"i32 {writer.select(are_inside, 'i32', mask, '0')}", _flag(writer, op))
    return writer.let(f"and i32 {bits}, {mask}")


def _lane(writer: FunctionWriter) -> str:
    number = "0"
    for axis in (2, 1, 0):
        size, coordinate = (_from_context(writer, "i64", f, axis) for f in ("block_size", "thread"))
        number = writer.add(writer.multiply(number, size), coordinate)
    last = writer.settings.gpu.warp_size - 1
    return writer.let(f"and i32 {writer.let(f'trunc i64 {number} to i32')}, {last}")


def _sync_warp(writer: FunctionWriter, op: gpu.SyncWarp) -> None:
    mask = writer.typed(op.mask) if op.mask else "i32 0"
    control.call_runtime(writer, "simt_ballot", [mask, "i32 0"], "i32", op.location)


def _shuffle(writer: FunctionWriter, op: gpu.Shuffle) -> str:
    arguments = [writer.typed(op.mask), f"i64 {writer.wide(op.value)}", writer.typed(op.lane)]
    word = control.call_runtime(writer, "simt_shuffle", arguments, "i64", op.location)
    return writer.let(f"trunc i64 {word} to i32") if op.type == I32 else word


def _shared(writer: FunctionWriter, op: gpu.Shared) -> str:
    module = writer.module
    name = module.name(f"shared.{op.name}")
    module.declarations[name] = (
        f"{name} = internal thread_local global [{op.size} x i8] undef, align 32"
    )
    address = module.declare("llvm.threadlocal.address.p0", "ptr", ["ptr"])
    return writer.let_first(f"call ptr {address}(ptr {name})")


def _address_of(writer: FunctionWriter, op: fir.AddressOf) -> str:
    if isinstance(writer.module.symbols[op.name], acc.Global):
        return kernels.through_slot(writer, op.name, _SEPARATE_MEMORY)
    return writer.module.name(op.name)


def _runtime_call(writer: FunctionWriter, op: fir.RuntimeCall) -> str | None:
    if op.name == "on_device":
        return control.call_runtime(
            writer, "simt_on_device", writer.typed_parts(op.arguments), "i32"
        )
    return control.runtime_call(writer, op)


def handlers() -> dict[type[Op], Handler]:
    return {
        **kernels.handlers(),
        fir.AddressOf: _address_of,
        fir.RuntimeCall: _runtime_call,
        gpu.Ballot: _ballot,
        gpu.Barrier: _barrier,
        gpu.DynamicShared: lambda writer, op: _from_context(writer, "ptr", "dynamic_shared"),
        gpu.DynamicSharedSize: lambda w, op: _from_context(w, "i64", "dynamic_shared_bytes"),
        gpu.Index: _index,
        gpu.Shared: _shared,
        gpu.Shuffle: _shuffle,
        gpu.SyncWarp: _sync_warp,
    }
