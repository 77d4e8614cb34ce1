"""For `simt`, runs the threads of a kernel as plain loops, which vectorize.

    func.func @k role(kernel) { B }

becomes `do z { do y { do x independent { B } } }`, with those indices for the thread's. Routines
that know their thread are inlined first, and a kernel whose threads all reach each barrier
together is cut into several such loops. Other kernels are left as they are, and the runtime gives
each of their threads a stack.

A thread runs to its next wait before the next thread starts. That is legal unless it waits for
another in some other way, so a kernel with a polling loop is among those that are left.
"""

from __future__ import annotations

from accfort.ir.analysis import waiting
from accfort.ir.analysis.loops import constant_trips
from accfort.ir.analysis.memory import root_of
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir, gpu
from accfort.ir.types import I32, static_extents
from accfort.passes.context import PassContext
from accfort.passes.cuda.cpu_form import may_need_threads
from accfort.passes.gpu import teams
from accfort.passes.rewriting import inlining
from accfort.passes.rewriting.call_graph import reaching
from accfort.passes.simt import live_ranges, lockstep, phases, polling, predication, thread_bodies
from accfort.passes.simt.uniformity import WAITS, Uniformity

_ATOMIC = (acc.AtomicRead, acc.AtomicWrite, acc.AtomicUpdate, gpu.Fence)
_MOST_OPS_INLINED = 50_000
_WIDEST_TILE = 32
_MOST_OPS_UNROLLED = 2000


def run(module: fir.Module, context: PassContext) -> None:
    device = gpu.module_in(module)
    if device is None:
        return
    ops = device.body.ops
    defined = {op.name: op for op in ops if isinstance(op, fir.Function)}
    functions = defined | thread_bodies.imported(device, context)
    levels = {op.function: op.level for op in ops if isinstance(op, acc.Routine)}
    # Those that would have to find their thread in the context. One in another file may.
    aware = reaching(
        functions.values(),
        lambda op: isinstance(op, (gpu.Index, *WAITS)) or waiting.is_poll(op),
        lambda unseen: (
            levels.get(unseen.name) != "seq"
            or may_need_threads(unseen, context)
            or polling.may_poll(unseen, context)
        ),
    )
    thread_bodies.export(
        device, (n for n in defined if defined[n].body.ops and n in aware), functions, context
    )
    atomic = reaching(functions.values(), lambda op: isinstance(op, _ATOMIC), lambda unseen: True)
    for kernel in functions.values():
        if kernel.role != "kernel":
            continue
        trial = kernel.clone({})
        is_whole = _inline(trial, functions, aware)
        is_whole = is_whole and not any(map(waiting.is_poll, trial.body.walk()))
        if is_whole and (loops := _as_loops(trial, kernel.name in atomic, context)):
            kernel.body, kernel.whole_block = loops.body, True
        elif kernel.cuda:
            text = "on simt each thread gets a stack, since they may not all wait together"
            context.report.remark(kernel.location, text)


def _inline(kernel: fir.Function, functions: dict[str, fir.Function], aware: set[str]) -> bool:
    inliner, budget = inlining.Inliner(functions, "thread"), _MOST_OPS_INLINED
    waiting = [(call, frozenset[str]()) for call in kernel.body.all(fir.Call)]
    seen = {call for call, _ in waiting}
    while waiting:
        call, callers = waiting.pop()
        if call.callee not in aware:
            continue
        callee = functions[call.callee]
        ops = callee.body.ops
        budget -= len(callee.body.walk())
        if (
            budget < 0
            or callee.name in callers
            or callee.body.all(fir.Return) != (ops[-1:] or None)
        ):
            return False
        inliner.inline(call, callee, kernel.body)
        fresh = [inner for inner in kernel.body.all(fir.Call) if inner not in seen]
        seen.update(fresh)
        waiting += ((inner, callers | {callee.name}) for inner in fresh)
    return True


def _as_loops(kernel: fir.Function, has_atomics: bool, context: PassContext) -> fir.Function | None:
    inlining.forward_stores(kernel.body)
    live_ranges.separate(kernel.body)
    if any(isinstance(op, gpu.Shuffle | gpu.SyncWarp) for op in kernel.body.walk()) and kernel.cuda:
        uniformity = Uniformity(kernel.body, has_atomics=has_atomics)
        predication.convert_all(kernel.body, uniformity, context.gpu)
    in_step = kernel.clone({})
    if lockstep.convert_all(in_step.body, context.gpu.warp_size) and _split(
        in_step, has_atomics, context
    ):
        return in_step
    if any(isinstance(op, WAITS) for op in kernel.body.walk()):
        return kernel if _split(kernel, has_atomics, context) else None
    ops, builder = kernel.body.take_ops(), Builder(kernel.body, kernel.location)
    with phases.each_thread(builder):
        builder.move(*ops)
    return kernel


def _split(kernel: fir.Function, has_atomics: bool, context: PassContext) -> bool:
    uniformity = Uniformity(kernel.body, has_atomics=has_atomics)
    if not phases.can_split(uniformity) or phases.may_lose_length(kernel.body):
        return False
    # Only an innermost loop is vectorized, and that should be the one over the threads.
    for loop in kernel.body.all(fir.DoLoop):
        if loop not in uniformity.collective and not any(op.REGIONS for op in loop.body.ops):
            trips = constant_trips(loop) or 0
            is_small = trips * len(loop.body.ops) <= _MOST_OPS_UNROLLED
            loop.unrolled = 1 < trips <= _WIDEST_TILE and is_small
    width = _likely_width(kernel)
    phases.Splitter(kernel, uniformity, context).split()
    if width and len(kernel.body.walk()) <= _MOST_OPS_UNROLLED:
        _specialize(kernel, width)
    return True


def _likely_width(kernel: fir.Function) -> int | None:
    """A block is as wide as its tile in shared memory, less any padding or halo."""
    for element in kernel.body.all(fir.ArrayCoor):
        first, *others = static_extents(element.array.type)
        if first and others and isinstance(root_of(element), gpu.Shared) and kernel.cuda:
            return 1 << first.bit_length() - 1
    return None


def _specialize(kernel: fir.Function, width: int) -> None:
    """Adds a copy for blocks of that width, since a short loop of unknown length starts slowly."""
    ops, builder = kernel.body.take_ops(), Builder(kernel.body, kernel.location)
    known = builder.constant(width, I32)
    with builder.when(builder.compare("eq", teams.index(builder, "block_dim", 0), known)) as choice:
        copies: dict[Value, Value] = {}
        builder.move(*(op.clone(copies) for op in ops))
    Builder(choice.otherwise).move(*ops)
    sizes = (op for op in choice.then.all(gpu.Index) if op.mnemonic == "gpu.block_dim")
    choice.then.replace_uses({op: known for op in sizes if op.dimension == "x"})
