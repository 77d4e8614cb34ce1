"""IR to text. A location is printed where it changes, and its file only where that does."""

from __future__ import annotations

import json
import re
from typing import Any

from accfort.diagnostics import NOWHERE, Location
from accfort.ir.core import Field, Op, Region, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.types import VOID, Array, Box, Record, Ref, Type

_PLAIN_SYMBOL = re.compile(r"[\w.$]+")


def print_module(module: fir.Module) -> str:
    printer = _Printer()
    printer.op(module, "")
    return "\n".join([*printer.record_definitions(), *printer.lines, ""])


def _location(location: Location) -> str:
    language = f" {location.language.name.lower()}" if location.language else ""
    return f"{json.dumps(location.file)}:{location.line}:{location.column}{language}"


def _hint(value: Value) -> str | None:
    if isinstance(value, fir.Variable | fir.Alloca) and value.name:
        return re.sub(r"\W+", "_", value.name.lower(), flags=re.ASCII).strip("_")
    constant = arith.constant_of(value)
    return None if constant is None else f"c{constant}".replace("-", "m")


class _Printer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.names: dict[Value, str] = {}
        self.counts: dict[str, int] = {}
        self.records: dict[str, Record] = {}
        self.location = NOWHERE

    def record_definitions(self) -> list[str]:
        lines: list[str] = []
        while len(lines) < len(self.records):  # printing a field may find another record
            record = list(self.records.values())[len(lines)]
            fields = ", ".join(f"{name}: {self.type(type)}" for name, type in record.fields)
            lines.append(f"{record} = {{{fields}}}")
        return lines

    def type(self, type: Type) -> str:
        inner = type
        while isinstance(inner, Ref | Box | Array):
            inner = inner.element if isinstance(inner, Array) else inner.target
        if isinstance(inner, Record):
            self.records.setdefault(inner.name, inner)
        return str(type)

    def define(self, value: Value) -> str:
        hint = _hint(value) or ""
        count = self.counts.get(hint, 0)
        self.counts[hint] = count + 1
        self.names[value] = f"%{count}" if not hint else f"%{hint}.{count}" if count else f"%{hint}"
        return self.names[value]

    def attribute(self, kind: str, value: Any) -> str:
        match kind:
            case "Value":
                return self.names.get(value, "%<undefined>")
            case "list[Value]":
                return ", ".join(self.attribute("Value", item) for item in value)
            case "tuple[Word, ...]" | "tuple[int, ...]":
                return ",".join(map(str, value))
            case "Symbol":
                return "@" + (value if _PLAIN_SYMBOL.fullmatch(value) else json.dumps(value))
            case "str":
                return json.dumps(value)
            case "bytes":
                return f'"{value.hex()}"'
            case "Type":
                return self.type(value)
            case "Location":
                return _location(value)
        return str(value)

    def keyword(self, field: Field, value: Any) -> str:
        if field.kind == "bool":
            return str(field.keyword)
        return f"{field.keyword}({self.attribute(field.kind, value)})"

    def op(self, op: Op, indent: str) -> None:
        if isinstance(op.parent and op.parent.owner, fir.Module):
            self.counts.clear()
        fields = [(f, getattr(op, f.name)) for f in op.FIELDS if f.kind != "Region"]
        words = [op.op_name]
        if by_position := [self.attribute(f.kind, v) for f, v in fields if f.keyword is None]:
            words.append(", ".join(filter(None, by_position)))
        words += [self.keyword(f, v) for f, v in fields if f.keyword and v != f.default]
        if op.type != VOID:
            words = [self.define(op), "=", *words, ":", self.type(op.type)]
        if op.location != self.location:
            full = _location(op.location)
            same_file = op.location.file == self.location.file
            words.append(f"loc({full.rpartition(chr(34))[2][1:] if same_file else full})")
            self.location = op.location
        self.lines.append(indent + " ".join(words))
        for position, name in enumerate(op.REGIONS):
            self.region(getattr(op, name), name if position else "", indent)

    def region(self, region: Region, name: str, indent: str) -> None:
        if not region.ops and not region.arguments:
            return
        self.lines[-1] += f" {name} {{" if name else " {"
        if region.arguments:
            listed = (f"{self.define(a)}: {self.type(a.type)}" for a in region.arguments)
            self.lines.append(f"{indent}^({', '.join(listed)}):")
        for op in region.ops:
            self.op(op, indent + "  ")
        self.lines.append(indent + "}")
