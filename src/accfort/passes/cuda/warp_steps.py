"""Keeps a warp's lanes in step where they pass values through a `volatile` array with no wait.

    if (t <= 32) then ; s(t) = s(t) + s(t + 32) ; s(t) = s(t) + s(t + 16) ; end if

was written for GPUs whose warps ran one instruction at a time. It gains a `gpu.sync_warp` of the
active lanes before each such load and store, and wherever lanes that branched apart meet again.

That is legal anywhere, since it waits for no lane that is not on its way there. A loop that waits
for another thread is left alone, as the lane that it waits for may be of the same warp.
"""

from __future__ import annotations

from itertools import count

from accfort.ir import acc, fir, gpu
from accfort.ir.analysis import memory
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region
from accfort.passes.context import PassContext
from accfort.passes.gpu import polling

_Access = acc.AtomicRead | acc.AtomicWrite


def run(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "routine"):
        accesses = [op for op in function.body.walk() if function.cuda and _is_volatile(op)]
        if not accesses:
            continue
        candidates = set(accesses) - polling.waiting_ops(function)
        finder = _Exchanges(candidates)
        finder.visit(function.body, [])
        if finder.found:
            _keep_in_step(function.body, finder.found)
            text = "each warp is kept in step, since its lanes exchange volatile data with no wait"
            context.report.remark(function.location, text)


def _is_volatile(op: Op) -> bool:
    """CUDA Fortran's atomic functions are captures, and a scalar is no place for each lane."""
    return isinstance(op, _Access) and any(
        isinstance(step, fir.ArrayCoor) for step in memory.derivation(op.address)
    )


class _Exchanges:
    """Finds the accesses that may meet another lane's with no wait between them."""

    def __init__(self, candidates: set[Op]) -> None:
        self.candidates = candidates
        self.found: set[Op] = set()

    def visit(self, region: Region, pending: list[_Access]) -> list[_Access]:
        for op in region.ops:
            if isinstance(op, gpu.Barrier | gpu.SyncWarp):
                pending = []
            elif isinstance(op, _Access) and op in self.candidates:
                met = [other for other in pending if _may_meet(op, other)]
                self.found.update([op, *met] if met else [])
                pending = [*pending, op]
            elif op.REGIONS:
                # A store may meet the next trip's load, and a branch may be passed over.
                is_loop = isinstance(op, fir.DoLoop | fir.Forever | acc.Loop)
                after = [access for inner in op.regions() for access in self.visit(inner, pending)]
                if is_loop and not set(after) <= set(pending):
                    self.visit(op.regions()[0], after)
                pending = list(dict.fromkeys([*pending, *after]))
        return pending


def _may_meet(one: _Access, other: _Access) -> bool:
    return type(one) is not type(other) and memory.may_alias(one.address, other.address)


def _keep_in_step(body: Region, accesses: set[Op]) -> None:
    holders = {holder for op in accesses for holder in op.ancestors() if body.contains(holder)}
    for op in accesses:
        Builder.before(op).add(gpu.SyncWarp())
    for holder in holders:
        if not isinstance(holder, fir.Scope):
            _after_labels(holder).add(gpu.SyncWarp())
        if isinstance(holder, fir.DoLoop | fir.Forever | acc.Loop):
            Builder(holder.body, holder.location).add(gpu.SyncWarp())
    # Of the lanes that wait at such ops, `simt` lets those go first whose place comes first.
    line, columns = 0, count(1)
    for wait in body.all(gpu.SyncWarp):
        if wait.mask is None:
            line = max(line, wait.location.line)
            wait.location = wait.location._replace(line=line, column=next(columns))


def _after_labels(op: Op) -> Builder:
    """The lanes that leave a loop early come to the label that follows it."""
    assert op.parent is not None
    for following in op.parent.ops[op.parent.ops.index(op) + 1 :]:
        if not isinstance(following, fir.Label):
            break
        op = following
    return Builder.after(op)
