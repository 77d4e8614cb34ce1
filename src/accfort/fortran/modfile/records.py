"""The text of a gfortran module file: its sections, and the record of each symbol.

The file is gzipped lists of integers, words and quoted strings. Blank lines part its sections,
and each symbol starts a line, so a record is found and parsed only when it is asked for.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from accfort.diagnostics import CompileError, Location

Node: TypeAlias = list[Any]  # of integers, strings and nodes; the position tells which

FORMATS = {"15": "gfortran 8 to 14", "16": "gfortran 15 and 16"}

_GZIP_WINDOW = 16 + zlib.MAX_WBITS
_HEADER = re.compile(r"GFORTRAN module version '(\w{1,20})'[^\n]*\n")
_TOKEN = re.compile(r"[()]|'[^']*(?:''[^']*)*'|[^\s()']+")
_RECORD_START = re.compile(r"\n\(?(\d+)\s'[^']*'\s'[^']*'\s'[^']*'\s\d+\s\(\s?\(\s?([A-Z]+)")
_EXPORT = re.compile(r"'([A-Za-z][^']*)'\s\d+\s(\d+)")
# The sections, counted from each end, since newer compilers may add some in the middle.
_OPERATORS, _DEFINED_OPERATORS, _GENERICS, _COMMONS, _EQUIVALENCES = range(5)
_RECORDS, _EXPORTS = -2, -1

# gfortran numbers the intrinsic operators in this order. The comparisons come twice, as `==` and
# as `.eq.`, and the empty entry stands for defined operators.
_COMPARISONS = ("==", "/=", ">", ">=", "<", "<=")
_SIGNS = ("+", "-", "+", "-", "*", "/", "**", "//", ".and.", ".or.", ".eqv.", ".neqv.")
OPERATORS = (
    *(f"operator({sign})" for sign in (*_SIGNS, *_COMPARISONS, *_COMPARISONS, ".not.")),
    "",
    "assignment(=)",
)


class Attributes(NamedTuple):
    flavor: str  # VARIABLE, PARAMETER, PROCEDURE, DERIVED, MODULE, ...
    intent: str
    has_interface: bool
    is_saved: bool
    is_extension: bool
    flags: frozenset[str]
    is_interface_body: bool = False

    @staticmethod
    def of(node: Node) -> Attributes:
        flavor, intent, _, source, save, _, extension, *flags = node
        return Attributes(
            flavor,
            intent,
            source != "UNKNOWN",
            save != "UNKNOWN",
            extension > 0,
            frozenset(flags),
            source == "BODY",
        )


class Component(NamedTuple):
    number: int
    name: str
    type: Node
    shape: Node
    attributes: Attributes
    default: Node
    binding: Node  # of a procedure pointer

    @staticmethod
    def of(node: Node) -> Component:
        number, name, type, shape, _, _, attributes, _, *rest = node
        default, binding = rest and rest[0], rest[1:] and rest[1]
        return Component(number, name, type, shape, Attributes.of(attributes), default, binding)


@dataclass(frozen=True)
class Record:
    """One symbol. Records refer to one another by number, and 0 refers to none."""

    number: int
    name: str  # as declared; that of a derived type has a capital first letter
    module: str  # empty for what is local to a procedure
    label: str
    attributes: Attributes
    components: list[Component]
    type: Node
    next_in_common: int
    dummies: list[int]
    value: Node
    shape: Node
    result: int
    cray_pointer: int
    bindings: Node

    @staticmethod
    def of(node: Node) -> Record:
        number, name, module, label, _, body = node[:6]
        fields: Iterator[Any] = iter(body)
        attributes = Attributes.of(next(fields))
        components = [Component.of(component) for component in next(fields)]
        if components:
            next(fields)  # their default access
        type, _, next_in_common, dummies = islice(fields, 4)
        value = next(fields) if attributes.flavor == "PARAMETER" else []
        shape, result = next(fields), next(fields)
        cray_pointer = next(fields) if "CRAY_POINTEE" in attributes.flags else 0
        bindings = next(fields)
        return Record(
            number,
            name,
            module,
            label,
            attributes,
            components,
            type,
            next_in_common,
            dummies,
            value,
            shape,
            result,
            cray_pointer,
            bindings,
        )


def parse(text: str) -> Node:
    """The items of the text. A list that is left open is dropped, and a stray `)` ends it."""
    current: Node = []
    enclosing: list[Node] = []
    for token in _TOKEN.findall(text):
        first = token[0]
        if first == "(":
            enclosing.append(current)
            current = []
        elif first == ")":
            if not enclosing:
                break
            enclosing[-1].append(current)
            current = enclosing.pop()
        elif first == "'":
            current.append(token[1:-1].replace("''", "'"))
        else:
            current.append(token if first.isalpha() else int(token))
    return enclosing[0] if enclosing else current


class ModuleFile:
    """`location` is that of the statement that first needed it, where its faults are reported."""

    def __init__(self, path: str, location: Location) -> None:
        self.path = path
        self.location = location
        self._sections = self._read()
        self._records: dict[int, Record] = {}

    def error(self, complaint: str) -> CompileError:
        return CompileError(self.location, f"the module file '{self.path}' {complaint}")

    def unsupported(self, name: str, what: str) -> CompileError:
        return self.error(
            f"declares '{name}' with {what}, which is not supported; "
            "keep it out of directives and device code"
        )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Whatever does not have the expected form shows as one of Python's errors."""
        try:
            yield
        except (LookupError, ValueError, TypeError, AttributeError, StopIteration) as error:
            raise self._damaged() from error

    def _damaged(self) -> CompileError:
        return self.error("is damaged; recompile the module")

    def _read(self) -> list[str]:
        try:
            with open(self.path, "rb") as file:
                data = file.read()
            if data.startswith(b"\x1f\x8b"):
                data = zlib.decompress(data, _GZIP_WINDOW)
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror}") from error
        except zlib.error as error:
            raise self._damaged() from error
        text = data.decode("latin-1")
        header = _HEADER.match(text)
        if header is None:
            raise self.error("was not written by gfortran; recompile the module with accfort")
        if header[1] not in FORMATS:
            known = " and ".join(f"{number} ({who})" for number, who in FORMATS.items())
            raise self.error(
                f"has format {header[1]}, and accfort reads formats {known}; "
                "recompile the module with one of those"
            )
        sections = text[header.end() :].rstrip().split("\n\n")
        if len(sections) < _EQUIVALENCES + 3 or not sections[_EXPORTS].endswith(")"):
            raise self._damaged()
        return sections

    def _section(self, position: int) -> Node:
        section: Node = parse(self._sections[position])[0]
        return section

    @cached_property
    def exports(self) -> dict[str, int]:
        """The record behind each public name, but for gfortran's own, which start oddly."""
        return {name: int(number) for name, number in _EXPORT.findall(self._sections[_EXPORTS])}

    @cached_property
    def generics(self) -> dict[str, list[int]]:
        """The specifics of each generic name and operator. A type counts as its constructor."""
        table: dict[str, list[int]] = {}
        for name, _, *specifics in self._section(_GENERICS):
            table.setdefault(name, []).extend(specifics)
        for name, _, *specifics in self._section(_DEFINED_OPERATORS):
            table.setdefault(f"operator(.{name}.)", []).extend(specifics)
        for name, specifics in zip(
            filter(None, OPERATORS), self._section(_OPERATORS), strict=False
        ):
            if specifics:
                table.setdefault(name, []).extend(specifics)
        return table

    @cached_property
    def commons(self) -> Node:
        return self._section(_COMMONS)

    @cached_property
    def equivalences(self) -> Node:
        return self._section(_EQUIVALENCES)

    @cached_property
    def _index(self) -> dict[int, tuple[str, int, int]]:
        """The flavor of each record, and where its text starts and ends."""
        text = "\n" + self._sections[_RECORDS]
        found = list(_RECORD_START.finditer(text))
        starts = [match.start(1) - 1 for match in found] + [len(text)]
        return {int(m[1]): (m[2], starts[i], starts[i + 1]) for i, m in enumerate(found)}

    def flavor(self, number: int) -> str:
        return self._index[number][0]

    def record(self, number: int) -> Record:
        if number not in self._records:
            _, start, end = self._index[number]
            self._records[number] = Record.of(parse(self._sections[_RECORDS][start:end]))
        return self._records[number]
