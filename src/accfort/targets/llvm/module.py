"""The parts of an LLVM module that its functions share: declarations, constants and metadata."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from accfort.abi.layout import Layout
from accfort.abi.runtime import LANGUAGE_SHIFT
from accfort.diagnostics import Location
from accfort.ir import types
from accfort.ir.core import Op
from accfort.ir.dialects import acc, fir
from accfort.ir.types import Ref, Type
from accfort.machine.description import Machine
from accfort.targets.settings import CodeSettings

_PLAIN_NAME = re.compile(r"[A-Za-z_.$][\w.$]*", re.ASCII)
_FIELD_TYPE = re.compile(r"(?<=\}) (?=\{)|(?<=^ptr) |(?<=^i\d\d) ")
_PRINTABLE = frozenset(range(32, 127)) - set(b'"\\')


def escaped(data: bytes) -> str:
    return "".join(chr(byte) if byte in _PRINTABLE else f"\\{byte:02X}" for byte in data)


def symbol(name: str) -> str:
    return f"@{name}" if _PLAIN_NAME.fullmatch(name) else f'@"{escaped(os.fsencode(name))}"'


def structure(*fields: str) -> str:
    """A constant, with its type, from fields that each start with theirs."""
    kinds = (_FIELD_TYPE.split(field, 1)[0] for field in fields)
    return f"{{{', '.join(kinds)}}} {{{', '.join(fields)}}}"


class ModuleWriter:
    def __init__(
        self,
        module: fir.Module,
        layout: Layout,
        settings: CodeSettings,
        machine: Machine,
        *,
        track_lines: bool,
    ) -> None:
        """`track_lines` keeps source lines for the optimizer's remarks, even without -g."""
        self.module = module
        self.layout = layout
        self.settings = settings
        self.symbols: dict[str, Op] = {}
        self.machine = machine
        self._rename: Callable[[str], str] = str
        self.definitions: list[str] = []
        self.declarations: dict[str, str] = {}
        self.kept: dict[str, None] = {}  # declarations that the optimizer must not drop
        self.types_tell_apart = not _puns_types(module)
        self._constants: dict[str, str] = {}
        self._nodes: list[str] = []
        self._shared_nodes: dict[str, str] = {}
        self._unit = self._compile_unit() if track_lines or settings.debug_lines else None

    def enter(self, ops: list[Op], rename: Callable[[str], str]) -> None:
        """Starts on another form of the code, whose symbols are `ops` under other names."""
        kinds = (fir.Function, fir.Global, acc.Global)
        self.symbols = {op.name: op for op in ops if isinstance(op, kinds)}
        self._rename = rename

    def allow_for(self, form: fir.Module) -> None:
        """Another form of the file, which may have code that the first lacks."""
        self.types_tell_apart = self.types_tell_apart and not _puns_types(form)

    def name(self, name: str) -> str:
        return symbol(self._rename(name))

    def text(self) -> str:
        lines = [*self.definitions, *self.declarations.values()]
        if self.kept:
            listed = ", ".join(f"ptr {name}" for name in self.kept)
            lines.append(
                f"@llvm.compiler.used = appending global [{len(self.kept)} x ptr] [{listed}], "
                'section "llvm.metadata"'
            )
        flags = [self.node('!{i32 8, !"PIC Level", i32 2}')]
        if self._unit:
            lines.append(f"!llvm.dbg.cu = !{{{self._unit}}}")
            flags.append(self.node('!{i32 2, !"Debug Info Version", i32 3}'))
            flags.append(self.node('!{i32 7, !"Dwarf Version", i32 4}'))
        lines.append(f"!llvm.module.flags = !{{{', '.join(flags)}}}")
        lines += (f"!{number} = {node}" for number, node in enumerate(self._nodes))
        return "\n".join(lines) + "\n"

    def declare(self, name: str, result: str, parameters: list[str], attributes: str = "") -> str:
        callee = name if name[0] == "@" else symbol(name)
        line = f"declare {result} {callee}({', '.join(parameters)}) nounwind {attributes}"
        self.declarations.setdefault(name, line.rstrip())
        return callee

    # ---- Constants

    def constant(self, typed_value: str) -> str:
        if typed_value not in self._constants:
            name = self._constants[typed_value] = f"@accfort_constant_{len(self._constants)}"
            self.definitions.append(
                f"{name} = private unnamed_addr constant {typed_value}, align 8"
            )
        return self._constants[typed_value]

    def string(self, data: bytes) -> str:
        return self.constant(f'[{len(data) + 1} x i8] c"{escaped(data)}\\00"')

    def place_fields(self, location: Location) -> str:
        file = self.string(os.fsencode(location.file))
        column = min(location.column, (1 << LANGUAGE_SHIFT) - 1)
        column |= location.language << LANGUAGE_SHIFT
        return structure(f"ptr {file}", f"i32 {location.line}", f"i32 {column}")

    def place(self, location: Location) -> str:
        return self.constant(self.place_fields(location))

    def zeros(self, size: int) -> str:
        return self.constant(f"[{size} x i8] zeroinitializer")

    # ---- Metadata

    def node(self, text: str) -> str:
        if text not in self._shared_nodes:
            self._shared_nodes[text] = f"!{len(self._nodes)}"
            self._nodes.append(text)
        return self._shared_nodes[text]

    def distinct(self, text: str) -> str:
        """`{self}` in the text is the node's own name."""
        name = f"!{len(self._nodes)}"
        self._nodes.append("distinct " + text.replace("{self}", name))
        return name

    def access_tag(self, kind: str) -> str:
        """Accesses of different kinds never touch the same memory."""
        root = self.node('!{!"accfort"}')
        type = self.node(f'!{{!"{kind}", {root}, i64 0}}')
        return self.node(f"!{{{type}, {type}, i64 0}}")

    def _debug_path(self, path: str) -> str:
        """As in gcc, the last map that fits is used."""
        maps = (each.rpartition("=") for each in reversed(self.settings.prefix_maps))
        renamed = (new + path[len(old) :] for old, _, new in maps if path.startswith(old))
        return escaped(os.fsencode(next(renamed, path)))

    def _file(self, path: str) -> str:
        folder = self._debug_path(os.getcwd()) if self.settings.debug_lines else ""
        return self.node(f'!DIFile(filename: "{self._debug_path(path)}", directory: "{folder}")')

    def _compile_unit(self) -> str:
        kind = self.machine.debug_detail if self.settings.debug_lines else "NoDebug"
        file = self._file(self.module.location.file)
        return self.distinct(
            f"!DICompileUnit(language: DW_LANG_Fortran95, file: {file}, "
            f'producer: "accfort", isOptimized: true, emissionKind: {kind})'
        )

    def subprogram(self, name: str, location: Location) -> str | None:
        if self._unit is None:
            return None
        type = self.node(f"!DISubroutineType(types: {self.node('!{}')})")
        return self.distinct(
            f'!DISubprogram(name: "{name}", file: {self._file(location.file)}, '
            f"line: {location.line}, scopeLine: {location.line}, type: {type}, "
            f"spFlags: DISPFlagDefinition, unit: {self._unit})"
        )

    def line(self, subprogram: str, location: Location) -> str:
        scope = self.node(
            f"!DILexicalBlockFile(scope: {subprogram}, file: {self._file(location.file)}, "
            "discriminator: 0)"
        )
        column = min(location.column, 0xFFFF)
        return self.node(f"!DILocation(line: {location.line}, column: {column}, scope: {scope})")


def _puns_types(module: fir.Module) -> bool:
    """Whether one piece of memory may be used under two types."""

    def number(type: Type) -> Type | None:
        held = types.element_type(type)
        held = held.part if isinstance(held, types.Complex) else held
        return (
            held if isinstance(type, Ref) and held != types.I8 and types.is_simple(held) else None
        )

    layouts: dict[str, str] = {}  # of common blocks
    for op in module.body.walk():
        if isinstance(op, fir.Variable):
            if len(op.storage) > 1 and op.storage[0].startswith("common."):
                if layouts.setdefault(op.storage[0], op.storage[1]) != op.storage[1]:
                    return True
            if "equivalence" in op.storage or (op.pointer and not op.storage):
                return True
        elif isinstance(op, fir.Convert) and (new := number(op.type)):
            if number(op.operand.type) not in (new, None) or op.operand.type == types.I64:
                return True
    return False
