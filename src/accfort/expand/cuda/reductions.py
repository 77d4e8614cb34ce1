"""`sum`, `maxval` and `minval` of a device array, as functions that are added to the file."""

from __future__ import annotations

from accfort.expand.cuda.reads import Reads
from accfort.expand.cuda.steps import colons
from accfort.expand.operands import lookup, operand_of
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.symbols import Category
from accfort.fortran.statements.host_places import is_masked
from accfort.fortran.syntax.nodes import Node

# Each one's value for no elements, and how it takes in one more.
_RULES = {
    "sum": ("0", "accumulator + {}"),
    "maxval": ("-huge(accumulator)", "max(accumulator, {})"),
    "minval": ("huge(accumulator)", "min(accumulator, {})"),
}
_LARGEST_KIND = 8
_SHARED_LOOPS = 3


def function_for(intrinsic: str, array: Node, reads: Reads, *, has_stream: bool) -> str | None:
    """None if the host is to compute it."""
    additions = reads.steps.additions
    # With cudafor, a managed array is reduced there too, and so after the kernels that write it.
    is_managed = reads.memory(array) == "managed" and not additions.unit.is_pure
    is_managed = is_managed and not is_masked(reads.place)
    is_managed = is_managed and lookup(reads.scope, "cudasuccess") is not None
    if intrinsic not in _RULES or not (is_managed or reads.is_on_device(array)):
        return None
    operand = operand_of(array, array.text.string, reads.place)
    type, rank = operand.type, operand.rank
    if type.category not in kinds.NUMERIC or type.kind > _LARGEST_KIND or not rank:
        return None
    if operand.has_vector or operand.is_spread or reads.in_specification:
        return None
    category = type.category.name.lower()
    name = f"accfort_{additions.file.identity}_{intrinsic}_{category}{type.kind}_{rank}"
    name += "s" * has_stream
    spec = f"{category}({type.kind})"
    heading = [
        f"function {name}(array{', stream' * has_stream})",
        f"{spec}, device :: array{colons(rank)}",
        *["integer(8), value :: stream"] * has_stream,
        f"{spec} :: {name}",
    ]
    start, update = _RULES[intrinsic]
    if intrinsic == "maxval" and type.category is Category.INTEGER:
        start += " - 1"
    numbers = range(1, rank + 1)
    additions.specifications[name] = ["interface", *heading, "end function", "end interface"]
    additions.file.procedures[name] = [
        *heading,
        f"{spec} :: accumulator",
        *(f"integer(8) :: i{n}, n{n}" for n in numbers),
        *(f"n{n} = size(array, {n}, 8)" for n in numbers),
        f"accumulator = {start}",
        f"!$cuf kernel do({min(rank, _SHARED_LOOPS)}) <<<*, *{', stream=stream' * has_stream}>>>",
        *(f"do i{n} = 1, n{n}" for n in reversed(numbers)),
        "accumulator = " + update.format(f"array({', '.join(f'i{n}' for n in numbers)})"),
        *["end do"] * rank,
        f"{name} = accumulator",
        "end function",
    ]
    return name
