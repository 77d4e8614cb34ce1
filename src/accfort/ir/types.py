"""The types of values."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum


@dataclass(frozen=True)
class Type:
    pass


@dataclass(frozen=True)
class Void(Type):
    def __str__(self) -> str:
        return "none"


@dataclass(frozen=True)
class Token(Type):
    """What an op gives that only other ops of its dialect can read: bounds, clauses."""

    def __str__(self) -> str:
        return "!acc.token"


@dataclass(frozen=True)
class Integer(Type):
    bits: int

    def __str__(self) -> str:
        return f"i{self.bits}"


@dataclass(frozen=True)
class Float(Type):
    bits: int

    def __str__(self) -> str:
        return f"f{self.bits}"


@dataclass(frozen=True)
class Complex(Type):
    part: Float

    def __str__(self) -> str:
        return f"complex<{self.part}>"


@dataclass(frozen=True)
class Logical(Type):
    """A logical in memory. Computation uses `i1`."""

    kind: int

    def __str__(self) -> str:
        return f"!fir.logical<{self.kind}>"


@dataclass(frozen=True)
class Character(Type):
    length: int | None  # None: the box around it knows
    kind: int = 1

    def __str__(self) -> str:
        return f"!fir.char<{self.kind},{'?' if self.length is None else self.length}>"


@dataclass(frozen=True)
class Record(Type):
    """Known by its name, so that a field may point back to it."""

    name: str
    fields: list[tuple[str, Type]] = field(default_factory=list, compare=False, repr=False)

    def __str__(self) -> str:
        return f"!fir.type<{self.name}>"

    def index(self, name: str) -> int:
        return next(i for i, (field_name, _) in enumerate(self.fields) if field_name == name)


@dataclass(frozen=True)
class Array(Type):
    extents: tuple[int | None, ...]
    element: Type

    def __str__(self) -> str:
        shape = "".join(f"{'?' if extent is None else extent}x" for extent in self.extents)
        return f"!fir.array<{shape}{self.element}>"


@dataclass(frozen=True)
class Ref(Type):
    target: Type

    def __str__(self) -> str:
        return f"!fir.ref<{self.target}>"


class Holder(Enum):
    VIEW = "view"  # only ever a value: an assumed-shape dummy, a section, an automatic array
    HEAP = "heap"  # an allocatable's descriptor
    POINTER = "ptr"


@dataclass(frozen=True)
class Box(Type):
    """An address with the bounds, strides and element size that the target's type lacks."""

    target: Type
    holder: Holder = Holder.VIEW
    contiguous: bool = False
    polymorphic: bool = False

    def __str__(self) -> str:
        inner = str(self.target)
        if self.holder is not Holder.VIEW:
            inner = f"!fir.{self.holder.value}<{inner}>"
        if self.contiguous and self.holder is not Holder.HEAP:
            inner += ", contiguous"
        return f"!fir.{'class' if self.polymorphic else 'box'}<{inner}>"


VOID = Void()
TOKEN = Token()
I1, I8, I32, I64 = Integer(1), Integer(8), Integer(32), Integer(64)
F32, F64 = Float(32), Float(64)
BYTES = Ref(I8)


def is_descriptor_storage(type: Type) -> bool:
    """Whether this is the address of a pointer or allocatable."""
    return isinstance(type, Ref) and isinstance(type.target, Box)


def holds_pointer(type: Type, visited: tuple[Record, ...] = ()) -> bool:
    """Whether a pointer is stored anywhere in the data that a value of this type leads to."""
    match type:
        case Ref(Box(holder=Holder.POINTER)):
            return True
        case Ref() | Box():
            return holds_pointer(type.target, visited)
        case Array():
            return holds_pointer(type.element, visited)
        case Record() if type not in visited:
            return any(holds_pointer(Ref(part), (*visited, type)) for _, part in type.fields)
    return False


def is_pointer_storage(type: Type) -> bool:
    """Whether this is the address of a pointer."""
    held = type.target if isinstance(type, Ref) else None
    return isinstance(held, Box) and held.holder is Holder.POINTER


def data_type(type: Type) -> Type:
    """The array or scalar behind any references and boxes."""
    while isinstance(type, Ref | Box):
        type = type.target
    return type


def element_type(type: Type) -> Type:
    data = data_type(type)
    return data.element if isinstance(data, Array) else data


def static_extents(type: Type) -> tuple[int | None, ...]:
    data = data_type(type)
    return data.extents if isinstance(data, Array) else ()


def rank_of(type: Type) -> int:
    return len(static_extents(type))


def shaped(extents: tuple[int | None, ...], element: Type) -> Type:
    return Array(extents, element) if extents else element


def box_of(type: Type) -> Box | None:
    """The box that a variable of this type is, or holds."""
    held = type.target if isinstance(type, Ref) else type
    return held if isinstance(held, Box) else None


def is_contiguous(type: Type) -> bool:
    box = box_of(type)
    return box is None or box.contiguous or rank_of(box) == 0


def is_simple(type: Type) -> bool:
    """Whether a value of the type fits in registers."""
    return isinstance(type, Integer | Float | Complex | Logical)


def has_dynamic_size(type: Type) -> bool:
    """Whether the size of an element is known only to the box."""
    box, element = box_of(type), element_type(type)
    assumed_length = isinstance(element, Character) and element.length is None
    return assumed_length or (box is not None and box.polymorphic)
