"""Refuses loops and calls whose levels of parallelism are nested in the wrong order.

Inside a gang loop only worker and vector loops may follow, and so on (OpenACC 2.9). A routine
counts as a loop of its level at each call, and holds no loop above that level (2.15.1). Programs
written for nvfortran do put a vector loop in another, so that one runs in order. In `kernels`
they also give each loop of a nest `gang` and `vector`, as the sizes of a grid of blocks.
"""

from __future__ import annotations

from typing import NamedTuple

from accfort.diagnostics import CompileError, Location, Report
from accfort.ir.analysis import constructs
from accfort.ir.core import Region
from accfort.ir.dialects import acc, fir
from accfort.passes.context import PassContext

# Outermost first. Gang dimensions nest like levels, from the third to the first.
_ORDER = ("gang(dim:3)", "gang(dim:2)", "gang", "worker", "vector", "seq")


class _Limit(NamedTuple):
    first_free: int  # the outermost level that may still be used
    holder: str
    location: Location


def _depth(level: str, gang_dimension: int | None) -> int:
    return _ORDER.index(level) - ((gang_dimension or 1) - 1 if level == "gang" else 0)


def run(module: fir.Module, context: PassContext) -> None:
    routines = constructs.routines(module)
    for function in fir.functions(module, "host", "routine"):
        limit = _Limit(0, "", function.location)
        if (routine := routines.get(function.name)) and not routine.implicit:
            limit = _Limit(
                _depth(routine.level, routine.gang_dim),
                f"a {routine.level} routine",
                routine.location,
            )
        _check(function.body, limit, routines, context.report)


def _check(region: Region, limit: _Limit, routines: dict[str, acc.Routine], report: Report) -> None:
    for op in region.ops:
        inner = limit
        if isinstance(op, acc.Loop) and op.gang and _is_in_kernels(op):
            _flatten_grid(op)
        if (
            isinstance(op, acc.Loop)
            and op.levels() == ("vector",)
            and limit.holder == "a vector loop"
        ):
            report.warn(op.location, "a vector loop inside another runs in order; mark it 'seq'")
            op.vector, op.vector_num, op.mode = False, None, "seq"
        elif isinstance(op, acc.Loop) and (levels := op.levels()):
            _require(_depth(levels[0], op.gang_dim), "a {} loop", op.location, limit)
            last = _depth(levels[-1], op.gang_dim)
            inner = _Limit(last + 1, f"a {_ORDER[last]} loop", op.location)
        elif isinstance(op, fir.Call) and (callee := routines.get(op.callee)):
            depth = _depth(callee.level, callee.gang_dim)
            _require(depth, "a call of a {} routine", op.location, limit)
        for body in op.regions():
            _check(body, inner, routines, report)


def _is_in_kernels(loop: acc.Loop) -> bool:
    return any(isinstance(holder, acc.Kernels) for holder in loop.ancestors())


def _flatten_grid(loop: acc.Loop) -> None:
    """Leaves the levels of such a nest to the compiler. They do not change what it computes."""
    nest = [loop, *loop.body.all(acc.Loop)]
    if not any(member.gang_dim for member in nest) and any(member.gang for member in nest[1:]):
        for member in nest:
            member.gang = member.worker = member.vector = False
            member.gang_num = member.gang_static = member.worker_num = member.vector_num = None


def _require(depth: int, what: str, location: Location, limit: _Limit) -> None:
    if depth < limit.first_free:
        raise CompileError(
            location,
            f"{what.format(_ORDER[depth])} cannot be inside {limit.holder}; "
            "levels go from gang to worker to vector, each at most once",
            [(limit.location, f"this is {limit.holder}")],
        )
