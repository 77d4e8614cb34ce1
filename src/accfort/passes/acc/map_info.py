"""Turns each entry op, with its exit ops, into one op that says all that the runtime needs.

    %0 = acc.copyin varPtr(%dt) name("dt") dataClause(acc_copy)
    acc.serial dataOperands(%0) { ... }
    acc.copyout accPtr(%0) varPtr(%dt)

becomes

    %0 = acc.map_info varPtr(%dt) size(%c0) elementSize(8) name("dt") exitLoc(...) descKind(cfi)
         mapFlags(to,from,ptr_and_obj)
    acc.serial dataOperands(%0) { ... }

docs/offload-model.md has the rule for each field.
"""

from __future__ import annotations

from accfort.abi.layout import Layout
from accfort.abi.runtime import MAP_FLAGS
from accfort.ir import types
from accfort.ir.analysis.constructs import is_open_ended, variable_of
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import Box, Holder, is_descriptor_storage
from accfort.passes.context import PassContext

_OP_FLAGS: dict[type[Op], tuple[str, ...]] = {
    acc.Copyin: ("to",),
    acc.UpdateDevice: ("to",),
    acc.FirstprivateMap: ("to", "private"),
    acc.Present: ("present",),
    acc.NoCreate: ("no_create",),
    acc.DevicePtr: ("devptr",),
    acc.DeviceResident: ("device_resident",),
    acc.Attach: ("attach",),
    acc.Detach: ("attach",),
    acc.Copyout: ("from",),
    acc.UpdateHost: ("from",),
}
_MODIFIER_FLAGS = {
    "zero": "init_zero",
    "alwaysin": "always_to",
    "alwaysout": "always_from",
    "capture": "capture",
    "readonly": "readonly",
    "follow": "follow",
    "saved": "saved",
}


def run(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "host", "routine"):
        _Mapper(function, context.layout).convert()


def map_use_device(entry: acc.UseDevice, layout: Layout, *, if_present: bool) -> acc.MapInfo:
    """What the runtime is told of it, at outlining. The entry op stays until then."""
    builder = Builder.before(entry)
    return builder.add(
        acc.MapInfo(
            var_ptr=entry.var_ptr,
            bounds=list(entry.bounds),
            size=builder.constant(-1 if _is_unsized(entry, None) else 0),
            element_size=_element_size(entry, layout),
            name=entry.name,
            map_flags=("if_present",) if if_present else (),
            type=entry.type,
        )
    )


def _element_size(entry: acc.Entry, layout: Layout) -> int | None:
    is_dynamic = types.has_dynamic_size(entry.type)
    return None if is_dynamic else layout.static_size(types.element_type(entry.type))


def _is_unsized(entry: acc.Entry, descriptor: Value | None) -> bool:
    """Whether nothing tells where it ends."""
    if entry.bounds or descriptor:
        return False
    is_open = None in types.static_extents(entry.type) or types.has_dynamic_size(entry.type)
    return is_open_ended(entry) or (is_open and types.box_of(entry.type) is None)


def _only_finds(entry: acc.Entry) -> bool:
    return entry.implicit and isinstance(entry, acc.Present)


def _stays(entry: acc.Entry) -> bool:
    return isinstance(entry, acc.Replica | acc.UseDevice | acc.Cache)


class _Mapper:
    def __init__(self, function: fir.Function, layout: Layout) -> None:
        self.function = function
        self.layout = layout

    def convert(self) -> None:
        ops = self.function.body.walk()
        entries = [op for op in ops if isinstance(op, acc.Entry) and not _stays(op)]
        maps: dict[Value, Value] = {entry: self.map_entry(entry) for entry in entries}
        for op in ops:
            if op in maps or (isinstance(op, acc.Exit) and op.acc_ptr in maps):
                op.erase()
        self.function.body.replace_uses(maps)
        for storage in ops:
            if isinstance(storage, acc.Privatize) and self.is_on_host(storage):
                self.wrap(storage)

    def map_entry(self, entry: acc.Entry) -> acc.MapInfo:
        self.add_source_extents(entry)
        builder = Builder.before(entry)
        exits = self.exits(entry)
        attach_point, descriptor = _descriptor(entry)
        flags = self.flags(entry)
        if attach_point or is_descriptor_storage(entry.var_ptr.type):
            flags.add("ptr_and_obj")
        elsewhere = [op.location for op in exits if op.location[:2] != entry.location[:2]]
        return builder.add(
            acc.MapInfo(
                var_ptr=entry.var_ptr,
                var_ptr_ptr=attach_point,
                desc=None if descriptor is entry.var_ptr else descriptor,
                bounds=entry.bounds,
                size=self.size(entry, descriptor, builder),
                element_size=_element_size(entry, self.layout),
                name=entry.name,
                exit_loc=elsewhere[0] if elsewhere and not entry.unstructured else None,
                desc_kind="cfi" if descriptor else None,
                map_flags=tuple(flag for flag in MAP_FLAGS if flag in flags),
                by_address=_is_unsized(entry, descriptor) and _only_finds(entry),
                unmodified=entry.unmodified,
                members=entry.members,
                type=entry.type,
            )
        )

    def exits(self, entry: Value) -> list[acc.Exit]:
        return [user for user in entry.users() if isinstance(user, acc.Exit)]

    def flags(self, entry: acc.Entry) -> set[str]:
        flags = {flag for op in [entry, *self.exits(entry)] for flag in _OP_FLAGS.get(type(op), ())}
        for directive in entry.users():
            if not isinstance(directive, acc.Directive):
                continue
            if isinstance(entry, acc.Copyin | acc.Create) and self.is_copied_out(entry, directive):
                flags.add("from")
            if isinstance(directive, acc.Update) and directive.if_present:
                flags.add("if_present")
            if isinstance(directive, acc.ExitData) and directive.finalize:
                flags.add("delete")
        flags |= {_MODIFIER_FLAGS[m] for m in entry.modifiers if m in _MODIFIER_FLAGS}
        if "always" in entry.modifiers:
            flags |= {f"always_{way}" for way in ("to", "from") if way in flags}
        if entry.data_clause == "acc_reduction":
            flags.add("reduction")
        residence = variable.cuda if (variable := variable_of(entry)) else None
        if residence == "managed":
            flags.add("managed_devptr")
        elif residence and not isinstance(entry, acc.FirstprivateMap):
            flags = {"devptr"}  # it is on the device whatever the clause says
        if entry.implicit:
            flags.add("implicit")
        return flags

    def is_copied_out(self, entry: acc.Entry, directive: acc.Directive) -> bool:
        """Whether another clause copies out the same object. Another section is not that."""
        return any(
            isinstance(other, acc.Entry)
            and other.var_ptr is entry.var_ptr
            and other.name.lower().replace(" ", "") == entry.name.lower().replace(" ", "")
            and any(isinstance(op, acc.Copyout) for op in self.exits(other))
            for other in directive.data_operands
        )

    def add_source_extents(self, entry: acc.Entry) -> None:
        for bound, extent in zip(entry.bounds, types.static_extents(entry.type), strict=False):
            if isinstance(bound, acc.Bounds) and extent is not None and not bound.source_extent:
                bound.source_extent = Builder.before(bound).constant(extent)

    def size(self, entry: acc.Entry, descriptor: Value | None, builder: Builder) -> Value:
        box = types.box_of(entry.type)
        static = self.layout.static_size(types.data_type(entry.type))
        if entry.bounds and isinstance(entry, acc.FirstprivateMap) and not is_open_ended(entry):
            # The copy keeps the whole array's subscripts.
            return _whole_size(entry, builder) if static is None else builder.constant(static)
        if entry.bounds or descriptor:
            return builder.constant(0)
        if _is_unsized(entry, descriptor):
            return builder.constant(0 if _only_finds(entry) else -1)
        if box is not None and box.polymorphic:
            return _whole_size(entry, builder)
        return builder.constant(static or 0)

    def is_on_host(self, op: Op) -> bool:
        is_inside = any(isinstance(holder, acc.Compute) for holder in op.ancestors())
        return self.function.role == "host" and not is_inside

    def wrap(self, storage: acc.Privatize) -> None:
        users = storage.users()
        held = types.element_type(storage.holds)
        element = None if storage.element_size else self.layout.static_size(held)
        if any(isinstance(user, acc.MapInfo) for user in users):
            return
        extents = types.static_extents(storage.holds)
        if (element is None and not storage.element_size) or extents.count(None) != len(
            storage.extents
        ):
            return
        builder = Builder.after(storage)
        static = [builder.constant(n) for n in (element, *extents) if n is not None]
        dynamic = [*storage.extents, *filter(None, [storage.element_size])]
        wrapper = acc.MapInfo(
            var_ptr=storage,
            size=builder.product([*static, *dynamic]),
            element_size=element,
            name=storage.name,
            map_flags=storage.map_flags(),
            type=storage.type,
        )
        builder.add(wrapper)
        for user in users:
            user.replace_operands({storage: wrapper})


def _whole_size(entry: acc.Entry, builder: Builder) -> Value:
    data = builder.data(entry.var_ptr, nullable=True)
    return builder.product([builder.element_size(data), *builder.extents(data)])


def _descriptor(entry: acc.Entry) -> tuple[Value | None, Value | None]:
    """The attach point, and the descriptor that the device is to have, if any."""
    mapped = entry.var_ptr
    if is_descriptor_storage(mapped.type):
        return entry.var_ptr_ptr, mapped
    inner = mapped.memory if isinstance(mapped, fir.Declare) else mapped
    box = inner.box if isinstance(inner, fir.BoxAddress) else inner
    if not isinstance(box.type, Box) or box.type.holder is Holder.VIEW:
        return entry.var_ptr_ptr, None
    if entry.implicit:
        return entry.var_ptr_ptr, mapped if box is inner else None
    storage = box.address if isinstance(box, fir.Load) else None
    return entry.var_ptr_ptr or storage, mapped if box is inner else box
