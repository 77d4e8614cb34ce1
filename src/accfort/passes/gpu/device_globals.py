"""Copies into the `gpu.module` the globals that the device needs.

    fir.global @table constant ; gpu.module { func.func @k { fir.address_of @table } }

gains a `fir.global @table` inside the `gpu.module`. docs/gpu.md lists the rules. A global that
can change is defined by one file, and the others have only its declaration to copy.
"""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir, gpu
from accfort.passes.context import PassContext

_Global = fir.Global | acc.Global


def run(module: fir.Module, context: PassContext) -> None:
    device = gpu.module_in(module) or Builder(module.body, module.location).add(gpu.Module())
    known = {op.name: op for op in module.body.ops if isinstance(op, _Global)}
    wanted = [op.name for op in known.values() if _is_always_copied(op)]
    registered = [
        op.holds for op in known.values() if isinstance(op, acc.Global) and op.data_clause
    ]
    for function in _device_code(module, device):
        for op in function.body.walk():
            if isinstance(op, fir.AddressOf) and _is_used(op):
                wanted.append(op.name)
            elif isinstance(op, fir.Embox):
                registered.append(op.type)
    described = (types.element_type(type) for type in registered)
    wanted += (fir.type_info_name(t) for t in described if isinstance(t, types.Record))
    needed: set[str] = set()
    while wanted:
        name = wanted.pop()
        if name in known and name not in needed:
            needed.add(name)
            if isinstance(info := known[name], fir.TypeInfo):
                wanted += (c.derived for c in info.components.all(fir.Component) if c.derived)
    present = {op.name for op in device.body.ops if isinstance(op, _Global)}
    copies = (op.clone({}) for name, op in known.items() if name in needed - present)
    Builder.at_start(device.body, module.location).move(*copies)


def _device_code(module: fir.Module, device: gpu.Module) -> list[fir.Function]:
    inside = [op for op in device.body.ops if isinstance(op, fir.Function)]
    return inside + fir.functions(module, "kernel", "routine")


def _is_always_copied(op: fir.Global | acc.Global) -> bool:
    if isinstance(op, acc.Global):
        return op.data_clause is not None
    return op.constant and isinstance(op.holds, types.Array)


def _is_used(address: Value) -> bool:
    """A declaration that is itself unused does not count."""
    return any(not isinstance(user, fir.Declare) or user.users() for user in address.users())
