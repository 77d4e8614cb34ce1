"""Defines and declares device functions, and the data that only they have."""

from __future__ import annotations

from collections.abc import Mapping

from accfort.ir import types
from accfort.ir.core import Op
from accfort.ir.dialects import fir, gpu
from accfort.targets.llvm import arithmetic, atomics, control, memory
from accfort.targets.llvm.module import ModuleWriter, escaped
from accfort.targets.llvm.writer import FunctionWriter, Handler, part_types

# A target adds those for math, addresses of globals, its context, and launches.
HANDLERS = {**arithmetic.HANDLERS, **memory.HANDLERS, **control.HANDLERS, **atomics.HANDLERS}
HANDLERS |= {
    gpu.Malloc: lambda w, op: w.call(
        "ptr", w.module.declare("malloc", "ptr", ["i64"]), [w.typed(op.size)]
    ),
    gpu.Free: lambda w, op: w.call(
        "void", w.module.declare("free", "void", ["ptr"]), [w.typed(op.address)]
    ),
}


def define_global(module: ModuleWriter, op: fir.Global) -> None:
    if isinstance(op, fir.TypeInfo) and not op.data:
        return  # its table has gone into the clauses that need it
    size = module.layout.size(op.holds)
    value = f'c"{escaped(op.data)}"' if any(op.data) else "zeroinitializer"
    kind = "unnamed_addr constant" if op.constant else "global"
    module.definitions.append(
        f"{module.name(op.name)} = private {kind} [{size} x i8] {value}, align 16"
    )


def parameters(writer: FunctionWriter, op: fir.Function) -> list[str]:
    listed: list[str] = []
    for position, argument in enumerate(op.body.arguments):
        parts = part_types(argument.type)
        names = [writer.fresh("%p") for _ in parts]
        writer.values[argument] = writer.assemble(argument.type, iter(names))
        if position in op.noalias:
            parts[0] += " noalias"
        listed += (f"{part} {name}" for part, name in zip(parts, names, strict=True))
    return listed


def define_function(
    module: ModuleWriter,
    op: fir.Function,
    handlers: Mapping[type[Op], Handler],
    attributes: str,
    suffix: str = "",
) -> None:
    result = control.result_type(op.result)
    if not op.body.ops and op.role != "kernel":
        listed = [part for argument in op.body.arguments for part in part_types(argument.type)]
        module.declare(
            module.name(op.name),
            result,
            ["ptr", *listed],
            "convergent" * module.machine.runs_in_warps,
        )
        return
    writer = FunctionWriter(module, handlers, op.name, op.location)
    listed = [control.CONTEXT, *parameters(writer, op)]
    if module.settings.protect_parentheses:
        writer.parenthesized = {mark.operand for mark in op.body.all(fir.NoReassoc)}
    control.plan_scratch(writer, op)
    writer.region(op.body)
    if op.result == types.VOID:
        control.release(writer, op)
    writer.do("ret void" if op.result == types.VOID else "unreachable")
    linkage = "internal" if op.private else module.machine.exported_visibility
    name = module.name(op.name + suffix)
    header = f"define {linkage} {result} {name}({', '.join(listed)}) {attributes}"
    module.definitions.append(writer.definition(header))
