"""The bounds and the index of a do loop with a count."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from accfort.fortran.semantics.expressions import VariableRef
from accfort.fortran.semantics.symbols import Category
from accfort.fortran.statements.tree import LoopControl
from accfort.ir.core import Value
from accfort.lower.expressions import designators
from accfort.lower.frame import Frame
from accfort.lower.types import unsupported

Bounds = tuple[Value, Value, Value]


def bounds_of(frame: Frame, control: LoopControl) -> Bounds:
    if control.index.type.category is not Category.INTEGER:
        raise unsupported(
            control.index_text.location, "a real do variable", "count with an integer"
        )
    first, last = frame.scalar(control.first), frame.scalar(control.last)
    if control.step is None:
        return first, last, frame.builder.constant(1, first.type)
    return first, last, frame.scalar(control.step)


def index_of(control: LoopControl) -> VariableRef:
    return VariableRef(control.index, type=control.index.type, text=control.index_text)


def set_index(frame: Frame, control: LoopControl, value: Value) -> None:
    builder, location = frame.builder, frame.builder.location
    builder.store(value, builder.address(designators.data(frame, index_of(control))), index=True)
    builder.location = location


def finish(frame: Frame, control: LoopControl, bounds: Bounds) -> None:
    first, _, step = bounds
    set_index(
        frame, control, frame.builder.index_at(first, step, frame.builder.trip_count(*bounds))
    )


@contextmanager
def counted(frame: Frame, control: LoopControl) -> Iterator[None]:
    """A sequential loop. Its index is also stored, for callees and for the code after it."""
    builder, location = frame.builder, frame.builder.location
    bounds = bounds_of(frame, control)
    builder.location = location
    with builder.loop(*bounds, reported=True) as index:
        set_index(frame, control, index)
        with frame.using(frame.counting({control.index: index})):
            yield
    builder.location = location
    finish(frame, control, bounds)
