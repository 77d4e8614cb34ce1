"""Builds private copies and reductions for the threads of a GPU.

    %r = acc.reduction varPtr(%s) ; acc.loop gang vector reduction(%r) { ... }

gives each thread a private copy. Each gang combines its copies into a partial result, which it
leaves in its slot in device memory, and a second kernel combines the slots. Where the site cannot
tell how large a slot is, as in a gang routine, gangs update the variable atomically instead.

The innermost level of a clause's `acc.privatize` is the team that shares one copy.

A copy is left out where it cannot be told from the original: a `firstprivate` that the construct
may not change, or a reduction that one thread makes into a variable that no other gang can see.
"""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.constructs import has_many_gangs
from accfort.ir.analysis.liveness import is_scalar_variable
from accfort.ir.analysis.reductions import accumulating_steps
from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir, gpu
from accfort.ir.types import BYTES, I64, Box, Ref
from accfort.passes.acc import copies
from accfort.passes.context import PassContext
from accfort.passes.gpu import reductions, teams
from accfort.passes.gpu.teams import Team, Threads
from accfort.passes.rewriting import kernel_builder, private_storage
from accfort.passes.rewriting.hoisting import Hoister

_FINISHING_WARPS = 8


def run(module: fir.Module, context: PassContext) -> None:
    recipes, launches = copies.Recipes(module), teams.launches(module)
    pending = Threads.of_all(module, context.gpu)
    while pending:
        threads = pending.pop(0)
        function = _Function(threads, launches.get(threads.function.name), recipes, context)
        function.materialize()
        for kernel in function.finishers:
            Builder(module.body).move(kernel)
            pending.append(Threads(kernel, threads.routines, threads.machine))


def _is_gang_private(address: Value) -> bool:
    """Whether no other gang can see the memory at the address."""
    root = memory.root_of(address)
    held = root.memory if isinstance(root, fir.Declare) else copies.stored_once(root)
    if held is not None and memory.is_address(held):
        return _is_gang_private(held)
    return memory.is_private_memory(root)


class _Function:
    def __init__(
        self,
        threads: Threads,
        launch: acc.Launch | None,
        recipes: copies.Recipes,
        context: PassContext,
    ) -> None:
        self.threads, self.function = threads, threads.function
        self.launch, self.recipes, self.layout = launch, recipes, context.layout
        self.has_rivals = has_many_gangs(launch) or self.function.role == "routine"
        self.finishers: list[fir.Function] = []

    def materialize(self) -> None:
        body = self.function.body
        if self.has_rivals:
            for region in body.all(acc.ComputeRegion):
                self.raise_gang_reductions(region)
        for owner in body.all(acc.Replicating):
            if owner.replicas():
                self.expand(owner)
        copies.drop_storage(self.function)
        loads = [(load, copies.stored_once(load.address)) for load in body.all(fir.Load)]
        replacements: dict[Value, Value] = {}
        for load, held in loads:
            if held is not None:
                replacements[load] = replacements.get(held, held)
        body.replace_uses(replacements)

    def raise_gang_reductions(self, region: acc.ComputeRegion) -> None:
        """A gang may run the loop many times, but delivers only one partial result."""
        builder = Builder.before(region)
        is_outside = region.body.contains
        hoister = Hoister(builder, lambda v: None if is_outside(v) else v)
        for loop in region.body.all(acc.Loop):
            for clause in loop.replicas() if loop.gang else ():
                if not isinstance(clause, acc.Reduction) or _is_gang_private(clause.var_ptr):
                    continue
                if (hoisted := private_storage.hoisted(clause, hoister)) is not None:
                    region.reductions.append(builder.add(hoisted))
                    clause.var_ptr = hoisted

    def expand(self, owner: acc.Replicating) -> None:
        clauses = owner.replicas()
        owner.privates, owner.firstprivates, owner.reductions = [], [], []
        around = self.threads.at(owner)
        inside = self.threads.inside(owner, around)
        setup, each, teardown = Region(), Region(), Region()
        replacements: dict[Value, Value] = {}
        writes = memory.Writes(owner.body)
        for clause in clauses:
            clause.erase()
            team, made = self.team_of(clause, inside), Region()
            start, end = Builder(made, clause.location), Builder(teardown, clause.location)
            if isinstance(clause, acc.Reduction):
                team = max(team, around)
                replacements[clause] = self.reduce(clause, owner, team, around, start, end)
            elif not (users := owner.body.users_of(clause)):
                continue
            elif not isinstance(clause, acc.Firstprivate):
                replacements[clause] = self.recipes.private(clause, start, start)
            elif is_scalar_variable(clause) or writes.may_change(clause):
                copy = replacements[clause] = self.recipes.firstprivate(clause, start)
                replacements |= copies.forwarded(clause, copy, users, start)
            else:
                replacements[clause] = clause.var_ptr
            place, reached_by = (
                (each, inside) if isinstance(clause, acc.Private) else (setup, around)
            )
            for op in made.all(fir.Alloca) if team is not reached_by else ():
                op.level = team.word
            Builder(place).move(*made.take_ops())
        Builder.at_start(owner.body, owner.location).move(*each.take_ops())
        if isinstance(owner, acc.Loop):
            Builder.before(owner).move(*setup.take_ops())
            Builder.after(owner).move(*teardown.take_ops())
        else:
            Builder.at_start(owner.body, owner.location).move(*setup.take_ops())
            Builder(owner.body).move(*teardown.take_ops())
        owner.body.replace_uses(replacements)

    def team_of(self, clause: acc.Replica, inside: Team) -> Team:
        """Those that share one copy. A routine's teams are no larger than the one that calls it."""
        if (storage := copies.storage_of(clause)) is None:
            return inside
        return max(self.threads.settled(Team[storage.levels[-1].upper()]), self.threads.at_start())

    def reduce(
        self,
        clause: acc.Reduction,
        owner: acc.Replicating,
        inside: Team,
        around: Team,
        start: Builder,
        end: Builder,
    ) -> Value:
        operator, is_loop = clause.rule, isinstance(owner, acc.Loop)
        is_ordered = isinstance(owner, acc.Loop) and owner.mode == "seq"
        for step in () if is_ordered else accumulating_steps(clause, owner.body):
            step.free_order()
        is_contended = self.has_rivals and not _is_gang_private(clause.var_ptr)
        if isinstance(owner, acc.Loop) and inside is around and not (is_contended and owner.gang):
            return clause.var_ptr
        partial = copies.allocate(clause, start)
        with start.when(copies.has_data(clause, start)):
            view = copies.view(partial, clause, start)
            reductions.each_part(
                start, [view], clause, lambda part: reductions.reset(start, operator, part)
            )
        with end.when(copies.has_data(clause, end)):
            views = [copies.view(variable, clause, end) for variable in (clause.var_ptr, partial)]
            if is_contended and not is_loop and self.leave_in_slot(clause, views, end):
                return partial

            def deliver(target: Value, part: Value) -> None:
                if inside is not around:
                    part = reductions.across_team(
                        end, self.layout, self.threads, operator, part, inside, around
                    )
                (reductions.combine_atomically if is_contended else reductions.combine)(
                    end, operator, target, part
                )

            reductions.each_part(end, views, clause, deliver)
        return partial

    def leave_in_slot(self, clause: acc.Reduction, views: list[Value], end: Builder) -> bool:
        launch, (target, partial) = self.launch, views
        if launch is None:
            return False
        site = Builder.before(launch)
        if (outside := teams.site_hoister(self.function, launch, site).hoist(target)) is None:
            return False
        size = self.layout.size(types.element_type(target.type))
        slot_size = site.product([site.constant(size), *site.extents(outside)])
        slots = site.add(gpu.Reserve(slot_size, type=BYTES))
        first = teams.add_argument(self.function, launch, slots)
        step = end.product([end.constant(size), *end.extents(target)])
        slot = _slot(end, target, first, step, teams.gang_number(end, launch))
        reductions.each_part(
            end, [partial, slot], clause, lambda part, place: reductions.assign(end, part, place)
        )
        self.finish(clause, outside, slots, slot_size, launch)
        return True

    def finish(
        self, clause: acc.Reduction, target: Value, slots: Value, size: Value, launch: acc.Launch
    ) -> None:
        """Lanes share the slots of a scalar, and the elements of an array."""
        site = Builder.after(launch)
        gangs = site.add(gpu.GangCount(slots, type=I64))
        region = acc.ComputeRegion(location=clause.location)
        builder = Builder(region.body, clause.location)
        extents = builder.extents(target)
        counts = extents[::-1] or [gangs]
        loop = acc.Loop(
            gang=bool(extents),
            vector=True,
            mode="independent",
            lowers=[builder.constant(0) for _ in counts],
            uppers=[builder.minus(count, 1) for count in counts],
            steps=[builder.constant(1) for _ in counts],
            body=Region([I64] * len(counts)),
        )
        indices: list[Value] = [*reversed(loop.body.arguments)]

        def add(accumulator: Value, gang: Value, at: list[Value]) -> None:
            part = builder.element(_slot(builder, target, slots, size, gang), at)
            reductions.each_part(
                builder,
                [accumulator, part],
                clause,
                lambda a, b: reductions.combine(builder, clause.rule, a, b),
            )

        if extents:
            with builder.inside(builder.add(loop).body), builder.loops([gangs]) as (gang,):
                add(builder.element(target, indices), gang, indices)
        else:
            accumulator = acc.Reduction(
                var_ptr=target, operator=clause.operator, compares=clause.compares, type=target.type
            )
            private_storage.reserve(accumulator, target, ("gang", "vector"), builder)
            loop.reductions.append(builder.add(accumulator))
            with builder.inside(builder.add(loop).body):
                add(accumulator, indices[0], [])
        name = f"{self.function.name}.total{len(self.finishers)}"
        with site.when(site.is_present(target)):
            kernel, arguments = kernel_builder.outline(region, [], name, site, lambda value: False)
            site.add(acc.Launch(name, arguments, automatic=1 if extents else None))
        kernel.block = (_FINISHING_WARPS * self.threads.machine.warp_size, 1)
        self.finishers.append(kernel)


def _slot(builder: Builder, like: Value, slots: Value, size: Value, gang: Value) -> Value:
    address = builder.offset(slots, builder.times(gang, size), Ref(types.element_type(like.type)))
    if not isinstance(like.type, Box):
        return address
    type = Box(like.type.target, contiguous=True)
    return builder.add(fir.Embox(address, builder.extents(like), type=type))
