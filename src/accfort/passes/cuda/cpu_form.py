"""Takes out of the CPU form what has only a GPU form: CUDA Fortran's kernels and their sites.

A kernel loop stays, for `simt` to run, unless it asks for its thread or is being checked: its
result does not depend on its grid, and a GPU's way of dealing out iterations is slow on a CPU.

A device procedure stays, for those loops and OpenACC regions to call. If it needs a GPU's threads,
its CPU form only says so.

That is legal for a loop that reaches no thread index, wait or shared memory in any callee. A device
procedure whose body cannot be seen is taken to have them.
"""

from __future__ import annotations

from accfort.ir.builder import Builder
from accfort.ir.core import Op
from accfort.ir.dialects import acc, fir, gpu
from accfort.ir.types import BYTES, I8, VOID, Array
from accfort.passes.context import PassContext
from accfort.passes.rewriting.call_graph import reaching

_NEEDS_THREADS = (
    gpu.Index, gpu.Barrier, gpu.SyncWarp, gpu.Shuffle, gpu.Ballot, gpu.Shared, gpu.DynamicShared,
)  # fmt: skip
_REFUSAL = "text.threads"
_MESSAGE = b"this device procedure needs a GPU's threads; set ACC_DEVICE_TYPE to simt or nvidia\0"


def may_need_threads(routine: fir.Function, context: PassContext) -> bool:
    """Of one in another file, whose CPU form tells, if its module file has that."""
    body = context.imported(routine.name)
    return routine.cuda == "device" if body is None else f"@{_REFUSAL}" in body


def _needs_threads(op: Op) -> bool:
    return isinstance(op, _NEEDS_THREADS)


def run(module: fir.Module, context: PassContext) -> None:
    functions = {function.name: function for function in fir.functions(module, "kernel", "routine")}
    threaded = reaching(
        functions.values(), _needs_threads, lambda unseen: may_need_threads(unseen, context)
    )
    dropped: set[str] = set()
    for site in (site for site in fir.functions(module, "site") if site.cuda):
        launches = site.body.all(acc.Launch)
        kernels = {launch.kernel for launch in launches}
        if context.sanitize or not kernels or kernels & threaded:
            dropped |= {site.name, *kernels}
        for launch in launches:
            if any(loop.gang for loop in functions[launch.kernel].body.all(acc.Loop)):
                launch.num_gangs, launch.automatic = [], 1
    module.body.ops = [
        op
        for op in module.body.ops
        if not (isinstance(op, fir.Function) and (op.name in dropped or op.cuda == "global"))
    ]
    routines = fir.functions(module, "routine")
    refused = [routine for routine in routines if any(map(_needs_threads, routine.body.walk()))]
    if refused:
        text = fir.Global(_REFUSAL, Array((len(_MESSAGE),), I8), _MESSAGE, constant=True)
        Builder(module.body, module.location).add(text)
    for routine in refused:
        routine.body.take_ops()
        builder = Builder(routine.body, routine.location)
        message, zero = builder.add(fir.AddressOf(text.name, type=BYTES)), builder.constant(0)
        builder.add(fir.RuntimeCall("fail", [message, zero, zero, zero]))
        result = None if routine.result == VOID else builder.load(builder.alloca(routine.result))
        builder.add(fir.Return(result))
