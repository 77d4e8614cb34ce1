"""Turns each step of CUDA Fortran's data into a site that calls the runtime.

    func.func @f role(host) { %a = fir.host_variable ; %h = … ; cuf.data_transfer %h, %a toDevice }

becomes

    func.func @f role(host) { %a = fir.host_variable ; %h = … ; acc.site @s hostOperands(%h, %a) }
    func.func @s role(site) { … ; fir.runtime cuda_transfer(…) }
"""

from __future__ import annotations

from collections.abc import Sequence

from accfort.ir import types
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, cuf_data, fir
from accfort.ir.types import BYTES, I1, I8, I32, I64, Array, Ref
from accfort.passes.context import PassContext

_TO_DEVICE, _FROM_DEVICE = 1, 2


def run(module: fir.Module, context: PassContext) -> None:
    steps = [s for host in fir.functions(module, "host") for s in host.body.all(cuf_data.Step)]
    for number, step in enumerate(steps, 1):
        site = fir.Function(f"accfort_{module.name}_d{number}", "site")
        Builder(module.body, step.location).add(site)
        host_operands = list(dict.fromkeys(step.operands()))
        Builder.before(step).add(acc.Site(site.name, host_operands, source=(step.statement,)))
        step.erase()
        builder, copies = Builder(site.body, step.location), dict[Value, Value]()
        builder.move(
            *(operand.clone(copies) for operand in host_operands if isinstance(operand, Op))
        )
        step.replace_operands(copies)
        _Site(module, site, builder, context).expand(step)


class _Site:
    def __init__(
        self, module: fir.Module, site: fir.Function, builder: Builder, context: PassContext
    ) -> None:
        self.module = module
        self.site = site
        self.builder = builder
        self.layout = context.layout
        self.messages = 0

    def expand(self, step: cuf_data.Step) -> None:
        match step:
            case cuf_data.DataTransfer():
                self.transfer(step)
            case cuf_data.Allocate():
                self.allocate(step)
            case cuf_data.Alias():
                self.alias(step)
            case cuf_data.Adopt():
                self.adopt(step)
            case cuf_data.Bind():
                self.bind(step)

    def bind(self, step: cuf_data.Bind) -> None:
        builder, static = self.builder, types.static_extents(step.holds)
        deferred = types.shaped((None,) * len(static), types.element_type(step.holds))
        box = types.Box(deferred, types.Holder.HEAP, contiguous=True)
        self.point(
            builder.add(cuf_data.HostAddress(step.name, type=Ref(box))),
            builder.add(cuf_data.DeviceAddress(step.name, step.is_passed, type=BYTES)),
            [builder.constant(extent or 0) for extent in static],
            [builder.constant(lower) for lower in step.lowers],
        )

    def transfer(self, step: cuf_data.DataTransfer) -> None:
        builder = self.builder
        target, source = self.data(step.target), self.data(step.source)
        extents = builder.extents(target)
        for dimension, pair in enumerate(zip(extents, builder.extents(source), strict=False), 1):
            message = (
                "the two sides of this transfer have the extents %lld and %lld "
                f"in dimension {dimension}"
            )
            self.fail_unless(builder.compare("eq", *pair), message, *pair)
        strides = builder.dimensions(source, "stride") or [builder.constant(0) for _ in extents]
        arguments = [
            builder.convert(builder.address(target), BYTES),
            builder.convert(builder.address(source), BYTES),
            builder.constant(_TO_DEVICE * step.to_device + _FROM_DEVICE * step.from_device),
            builder.element_size(target),
            builder.constant(len(extents)),
            *map(self.listed, (extents, builder.dimensions(target, "stride"), strides)),
        ]
        builder.add(fir.RuntimeCall("cuda_transfer", arguments))

    def allocate(self, step: cuf_data.Allocate) -> None:
        builder, box = self.builder, types.box_of(step.variable.type)
        assert box is not None
        extents = [
            builder.maximum(builder.plus(builder.minus(upper, lower), 1), 0)
            for lower, upper in zip(step.lowers, step.uppers, strict=True)
        ]
        element = builder.constant(self.layout.size(types.element_type(box)))
        block = builder.temporary(builder.add(fir.Null(type=BYTES)))
        size, may_fail = builder.product([element, *extents]), step.status is not None
        status = builder.add(cuf_data.AllocateBytes(block, size, step.memory, may_fail, type=I32))
        if step.status is not None:
            builder.store(status, step.status)
        with builder.when(builder.compare("eq", status, 0)):
            self.point(step.variable, builder.load(block), extents, step.lowers)

    def adopt(self, step: cuf_data.Adopt) -> None:
        builder = self.builder
        data = builder.data(step.variable)
        size = builder.product([builder.element_size(data), *builder.extents(data)])
        memory = builder.constant(cuf_data.MEMORIES.index(step.memory))
        descriptor = builder.convert(step.variable, BYTES)
        builder.add(fir.RuntimeCall("cuda_adopt", [descriptor, size, memory]))

    def alias(self, step: cuf_data.Alias) -> None:
        builder, rank = self.builder, types.rank_of(step.pointer.type)
        target = builder.data(step.target)
        extents, lowers = builder.extents(target), builder.dimensions(target, "lower")
        has_gaps, size = builder.constant(0, I1), builder.element_size(target)
        for extent, stride in zip(extents, builder.dimensions(target, "stride"), strict=True):
            skips = builder.compare("ne", stride, size)
            has_gaps = builder.either(
                has_gaps, builder.both(skips, builder.compare("gt", extent, 1))
            )
            size = builder.times(size, extent)
        address = builder.address(target)
        address = builder.select(has_gaps, builder.add(fir.Null(type=address.type)), address)
        if len(extents) != rank:
            extents, lowers = [builder.constant(1) for _ in range(rank)], []
        self.point(step.pointer, address, extents, lowers)

    def point(
        self, variable: Value, address: Value, extents: list[Value], lowers: list[Value]
    ) -> None:
        builder, box = self.builder, types.box_of(variable.type)
        assert box is not None
        first = builder.convert(address, Ref(types.element_type(box)))
        builder.store(builder.add(fir.Embox(first, extents, [], lowers, type=box)), variable)

    def data(self, variable: Value) -> Value:
        data = self.builder.data(variable)
        if isinstance(variable, fir.HostVariable) and (variable.guard or variable.optional):
            message = f"'{variable.name.replace('%', '%%')}' is not {variable.guard or 'present'}"
            self.fail_unless(self.builder.is_present(data), message)
        return data

    def listed(self, values: Sequence[Value]) -> Value:
        builder = self.builder
        array = builder.alloca(Array((max(len(values), 1),), I64))
        for position, value in enumerate(values):
            builder.store(value, builder.element(array, [builder.constant(position)]))
        return builder.address(array)

    def fail_unless(self, condition: Value, message: str, *numbers: Value) -> None:
        builder, data = self.builder, message.encode("latin-1") + b"\0"
        self.messages += 1
        name = f"{self.site.name}.message{self.messages}"
        text = fir.Global(name, Array((len(data),), I8), data, constant=True)
        Builder(self.module.body, builder.location).add(text)
        with builder.when(builder.negation(condition)):
            padding = [builder.constant(0) for _ in range(3 - len(numbers))]
            address = builder.add(fir.AddressOf(name, type=BYTES))
            builder.add(fir.RuntimeCall("fail", [address, *numbers, *padding]))
