"""Questions about loops and their subscripts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cache

from accfort.ir.analysis import memory
from accfort.ir.analysis.values import Numbering
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, arith, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import Integer, is_contiguous

# A loop this short is unrolled, so that the loop around it can be vectorized.
_MOST_TRIPS_UNROLLED = 8
_MOST_OPS_UNROLLED = 2000
_ENDLESS = float("inf")


def constant_trips(loop: fir.DoLoop) -> int | None:
    lower, upper, step = (constant_of(value) for value in (loop.lower, loop.upper, loop.step))
    if lower is None or upper is None or not step:
        return None
    return max((upper - lower + step) // step, 0)


def unrolled_size(op: Op) -> float:
    if not op.REGIONS:
        return 1
    trips = constant_trips(op) if isinstance(op, fir.DoLoop) else None
    if isinstance(op, fir.DoLoop | fir.Forever):
        if trips is None or not (trips <= _MOST_TRIPS_UNROLLED or getattr(op, "unrolled", False)):
            return _ENDLESS
    inner = sum(unrolled_size(o) for region in op.regions() for o in region.ops)
    return 1 + inner if trips is None else max(trips, 1) * inner


def is_unrolled(loop: Op) -> bool:
    return isinstance(loop, fir.DoLoop) and (
        loop.unrolled or unrolled_size(loop) <= _MOST_OPS_UNROLLED
    )


def has_lasting_loop(op: Op) -> bool:
    """Whether it is, or holds, a loop that will not be unrolled."""
    if not op.REGIONS:
        return False
    if isinstance(op, fir.DoLoop | fir.Forever):
        return not is_unrolled(op)
    return any(has_lasting_loop(inner) for region in op.regions() for inner in region.ops)


def slope(value: Value, index: Value, varying: set[Value]) -> int | None:
    """How much an integer grows with the index, if that is constant."""

    @cache
    def of(part: Value) -> int | None:
        if part is index or part not in varying:
            return int(part is index)
        if isinstance(part, fir.Convert) and isinstance(part.operand.type, Integer):
            return of(part.operand)
        if isinstance(part, arith.Binary) and part.mnemonic in ("arith.addi", "arith.subi"):
            if (left := of(part.left)) is not None and (right := of(part.right)) is not None:
                return left + right if part.mnemonic == "arith.addi" else left - right
        return None

    return of(value)


def is_stride_one(element: fir.ArrayCoor, index: Value, varying: set[Value]) -> bool:
    first, *others = element.indices
    return varying.isdisjoint([element.array, *others]) and slope(first, index, varying) == 1


def terms(subscript: Value) -> list[Value]:
    """The values that it is computed from by plain arithmetic."""
    seen, found = {subscript}, [subscript]
    for value in found:
        if isinstance(value, arith.Binary | fir.Convert):
            found += (new := [v for v in dict.fromkeys(value.operands()) if v not in seen])
            seen.update(new)
    return [value for value in found if not isinstance(value, arith.Binary | fir.Convert)]


def shift(subscript: Value) -> int:
    """The constant that is added to a variable in it."""
    if isinstance(subscript, fir.Convert):
        return shift(subscript.operand)
    if isinstance(subscript, arith.Binary) and subscript.mnemonic in ("arith.addi", "arith.subi"):
        sign = 1 if subscript.mnemonic == "arith.addi" else -1
        return shift(subscript.left) + sign * (constant_of(subscript.right) or 0)
    return 0


def stride_one_counts(loop: acc.Loop) -> Counter[Value]:
    """For each index, how many accesses have it in their first subscript."""
    counts: Counter[Value] = Counter()
    for element in loop.body.all(fir.ArrayCoor):
        if not memory.is_private_memory(memory.root_of(element)):
            counts.update(terms(element.indices[0]))
    return counts


def put_stride_one_innermost(loop: acc.Loop) -> None:
    counts, indices = stride_one_counts(loop), loop.body.arguments
    best = max(reversed(range(len(indices))), key=lambda position: counts[indices[position]])
    for values in (loop.lowers, loop.uppers, loop.steps):
        values.append(values.pop(best))
    indices.append(indices.pop(best))


def may_deal_anew(function: fir.Function) -> bool:
    """Whether its gang loop is the only one. Others may count on meeting the same iterations."""
    return function.role == "kernel" and sum(op.gang for op in function.body.all(acc.Loop)) == 1


def is_left_early(loop: fir.DoLoop | fir.Forever | acc.Loop) -> bool:
    inner_labels = {label.name for label in loop.body.all(fir.Label)}
    return any(goto.label not in inner_labels for goto in loop.body.all(fir.Goto))


def has_unit_stride(array: Value) -> bool:
    while isinstance(array, fir.Declare | fir.Rebox) and not is_contiguous(array.type):
        if isinstance(array, fir.Rebox) and array.unit_stride:
            return True
        array = array.memory if isinstance(array, fir.Declare) else array.array
    return is_contiguous(array.type)


def spelling(value: Value, is_steady: Callable[[fir.Load], bool]) -> Hashable:
    """Equal for values that are computed in the same way, from loads that read the same."""
    numbering = Numbering(lambda load: load if is_steady(load) else None)
    numbering.of(value)
    return tuple(numbering.expressions)
