"""Lets other files inline this file's `seq` routines, without which their loops get no lanes.

Each body, with its callees inlined and the constants that it needs, is kept as IR text. That
travels in the module file, so a change to it rebuilds the files that use the module.

Legal for a routine with no saved variable, of which each copy would have its own, and for a caller
whose view of the arguments' types is the same.
"""

from __future__ import annotations

from collections.abc import Mapping

from accfort.ir.builder import Builder
from accfort.ir.core import Op
from accfort.ir.dialects import acc, fir
from accfort.ir.printer import print_module
from accfort.passes.context import PassContext
from accfort.passes.rewriting.bodies import Bodies
from accfort.passes.rewriting.inlining import MOST_INLINED, Inliner
from accfort.passes.scalar import dead_code


def run(module: fir.Module, context: PassContext) -> None:
    bodies = Bodies(module, context)
    for name, function in bodies.local.items():
        if text := standing_alone(function, bodies, module.body.ops):
            context.exported[name] = text


def standing_alone(
    routine: fir.Function, bodies: Mapping[str, fir.Function], symbols: list[Op]
) -> str | None:
    """None if it is private, or has a saved variable or a call that cannot be inlined."""
    function = routine.clone({})
    if function.private or not Inliner(bodies).inline_all(function.body, MOST_INLINED):
        return None
    names = {address.name for address in function.body.all(fir.AddressOf)}
    used = [op for op in symbols if isinstance(op, fir.Global | acc.Global) and op.name in names]
    if not all(isinstance(op, acc.Global) or op.constant for op in used):
        return None
    alone = fir.Module(location=function.location)
    Builder(alone.body).move(*(op.clone({}) for op in used), function)
    dead_code.run(alone, PassContext())
    return print_module(alone)
