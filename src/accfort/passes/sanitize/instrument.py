"""For `-fsanitize=acc`, tells the runtime of each access, and of what may run together.

    acc.loop mode(independent) { fir.store %x, %a }

becomes

    %clock = fir.runtime check_loop_begin
    acc.loop mode(independent) {
      fir.runtime check_iteration(%clock)
      %d = fir.runtime check_write8(@site, origin, %a, 8, %x) ; fir.store %x, %a + %d
    }
    fir.runtime check_loop_end

The distance is zero unless the access is out of bounds. The CPU form gets this before outlining,
which reads scalars early. The GPU form gets it last, and marks where threads take turns instead
of loops. runtime/include/accfort.h declares the functions, and targets/llvm/checks.py has those
that go in line.
"""

from __future__ import annotations

import struct
from enum import IntFlag

from accfort.ir import types
from accfort.ir.analysis import memory, waiting
from accfort.ir.analysis.constructs import (
    routines,
)
from accfort.ir.analysis.liveness import Liveness, is_scalar_variable
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, arith, cuf_data, fir, gpu
from accfort.ir.types import I8, I64, Array, Ref
from accfort.passes.acc import copies
from accfort.passes.context import GPU_DEVICE_TYPES, PassContext
from accfort.passes.sanitize import queries

_SERIAL, _GANG, _SPREAD = range(3)
_LAUNCH_GIVES_SIZE = -1
_START, _BARRIER, _WARP, _FENCE, _POLL = range(5)
_TURNS: dict[type[Op], int] = {
    gpu.Barrier: _BARRIER,
    gpu.SyncWarp: _WARP,
    gpu.Shuffle: _WARP,
    gpu.Ballot: _WARP,
    gpu.Fence: _FENCE,
}


class _Use(IntFlag):
    READS = 1
    WRITES = 2
    ATOMIC = 4
    HAS_VALUE = 8
    WHOLE = 16
    SCRATCH = 32
    INPUT = 64
    COVERED = 128  # either half of an update


_IN_LINE = {
    _Use.READS: "read",
    _Use.READS | _Use.INPUT: "input",
    _Use.READS | _Use.COVERED: "input",
    _Use.WRITES: "write",
    _Use.WRITES | _Use.COVERED: "write",
}


def run_on_loops(module: fir.Module, context: PassContext) -> None:
    if not context.sanitize:
        return
    checks = _Checks(module.body, "loops", context)
    for site in fir.functions(module, "site"):
        checks.name_cuda_data(site)
    if context.device_types == GPU_DEVICE_TYPES:
        return
    levels = {name: routine.level for name, routine in routines(module).items()}
    for compute in module.body.all(acc.Compute):
        is_spread = queries.is_spread(compute, levels)
        kind = _SERIAL if isinstance(compute, acc.Serial) else _SPREAD if is_spread else _GANG
        live = Liveness(compute.body, filter(is_scalar_variable, compute.firstprivates))
        lost = queries.lost_stores(compute)
        checks.add_to(compute.body, is_whole_kernel=True)
        checks.add_to_loops(compute.body, counts_gang_iterations=is_spread)
        start = Builder.at_start(compute.body, compute.location)
        start.add(fir.RuntimeCall("check_gang", [start.constant(kind)]))
        checks.add_for_clauses(compute, start)
        for clause in filter(is_scalar_variable, compute.firstprivates):
            if (variable := queries.host_scalar(clause)) and live.at_entry(clause):
                size = start.constant(context.layout.size(types.data_type(variable.type)))
                start.add(fir.RuntimeCall("check_initial", [variable, size]))
        for store, variable in lost:
            checks.add_for_lost(store, variable)
    for routine in fir.functions(module, "routine"):
        checks.add_to(routine.body, is_whole_kernel=False)
        checks.add_to_loops(routine.body, counts_gang_iterations=True)


def run_on_threads(module: fir.Module, context: PassContext) -> None:
    device = gpu.module_in(module)
    if not context.sanitize or device is None:
        return
    checks = _Checks(device.body, "threads", context)
    functions = device.body.all(fir.Function)
    bodies = {call.callee for f in functions if f.cuda == "global" for call in _calls_of_entry(f)}
    for function in functions:
        is_whole = function.role == "kernel" or function.name in bodies
        checks.add_to(function.body, is_whole_kernel=is_whole)
        if function.role == "kernel":
            builder = Builder.at_start(function.body, function.location)
            builder.add(fir.RuntimeCall("check_turn", [builder.constant(_START)]))
        for op in function.body.walk():
            if isinstance(op, gpu.Shared | gpu.DynamicShared):
                builder = Builder.after(op)
                builder.add(fir.RuntimeCall("check_share", [op, builder.constant(_room(op))]))
            if turn := _POLL if waiting.is_poll(op) else _TURNS.get(type(op)):
                builder = Builder.after(op)
                builder.add(fir.RuntimeCall("check_turn", [builder.constant(turn)]))


def _calls_of_entry(function: fir.Function) -> list[fir.Call]:
    return function.body.all(fir.Call) if function.role == "kernel" else []


def _room(root: Value) -> int:
    """The bytes of shared memory, as `check_local` takes them."""
    if isinstance(root, gpu.DynamicShared):
        return _LAUNCH_GIVES_SIZE
    return root.size if isinstance(root, gpu.Shared) else 0


class _Checks:
    def __init__(self, symbols: Region, form: str, context: PassContext) -> None:
        self.symbols, self.form, self.layout = symbols, form, context.layout
        self.defined_globals = {op.name for op in symbols.ops if isinstance(op, fir.Global)}
        self.count = 0
        self.writes: dict[Op, memory.Writes] = {}

    def add_to(self, region: Region, *, is_whole_kernel: bool) -> None:
        """An input is what the whole kernel only reads, or in `kernels` one parallel loop."""
        phases = queries.phases_of(region) if isinstance(region.owner, acc.Kernels) else []
        owners = [region.owner] if is_whole_kernel and region.owner else []
        self.writes = dict.fromkeys(owners, memory.Writes(region))
        self.writes |= {loop: memory.Writes(loop.body) for loop in phases}
        for loop in phases:
            Builder.before(loop).add(fir.RuntimeCall("check_phase"))
            Builder.after(loop).add(fir.RuntimeCall("check_phase"))
        updates = queries.updates_in(region)
        updating = set(updates.values())
        for op in region.walk():
            match op:
                case fir.Load():
                    use = _Use.READS | (_Use.COVERED if op in updates else 0)
                    op.address = self.check(op, op.address, use)
                case fir.Store():
                    use = _Use.WRITES | (_Use.COVERED if op in updating else 0)
                    op.address = self.check(op, op.address, use)
                case acc.AtomicRead():
                    op.address = self.check(op, op.address, _Use.READS | _Use.ATOMIC)
                case acc.AtomicWrite():
                    op.address = self.check(op, op.address, _Use.WRITES | _Use.ATOMIC)
                case acc.AtomicUpdate():
                    op.address = self.check(op, op.address, _Use.READS | _Use.WRITES | _Use.ATOMIC)
                case fir.Copy():
                    op.source = self.check(op, op.source, _Use.READS | _Use.WHOLE)
                    op.destination = self.check(op, op.destination, _Use.WRITES | _Use.WHOLE)

    def add_to_loops(self, region: Region, *, counts_gang_iterations: bool) -> None:
        for loop in region.all(acc.Loop):
            self.add_for_clauses(loop, Builder.before(loop))
            if queries.is_parallel(loop):
                clock = Builder.before(loop).add(fir.RuntimeCall("check_loop_begin", type=I64))
                is_counted = counts_gang_iterations and loop.gang
                name = "check_gang_iteration" if is_counted else "check_iteration"
                Builder.at_start(loop.body, loop.location).add(fir.RuntimeCall(name, [clock]))
                Builder.after(loop).add(fir.RuntimeCall("check_loop_end"))

    def add_for_clauses(self, owner: acc.Replicating, builder: Builder) -> None:
        """Checks the stores of reduction results and last values, which later passes generate."""
        for clause in owner.replicas():
            is_reduction = isinstance(clause, acc.Reduction)
            is_kept = isinstance(clause, acc.Firstprivate) and clause.last is not None
            is_kept = is_kept and not types.is_pointer_storage(clause.type)
            chain = queries.chain_of(clause.var_ptr)
            is_simple = types.is_simple(types.element_type(clause.type))
            if not (is_reduction or is_kept) or not is_simple or memory.is_private_memory(chain[0]):
                continue
            use = _Use.WRITES | _Use.ATOMIC | (_Use.READS if is_reduction else _Use(0))
            site, zero = self.site(builder, chain, use), builder.constant(0)
            size = builder.constant(self.layout.size(types.element_type(clause.type)))
            with builder.when(copies.has_data(clause, builder)):
                origin = builder.address(builder.data(clause.var_ptr))
                part = (
                    copies.view(clause.var_ptr, clause, builder) if is_reduction else clause.var_ptr
                )
                with builder.loops(builder.extents(part)) as indices:
                    arguments = [site, origin, builder.element(part, indices), size, zero]
                    null = builder.add(fir.Null(type=types.BYTES))
                    builder.add(fir.RuntimeCall("check_access", [*arguments, null], type=I64))

    def add_for_lost(self, store: fir.Store, variable: Value) -> None:
        builder = Builder.before(store)
        value = self.bits(store.value, builder)
        site = self.site(builder, [variable], _Use.HAS_VALUE if value else _Use(0))
        size = self.size(store, store.address, builder)
        builder.add(
            fir.RuntimeCall("check_lost", [site, variable, size, value or builder.constant(0)])
        )

    def name_cuda_data(self, site: fir.Function) -> None:
        """No clause tells the runtime these names."""
        for op in site.body.walk():
            if isinstance(op, cuf_data.AllocateBytes):
                variables = site.body.all(fir.HostVariable)
                builder = Builder.after(op)
                chain: list[Value] = [next(v for v in variables if types.box_of(v.type))]
                address = builder.load(op.block)
            elif isinstance(op, fir.RuntimeCall) and op.name == "cuda_transfer":
                builder, address = Builder.before(op), op.arguments[0]
                chain = queries.chain_of(address)
            else:
                continue
            builder.add(
                fir.RuntimeCall("check_name", [self.site(builder, chain, _Use(0)), address])
            )

    def check(self, op: Op, address: Value, use: _Use) -> Value:
        """Gives the address for the op to use."""
        chain = queries.chain_of(address)
        root = chain[0]
        if not isinstance(address.type, Ref) or isinstance(address.type.target, types.Box | Ref):
            return address  # a descriptor is checked when its data is used
        if isinstance(root, acc.Context) or (
            isinstance(root, fir.AddressOf) and root.name in self.defined_globals
        ):
            return address
        jumps = [step for step in chain if isinstance(step, fir.Load | arith.Select)]
        is_private = memory.is_private_memory(root) and not jumps
        # An actual argument may be private, and then all of the routine's own loops share it.
        may_be_private = is_private or (queries.is_dummy(root) and not jumps)
        loops = queries.sharing_loops(op, root) if may_be_private else 0
        if is_private and not loops:
            return address
        is_local = is_private or isinstance(root, gpu.Shared | gpu.DynamicShared)
        if is_local or loops:
            use &= ~_Use.COVERED
        if queries.is_firstprivate_unasked(root, op):
            use |= _Use.SCRATCH
        writes = next((self.writes[o] for o in op.ancestors() if o in self.writes), None)
        if use == _Use.READS and writes is not None and not writes.may_change(address):
            use |= _Use.INPUT
        kind = _IN_LINE.get(use)

        builder = Builder.before(op)
        size = self.size(op, address, builder)
        value = None
        if isinstance(op, fir.Store) and _Use.COVERED not in use:
            value = self.bits(op.value, builder)
            use |= _Use.HAS_VALUE if value else 0
        origin = builder.address(jumps[-1] if jumps else root)
        site = self.site(builder, chain, use, loops)
        arguments = [site, origin, address, size, value or builder.constant(0)]
        if is_local:
            name, last = "check_local", builder.constant(0 if jumps else _room(root))
        else:
            width = arith.constant_of(size)
            name = f"check_{kind}{width}" if kind and width in (1, 2, 4, 8, 16) else "check_access"
            last = queries.descriptor_in(chain) or builder.add(fir.Null(type=types.BYTES))
        distance = builder.add(fir.RuntimeCall(name, [*arguments, last], type=I64))
        return builder.offset(address, distance)

    def size(self, op: Op, address: Value, builder: Builder) -> Value:
        if isinstance(op, fir.Copy):
            if op.count is not None:
                return builder.convert(op.count, I64)
            address = op.destination
        assert isinstance(address.type, Ref)
        return builder.constant(self.layout.size(address.type.target))

    def site(self, builder: Builder, chain: list[Value], use: _Use, loops: int = 0) -> Value:
        self.count += 1
        data = struct.pack("<96xii", use, loops) + queries.spelling(chain).encode() + b"\0"
        held = fir.Global(f"check.{self.form}.{self.count}", Array((len(data),), I8), data)
        Builder(self.symbols, builder.location).add(held)
        return builder.add(fir.AddressOf(held.name, type=types.BYTES))

    def bits(self, value: Value, builder: Builder) -> Value | None:
        """The bytes that a store writes, if they fit in a word."""
        is_number = isinstance(value.type, types.Float | types.Logical | types.Integer)
        if not is_number or self.layout.size(value.type) > 8:
            return None
        if isinstance(value.type, types.Float):
            value = builder.bitcast(value, types.Integer(value.type.bits))
        return builder.convert(value, I64)
