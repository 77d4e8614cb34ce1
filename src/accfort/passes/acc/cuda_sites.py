"""Fills the sites of a chevron launch, and gives the kernel an entry that calls its body.

    cuf.kernel_launch callee(@body) arguments(%a, %n) byValue(1)

becomes `gpu.launch_func @k arguments(%a, load %n)` with the grid that the runtime was last given,
and `func.func @k role(kernel) { fir.call @body }`. A launch's arguments are numbers, addresses
and boxes, so a record that goes by value travels as words.
"""

from __future__ import annotations

from accfort.abi.layout import Layout
from accfort.abi.runtime import ANY_GRID
from accfort.abi.symbols import routine_symbol
from accfort.ir import types
from accfort.ir.analysis.constructs import enclosing_function, variable_of
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import acc, cuf, fir, gpu
from accfort.ir.types import BYTES, I32, I64, Array, Box, Ref, Type

_SETTINGS = 8  # the grid, the block, the shared bytes and the stream


def configure(op: cuf.Configure, site: Builder, call: acc.Site) -> None:
    call.position = "launch"
    site.move(*op.checks.take_ops())
    grid = op.grid or [site.constant(size) for size in (ANY_GRID, 1, 1)]
    rest = [value or site.constant(0) for value in (op.bytes_, op.stream)]
    site.add(fir.RuntimeCall("cuda_configure", [*grid, *op.block, *rest]))


def launch(
    module: fir.Module, op: cuf.KernelLaunch, site: Builder, call: acc.Site, layout: Layout
) -> None:
    call.position = "stub"
    kernel = fir.Function(op.name, "kernel", private=True, cuda="global")
    kernel.stub = op.callee.removeprefix(routine_symbol(""))
    kernel.block = (op.launch_bounds[0], 1) if op.launch_bounds else ()
    kernel.least_blocks = next(iter(op.launch_bounds[1:]), 0)
    given = site.add(fir.RuntimeCall("cuda_configuration", type=Ref(Array((_SETTINGS,), I64))))
    enclosing_function(given).cuda = "site"
    settings = [site.load(site.element(given, [site.constant(n)])) for n in range(_SETTINGS)]
    sent = _enter(module, kernel, op.callee, op, site, layout)
    grid, block, (size, stream) = settings[:3], settings[3:6], settings[6:]
    grid[0] = site.choose(
        site.compare("eq", grid[0], ANY_GRID),
        lambda: site.add(gpu.ResidentBlocks(kernel.name, site.product(block), type=I64)),
        lambda: settings[0],
    )
    if op.defaults:
        first = fir.Function(f"{op.name}.defaults", "kernel", private=True, cuda="global")
        arguments = _enter(module, first, op.defaults, op, site, layout)
        site.add(gpu.Launch(first.name, arguments, [*grid], [*block], site.constant(0), stream))
    site.add(gpu.Launch(kernel.name, sent, grid, block, size, stream))


def _enter(
    module: fir.Module,
    kernel: fir.Function,
    routine: str,
    op: cuf.KernelLaunch,
    site: Builder,
    layout: Layout,
) -> list[Value]:
    """Makes the kernel call the routine, and gives the arguments of its launch."""
    callee = next(f for f in fir.functions(module, "routine") if f.name == routine)
    Builder(module.body, op.location).add(kernel)
    crossing = _Crossing(site, kernel, layout)
    received = []
    for position, (value, dummy) in enumerate(
        zip(op.arguments, callee.body.arguments, strict=True)
    ):
        first = len(crossing.sent)
        received.append(crossing.variable(value, dummy.type, is_copied=position in op.by_value))
        if position in callee.noalias and crossing.sent[first:] == [value]:
            kernel.noalias += (first,)
    crossing.entry.add(fir.Call(callee.name, received, writes=tuple(range(len(received)))))
    return crossing.sent


class _Crossing:
    def __init__(self, site: Builder, kernel: fir.Function, layout: Layout) -> None:
        self.site, self.kernel, self.layout = site, kernel, layout
        self.entry = Builder(kernel.body, kernel.location)
        self.sent: list[Value] = []

    def send(self, value: Value) -> Value:
        self.sent.append(value)
        return self.kernel.body.add_argument(value.type)

    def variable(self, value: Value, wanted: Type, *, is_copied: bool) -> Value:
        if types.is_simple(wanted):
            return self.send(self.site.load(value))
        if types.is_descriptor_storage(wanted):
            local = self.entry.temporary(self.send(self.site.load(value)))
            return self.entry.convert(local, wanted)
        if not is_copied:
            return self.send(value)
        local = self.copy(value)
        if not isinstance(wanted, Box):
            return self.entry.convert(local, wanted)
        length = self.entry.constant(self.layout.size(types.data_type(value.type)))
        return self.entry.add(fir.Embox(local, element_size=length, type=wanted))

    def copy(self, address: Value) -> Value:
        site, entry, held = self.site, self.entry, types.data_type(address.type)
        size = self.layout.size(held)
        words = Array((-(-size // 8),), I64)
        theirs, ours, local = site.alloca(words), entry.alloca(words), entry.alloca(held)
        with site.when(site.is_present(address)):
            site.add(fir.Copy(address, theirs, site.constant(size)))
        for position in range(-(-size // 8)):
            word = self.send(site.load(site.element(theirs, [site.constant(position)])))
            entry.store(word, entry.element(ours, [entry.constant(position)]))
        entry.add(fir.Copy(entry.convert(ours, BYTES), local))
        if not ((variable := variable_of(address)) and variable.optional):
            return local
        is_present = entry.compare("ne", self.send(site.convert(site.is_present(address), I32)), 0)
        return entry.select(is_present, local, entry.add(fir.Null(type=local.type)))


def put_on_stream(site: fir.Function, stream: Value) -> None:
    """Of a kernel loop."""
    site.cuda = "site"
    for request in site.body.all(acc.Request):
        request.action, request.stream = "cuda_begin", stream
