"""Finds the floating-point sums and products that a loop carries from iteration to iteration."""

from __future__ import annotations

from collections.abc import Iterator

from accfort.ir.analysis import lanes
from accfort.ir.analysis.reductions import steps_before, stores_by_root
from accfort.ir.core import Op, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.types import Complex, Float

ROUNDED_STEPS = ("arith.addf", "arith.subf", "arith.mulf")


def carried_sums(loop: fir.DoLoop) -> Iterator[tuple[Value, set[arith.Binary]]]:
    """Each variable that the loop only accumulates into, at fixed places, with the steps."""
    stores = stores_by_root(loop.body)
    updates = {
        root: found
        for root in stores
        if (found := [store for store in stores[root] if _may_be_carried(store, loop)])
    }
    varying = lanes.varying_values(loop) if updates else set()
    for root, found in updates.items():
        if varying.isdisjoint(store.address for store in found):
            steps = set(steps_before(stores[root], root))
            if all(_comes_of(store.value, steps) for store in found):
                yield root, steps


def _may_be_carried(store: fir.Store, loop: fir.DoLoop) -> bool:
    is_rounded = isinstance(store.value.type, Float | Complex)
    return is_rounded and not lanes.private_root(store.address, loop)


def _comes_of(value: Value, steps: set[arith.Binary]) -> bool:
    if isinstance(value, Op) and isinstance(value, arith.MakeComplex | fir.NoReassoc | fir.Convert):
        return any(_comes_of(operand, steps) for operand in value.operands())
    return value in steps
