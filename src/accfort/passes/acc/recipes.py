"""Gives each private, firstprivate and reduction clause the recipe that builds its copies.

    %r = acc.reduction varPtr(%s) operator(max)

gains `recipe(@reduction_max_ref_f64)`, whose `init` stores the identity and whose `combiner`
takes the larger. Clauses of one kind and type share a recipe. That of an array works on boxes,
so that it serves any shape and any section. A composite is reduced member by member
(OpenACC 2.5.15).

Combining parts in another order is legal because the clause allows it. Each identity leaves any
value as it is, and integer parts wrap, since one may overflow where the whole does not.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from accfort.diagnostics import CompileError
from accfort.ir import types
from accfort.ir.analysis.constructs import is_pointer_itself
from accfort.ir.analysis.memory import root_of
from accfort.ir.analysis.reductions import accumulating_steps
from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, arith, fir
from accfort.ir.types import I1, Array, Box, Ref, Type
from accfort.passes.context import PassContext

_NUMBERS = (types.Integer, types.Float, types.Complex)
_ORDERED = (types.Integer, types.Float)
# The types that each operator takes, and its identity; None is the type's extreme.
_OPERATORS: dict[str, tuple[tuple[type[Type], ...], int | None]] = {
    "add": (_NUMBERS, 0),
    "mul": (_NUMBERS, 1),
    "max": (_ORDERED, None),
    "min": (_ORDERED, None),
    "greater": (_ORDERED, None),
    "less": (_ORDERED, None),
    "iand": ((types.Integer,), -1),
    "ior": ((types.Integer,), 0),
    "ieor": ((types.Integer,), 0),
    "land": ((types.Logical,), 1),
    "lor": ((types.Logical,), 0),
    "eqv": ((types.Logical,), 1),
    "neqv": ((types.Logical,), 0),
}
_BITWISE = {"iand": "andi", "ior": "ori", "ieor": "xori"}
_LOGICAL = {"land": "andi", "lor": "ori", "neqv": "xori"}


def run(module: fir.Module, context: PassContext) -> None:
    known = {op.name for op in module.body.ops if isinstance(op, acc.Recipe)}
    for owner in module.body.all(acc.Replicating):
        for clause in owner.replicas():
            if isinstance(clause, acc.Reduction) and clause.operator in ("max", "min"):
                is_real = isinstance(types.element_type(clause.type), types.Float)
                clause.compares = is_real and not _has_steps(clause, owner.body)
    for clause in module.body.all(acc.Replica):
        type = view_type(clause)
        kind = clause.NAME.removeprefix("acc.")
        words = [kind, getattr(clause, "rule", ""), str(type).replace("!fir.", "")]
        if isinstance(clause, acc.Private) and clause.initial:
            words.append("default")
        clause.recipe = re.sub(r"[^\w.]+", "_", "_".join(filter(None, words))).strip("_")
        if clause.recipe not in known:
            known.add(clause.recipe)
            recipe = acc.Recipe(f"acc.{kind}.recipe", clause.recipe)
            _fill(recipe, clause, type)
            Builder.at_start(module.body, clause.location).add(recipe)


def _has_steps(clause: acc.Reduction, body: Region) -> bool:
    """Whether `max` or `min` updates it, or an inner loop's copy of it."""
    copies: list[Value] = [clause]
    for inner in body.all(acc.Reduction):
        if root_of(inner.var_ptr) in copies:
            copies.append(inner)
    return any(accumulating_steps(copy, body) for copy in copies)


def view_type(clause: acc.Replica) -> Type:
    """The type under which a recipe sees the clause's data."""
    if is_pointer_itself(clause):
        return clause.type
    element, rank = types.element_type(clause.type), types.rank_of(clause.type)
    if rank:
        return Box(Array((None,) * rank, element))
    return Box(element) if types.has_dynamic_size(clause.type) else Ref(element)


@contextmanager
def _elements(
    region: Region, clause: acc.Replica, *views: Type
) -> Iterator[tuple[Builder, list[Value]]]:
    builder = Builder(region, clause.location)
    arguments: list[Value] = [region.add_argument(view) for view in views]
    if not types.rank_of(views[0]) or types.is_descriptor_storage(views[0]):
        yield builder, [a if isinstance(a.type, Ref) else builder.address(a) for a in arguments]
        return
    with builder.loops(builder.extents(arguments[0])) as indices:
        yield (
            builder,
            [builder.element(a, indices) if types.rank_of(a.type) else a for a in arguments],
        )


def _fill(recipe: acc.Recipe, clause: acc.Replica, type: Type) -> None:
    if isinstance(clause, acc.Reduction):
        operator = clause.rule
        with _elements(recipe.init, clause, type) as (builder, addresses):
            each_number(builder, addresses, clause, lambda a: reset(builder, operator, *a))
        with _elements(recipe.combiner, clause, type, type) as (builder, addresses):
            each_number(builder, addresses, clause, lambda a: combine(builder, operator, *a))
    elif isinstance(clause, acc.Firstprivate):
        with _elements(recipe.copy, clause, type, type) as (builder, (source, destination)):
            if types.has_dynamic_size(type):
                size = builder.element_size(recipe.copy.arguments[0])
                builder.add(fir.Copy(source, destination, size))
            elif types.is_simple(types.element_type(type)) or is_pointer_itself(clause):
                builder.store(builder.load(source), destination)
            else:
                builder.add(fir.Copy(source, destination))
    elif isinstance(clause, acc.Private) and clause.initial:
        with _elements(recipe.init, clause, type, clause.initial.type) as (
            builder,
            (copy, default),
        ):
            builder.add(fir.Copy(default, copy))


def each_number(
    builder: Builder,
    addresses: Sequence[Value],
    clause: acc.Reduction,
    act: Callable[[Sequence[Value]], None],
) -> None:
    held = addresses[0].type
    assert isinstance(held, Ref)
    if isinstance(held.target, types.Record):
        for name, _ in held.target.fields:
            each_number(builder, [builder.component(a, name) for a in addresses], clause, act)
    elif isinstance(held.target, Array):
        with builder.loops(builder.extents(addresses[0])) as indices:
            each_number(builder, [builder.element(a, indices) for a in addresses], clause, act)
    elif isinstance(held.target, _OPERATORS[clause.operator][0]):
        act(addresses)
    else:
        raise CompileError(
            clause.location,
            f"this reduction's operator does not apply to every part of '{clause.name}'; "
            "reduce plain variables and assign them to it afterwards",
        )


def reset(builder: Builder, operator: str, address: Value) -> None:
    type = types.data_type(address.type)
    identity: float | None = _OPERATORS[operator][1]
    if identity is None and isinstance(type, types.Integer):
        identity = (1 << (type.bits - 1)) - (operator == "min")  # the least wraps round
    elif identity is None:
        identity = math.inf if operator in ("min", "less") else -math.inf
    builder.store(builder.constant(identity, type), address)


def combine(builder: Builder, operator: str, accumulator: Value, part: Value) -> None:
    a, b = builder.load(accumulator), builder.load(part)
    if isinstance(a.type, types.Logical):
        x, y = builder.convert(a, I1), builder.convert(b, I1)
        bit = (
            builder.compare("eq", x, y)
            if operator == "eqv"
            else builder.binary(_LOGICAL[operator], x, y)
        )
        result = builder.convert(bit, a.type)
    elif isinstance(a.type, types.Complex):
        result = builder.complex_sum(a, b) if operator == "add" else builder.complex_product(a, b)
    elif operator in ("greater", "less"):
        result = builder.select(builder.compare(f"{operator[0]}t", b, a), b, a)
    elif operator in _BITWISE:
        result = builder.binary(_BITWISE[operator], a, b)
    else:
        operations = {
            "add": builder.plus,
            "mul": builder.times,
            "max": builder.maximum,
            "min": builder.minimum,
        }
        result = operations[operator](a, b)
        assert isinstance(result, arith.Binary)
        # Parts may overflow where the whole does not, and one part's NaN must not hide others.
        result.wraps, result.reassoc = isinstance(a.type, types.Integer), operator in ("max", "min")
    builder.store(result, accumulator)
