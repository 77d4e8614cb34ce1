"""CUDA Fortran's launches and kernel loops."""

from __future__ import annotations

from dataclasses import field

from accfort.ir.core import Region, Symbol, Value, op
from accfort.ir.dialects import acc
from accfort.ir.types import I64


@op
class Configure(acc.Directive):
    """The chevrons of the call statement `source`. With no grid, it is as large as fits at once.

    The call itself stays the host's, and goes to a stub that holds a `cuf.kernel_launch`.
    """

    NAME = "cuf.configure"
    grid: list[Value] = field(default_factory=list)
    block: list[Value] = field(default_factory=list)
    bytes_: Value | None = None
    stream: Value | None = None
    checks: Region = field(default_factory=Region)

    def check(self) -> str | None:
        if len(self.grid) not in (0, 3) or len(self.block) != 3:
            return "a grid or block needs three sizes"
        settings = [*self.grid, *self.block, *filter(None, [self.bytes_, self.stream])]
        return None if all(value.type == I64 for value in settings) else "a setting is not i64"


@op
class KernelLaunch(acc.Directive):
    """Runs `callee` on each thread of the last configuration. The arguments are variables.

    Those at the positions `by_value` are the host's, and each thread gets a copy. The
    routine `defaults` runs first, in a launch of its own, and sets the `intent(out)` arguments.
    """

    NAME = "cuf.kernel_launch"
    callee: Symbol = field(kw_only=True)
    name: str = ""
    arguments: list[Value] = field(default_factory=list)
    by_value: tuple[int, ...] = ()
    launch_bounds: tuple[int, ...] = ()
    defaults: Symbol | None = None


@op
class Kernel(acc.Parallel):
    """`!$cuf kernel do`: a parallel loop on a stream, whose reductions need no clause."""

    NAME = "cuf.kernel"
    stream: Value = field(kw_only=True)
