"""`!$cuf kernel do` is a parallel loop, and device data needs no clause in any region."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod

from accfort.diagnostics import CompileError
from accfort.fortran.cuda import data
from accfort.fortran.cuda.launches import check_size, residence
from accfort.fortran.semantics.designators import root
from accfort.fortran.semantics.expressions import ComponentRef, Expr, VariableRef, subexpressions
from accfort.fortran.semantics.symbols import Category
from accfort.fortran.statements.tree import Clause, Construct, Do, LoopControl, Statement
from accfort.ir import types
from accfort.ir.core import Value
from accfort.ir.dialects import cuf, fir
from accfort.ir.dialects.arith import constant_of
from accfort.lower import walking
from accfort.lower.cuda import launches
from accfort.lower.frame import used
from accfort.lower.host_frame import HostFrame
from accfort.lower.types import has_descriptor

ON_DEVICE = ("device", "constant", "managed")


def as_parallel_loop(frame: HostFrame, construct: Construct) -> tuple[Construct, cuf.Kernel]:
    """The result never depends on the sizes, unless they leave just one thread."""
    directive, builder = construct.directive, frame.builder
    given = {clause.name: clause for clause in directive.clauses}
    stream = given["stream"].arguments[0].value if "stream" in given else None
    op = cuf.Kernel(stream=frame.index(stream) if stream else builder.constant(0))
    grid, block = (_sizes(frame, given.get(role)) for role in ("grid", "block"))
    known = [constant_of(size) or 0 for size in block or ()]
    is_alone = bool(grid and block) and all(constant_of(size) == 1 for size in [*grid, *block])
    if grid:
        op.num_gangs = [builder.maximum(builder.product(grid), 1)]
    if block and prod(known) > 0:
        op.vector_length = builder.constant(prod(known))
    marks = ("seq",) if is_alone else ("gang", "vector", "independent")
    clauses = [clause for clause in directive.clauses if clause.name in ("collapse", "reduction")]
    clauses += (Clause(mark, directive.location) for mark in marks)
    parallel = replace(directive, name="parallel loop", clauses=clauses)
    frame.is_cuda = True
    return replace(construct, directive=parallel), op


def _sizes(frame: HostFrame, clause: Clause | None) -> list[Value]:
    """None at all, if any is left to the compiler."""
    if clause is None:
        return []
    given = [
        check_size(argument.value, f"the {clause.name} of a kernel loop")
        for argument in clause.arguments
        if argument.value is not None
    ]
    if len(given) < len(clause.arguments):
        return []
    return [size for value in given for size in launches.dimensions(frame, value)]


def _has_openacc(frame: HostFrame) -> bool:
    return any(
        s.is_directive and not s.text.string.lower().replace(" ", "").startswith("kerneldo")
        for s in frame.file.program.source.statements
    )


def host_elements(frame: HostFrame, construct: Construct) -> dict[Expr, Value]:
    """The integers in the host's arrays that bound loops and stay the same, as in `do i = 1, n(2)`.

    The host evaluates them. It leaves those of inner loops if OpenACC may have other values.
    """
    controls = [n for n in walking.nodes(construct.body) if isinstance(n, LoopControl)]
    if _has_openacc(frame):
        controls = [*_shared_controls(construct)]
    changed = walking.assigned_variables(construct.body)
    parts = (e for c in controls for e in subexpressions((c.first, c.last, c.step)))
    values: dict[Expr, Value] = {}
    for part in parts:
        path = data.path_of(part)
        is_element = any(step.rank for step in path) and not part.rank
        if is_element and part.type.category is Category.INTEGER and part not in values:
            is_steady = changed.isdisjoint(used(part)[1:]) and not _is_assigned(
                part, construct.body
            )
            is_host = not any(residence(e) for e in subexpressions(part))
            if is_steady and is_host and all(map(frame.scope.local_name, used(part))):
                values[part] = frame.host_value(part)
    return values


def _shared_controls(construct: Construct) -> Iterator[LoopControl]:
    body = construct.body
    while len(body) == 1 and isinstance(loop := body[0], Do):
        yield loop.control
        body = loop.body


def _is_assigned(part: Expr, body: Sequence[Statement]) -> bool:
    path = data.path_of(part)
    targets = (data.path_of(t) for node in walking.nodes(body) for t in walking.targets(node))
    return any(target and path[: len(target)] == target for target in targets)


def check_arrays(frame: HostFrame, op: cuf.Kernel) -> None:
    """A host array will do only if it is managed, or OpenACC has it on the device."""
    for variable in op.body.live_ins():
        if not isinstance(variable, fir.HostVariable) or variable.declared:
            continue
        users = op.body.users_of(variable)
        readers = [r for u in users for r in (u.users() if isinstance(u, fir.Load) else [u])]
        reader = next((r for r in readers if not isinstance(r, fir.BoxDimension)), None)
        if not types.rank_of(variable.type) or reader is None:
            continue
        if not (_has_openacc(frame) or (frame.scope.dialect.managed and variable.guard)):
            raise CompileError(
                reader.location,
                f"the kernel loop uses the host array '{variable.name}'; "
                "give it the device or managed attribute",
            )
        variable.declared = "present"


def device_components(frame: HostFrame, body: Sequence[Statement]) -> Iterator[Expr]:
    """The device components of host variables, which a kernel is handed without their parent.

    If the parent is an element of an array, so are its scalars that the kernel only reads.
    """
    for node in dict.fromkeys(n for n in walking.nodes(body) if isinstance(n, ComponentRef)):
        owner, component = root(node), node.component
        if node.base.rank or residence(node.base) in ON_DEVICE:
            continue
        if not (isinstance(owner, VariableRef) and frame.scope.local_name(owner.variable)):
            continue
        is_beside = owner.rank and any(p.cuda for p in data.held_parts(owner.type))
        is_number = not (component.rank or component.type.derived or has_descriptor(component))
        if (component.cuda in ON_DEVICE and has_descriptor(component)) or (
            is_beside and is_number and not _is_assigned(node, body)
        ):
            yield node
