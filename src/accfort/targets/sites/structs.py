"""Fills in the structs that the runtime is handed."""

from __future__ import annotations

from accfort.abi import runtime
from accfort.diagnostics import Location
from accfort.targets.llvm.module import ModuleWriter, structure
from accfort.targets.llvm.writer import FunctionWriter


def fill(
    writer: FunctionWriter, struct: str, address: str, at: int = 0, /, **fields: str | int
) -> None:
    """A field that is given as `ptr …` is an address, and any other a 64-bit integer."""
    for name, value in fields.items():
        type, _, text = str(value).rpartition(" ")
        offset = at + runtime.STRUCTS[struct].offsets[name.rstrip("_")]
        writer.put(type or "i64", text, address, offset)


def clause_fields(
    module: ModuleWriter, name: str, location: Location, flags: tuple[str, ...]
) -> str:
    text = module.string(name.encode("latin-1", "replace"))
    bits = sum((runtime.MAP_FLAGS | runtime.CUDA_FLAGS)[flag] for flag in set(flags))
    return structure(f"ptr {text}", module.place_fields(location), f"i64 {bits}")
