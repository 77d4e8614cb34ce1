"""The clauses that name variables: their objects, entry and exit ops, and private copies."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import NamedTuple

from accfort.diagnostics import CompileError, Location
from accfort.fortran.semantics import expressions as syntax
from accfort.fortran.semantics.designators import parts_of
from accfort.fortran.semantics.expressions import Expr, Triplet, VariableRef
from accfort.fortran.semantics.shapes import declared_extents, whole_variable
from accfort.fortran.semantics.symbols import Attribute, Variable
from accfort.fortran.statements import tree
from accfort.fortran.statements.tree import Clause, Directive
from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import TOKEN
from accfort.lower import variables, walking
from accfort.lower.directives import private_members
from accfort.lower.expressions import designators, operands, signatures, stores
from accfort.lower.frame import Frame, Names, used
from accfort.lower.types import unsupported


class DataClause(NamedTuple):
    entry: type[acc.Entry]
    exit: type[acc.Exit] | None = None


DATA_CLAUSES = {
    "copy": DataClause(acc.Copyin, acc.Copyout),
    "copyin": DataClause(acc.Copyin, acc.Delete),
    "copyout": DataClause(acc.Create, acc.Copyout),
    "create": DataClause(acc.Create, acc.Delete),
    "present": DataClause(acc.Present, acc.Delete),
    "no_create": DataClause(acc.NoCreate, acc.Delete),
    "deviceptr": DataClause(acc.DevicePtr),
    "attach": DataClause(acc.Attach, acc.Detach),
    "device_resident": DataClause(acc.DeviceResident, acc.Delete),
}
ENTER_CLAUSES = {
    name: DataClause(DATA_CLAUSES[name].entry) for name in ("copyin", "create", "attach")
}
EXIT_CLAUSES = {
    "copyout": DataClause(acc.GetDevicePtr, acc.Copyout),
    "delete": DataClause(acc.GetDevicePtr, acc.Delete),
    "detach": DataClause(acc.GetDevicePtr, acc.Detach),
}
UPDATE_CLAUSES = {
    "device": DataClause(acc.UpdateDevice),
    "self": DataClause(acc.GetDevicePtr, acc.UpdateHost),
}

_OPERATORS = {
    "+": "add",
    "*": "mul",
    ".and.": "land",
    ".or.": "lor",
    ".eqv.": "eqv",
    ".neqv.": "neqv",
}


class Object(NamedTuple):
    """A whole variable or component, and the section of it that a clause names."""

    whole: Expr
    address: Value
    bounds: list[Value]
    name: str
    location: Location


def whole_of(designator: Expr) -> Expr:
    """What is left without a last list of subscripts or a substring."""
    while isinstance(designator, syntax.Substring | syntax.ComplexPart):
        designator = designator.base
    if isinstance(designator, syntax.ArrayRef):
        owner = designator.base
        if not (isinstance(owner, syntax.ComponentRef) and owner.base.rank):
            return owner
    return designator


def address_of(frame: Frame, whole: Expr) -> Value:
    """In a directive of host code, a part of a variable gets a name of its own."""
    address = designators.storage(frame, whole)
    if not frame.is_on_host or isinstance(whole, VariableRef):
        return address
    named = fir.Declare(memory=address, type=address.type)
    variables.describe_part(frame.file, named, whole)
    return frame.builder.add(named)


def object_of(
    frame: Frame, designator: Expr, locate: Callable[[Frame, Expr], Value] = address_of
) -> Object:
    if designators.has_vector_subscript(designator):
        raise CompileError(
            designator.location,
            f"'{designator.text}' has a vector subscript, which a clause cannot; name a section",
        )
    whole = whole_of(designator)
    address = locate(frame, whole)
    section = next((p for p in parts_of(designator) if getattr(p, "base", None) is whole), None)
    bounds = bounds_of(frame, section, address) if isinstance(section, syntax.ArrayRef) else []
    return Object(whole, address, bounds, designator.text.string, designator.location)


def bounds_of(frame: Frame, section: syntax.ArrayRef, address: Value) -> list[Value]:
    builder = frame.builder
    array = builder.data(address, nullable=True)
    lowers = designators.lower_bounds(builder, section.base, array)
    bounds: list[Value] = []
    for dimension, whole in enumerate(builder.extents(array)):
        subscript, lower = section.subscripts[dimension], lowers[dimension]
        if isinstance(subscript, Triplet):
            start, step, extent = designators.triplet(frame, subscript, lower, whole)
        else:
            start = builder.minus(frame.index(subscript), lower)
            step = extent = builder.constant(1)
        bound = acc.Bounds(
            lowerbound=start,
            upperbound=builder.index_at(start, step, builder.minus(extent, 1)),
            extent=extent,
            stride=builder.dimension(array, dimension, "stride"),
            start_idx=lower,
            step=step if isinstance(subscript, Triplet) and subscript.step else None,
            type=TOKEN,
        )
        if dimension == len(section.subscripts) - 1 and _may_go_past(section.base, bound):
            bound.source_extent = builder.constant(-1)
        bounds.append(builder.add(bound))
    return bounds


def _may_go_past(array: Expr, last: acc.Bounds) -> bool:
    """Whether the section, and not the declaration, says where the array ends."""
    if not isinstance(array, VariableRef) or not array.variable.has(Attribute.DUMMY):
        return False
    extent = declared_extents(array.variable.shape)[-1]
    if extent is None or all(
        constant_of(end) in range(extent) for end in (last.lowerbound, last.upperbound)
    ):
        return False
    return extent == 1 or variables.has_nominal_size(array.variable)


def entry_op(
    kind: type[acc.Entry], clause: str, item: Object, modifiers: Collection[str]
) -> acc.Entry:
    return kind(
        var_ptr=item.address,
        bounds=list(item.bounds),
        name=item.name,
        data_clause=f"acc_{clause}",
        modifiers=tuple(sorted(modifiers)),
        type=item.address.type,
        location=item.location,
    )


def attach_point(item: Object) -> Value | None:
    """Of a component of deferred length, which is mapped as a plain string."""
    whole, named = item.whole, item.address
    if not isinstance(named, fir.Declare) or not whole.type.deferred_length or whole.rank:
        return None
    loads = (step for step in memory.derivation(named.memory) if isinstance(step, fir.Load))
    return [load.address for load in loads][-1]


def exit_op(kind: type[acc.Exit], entry: acc.Entry, location: Location) -> acc.Exit:
    return kind(
        acc_ptr=entry,
        var_ptr=entry.var_ptr if kind in (acc.Copyout, acc.UpdateHost) else None,
        bounds=list(entry.bounds),
        name=entry.name,
        data_clause=entry.data_clause,
        modifiers=entry.modifiers,
        unstructured=entry.unstructured,
        location=location,
    )


def designators_of(clause: Clause) -> list[Expr]:
    return [designator for item in clause.objects for designator in item.designators]


def cache(frame: Frame, directive: Directive) -> None:
    for clause in directive.clauses:
        for designator in designators_of(clause):
            frame.builder.add(
                entry_op(acc.Cache, "cache", object_of(frame, designator), clause.modifiers)
            )


# ---- Private copies


class Replicated(NamedTuple):
    """A clause that is not yet on its op."""

    stands_for: Expr
    op: acc.Replica


def _replica(frame: Frame, clause: str, item: Object, operator: str = "+") -> Replicated:
    kinds = {"private": acc.Private, "firstprivate": acc.Firstprivate, "reduction": acc.Reduction}
    op = entry_op(kinds[clause], clause, item, ())
    assert isinstance(op, acc.Replica)
    type = item.whole.type
    if isinstance(op, acc.Reduction):
        op.operator = _OPERATORS.get(operator, operator)
    elif type.polymorphic:
        raise unsupported(
            item.location,
            f"a {clause} copy of '{item.name}', which is polymorphic,",
            "copy its components to plain variables",
        )
    elif isinstance(op, acc.Private):
        op.initial = frame.default_value(type)
    variable = whole_variable(item.whole)
    if variable and signatures.is_assumed_size(variable) and not item.bounds:
        raise CompileError(
            item.location, f"the size of '{item.name}' is not known; name a section of it"
        )
    return Replicated(item.whole, op)


def replicated(
    frame: Frame,
    clauses: Sequence[Clause],
    body: Sequence[tree.Statement],
    skip: Collection[Variable] = (),
) -> list[Replicated]:
    found: dict[Expr, Replicated] = {}
    for clause in clauses:
        for designator in designators_of(clause):
            if isinstance(designator, VariableRef) and designator.variable in skip:
                continue
            if clause.name == "firstprivate" and is_repointed(designator, body):
                continue  # see private_pointers
            is_pointer = _is_pointer(whole_of(designator)) and clause.name != "reduction"
            if (
                not designator.rank
                and whole_of(designator) is not designator
                and _is_spelled_alike(designator, body)
            ):
                address = address_of(frame, designator)
                item = Object(designator, address, [], designator.text.string, designator.location)
            elif is_pointer and not is_repointed(designator, body):
                item = object_of(frame, designator, _target_of)
            else:
                item = object_of(frame, designator)
            replica = _replica(frame, clause.name, item, *clause.words[:1])
            earlier = found.setdefault(replica.stands_for, replica).op
            if earlier is not replica.op and (
                earlier.bounds or replica.op.bounds or type(earlier) is not type(replica.op)
            ):
                raise CompileError(
                    item.location,
                    f"'{item.whole.text}' is in two private or reduction clauses; name it once",
                )
    return list(found.values())


def _is_pointer(designator: Expr) -> bool:
    variable = whole_variable(designator)
    return variable is not None and variable.has(Attribute.POINTER)


def is_repointed(designator: Expr, body: Sequence[tree.Statement]) -> bool:
    """If so, a private copy is of the pointer itself. Otherwise it is of its target."""
    return _is_pointer(designator) and walking.may_repoint(body, designator)


def _target_of(frame: Frame, pointer: Expr) -> Value:
    """Under a name of its own, since no pointer leads to a copy of it."""
    builder, variable = frame.builder, whole_variable(pointer)
    assert variable is not None
    view = frame.types.view(variable)
    type = view if variable.rank or types.has_dynamic_size(view) else types.Ref(view.target)
    if isinstance(pointer, VariableRef) and (given := frame.host_target(pointer, type)):
        named: fir.Variable = given
    else:
        data = designators.data(frame, pointer)
        target = builder.rebox(data, type) if type is view else builder.address(data)
        named = builder.add(fir.Declare(memory=target, type=type))
        variables.describe_part(frame.file, named, pointer)
    named.uniq_name += ".target"
    named.pointer = False
    return named


def private_pointers(frame: Frame, pointers: Sequence[Expr]) -> Names:
    """Each gang starts with its own copy of each firstprivate pointer that the region assigns."""
    copies = {
        pointer: frame.builder.temporary(designators.data(frame, pointer)) for pointer in pointers
    }
    return _standing_for(frame, copies)


def _is_spelled_alike(element: Expr, body: Sequence[tree.Statement]) -> bool:
    """Whether an element can be told from the rest of its array by how the body writes it."""
    whole = whole_of(element)
    uses = [node for node in walking.nodes(body) if getattr(node, "base", None) == whole]
    is_fixed = walking.assigned_variables(body).isdisjoint(used(getattr(element, "subscripts", ())))
    return is_fixed and element in uses


def private_indices(frame: Frame, indices: Sequence[VariableRef]) -> list[Replicated]:
    copies = [_replica(frame, "private", object_of(frame, index)) for index in indices]
    for copy in copies:
        copy.op.implicit = True
    return copies


def localities(frame: Frame, loop: tree.DoConcurrent) -> list[Replicated]:
    return [
        *(_replica(frame, "private", object_of(frame, variable)) for variable in loop.local),
        *(_replica(frame, "reduction", object_of(frame, v), how) for how, v in loop.reductions),
    ]


def initialized_locals(frame: Frame, loop: tree.DoConcurrent) -> Names:
    """Each iteration starts with its own copy of each `local_init` variable."""
    builder, copies = frame.builder, {}
    for variable in loop.local_init:
        assert isinstance(variable, VariableRef)
        data = designators.data(frame, variable)
        if variable.variable.has(Attribute.POINTER):
            copies[variable.variable] = builder.temporary(data)
            continue
        stores.check_assignable(variable)
        value = operands.in_memory(builder, data)
        copy = operands.copied(frame, value, types.element_type(data.type))
        lowers = designators.lower_bounds(builder, variable, data)
        copies[variable.variable] = (
            builder.rebox(copy, data.type, lowers) if isinstance(data.type, types.Box) else copy
        )
    return frame.bound(copies)


def attach(frame: Frame, owner: acc.Replicating, copies: Sequence[Replicated]) -> Names:
    """Puts the clauses on their op. In the names returned, each variable means its copy."""
    for _, op in copies:
        frame.builder.add(op)
        if isinstance(op, acc.Reduction):
            owner.reductions.append(op)
        else:
            (owner.privates if isinstance(op, acc.Private) else owner.firstprivates).append(op)
    return _standing_for(frame, {copy.stands_for: copy.op for copy in copies})


@contextmanager
def within(
    frame: Frame, names: Names, copies: Sequence[Replicated], body: Sequence[tree.Statement]
) -> Iterator[None]:
    """The start of a gang or an iteration, for the names that `attach` gave."""
    outside = frame.names
    members = [
        (member, isinstance(op, acc.Firstprivate))
        for record, op in copies
        for member in private_members.used_members(record, body)
    ]
    with frame.using(names), frame.builder.scope() if members else nullcontext():
        for member, is_first in members:
            private_members.allocate(frame, member, outside, copies=is_first)
        yield


def _standing_for(frame: Frame, copies: Mapping[Expr, Value]) -> Names:
    names = frame.bound(
        {e.variable: copy for e, copy in copies.items() if isinstance(e, VariableRef)}
    )
    parts = {
        e: (lambda copy=copy: copy) for e, copy in copies.items() if not isinstance(e, VariableRef)
    }
    return replace(names, parts={**names.parts, **parts})
