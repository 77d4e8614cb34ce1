"""Fortran's memory, control flow and procedures, and the seam with host code."""

from __future__ import annotations

from dataclasses import field
from functools import cache

from accfort.ir.core import (
    EVERYTHING,
    GLOBALS,
    LOADS,
    READS,
    SHARED,
    STORES,
    TARGETS,
    UPDATES,
    Effect,
    Effects,
    Op,
    Region,
    Symbol,
    Unnamed,
    Value,
    Word,
    op,
)
from accfort.ir.types import I1, I64, VOID, Box, Integer, Record, Ref, Type, holds_pointer, rank_of

# ---- Symbols


@op
class Module(Op):
    NAME = "builtin.module"
    name: str = ""  # makes this file's site functions differ from all others
    body: Region = field(default_factory=Region)


@op
class Function(Op):
    """`role` is host (a skeleton), site, kernel or routine. With no ops it is defined elsewhere."""

    NAME = "func.func"
    name: Symbol
    role: Word = "routine"
    result: Type = VOID
    private: bool = False
    noalias: tuple[int, ...] = ()  # the arguments whose data no other name reaches
    block: tuple[int, ...] = ()  # of a GPU kernel: its vector lanes and its workers
    least_blocks: int = 0  # that a multiprocessor must have room for
    cuda: Word | None = None  # CUDA Fortran's global, device or host_device; site: it launches one
    stub: str = ""  # of a CUDA Fortran kernel: the symbol of the procedure that the host calls
    whole_block: bool = False  # on simt, one call runs all the threads of a block
    body: Region = field(default_factory=Region)


@op
class Global(Op):
    """Data that only device code has: a constant, or a routine's saved variable."""

    NAME = "fir.global"
    name: Symbol
    holds: Type
    data: bytes = b""  # zeros if empty
    constant: bool = False


@op
class TypeInfo(Global):
    """The type descriptor of the derived type `holds`. At its address is the default value.

    With no `data`, this file needs no such value. `components` lists those that are pointers,
    allocatables or of derived type, which are all that a deep copy looks at.
    """

    NAME = "fir.type_info"
    EFFECTS = ()
    size: int = field(kw_only=True)
    components: Region = field(default_factory=Region)

    def check(self) -> str | None:
        if not all(isinstance(row, Component) for row in self.components.ops):
            return "it holds an op other than fir.dt_component"
        return None if len(self.data) in (0, self.size) else "its default value has another size"


@op
class Component(Op):
    """A row of a type descriptor's table."""

    NAME = "fir.dt_component"
    EFFECTS = ()
    name: str
    offset: int = field(kw_only=True)
    descriptor_size: int = 0  # 0 for records that lie in their parent
    extent: int = 0  # how many of those there are, or else the descriptor's rank
    derived: Symbol | None = None  # the type descriptor of its elements, which has their size
    element_size: int | None = None  # of an intrinsic type
    dynamic_size: bool = False  # it is polymorphic, or of deferred length
    length_offset: int | None = None  # where the parent keeps that length


def type_info_name(record: Record) -> str:
    return f"type.{record.name}"


@op
class AddressOf(Op):
    """The address of a `fir.global`, or this device's copy of an `acc.global`."""

    NAME = "fir.address_of"
    PURE = True
    name: Symbol
    constant: bool = False


@op
class Call(Op):
    NAME = "fir.call"
    callee: Symbol
    arguments: list[Value] = field(default_factory=list)
    writes: tuple[int, ...] = ()  # the arguments that its interface lets it change
    defines: tuple[int, ...] = ()  # those of them whose old values it does not read
    updates: tuple[int, ...] = ()  # those that it seems to read and then change, as in a sum
    spans: tuple[int, ...] = ()  # addresses that stand for the array elements from there on
    pure: bool = False  # it changes no global, and neither prints nor stops
    # Once the callee's body has been seen, these are all that it uses besides its arguments: the
    # keys of `AREAS`, and globals by the first word of their storage.
    seen: bool = False
    reads: tuple[Word, ...] = ()
    changes: tuple[Word, ...] = ()

    def effects(self) -> Effects:
        for position, argument in enumerate(self.arguments):
            if isinstance(argument.type, Ref | Box):
                is_read, is_written = position not in self.defines, position in self.writes
                yield argument, Effect(is_read, is_written, position in self.spans)
        if self.seen:
            yield from ((_area(word), READS) for word in self.reads if word not in self.changes)
            yield from ((_area(word), UPDATES) for word in self.changes)
            return
        # A pure function changes nothing, and a pure subroutine only what it is given (15.7).
        strays = self.type == VOID and any(holds_pointer(a.type) for a in self.arguments)
        yield GLOBALS, READS if self.pure else UPDATES
        yield TARGETS, READS if self.pure and not strays else UPDATES


AREAS = {"*": TARGETS, "globals": GLOBALS, "shared": SHARED, "everything": EVERYTHING}


@cache
def _area(word: str) -> Unnamed:
    return AREAS.get(word) or Unnamed(word)


@op
class RuntimeCall(Op):
    """A function of `accfort.h`. The emitter adds the context and place that it takes."""

    NAME = "fir.runtime"
    name: Word
    arguments: list[Value] = field(default_factory=list)

    def effects(self) -> Effects:
        family = self.name.partition("_")[0]
        if family not in _RUNTIME_EFFECTS:
            return super().effects()
        effect, areas = _RUNTIME_EFFECTS[family]
        addresses = [item for item in self.arguments if isinstance(item.type, Ref | Box)]
        return [(address, effect) for address in (*addresses, *areas)]


# By the first word of its name, what a function does to its arguments and to other memory.
_RUNTIME_EFFECTS: dict[str, tuple[Effect, tuple[Unnamed, ...]]] = {
    **dict.fromkeys(("print", "stop", "fail", "on", "is", "prefetch"), (READS, ())),
    **dict.fromkeys(("ordered", "critical"), (UPDATES, (SHARED,))),
    "check": (UPDATES, ()),  # the checker must be given the memory, and not a copy of its value
}


@op
class Return(Op):
    NAME = "func.return"
    EFFECTS = ()
    value: Value | None = None


# ---- The host's side


@op
class HostCode(Op):
    NAME = "fir.host_code"
    first: int
    last: int


@op
class Variable(Op):
    """What passes need to know of a variable that the user can name."""

    name: str = ""  # as written
    uniq_name: str = ""  # the same wherever the variable is meant
    # Two variables share no memory if neither's `storage` begins with the other's, and neither
    # may lead through a pointer to the other. In a common block, the second word is a layout,
    # and variables of different layouts may overlap.
    storage: tuple[Word, ...] = ()
    pointer: bool = False
    target: bool = False
    optional: bool = False
    assumed_size: bool = False
    nominal_size: bool = False  # a dummy whose last bound is a number, which programs overrun
    transient: bool = False  # a scalar whose value nothing uses after a compute construct
    declared: Word | None = None  # the clause of a visible `declare`
    cuda: Word | None = None  # device, constant or managed


@op
class HostVariable(Variable):
    """A variable of the host, as it is when the next directive is reached."""

    NAME = "fir.host_variable"
    PURE = True
    guard: Word | None = None  # the intrinsic that tells if it has data: allocated, associated
    type_name: str = ""  # how the host spells its type, where a site must declare one like it
    real_descriptor: bool = False  # its own descriptor is wanted, and not a copy
    any_rank: bool = False  # of assumed rank, and given as its bytes


@op
class Declare(Variable):
    """Gives a name to an address or box."""

    NAME = "fir.declare"
    PURE = True
    memory: Value = field(kw_only=True)
    volatile: bool = False  # in CUDA Fortran's device code, where threads use it to talk


@op
class HostValue(Op):
    """An integer or logical expression that the host evaluates."""

    NAME = "fir.host_value"
    PURE = True
    text: str


# ---- Memory


@op
class Alloca(Op):
    """Room for `count` of the target type, until the enclosing scope or function ends."""

    NAME = "fir.alloca"
    EFFECTS = ()
    count: Value | None = None
    name: str = ""
    constant: bool = False  # the store that follows is the only one
    sealed: bool = False  # though it has a name, no pointer leads to it
    level: Word | None = None  # on a GPU, there is one for each gang, worker or vector lane


@op
class Load(Op):
    NAME = "fir.load"
    EFFECTS = (("address", LOADS),)
    address: Value
    nullable: bool = False  # a null address reads as zeros
    per_iteration: bool = False  # though the memory is private, no other iteration changes this

    def check(self) -> str | None:
        return None if self.address.type == Ref(self.type) else f"cannot load {self.type}"


@op
class Store(Op):
    NAME = "fir.store"
    value: Value
    address: Value
    index: bool = False  # by a do statement, to its variable
    per_iteration: bool = False

    def effects(self) -> Effects:
        yield self.address, STORES
        if isinstance(self.value.type, Ref | Box):
            yield self.value, UPDATES  # anything may later be done through the copy

    def check(self) -> str | None:
        if self.address.type != Ref(self.value.type):
            return f"cannot store {self.value.type} to {self.address.type}"
        return None


@op
class Copy(Op):
    """Moves bytes, which may overlap. With no count, one of the destination's type."""

    NAME = "fir.copy"
    EFFECTS = (("source", LOADS), ("destination", STORES))
    source: Value
    destination: Value
    count: Value | None = None
    streaming: bool = False  # past the cache; other threads see it only after a fence


@op
class StreamFence(Op):
    NAME = "fir.stream_fence"
    EFFECTS = ()


@op
class Convert(Op):
    """Between numbers, between logicals and integers, or between addresses."""

    NAME = "fir.convert"
    PURE = True
    operand: Value
    fits: bool = False  # the narrower integer holds the value


@op
class NoReassoc(Op):
    NAME = "fir.no_reassoc"
    PURE = True
    operand: Value


@op
class Null(Op):
    NAME = "fir.zero_bits"
    PURE = True


@op
class IsPresent(Op):
    """Whether an address, or a box's address, is not null."""

    NAME = "fir.is_present"
    PURE = True
    operand: Value


@op
class ArrayCoor(Op):
    """An element's address. Indices count from zero."""

    NAME = "fir.array_coor"
    PURE = True
    array: Value
    indices: list[Value]
    nullable: bool = False  # of a null array, null

    def check(self) -> str | None:
        if len(self.indices) != rank_of(self.array.type):
            return f"{len(self.indices)} indices for {self.array.type}"
        return None if all(i.type == I64 for i in self.indices) else "an index is not i64"


@op
class Coordinate(Op):
    NAME = "fir.coordinate_of"
    PURE = True
    record: Value
    field: str
    nullable: bool = False

    def check(self) -> str | None:
        held = self.record.type
        if not (isinstance(held, Ref) and isinstance(held.target, Record)):
            return f"{held} is not a record's address"
        return None if self.field in dict(held.target.fields) else f"no field '{self.field}'"


@op
class Offset(Op):
    """An address some bytes further on."""

    NAME = "fir.offset"
    PURE = True
    address: Value
    count: Value


@op
class Embox(Op):
    """With no strides (in bytes) the data is contiguous; with no lower bounds they are 1."""

    NAME = "fir.embox"
    PURE = True
    address: Value
    extents: list[Value] = field(default_factory=list)
    strides: list[Value] = field(default_factory=list)
    lowers: list[Value] = field(default_factory=list)
    element_size: Value | None = None

    def check(self) -> str | None:
        if not isinstance(self.type, Box) or len(self.extents) != rank_of(self.type):
            return f"{len(self.extents)} extents for {self.type}"
        return None


@op
class Rebox(Op):
    """The same elements under another box type, or with other lower bounds."""

    NAME = "fir.rebox"
    PURE = True
    array: Value
    lowers: list[Value] = field(default_factory=list)
    unit_stride: bool = False  # a promise that the first dimension is contiguous


@op
class Slice(Op):
    """A section. It has a start for each dimension, and a step and extent for those kept."""

    NAME = "fir.slice"
    PURE = True
    array: Value
    starts: list[Value] = field(default_factory=list)
    kept: tuple[int, ...] = ()
    steps: list[Value] = field(default_factory=list)
    extents: list[Value] = field(default_factory=list)


@op
class BoxAddress(Op):
    NAME = "fir.box_addr"
    PURE = True
    box: Value


@op
class BoxDimension(Op):
    """`part` is lower, extent or stride (in bytes). An assumed size's extent is -1."""

    NAME = "fir.box_dims"
    PURE = True
    box: Value
    dimension: int
    part: Word


@op
class ElementSize(Op):
    """In bytes, of a box or of what an address points at."""

    NAME = "fir.box_elesize"
    PURE = True
    box: Value


# ---- Control flow


@op
class If(Op):
    NAME = "fir.if"
    EFFECTS = ()
    condition: Value
    then: Region = field(default_factory=Region)
    otherwise: Region = field(default_factory=Region)

    def check(self) -> str | None:
        return None if self.condition.type == I1 else "the condition is not i1"


@op
class Result(Op):
    """Ends a region that gives its op a value."""

    NAME = "fir.result"
    EFFECTS = ()
    value: Value


@op
class DoLoop(Op):
    """Fortran's do: the bounds are inclusive. The body's argument is the index."""

    NAME = "fir.do_loop"
    EFFECTS = ()
    lower: Value
    upper: Value
    step: Value
    independent: bool = False  # no iteration touches shared memory that another writes
    reported: bool = False  # -Minfo has something to say of it
    lanes: bool = False  # and none writes private memory from outside, but for a reduction's
    unrolled: bool = False  # in full, though it is longer than those that always are
    cold: bool = False  # not worth the compile time of vectorizing
    body: Region = field(default_factory=Region)

    def check(self) -> str | None:
        types = {v.type for v in (self.lower, self.upper, self.step, *self.body.arguments)}
        if len(self.body.arguments) != 1 or len(types) != 1:
            return "the index, bounds and step need one type"
        return None if isinstance(self.lower.type, Integer) else "the index is not an integer"


@op
class Forever(Op):
    """Repeats until a goto leaves it."""

    NAME = "fir.loop"
    EFFECTS = ()
    cold: bool = False  # not to be unrolled
    body: Region = field(default_factory=Region)


@op
class Scope(Op):
    """Bounds the life of the allocas in it."""

    NAME = "fir.scope"
    EFFECTS = ()
    body: Region = field(default_factory=Region)


@op
class Label(Op):
    NAME = "fir.label"
    EFFECTS = ()
    name: Word


@op
class Goto(Op):
    """Goes to the label of that name in the nearest enclosing region that has one.

    Variables live in memory, so no value has to be passed along.
    """

    NAME = "fir.goto"
    EFFECTS = ()
    label: Word


def label_of(goto: Goto) -> Label | None:
    """Searches from the end of each region, which is where a `cycle` or a `return` goes."""
    for holder in goto.self_and_ancestors():
        for candidate in reversed(holder.parent.ops) if holder.parent else ():
            if isinstance(candidate, Label) and candidate.name == goto.label:
                return candidate
    return None


def functions(module: Module, *roles: str) -> list[Function]:
    return [f for f in module.body.ops if isinstance(f, Function) and f.role in roles]
