"""Which loops wait for another thread to change memory."""

from __future__ import annotations

from collections.abc import Iterator

from accfort.ir.analysis import memory
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, arith, fir, gpu

POLL = "simt_poll"


def waiting_ops(function: fir.Function) -> set[Op]:
    """Those in its loops that wait for another thread without the help of a callee."""
    return {op for ops, _ in uncounted_loops(function) if waits(ops, set()) for op in ops}


def is_poll(op: Op) -> bool:
    return isinstance(op, fir.RuntimeCall) and op.name == POLL


def watches(op: Op) -> bool:
    """Whether it lets a thread see what another has just written. Taking a ticket does not."""
    if isinstance(op, acc.AtomicCapture):
        new = op.body.ops[-1].operands()[0]
        if isinstance(new, arith.Binary) and new.mnemonic in ("arith.addi", "arith.subi"):
            return not arith.constant_of(new.right)
        return True
    return isinstance(op, acc.AtomicRead | gpu.Fence)


def uncounted_loops(function: fir.Function) -> Iterator[tuple[list[Op], Op]]:
    """The ops of each loop that has no count, and the last that a trip does."""
    ops = function.body.walk()
    order = {op: position for position, op in enumerate(ops)}
    for op in ops:
        if isinstance(op, fir.Forever) and op.body.ops:
            yield op.body.walk(), op.body.ops[-1]
        elif isinstance(op, fir.Goto) and (label := fir.label_of(op)) and order[label] < order[op]:
            yield ops[order[label] : order[op] + 1], op


def waits(ops: list[Op], watchers: set[str]) -> bool:
    """Whether the way out of the loop depends on what other threads write."""
    inside, has_fence = set(ops), any(isinstance(op, gpu.Fence) for op in ops)
    seen: set[Value] = set()  # such values, the variables that hold them, and the branches on them

    def is_seen(op: Op) -> bool:
        if isinstance(op, fir.Load):
            root = memory.root_of(op.address)
            held = root.memory if isinstance(root, fir.Declare) else root
            if has_fence and not isinstance(held, fir.Alloca):
                return True
        return (
            watches(op)
            or (isinstance(op, fir.Call) and op.callee in watchers)
            or not seen.isdisjoint(op.operands())
            or any(isinstance(o, fir.Result) and o in seen for r in op.regions() for o in r.ops)
            or any(o in seen and isinstance(o, fir.If) for o in op.ancestors() if o in inside)
        )

    known = -1
    while known != (known := len(seen)):
        for op in filter(is_seen, ops):
            seen.add(op)
            seen.update(memory.root_of(a.address) for a in memory.accesses_of(op) if a.writes)
    return any(
        isinstance(op, fir.Goto)
        and op in seen
        and (op is ops[-1] or fir.label_of(op) not in inside)
        for op in ops
    )
