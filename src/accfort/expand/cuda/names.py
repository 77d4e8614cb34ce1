"""A quick look at the names in a statement, so that most host code is never parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from accfort.diagnostics import CompileError
from accfort.expand.operands import lookup
from accfort.fortran.cuda import data
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.symbols import DerivedType, Procedure, Scope, Symbol, Variable

# A number's exponent or kind, a component and a string are matched only to be passed over.
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|%\s*\w+|\d[\w.]*?(?=\W|$)|([a-z][\w$]*)""", re.I)


def names_in(text: str) -> Iterator[str]:
    return (found[1].lower() for found in _TOKEN.finditer(text) if found[1])


def static_variables(text: str, scope: Scope) -> dict[str, Variable]:
    symbols = {name: lookup(scope, name) for name in names_in(text)}
    return {n: s for n, s in symbols.items() if isinstance(s, Variable) and data.is_static(s)}


class Names:
    def __init__(self, modules: set[str]) -> None:
        self._modules = modules  # a generic may have the name of one
        self._known: dict[Symbol, bool] = {}

    def concern(self, text: str, scope: Scope) -> bool:
        names = set(names_in(text))
        symbols = filter(None, (lookup(scope, name) for name in names))
        return not self._modules.isdisjoint(names) or any(map(self._concerns, symbols))

    def _concerns(self, symbol: Symbol) -> bool:
        if symbol not in self._known:
            try:
                self._known[symbol] = _is_concerned(symbol)
            except CompileError:
                self._known[symbol] = False
        return self._known[symbol]


def _is_concerned(symbol: Symbol) -> bool:
    if isinstance(symbol, Procedure):
        interface = symbol.interface
        dummies = (*(interface.dummies or ()), interface.result)
        return any(isinstance(d, Variable) and bool(d.cuda or d.ignores) for d in dummies)
    if isinstance(symbol, Variable):
        return bool(data.memory_along([symbol])) or _leads_to_cuda(symbol.type.derived)
    return isinstance(symbol, DerivedType) and _leads_to_cuda(symbol)


def _leads_to_cuda(start: DerivedType | None) -> bool:
    pending, seen = [start], set()
    while pending:
        if (derived := pending.pop()) is not None and derived not in seen:
            seen.add(derived)
            if any(part.cuda for part in derived.components):
                return True
            bindings = (
                b for ancestor in kinds.lineage(derived) for b in ancestor.bindings.values()
            )
            if any(b.procedure and _is_concerned(b.procedure) for b in bindings):
                return True
            pending += (part.type.derived for part in derived.components)
    return False
