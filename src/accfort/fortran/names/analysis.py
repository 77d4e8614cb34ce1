"""From the text of an expression to its typed and folded form. Errors are `CompileError`s."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from accfort.diagnostics import CompileError
from accfort.fortran.cuda import intrinsics
from accfort.fortran.names.resolver import Resolver
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.calls import call_operator
from accfort.fortran.semantics.constructors import shaped
from accfort.fortran.semantics.designators import root
from accfort.fortran.semantics.expressions import (
    Constant,
    Expr,
    IntrinsicCall,
    ProcedureCall,
    VariableRef,
    subexpressions,
)
from accfort.fortran.semantics.operations import convert
from accfort.fortran.semantics.symbols import Attribute, Category, Scope, Shape, Type, Variable
from accfort.fortran.source.text import Text
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.expression_parser import parse_expression

__all__ = [
    "analyze",
    "analyze_call",
    "analyze_target",
    "analyze_type",
    "convert",
    "defined_assignment",
    "initial_value",
    "integer_constant",
]


def analyze(text: Text, scope: Scope) -> Expr:
    with _bounded(text):
        return Resolver(scope).value(parse_expression(text))


def analyze_target(text: Text, scope: Scope) -> Expr:
    """A designator that is being defined, or named in a clause. Named constants pass."""
    with _bounded(text):
        node = first = parse_expression(text)
        while isinstance(first, nodes.Application | nodes.Member):
            first = first.base
        if isinstance(first, nodes.Name):
            symbol = scope.lookup(first.name)
            if symbol is None and not intrinsics.predefined(first.name, scope, first.text):
                symbol = scope.variable(first.name, first.text.location)
            if isinstance(symbol, Variable):
                target = Resolver(scope).designator(node)
                owner = root(target)
                is_constant = isinstance(owner, Constant) and symbol.has(Attribute.PARAMETER)
                if isinstance(owner, VariableRef) or is_constant:
                    return target
    raise CompileError(text.location, f"'{text}' is not a variable")


def analyze_call(text: Text, scope: Scope) -> ProcedureCall | IntrinsicCall:
    """The text after `call`."""
    with _bounded(text):
        return Resolver(scope).subroutine_call(parse_expression(text))


def analyze_type(text: Text, scope: Scope) -> Type:
    """A whole type-spec, such as `real(wp)`, `character*(*)` or `class(t)`."""
    with _bounded(text):
        return Resolver(scope).type(text)


def defined_assignment(target: Expr, value: Expr, scope: Scope) -> ProcedureCall | None:
    """The call that `target = value` means, unless it is an intrinsic assignment."""
    left, right = target.type, value.type
    is_intrinsic = (left.category in kinds.NUMERIC and right.category in kinds.NUMERIC) or (
        left.category is right.category and left.category in kinds.KINDS
    )
    if is_intrinsic and value.rank in (0, target.rank):
        return None
    return call_operator("assignment(=)", [target, value], scope, target.text)


def integer_constant(text: Text, scope: Scope) -> int:
    with _bounded(text):
        return Resolver(scope, must_fold=True).integer_constant(parse_expression(text))


def initial_value(text: Text, scope: Scope, type: Type, shape: Shape | None) -> Constant:
    """The value that an initializer gives to a variable of this type and shape."""
    with _bounded(text):
        value = convert(Resolver(scope, must_fold=True).value(parse_expression(text)), type)
    if not isinstance(value, Constant):
        raise _not_constant(value)
    value = shaped(value, shape)
    return replace(value, type=type) if type.category is Category.DERIVED else value


def _not_constant(value: Expr) -> CompileError:
    for part in subexpressions(value):
        if isinstance(part, VariableRef | ProcedureCall):
            return CompileError(
                part.location, f"a constant is needed, and '{part.text}' is not one"
            )
    return CompileError(
        value.location,
        f"cannot work out the constant '{value.text}': it overflows, has no value, "
        "or uses an intrinsic that is not folded",
    )


@contextmanager
def _bounded(text: Text) -> Iterator[None]:
    """Declarations are analyzed on demand, so a circular one shows as endless recursion."""
    try:
        yield
    except RecursionError:
        raise CompileError(
            text.location, "this expression is nested too deeply, or is defined in terms of itself"
        ) from None
