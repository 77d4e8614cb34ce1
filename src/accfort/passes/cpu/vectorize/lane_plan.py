"""Whether an outer loop's iterations can be made the lanes.

They can if all of these hold:

- Each op is arithmetic, a plain access, control flow that goes forward, or a stop.
- The size of each private array can be had before the loop, so that their memory can be bounded.
- No address of private memory is stored or chosen among, so that each lane's can be moved.
- At most one bound of an inner loop differs among the lanes.
- Nothing that splits the body comes between a reduction variable's load and its store.
"""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.analysis import loops, memory
from accfort.ir.analysis.lanes import private_root
from accfort.ir.analysis.liveness import is_scalar_variable
from accfort.ir.analysis.reductions import is_updated_at_once
from accfort.ir.core import Op, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.dialects.arith import constant_of
from accfort.passes.rewriting.invariants import Invariants

_MEMORY = (fir.Alloca, fir.Load, fir.Store, fir.Copy)
_CONTROL = (fir.If, fir.Result, fir.DoLoop, fir.Forever, fir.Scope, fir.Label, fir.Goto)


def obstacle(loop: fir.DoLoop, varying: set[Value]) -> str | None:
    ops = loop.body.walk()
    labels, passed = {op.name for op in ops if isinstance(op, fir.Label)}, set[str]()
    for op in ops:
        stops = isinstance(op, fir.RuntimeCall) and op.name in ("fail", "stop")
        if not (op.PURE or stops or isinstance(op, _MEMORY + _CONTROL)):
            return "it has a call, an atomic access or output"
        if isinstance(op, fir.Label):
            passed.add(op.name)
        if isinstance(op, fir.Goto) and (op.label in passed or op.label not in labels):
            return "it branches backwards"
        if _shares_private_address(op, loop):
            return "a pointer or a packed copy leads to its private data"
        if loops.has_lasting_loop(op) if isinstance(op, fir.If | fir.DoLoop) else False:
            if isinstance(op, fir.If) and op.type != types.VOID:
                return "an expression in it needs a loop"
            if isinstance(op, fir.DoLoop) and not varying.isdisjoint(op.operands()):
                # Lanes go through the levels of all together, which must mostly be the same.
                if {op.lower, op.upper} <= varying or constant_of(op.step) not in (1, -1):
                    return "the bounds of an inner loop vary"
    counts = [op.count for op in ops if isinstance(op, fir.Alloca) and op.count]
    counts = [count for count in counts if loop.body.contains(count) and not constant_of(count)]
    if counts and not all(map(Invariants(loop, varying).is_safe, counts)):
        return "the size of a private array varies"
    return (
        None
        if _reductions_stay_whole(loop)
        else "an update of a reduction spans a loop or a branch"
    )


def _reductions_stay_whole(loop: fir.DoLoop) -> bool:
    """If all lanes read an accumulator before any stored it, only the last term would count."""
    written = {access.address for access in memory.accesses(loop.body) if access.writes}
    accumulators = [at for at in written if is_scalar_variable(at) and not loop.body.contains(at)]
    return all(is_updated_at_once(a, loop.body.users_of(a)) for a in accumulators)


def _shares_private_address(op: Op, loop: fir.DoLoop) -> bool:
    if not isinstance(op, fir.Store | arith.Select | fir.Result | fir.Convert):
        return False
    if isinstance(op, fir.Convert) and memory.is_address(op):
        return False
    kept = [op.value] if isinstance(op, fir.Store) else op.operands()
    return any(memory.is_address(value) and private_root(value, loop) for value in kept)
