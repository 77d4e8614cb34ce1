"""Finds the calls in a host statement, and the dummy that each argument may go to.

Host code may use any of gfortran's intrinsics and extensions, so no more of a statement is typed
than the question needs. A generic therefore stands for all of its specifics.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from accfort.diagnostics import CompileError
from accfort.fortran.names.analysis import analyze, analyze_target, defined_assignment
from accfort.fortran.names.declarations import generic_name
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.calls import specific_bindings
from accfort.fortran.semantics.expressions import Expr, ProcedureCall, subexpressions
from accfort.fortran.semantics.symbols import (
    Attribute,
    Generic,
    Interface,
    Procedure,
    Scope,
    Variable,
)
from accfort.fortran.source.patterns import outline, split
from accfort.fortran.source.statement_kinds import Kind, action_of, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.expression_parser import parse_expression

_STRING_OR_NAME = re.compile(r"""'[^']*'|"[^"]*"|%\s*[\w$]+|\d[\w$]*|([a-z][\w$]*)""", re.I)
_DESIGNATOR = re.compile(r"[\w$]+(?:\s*%\s*[\w$]+|\s*\(#*\))*")
_MAY_BE_BOUND = re.compile(r"%\s*[\w$]+\s*\(#*\)$")
_OPERATOR = re.compile(r"\.[a-z]+\.|\*\*|//|[=/<>]=|[-+*/<>=]", re.I)
CONDITIONAL = (Kind.IF, Kind.ELSE_IF, Kind.IF_STATEMENT, Kind.DO_WHILE)
_IMPLICIT = Interface(None, None)


@dataclass(frozen=True)
class Callee:
    interface: Interface
    passed: int | None = None  # the position of a binding's object
    procedure: Procedure | None = None


@dataclass(frozen=True)
class HostCall:
    node: nodes.Application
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
    for token in _names_in(text):
        if token.start() != start:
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


def operations_in(kind: Kind, text: Text, scope: Scope) -> Iterator[HostCall]:
    """The defined operations and assignment, if one might have a `contiguous` dummy."""
    if not _sees_contiguous_operand(text, scope):
        return
    texts = [parts_of(kind, text)["condition"]] if kind in CONDITIONAL else []
    kind, action = action_of(kind, text)
    found: list[Expr] = []
    with suppress(CompileError):
        if kind is Kind.ASSIGNMENT and not (parts := parts_of(kind, action)).get("arrow"):
            texts.append(parts["value"])
            sides = analyze_target(parts["target"], scope), analyze(parts["value"], scope)
            if call := defined_assignment(*sides, scope):
                yield _as_call(call)
        elif kind in (Kind.PRINT, Kind.WRITE):
            texts += split(parts_of(kind, action)["items"])
        elif kind is Kind.CALL:
            node = parse_expression(parts_of(kind, action)["call"])
            texts += [item.value.text for item in getattr(node, "items", ())]
    for each in texts:
        with suppress(CompileError):
            found += subexpressions(analyze(each, scope))
    for expr in found:
        if isinstance(expr, ProcedureCall):
            if not isinstance(parse_expression(expr.text), nodes.Application):
                yield _as_call(expr)


def _as_call(call: ProcedureCall) -> HostCall:
    items = [nodes.Item(None, parse_expression(given.text)) for given in call.arguments if given]
    callee = Callee(call.procedure.interface, None, call.procedure)
    node = nodes.Application(call.text, nodes.Node(call.text), items)
    return HostCall(node, [callee], is_function=callee.interface.result is not None)


def _sees_contiguous_operand(text: Text, scope: Scope) -> bool:
    symbols = {found.lower() for found in _OPERATOR.findall(text.string)}
    keys = {"assignment(=)" if s == "=" else generic_name(Text(f"operator({s})")) for s in symbols}
    named = (_symbol(token[1].lower(), scope) for token in _names_in(text))
    types = {symbol.type.derived for symbol in named if isinstance(symbol, Variable)} - {None}
    try:
        generics = (scope.lookup(key) for key in keys)
        procedures = [p for g in generics if isinstance(g, Generic) for p in g.specifics]
        bindings = (b for type in types for key in keys for b in specific_bindings(type, key))
        procedures += [binding.procedure for binding in bindings if binding.procedure]
        dummies = [d for procedure in procedures for d in procedure.interface.dummies or ()]
    except CompileError:
        return False
    return any(isinstance(d, Variable) and d.has(Attribute.CONTIGUOUS) for d in dummies)


def _names_in(text: Text) -> Iterator[re.Match[str]]:
    return (token for token in _STRING_OR_NAME.finditer(text.string) if token[1])


def call_of(text: Text, scope: Scope, *, is_function: bool) -> HostCall | None:
    try:
        node = parse_expression(text)
        if not isinstance(node, nodes.Application):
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


def _callees(name: nodes.Node, scope: Scope, *, is_function: bool) -> list[Callee]:
    if isinstance(name, nodes.Member):
        derived = analyze_target(name.base.text, scope).type.derived
        parts = (part for holder in kinds.lineage(derived) for part in holder.components)
        bindings = specific_bindings(derived, name.name) or [
            part.load_binding() for part in parts if part.name == name.name
        ]
        return [Callee(p.interface, b.passed, p) for b in bindings if (p := b.procedure)]
    if not isinstance(name, nodes.Name):
        return []
    symbol = scope.lookup(name.name)
    if isinstance(symbol, Generic):
        return [Callee(specific.interface, None, specific) for specific in symbol.specifics]
    if isinstance(symbol, Procedure):
        return [] if symbol.statement_function else [Callee(symbol.interface, None, symbol)]
    is_dummy = isinstance(symbol, Variable) and symbol.has(Attribute.DUMMY)
    return [Callee(_IMPLICIT)] if not is_function and (symbol is None or is_dummy) else []
