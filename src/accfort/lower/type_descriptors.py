"""Type descriptors: the one description of each derived type, as a `fir.type_info`.

    type t; integer :: n = 7; real, allocatable :: a(:); end type

becomes

    fir.type_info @type.m.t, !fir.type<m.t> data("07000000…") constant size(72) {
      fir.dt_component "a" offset(8) descriptorSize(64) extent(1) elementSize(4)
    }

Default initialization copies from its address, and a deep copy follows its components
(abi/members.py).
"""

from __future__ import annotations

import math

from accfort.abi import descriptor
from accfort.diagnostics import Location
from accfort.fortran.semantics import symbols
from accfort.ir import types
from accfort.ir.builder import Builder
from accfort.ir.dialects import acc, fir
from accfort.ir.types import Box, Record, Type
from accfort.lower.constants import Images


class TypeDescriptors:
    def __init__(self, module: fir.Module, images: Images) -> None:
        self._module, self._images, self._layout = module, images, images.layout
        self._defined: dict[Record, fir.TypeInfo] = {}

    def with_default(self, type: symbols.Type, location: Location) -> fir.TypeInfo | None:
        """None if all of a new variable is undefined.

        Only this fills in the default value, which may be megabytes that no device code needs.
        """
        if type.derived is None:
            return None
        record = self._images.types.record(type.derived)
        known = self._defined.get(record)
        if not (data := (known and known.data) or self._images.default(type)):
            return None
        info = self._define(record, location)
        info.data = data
        return info

    def define_the_rest(self) -> None:
        """For the types that a deep copy may meet, and those of CUDA Fortran's device data."""
        module = self._module
        held: list[Type] = [*filter(_holds_descriptor, self._images.types.records())]
        slots = (op for op in module.body.ops if isinstance(op, acc.Global))
        held += (op.holds for op in slots if op.data_clause in ("cuf_device", "cuf_managed"))
        for function in fir.functions(module, "routine"):
            held += (box.type for box in function.body.all(fir.Embox)) if function.cuda else ()
        for type in held:
            if isinstance(record := types.element_type(type), Record):
                self._define(record, module.location)

    def _define(self, record: Record, location: Location) -> fir.TypeInfo:
        if record not in self._defined:
            placed = self._layout.record(record)
            info = fir.TypeInfo(fir.type_info_name(record), record, constant=True, size=placed.size)
            self._defined[record] = Builder(self._module.body, location).add(info)
            offsets = dict(zip(dict(record.fields), placed.offsets, strict=True))
            for name, type in record.fields:
                if isinstance(type, Box) or isinstance(types.element_type(type), Record):
                    component = self._component(name, type, offsets, location)
                    Builder(info.components, location).add(component)
        return self._defined[record]

    def _component(
        self, name: str, type: Type, offsets: dict[str, int], location: Location
    ) -> fir.Component:
        element, extents = types.element_type(type), types.static_extents(type)
        op = fir.Component(name, offset=offsets[name])
        op.length_offset = offsets.get(descriptor.length_name(name))
        if isinstance(type, Box):
            op.descriptor_size, op.extent = descriptor.size(type), len(extents)
        else:
            op.extent = math.prod(extent or 0 for extent in extents)
        op.dynamic_size = types.has_dynamic_size(type)
        if isinstance(element, Record):
            op.derived = self._define(element, location).name
        elif not op.dynamic_size:
            op.element_size = self._layout.static_size(element)
        return op


def _holds_descriptor(type: Type) -> bool:
    record = types.element_type(type)
    parts = record.fields if isinstance(record, Record) else ()
    return any(isinstance(part, Box) or _holds_descriptor(part) for _, part in parts)
