"""Checks that an expression suits its place in a statement, and makes simple constants."""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.fortran.semantics.expressions import Constant, Expr
from accfort.fortran.semantics.symbols import Category, Type
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.text import NO_TEXT, Text


def integer_scalar(value: Expr, what: str) -> Expr:
    return scalar_of(value, what, Category.INTEGER)


def logical_scalar(value: Expr, what: str) -> Expr:
    return scalar_of(value, what, Category.LOGICAL)


def scalar_of(value: Expr, what: str, *categories: Category) -> Expr:
    if value.rank:
        raise CompileError(
            value.location, f"{what} must be a scalar, but '{value.text}' is an array"
        )
    return of_category(value, what, *categories)


def of_category(value: Expr, what: str, *categories: Category) -> Expr:
    if value.type.category not in categories:
        wanted = " or ".join(category.name.lower() for category in categories)
        found = value.type.category.name.lower()
        if value.type.derived:
            found = f"of type '{value.type.derived.name}'"
        raise CompileError(
            value.location, f"{what} must be {wanted}, but '{value.text}' is {found}"
        )
    return value


def default_integer(dialect: Dialect) -> Type:
    return Type(Category.INTEGER, dialect.default_integer)


def integer_literal(number: int, type: Type) -> Constant:
    return Constant((number,), type=type)


def character_literal(string: str, dialect: Dialect, text: Text = NO_TEXT) -> Constant:
    length = integer_literal(len(string), default_integer(dialect))
    return Constant((string,), type=Type(Category.CHARACTER, 1, length=length), text=text)
