"""The `atomic` construct (OpenACC 2.12). With an `if` clause it is atomic either way."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from accfort.diagnostics import CompileError, Location
from accfort.fortran.semantics import expressions as syntax
from accfort.fortran.semantics.expressions import Expr, subexpressions
from accfort.fortran.statements.tree import Assignment, Construct, Label
from accfort.ir import types
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir
from accfort.lower.expressions import designators
from accfort.lower.frame import Frame
from accfort.lower.statements import assignment

_INTRINSICS = ("max", "min", "iand", "ior", "ieor")
_FORMS = {
    "read": "'v = x'",
    "write": "'x = expr'",
    "update": "'x = x op expr', 'x = expr op x' or 'x = intrinsic(x, ...)'",
    "capture": "'v = x' and an assignment to x, in either order",
}


def lower(frame: Frame, construct: Construct) -> None:
    builder = frame.builder
    kind = next((c.name for c in construct.directive.clauses if c.name in _FORMS), "update")
    body = [statement for statement in construct.body if not isinstance(statement, Label)]
    steps = [statement for statement in body if isinstance(statement, Assignment)]
    if len(steps) != len(body) or len(steps) != (2 if kind == "capture" else 1):
        raise _malformed(construct.directive.location, kind)
    first, last = steps[0], steps[-1]
    if kind == "read":
        source = _unconverted(first.value)
        address = _address(frame, source, kind)
        read = builder.add(acc.AtomicRead(address, type=types.data_type(address.type)))
        _capture(frame, first, source, read)
    elif kind == "write":
        value, address = frame.scalar(first.value), _address(frame, first.target, kind)
        builder.add(acc.AtomicWrite(address, builder.convert(value, types.data_type(address.type))))
    elif kind == "update":
        _update(frame, first, acc.AtomicUpdate, kind, must_read=True)
    elif _unconverted(first.value) == last.target:
        _capture(frame, first, last.target, _update(frame, last, acc.AtomicCapture, kind))
    elif _unconverted(last.value) == first.target:
        captured = _update(frame, first, acc.AtomicCapture, kind)
        assert isinstance(captured, acc.AtomicCapture)
        captured.after = True
        _capture(frame, last, first.target, captured)
    else:
        raise _malformed(first.location, kind)


def _malformed(location: Location, kind: str) -> CompileError:
    return CompileError(
        location, f"'atomic {kind}' needs {_FORMS[kind]}, where x is a scalar number or logical"
    )


def _unconverted(expr: Expr) -> Expr:
    while isinstance(expr, syntax.Convert | syntax.Parentheses):
        expr = expr.operand
    return expr


def _address(frame: Frame, expr: Expr, kind: str) -> Value:
    is_scalar = not expr.rank and types.is_simple(frame.types.element(expr.type))
    if not (is_scalar and designators.is_variable(expr)):
        raise _malformed(expr.location, kind)
    return frame.builder.address(designators.data(frame, expr))


def _capture(frame: Frame, statement: Assignment, source: Expr, value: Value) -> None:
    known = frame.builder.convert(value, frame.types.value(source.type))
    with frame.using(replace(frame.names, values={source: known})):
        assignment.assign(frame, statement)


def _update(
    frame: Frame,
    statement: Assignment,
    make: type[acc.AtomicUpdate],
    kind: str,
    *,
    must_read: bool = False,
) -> Value:
    builder, target = frame.builder, statement.target
    operands = list(_operands(statement.value, target))
    is_hidden = any(operand != target and target in subexpressions(operand) for operand in operands)
    if is_hidden or (must_read and target not in operands):
        raise _malformed(statement.location, kind)
    values = {
        operand: frame.scalar(operand)
        for operand in operands
        if operand != target and not isinstance(operand, syntax.Constant)
    }
    address = _address(frame, target, kind)
    held = types.data_type(address.type)
    update = make(address, Region([held]), location=statement.location)
    update.type = held if make is acc.AtomicCapture else types.VOID
    with builder.inside(builder.add(update).body):
        values[target] = builder.convert(update.body.arguments[0], frame.types.value(target.type))
        frame.assigned = target
        with frame.using(replace(frame.names, values=values)):
            builder.add(fir.Result(builder.convert(frame.scalar(statement.value), held)))
        frame.assigned = None
    return update


def _operands(expr: Expr, target: Expr) -> Iterator[Expr]:
    """The target, and the largest parts that are evaluated before the atomic step."""
    parts: tuple[Expr | None, ...] = ()
    if expr != target and target in subexpressions(expr):
        match expr:
            case syntax.Binary():
                parts = expr.left, expr.right
            case syntax.Convert() | syntax.Parentheses() | syntax.Unary():
                parts = (expr.operand,)
            case syntax.IntrinsicCall() if expr.name in _INTRINSICS:
                parts = expr.arguments
    if not parts:
        yield expr
    for part in filter(None, parts):
        yield from _operands(part, target)
