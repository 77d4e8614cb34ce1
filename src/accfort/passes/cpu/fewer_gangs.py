"""Takes `num_gangs` as a limit, where the gangs do nothing but share out loops.

    acc.launch @k numGangs(%n)    becomes    acc.launch @k numGangs(%n) automatic(1)

A count that suits a GPU would cut each thread's range into thousands of pieces.

Legal always, as an implementation may use fewer gangs than it is asked for (OpenACC 2.5.10). Yet a
program gets them all if it could tell: if each gang leaves a mark, if it deals out chunks itself,
or if an iteration of a gang loop may read private data that it did not write.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from accfort.ir.analysis import memory
from accfort.ir.analysis.liveness import Liveness, is_scalar_variable
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.passes.context import PassContext


def run(module: fir.Module, context: PassContext) -> None:
    kernels = {kernel.name: kernel for kernel in fir.functions(module, "kernel")}
    for launch in module.body.all(acc.Launch):
        if len(launch.num_gangs) == 1 and constant_of(launch.num_gangs[0]) != 1:
            regions = kernels[launch.kernel].body.all(acc.ComputeRegion)
            if all(_only_shares_loops(r.body) and not _hands_on_copies(r) for r in regions):
                launch.automatic = 1


def _hands_on_copies(region: acc.ComputeRegion) -> bool:
    """Whether an iteration may read what was left in its gang's memory before it started."""
    loops = [loop for loop in region.body.all(acc.Loop) if loop.gang]
    everywhere = Counter(root for root, _ in _private_accesses(region.body))
    inside = [list(_private_accesses(loop.body)) for loop in loops]
    written = {root for touched in inside for root, writes in touched if writes}
    for loop, accesses in zip(loops, inside, strict=True):
        counts = Counter(root for root, _ in accesses)
        copies = [
            root
            for root in counts
            if root in written and not (loop.body.contains(root) or root in loop.replicas())
        ]
        scalars = list(filter(is_scalar_variable, copies))
        if any(map(Liveness(loop.body, scalars).at_entry, scalars)) or any(
            isinstance(array, acc.Firstprivate) or counts[array] < everywhere[array]
            for array in copies
            if not is_scalar_variable(array)
        ):
            return True
    return False


def _private_accesses(region: Region) -> Iterator[tuple[Value, bool]]:
    """The variable of each, and whether it is written."""
    for access in memory.accesses(region):
        for place in access.places():
            if place.is_private and not isinstance(place.root, acc.Reduction):
                yield place.root, access.writes


def _only_shares_loops(region: Region) -> bool:
    for op in region.ops:
        if isinstance(op, acc.Loop) and op.gang:
            if op.gang_static or (op.gang_dim or 1) != 1 or _counts_gangs(op):
                return False
            continue
        if isinstance(op, acc.Replica):  # its loop says what comes of it
            continue
        written = (place for a in memory.accesses_of(op) if a.writes for place in a.places())
        if isinstance(op, fir.Call | fir.RuntimeCall) or not all(
            place.is_private and not isinstance(place.root, acc.Reduction) for place in written
        ):
            return False
        if isinstance(op, acc.Loop) and op.reductions:
            return False
        if not all(map(_only_shares_loops, op.regions())):
            return False
    return True


def _counts_gangs(loop: acc.Loop) -> bool:
    """A sum that is assigned, and never added to, gets one term from each gang."""
    sums = [c for c in loop.reductions if isinstance(c, acc.Reduction) and c.operator == "add"]
    used = filter(None, map(loop.body.users_of, sums))
    return any(all(isinstance(user, fir.Store) for user in users) for users in used)
