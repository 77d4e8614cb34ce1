"""Applies the clauses that follow the `device_type` naming our target, and drops the others.

    %n = acc.device_clauses numGangs(%c80) deviceType(nvidia)
    %m = acc.device_clauses numGangs(%c4) deviceType(multicore)
    acc.parallel deviceClauses(%n, %m) numGangs(%c1)

becomes `acc.parallel numGangs(%c4)`. A device-specific clause replaces the default one of the same
name, and other default clauses still apply (OpenACC 2.4).
"""

from __future__ import annotations

from accfort.ir.dialects import acc, fir
from accfort.passes.context import PassContext

# The fields that one clause sets, or that clauses which exclude one another do.
_CLAUSES = (
    ("async_only", "async_"),
    ("wait_only", "wait", "wait_devnum"),
    ("num_gangs",),
    ("num_workers",),
    ("vector_length",),
    ("gang", "gang_num", "gang_dim", "gang_static"),
    ("worker", "worker_num"),
    ("vector", "vector_num"),
    ("tile",),
    ("collapse", "force"),
    ("mode",),
)


def run(module: fir.Module, context: PassContext) -> None:
    for op in module.body.all(acc.Tunable):
        offered = [c for c in op.device_clauses if isinstance(c, acc.DeviceClauses)]
        op.device_clauses = []
        matches = (c for name in context.device_types for c in offered if name in c.device_type)
        if (chosen := next(matches, None)) is not None:
            _apply(chosen, op)
        for group in offered:
            group.erase()


def _apply(chosen: acc.DeviceClauses, op: acc.Tunable) -> None:
    if isinstance(op, acc.Loop):
        if chosen.mode == "seq":
            op.gang = op.worker = op.vector = False
        elif op.mode == "seq" and (chosen.gang or chosen.worker or chosen.vector):
            op.mode = None
    for fields in _CLAUSES:
        if any(getattr(chosen, name) for name in fields):
            for name in fields:
                setattr(op, name, getattr(chosen, name))
