"""The CPU form of kernels, for a team of threads."""

from __future__ import annotations

from accfort.abi import runtime
from accfort.abi.symbols import host_saved_symbol, slot_symbol
from accfort.ir.core import Op
from accfort.ir.dialects import acc, arith, fir, gpu
from accfort.targets.cpu import tuning, vector_math
from accfort.targets.cpu.strict import functions as strict
from accfort.targets.llvm import control, functions, memory
from accfort.targets.llvm.module import ModuleWriter, structure, symbol
from accfort.targets.llvm.writer import FunctionWriter, Handler
from accfort.targets.sites import launches, structs

_UNLIMITED = 2**63 - 1
_TIMES_CACHE = 3  # so little of what it writes would still be there for the next kernel


def handlers() -> dict[type[Op], Handler]:
    return {
        **functions.HANDLERS,
        arith.Math: vector_math.call,
        acc.Context: _context,
        acc.ExceedsCache: _exceeds_cache,
        acc.Launch: _launch,
        acc.Walk: _walk,
        fir.Copy: _copy,
        fir.DoLoop: lambda w, op: control.do_loop(w, op, tuning.loop_hints(w.settings, op)),
        fir.StreamFence: lambda writer, op: writer.do("fence seq_cst"),
        fir.AddressOf: _address_of,
        gpu.Clock: lambda w, op: w.call(
            "i64", w.module.declare("llvm.readcyclecounter", "i64", []), []
        ),
        gpu.Fence: lambda writer, op: writer.do("fence seq_cst"),
    }


def define_code(module: ModuleWriter, ops: list[Op], fast: dict[type[Op], Handler]) -> None:
    def define(function: fir.Function, attributes: str) -> None:
        if module.settings.strict:
            chosen, attributes = strict.handlers(fast, function), f"{attributes} strictfp"
        else:
            chosen = fast
        functions.define_function(module, function, chosen, attributes)

    for op in ops:
        if isinstance(op, fir.Global):
            functions.define_global(module, op)
        elif isinstance(op, fir.Function) and op.role == "routine":
            define(op, tuning.USUAL)
        elif isinstance(op, fir.Function) and op.role == "kernel":
            # Inlining a kernel into its entry would lose what `noalias` says of its arguments.
            is_glue = not any(
                isinstance(o, fir.DoLoop | fir.Forever | fir.Call) for o in op.body.walk()
            )
            is_glue = is_glue and bool(op.body.all(acc.Launch))
            group = tuning.group_for(module.settings.cpu, op)
            define(op, f"noinline {'optnone ' * is_glue}{group}")
            launches.define_entry(module, op)


def define_twins(module: ModuleWriter, ops: list[Op], fast: dict[type[Op], Handler]) -> None:
    """What runs in place of these functions while traps are on."""
    for op in (op for op in ops if isinstance(op, fir.Function) and op.body.ops):
        is_routine = op.role == "routine"
        if module.settings.strict and is_routine and not op.private:
            twin, name = module.name(op.name + strict.TWIN), module.name(op.name)
            module.definitions.append(f"{twin} = protected alias void (), ptr {name}")
        elif strict.has_twins(module) and (is_routine or _has_twin(module, op)):
            attributes = f"noinline optnone {tuning.USUAL} strictfp"
            functions.define_function(
                module, op, strict.handlers(fast, op), attributes, strict.TWIN
            )
            if not is_routine:
                launches.define_entry(module, op, strict.TWIN)


def _has_twin(module: ModuleWriter, kernel: fir.Function) -> bool:
    return kernel.role == "kernel" and strict.has_twins(module) and strict.may_raise(kernel)


def _strict_entry(module: ModuleWriter, name: str) -> str:
    kernel = module.symbols[name]
    assert isinstance(kernel, fir.Function)
    if _has_twin(module, kernel):
        return launches.entry_of(module, name + strict.TWIN)
    is_strict = module.settings.strict or strict.has_twins(module)
    return launches.entry_of(module, name) if is_strict else "null"


def _context(writer: FunctionWriter, op: acc.Context) -> str:
    return writer.offset("%context", runtime.STRUCTS["context"].offsets[op.field] + 8 * op.index)


def _exceeds_cache(writer: FunctionWriter, op: acc.ExceedsCache) -> str:
    writer.module.declarations["cache"] = "@accfort_cache_bytes = external global i64"
    size = writer.get("i64", "@accfort_cache_bytes", 0, fixed(writer))
    return writer.let(
        f"icmp sgt {writer.typed(op.bytes)}, {writer.multiply(size, str(_TIMES_CACHE))}"
    )


def _copy(writer: FunctionWriter, op: fir.Copy) -> None:
    if op.streaming and op.count is not None:
        arguments = [writer.typed(value) for value in (op.destination, op.source, op.count)]
        control.call_runtime(writer, "stream", arguments, "void")
    else:
        memory.copy(writer, op)


def _walk(writer: FunctionWriter, op: acc.Walk) -> None:
    head, axis = runtime.STRUCTS["walk"], runtime.STRUCTS["axis"]
    walk = writer.stack(head.size + axis.size * len(op.lowers))
    starts = [head.size + axis.size * level for level in range(len(op.lowers))]
    chunk = writer.scalar(op.chunk) if op.chunk else -op.uneven
    widest = writer.scalar(op.widest) if op.widest else _UNLIMITED
    for name, value in (("rank", len(starts)), ("chunk", chunk), ("widest", widest)):
        writer.put("i64", value, walk, head.offsets[name])
    for name, values in (("lower", op.lowers), ("upper", op.uppers), ("step", op.steps)):
        for start, given in zip(starts, values, strict=True):
            writer.put("i64", writer.wide(given), walk, start + axis.offsets[name])
    control.call_runtime(writer, "walk_begin", [f"ptr {walk}", f"i64 {op.gang_dim - 1}"], "void")
    top, piece, end = (writer.fresh(name) for name in ("walk", "piece", "walked"))
    writer.continue_at(top)
    more = control.call_runtime(writer, "walk_next", [f"ptr {walk}"], "i32")
    writer.do(f"br i1 {writer.let(f'icmp ne i32 {more}, 0')}, label %{piece}, label %{end}")
    writer.start(piece)
    places = (start + axis.offsets[name] for start in starts for name in ("first", "last"))
    for index, place in zip(op.body.arguments, places, strict=True):
        writer.set_wide(index, writer.get("i64", walk, place))
    writer.region(op.body)
    writer.do(f"br label %{top}")
    writer.start(end)


def fixed(writer: FunctionWriter) -> str:
    """For a load of what does not change while a kernel runs."""
    return f", !invariant.load {writer.module.node('!{}')}"


def through_slot(writer: FunctionWriter, name: str, memory: str) -> str:
    return writer.get(
        "ptr", writer.offset(symbol(slot_symbol(name)), memory, "ptr"), 0, fixed(writer)
    )


def _address_of(writer: FunctionWriter, op: fir.AddressOf) -> str:
    module, shared = writer.module, host_saved_symbol(op.name)
    if not isinstance(module.symbols[op.name], acc.Global) and shared not in module.symbols:
        return module.name(op.name)
    offset = runtime.STRUCTS["context"].offsets["memory"]
    memory = writer.get("i64", "%context", offset, fixed(writer))
    if shared not in module.symbols:
        return through_slot(writer, op.name, memory)
    host = writer.get("ptr", module.name(shared), 0, fixed(writer))
    stand_in = writer.offset(module.name(shared), runtime.STAND_IN_OFFSET)
    on_host = writer.select(writer.is_null(host), "ptr", stand_in, host)
    return writer.select(
        writer.let(f"icmp eq i64 {memory}, 0"), "ptr", on_host, module.name(op.name)
    )


def _launch(writer: FunctionWriter, op: acc.Launch) -> None:
    module = writer.module
    kernel = structure(
        f"i64 {runtime.STRUCTS['kernel'].size}",
        f"ptr {module.string(op.kernel.encode())}",
        module.place_fields(op.location),
        f"ptr {launches.entry_of(module, op.kernel)}",
        f"ptr {_strict_entry(module, op.kernel)}",
    )
    struct = runtime.STRUCTS["launch_request"]
    request = writer.stack(struct.size)
    structs.fill(
        writer,
        "launch_request",
        request,
        kernel=f"ptr {module.constant(kernel)}",
        automatic=(1 << op.automatic - 1) + runtime.AT_MOST * bool(op.num_gangs)
        if op.automatic
        else 0,
        work=writer.scalar(op.work) if op.work else -1,
        **launches.pack(writer, op.arguments),
    )
    for dimension in range(3):
        count = writer.scalar(op.num_gangs[dimension]) if dimension < len(op.num_gangs) else 1
        writer.put("i64", count, request, struct.offsets["gangs"] + 8 * dimension)
    if any(isinstance(holder, fir.Function) and holder.role == "site" for holder in op.ancestors()):
        control.call_runtime(writer, "launch", [f"ptr {request}"], "void")
    else:
        control.call_runtime(writer, "launch_nested", [control.CONTEXT, f"ptr {request}"], "void")
