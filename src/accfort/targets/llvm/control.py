"""Branches, loops, calls, and the memory that lives as long as a scope."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from accfort.abi import runtime
from accfort.diagnostics import Location
from accfort.ir import types
from accfort.ir.analysis.loops import has_lasting_loop, is_unrolled
from accfort.ir.core import Op, Value
from accfort.ir.dialects import arith, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import VOID, Ref
from accfort.targets.llvm import checks
from accfort.targets.llvm.arithmetic import opaque
from accfort.targets.llvm.interleaving import may_pass_a_store
from accfort.targets.llvm.stepping import Stepping
from accfort.targets.llvm.writer import (
    Emitted,
    FunctionWriter,
    Handler,
    Pair,
    literal,
    part_types,
    scalar_type,
)

CONTEXT = "ptr %context"  # the first parameter of all device code
_LARGEST_ON_STACK = 32 * 1024


class _Counter(NamedTuple):
    type: str
    start: str
    step: str


def if_(writer: FunctionWriter, op: fir.If) -> Emitted | None:
    then, otherwise, end = (writer.fresh(name) for name in ("then", "else", "endif"))
    otherwise = otherwise if op.otherwise.ops else end
    writer.do(f"br i1 {writer.scalar(op.condition)}, label %{then}, label %{otherwise}")
    incoming = []
    for block, region in ((then, op.then), (otherwise, op.otherwise)):
        if block != end:
            writer.start(block)
            writer.region(region)
            if op.type != VOID and isinstance(last := region.ops[-1], fir.Result):
                incoming.append([f"[{part}, %{writer.block}]" for part in writer.parts(last.value)])
            writer.do(f"br label %{end}")
    writer.start(end)
    if op.type == VOID:
        return None
    sides = zip(part_types(op.type), *incoming, strict=True)
    return writer.assemble(op.type, (writer.let(f"phi {type} {a}, {b}") for type, a, b in sides))


def do_loop(writer: FunctionWriter, op: fir.DoLoop, hints: Sequence[str] = ()) -> None:
    """The test is on the last index or on a count, so a bound of huge() does not overflow."""
    index_type, index = scalar_type(op.lower.type), op.body.arguments[0]
    is_wide = writer.machine.index_bits == 64 and index_type != "i128"
    type = "i64" if is_wide else index_type
    lower, upper, step = map(writer.wide if is_wide else writer.scalar, op.operands())
    parts = op.upper.operands() if isinstance(op.upper, arith.Binary) else [op.upper]
    is_worked_out = isinstance(op.upper, Op) and None in map(constant_of, parts)
    if op.independent and is_worked_out and is_wide:
        lower, upper = (_opaque(writer, type, bound) for bound in (lower, upper))
    counters = {"index": _Counter(type, lower, step)}
    if type != index_type:
        # LLVM could not tell that a truncated index does not wrap.
        counters["narrow"] = _Counter(index_type, writer.scalar(op.lower), writer.scalar(op.step))
    direction = {1: "sl", -1: "sg"}.get(constant_of(op.step) or 0)
    if direction:
        runs = writer.let(f"icmp {direction}e {type} {lower}, {upper}")
    else:
        span = writer.subtract(writer.wide(op.upper), writer.wide(op.lower))
        stride = writer.wide(op.step)
        trips = writer.let(f"sdiv i64 {writer.add(span, stride)}, {stride}")
        runs = writer.let(f"icmp sgt i64 {trips}, 0")
        counters["count"] = _Counter("i64", "1", "1")
    outer = writer.stepping
    stepping = Stepping(writer, op) if is_wide and Stepping.suits(op) else None
    for stride in stepping.strides.values() if stepping else ():
        if literal(stride) is None and stride not in counters:
            counters[stride] = _Counter("i64", *(writer.multiply(n, stride) for n in (lower, step)))

    before = writer.block
    body, latch, end = (writer.fresh(name) for name in ("do", "next", "enddo"))
    writer.do(f"br i1 {runs}, label %{body}, label %{end}")
    writer.start(body)
    following = {name: writer.fresh() for name in counters}
    now = {
        name: writer.let(f"phi {c.type} [{c.start}, %{before}], [{following[name]}, %{latch}]")
        for name, c in counters.items()
    }
    writer.values[index] = now.get("narrow", now["index"])
    if is_wide:
        writer.widened[index] = now["index"]
    if stepping:
        writer.stepping, stepping.current, stepping.offsets = stepping, now["index"], now
    is_parallel = op.independent and not (is_wide and may_pass_a_store(op, writer.layout))
    group = writer.module.distinct("!{}") if is_parallel else None
    writer.access_groups += filter(None, [group])
    writer.region(op.body)
    if group:
        writer.access_groups.pop()
    writer.stepping = outer
    writer.locate(op.location)
    writer.continue_at(latch)
    for name, counter in counters.items():
        writer.do(f"{following[name]} = add nsw {counter.type} {now[name]}, {counter.step}")
    if direction:
        more = writer.let(f"icmp {direction}t {type} {now['index']}, {upper}")
    else:
        more = writer.let(f"icmp slt i64 {now['count']}, {trips}")
    tag = _hints(writer, op, group, hints)
    writer.do(f"br i1 {more}, label %{body}, label %{end}, !llvm.loop {tag}")
    writer.start(end)


def _opaque(writer: FunctionWriter, type: str, value: str) -> str:
    """LLVM would spend half its time on how a thread's share was worked out, and gain nothing."""
    return value if literal(value) is not None else opaque(writer, type, value)


def _hints(writer: FunctionWriter, op: fir.DoLoop, group: str | None, given: Sequence[str]) -> str:
    module = writer.module
    hints = ['!"llvm.loop.mustprogress"', *given]
    if group:
        hints.append(f'!"llvm.loop.parallel_accesses", {group}')
    if op.cold:
        hints += ['!"llvm.loop.isvectorized", i32 1', '!"llvm.loop.unroll.disable"']
    elif is_unrolled(op):
        hints.append('!"llvm.loop.unroll.full"')
    elif not writer.machine.runs_in_warps:
        # Copies of the body take most of LLVM's time, and pay only where a sum is carried.
        is_sum = any(_may_be_sum(writer, step, op) for step in op.body.walk())
        hints.append(f'!"llvm.loop.unroll.{"runtime." * is_sum}disable"')
    nodes = [module.line(writer.subprogram, op.location)] if writer.subprogram else []
    nodes += (module.node(f"!{{{hint}}}") for hint in hints)
    return module.distinct(f"!{{{{self}}, {', '.join(nodes)}}}")


def _may_be_sum(writer: FunctionWriter, op: Op, loop: fir.DoLoop) -> bool:
    if isinstance(op, fir.Store) and writer.settings.fast_math:
        is_outer_local = isinstance(op.address, fir.Alloca) and not loop.body.contains(op.address)
        return is_outer_local and isinstance(op.value, arith.Binary) and not loop.independent
    return getattr(op, "reassoc", False)


def forever(writer: FunctionWriter, op: fir.Forever) -> None:
    top = writer.fresh("loop")
    writer.continue_at(top)
    if not op.cold and not writer.machine.runs_in_warps and any(map(has_lasting_loop, op.body.ops)):
        # Or LLVM may join this loop with one that it starts with, and then vectorize neither.
        writer.call("void", writer.module.declare("llvm.sideeffect", "void", []), [])
    writer.region(op.body)
    hint = writer.module.node('!{!"llvm.loop.unroll.disable"}')
    tag = f", !llvm.loop {writer.module.distinct(f'!{{{{self}}, {hint}}}')}" if op.cold else ""
    writer.leave(f"br label %{top}{tag}")


def _block_of(writer: FunctionWriter, label: fir.Label) -> str:
    if label not in writer.labels:
        writer.labels[label] = writer.fresh("label")
    return writer.labels[label]


def goto(writer: FunctionWriter, op: fir.Goto) -> None:
    label = fir.label_of(op)
    assert label is not None and label.parent is not None
    left = [o for o in op.ancestors() if o in writer.marks and label.parent.contains(o)]
    if left:
        release(writer, left[-1])
    writer.leave(f"br label %{_block_of(writer, label)}")


# ---- Calls


def result_type(type: types.Type) -> str:
    parts = part_types(type)
    return "void" if not parts else parts[0] if len(parts) == 1 else f"{{{', '.join(parts)}}}"


def call(writer: FunctionWriter, op: fir.Call) -> Emitted | None:
    type = result_type(op.type)
    value = writer.call(
        type, writer.module.name(op.callee), [CONTEXT, *writer.typed_parts(op.arguments)]
    )
    if isinstance(op.type, types.Complex):
        return Pair(*(writer.let(f"extractvalue {type} {value}, {part}") for part in (0, 1)))
    return value or None


def return_(writer: FunctionWriter, op: fir.Return) -> None:
    release(writer, next(o for o in op.ancestors() if isinstance(o, fir.Function)))
    if op.value is None:
        writer.leave("ret void")
        return
    type, parts = result_type(op.value.type), writer.typed_parts([op.value])
    whole = f"{type} poison" if len(parts) > 1 else parts[0]
    for position, part in enumerate(parts if len(parts) > 1 else []):
        whole = f"{type} {writer.let(f'insertvalue {whole}, {part}, {position}')}"
    writer.leave(f"ret {whole}")


def call_runtime(
    writer: FunctionWriter,
    name: str,
    arguments: Sequence[str],
    result: str,
    place: Location | None = None,
) -> str:
    function = runtime.FUNCTIONS.get(name, runtime.Function())
    listed = [CONTEXT] if function.context else []
    if function.place:
        assert place is not None
        listed.append(f"ptr {writer.module.place(place)}")
    listed += arguments
    parameters = [argument.split()[0] for argument in listed]
    attributes = "" if function.returns else "noreturn cold"
    callee = writer.module.declare(f"accfort_{name}", result, parameters, attributes)
    value = writer.call(result, callee, listed)
    if not function.returns:
        writer.leave("unreachable")
    return value


def runtime_call(writer: FunctionWriter, op: fir.RuntimeCall) -> str | None:
    arguments = writer.typed_parts(op.arguments)
    if checks.is_in_line(op.name):
        return checks.call(writer, op, arguments)
    return call_runtime(writer, op.name, arguments, result_type(op.type), op.location) or None


# ---- Memory of a scope. What is large or of variable size is on the thread's scratch stack.


def _static_bytes(writer: FunctionWriter, op: fir.Alloca) -> int | None:
    assert isinstance(op.type, Ref)
    count = 1 if op.count is None else constant_of(op.count)
    return None if count is None else max(count, 0) * writer.layout.size(op.type.target)


def _push(writer: FunctionWriter, size: str | int) -> str:
    callee = writer.module.declare("accfort_scratch_push", "noalias align 64 ptr", ["ptr", "i64"])
    return f"call ptr {callee}({CONTEXT}, i64 {size})"


def _escape(writer: FunctionWriter, address: str) -> str:
    """LLVM takes memory that no call can reach to outlive the pop, and would read it later."""
    return f"store volatile ptr {address}, ptr {writer.stack(8)}"


def _holder(op: Op, *kinds: type[Op]) -> Op:
    return next(holder for holder in op.ancestors() if isinstance(holder, kinds))


def plan_scratch(writer: FunctionWriter, function: fir.Function) -> None:
    for op in function.body.all(fir.Alloca):
        size = _static_bytes(writer, op)
        if size is None:
            writer.marks[_holder(op, fir.Scope, fir.Function)] = ""
        elif size > _LARGEST_ON_STACK:
            writer.marks[function] = ""
    if function in writer.marks:
        writer.marks[function] = writer.let_first(_push(writer, 0))


def release(writer: FunctionWriter, holder: Op) -> None:
    if holder in writer.marks:
        call_runtime(writer, "scratch_pop", [f"ptr {writer.marks[holder]}"], "void")


def alloca(writer: FunctionWriter, op: fir.Alloca) -> str:
    assert isinstance(op.type, Ref)
    held, size = op.type.target, _static_bytes(writer, op)
    if size is None:
        count: Value | None = op.count
        assert count is not None
        byte_count = writer.multiply(writer.scalar(count), str(writer.layout.size(held)))
        address = writer.let(_push(writer, byte_count))
        writer.do(_escape(writer, address))
        return address
    if size > _LARGEST_ON_STACK:
        address = writer.let_first(_push(writer, size))
        escape = _escape(writer, address)
        writer.entry.append(f"  {escape}")
        return address
    if op.count is None and isinstance(held, types.Integer | types.Float | types.Logical):
        return writer.let_first(f"alloca {scalar_type(held)}")
    aligned = writer.machine.array_alignment
    is_long = size >= 2 * aligned and not isinstance(held, types.Box)
    return writer.stack(size, aligned if is_long else max(writer.layout.alignment(held), 8))


def scope(writer: FunctionWriter, op: fir.Scope) -> None:
    if op in writer.marks:
        writer.marks[op] = writer.let(_push(writer, 0))
    writer.region(op.body)
    release(writer, op)


HANDLERS: dict[type[Op], Handler] = {
    fir.Alloca: alloca,
    fir.Call: call,
    fir.DoLoop: do_loop,
    fir.Forever: forever,
    fir.Goto: goto,
    fir.If: if_,
    fir.Label: lambda writer, op: writer.continue_at(_block_of(writer, op)),
    fir.Result: lambda writer, op: None,
    fir.Return: return_,
    fir.RuntimeCall: runtime_call,
    fir.Scope: scope,
}
