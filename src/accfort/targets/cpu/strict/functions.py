"""Which functions have a strict twin, and how strict code calls a routine."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from accfort.ir.core import Op
from accfort.ir.dialects import fir
from accfort.targets.cpu.strict import operations
from accfort.targets.cpu.strict.choices import EXPRESSIONS, Choices, computes
from accfort.targets.llvm import control
from accfort.targets.llvm.module import ModuleWriter
from accfort.targets.llvm.writer import Emitted, FunctionWriter, Handler, part_types

TWIN = ".strict"


def has_twins(module: ModuleWriter) -> bool:
    """Fast math promises nothing about traps, in gfortran too."""
    return not (module.settings.strict or module.settings.fast_math)


def may_raise(kernel: fir.Function) -> bool:
    return any(isinstance(op, fir.Call) or computes(op) for op in kernel.body.walk())


def handlers(fast: Mapping[type[Op], Handler], function: fir.Function) -> dict[type[Op], Handler]:
    strict: dict[type[Op], Handler] = {**fast, **operations.HANDLERS, fir.Call: _call}
    return strict | dict.fromkeys(EXPRESSIONS, Choices(strict, function.body).write_unless_deferred)


def _call(writer: FunctionWriter, op: fir.Call) -> Emitted | None:
    callee = writer.module.symbols[op.callee]
    assert isinstance(callee, fir.Function)
    if not callee.body.ops:
        name = _define_bridge(writer.module, callee)
    else:
        name = op.callee + TWIN * has_twins(writer.module)
    return control.call(writer, replace(op, callee=name))


def _define_bridge(module: ModuleWriter, routine: fir.Function) -> str:
    """Calls another object's routine: its twin, or with traps off if it has none."""
    name = f"{routine.name}.bridge"
    fast, twin, bridge = map(module.name, (routine.name, routine.name + TWIN, name))
    if bridge in module.declarations:
        return name
    result = control.result_type(routine.result)
    parts = ["ptr", *(part for value in routine.body.arguments for part in part_types(value.type))]
    arguments = [f"{part} %a{number}" for number, part in enumerate(parts)]
    writer = FunctionWriter(module, {}, name, routine.location)
    writer.do(f"br i1 {writer.is_null(twin)}, label %fast, label %strict")
    writer.start("strict")
    writer.do(f"ret {result} {writer.call(result, twin, arguments)}")
    writer.start("fast")
    mode = control.call_runtime(writer, "suspend_traps", [], "i64")
    value = writer.call(result, fast, arguments)
    control.call_runtime(writer, "resume_traps", [f"i64 {mode}"], "void")
    writer.do(f"ret {result} {value}")
    module.declarations[twin] = f"declare extern_weak {result} {twin}({', '.join(parts)})"
    header = f"define internal {result} {bridge}({', '.join(arguments)}) #0 strictfp"
    module.declarations[bridge] = writer.definition(header)
    return name
