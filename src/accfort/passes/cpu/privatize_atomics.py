"""Lets each thread count in its own copy of an array that a kernel only adds to atomically.

    acc.atomic.update %h(i) { %old + 1 }

becomes a plain addition to a zeroed copy, whose nonzero elements are added to `h` atomically at
the end. The kernel keeps its first form for an array that is too large for this to pay.

Legal if every access that may overlap the array is such an addition, under the same name, and no
descriptor changes: atomic updates have no order, and nothing in the kernel can see one. An update
beyond the declared bounds, as of a dummy `h(1)`, stays atomic.
"""

from __future__ import annotations

from collections.abc import Hashable

from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.analysis.loops import spelling
from accfort.ir.analysis.reductions import carriers
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, arith, fir
from accfort.ir.types import I1, I64, Ref
from accfort.passes.context import PassContext
from accfort.passes.rewriting.invariants import may_fault

_MOST_BYTES = 8 << 20
_SUMS = ("arith.addi", "arith.subi", "arith.addf", "arith.subf")


def run(module: fir.Module, context: PassContext) -> None:
    launches = {launch.kernel: launch for launch in module.body.all(acc.Launch)}
    for kernel in fir.functions(module, "kernel"):
        launch = launches[kernel.name]
        if launch.work is not None and (counters := _counters(kernel)):
            launch.arguments.append(launch.work)
            _version(kernel, counters, kernel.body.add_argument(I64), context)


def _additions(update: acc.AtomicUpdate) -> list[arith.Binary]:
    """Those from the old value to the new, as in `x = x + 1 - y`. Empty if it does more."""
    if isinstance(update, acc.AtomicCapture):
        return []
    value: Value = update.body.arguments[0]
    steps: list[arith.Binary] = []
    while update.body.uses_once(value):
        (user,) = value.users()
        if isinstance(user, fir.Result):
            return steps
        if value not in carriers(user):
            break
        if isinstance(user, arith.Binary):
            if user.mnemonic not in _SUMS or user.left is user.right:
                break
            steps.append(user)
        value = user
    return []


def _array_of(update: acc.AtomicUpdate) -> Value:
    return update.address.array if isinstance(update.address, fir.ArrayCoor) else update.address


def _name(array: Value) -> Hashable:
    """The same for each mention of it, since no descriptor changes in such a kernel."""
    return spelling(array, memory.is_address)


def _is_whole_variable(value: Value, kernel: fir.Function) -> bool:
    """Or a component of one, which can be had before the kernel's first statement."""
    if isinstance(value, fir.Declare):
        is_argument = value.parent is kernel.body and value.memory in kernel.body.arguments
        return is_argument and not value.assumed_size and not value.optional
    if isinstance(value, fir.Load):
        return not may_fault(value) and _is_whole_variable(value.address, kernel)
    return isinstance(value, fir.Coordinate | fir.BoxAddress) and _is_whole_variable(
        value.operands()[0], kernel
    )


def _counters(kernel: fir.Function) -> list[Value]:
    updates = kernel.body.all(acc.AtomicUpdate)
    if not updates or not all(call.pure for call in kernel.body.all(fir.Call)):
        return []
    writes = memory.Writes(kernel.body)
    accesses = [a for a in memory.accesses(kernel.body) if not _is_of_descriptor(a.op, kernel)]

    def is_only_added_to(address: Value, name: Hashable) -> bool:
        loads = (step for step in memory.derivation(address) if isinstance(step, fir.Load))
        places = memory.places(address)
        return not any(map(writes.may_change_load, loads)) and all(
            isinstance(a.op, acc.AtomicUpdate)
            and _additions(a.op)
            and _name(_array_of(a.op)) == name
            for a in accesses
            if memory.any_overlap(a.places(), places)
        )

    found = {_name(_array_of(update)): update for update in updates}
    return [
        _array_of(update)
        for name, update in found.items()
        if _is_whole_variable(_array_of(update), kernel) and is_only_added_to(update.address, name)
    ]


def _is_of_descriptor(op: Op, kernel: fir.Function) -> bool:
    """Whether the op loads a descriptor, or stores an argument's in an unread temporary."""
    if isinstance(op, fir.Store):
        return isinstance(op.address, fir.Alloca) and kernel.body.uses_once(op.address)
    return isinstance(op, fir.Load) and memory.is_address(op)


def _early(value: Value, builder: Builder) -> Value:
    if isinstance(value, fir.Declare):
        return value
    assert isinstance(value, Op)
    twin = value.clone({operand: _early(operand, builder) for operand in value.operands()})
    if isinstance(twin, fir.Load | fir.Coordinate):
        twin.nullable = True
    return builder.add(twin)


def _version(kernel: fir.Function, arrays: list[Value], work: Value, context: PassContext) -> None:
    roots = list(dict.fromkeys(map(memory.root_of, arrays)))
    declared = [op for op in kernel.body.ops if op in roots]
    ops = [op for op in kernel.body.take_ops() if op not in roots]
    builder = Builder(kernel.body, kernel.location)
    builder.move(*declared)
    names = list(map(_name, arrays))
    counters = [_early(array, builder) for array in arrays]
    gangs = builder.product(
        [builder.load(builder.add(acc.Context("gangs", d, type=Ref(I64)))) for d in range(3)]
    )
    pays = builder.constant(1, I1)
    for counter in counters:
        count = builder.product(builder.extents(counter))
        most = _MOST_BYTES // context.layout.size(types.element_type(counter.type))
        is_small = builder.compare(
            "le", builder.product([count, gangs, builder.constant(context.cpu.work.merge)]), work
        )
        is_small = builder.both(is_small, builder.compare("le", count, most))
        pays = builder.select(builder.both(pays, builder.is_present(counter)), is_small, 0)
    with builder.when(pays) as branch, builder.scope():
        private_counters = [_zeroed(counter, builder) for counter in counters]
        start = len(builder.region.ops)
        copies: dict[Value, Value] = {}
        builder.move(*(op.clone(copies) for op in ops))
        for op in builder.region.ops[start:]:
            for update in [u for region in op.regions() for u in region.all(acc.AtomicUpdate)]:
                if (name := _name(_array_of(update))) in names:
                    _make_plain(update, private_counters[names.index(name)])
        for counter, copy in zip(counters, private_counters, strict=True):
            _merge(copy, counter, builder)
    Builder(branch.otherwise).move(*ops)


def _zeroed(counter: Value, builder: Builder) -> Value:
    element = types.element_type(counter.type)
    copy = builder.array(element, builder.extents(counter))
    with builder.loops(builder.extents(counter)) as indices:
        builder.store(builder.constant(0, element), builder.element(copy, indices))
    return copy


def _make_plain(update: acc.AtomicUpdate, copy: Value) -> None:
    # Two vector lanes that add to one element would lose a term.
    for loop in update.ancestors():
        if isinstance(loop, fir.DoLoop):
            loop.independent = loop.lanes = False
    builder = Builder.before(update)
    update.erase()
    indices = update.address.indices if isinstance(update.address, fir.ArrayCoor) else []
    is_inside = builder.constant(1, I1)
    if getattr(_array_of(update).type, "holder", types.Holder.VIEW) is types.Holder.VIEW:
        for index, extent in zip(indices, builder.extents(copy), strict=True):
            is_inside = builder.both(is_inside, builder.compare("ult", index, extent))
    atomic = update.clone({})
    for addition in _additions(update):
        addition.free_order()
    *steps, result = update.body.take_ops()
    assert isinstance(result, fir.Result)
    with builder.when(is_inside) as branch:
        address = builder.element(copy, indices)
        old = builder.load(address)
        for step in steps:
            step.replace_operands({update.body.arguments[0]: old})
        builder.move(*steps)
        builder.store(result.value, address)
    Builder(branch.otherwise).move(atomic)


def _merge(copy: Value, counter: Value, builder: Builder) -> None:
    """An element that was never touched may lie outside the section that is mapped."""
    with builder.loops(builder.extents(counter)) as indices:
        part = builder.load(builder.element(copy, indices))
        with builder.when(builder.compare("ne", part, 0)):
            update = builder.add(
                acc.AtomicUpdate(builder.element(counter, indices), Region([part.type]))
            )
            with builder.inside(update.body):
                builder.add(fir.Result(builder.plus(update.body.arguments[0], part)))
