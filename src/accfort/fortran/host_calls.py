"""Finds the calls in a host statement, and the dummy that each argument may go to.

Host code may use any of gfortran's intrinsics and extensions, so no more of a statement is typed
than the question needs. A generic therefore stands for all of its specifics.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from accfort.diagnostics import CompileError
from accfort.fortran import kinds, syntax
from accfort.fortran.analysis import analyze_target
from accfort.fortran.calls import specific_bindings
from accfort.fortran.expression_parser import parse_expression
from accfort.fortran.expressions import Expr, ProcedureCall, subexpressions
from accfort.fortran.patterns import outline
from accfort.fortran.statement_kinds import Kind, action_of, parts_of
from accfort.fortran.symbols import (
    Attribute,
    Generic,
    Interface,
    Procedure,
    Scope,
    Variable,
)
from accfort.fortran.text import Text

_STRING_OR_NAME = re.compile(r"""'[^']*'|"[^"]*"|%\s*[\w$]+|\d[\w$]*|([a-z][\w$]*)""", re.I)
_DESIGNATOR = re.compile(r"[\w$]+(?:\s*%\s*[\w$]+|\s*\(#*\))*")
_MAY_BE_BOUND = re.compile(r"%\s*[\w$]+\s*\(#*\)$")
_IMPLICIT = Interface(None, None)


@dataclass(frozen=True)
class Callee:
    interface: Interface
    passed: int | None = None  # the position of a binding's object
    procedure: Procedure | None = None


@dataclass(frozen=True)
class HostCall:
    node: syntax.Application
    callees: list[Callee]
    is_function: bool

    def dummy(self, callee: Callee, position: int) -> Variable | Procedure | None:
        """For the argument at this position; None if the interface is implicit, or lacks it."""
        dummies = [d for n, d in enumerate(callee.interface.dummies or ()) if n != callee.passed]
        if keyword := self.node.items[position].keyword:
            return next((dummy for dummy in dummies if dummy.name == keyword), None)
        return dummies[position] if position < len(dummies) else None


def calls_in(kind: Kind, text: Text, scope: Scope) -> Iterator[HostCall]:
    """Those that have a list of arguments, outermost first."""
    kind, action = action_of(kind, text)
    start = -1
    if kind is Kind.CALL:
        called = parts_of(kind, action)["call"]
        start = called.offset - text.offset
        if call := call_of(called, scope, is_function=False):
            yield call
    for token in _STRING_OR_NAME.finditer(text.string):
        if token[1] and token.start() != start:
            rest = text.part(token.start())
            if not re.match(r"\s*[(%]", rest.string[len(token[1]) :]):
                continue
            symbol = _symbol(token[1].lower(), scope)
            if isinstance(symbol, Variable) and symbol.type.derived is None:
                continue
            if symbol and (found := _DESIGNATOR.match(outline(rest.string))):
                if not isinstance(symbol, Variable) or _MAY_BE_BOUND.search(found[0]):
                    if call := call_of(rest.part(0, found.end()), scope, is_function=True):
                        yield call


def call_of(text: Text, scope: Scope, *, is_function: bool) -> HostCall | None:
    try:
        node = parse_expression(text)
        if not isinstance(node, syntax.Application):
            return None
        callees = _callees(node.base, scope, is_function=is_function)
    except CompileError:  # gfortran will say so, if it is an error
        return None
    return HostCall(node, callees, is_function) if callees else None


def may_have_effects(expr: Expr) -> bool:
    calls = (part for part in subexpressions(expr) if isinstance(part, ProcedureCall))
    return not all(call.procedure.interface.pure for call in calls)


def _symbol(name: str, scope: Scope) -> object:
    try:
        return scope.lookup(name)
    except CompileError:
        return None


def _callees(name: syntax.Node, scope: Scope, *, is_function: bool) -> list[Callee]:
    if isinstance(name, syntax.Member):
        derived = analyze_target(name.base.text, scope).type.derived
        parts = (part for holder in kinds.lineage(derived) for part in holder.components)
        bindings = specific_bindings(derived, name.name) or [
            part.load_binding() for part in parts if part.name == name.name
        ]
        return [Callee(p.interface, b.passed, p) for b in bindings if (p := b.procedure)]
    if not isinstance(name, syntax.Name):
        return []
    symbol = scope.lookup(name.name)
    if isinstance(symbol, Generic):
        return [Callee(specific.interface, None, specific) for specific in symbol.specifics]
    if isinstance(symbol, Procedure):
        return [] if symbol.statement_function else [Callee(symbol.interface, None, symbol)]
    is_dummy = isinstance(symbol, Variable) and symbol.has(Attribute.DUMMY)
    return [Callee(_IMPLICIT)] if not is_function and (symbol is None or is_dummy) else []
