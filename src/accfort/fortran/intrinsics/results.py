"""The rules for the type and rank of an intrinsic's result, as the table names them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from accfort.diagnostics import CompileError
from accfort.fortran.intrinsics.c_types import C_FUNPTR, C_PTR
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.constants import integer_value
from accfort.fortran.semantics.expressions import Expr
from accfort.fortran.semantics.shapes import complete, constant_extents
from accfort.fortran.semantics.symbols import Category, Type
from accfort.fortran.source.dialect import Dialect

MAX_RANK = 15


@dataclass(frozen=True)
class Arguments:
    """The checked arguments of one call, by keyword and in the table's order."""

    values: dict[str, Expr | None]
    dialect: Dialect

    def __getitem__(self, keyword: str) -> Expr:
        value = self.values[keyword]
        assert value is not None
        return value

    @property
    def first(self) -> Expr:
        return self[next(iter(self.values))]

    def has(self, keyword: str) -> bool:
        return self.values.get(keyword) is not None

    def kinded(self, category: Category, default: int | None = None) -> Type:
        """The type that the `kind` argument asks for."""
        if not self.has("kind"):
            return (
                Type(category, default) if default else kinds.default_type(category, self.dialect)
            )
        kind = integer_value(self["kind"])
        if kind is None:
            raise CompileError(self["kind"].location, "a kind must be an integer constant")
        return kinds.checked_type(category, kind, self.dialect, self["kind"].location)


TypeRule: TypeAlias = Callable[[Arguments], Type]
RankRule: TypeAlias = Callable[[Arguments], int]

# ---- Types


def same(call: Arguments) -> Type:
    return kinds.value_type(call.first.type)


def longest(call: Arguments) -> Type:
    """The length of the greatest or least of some strings is that of the longest."""
    if call.first.type.category is not Category.CHARACTER:
        return call.first.type
    lengths = complete(tuple(kinds.constant_length(call[key].type) for key in call.values))
    return kinds.character_type(call.first.type.kind, max(lengths) if lengths else None)


def integer(call: Arguments) -> Type:
    return call.kinded(Category.INTEGER)


def logical(call: Arguments) -> Type:
    return call.kinded(Category.LOGICAL)


def single(call: Arguments) -> Type:
    return call.kinded(Category.REAL)


def real(call: Arguments) -> Type:
    """The real part of a complex keeps its kind."""
    type = call.first.type
    return call.kinded(Category.REAL, type.kind if type.category is Category.COMPLEX else None)


def same_real(call: Arguments) -> Type:
    return call.kinded(Category.REAL, call.first.type.kind)


def magnitude(call: Arguments) -> Type:
    return same_real(call) if call.first.type.category is Category.COMPLEX else same(call)


def double(call: Arguments) -> Type:
    return kinds.double_type(Category.REAL, call.dialect)


def complex_(call: Arguments) -> Type:
    return call.kinded(Category.COMPLEX)


def double_complex(call: Arguments) -> Type:
    return kinds.double_type(Category.COMPLEX, call.dialect)


def widest_complex(call: Arguments) -> Type:
    parts = kinds.common_type(call["x"].type, call["y"].type)
    return call.kinded(Category.COMPLEX, parts.kind if parts.category is Category.REAL else None)


def one_character(call: Arguments) -> Type:
    return kinds.character_type(call.kinded(Category.CHARACTER).kind, 1)


def same_character(call: Arguments) -> Type:
    return kinds.character_type(call.first.type.kind, 1)


def any_length(call: Arguments) -> Type:
    return kinds.character_type(call.first.type.kind, None)


def product(call: Arguments) -> Type:
    left, right = (call[keyword] for keyword in call.values)
    if (left.type.category is Category.LOGICAL) != (right.type.category is Category.LOGICAL):
        raise CompileError(right.location, "both arguments must be numeric, or both logical")
    return kinds.common_type(left.type, right.type)


def mold(call: Arguments) -> Type:
    if not call.has("mold"):
        return Type(Category.ASSUMED)
    return replace(kinds.value_type(call["mold"].type), polymorphic=False)


def fixed(type: Type) -> TypeRule:
    return lambda call: type


nothing = fixed(kinds.NO_TYPE)
address = fixed(Type(Category.INTEGER, 8))
c_pointer = fixed(Type(Category.DERIVED, derived=C_PTR))
c_function_pointer = fixed(Type(Category.DERIVED, derived=C_FUNPTR))

# ---- Ranks


def scalar(call: Arguments) -> int:
    return 0


def vector(call: Arguments) -> int:
    return 1


def same_rank(call: Arguments) -> int:
    return call.first.rank


def mask_rank(call: Arguments) -> int:
    return call["mask"].rank


def mold_rank(call: Arguments) -> int:
    return call["mold"].rank if call.has("mold") else 0


def reduced(call: Arguments) -> int:
    return call.first.rank - 1 if call.has("dim") else 0


def located(call: Arguments) -> int:
    return call.first.rank - 1 if call.has("dim") else 1


def bounds(call: Arguments) -> int:
    return 0 if call.has("dim") else 1


def spread(call: Arguments) -> int:
    return call.first.rank + 1


def transferred(call: Arguments) -> int:
    return int(call.has("size") or call["mold"].rank > 0)


def transposed(call: Arguments) -> int:
    if call.first.rank != 2:
        raise CompileError(call.first.location, "the argument of 'transpose' must have rank 2")
    return 2


def multiplied(call: Arguments) -> int:
    ranks = (call["matrix_a"].rank, call["matrix_b"].rank)
    if ranks not in ((2, 2), (1, 2), (2, 1)):
        raise CompileError(call.first.location, "'matmul' takes two matrices, or one and a vector")
    return sum(ranks) - 2


def reshaped(call: Arguments) -> int:
    extents = constant_extents(call["shape"])
    if extents is None or not 1 <= extents[0] <= MAX_RANK:
        raise CompileError(
            call["shape"].location, f"the shape must have a constant size, from 1 to {MAX_RANK}"
        )
    return extents[0]
