"""Optional dummies that are handed on to an intrinsic, and may be absent when it runs."""

from __future__ import annotations

from collections.abc import Sequence

from accfort.fortran.intrinsics.table import INTRINSICS
from accfort.fortran.semantics.expressions import Expr, IntrinsicCall, VariableRef
from accfort.ir import types
from accfort.ir.core import Value
from accfort.ir.types import I1
from accfort.lower.expressions import designators
from accfort.lower.expressions.operands import single
from accfort.lower.frame import Frame
from accfort.lower.operand import Operand
from accfort.lower.types import unsupported

_HANDLED = ("mask", "back", "y", "size")


def check(frame: Frame, call: IntrinsicCall) -> None:
    """Those that have no default here must be present, which the standard asks of most."""
    for dummy, argument in zip(INTRINSICS[call.name].dummies, call.arguments, strict=False):
        if dummy.optional and dummy.keyword not in _HANDLED and designators.may_be_absent(argument):
            assert isinstance(argument, VariableRef)
            frame.fail_unless(
                frame.is_present(argument),
                f"device code cannot hand the absent '{argument.text}' on to '{call.name}'; "
                "test it with 'present'",
            )


def or_else(frame: Frame, expr: Expr | None, default: Operand) -> Operand:
    if expr is None:
        return default
    if not (isinstance(expr, VariableRef) and designators.may_be_absent(expr)):
        return frame.evaluate(expr)
    builder, type = frame.builder, frame.types.value(expr.type)
    if not types.is_simple(type):
        raise unsupported(expr.location, "an optional string here", "test it with 'present'")
    is_present, given = frame.is_present(expr), designators.operand(frame, expr)

    def at(indices: Sequence[Value]) -> Value:
        return builder.choose(
            is_present,
            lambda: given.element(indices),
            lambda: builder.convert(default.element(indices), type),
        )

    extents = default.extents or given.extents
    return Operand(extents, at, given.reads + default.reads) if extents else single(at(()))


def mask(frame: Frame, expr: Expr | None) -> Operand | None:
    return or_else(frame, expr, single(frame.builder.constant(1, I1))) if expr else None


def elemental_arguments(frame: Frame, call: IntrinsicCall) -> list[Operand | None]:
    dummies, found = INTRINSICS[call.name].dummies, list[Operand | None]()
    for position, argument in enumerate(call.arguments):
        is_extra = position >= len(dummies)  # of max or min, which the first cannot change
        if argument is None or not (is_extra or dummies[position].optional):
            found.append(frame.evaluate_optional(argument))
            continue
        width = 8 * call.type.kind if call.name == "ishftc" else 0
        default = found[0] if is_extra else single(frame.builder.constant(width))
        assert default is not None
        found.append(or_else(frame, argument, default))
    return found
