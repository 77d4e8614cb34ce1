"""An evaluated expression, whose elements are computed where they are asked for.

A scalar number is a value, and a logical one is an `i1`. A string or a record is its address.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from accfort.fortran.semantics.expressions import Expr
from accfort.ir.core import Value


class Read(NamedTuple):
    """Memory that is read only when an element is computed."""

    data: Value
    designator: Expr | None  # if each element is read for the same element of the result


@dataclass
class Operand:
    extents: list[Value]
    at: Callable[[Sequence[Value]], Value]  # indices count from zero
    reads: list[Read] = field(default_factory=list)
    data: Value | None = None  # if the elements lie in memory, a stride apart
    place: Callable[[Sequence[Value]], Value] | None = None  # an element's address, if it has one

    @property
    def value(self) -> Value:
        return self.at(())

    def element(self, indices: Sequence[Value]) -> Value:
        """A scalar serves as every element of an array."""
        return self.at(indices if self.extents else ())

    def shuffled_reads(self) -> list[Read]:
        return [Read(read.data, None) for read in self.reads]
