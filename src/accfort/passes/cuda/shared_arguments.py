"""Withdraws `noalias` from the routines in which threads wait for one another.

It promises that nothing else changes an argument's data during the call, so a value that was read
before a barrier would be used after it.

Withdrawing a promise is always legal. It stays only where no wait or fence can be reached, since
without one a program cannot count on seeing another thread's plain store.
"""

from __future__ import annotations

from accfort.ir.dialects import fir, gpu
from accfort.passes.context import PassContext
from accfort.passes.rewriting.call_graph import reaching

_ORDERING = (gpu.Barrier, gpu.SyncWarp, gpu.Shuffle, gpu.Ballot, gpu.Fence)


def run(module: fir.Module, context: PassContext) -> None:
    routines = fir.functions(module, "routine")
    waiting = reaching(
        routines, lambda op: isinstance(op, _ORDERING), lambda unseen: unseen.cuda == "device"
    )
    for routine in routines:
        if routine.name in waiting:
            routine.noalias = ()
