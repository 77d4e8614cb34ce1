"""Decides whether the iterations of each `do concurrent` can run at once.

    acc.loop mode(unordered) { B }

becomes `mode(independent)` if no two can use the same memory as scratch space. Where that depends
on strides or addresses, it becomes

    fir.if %apart { acc.loop mode(independent) { B } } else { acc.loop mode(seq) { B } }

Any other becomes `mode(auto)`, and so runs in order. Scalars are left to the scheduler.
"""

from __future__ import annotations

from accfort.ir.analysis import scratch
from accfort.ir.analysis.dependence import Dependences
from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I1
from accfort.passes.acc.overlap_checks import OverlapChecks, Unknowable
from accfort.passes.context import PassContext
from accfort.passes.rewriting import replicas

_MOST_CHECKS = 256


def run(module: fir.Module, context: PassContext) -> None:
    # Inner loops first, so that a copy of an outer one has them decided.
    for loop in reversed(module.body.all(acc.Loop)):
        if loop.mode == "unordered":
            checks = Region()
            is_apart = _condition(loop, Builder(checks, loop.location))
            known = 0 if is_apart is None else constant_of(is_apart)
            loop.mode = "auto" if known == 0 else "independent"
            if is_apart is not None and known is None:
                context.report.remark(loop.location, "a test at run time picks one of two versions")
                _make_versions(loop, checks, is_apart)


def _condition(loop: acc.Loop, builder: Builder) -> Value | None:
    analysis = Dependences(loop, replicas.assigned_scalars(loop))
    if analysis.second_name():
        return None
    checks = OverlapChecks(analysis, builder)
    tests: dict[Value, None] = {}
    try:
        for pair in scratch.clashes(analysis):
            if len(tests) == _MOST_CHECKS:
                return None
            if constant_of(test := checks.are_apart(*pair)) != 1:
                tests[test] = None
    except Unknowable:
        return None
    return checks.all_of([*tests])


def _make_versions(loop: acc.Loop, checks: Region, is_apart: Value) -> None:
    builder = Builder.before(loop)
    axes = zip(loop.lowers, loop.uppers, loop.steps, strict=True)
    trips = builder.product([builder.trip_count(*axis) for axis in axes])

    def tested() -> Value:
        builder.move(*checks.take_ops())
        return is_apart

    has_work = builder.compare("gt", trips, 0)
    branch = builder.add(fir.If(builder.choose(has_work, tested, lambda: builder.constant(1, I1))))
    copies: dict[Value, Value] = {}
    ops = [*loop.replicas(), loop]
    twins = [op.clone(copies) for op in ops]
    for op in ops:
        op.erase()
    Builder(branch.then).move(*ops)
    Builder(branch.otherwise).move(*twins)
    ordered = twins[-1]
    assert isinstance(ordered, acc.Loop)
    ordered.mode = "seq"
