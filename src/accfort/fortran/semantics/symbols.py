"""What a name stands for: variables, procedures, derived types and generics.

Symbols compare by identity. Use association hands out the same object under every local name,
and one compilation makes one object for each entity of a module, whichever file led to it.
Names are in lower case.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeAlias

from accfort.diagnostics import NOWHERE, Location

if TYPE_CHECKING:
    from accfort.fortran.semantics.expressions import Constant, Expr
    from accfort.fortran.source.dialect import Dialect


class Category(Enum):
    INTEGER = auto()
    REAL = auto()
    COMPLEX = auto()
    LOGICAL = auto()
    CHARACTER = auto()
    DERIVED = auto()
    ASSUMED = auto()  # type(*) and class(*)
    PROCEDURE = auto()  # a procedure pointer component, or a procedure as an argument
    NONE = auto()  # the "result" of a subroutine


@dataclass(frozen=True)
class Type:
    category: Category
    kind: int = 0
    derived: DerivedType | None = None
    polymorphic: bool = False
    # A character's length; None when assumed, deferred, or known only by evaluating the value.
    length: Expr | None = field(default=None, compare=False)
    deferred_length: bool = field(default=False, compare=False)


class ShapeKind(Enum):
    EXPLICIT = auto()
    ASSUMED_SHAPE = auto()
    ASSUMED_SIZE = auto()
    DEFERRED = auto()
    ASSUMED_RANK = auto()


@dataclass(frozen=True)
class Dimension:
    """Folded bounds. A lower bound that was left out is the constant 1, unless deferred."""

    lower: Expr | None
    upper: Expr | None


@dataclass(frozen=True)
class Shape:
    kind: ShapeKind
    dimensions: tuple[Dimension, ...]


class Attribute(Enum):
    ALLOCATABLE = auto()
    POINTER = auto()
    TARGET = auto()
    CONTIGUOUS = auto()
    OPTIONAL = auto()
    VALUE = auto()
    VOLATILE = auto()
    PARAMETER = auto()
    SAVE = auto()  # stated, or implied by an initial value
    DUMMY = auto()
    RESULT = auto()
    CRAY_POINTEE = auto()
    COARRAY = auto()


class Intent(Enum):
    IN = auto()
    OUT = auto()
    INOUT = auto()


@dataclass(eq=False)
class Variable:
    """A data object: variable, named constant, associate name or component."""

    name: str
    type: Type
    shape: Shape | None = None
    attributes: frozenset[Attribute] = frozenset()
    intent: Intent | None = None
    location: Location = NOWHERE
    # The value of a named constant, an initializer, a default or `data`, converted to this
    # variable's type and shape. It is worked out when first asked for.
    load_initial: Callable[[], Constant | None] = field(default=lambda: None, repr=False)
    scope: Scope | None = field(default=None, repr=False)  # None if read from a module file
    module: str | None = None  # the module whose specification part defines it
    bind_name: str | None = None
    common: CommonBlock | None = field(default=None, repr=False)
    equivalence: str | None = None  # the same string for all variables that share storage
    overlays: CommonBlock | None = field(default=None, repr=False, kw_only=True)  # by equivalence
    cray_pointer: Variable | None = None
    # What an associate name stands for. Its shape is ASSUMED_SHAPE with no bounds.
    selector: Expr | None = field(default=None, repr=False)
    declare: str | None = None  # the clause of the `!$acc declare` that names it
    cuda: str | None = None  # device, managed, pinned, constant or shared
    # How a procedure pointer component is called, as far as its declaration tells.
    load_binding: Callable[[], Binding] = field(default=lambda: Binding(), repr=False, kw_only=True)
    ignores: str = ""  # the letters of a dummy's `!dir$ ignore_tkr`

    @property
    def rank(self) -> int:
        return len(self.shape.dimensions) if self.shape else 0

    @cached_property
    def initial(self) -> Constant | None:
        return self.load_initial()

    def has(self, *attributes: Attribute) -> bool:
        """Whether it has any of the attributes."""
        return not self.attributes.isdisjoint(attributes)


@dataclass(eq=False)
class CommonBlock:
    name: str  # empty for blank common
    load_members: Callable[[], list[Variable]] = field(repr=False)
    bind_name: str | None = None

    @cached_property
    def members(self) -> list[Variable]:
        return self.load_members()


@dataclass(frozen=True)
class Binding:
    """A type-bound procedure, or a generic over the bindings named in `specifics`."""

    procedure: Procedure | None = None
    passed: int | None = 0  # the position of the passed object; None for nopass
    overridable: bool = True
    specifics: tuple[str, ...] = ()


@dataclass(eq=False)
class DerivedType:
    """`components` are in gfortran's storage order.

    The parent, if any, is the first, under the parent type's name. gfortran's hidden
    `_NAME_length` components of deferred-length characters are listed where it puts them.
    """

    name: str
    qualifier: str  # the module or procedure that defines it; with `name`, unique in a program
    load_components: Callable[[], list[Variable]] = field(repr=False)
    load_bindings: Callable[[], dict[str, Binding]] = field(default=dict, repr=False)
    parent: DerivedType | None = None
    has_final: bool = False

    @cached_property
    def components(self) -> list[Variable]:
        return self.load_components()

    @cached_property
    def bindings(self) -> dict[str, Binding]:
        """The type's own bindings. Operators are keyed as generics are."""
        return self.load_bindings()


@dataclass(frozen=True)
class Interface:
    """For an implicit interface `dummies` is None, and `result` has only the name's type."""

    dummies: tuple[Variable | Procedure, ...] | None
    result: Variable | None
    pure: bool = False
    elemental: bool = False


@dataclass(frozen=True)
class Routine:
    """What an `!$acc routine` directive says of a procedure."""

    level: str = "seq"  # gang, worker, vector or seq
    gang_dimension: int = 1
    bind: str | None = None
    bind_is_string: bool = False
    nohost: bool = False


@dataclass(eq=False)
class Procedure:
    name: str
    load_interface: Callable[[], Interface] = field(repr=False)
    location: Location = NOWHERE
    module: str | None = None  # for a module procedure, the module that its symbol names
    bind_name: str | None = None
    routine: Routine | None = None
    cuda: str | None = field(default=None, kw_only=True)  # global, device or host_device
    launch_bounds: tuple[int, ...] = field(default=(), kw_only=True)
    is_indirect: bool = False  # a dummy procedure or a procedure pointer
    optional: bool = field(default=False, kw_only=True)  # an optional dummy procedure
    statement_function: Callable[[], Expr] | None = field(default=None, repr=False)

    @cached_property
    def interface(self) -> Interface:
        return self.load_interface()


@dataclass(eq=False)
class Generic:
    """Operators are named `operator(+)`, `operator(==)`, `operator(.x.)`, `assignment(=)`."""

    name: str
    specifics: list[Procedure]
    derived: DerivedType | None = None  # a type of the same name, whose constructor it extends


@dataclass(eq=False)
class IntrinsicProcedure:
    """A name declared `intrinsic`, or a procedure of an intrinsic module."""

    name: str


Symbol: TypeAlias = Variable | Procedure | DerivedType | Generic | IntrinsicProcedure


class Scope(Protocol):
    """What the rest of the compiler may ask of a scoping unit or construct."""

    @property
    def dialect(self) -> Dialect: ...

    @property
    def parent(self) -> Scope | None: ...

    @property
    def is_device_code(self) -> bool:
        """Whether CUDA Fortran's device intrinsics need no declaration here."""

    def lookup(self, name: str) -> Symbol | None:
        """The symbol by declaration, use or host association; generics come merged."""

    def implicit_type(self, name: str) -> Type | None:
        """The type that the implicit rules give a name; None under `implicit none`."""

    def variable(self, name: str, location: Location) -> Variable:
        """The implicitly typed variable for a name that `lookup` lacks, or an error."""

    def procedure(self, name: str, location: Location, *, function: bool) -> Procedure:
        """The external procedure for a name that is undeclared, or was only given a type."""

    def local_name(self, symbol: Symbol) -> str | None:
        """A name under which the symbol can be written here."""

    def with_variables(self, variables: list[Variable]) -> Scope:
        """An inner scope that adds these: implied-do indices, statement function dummies."""
