"""Stops a kernel that goes past the copy of a dummy array that was declared too short.

Before `h(*)`, programs wrote `h(1)` for a dummy of any size, and many still do. A clause that names
all of `h` can only copy what is declared, which is right for a program that means it. So

    %p = acc.firstprivate varPtr(%h) ; ... fir.array_coor %p, %i

gains a test of %i, whose failure names the remedy. Under a data clause, the test applies only if
the device lacks what follows the declared elements.
"""

from __future__ import annotations

from accfort.abi.layout import Layout
from accfort.advice import advice_at
from accfort.ir import types
from accfort.ir.analysis import constructs
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import BYTES, I1, I8, I32, Array
from accfort.passes.context import PassContext

_MESSAGE = (
    "the size of '{0}' is not known: a subscript goes past its declared bounds, and its copy ends "
    "there; "
)


def run(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "host", "routine"):
        for clause in filter(_may_be_short, function.body.all(acc.Entry)):
            _check(clause, clause.users(), module, context.layout)


def _may_be_short(clause: acc.Entry) -> bool:
    variable = constructs.variable_of(clause)
    if variable is None or not variable.nominal_size or clause.bounds:
        return False
    if isinstance(clause, acc.Replica):
        return True
    # A last bound of 2 or 3 is mostly meant, as for time levels, and a test would slow the loop.
    extents = types.static_extents(clause.type)
    is_usual = extents[-1] == 1 or extents == (2,)
    is_mapped = isinstance(clause, acc.Copyin | acc.Create | acc.Present)
    return is_usual and is_mapped and not variable.declared


def _check(clause: acc.Entry, users: list[Op], module: fir.Module, layout: Layout) -> None:
    parts = [op for op in users if isinstance(op, fir.ArrayCoor | fir.Slice) and _doubts(op)]
    is_short = _is_short(clause, users, layout) if parts else None
    if is_short is None:
        return
    text = _message(clause, module)
    for part in parts:
        builder = Builder.before(part)
        with builder.when(is_short), builder.when(_goes_past(part, builder)):
            zero = builder.constant(0)
            message = builder.add(fir.AddressOf(text.name, type=BYTES))
            builder.add(fir.RuntimeCall("fail", [message, zero, zero, zero]))


def _doubts(part: fir.ArrayCoor | fir.Slice) -> list[tuple[int, int]]:
    """The dimensions, with their extents, that it may go past: the last, and any of extent 1."""
    extents = types.static_extents(part.array.type)
    starts = part.indices if isinstance(part, fir.ArrayCoor) else part.starts
    return [
        (dimension, extent)
        for dimension, extent in enumerate(extents)
        if extent is not None
        and (extent == 1 or dimension == len(extents) - 1)
        and (
            dimension in getattr(part, "kept", ())
            or constant_of(starts[dimension]) not in range(extent)
        )
    ]


def _goes_past(part: fir.ArrayCoor | fir.Slice, builder: Builder) -> Value:
    past = builder.constant(0, I1)
    for dimension, extent in _doubts(part):
        last = (part.indices if isinstance(part, fir.ArrayCoor) else part.starts)[dimension]
        if isinstance(part, fir.Slice) and dimension in part.kept:
            step, count = (
                values[part.kept.index(dimension)] for values in (part.steps, part.extents)
            )
            last = builder.maximum(last, builder.index_at(last, step, builder.minus(count, 1)))
        past = builder.either(past, builder.compare("ge", last, extent))
    for count in part.extents if isinstance(part, fir.Slice) else ():
        past = builder.both(past, builder.compare("gt", count, 0))
    return past


def _is_short(clause: acc.Entry, users: list[Op], layout: Layout) -> Value | None:
    """Whether the copy ends at the declared bounds. None if it is sure not to."""
    if isinstance(clause, acc.Replica):
        return Builder.before(clause).constant(1, I1)
    compute = next((user for user in users if isinstance(user, acc.Compute)), None)
    variable = constructs.variable_of(clause)
    if compute is None or variable is None or compute.self_only:
        return None
    if (found := constructs.visible_data_clause(compute, variable)) and found[1].bounds:
        return None
    builder = Builder.before(clause)
    size = layout.static_size(types.element_type(clause.type))
    element = builder.constant(size) if size is not None else builder.element_size(variable)
    longer = builder.plus(builder.product([element, *builder.extents(variable)]), 1)
    query = fir.RuntimeCall("is_mapped", [builder.address(variable), longer], type=I32)
    is_short = builder.compare("eq", builder.add(query), 0)
    builder = Builder.before(compute)
    if compute.self_:
        is_short = builder.both(is_short, builder.negation(compute.self_))
    return builder.both(is_short, compute.if_) if compute.if_ else is_short


def _message(clause: acc.Entry, module: fir.Module) -> fir.Global:
    others = ":, " * (types.rank_of(clause.type) - 1)
    message = _MESSAGE + advice_at(clause.location).bound_array
    data = message.format(constructs.name_of(clause), others).encode() + b"\0"
    name = f"text.overrun.{len(module.body.ops)}"
    text = fir.Global(name, Array((len(data),), I8), data, constant=True)
    return Builder(module.body, clause.location).add(text)
