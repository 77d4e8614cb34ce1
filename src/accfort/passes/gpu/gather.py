"""Moves kernels and routines into the `gpu.module`, and drops the arguments that none uses."""

from __future__ import annotations

from accfort.ir.builder import Builder
from accfort.ir.dialects import acc, fir, gpu
from accfort.passes.context import PassContext


def run(module: fir.Module, context: PassContext) -> None:
    launches: dict[str, list[gpu.Launch]] = {}
    for launch in module.body.all(gpu.Launch):
        launches.setdefault(launch.kernel, []).append(launch)
    functions = fir.functions(module, "kernel", "routine")
    for kernel in functions:
        if kernel.role == "kernel" and kernel.private:
            _drop_unused_arguments(kernel, launches.get(kernel.name, []))
    moved = [op for op in module.body.ops if op in functions or isinstance(op, acc.Routine)]
    module.body.ops = [op for op in module.body.ops if op not in moved]
    device = gpu.module_in(module) or Builder(module.body, module.location).add(gpu.Module())
    Builder(device.body).move(*moved)


def _drop_unused_arguments(kernel: fir.Function, launches: list[gpu.Launch]) -> None:
    arguments = kernel.body.arguments
    kept = [position for position, argument in enumerate(arguments) if argument.users()]
    kernel.noalias = tuple(new for new, old in enumerate(kept) if old in kernel.noalias)
    kernel.body.arguments = [arguments[position] for position in kept]
    for launch in launches:
        launch.arguments = [launch.arguments[position] for position in kept]
