"""Which functions come to do something, by themselves or through their calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from accfort.ir.core import Op
from accfort.ir.dialects import fir


def reaching(
    functions: Iterable[fir.Function],
    is_sought: Callable[[Op], bool],
    may_have: Callable[[fir.Function], bool],
) -> set[str]:
    """Those that have such an op, or call one that may. `may_have` speaks for other files'."""
    callees: dict[str, set[str]] = {}
    found: set[str] = set()
    for function in functions:
        ops = function.body.walk()
        callees[function.name] = {op.callee for op in ops if isinstance(op, fir.Call)}
        if any(map(is_sought, ops)) if ops else may_have(function):
            found.add(function.name)
    while more := {name for name, called in callees.items() if called & found} - found:
        found |= more
    return found
