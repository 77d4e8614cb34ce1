"""Tunes the loops over a CUDA Fortran kernel's threads as the CPU form's loops are tuned.

    do x independent { A ; do k { B } ; C }

has its threads as the vector lanes of the loop over `k`, where that pays, and is compiled once more
for arguments that have unit strides. OpenACC's kernels have a CPU form for speed, and are left.
"""

from __future__ import annotations

from accfort.ir.dialects import fir, gpu
from accfort.passes.context import PassContext
from accfort.passes.cpu.vectorize import outer_vectorize
from accfort.passes.loops import unit_stride
from accfort.passes.simt.thread_bodies import as_module


def run(module: fir.Module, context: PassContext) -> None:
    device = gpu.module_in(module)
    ops = device.body.ops if device else []
    functions = [op for op in ops if isinstance(op, fir.Function)]
    kernels = [function for function in functions if function.cuda and function.whole_block]
    for kernel in kernels:
        for loop in kernel.body.all(fir.DoLoop):
            loop.lanes = loop.independent
    if device and kernels:
        others = (op for op in ops if op not in functions or getattr(op, "role", "") == "routine")
        with as_module(device, [*kernels, *others]) as view:
            outer_vectorize.run(view, context)
        with as_module(device, kernels) as view:
            unit_stride.run(view, context)
