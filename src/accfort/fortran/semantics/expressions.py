"""Typed expressions, with every name resolved and every constant part folded.

Two expressions are equal when they have the same structure, wherever they were written.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import TypeAlias

from accfort.diagnostics import Location
from accfort.fortran.semantics.symbols import Procedure, Type, Variable
from accfort.fortran.source.text import NO_TEXT, Text


@dataclass(frozen=True, kw_only=True)
class Expr:
    type: Type
    rank: int = 0
    text: Text = field(default=NO_TEXT, compare=False, repr=False)  # as the user wrote it

    @property
    def location(self) -> Location:
        return self.text.location


# A derived type's value has one entry for each component; None is undefined or null().
# Characters hold the source's bytes, as Latin-1. A real(4) value is already rounded to 32 bits.
Scalar: TypeAlias = "int | float | complex | bool | str | tuple[Constant | None, ...]"


@dataclass(frozen=True)
class Constant(Expr):
    elements: tuple[Scalar, ...]  # in array element order; a scalar has one
    extents: tuple[int, ...] = ()
    lower_bounds: tuple[int, ...] = ()  # one for each extent; 1 except for a named constant

    @property
    def value(self) -> Scalar:
        return self.elements[0]


@dataclass(frozen=True)
class VariableRef(Expr):
    variable: Variable


@dataclass(frozen=True)
class Triplet:
    lower: Expr | None
    upper: Expr | None
    step: Expr | None


@dataclass(frozen=True)
class ArrayRef(Expr):
    """Subscripts on a variable, a constant, or the last component of `base`."""

    base: Expr
    subscripts: tuple[Expr | Triplet, ...]


@dataclass(frozen=True)
class ComponentRef(Expr):
    """An inherited component is reached through explicit references to the parent components."""

    base: Expr
    component: Variable


@dataclass(frozen=True)
class Substring(Expr):
    base: Expr
    first: Expr | None
    last: Expr | None


@dataclass(frozen=True)
class ComplexPart(Expr):
    base: Expr
    imaginary: bool


@dataclass(frozen=True)
class Unary(Expr):
    operator: str  # - .not.
    operand: Expr


@dataclass(frozen=True)
class Binary(Expr):
    """Both operands have one type and kind, but for an integer power of a real or complex."""

    operator: str  # + - * / ** // == /= < <= > >= .and. .or. .eqv. .neqv.
    left: Expr
    right: Expr


@dataclass(frozen=True)
class Convert(Expr):
    operand: Expr


@dataclass(frozen=True)
class Parentheses(Expr):
    operand: Expr


@dataclass(frozen=True)
class IntrinsicCall(Expr):
    """A call under the generic name (`dsqrt` is `sqrt`), with arguments in the table's order.

    Absent arguments are None, and `kind` arguments are dropped, since `type` has the answer.
    Arguments that must agree (`max`, `mod`, `sign`, `atan2`, `merge`) have been converted.
    """

    name: str
    arguments: tuple[Expr | None, ...]


@dataclass(frozen=True)
class ProcedureCall(Expr):
    """A call of one specific procedure, with arguments in the dummies' order.

    Generics, defined operators, defined assignment and bindings all come to this.
    """

    procedure: Procedure
    arguments: tuple[Expr | None, ...]
    dispatched: bool = False  # the target depends on a polymorphic object's dynamic type


@dataclass(frozen=True)
class ProcedureRef(Expr):
    """A procedure as an actual argument."""

    name: str


@dataclass(frozen=True)
class ImpliedDo:
    """`index` is a variable of its own, distinct from any outside the constructor."""

    items: tuple[Expr | ImpliedDo, ...]
    index: Variable
    first: Expr
    last: Expr
    step: Expr | None


@dataclass(frozen=True)
class ArrayConstructor(Expr):
    items: tuple[Expr | ImpliedDo, ...]  # converted to the constructor's type


@dataclass(frozen=True)
class StructureConstructor(Expr):
    values: tuple[Expr | None, ...]  # one for each component, converted, with defaults filled in


def subexpressions(node: object) -> Iterator[Expr]:
    """Every expression in an expression, subscript, implied do or tuple of them."""
    pending = [node]
    while pending:
        item = pending.pop()
        if isinstance(item, tuple):
            pending.extend(reversed(item))
        elif isinstance(item, Constant):
            yield item
        elif isinstance(item, Expr | Triplet | ImpliedDo):
            if isinstance(item, Expr):
                yield item
            pending.extend(getattr(item, f.name) for f in reversed(fields(item)))
