"""What each op reads and writes, and which places in memory may overlap.

Every question about memory is answered here, and the answer is "may" unless one of these holds
(the sections are those of Fortran 2018):

- Variables are apart unless storage association joins them (8.10, 15.5.2.13).
- A pointer leads only to what has the `target` or `pointer` attribute (8.5.17, 18.2.3.6).
- A pointer leads only to data of its own type, and so never to another component (10.2.2.2).
- Nothing else leads to a temporary, a private copy or a constant.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice, pairwise
from typing import Generic, NamedTuple, TypeVar

from accfort.ir import types
from accfort.ir.analysis.constructs import variable_of
from accfort.ir.core import EVERYTHING, SHARED, TARGETS, Op, Region, Unnamed, Value
from accfort.ir.dialects import acc, arith, fir
from accfort.ir.types import (
    I8,
    Box,
    Complex,
    Holder,
    Ref,
    holds_pointer,
    is_descriptor_storage,
    is_pointer_storage,
)

_Item = TypeVar("_Item")

# ---- Where an address comes from


def is_address(value: Value) -> bool:
    return isinstance(value.type, Ref | Box)


def derived_from(value: Value) -> Value | None:
    """The address or box from which this one was computed or, for a descriptor's box, loaded."""
    match value:
        case fir.ArrayCoor() | fir.Slice() | fir.Rebox():
            return value.array
        case fir.Coordinate():
            return value.record
        case fir.Embox() | fir.Offset():
            return value.address
        case fir.BoxAddress():
            return value.box
        case fir.Load() if is_address(value):
            return value.address
        case fir.Convert() if is_address(value.operand):
            return value.operand
        case arith.Select() if _is_stand_in(root_of(value.if_false)):
            return value.if_true
    return None


def _is_stand_in(root: Value) -> bool:
    """Null for an absent argument, or a temporary that holds a packed copy."""
    return isinstance(root, fir.Null) or (isinstance(root, fir.Alloca) and not root.name)


def derivation(value: Value) -> list[Value]:
    """The chain of values from the root to this one."""
    chain = [value]
    while (source := derived_from(chain[-1])) is not None:
        chain.append(source)
    return chain[::-1]


def root_of(value: Value) -> Value:
    while (source := derived_from(value)) is not None:
        value = source
    return value


def follows_pointer(value: Value) -> bool:
    return isinstance(value.type, Box) and value.type.holder is Holder.POINTER


def is_private_memory(root: Value) -> bool:
    """Whether the root is memory that device code made for itself."""
    return isinstance(root, fir.Alloca | acc.Replica)


def expose(address: Value) -> None:
    """Notes that a pointer may lead there, though the variable is not declared a target."""
    root = root_of(address)
    if isinstance(root, fir.Alloca):
        root.name, root.sealed = root.name or "temporary", False
    elif isinstance(root, fir.Variable):
        root.target = True


# ---- Places

# These stand among the components, for an allocatable's or a pointer's two parts.
_DESCRIPTOR, _DATA = "(descriptor)", "(data)"


class Place(NamedTuple):
    """Memory that is in `root`, or else behind a pointer that is."""

    root: Value
    fields: tuple[str, ...] = ()  # the components that it is in, from the last pointer on
    behind_pointer: bool = False
    holds: Hashable = None  # a type of number, or `_DESCRIPTOR`, if it holds nothing else

    @property
    def is_indirect(self) -> bool:
        """Whether it may lie in any target."""
        root = self.root
        if self.behind_pointer or follows_pointer(root) or root is TARGETS:
            return True
        variable = variable_of(root)
        if variable is None or not variable.pointer or is_private_memory(root):
            return False
        is_whole_pointer = is_descriptor_storage(root.type) and "%" not in variable.uniq_name
        return not is_whole_pointer

    @property
    def is_private(self) -> bool:
        """Whether it is in a temporary, a local variable or a private copy."""
        return is_private_memory(self.root) and not self.behind_pointer


def places(address: Value, *, shallow: bool = False) -> list[Place]:
    """The memory at an address and, unless `shallow`, all that its descriptors lead to."""
    found = _places_along(derivation(address), shallow)
    if not shallow and holds_pointer(types.data_type(address.type)):
        found.append(Place(TARGETS))
    return found


def _places_along(chain: list[Value], shallow: bool) -> list[Place]:
    root, last = chain[0], chain[-1]
    if isinstance(root, arith.Select):
        sides = root.if_true, root.if_false
        return [p for side in sides for p in _places_along(derivation(side) + chain[1:], shallow)]
    is_loaded = len(chain) > 1 and isinstance(chain[1], fir.Load)
    if is_loaded and (held := _held_box(root)) is not None:
        return _places_along(derivation(held) + chain[2:], shallow)
    fields: tuple[str, ...] = ()
    behind_pointer = is_recast = False
    for earlier, step in pairwise(chain):
        if isinstance(step, fir.Coordinate):
            fields += () if is_recast else (step.field,)
        elif isinstance(step, fir.Load) and follows_pointer(step):
            fields, behind_pointer, is_recast = (), True, False
        elif isinstance(step, fir.Load):
            if not (isinstance(step.type, Box) and step.type.holder is Holder.HEAP):
                return [Place(EVERYTHING)]  # an address that a pass has kept in memory
            fields += () if is_recast else (_DATA,)
        elif not isinstance(step, fir.ArrayCoor):
            is_recast |= types.element_type(step.type) != types.element_type(earlier.type)
    number = None if is_recast else _number_in(last.type)
    if not is_descriptor_storage(last.type):
        return [Place(root, fields, behind_pointer, number)]
    descriptor, data = (fields, fields) if is_recast else ((*fields, _DESCRIPTOR), (*fields, _DATA))
    found = [Place(root, descriptor, behind_pointer, None if is_recast else _DESCRIPTOR)]
    if shallow:
        return found
    if last is root and (held := _held_box(root)) is not None:
        return found + _places_along(derivation(held), shallow)
    if is_pointer_storage(last.type):
        return [*found, Place(root, (), True, number)]
    return [*found, Place(root, data, behind_pointer, number)]


def _number_in(type: types.Type) -> types.Type | None:
    """A real pointer may lead to part of a complex number, and bytes may stand for anything."""
    element = types.element_type(type)
    if isinstance(element, Complex):
        return element.part
    return element if types.is_simple(element) and element != I8 else None


def _held_box(copy: Value) -> Value | None:
    """A copy of a descriptor leads to the variable's data, unless it is pointed elsewhere."""
    if not (isinstance(copy, fir.Alloca) and is_descriptor_storage(copy.type) and copy.parent):
        return None
    if not copy.constant and (copy.name or is_pointer_storage(copy.type)):
        return None
    stores = (op for op in copy.parent.ops if isinstance(op, fir.Store) and op.address is copy)
    return next((store.value for store in stores), None)


def may_alias(one: Value, other: Value) -> bool:
    """Whether anything reached from one address may be reached from the other."""
    return any_overlap(places(one), places(other))


def any_overlap(some: Iterable[Place], others: list[Place]) -> bool:
    return any(may_overlap(one, other) for one in some for other in others)


def may_overlap(one: Place, other: Place) -> bool:
    a, b = one.root, other.root
    if a is b and not (one.behind_pointer or other.behind_pointer):
        return _agree(one.fields, other.fields)
    if _is_apart(a) or _is_apart(b):
        return isinstance(a, acc.Context) and isinstance(b, acc.Context)
    if isinstance(a, Unnamed) or isinstance(b, Unnamed):
        return _is_within(other, a) if isinstance(a, Unnamed) else _is_within(one, b)
    for place, rest in ((one, other), (other, one)):
        if _is_computed(place):
            return not rest.is_private or _is_target(rest) or isinstance(rest.root, acc.Replica)
    if (one.is_indirect and _is_target(other)) or (other.is_indirect and _is_target(one)):
        return not _are_unlike(one, other)
    if one.behind_pointer or other.behind_pointer or one.is_private or other.is_private:
        return False
    if isinstance(a, fir.AddressOf) and isinstance(b, fir.AddressOf):
        return a.name == b.name
    first, second = variable_of(a), variable_of(b)
    if isinstance(a, fir.AddressOf) or isinstance(b, fir.AddressOf):
        named = first or second
        return named is None or named.declared is not None
    return first is None or second is None or _share_storage(first.storage, second.storage)


def _agree(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return all(a == b for a, b in zip(one, other, strict=False))


def _is_apart(root: Value) -> bool:
    return isinstance(root, acc.Context) or (isinstance(root, fir.AddressOf) and root.constant)


def _is_computed(place: Place) -> bool:
    """Whether its address comes from a number, as a Cray pointee's does."""
    if place.behind_pointer or place.is_private:
        return False
    if variable := variable_of(place.root):
        return not variable.storage
    return isinstance(place.root, fir.Convert | fir.If | fir.Call | arith.Opaque | arith.Bitcast)


def _is_target(place: Place) -> bool:
    if place.is_indirect:
        return True
    if isinstance(place.root, fir.Alloca):
        return bool(place.root.name) and not place.root.sealed
    variable = variable_of(place.root)
    if variable is None and isinstance(place.root, acc.Replica):
        return _is_target(Place(root_of(place.root.var_ptr)))
    return variable is None or variable.target


def _are_unlike(one: Place, other: Place) -> bool:
    if one.holds is None or other.holds is None:
        return False
    a, b = ([f for f in p.fields if f not in (_DESCRIPTOR, _DATA)][-1:] for p in (one, other))
    return one.holds != other.holds or bool(a and b and a != b)


def _is_within(place: Place, area: Value) -> bool:
    """Whether a place may be part of the memory that an `Unnamed` stands for."""
    assert isinstance(area, Unnamed)
    root = place.root
    if isinstance(root, Unnamed):
        return not (area.variable and root.variable) or area.variable == root.variable
    if area is EVERYTHING or _is_computed(place):
        return True
    if area is SHARED:
        is_teams = isinstance(root, fir.Alloca) and root.level in ("gang", "worker")
        return not place.is_private or is_teams or _is_target(place)
    if area is TARGETS:
        return _is_target(place)
    if place.is_indirect and not area.variable:  # one that is named comes with TARGETS if need be
        return True
    if place.behind_pointer or place.is_private:
        return False
    variable = variable_of(root)
    if variable is None:
        return True
    return variable.declared is not None and area.variable in (None, *variable.storage[:1])


def _share_storage(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    is_common = bool(one) and one[0].startswith("common.")
    if is_common and one[:1] == other[:1] and one[1:2] != other[1:2]:
        return True  # two layouts of one block
    return _agree(one, other)


class PlaceIndex(Generic[_Item]):
    """Finds the items at overlapping places, without trying those in other variables."""

    def __init__(self, entries: Iterable[tuple[Place, _Item]]) -> None:
        self._items: dict[Place, list[_Item]] = {}
        for place, item in entries:
            self._items.setdefault(place, []).append(item)
        self._homes: dict[Hashable, list[Place]] = {}
        for place in self._items:
            self._homes.setdefault(_home(place), []).append(place)
        self._found: dict[Place, list[list[_Item]]] = {}

    def groups_near(self, place: Place) -> list[list[_Item]]:
        if place not in self._found:
            home, homes = _home(place), self._homes
            tried = self._items if home is None else homes.get(home, []) + homes.get(None, [])
            self._found[place] = [self._items[p] for p in tried if may_overlap(place, p)]
        return self._found[place]

    def near(self, places: Iterable[Place]) -> Iterator[_Item]:
        return (item for place in places for group in self.groups_near(place) for item in group)


def _home(place: Place) -> Hashable:
    """Places with two different homes do not overlap. None is for one that may lie anywhere."""
    if place.is_private or _is_apart(place.root):
        return acc.Context.NAME if isinstance(place.root, acc.Context) else place.root
    variable = variable_of(place.root)
    return variable.storage[0] if variable and variable.storage and not place.is_indirect else None


# ---- Reads and writes


class Access(NamedTuple):
    """An op's `Effect` at one address."""

    op: Op
    address: Value  # an `Unnamed`, for memory that no operand gives
    reads: bool
    writes: bool
    spans: bool
    shallow: bool

    def places(self) -> list[Place]:
        found = places(self.address, shallow=self.shallow)
        return [place for place in found if not isinstance(place.root, fir.Null)]


def accesses_of(op: Op) -> Iterable[Access]:
    """Those of the op itself, and not of the ops in its regions."""
    if op.PURE:
        return ()
    return [Access(op, address, *effect) for address, effect in op.effects()]


def accesses(region: Region) -> Iterator[Access]:
    for op in region.walk():
        yield from accesses_of(op)


class Writes:
    """What a region may change."""

    def __init__(self, region: Region) -> None:
        written = (access for access in accesses(region) if access.writes)
        self._writers = PlaceIndex((place, a.op) for a in written for place in a.places())

    def may_change(self, address: Value) -> bool:
        """Whether it may change anything that the address leads to."""
        return any(map(self._writers.groups_near, places(address)))

    def may_change_load(self, load: fir.Load) -> bool:
        """Whether the load may give another value. A descriptor does not change with its data."""
        return any(map(self._writers.groups_near, places(load.address, shallow=True)))

    def only_writer(self, load: fir.Load) -> Op | None:
        """The one op that may change what the load reads, if there is just one."""
        writers = [*islice(self._writers.near(places(load.address, shallow=True)), 2)]
        return writers[0] if len(writers) == 1 else None


def unaliased(values: list[Value], region: Region) -> set[Value]:
    """Those of a region's addresses from outside whose memory it reaches in no other way.

    Types are no proof here: programs do look at one array through pointers of two types.
    """

    def untyped(found: Iterable[Place]) -> list[Place]:
        return list(dict.fromkeys(p._replace(holds=None) for p in found))

    given = {value: untyped(places(value, shallow=True)) for value in values}
    for value in values:
        if is_descriptor_storage(value.type):  # the region is given its data
            given[value] = untyped(places(value)[1:2])
    roots = {root_of(value) for value in values}
    reached = (place for access in accesses(region) for place in access.places())
    foreign = untyped(p for p in reached if p.behind_pointer or p.root not in roots)
    entries: list[tuple[Place, Value | None]] = [(place, None) for place in foreign]
    ways = PlaceIndex(entries + [(place, value) for value in values for place in given[value]])

    def is_alone(value: Value) -> bool:
        variable = variable_of(root_of(value))
        if variable is not None and (variable.declared or variable.pointer):
            return False  # other threads, or a pointer in the data itself, may reach it too
        return all(other is value for other in ways.near(given[value]))

    return set(filter(is_alone, values))


def is_speculatable(op: Value) -> bool:
    """Whether the op may run where it did not before. A division may have been guarded."""
    if isinstance(op, arith.Binary) and op.mnemonic in ("arith.divsi", "arith.remsi"):
        return (arith.constant_of(op.right) or 0) > 0
    return isinstance(op, Op) and op.PURE
