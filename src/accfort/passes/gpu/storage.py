"""Finds memory for the variables that cannot live in a thread's registers or small stack.

A gang's or worker's goes to shared memory while that lasts. What is larger, or of a size known only
at run time, goes to device memory that the site reserves if it can tell the size. The rest comes
from the device's heap, and is kept for reuse until the function returns.

Each team that can be in the variable's scope at one time gets memory of its own. Shared memory has
one copy for a function, so a function that may call itself gets none.
"""

from __future__ import annotations

from accfort.abi.layout import Layout, aligned
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir, gpu
from accfort.ir.types import BYTES, I8, I64, Array, Ref
from accfort.passes.context import PassContext
from accfort.passes.gpu import teams
from accfort.passes.gpu.single_modes import static_bytes
from accfort.passes.gpu.teams import Team, Threads

# A kernel shares a block's memory with every routine that it may call.
_PARTS_OF_SHARED = {"kernel": 2, "routine": 24}
_ALIGNMENT = 16
_HEAP_IS_FULL = (
    b"the device's heap has no room for %lld bytes of a private or automatic array; "
    b"raise ACCFORT_GPU_HEAP\0"
)


def run(module: fir.Module, context: PassContext) -> None:
    launches = teams.launches(module)
    bodies = {f.name: f.body for f in fir.functions(module, "routine")}

    def is_recursive(name: str) -> bool:
        seen: set[str] = set()
        pending = [name]
        while pending:
            body = bodies.get(pending.pop())
            callees = {call.callee for call in body.all(fir.Call)} if body else set()
            pending += callees - seen
            seen |= callees
        return name in seen

    for threads in Threads.of_all(module, context.gpu):
        function = threads.function
        share = context.gpu.shared_bytes // _PARTS_OF_SHARED[function.role]
        budget = 0 if is_recursive(function.name) else share
        _Function(module, threads, launches.get(function.name), context.layout, budget).place_all()


class _Function:
    def __init__(
        self,
        module: fir.Module,
        threads: Threads,
        launch: acc.Launch | None,
        layout: Layout,
        budget: int,
    ) -> None:
        self.module, self.threads, self.function = module, threads, threads.function
        self.launch, self.layout, self.budget = launch, layout, budget

    def place_all(self) -> None:
        replacements: dict[Value, Value] = {}
        on_stack = self.threads.machine.largest_on_stack
        sized = [(static_bytes(op, self.layout), op) for op in self.function.body.all(fir.Alloca)]
        for size, op in sorted(sized, key=lambda pair: pair[0] or 0):
            team = Team[(op.level or "vector").upper()]
            if team is Team.VECTOR and size is not None and size <= on_stack:
                continue
            builder = Builder.before(op)
            address = self.in_shared(size, team, builder) or self.reserved(op, team, builder)
            replacements[op] = builder.convert(address or self.on_heap(op, team, builder), op.type)
            op.erase()
        self.function.body.replace_uses(replacements)

    def size(self, op: fir.Alloca, count: Value | None, builder: Builder) -> Value:
        assert isinstance(op.type, Ref)
        size = builder.constant(self.layout.size(op.type.target))
        size = builder.times(builder.maximum(count, 0), size) if count else size
        return builder.binary("andi", builder.plus(size, _ALIGNMENT - 1), -_ALIGNMENT)

    def in_shared(self, size: int | None, team: Team, builder: Builder) -> Value | None:
        if team is Team.VECTOR or size is None:
            return None
        size = aligned(size, 8 if size <= 8 else _ALIGNMENT)
        workers = self.threads.workers or self.threads.machine.most_warps
        needed = size * (workers if team is Team.WORKER else 1)
        if needed > self.budget:
            return None
        self.budget -= max(needed, 1)
        block = builder.add(gpu.Shared(f"{self.function.name}.{self.budget}", needed, type=BYTES))
        if team is Team.GANG:
            return block
        return builder.offset(
            block, builder.times(builder.convert(self.threads.worker(builder), I64), size)
        )

    def reserved(self, op: fir.Alloca, team: Team, builder: Builder) -> Value | None:
        launch, threads = self.launch, self.threads
        if launch is None or threads.lanes is None or threads.workers is None:
            return None
        site = Builder.before(launch)
        count = op.count and teams.site_hoister(self.function, launch, site).hoist(op.count)
        if op.count and not count:
            return None
        copies = (1, threads.workers, threads.workers * threads.lanes)[team]
        block = site.add(gpu.Reserve(site.times(self.size(op, count, site), copies), type=BYTES))
        number = builder.times(teams.gang_number(builder, launch), copies)
        if team is not Team.GANG:
            within_gang = (
                threads.worker(builder)
                if team is Team.WORKER
                else threads.position(builder, Team.GANG)
            )
            number = builder.plus(number, builder.convert(within_gang, I64))
        start = builder.times(number, self.size(op, op.count, builder))
        return builder.offset(teams.add_argument(self.function, launch, block), start)

    def on_heap(self, op: fir.Alloca, team: Team, builder: Builder) -> Value:
        body = self.function.body
        first = Builder.at_start(body, op.location)
        held, room = (
            first.temporary(first.add(fir.Null(type=BYTES))),
            first.temporary(first.constant(0)),
        )
        builder.position = builder.region.ops.index(op)
        size = builder.maximum(self.size(op, op.count, builder), 1)  # null would mean absent
        with builder.when(builder.compare("gt", size, builder.load(room))):
            self.free(builder, held, team)
            builder.store(self.allocate(builder, size, team), held)
            builder.store(size, room)
        returns = body.all(fir.Return)
        for end in [Builder.before(op) for op in returns] or [Builder(body, op.location)]:
            self.free(end, held, team)
        builder.position = builder.region.ops.index(op)
        return builder.load(held)

    def free(self, builder: Builder, held: Value, team: Team) -> None:
        address = builder.load(held)
        with builder.when(builder.is_present(address)):
            if team is Team.VECTOR:
                builder.add(gpu.Free(address))
                return
            self.threads.synchronize(builder, team)
            with builder.when(self.threads.is_first(builder, team)):
                builder.add(gpu.Free(address))

    def allocate(self, builder: Builder, size: Value, team: Team) -> Value:
        threads = self.threads
        if team is Team.VECTOR:
            address: Value = builder.add(gpu.Malloc(size, type=BYTES))
        else:
            workers = threads.machine.most_warps
            slots = builder.add(gpu.Shared("heap", 8 * (workers + 1), type=BYTES))
            slot_number = (
                builder.constant(workers) if team is Team.GANG else threads.worker(builder)
            )
            slot = builder.offset(
                slots, builder.times(builder.convert(slot_number, I64), 8), Ref(BYTES)
            )
            with builder.when(threads.is_first(builder, team)):
                builder.store(builder.add(gpu.Malloc(size, type=BYTES)), slot)
            threads.synchronize(builder, team)
            address = builder.load(slot)
            threads.synchronize(builder, team)
        with builder.when(builder.negation(builder.is_present(address))):
            zero = builder.constant(0)
            builder.add(fir.RuntimeCall("fail", [self.message(builder), size, zero, zero]))
        return address

    def message(self, builder: Builder) -> Value:
        name, ops = "text.heap", self.module.body.ops
        if not any(isinstance(op, fir.Global) and op.name == name for op in ops):
            text = fir.Global(name, Array((len(_HEAP_IS_FULL),), I8), _HEAP_IS_FULL, constant=True)
            Builder(self.module.body, builder.location).add(text)
        return builder.add(fir.AddressOf(name, type=BYTES))
