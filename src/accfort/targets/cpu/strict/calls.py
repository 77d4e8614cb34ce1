"""How a strict operation is called, so that loops of them are vectorized all the same.

LLVM's vectorizer does not know constrained operations. So while it optimizes, each operation is a
call of a function that it cannot see into, with vector variants that heed a mask. Those are inlined
afterwards.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from accfort.targets.llvm.module import ModuleWriter
from accfort.targets.llvm.writer import FunctionWriter

OPAQUE = "opaque."  # starts the name of each such function
_LANES = (2, 4, 8, 16)
_SUFFIXES = {"float": "f32", "double": "f64"}
_ONE_LANE = ("frem", "powi", "ldexp")  # no processor has them as vector instructions


class Operation(NamedTuple):
    name: str  # of the constrained intrinsic, or in libm
    result: str
    parameters: tuple[str, ...]
    overloads: tuple[str, ...] = ()  # the types in the intrinsic's name; none if it is in libm
    metadata: tuple[str, ...] = ()

    def text(self, module: ModuleWriter, operands: Sequence[str], lanes: int = 0) -> str:
        result, kinds = _shaped(self.result, lanes), [_shaped(p, lanes) for p in self.parameters]
        listed = [f"{kind} {operand}" for kind, operand in zip(kinds, operands, strict=True)]
        name, effects = self.name, "nobuiltin willreturn memory(inaccessiblemem: readwrite) "
        if self.overloads:
            suffixes = (f"v{lanes}" * bool(lanes) + _SUFFIXES.get(t, t) for t in self.overloads)
            name, effects = ".".join(["llvm.experimental.constrained", name, *suffixes]), ""
            for item in (*self.metadata, "fpexcept.strict"):
                kinds.append("metadata")
                listed.append(f'metadata !"{item}"')
        callee = module.declare(name, result, kinds)
        return f"call {result} {callee}({', '.join(listed)}) {effects}strictfp"


def _shaped(type: str, lanes: int) -> str:
    return f"<{lanes} x {type}>" if lanes else type


def call(writer: FunctionWriter, operation: Operation, operands: Sequence[str]) -> str:
    module = writer.module
    if not module.settings.strict or module.settings.level < 2:
        return writer.let(operation.text(module, operands))
    words = [operation.name, operation.result, *operation.parameters, *operation.metadata]
    name = OPAQUE + re.sub(r"\W", "_", " ".join(words))
    if name not in module.declarations:
        parameters = [f"%x{i}" for i in range(len(operands))]
        _define(module, name, operation, 0, [f"%result = {operation.text(module, parameters)}"])
        in_one_step = operation.overloads and operation.name not in _ONE_LANE
        for lanes in _LANES:
            body = (_all_lanes if in_one_step else _lane_by_lane)(module, operation, lanes)
            _define(module, f"{name}.{lanes}", operation, lanes, body)
            module.kept[f"@{name}.{lanes}"] = None
    variants = (f"_ZGV_LLVM_M{n}{'v' * len(operands)}_{name}({name}.{n})" for n in _LANES)
    typed = map(" ".join, zip(operation.parameters, operands, strict=True))
    attribute = f'"vector-function-abi-variant"="{",".join(variants)}"'
    return writer.call(operation.result, f"@{name}", typed, attribute)


def _define(
    module: ModuleWriter, name: str, operation: Operation, lanes: int, body: list[str]
) -> None:
    """LLVM neither inlines a weak function nor learns from its body."""
    result = _shaped(operation.result, lanes)
    listed = [f"{_shaped(type, lanes)} %x{i}" for i, type in enumerate(operation.parameters)]
    listed += [f"<{lanes} x i1> %mask"] * bool(lanes)
    header = (
        f"define weak {result} @{name}({', '.join(listed)}) willreturn memory(none) #0 strictfp"
    )
    module.declarations[name] = "\n".join([f"{header} {{", *body, f"ret {result} %result", "}"])


def _all_lanes(module: ModuleWriter, operation: Operation, lanes: int) -> list[str]:
    """Idle lanes work on ones, which raises nothing."""
    body, operands = [], []
    for i, type in enumerate(operation.parameters):
        vector, ones = _shaped(type, lanes), f"splat ({type} {1.0 if type in _SUFFIXES else 1})"
        body.append(f"%y{i} = select <{lanes} x i1> %mask, {vector} %x{i}, {vector} {ones}")
        operands.append(f"%y{i}")
    return [*body, f"%result = {operation.text(module, operands, lanes)}"]


def _lane_by_lane(module: ModuleWriter, operation: Operation, lanes: int) -> list[str]:
    vector, kinds = _shaped(operation.result, lanes), operation.parameters
    return [
        "entry:",
        "br label %lane",
        "lane:",
        "%k = phi i32 [0, %entry], [%following, %next]",
        f"%before = phi {vector} [zeroinitializer, %entry], [%result, %next]",
        f"%is_active = extractelement <{lanes} x i1> %mask, i32 %k",
        "br i1 %is_active, label %active, label %next",
        "active:",
        *(f"%y{i} = extractelement {_shaped(t, lanes)} %x{i}, i32 %k" for i, t in enumerate(kinds)),
        f"%z = {operation.text(module, [f'%y{i}' for i in range(len(kinds))])}",
        f"%after = insertelement {vector} %before, {operation.result} %z, i32 %k",
        "br label %next",
        "next:",
        f"%result = phi {vector} [%before, %lane], [%after, %active]",
        "%following = add i32 %k, 1",
        f"%more = icmp ult i32 %following, {lanes}",
        "br i1 %more, label %lane, label %done",
        "done:",
    ]
