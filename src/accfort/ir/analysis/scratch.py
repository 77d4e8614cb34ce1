"""Where the iterations of `do concurrent` may use the same memory as scratch space.

Fortran promises only that the iterations can run in any order: what one reads, it has either
defined itself, or no other defines (Fortran 2018, 11.1.7.5). They can run at once unless one
writes a place and then reads it, while another writes it too.
"""

from __future__ import annotations

from collections.abc import Iterator

from accfort.ir.analysis import memory
from accfort.ir.analysis.constructs import variable_of
from accfort.ir.analysis.dependence import Dependences, Use
from accfort.ir.core import Op
from accfort.ir.dialects import fir


def clashes(analysis: Dependences) -> Iterator[tuple[Use, Use]]:
    """The pairs of writes that must not meet in different iterations, and may."""
    shared = analysis.loop.shared
    uses = [
        use
        for use in analysis.uses
        if not ((variable := variable_of(use.root)) and variable.uniq_name in shared)
    ]
    subscripts, reads = analysis.subscripts, [use for use in uses if use.access.reads]
    number, has_jumps = subscripts.numbering.of, _jumps_back(analysis)
    last_reads = {place: subscripts.order[use.access.op] for use in reads for place in use.places}
    index = memory.PlaceIndex(last_reads.items())
    loads: dict[int, list[Op]] = {}
    for use in reads:
        if isinstance(use.access.op, fir.Load):
            loads.setdefault(number(use.access.address), []).append(use.access.op)

    def may_be_read_back(write: Use) -> bool:
        op, address = write.access.op, write.access.address
        if (last := max(index.near(write.places), default=None)) is None:
            return False
        if not subscripts.inputs(address).issuperset(subscripts.indices):
            return True  # as in a sum, which Fortran forbids there, but programs have
        earlier = loads.get(number(address), []) if isinstance(op, fir.Store) else []
        if any(subscripts.dominates(load, op) for load in earlier):
            return False  # it is read first, so no other iteration may write it
        return has_jumps or last >= _repeated_with(analysis, op)

    writes = [use for use in uses if use.access.writes]
    return analysis.conflicts([*filter(may_be_read_back, writes)], writes)


def _repeated_with(analysis: Dependences, op: Op) -> int:
    """The position of the first op that may run after this one, in the same iteration."""
    order = analysis.subscripts.order
    around = (o for o in op.ancestors() if o in order and not isinstance(o, fir.If | fir.Scope))
    return min(order[repeated] for repeated in (op, *around))


def _jumps_back(analysis: Dependences) -> bool:
    passed: set[str] = set()
    for op in analysis.subscripts.order:
        if isinstance(op, fir.Label):
            passed.add(op.name)
        elif isinstance(op, fir.Goto) and op.label in passed:
            return True
    return False
