"""The routine that gives a kernel's `intent(out)` arguments their types' default values.

The kernel cannot do that itself, since no thread knows whether another has already stored a result.
This routine has the same arguments, and a launch of its own shares the elements among the threads.
"""

from __future__ import annotations

from accfort.fortran.semantics.symbols import Intent, Variable
from accfort.fortran.statements.units import Unit
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import I64
from accfort.lower.expressions import signatures, stores
from accfort.lower.file import File
from accfort.lower.frame import reference_to
from accfort.lower.intrinsics.cuda import threads
from accfort.lower.routines import RoutineFrame
from accfort.lower.types import has_descriptor


def define(file: File, unit: Unit, kernel: str) -> str | None:
    """Gives its name, or None if the kernel needs none."""
    assert unit.procedure is not None
    dummies = unit.procedure.interface.dummies or ()
    fresh = [d for d in dummies if isinstance(d, Variable) and _has_default(file, d)]
    if not fresh:
        return None
    function = fir.Function(f"{kernel}.defaults", private=True, location=unit.location)
    function.cuda = unit.cuda
    frame = RoutineFrame(file, unit, function, None)
    builder = frame.builder
    thread, count = _place_in_grid(builder)
    for dummy in fresh:
        memory = frame.variable(reference_to(dummy))
        extents = builder.extents(memory)
        last = builder.minus(builder.product(extents), 1)
        is_present = builder.is_present(frame.arguments[dummy])
        with builder.when(is_present), builder.loop(thread, last, count) as number:
            indices = []
            for extent in extents:
                indices.append(builder.binary("remsi", number, extent))
                number = builder.divide(number, extent)
            stores.set_default(frame, dummy.type, builder.element(memory, indices))
    builder.add(fir.Return())
    Builder(function.body).move(*frame.prologue.region.take_ops(), *builder.region.take_ops())
    file.functions[function.name] = file.add(function, unit.location)
    return function.name


def _has_default(file: File, dummy: Variable) -> bool:
    is_fresh = dummy.intent is Intent.OUT and dummy.type.derived and not has_descriptor(dummy)
    is_sized = not signatures.is_assumed_size(dummy)
    return bool(
        is_fresh and is_sized and file.type_descriptors.with_default(dummy.type, dummy.location)
    )


def _place_in_grid(builder: Builder) -> tuple[Value, Value]:
    """This thread's number among all of the grid's, and how many those are."""
    number, count = builder.constant(0), builder.constant(1)
    for kinds in (("block_id", "grid_dim"), ("thread_id", "block_dim")):
        for axis in "zyx":
            coordinate, size = (
                builder.convert(threads.index(builder, k, axis), I64) for k in kinds
            )
            number = builder.plus(builder.times(number, size), coordinate)
            count = builder.times(count, size)
    return number, count
