"""Puts a barrier wherever one thread of a team might meet another's access to the same memory.

    acc.loop vector { a(i) = ... } ; x = a(1)

gains a `gpu.barrier` between the two, and would not if `x = b(1)` followed. Then the `gpu.single`
and `gpu.collective` ops, which have done their job, become plain code.

A barrier is left out only between two reads, two accesses by the one thread that runs single code,
or places that the analysis of memory proves apart. The iterations of an independent loop share only
their team's private memory (OpenACC 2.9.6). All threads of a team reach each barrier, since
`gpu-single-modes` has made them take the same branches.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple, TypeAlias

from accfort.ir.analysis import memory
from accfort.ir.analysis.memory import Place
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Unnamed, Value
from accfort.ir.dialects import acc, fir, gpu
from accfort.passes.acc.copies import stored_once
from accfort.passes.context import PassContext
from accfort.passes.gpu.single_modes import owners
from accfort.passes.gpu.teams import Team, Threads


class _Use(NamedTuple):
    place: Place
    owners: frozenset[Value]  # which shows what two names for one local variable share
    writes: bool
    runner: str | None  # the one thread that does it


Uses: TypeAlias = frozenset[_Use]
_NONE: Uses = frozenset()
_OUTPUT = Unnamed("(output)")  # a gang's output keeps its order


def run(module: fir.Module, context: PassContext) -> None:
    for threads in Threads.of_all(module, context.gpu):
        body = threads.function.body
        if threads.at_start() is not Team.VECTOR:
            _Placer(threads).place_all()
            _forget_noalias(threads)
        for op in body.walk():
            if isinstance(op, gpu.Single | gpu.Collective):
                _expand(op, threads)


def _forget_noalias(threads: Threads) -> None:
    """To LLVM, `noalias` means that no other thread writes, so loads may cross barriers."""
    function = threads.function
    waits = any(
        isinstance(op, gpu.Barrier | gpu.SyncWarp | gpu.Fence)
        or (isinstance(op, fir.Call) and threads.level_of(op.callee) != "seq")
        for op in function.body.walk()
    )
    if waits:
        changes = (
            access
            for access in memory.accesses(function.body)
            if access.writes
            and not (isinstance(access.op, fir.Store) and stored_once(access.op.address))
        )
        written = {o for change in changes for o in owners(change.address, is_passed=True)}
        arguments = function.body.arguments
        function.noalias = tuple(n for n in function.noalias if arguments[n] not in written)


def _expand(op: gpu.Single | gpu.Collective, threads: Threads) -> None:
    builder = Builder.before(op)
    op.erase()
    if isinstance(op, gpu.Collective):
        builder.move(*op.body.take_ops())
        return
    if op.runner == "worker":
        condition = builder.compare("eq", threads.worker(builder), 0)
    else:
        condition = threads.is_first(builder, Team.GANG if op.runner == "thread" else Team.WORKER)
    with builder.when(condition):
        builder.move(*op.body.take_ops())


def _is_teams(root: Value) -> bool:
    return isinstance(root, fir.Alloca) and root.level is not None


def _is_replica(root: Value) -> bool:
    return isinstance(root, fir.Alloca | gpu.Shared) and not _is_teams(root)


def _may_meet(one: _Use, other: _Use) -> bool:
    if not (one.writes or other.writes) or (one.runner and one.runner == other.runner):
        return False
    if _OUTPUT in (one.place.root, other.place.root):
        return one.place.root is other.place.root
    return not one.owners.isdisjoint(other.owners) or memory.may_overlap(one.place, other.place)


class _Placer:
    def __init__(self, threads: Threads) -> None:
        self.threads = threads
        self.barriers: dict[Op, Team] = {}  # by the op that each comes before
        self.at_labels: dict[str, Uses] = {}
        self.uses_of = cache(self.find_uses)

    def place_all(self) -> None:
        function, earlier = self.threads.function, _NONE
        if function.role == "routine":  # the call before this one may have used the same locals
            everything = (use for op in function.body.ops for use in self.uses_of(op))
            earlier = frozenset(use for use in everything if any(map(_is_teams, use.owners)))
        while True:
            known = len(self.barriers), dict(self.at_labels)
            self.place(function.body, earlier, self.threads.at_start())
            if (len(self.barriers), self.at_labels) == known:
                break
        for op, team in self.barriers.items():
            self.threads.synchronize(Builder.before(op), team)

    def find_uses(self, op: Op) -> Uses:
        found: set[_Use] = set()
        for access in memory.accesses_of(op):
            if isinstance(op, fir.Store) and access.address is not op.address:
                continue
            roots = owners(access.address, is_passed=isinstance(op, fir.Call))
            local = frozenset(filter(_is_teams, roots))
            for place in access.places():
                is_per_thread = all(map(_is_replica, roots)) or _is_replica(place.root)
                if place.is_indirect or not is_per_thread:
                    found.add(_Use(place, local, access.writes, None))
        is_output = isinstance(op, fir.RuntimeCall) and op.name in ("print_begin", "stop")
        if is_output or (isinstance(op, fir.Call) and not op.pure):
            found.add(_Use(Place(_OUTPUT), frozenset(), True, None))
        found.update(
            use for region in op.regions() for inner in region.ops for use in self.uses_of(inner)
        )
        if isinstance(op, gpu.Single) and op.runner != "worker":
            return frozenset(use._replace(runner=op.runner) for use in found)
        if isinstance(op, acc.Loop) and op.worker:  # each worker has a first lane of its own
            return frozenset(use._replace(runner=None) for use in found)
        return frozenset(found)

    def may_be_teams(self, use: _Use) -> bool:
        """A caller may pass its team's memory, and a pointer may lead there."""
        is_passed = self.threads.function.role == "routine" and not use.place.is_private
        return bool(use.owners) or is_passed or use.place.is_indirect

    def place(self, region: Region, pending: Uses, team: Team) -> Uses:
        """`pending` are the accesses since the last barrier."""
        for op in region.ops:
            if op.PURE:
                continue
            if isinstance(op, fir.Label):
                pending |= self.at_labels.get(op.name, _NONE)
            elif isinstance(op, fir.Goto):
                self.at_labels[op.label] = self.at_labels.get(op.label, _NONE) | pending
                pending = _NONE
            else:
                pending = self.place_at(op, pending, team)
        return pending

    def place_at(self, op: Op, pending: Uses, team: Team) -> Uses:
        uses = self.uses_of(op)
        is_wrapper = isinstance(op, fir.Scope | acc.ComputeRegion)
        if not is_wrapper and any(_may_meet(a, b) for a in pending for b in uses):
            self.barriers[op] = team
        if op in self.barriers:
            pending = _NONE
        inside = self.threads.inside(op, team)
        if isinstance(op, fir.If):
            return self.place(op.then, pending, team) | self.place(op.otherwise, pending, team)
        if isinstance(op, fir.Scope | acc.ComputeRegion):
            return self.place(op.body, pending, team)
        if isinstance(op, fir.DoLoop | fir.Forever | acc.Loop) and inside is not Team.VECTOR:
            carried = self.place(op.body, pending if inside is team else _NONE, inside)
            if isinstance(op, acc.Loop) and op.mode == "independent":
                # Its iterations share nothing but the team's private memory, which each uses anew.
                again = frozenset(use for use in carried if self.may_be_teams(use))
            else:
                again = carried
            if again:
                carried |= self.place(op.body, again, inside)
            if inside is team:
                return pending | carried
        return pending | uses
