"""Adjusts the levels that were left to the compiler, so that neighbouring threads meet
neighbouring elements.

    acc.loop gang vector chosen (i, j) { a(i, j) = 0 }

becomes `acc.loop gang vector (j, i)`: the innermost index goes to `threadIdx.x`. Each loop that is
shared among threads also gets the reductions of the constructs around it.

Independent iterations may run in any order and at any level. But those of a gang loop may use their
gang's private data in turn, so a loop that may change such data gets no lanes.
"""

from __future__ import annotations

from dataclasses import replace

from accfort.ir.analysis import constructs, memory
from accfort.ir.analysis.liveness import is_scalar_variable
from accfort.ir.analysis.loops import put_stride_one_innermost, stride_one_counts
from accfort.ir.analysis.reductions import reduction_operator
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir
from accfort.passes.context import PassContext
from accfort.passes.gpu.teams import Threads
from accfort.passes.rewriting import private_storage


def run(module: fir.Module, context: PassContext) -> None:
    for threads in Threads.of_all(module, context.gpu):
        with private_storage.following_loops(threads.function.body):
            _schedule(threads)


def _schedule(threads: Threads) -> None:
    loops = threads.function.body.all(acc.Loop)
    for loop in loops:
        if loop.vector:
            _settle_tile(loop, threads)
    for loop in loops:
        if loop.chosen:
            put_stride_one_innermost(loop)
        if loop.gang and threads.function.role == "kernel":
            _choose_lanes(loop, threads, is_only=sum(other.gang for other in loops) == 1)
    for loop in loops:
        if loop.vector or loop.worker:
            _inherit_reductions(loop)


def _has_team_call(loop: acc.Loop, threads: Threads) -> bool:
    return any(threads.level_of(call.callee) != "seq" for call in loop.body.all(fir.Call))


def _settle_tile(loop: acc.Loop, threads: Threads) -> None:
    """The loop over a tile's elements asks for the lanes, even if something inside has them."""
    inner = [other for other in loop.body.all(acc.Loop) if other.levels()]
    is_in_shared_loop = any(isinstance(o, acc.Loop) and o.levels() for o in loop.ancestors())
    may_take = is_in_shared_loop and all(other.chosen for other in inner)
    if _has_team_call(loop, threads) or (inner and not may_take):
        loop.vector = False
        return
    for other in inner:
        other.vector = False


def _choose_lanes(loop: acc.Loop, threads: Threads, *, is_only: bool) -> None:
    """Gives a gang loop the lanes too, if nothing inside would use them better."""
    inner = [other for other in loop.body.all(acc.Loop) if other.levels()]
    is_open = loop.chosen or (is_only and loop.levels() == ("gang",) and not loop.gang_static)
    if not is_open or _has_team_call(loop, threads) or not all(other.chosen for other in inner):
        return
    if not loop.chosen and _overwrites_reduction_variable(loop):
        return
    if _changes_gang_private(loop):
        loop.vector = False
        return
    counts = stride_one_counts(loop)
    rivals = [counts[other.body.arguments[-1]] for other in inner]
    if not inner or (loop.chosen and counts[loop.body.arguments[-1]] > max(rivals)):
        loop.vector = True
        for other in inner:
            other.vector = False


def _overwrites_reduction_variable(loop: acc.Loop) -> bool:
    """Whether the loop does something other than accumulate into one of its reduction variables.

    The result then depends on the number of private copies, and the user asked for one per gang.
    """
    scalars = (
        reduction
        for reduction in loop.reductions
        if is_scalar_variable(reduction) and loop.body.users_of(reduction)
    )
    return any(reduction_operator(reduction, loop.body) is None for reduction in scalars)


def _changes_gang_private(loop: acc.Loop) -> bool:
    """Lanes would share what one gang's iterations may use in turn, such as a work array."""
    writes = memory.Writes(loop.body)
    roots = map(memory.root_of, loop.body.live_ins())
    return any(
        (isinstance(root, acc.Private | acc.Firstprivate) or _is_block_local(root))
        and root not in loop.replicas()
        and writes.may_change(root)
        for root in roots
    )


def _is_block_local(root: Value) -> bool:
    """In `kernels` there is one of each, which the scheduler has proved safe to share."""
    if not (isinstance(root, fir.Alloca) and root.name):
        return False
    regions = (op for op in root.ancestors() if isinstance(op, acc.ComputeRegion))
    return any(region.construct == "parallel" for region in regions)


def _inherit_reductions(loop: acc.Loop) -> None:
    outer = [
        value
        for value in loop.body.live_ins()
        if isinstance(value, acc.Reduction)
        and value not in loop.replicas()
        and value.operator != "latest"
    ]
    if not outer:
        return
    writes = memory.Writes(loop.body)
    for reduction in outer:
        users = loop.body.users_of(reduction)
        is_atomic = any(isinstance(user, acc.AtomicUpdate) for user in users)
        if writes.may_change(reduction) and not is_atomic:
            inherited = replace(
                reduction, var_ptr=reduction, bounds=list(reduction.bounds), implicit=True
            )
            inherited.name = constructs.name_of(reduction)
            loop.reductions.append(Builder.before(loop).add(inherited))
            loop.body.replace_uses({reduction: inherited})
