"""Atomic accesses.

OpenACC orders nothing else by them. But a thread that sees a flag or a count also sees the data
stored before it, on x86-64 always and on a GPU after the writer's `threadfence`, and programs rely
on that. An Arm core could read the data early, so there they acquire and release.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from accfort.ir import types
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, arith, fir
from accfort.ir.types import Type
from accfort.targets.llvm import control, memory
from accfort.targets.llvm.writer import Emitted, FunctionWriter, Handler, scalar_type

_DIRECT = {
    "arith.addi": "add", "arith.subi": "sub", "arith.andi": "and", "arith.ori": "or",
    "arith.xori": "xor", "arith.maxsi": "max", "arith.minsi": "min",
    "arith.addf": "fadd", "arith.subf": "fsub",
}  # fmt: skip
_ORDERINGS: dict[type[Op], str] = {
    acc.AtomicCapture: "acq_rel",
    acc.AtomicRead: "acquire",
    acc.AtomicUpdate: "release",
    acc.AtomicWrite: "release",
}


def _word(writer: FunctionWriter, type: Type) -> str | None:
    """The integer type that holds the value, or None if it must be done under a lock."""
    size = writer.layout.size(type)
    is_aligned = (
        size == writer.layout.alignment(type) and not writer.layout.conventions.pack_derived
    )
    return f"i{8 * size}" if size <= 8 and is_aligned else None


@contextmanager
def _locked(writer: FunctionWriter, address: Value) -> Iterator[None]:
    """LLVM would move accesses to a `noalias` argument past calls that are not given it."""
    register = writer.machine.address_constraint
    fence = f'call void asm sideeffect "", "{register},~{{memory}}"({writer.typed(address)})'
    control.call_runtime(writer, "critical_begin", [], "void")
    writer.do(fence)
    yield
    writer.do(fence)
    control.call_runtime(writer, "critical_end", [], "void")


def _scope(writer: FunctionWriter) -> str:
    return f' syncscope("{scope}")' if (scope := writer.machine.atomic_scope) else ""


def _ordering(writer: FunctionWriter, op: Op) -> str:
    return _ORDERINGS[type(op)] if writer.machine.orders_atomics else "monotonic"


def _order(writer: FunctionWriter, ordering: str, type: Type) -> str:
    return f"{_scope(writer)} {ordering}, align {writer.layout.size(type)}"


def read(writer: FunctionWriter, op: acc.AtomicRead) -> Emitted:
    if _word(writer, op.type):
        type, order = scalar_type(op.type), _order(writer, _ordering(writer, op), op.type)
        return writer.let(f"load atomic {type}, {writer.typed(op.address)}{order}")
    with _locked(writer, op.address):
        return memory.load_value(writer, writer.scalar(op.address), op.type)


def write(writer: FunctionWriter, op: acc.AtomicWrite) -> None:
    type = op.value.type
    if _word(writer, type):
        operands = f"{writer.typed(op.value)}, {writer.typed(op.address)}"
        writer.do(f"store atomic {operands}{_order(writer, _ordering(writer, op), type)}")
        return
    with _locked(writer, op.address):
        memory.store_value(writer, writer.parts(op.value), writer.scalar(op.address), type)


def update(writer: FunctionWriter, op: acc.AtomicUpdate) -> Emitted | None:
    old, result = op.body.arguments[0], op.body.ops[-1]
    assert isinstance(result, fir.Result)
    new, address, word = result.value, writer.scalar(op.address), _word(writer, old.type)
    if word is None:
        with _locked(writer, op.address):
            writer.values[old] = memory.load_value(writer, address, old.type)
            writer.region(op.body)
            memory.store_value(writer, writer.parts(new), address, old.type)
    elif not _update_directly(writer, op, new):
        _compare_and_swap(writer, op, word, new)
    if isinstance(op, acc.AtomicCapture):
        return writer.values[new if op.after else old]
    return None


def _update_directly(writer: FunctionWriter, op: acc.AtomicUpdate, new: Value) -> bool:
    old = op.body.arguments[0]
    if not isinstance(new, arith.Binary) or new.mnemonic not in _DIRECT:
        return False
    is_commuted = new.right is old and "sub" not in new.mnemonic
    other = new.left if is_commuted else new.right
    is_known = isinstance(other, arith.Constant) or not op.body.contains(other)
    if not (is_known and (is_commuted or new.left is old)):
        return False
    if isinstance(other, arith.Constant):
        writer.values[other] = writer.handlers[arith.Constant](writer, other) or ""
    writer.values[old] = writer.let(
        f"atomicrmw {_DIRECT[new.mnemonic]} {writer.typed(op.address)}, {writer.typed(other)}"
        f"{_order(writer, _ordering(writer, op), old.type)}"
    )
    writer.region(op.body)
    return True


def _compare_and_swap(writer: FunctionWriter, op: acc.AtomicUpdate, word: str, new: Value) -> None:
    old, address = op.body.arguments[0], writer.typed(op.address)
    is_float = isinstance(old.type, types.Float)
    first = writer.let(f"load atomic {word}, {address}{_order(writer, 'monotonic', old.type)}")
    before, seen = writer.block, writer.fresh()
    again, latch, done = (writer.fresh(name) for name in ("again", "swap", "swapped"))
    writer.continue_at(again)
    bits = writer.let(f"phi {word} [{first}, %{before}], [{seen}, %{latch}]")
    value_type = scalar_type(old.type)
    writer.values[old] = writer.let(f"bitcast {word} {bits} to {value_type}") if is_float else bits
    writer.region(op.body)
    writer.continue_at(latch)
    wanted = (
        writer.let(f"bitcast {writer.typed(new)} to {word}") if is_float else writer.scalar(new)
    )
    operands = f"{address}, {word} {bits}, {word} {wanted}"
    outcome = writer.let(
        f"cmpxchg weak {operands}{_scope(writer)} {_ordering(writer, op)} monotonic"
    )
    writer.do(f"{seen} = extractvalue {{{word}, i1}} {outcome}, 0")
    is_done = writer.let(f"extractvalue {{{word}, i1}} {outcome}, 1")
    writer.do(f"br i1 {is_done}, label %{done}, label %{again}")
    writer.start(done)


HANDLERS: dict[type[Op], Handler] = {
    acc.AtomicCapture: update,
    acc.AtomicRead: read,
    acc.AtomicUpdate: update,
    acc.AtomicWrite: write,
}
