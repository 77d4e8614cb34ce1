"""The fields of an op that keep `Value.uses` and `Region.owner` right, however they are changed.

The descriptors have no `__get__`, so reading a field stays a plain look-up in the op.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Protocol


class Used(Protocol):
    """A value: for each op, how many of its operands it is."""

    uses: dict[Any, int]


class Owned(Protocol):
    """A region."""

    owner: Any


def _add_uses(user: object, values: Iterable[Used]) -> None:
    for value in values:
        value.uses[user] = value.uses.get(user, 0) + 1


def _drop_uses(user: object, values: Iterable[Used]) -> None:
    for value in values:
        if others := value.uses.pop(user) - 1:
            value.uses[user] = others


def _tracked(method: str) -> Any:
    edit = getattr(list, method)

    def tracked(self: Operands, *arguments: Any) -> Any:
        before = self.copy()
        result = edit(self, *arguments)
        if self.user is not None:
            _add_uses(self.user, self)
            _drop_uses(self.user, before)
        return result

    return tracked


class Operands(list[Used]):
    """What a field of type `list[Value]` holds."""

    __slots__ = ("user",)
    user: object  # None once the field holds another list

    append, extend, insert = map(_tracked, ("append", "extend", "insert"))
    pop, remove, clear = map(_tracked, ("pop", "remove", "clear"))
    __setitem__, __delitem__ = map(_tracked, ("__setitem__", "__delitem__"))
    __iadd__, __imul__ = map(_tracked, ("__iadd__", "__imul__"))


class _Field:
    def __init__(self, name: str) -> None:
        self.name = name


class OperandField(_Field):
    def __set__(self, op: object, value: Used | None) -> None:
        fields = op.__dict__
        if (old := fields.get(self.name)) is not None:
            _drop_uses(op, (old,))
        if value is not None:
            value.uses[op] = value.uses.get(op, 0) + 1
        fields[self.name] = value


class OperandListField(_Field):
    """It takes a copy of the list that it is given, so no two ops share one."""

    def __set__(self, op: object, values: Iterable[Used]) -> None:
        fields = op.__dict__
        old = fields.get(self.name)
        if old is values:  # the end of `op.field += ...`
            return
        fields[self.name] = new = Operands(values)
        new.user = op
        if new:
            _add_uses(op, new)
        if old is not None:
            _drop_uses(op, old)
            old.user = None


class RegionField(_Field):
    def __set__(self, op: object, region: Owned) -> None:
        op.__dict__[self.name] = region
        region.owner = op
