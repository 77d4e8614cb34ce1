"""Finds the floating-point sums and products that a loop carries from iteration to iteration."""

from __future__ import annotations

from collections.abc import Iterator

from accfort.ir.analysis import lanes, memory
from accfort.ir.analysis.reductions import accumulating_steps
from accfort.ir.core import Op, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.types import Complex, Float

ROUNDED_STEPS = ("arith.addf", "arith.subf", "arith.mulf")


def carried_sums(loop: fir.DoLoop) -> Iterator[tuple[Value, list[arith.Binary]]]:
    """Each variable that the loop only accumulates into, at fixed places, with the steps."""
    stores: dict[Value, list[fir.Store]] = {}
    for store in loop.body.all(fir.Store):
        if isinstance(store.value.type, Float | Complex):
            if not lanes.private_root(store.address, loop):
                stores.setdefault(memory.root_of(store.address), []).append(store)
    varying = lanes.varying_values(loop) if stores else set()
    for root, updates in stores.items():
        if varying.isdisjoint(store.address for store in updates):
            steps = accumulating_steps(root, loop.body)
            if all(_comes_of(store.value, steps) for store in updates):
                yield root, steps


def _comes_of(value: Value, steps: list[arith.Binary]) -> bool:
    if isinstance(value, Op) and isinstance(value, arith.MakeComplex | fir.NoReassoc | fir.Convert):
        return any(_comes_of(operand, steps) for operand in value.operands())
    return value in steps
