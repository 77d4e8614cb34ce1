"""Finds the reductions of each `!$cuf kernel` loop, and gives each thread its other scalars.

    cuf.kernel { acc.loop { %s = %s + a(i) } }

gains `reduction(%s)` on the loop. A scalar of the host that each iteration assigns and then reads
is private, as CUDA Fortran has it. Any other keeps its sequential meaning: one that is only
assigned comes back to the host, and one that the iterations hand on makes them run in order.

A scalar that looks handed on only because a condition guards its assignment is private too. The
directive promises that this is legal, and a warning says that it could not be proved.
"""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.analysis import memory, races
from accfort.ir.analysis.constructs import directly_nested_loops, name_of
from accfort.ir.analysis.liveness import Liveness
from accfort.ir.analysis.reductions import reduction_operator, touching
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, cuf, fir
from accfort.ir.dialects.arith import constant_of
from accfort.passes.acc import implicit_data, loop_scalars
from accfort.passes.context import PassContext
from accfort.passes.cuda import indirect_reductions
from accfort.passes.cuda.indirect_reductions import always_runs, may_be_private
from accfort.passes.rewriting import replicas


def run(module: fir.Module, context: PassContext) -> None:
    for kernel in module.body.all(cuf.Kernel):
        for loop in directly_nested_loops(kernel.body):
            _classify(kernel, loop, context)
            for record in races.records_handed_on(loop):
                reason = f"each iteration needs the '{name_of(record)}' of the one before"
                _use_one_thread(kernel, loop, loop, reason, context)
            if loop.mode != "seq":
                for store, name in indirect_reductions.convert_all(loop, context):
                    reason = f"all would assign and read the one '{name}'; use a plain scalar"
                    _use_one_thread(kernel, loop, store, reason, context)
                _privatize_aggregates(loop, context)


def _classify(kernel: cuf.Kernel, loop: acc.Loop, context: PassContext) -> None:
    users_of = loop.body.users_of
    scalars = replicas.assigned_scalars(loop)
    liveness, copies = Liveness(loop.body, scalars), []
    read_first: list[Value] = []
    results: list[Value] = []
    on_device: list[fir.Variable] = []
    for scalar in scalars:
        users = touching(scalar, loop.body)
        if not isinstance(scalar, fir.Variable) or replicas.is_atomic(users):
            continue
        operator = reduction_operator(scalar, loop.body)
        if operator and not replicas.is_loop_index(users):
            copies.append(replicas.reduction(scalar, operator))
            context.report.remark(loop.location, f"implicit reduction({operator}: {scalar.name})")
        elif scalar.cuda and not replicas.is_loop_index(users):
            on_device.append(scalar)
        elif liveness.at_entry(scalar):
            read_first.append(scalar)
        elif all(map(_is_plain_assignment, users)):
            results.append(scalar)
    unproved: list[Value] = [*read_first, *on_device]
    for scalar in loop_scalars.classify(loop, unproved, Liveness(kernel.body, unproved)).carried:
        reason = (
            f"each iteration needs the '{name_of(scalar)}' of the one before; "
            "if it is a sum or the like, only accumulate into it"
        )
        _use_one_thread(kernel, loop, users_of(scalar)[0], reason, context)
    for shared in on_device:
        stores = [u for u in users_of(shared) if isinstance(u, fir.Store) and always_runs(u, loop)]
        if stores and any(isinstance(user, fir.Load) for user in users_of(shared)):
            reason = (
                f"all would assign and read the one '{shared.name}', which is {shared.cuda} data; "
                "for each to have its own, drop that attribute"
            )
            _use_one_thread(kernel, loop, stores[0], reason, context)
    for scalar in read_first:
        if loop.mode == "seq" and types.is_simple(types.data_type(scalar.type)):
            results.append(scalar)
            continue
        copies.append(replicas.firstprivate(scalar))
        if loop.mode != "seq":
            context.report.warn(
                users_of(scalar)[0].location,
                f"'{name_of(scalar)}' may be read before an iteration assigns it, but each thread "
                "has its own; assign it first in every iteration",
            )
    replicas.attach(loop, copies)
    implicit_data.add_copies(kernel, results, context)


def _use_one_thread(
    kernel: cuf.Kernel, loop: acc.Loop, cause: Op, reason: str, context: PassContext
) -> None:
    if loop.mode != "seq":
        loop.mode, kernel.num_gangs = "seq", [Builder.before(kernel).constant(1)]
        context.report.warn(cause.location, f"this loop runs on one thread, since {reason}")


def _privatize_aggregates(loop: acc.Loop, context: PassContext) -> None:
    """Those that the iterations use as temporaries, by reading a part that they assign."""
    writes: dict[Value, list[memory.Access]] = {}
    reads: dict[Value, list[memory.Place]] = {}
    for access in memory.accesses(loop.body):
        root, *steps = memory.derivation(access.address)
        if may_be_private(root) and not replicas.is_atomic([access.op]):
            if access.reads:
                reads.setdefault(root, []).extend(access.places())
            if access.writes and all(map(_stays_in_place, steps)) and not loop.body.contains(root):
                writes.setdefault(root, []).append(access)
    temporaries = []
    for root, stores in writes.items():
        unread = [a.op for a in stores if not memory.any_overlap(a.places(), reads.get(root, []))]
        if len(unread) == len(stores):
            continue
        temporaries.append(replicas.firstprivate(root))
        if result := next((op for op in unread if not always_runs(op, loop)), None):
            context.report.warn(
                result.location,
                f"'{name_of(root)}' is each thread's temporary, so the host will not see this "
                "value; assign it to a variable of its own",
            )
    replicas.attach(loop, temporaries)


def _stays_in_place(step: Value) -> bool:
    """Whether it leads to the same part of a variable in every iteration."""
    if isinstance(step, fir.ArrayCoor):
        return None not in map(constant_of, step.indices)
    return isinstance(step, fir.Coordinate | fir.Convert | fir.Embox | fir.BoxAddress)


def _is_plain_assignment(op: Op) -> bool:
    """Not of a loop's index, nor of the result that a function has to give to something."""
    if not isinstance(op, fir.Store) or op.index or memory.is_address(op.value):
        return False
    value = op.value.operand if isinstance(op.value, fir.Convert) else op.value
    return value.pure if isinstance(value, fir.Call) else not isinstance(value, acc.AtomicCapture)
