"""Recomputes a value earlier than where it stands, if it does not depend on the place."""

from __future__ import annotations

from collections.abc import Callable

from accfort.ir.analysis.memory import is_speculatable
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Value


class Hoister:
    """`available` gives what stands for a value at the builder's place, if anything does."""

    def __init__(
        self,
        builder: Builder,
        available: Callable[[Value], Value | None],
        refused: tuple[type[Op], ...] = (),
    ) -> None:
        self.refused = refused  # pure ops that mean nothing at that place
        self.builder = builder
        self.available = available
        self.copies: dict[Value, Value] = {}
        self.failed: set[Value] = set()

    def hoist(self, value: Value) -> Value | None:
        if value not in self.copies and value not in self.failed:
            if (known := self.available(value)) is not None:
                self.copies[value] = known
            elif (
                is_speculatable(value)
                and isinstance(value, Op)
                and not isinstance(value, self.refused)
                and self.hoist_all(value.operands())
            ):
                self.builder.move(value.clone(self.copies))
            else:
                self.failed.add(value)
        return self.copies.get(value)

    def hoist_all(self, values: list[Value]) -> bool:
        return all(self.hoist(value) is not None for value in values)
