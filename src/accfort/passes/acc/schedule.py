"""Decides for each loop whether it runs in parallel, and at which levels.

    acc.kernels { acc.loop implicit { acc.loop implicit { a(i,j) = b(i,j) } } }

becomes

    acc.kernels { acc.loop gang mode(independent) { acc.loop vector mode(independent) { ... } } }

Afterwards every loop's mode is `independent` or `seq`. A loop is `auto` by default in `kernels`,
and independent elsewhere (OpenACC 2.9.6, 2.9.7). An `auto` loop is parallel only if that gives
the sequential result, so its scalars become reductions or keep their last values.

In a loop that is independent on the user's word, a scalar in no clause of the loop is shared. It
gets a copy for each iteration only where that gives the same result as sharing it without a race.
If the iterations hand its value on, the word is wrong, and the loop runs in order.
"""

from __future__ import annotations

from accfort.advice import ADVICE, advice_at
from accfort.diagnostics import CompileError, Language
from accfort.ir.analysis import constructs, dependence, races
from accfort.ir.analysis.constructs import directly_nested_loops, name_of
from accfort.ir.analysis.liveness import Liveness
from accfort.ir.analysis.memory import is_private_memory
from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, cuf, fir
from accfort.ir.types import I32
from accfort.passes.acc import loop_levels, loop_scalars
from accfort.passes.context import PassContext
from accfort.passes.rewriting import replicas


def run(module: fir.Module, context: PassContext) -> None:
    routines = constructs.routines(module)
    for compute in module.body.all(acc.Compute):
        level = "seq" if isinstance(compute, acc.Serial) else "gang"
        _Scheduler(compute.body, compute, level, context).schedule(routines)
    for function in fir.functions(module, "routine"):
        level = routines[function.name].level if function.name in routines else "seq"
        _Scheduler(function.body, None, level, context).schedule(routines)


class _Scheduler:
    def __init__(
        self, region: Region, compute: acc.Compute | None, level: str, context: PassContext
    ) -> None:
        self.region, self.compute, self.level = region, compute, level
        self.report, self.sanitize = context.report, context.sanitize
        self.in_kernels = isinstance(compute, acc.Kernels)
        self.loops = region.all(acc.Loop)
        # These are `do concurrent`, and not a `sum` or the like.
        self.promised = {loop for loop in self.loops if loop.concurrent and loop.mode}
        self.reasons: dict[acc.Loop, str] = {}

    def schedule(self, routines: dict[str, acc.Routine]) -> None:
        # A copy made for an outer loop is a new variable, so liveness is found for each depth.
        depth = directly_nested_loops(self.region) if self.level != "seq" else []
        while depth:
            assigned = {
                loop: [
                    scalar
                    for scalar in replicas.assigned_scalars(loop)
                    if not replicas.is_atomic(loop.body.users_of(scalar))
                ]
                for loop in depth
                if loop.mode != "seq"
            }
            every = [scalar for scalars in assigned.values() for scalar in scalars]
            around = loop_scalars.liveness_around(self.region, every)
            for loop in assigned:
                self.decide(loop, assigned[loop], around)
            depth = [inner for loop in depth for inner in directly_nested_loops(loop.body)]
        for loop in self.loops:
            if self.level == "seq" or loop.mode == "seq":
                loop.mode = "seq"
                loop.gang = loop.worker = loop.vector = False
        loop_levels.assign_levels(
            self.region, self.compute, routines, self.reasons, may_be_gang=self.level == "gang"
        )
        for loop in self.loops:
            self.describe(loop)

    def decide(self, loop: acc.Loop, assigned: list[Value], around: Liveness) -> None:
        scalars = loop_scalars.classify(loop, assigned, around)
        clauses, carried = scalars.clauses, scalars.carried
        if loop.mode == "auto" or (loop.mode is None and self.in_kernels):
            carried = carried + [clause.var_ptr for clause in scalars.guarded]
            reason = _carrying(carried) or dependence.obstacle(loop, assigned)
        else:
            # Array syntax applies an impure elemental function in element order.
            reason = dependence.side_effect(loop) if loop.implicit else None
            if not reason:
                _refuse_early_exit(loop)
                reason = self.broken_promise(loop, assigned, carried)
            clauses = [c for c in clauses + scalars.guarded if not reason and self.takes(c, loop)]
        if reason:
            loop.mode, self.reasons[loop] = "seq", reason
            return
        loop.mode = "independent"
        # The last value is the last thread's, so the iterations must be dealt out in order.
        kept = {clause.last for clause in clauses if isinstance(clause, acc.Firstprivate)}
        if kept - {None}:
            loop.gang_static = None
        if "sometimes" in kept:
            loop.tile = []
        replicas.attach(loop, clauses)

    # ---- Loops that the user calls independent

    def broken_promise(
        self, loop: acc.Loop, assigned: list[Value], carried: list[Value]
    ) -> str | None:
        """Why it must run in order all the same. The checker is to see the race instead."""
        if loop.concurrent and self.in_kernels:
            return _carrying(carried)
        is_outermost = not any(
            isinstance(op, acc.Loop) and op.mode == "independent" for op in loop.ancestors()
        )
        has_gangs = self.level == "gang" and (loop.gang or is_outermost)
        if has_gangs and not self.in_kernels:  # a clause or a block gives each gang a copy
            carried = [
                c for c in carried if not is_private_memory(c) or getattr(c, "implicit", False)
            ]
        is_cuda = isinstance(self.compute, cuf.Kernel)  # which has rules of its own
        if self.sanitize or is_cuda or (has_gangs and self.compute is None):
            return None
        reason = _carrying(carried)
        for root in () if reason or loop.implicit else races.updated_by_all(loop):
            if not (has_gangs and is_private_memory(root)):
                reason = f"several iterations update the same part of '{name_of(root)}'"
        for scalar in assigned:
            if other := replicas.equivalent(scalar, loop.body):
                reason = f"'{name_of(scalar)}' shares memory with '{name_of(other)}'"
        if reason:
            advice = advice_at(loop.location).remove_dependence
            self.report.warn(loop.location, f"this loop runs in order: {reason}; {advice}")
            if has_gangs and isinstance(self.compute, acc.Parallel):
                self.compute.num_gangs = [Builder.before(self.compute).constant(1, I32)]
        return reason

    def takes(self, clause: acc.Replica, loop: acc.Loop) -> bool:
        """Whether the loop gets the clause. If not, its iterations share the scalar."""
        variable = clause.var_ptr
        users = loop.body.users_of(variable)
        if replicas.is_loop_index(users):
            return True
        if isinstance(variable, acc.Entry) and not isinstance(variable, acc.Replica):
            by_rule = variable.implicit and variable.data_clause in ("acc_copy", "acc_reduction")
            if isinstance(clause, acc.Reduction):  # any other outcome would be a race
                is_liberty = variable.data_clause == "acc_copy" and isinstance(
                    self.compute, acc.Parallel
                )
                clause.races = self.sanitize and (is_liberty or not by_rule)
                return True
            return by_rule or (loop.concurrent and self.in_kernels)
        if isinstance(clause, acc.Reduction):
            self.warn_if_lost(clause, loop)
            return not isinstance(variable, fir.Declare) or not loop.gang
        if isinstance(variable, acc.Reduction | fir.Declare) or loop.levels() == ("gang",):
            return False
        return not all(isinstance(user, fir.Store) for user in users)  # lanes may share a flag

    def warn_if_lost(self, clause: acc.Reduction, loop: acc.Loop) -> None:
        variable, compute = clause.var_ptr, self.compute
        if not (compute and isinstance(variable, acc.Firstprivate) and variable.implicit):
            return
        readers = (op for op in self.region.users_of(variable) if not isinstance(op, fir.Store))
        if variable in compute.firstprivates and all(map(loop.body.contains, readers)):
            name = name_of(variable)
            clause.races = self.sanitize
            self.report.warn(
                loop.location,
                f"'{name}' is firstprivate, so what this loop accumulates in it is lost; "
                f"add {advice_at(loop.location).reduction(clause.operator, name)}",
            )

    def describe(self, loop: acc.Loop) -> None:
        if loop.mode == "seq":
            reason = self.reasons.get(loop)
            text = f"loop is sequential: {reason}" if reason else "loop is sequential"
            if reason and loop in self.promised:
                advice = ADVICE[Language.DO_CONCURRENT].remove_dependence
                self.report.warn(
                    loop.location, f"'do concurrent' runs in order: {reason}; {advice}"
                )
        else:
            text = f"loop is parallel: {', '.join(loop.levels()) or 'within one thread'}"
            if len(loop.lowers) > 1:
                text += f", collapse({len(loop.lowers)})"
        for clause in loop.replicas():
            if isinstance(clause, acc.Reduction) and clause.implicit:
                text += (
                    f"; implicit {advice_at(loop.location).reduction(clause.operator, clause.name)}"
                )
        self.report.remark(loop.location, text)


def _carrying(carried: list[Value]) -> str | None:
    return f"'{name_of(carried[0])}' is carried from one iteration to the next" if carried else None


def _refuse_early_exit(loop: acc.Loop) -> None:
    labels = {label.name for label in loop.body.all(fir.Label)}
    for goto in loop.body.all(fir.Goto):
        if goto.label not in labels:
            raise CompileError(
                goto.location,
                "this statement leaves a parallel loop, whose iterations have no order; "
                + advice_at(loop.location).run_in_order,
                [(loop.location, "the loop is here")],
            )
