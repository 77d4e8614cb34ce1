"""Gives levels to the parallel loops that name none."""

from __future__ import annotations

from collections.abc import Container

from accfort.ir.analysis.constructs import directly_nested_loops
from accfort.ir.core import Region
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of


def assign_levels(
    region: Region,
    compute: acc.Compute | None,
    routines: dict[str, acc.Routine],
    dependent: Container[acc.Loop],
    *,
    may_be_gang: bool,
) -> None:
    """Gangs take the outermost parallel loop, and vector lanes the innermost."""
    for loop in directly_nested_loops(region):
        inner = loop.body.all(acc.Loop)
        callees = (call.callee for call in loop.body.all(fir.Call))
        called = {routines[callee].level for callee in callees if callee in routines}
        is_open = not loop.levels()
        loop.chosen = is_open and loop.mode == "independent"
        if loop.mode == "independent":
            has_gangs = "gang" in called or any(other.gang for other in inner)
            if may_be_gang and not has_gangs and (is_open or _spreads_anyway(loop, compute)):
                loop.gang = True
            is_innermost = all(other.mode == "seq" for other in inner)
            if is_open and is_innermost and called <= {"seq"}:
                loop.vector = True
        # Only `kernels` holds the gangs together from one iteration to the next.
        must_keep_order = loop in dependent and not isinstance(compute, acc.Kernels)
        is_free = may_be_gang and not (loop.levels() or must_keep_order)
        assign_levels(loop.body, compute, routines, dependent, may_be_gang=is_free)


def _spreads_anyway(loop: acc.Loop, compute: acc.Compute | None) -> bool:
    """Whether a worker or vector loop outside any gang loop is shared among gangs too.

    The standard implies that (2.9.2), but a `parallel` region of several such loops is
    written for one gang, which finishes each before the next.
    """
    if compute is None or isinstance(compute, acc.Kernels):
        return compute is not None
    if {constant_of(count) for count in compute.num_gangs} == {1}:
        return False  # as a gang loop, it would hold back its reductions until the region ends
    if compute.combined or compute.num_gangs:
        return loop.parent is compute.body
    others = (op for op in compute.body.ops if op is not loop)
    return loop.parent is compute.body and all(
        op.PURE or isinstance(op, fir.Load | acc.Replica) for op in others
    )
