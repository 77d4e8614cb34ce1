"""Lets other files inline this file's `seq` routines, without which their loops get no lanes.

Each body, with its callees inlined and the constants that it needs, is kept as IR text. That
travels in the module file, so a change to it rebuilds the files that use the module.

Legal for a routine with no saved variable, of which each copy would have its own, and for a caller
whose view of the arguments' types is the same.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from accfort.diagnostics import CompileError
from accfort.ir.analysis import constructs
from accfort.ir.builder import Builder
from accfort.ir.core import Op
from accfort.ir.dialects import acc, fir
from accfort.ir.parser import parse_module
from accfort.ir.printer import print_module
from accfort.passes.context import PassContext
from accfort.passes.rewriting.inlining import MOST_INLINED, Inliner
from accfort.passes.scalar import dead_code


def run(module: fir.Module, context: PassContext) -> None:
    bodies = Bodies(module, context)
    for name, function in bodies.own.items():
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


def stored_ops(name: str, context: PassContext) -> list[Op]:
    """Another file's routine, after its globals. If it cannot be read, the call still works."""
    try:
        text = context.imported(name)
        return parse_module(text).body.take_ops() if text else []
    except CompileError:
        return []


class Bodies(Mapping[str, fir.Function]):
    """The `seq` routines of this file, and those of others once they are asked for."""

    def __init__(self, module: fir.Module, context: PassContext) -> None:
        self.module, self.context = module, context
        levels = constructs.routines(module)
        self.declared = {function.name: function for function in fir.functions(module, "routine")}
        self.own = {
            name: function.clone({})
            for name, function in self.declared.items()
            if function.body.ops and (name not in levels or levels[name].level == "seq")
        }
        self.foreign: dict[str, fir.Function | None] = {}

    def __getitem__(self, name: str) -> fir.Function:
        if name not in self.own and name not in self.foreign:
            self.foreign[name] = self.load(name)
        if (function := self.own.get(name) or self.foreign[name]) is None:
            raise KeyError(name)
        return function

    def __iter__(self) -> Iterator[str]:
        return iter(self.own)

    def __len__(self) -> int:
        return len(self.own)

    def load(self, name: str) -> fir.Function | None:
        ops = stored_ops(name, self.context)
        if not ops or not isinstance(function := ops.pop(), fir.Function):
            return None
        wanted = self.declared[name]
        signatures = [[f.result, *(a.type for a in f.body.arguments)] for f in (function, wanted)]
        if signatures[0] != signatures[1]:
            return None
        present = {getattr(op, "name", "") for op in self.module.body.ops}
        for op in ops:
            if isinstance(op, fir.Global):
                for address in function.body.all(fir.AddressOf):
                    address.name = f"{name}.{op.name}" if address.name == op.name else address.name
                op.name = f"{name}.{op.name}"
            elif isinstance(op, acc.Global):
                op.data_clause = None
            if getattr(op, "name", "") not in present:
                Builder(self.module.body).move(op)
        return function
