"""Which scalars are read before they are assigned."""

from __future__ import annotations

from collections.abc import Iterable

from accfort.ir.analysis import loops, memory
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import Ref, is_pointer_storage, is_simple


def is_scalar_variable(value: Value) -> bool:
    """Whether one store replaces all of the variable: a plain scalar, or a pointer."""
    if not isinstance(value.type, Ref) or (isinstance(value, fir.Alloca) and value.count):
        return False
    return is_simple(value.type.target) or is_pointer_storage(value.type)


class Liveness:
    """Backward data flow over a region, with a bit for each scalar variable.

    Leaving the region, at its end or by a goto, reads the variables `at_exit`. A variable is also
    read under any other name that it may have. No value passes from one iteration of an independent
    loop to the next (OpenACC 2.9.6).
    """

    def __init__(
        self, region: Region, variables: Iterable[Value], at_exit: Iterable[Value] = ()
    ) -> None:
        self._bits = {
            variable: 1 << index for index, variable in enumerate(dict.fromkeys(variables))
        }
        self._index = memory.PlaceIndex(
            (place, bit)
            for variable, bit in self._bits.items()
            for place in memory.places(variable, shallow=True)
        )
        self._transfers: dict[Op, tuple[int, int]] = {}
        self._exit = sum(self._bits.get(variable, 0) for variable in set(at_exit))
        self._inner_labels = {label.name for label in region.all(fir.Label)}
        self._joins: dict[Op | str, int] = {}  # at each loop's head, and each label
        self._after: dict[Op, int] = {}
        self._entry = 0
        while self._bits:
            before = dict(self._joins)
            self._entry = self._region(region, self._exit)
            if self._joins == before:
                break

    def at_entry(self, variable: Value) -> bool:
        return bool(self._entry & self._bits[variable])

    def after(self, loop: acc.Loop, variable: Value) -> bool:
        return bool(self._after[loop] & self._bits[variable])

    def _region(self, region: Region, live: int) -> int:
        for op in reversed(region.ops):
            if not op.PURE:
                live = self._op(op, live)
        return live

    def _op(self, op: Op, live: int) -> int:
        match op:
            case fir.Label():
                self._joins[op.name] = self._joins.get(op.name, 0) | live
                return live
            case fir.Goto():
                return (
                    self._joins.get(op.label, 0) if op.label in self._inner_labels else self._exit
                )
            case fir.If():
                return self._region(op.then, live) | self._region(op.otherwise, live)
            case fir.DoLoop() | fir.Forever() | acc.Loop():
                self._after[op] = live
                is_independent = isinstance(op, acc.Loop) and op.mode == "independent"
                again = 0 if is_independent else self._joins.get(op, 0)
                self._joins[op] = self._region(op.body, live | again)
                is_entered = isinstance(op, fir.DoLoop) and loops.constant_trips(op)
                return self._joins[op] | (0 if is_entered else live)
        for region in op.regions():
            is_entered = isinstance(op, fir.Scope)
            live = self._region(region, live) | (0 if is_entered else live)
        if op not in self._transfers:
            self._transfers[op] = self._transfer(op)
        killed, read = self._transfers[op]
        return live & ~killed | read

    def _transfer(self, op: Op) -> tuple[int, int]:
        """The variables that the op makes anew or replaces, and those that it may read."""
        killed = self._bits.get(op, 0) if isinstance(op, acc.Replica) else 0
        read = 0
        for access in memory.accesses_of(op):
            if not access.reads:
                killed |= self._bits.get(access.address, 0)
                continue
            for bit in self._index.near(access.places()):
                read |= bit
        return killed, read
