"""The constrained operation, or the function of libm, for each op that can raise an exception."""

from __future__ import annotations

from collections.abc import Sequence

from accfort.ir.core import Op, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.types import I1, Float, Integer, Type
from accfort.targets.cpu import vector_math
from accfort.targets.cpu.strict import calls
from accfort.targets.llvm import arithmetic
from accfort.targets.llvm.writer import FunctionWriter, Handler, scalar_type

_DYNAMIC = "round.dynamic"
_ROUNDED = {"sqrt": "sqrt", "fma": "fma", "fpowi": "powi", "ldexp": "ldexp"}
_WHOLE = ("ceil", "floor", "round", "trunc")


def _apply(
    writer: FunctionWriter,
    name: str,
    result: Type,
    operands: Sequence[Value],
    overloads: Sequence[Type] = (),
    *metadata: str,
) -> str:
    parameters = tuple(scalar_type(operand.type) for operand in operands)
    operation = calls.Operation(
        name, scalar_type(result), parameters, tuple(map(scalar_type, overloads)), metadata
    )
    return calls.call(writer, operation, list(map(writer.scalar, operands)))


def _test(writer: FunctionWriter, how: str, predicate: str, left: Value, right: Value) -> str:
    return _apply(writer, how, I1, [left, right], [left.type], predicate)


def _binary(writer: FunctionWriter, op: arith.Binary) -> str:
    if not isinstance(op.type, Float):
        return arithmetic.binary(writer, op)
    name = op.mnemonic.removeprefix("arith.")[:3]
    if name not in ("max", "min"):
        return _apply(writer, f"f{name}", op.type, op.operands(), [op.type], _DYNAMIC)
    wins = _test(writer, "fcmp", "ogt" if name == "max" else "olt", op.left, op.right)
    if op.reassoc:  # a reduction ignores NaNs
        wins = writer.let(f"or i1 {wins}, {_test(writer, 'fcmp', 'uno', op.right, op.right)}")
    return writer.select(wins, scalar_type(op.type), *map(writer.scalar, op.operands()))


def _compare(writer: FunctionWriter, op: arith.Compare) -> str:
    if not isinstance(op.left.type, Float):
        return arithmetic.compare(writer, op)
    how = "fcmp" if op.predicate in ("eq", "ne") else "fcmps"  # an order with a NaN is invalid
    predicate = "une" if op.predicate == "ne" else f"o{op.predicate}"
    return _test(writer, how, predicate, op.left, op.right)


def _convert(writer: FunctionWriter, op: fir.Convert) -> str:
    old, new = op.operand.type, op.type
    if isinstance(old, Float) and isinstance(new, Float) and old != new:
        name = "fpext" if new.bits > old.bits else "fptrunc"
    elif {type(old), type(new)} == {Float, Integer} and I1 not in (old, new):
        name = "fptosi" if isinstance(old, Float) else "sitofp"
    else:
        return arithmetic.convert(writer, op)
    metadata = [_DYNAMIC] * (name in ("fptrunc", "sitofp"))
    return _apply(writer, name, new, [op.operand], [new, old], *metadata)


def _math(writer: FunctionWriter, op: arith.Math) -> str:
    name = op.mnemonic.partition(".")[2]
    if name in _ROUNDED:
        overloads = [op.type, op.arguments[1].type] if name == "ldexp" else [op.type]
        return _apply(writer, _ROUNDED[name], op.type, op.arguments, overloads, _DYNAMIC)
    if name in _WHOLE:
        return _apply(writer, name, op.type, op.arguments, [op.type])
    if (value := arithmetic.portable_math(writer, op)) is not None:  # these only move bits
        return value
    return _apply(writer, vector_math.c_name(op), op.type, op.arguments)


HANDLERS: dict[type[Op], Handler] = {
    arith.Binary: _binary,
    arith.Compare: _compare,
    arith.Math: _math,
    fir.Convert: _convert,
}
