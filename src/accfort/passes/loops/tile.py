"""Splits a loop nest with a `tile` clause into loops over tiles and loops within one.

    acc.loop gang vector tile(%c32, %c8) (j, i) { B }

becomes

    acc.loop gang (tile j, tile i) { acc.loop vector (j in tile, i in tile) { B } }

The first size is that of the innermost loop (OpenACC 2.9.8). Loops of the nest that no clause
shares out, which only another device type's `collapse` asked for, become plain inner loops.

Legal for an independent nest, whose iterations may go in any order. The loops within a tile count
as the user's vector loops only if the nest has that clause, since otherwise its iterations may take
turns at a work array of their gang.
"""

from __future__ import annotations

from accfort.ir.analysis.constructs import enclosing_function
from accfort.ir.analysis.loops import has_lasting_loop
from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import I64
from accfort.passes.context import PassContext
from accfort.passes.rewriting import private_storage

# Innermost first: a row long enough for whole vectors, and a tile that stays in the first cache.
_DEFAULT_SIZES = (64, 16, 4)


def run_for_cpu(module: fir.Module, context: PassContext) -> None:
    """Sizes that suit a GPU's blocks are too small. A plain nest is tiled later if it gains."""
    for loop in module.body.all(acc.Loop):
        if not loop.tile or context.sanitize:
            continue
        inner = loop.body.walk()
        if not any(isinstance(op, acc.Loop | fir.Call) or has_lasting_loop(op) for op in inner):
            loop.collapse, loop.tile = len(loop.tile), []
        elif 0 < (constant_of(loop.tile[0]) or 0) < _DEFAULT_SIZES[0]:
            loop.tile[0] = Builder.before(loop).constant(_DEFAULT_SIZES[0])
    run(module, context)


def run(module: fir.Module, context: PassContext) -> None:
    for loop in module.body.all(acc.Loop):
        depth = len(loop.lowers) if loop.concurrent else len(loop.tile) or loop.collapse or 1
        if depth < len(loop.lowers):
            _peel(loop, depth)
        if len(loop.tile) == len(loop.lowers) and loop.mode == "independent":
            with private_storage.following_loops(enclosing_function(loop).body):
                split(loop)
        loop.tile = []


def _peel(loop: acc.Loop, depth: int) -> None:
    inner = acc.Loop(
        lowers=loop.lowers[depth:], uppers=loop.uppers[depth:], steps=loop.steps[depth:],
        mode="seq", body=Region(a.type for a in loop.body.arguments[depth:]),
    )  # fmt: skip
    Builder(inner.body).move(*loop.body.take_ops())
    inner.body.replace_uses(
        dict(zip(loop.body.arguments[depth:], inner.body.arguments, strict=True))
    )
    for values in (loop.lowers, loop.uppers, loop.steps, loop.body.arguments):
        del values[depth:]
    Builder(loop.body, loop.location).add(inner)


def split(loop: acc.Loop) -> acc.Loop:
    """Leaves it the loop over tiles, and gives the one within a tile."""
    outside = Builder.before(loop)
    inner = acc.Loop(mode="independent", vector=True, body=loop.body, privates=loop.privates)
    inner.chosen = loop.chosen or not loop.vector
    loop.body, loop.privates, loop.vector = Region([I64] * len(loop.lowers)), [], False
    inside = Builder(loop.body, loop.location)
    tiles: list[Value] = []
    for position, tile in enumerate(loop.body.arguments):
        lower, upper, step = loop.lowers[position], loop.uppers[position], loop.steps[position]
        size = _size(loop, len(loop.lowers) - 1 - position, outside)
        trips = outside.trip_count(lower, upper, step)
        tiles.append(outside.divide(outside.plus(trips, outside.minus(size, 1)), size))
        first = inside.times(tile, size)
        last = inside.minus(inside.minimum(inside.plus(first, size), trips), 1)
        inner.lowers.append(inside.index_at(lower, step, first))
        inner.uppers.append(inside.index_at(lower, step, last))
        inner.steps.append(step)
    loop.lowers = [outside.constant(0) for _ in tiles]
    loop.uppers = [outside.minus(count, 1) for count in tiles]
    loop.steps = [outside.constant(1) for _ in tiles]
    for clause in inner.replicas():
        clause.erase()
        inside.move(clause)
    return inside.add(inner)


def _size(loop: acc.Loop, position: int, builder: Builder) -> Value:
    if constant_of(loop.tile[position]) == acc.ANY:
        return builder.constant(_DEFAULT_SIZES[min(position, len(_DEFAULT_SIZES) - 1)])
    return builder.maximum(builder.convert(loop.tile[position], I64), 1)
