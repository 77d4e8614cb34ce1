"""Text to IR: the printer's inverse. Each op starts on a new line; `//` starts a comment."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from accfort.diagnostics import CompileError, Language, Location
from accfort.ir import types
from accfort.ir.builder import Builder
from accfort.ir.core import OPS, Field, Op, Region, Value
from accfort.ir.dialects import acc, arith, cuf, cuf_data, fir, gpu
from accfort.ir.types import Type

DIALECTS = (acc, arith, cuf, cuf_data, fir, gpu)  # importing a dialect registers its ops

_T = TypeVar("_T")
_BLANKS = re.compile(r"(?:[ \t\r]+|//[^\n]*)*")
_LINES = re.compile(r"(?:\s+|//[^\n]*)*")
_WORD = r"[\w.$*]+"
_STRING = r'"(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_NUMBER = r"-?(?:inf|nan|\d{1,40}(?:\.\d*)?(?:e[-+]?\d+)?)"
_LANGUAGE = "|".join(language.name.lower() for language in Language)
_DEEPEST = 1000


def parse_module(text: str, path: str = "<text>") -> fir.Module:
    return _Parser(text, path).file()


class _Parser:
    def __init__(self, text: str, path: str) -> None:
        self.text = text
        self.path = path
        self.position = 0
        self.depth = 0
        self.values: dict[str, Value] = {}
        self.records: dict[str, types.Record] = {}
        self.undefined: dict[
            str, Location
        ] = {}  # each record type's first use, until it is defined
        self.location: Location | None = None

    def here(self) -> Location:
        line = self.text.count("\n", 0, self.position) + 1
        return Location(self.path, line, self.position - self.text.rfind("\n", 0, self.position))

    def skip(self, blanks: re.Pattern[str] = _BLANKS) -> None:
        found = blanks.match(self.text, self.position)
        self.position = found.end() if found else self.position

    def accept(self, pattern: str) -> str | None:
        self.skip()
        found = re.compile(pattern).match(self.text, self.position)
        if found is None:
            return None
        self.position = found.end()
        return found[0]

    def expect(self, pattern: str, what: str | None = None) -> str:
        found = self.accept(pattern)
        if found is None:
            wanted = what or "'" + pattern.replace("\\", "") + "'"
            raise CompileError(self.here(), f"expected {wanted}")
        return found

    def listed(self, item: Callable[[], _T]) -> list[_T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    # file: (record-definition | op)*
    def file(self) -> fir.Module:
        module = fir.Module()
        self.skip(_LINES)
        while self.position < len(self.text):
            if self.text.startswith("!", self.position):
                self.record_definition()
            else:
                Builder(module.body).move(self.op())
            self.skip(_LINES)
        for name, location in self.undefined.items():
            raise CompileError(location, f"'!fir.type<{name}>' is not defined")
        only = module.body.ops[0] if len(module.body.ops) == 1 else None
        if isinstance(only, fir.Module):
            only.parent = None
            return only
        return module

    # record-definition: record-type '=' '{' [name ':' type {',' name ':' type}] '}'
    def record_definition(self) -> None:
        record = self.type()
        if not isinstance(record, types.Record):
            raise CompileError(self.here(), "only a !fir.type can be defined")
        if self.undefined.pop(record.name, None) is None:
            raise CompileError(self.here(), f"'{record}' is defined twice")
        self.expect(r"=\s*\{", "'= {'")
        if not self.accept(r"\}"):
            record.fields[:] = self.listed(lambda: self.typed(_WORD))
            self.expect(r"\}")

    def typed(self, pattern: str) -> tuple[str, Type]:
        name = self.expect(pattern, "a name")
        self.expect(":")
        return name, self.type()

    # op: [value '='] name positional {keyword ['(' attribute ')']} [':' type] [loc] {region}
    def op(self) -> Op:
        start = self.position
        result = self.accept(r"%[\w.]+(?=\s*=)")
        if result:
            self.expect("=")
        name = self.expect(_WORD, "an op")
        kind = OPS.get(name)
        if kind is None:
            self.position -= len(name)
            raise CompileError(self.here(), f"there is no op '{name}'")
        given = self.attributes(kind, name)
        if self.accept(":"):
            given["type"] = self.type()
        if self.accept(r"loc\("):
            self.location = self.place()
            self.expect(r"\)")
        end, self.position = self.position, start
        given["location"] = self.location or self.here()
        self.position = end
        if result and "type" not in given:
            raise CompileError(self.here(), f"expected ':' and the type of '{result}'")
        op = kind(**given)
        for index, region in enumerate(op.REGIONS):
            if self.accept(rf"{region}\s*\{{" if index else r"\{"):
                self.region(getattr(op, region))
        self.expect(r"\n|$|(?=\})", "the end of the op")
        if result:
            self.values[result] = op
        return op

    def attributes(self, kind: type[Op], name: str) -> dict[str, Any]:
        given: dict[str, Any] = {"mnemonic": name} if kind.MNEMONICS else {}
        for index, field in enumerate(f for f in kind.FIELDS if f.keyword is None):
            if index:
                self.expect(",")
            given[field.name] = self.attribute(field)
        keywords = {f.keyword: f for f in kind.FIELDS if f.keyword and f.kind != "Region"}
        while keyword := self.accept(r"(?!loc\()[A-Za-z]\w*\b(?!\s*\{)|\w+(?=\s*\{)"):
            if keyword in kind.REGIONS[1:]:
                self.position -= len(keyword)
                break
            if keyword not in keywords:
                self.position -= len(keyword)
                raise CompileError(self.here(), f"'{name}' has no field '{keyword}'")
            field = keywords[keyword]
            if field.name in given:
                self.position -= len(keyword)
                raise CompileError(self.here(), f"'{keyword}' is given twice")
            if field.kind == "bool":
                given[field.name] = True
            else:
                self.expect(r"\(")
                given[field.name] = self.attribute(field)
                self.expect(r"\)")
        for field in keywords.values():
            if field.default is dataclasses.MISSING and field.name not in given:
                raise CompileError(self.here(), f"'{name}' needs {field.keyword}(…)")
        return given

    # region: '{' ['^(' value ':' type {',' value ':' type} '):'] {op} '}'
    def region(self, region: Region) -> None:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise CompileError(self.here(), f"regions nest more than {_DEEPEST} deep")
        self.skip(_LINES)
        if self.accept(r"\^\("):
            for name, type in self.listed(lambda: self.typed(r"%[\w.]+")):
                self.values[name] = region.add_argument(type)
            self.expect(r"\):")
        self.skip(_LINES)
        while not self.accept(r"\}"):
            if self.position == len(self.text):
                raise CompileError(self.here(), "expected '}'")
            Builder(region).move(self.op())
            self.skip(_LINES)
        self.depth -= 1

    def attribute(self, field: Field) -> Any:
        readers: dict[str, Callable[[], Any]] = {
            "Value": self.value,
            "list[Value]": lambda: self.listed(self.value),
            "Word": self.word,
            "tuple[Word, ...]": lambda: tuple(self.listed(self.word)),
            "int": self.integer,
            "tuple[int, ...]": lambda: tuple(self.listed(self.integer)),
            "int | float": self.number,
            "Symbol": self.symbol,
            "str": self.string,
            "bytes": lambda: bytes.fromhex(self.expect('"([0-9a-f]{2})*"', "hex digits")[1:-1]),
            "Type": self.type,
            "Location": self.place,
        }
        return readers[field.kind]()

    def value(self) -> Value:
        name = self.expect(r"%[\w.]+", "a value")
        if name not in self.values:
            self.position -= len(name)
            raise CompileError(self.here(), f"'{name}' is not defined")
        return self.values[name]

    def word(self) -> str:
        return self.expect(_WORD, "a word")

    def integer(self) -> int:
        return int(self.expect(r"-?\d{1,40}", "an integer"))

    def number(self) -> int | float:
        text = self.expect(_NUMBER, "a number")
        return int(text) if text.lstrip("-").isdigit() else float(text)

    def string(self) -> str:
        return str(json.loads(self.expect(_STRING, "a string"), strict=False))

    def symbol(self) -> str:
        self.expect("@")
        return self.accept(_WORD) or self.string()

    # place: [string ':'] line ':' column [language]
    def place(self) -> Location:
        file = self.location.file if self.location else self.path
        if self.accept('(?=")') is not None:
            file = self.string()
            self.expect(":")
        line = self.integer()
        self.expect(":")
        column, language = self.integer(), self.accept(_LANGUAGE) or "openacc"
        return Location(file, line, column, Language[language.upper()])

    def type(self) -> Type:
        if simple := self.accept(r"[if]\d{1,3}\b"):
            return (types.Integer if simple[0] == "i" else types.Float)(int(simple[1:]))
        if self.accept("none"):
            return types.VOID
        if self.accept(r"!acc\.token"):
            return types.TOKEN
        kinds = r"(complex|!fir\.(logical|char|type|array|ref|box|class))<"
        found = self.parameters(self.expect(kinds, "a type")[:-1].removeprefix("!fir."))
        self.expect(">")
        return found

    def parameters(self, kind: str) -> Type:
        match kind:
            case "complex":
                return types.Complex(types.Float(int(self.expect(r"f\d{1,3}", "a float type")[1:])))
            case "logical":
                return types.Logical(self.integer())
            case "char":
                width = self.integer()
                self.expect(",")
                return types.Character(None if self.accept(r"\?") else self.integer(), width)
            case "type":
                name = self.word()
                if name not in self.records:
                    self.records[name], self.undefined[name] = types.Record(name), self.here()
                return self.records[name]
            case "array":
                shape = self.expect(r"((\d{1,40}|\?)x)+", "extents").split("x")[:-1]
                return types.Array(tuple(None if e == "?" else int(e) for e in shape), self.type())
            case "ref":
                return types.Ref(self.type())
        held = self.accept(r"!fir\.(heap|ptr)<")
        target = self.type()
        if held:
            self.expect(">")
        holder = types.Holder(held[5:-1]) if held else types.Holder.VIEW
        contiguous = bool(self.accept(r",\s*contiguous")) or holder is types.Holder.HEAP
        return types.Box(target, holder, contiguous, kind == "class")
