"""Makes the `acc.privatize` of a clause, and keeps its levels true when loops change theirs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from accfort.ir import types
from accfort.ir.analysis.constructs import is_open_ended, is_pointer_itself
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc
from accfort.ir.dialects.arith import constant_of
from accfort.passes.rewriting.hoisting import Hoister


def needs_storage(clause: acc.Replica) -> bool:
    """A number, a logical or a pointer lives in registers."""
    is_simple = isinstance(clause.type, types.Ref) and types.is_simple(clause.type.target)
    return not is_simple and not is_pointer_itself(clause)


def levels_at(owner: Op) -> tuple[str, ...]:
    """Those that have a copy each: the levels of the clause's loop and of the loops around it."""
    loops = (op for op in owner.self_and_ancestors() if isinstance(op, acc.Loop))
    used = {"gang", *(level for loop in loops for level in loop.levels())}
    return tuple(level for level in acc.LEVELS if level in used)


def section_ends(clause: acc.Replica) -> list[Value]:
    """The ends of the section's last dimension, if they may lie past the array's last extent.

    An assumed size has no last extent, and that of a dummy `h(1)` or `h(n)` may be too small.
    """
    last = clause.bounds[-1] if clause.bounds else None
    if not isinstance(last, acc.Bounds):
        return []
    is_fixed = types.static_extents(clause.type)[-1] is not None and not is_open_ended(clause)
    return [] if is_fixed else [last.lowerbound, last.upperbound]


def reserve(clause: acc.Replica, like: Value, levels: tuple[str, ...], builder: Builder) -> None:
    """Gives the clause storage with the shape of `like`, if it needs any."""
    if not needs_storage(clause):
        return
    static, ends = list(types.static_extents(clause.type)), section_ends(clause)
    has_dynamic_size = types.has_dynamic_size(clause.type)
    data = builder.data(like, nullable=True) if None in static or has_dynamic_size else like
    extents = [builder.dimension(data, d, "extent") for d, n in enumerate(static) if n is None]
    if ends:
        declared = extents.pop() if static[-1] is None else static[-1]
        end = builder.maximum(builder.maximum(declared, builder.plus(builder.maximum(*ends), 1)), 0)
        static[-1] = constant_of(end)
        extents += [end] if static[-1] is None else []
    storage = acc.Privatize(
        types.shaped(tuple(static), types.element_type(clause.type)),
        extents,
        builder.element_size(data) if has_dynamic_size else None,
        levels=levels,
        name=clause.name,
        type=types.TOKEN,
    )
    clause.storage = builder.add(storage)


def hoisted(clause: acc.Reduction, hoister: Hoister) -> acc.Reduction | None:
    """The clause for a whole gang, at the hoister's place, if it means the same variable there."""
    if not hoister.hoist_all([clause.var_ptr, *clause.bounds]):
        return None
    storage = clause.storage and hoister.hoist(clause.storage)
    early = clause.clone(dict(hoister.copies))
    if isinstance(storage, acc.Privatize):
        _set_levels(early, storage, ("gang",), hoister.builder)
    else:
        reserve(early, early.var_ptr, ("gang",), hoister.builder)
    return early


def _set_levels(
    clause: acc.Replica, storage: acc.Privatize, levels: tuple[str, ...], builder: Builder
) -> None:
    """In a new op, since a clause that was copied shares the old one."""
    changed = storage.clone({})
    changed.levels = levels
    clause.storage = builder.add(changed)


def _levels_of_clauses(region: Region) -> dict[acc.Replica, tuple[str, ...]]:
    owners = region.all(acc.Replicating)
    return {c: levels_at(owner) for owner in owners for c in owner.replicas() if c.storage}


@contextmanager
def following_loops(region: Region) -> Iterator[None]:
    """Around a rewrite that changes loops' levels or moves clauses: their storage follows."""
    before = _levels_of_clauses(region)
    yield
    for clause, levels in _levels_of_clauses(region).items() if before else ():
        if levels != before.get(clause) and isinstance(clause.storage, acc.Privatize):
            _set_levels(clause, clause.storage, levels, Builder.after(clause.storage))
