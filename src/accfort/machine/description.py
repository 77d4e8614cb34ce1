"""What the compiler knows about a processor."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, kw_only=True)
class Machine:
    """What the shared LLVM writer asks of any processor. The defaults are a CPU's."""

    triple: str
    index_bits: int = 64  # in which loop indices and subscripts are cheapest
    array_alignment: int = 32  # bytes, for a private array that vectors go through
    runs_in_warps: bool = False  # its lanes are threads, so LLVM's vectorizer does not run
    may_contract_freely: bool = False  # else each copy of an expression must round alike
    atomic_scope: str | None = None  # LLVM's name for all its threads; None is the whole system
    # Whether atomics must acquire and release, to order other accesses as x86-64 does unasked.
    orders_atomics: bool = False
    address_constraint: str = "r"  # of an address in inline assembly
    exported_visibility: str = "protected"  # nothing may replace a routine, so it can be inlined
    # With line tables alone, gdb would stop in just one of the functions that have a line.
    debug_detail: str = "FullDebug"


@dataclass(frozen=True)
class Timing:
    throughput: float
    latency: float


@dataclass(frozen=True, kw_only=True)
class Cycles:
    """For one iteration on a recent core. They only have to rank the ways to vectorize a nest."""

    load: float = 0.5
    store: float = 1.0
    branch: float = 1.5
    gather: float = 0.75  # more for an element that is put into a vector, or taken out of it
    new_line: float = 2.0  # more where each iteration needs another cache line
    mask: float = 0.5  # keeping track of the lanes that are still in a loop
    loop_start: float = 8.0
    reduction_end: float = 25.0  # adding up the lanes, and the iterations that are left over
    arithmetic: Timing = Timing(0.4, 3.0)
    division: Timing = Timing(4.0, 14.0)
    function: Timing = Timing(20.0, 50.0)


@dataclass(frozen=True, kw_only=True)
class Work:
    """In simple operations, the unit in which a launch tells the runtime its size."""

    launch: int = 10_000  # starting and joining one more thread; the runtime's default grain
    call: int = 2000
    function: int = 10  # of the math library or the runtime, or an atomic update
    merge: int = 20  # zeroing one element of a thread's private copy, and adding it in


@dataclass(frozen=True, kw_only=True)
class AssumedTrips:
    """For loops and arrays whose sizes are not known."""

    inner_loop: int = 50
    at_launch: int = 1000  # large, since an idle core costs more than a needless wake-up
    private_array: int = 100
    row: int = 128


@dataclass(frozen=True, kw_only=True)
class Cpu(Machine):
    name: str  # LLVM's, as are the next two
    tuned_for: str | None = None
    features: tuple[str, ...] = ()  # each starts with + or -, and the last word on one holds
    real_kinds: tuple[int, ...]  # gfortran's
    has_fma: bool

    vector_bits: int  # of the vectors that LLVM prefers here
    requested_vector_bits: int | None = None  # -mprefer-vector-width
    vector_registers: int
    vector_abi: str  # the letter in the names of libmvec's functions of that width
    lanes: int  # of real(8): what vectorizing divides a loop's cost by
    has_cheap_masks: bool = False  # one masked vector beats a row's last scalar iterations
    has_slow_gathers: bool = False  # slower than a load for each lane

    second_cache_bytes: int  # of one core
    prefetch_streams: int  # how many arrays at once it fetches ahead by itself
    needs_streaming_stores: bool  # else it sees by itself that whole lines are overwritten
    tile: tuple[int, int] = (256, 32)  # elements of a transpose that stay cached, innermost first

    cycles: Cycles = Cycles()
    work: Work = Work()
    trips: AssumedTrips = AssumedTrips()

    def needed_features(self) -> list[str]:
        return [name for name, is_on in settled(self.features).items() if is_on]


@dataclass(frozen=True, kw_only=True)
class Gpu(Machine):
    warp_size: int
    most_threads: int  # in a block
    deepest_block: int  # threads along its third dimension
    largest_grid: tuple[int, int, int]
    shared_bytes: int  # of a block
    parameter_bytes: int  # of a kernel
    largest_on_stack: int  # bytes of one thread's private array
    usual_threads: int  # in a block, where the program states no size
    # The oldest PTX that has each architecture, so that the oldest driver that can will load it.
    ptx_versions: Mapping[int, int]

    @property
    def warp_bits(self) -> int:
        return self.warp_size.bit_length() - 1

    @property
    def most_warps(self) -> int:
        return self.most_threads // self.warp_size


class Host(NamedTuple):
    """The processor that the compiler runs on, in LLVM's words."""

    name: str
    features: Mapping[str, bool]


class CpuOptions(NamedTuple):
    """gfortran's options that choose a processor."""

    march: str | None = None
    mcpu: str | None = None
    switches: tuple[str, ...] = ()  # what follows -m in the others: "avx2", "no-fma"
    vector_bits: int | None = None
    defaults_to_host: bool = False  # as kernels do; gfortran defaults to the oldest processor


def settled(features: tuple[str, ...]) -> dict[str, bool]:
    return {feature[1:]: feature[0] == "+" for feature in features}


def signed(features: Mapping[str, bool]) -> tuple[str, ...]:
    return tuple(f"{'+' if is_on else '-'}{name}" for name, is_on in sorted(features.items()))
