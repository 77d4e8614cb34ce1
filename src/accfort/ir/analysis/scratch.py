"""Where the iterations of `do concurrent` may use the same memory as scratch space.

Fortran promises only that the iterations can run in any order: what one reads, it has either
defined itself, or no other defines (Fortran 2018, 11.1.7.5). They can run at once unless one
writes a place and then reads it, while another writes it too.
"""

from __future__ import annotations

from collections.abc import Iterator

from accfort.ir import fir
from accfort.ir.analysis import memory
from accfort.ir.analysis.constructs import variable_of
from accfort.ir.analysis.dependence import Dependences, Use
from accfort.ir.core import Op


def clashes(analysis: Dependences) -> Iterator[tuple[Use, Use]]:
    """The pairs of writes that must not meet in different iterations, and may."""
    shared = analysis.loop.shared
    uses = [
        use
        for use in analysis.uses
        if not ((variable := variable_of(use.root)) and variable.uniq_name in shared)
    ]
    reads: dict[tuple[memory.Place, ...], list[Use]] = {}
    for use in uses:
        if use.access.reads:
            reads.setdefault(tuple(use.places), []).append(use)
    writes = [use for use in uses if use.access.writes]
    read_back = []
    for write in writes:
        groups = (g for found, g in reads.items() if memory.any_overlap(found, write.places))
        if _may_be_read_back(analysis, write, [read for group in groups for read in group]):
            read_back.append(write)
    return analysis.conflicts(analysis.distinct(read_back), analysis.distinct(writes))


def _may_be_read_back(analysis: Dependences, write: Use, reads: list[Use]) -> bool:
    subscripts, op, address = analysis.subscripts, write.access.op, write.access.address
    if not subscripts.inputs(address).issuperset(subscripts.indices):
        return bool(reads)  # as in a sum, which Fortran forbids there, but programs have
    number = subscripts.numbering.of
    loads = (read.access.op for read in reads if isinstance(read.access.op, fir.Load))
    if isinstance(op, fir.Store) and any(
        number(load.operands()[0]) == number(address) and subscripts.dominates(load, op)
        for load in loads
    ):
        return False  # it is read first, so no other iteration may write it
    first = _repeated_with(analysis, op)
    has_jumps = bool(subscripts.labels) and _jumps_back(analysis)
    return any(has_jumps or subscripts.order[read.access.op] >= first for read in reads)


def _repeated_with(analysis: Dependences, op: Op) -> int:
    """The position of the first op that may run after this one, in the same iteration."""
    order = analysis.subscripts.order
    around = (o for o in op.ancestors() if o in order and not isinstance(o, fir.If | fir.Scope))
    return min(order[own] for own in (op, *around))


def _jumps_back(analysis: Dependences) -> bool:
    passed: set[str] = set()
    for op in analysis.subscripts.order:
        if isinstance(op, fir.Label):
            passed.add(op.name)
        elif isinstance(op, fir.Goto) and op.label in passed:
            return True
    return False
