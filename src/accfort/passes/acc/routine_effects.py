"""Narrows what a call is taken to do, where this file has the callee's body.

    fir.call @f arguments(%x, %y) writes(0,1)

becomes `writes(1) defines(1) pure seen` if @f only reads its first argument, assigns its second
before reading it, and touches nothing else. Old codes state no intents, and without this their
scalars would all look shared and their loops dependent. The call also learns what the callee reads
and changes besides its arguments: globals, and the targets of pointers.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from accfort.ir.analysis import memory
from accfort.ir.analysis.constructs import variable_of
from accfort.ir.analysis.dependence import prints_or_stops
from accfort.ir.analysis.liveness import Liveness, is_scalar_variable
from accfort.ir.core import Argument, Unnamed, Value
from accfort.ir.dialects import acc, fir
from accfort.passes.context import PassContext
from accfort.passes.rewriting.bodies import stored_ops

_WORDS = {area: word for word, area in fir.AREAS.items()}


class _Effects(NamedTuple):
    writes: set[int]
    defines: set[int]
    reads_first: set[int]
    pure: bool
    reads: set[str]
    changes: set[str]


def run(module: fir.Module, context: PassContext) -> None:
    bodies = {f.name: f for f in fir.functions(module, "routine") if f.body.ops}
    known: dict[str, _Effects | None] = {}

    @cache
    def stored_effects(name: str) -> _Effects | None:
        stored = (op for op in stored_ops(name, context) if isinstance(op, fir.Function))
        return next(map(_effects, stored), None)

    def narrow(function: fir.Function) -> None:
        for call in function.body.all(fir.Call):
            if call.callee in bodies and call.callee not in known:
                known[call.callee] = None  # a recursive call keeps what its interface says
                narrow(bodies[call.callee])
                known[call.callee] = _effects(bodies[call.callee])
            if effects := known.get(call.callee):
                call.writes = tuple(i for i in call.writes if i in effects.writes)
                defined = {*call.defines, *effects.defines}
                call.defines = tuple(i for i in call.writes if i in defined)
                call.updates = tuple(i for i in call.writes if i in effects.reads_first - defined)
                call.pure, call.seen = call.pure or effects.pure, True
                call.reads = tuple(sorted(effects.reads))
                call.changes = tuple(sorted(effects.changes))
            elif call.callee not in bodies and _may_carry_scalar(call):
                # A library may change without its callers, so its body is a guide and no proof.
                if effects := stored_effects(call.callee):
                    updated = effects.writes & effects.reads_first
                    call.updates = tuple(i for i in call.writes if i in updated)

    for function in fir.functions(module, "host", "routine"):
        narrow(function)


def _may_carry_scalar(call: fir.Call) -> bool:
    changed = (call.arguments[i] for i in call.writes if i not in call.defines)
    is_in_loop = any(isinstance(op, acc.Loop) for op in call.ancestors())
    return is_in_loop and any(is_scalar_variable(a) and variable_of(a) for a in changed)


def _effects(function: fir.Function) -> _Effects:
    positions: dict[Value, int] = {a: index for index, a in enumerate(function.body.arguments)}
    writes: set[int] = set()
    reads: set[str] = set()
    changes: set[str] = set()
    for access in memory.accesses(function.body):
        for reached in (item for place in access.places() for item in _outside(place)):
            if isinstance(reached, str):
                (changes if access.writes else reads).add(reached)
            elif access.writes:
                writes.add(positions[reached])
    scalars = {
        op: positions[op.memory]
        for op in function.body.all(fir.Declare)
        if op.memory in positions and is_scalar_variable(op)
    }
    through, inside = (
        Liveness(function.body, scalars, at_exit=scalars),
        Liveness(function.body, scalars),
    )
    ops = function.body.walk()
    is_silent = not any(
        prints_or_stops(op) or (isinstance(op, fir.Call) and not op.pure) for op in ops
    )
    return _Effects(
        writes,
        {position for scalar, position in scalars.items() if not through.at_entry(scalar)},
        {position for scalar, position in scalars.items() if inside.at_entry(scalar)},
        is_silent and changes <= {"*", "shared"},
        reads,
        changes,
    )


def _outside(place: memory.Place) -> Iterator[Value | str]:
    """The arguments and the areas by which a caller knows the place."""
    root = place.root
    variable = variable_of(root)
    if isinstance(root, Unnamed):
        yield root.variable or _WORDS[root]
    elif place.behind_pointer:
        yield "*"
        if isinstance(root, fir.Declare):
            yield from (held for held in _outside(memory.Place(root)) if isinstance(held, Argument))
    elif place.is_private or (isinstance(root, fir.AddressOf) and root.constant):
        return
    elif isinstance(root, Argument):
        yield root
    elif isinstance(root, fir.AddressOf):
        yield from (root.name, "*")  # a saved variable, which may be a target
    elif isinstance(variable, fir.Declare) and variable.storage:
        below = memory.places(variable.memory, shallow=True)
        if isinstance(below[0].root, fir.AddressOf) and variable.declared:
            yield from [variable.storage[0], *["*"] * variable.target]
        else:
            yield from (item for underlying in below for item in _outside(underlying))
    else:
        yield "shared"
