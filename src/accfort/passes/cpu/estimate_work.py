"""Tells the runtime about how much a launch has to do, so that it wakes no more threads than pay.

    acc.launch @k arguments(%a, %n) automatic(1)

gains `work(%w)`, where %w is computed from the launch's arguments: the trip count of each loop
in @k times the cost of its body. A launch whose outermost trip counts cannot be had gets none.
"""

from __future__ import annotations

from itertools import pairwise

from accfort.ir import types
from accfort.ir.analysis.loops import is_unrolled
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, arith, fir
from accfort.ir.types import F64, I1, I64
from accfort.machine.description import Cpu, Work
from accfort.passes.context import PassContext
from accfort.passes.rewriting.hoisting import Hoister

# All bodies up to this cost count as the usual one. Light loops over the same arrays then get the
# same threads, and their data does not move between caches from one to the next.
_LIGHT, _USUAL_LIGHT = 16, 7
_MOST = 1e15


def run(module: fir.Module, context: PassContext) -> None:
    kernels = {kernel.name: kernel for kernel in fir.functions(module, "kernel")}
    for launch in module.body.all(acc.Launch):
        if launch.automatic and not launch.work:
            body = kernels[launch.kernel].body
            builder = Builder.before(launch)
            arguments: dict[Value, Value] = dict(zip(body.arguments, launch.arguments, strict=True))
            estimator = _Estimator(builder, Hoister(builder, arguments.get), context.cpu)
            work = estimator.cost(body)
            if work is not None:
                launch.work = builder.convert(_capped(work, builder), I64)
                _note_traffic(kernels[launch.kernel], launch, estimator)


def _capped(value: Value, builder: Builder) -> Value:
    return builder.select(builder.compare("lt", value, _MOST), value, _MOST)


def _note_traffic(kernel: fir.Function, launch: acc.Launch, estimator: _Estimator) -> None:
    """Tells a kernel that is one tight nest about how many bytes it moves."""
    loops = [
        op
        for op in kernel.body.walk()
        if isinstance(op, acc.Loop | fir.DoLoop) and not is_unrolled(op)
    ]
    if not all(isinstance(loop, acc.Loop) and loop.mode == "independent" for loop in loops):
        return
    if not loops or not all(outer.body.contains(inner) for outer, inner in pairwise(loops)):
        return
    builder, seen = estimator.builder, set[Value]()
    work = builder.constant(sum(_element_bytes(op, seen) for op in loops[-1].body.walk()), F64)
    for loop in loops:
        if (trips := estimator.trips(loop, exactly=True)) is None:
            return
        work = builder.times(work, trips)
    launch.arguments.append(builder.convert(_capped(work, builder), I64))
    traffic = kernel.body.add_argument(I64)
    Builder.at_start(kernel.body, kernel.location).add(acc.ExceedsCache(traffic, type=I1))


def _is_vectorized(op: Op) -> bool:
    if not isinstance(op, acc.Loop) or op.mode != "independent":
        return False
    slow = (fir.Call, acc.Loop, acc.AtomicUpdate, arith.Math, fir.DoLoop, fir.Forever)
    return not any(isinstance(inner, slow) for inner in op.body.walk())


def _element_bytes(op: Op, seen: set[Value]) -> int:
    """Neighbours in one array come through the cache together, so each array counts once."""
    if (
        not isinstance(op, fir.ArrayCoor)
        or not isinstance(op.array, fir.Declare)
        or op.array in seen
    ):
        return 0
    seen.add(op.array)
    return getattr(types.element_type(op.type), "bits", 0) // 8


def _weight(op: Op, work: Work) -> int:
    if isinstance(op, fir.Call | fir.RuntimeCall):
        return work.call if isinstance(op, fir.Call) else work.function
    if isinstance(op, arith.Math | acc.AtomicUpdate):
        return work.function
    is_float = isinstance(op, arith.Binary) and op.mnemonic.endswith("f")
    is_element = isinstance(op, fir.ArrayCoor)
    return int(is_float or is_element)


class _Estimator:
    """Counts in floating point, which cannot overflow."""

    def __init__(self, builder: Builder, hoister: Hoister, cpu: Cpu) -> None:
        self.builder = builder
        self.hoister = hoister
        self.cpu = cpu

    def cost(self, region: Region) -> Value | None:
        plain = 1
        nested: list[Value] = []
        for op in region.ops:
            plain += _weight(op, self.cpu.work)
            for inner in op.regions():
                cost = self.in_lanes(inner) if _is_vectorized(op) else self.cost(inner)
                if cost is None or (trips := self.trips(op)) is None:
                    return None
                nested.append(self.builder.times(cost, trips))
        work = self.builder.constant(plain, F64)
        for cost in nested:
            work = self.builder.plus(work, cost)
        return work

    def in_lanes(self, body: Region) -> Value:
        cost = 1 + sum(_weight(op, self.cpu.work) for op in body.walk())
        return self.builder.constant(
            (cost if cost > _LIGHT else _USUAL_LIGHT) / self.cpu.lanes, F64
        )

    def trips(self, op: Op, *, exactly: bool = False) -> Value | None:
        builder, assumed = self.builder, self.cpu.trips.at_launch
        if isinstance(op, fir.DoLoop):
            controls = [[op.lower, op.upper, op.step]]
        elif isinstance(op, acc.Loop):
            controls = [list(c) for c in zip(op.lowers, op.uppers, op.steps, strict=True)]
        else:
            return builder.constant(assumed if isinstance(op, fir.Forever) else 1, F64)
        counts = []
        for lower, upper, step in controls:
            if arith.constant_of(step) and self.hoister.hoist_all([lower, upper, step]):
                count = builder.trip_count(*(self.hoister.copies[v] for v in (lower, upper, step)))
                # LLVM's quick code generator, which sites get, cannot convert what it knows to be
                # unsigned, and would leave the whole site to the slow one.
                counts.append(builder.plus(builder.convert(builder.minus(count, 1), F64), 1))
            elif exactly or (isinstance(op, acc.Loop) and op.gang):
                return None
            else:
                counts.append(builder.constant(assumed, F64))
        return builder.product(counts)
