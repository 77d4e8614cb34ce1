"""What host code does with CUDA Fortran's data. Each op stands for one statement of the source."""

from __future__ import annotations

from dataclasses import field

from accfort.ir.core import Op, Symbol, Value, Word, op
from accfort.ir.types import I64, Type, element_type, is_descriptor_storage, rank_of

MEMORIES = ("device", "managed", "pinned", "declared")  # in the order of accfort_cuda_memory
# The procedures that the expanded source calls, and that these ops are lowered from.
TRANSFER, ALLOCATE = "accfort_cuda_transfer", "accfort_cuda_allocate"
ALIAS, BIND, ADOPT = "accfort_cuda_alias", "accfort_cuda_bind", "accfort_cuda_adopt"
PROCEDURES = (TRANSFER, ALLOCATE, ALIAS, BIND, ADOPT)


@op
class Step(Op):
    statement: int = field(kw_only=True)


@op
class DataTransfer(Step):
    """An assignment of bytes. A scalar source fills the target."""

    NAME = "cuf.data_transfer"
    source: Value
    target: Value
    from_device: bool = False
    to_device: bool = False

    def check(self) -> str | None:
        if rank_of(self.source.type) not in (0, rank_of(self.target.type)):
            return "the source's rank is neither 0 nor the target's"
        same = element_type(self.source.type) == element_type(self.target.type)
        return None if same else "the two types differ"


@op
class Allocate(Step):
    """Without a `status` to set, a failure stops the program."""

    NAME = "cuf.allocate"
    variable: Value
    memory: Word = "device"
    lowers: list[Value] = field(default_factory=list)
    uppers: list[Value] = field(default_factory=list)
    status: Value | None = None

    def check(self) -> str | None:
        if not is_descriptor_storage(self.variable.type):
            return f"{self.variable.type} is neither allocatable nor a pointer"
        if {len(self.lowers), len(self.uppers)} != {rank_of(self.variable.type)}:
            return "each dimension needs two bounds"
        if any(bound.type != I64 for bound in self.lowers + self.uppers):
            return "a bound is not i64"
        return None if self.memory in MEMORIES else f"there is no memory '{self.memory}'"


@op
class Adopt(Step):
    """Moves an allocatable's data to CUDA memory, if gfortran has put it in the host's."""

    NAME = "cuf.adopt"
    variable: Value
    memory: Word = "device"


@op
class Alias(Step):
    """Points at data of any type, or at nothing if that is not contiguous.

    The bounds are the target's, if the rank is too.
    """

    NAME = "cuf.alias"
    pointer: Value
    target: Value

    def check(self) -> str | None:
        return None if is_descriptor_storage(self.pointer.type) else "it needs a pointer"


@op
class Bind(Step):
    """Makes the host's descriptor for an `acc.global` lead to the current device's copy.

    All host threads have that one descriptor. A transfer or a kernel loop finds its own device's
    copy all the same, which a procedure to which the address `is_passed` cannot do.
    """

    NAME = "cuf.bind"
    name: Symbol
    holds: Type
    lowers: tuple[int, ...] = ()
    is_passed: bool = False


@op
class DeviceAddress(Op):
    """In a site: where an `acc.global` is on the current device."""

    NAME = "cuf.device_address"
    name: Symbol
    is_passed: bool = False


@op
class HostAddress(Op):
    """In a site: the host's symbol of the same name."""

    NAME = "cuf.host_address"
    PURE = True
    name: Symbol


@op
class AllocateBytes(Op):
    """In a site: stores the new memory's address in `block`, and gives CUDA's error code."""

    NAME = "cuf.alloc"
    block: Value
    size: Value
    memory: Word = "device"
    may_fail: bool = False  # else a failure stops the program
