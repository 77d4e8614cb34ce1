"""Computes only the chosen side of `merge(1/x, 0., x /= 0)`, or of `x /= 0 .and. 1/x > 2`."""

from __future__ import annotations

from collections.abc import Mapping

from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.types import I1, Complex, Float
from accfort.targets.llvm.writer import Emitted, FunctionWriter, Handler, part_types

EXPRESSIONS = (
    arith.Binary,
    arith.Compare,
    arith.ComplexPart,
    arith.MakeComplex,
    arith.Math,
    arith.Select,
    fir.Convert,
    fir.NoReassoc,
)

Arm = tuple[Op, Value]  # a choice, and the operand that it needs on only one side


def computes(op: Op) -> bool:
    return isinstance(op, EXPRESSIONS) and any(
        isinstance(value.type, Float | Complex) for value in (op, *op.operands())
    )


class Choices:
    def __init__(self, handlers: Mapping[type[Op], Handler], body: Region) -> None:
        self.handlers = handlers
        self.arms: dict[Arm, list[Op]] = {}  # the ops that only it needs, last first
        self.paths: dict[Op, list[Arm]] = {}  # for each of those, the arms around it
        for op in reversed(body.walk()):
            users = op.users() if computes(op) else []
            if users and all(user.parent is op.parent for user in users):
                paths = (self.paths.get(user, []) + _arm(user, op) for user in users)
                shared = [arms[0] for arms in zip(*paths, strict=False) if len(set(arms)) == 1]
                if shared:
                    self.paths[op] = shared
                    self.arms.setdefault(shared[-1], []).append(op)

    def write_unless_deferred(self, writer: FunctionWriter, op: Op) -> Emitted | None:
        return None if op in self.paths else self.write(writer, op)

    def write(self, writer: FunctionWriter, op: Op) -> Emitted | None:
        sides = _sides(op)
        if sides is None or not any((op, side) in self.arms for side in sides[1:]):
            return self.handlers[type(op)](writer, op)
        blocks, end = [writer.fresh("chosen") for _ in range(2)], writer.fresh("merged")
        writer.do(f"br i1 {writer.scalar(sides[0])}, label %{blocks[0]}, label %{blocks[1]}")
        incoming = []
        for block, side in zip(blocks, sides[1:], strict=True):
            writer.start(block)
            for inner in reversed(self.arms.get((op, side), [])):
                value = self.write(writer, inner)
                assert value is not None
                writer.values[inner] = value
            incoming.append([f"[{part}, %{writer.block}]" for part in writer.parts(side)])
            writer.do(f"br label %{end}")
        writer.start(end)
        joined = zip(part_types(op.type), *incoming, strict=True)
        return writer.assemble(op.type, (writer.let(f"phi {t} {a}, {b}") for t, a, b in joined))


def _sides(op: Op) -> tuple[Value, Value, Value] | None:
    """The condition of a choice, and its values if that is true and false."""
    if isinstance(op, arith.Select):
        return op.condition, op.if_true, op.if_false
    if isinstance(op, arith.Binary) and op.type == I1 and op.mnemonic == "arith.andi":
        return op.left, op.right, op.left
    if isinstance(op, arith.Binary) and op.type == I1 and op.mnemonic == "arith.ori":
        return op.left, op.left, op.right
    return None


def _arm(user: Op, operand: Value) -> list[Arm]:
    sides = _sides(user)
    is_one_side = sides is not None and sides[0] is not operand and sides.count(operand) == 1
    return [(user, operand)] * is_one_side
