"""Writes the instructions of one function.

A complex number or a box never exists as one LLVM value, only as its parts.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

from accfort.diagnostics import Location
from accfort.ir import types
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.types import Box, Type
from accfort.targets.llvm.module import ModuleWriter


@dataclass(frozen=True)
class BoxParts:
    address: str
    size: str  # of an element
    lowers: tuple[str, ...] = ()
    extents: tuple[str, ...] = ()
    strides: tuple[str, ...] | None = None  # in bytes; None if it is contiguous


class Pair(NamedTuple):
    real: str
    imaginary: str


Emitted: TypeAlias = str | Pair | BoxParts
Handler: TypeAlias = Callable[["FunctionWriter", Any], Emitted | None]

_FLOATS = {32: "float", 64: "double", 80: "x86_fp80", 128: "fp128"}
_LONGEST_WIDENED = 32  # each use repeats the work, so a chain must end


def scalar_type(type: Type) -> str:
    match type:
        case types.Integer(bits):
            return f"i{bits}"
        case types.Logical(kind):
            return f"i{8 * kind}"
        case types.Float(bits):
            return _FLOATS[bits]
    assert isinstance(type, types.Ref), f"{type} is not a scalar"
    return "ptr"


def part_types(type: Type) -> list[str]:
    """Of the LLVM values that carry a value: a box has those that its type leaves open."""
    if isinstance(type, types.Complex):
        return [scalar_type(type.part)] * 2
    if not isinstance(type, Box):
        return [] if type == types.VOID else [scalar_type(type)]
    extents = types.static_extents(type)
    count = types.has_dynamic_size(type) + len(extents) + extents.count(None)
    return ["ptr"] + ["i64"] * (count + (0 if types.is_contiguous(type) else len(extents)))


def literal(operand: str) -> int | None:
    return int(operand) if operand[0] in "-0123456789" else None


class LoopAddresses(Protocol):
    """Array elements whose addresses follow from a loop's index (stepping.py)."""

    @property
    def subscripts(self) -> Container[fir.ArrayCoor]: ...

    def address(self, element: fir.ArrayCoor, locate: Callable[[list[str]], str]) -> str: ...


class FunctionWriter:
    def __init__(
        self,
        module: ModuleWriter,
        handlers: Mapping[type[Op], Handler],
        name: str,
        location: Location,
    ) -> None:
        self.module = module
        self.machine = module.machine
        self.layout = module.layout
        self.settings = module.settings
        self.handlers = handlers
        self.values: dict[Value, Emitted] = {}
        self.widened: dict[Value, str] = {}  # loop indices, in 64 bits
        self.stepping: LoopAddresses | None = None  # of the innermost loop
        self.entry: list[str] = []  # allocas, and whatever else must come first
        self.lines: list[str] = []
        self.block = "entry"
        self.labels: dict[fir.Label, str] = {}
        self.access_groups: list[str] = []  # of the independent loops around this place
        self.marks: dict[Op, str] = {}  # where each scope's scratch memory starts
        self.parenthesized: set[Value] = set()
        self.subprogram = module.subprogram(name, location)
        self._wide_sizes: dict[Value, int] = {}
        self._count = 0
        self._line = ""
        self._location: Location | None = None
        self.locate(location)

    def locate(self, location: Location) -> None:
        if self.subprogram and location != self._location and location.line:
            self._location = location
            self._line = f", !dbg {self.module.line(self.subprogram, location)}"

    def definition(self, header: str) -> str:
        tag = f" !dbg {self.subprogram}" if self.subprogram else ""
        return "\n".join([f"{header}{tag} {{", "entry:", *self.entry, *self.lines, "}"])

    def region(self, region: Region) -> None:
        for op in region.ops:
            self.locate(op.location)
            if (value := self.handlers[type(op)](self, op)) is not None:
                self.values[op] = value

    # ---- Instructions

    def fresh(self, prefix: str = "%v") -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def do(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}{self._line}")

    def let(self, instruction: str) -> str:
        name = self.fresh()
        self.do(f"{name} = {instruction}")
        return name

    def let_first(self, instruction: str) -> str:
        name = self.fresh()
        self.entry.append(f"  {name} = {instruction}{self._line}")
        return name

    def stack(self, size: int, alignment: int = 8) -> str:
        return self.let_first(f"alloca [{size} x i8], align {alignment}")

    def start(self, block: str) -> None:
        self.lines.append(f"{block}:")
        self.block = block

    def continue_at(self, block: str) -> None:
        self.do(f"br label %{block}")
        self.start(block)

    def leave(self, terminator: str) -> None:
        """Ends the block. What follows, up to the next label, cannot be reached."""
        self.do(terminator)
        self.start(self.fresh("dead"))

    def call(self, result: str, callee: str, arguments: Iterable[str], attributes: str = "") -> str:
        text = f"call {result} {callee}({', '.join(arguments)}) {attributes}".rstrip()
        if result != "void":
            return self.let(text)
        self.do(text)
        return ""

    # ---- Arithmetic on 64-bit offsets, folded to keep the text short

    def _arithmetic(self, name: str, a: str, b: str, fold: Callable[[int, int], int]) -> str:
        x, y = literal(a), literal(b)
        if x is not None and y is not None:
            return str(fold(x, y))
        return self.let(f"{name} nsw i64 {a}, {b}")

    def add(self, a: str, b: str) -> str:
        return a if b == "0" else b if a == "0" else self._arithmetic("add", a, b, int.__add__)

    def subtract(self, a: str, b: str) -> str:
        return a if b == "0" else self._arithmetic("sub", a, b, int.__sub__)

    def multiply(self, a: str, b: str) -> str:
        if "0" in (a, b):
            return "0"
        return a if b == "1" else b if a == "1" else self._arithmetic("mul", a, b, int.__mul__)

    def select(self, condition: str, type: str, if_true: str, if_false: str) -> str:
        if if_true == if_false:
            return if_true
        return self.let(f"select i1 {condition}, {type} {if_true}, {type} {if_false}")

    def is_null(self, address: str) -> str:
        return self.let(f"icmp eq ptr {address}, null")

    def offset(
        self, address: str, count: str | int, unit: str = "i8", *, inside: bool = True
    ) -> str:
        if str(count) == "0":
            return address
        return self.let(f"getelementptr {'inbounds ' * inside}{unit}, ptr {address}, i64 {count}")

    def get(self, type: str, address: str, offset: int = 0, tags: str = "") -> str:
        return self.let(f"load {type}, ptr {self.offset(address, offset)}{tags}")

    def put(
        self, type: str, value: str | int, address: str, offset: int = 0, tags: str = ""
    ) -> None:
        self.do(f"store {type} {value}, ptr {self.offset(address, offset)}{tags}")

    # ---- Values

    def scalar(self, value: Value) -> str:
        emitted = self.values[value]
        assert isinstance(emitted, str), f"{value.type} is not a scalar"
        return emitted

    def typed(self, value: Value) -> str:
        return f"{scalar_type(value.type)} {self.scalar(value)}"

    def wide(self, value: Value) -> str:
        """An integer in 64 bits. Working a subscript out in those spares LLVM the proof."""
        type = scalar_type(value.type)
        if type == "i64" or (type != "i1" and literal(self.scalar(value)) is not None):
            return self.scalar(value)
        if value in self.widened:
            return self.widened[value]
        if isinstance(value, fir.Convert) and value.fits:
            return self.wide(value.operand)
        if isinstance(value, arith.Binary) and self._wide_size(value):
            combine = {"addi": self.add, "subi": self.subtract, "muli": self.multiply}
            return combine[value.mnemonic[6:]](self.wide(value.left), self.wide(value.right))
        how = {"i1": "zext", "i128": "trunc"}.get(type, "sext")
        return self.let(f"{how} {self.typed(value)} to i64")

    def _wide_size(self, value: Value) -> int:
        """How many values it takes to work it out from wide indices. 0 if that is not done."""
        if not isinstance(value, arith.Binary):
            return value in self.widened or (isinstance(value, fir.Convert) and value.fits)
        is_exact = not (value.wraps or self.settings.wrap_integers)
        if not is_exact or value.mnemonic not in ("arith.addi", "arith.subi", "arith.muli"):
            return 0
        if value not in self._wide_sizes:
            size = sum(map(self._wide_size, value.operands()))
            self._wide_sizes[value] = size + 1 if 0 < size < _LONGEST_WIDENED else 0
        return self._wide_sizes[value]

    def set_wide(self, value: Value, wide: str) -> None:
        type = scalar_type(value.type)
        how = "sext" if type == "i128" else "trunc nsw"
        self.values[value] = wide if type == "i64" else self.let(f"{how} i64 {wide} to {type}")
        if type != "i128":
            self.widened[value] = wide

    def box(self, value: Value) -> BoxParts:
        """An address counts as a box of what its type describes."""
        emitted = self.values[value]
        if isinstance(emitted, BoxParts):
            return emitted
        extents = tuple(map(str, types.static_extents(value.type)))
        size = self.layout.static_size(types.element_type(value.type)) or 0
        return BoxParts(self.scalar(value), str(size), ("1",) * len(extents), extents)

    def strides(self, box: BoxParts) -> tuple[str, ...]:
        if box.strides is not None:
            return box.strides
        strides = [box.size]
        for extent in box.extents[:-1]:
            strides.append(self.multiply(strides[-1], extent))
        return tuple(strides[: len(box.extents)])

    def parts(self, value: Value) -> list[str]:
        emitted, type = self.values[value], value.type
        if isinstance(emitted, str):
            return [emitted]
        if isinstance(emitted, Pair):
            return list(emitted)
        pairs = zip(emitted.extents, types.static_extents(type), strict=True)
        return [
            emitted.address,
            *([emitted.size] if types.has_dynamic_size(type) else []),
            *emitted.lowers,
            *(extent for extent, static in pairs if static is None),
            *(() if types.is_contiguous(type) else self.strides(emitted)),
        ]

    def typed_parts(self, values: Iterable[Value]) -> list[str]:
        return [
            f"{type} {part}"
            for value in values
            for type, part in zip(part_types(value.type), self.parts(value), strict=True)
        ]

    def assemble(self, type: Type, parts: Iterator[str]) -> Emitted:
        if isinstance(type, types.Complex):
            return Pair(next(parts), next(parts))
        if not isinstance(type, Box):
            return next(parts)
        address, static = next(parts), types.static_extents(type)
        size = next(parts) if types.has_dynamic_size(type) else self.static_size(type)
        lowers = tuple(next(parts) for _ in static)
        extents = tuple(next(parts) if extent is None else str(extent) for extent in static)
        strides = None if types.is_contiguous(type) else tuple(next(parts) for _ in static)
        return BoxParts(address, size, lowers, extents, strides)

    def static_size(self, type: Type) -> str:
        return str(self.layout.static_size(types.element_type(type)) or 0)
