"""Which threads run a piece of code together, and how each knows its place among them."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum

from accfort.ir.analysis import constructs
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir, gpu
from accfort.ir.types import I32, I64
from accfort.machine.description import Gpu
from accfort.passes.acc.copies import stored_once
from accfort.passes.rewriting.hoisting import Hoister

ALL_LANES = -1


class Team(IntEnum):
    """Those that do the same thing: a whole gang, a worker's lanes, or each thread alone."""

    GANG = 0
    WORKER = 1
    VECTOR = 2

    @property
    def word(self) -> str:
        return self.name.lower()


_ROUTINE_TEAMS = {"gang": Team.GANG, "worker": Team.GANG, "vector": Team.WORKER, "seq": Team.VECTOR}


class Threads:
    """Of one function. A kernel knows the shape of its block, and a routine asks."""

    def __init__(
        self, function: fir.Function, routines: dict[str, acc.Routine], machine: Gpu
    ) -> None:
        self.function = function
        self.machine = machine
        self.routines = routines
        self.lanes = function.block[0] if function.block else None
        self.workers = function.block[1] if function.block else None

    @staticmethod
    def of_all(module: fir.Module, machine: Gpu) -> list[Threads]:
        routines = constructs.routines(module)
        functions = fir.functions(module, "kernel", "routine")
        return [Threads(function, routines, machine) for function in functions if function.body.ops]

    def level_of(self, name: str) -> str:
        return self.routines[name].level if name in self.routines else "seq"

    def settled(self, team: Team) -> Team:
        is_alone = self.lanes == 1 and (team is Team.WORKER or self.workers == 1)
        return Team.VECTOR if is_alone else team

    def at_start(self) -> Team:
        if self.function.cuda:
            return Team.VECTOR
        if self.function.role == "kernel":
            return self.settled(Team.GANG)
        return _ROUTINE_TEAMS[self.level_of(self.function.name)]

    def inside(self, op: Op, around: Team) -> Team:
        if isinstance(op, acc.Loop) and (op.vector or op.worker):
            return max(around, self.settled(Team.VECTOR if op.vector else Team.WORKER))
        return around

    def at(self, op: Op) -> Team:
        return max(
            (self.inside(o, self.at_start()) for o in op.ancestors()), default=self.at_start()
        )

    def walk(self, region: Region, team: Team) -> Iterator[tuple[Op, Team]]:
        """Each op with the team that reaches it. The ops inside a collective are left out."""
        for op in list(region.ops):
            yield op, team
            if not isinstance(op, gpu.Collective):
                for inner in op.regions():
                    yield from self.walk(inner, self.inside(op, team))

    # ---- Values, as i32

    def lane(self, builder: Builder) -> Value:
        return builder.constant(0, I32) if self.lanes == 1 else index(builder, "thread_id", 0)

    def worker(self, builder: Builder) -> Value:
        return builder.constant(0, I32) if self.workers == 1 else index(builder, "thread_id", 1)

    def lane_count(self, builder: Builder) -> Value:
        return builder.constant(self.lanes, I32) if self.lanes else index(builder, "block_dim", 0)

    def worker_count(self, builder: Builder) -> Value:
        return (
            builder.constant(self.workers, I32) if self.workers else index(builder, "block_dim", 1)
        )

    def position(self, builder: Builder, team: Team) -> Value:
        if team is Team.WORKER or self.workers == 1:
            return self.lane(builder)
        return builder.plus(
            builder.times(self.worker(builder), self.lane_count(builder)), self.lane(builder)
        )

    def size(self, builder: Builder, team: Team) -> Value:
        lanes = self.lane_count(builder)
        return lanes if team is Team.WORKER else builder.times(lanes, self.worker_count(builder))

    def is_first(self, builder: Builder, team: Team) -> Value:
        return builder.compare("eq", self.position(builder, team), 0)

    def synchronize(self, builder: Builder, team: Team) -> None:
        """A worker is one warp, unless it is the whole block."""
        if team is Team.GANG or self.workers == 1:
            builder.add(gpu.Barrier())
        elif self.workers:
            builder.add(gpu.SyncWarp(builder.constant(ALL_LANES, I32)))
        else:
            with builder.when(builder.compare("eq", self.worker_count(builder), 1)) as branch:
                builder.add(gpu.Barrier())
            with builder.inside(branch.otherwise):
                builder.add(gpu.SyncWarp(builder.constant(ALL_LANES, I32)))


def index(builder: Builder, kind: str, dimension: int) -> Value:
    return builder.add(gpu.Index(f"gpu.{kind}", "xyz"[dimension], type=I32))


def gang_number(builder: Builder, launch: acc.Launch) -> Value:
    number = builder.constant(0)
    for dimension in reversed(range(launch.automatic or len(launch.num_gangs))):
        size, coordinate = (
            builder.convert(index(builder, kind, dimension), I64)
            for kind in ("grid_dim", "block_id")
        )
        number = builder.plus(builder.times(number, size), coordinate)
    return number


def launches(module: fir.Module) -> dict[str, acc.Launch]:
    """By kernel. Each has one."""
    sites = fir.functions(module, "site")
    return {launch.kernel: launch for site in sites for launch in site.body.all(acc.Launch)}


def site_hoister(kernel: fir.Function, launch: acc.Launch, builder: Builder) -> Hoister:
    """Computes in the site what a kernel would compute from its arguments alone."""
    arguments: dict[Value, Value] = dict(zip(kernel.body.arguments, launch.arguments, strict=True))

    def available(value: Value) -> Value | None:
        if isinstance(value, fir.Load) and (held := stored_once(value.address)) is not None:
            return hoister.hoist(held)
        return arguments.get(value)

    hoister = Hoister(builder, available, refused=(gpu.Index, gpu.Shared, fir.AddressOf))
    return hoister


def add_argument(kernel: fir.Function, launch: acc.Launch, value: Value) -> Value:
    launch.arguments.append(value)
    return kernel.body.add_argument(value.type)
