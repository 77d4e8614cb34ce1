"""Questions about constructs and the variables in their clauses."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from accfort.ir import types
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import Box, Type


class TypeCategory(Enum):
    SCALAR = "scalar"
    ARRAY = "array"
    COMPOSITE = "composite"
    NONSCALAR = "nonscalar"
    UNCATEGORIZED = "uncategorized"


def type_category(type: Type) -> TypeCategory:
    """A reference answers for its target. What is nonscalar maps like an array."""
    data, box = types.data_type(type), types.box_of(type)
    if isinstance(data, types.Array):
        return TypeCategory.ARRAY
    if isinstance(data, types.Record):
        return TypeCategory.COMPOSITE
    if isinstance(data, types.Character) or (box and box.holder is not types.Holder.VIEW):
        return TypeCategory.NONSCALAR
    return TypeCategory.SCALAR if types.is_simple(data) else TypeCategory.UNCATEGORIZED


def enclosing_compute(region: Region) -> acc.Compute | None:
    """The nearest parallel, serial or kernels around a region; a data construct is not one."""
    holders = region.owner.self_and_ancestors() if region.owner else ()
    return next((op for op in holders if isinstance(op, acc.Compute)), None)


def enclosing_function(op: Op) -> fir.Function:
    return next(holder for holder in op.ancestors() if isinstance(holder, fir.Function))


def data_users(value: Value, region: Region) -> Iterator[Op]:
    """The ops in the region that use a variable, or a box of it, for more than its shape."""
    for user in region.users_of(value):
        if isinstance(user, fir.Load | fir.Rebox | fir.Declare) and isinstance(user.type, Box):
            yield from data_users(user, region)
        elif not isinstance(user, fir.BoxDimension | fir.ElementSize | fir.IsPresent):
            yield user


def used_only_by_private(value: Value, region: Region) -> bool:
    """Asking for its shape is no use, since the bounds of a clause's section do that too."""
    return all(isinstance(user, acc.Private) for user in data_users(value, region))


def used_only_by_reduction(value: Value, region: Region) -> bool:
    return all(isinstance(user, acc.Reduction) for user in data_users(value, region))


def visible_default(op: Op) -> str | None:
    """The nearest default clause; a data construct's reaches the regions in it (OpenACC 2.6.2)."""
    holders = (o for o in op.self_and_ancestors() if isinstance(o, acc.Compute | acc.Data))
    return next((o.default for o in holders if o.default), None)


def variable_of(value: Value) -> fir.Variable | None:
    """The user's variable that a value is, or is a mapped or private copy of."""
    while isinstance(value, acc.Entry | acc.MapInfo):
        value = value.var_ptr
    return value if isinstance(value, fir.Variable) else None


def is_open_ended(clause: acc.Entry) -> bool:
    """Whether only the clause's section can tell where its array ends."""
    variable, last = variable_of(clause), clause.bounds[-1] if clause.bounds else None
    is_overrun = isinstance(last, acc.Bounds) and constant_of(last.source_extent) == -1
    return is_overrun or (variable is not None and variable.assumed_size)


def is_pointer_itself(clause: acc.Replica) -> bool:
    """Whether the clause copies only a pointer, and not the pointer's target."""
    box = types.box_of(clause.type)
    is_pointer = box is not None and box.holder is types.Holder.POINTER
    return is_pointer and not isinstance(clause, acc.Reduction) and not clause.bounds


def name_of(value: Value) -> str:
    named = variable_of(value) or value
    if isinstance(named, fir.AddressOf) and named.name.startswith("saved."):
        return named.name.rpartition(".")[2]
    return named.name if isinstance(named, fir.Variable | fir.Alloca) and named.name else "data"


def visible_data_clause(op: Op, variable: fir.Variable) -> tuple[acc.Data, acc.Entry] | None:
    """The innermost clause on an enclosing data construct that names the variable."""
    for holder in op.ancestors():
        if isinstance(holder, acc.Data):
            for entry in holder.data_operands:
                named = variable_of(entry)
                if isinstance(entry, acc.Entry) and named and named.uniq_name == variable.uniq_name:
                    return holder, entry
    return None


def routines(module: fir.Module) -> dict[str, acc.Routine]:
    return {op.function: op for op in module.body.ops if isinstance(op, acc.Routine)}


def directly_nested_loops(region: Region) -> list[acc.Loop]:
    found: list[acc.Loop] = []
    for op in region.ops:
        if isinstance(op, acc.Loop):
            found.append(op)
        else:
            for inner in op.regions():
                found += directly_nested_loops(inner)
    return found


def has_many_gangs(launch: acc.Launch | None) -> bool:
    if launch is None:
        return False
    return bool(launch.automatic) or any(constant_of(count) != 1 for count in launch.num_gangs)
