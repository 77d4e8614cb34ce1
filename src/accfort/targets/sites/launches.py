"""How a site packs a kernel's arguments, and the entry that unpacks them on a CPU."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.targets.llvm import control
from accfort.targets.llvm.module import ModuleWriter
from accfort.targets.llvm.writer import FunctionWriter, part_types


def slots(values: Sequence[Value]) -> Iterator[tuple[str, int]]:
    """The type and offset of each part of a launch's arguments, and last the end."""
    offset = 0
    for type in (part for value in values for part in part_types(value.type)):
        yield type, offset
        offset += 16 if type in ("i128", "fp128", "x86_fp80") else 8
    yield "", offset


def pack(writer: FunctionWriter, arguments: Sequence[Value]) -> dict[str, str | int]:
    """Gives the fields of a request that describe them."""
    *places, (_, size) = slots(arguments)
    block = writer.stack(size)
    parts = (part for value in arguments for part in writer.parts(value))
    for (type, offset), part in zip(places, parts, strict=True):
        writer.put(type, part, block, offset, ", align 8")
    return {"arguments": f"ptr {block}", "arguments_size": size}


def unpack(writer: FunctionWriter, kernel: fir.Function, block: str) -> list[str]:
    *places, _ = slots(kernel.body.arguments)
    return [f"{type} {writer.get(type, block, at, ', align 8')}" for type, at in places]


def entry_of(module: ModuleWriter, kernel: str) -> str:
    return module.name(f"{kernel}.entry")


def define_entry(module: ModuleWriter, kernel: fir.Function, suffix: str = "") -> None:
    kernel_name = kernel.name + suffix
    writer = FunctionWriter(module, {}, f"{kernel_name}.entry", kernel.location)
    writer.call(
        "void", module.name(kernel_name), [control.CONTEXT, *unpack(writer, kernel, "%arguments")]
    )
    writer.do("ret void")
    name = entry_of(module, kernel_name)
    header = f"define internal void {name}(ptr %arguments, {control.CONTEXT}) noinline optnone #0"
    module.definitions.append(writer.definition(header))
