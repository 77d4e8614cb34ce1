"""The slots of `declare` data, and the constructor by which an object registers itself."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from accfort.abi import runtime
from accfort.abi.symbols import ptx_symbol, slot_symbol
from accfort.ir import types
from accfort.ir.dialects import acc
from accfort.targets.llvm.module import ModuleWriter, escaped, structure, symbol
from accfort.targets.sites.structs import clause_fields

_FLAGS = {
    "acc_create": (),
    "acc_copyin": ("to",),
    "acc_device_resident": ("device_resident",),
    "acc_deviceptr": ("devptr",),
    "acc_link": ("link",),
    "cuf_device": ("cuda_variable",),
    "cuf_managed": ("cuda_managed_variable",),
}


@dataclass
class Contents:
    forms: int = runtime.FORM_CPU | runtime.FORM_SIMT | runtime.FORM_PTX
    cpu_features: list[str] = field(default_factory=list)
    ptx: str | None = None
    gpu_kernels: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)  # symbols that the link must find
    targets_gpu: bool = False  # or simt; unlike `forms`, whether or not it has device code


def _define_slot(module: ModuleWriter, op: acc.Global, clause: str) -> str:
    flags: tuple[str, ...] = _FLAGS[clause]
    element = 0
    if isinstance(op.holds, types.Box):
        flags += ("follow",)
        element = module.layout.static_size(types.element_type(op.holds)) or 0
    fields = clause_fields(module, op.spelling, op.location, flags)
    slot = symbol(slot_symbol(op.name))
    host = symbol(op.name)
    if clause.startswith("cuf_") and "follow" not in flags:  # the host has only its first value
        text = f'[{len(op.initial)} x i8] c"{escaped(op.initial)}"'
        host = module.constant(text) if op.initial else "null"
    else:
        module.definitions.append(f"{host} = external global i8")
    initializer = structure(
        f"ptr {host}",
        "ptr null",
        fields,
        f"i64 {module.layout.size(op.holds)}",
        f"i64 {element}",
        f"ptr {module.string(ptx_symbol(slot_symbol(op.name)).encode())}",
    )
    # Each object that declares a common block defines its slot, and the linker keeps one.
    module.definitions.append(f"{slot} = {'weak ' * op.common}global {initializer}")
    return f"ptr {slot}"


def _counted(module: ModuleWriter, items: list[str]) -> tuple[str, str]:
    listed = module.constant(f"[{len(items)} x ptr] [{', '.join(items)}]") if items else "null"
    return f"i64 {len(items)}", f"ptr {listed}"


def _choose_runtime_parts(module: ModuleWriter, contents: Contents) -> None:
    """Tells the linker whether to take the runtime's GPU part; see runtime/devices/gpu_part.c."""
    clauses = (op.data_clause for op in module.module.body.ops if isinstance(op, acc.Global))
    if contents.targets_gpu or any(clause and clause.startswith("cuf_") for clause in clauses):
        contents.references.append(module.declare("accfort_gpu_launch", "void", ["ptr"]))
    elif contents.forms == runtime.FORM_CPU:
        module.definitions.append("@accfort_gpu_is_optional = weak hidden constant i8 0")


def define(module: ModuleWriter, contents: Contents) -> None:
    _choose_runtime_parts(module, contents)
    slots = []
    for op in module.module.body.ops:
        if isinstance(op, acc.Global) and op.data_clause:
            slots.append(_define_slot(module, op, op.data_clause))
        elif isinstance(op, acc.Global):
            contents.references.append(symbol(slot_symbol(op.name)))
            module.definitions.append(f"{contents.references[-1]} = external global [2 x ptr]")
    record = module.constant(
        structure(
            f"i64 {runtime.ABI_VERSION}",
            f"i64 {runtime.STRUCTS['object'].size}",
            f"ptr {module.string(os.fsencode(module.module.location.file))}",
            f"ptr {module.string(','.join(contents.cpu_features).encode())}",
            *_counted(module, slots),
            f"i64 {contents.forms}",
            f"ptr {module.string(contents.ptx.encode()) if contents.ptx else 'null'}",
            *_counted(module, [f"ptr {kernel}" for kernel in contents.gpu_kernels]),
        )
    )
    if contents.references:
        _, listed = _counted(module, [f"ptr {name}" for name in contents.references])
        module.kept[listed.removeprefix("ptr ")] = None
    register = module.declare("accfort_register", "void", ["ptr"])
    module.definitions += [
        "define internal void @.register() nounwind {",
        f"  call void {register}(ptr {record})\n  ret void\n}}",
        # llvmlite would put llvm.global_ctors in the obsolete .ctors.
        '@.constructor = internal global ptr @.register, section ".init_array", align 8',
    ]
    module.kept["@.constructor"] = None
