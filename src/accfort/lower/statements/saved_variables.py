"""Saved variables of device code.

A device with memory of its own has its own copy. One that shares the host's memory uses the
variable of the host's version of the routine. gfortran gives that no symbol, so the host's version
reports its address on entry. Until the first such call, device code uses a stand-in.
"""

from __future__ import annotations

from accfort.fortran.semantics.symbols import Variable
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import Ref
from accfort.lower.expressions import signatures
from accfort.lower.frame import Frame
from accfort.lower.types import has_descriptor


def make(frame: Frame, variable: Variable) -> Value:
    file, holds = frame.file, frame.types.component(variable)
    if variable not in file.saved:
        data = b""
        if not has_descriptor(variable):
            if variable.initial is not None:
                data = file.images.of(variable.initial, holds)
            elif info := file.type_descriptors.with_default(variable.type, variable.location):
                data = info.data * (file.layout.size(holds) // info.size)
        storage = fir.Global(f"saved.{file.unique_name(variable)}", holds, data)
        file.saved[variable] = file.add(storage, variable.location)
    address = frame.builder.add(fir.AddressOf(file.saved[variable].name, type=Ref(holds)))
    return signatures.shaped_at(frame, variable, address)
