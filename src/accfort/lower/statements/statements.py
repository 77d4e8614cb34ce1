"""The statements of device code."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import reduce

from accfort.diagnostics import CompileError
from accfort.fortran.semantics import expressions as syntax
from accfort.fortran.semantics.symbols import Scope
from accfort.fortran.statements import tree
from accfort.fortran.statements.tree import Statement
from accfort.ir import types
from accfort.ir.core import Region, Value
from accfort.ir.dialects import fir
from accfort.ir.types import I1
from accfort.lower import intrinsics
from accfort.lower.expressions import calls, designators, operands, operators
from accfort.lower.frame import Frame, Prologue
from accfort.lower.statements import allocation, assignment, counting, forall, output
from accfort.lower.types import unsupported

RETURN = "return"


def lower_all(frame: Frame, body: Sequence[Statement]) -> None:
    builder = frame.builder
    for statement in body:
        builder.location = statement.location
        if isinstance(statement, tree.Label):
            builder.add(fir.Label(f"label{statement.number}"))
            continue
        with nullcontext() if allocation.may_allocate(frame, [statement]) else builder.scope():
            _lower(frame, statement)
        if label := frame.exits.pop(statement, None):
            builder.add(fir.Label(label))


def _lower(frame: Frame, statement: Statement) -> None:
    builder = frame.builder
    match statement:
        case tree.Assignment():
            assignment.assign(frame, statement)
        case tree.PointerAssignment():
            assignment.assign_pointer(frame, statement)
        case tree.Allocate():
            allocation.allocate(frame, statement)
        case tree.Deallocate():
            allocation.deallocate(frame, statement)
        case tree.Where():
            assignment.where(frame, statement)
        case tree.Forall():
            forall.lower(frame, statement)
        case tree.Call(call=syntax.ProcedureCall() as call):
            calls.subroutine(frame, call)
        case tree.Call(call=syntax.IntrinsicCall() as intrinsic):
            intrinsics.call_subroutine(frame, intrinsic)
        case tree.If():
            _if(frame, statement)
        case tree.SelectCase():
            _select(frame, statement)
        case tree.Do() if frame.construct != "kernels":
            with counting.counted(frame, statement.control):
                loop_body(frame, statement.body, statement)
        case tree.Do() | tree.DoConcurrent() | tree.Construct():
            frame.dispatcher.construct(frame, statement)
        case tree.DoWhile():
            _while(frame, statement)
        case tree.Block():
            with _block(frame, statement.scope):
                lower_all(frame, statement.body)
        case tree.Associate():
            _associate(frame, statement)
        case tree.Exit(construct=construct):
            builder.add(fir.Goto(frame.exits.setdefault(construct, frame.new_label("exit"))))
        case tree.Cycle(construct=construct):
            builder.add(fir.Goto(frame.cycles.setdefault(construct, frame.new_label("cycle"))))
        case tree.Goto():
            builder.add(fir.Goto(f"label{statement.label}"))
        case tree.ComputedGoto():
            selector = frame.index(statement.selector)
            for number, label in enumerate(statement.labels, 1):
                _branch(frame, builder.compare("eq", selector, number), label)
        case tree.ArithmeticIf(labels=[negative, zero, positive]):
            value = frame.scalar(statement.value)
            _branch(frame, builder.compare("lt", value, 0), negative)
            _branch(frame, builder.compare("eq", value, 0), zero)
            _branch(frame, builder.constant(1, I1), positive)
        case tree.Return():
            builder.add(fir.Goto(RETURN))
        case tree.Print():
            output.print_(frame, statement)
        case tree.Stop():
            output.stop(frame, statement)
        case _:
            raise unsupported(statement.location, "this statement", "move it to host code")


def _branch(frame: Frame, condition: Value, label: int) -> None:
    with frame.builder.when(condition):
        frame.builder.add(fir.Goto(f"label{label}"))


def _if(frame: Frame, statement: tree.If) -> None:
    builder = frame.builder
    region = builder.region
    for condition, body in statement.branches:
        with builder.inside(region):
            if condition is None:
                lower_all(frame, body)
                return
            branch = builder.add(fir.If(frame.scalar(condition)))
        with builder.inside(branch.then):
            lower_all(frame, body)
        region = branch.otherwise


def _select(frame: Frame, statement: tree.SelectCase) -> None:
    builder = frame.builder
    selector = frame.scalar(statement.selector)

    def bound(predicate: str, limit: syntax.Expr | None) -> Value:
        if limit is None:
            return builder.constant(1, I1)
        value = frame.scalar(limit)
        if types.is_simple(selector.type):
            value = builder.convert(value, selector.type)
        return operators.compared(builder, predicate, selector, value)

    def within(low: syntax.Expr | None, high: syntax.Expr | None) -> Value:
        return (
            bound("eq", low) if low == high else builder.both(bound("ge", low), bound("le", high))
        )

    region = builder.region
    for case in sorted(statement.cases, key=lambda case: case.ranges is None):
        with builder.inside(region):
            if case.ranges is None:
                lower_all(frame, case.body)
                return
            branch = builder.add(fir.If(reduce(builder.either, (within(*r) for r in case.ranges))))
        with builder.inside(branch.then):
            lower_all(frame, case.body)
        region = branch.otherwise


def loop_body(frame: Frame, body: Sequence[Statement], *loops: Statement) -> None:
    """A body that `cycle` of any of the loops ends."""
    lower_all(frame, body)
    for loop in loops:
        if label := frame.cycles.pop(loop, None):
            frame.builder.add(fir.Label(label))


def _while(frame: Frame, statement: tree.DoWhile) -> None:
    builder = frame.builder
    with builder.inside(builder.add(fir.Forever()).body):
        if statement.condition is not None:
            with builder.scope():
                with builder.when(builder.negation(frame.scalar(statement.condition))):
                    builder.add(
                        fir.Goto(frame.exits.setdefault(statement, frame.new_label("exit")))
                    )
        loop_body(frame, statement.body, statement)


@contextmanager
def _block(frame: Frame, scope: Scope) -> Iterator[None]:
    prologue = frame.blocks[scope] = Prologue(frame.names)
    body = Region()
    with frame.builder.inside(body):
        yield
    del frame.blocks[scope]
    frame.builder.move(*prologue.region.take_ops(), *body.take_ops())


def _associate(frame: Frame, statement: tree.Associate) -> None:
    memory = {}
    for name in statement.names:
        selector = name.selector
        assert selector is not None
        if designators.is_variable(selector):
            memory[name] = designators.data(frame, selector)
        else:
            value = frame.evaluate(selector)
            memory[name] = operands.copied(frame, value, frame.types.element(selector.type))
    with frame.using(frame.bound(memory)):
        lower_all(frame, statement.body)


def check_branches(region: Region) -> None:
    for goto in region.all(fir.Goto):
        if (label := fir.label_of(goto)) is None or not region.contains(label):
            raise CompileError(
                goto.location,
                "this statement branches into a block, or out of device code; "
                "branch to a statement at the same or an outer level",
            )
