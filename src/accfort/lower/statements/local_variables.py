"""The variables that device code declares, in a routine or a `block`."""

from __future__ import annotations

from accfort.fortran.semantics.symbols import Attribute, Variable
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import Array, Integer, Ref
from accfort.lower import variables
from accfort.lower.expressions import signatures, stores
from accfort.lower.frame import Frame, reference_to
from accfort.lower.statements import equivalence, preset, saved_variables, shared_memory
from accfort.lower.types import has_descriptor, unsupported


def make(frame: Frame, variable: Variable) -> Value:
    builder = frame.builder
    if variable.cuda == "shared" and variable.cray_pointer is None:
        return shared_memory.make(frame, variable)
    if variable.equivalence:
        return _overlaid(frame, variable)
    if variable.type.derived and variable.type.derived.has_final and not has_descriptor(variable):
        raise unsupported(
            variable.location,
            f"the local '{variable.name}', whose type has a final procedure,",
            frame.advice.avoid_finalization,
        )
    if variable.cray_pointer is not None:
        number = frame.scalar(reference_to(variable.cray_pointer))
        address = builder.convert(number, Ref(frame.types.element(variable.type)))
        memory = signatures.shaped_at(frame, variable, address)
        named = fir.Declare(memory=memory, type=memory.type)
        variables.describe(frame.file, named, variable)
        return builder.add(named)
    if variable.has(Attribute.SAVE):
        return saved_variables.make(frame, variable)
    memory = signatures.new_memory(frame, variable)
    stores.initialize(frame, variable, memory)
    if variable.scope is not None and (settings := variable.scope.dialect.initial_values):
        preset.fill(frame, variable, memory, settings)
    return memory


def _overlaid(frame: Frame, variable: Variable) -> Value:
    """The variable that lies lowest makes room for all."""
    file, builder = frame.file, frame.builder
    offsets = equivalence.offsets(file, variable)
    lowest = next(iter(offsets))
    if variable is lowest:
        size = max(at + file.layout.size(file.types.component(v)) for v, at in offsets.items())
        room = builder.alloca(Array((-(-size // 16),), Integer(128)), variable.name)
    else:
        room = builder.address(frame.original(reference_to(lowest)))
    holds = Ref(file.types.component(variable))
    address = builder.offset(room, builder.constant(offsets[variable]), holds)
    return signatures.shaped_at(frame, variable, address)
