"""The bodies of routines that can be inlined, from this file and from module files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from accfort.diagnostics import CompileError
from accfort.ir.analysis import constructs
from accfort.ir.builder import Builder
from accfort.ir.core import Op
from accfort.ir.dialects import acc, fir
from accfort.ir.parser import parse_module
from accfort.passes.context import PassContext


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
        self.local = {
            name: function.clone({})
            for name, function in self.declared.items()
            if function.body.ops and (name not in levels or levels[name].level == "seq")
        }
        self.foreign: dict[str, fir.Function | None] = {}

    def __getitem__(self, name: str) -> fir.Function:
        if name not in self.local and name not in self.foreign:
            self.foreign[name] = self.load(name)
        if (function := self.local.get(name) or self.foreign[name]) is None:
            raise KeyError(name)
        return function

    def __iter__(self) -> Iterator[str]:
        return iter(self.local)

    def __len__(self) -> int:
        return len(self.local)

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
