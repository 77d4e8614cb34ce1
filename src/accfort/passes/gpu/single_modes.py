"""Makes code outside vector loops act once for its worker, or for its gang (OpenACC 1.2).

All threads of a team run such code, each on its own replica of the small variables, so that all
take the same branches with no need to tell one another. Only what would be seen outside is left to
the team's first thread:

    fir.store %x, %a    becomes    gpu.single thread { fir.store %x, %a }

A variable that cannot be replicated, since only some threads write it, is marked as the team's.

Replicas are legal while they stay equal. So a variable has them only if every op that may write it
runs on all of the team's threads and has no other effect, and no pointer may lead to it.
"""

from __future__ import annotations

from accfort.abi.layout import Layout
from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.memory import Place
from accfort.ir.builder import Builder
from accfort.ir.core import TARGETS, Op, Region, Value
from accfort.ir.dialects import acc, arith, fir, gpu
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import VOID, Ref
from accfort.passes.acc.copies import stored_once
from accfort.passes.context import PassContext
from accfort.passes.gpu.teams import Team, Threads

_LARGEST_REPLICATED = 256
_ATOMIC = (acc.AtomicRead, acc.AtomicWrite, acc.AtomicUpdate)


def run(module: fir.Module, context: PassContext) -> None:
    for threads in Threads.of_all(module, context.gpu):
        if threads.at_start() is not Team.VECTOR:
            _Function(threads, context.layout).convert()


def owners(address: Value, *, is_passed: bool = False) -> list[Value]:
    """The memory that an address may be in. A descriptor that is passed on leads to its data."""
    found: list[Value] = []
    pending, seen = [address], set[Value]()
    while pending:
        if (value := pending.pop()) in seen:
            continue
        seen.add(value)
        chain = memory.derivation(value)
        pending += (step.if_false for step in chain if isinstance(step, arith.Select))
        root = chain[0]
        # What a pointer leads to is not the pointer's own memory.
        loads = [step for step in chain if isinstance(step, fir.Load)]
        if isinstance(root, arith.Select):
            pending.append(root.if_true)
        elif isinstance(root, fir.Declare):
            pending.append(root.memory)
        elif is_passed and (held := stored_once(root)) is not None and memory.is_address(held):
            pending.append(held)
        elif not isinstance(root, fir.Null):
            found.append(loads[-1] if loads else root)
    return found


def static_bytes(op: fir.Alloca, layout: Layout) -> int | None:
    assert isinstance(op.type, Ref)
    count = 1 if op.count is None else constant_of(op.count)
    return None if count is None else max(count, 0) * layout.size(op.type.target)


class _Function:
    def __init__(self, threads: Threads, layout: Layout) -> None:
        self.threads = threads
        placed = list(threads.walk(threads.function.body, threads.at_start()))
        # What an atomic update computes is part of that one step.
        self.ops = [(op, team) for op, team in placed if not op.PURE and not _is_in_atomic(op)]
        self.homes: dict[Value, Team] = {
            op: threads.settled(Team[op.level.upper()]) if op.level else team
            for op, team in self.ops
            if isinstance(op, fir.Alloca)
        }
        self.shared: set[Value] = {
            op
            for op, home in self.homes.items()
            if isinstance(op, fir.Alloca)
            and home is not Team.VECTOR
            and not op.constant
            and ((size := static_bytes(op, layout)) is None or size > _LARGEST_REPLICATED)
        }

    def written(self, op: Op) -> list[Value]:
        if isinstance(op, fir.Store):
            return owners(op.address)
        changed = (a.address for a in memory.accesses_of(op) if a.writes or isinstance(op, _ATOMIC))
        return [
            o for address in changed for o in owners(address, is_passed=isinstance(op, fir.Call))
        ]

    def is_replica(self, root: Value) -> bool:
        return root in self.homes and root not in self.shared

    def is_for_all(self, op: Op) -> bool:
        """Whether each thread can do it to its own replicas."""
        if isinstance(op, fir.Call):
            if not op.pure or self.threads.level_of(op.callee) != "seq":
                return False
        if isinstance(op, fir.RuntimeCall):
            return not op.name.startswith("print")
        return not isinstance(op, _ATOMIC) and all(map(self.is_replica, self.written(op)))

    def classify(self) -> None:
        self.share(_behind_numbers(self.threads.function.body))
        while True:
            known = len(self.shared)
            for op, team in self.ops:
                found = self.written(op)
                if self.is_for_all(op):
                    found = [root for root in found if team > self.homes.get(root, team)]
                found += _pointed_to(op)
                self.share(found)
            if len(self.shared) == known:
                return

    def share(self, roots: list[Value]) -> None:
        self.shared.update(r for r in roots if self.homes.get(r, Team.VECTOR) is not Team.VECTOR)

    def convert(self) -> None:
        self.classify()
        for op, home in self.homes.items():
            assert isinstance(op, fir.Alloca)
            op.level = home.word if op in self.shared else None
        results: dict[Value, Value] = {}
        for op, team in self.ops:
            if team is Team.VECTOR or self.is_for_all(op):
                continue
            team = max([team, *(self.homes[r] for r in self.written(op) if r in self.shared)])
            if isinstance(op, fir.Call) and (level := self.threads.level_of(op.callee)) != "seq":
                if level == "vector" and team is Team.GANG and self.threads.workers != 1:
                    self.restrict(op, "worker", team, results)
            else:
                self.restrict(op, "thread" if team is Team.GANG else "lane", team, results)
        for op in self.threads.function.body.walk() if results else ():
            if not (
                op.parent and isinstance(op.parent.owner, gpu.Single) and op is not op.parent.ops[0]
            ):
                op.replace_operands(results)

    def restrict(self, op: Op, runner: str, team: Team, results: dict[Value, Value]) -> None:
        builder = Builder.before(op)
        op.erase()
        has_value = op.type != VOID and types.is_simple(op.type)
        broadcast = (
            builder.add(fir.Alloca(level=team.word, type=Ref(op.type))) if has_value else None
        )
        with builder.inside(builder.add(gpu.Single(runner)).body):
            builder.move(op)
            if broadcast is not None:
                builder.store(op, broadcast)
        if broadcast is not None:
            results[op] = builder.load(broadcast)


def _pointed_to(op: Op) -> list[Value]:
    """The variables to which it may leave a pointer. One thread's pointer has to serve for all."""
    if isinstance(op, fir.Store) and memory.is_address(op.value):
        return owners(op.value) if stored_once(op.address) is None else []
    if not isinstance(op, fir.Call):
        return []
    keepers = (op.arguments[position].type for position in op.writes)
    if op.pure and not memory.is_address(op) and not any(map(types.holds_pointer, keepers)):
        return []
    given = (a for a in op.arguments if memory.is_address(a))
    roots = (root for address in given for root in owners(address, is_passed=True))
    return [root for root in roots if memory.may_overlap(Place(root), Place(TARGETS))]


def _behind_numbers(body: Region) -> list[Value]:
    """The variables whose addresses become integers, as by `loc` or `c_loc`."""
    casts = (op for op in body.all(fir.Convert) if isinstance(op.type, types.Integer))
    return [root for op in casts if memory.is_address(op.operand) for root in owners(op.operand)]


def _is_in_atomic(op: Op) -> bool:
    return any(isinstance(holder, acc.AtomicUpdate) for holder in op.ancestors())
