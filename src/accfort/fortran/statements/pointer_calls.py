"""Reads `call acc_attach(p)` and its kin as directives, where `p` is a scalar.

gfortran hands a library routine the target of such a pointer, and never the pointer itself.
"""

from __future__ import annotations

import re

from accfort.diagnostics import CompileError
from accfort.fortran.names.analysis import analyze
from accfort.fortran.names.scopes import LexicalScope
from accfort.fortran.semantics.operands import integer_scalar, logical_scalar
from accfort.fortran.semantics.symbols import Generic
from accfort.fortran.source.patterns import Pattern, split
from accfort.fortran.source.statement_kinds import Kind, action_of, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.statements.clauses import has_descriptor
from accfort.fortran.statements.tree import Argument, Clause, DataObject, Directive

NAME = re.compile(r"acc_(attach|detach)(_finalize)?(_async)?", re.I)
_CALL = Pattern("<name>{arguments}")


def as_directive(kind: Kind, statement: Text, scope: LexicalScope) -> Directive | None:
    action, text = action_of(kind, statement)
    if action is not Kind.CALL or not NAME.search(text.string):
        return None
    call = _CALL.match(parts_of(action, text)["call"])
    if call is None or not (name := NAME.fullmatch(call.word("name"))):
        return None
    place, items = text.location, split(call["arguments"])
    if not isinstance(scope.lookup(name[0]), Generic) or len(items) != 1 + bool(name[3]):
        return None
    try:
        pointer = analyze(items[0], scope)
        if pointer.rank or not has_descriptor(pointer):
            return None
        clauses = [Clause(name[1], place, objects=(DataObject(items[0], (pointer,)),))]
        clauses += [Clause("finalize", place)] * bool(name[2])
        if name[3]:
            queue = integer_scalar(analyze(items[1], scope), "a queue")
            clauses.append(Clause("async", place, arguments=(Argument(queue),)))
        if kind is Kind.IF_STATEMENT:
            test = logical_scalar(analyze(parts_of(kind, statement)["condition"], scope), "a test")
            clauses.append(Clause("if", place, arguments=(Argument(test),)))
    except CompileError:  # a host statement is gfortran's business
        return None
    return Directive("enter data" if name[1] == "attach" else "exit data", place, clauses, scope)
