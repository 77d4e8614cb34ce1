"""What differs among the iterations of a loop, were they the lanes of a vector."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from accfort.ir import types
from accfort.ir.analysis import loops, memory
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import fir
from accfort.ir.dialects.arith import constant_of


def varying_values(loop: fir.DoLoop) -> set[Value]:
    """Those that may differ between iterations, or must be had in their turn within one."""
    varying: set[Value] = {loop.body.arguments[0]}
    ops, writes = loop.body.walk(), memory.Writes(loop.body)

    def is_steady(op: Op) -> bool:
        if not isinstance(op, fir.Load):
            return op.PURE
        if private_root(op.address, loop) is not None:
            return False
        return not writes.may_change_load(op)

    for op in ops:
        # Each lane's variable is at the same place in that lane's memory.
        if not isinstance(op, fir.Alloca) and not (
            is_steady(op) and varying.isdisjoint(op.operands())
        ):
            varying.add(op)
    return varying


def direct_root(address: Value) -> Value | None:
    """The variable that the address is in. None if a descriptor leads there, from that variable."""
    chain = memory.derivation(address)
    return None if any(isinstance(step, fir.Load) for step in chain[1:]) else chain[0]


def private_root(address: Value, loop: fir.DoLoop) -> fir.Alloca | None:
    """The variable that the address is in, if that is private to an iteration."""
    root = direct_root(address)
    return root if isinstance(root, fir.Alloca) and loop.body.contains(root) else None


def innermost_loops(region: Region) -> list[fir.DoLoop]:
    """Those that LLVM may vectorize."""
    return [
        loop
        for loop in region.all(fir.DoLoop)
        if not loop.cold
        and not loops.is_unrolled(loop)
        and not any(map(loops.has_lasting_loop, loop.body.ops))
    ]


class Scattered(NamedTuple):
    is_masked: bool
    is_indirect: bool  # its lanes are not even equally far apart


def scattered_accesses(loop: fir.DoLoop) -> Iterator[Scattered]:
    """The loads and stores whose lanes are not adjacent."""
    if _is_plainly_adjacent(loop):
        return
    index, varying, has_left = loop.body.arguments[0], varying_values(loop), False
    for op in loop.body.walk():
        has_left = has_left or isinstance(op, fir.Goto)
        if not isinstance(op, fir.Load | fir.Store) or op.address not in varying:
            continue
        element = op.address
        while isinstance(element, fir.Offset):  # a lane's copy or a buffer; both are in order
            element = element.address
        is_adjacent = element not in varying or (
            isinstance(element, fir.ArrayCoor)
            and constant_of(loop.step) == 1
            and loops.is_stride_one(element, index, varying)
        )
        if not is_adjacent:
            holders = takewhile(lambda holder: holder is not loop, op.ancestors())
            subscripts = element.indices if isinstance(element, fir.ArrayCoor) else []
            yield Scattered(
                is_masked=has_left or any(isinstance(holder, fir.If) for holder in holders),
                is_indirect=any(loops.slope(s, index, varying) is None for s in subscripts),
            )


def _is_plainly_adjacent(loop: fir.DoLoop) -> bool:
    """Most loops can be told so at a fraction of the cost of finding what varies in them."""
    index = loop.body.arguments[0]
    moving: set[Value] = {index}
    for op in loop.body.walk():
        if isinstance(op, fir.ArrayCoor):
            if not moving.isdisjoint(op.operands()) and not loops.is_stride_one(op, index, moving):
                return False
        elif memory.is_address(op) and not moving.isdisjoint(op.operands()):
            return False
        elif op.type != types.VOID and not isinstance(op, fir.Alloca):
            if not op.PURE or not moving.isdisjoint(op.operands()):
                moving.add(op)
    return constant_of(loop.step) == 1
