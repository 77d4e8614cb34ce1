"""Site functions: the host's code that turns a directive's host operands into runtime calls."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from accfort.abi import host_operands, runtime, symbols
from accfort.abi.host_operands import Kind, Word
from accfort.ir import types
from accfort.ir.analysis.constructs import variable_of
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import I1
from accfort.targets.llvm import control, descriptors
from accfort.targets.llvm.module import ModuleWriter, symbol
from accfort.targets.llvm.writer import BoxParts, Emitted, FunctionWriter, Handler, scalar_type
from accfort.targets.sites import cuda_data, maps
from accfort.targets.sites.structs import fill

# Straight code that runs once a launch is not worth the optimizer's time.
GLUE = "nounwind uwtable noinline optnone"
HOST_OPERANDS = "%operands"  # a site function's one parameter: the array of `abi.host_operands`
_ENDLESS = str(2**31 - 1)  # the last extent that stands for an assumed size


def define_site(
    module: ModuleWriter, site: fir.Function, shared: Mapping[type[Op], Handler], suffix: str
) -> None:
    """With a suffix it is one of two forms, and what the host calls chooses between them."""
    reader = _Site(site)
    handlers: dict[type[Op], Handler] = {
        **shared,
        **dict.fromkeys((acc.Bounds, acc.Privatize), lambda writer, op: None),
        # Until the request, a map is its variable.
        acc.MapInfo: lambda writer, op: writer.values[op.var_ptr],
        fir.HostValue: reader.value,
        fir.HostVariable: reader.variable,
        **cuda_data.HANDLERS,
        acc.Rebind: reader.rebind,
        acc.Request: _request,
    }
    writer = FunctionWriter(module, handlers, site.name, site.location)
    writer.region(site.body)
    writer.do("ret void")
    linkage = "internal" if suffix else "hidden"
    header = f"define {linkage} void {symbol(site.name + suffix)}(ptr {HOST_OPERANDS}) {GLUE}"
    module.definitions.append(writer.definition(header))
    if not suffix:
        define_helpers(module, site)


def define_helpers(module: ModuleWriter, site: fir.Function) -> None:
    for position in _Site(site).located():
        _define_helpers(module, site.name, position)


def _define_helpers(module: ModuleWriter, site: str, position: int) -> None:
    """Not bind(C), under which gfortran would pass a copy of the descriptor."""
    locator, forgetter = (
        symbol(symbols.host_symbol(name(site, position), None, None, module.layout.conventions))
        for name in (symbols.locator_name, symbols.forgetter_name)
    )
    module.definitions += [
        f"define hidden ptr {locator}(ptr %descriptor) nounwind {{\n  ret ptr %descriptor\n}}",
        f"define hidden void {forgetter}(ptr %descriptor) nounwind {{\n"
        "  store ptr null, ptr %descriptor\n  ret void\n}",
    ]


def define_address_function(module: ModuleWriter) -> None:
    name = symbols.address_name(module.module.name)
    function = symbol(symbols.host_symbol(name, None, None, module.layout.conventions))
    module.definitions.append(
        f"define hidden ptr {function}(ptr %data) nounwind {{\n  ret ptr %data\n}}"
    )


class _Site:
    def __init__(self, site: fir.Function) -> None:
        self.site = site
        self.given: list[Value] = [
            op for op in site.body.ops if isinstance(op, fir.HostVariable | fir.HostValue)
        ]
        self.places, self.count = host_operands.positions(self.given)

    def located(self) -> list[int]:
        """The positions of the words of the host operands that are addresses of descriptors."""
        variables = [
            places[Word(Kind.DESCRIPTOR)]
            for places in self.places.values()
            if Word(Kind.DESCRIPTOR) in places
        ]
        return variables + [
            self.count + rebind.position for rebind in self.site.body.all(acc.Rebind)
        ]

    def value(self, writer: FunctionWriter, op: fir.HostValue) -> str:
        word = writer.get("i64", HOST_OPERANDS, 8 * self.places[op][Word(Kind.VALUE)])
        type = scalar_type(op.type)
        if op.type == I1:
            return writer.let(f"icmp ne i64 {word}, 0")
        how = "sext" if type == "i128" else "trunc"
        return word if type == "i64" else writer.let(f"{how} i64 {word} to {type}")

    def variable(self, writer: FunctionWriter, op: fir.HostVariable) -> Emitted:
        places = self.places[op]

        def word(kind: Kind, dimension: int = 0, type: str = "i64") -> str:
            return writer.get(type, HOST_OPERANDS, 8 * places[Word(kind, dimension)])

        if op.real_descriptor:
            return word(Kind.DESCRIPTOR, type="ptr")
        address, type = word(Kind.ADDRESS, type="ptr"), types.box_of(op.type)
        if type is None:
            return address
        size = writer.static_size(type)
        if Word(Kind.ELEMENT_BITS) in places:
            size = writer.let(f"lshr i64 {word(Kind.ELEMENT_BITS)}, 3")
        is_absent = writer.is_null(address)
        lowers, extents = [], []
        strides: list[str] = []
        for dimension, static in enumerate(types.static_extents(type)):
            lowers.append(word(Kind.LOWER, dimension))
            extent = "-1"
            if Word(Kind.UPPER, dimension) in places:
                extent = descriptors.extent(writer, lowers[-1], word(Kind.UPPER, dimension))
            extents.append(
                writer.select(is_absent, "i64", "0", extent) if static is None else str(static)
            )
            if not types.is_contiguous(type):
                # With one element along a dimension, take the stride that keeps it contiguous.
                packed = writer.multiply(strides[-1], extents[-2]) if strides else size
                neighbour = word(Kind.NEIGHBOUR, dimension)
                distance = writer.let(f"sub i64 {neighbour}, {word(Kind.ADDRESS)}")
                is_alone = writer.let(f"icmp eq i64 {neighbour}, 0")
                strides.append(writer.select(is_alone, "i64", packed, distance))
        box = BoxParts(address, size, tuple(lowers), tuple(extents), tuple(strides) or None)
        return box if op.type is type else descriptors.temporary(writer, box, type)

    def rebind(self, writer: FunctionWriter, op: acc.Rebind) -> None:
        variable, box = variable_of(op.variable), writer.box(op.variable)
        assert isinstance(variable, fir.HostVariable)
        if variable.assumed_size:
            box = replace(box, extents=(*box.extents[:-1], _ENDLESS))
        address = writer.get("ptr", HOST_OPERANDS, 8 * (self.count + op.position))
        descriptors.store(writer, box, address, host_operands.stand_in(variable))


def _request(writer: FunctionWriter, op: acc.Request) -> None:
    struct = runtime.STRUCTS["map"]
    items = [item for item in op.data_operands if isinstance(item, acc.MapInfo)]
    table = writer.stack(struct.size * len(items))
    variables = [maps.write(writer, item, table, struct.size * i) for i, item in enumerate(items)]
    waits = writer.stack(8 * len(op.wait))
    for position, queue in enumerate(op.wait):
        writer.put("i64", writer.wide(queue), waits, 8 * position)
    unnamed = runtime.ASYNC_NOVAL if op.async_only else runtime.ASYNC_SYNC
    directive = writer.stack(runtime.STRUCTS["directive"].size)
    fill(
        writer,
        "directive",
        directive,
        place=f"ptr {writer.module.place(op.location)}",
        enabled=writer.wide(op.if_) if op.if_ else 1,
        async_=writer.wide(op.async_) if op.async_ else unnamed,
        wait_count=runtime.WAIT_ALL if op.wait_only else len(op.wait),
        waits=f"ptr {waits}",
        wait_device=writer.wide(op.wait_devnum) if op.wait_devnum else runtime.NO_DEVICE_NUM,
        map_count=len(items),
        maps=f"ptr {table}",
    )
    stream = [writer.typed(op.stream)] if op.stream else []
    control.call_runtime(writer, op.action, [f"ptr {directive}", *stream], "void")
    for position, (item, variable) in enumerate(zip(items, variables, strict=True)):
        device = writer.get("ptr", table, struct.size * position + struct.offsets["device"])
        writer.values[item] = maps.on_device(writer, item, replace(variable, address=device))
