"""Reads descriptors and parameters before a loop, and not in it.

    do i { if (c) { x = grid%h(i) * constants%g } }

LLVM does not know that `grid` can be read where `c` is false, so it would gather the descriptor of
`h`, and `g`, for each vector.

Legal if nothing in the loop may change what the load reads, and the load cannot fault: it reads a
variable's component, for which null gives zeros, or the loop's first statements read it anyway. In
the second case it runs only if the loop has a trip.
"""

from __future__ import annotations

from accfort.ir.analysis import lanes
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.passes.context import PassContext
from accfort.passes.rewriting.invariants import Invariants, is_in_bounds


def run(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "kernel", "routine"):
        for loop in lanes.innermost_loops(function.body):
            if wanted := list(filter(_is_wanted, loop.body.all(fir.Load))):
                _hoist(loop, wanted)


def _is_wanted(load: fir.Load) -> bool:
    """LLVM does as well with the elements of arrays, and with private variables."""
    is_element = isinstance(load.address, fir.ArrayCoor) and not is_in_bounds(load.address)
    return not is_element and not isinstance(load.address, fir.Alloca)


def _hoist(loop: fir.DoLoop, loads: list[fir.Load]) -> None:
    invariants = Invariants(loop, lanes.varying_values(loop))
    moved: dict[Value, Value] = {
        load: invariants.copy(load) for load in loads if invariants.is_safe(load)
    }
    if not moved:
        return
    loop.body.replace_uses(moved)
    for region in {load.parent for load in moved if load.parent}:
        region.ops = [op for op in region.ops if op not in moved]
    outside, copies = Builder.before(loop), invariants.builder.region.take_ops()
    if not invariants.needs_a_trip:
        outside.move(*copies)
        return
    loop.erase()
    trips = outside.trip_count(loop.lower, loop.upper, loop.step)
    with outside.when(outside.compare("gt", trips, 0)):
        outside.move(*copies, loop)
