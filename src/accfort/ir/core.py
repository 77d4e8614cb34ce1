"""Values, ops and regions.

An op is a dataclass, and is itself the value that it gives. Its annotations tell the generic
code here, the printer and the parser which fields are operands, regions and attributes.

A value knows its uses. A pass changes operands and lists of ops as it would any field or list, and
`Value.users` and `Region.users_of` follow.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterable, Iterator, KeysView, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar, dataclass_transform

from accfort.diagnostics import NOWHERE, Location
from accfort.ir.operands import OperandField, OperandListField, RegionField
from accfort.ir.types import BYTES, VOID, Type

Word: TypeAlias = str  # printed bare
Symbol: TypeAlias = str  # printed as @name


class Value:
    type: Type
    parent: Region | None
    # How many operands of each op are this value. An op that has left its region stays here, since
    # it may be placed again, and `users` leaves it out.
    uses: dict[Op, int]

    def users(self) -> list[Op]:
        """The ops that use this value, in source order, each once."""
        assert self.parent is not None
        return self.parent.users_of(self)

    def replace_all_uses(self, replacement: Value) -> None:
        assert self.parent is not None
        self.parent.replace_uses({self: replacement})


class Argument(Value):
    def __init__(self, type: Type) -> None:
        self.type, self.parent, self.uses = type, None, {}


class Unnamed(Value):
    """Stands for memory that an op touches, and that none of its operands gives."""

    def __init__(self, variable: str | None = None) -> None:
        self.type, self.parent, self.uses = BYTES, None, {}
        self.variable = variable  # one global, by the first word of its storage


EVERYTHING = Unnamed()
SHARED = Unnamed()  # all but what only the running thread can reach
TARGETS = Unnamed()  # all that a pointer may lead to
GLOBALS = Unnamed()  # all that a routine may use without being given it


class Effect(NamedTuple):
    reads: bool
    writes: bool
    spans: bool = False  # it may go on to the following elements
    shallow: bool = False  # it leaves alone what descriptors lead to


READS, UPDATES = Effect(True, False), Effect(True, True)
LOADS, STORES = Effect(True, False, shallow=True), Effect(False, True, shallow=True)
Effects: TypeAlias = Iterable[tuple[Value, Effect]]

_VISITS_PER_PATH = 8  # a walk passes about so many ops in the time that it takes to locate one


class Region:
    """A single block. Its ops may use the values of the regions around it."""

    def __init__(self, types: Iterable[Type] = ()) -> None:
        self.arguments: list[Argument] = []
        self.ops: list[Op] = []
        self.owner: Op | None = None
        for type in types:
            self.add_argument(type)

    def add_argument(self, type: Type) -> Argument:
        argument = Argument(type)
        argument.parent = self
        self.arguments.append(argument)
        return argument

    def take_ops(self) -> list[Op]:
        ops, self.ops = self.ops, []
        return ops

    def walk(self) -> list[Op]:
        """All ops at any depth, in source order. A list, so that the caller may edit."""
        found: list[Op] = []
        self._collect(found)
        return found

    def _collect(self, found: list[Op]) -> None:
        for op in self.ops:
            found.append(op)
            if op.REGIONS:
                for name in op.REGIONS:
                    getattr(op, name)._collect(found)

    def all(self, kind: type[OpT]) -> list[OpT]:
        return [op for op in self.walk() if isinstance(op, kind)]

    def contains(self, value: Value) -> bool:
        region = value.parent
        while region is not None and region is not self:
            region = region.owner.parent if region.owner else None
        return region is self

    def replace_uses(self, replacements: Mapping[Value, Value]) -> None:
        """In this region, at any depth. All are replaced at once, so two values may swap."""
        for user in self._among({user for value in replacements for user in value.uses}):
            user.replace_operands(replacements)

    def users_of(self, value: Value) -> list[Op]:
        """The ops in this region, at any depth, that use the value: in source order, each once."""
        return self._among(value.uses)

    def uses_once(self, value: Value) -> bool:
        """`x * x` uses `x` twice."""
        counts = (n for op, n in value.uses.items() if self.contains(op) and self._path_to(op))
        return [*islice(counts, 2)] == [1]

    def _among(self, ops: Collection[Op]) -> list[Op]:
        """Those that are in this region, in source order. It goes through them or the region,
        whichever is less work, since a variable may be used in each of hundreds of small loops."""
        inside: list[Op] = []
        if len(ops) > 2 and self._collect_at_most(inside, _VISITS_PER_PATH * len(ops)):
            return [op for op in inside if op in ops]
        paths = {op: path for op in ops if self.contains(op) and (path := self._path_to(op))}
        return sorted(paths, key=paths.__getitem__)

    def _collect_at_most(self, found: list[Op], most: int) -> bool:
        if len(found) + len(self.ops) > most:
            return False
        for op in self.ops:
            found.append(op)
            for name in op.REGIONS:
                if not getattr(op, name)._collect_at_most(found, most):
                    return False
        return True

    def _path_to(self, op: Op) -> list[int]:
        """A key for source order. Empty if the op, or one around it, has left its region."""
        path: list[int] = []
        while (region := op.parent) is not None and region._locate(op):
            path.append(op._position)
            if region is self:
                return path[::-1]
            if region.owner is None or region not in (siblings := region.owner.regions()):
                break
            path.append(siblings.index(region))
            op = region.owner
        return []

    def _locate(self, op: Op) -> bool:
        """Whether it is among `ops`. Passes edit that list freely, so positions are mended here."""
        if op._position < len(self.ops) and self.ops[op._position] is op:
            return True
        if op not in self.ops:
            return False
        for position, sibling in enumerate(self.ops):
            sibling._position = position
        return True

    def used_values(self) -> KeysView[Value]:
        """The operands of all ops at any depth, in order of first use."""
        return {operand: None for op in self.walk() for operand in op.operands()}.keys()

    def live_ins(self) -> list[Value]:
        """The values from outside that the region uses, in order of first use."""
        return [value for value in self.used_values() if not self.contains(value)]


class Field(NamedTuple):
    name: str
    keyword: str | None  # None: printed by position
    kind: str  # the annotation, without `| None`
    default: Any


@dataclass(eq=False, repr=False)
class Op(Value):
    NAME: ClassVar[str]
    FIELDS: ClassVar[tuple[Field, ...]]
    OPERANDS: ClassVar[tuple[str, ...]]
    OPERAND_LISTS: ClassVar[tuple[str, ...]]
    REGIONS: ClassVar[tuple[str, ...]]
    PURE: ClassVar[bool] = False  # reads and writes no memory, and may be moved or dropped
    # What any other op does to the memory at each operand, by name, apart from what the ops in its
    # regions do. One that does not say may do anything.
    EFFECTS: ClassVar[tuple[tuple[str | Unnamed, Effect], ...]] = ((EVERYTHING, UPDATES),)
    MNEMONICS: ClassVar[Iterable[str]] = ()  # the names of a class that has a `mnemonic` field

    type: Type = field(default=VOID, kw_only=True)
    location: Location = field(default=NOWHERE, kw_only=True)

    def __post_init__(self) -> None:
        self.parent, self.uses = None, {}
        self._position = 0  # in its region, when last looked for

    @property
    def op_name(self) -> str:
        return getattr(self, "mnemonic", self.NAME)

    def operands(self) -> list[Value]:
        found = []
        for name in self.OPERANDS:  # a comprehension would be a call of its own
            if (value := getattr(self, name)) is not None:
                found.append(value)
        for name in self.OPERAND_LISTS:
            found += getattr(self, name)
        return found

    def replace_operands(self, replacements: Mapping[Value, Value]) -> None:
        for name in self.OPERANDS:
            value = getattr(self, name)
            if value in replacements:
                setattr(self, name, replacements[value])
        for name in self.OPERAND_LISTS:
            if (values := getattr(self, name)) and not replacements.keys().isdisjoint(values):
                setattr(self, name, [replacements.get(value, value) for value in values])

    def effects(self) -> Effects:
        """An op whose effects depend on its attributes overrides this."""
        return [(getattr(self, at) if isinstance(at, str) else at, how) for at, how in self.EFFECTS]

    def regions(self) -> list[Region]:
        return [getattr(self, name) for name in self.REGIONS] if self.REGIONS else []

    def ancestors(self) -> Iterator[Op]:
        region = self.parent
        while region is not None and region.owner is not None:
            yield region.owner
            region = region.owner.parent

    def self_and_ancestors(self) -> Iterator[Op]:
        yield self
        yield from self.ancestors()

    def erase(self) -> None:
        assert self.parent is not None
        self.parent.ops.remove(self)
        self.parent = None

    def clone(self: OpT, replacements: dict[Value, Value]) -> OpT:
        """A deep copy. `replacements` redirects operands, and learns of each value copied."""
        twin = object.__new__(type(self))
        twin.__dict__ = fields = self.__dict__.copy()
        twin.parent, twin.uses = None, {}
        for name in self.OPERANDS:
            value = fields.pop(name)
            setattr(twin, name, replacements.get(value, value))
        for name in self.OPERAND_LISTS:
            values = fields.pop(name)
            setattr(twin, name, map(replacements.get, values, values))
        for name in self.REGIONS:
            old: Region = getattr(self, name)
            new = Region(argument.type for argument in old.arguments)
            replacements.update(zip(old.arguments, new.arguments, strict=True))
            for op in old.ops:
                inner = op.clone(replacements)
                inner.parent = new
                new.ops.append(inner)
            setattr(twin, name, new)
        replacements[self] = twin
        return twin

    def check(self) -> str | None:
        """What is wrong with this op alone, if anything."""
        return None


OpT = TypeVar("OpT", bound=Op)
OPS: dict[str, type[Op]] = {}
_TRACKED = {"Value": OperandField, "list[Value]": OperandListField, "Region": RegionField}


def _keyword(name: str) -> str:
    first, *rest = name.rstrip("_").split("_")
    return first + "".join(word.title() for word in rest)


def _describe(item: dataclasses.Field[Any]) -> Field:
    default = item.default
    if item.default_factory is not dataclasses.MISSING:
        default = item.default_factory()
    by_position = default is dataclasses.MISSING and not item.kw_only
    keyword = None if by_position else item.metadata.get("keyword", _keyword(item.name))
    return Field(item.name, keyword, str(item.type).removesuffix(" | None"), default)


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def op(cls: type[OpT]) -> type[OpT]:
    """Declares an op, or with no NAME of its own, what several ops share."""
    cls = dataclass(eq=False, repr=False)(cls)
    declared = [
        f for f in dataclasses.fields(cls) if f.name not in ("type", "location", "mnemonic")
    ]
    cls.FIELDS = tuple(map(_describe, declared))
    cls.OPERANDS = tuple(f.name for f in cls.FIELDS if f.kind == "Value")
    cls.OPERAND_LISTS = tuple(f.name for f in cls.FIELDS if f.kind == "list[Value]")
    cls.REGIONS = tuple(f.name for f in cls.FIELDS if f.kind == "Region")
    for item in cls.FIELDS:
        if item.kind in _TRACKED:
            setattr(cls, item.name, _TRACKED[item.kind](item.name))
    if "NAME" in vars(cls):
        OPS.update(dict.fromkeys(cls.MNEMONICS or [cls.NAME], cls))
    return cls
