"""The values and kinds of literal constants."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from fractions import Fraction

from accfort.diagnostics import CompileError
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.arithmetic import round_real, wrap
from accfort.fortran.semantics.constants import Boz, integer_value, make_constant
from accfort.fortran.semantics.expressions import Constant
from accfort.fortran.semantics.symbols import Attribute, Category, Scope, Type, Variable
from accfort.fortran.source.text import Text
from accfort.fortran.syntax.expression_tokens import Token

_LONGEST_NUMBER = 1000
_BASES = {"b": 2, "o": 8, "z": 16, "x": 16}
_ESCAPES = dict(zip("abfnrtv0\\", "\a\b\f\n\r\t\v\0\\", strict=True))
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[abfnrtv0\\])")


def literal(token: Token, text: Text, scope: Scope, *, negated: bool = False) -> Constant:
    """`negated` folds a sign into an integer, since the most negative has no opposite."""
    if token.tag != "string" and len(token.spelling) > _LONGEST_NUMBER:
        raise CompileError(text.location, f"this number has more than {_LONGEST_NUMBER} digits")
    return _READERS[token.tag]("-" * negated + token.spelling, text, scope)


def _type(category: Category, kind: str, text: Text, scope: Scope) -> Type:
    if not kind:
        return kinds.default_type(category, scope.dialect)
    number = int(kind) if kind.isdigit() and len(kind) < _LONGEST_NUMBER else None
    symbol = None if number is not None else scope.lookup(kind)
    if isinstance(symbol, Variable) and symbol.has(Attribute.PARAMETER):
        number = integer_value(symbol.initial)
    if number is None:
        raise CompileError(text.location, f"the kind '{kind}' is not a named integer constant")
    number = kinds.promoted(category, number, scope.dialect)
    return kinds.checked_type(category, number, scope.dialect, text.location)


def _integer(spelling: str, text: Text, scope: Scope) -> Constant:
    digits, _, kind = spelling.partition("_")
    type = _type(Category.INTEGER, kind, text, scope)
    value = int(digits)
    if value != wrap(value, type.kind):
        raise CompileError(
            text.location, f"{digits} is too big for {kinds.describe(type)}; give it a larger kind"
        )
    return Constant((value,), type=type, text=text)


def _real(spelling: str, text: Text, scope: Scope) -> Constant:
    digits, _, kind = spelling.partition("_")
    if kind and ("d" in digits or "q" in digits):
        raise CompileError(text.location, "a real with a kind must have 'e' before its exponent")
    if "d" in digits:
        type = kinds.double_type(Category.REAL, scope.dialect)
    else:
        type = _type(Category.REAL, "16" if "q" in digits else kind, text, scope)
    digits = digits.replace("d", "e").replace("q", "e")
    value = float(digits)
    if type.kind == 4 and 0 < value < math.inf:
        try:
            value = round_real(Fraction(digits), 4)
        except OverflowError:
            value = math.inf
    if value == math.inf and type.kind <= 8:
        raise CompileError(
            text.location, f"{text} is too big for {kinds.describe(type)}; give it a larger kind"
        )
    return Constant((value,), type=type, text=text)


def _logical(spelling: str, text: Text, scope: Scope) -> Constant:
    word, _, kind = spelling.partition("_")
    return Constant((word == ".true.",), type=_type(Category.LOGICAL, kind, text, scope), text=text)


def _string(spelling: str, text: Text, scope: Scope) -> Constant:
    quote = spelling[-1]
    prefix, _, body = spelling[:-1].partition(quote)
    value = body.replace(quote * 2, quote)
    if scope.dialect.backslash:
        value = _ESCAPE.sub(lambda m: _ESCAPES.get(m[1]) or chr(int(m[1][1:], 16)), value)
    type = _type(Category.CHARACTER, prefix[:-1].lower(), text, scope)
    return make_constant([value], type, text=text)


def _boz(spelling: str, text: Text, scope: Scope) -> Constant:
    letter, digits = (
        (spelling[0], spelling[2:-1]) if spelling[0] in _BASES else (spelling[-1], spelling[1:-2])
    )
    try:
        value = int(digits, _BASES[letter])
    except ValueError:
        raise CompileError(
            text.location, f"{text} has a digit that base {_BASES[letter]} lacks"
        ) from None
    kind = next((kind for kind in (4, 8, 16) if value == wrap(value, kind)), 16)
    return Boz((wrap(value, kind),), type=Type(Category.INTEGER, kind), text=text)


_READERS: dict[str, Callable[[str, Text, Scope], Constant]] = {
    "integer": _integer,
    "real": _real,
    "logical": _logical,
    "string": _string,
    "boz": _boz,
}
