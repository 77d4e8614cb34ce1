"""Keeps the data of a `cache` directive in shared memory, where a whole gang or worker uses it.

    acc.cache varPtr(%a) bounds(...) ; ... fir.array_coor %a ...

becomes a copy by all lanes, and reads of that copy. Elsewhere the directive is a hint that the
GPU's own cache already follows.

This is legal for a read that cannot be reached without passing the directive, if nothing in the
directive's scope may change the array or its descriptor. The section must have a constant size.
Each read tests its subscripts, and goes to the array for what was not copied.
"""

from __future__ import annotations

import math
from itertools import takewhile

from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, arith, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I1, I64
from accfort.passes.context import PassContext
from accfort.passes.gpu.teams import Team, Threads

_Terms = dict[Value | None, int]


def run(module: fir.Module, context: PassContext) -> None:
    largest = context.gpu.shared_bytes // 3
    for threads in Threads.of_all(module, context.gpu):
        for hint in threads.function.body.all(acc.Cache):
            extents = _extents(hint)
            element = types.element_type(hint.type)
            is_shared = threads.at(hint) is not Team.VECTOR and types.is_simple(element)
            if (
                extents
                and is_shared
                and math.prod(extents) * context.layout.size(element) <= largest
            ):
                if _copy(hint, extents):
                    context.report.remark(
                        hint.location, f"on a GPU: '{hint.name}' is in shared memory"
                    )
            hint.erase()


def _linear(value: Value, known: dict[Value, _Terms]) -> _Terms:
    """The factor of each term. That of None is the constant."""
    if value in known:
        return known[value]
    terms: _Terms = {value.address if isinstance(value, fir.Load) else value: 1}
    if (number := constant_of(value)) is not None:
        terms = {None: number}
    elif isinstance(value, fir.Convert) and isinstance(value.operand.type, types.Integer):
        terms = _linear(value.operand, known)
    elif isinstance(value, arith.Binary) and value.mnemonic in ("arith.addi", "arith.subi"):
        left, right = _linear(value.left, known), _linear(value.right, known)
        sign = 1 if value.mnemonic == "arith.addi" else -1
        terms = {term: left.get(term, 0) + sign * right.get(term, 0) for term in {*left, *right}}
    return known.setdefault(value, terms)


def _extents(hint: acc.Cache) -> list[int] | None:
    """As for `a(i-1:i+8)`, whose bounds vary together."""
    extents = []
    for bound in hint.bounds:
        assert isinstance(bound, acc.Bounds)
        count = bound.extent
        if isinstance(count, arith.Binary) and count.mnemonic == "arith.maxsi":
            count = count.left
        terms = {term: factor for term, factor in _linear(count, {}).items() if factor}
        if bound.step or set(terms) != {None} or terms[None] < 1:
            return None
        extents.append(terms[None])
    return extents


def _is_same_array(value: Value, variable: Value) -> bool:
    return value is variable or (isinstance(value, fir.Load) and value.address is variable)


def _dominated(hint: acc.Cache, scope: Region) -> list[Op]:
    """The ops after it, up to the next label, by which a jump may pass over it."""
    ops = scope.walk()
    jumps_over = any(isinstance(op, fir.Goto) for op in ops[: ops.index(hint)])
    return list(
        takewhile(
            lambda op: not (jumps_over and isinstance(op, fir.Label) and op.parent is scope),
            ops[ops.index(hint) :],
        )
    )


def _copy(hint: acc.Cache, extents: list[int]) -> bool:
    scope = hint.parent
    assert scope is not None
    if memory.Writes(scope).may_change(hint.var_ptr):
        return False
    reads = [
        op
        for op in _dominated(hint, scope)
        if isinstance(op, fir.Load)
        and isinstance(op.address, fir.ArrayCoor)
        and _is_same_array(op.address.array, hint.var_ptr)
    ]
    builder = Builder.before(hint)
    array = builder.data(hint.var_ptr)
    starts = [bound.lowerbound for bound in hint.bounds if isinstance(bound, acc.Bounds)]
    sizes = [builder.constant(extent) for extent in extents]
    tile = builder.array(types.element_type(hint.type), sizes)
    wholes = builder.extents(array)
    loop = acc.Loop(
        vector=True,
        mode="independent",
        lowers=[builder.constant(0) for _ in extents],
        uppers=[builder.constant(extent - 1) for extent in reversed(extents)],
        steps=[builder.constant(1) for _ in extents],
        body=Region([I64] * len(extents)),
    )
    with builder.inside(builder.add(loop).body):
        offsets: list[Value] = [*reversed(loop.body.arguments)]
        indices = [builder.plus(*pair) for pair in zip(starts, offsets, strict=True)]
        with builder.when(_within(builder, indices, wholes)):  # a halo may pass the array's edge
            builder.store(
                builder.load(builder.element(array, indices)), builder.element(tile, offsets)
            )
    for read in reads:
        assert isinstance(read.address, fir.ArrayCoor)
        here = Builder.before(read)
        offsets = [here.minus(*pair) for pair in zip(read.address.indices, starts, strict=True)]
        is_held = here.both(
            _within(here, offsets, sizes), _within(here, read.address.indices, wholes)
        )
        read.address = here.select(is_held, here.element(tile, offsets), read.address)
    return True


def _within(builder: Builder, indices: list[Value], extents: list[Value]) -> Value:
    inside = builder.constant(1, I1)
    for index, extent in zip(indices, extents, strict=True):
        inside = builder.both(inside, builder.compare("ult", index, extent))
    return inside
