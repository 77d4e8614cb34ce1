"""The directives of host code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from accfort.diagnostics import Location
from accfort.fortran.semantics.designators import parts_of
from accfort.fortran.semantics.expressions import ArrayRef, Expr, VariableRef
from accfort.fortran.semantics.shapes import whole_variable
from accfort.fortran.semantics.symbols import Variable
from accfort.fortran.statements import tree
from accfort.fortran.statements.tree import Clause, Construct
from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, cuf, fir
from accfort.ir.types import Box, shaped
from accfort.lower import variables, walking
from accfort.lower.cuda import kernel_loops, launches
from accfort.lower.directives import clauses, loops, settings
from accfort.lower.directives.clauses import DataClause
from accfort.lower.file import File
from accfort.lower.frame import Names, used
from accfort.lower.host_frame import HostFrame, check_has_rank, guard_of
from accfort.lower.statements import statements
from accfort.lower.types import unsupported

_COMPUTE: dict[str, type[acc.Compute]] = {
    "parallel": acc.Parallel,
    "serial": acc.Serial,
    "kernels": acc.Kernels,
}
_STANDALONE: dict[str, tuple[type[acc.Directive], Mapping[str, DataClause]]] = {
    "enter data": (acc.EnterData, clauses.ENTER_CLAUSES),
    "exit data": (acc.ExitData, clauses.EXIT_CLAUSES),
    "update": (acc.Update, clauses.UPDATE_CLAUSES),
    "wait": (acc.Wait, {}),
    "init": (acc.Init, {}),
    "shutdown": (acc.Shutdown, {}),
    "set": (acc.Set, {}),
}
_REPLICATING = ("private", "firstprivate", "reduction")
_CLAUSE_WORDS = {"self": "update_self", "device": "update_device"}


@dataclass(frozen=True)
class Surroundings:
    """What the enclosing constructs of host code have done."""

    parts: tuple[Expr, ...] = ()  # the components that data constructs name
    on_device: frozenset[Variable] = frozenset()
    parts_on_device: tuple[Expr, ...] = ()  # the components that `host_data` names


def lower_skeleton(
    file: File, body: Sequence[tree.Statement], region: Region, around: Surroundings
) -> None:
    for statement in body:
        builder = Builder(region, statement.location)
        if isinstance(statement, tree.HostCode):
            builder.add(fir.HostCode(statement.first, statement.last))
            continue
        assert isinstance(statement, Construct)
        frame = HostFrame(file, statement.directive, around.on_device, around.parts_on_device)
        name = statement.directive.name
        if name.split()[0] in _COMPUTE:
            _compute(frame, statement, around)
        elif name == "kernel do":
            loop, op = kernel_loops.as_parallel_loop(frame, statement)
            _compute(frame, loop, around, op)
            kernel_loops.check_arrays(frame, op)
        elif name == "launch":
            launches.configure(frame, statement)
        elif name == "data":
            _data(frame, statement, around)
        elif name == "host_data":
            _host_data(frame, statement, around)
        elif name in _STANDALONE:
            _standalone(frame, statement)
        else:  # a loop or atomic of a routine's host version, which one thread runs
            builder.add(fir.HostCode(statement.first, statement.last))
        builder.move(*frame.ops())


class Entries:
    """The entry ops of a directive's data clauses, and the exit ops that they will need."""

    def __init__(self, frame: HostFrame, op: acc.Directive) -> None:
        self.frame, self.op = frame, op
        self.wholes: list[tuple[Expr, acc.Entry]] = []
        self.exits: list[tuple[type[acc.Exit], acc.Entry]] = []

    def add(self, clause: Clause, rule: DataClause, designator: Expr) -> acc.Entry:
        item = clauses.object_of(self.frame, designator)
        word = _CLAUSE_WORDS.get(clause.name, clause.name)
        if word == "deviceptr" and item.whole in self.frame.parts_on_device:
            # The site reaches a component through its parent, and so finds the host's address.
            word, rule = "no_create", clauses.DATA_CLAUSES["no_create"]
        entry = self.frame.builder.add(clauses.entry_op(rule.entry, word, item, clause.modifiers))
        entry.var_ptr_ptr = clauses.attach_point(item)
        self.op.data_operands.append(entry)
        self.wholes.append((item.whole, entry))
        if rule.exit is not None:
            self.exits.append((rule.exit, entry))
        return entry

    def add_all(self, listed: Sequence[Clause], table: Mapping[str, DataClause]) -> None:
        for clause in listed:
            for designator in clauses.designators_of(clause):
                self.add(clause, table[clause.name], designator)

    def leave(self, location: Location) -> None:
        for kind, entry in self.exits:
            self.frame.builder.add(clauses.exit_op(kind, entry, location))


def _start(
    frame: HostFrame, op: acc.Directive, listed: Sequence[Clause], table: Mapping[str, DataClause]
) -> Entries:
    is_data = [
        c.name in table and not c.arguments and (c.name != "self" or isinstance(op, acc.Update))
        for c in listed
    ]
    settings.apply(frame, op, [c for c, data in zip(listed, is_data, strict=True) if not data])
    entries = Entries(frame, op)
    entries.add_all([c for c, data in zip(listed, is_data, strict=True) if data], table)
    return entries


def _standalone(frame: HostFrame, construct: Construct) -> None:
    directive = construct.directive
    kind, table = _STANDALONE[directive.name]
    op = kind(source=(construct.first,), location=directive.location)
    entries = _start(frame, op, directive.clauses, table)
    for _, entry in entries.wholes:
        entry.unstructured = True
    if isinstance(op, acc.Wait) and not op.wait:
        op.wait_only = True
    frame.builder.add(op)
    entries.leave(directive.location)


def _data(frame: HostFrame, construct: Construct, around: Surroundings) -> None:
    directive = construct.directive
    span = (construct.first, construct.last)
    op = acc.Data(source=span, end=construct.end_location, location=directive.location)
    op.returns = tuple(construct.returns)
    entries = _start(frame, op, directive.clauses, clauses.DATA_CLAUSES)
    frame.builder.add(op)
    parts = (w for w, entry in entries.wholes if _is_mapped_separately(w, entry))
    lower_skeleton(
        frame.file, construct.body, op.body, replace(around, parts=(*around.parts, *parts))
    )
    entries.leave(construct.end_location)


def _is_mapped_separately(whole: Expr, entry: acc.Entry) -> bool:
    """Whether a component's data can be found without its parent, which may not be present."""
    is_spread = any(isinstance(part, ArrayRef) and part.rank for part in parts_of(whole))
    is_part = not isinstance(whole, VariableRef) and not is_spread
    return is_part and not isinstance(entry, acc.Attach) and bool(whole_variable(whole))


def _host_data(frame: HostFrame, construct: Construct, around: Surroundings) -> None:
    directive, builder = construct.directive, frame.builder
    op = acc.HostData(source=(construct.first, construct.last), location=directive.location)
    settings.apply(frame, op, [c for c in directive.clauses if c.name != "use_device"])
    named: dict[Expr, Expr] = {}
    for clause in directive.clauses:
        named |= {clauses.whole_of(d): d for d in clauses.designators_of(clause)}
    for whole, designator in named.items():
        variable = whole_variable(whole)
        if variable is None or whole.type.polymorphic or whole.type.deferred_length:
            raise unsupported(
                whole.location, f"'use_device' of '{whole.text}'", "point a plain pointer at it"
            )
        check_has_rank(whole)
        view = frame.types.view(variable)
        type = Box(
            shaped((None,) * variable.rank, frame.types.element(whole.type)),
            contiguous=view.contiguous,
        )
        host_variable = fir.HostVariable(
            guard=guard_of(variable), type=type, type_name=frame.type_name(whole)
        )
        variables.describe_part(frame.file, host_variable, whole)
        builder.add(host_variable)
        bounds = (
            clauses.bounds_of(frame, designator, host_variable)
            if isinstance(designator, ArrayRef)
            else []
        )
        item = clauses.Object(
            whole, host_variable, bounds, designator.text.string, designator.location
        )
        op.data_operands.append(
            builder.add(clauses.entry_op(acc.UseDevice, "use_device", item, ()))
        )
    builder.add(op)
    rebound = {whole.variable for whole in named if isinstance(whole, VariableRef)}
    parts = (*around.parts_on_device, *(w for w in named if not isinstance(w, VariableRef)))
    inside = replace(around, on_device=around.on_device | rebound, parts_on_device=parts)
    lower_skeleton(frame.file, construct.body, op.body, inside)


def _compute(
    frame: HostFrame, construct: Construct, around: Surroundings, op: acc.Compute | None = None
) -> None:
    directive, builder = construct.directive, frame.builder
    name, _, loop = directive.name.partition(" ")
    op = op or _COMPUTE[name]()
    op.source, op.combined = (construct.first, construct.last), bool(loop)
    op.end, op.location = construct.end_location, directive.location
    if frame.scope.dialect.cuda:
        parts = kernel_loops.device_components(frame, construct.body)
        around = replace(around, parts=(*around.parts, *parts))
    others = [c for c in directive.clauses if c.name not in (*_REPLICATING, *settings.LOOP_CLAUSES)]
    entries = _start(frame, op, others, clauses.DATA_CLAUSES)
    listed = (c for c in directive.clauses if c.name == "firstprivate")
    named = (designator for clause in listed for designator in clauses.designators_of(clause))
    pointers = [pointer for pointer in named if clauses.is_repointed(pointer, construct.body)]
    for pointer in pointers:
        if all(whole != pointer for whole, _ in entries.wholes):
            copy = Clause("copy", pointer.location)
            entries.add(copy, clauses.DATA_CLAUSES["copy"], pointer).implicit = True
    mapped = _mapped_names(frame, construct, entries, around)

    def copies(*names: str) -> list[clauses.Replicated]:
        listed = [clause for clause in directive.clauses if clause.name in names]
        found = clauses.replicated(frame, listed, construct.body)
        for stands_for, replica in found:
            if isinstance(replica, acc.Reduction):
                given = (entry for whole, entry in entries.wholes if whole == stands_for)
                replica.var_ptr = next(
                    (e for e in given if not isinstance(e, acc.Attach)), replica.var_ptr
                )
        return found

    ready = copies("reduction") if loop else None
    replicas = copies("firstprivate") if loop else copies(*_REPLICATING)
    with frame.using(mapped):
        names = clauses.attach(frame, op, replicas)
    if isinstance(op, cuf.Kernel):
        names = replace(names, values=kernel_loops.host_elements(frame, construct))
    builder.add(op)
    frame.construct, frame.is_sequential, frame.body = name, name == "serial", construct.body
    with builder.inside(op.body), frame.using(mapped), frame.on_host(False):
        with (
            clauses.within(frame, names, replicas, construct.body),
            frame.using(clauses.private_pointers(frame, pointers)),
        ):
            if ready is None:
                statements.lower_all(frame, construct.body)
            else:
                loops.directed(frame, construct, ready)
    statements.check_branches(op.body)
    entries.leave(construct.end_location)


def _mapped_names(
    frame: HostFrame, construct: Construct, entries: Entries, around: Surroundings
) -> Names:
    """In the region, what a data clause names means its device copy.

    A component does so only while it is the same object all through the region.
    """
    mappings = [
        (whole, entry) for whole, entry in entries.wholes if not isinstance(entry, acc.Attach)
    ]
    parts = {whole: cache(partial(_visible_part, frame, whole)) for whole in around.parts}
    for whole, entry in mappings:
        if _is_mapped_separately(whole, entry):
            parts[whole] = cache(partial(_itself, entry))
    if parts:
        changed = walking.assigned_variables(construct.body)
        repointed = walking.assigned_pointers(construct.body)
        for whole in list(parts):
            path = parts_of(whole)
            subscripts = tuple(part.subscripts for part in path if isinstance(part, ArrayRef))
            if not changed.isdisjoint(used(subscripts)) or not repointed.isdisjoint(path):
                del parts[whole]
    return Names(
        {w.variable: entry for w, entry in mappings if isinstance(w, VariableRef)}, parts=parts
    )


def _itself(value: Value) -> Value:
    return value


def _visible_part(frame: HostFrame, whole: Expr) -> Value:
    with frame.early(frame.prologue), frame.on_host(True):
        return clauses.address_of(frame, whole)
