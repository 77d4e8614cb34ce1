"""Joins neighbouring parallel loops of a `kernels` construct, so that data is fetched once.

    acc.loop gang (i) { a(i) = ... } ; acc.loop gang (i) { ... = a(i) }

becomes `acc.loop gang (i) { a(i) = ... ; ... = a(i) }`. They must have the same bounds, and the
joined loop must be provably independent at each level. Atomic updates count as writes in that
proof, since all of the first loop's must come before any of the second's.
"""

from __future__ import annotations

from collections.abc import Hashable

from accfort.ir.analysis import dependence, loops, memory
from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir
from accfort.machine.description import Cpu
from accfort.passes.context import PassContext

_MOST_OPS = 600  # each loop that joins has all that came before proved again


def run(module: fir.Module, context: PassContext) -> None:
    for region in module.body.all(acc.ComputeRegion):
        if region.construct == "kernels":
            _fuse_in(region.body, memory.Writes(region.body), context)


def _fuse_in(region: Region, writes: memory.Writes, context: PassContext) -> None:
    previous: acc.Loop | None = None
    for op in list(region.ops):
        if isinstance(op, acc.Loop) and op.gang:
            joined = previous and _joined(previous, op, writes, context.cpu)
            if previous and joined:
                context.report.remark(op.location, "loop is fused with the one before it")
                _replace(previous, op, joined)
            previous = joined or op
        elif not (op.PURE or isinstance(op, acc.Private) or _is_steady(op, writes)):
            previous = None
            for inner in op.regions():
                _fuse_in(inner, writes, context)


def _is_steady(op: Value, writes: memory.Writes) -> bool:
    return isinstance(op, fir.Load) and not writes.may_change_load(op)


def _shape(loop: acc.Loop, writes: memory.Writes) -> Hashable | None:
    """That of a nest with only plain statements and private variables in it."""
    if loop.reductions or loop.firstprivates or loop.gang_num or loop.gang_static or loop.gang_dim:
        return None
    controls = [*loop.lowers, *loop.uppers, *loop.steps]
    bounds = tuple(
        loops.spelling(value, lambda load: _is_steady(load, writes)) for value in controls
    )
    if (inner := _inner(loop, writes)) is not None:
        return (shape := _shape(inner, writes)) and (bounds, shape)
    is_plain = not loop.body.all(acc.Loop) and not any(map(loops.has_lasting_loop, loop.body.ops))
    is_plain = is_plain and not loop.body.all(fir.Label) and not loop.body.all(fir.Call)
    return bounds if is_plain and loop.mode == "independent" else None


def _inner(loop: acc.Loop, writes: memory.Writes) -> acc.Loop | None:
    *before, last = loop.body.ops or [loop]
    is_tight = all(
        op.PURE or isinstance(op, acc.Private) or _is_steady(op, writes) for op in before
    )
    return (
        last
        if isinstance(last, acc.Loop)
        and last is not loop
        and is_tight
        and loop.mode == "independent"
        else None
    )


def _append(first: acc.Loop, second: acc.Loop, writes: memory.Writes) -> list[acc.Loop]:
    """Moves the second's statements into the first, level by level, and gives the levels."""
    inners = _inner(first, writes), _inner(second, writes)
    second.body.replace_uses(dict(zip(second.body.arguments, first.body.arguments, strict=True)))
    first.privates += second.privates
    if inners[0] is None or inners[1] is None:
        Builder(first.body).move(*second.body.take_ops())
        return [first]
    Builder.before(inners[0]).move(*second.body.take_ops()[:-1])
    return [first, *_append(inners[0], inners[1], writes)]


def _joined(first: acc.Loop, second: acc.Loop, writes: memory.Writes, cpu: Cpu) -> acc.Loop | None:
    shape = _shape(first, writes)
    if shape is None or shape != _shape(second, writes):
        return None
    arrays = {memory.root_of(op) for loop in (first, second) for op in loop.body.all(fir.ArrayCoor)}
    if len(arrays) > cpu.prefetch_streams or len(first.body.walk()) > _MOST_OPS:
        return None
    joined = first.clone({})
    joined.parent = first.parent  # so that the analysis can tell what is around it
    levels = _append(joined, second.clone({}), writes)
    private = [clause for level in levels for clause in level.privates]
    obstacles = (dependence.obstacle(level, private, atomics_commute=False) for level in levels)
    return None if any(obstacles) else joined


def _replace(first: acc.Loop, second: acc.Loop, joined: acc.Loop) -> None:
    Builder.before(second).move(joined)
    first.erase()
    second.erase()
