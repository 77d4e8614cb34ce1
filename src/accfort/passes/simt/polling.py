"""For `simt`, lets the other threads run while one waits for them to change memory.

    fir.loop { %v = acc.atomic.read %flag ; fir.if (%v != 0) { fir.goto done } }

gains a `fir.runtime simt_poll` at the end of its body. Each thread of a GPU makes progress by
itself, and locks and flags count on that. A counted loop ends in any case, and is left alone.
"""

from __future__ import annotations

from accfort.ir.analysis import waiting
from accfort.ir.builder import Builder
from accfort.ir.dialects import acc, fir, gpu
from accfort.passes.context import PassContext
from accfort.passes.rewriting.call_graph import reaching


def run(module: fir.Module, context: PassContext) -> None:
    device = gpu.module_in(module)
    functions = [op for op in device.body.ops if isinstance(op, fir.Function)] if device else []
    watchers = reaching(functions, waiting.watches, lambda unseen: _may_watch(unseen, context))
    for function in functions:
        for ops, last in waiting.uncounted_loops(function) if function.name in watchers else ():
            if waiting.waits(ops, watchers):
                builder = (
                    Builder.before(last) if isinstance(last, fir.Goto) else Builder.after(last)
                )
                builder.add(fir.RuntimeCall(waiting.POLL))


def may_poll(routine: fir.Function, context: PassContext) -> bool:
    """Of one in another file."""
    return "fir.goto" in (context.imported(routine.name) or "") and _may_watch(routine, context)


def _may_watch(routine: fir.Function, context: PassContext) -> bool:
    body = context.imported(routine.name)
    if body is None:
        return routine.cuda == "device"
    return any(kind.NAME in body for kind in (acc.AtomicRead, acc.AtomicCapture, gpu.Fence))
