"""Which pointer and allocatable components a region may go through."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import fir
from accfort.ir.types import Box, Holder, Record, Type

Member = tuple[Record, str]


def used_members(region: Region, bodies: Mapping[str, Region]) -> set[Member]:
    """With those of its callees. One whose body is not here may use any allocatable it is given."""
    found: set[Member] = set()
    pending, called = [region], set[str]()
    while pending:
        body = pending.pop()
        for op in body.walk():
            if isinstance(op, fir.Coordinate) and types.is_descriptor_storage(op.type):
                record = types.element_type(op.record.type)
                if isinstance(record, Record):
                    if not all(isinstance(user, fir.Store) for user in op.users()):
                        found.add((record, op.field))
            elif isinstance(op, fir.Call) and op.callee not in bodies:
                for argument in op.arguments:
                    found.update(_allocatables(argument.type, set()))
            elif isinstance(op, fir.Call) and op.callee not in called:
                called.add(op.callee)
                pending.append(bodies[op.callee])
    return found


def unseen_pointers(region: Region, bodies: Mapping[str, Region]) -> set[Member]:
    """The descriptors in all that is given to a callee whose body is not here."""
    pending = [
        argument.type
        for op in _with_callees(region, bodies)
        if isinstance(op, fir.Call) and op.callee not in bodies
        for argument in op.arguments
    ]
    found: set[Member] = set()
    seen: set[Record] = set()
    while pending:
        record = types.element_type(pending.pop())
        if isinstance(record, Record) and record not in seen:
            seen.add(record)
            for name, part in record.fields:
                is_string = types.element_type(part) == types.Character(None)
                if isinstance(part, Box) and not is_string:
                    found.add((record, name))
                pending.append(part)
    return found


def _with_callees(region: Region, bodies: Mapping[str, Region]) -> Iterator[Op]:
    pending, called = [region], set[str]()
    while pending:
        for op in pending.pop().walk():
            yield op
            if isinstance(op, fir.Call) and op.callee in bodies and op.callee not in called:
                called.add(op.callee)
                pending.append(bodies[op.callee])


def assigned_pointers(region: Region, bodies: Mapping[str, Region]) -> set[Member]:
    """The pointer components that the region or its callees may assign, in shared records."""
    found: set[Member] = set()
    for op in _with_callees(region, bodies):
        if isinstance(op, fir.Copy) and not _is_in_private_record(op.destination):
            found.update(_pointers_within(op.destination.type))
        for address in _assigned_by(op):
            if isinstance(address, fir.Coordinate) and _is_pointer(address.type):
                record = types.element_type(address.record.type)
                if isinstance(record, Record) and not _is_in_private_record(address):
                    found.add((record, address.field))
    return found


def assigned_globals(region: Region, bodies: Mapping[str, Region]) -> set[str]:
    """The unique names of the pointers in a `declare` that its callees may assign."""
    return {
        address.uniq_name
        for op in _with_callees(region, bodies)
        for address in _assigned_by(op)
        if isinstance(address, fir.Declare) and address.declared and _is_pointer(address.type)
        if isinstance(address.memory, fir.AddressOf)
    }


def _assigned_by(op: Op) -> list[Value]:
    if isinstance(op, fir.Call):
        return [op.arguments[position] for position in op.writes]
    return [op.address] if isinstance(op, fir.Store) else []


def _pointers_within(type: Type) -> Iterator[Member]:
    record = types.element_type(type)
    for name, part in record.fields if isinstance(record, Record) else ():
        assert isinstance(record, Record)
        if not isinstance(part, Box):
            yield from _pointers_within(part)
        elif part.holder is Holder.POINTER:
            yield record, name


def _is_pointer(type: Type) -> bool:
    box = types.box_of(type)
    return types.is_descriptor_storage(type) and box is not None and box.holder is Holder.POINTER


def _is_in_private_record(address: Value) -> bool:
    chain = memory.derivation(address)
    return memory.is_private_memory(chain[0]) and not any(map(memory.follows_pointer, chain))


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
    return isinstance(inner, Record) and any(
        _leads_to(inner, *field, used) for field in inner.fields
    )
