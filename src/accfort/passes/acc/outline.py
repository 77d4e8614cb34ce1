"""Splits each directive of host code into a site function and, if it computes, a kernel.

    func.func @f role(host) {
      %a = fir.host_variable ; %m = acc.map_info varPtr(%a) ; acc.parallel dataOperands(%m) { B }
    }

becomes

    func.func @f role(host) { %a = fir.host_variable ; acc.site @s hostOperands(%a) }
    func.func @s role(site) {
      %a = fir.host_variable ; %m = acc.map_info varPtr(%a)
      acc.request dataOperands(%m) action(data_begin) ; acc.launch @k arguments(%m)
      fir.runtime data_end
    }
    func.func @k role(kernel) { ^(%a): acc.compute_region { B } }

A scalar firstprivate travels as an argument, so the runtime is not told of its map. Nor is it
told of private storage, whose size the kernel takes as `acc.privatize … count(%n)`.
"""

from __future__ import annotations

import os
import re

from accfort.abi.layout import Layout
from accfort.abi.runtime import NO_DEVICE_NUM
from accfort.diagnostics import Location
from accfort.ir.analysis import constructs
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, cuf, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import BYTES, I1, I8, I64, Array, Ref, is_simple
from accfort.passes.acc import cuda_sites, map_info
from accfort.passes.context import PassContext
from accfort.passes.rewriting import kernel_builder

_ACTIONS: dict[type[Op], str] = {
    acc.Data: "data_begin",
    acc.DeclareEnter: "data_begin",
    acc.EnterData: "enter_data",
    acc.ExitData: "exit_data",
    acc.Update: "update",
    acc.Wait: "wait",
    acc.HostData: "use_device",
}
_CONTROLS: dict[type[Op], str] = {acc.Init: "init", acc.Shutdown: "shutdown", acc.Set: "set_device"}


def run(module: fir.Module, context: PassContext) -> None:
    outliner = _Outliner(module, context)
    for function in fir.functions(module, "host"):
        _unwrap_private_storage(function)
        _map_device_addresses(function, context.layout)
        order = {op: position for position, op in enumerate(function.body.walk())}
        for directive in function.body.all(acc.Directive):
            outliner.replace(directive, order, function)


def _unwrap_private_storage(host: fir.Function) -> None:
    """Each thread or team finds room for its own copy, so the map's size goes to the kernel."""
    replacements: dict[Value, Value] = {}
    for wrapper in host.body.all(acc.MapInfo):
        if isinstance(storage := wrapper.var_ptr, acc.Privatize):
            storage.erase()
            builder = Builder.before(wrapper)
            storage.count = builder.divide(wrapper.size, wrapper.element_size or 1)
            replacements[wrapper] = builder.add(storage)
            wrapper.erase()
    host.body.replace_uses(replacements)


def _map_device_addresses(host: fir.Function, layout: Layout) -> None:
    """So that a site tells the runtime of nothing but maps."""
    for directive in host.body.all(acc.HostData):
        for entry in list(directive.data_operands):
            assert isinstance(entry, acc.UseDevice)
            mapped = map_info.map_use_device(entry, layout, if_present=directive.if_present)
            directive.replace_operands({entry: mapped})
            entry.erase()


def _is_scalar_firstprivate(value: Value) -> bool:
    is_scalar = isinstance(value.type, Ref) and is_simple(value.type.target)
    return is_scalar and isinstance(value, acc.MapInfo) and "private" in value.map_flags


class _Outliner:
    def __init__(self, module: fir.Module, context: PassContext) -> None:
        self.module, self.layout = module, context.layout
        self.routines = constructs.routines(module)
        self.count = 0

    def new_site(self, location: Location) -> fir.Function:
        self.count += 1
        site = fir.Function(f"accfort_{self.module.name}_{self.count}", "site")
        return Builder(self.module.body, location).add(site)

    def replace(self, directive: acc.Directive, order: dict[Op, int], host: fir.Function) -> None:
        site = self.new_site(directive.location)
        builder = Builder(site.body, directive.location)
        call = acc.Site(site.name, source=directive.source, waits=_waits(directive))
        Builder.before(directive).add(call)
        nested = directive.body.take_ops() if isinstance(directive, acc.Data | acc.HostData) else []

        # Nothing is shared between directives, so what one needs can be moved. The host keeps
        # the ops that compute the host operands.
        copies: dict[Value, Value] = {}
        for op in sorted(_needs(directive), key=order.__getitem__):
            if isinstance(op, fir.HostVariable | fir.HostValue):
                call.host_operands.append(op)
                builder.move(op.clone(copies))
            else:
                op.erase()
                builder.move(op)
        condition = directive.if_
        directive.erase()
        builder.move(directive)
        site.body.replace_uses(copies)
        directive.erase()

        if isinstance(directive, acc.Compute):
            self.launch(directive, builder, host.name)
            call.position = "instead"
            if isinstance(directive, cuf.Kernel):
                cuda_sites.put_on_stream(site, directive.stream)
        elif isinstance(directive, cuf.Configure):
            cuda_sites.configure(directive, builder, call)
        elif isinstance(directive, cuf.KernelLaunch):
            cuda_sites.launch(self.module, directive, builder, call, self.layout)
        else:
            call.condition = condition if isinstance(condition, fir.HostValue) else None
            self.request(directive, builder, call, copies)
        place = Builder.after(call)
        place.move(*nested)
        if isinstance(directive, acc.Data):
            call.source = directive.source[:1]
            end = self.new_site(directive.end or directive.location)
            Builder(end.body, end.location).add(fir.RuntimeCall("data_end"))
            place.add(acc.Site(end.name, source=directive.source[1:]))
            if directive.returns:
                place.add(acc.Site(end.name, position="before", source=directive.returns))

    def request(
        self, directive: acc.Directive, builder: Builder, call: acc.Site, copies: dict[Value, Value]
    ) -> None:
        if isinstance(directive, acc.DeclareEnter | acc.DeclareExit):
            call.position = "before"
        if isinstance(directive, acc.DeclareExit):
            builder.add(fir.RuntimeCall("data_end"))
        elif isinstance(directive, acc.Data | acc.DeclareEnter):
            builder.add(_request(directive, "data_begin", directive.if_))
        elif isinstance(directive, acc.HostData):
            builder.add(_request(directive, "use_device", directive.if_))
            call.position, call.condition = "around", None
            originals = {copy: original for original, copy in copies.items()}
            for position, entry in enumerate(directive.data_operands):
                assert isinstance(entry, acc.MapInfo)
                call.rebinds.append(originals[entry.var_ptr])
                builder.add(acc.Rebind(position, entry))
        else:
            with builder.when(directive.if_ or builder.constant(1, I1)):
                if isinstance(directive, acc.DeviceControl):
                    self.control(directive, builder)
                else:
                    builder.add(_request(directive, _ACTIONS[type(directive)], None))

    def control(self, directive: acc.DeviceControl, builder: Builder) -> None:
        number = builder.convert(directive.device_num or builder.constant(NO_DEVICE_NUM), I64)
        if directive.device_type or directive.device_num or not isinstance(directive, acc.Set):
            for name in directive.device_type or ("any",):
                type = (
                    builder.add(fir.Null(type=BYTES)) if name == "any" else self.text(name, builder)
                )
                builder.add(fir.RuntimeCall(_CONTROLS[directive.__class__], [type, number]))
        if isinstance(directive, acc.Set) and directive.default_async:
            queue = builder.convert(directive.default_async, I64)
            builder.add(fir.RuntimeCall("set_default_async", [queue]))

    def text(self, string: str, builder: Builder) -> Value:
        self.count += 1
        data = string.encode() + b"\0"
        held = fir.Global(f"text.{self.count}", Array((len(data),), I8), data, constant=True)
        Builder(self.module.body, builder.location).add(held)
        return builder.add(fir.AddressOf(held.name, type=BYTES))

    def launch(self, compute: acc.Compute, builder: Builder, host: str) -> None:
        enabled = compute.if_
        if compute.self_only or compute.self_:
            on_device = builder.negation(compute.self_ or builder.constant(1, I1))
            enabled = builder.both(enabled, on_device) if enabled else on_device
        request = builder.add(_request(compute, "data_begin", enabled))
        request.data_operands = [m for m in request.data_operands if not _is_scalar_firstprivate(m)]

        clauses = compute.replicas()
        for clause in clauses:
            clause.erase()
        is_kernels = isinstance(compute, acc.Kernels)
        region = acc.ComputeRegion(
            construct="parallel" if isinstance(compute, cuf.Kernel) else compute.NAME[4:],
            privates=compute.privates,
            firstprivates=compute.firstprivates,
            reductions=compute.reductions,
            num_gangs=compute.num_gangs if is_kernels else [],
            num_workers=_if_constant(compute.num_workers),
            vector_length=_if_constant(compute.vector_length),
            body=compute.body,
            location=compute.location,
        )
        # Profilers show this name.
        file = re.sub(r"[^A-Za-z0-9]", "_", os.path.basename(compute.location.file))
        name = f"{host}.line{compute.location.line}_of_{file}.{self.count}"
        kernel, arguments = kernel_builder.outline(
            region, clauses, name, builder, _is_scalar_firstprivate
        )
        Builder(self.module.body).move(kernel)

        launch = acc.Launch(name, arguments)
        if isinstance(compute, acc.Parallel):
            launch.num_gangs = [builder.convert(count, I64) for count in compute.num_gangs]
            launch.automatic = None if compute.num_gangs else self.outermost_gang_dimension(region)
        builder.add(launch)
        builder.add(fir.RuntimeCall("data_end", location=compute.end or compute.location))

    def outermost_gang_dimension(self, region: acc.ComputeRegion) -> int | None:
        """None if nothing is shared among gangs, so that a second gang would only repeat work."""
        used = [loop.gang_dim or 1 for loop in region.body.all(acc.Loop) if loop.gang]
        called = (self.routines.get(call.callee) for call in region.body.all(fir.Call))
        used += [routine.gang_dim or 1 for routine in called if routine and routine.level == "gang"]
        return max(used, default=None)


def _if_constant(size: Value | None) -> Value | None:
    """A kernel is compiled for one size of block, as OpenACC 2.5.11 and 2.5.12 allow."""
    return size if constant_of(size) else None


def _waits(directive: acc.Directive) -> bool:
    """Whether the host's memory may change here, through work that was queued elsewhere."""
    queued = isinstance(directive, acc.Queued) and (directive.wait_only or bool(directive.wait))
    return queued or isinstance(directive, acc.Wait)


def _needs(directive: acc.Directive) -> set[Op]:
    """The ops outside a directive that it depends on."""
    needed: set[Op] = set()
    pending: list[Op] = [directive]
    while pending:
        op = pending.pop()
        inner = [value for region in op.regions() for value in region.live_ins()]
        for value in [*op.operands(), *inner]:
            if isinstance(value, Op) and value not in needed:
                needed.add(value)
                pending.append(value)
    return needed


def _request(directive: acc.Directive, action: str, enabled: Value | None) -> acc.Request:
    request = acc.Request(action=action, data_operands=directive.data_operands, if_=enabled)
    if isinstance(directive, acc.Queued):
        for field in acc.Queued.FIELDS:
            setattr(request, field.name, getattr(directive, field.name))
    return request
