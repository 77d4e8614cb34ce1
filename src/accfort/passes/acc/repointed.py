"""Sends the host the targets that a compute construct gives to its pointers.

    %p = acc.map_info varPtr(%host_p)
    acc.serial dataOperands(%p) { fir.store %box, %p }

becomes

    %p = acc.map_info varPtr(%host_p)
    %out = acc.map_info varPtr(the bytes of %host_p) mapFlags(repointed)
    acc.serial dataOperands(%p, %out) { fir.store %box, %p ; fir.store %box, %out }

A kernel works on its own copy of a pointer variable, and reads `%out` only after a call that may
assign it. A pointer component is assigned in its record, and the added map lists the components for
the runtime to look at. The runtime turns the device's addresses into the host's.
"""

from __future__ import annotations

from collections.abc import Mapping

from accfort.abi import descriptor
from accfort.advice import advice_at
from accfort.diagnostics import CompileError
from accfort.ir import types
from accfort.ir.analysis import members, memory
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import Character, Ref
from accfort.passes.context import PassContext


def run(module: fir.Module, context: PassContext) -> None:
    bodies = {f.name: f.body for f in fir.functions(module, "routine") if f.body.ops}
    for host in fir.functions(module, "host"):
        for compute in host.body.all(acc.Compute):
            maps = [item for item in compute.data_operands if isinstance(item, acc.MapInfo)]
            by_callees = members.assigned_globals(compute.body, bodies)
            _watch_variables(compute, maps, by_callees)
            if by_callees:
                _watch_declared(compute)
            _watch_components(compute, maps, bodies)


def _watch_variables(compute: acc.Compute, maps: list[acc.MapInfo], by_callees: set[str]) -> None:
    pointers = [
        (item, item.var_ptr)
        for item in maps
        if isinstance(item.var_ptr, fir.HostVariable) and item.var_ptr.guard == "associated"
        if types.is_descriptor_storage(item.type)
    ]
    for item, variable in pointers:
        writers = _writers(compute, item)
        calls = compute.body.all(fir.Call) if variable.uniq_name in by_callees else []
        if not writers and not calls:
            continue
        out = _map_descriptor(compute, variable, [*writers, *calls][0])
        for writer in writers:
            _copy_out(writer, item, out)
        for call in (call for call in calls if call not in writers):
            builder = Builder.after(call)
            builder.store(builder.load(builder.convert(out, item.type)), item)


def _watch_declared(compute: acc.Compute) -> None:
    builder = Builder.before(compute)
    nothing = builder.add(fir.Null(type=Ref(Character(1))))
    flags = ("follow", "repointed")
    watch = acc.MapInfo(
        var_ptr=nothing, size=builder.constant(0), map_flags=flags, type=nothing.type
    )
    compute.data_operands.append(builder.add(watch))


def _writers(compute: acc.Compute, pointer: Value) -> list[Op]:
    users = compute.body.users_of(pointer)
    found: list[Op] = []
    for op in users:
        if isinstance(op, acc.Firstprivate) and op.last and isinstance(compute, acc.Parallel):
            # Each gang has a last value, also one in which no iteration has assigned it.
            found += [writer for writer in _writers(compute, op) if isinstance(writer, fir.Store)]
        elif _assigns(op, pointer) and not _is_scratch(op, users):
            found.append(op)
    return found


def _assigns(op: Op, pointer: Value) -> bool:
    if isinstance(op, acc.Firstprivate):
        return op.last is not None
    is_changed = any(a.writes and a.address is pointer for a in memory.accesses_of(op))
    return is_changed and isinstance(op, fir.Store | fir.Call)


def _is_scratch(writer: Op, users: list[Op]) -> bool:
    """Iterations that run together, and both set and use one pointer, leave it undefined."""
    loops = [op for op in writer.ancestors() if isinstance(op, acc.Loop) and op.levels()]
    readers = [op for op in users if not isinstance(op, fir.Store | acc.Replica | acc.Loop)]
    return any(loop.body.contains(reader) for loop in loops for reader in readers)


def _map_descriptor(compute: acc.Compute, variable: fir.HostVariable, writer: Op) -> acc.MapInfo:
    box = types.box_of(variable.type)
    assert box is not None
    if not variable.real_descriptor:
        raise CompileError(
            writer.location,
            f"the host needs a name for the type of '{variable.name}' to get its new target; "
            f"make the type visible here, or {advice_at(compute.location).privatize_pointer}",
        )
    builder, size = Builder.before(compute), descriptor.size(box)
    raw = builder.convert(variable, Ref(Character(size)))
    name = f"{variable.uniq_name}.association"
    named = fir.Declare(variable.name, name, (name,), memory=raw, type=raw.type)
    if variable.declared:  # routines use these very bytes
        named.storage, named.declared = variable.storage, variable.declared
    builder.add(named)
    out = acc.MapInfo(
        var_ptr=named,
        size=builder.constant(size),
        name=variable.name,
        map_flags=("repointed",),
        type=raw.type,
    )
    compute.data_operands.append(builder.add(out))
    return out


def _copy_out(writer: Op, pointer: acc.MapInfo, out: Value) -> None:
    if isinstance(writer, acc.Replica):  # its loop assigns the last value as it ends
        assert writer.parent is not None
        writer = next(op for op in writer.parent.all(acc.Loop) if writer in op.replicas())
    builder = Builder.after(writer)
    box = writer.value if isinstance(writer, fir.Store) else builder.load(pointer)
    builder.store(box, builder.convert(out, pointer.type))


def _watch_components(
    compute: acc.Compute, maps: list[acc.MapInfo], bodies: Mapping[str, Region]
) -> None:
    records = [
        item
        for item in maps
        if isinstance(types.element_type(item.type), types.Record)
        and not {"private", "devptr"} & {*item.map_flags}
    ]
    assigned = members.assigned_pointers(compute.body, bodies) if records else set()
    if not assigned:
        return
    wanted = members.on_the_way(assigned, members.used_members(compute.body, bodies))
    for item in records:
        if found := list(members.reachable(item.type, wanted)):
            watch = item.clone({})
            watch.var_ptr_ptr = watch.exit_loc = None
            watch.map_flags, watch.unmodified = ("repointed",), False
            watch.members = tuple(f"{record.name}.{name}" for record, name in found)
            watch.location = compute.location
            compute.data_operands.append(Builder.before(compute).add(watch))
