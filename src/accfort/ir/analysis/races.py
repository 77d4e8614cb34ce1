"""Updates that are sure to race, though the user has called their loop independent."""

from __future__ import annotations

from collections.abc import Iterator

from accfort.ir.analysis import memory
from accfort.ir.analysis.subscripts import Subscripts
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, fir


def updated_by_all(loop: acc.Loop) -> Iterator[Value]:
    """The shared variables with a part, as in `s(j) = s(j) + a(i, j)`, that an index does not move.

    An update under a condition counts only if that is a mask, which depends on data that the index
    picks. A test of the index may pick one iteration, and a switch may be off.
    """
    yield from records_handed_on(loop)
    replicas = set(loop.replicas())
    stores = [
        store
        for store in loop.body.all(fir.Store)
        if (root := memory.root_of(store.address)) is not store.address
        and root not in replicas
        and not loop.body.contains(root)
        and not _is_plainly_moved(store.address, loop)
    ]
    subscripts = Subscripts(loop) if stores else None
    for store in stores:
        assert subscripts is not None
        number = subscripts.numbering.of
        unmoved = set(subscripts.indices) - subscripts.inputs(store.address)
        loads = (load for load in _sources(store.value) if isinstance(load, fir.Load))
        if unmoved and any(number(load.address) == number(store.address) for load in loads):
            jumps = (
                op
                for op in loop.body.all(fir.Goto)
                if subscripts.order[op] < subscripts.order[store]
            )
            guards = {
                op
                for guarded in (store, *jumps)
                for op in guarded.ancestors()
                if op in subscripts.order
            }
            conditions = (op.condition for op in guards if isinstance(op, fir.If))
            if all(_is_mask(condition, unmoved, subscripts) for condition in conditions):
                yield memory.root_of(store.address)


def _is_mask(condition: Value, indices: set[Value], subscripts: Subscripts) -> bool:
    tested = _sources(condition)
    stored = (subscripts.source(load) for load in tested if isinstance(load, fir.Load))
    tested = tested.union(*(_sources(value) for value in stored if value is not None))
    return indices.isdisjoint(tested) and not indices.isdisjoint(subscripts.inputs(condition))


def records_handed_on(loop: acc.Loop) -> Iterator[Value]:
    """The variables that it reads first and then assigns whole, as in `u = u + v`."""
    copied = {copy.destination for copy in loop.body.all(fir.Copy)} - set(loop.replicas())
    waiting = {r for r in copied if memory.root_of(r) is r and not loop.body.contains(r)}
    for access in memory.accesses(loop.body) if waiting else ():
        if (root := memory.root_of(access.address)) in waiting:
            waiting.remove(root)
            if not access.writes:
                yield root


def _is_plainly_moved(address: Value, loop: acc.Loop) -> bool:
    return _sources(address).issuperset(loop.body.arguments)


def _sources(value: Value) -> set[Value]:
    """The values that it is computed from without reading memory."""
    seen, found = {value}, [value]
    for source in found:
        if isinstance(source, Op) and source.PURE:
            found += (new := [operand for operand in source.operands() if operand not in seen])
            seen.update(new)
    return seen
