"""Fixes what the host supplies to each directive, before the CPU's and the GPU's passes part.

    acc.parallel deviceClauses(%gpu) numGangs(%n)

gains `hostOperands(%n, …)`. One call from the host serves both forms of a site, though
`device_type` may leave each with no use for some of the operands.
"""

from __future__ import annotations

from accfort.ir.core import Op
from accfort.ir.dialects import acc, fir
from accfort.passes.context import PassContext


def run(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "host"):
        order = {op: position for position, op in enumerate(function.body.walk())}
        for directive in function.body.all(acc.Directive):
            found: set[Op] = set()
            pending: list[Op] = [directive]
            while pending:
                op = pending.pop()
                inner = op.body.live_ins() if isinstance(op, acc.Compute) else ()
                for value in [*op.operands(), *inner]:
                    if isinstance(value, Op) and value not in found:
                        found.add(value)
                        pending.append(value)
            supplied = (op for op in found if isinstance(op, fir.HostVariable | fir.HostValue))
            directive.host_operands = [*sorted(supplied, key=order.__getitem__)]
