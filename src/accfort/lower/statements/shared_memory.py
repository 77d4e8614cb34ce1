"""Variables with the `shared` attribute, of which each block has one.

Those of a fixed size have memory of their own. The rest lie in the bytes that the launch names:
first the automatic arrays in the order of their declarations, and then, all at one address, the
assumed-size ones.
"""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.fortran.names.scopes import DeclaringScope
from accfort.fortran.semantics.shapes import declared_extents
from accfort.fortran.semantics.symbols import Attribute, Variable
from accfort.ir.core import Value
from accfort.ir.dialects import fir, gpu
from accfort.ir.types import BYTES, I64
from accfort.lower import variables
from accfort.lower.expressions import signatures
from accfort.lower.frame import Frame
from accfort.lower.types import has_descriptor


def make(frame: Frame, variable: Variable) -> Value:
    file, builder = frame.file, frame.builder
    if frame.construct is not None or not frame.is_cuda:
        raise CompileError(
            variable.location,
            f"'{variable.name}' is shared, so it belongs in a global or device procedure",
        )
    if has_descriptor(variable) or variable.initial is not None:
        raise CompileError(
            variable.location,
            f"the shared '{variable.name}' cannot be allocatable, a pointer, or initialized",
        )
    is_overlaid = False
    if _is_dynamic(variable):
        others = _dynamic_arrays(variable)
        base = builder.add(gpu.DynamicShared(type=BYTES))
        offset = _offset(frame, variable, others)
        address = builder.offset(base, offset)
        if not signatures.is_assumed_size(variable):
            _check_room(frame, variable, builder.plus(offset, _size(frame, variable)))
        is_overlaid = len({v.type for v in others if signatures.is_assumed_size(v)}) > 1
    else:
        size = file.layout.size(frame.types.component(variable))
        address = builder.add(gpu.Shared(file.unique_name(variable), size, type=BYTES))
    memory = signatures.shaped_at(frame, variable, address)
    named = fir.Declare(memory=memory, type=memory.type)
    variables.describe(file, named, variable)
    if signatures.is_assumed_size(variable):
        named.storage = ("shared", *["equivalence"] * is_overlaid)
    return builder.add(named)


def _is_dynamic(variable: Variable) -> bool:
    return None in declared_extents(variable.shape)


def _dynamic_arrays(variable: Variable) -> list[Variable]:
    scope = variable.scope
    assert isinstance(scope, DeclaringScope)
    names = [
        name for name, entity in scope.declarations.entities.items() if entity.cuda == "shared"
    ]
    found = (symbol for symbol in map(scope.local_symbol, names) if isinstance(symbol, Variable))
    arrays = [v for v in found if _is_dynamic(v) and not v.has(Attribute.DUMMY)]
    return sorted(arrays, key=lambda v: (signatures.is_assumed_size(v), v.location))


def _offset(frame: Frame, variable: Variable, arrays: list[Variable]) -> Value:
    builder, layout = frame.builder, frame.file.layout
    offset = builder.constant(0)
    for position, array in enumerate(arrays):
        is_open = signatures.is_assumed_size(array)
        sharers = arrays[position:] if is_open else [array]
        alignment = max(layout.alignment(frame.types.element(v.type)) for v in sharers)
        offset = builder.binary("andi", builder.plus(offset, alignment - 1), -alignment)
        if array is variable or is_open:
            break
        offset = builder.plus(offset, _size(frame, array))
    return offset


def _size(frame: Frame, array: Variable) -> Value:
    count = frame.builder.product(signatures.explicit_bounds(frame, array)[1])
    return frame.builder.times(count, frame.file.layout.size(frame.types.element(array.type)))


def _check_room(frame: Frame, variable: Variable, needed: Value) -> None:
    builder = frame.builder
    given, builder.location = builder.add(gpu.DynamicSharedSize(type=I64)), variable.location
    frame.fail_unless(
        builder.compare("le", needed, given),
        f"the shared array '{variable.name}' needs {{}} bytes of the launch, which gave {{}}; "
        "raise the third value in <<<grid, block, bytes>>>",
        needed,
        given,
    )
