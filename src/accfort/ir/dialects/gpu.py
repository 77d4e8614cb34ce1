"""The GPU form of device code: grids of blocks of threads, in warps."""

from __future__ import annotations

from dataclasses import field

from accfort.ir.core import SHARED, UPDATES, Op, Region, Symbol, Value, Word, op
from accfort.ir.dialects import fir

_SYNCHRONIZES = ((SHARED, UPDATES),)  # other threads' writes show after it


@op
class Module(Op):
    """All that the device has of a file: kernels, routines and globals."""

    NAME = "gpu.module"
    body: Region = field(default_factory=Region)


def module_in(module: fir.Module) -> Module | None:
    return next((op for op in module.body.ops if isinstance(op, Module)), None)


# ---- In a site


@op
class Launch(Op):
    NAME = "gpu.launch_func"
    kernel: Symbol
    arguments: list[Value] = field(default_factory=list)
    grid: list[Value] = field(default_factory=list)
    block: list[Value] = field(default_factory=list)
    dynamic_shared: Value | None = None
    stream: Value | None = None  # of a chevron launch, which is in no region


@op
class ResidentBlocks(Op):
    """How many blocks of a kernel fill the device."""

    NAME = "gpu.resident_blocks"
    kernel: Symbol
    threads: Value


@op
class Reserve(Op):
    """Device memory for one launch, whose number of gangs is not yet chosen."""

    NAME = "gpu.reserve"
    bytes_per_gang: Value


@op
class GangCount(Op):
    """The number of gangs that the memory was reserved for."""

    NAME = "gpu.gang_count"
    reserved: Value


@op
class RunOnHost(Op):
    """Leaves the site, and does what its CPU form does instead."""

    NAME = "gpu.run_on_host"


# ---- In device code


@op
class Index(Op):
    """An `i32` that counts from zero, along x, y or z."""

    NAME = "gpu.index"
    MNEMONICS = ("gpu.thread_id", "gpu.block_id", "gpu.block_dim", "gpu.grid_dim")
    PURE = True
    mnemonic: Word
    dimension: Word


@op
class Barrier(Op):
    """Waits for the block. With a predicate, it gives the number of threads where that holds."""

    NAME = "gpu.barrier"
    EFFECTS = _SYNCHRONIZES
    predicate: Value | None = None


@op
class SyncWarp(Op):
    """With no mask, of the lanes that have taken the same branches."""

    NAME = "gpu.sync_warp"
    EFFECTS = _SYNCHRONIZES
    mask: Value | None = None


@op
class Shuffle(Op):
    """Another lane's `i32` or `i64`."""

    NAME = "gpu.shuffle"
    EFFECTS = ()
    value: Value
    lane: Value
    mask: Value
    flips: Value | None = None  # if given, `lane` is this thread's with those bits flipped


@op
class Ballot(Op):
    """A bit for each lane whose predicate holds. With no mask, of the lanes that are active."""

    NAME = "gpu.ballot"
    EFFECTS = ()
    predicate: Value
    mask: Value | None = None


@op
class Fence(Op):
    NAME = "gpu.fence"
    EFFECTS = _SYNCHRONIZES
    scope: Word  # block, device or system


@op
class Clock(Op):
    NAME = "gpu.clock"
    EFFECTS = ()


@op
class Shared(Op):
    """Memory of which each block has one. Ops of one name mean the same memory."""

    NAME = "gpu.shared"
    PURE = True
    name: Symbol
    size: int


@op
class DynamicShared(Op):
    NAME = "gpu.dynamic_shared_memory"
    PURE = True


@op
class DynamicSharedSize(Op):
    """The bytes that the launch gave, as an `i64`."""

    NAME = "gpu.dynamic_shared_size"
    PURE = True


@op
class Malloc(Op):
    """Null if the device's heap is full."""

    NAME = "gpu.malloc"
    EFFECTS = ()
    size: Value


@op
class Free(Op):
    NAME = "gpu.free"
    EFFECTS = (("address", UPDATES),)
    address: Value


# ---- Between the mapping passes


@op
class Single(Op):
    """Runs once for a team: on a gang's first `thread`, a worker's first `lane`, or `worker` 0."""

    NAME = "gpu.single"
    EFFECTS = ()
    runner: Word
    body: Region = field(default_factory=Region)


@op
class Collective(Op):
    """Every thread of the team runs the body as it stands, which has the barriers it needs."""

    NAME = "gpu.collective"
    EFFECTS = ()
    body: Region = field(default_factory=Region)
