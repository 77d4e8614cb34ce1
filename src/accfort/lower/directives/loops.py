"""The loops that become an `acc.loop`, with or without a `loop` directive."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

from accfort.advice import advice_at
from accfort.diagnostics import CompileError
from accfort.fortran.semantics.constants import integer_value
from accfort.fortran.semantics.expressions import ArrayRef
from accfort.fortran.semantics.symbols import Variable
from accfort.fortran.statements import tree
from accfort.fortran.statements.tree import Clause, LoopControl
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import I1
from accfort.lower import walking
from accfort.lower.directives import clauses, settings
from accfort.lower.frame import Frame, used
from accfort.lower.statements import counting, statements


def implicit(frame: Frame, loop: tree.Do | tree.DoConcurrent) -> None:
    """A `do concurrent`, or any loop in `kernels`, where each is a candidate for sharing out."""
    op = acc.Loop(implicit=True, location=loop.location)
    if isinstance(loop, tree.DoConcurrent):
        # Outside `kernels` it needs a directive to be shared out (OpenACC 2.17.2).
        op.mode = "unordered" if frame.construct == "kernels" else "seq"
    _nest(frame, op, [loop], [])


def directed(
    frame: Frame, construct: tree.Construct, ready: Sequence[clauses.Replicated] | None = None
) -> None:
    """`ready` are the reductions of a combined construct, whose objects the host has found."""
    directive = construct.directive
    op = acc.Loop(combined=ready is not None, location=directive.location)
    loop_clauses = [clause for clause in directive.clauses if clause.name in settings.LOOP_CLAUSES]
    settings.apply(frame, op, loop_clauses)
    outer = next(s for s in construct.body if not isinstance(s, tree.Label))
    if not isinstance(outer, tree.Do | tree.DoConcurrent):
        if op.levels() or op.mode == "independent" or not isinstance(outer, tree.DoWhile):
            raise CompileError(
                outer.location,
                f"{advice_at(directive.location).loop_directive} needs a do loop with a count; "
                "write 'do i = a, b'",
            )
        statements.lower_all(frame, construct.body)
        return
    if isinstance(outer, tree.DoConcurrent) and frame.construct == "kernels" and op.mode is None:
        op.mode = "unordered"
    nest = _tight_nest(outer, loop_clauses)
    indices = {*frame.names.indices, *(c.index for loop in nest for c in _controls(loop))}
    wanted = [
        c
        for c in directive.clauses
        if c.name == "private" or (c.name == "reduction" and ready is None)
    ]
    replicated = [*clauses.replicated(frame, wanted, construct.body, skip=indices), *(ready or ())]
    _nest(frame, op, nest, replicated)


def _controls(loop: tree.Do | tree.DoConcurrent) -> list[LoopControl]:
    return [loop.control] if isinstance(loop, tree.Do) else loop.controls


def _depth(clause: Clause) -> int:
    if clause.name == "tile":
        return len(clause.arguments)
    return (integer_value(clause.arguments[0].value) or 1) if clause.name == "collapse" else 1


def _tight_nest(
    outer: tree.Do | tree.DoConcurrent, loop_clauses: list[Clause]
) -> list[tree.Do | tree.DoConcurrent]:
    """The loops that become one. With `force`, loops after other code stay inside as they are."""
    nest = [outer]
    deepest = max(loop_clauses, key=_depth, default=None)
    if deepest is None:
        return nest
    wanted, found, is_tight = _depth(deepest), len(_controls(outer)), True
    current, advice = outer, advice_at(deepest.location)
    clause = advice.collapse_clause if deepest.name == "collapse" else f"this '{deepest.name}'"
    while found < wanted:
        body = [s for s in current.body if not isinstance(s, tree.Label)]
        inner = [s for s in body if isinstance(s, tree.Do)]
        is_forced = "force" in deepest.modifiers
        if len(inner) != 1 or (len(body) > 1 and not is_forced):
            problem = "there is other code between them" if inner else f"there are only {found}"
            raise CompileError(
                deepest.location,
                f"{clause} needs {wanted} tightly nested do loops, but {problem}; "
                "lower the count" + (advice.allow_imperfect_nest if inner else ""),
            )
        current = inner[0]
        control = current.control
        outer_indices = {c.index for loop in nest for c in _controls(loop)}
        is_varying = not outer_indices.isdisjoint(used((control.first, control.last, control.step)))
        if is_varying and is_tight and len(body) == 1:
            raise CompileError(
                deepest.location,
                f"{clause} needs loops whose bounds do not depend on one another; lower the count",
                [(current.location, "these bounds use an outer index")],
            )
        is_tight = is_tight and len(body) == 1
        nest += [current] if is_tight else []
        found += 1
    return nest


def _may_run_in_order(frame: Frame, op: acc.Loop) -> bool:
    """Such a loop's index keeps its last value, which programs go on to use."""
    is_open = op.mode is None and frame.construct == "kernels"
    return frame.is_sequential or is_open or op.mode in ("seq", "auto", "unordered")


def _nest(
    frame: Frame,
    op: acc.Loop,
    nest: Sequence[tree.Do | tree.DoConcurrent],
    replicated: list[clauses.Replicated],
) -> None:
    builder, outer = frame.builder, nest[0]
    controls = [control for loop in nest for control in _controls(loop)]
    concurrent: list[LoopControl] = []
    if isinstance(outer, tree.DoConcurrent):
        concurrent = outer.controls
        replicated = [*replicated, *clauses.localities(frame, outer)]
        op.concurrent = True
        op.shared = tuple(map(frame.file.unique_name, used(tuple(outer.shared))))
        if not op.tile:
            controls = [*_by_stride(outer), *controls[len(concurrent) :]]
    bounds = [counting.bounds_of(frame, control) for control in controls]
    op.lowers, op.uppers, op.steps = ([each[part] for each in bounds] for part in range(3))
    op.body = Region(first.type for first in op.lowers)
    is_lasting = _may_run_in_order(frame, op)
    if not is_lasting:
        indices = [counting.index_of(control) for control in controls if control not in concurrent]
        replicated = [*clauses.private_indices(frame, indices), *replicated]
    names = clauses.attach(frame, op, replicated)
    builder.add(op)
    builder.location = outer.location
    values: dict[Variable, Value] = {
        control.index: index for control, index in zip(controls, op.body.arguments, strict=True)
    }
    with ExitStack() as stack:
        stack.enter_context(builder.inside(op.body))
        stack.enter_context(clauses.within(frame, names, replicated, outer.body))
        stack.enter_context(
            frame.using(
                frame.bound({c.index: builder.temporary(values[c.index]) for c in concurrent})
            )
        )
        for control in controls:
            if control not in concurrent:
                counting.set_index(frame, control, values[control.index])
        stack.enter_context(frame.using(frame.counting(values)))
        if isinstance(outer, tree.DoConcurrent):
            stack.enter_context(builder.scope())
            is_chosen = frame.scalar(outer.mask) if outer.mask else builder.constant(1, I1)
            stack.enter_context(builder.when(is_chosen))
            stack.enter_context(frame.using(clauses.initialized_locals(frame, outer)))
        _body(frame, nest)
    builder.location = outer.location
    if is_lasting:
        for control, limits in zip(controls, bounds, strict=True):
            if control not in concurrent:
                counting.finish(frame, control, limits)
    if label := frame.exits.pop(outer, None):
        builder.add(fir.Label(label))


def _by_stride(loop: tree.DoConcurrent) -> list[LoopControl]:
    """Outermost first, so that the index most often in a first subscript is innermost."""
    firsts = [
        variable
        for node in walking.nodes(loop.body)
        if isinstance(node, ArrayRef)
        for variable in used(node.subscripts[0])
    ]
    return sorted(loop.controls, key=lambda control: firsts.count(control.index))


def _body(frame: Frame, nest: Sequence[tree.Do | tree.DoConcurrent]) -> None:
    statements.loop_body(frame, nest[-1].body, nest[-1])
    is_cycled = any(loop in frame.cycles for loop in nest[:-1])
    if is_cycled or any(loop in frame.exits for loop in nest[1:]):
        raise CompileError(
            nest[-1].location,
            "this loop is collapsed or tiled with those around it, so it cannot be left early; "
            "lower the count",
        )
