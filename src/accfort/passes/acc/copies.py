"""Makes the memory of private copies, and runs their recipes. Both forms of a kernel do this."""

from __future__ import annotations

import math

from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.constructs import is_pointer_itself, variable_of
from accfort.ir.analysis.liveness import is_scalar_variable
from accfort.ir.builder import Builder
from accfort.ir.core import TARGETS, Op, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I1, I8, I64, Box, Ref
from accfort.passes.acc.recipes import view_type
from accfort.passes.rewriting.private_storage import needs_storage


class Recipes:
    def __init__(self, module: fir.Module) -> None:
        """Takes them out of the module."""
        self.by_name = {op.name: op for op in module.body.ops if isinstance(op, acc.Recipe)}
        module.body.ops = [op for op in module.body.ops if not isinstance(op, acc.Recipe)]

    def apply(self, clause: acc.Replica, part: str, builder: Builder, *variables: Value) -> None:
        region: Region = getattr(self.by_name[clause.recipe or ""], part)
        if not region.ops:
            return
        views = [view(variable, clause, builder) for variable in variables]
        if isinstance(clause, acc.Private) and clause.initial:
            views.append(clause.initial)
        with builder.when(has_data(clause, builder)):
            builder.inline(region, views)

    def private(self, clause: acc.Replica, once: Builder, start: Builder) -> Value:
        if is_scalar_variable(clause) and not types.box_of(clause.type):
            # The store tells the optimizer that no value passes from one iteration to the next.
            zero = start.constant(0, types.data_type(clause.type))
            copy = start.alloca(zero.type, _name_if_target(clause))
            start.store(zero, copy)
            return copy
        copy = allocate(clause, once)
        self.apply(clause, "init", start, copy)
        return copy

    def firstprivate(self, clause: acc.Firstprivate, builder: Builder) -> Value:
        copy = allocate(clause, builder)
        if (
            is_scalar_variable(clause)
            and (value := clause.start or stored_once(clause.var_ptr)) is not None
        ):
            builder.store(value, copy)
        else:
            self.apply(clause, "copy", builder, clause.var_ptr, copy)
        return copy


def _name_if_target(clause: acc.Replica) -> str:
    """To the analysis of memory, no pointer leads to an allocation that has no name."""
    is_target = memory.may_overlap(memory.Place(clause), memory.Place(TARGETS))
    return clause.name if is_target else ""


def has_data(clause: acc.Replica, builder: Builder) -> Value:
    """An absent or unallocated variable has nothing to copy or to reduce."""
    is_plain = isinstance(clause.type, Ref) and not isinstance(clause.type.target, Box)
    variable = variable_of(clause.var_ptr)
    if is_plain and variable is not None and variable.optional:
        return builder.is_present(clause.var_ptr)
    if is_plain or is_pointer_itself(clause):
        return builder.constant(1, I1)
    return builder.is_present(builder.data(clause.var_ptr))


def forwarded(
    clause: acc.Firstprivate, copy: Value, users: list[Op], start: Builder
) -> dict[Value, Value]:
    """A scalar that is only read needs no memory, and later passes can see its value."""
    touched = (access for user in users for access in memory.accesses_of(user))
    derived = any(memory.derived_from(user) is clause for user in users if user.PURE)
    if not is_scalar_variable(clause) or derived or any(access.writes for access in touched):
        return {}
    value = stored_once(clause.var_ptr) or start.load(copy)
    return {user: value for user in users if isinstance(user, fir.Load)}


def differs(one: Value, other: Value, builder: Builder) -> Value:
    """Bit for bit, so that a NaN equals itself."""
    if isinstance(one.type, types.Complex):
        pairs = zip(builder.parts(one), builder.parts(other), strict=True)
        return builder.either(*(differs(a, b, builder) for a, b in pairs))
    if isinstance(one.type, types.Float):
        one, other = (builder.bitcast(v, types.Integer(one.type.bits)) for v in (one, other))
    elif isinstance(one.type, types.Box):
        one, other = (builder.convert(builder.address(v), I64) for v in (one, other))
    return builder.compare("ne", one, other)


def stored_once(temporary: Value) -> Value | None:
    """The value of a temporary that outlining made to hold a kernel's argument."""
    if not isinstance(temporary, fir.Alloca) or not temporary.constant or temporary.parent is None:
        return None
    store = temporary.parent.ops[temporary.parent.ops.index(temporary) + 1]
    return store.value if isinstance(store, fir.Store) and store.address is temporary else None


def storage_of(clause: acc.Replica) -> acc.Privatize | None:
    """None for a copy that lives in registers."""
    if not needs_storage(clause):
        return None
    assert isinstance(clause.storage, acc.Privatize), f"'{clause.name}' has no acc.privatize"
    return clause.storage


def drop_storage(function: fir.Function) -> None:
    """Once all of its copies are made."""
    for storage in function.body.all(acc.Privatize):
        storage.erase()


def allocate(clause: acc.Replica, builder: Builder) -> Value:
    """The clause's storage, as a variable with the type and the lower bounds of the original."""
    type, box, storage = clause.type, types.box_of(clause.type), storage_of(clause)
    if storage is None:
        if box is None:
            return builder.alloca(types.data_type(type), clause.name)
        return builder.temporary(builder.add(fir.Null(type=box)))
    if box is None:
        return builder.convert(_memory(storage, clause.name, builder, is_typed=True), type)
    lowers = builder.dimensions(builder.data(clause.var_ptr), "lower")
    is_typed = not lowers and storage.element_size is None
    room = _memory(storage, _name_if_target(clause), builder, is_typed=is_typed)
    if not is_typed:
        extents, whole = _extents(storage, builder), Box(storage.holds, contiguous=True)
        room = builder.add(fir.Embox(room, extents, [], lowers, storage.element_size, type=whole))
    rebound = builder.rebox(room, box)
    if not isinstance(type, Ref):
        return rebound
    descriptor = builder.add(fir.Alloca(constant=True, type=type))
    builder.store(rebound, descriptor)
    return descriptor


def _extents(storage: acc.Privatize, builder: Builder) -> list[Value]:
    given = iter(storage.extents)
    static = types.static_extents(storage.holds)
    return [next(given) if extent is None else builder.constant(extent) for extent in static]


def _memory(storage: acc.Privatize, name: str, builder: Builder, *, is_typed: bool) -> Value:
    """The address of its first element; with `is_typed`, of the whole, if its type tells all."""
    count, size = storage.count, storage.element_size
    if count is None:
        count = builder.product([*_extents(storage, builder), *([size] if size else [])])
    static = [extent for extent in types.static_extents(storage.holds) if extent is not None]
    if is_typed and not storage.extents and constant_of(count) == math.prod(static):
        return builder.alloca(storage.holds, name)
    unit = I8 if size else types.element_type(storage.holds)
    return builder.add(fir.Alloca(count, name, type=Ref(unit)))


def view(variable: Value, clause: acc.Replica, builder: Builder) -> Value:
    """The part of a variable that the clause names, under the type that its recipe takes."""
    type = view_type(clause)
    if variable.type == type and not clause.bounds:
        return variable
    data = builder.data(variable)
    if not isinstance(type, Box):
        return builder.address(data)
    if bounds := [bound for bound in clause.bounds if isinstance(bound, acc.Bounds)]:
        steps = [bound.step or builder.constant(1) for bound in bounds]
        starts, extents = [b.lowerbound for b in bounds], [b.extent for b in bounds]
        data = builder.slice(data, starts, range(len(bounds)), steps, extents)
    return builder.rebox(data, type)
