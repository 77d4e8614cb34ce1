"""gfortran's kinds on 64-bit Linux, and the relations between types."""

from __future__ import annotations

from typing import NamedTuple

from accfort.diagnostics import CompileError, Location
from accfort.fortran.semantics.expressions import Constant
from accfort.fortran.semantics.symbols import Category, DerivedType, Type
from accfort.fortran.source.dialect import Dialect


class RealModel(NamedTuple):
    digits: int
    min_exponent: int
    max_exponent: int
    precision: int
    range: int
    size: int  # in bytes


REAL_MODELS = {
    4: RealModel(24, -125, 128, 6, 37, 4),
    8: RealModel(53, -1021, 1024, 15, 307, 8),
    10: RealModel(64, -16381, 16384, 18, 4931, 16),
    16: RealModel(113, -16381, 16384, 33, 4931, 16),
}
INTEGER_RANGES = {1: 2, 2: 4, 4: 9, 8: 18, 16: 38}  # decimal digits

KINDS = {
    Category.INTEGER: tuple(INTEGER_RANGES),
    Category.LOGICAL: tuple(INTEGER_RANGES),
    Category.REAL: tuple(REAL_MODELS),
    Category.COMPLEX: tuple(REAL_MODELS),
    Category.CHARACTER: (1, 4),
}
NUMERIC = (Category.INTEGER, Category.REAL, Category.COMPLEX)  # each widens to the next

NO_TYPE = Type(Category.NONE)
PROCEDURE_TYPE = Type(Category.PROCEDURE)


def default_type(category: Category, dialect: Dialect) -> Type:
    if category is Category.CHARACTER:
        return Type(category, 1)
    if category in (Category.INTEGER, Category.LOGICAL):
        return Type(category, promoted(Category.INTEGER, dialect.default_integer, dialect))
    return Type(category, promoted(category, dialect.default_real, dialect))


def double_type(category: Category, dialect: Dialect) -> Type:
    return Type(category, promoted(category, dialect.default_double, dialect))


def promoted(category: Category, kind: int, dialect: Dialect) -> int:
    """What a kind in a literal or a type-spec comes to under -freal-4-real-8 and its kin."""
    if category is Category.INTEGER:
        return dialect.integer_promotions.get(kind, kind)
    if category in (Category.REAL, Category.COMPLEX):
        return dialect.real_promotions.get(kind, kind)
    return kind


def checked_type(category: Category, kind: int, dialect: Dialect, location: Location) -> Type:
    known = dialect.real_kinds if category in (Category.REAL, Category.COMPLEX) else KINDS[category]
    if kind not in known:
        choices = ", ".join(map(str, known))
        raise CompileError(
            location, f"{kind} is not a kind of {category.name.lower()}; the kinds are {choices}"
        )
    return Type(category, kind)


def character_type(kind: int, length: int | None) -> Type:
    if length is None:
        return Type(Category.CHARACTER, kind)
    value = Constant((max(length, 0),), type=Type(Category.INTEGER, 4 if length < 2**31 else 8))
    return Type(Category.CHARACTER, kind, length=value)


def constant_length(type: Type) -> int | None:
    if isinstance(type.length, Constant) and isinstance(type.length.value, int):
        return max(type.length.value, 0)
    return None


def value_type(type: Type) -> Type:
    """The type without a length that means something only where it was declared."""
    if type.category is Category.CHARACTER:
        return character_type(type.kind, constant_length(type))
    return type


def storage_size(type: Type) -> int | None:
    """The bytes of one element of an intrinsic type, if they are known."""
    if type.category in (Category.INTEGER, Category.LOGICAL):
        return type.kind
    if type.category in (Category.REAL, Category.COMPLEX):
        return REAL_MODELS[type.kind].size * (2 if type.category is Category.COMPLEX else 1)
    length = constant_length(type)
    return None if length is None else length * type.kind


def common_type(left: Type, right: Type) -> Type:
    """The type in which two numeric, or two logical, operands are combined."""
    if left.category is right.category:
        return left if left.kind >= right.kind else right
    if Category.INTEGER in (left.category, right.category):
        return right if left.category is Category.INTEGER else left
    return Type(Category.COMPLEX, max(left.kind, right.kind))


def lineage(derived: DerivedType | None) -> list[DerivedType]:
    """The type, its parent, and so on."""
    types: list[DerivedType] = []
    while derived is not None and derived not in types:
        types.append(derived)
        derived = derived.parent
    return types


def is_compatible(dummy: Type, actual: Type, *, by_name: bool = False) -> bool:
    """Whether `dummy` takes a value of type `actual`.

    `sequence` and `bind(C)` types may be defined more than once, which `by_name` allows for.
    """
    if dummy.category is Category.ASSUMED:
        return actual.category is not Category.PROCEDURE
    if dummy.derived is None or actual.derived is None:
        return (dummy.category, dummy.kind) == (actual.category, actual.kind)
    candidates = lineage(actual.derived) if dummy.polymorphic else [actual.derived]
    return any(
        t.name == dummy.derived.name and (by_name or t.qualifier == dummy.derived.qualifier)
        for t in candidates
    )


def describe(type: Type) -> str:
    """The type as it would be declared, for messages."""
    if type.category in (Category.DERIVED, Category.ASSUMED):
        name = type.derived.name if type.derived else "*"
        return f"class({name})" if type.polymorphic else f"type({name})"
    if type.category is Category.CHARACTER:
        return "character" if type.kind == 1 else f"character(kind={type.kind})"
    if type.category in KINDS:
        return f"{type.category.name.lower()}({type.kind})"
    return "a procedure"
