"""Keeps the value that a sequential run would leave in a scalar, when threads take turns.

If each iteration assigns the scalar, the last one stores it. Otherwise

    %t = acc.firstprivate varPtr(%x) last(sometimes) ; acc.loop firstprivate(%t) { ... }

becomes a reduction, with the operator `latest`, of the pair of an iteration's number and the
value that it left.

This is legal if no iteration reads the value that another left, which the scheduler has proved or
the user has promised. A write that may not happen, as a callee's, counts only if it changes the
value: the scheduler takes such a callee to read the scalar too, so only a promise gets it here,
and then at most one iteration may change it. A pointer has no `latest`, and its loop runs in order.
"""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.analysis import constructs, memory
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import I1, I64, Record, Ref
from accfort.passes.acc.copies import differs
from accfort.passes.context import PassContext
from accfort.passes.gpu import teams
from accfort.passes.rewriting import private_storage
from accfort.passes.rewriting.inlining import is_plain_access


def run(module: fir.Module, context: PassContext) -> None:
    launches = teams.launches(module)
    for loop in module.body.all(acc.Loop):
        pointers = (c for c in loop.replicas() if types.box_of(c.type) and _has_last(c))
        if any(map(_is_read_later, pointers)) and not (loop.gang and _is_in_parallel(loop)):
            with private_storage.following_loops(constructs.enclosing_function(loop).body):
                loop.gang = loop.worker = loop.vector = loop.chosen = False
            loop.mode = "seq"
            text = "on a GPU the loop is sequential, since a pointer's last target is used after it"
            context.report.remark(loop.location, text)
    # Inner loops first: what they leave behind is an assignment in the loop around them.
    for loop in reversed(module.body.all(acc.Loop)):
        for clause in loop.replicas():
            if not isinstance(clause, acc.Firstprivate) or clause.last is None:
                continue
            how, clause.last = clause.last, None
            if not loop.levels() or types.box_of(clause.type):
                _use_original(clause, loop)
            elif how == "always":
                _store_in_last_iteration(clause, loop)
            else:
                _reduce_to_latest(clause, loop)
                launch = launches.get(constructs.enclosing_function(loop).name)
                is_shared = not memory.is_private_memory(clause.var_ptr)
                if launch and loop.gang and is_shared and _is_in_parallel(loop):
                    launch.automatic, launch.num_gangs = None, []  # gangs could not agree on it


def _has_last(value: Value) -> bool:
    return isinstance(value, acc.Firstprivate) and value.last is not None


def _is_in_parallel(loop: acc.Loop) -> bool:
    return any(
        isinstance(op, acc.ComputeRegion) and op.construct == "parallel" for op in loop.ancestors()
    )


def _is_read_later(clause: acc.Replica) -> bool:
    """The host never sees a kernel's pointer, so only the kernel's own reads count."""
    pointer = clause.var_ptr
    if not memory.is_private_memory(pointer):
        return True
    users = pointer.users()
    touched = (a for user in users if not _has_last(user) for a in memory.accesses_of(user))
    if any(access.reads and access.address is pointer for access in touched):
        return True
    return isinstance(pointer, acc.Firstprivate) and _has_last(pointer) and _is_read_later(pointer)


def _use_original(clause: acc.Firstprivate, loop: acc.Loop) -> None:
    """One thread keeps the order. Otherwise it is a pointer that nothing reads again."""
    if not loop.levels():
        loop.firstprivates.remove(clause)
        loop.body.replace_uses({clause: clause.var_ptr})
        clause.erase()


def _trips(loop: acc.Loop) -> list[Value]:
    before = Builder.before(loop)
    return [
        before.trip_count(*axis) for axis in zip(loop.lowers, loop.uppers, loop.steps, strict=True)
    ]


def _store_in_last_iteration(clause: acc.Firstprivate, loop: acc.Loop) -> None:
    trips, before = _trips(loop), Builder.before(loop)
    lasts = [
        before.index_at(lower, step, before.minus(count, 1))
        for lower, step, count in zip(loop.lowers, loop.steps, trips, strict=True)
    ]
    private = acc.Private(var_ptr=clause.var_ptr, name=clause.name, implicit=True, type=clause.type)
    loop.privates.append(before.add(private))
    loop.firstprivates.remove(clause)
    loop.body.replace_uses({clause: private})
    clause.erase()
    end = Builder(loop.body, loop.location)
    is_last = end.constant(1, I1)
    for index, last in zip(loop.body.arguments, lasts, strict=True):
        is_last = end.both(is_last, end.compare("eq", index, last))
    with end.when(is_last):
        end.store(end.load(private), clause.var_ptr)


def _reduce_to_latest(clause: acc.Firstprivate, loop: acc.Loop) -> None:
    held = types.data_type(clause.type)
    name = "latest." + "".join(c for c in str(held) if c.isalnum())
    record = Record(name, [("when", I64), ("value", held)])
    trips, before = _trips(loop), Builder.before(loop)
    latest = before.alloca(record)
    before.store(before.constant(-1), before.component(latest, "when"))
    reduction = acc.Reduction(var_ptr=latest, name=clause.name, operator="latest", type=Ref(record))
    private_storage.reserve(reduction, latest, private_storage.levels_at(loop), before)
    loop.reductions.append(before.add(reduction))

    assigned = _was_assigned(clause, loop)
    end = Builder(loop.body, loop.location)
    with end.when(assigned):
        number = end.constant(0)
        for axis in zip(loop.body.arguments, loop.lowers, loop.steps, trips, strict=True):
            index, lower, step, count = (end.convert(value, I64) for value in axis)
            number = end.plus(end.times(number, count), end.divide(end.minus(index, lower), step))
        end.store(number, end.component(reduction, "when"))
        end.store(end.load(clause), end.component(reduction, "value"))

    after = Builder.after(loop)
    with after.when(after.compare("ge", after.load(after.component(latest, "when")), 0)):
        after.store(after.load(after.component(latest, "value")), clause.var_ptr)


def _was_assigned(clause: acc.Firstprivate, loop: acc.Loop) -> Value:
    """At the end of an iteration. What a callee or a pointer may have done shows in the value."""
    users = loop.body.users_of(clause)
    stores = [op for op in users if isinstance(op, fir.Store) and op.address is clause]
    calls = [
        op
        for op in users
        if isinstance(op, fir.Call) and clause in (op.arguments[n] for n in op.defines)
    ]
    is_plain = all(is_plain_access(user, clause) for user in users)
    start = Builder.at_start(loop.body, loop.location)
    assigned, old = start.temporary(start.constant(0, I1)), None if is_plain else start.load(clause)
    for writer in (*stores, *calls):
        marker = Builder.before(writer)
        marker.store(marker.constant(1, I1), assigned)
    end = Builder(loop.body, loop.location)
    marked = end.load(assigned)
    return marked if old is None else end.either(marked, differs(old, end.load(clause), end))
