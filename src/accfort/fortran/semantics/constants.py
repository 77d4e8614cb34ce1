"""Making constants, and applying a function to their elements."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from accfort.diagnostics import CompileError, Location
from accfort.fortran.semantics.arithmetic import UNFOLDABLE
from accfort.fortran.semantics.expressions import Constant, Expr, Scalar
from accfort.fortran.semantics.kinds import character_type, constant_length
from accfort.fortran.semantics.symbols import Category, Type
from accfort.fortran.source.text import NO_TEXT, Text

MAX_ELEMENTS = 4_000_000  # of one constant; the characters of a string count as elements


@dataclass(frozen=True)
class Boz(Constant):
    """A bit pattern, which takes its type from where it is used."""


def make_constant(
    elements: Iterable[Scalar], type: Type, extents: Sequence[int] = (), text: Text = NO_TEXT
) -> Constant:
    """A scalar, or an array whose lower bounds are 1."""
    values = tuple(elements)
    if values and isinstance(values[0], str) and constant_length(type) != len(values[0]):
        type = character_type(type.kind, len(values[0]))
    rank = len(extents)
    return Constant(values, tuple(extents), (1,) * rank, type=type, rank=rank, text=text)


def integer_value(expr: Expr | None) -> int | None:
    """The value, if it is a scalar integer constant."""
    if isinstance(expr, Constant) and not expr.rank and expr.type.category is Category.INTEGER:
        assert isinstance(expr.value, int)
        return expr.value
    return None


def integer_values(expr: Expr | None) -> list[int] | None:
    """The elements, if it is an integer constant of any rank."""
    if isinstance(expr, Constant) and expr.type.category is Category.INTEGER:
        return [value for value in expr.elements if isinstance(value, int)]
    return None


def check_size(count: int, location: Location) -> None:
    if count > MAX_ELEMENTS:
        raise CompileError(
            location,
            f"this constant has more than {MAX_ELEMENTS:,} elements; compute it at run time",
        )


def map_elements(
    function: Callable[..., Any], operands: Sequence[Constant | None], type: Type, text: Text
) -> Constant | None:
    """The function of corresponding elements, or None if any of them cannot be folded."""
    shapes = {operand.extents for operand in operands if operand is not None and operand.rank}
    if len(shapes) > 1:
        listed = " and ".join(str(list(shape)) for shape in sorted(shapes))
        raise CompileError(text.location, f"the shapes {listed} do not conform")
    extents = shapes.pop() if shapes else ()
    count = math.prod(extents)
    check_size(count * (constant_length(type) or 1), text.location)
    columns = [
        operand.elements
        if operand is not None and operand.rank
        else itertools.repeat(operand.value if operand else None, count)
        for operand in operands
    ]
    try:
        return make_constant(map(function, *columns), type, extents, text)
    except UNFOLDABLE:
        return None


def offsets(positions: Sequence[Sequence[int]], extents: Sequence[int]) -> list[int]:
    """Where a section's elements are, given its zero-based positions in each dimension."""
    result, stride = [0], 1
    if not all(positions):
        return []
    for chosen, extent in zip(positions, extents, strict=True):
        result = [position * stride + inner for position in chosen for inner in result]
        stride *= extent
    return result


def index_range(first: int, last: int, step: int) -> range:
    return range(first, last + (1 if step > 0 else -1), step)


def trip_count(first: int, last: int, step: int) -> int:
    return max((last - first + step) // step, 0)
