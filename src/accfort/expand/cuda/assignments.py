"""Assignments of host code that move, allocate or point at CUDA Fortran's data."""

from __future__ import annotations

from dataclasses import replace

from accfort.diagnostics import CompileError
from accfort.expand.cuda import arguments, calls, deferred_shapes, suitability
from accfort.expand.cuda.reads import Reads
from accfort.expand.cuda.steps import Steps, ask, bounds_of, check_copyable, colons
from accfort.expand.operands import Operand, data_path, operand_of
from accfort.fortran.cuda import data
from accfort.fortran.names.analysis import analyze, analyze_target, defined_assignment
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.expressions import ProcedureCall
from accfort.fortran.semantics.symbols import Attribute, Category
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.nodes import Node


def assignment(reads: Reads, target: Node, value: Node) -> str | None:
    """Gives the statement, unless steps have taken its place."""
    steps, path = reads.steps, data_path(target, reads.scope)
    if not path:  # a substring, a part of a complex number, or a variable with no declaration
        with reads.barring("through a substring or a complex part"):
            written = reads.value(target)
        return f"{written} = {reads.value(value)}"
    if call := _defined(reads, target, value):
        for node, dummy in zip(
            (target, value), call.procedure.interface.dummies or (), strict=True
        ):
            arguments.check(reads, node, dummy, call.procedure)
        return f"{reads.reference(target)} = {reads.reference(value)}"
    if reads.is_on_device(target):
        reads.check_allowed(target.text)
        to = reads.operand(target)
        check_copyable(to)
        assign(steps, to, source_for(reads, to, value))
    elif is_copied_by_its_type(reads, target, value):
        return f"{reads.reference(target)} = {reads.reference(value)}"
    elif data.owns_cuda_memory(path[-1].type):
        return _with_components(reads, target, value)
    elif _is_transfer(reads, target, value):
        assign(steps, reads.operand(target), reads.operand(value))
    elif (
        reads.memory(target)
        and path[-1].has(Attribute.ALLOCATABLE)
        and _may_allocate(reads, target, value)
    ):
        _keeping_memory(steps, reads.operand(target), reads.value(value))
    else:
        # gfortran may give new memory to what it takes for an allocatable, even of the same shape.
        is_fixed = isinstance(target, nodes.Name) and deferred_shapes.is_redeclared(path[0])
        section = colons(path[0].rank) if is_fixed else ""
        return f"{reads.reference(target)}{section} = {reads.value(value)}"
    return None


def is_copied_by_its_type(reads: Reads, target: Node, value: Node) -> bool:
    """gfortran calls the dynamic type's own copy, which the driver has made fit for CUDA memory."""
    path = data_path(target, reads.scope)
    is_polymorphic = bool(path) and path[-1].type.polymorphic
    return is_polymorphic and not reads.memory(target) and not reads.is_on_device(value)


def pointer_assignment(reads: Reads, pointer: Node, target: Node) -> str:
    owner = pointer.base if isinstance(pointer, nodes.Application) else pointer
    if data_path(owner, reads.scope):
        arguments.check_pointer(reads, owner.text.string, reads.memory(owner), target)
    path = data_path(target, reads.scope)
    if not path and isinstance(target, nodes.Application):
        text = calls.rewrite(reads, target, is_function=True, to_pointer=reads.is_on_device(owner))
    else:
        text = reads.reference(target)
    return f"{reads.reference(pointer)} => {text}"


def assign(steps: Steps, target: Operand, source: Operand) -> None:
    """A transfer between operands of one type, to an allocatable that may need memory first."""
    if source.rank not in (0, target.rank):
        raise CompileError(
            source.location, f"a value of rank {source.rank} cannot go to '{target.text}'"
        )
    with steps.named(source) as given:
        if target.has(Attribute.ALLOCATABLE) and source.rank == target.rank:
            _reallocate(steps, target, given)
        steps.transfer(target, given)


def source_for(reads: Reads, target: Operand, value: Node) -> Operand:
    """The value as data of the target's type. The host computes and converts."""
    steps = reads.steps
    if (given := _data(reads, value)) and _are_alike(target, given):
        return reads.operand(value)
    rank = _rank(reads, value) if target.rank else 0
    if rank is None and target.has(Attribute.ALLOCATABLE):
        rank = analyze(value.text, reads.scope).rank  # which raises the reason
    attributes = ["allocatable"] * (rank != 0)
    copy = steps.temporary(
        target.type, target.rank if rank is None else rank, target.location, *attributes
    )
    text = reads.value(value)
    if rank is None:
        with steps.named(target) as named:
            steps.allocate(copy, bounds_of(named))
        steps.finish(f"{copy.text}{colons(copy.rank)} = {text}")
    elif rank and (target.type.derived or _has_type_of(reads, value, target)):
        # A defined assignment would not allocate it, and an intrinsic one draws false warnings.
        steps.finish(f"allocate({copy.text}, source={text})")
    else:
        steps.finish(f"{copy.text} = {text}")
    return copy


def _reallocate(steps: Steps, target: Operand, source: Operand) -> None:
    """The old memory lasts to the end of the statement, since the source may be a part of it."""
    if target.rank:
        old = steps.temporary(target.type, target.rank, target.location, "allocatable")
        differences = (
            f"{current[1]} - {current[0]} /= {other[1]} - {other[0]}"
            for current, other in zip(bounds_of(target), bounds_of(source), strict=True)
        )
        with steps.when(ask("allocated", target.text)):
            move = ask("move_alloc", target.text, old.text)
            steps.add(f"if ({' .or. '.join(differences)}) call {move}")
    with steps.when(f".not. {ask('allocated', target.text)}"):
        steps.allocate(target, bounds_of(source))


def _keeping_memory(steps: Steps, target: Operand, value: str) -> None:
    """If gfortran's assignment gives a managed or pinned array new memory, it is moved back."""
    if not target.rank:
        _reallocate(steps, target, target)
        steps.finish(f"{target.text} = {value}")
        return
    address = steps.variable("integer(8)")
    old = steps.temporary(target.type, target.rank, target.location, "allocatable")
    steps.add(f"{address} = 0")
    steps.add(f"if ({ask('allocated', target.text)}) {address} = {ask('loc', target.text)}")
    steps.finish(f"{target.text} = {value}")
    with steps.when(f"{ask('loc', target.text)} /= {address}"):
        steps.add(f"call {ask('move_alloc', target.text, old.text)}")
        steps.allocate(target, bounds_of(old))
        steps.add(f"{target.text}{colons(target.rank)} = {old.text}")


def _with_components(reads: Reads, target: Node, value: Node) -> str | None:
    """gfortran would copy a device component with malloc and memcpy. A function's result moves."""
    if not data_path(value, reads.scope):
        is_moved = isinstance(value, nodes.Application) and not reads.operand(target).rank
        if not is_moved:
            raise _not_copied(reads.operand(target))
        to = reads.operand(target)
        if to.memory and to.has(Attribute.ALLOCATABLE):
            _reallocate(reads.steps, to, to)
        return f"{to.text} = {reads.value(value)}"
    reads.check_allowed(value.text)
    steps, to, given = reads.steps, reads.operand(target), reads.operand(value)
    paths = [data_path(node, reads.scope) for node in (target, value)]
    is_indirect = any(p.selector or p.has(Attribute.POINTER) for path in paths for p in path)
    if given.rank and (paths[0][0] is paths[1][0] or is_indirect):  # the two may overlap
        copy = steps.temporary(given.type, given.rank, given.location, "allocatable")
        copy_components(steps, copy, given)
        given = copy
    copy_components(steps, to, given)
    return None


def copy_components(steps: Steps, target: Operand, source: Operand) -> None:
    derived = target.type.derived
    if target.type.polymorphic or derived is None or source.is_on_device:
        raise _not_copied(target)
    if target.has(Attribute.ALLOCATABLE) and source.rank == target.rank:
        _reallocate(steps, target, source)
    with steps.named(target) as to, steps.named(source) as given:
        indices = [steps.variable("integer(8)") for _ in range(target.rank)]
        for index, (lower, upper) in zip(indices, bounds_of(to), strict=True):
            steps.add(f"do {index} = 0, {upper} - {lower}")
        to, given = _element(to, indices), _element(given, indices)
        for part in derived.components:
            if not part.name.startswith("_"):
                _copy_component(steps, to.component(part), given.component(part))
        steps.add(*["end do"] * len(indices))


def _element(array: Operand, indices: list[str]) -> Operand:
    pairs = zip(bounds_of(array), indices, strict=False)
    subscripts = ", ".join(f"{lower} + {index}" for (lower, _), index in pairs)
    if not subscripts:
        return array
    return replace(array, text=f"{array.text}({subscripts})", rank=0, whole=None)


def _copy_component(steps: Steps, target: Operand, source: Operand) -> None:
    if target.has(Attribute.POINTER) or target.type.category is Category.PROCEDURE:
        steps.add(f"{target.text} => {source.text}")
        return
    is_allocatable = target.has(Attribute.ALLOCATABLE)
    if is_allocatable:
        steps.add(f"if ({ask('allocated', source.text)}) then")
    if data.owns_cuda_memory(target.type) and not target.type.polymorphic:
        copy_components(steps, target, source)
    elif is_allocatable and (target.memory or source.is_on_device):
        check_copyable(target)
        assign(steps, target, source)
    else:
        steps.add(f"{target.text} = {source.text}")
    if is_allocatable:
        steps.add(f"else if ({ask('allocated', target.text)}) then")
        steps.add(f"deallocate({target.text})", "end if")


def _not_copied(target: Operand) -> CompileError:
    return CompileError(
        target.location,
        f"this assignment cannot copy the device components of '{target.text}'; "
        "assign a variable of the same type, or each component",
    )


def _defined(reads: Reads, target: Node, value: Node) -> ProcedureCall | None:
    """A defined assignment, unless it is for host data and a transfer can do instead."""
    paths = [data_path(node, reads.scope) for node in (target, value)]
    if not any(path and path[-1].type.derived for path in paths):
        return None
    try:
        left, right = analyze_target(target.text, reads.scope), analyze(value.text, reads.scope)
        call = defined_assignment(left, right, reads.scope)
    except CompileError:
        return None
    if call is None:
        return None
    pairs = zip((target, value), call.procedure.interface.dummies or (), strict=True)
    fits = all(suitability.distance(reads.memory(node), dummy) is not None for node, dummy in pairs)
    return call if fits else None


def _data(reads: Reads, node: Node) -> Operand | None:
    """A designator that a transfer can take as it is."""
    path = data_path(node, reads.scope)
    if not path or path[0].has(Attribute.PARAMETER):
        return None
    if path[0].selector is not None and not data.path_of(path[0].selector):
        return None
    try:
        operand = operand_of(node, node.text.string, reads.place)
    except CompileError:
        return None
    return None if operand.has_vector or operand.type.polymorphic else operand


def _are_alike(target: Operand, source: Operand) -> bool:
    lengths = {kinds.constant_length(end.type) for end in (target, source)}
    is_string = target.type.category is Category.CHARACTER
    return target.type == source.type and not (is_string and (None in lengths or len(lengths) > 1))


def _is_transfer(reads: Reads, target: Node, value: Node) -> bool:
    """Managed arrays are transferred too, since programs count on the wait for their kernels."""
    is_managed = "managed" in (reads.memory(target), reads.memory(value))
    if reads.barred or not (reads.is_on_device(value) or is_managed):
        return False
    to, given = _data(reads, target), _data(reads, value)
    if to is None or given is None or not _are_alike(to, given) or to.rank != given.rank:
        return False
    if given.is_on_device:
        check_copyable(given)
        return True
    is_flat = not any(part.has(Attribute.ALLOCATABLE) for part in data.held_parts(to.type))
    return is_flat and to.rank > 0 and not reads.steps.additions.unit.is_pure


def _may_allocate(reads: Reads, target: Node, value: Node) -> bool:
    if isinstance(target, nodes.Application) or reads.barred:
        return False
    to = _data(reads, target)
    return to is not None and (not to.rank or _rank(reads, value) != 0)


def _has_type_of(reads: Reads, value: Node, target: Operand) -> bool:
    """Not if the bounds matter, which gfortran does not always take rightly from a source."""
    is_plain = target.type.category is not Category.CHARACTER and not target.has(
        Attribute.ALLOCATABLE
    )
    return is_plain and analyze(value.text, reads.scope).type == target.type


def _rank(reads: Reads, value: Node) -> int | None:
    try:
        return analyze(value.text, reads.scope).rank
    except CompileError:
        return None
