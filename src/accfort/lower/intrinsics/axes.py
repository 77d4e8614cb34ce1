"""The `dim` of an intrinsic. If it is a constant, as it nearly always is, all here folds away."""

from __future__ import annotations

from collections.abc import Sequence

from accfort.fortran.semantics.expressions import Expr
from accfort.ir.core import Value
from accfort.lower.expressions import conformance, operands
from accfort.lower.frame import Frame


class Axis:
    def __init__(self, frame: Frame, dim: Expr | None, rank: int) -> None:
        builder = frame.builder
        self.frame = frame
        self.position = builder.constant(0)
        if dim is not None and rank > 1:
            self.position = builder.minus(frame.index(dim), 1)
            if conformance.is_checked(frame):
                frame.fail_unless(
                    builder.compare("ult", self.position, rank),
                    f"'dim' is {{}}, which is outside its bounds, 1 to {rank}",
                    builder.plus(self.position, 1),
                )

    def _pick(self, predicate: str, position: int, one: Value, other: Value) -> Value:
        builder = self.frame.builder
        return builder.select(builder.compare(predicate, position, self.position), one, other)

    def of(self, values: Sequence[Value]) -> Value:
        return operands.chosen(self.frame.builder, values, self.position)

    def removed(self, values: Sequence[Value]) -> list[Value]:
        return [self._pick("lt", i, values[i], values[i + 1]) for i in range(len(values) - 1)]

    def replaced(self, values: Sequence[Value], new: Value) -> list[Value]:
        return [self._pick("eq", i, new, value) for i, value in enumerate(values)]

    def inserted(self, values: Sequence[Value], new: Value) -> list[Value]:
        pairs = enumerate(zip([*values, new], [new, *values], strict=True))
        return self.replaced([self._pick("lt", i, *pair) for i, pair in pairs], new)
