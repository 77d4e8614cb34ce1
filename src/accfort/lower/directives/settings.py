"""The clauses that name no variable: queues, sizes, schedules and conditions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from accfort.fortran.semantics.constants import integer_value
from accfort.fortran.statements.tree import Argument, Clause
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc
from accfort.ir.types import TOKEN
from accfort.lower.frame import Frame

LOOP_CLAUSES = ("gang", "worker", "vector", "seq", "independent", "auto", "collapse", "tile")

# Each gives the fields of the op that its clause sets.
_Setter = Callable[[Frame, Clause], dict[str, Any]]


def _value(frame: Frame, argument: Argument) -> Value:
    if argument.value is None:
        return frame.builder.constant(acc.ANY)
    return frame.scalar(argument.value)


def _values(frame: Frame, clause: Clause) -> list[Value]:
    return [_value(frame, argument) for argument in clause.arguments]


def _single(field: str) -> _Setter:
    """With no argument, `async` and `self` are marks."""
    return lambda frame, clause: (
        {field: _values(frame, clause)[0]} if clause.arguments else {f"{clause.name}_only": True}
    )


def _mark(frame: Frame, clause: Clause) -> dict[str, Any]:
    return {clause.name: True}


def _wait(frame: Frame, clause: Clause) -> dict[str, Any]:
    devices = [_value(frame, a) for a in clause.arguments if a.keyword == "devnum"]
    queues = [_value(frame, a) for a in clause.arguments if a.keyword != "devnum"]
    return {"wait": queues, "wait_only": not queues, "wait_devnum": next(iter(devices), None)}


def _level(frame: Frame, clause: Clause) -> dict[str, Any]:
    fields: dict[str, Any] = {clause.name: True}
    for argument in clause.arguments:
        if argument.keyword == "dim":
            fields["gang_dim"] = integer_value(argument.value)
        else:
            part = "static" if argument.keyword == "static" else "num"
            fields[f"{clause.name}_{part}"] = _value(frame, argument)
    return fields


def device_types(words: Sequence[str]) -> tuple[str, ...]:
    return tuple("any" if word == "*" else word.lower() for word in words)


_SETTERS: dict[str, _Setter] = {
    **{name: _single(f"{name}_") for name in ("if", "self", "async")},
    **{n: _single(n) for n in ("num_workers", "vector_length", "device_num", "default_async")},
    **{n: lambda f, c: {c.name: _values(f, c)} for n in ("num_gangs", "tile")},
    **dict.fromkeys(("finalize", "if_present"), _mark),
    **dict.fromkeys(("gang", "worker", "vector"), _level),
    **dict.fromkeys(("seq", "independent", "auto"), lambda _, clause: {"mode": clause.name}),
    "collapse": lambda _, clause: {
        "collapse": integer_value(clause.arguments[0].value),
        "force": "force" in clause.modifiers,
    },
    "default": lambda _, clause: {"default": clause.words[0]},
    "wait": _wait,
}


def apply(frame: Frame, op: Op, clauses: Sequence[Clause]) -> None:
    groups: dict[tuple[str, ...], Op] = {(): op}
    for clause in clauses:
        if clause.name == "device_type":
            if isinstance(op, acc.DeviceControl):
                op.device_type = device_types(clause.words)
            continue
        names = device_types(clause.device_types)
        holder = groups.setdefault(names, acc.DeviceClauses(device_type=names, type=TOKEN))
        for field, value in _SETTERS[clause.name](frame, clause).items():
            if field.startswith("wait"):  # the clause may be repeated
                earlier = getattr(holder, field)
                value = earlier + value if field == "wait" else value or earlier
            setattr(holder, field, value)
    if isinstance(op, acc.Tunable):
        op.device_clauses = [frame.builder.add(group) for names, group in groups.items() if names]
