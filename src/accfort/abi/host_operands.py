"""The `integer(8)` array in which host code describes its variables to a site function.

Words that are not given, such as those of an absent or unallocated variable, are zero. After the
facts of a `host_data` come the addresses of the descriptors that stand in for its variables.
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
    facts = [Word(Kind.ADDRESS)]
    if box_of(value.type) is None:
        return facts
    if has_dynamic_size(value.type):
        facts.append(Word(Kind.ELEMENT_BITS))
    rank = rank_of(value.type)
    for dimension in range(rank):
        facts.append(Word(Kind.LOWER, dimension))
        if not (value.assumed_size and dimension == rank - 1):
            facts.append(Word(Kind.UPPER, dimension))
        if not is_contiguous(value.type):
            facts.append(Word(Kind.NEIGHBOUR, dimension))
    return facts


def stand_in(variable: fir.HostVariable) -> Box:
    """An allocatable, unlike a pointer, lets an element stand for the rest of the array."""
    is_pointer = variable.guard == "associated" or not is_contiguous(variable.type)
    holder = Holder.POINTER if is_pointer else Holder.HEAP
    return Box(data_type(variable.type), holder, contiguous=is_contiguous(variable.type))


def positions(values: list[Value]) -> tuple[dict[Value, dict[Word, int]], int]:
    """Where each fact about each value goes, counted from zero, and how many there are."""
    places: dict[Value, dict[Word, int]] = {}
    count = 0
    for value in values:
        facts = words_for(value)
        places[value] = {fact: count + index for index, fact in enumerate(facts)}
        count += len(facts)
    return places, count
