"""What the GPU form of a site has that the CPU form lacks: launches of grids."""

from __future__ import annotations

from accfort.abi import runtime
from accfort.ir.analysis.constructs import enclosing_function
from accfort.ir.core import Op
from accfort.ir.dialects import fir, gpu
from accfort.targets.llvm import control
from accfort.targets.llvm.module import ModuleWriter, structure, symbol
from accfort.targets.llvm.writer import FunctionWriter, Handler
from accfort.targets.sites import launches, sites, structs


def kernel_record(kernel: str) -> str:
    return symbol(f"{kernel}.record")


def _static_shared(module: ModuleWriter, function: fir.Function, seen: set[str]) -> dict[str, int]:
    """With that of the routines of this file that it calls."""
    shared = {op.name: op.size for op in function.body.all(gpu.Shared)}
    for call in function.body.all(fir.Call):
        callee = module.symbols.get(call.callee)
        if isinstance(callee, fir.Function) and callee.cuda and callee.name not in seen:
            seen.add(callee.name)
            shared |= _static_shared(module, callee, seen)
    return shared


def define_record(
    module: ModuleWriter, kernel: fir.Function, entry: str | None, *, has_simt: bool
) -> str:
    shared = _static_shared(module, kernel, set())
    record = structure(
        f"i64 {runtime.STRUCTS['gpu_kernel'].size}",
        f"ptr {module.string(kernel.name.encode())}",
        module.place_fields(kernel.location),
        f"ptr {module.string(entry.encode()) if entry else 'null'}",
        f"ptr {launches.entry_of(module, kernel.name) if has_simt else 'null'}",
        f"i64 {int(not kernel.whole_block)}",
        f"i64 {sum(shared.values())}",
        f"i64 {kernel.block[0] * kernel.block[1] if kernel.block else 0}",
        "ptr null",
        f"ptr {symbol(kernel.stub) if kernel.stub else 'null'}",
        f"i64 {int(module.settings.strict)}",
    )
    if kernel.stub:  # gfortran drops a private one that nothing uses
        module.definitions.append(f"declare extern_weak void {symbol(kernel.stub)}()")
    module.definitions.append(f"{kernel_record(kernel.name)} = internal global {record}")
    return kernel_record(kernel.name)


def _launch(writer: FunctionWriter, op: gpu.Launch) -> None:
    struct = runtime.STRUCTS["gpu_request"]
    request = writer.stack(struct.size)
    structs.fill(
        writer,
        "gpu_request",
        request,
        kernel=f"ptr {kernel_record(op.kernel)}",
        dynamic_shared=writer.scalar(op.dynamic_shared) if op.dynamic_shared else 0,
        **launches.pack(writer, op.arguments),
    )
    for field, sizes in (("grid", op.grid), ("block", op.block)):
        for dimension, size in enumerate(sizes):
            writer.put("i64", writer.scalar(size), request, struct.offsets[field] + 8 * dimension)
    if op.stream is None:
        control.call_runtime(writer, "gpu_launch", [f"ptr {request}"], "void")
    else:
        control.call_runtime(
            writer, "cuda_launch", [f"ptr {request}", writer.typed(op.stream)], "void"
        )


def _resident_blocks(writer: FunctionWriter, op: gpu.ResidentBlocks) -> str:
    arguments = [f"ptr {kernel_record(op.kernel)}", writer.typed(op.threads)]
    return control.call_runtime(writer, "gpu_resident_blocks", arguments, "i64")


def _run_on_host(writer: FunctionWriter, op: gpu.RunOnHost) -> None:
    writer.call(
        "void", symbol(f"{enclosing_function(op).name}.cpu"), [f"ptr {sites.HOST_OPERANDS}"]
    )
    writer.leave("ret void")


HANDLERS: dict[type[Op], Handler] = {
    gpu.Launch: _launch,
    gpu.ResidentBlocks: _resident_blocks,
    gpu.RunOnHost: _run_on_host,
}
