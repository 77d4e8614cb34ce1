"""The `integer(8)` array in which host code describes its variables to a site function.

Words that are not given, such as those of an absent or unallocated variable, are zero. After the
host operands of a `host_data` come the addresses of the descriptors that stand in for its
variables.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import (
    Box,
    Holder,
    box_of,
    data_type,
    has_dynamic_size,
    is_contiguous,
    rank_of,
)


class Kind(Enum):
    VALUE = auto()
    ADDRESS = auto()  # of the first element
    DESCRIPTOR = auto()  # the address of the variable's own descriptor
    ELEMENT_BITS = auto()
    LOWER = auto()
    UPPER = auto()
    NEIGHBOUR = auto()  # the address of the second element along a dimension, if there is one


class Word(NamedTuple):
    kind: Kind
    dimension: int = 0


def words_for(value: Value) -> list[Word]:
    if not isinstance(value, fir.HostVariable):
        return [Word(Kind.VALUE)]
    if value.real_descriptor:
        return [Word(Kind.DESCRIPTOR)]
    words = [Word(Kind.ADDRESS)]
    if box_of(value.type) is None:
        return words
    if has_dynamic_size(value.type):
        words.append(Word(Kind.ELEMENT_BITS))
    rank = rank_of(value.type)
    for dimension in range(rank):
        words.append(Word(Kind.LOWER, dimension))
        if not (value.assumed_size and dimension == rank - 1):
            words.append(Word(Kind.UPPER, dimension))
        if not is_contiguous(value.type):
            words.append(Word(Kind.NEIGHBOUR, dimension))
    return words


def stand_in(variable: fir.HostVariable) -> Box:
    """An allocatable, unlike a pointer, lets an element stand for the rest of the array."""
    is_pointer = variable.guard == "associated" or not is_contiguous(variable.type)
    holder = Holder.POINTER if is_pointer else Holder.HEAP
    return Box(data_type(variable.type), holder, contiguous=is_contiguous(variable.type))


def positions(values: list[Value]) -> tuple[dict[Value, dict[Word, int]], int]:
    """The index of each word of each host operand, counted from zero, and the number of words."""
    places: dict[Value, dict[Word, int]] = {}
    count = 0
    for value in values:
        words = words_for(value)
        places[value] = {word: count + index for index, word in enumerate(words)}
        count += len(words)
    return places, count
