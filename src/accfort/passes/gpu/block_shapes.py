"""Chooses each kernel's vector lanes (`threadIdx.x`) and workers (`threadIdx.y`).

A block is whole warps. Where there are workers, each is one warp, so that its lanes can wait for
one another without the rest. The standard lets an implementation change both sizes (2.5.11).
"""

from __future__ import annotations

from accfort.ir.analysis import constructs
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.machine.description import Gpu
from accfort.passes.context import PassContext


def run(module: fir.Module, context: PassContext) -> None:
    routines = constructs.routines(module)
    for kernel in fir.functions(module, "kernel"):
        for region in kernel.body.all(acc.ComputeRegion):
            calls = region.body.all(fir.Call)
            called = {routines[call.callee].level for call in calls if call.callee in routines}
            kernel.block = _shape(region, called - {"seq"}, context.gpu)
            if region.construct == "serial":
                kernel.block = (context.gpu.warp_size if called - {"seq"} else 1, 1)
            for loop in region.body.all(acc.Loop):
                if loop.levels():
                    context.report.remark(loop.location, f"on a GPU: {_described(loop, kernel)}")


def _stated(*sizes: Value | None) -> int | None:
    return next((count for size in sizes if (count := constant_of(size)) and count > 0), None)


def _whole_warps(count: int | None, machine: Gpu) -> int:
    warps = -(-(count or machine.usual_threads) // machine.warp_size)
    return min(warps, machine.most_warps) * machine.warp_size


def _shape(region: acc.ComputeRegion, called: set[str], machine: Gpu) -> tuple[int, int]:
    loops = region.body.all(acc.Loop)
    lanes = _stated(region.vector_length, *(loop.vector_num for loop in loops))
    workers = _stated(region.num_workers, *(loop.worker_num for loop in loops))
    has_lanes = bool(called) or any(loop.vector for loop in loops)
    has_workers = workers != 1 and (bool(called - {"vector"}) or any(o.worker for o in loops))
    if not has_workers:
        return (_whole_warps(lanes, machine) if has_lanes else 1), 1
    if not has_lanes:
        return 1, _whole_warps(workers, machine)
    usual = machine.usual_threads // machine.warp_size
    return machine.warp_size, min(workers or usual, machine.most_warps)


def _described(loop: acc.Loop, kernel: fir.Function) -> str:
    sizes = dict(zip(("vector", "worker"), kernel.block, strict=True))
    words = [f"{level}({sizes[level]})" if level in sizes else level for level in loop.levels()]
    return ", ".join(words + [f"collapse({len(loop.lowers)})"] * (len(loop.lowers) > 1))
