"""Turns a `kernels` construct into a series of launches, since gangs cannot wait for one another.

    acc.compute_region construct(kernels) { A ; do k { acc.loop gang { B } } ; C }

becomes, in the site, `launch @A ; do k { launch @B } ; launch @C`. The site computes what it can
without touching the device. Other values pass from kernel to kernel in temporary memory, and the
site fetches those that it branches on. Control flow with jumps in it, such as `do while`, stays on
the device, and the loops in it get one gang.

Launches run in order, so effects keep theirs. A load is moved to a later launch only if nothing in
the construct may change what it reads, and into a loop's launch only if that loop may not.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from accfort.abi.layout import Layout
from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.liveness import is_scalar_variable
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import BYTES, I64, TOKEN, Ref
from accfort.passes.context import PassContext
from accfort.passes.gpu import teams
from accfort.passes.rewriting import kernel_builder


def run(module: fir.Module, context: PassContext) -> None:
    launches = teams.launches(module)
    for kernel in fir.functions(module, "kernel"):
        regions = kernel.body.all(acc.ComputeRegion)
        if regions and regions[0].construct == "kernels":
            _Splitter(module, kernel, regions[0], launches[kernel.name], context).split()


def _has_gang_loop(op: Op) -> bool:
    inner = (o for region in op.regions() for o in region.walk())
    return any(isinstance(o, acc.Loop) and o.gang for o in [op, *inner])


@dataclass(eq=False)
class _Segment:
    """The ops of one launch, and the op in the site before which it goes."""

    place: Op
    body: Region = field(default_factory=Region)
    loop: acc.Loop | None = None


class _Splitter:
    def __init__(
        self,
        module: fir.Module,
        kernel: fir.Function,
        region: acc.ComputeRegion,
        launch: acc.Launch,
        context: PassContext,
    ) -> None:
        self.module, self.kernel, self.region, self.launch = module, kernel, region, launch
        self.layout: Layout = context.layout
        self.report = context.report
        self.on_device: set[Value] = set()  # what the site does not have
        self.floating: set[Value] = set()  # of that, what any segment can compute again
        self.segments: list[_Segment] = []
        self.views: dict[Value, Op] = {}
        self.spills: dict[Value, Value] = {}
        self.constants: dict[Value, Value] = {}
        self.count = 0

    def split(self) -> None:
        body = self.kernel.body
        self.prepare()
        if not self.can_split(self.region.body):
            self.remark(self.region)
            return
        self.writes = memory.Writes(body)
        self.kernel.erase()
        position = body.ops.index(self.region)
        body.ops[position : position + 1] = []
        Builder(body).move(*self.region.body.take_ops())
        given: dict[Value, Value] = dict(zip(body.arguments, self.launch.arguments, strict=True))
        body.replace_uses(given)
        self.fetch_scalars(body)
        self.constants = {store.address: store.value for store in body.all(fir.Store)}
        self.place(body.take_ops(), Builder.before(self.launch))
        self.launch.erase()
        for segment in self.segments:
            self.connect(segment)
        for segment in self.segments:
            self.outline(segment)

    def remark(self, op: Op) -> None:
        if _has_gang_loop(op):
            text = (
                "on a GPU the loops in here get one gang, since only the device can run this part"
            )
            self.report.remark(op.location, text)

    def prepare(self) -> None:
        """The region runs just once, so its private copies become plain variables."""
        region = self.region
        replacements: dict[Value, Value] = {}
        for clause in region.replicas():
            builder = Builder.before(clause)
            replacements[clause] = variable = builder.alloca(
                types.data_type(clause.type), clause.name
            )
            if isinstance(clause, acc.Firstprivate):
                builder.store(builder.load(clause.var_ptr), variable)
            clause.erase()
        region.privates, region.firstprivates = [], []
        self.kernel.body.replace_uses(replacements)

    def fetch_scalars(self, body: Region) -> None:
        """A scalar that is only read goes by value. The device's is fetched only if it has one."""
        for load in [op for op in body.ops if isinstance(op, fir.Load)]:
            named = load.address
            mapped = named.memory if isinstance(named, fir.Declare) else None
            if not (isinstance(mapped, acc.MapInfo) and types.is_simple(load.type)):
                continue
            is_only_read = body.uses_once(named) and mapped.unmodified
            if not is_only_read or set(mapped.map_flags) != {"to", "from", "implicit"}:
                continue
            mapped.map_flags = ("no_create", "implicit")
            builder = Builder.before(self.launch)
            fetched = builder.temporary(builder.load(mapped.var_ptr, nullable=True))
            device, host = (builder.convert(address, I64) for address in (mapped, mapped.var_ptr))
            with builder.when(builder.compare("ne", device, host)):
                size = builder.constant(self.layout.size(load.type))
                builder.add(fir.RuntimeCall("fetch", [fetched, mapped, size]))
            body.replace_uses({load: builder.load(fetched)})
            load.erase()

    # ---- Which side runs what

    def can_split(self, region: Region) -> bool:
        ops = region.walk()
        if any(isinstance(op, fir.Label) for op in region.ops):
            return False
        labels = {op.name for op in ops if isinstance(op, fir.Label)}
        return all(op.label in labels for op in ops if isinstance(op, fir.Goto))

    def is_in_site(self, *values: Value | None) -> bool:
        return self.on_device.isdisjoint(values)

    def place(self, ops: list[Op], site: Builder) -> None:
        segment: _Segment | None = None
        for op in ops:
            site.location = op.location
            is_control = self.can_be_in_site(op)
            if (is_control or isinstance(op, fir.Alloca)) and self.fetch_for(op, segment, site):
                segment = None
            if self.place_value(op, site):
                continue
            if isinstance(op, acc.Loop) and op.gang:
                self.add(op, self.segment_for(op, segment, site)).loop = op
                segment = None
            elif is_control:
                self.place_control(op, site)
                segment = None
            else:
                self.remark(op)
                segment = self.add(op, self.resumed(segment, site))

    def resumed(self, segment: _Segment | None, site: Builder) -> _Segment:
        """It is launched after what the site has computed since it began."""
        if segment is None:
            return self.new_segment(site)
        site.region.ops.remove(segment.place)
        if site.position is not None:
            site.position -= 1
        site.move(segment.place)
        return segment

    def fetch_for(self, op: Op, segment: _Segment | None, site: Builder) -> bool:
        """Brings the op's bounds, condition or size to the site, which ends the segment."""
        operands = [value for value in op.operands() if not isinstance(value, acc.Replica)]
        wanted = [value for value in dict.fromkeys(operands) if value in self.on_device]
        if not wanted:
            return False
        size = site.constant(self.layout.size(I64))
        words = [self.allocate(size, site) for _ in wanted]
        device = Builder(self.resumed(segment, site).body, op.location)
        for value, word in zip(wanted, words, strict=True):
            device.store(device.convert(value, I64), device.convert(word, Ref(I64)))
            fetched = site.alloca(I64)
            site.add(fir.RuntimeCall("fetch", [fetched, word, size]))
            op.replace_operands({value: site.convert(site.load(fetched), value.type)})
        return True

    def new_segment(self, site: Builder) -> _Segment:
        self.segments.append(_Segment(site.add(fir.Scope())))
        return self.segments[-1]

    def add(self, op: Op, segment: _Segment) -> _Segment:
        self.on_device.add(op)
        Builder(segment.body).move(op)
        return segment

    def segment_for(self, loop: acc.Loop, earlier: _Segment | None, site: Builder) -> _Segment:
        """Takes in the code before the loop, if every thread may repeat it."""
        segment, writes = self.new_segment(site), memory.Writes(loop.body)
        if earlier is not None and all(
            op.PURE or (isinstance(op, fir.Load) and not writes.may_change_load(op))
            for op in earlier.body.ops
        ):
            Builder(segment.body).move(*earlier.body.take_ops())
        return segment

    def place_value(self, op: Op, site: Builder) -> bool:
        """Deals with an op that needs no place in a segment."""
        operands = op.operands()
        if isinstance(op, fir.Alloca):
            if op.constant and self.is_in_site(self.constants.get(op)):
                site.move(op)
            else:
                self.temporary(op, site)
            return True
        if isinstance(op, fir.Store) and getattr(op.address, "constant", False):
            if self.is_in_site(*operands):
                site.move(op)
                return True
        # Only the device may read a descriptor there, so the site must not hand one to a kernel.
        stays_on_device = op.type == TOKEN or types.is_descriptor_storage(op.type)
        if (
            op.PURE
            and self.is_in_site(*operands)
            and not stays_on_device
            and not isinstance(op, fir.AddressOf)
        ):
            site.move(op)
            return True
        if isinstance(op, fir.Load) and self.is_in_site(op.address):
            if getattr(op.address, "constant", False):
                site.move(op)
                return True
        is_steady = isinstance(op, fir.Load) and (
            getattr(op.address, "constant", False) or not self.writes.may_change_load(op)
        )
        if op.PURE or is_steady or isinstance(op, acc.Replica | acc.Cache):
            self.on_device.add(op)
            self.floating.add(op)
            return True
        return False

    def temporary(self, op: fir.Alloca, site: Builder) -> None:
        """The op becomes a floating view of device memory."""
        assert isinstance(op.type, Ref)
        size = site.constant(self.layout.size(op.type.target))
        named = self.allocate(site.times(op.count, size) if op.count else size, site)
        view = fir.Convert(named, type=op.type, location=op.location)
        self.on_device.update([op, view])
        self.floating.update([op, view])
        self.views[op] = view

    def allocate(self, size: Value, site: Builder) -> Value:
        self.count += 1
        block = site.add(fir.RuntimeCall("temporary", [size], type=BYTES))
        name = f"temporary.{self.count}"
        return site.add(fir.Declare("", name, (name,), memory=block, type=BYTES))

    def can_be_in_site(self, op: Op) -> bool:
        """Whether it is control flow around gang loops, of a kind that the site can follow."""
        if isinstance(op, acc.Loop):
            has_only_indices = all(
                isinstance(c, acc.Private) and is_scalar_variable(c) for c in op.replicas()
            )
            is_plain = has_only_indices and not op.levels()
        else:
            is_plain = isinstance(op, fir.If | fir.Scope) and op.type == types.VOID
        return is_plain and _has_gang_loop(op) and all(map(self.can_split, op.regions()))

    def place_control(self, op: Op, site: Builder) -> None:
        if isinstance(op, acc.Loop):
            self.place_loop(op, site)
            return
        bodies = [region.take_ops() for region in op.regions()]
        site.move(op)
        for region, ops in zip(op.regions(), bodies, strict=True):
            self.place_nested(ops, Builder(region))

    def place_loop(self, loop: acc.Loop, site: Builder) -> None:
        inside = site
        replacements: dict[Value, Value] = {}
        for position, index in enumerate(loop.body.arguments):
            bounds = loop.lowers[position], loop.uppers[position], loop.steps[position]
            host_loop = fir.DoLoop(*bounds, body=Region([index.type]))
            inside.add(host_loop)
            replacements[index] = host_loop.body.arguments[0]
            inside = Builder(host_loop.body, loop.location)
        start = Builder.at_start(loop.body, loop.location)
        variables: dict[Value, Value] = {
            c: start.alloca(types.data_type(c.type)) for c in loop.replicas()
        }
        loop.body.replace_uses(variables | replacements)
        self.place_nested(loop.body.take_ops(), inside)

    def place_nested(self, ops: list[Op], site: Builder) -> None:
        mark = site.add(
            fir.RuntimeCall(
                "temporary", [site.constant(0)], type=BYTES, location=self.launch.location
            )
        )
        self.place(ops, site)
        site.add(fir.RuntimeCall("release_temporary", [mark]))

    # ---- Values from other segments

    def connect(self, segment: _Segment) -> None:
        """Computes or loads each such value just before the op that first needs it."""
        copies: dict[Value, Value] = {}
        builder = Builder(segment.body)

        def obtain(value: Value) -> None:
            if value in copies or value not in self.on_device or segment.body.contains(value):
                return
            assert isinstance(value, Op)
            builder.location = value.location
            if value not in self.floating:
                address = builder.convert(self.spilled(value), Ref(value.type))
                copies[value] = builder.load(address)
                return
            source = self.views.get(value, value)
            for operand in source.operands():
                obtain(operand)
            copies[value] = twin = source.clone(dict(copies))
            builder.move(twin)

        for op in segment.body.take_ops():
            inner = [value for region in op.regions() for value in region.live_ins()]
            for value in [*op.operands(), *inner]:
                obtain(value)
            builder.move(op)
        segment.body.replace_uses(copies)

    def spilled(self, value: Op) -> Value:
        if value not in self.spills:
            owner = next(segment for segment in self.segments if value.parent is segment.body)
            site = Builder.before(owner.place)
            self.spills[value] = self.allocate(site.constant(self.layout.size(value.type)), site)
            after = Builder.after(value)
            after.store(value, after.convert(self.spills[value], Ref(value.type)))
        return self.spills[value]

    def outline(self, segment: _Segment) -> None:
        site, loop, whole = Builder.before(segment.place), segment.loop, self.region
        if any(not op.PURE for op in segment.body.ops):
            self.count += 1
            location = (loop or segment.place).location
            region = acc.ComputeRegion(
                num_workers=whole.num_workers,
                vector_length=whole.vector_length,
                body=segment.body,
                location=location,
            )
            launch = acc.Launch(f"{self.kernel.name}.part{self.count}", location=location)
            if loop is not None:
                count = loop.gang_num or next(iter(whole.num_gangs), None)
                loop.gang_num, dimension = None, loop.gang_dim or 1
                if (
                    count is not None
                    and self.is_in_site(count)
                    and not segment.body.contains(count)
                ):
                    ones = [site.constant(1) for _ in range(dimension - 1)]
                    launch.num_gangs = [*ones, site.convert(count, I64)]
                else:
                    launch.automatic = dimension
            kernel, launch.arguments = kernel_builder.outline(
                region, [], launch.kernel, site, lambda value: getattr(value, "constant", False)
            )
            Builder(self.module.body).move(kernel)
            site.add(launch)
        segment.place.erase()
