"""Makes the memory of private copies, and runs their recipes. Both forms of a kernel do this."""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.constructs import is_open_ended, variable_of
from accfort.ir.analysis.liveness import is_cell
from accfort.ir.builder import Builder
from accfort.ir.core import TARGETS, Op, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import I1, I64, Box, Ref
from accfort.passes.acc.recipes import is_pointer_itself, view_type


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
        if is_cell(clause) and not types.box_of(clause.type):
            # The store tells the optimizer that no value passes from one iteration to the next.
            zero = start.constant(0, types.data_type(clause.type))
            own = start.alloca(zero.type, _name_if_target(clause))
            start.store(zero, own)
            return own
        own = allocate(clause, once)
        self.apply(clause, "init", start, own)
        return own

    def firstprivate(self, clause: acc.Firstprivate, builder: Builder) -> Value:
        own = allocate(clause, builder)
        if is_cell(clause) and (value := clause.start or stored_once(clause.var_ptr)) is not None:
            builder.store(value, own)
        else:
            self.apply(clause, "copy", builder, clause.var_ptr, own)
        return own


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
    clause: acc.Firstprivate, own: Value, users: list[Op], start: Builder
) -> dict[Value, Value]:
    """A scalar that is only read needs no memory, and later passes can see its value."""
    touched = (access for user in users for access in memory.accesses_of(user))
    derived = any(memory.derived_from(user) is clause for user in users if user.PURE)
    if not is_cell(clause) or derived or any(access.writes for access in touched):
        return {}
    value = stored_once(clause.var_ptr) or start.load(own)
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


def stored_once(cell: Value) -> Value | None:
    """The value of a cell that outlining made to hold a kernel's argument."""
    if not isinstance(cell, fir.Alloca) or not cell.constant or cell.parent is None:
        return None
    store = cell.parent.ops[cell.parent.ops.index(cell) + 1]
    return store.value if isinstance(store, fir.Store) and store.address is cell else None


def allocate(clause: acc.Replica, builder: Builder) -> Value:
    """A variable like the clause's, with the same bounds, in new memory."""
    type = clause.type
    box = types.box_of(type)
    if box is None and not is_open_ended(clause):
        assert isinstance(type, Ref)
        return builder.alloca(type.target, clause.name)
    if box is not None and is_pointer_itself(clause):
        return builder.cell(builder.add(fir.Null(type=box)))
    original = builder.data(clause.var_ptr)
    extents = builder.extents(original)
    if clause.bounds and isinstance(last := clause.bounds[-1], acc.Bounds):
        # An assumed size has no last extent, and that of a dummy `h(1)` may be too small.
        end = builder.plus(builder.maximum(last.lowerbound, last.upperbound), 1)
        extents[-1] = builder.maximum(builder.maximum(extents[-1], end), 0)
    size = builder.element_size(original) if types.has_dynamic_size(type) else None
    if box is None:
        room = builder.array(types.element_type(type), extents, name=clause.name)
        return builder.convert(builder.address(room), type)
    lowers = builder.dimensions(original, "lower")
    element, name = types.element_type(type), _name_if_target(clause)
    room = builder.array(element, extents, lowers=lowers, element_size=size, name=name)
    own = builder.rebox(room, box)
    if not isinstance(type, Ref):
        return own
    cell = builder.add(fir.Alloca(constant=True, type=type))
    builder.store(own, cell)
    return cell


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
