"""Which pointer and allocatable components a region may go through."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from accfort.ir import fir, types
from accfort.ir.analysis import memory
from accfort.ir.core import Region, Value
from accfort.ir.types import Box, Holder, Record, Type

Member = tuple[Record, str]


def used_members(region: Region, bodies: Mapping[str, Region]) -> set[Member]:
    """With those of its callees. One whose body is not here may use any allocatable it is given."""
    found: set[Member] = set()
    pending, called = [region], set[str]()
    while pending:
        body = pending.pop()
        uses = body.uses()
        for op in body.walk():
            if isinstance(op, fir.Coordinate) and types.is_descriptor_storage(op.type):
                record = types.element_type(op.record.type)
                if isinstance(record, Record):
                    if not all(isinstance(user, fir.Store) for user in uses.get(op, ())):
                        found.add((record, op.field))
            elif isinstance(op, fir.Call) and op.callee not in bodies:
                for argument in op.arguments:
                    found.update(_allocatables(argument.type, set()))
            elif isinstance(op, fir.Call) and op.callee not in called:
                called.add(op.callee)
                pending.append(bodies[op.callee])
    return found


def assigned_pointers(region: Region, bodies: Mapping[str, Region]) -> set[Member]:
    """The pointer components that it or its callees may assign, outside their own records."""
    found: set[Member] = set()
    pending, called = [region], set[str]()
    while pending:
        for op in pending.pop().walk():
            changed = [op.address] if isinstance(op, fir.Store) else []
            if isinstance(op, fir.Call):
                changed = [op.arguments[position] for position in op.writes]
                if op.callee in bodies and op.callee not in called:
                    called.add(op.callee)
                    pending.append(bodies[op.callee])
            for address in changed:
                if isinstance(address, fir.Coordinate) and _is_pointer(address.type):
                    record = types.element_type(address.record.type)
                    if isinstance(record, Record) and not _is_in_own_record(address):
                        found.add((record, address.field))
    return found


def _is_pointer(type: Type) -> bool:
    box = types.box_of(type)
    return types.is_descriptor_storage(type) and box is not None and box.holder is Holder.POINTER


def _is_in_own_record(address: Value) -> bool:
    chain = memory.derivation(address)
    return memory.is_own_memory(chain[0]) and not any(isinstance(op, fir.Load) for op in chain)


def on_the_way(ends: set[Member], used: set[Member]) -> set[Member]:
    """The `ends`, and those of `used` through which one of them is reached."""
    found = set(ends)
    while more := {
        (record, name)
        for record, name in used - found
        if any(reachable(dict(record.fields)[name], found))
    }:
        found |= more
    return found


def _allocatables(type: Type, seen: set[Record]) -> Iterator[Member]:
    record = types.element_type(type)
    if not isinstance(record, Record) or record in seen:
        return
    seen.add(record)
    for name, part in record.fields:
        if isinstance(part, Box) and part.holder is Holder.HEAP:
            yield record, name
        if isinstance(part, Record | types.Array) or (
            isinstance(part, Box) and part.holder is Holder.HEAP
        ):
            yield from _allocatables(part, seen)


def reachable(type: Type, used: set[Member], seen: set[Record] | None = None) -> Iterator[Member]:
    """The components on the way from data of the type to each used one, that one included."""
    record, seen = types.element_type(type), set() if seen is None else seen
    if not isinstance(record, Record) or record in seen:
        return
    seen.add(record)
    for name, part in record.fields:
        if _leads_to(record, name, part, used):
            yield record, name
            yield from reachable(part, used, seen)


def _leads_to(record: Record, name: str, part: Type, used: set[Member]) -> bool:
    if isinstance(part, Box):
        return (record, name) in used
    inner = types.element_type(part) if isinstance(part, Record | types.Array) else None
    return isinstance(inner, Record) and any(_leads_to(inner, *own, used) for own in inner.fields)
