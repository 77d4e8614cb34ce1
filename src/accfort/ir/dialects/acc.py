"""OpenACC's directives and clauses. docs/offload-model.md gives the rules."""

from __future__ import annotations

from dataclasses import field

from accfort.diagnostics import Location
from accfort.ir.core import (
    LOADS,
    SHARED,
    UPDATES,
    Effect,
    Effects,
    Op,
    Region,
    Symbol,
    Value,
    Word,
    op,
)
from accfort.ir.types import (
    I1,
    VOID,
    Box,
    Ref,
    Type,
    box_of,
    is_descriptor_storage,
    is_pointer_storage,
    rank_of,
)

ANY = -1  # `*` in gang(static:*) and tile(*): the compiler chooses
LEVELS = ("gang", "worker", "vector", "seq")  # outermost first

# ---- Data clauses


@op
class Bounds(Op):
    """One dimension of a section, counted from zero. `stride` is the array's, in bytes."""

    NAME = "acc.bounds"
    PURE = True
    lowerbound: Value = field(kw_only=True)
    upperbound: Value = field(kw_only=True)
    extent: Value = field(kw_only=True)
    stride: Value = field(kw_only=True)
    start_idx: Value = field(kw_only=True)
    step: Value | None = None
    source_extent: Value | None = None


@op
class Clause(Op):
    """What an entry op says of its clause, and each of its exit ops repeats."""

    bounds: list[Value] = field(default_factory=list)
    name: str = ""
    data_clause: Word = ""
    modifiers: tuple[Word, ...] = ()
    unstructured: bool = False
    implicit: bool = False


@op
class _EntryAddresses(Op):
    var_ptr: Value = field(kw_only=True)
    var_ptr_ptr: Value | None = None


@op
class Entry(Clause, _EntryAddresses):  # the last base's fields are printed first
    """A clause's object. Its value is the variable as the construct sees it."""

    unmodified: bool = False  # the construct never writes it
    members: tuple[Word, ...] = ()  # the components that a new copy brings along, as `type.name`

    def check(self) -> str | None:
        if self.bounds and len(self.bounds) != rank_of(self.var_ptr.type):
            return f"{len(self.bounds)} bounds for {self.var_ptr.type}"
        if not all(isinstance(bound, Bounds) for bound in self.bounds):
            return "a bound is not an acc.bounds"
        return None if self.type == self.var_ptr.type else "its type is not its variable's"


@op
class Copyin(Entry):
    NAME = "acc.copyin"


@op
class Create(Entry):
    NAME = "acc.create"


@op
class Present(Entry):
    NAME = "acc.present"


@op
class NoCreate(Entry):
    NAME = "acc.nocreate"


@op
class DevicePtr(Entry):
    NAME = "acc.deviceptr"


@op
class Attach(Entry):
    NAME = "acc.attach"


@op
class UpdateDevice(Entry):
    NAME = "acc.update_device"


@op
class GetDevicePtr(Entry):
    NAME = "acc.getdeviceptr"


@op
class DeviceResident(Entry):
    NAME = "acc.declare_device_resident"


@op
class FirstprivateMap(Entry):
    NAME = "acc.firstprivate_map"


@op
class UseDevice(Entry):
    NAME = "acc.use_device"


@op
class Cache(Entry):
    NAME = "acc.cache"
    EFFECTS = ()


@op
class _ExitAddresses(Op):
    acc_ptr: Value = field(kw_only=True)
    var_ptr: Value | None = None


@op
class Exit(Clause, _ExitAddresses):
    def check(self) -> str | None:
        return None if isinstance(self.acc_ptr, Entry) else "accPtr is not an entry op's result"


@op
class Copyout(Exit):
    NAME = "acc.copyout"


@op
class Delete(Exit):
    NAME = "acc.delete"


@op
class Detach(Exit):
    NAME = "acc.detach"


@op
class UpdateHost(Exit):
    NAME = "acc.update_host"


@op
class MapInfo(Op):
    """All that the runtime needs to know of one object."""

    NAME = "acc.map_info"
    EFFECTS = ()
    var_ptr: Value = field(kw_only=True)
    var_ptr_ptr: Value | None = None
    desc: Value | None = None
    bounds: list[Value] = field(default_factory=list)
    size: Value = field(kw_only=True)
    element_size: int | None = None
    name: str = ""
    exit_loc: Location | None = None
    desc_kind: Word | None = None
    map_flags: tuple[Word, ...] = ()
    by_address: bool = False  # its size of 0 is meant, since nothing tells where it ends
    unmodified: bool = False
    members: tuple[Word, ...] = ()

    def check(self) -> str | None:
        if isinstance(self.var_ptr, Privatize) and self.map_flags != self.var_ptr.map_flags():
            return "its flags are not the levels of its acc.privatize"
        if self.desc_kind not in (None, "cfi"):
            return f"'{self.desc_kind}' is no descKind; use cfi"
        if self.desc is not None and not (self.desc_kind and box_of(self.desc.type)):
            return "a desc must be a box or the storage of one, and needs a descKind"
        is_opaque = is_descriptor_storage(self.var_ptr.type) and not self.desc_kind
        rank = 0 if is_opaque else rank_of((self.desc or self.var_ptr).type)
        if self.bounds and len(self.bounds) != rank:
            return f"{len(self.bounds)} bounds for what has rank {rank}"
        return None


# ---- Private copies


@op
class Replica(Entry):
    """A variable of which each gang or iteration has its own copy."""

    recipe: Symbol | None = None
    storage: Value | None = None  # an acc.privatize, or until outlining the map of one


@op
class Private(Replica):
    NAME = "acc.private"
    EFFECTS = ()
    initial: Value | None = None  # a constant that holds a derived type's default value


@op
class Firstprivate(Replica):
    """With `last`, the original ends with the value that a sequential run would give it."""

    NAME = "acc.firstprivate"
    last: Word | None = None  # always: each iteration assigns it; sometimes
    start: Value | None = None  # a scalar's initial value, where the original may have changed

    def effects(self) -> Effects:
        is_pointer = is_pointer_storage(self.type) and not self.bounds
        return [(self.var_ptr, Effect(True, self.last is not None, shallow=is_pointer))]


@op
class Reduction(Replica):
    NAME = "acc.reduction"
    EFFECTS = (("var_ptr", UPDATES),)
    operator: Word = "add"  # add mul max min iand ior ieor land lor eqv neqv
    compares: bool = False  # a max or min written as `if (x > s) s = x`, which keeps a NaN in `s`
    races: bool = False  # for -fsanitize=acc: the program needed this clause, and has none

    @property
    def rule(self) -> str:
        """How two parts are combined."""
        return {"max": "greater", "min": "less"}[self.operator] if self.compares else self.operator


@op
class Privatize(Op):
    """Room for one copy of `holds` at each of `levels`; `extents` are the run-time ones."""

    NAME = "acc.privatize"
    PURE = True
    holds: Type
    extents: list[Value] = field(default_factory=list)
    element_size: Value | None = None  # where the type does not give it
    # After outlining, what its map's size comes to: elements, or with `element_size` bytes.
    count: Value | None = None
    levels: tuple[Word, ...] = ()
    name: str = ""

    def check(self) -> str | None:
        if not self.levels or self.levels != tuple(n for n in LEVELS[:3] if n in self.levels):
            return "its levels must be some of gang, worker and vector, in that order"
        return None

    def map_flags(self) -> tuple[str, ...]:
        return ("private", *(f"{level}_private" for level in self.levels))


@op
class Recipe(Op):
    """`init(copy)`, `copy(original, copy)` and `combiner(accumulator, part)`, for one type."""

    NAME = "acc.recipe"
    MNEMONICS = ("acc.private.recipe", "acc.firstprivate.recipe", "acc.reduction.recipe")
    mnemonic: Word
    name: Symbol
    init: Region = field(default_factory=Region)
    copy: Region = field(default_factory=Region)
    combiner: Region = field(default_factory=Region)


# ---- Directives


@op
class Tunable(Op):
    """An op with clauses that may follow `device_type`."""

    device_clauses: list[Value] = field(default_factory=list)


@op
class Queued(Tunable):
    async_only: bool = False
    async_: Value | None = None
    wait_only: bool = False
    wait: list[Value] = field(default_factory=list)
    wait_devnum: Value | None = None


@op
class Sized(Tunable):
    num_gangs: list[Value] = field(default_factory=list)
    num_workers: Value | None = None
    vector_length: Value | None = None


@op
class Scheduled(Tunable):
    gang: bool = False
    gang_num: Value | None = None
    gang_dim: int | None = None
    gang_static: Value | None = None
    worker: bool = False
    worker_num: Value | None = None
    vector: bool = False
    vector_num: Value | None = None
    tile: list[Value] = field(default_factory=list)  # innermost loop first
    collapse: int | None = None
    force: bool = False
    mode: Word | None = None  # seq, independent or auto; unordered, as `do concurrent` promises


@op
class DeviceClauses(Queued, Sized, Scheduled):
    """The clauses after one `device_type`. The name `any` is its `*`."""

    NAME = "acc.device_clauses"
    PURE = True
    device_type: tuple[Word, ...] = ()


@op
class Directive(Op):
    """A directive of host code, which spans the source statements `source`."""

    data_operands: list[Value] = field(default_factory=list)
    if_: Value | None = None
    source: tuple[int, ...] = ()
    host_operands: list[Value] = field(
        default_factory=list
    )  # what the host supplies, needed or not

    def check(self) -> str | None:
        if self.if_ is not None and self.if_.type != I1:
            return "the condition is not i1"
        if not all(isinstance(item, Entry | MapInfo) for item in self.data_operands):
            return "a data operand is neither an entry op nor an acc.map_info"
        return None


@op
class Replicating(Op):
    privates: list[Value] = field(default_factory=list, metadata={"keyword": "private"})
    firstprivates: list[Value] = field(default_factory=list, metadata={"keyword": "firstprivate"})
    reductions: list[Value] = field(default_factory=list, metadata={"keyword": "reduction"})
    body: Region = field(default_factory=Region)

    def replicas(self) -> list[Replica]:
        listed = self.privates + self.firstprivates + self.reductions
        return [item for item in listed if isinstance(item, Replica)]


@op
class Compute(Directive, Queued, Sized, Replicating):
    self_only: bool = False
    self_: Value | None = None
    default: Word | None = None
    combined: bool = False
    copies_scalars: bool = False  # as `kernels` does, since one gang runs it in order
    end: Location | None = None


@op
class Parallel(Compute):
    NAME = "acc.parallel"


@op
class Serial(Compute):
    NAME = "acc.serial"


@op
class Kernels(Compute):
    NAME = "acc.kernels"


@op
class ComputeRegion(Sized, Replicating):
    """What is left of a compute construct in its kernel."""

    NAME = "acc.compute_region"
    EFFECTS = ()
    construct: Word = "parallel"


@op
class Loop(Scheduled, Replicating):
    """A tight nest, outermost loop first. The body's arguments are the indices."""

    NAME = "acc.loop"
    EFFECTS = ()
    lowers: list[Value] = field(default_factory=list)
    uppers: list[Value] = field(default_factory=list)
    steps: list[Value] = field(default_factory=list)
    combined: bool = False
    concurrent: bool = False  # all its indices are one loop's, as in `do concurrent`
    shared: tuple[Word, ...] = ()  # the variables that `do concurrent` names so, by `uniq_name`
    implicit: bool = False  # no directive: a do loop or an array assignment in `kernels`
    lanes: bool = False  # its iterations could run in step, as they share no private memory
    chosen: bool = False  # its levels are the compiler's choice

    def check(self) -> str | None:
        counts = {len(x) for x in (self.lowers, self.uppers, self.steps, self.body.arguments)}
        return None if len(counts) == 1 and self.lowers else "each index needs bounds and a step"

    def levels(self) -> tuple[str, ...]:
        marks = (self.gang, self.worker, self.vector)
        return tuple(level for level, marked in zip(LEVELS, marks, strict=False) if marked)


@op
class Data(Directive, Queued):
    NAME = "acc.data"
    default: Word | None = None
    end: Location | None = None
    returns: tuple[int, ...] = ()  # the source statements that end it early
    body: Region = field(default_factory=Region)


@op
class HostData(Directive):
    NAME = "acc.host_data"
    if_present: bool = False
    body: Region = field(default_factory=Region)


@op
class EnterData(Directive, Queued):
    NAME = "acc.enter_data"


@op
class ExitData(Directive, Queued):
    NAME = "acc.exit_data"
    finalize: bool = False


@op
class Update(Directive, Queued):
    NAME = "acc.update"
    if_present: bool = False


@op
class Wait(Directive, Queued):
    NAME = "acc.wait"


@op
class DeviceControl(Directive):
    device_type: tuple[Word, ...] = ()
    device_num: Value | None = None


@op
class Init(DeviceControl):
    NAME = "acc.init"


@op
class Shutdown(DeviceControl):
    NAME = "acc.shutdown"


@op
class Set(DeviceControl):
    NAME = "acc.set"
    default_async: Value | None = None


@op
class DeclareEnter(Directive):
    """Before the statement `source`, which is a procedure's first executable one."""

    NAME = "acc.declare_enter"


@op
class DeclareExit(Directive):
    """Before each of the statements `source`, which leave the procedure."""

    NAME = "acc.declare_exit"


@op
class Global(Op):
    """A module variable or common block in `declare`, which device code reaches by a slot."""

    NAME = "acc.global"
    name: Symbol  # the host's
    holds: Type = VOID
    spelling: str = ""
    data_clause: Word | None = None  # None: another file registers it
    common: bool = False
    initial: bytes = b""  # of CUDA Fortran's data that has no copy on the host; zeros if empty


@op
class Routine(Op):
    NAME = "acc.routine"
    function: Symbol
    level: Word = "seq"
    gang_dim: int | None = None
    bind: str | None = None
    nohost: bool = False
    implicit: bool = False


@op
class AtomicRead(Op):
    NAME = "acc.atomic.read"
    EFFECTS = (("address", LOADS),)
    address: Value


@op
class AtomicWrite(Op):
    NAME = "acc.atomic.write"
    EFFECTS = (("address", UPDATES),)
    address: Value
    value: Value


@op
class AtomicUpdate(Op):
    """The body turns the old value, its argument, into the new one, and touches no memory."""

    NAME = "acc.atomic.update"
    EFFECTS = (("address", UPDATES),)
    address: Value
    body: Region = field(default_factory=Region)


@op
class AtomicCapture(AtomicUpdate):
    """An update that gives the old value, or with `after` the new."""

    NAME = "acc.atomic.capture"
    after: bool = False


ATOMICS = (AtomicRead, AtomicWrite, AtomicUpdate)


# ---- After outlining


@op
class Site(Op):
    """The host calls `function` with `host_operands`, when `condition` holds.

    `position` says where: `before` or `after` each of the statements `source`, `instead` of
    the statements from the first to the last, or `around` them, in which case the variables
    `rebinds` are at their device addresses there.
    """

    NAME = "acc.site"
    function: Symbol
    host_operands: list[Value] = field(default_factory=list)
    condition: Value | None = None  # if false, the other operands are zero, and not evaluated
    position: Word = "after"
    source: tuple[int, ...] = ()
    rebinds: list[Value] = field(default_factory=list)
    waits: bool = False


@op
class Request(Directive, Queued):
    """One call of the runtime with a directive's maps: data_begin, update, wait, …"""

    NAME = "acc.request"
    action: Word = field(kw_only=True)
    stream: Value | None = None

    def check(self) -> str | None:
        if not all(isinstance(item, MapInfo) for item in self.data_operands):
            return "a data operand is not an acc.map_info"
        return super().check()


@op
class Rebind(Op):
    """Tells the host the device address of a `host_data` variable."""

    NAME = "acc.rebind"
    position: int
    variable: Value


@op
class Launch(Op):
    """`automatic` is the gang dimension, from 1, whose size the runtime picks, up to any given."""

    NAME = "acc.launch"
    kernel: Symbol
    arguments: list[Value] = field(default_factory=list)
    num_gangs: list[Value] = field(default_factory=list)
    automatic: int | None = None
    work: Value | None = None

    def effects(self) -> Effects:
        addresses = [item for item in self.arguments if isinstance(item.type, Ref | Box)]
        return [(address, UPDATES) for address in (*addresses, SHARED)]


@op
class Context(Op):
    """A field of the running thread's context: first_gang, end_gang, gangs, gang."""

    NAME = "acc.context"
    PURE = True
    field: Word
    index: int = 0


@op
class Walk(Op):
    """Runs its body for each piece of the current gang's share of a nest, in order.

    The body's arguments are the first and the last index of each loop. They differ only for the
    two innermost.
    """

    NAME = "acc.walk"
    EFFECTS = ()
    lowers: list[Value] = field(default_factory=list)
    uppers: list[Value] = field(default_factory=list)
    steps: list[Value] = field(default_factory=list)
    gang_dim: int = 1
    chunk: Value | None = None  # gangs take turns at so many iterations
    uneven: bool = False  # or at small chunks; with neither, each has one range
    widest: Value | None = None  # the most of the innermost loop that a piece may have
    body: Region = field(default_factory=Region)


@op
class ExceedsCache(Op):
    """Whether a kernel that moves this many bytes would push them out of the last cache anyway."""

    NAME = "acc.exceeds_cache"
    PURE = True
    bytes: Value
