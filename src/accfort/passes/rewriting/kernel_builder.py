"""Moves an op into a kernel of its own, whose arguments are what the op used from outside."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from accfort.ir.analysis import memory
from accfort.ir.analysis.constructs import variable_of
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, arith, fir
from accfort.ir.types import TOKEN, Ref, is_descriptor_storage, is_simple


def outline(
    region: acc.ComputeRegion,
    clauses: list[acc.Replica],
    name: str,
    caller: Builder,
    by_value: Callable[[Value], bool],
) -> tuple[fir.Function, list[Value]]:
    """The kernel, and the values to launch it with, which `caller` computes.

    The ops given must belong to no region. Descriptors, and the scalars that `by_value`
    picks, are read once, by the caller.
    """
    kernel = fir.Function(name, "kernel", private=True, location=region.location)
    Builder(kernel.body).move(*clauses, region)
    prologue = Builder.at_start(kernel.body, region.location)
    _sink_cheap_values(kernel.body, prologue)

    writes = memory.Writes(kernel.body)
    outside = {value: kernel.body.users_of(value) for value in kernel.body.live_ins()}
    alone = memory.unaliased([v for v in outside if memory.is_address(v)], kernel.body)
    arguments: list[Value] = []
    replacements: dict[Value, Value] = {}
    for value, users in outside.items():
        variable = variable_of(value)
        is_optional = variable is not None and variable.optional
        is_read_here = is_descriptor_storage(value.type) or by_value(value)
        if is_descriptor_storage(value.type) and _is_assigned(value, users) and not by_value(value):
            is_read_here = _is_host(caller)
        arguments.append(caller.load(value, nullable=True) if is_read_here else value)
        inner: Value = kernel.body.add_argument(arguments[-1].type)
        if memory.is_address(inner):
            inner = _declare(prologue, inner, value)
        if not is_read_here and _is_constant_scalar(value, writes):
            inner, is_read_here = prologue.load(inner, nullable=is_optional), True
        if is_read_here:
            inner = _forward(prologue, inner, value, users, replacements)
        replacements[value] = inner
    kernel.body.replace_uses(replacements)
    pairs = enumerate(zip(outside, arguments, strict=True))
    kernel.noalias = tuple(n for n, (v, given) in pairs if v in alone and memory.is_address(given))
    return kernel, arguments


def _is_host(caller: Builder) -> bool:
    """A pointer that a kernel assigns is private to it, as the host cannot use its target."""
    owner = caller.region.owner
    holders = owner.self_and_ancestors() if owner else ()
    return any(isinstance(op, fir.Function) and op.role == "site" for op in holders)


def _is_assigned(variable: Value, users: list[Op]) -> bool:
    """A reduction changes the data behind a descriptor, and not the descriptor."""
    others = (user for user in users if not isinstance(user, acc.Reduction))
    touched = (access for user in others for access in memory.accesses_of(user))
    return any(access.writes and access.address is variable for access in touched)


def _is_constant_scalar(value: Value, writes: memory.Writes) -> bool:
    is_scalar = isinstance(value.type, Ref) and is_simple(value.type.target)
    return is_scalar and isinstance(value, acc.MapInfo) and not writes.may_change(value)


def _sink_cheap_values(body: Region, prologue: Builder) -> None:
    """Constants, and the ops that only describe a clause, are repeated and not passed."""
    copies: dict[Value, Value] = {}

    def sink(value: Value) -> None:
        if value in copies or body.contains(value) or not isinstance(value, Op):
            return
        if isinstance(value, arith.Constant | fir.AddressOf | fir.Null) or value.type == TOKEN:
            for operand in value.operands():
                sink(operand)
            prologue.move(value.clone(copies))

    for value in body.live_ins():
        sink(value)
    body.replace_uses(copies)


def _declare(prologue: Builder, argument: Value, original: Value) -> Value:
    """Keeps what is known of the variable for the passes that work on the kernel."""
    variable = variable_of(memory.root_of(original))
    if variable is None:
        return argument
    fields = {f.name: getattr(variable, f.name) for f in fir.Variable.FIELDS}
    return prologue.add(replace(fir.Declare(memory=argument, type=argument.type), **fields))


def _forward(
    prologue: Builder,
    held: Value,
    variable: Value,
    users: list[Op],
    replacements: dict[Value, Value],
) -> Value:
    """The kernel's copy of a value read outside. If nothing assigns it, loads use the value."""
    copy = prologue.add(fir.Alloca(constant=not _is_assigned(variable, users), type=variable.type))
    prologue.store(held, copy)
    if copy.constant:
        replacements.update({user: held for user in users if isinstance(user, fir.Load)})
    return copy
