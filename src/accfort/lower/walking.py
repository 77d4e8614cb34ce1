"""Questions about the statements of a region, asked before they are lowered."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import fields

from accfort.fortran.semantics.designators import root
from accfort.fortran.semantics.expressions import (
    Expr,
    IntrinsicCall,
    ProcedureCall,
    VariableRef,
    subexpressions,
)
from accfort.fortran.semantics.symbols import Attribute, Intent, Variable
from accfort.fortran.statements import tree

_NODES = (tree.Statement, tree.LoopControl, tree.Case, tree.PrintLoop)


def nodes(body: Sequence[tree.Statement]) -> Iterator[object]:
    """Every statement, loop control and expression, at any depth."""
    pending: list[object] = [*body]
    while pending:
        node = pending.pop()
        if isinstance(node, list | tuple):
            pending += node
        elif isinstance(node, Expr):
            yield from subexpressions(node)
        elif isinstance(node, _NODES):
            yield node
            if isinstance(node, tree.Associate):
                pending += [name.selector for name in node.names]
            if not isinstance(node, tree.Exit | tree.Cycle):
                pending += [getattr(node, field.name) for field in fields(node)]


def mentions(body: Sequence[tree.Statement], designator: Expr) -> bool:
    return any(isinstance(node, Expr) and node == designator for node in nodes(body))


def assigned_variables(body: Sequence[tree.Statement]) -> set[Variable]:
    """Those that the statements themselves may change, in whole or in part."""
    every = list(nodes(body))
    indices = {node.index for node in every if isinstance(node, tree.LoopControl)}
    roots = (root(target) for node in every for target in targets(node))
    return indices | {owner.variable for owner in roots if isinstance(owner, VariableRef)}


def targets(node: object) -> list[Expr]:
    """The designators that this statement or call itself may change."""
    match node:
        case tree.Assignment(target=target) | tree.PointerAssignment(pointer=target):
            return [target]
        case tree.Allocate(variable=target) | tree.Deallocate(variable=target):
            return [target]
        case IntrinsicCall(name="c_f_pointer"):
            return [a for a in node.arguments[1:2] if a]
        case tree.Associate():
            return [name.selector for name in node.names if name.selector is not None]
        case ProcedureCall():
            dummies = node.procedure.interface.dummies or (None,) * len(node.arguments)
            pairs = zip(dummies, node.arguments, strict=False)
            return [a for d, a in pairs if a and getattr(d, "intent", None) is not Intent.IN]
        case IntrinsicCall(name="mvbits"):
            return [a for a in node.arguments[3:4] if a]
    return []


def assigned_pointers(body: Sequence[tree.Statement]) -> set[Expr]:
    return {node.pointer for node in nodes(body) if isinstance(node, tree.PointerAssignment)}


def may_repoint(body: Sequence[tree.Statement], pointer: Expr) -> bool:
    """Whether the statements, or a procedure that they call, may give the pointer a new target."""
    for node in nodes(body):
        if isinstance(node, tree.PointerAssignment | IntrinsicCall) and pointer in targets(node):
            return True
        if isinstance(node, ProcedureCall):
            pairs = zip(node.procedure.interface.dummies or (), node.arguments, strict=False)
            dummies = (d for d, actual in pairs if actual == pointer and isinstance(d, Variable))
            if any(d.has(Attribute.POINTER) and d.intent is not Intent.IN for d in dummies):
                return True
    return False


def may_hand_on(body: Sequence[tree.Statement], pointer: Expr) -> bool:
    """Whether a callee may get the pointer itself: as a dummy, or as a variable of its host."""
    for call in (node for node in nodes(body) if isinstance(node, ProcedureCall)):
        pairs = zip(call.procedure.interface.dummies or (), call.arguments, strict=False)
        dummies = (d for d, actual in pairs if actual == pointer and isinstance(d, Variable))
        if call.procedure.module is None or any(d.has(Attribute.POINTER) for d in dummies):
            return True
    return False
