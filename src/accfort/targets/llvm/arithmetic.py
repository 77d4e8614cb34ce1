"""Constants, arithmetic, comparisons and conversions."""

from __future__ import annotations

import math
import struct

from accfort.ir import types
from accfort.ir.core import Op, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.types import I1, I64, Float, Logical, Ref
from accfort.targets.llvm.writer import (
    Emitted,
    FunctionWriter,
    Handler,
    Pair,
    part_types,
    scalar_type,
)

_INSTRUCTIONS = {
    "addi": "add", "subi": "sub", "muli": "mul", "divsi": "sdiv", "remsi": "srem", "andi": "and",
    "ori": "or", "xori": "xor", "shli": "shl", "shrui": "lshr", "shrsi": "ashr",
    "addf": "fadd", "subf": "fsub", "mulf": "fmul", "divf": "fdiv", "remf": "frem",
}  # fmt: skip
# What LLVM can do itself on any target, with the operands that follow the first.
INTRINSICS = {
    "absf": ("fabs", ""), "absi": ("abs", "i1 false"), "ceil": ("ceil", ""),
    "copysign": ("copysign", ""), "ctlz": ("ctlz", "i1 false"), "ctpop": ("ctpop", ""),
    "cttz": ("cttz", "i1 false"), "floor": ("floor", ""), "fma": ("fma", ""),
    "fpowi": ("powi", ""), "ldexp": ("ldexp", ""), "round": ("round", ""), "sqrt": ("sqrt", ""),
    "trunc": ("trunc", ""),
}  # fmt: skip


def float_flags(writer: FunctionWriter, op: Op) -> str:
    return (_gpu_flags if writer.machine.may_contract_freely else _cpu_flags)(writer, op)


def _cpu_flags(writer: FunctionWriter, op: Op) -> str:
    """Only a reduction is LLVM's to reorder and fuse. `passes.rounding` has settled the rest."""
    is_free = getattr(op, "reassoc", False)
    may_fuse = writer.settings.fuse and (is_free or op.op_name == "arith.mulf")
    return "reassoc nsz " * is_free + "contract " * (may_fuse and op not in writer.parenthesized)


def _gpu_flags(writer: FunctionWriter, op: Op) -> str:
    """Fast math keeps infinities and NaNs, which the identities of reductions need."""
    settings = writer.settings
    is_fixed = op in writer.parenthesized
    flags = ["nsz", "arcp", "afn"] if settings.fast_math else []
    if getattr(op, "reassoc", False) or (settings.fast_math and not is_fixed):
        flags += ["reassoc"] if settings.fast_math else ["reassoc", "nsz"]
    if settings.contract and not (is_fixed and op.op_name == "arith.mulf"):
        flags.append("contract")
    return "".join(f"{flag} " for flag in flags)


def constant(writer: FunctionWriter, op: arith.Constant) -> str:
    if not isinstance(op.type, Float):
        return str(op.value) if op.type != I1 else "true" if op.value else "false"
    value = float(op.value)
    if op.type.bits == 32 and math.isfinite(value):
        try:
            (value,) = struct.unpack("f", struct.pack("f", value))
        except OverflowError:
            value = math.copysign(math.inf, value)
    return "0x" + struct.pack(">d", value).hex().upper()


def suffix(type: types.Type) -> str:
    return f"f{type.bits}" if isinstance(type, Float) else scalar_type(type)


def call_intrinsic(
    writer: FunctionWriter, name: str, values: list[Value], flags: str = "", extra: str = ""
) -> str:
    kinds = dict.fromkeys(suffix(value.type) for value in values)
    arguments = [*map(writer.typed, values), *filter(None, [extra])]
    result = scalar_type(values[0].type)
    callee = writer.module.declare(
        ".".join(["llvm", name, *kinds]), result, [argument.split()[0] for argument in arguments]
    )
    return writer.call(flags + result, callee, arguments)


def binary(writer: FunctionWriter, op: arith.Binary) -> str:
    name = op.mnemonic.removeprefix("arith.")
    if name in ("maxsi", "minsi"):
        # The optimizer makes the intrinsic of this, and sites compile much faster without it.
        left, right = writer.scalar(op.left), writer.scalar(op.right)
        wins = f"icmp s{'gt' if name == 'maxsi' else 'lt'} {writer.typed(op.left)}, {right}"
        return writer.select(writer.let(wins), scalar_type(op.type), left, right)
    if name in ("maxnumf", "minnumf"):
        return _extreme(writer, op, name[:3])
    flags = ""
    if isinstance(op.type, Float):
        flags = "" if op.exact else float_flags(writer, op)
    elif name in ("addi", "subi", "muli") and not (op.wraps or writer.settings.wrap_integers):
        flags = "nsw "
    return writer.let(
        f"{_INSTRUCTIONS[name]} {flags}{writer.typed(op.left)}, {writer.scalar(op.right)}"
    )


def _extreme(writer: FunctionWriter, op: arith.Binary, name: str) -> str:
    """Fortran leaves max of a NaN open. A reduction ignores NaNs, so that order cannot matter."""
    if writer.settings.fast_math:
        return call_intrinsic(writer, f"{name}num", [op.left, op.right], "nnan nsz ")
    if op.reassoc:
        return call_intrinsic(writer, f"{name}imumnum", [op.left, op.right], "nsz ")
    left, right = writer.scalar(op.left), writer.scalar(op.right)
    wins = writer.let(f"fcmp o{'gt' if name == 'max' else 'lt'} {writer.typed(op.left)}, {right}")
    return writer.select(wins, scalar_type(op.type), left, right)


def compare(writer: FunctionWriter, op: arith.Compare) -> str:
    predicate = op.predicate
    if isinstance(op.left.type, Float):
        how = f"fcmp {'u' if predicate == 'ne' else 'o'}{predicate}"
    else:
        how = f"icmp {'s' * (predicate in ('lt', 'le', 'gt', 'ge'))}{predicate}"
    return writer.let(f"{how} {writer.typed(op.left)}, {writer.scalar(op.right)}")


def select(writer: FunctionWriter, op: arith.Select) -> Emitted:
    condition = writer.scalar(op.condition)
    sides = zip(
        part_types(op.type), writer.parts(op.if_true), writer.parts(op.if_false), strict=True
    )
    return writer.assemble(op.type, (writer.select(condition, *side) for side in sides))


def convert(writer: FunctionWriter, op: fir.Convert) -> str:
    old, new = op.operand.type, op.type
    value, source, target = writer.scalar(op.operand), scalar_type(old), scalar_type(new)
    if source == target:
        return value
    if new == I64 and isinstance(old, types.Integer) and writer.machine.index_bits == 64:
        return writer.wide(op.operand)
    if new == I1:
        return writer.let(f"icmp ne {source} {value}, 0")
    if isinstance(old, Ref) or isinstance(new, Ref):
        how = "ptrtoint" if isinstance(old, Ref) else "inttoptr"
    elif isinstance(old, Float) and isinstance(new, Float):
        how = "fpext" if new.bits > old.bits else "fptrunc"
    elif isinstance(old, Float) or isinstance(new, Float):
        how = "fptosi" if isinstance(old, Float) else "uitofp" if old == I1 else "sitofp"
    elif int(target[1:]) < int(source[1:]):
        how = "trunc"
    else:
        how = "zext" if old == I1 or isinstance(old, Logical) else "sext"
    return writer.let(f"{how} {source} {value} to {target}")


def opaque(writer: FunctionWriter, type: str, value: str) -> str:
    if type not in ("i32", "i64", "float", "double"):
        return value
    return writer.let(
        f'call {type} asm "", "=r,0"({type} {value}) nounwind willreturn memory(none)'
    )


def portable_math(writer: FunctionWriter, op: arith.Math) -> str | None:
    """None for a function that the target's library must supply."""
    flags = float_flags(writer, op) if isinstance(op.type, Float) else ""
    name = op.mnemonic.partition(".")[2]
    if name == "negf":
        return writer.let(f"fneg {flags}{writer.typed(op.arguments[0])}")
    if name not in INTRINSICS:
        return None
    return call_intrinsic(writer, INTRINSICS[name][0], op.arguments, flags, INTRINSICS[name][1])


HANDLERS: dict[type[Op], Handler] = {
    arith.Binary: binary,
    arith.Bitcast: lambda w, op: w.let(f"bitcast {w.typed(op.operand)} to {scalar_type(op.type)}"),
    arith.Compare: compare,
    arith.ComplexPart: lambda writer, op: writer.parts(op.operand)[op.mnemonic == "complex.im"],
    arith.Constant: constant,
    arith.MakeComplex: lambda w, op: Pair(w.scalar(op.real), w.scalar(op.imaginary)),
    arith.Opaque: lambda w, op: opaque(w, scalar_type(op.type), w.scalar(op.operand)),
    arith.Select: select,
    fir.Convert: convert,
    fir.NoReassoc: lambda writer, op: writer.values[op.operand],
}
