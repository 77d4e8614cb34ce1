"""Keeps a warp's lanes in step where they pass values through `volatile` data with no wait.

    if (t <= 32) then ; s(t) = s(t) + s(t + 32) ; s(t) = s(t) + s(t + 16) ; end if

was written for GPUs whose warps ran one instruction at a time. It gains a `gpu.sync_warp` of the
active lanes before each such load and store, and wherever lanes that branched apart meet again.

That is legal anywhere, since it waits for no lane that is not on its way there. A loop that waits
for another thread is left alone, as the lane that it waits for may be of the same warp.
"""

from __future__ import annotations

from itertools import count

from accfort.ir import types
from accfort.ir.analysis import memory, waiting
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region
from accfort.ir.dialects import acc, fir, gpu
from accfort.passes.context import PassContext


def run(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "routine"):
        accesses = _volatile_accesses(function.body) if function.cuda else {}
        if not accesses:
            continue
        for op in waiting.waiting_ops(function):
            accesses.pop(op, None)
        finder = _Exchanges(accesses)
        finder.visit(function.body, [])
        if finder.found:
            _keep_in_step(function.body, finder.found)
            text = "each warp is kept in step, since its lanes exchange volatile data with no wait"
            context.report.remark(function.location, text)


def _volatile_accesses(body: Region) -> dict[Op, list[memory.Access]]:
    """An atomic function is one step already."""
    found: dict[Op, list[memory.Access]] = {}
    if any(variable.volatile for variable in body.all(fir.Declare)):
        for access in memory.accesses(body):
            root = memory.root_of(access.address)
            if isinstance(root, fir.Declare) and root.volatile:
                if not isinstance(access.op, acc.AtomicUpdate):
                    found.setdefault(access.op, []).append(access)
    return found


class _Exchanges:
    """Finds the ops that may meet another lane's with no wait between them."""

    def __init__(self, accesses: dict[Op, list[memory.Access]]) -> None:
        self.accesses = accesses
        self.found: set[Op] = set()

    def visit(self, region: Region, pending: list[Op]) -> list[Op]:
        for op in region.ops:
            if isinstance(op, gpu.Barrier | gpu.SyncWarp):
                pending = []
            elif op in self.accesses:
                pending = [*pending, op]
                met = [other for other in pending if self.may_meet(op, other)]
                self.found.update([op, *met] if met else [])
            elif op.REGIONS:
                # A store may meet the next trip's load, and a branch may be passed over.
                is_loop = isinstance(op, fir.DoLoop | fir.Forever | acc.Loop)
                after = [other for inner in op.regions() for other in self.visit(inner, pending)]
                if is_loop and not set(after) <= set(pending):
                    self.visit(op.regions()[0], after)
                pending = list(dict.fromkeys([*pending, *after]))
        return pending

    def may_meet(self, one: Op, other: Op) -> bool:
        return any(
            ((a.writes and _reads(b)) or (b.writes and _reads(a)))
            and memory.may_alias(a.address, b.address)
            for a in self.accesses[one]
            for b in self.accesses[other]
        )


def _reads(access: memory.Access) -> bool:
    return access.reads and not isinstance(access.op, acc.AtomicWrite)


def _keep_in_step(body: Region, accesses: set[Op]) -> None:
    holders = {holder for op in accesses for holder in op.ancestors() if body.contains(holder)}
    for op in accesses:
        builder = Builder.before(op)
        builder.add(gpu.SyncWarp())
        if isinstance(op, fir.Copy) and op.count is None:  # all lanes read before any writes
            held = builder.alloca(types.data_type(op.destination.type))
            builder.add(fir.Copy(op.source, held))
            builder.add(gpu.SyncWarp())
            op.source = held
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
