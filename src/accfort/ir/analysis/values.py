"""Value numbering: which values are computed in the same way, and so are equal."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from accfort.ir.core import Op, Value
from accfort.ir.dialects import arith, fir


class Numbering:
    """`source(load)` gives the value that the load must read, if that is known. It gives the load
    itself if all loads of that address read the same, and otherwise None.
    """

    def __init__(self, source: Callable[[fir.Load], Value | None]) -> None:
        self._source = source
        self._numbers: dict[Value, int] = {}
        self.expressions: dict[Hashable, int] = {}

    def of(self, value: Value) -> int:
        if value not in self._numbers:
            self._numbers[value] = self._new(value)
        return self._numbers[value]

    def _new(self, value: Value) -> int:
        source = self._source(value) if isinstance(value, fir.Load) else None
        if source is not None and source is not value:
            return self.of(source)
        key: Hashable = value
        if isinstance(value, arith.Constant):
            key = repr(value.value), value.type
        elif isinstance(value, Op) and (source or value.PURE):
            if not isinstance(value, fir.Variable):
                details = tuple(
                    getattr(value, f.name) for f in value.FIELDS if "Value" not in f.kind
                )
                key = value.op_name, value.type, details, tuple(map(self.of, value.operands()))
        return self.expressions.setdefault(key, len(self.expressions))
