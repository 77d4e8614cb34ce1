"""What `-fcheck=bounds` checks besides subscripts: that shapes agree, and that sizes suffice."""

from __future__ import annotations

from collections.abc import Sequence

from accfort.fortran.semantics.expressions import Expr, VariableRef
from accfort.fortran.semantics.symbols import Attribute
from accfort.ir.core import Value
from accfort.ir.types import I1
from accfort.lower.frame import Frame
from accfort.lower.operand import Operand


def is_checked(frame: Frame) -> bool:
    return frame.file.check_bounds and not frame.is_on_host


def same_extents(frame: Frame, what: str, one: Sequence[Value], other: Sequence[Value]) -> None:
    """A scalar, which has none, agrees with any shape."""
    for dimension, pair in enumerate(zip(one, other, strict=False), 1):
        if is_checked(frame) and pair[0] is not pair[1]:
            left, right = (frame.builder.maximum(extent, 0) for extent in pair)
            frame.fail_unless(
                frame.builder.compare("eq", left, right),
                f"shape mismatch in {what}: the extents of dimension {dimension} are {{}} and {{}}",
                left,
                right,
            )


def same_shapes(frame: Frame, what: str, *operands: Operand | None) -> None:
    shapes = [operand.extents for operand in operands if operand and operand.extents]
    for other in shapes[1:]:
        same_extents(frame, what, shapes[0], other)


def arguments_agree(
    frame: Frame, name: str, actuals: Sequence[Expr | None], operands: Sequence[Operand | None]
) -> None:
    """Of an elemental procedure, or an array and its mask. An absent one agrees with all."""
    if not is_checked(frame):
        return
    builder, earlier = frame.builder, list[tuple[Value, Operand]]()
    for actual, operand in zip(actuals, operands, strict=True):
        if actual is None or operand is None or not actual.rank:
            continue
        is_given = builder.constant(1, I1)
        if isinstance(actual, VariableRef) and actual.variable.has(Attribute.OPTIONAL):
            is_given = frame.is_present(actual)
        if operand.data is not None:  # an unallocated array is absent too
            is_given = builder.both(is_given, builder.is_present(operand.data))
        for was_given, other in earlier:
            with builder.when(builder.both(was_given, is_given)):
                same_shapes(frame, f"the arguments of '{name}'", other, operand)
        earlier.append((is_given, operand))


def at_most(frame: Frame, needed: Value, available: Value, message: str) -> None:
    """The message has a `{}` for each of the two numbers."""
    if is_checked(frame):
        holds = frame.builder.compare("le", needed, available)
        frame.fail_unless(holds, message, needed, available)
