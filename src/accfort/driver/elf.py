"""Reads what a program or shared library defines and needs, and edits what `ld -r` has joined."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from accfort.driver.files import read_bytes

_SIGNATURE = b"\x7fELF\x02\x01"  # 64 bits, little-endian
_SECTION_TABLE = struct.Struct("<40xQ10xHH")  # offset, size of an entry, count
_SECTION = struct.Struct("<4xI16xQQII")
_SYMBOL = struct.Struct("<IBBHQQ")
_RELOCATION = struct.Struct("<QII8x")  # offset, type, symbol
_DYNAMIC_ENTRY = struct.Struct("<qQ")  # tag, value
_SYMBOLS, _RELOCATIONS, _DYNAMIC, _DYNAMIC_SYMBOLS = 2, 4, 6, 11
_NEEDED = 1
_LOCAL_FUNCTION, _WEAK_FUNCTION, _WEAK, _HIDDEN = 0x02, 0x22, 2, 2


class _Section(NamedTuple):
    kind: int
    offset: int
    size: int
    link: int
    target: int  # of relocations, the section that they apply to


class _Symbol(NamedTuple):
    name: str
    at: int  # in the file
    name_offset: int
    info: int  # binding and type
    visibility: int
    section: int  # 0 if it is undefined
    value: int
    size: int


def _sections(data: bytes) -> list[_Section]:
    if not data.startswith(_SIGNATURE):
        return []
    table, entry_size, count = _SECTION_TABLE.unpack_from(data)
    return [_Section(*_SECTION.unpack_from(data, table + i * entry_size)) for i in range(count)]


def _string_at(data: bytes, start: int) -> str:
    return data[start : data.index(0, start)].decode("latin-1")


def _symbols(data: bytes, kind: int = _SYMBOLS) -> Iterator[_Symbol]:
    sections = _sections(data)
    for table in (section for section in sections if section.kind == kind):
        for at in range(table.offset, table.offset + table.size, _SYMBOL.size):
            fields = _SYMBOL.unpack_from(data, at)
            start = sections[table.link].offset + fields[0]
            yield _Symbol(_string_at(data, start), at, *fields)


def defined_dynamic_symbols(path: str) -> set[str]:
    """Empty if the file is something else, such as a linker script."""
    return dynamic_symbols(read_bytes(path))[0]


def dynamic_symbols(data: bytes) -> tuple[set[str], set[str]]:
    """Those that it exports, and those that it imports."""
    symbols = list(_symbols(data, _DYNAMIC_SYMBOLS))
    return {s.name for s in symbols if s.section}, {s.name for s in symbols if not s.section}


def needed_libraries(data: bytes) -> list[str]:
    sections = _sections(data)
    return [
        _string_at(data, sections[table.link].offset + value)
        for table in sections
        if table.kind == _DYNAMIC
        for tag, value in _DYNAMIC_ENTRY.iter_unpack(data[table.offset : table.offset + table.size])
        if tag == _NEEDED
    ]


def undefined_symbols(data: bytes) -> set[str]:
    return {symbol.name for symbol in _symbols(data) if not symbol.section}


def bind_private_procedures(data: bytes) -> bytes:
    """Gives each weak reference in a joined object the local function of its name.

    A kernel's record names its stub, which gfortran 12 makes local if the kernel is private.
    """
    result, local = bytearray(data), {}  # they come first in the table
    for symbol in _symbols(data):
        if symbol.info == _LOCAL_FUNCTION:
            local[symbol.name] = symbol.section, symbol.value, symbol.size
        elif symbol.info >> 4 == _WEAK and not symbol.section and symbol.name in local:
            fields = symbol.name_offset, _WEAK_FUNCTION, _HIDDEN, *local[symbol.name]
            _SYMBOL.pack_into(result, symbol.at, *fields)
    return bytes(result)


def redirect_calls(data: bytes, callers: re.Pattern[str], callees: Mapping[str, str]) -> bytes:
    """In the functions whose names match. The object must have symbols for the new callees."""
    symbols, result = list(_symbols(data)), bytearray(data)
    numbers = {symbol.name: number for number, symbol in enumerate(symbols)}
    chosen = [symbol for symbol in symbols if callers.fullmatch(symbol.name)]
    for table in (section for section in _sections(data) if section.kind == _RELOCATIONS):
        spans = [range(s.value, s.value + s.size) for s in chosen if s.section == table.target]
        for at in range(table.offset, table.offset + table.size * bool(spans), _RELOCATION.size):
            offset, _, number = _RELOCATION.unpack_from(data, at)
            if symbols[number].name in callees and any(offset in span for span in spans):
                struct.pack_into("<I", result, at + 12, numbers[callees[symbols[number].name]])
    return bytes(result)
