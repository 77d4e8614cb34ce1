"""Drops branches that are never taken, and unused ops that have no effect."""

from __future__ import annotations

from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import VOID
from accfort.passes.context import PassContext


def run(module: fir.Module, context: PassContext) -> None:
    sweep(module.body)


def sweep(region: Region) -> None:
    """Of a region whose values nothing outside it uses."""
    _sweep(region, set())


def _sweep(region: Region, used: set[Value]) -> None:
    kept = []
    for op in reversed(region.ops):
        if op in used or not (op.PURE or isinstance(op, fir.Load | fir.Alloca | acc.MapInfo)):
            kept.append(op)
            used.update(op.operands())
            if isinstance(op, fir.If) and op.type == VOID and constant_of(op.condition) == 0:
                op.then.take_ops()
            for inner in op.regions():
                _sweep(inner, used)
        elif isinstance(op, fir.HostVariable | fir.HostValue) and _is_site(region):
            kept.append(op)  # it holds a place among the host operands
    region.ops = kept[::-1]


def _is_site(region: Region) -> bool:
    return isinstance(region.owner, fir.Function) and region.owner.role == "site"
