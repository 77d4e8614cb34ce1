"""Evaluates expressions. The scalar parts of an array expression are evaluated once."""

from __future__ import annotations

from accfort.fortran.semantics import expressions as syntax
from accfort.fortran.semantics.expressions import Expr, subexpressions
from accfort.fortran.semantics.symbols import Attribute, Category
from accfort.ir import types
from accfort.ir.core import Value
from accfort.ir.types import I1
from accfort.lower.expressions import (
    calls,
    conformance,
    constructors,
    designators,
    operands,
    operators,
)
from accfort.lower.expressions.operands import elementwise, single
from accfort.lower.frame import Frame
from accfort.lower.operand import Operand
from accfort.lower.types import check_computable, unsupported


def evaluate(frame: Frame, expr: Expr) -> Operand:
    builder, names = frame.builder, frame.names
    check_computable(expr.type, expr.location)
    if isinstance(expr, syntax.Constant):
        return _constant(frame, expr)
    if frame.is_on_host:
        return single(frame.host_value(expr))
    if names.values and expr in names.values:
        return single(names.values[expr])
    match expr:
        case syntax.VariableRef() if expr.variable in names.indices:
            return single(names.indices[expr.variable])
        case _ if designators.is_designator(expr):
            if expr.rank:
                return designators.operand(frame, expr)
            return single(_read(frame, expr))
        case syntax.Binary() if _is_guarded(frame, expr):
            return single(_short_circuit(frame, expr))
        case syntax.Binary(operator=operator):
            left, right = evaluate(frame, expr.left), evaluate(frame, expr.right)
            conformance.same_shapes(frame, f"the operands of '{operator}'", left, right)
            return elementwise(lambda a, b: operators.binary(builder, operator, a, b), left, right)
        case syntax.Unary(operator=".not."):
            return elementwise(builder.negation, evaluate(frame, expr.operand))
        case syntax.Unary():
            return elementwise(
                lambda a: operators.negated(builder, a), evaluate(frame, expr.operand)
            )
        case syntax.Convert():
            return _converted(frame, expr)
        case syntax.Parentheses():
            return _parenthesized(frame, expr)
        case syntax.IntrinsicCall():
            return frame.dispatcher.intrinsic(frame, expr)
        case syntax.ProcedureCall():
            return calls.function(frame, expr)
        case syntax.ArrayConstructor():
            return operands.in_memory(builder, constructors.array(frame, expr))
        case syntax.StructureConstructor():
            return single(constructors.structure(frame, expr))
    raise unsupported(
        expr.location, f"the procedure '{expr.text}' as an argument", "call it directly"
    )


def _read(frame: Frame, expr: Expr) -> Value:
    return operands.read(frame.builder, designators.data(frame, expr))


def _constant(frame: Frame, constant: syntax.Constant) -> Operand:
    builder = frame.builder
    element = frame.types.element(constant.type)
    if not constant.rank and types.is_simple(element):
        value, type = constant.value, frame.types.value(constant.type)
        if isinstance(type, types.Complex) and isinstance(value, complex):
            parts = (builder.constant(part, type.part) for part in (value.real, value.imag))
            return single(builder.complex(*parts))
        assert isinstance(value, int | float)
        return single(builder.constant(value, type))
    if isinstance(element, types.Character) and constant.elements:
        element = types.Character(len(str(constant.value)))
    elif types.has_dynamic_size(element):
        element = types.Character(0)
    holds = types.shaped(constant.extents, element)
    return operands.in_memory(builder, frame.constant(holds, frame.file.images.of(constant, holds)))


def _converted(frame: Frame, expr: syntax.Convert) -> Operand:
    builder, operand = frame.builder, evaluate(frame, expr.operand)
    type = frame.types.value(expr.type)
    if not types.is_simple(type):
        return operand  # a string is cut or padded where it is stored
    if type == I1 and expr.operand.type.category is not Category.LOGICAL:
        return elementwise(lambda value: builder.compare("ne", value, 0), operand)
    return elementwise(lambda value: builder.convert(value, type), operand)


def _parenthesized(frame: Frame, expr: syntax.Parentheses) -> Operand:
    builder, operand = frame.builder, evaluate(frame, expr.operand)
    element = frame.types.element(expr.type)
    if types.is_simple(element):
        return elementwise(lambda value: operators.parenthesized(builder, value), operand)
    return operands.in_memory(builder, operands.copied(frame, operand, element))


def may_fault(expr: Expr) -> bool:
    """Whether it could trap, or cost much, if it were evaluated where it is not needed."""
    for part in subexpressions(expr):
        match part:
            case syntax.ArrayRef() | syntax.ComponentRef() | syntax.ProcedureCall():
                return True
            case syntax.Binary(operator="/") | syntax.IntrinsicCall(name="mod" | "modulo"):
                if part.type.category is Category.INTEGER:
                    return True
            case syntax.VariableRef(variable=variable):
                if variable.has(Attribute.OPTIONAL, Attribute.POINTER, Attribute.ALLOCATABLE):
                    return True
    return False


def _is_guarded(frame: Frame, expr: syntax.Binary) -> bool:
    """The standard does not promise it, but programs write `i <= n .and. a(i) > 0`.

    An accumulation such as `ok = ok .and. a(i) > 0` stays whole, to be seen as a reduction.
    """
    if expr.rank or expr.operator not in (".and.", ".or.") or not may_fault(expr.right):
        return False
    return frame.assigned is None or frame.assigned not in subexpressions(expr)


def _short_circuit(frame: Frame, expr: syntax.Binary) -> Value:
    builder, left = frame.builder, frame.scalar(expr.left)
    sides = [
        lambda: frame.scalar(expr.right),
        lambda: builder.constant(expr.operator == ".or.", I1),
    ]
    return builder.choose(left, *(sides if expr.operator == ".and." else sides[::-1]))
