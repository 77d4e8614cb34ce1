"""Passes device data to a host procedure, as its address and never through a copy on the host."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from accfort.diagnostics import CompileError
from accfort.expand.cuda import suitability
from accfort.expand.cuda.reads import Reads
from accfort.expand.cuda.steps import ask, bounds_of, error_stop
from accfort.expand.cuda.suitability import Dummy
from accfort.expand.operands import Operand, data_path, operand_of
from accfort.fortran.cuda import data
from accfort.fortran.cuda.launches import not_contiguous
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.symbols import (
    Attribute,
    Intent,
    Procedure,
    ShapeKind,
    Variable,
)
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.nodes import Node

_LIBRARIES = ("cuda", "mpi", "pmpi", "openacc", "acc_", "accfort_cuda")


def is_library(procedure: Procedure) -> bool:
    """Whether it finds out from an address where the data is, as cudafor's and MPI's do."""
    module = procedure.module or ""
    if module:
        return module in ("mpi", "mpi_f08", "openacc") or module.startswith("cudafor")
    return procedure.name.startswith(_LIBRARIES) or (procedure.bind_name or "").startswith(
        "accfort"
    )


def dummies_for(
    procedure: Procedure, items: Sequence[nodes.Item], passed: int | None
) -> list[Dummy]:
    dummies = [d for n, d in enumerate(procedure.interface.dummies or ()) if n != passed]
    by_name: dict[str | None, Dummy] = {dummy.name: dummy for dummy in dummies}
    by_position: dict[int, Dummy] = dict(enumerate(dummies))
    return [
        by_name.get(item.keyword) if item.keyword else by_position.get(position)
        for position, item in enumerate(items)
    ]


def check(reads: Reads, node: Node, dummy: Dummy, procedure: Procedure) -> None:
    memory = reads.memory(node)
    if not isinstance(dummy, Variable) or is_library(procedure) or procedure.cuda == "global":
        return
    is_data = bool(data_path(node, reads.scope)) or isinstance(node, nodes.Literal | nodes.Infix)
    # Memory that is allocated through a dummy must be of the kind that its owner expects.
    is_exact = data.has_descriptor(dummy) and dummy.intent is Intent.OUT
    if memory != data.memory_along(data_path(node, reads.scope)):
        return  # `host_data` gives a device address to any dummy
    if reads.scope.dialect.managed and data.is_allocated(data_path(node, reads.scope)):
        if memory is None and not is_exact:
            return
    found = suitability.distance(memory, dummy)
    if is_data and (found is None or (is_exact and found in (1, 2) and "m" not in dummy.ignores)):
        raise CompileError(
            node.text.location,
            f"'{node.text}' is {memory or 'host'} data, but the argument '{dummy.name}' of "
            f"'{procedure.name}' is {dummy.cuda or 'host'} data; "
            f"pass a copy, or declare the two alike",
        )


def check_pointer(reads: Reads, name: str, memory: str | None, target: Node) -> None:
    given = reads.memory(target)
    if not data_path(target, reads.scope) or given == "managed":
        return
    if (memory in data.ON_DEVICE) != (given in data.ON_DEVICE) or memory == "managed":
        raise CompileError(
            target.text.location,
            f"the {memory or 'host'} pointer '{name}' cannot point at the {given or 'host'} data "
            f"'{target.text}'; declare the two alike",
        )


def for_dummy(reads: Reads, node: Node, dummy: Dummy, procedure: Procedure) -> str:
    if not isinstance(dummy, Variable):
        return reads.reference(node)
    if dummy.has(Attribute.VALUE) and procedure.cuda != "global":
        return reads.value(node)
    check(reads, node, dummy, procedure)
    if not data_path(node, reads.scope):
        if dummy.cuda in data.ON_DEVICE:
            with reads.barring("in an expression that is passed as device data"):
                return reads.value(node)
        return reads.value(node)
    is_punned = _may_pun(dummy)
    if not reads.is_on_device(node) and not is_punned:
        return reads.reference(node)
    operand = reads.operand(node)
    is_punned = is_punned or _starts_sequence(reads, node, operand, dummy)
    if operand.is_on_device and (_needs_contiguous(dummy) or operand.is_spread):
        operand = _packed(reads, node, operand, dummy.intent)
    return (_punned(reads, node, operand, dummy) if is_punned else operand).text


def for_kernel(reads: Reads, node: Node, dummy: Dummy) -> str:
    """The launch checks the rest."""
    if not isinstance(dummy, Variable) or not reads.memory(node) or dummy.has(Attribute.VALUE):
        return reads.reference(node)
    operand = reads.operand(node)
    if _may_pun(dummy) or _starts_sequence(reads, node, operand, dummy):
        return _punned(reads, node, operand, dummy).text
    is_named = data_path(node, reads.scope)[0].selector is not None
    if _needs_contiguous(dummy) and (is_named or operand.has(Attribute.OPTIONAL)):
        return _packed(reads, node, operand, None, may_copy=False).text
    return operand.text


def _starts_sequence(reads: Reads, node: Node, operand: Operand, dummy: Variable) -> bool:
    """nvfortran lets an element of any array stand for those after it, and gfortran does not."""
    array = data_path(node, reads.scope)[-1]
    if operand.rank or array.shape is None or not _needs_contiguous(dummy):
        return False
    return array.shape.kind is ShapeKind.ASSUMED_SHAPE or array.has(Attribute.POINTER)


def for_library(reads: Reads, node: Node, dummies: Sequence[Dummy]) -> str:
    """`dummies` are what the specifics of a generic have in the argument's place."""
    variables = [dummy for dummy in dummies if isinstance(dummy, Variable)]
    if variables and all(dummy.has(Attribute.VALUE) for dummy in variables):
        return reads.value(node)
    is_whole = not isinstance(node, nodes.Application)
    if is_whole and any(map(data.has_descriptor, variables)):
        return reads.reference(node)
    is_spread = reads.is_on_device(node) and operand_of(node, "", reads.place).is_spread
    if is_spread or any(map(_needs_contiguous, variables)):
        return contiguous(reads, node)
    return reads.reference(node)


def contiguous(reads: Reads, node: Node) -> str:
    if not reads.is_on_device(node):
        return reads.reference(node)
    return _packed(reads, node, reads.operand(node), None).text


def _needs_contiguous(dummy: Variable) -> bool:
    if dummy.shape is None or data.has_descriptor(dummy):
        return False
    is_sequence = dummy.shape.kind in (ShapeKind.EXPLICIT, ShapeKind.ASSUMED_SIZE)
    return is_sequence or dummy.has(Attribute.CONTIGUOUS)


def _packed(
    reads: Reads, node: Node, operand: Operand, intent: Intent | None, *, may_copy: bool = True
) -> Operand:
    """gfortran would pack it on the host, so it gets a contiguous pointer, to a copy if need be."""
    if operand.is_contiguous:
        return operand
    reads.check_allowed(node.text)
    steps, like = reads.steps, (operand.type, operand.rank, operand.location)
    pointer = steps.temporary(*like, "pointer", "contiguous", memory=operand.memory)
    copy = steps.temporary(*like, "allocatable", memory=operand.memory)
    is_optional = operand.has(Attribute.OPTIONAL)
    named, closing = steps.name(operand)
    steps.pending.append(closing)
    steps.add(f"nullify({pointer.text})")
    conditions = [ask("present", named.text)] if is_optional else []
    conditions += [ask("associated", named.text)] if named.has(Attribute.POINTER) else []
    steps.add(*(f"if ({condition}) then" for condition in conditions))
    steps.alias(pointer, named)  # gfortran's is_contiguous is true of any associate name
    with steps.when(f".not. {ask('associated', pointer.text)}"):
        if may_copy:
            steps.allocate(copy, bounds_of(named))
            steps.transfer(copy, named)
            steps.alias(pointer, copy)
        else:
            steps.add(error_stop(operand.location, not_contiguous(node.text)))
    steps.add(*["end if"] * len(conditions))
    if may_copy and intent is not Intent.IN:
        with steps.later(), steps.when(ask("allocated", copy.text)):
            steps.transfer(named, copy)
    return pointer


def _may_pun(dummy: Variable) -> bool:
    return any(letter in dummy.ignores for letter in "tkr")


def _punned(reads: Reads, node: Node, operand: Operand, dummy: Variable) -> Operand:
    """Under `ignore_tkr`, gfortran is shown the same address with the dummy's type and rank."""
    is_sequence = _needs_contiguous(dummy) and not dummy.has(Attribute.CONTIGUOUS)
    has_rank = operand.rank == dummy.rank or (is_sequence and operand.rank > 0)
    if has_rank and kinds.is_compatible(dummy.type, operand.type):
        return operand
    if dummy.shape is not None and not is_sequence:
        raise CompileError(
            node.text.location,
            f"'ignore_tkr' cannot change the type or rank of '{node.text}' for the argument "
            f"'{dummy.name}', which has a descriptor; declare that as '{dummy.name}(*)'",
        )
    reads.check_allowed(node.text)
    type = dummy.type if _may_pun(dummy) else operand.type
    if not operand.is_contiguous:
        operand = _packed(reads, node, operand, dummy.intent)
    elif (whole := operand.whole) and whole.shape and whole.shape.kind is ShapeKind.ASSUMED_SIZE:
        lowers = (ask("lbound", operand.text, n + 1) for n in range(operand.rank))
        operand = replace(operand, text=f"{operand.text}({', '.join(lowers)})", whole=None)
    steps = reads.steps
    attributes = ["pointer", *["contiguous"] * bool(dummy.rank)]
    pointer = steps.temporary(
        type, dummy.rank, operand.location, *attributes, memory=operand.memory
    )
    steps.alias(pointer, operand)
    steps.additions.file.puns_types |= _may_pun(dummy)
    return pointer
