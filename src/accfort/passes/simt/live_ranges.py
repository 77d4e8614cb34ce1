"""Gives each unrelated use of a local scalar a variable of its own.

    do i = first, n, stride { A } ; i = blockDim%x / 2 ; do while (i > 0) { gpu.barrier ; B }

The first `i` differs among the threads and the second does not, which the analysis of uniformity
can tell only if they are two variables. Stores that reach a common load stay together.
"""

from __future__ import annotations

from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import fir
from accfort.passes.simt.uniformity import plain_variables


def separate(body: Region) -> None:
    stores: dict[Value, list[fir.Store]] = {}
    variables = plain_variables(body)
    for store in body.all(fir.Store):
        if store.address in variables:
            stores.setdefault(store.address, []).append(store)
    flow = _Flow(body, {variable: group for variable, group in stores.items() if len(group) > 1})
    ranges: dict[Value, list[int]] = {variable: [] for variable in flow.masks}
    for access, bits in flow.reaching.items():
        sets = ranges[access.address]
        joined = bits
        for other in sets:
            joined |= other if other & bits else 0
        sets[:] = [*(other for other in sets if not other & bits), *[joined] * bool(bits)]
    twins: dict[int, Value] = {}
    for access, bits in flow.reaching.items():
        variable = access.address
        assert isinstance(variable, Op)
        for joined in ranges[variable][1:]:
            if joined & bits:
                if joined not in twins:
                    twins[joined] = Builder.after(variable).add(variable.clone({}))
                access.address = twins[joined]


class _Flow:
    """Forward data flow, with a bit for each store."""

    def __init__(self, body: Region, stores: dict[Value, list[fir.Store]]) -> None:
        every = (store for group in stores.values() for store in group)
        self.bits = {store: 1 << number for number, store in enumerate(every)}
        self.masks = {
            variable: sum(self.bits[store] for store in group) for variable, group in stores.items()
        }
        self.reaching: dict[fir.Load | fir.Store, int] = {}  # a store reaches itself
        self.joins: dict[Op | str, int] = {}  # at each loop's head, and each label
        before = None
        while self.joins != before:
            before = dict(self.joins)
            self.visit(body, 0)

    def visit(self, region: Region, state: int) -> int:
        for op in region.ops:
            if isinstance(op, fir.Store) and op in self.bits:
                self.reaching[op] = self.bits[op]
                state = state & ~self.masks[op.address] | self.bits[op]
            elif isinstance(op, fir.Load) and op.address in self.masks:
                self.reaching[op] = state & self.masks[op.address]
            elif isinstance(op, fir.Goto):
                self.joins[op.label] = self.joins.get(op.label, 0) | state
                state = 0
            elif isinstance(op, fir.Label):
                state |= self.joins.get(op.name, 0)
            elif isinstance(op, fir.If):
                state = self.visit(op.then, state) | self.visit(op.otherwise, state)
            elif isinstance(op, fir.Scope):
                state = self.visit(op.body, state)
            else:  # what is in it may run any number of times
                for inner in op.regions():
                    self.joins[op] = self.visit(inner, state | self.joins.get(op, 0))
                    state |= self.joins[op]
        return state
