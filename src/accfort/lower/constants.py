"""The bytes of constants and of default values."""

from __future__ import annotations

import math
import struct

from accfort.abi.layout import Layout
from accfort.fortran.semantics import symbols
from accfort.fortran.semantics.expressions import Constant, Scalar
from accfort.fortran.semantics.symbols import Attribute, DerivedType
from accfort.ir import types
from accfort.ir.types import Type
from accfort.lower.types import Types, check_computable, has_descriptor

_FORMATS = {32: "<f", 64: "<d"}


class Images:
    def __init__(self, types: Types, layout: Layout) -> None:
        self.types = types
        self.layout = layout

    def of(self, constant: Constant, holds: Type) -> bytes:
        """A scalar constant fills an array."""
        check_computable(constant.type, constant.location)
        element = types.element_type(holds)
        data = b"".join(self._scalar(value, constant.type, element) for value in constant.elements)
        return data if constant.rank else data * _count(holds)

    def default(self, type: symbols.Type) -> bytes | None:
        """What a new variable of the type holds; None if that is all undefined."""
        if type.derived is None or not _has_default(type.derived):
            return None
        return self._record(type.derived, [part.initial for part in type.derived.components])

    def _scalar(self, value: Scalar, type: symbols.Type, element: Type) -> bytes:
        size = self.layout.size(element)
        if isinstance(value, tuple):
            assert type.derived is not None
            return self._record(type.derived, list(value))
        if isinstance(value, str):
            return value.encode("latin-1")[:size].ljust(size)
        if isinstance(element, types.Complex):
            form = _FORMATS[element.part.bits]
            return struct.pack(form, value.real) + struct.pack(form, value.imag)
        if isinstance(element, types.Float):
            return struct.pack(_FORMATS[element.bits], value)
        assert isinstance(value, int)
        return (value % (1 << 8 * size)).to_bytes(size, "little")

    def _record(self, derived: DerivedType, values: list[Constant | None]) -> bytes:
        record = self.types.record(derived)
        layout = self.layout.record(record)
        data = bytearray(layout.size)
        parts = zip(derived.components, values, record.fields, layout.offsets, strict=True)
        for component, value, (_, holds), offset in parts:
            if not has_descriptor(component):
                default = (self.default(component.type) or b"") * _count(holds)
                encoded = default if value is None else self.of(value, holds)
                data[offset : offset + len(encoded)] = encoded
        return bytes(data)


def _count(holds: Type) -> int:
    return math.prod(extent or 0 for extent in types.static_extents(holds))


def _has_default(derived: DerivedType) -> bool:
    """A pointer counts, since an initial null() cannot be told from no initial value."""
    return any(
        part.has(Attribute.ALLOCATABLE, Attribute.POINTER)
        or part.initial is not None
        or (part.type.derived is not None and _has_default(part.type.derived))
        for part in derived.components
    )
