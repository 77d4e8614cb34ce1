"""Type descriptors: a constant for each derived type that device code may meet in a descriptor.

Its words are the type's size, the number of components, and the offset and size of each. It
refers to the descriptors of its components' types, and to its default value if it has one.
"""

from __future__ import annotations

import struct

from accfort.diagnostics import Location
from accfort.fortran.semantics.symbols import Category, Type
from accfort.ir import types
from accfort.ir.core import Op
from accfort.ir.dialects import acc, fir
from accfort.ir.types import I64, Array, Record
from accfort.lower.file import File


def define_all(file: File) -> None:
    """For the file's own device variables, and what its device procedures put in descriptors."""
    ops = file.module.body.ops
    held: list[tuple[types.Type, Op]] = [
        (op.holds, op) for op in ops if isinstance(op, acc.Global) and op.data_clause
    ]
    for function in fir.functions(file.module, "routine"):
        if function.cuda:
            boxes = function.body.all(fir.Embox)
            held += ((box.type, function) for box in boxes)
    defined: set[str] = set()
    for type, user in held:
        if isinstance(record := types.element_type(type), Record):
            _define(file, record, user.location, defined)


def _define(file: File, record: Record, location: Location, defined: set[str]) -> str:
    name, layout = f"type.{record.name}", file.layout
    if name in defined:
        return name
    defined.add(name)
    placed = layout.record(record)
    words = [placed.size, len(record.fields)]
    for offset, (_, part) in zip(placed.offsets, record.fields, strict=True):
        words += [offset, layout.size(part)]
    parts = (types.element_type(part) for _, part in record.fields)
    refers = [_define(file, part, location, defined) for part in parts if isinstance(part, Record)]
    if default := file.images.default(Type(Category.DERIVED, derived=file.types.origin(record))):
        refers.append(file.constant(record, default, location))
    data = struct.pack(f"<{len(words)}q", *words)
    holds, others = Array((len(words),), I64), tuple(dict.fromkeys(refers))
    file.add(fir.Global(name, holds, data, True, record, others), location)
    return name
