"""Type-specs, as they start a declaration or an array constructor."""

from __future__ import annotations

import re
from typing import Protocol

from accfort.diagnostics import CompileError
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.constants import integer_value
from accfort.fortran.semantics.expressions import Expr
from accfort.fortran.semantics.symbols import Category, DerivedType, Generic, Scope, Type
from accfort.fortran.source.text import Text
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.expression_parser import parse_expression

_CATEGORIES = {category.name.lower(): category for category in kinds.KINDS}
_DOUBLE = re.compile(r"double\s*(?:(precision)|complex)", re.IGNORECASE)
_STARRED = re.compile(rf"({'|'.join(_CATEGORIES)})\s*\*\s*(\d{{1,9}}|\(.*\))", re.IGNORECASE)
_WRAPPED = re.compile(r"(type|class)\s*\((.*)\)", re.IGNORECASE)


class Evaluator(Protocol):
    @property
    def scope(self) -> Scope: ...

    def integer(self, node: nodes.Node, role: str) -> Expr: ...

    def integer_constant(self, node: nodes.Node) -> int: ...


def declared_type(text: Text, evaluator: Evaluator) -> Type:
    text = text.part(0)
    wrapped = _WRAPPED.fullmatch(text.string)
    if wrapped is None:
        return named_type(text, evaluator)
    inner = text.part(*wrapped.span(2))
    polymorphic = wrapped[1].lower() == "class"
    if inner.string == "*":
        return Type(Category.ASSUMED, polymorphic=polymorphic)
    type = named_type(inner, evaluator)
    if polymorphic and type.derived is None:
        raise CompileError(inner.location, f"'class' needs a derived type, not '{inner}'")
    return Type(Category.DERIVED, derived=type.derived, polymorphic=True) if polymorphic else type


def named_type(text: Text, evaluator: Evaluator) -> Type:
    """An intrinsic type, or the bare name of a derived type."""
    if double := _DOUBLE.fullmatch(text.string):
        category = Category.REAL if double[1] else Category.COMPLEX
        return kinds.double_type(category, evaluator.scope.dialect)
    if starred := _STARRED.fullmatch(text.string):
        return _starred_type(text, starred, evaluator)
    match parse_expression(text):
        case nodes.Name(name=name) if name in _CATEGORIES:
            return _intrinsic_type(_CATEGORIES[name], [], evaluator)
        case nodes.Application(base=nodes.Name(name=name), items=[_, *_] as items):
            if name in _CATEGORIES:
                return _intrinsic_type(_CATEGORIES[name], items, evaluator)
            if _derived_type(name, evaluator.scope):
                raise CompileError(text.location, "parameterized derived types are not supported")
        case nodes.Name(name=name):
            if derived := _derived_type(name, evaluator.scope):
                return Type(Category.DERIVED, derived=derived)
            if name == "byte":
                return Type(Category.INTEGER, 1)
    raise CompileError(text.location, f"'{text}' is not a type that is known here")


def _derived_type(name: str, scope: Scope) -> DerivedType | None:
    symbol = scope.lookup(name)
    if isinstance(symbol, Generic):
        return symbol.derived
    return symbol if isinstance(symbol, DerivedType) else None


def _starred_type(text: Text, match: re.Match[str], evaluator: Evaluator) -> Type:
    category, size = _CATEGORIES[match[1].lower()], match[2]
    if category is Category.CHARACTER:
        if size.isdigit():
            return kinds.character_type(1, int(size))
        # Without its star, `character*(n)` is the usual form, and every offset stays right.
        return named_type(
            Text(text.string.replace("*", " ", 1), text.origins, text.offset), evaluator
        )
    if not size.isdigit() or (category is Category.COMPLEX and int(size) % 2):
        raise CompileError(text.location, f"'{text}' is not a type")
    kind = int(size) // 2 if category is Category.COMPLEX else int(size)
    kind = kinds.promoted(category, kind, evaluator.scope.dialect)
    return kinds.checked_type(category, kind, evaluator.scope.dialect, text.location)


def _intrinsic_type(category: Category, items: list[nodes.Item], evaluator: Evaluator) -> Type:
    keywords = ("len", "kind") if category is Category.CHARACTER else ("kind",)
    given: dict[str, nodes.Node] = {}
    for position, item in enumerate(items):
        keyword = item.keyword or keywords[min(position, len(keywords) - 1)]
        if keyword not in keywords or keyword in given:
            raise CompileError(
                item.value.text.location,
                f"{category.name.lower()} takes only {' and '.join(keywords)}, each once",
            )
        given[keyword] = item.value
    dialect = evaluator.scope.dialect
    type = kinds.default_type(category, dialect)
    if "kind" in given:
        kind = kinds.promoted(category, evaluator.integer_constant(given["kind"]), dialect)
        type = kinds.checked_type(category, kind, dialect, given["kind"].text.location)
    if category is not Category.CHARACTER:
        return type
    match given.get("len"):
        case None:
            return kinds.character_type(type.kind, 1)
        case nodes.Star():
            return type
        case nodes.Range(lower=None, upper=None, step=None):
            return Type(category, type.kind, deferred_length=True)
        case node:
            length = evaluator.integer(node, "a length")
    if (number := integer_value(length)) is not None:
        return kinds.character_type(type.kind, number)
    return Type(category, type.kind, length=length)
