"""Builds private copies and reductions from their recipes, for threads on a CPU.

    %r = acc.reduction varPtr(%s) ; acc.loop gang reduction(%r) { ... %r ... }

becomes, in a kernel with several gangs,

    %partial = fir.alloca ; init(%partial)
    acc.compute_region {
      %r = fir.alloca ; init(%r) ; acc.loop gang { ... %r ... } ; combine(%partial, %r)
    }
    fir.runtime ordered_begin ; combine(%s, %partial) ; fir.runtime ordered_end

Threads combine their partial results in order, so the rounding is the same on every run. A variable
that no other thread sees takes the loop's result at once.

It is legal for iterations to share one private copy while they take turns. A loop gets the flag
`lanes`, and a copy for each iteration, only if it is independent, leaves no last value, and writes
no private memory from outside it but its scalar reductions. The user's `vector` clause vouches for
arrays. Iterations also take turns at an `acc.privatize` that lacks one of the loop's levels.
"""

from __future__ import annotations

from collections.abc import Iterator

from accfort.ir.analysis import memory
from accfort.ir.analysis.constructs import has_many_gangs
from accfort.ir.analysis.liveness import is_scalar_variable
from accfort.ir.analysis.loops import may_deal_anew, terms
from accfort.ir.analysis.reductions import (
    accumulating_steps,
    is_updated_at_once,
    reduction_operator,
)
from accfort.ir.builder import Builder
from accfort.ir.core import Argument, Op, Region, Value
from accfort.ir.dialects import acc, arith, fir
from accfort.ir.types import I1, Ref
from accfort.passes.acc.copies import (
    Recipes,
    allocate,
    differs,
    drop_storage,
    forwarded,
    storage_of,
)
from accfort.passes.context import PassContext
from accfort.passes.rewriting import private_storage
from accfort.passes.rewriting.hoisting import Hoister


def run(module: fir.Module, context: PassContext) -> None:
    recipes = Recipes(module)
    launches = module.body.all(acc.Launch)
    many_gangs = {launch.kernel for launch in launches if has_many_gangs(launch)}
    for function in fir.functions(module, "kernel", "routine"):
        _Function(function, recipes, function.name in many_gangs).materialize()


def _can_run_in_step(loop: acc.Loop) -> bool:
    """Iterations that take turns may share a work array of their gang, or leave a last value."""
    if loop.mode != "independent" or not all(map(_starts_afresh, loop.firstprivates)):
        return False
    reserved = filter(None, map(storage_of, loop.replicas()))
    if not all({*loop.levels()} <= {*storage.levels} for storage in reserved):
        return False
    private = {*loop.privates, *loop.firstprivates, *filter(is_scalar_variable, loop.reductions)}
    written = (memory.root_of(a.address) for a in memory.accesses(loop.body) if a.writes)
    shared = [root for root in written if root not in private and not loop.body.contains(root)]
    if loop.vector and not loop.chosen:  # the user promises that lanes can share the arrays
        shared = [
            root for root in shared if is_scalar_variable(root) or isinstance(root, acc.Reduction)
        ]
    return not any(map(memory.is_private_memory, shared))


def _may_reuse_dummy(loop: acc.Loop) -> bool:
    """Whether a routine's loop may have its iterations take turns at its caller's private array."""
    if loop.mode != "independent" or (loop.vector and not loop.chosen):
        return False
    for access in memory.accesses(loop.body):
        if access.writes and isinstance(access.op, fir.Store | fir.Copy | fir.Call):
            root, *steps = memory.derivation(access.address)
            if isinstance(root, fir.Declare) and isinstance(memory.root_of(root.memory), Argument):
                parts = (term for step in steps for term in _subscript_terms(step))
                if set(loop.body.arguments).isdisjoint(parts):
                    return True
    return False


def _subscript_terms(step: Value) -> list[Value]:
    is_subscripted = isinstance(step, fir.ArrayCoor | fir.Slice)
    operands = step.operands() if isinstance(step, Op) and is_subscripted else []
    return [term for operand in operands for term in terms(operand)]


def _assignments(variable: Value, body: Region) -> Iterator[Op]:
    """The ops that are sure to assign it, or an inner loop's copy whose last value it gets."""
    for user in body.users_of(variable):
        if isinstance(user, acc.Firstprivate):
            yield from _assignments(user, body) if user.last else ()
        elif any(a.address is variable and not a.reads for a in memory.accesses_of(user)):
            yield user


def _is_guarded_extreme(clause: acc.Reduction, body: Region) -> bool:
    return (
        clause.operator in ("max", "min")
        and is_scalar_variable(clause)
        and any(isinstance(u, fir.Store) and u.parent is not body for u in body.users_of(clause))
        and reduction_operator(clause, body) == clause.operator
    )


def _extreme_of_each(
    clause: acc.Reduction, accumulator: Value, once: Builder, start: Builder, body: Region
) -> Value:
    """LLVM finds no reduction in `if (x > s) s = x`, so each iteration gets its own `s`."""
    identity = once.load(accumulator)  # were it a constant, LLVM would bring the branch back
    copy = start.temporary(once.add(arith.Opaque(identity, type=identity.type)))
    end = Builder(body, clause.location)
    step = (end.maximum if clause.operator == "max" else end.minimum)(
        end.load(accumulator), end.load(copy)
    )
    assert isinstance(step, arith.Binary)
    step.reassoc = True
    end.store(step, accumulator)
    return copy


def _free_order(accumulator: Value, region: Region) -> None:
    for step in accumulating_steps(accumulator, region):
        step.free_order()


def _starts_afresh(clause: Value) -> bool:
    return (
        isinstance(clause, acc.Firstprivate) and is_scalar_variable(clause) and clause.last is None
    )


class _Function:
    def __init__(self, function: fir.Function, recipes: Recipes, many_gangs: bool) -> None:
        self.function = function
        self.recipes = recipes
        self.team = function.body.all(acc.ComputeRegion)[0] if many_gangs else None
        self.finish = Region()  # what each thread does in its turn, at the end

    def materialize(self) -> None:
        for cache in self.function.body.all(acc.Cache):
            cache.erase()  # a hint, and a CPU's caches need none
        for loop in self.function.body.all(acc.Loop):
            if self.function.role == "routine" and (loop.gang or loop.worker):
                loop.mode = "seq" if _may_reuse_dummy(loop) else loop.mode
            loop.lanes = _can_run_in_step(loop)
        for owner in self.function.body.all(acc.Replicating):
            if owner.replicas():
                self.expand(owner)
        drop_storage(self.function)
        if self.finish.ops:
            assert self.team is not None
            builder = Builder(self.function.body, self.team.location)
            builder.add(fir.RuntimeCall("ordered_begin"))
            builder.move(*self.finish.take_ops())
            builder.add(fir.RuntimeCall("ordered_end"))

    def expand(self, owner: acc.Replicating) -> None:
        """Loops set up before they start and finish after they end; regions do both per gang."""
        clauses = owner.replicas()
        owner.privates, owner.firstprivates, owner.reductions = [], [], []
        setup, each, teardown = Region(), Region(), Region()
        is_loop = isinstance(owner, acc.Loop)
        is_in_step = isinstance(owner, acc.Loop) and owner.lanes
        replacements: dict[Value, Value] = {}
        for clause in clauses:
            clause.erase()
            once, start = Builder(setup, clause.location), Builder(each, clause.location)
            end = Builder(teardown, clause.location)
            if isinstance(clause, acc.Reduction):
                copy = self.reduce(clause, owner, once, once if is_loop else start, end)
                if is_in_step and _is_guarded_extreme(clause, owner.body):
                    copy = _extreme_of_each(clause, copy, once, start, owner.body)
                elif is_in_step and is_scalar_variable(clause):
                    if not is_updated_at_once(clause, owner.body.users_of(clause)):
                        copy = self.partial_of_each(clause, copy, start, owner.body)
            elif not (users := owner.body.users_of(clause)):
                continue
            elif isinstance(clause, acc.Firstprivate):
                where = once if is_loop and not is_in_step else start
                copy = self.copy_in(clause, owner, where, end)
                replacements |= forwarded(clause, copy, users, where)
            else:
                copy = self.recipes.private(clause, start if is_in_step else once, start)
            replacements[clause] = copy
        owner.body.replace_uses(replacements)
        if any(op.count is not None for op in each.all(fir.Alloca)) and is_loop:
            rest, inside = owner.body.take_ops(), Builder(owner.body, owner.location)
            with inside.scope():
                inside.move(*each.take_ops(), *rest)
        Builder.at_start(owner.body, owner.location).move(*each.take_ops())
        if not is_loop:
            Builder.before(owner).move(*setup.take_ops())
            Builder(owner.body).move(*teardown.take_ops())
            return
        builder = Builder.before(owner)
        owner.erase()
        with builder.scope():
            builder.move(*setup.take_ops(), owner, *teardown.take_ops())

    def copy_in(
        self, clause: acc.Firstprivate, owner: acc.Replicating, start: Builder, end: Builder
    ) -> Value:
        original = clause.var_ptr
        if isinstance(owner, acc.Loop) and clause.last and not self.is_shared(original):
            return original  # within one thread the iterations keep their order
        copy = self.recipes.firstprivate(clause, start)
        if clause.last:
            if isinstance(owner, acc.Loop) and may_deal_anew(self.function):
                owner.gang_static = None  # so that a later thread has later iterations
            self.keep_last(clause, copy, owner.body, start.load(copy), end)
        return copy

    def keep_last(
        self, clause: acc.Firstprivate, copy: Value, body: Region, first: Value, end: Builder
    ) -> None:
        """Each thread that assigned the scalar stores it in its turn, so the last one wins."""
        original = clause.var_ptr
        if self.team is None or not self.is_hoisted(original):
            end.store(end.load(copy), original)
            return
        before = Builder.before(self.team)
        assigned = before.temporary(before.constant(0, I1))
        kept = before.alloca(copy.type.target if isinstance(copy.type, Ref) else copy.type)
        here = before.temporary(before.constant(0, I1))
        for user in _assignments(clause, body):
            marker = Builder.before(user)
            marker.store(marker.constant(1, I1), here)
        # Only the value shows whether a callee assigned it.
        with end.when(end.either(end.load(here), differs(first, end.load(copy), end))):
            end.store(end.load(copy), kept)
            end.store(end.constant(1, I1), assigned)
            end.store(end.constant(0, I1), here)
        finish = Builder(self.finish, clause.location)
        with finish.when(finish.load(assigned)):
            finish.store(finish.load(kept), original)

    def reduce(
        self,
        clause: acc.Reduction,
        owner: acc.Replicating,
        once: Builder,
        start: Builder,
        end: Builder,
    ) -> Value:
        is_ordered = isinstance(owner, acc.Loop) and owner.mode == "seq"
        if not is_ordered:
            _free_order(clause, owner.body)
        among_gangs = self.team is not None and self.is_shared(clause.var_ptr)
        if (
            isinstance(owner, acc.Loop)
            and not among_gangs
            and (is_ordered or not is_scalar_variable(clause))
        ):
            if self.is_shared(clause.var_ptr):
                owner.mode = "seq"  # its iterations now meet in memory that looks shared
            return clause.var_ptr
        thread_result = self.thread_partial(clause) if among_gangs else None
        copy = allocate(clause, once)
        self.recipes.apply(clause, "init", start, copy)
        needs_lock = thread_result is None and self.is_contended(clause, owner)
        if needs_lock:
            end.add(fir.RuntimeCall("critical_begin"))
        self.recipes.apply(clause, "combiner", end, thread_result or clause.var_ptr, copy)
        if needs_lock:
            end.add(fir.RuntimeCall("critical_end"))
        return copy

    def partial_of_each(
        self, clause: acc.Reduction, accumulator: Value, start: Builder, body: Region
    ) -> Value:
        """Gives each iteration a copy of `s`: in `s = s + f(i)`, other lanes may run during `f`."""
        copy, end = allocate(clause, start), Builder(Region(), clause.location)
        self.recipes.apply(clause, "init", start, copy)
        self.recipes.apply(clause, "combiner", end, accumulator, copy)
        _free_order(accumulator, end.region)
        Builder(body).move(*end.region.take_ops())
        return copy

    def is_contended(self, clause: acc.Reduction, owner: acc.Replicating) -> bool:
        """Whether other gangs may combine into the same place, though we cannot say which."""
        return self.is_shared(clause.var_ptr) and isinstance(owner, acc.Loop) and owner.gang

    def is_shared(self, address: Value) -> bool:
        root = memory.root_of(address)
        if isinstance(root, fir.Declare):
            return self.is_shared(root.memory)
        return not all(place.is_private for place in memory.places(address))

    def is_hoisted(self, value: Value) -> bool:
        return self.team is not None and not self.team.body.contains(value)

    def thread_partial(self, clause: acc.Reduction) -> Value | None:
        """Memory for this thread's partial result, if every gang means the same variable."""
        assert self.team is not None
        before = Builder.before(self.team)
        before.location = clause.location
        hoister = Hoister(before, lambda value: value if self.is_hoisted(value) else None)
        if (early := private_storage.hoisted(clause, hoister)) is None:
            return None
        partial = allocate(early, before)
        self.recipes.apply(early, "init", before, partial)
        self.recipes.apply(
            early, "combiner", Builder(self.finish, clause.location), early.var_ptr, partial
        )
        return partial
