"""The GPU form of kernels as PTX, with NVIDIA's libdevice for math."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from accfort.abi.layout import Layout
from accfort.abi.symbols import ptx_symbol, slot_symbol
from accfort.ir.analysis import memory
from accfort.ir.core import Argument, Op, Value
from accfort.ir.dialects import acc, arith, fir, gpu
from accfort.ir.types import I32, Float
from accfort.targets.llvm import arithmetic, atomics, functions
from accfort.targets.llvm.memory import load_value, store_value
from accfort.targets.llvm.module import ModuleWriter, symbol
from accfort.targets.llvm.writer import Emitted, FunctionWriter, Handler, part_types, scalar_type
from accfort.targets.settings import CodeSettings
from accfort.targets.sites import launches

_REGISTERS = {
    "gpu.thread_id": "tid",
    "gpu.block_id": "ctaid",
    "gpu.block_dim": "ntid",
    "gpu.grid_dim": "nctaid",
}
_FENCES = {"block": "cta", "device": "gl", "system": "sys"}
_LIBDEVICE_NAMES = {"powf": "pow", "gamma": "tgamma", "fpowi": "powi"}
_IN_LIBDEVICE = ("math.fpowi", "math.ldexp")  # which LLVM would leave to a C library


def entry_name(module: fir.Module, kernel: str) -> str:
    """Unique in a program, whose PTX is all linked into one."""
    return ptx_symbol(f"{kernel}.{module.name}")


def _intrinsic(writer: FunctionWriter, name: str, result: str, *arguments: str) -> str:
    kinds = [argument.split()[0] for argument in arguments]
    return writer.call(result, writer.module.declare(f"llvm.nvvm.{name}", result, kinds), arguments)


def _index(writer: FunctionWriter, op: gpu.Index) -> str:
    return _intrinsic(writer, f"read.ptx.sreg.{_REGISTERS[op.mnemonic]}.{op.dimension}", "i32")


def _barrier(writer: FunctionWriter, op: gpu.Barrier) -> str | None:
    if op.predicate is None:
        return _intrinsic(writer, "barrier.cta.sync.aligned.all", "void", "i32 0") or None
    return _intrinsic(
        writer, "barrier.cta.red.popc.aligned.all", "i32", "i32 0", writer.typed(op.predicate)
    )


def _shuffle(writer: FunctionWriter, op: gpu.Shuffle) -> str:
    def exchanged(word: str) -> str:
        operands = (
            writer.typed(op.mask),
            f"i32 {word}",
            writer.typed(op.flips or op.lane),
            f"i32 {writer.settings.gpu.warp_size - 1}",
        )
        return _intrinsic(
            writer, f"shfl.sync.{'bfly' if op.flips else 'idx'}.i32", "i32", *operands
        )

    if op.type == I32:
        return exchanged(writer.scalar(op.value))
    halves, result = writer.let(f"bitcast {writer.typed(op.value)} to <2 x i32>"), "poison"
    for half in (0, 1):
        word = exchanged(writer.let(f"extractelement <2 x i32> {halves}, i32 {half}"))
        result = writer.let(f"insertelement <2 x i32> {result}, i32 {word}, i32 {half}")
    return writer.let(f"bitcast <2 x i32> {result} to i64")


def _ballot(writer: FunctionWriter, op: gpu.Ballot) -> str:
    mask = writer.scalar(op.mask) if op.mask else _intrinsic(writer, "activemask", "i32")
    return _intrinsic(writer, "vote.ballot.sync", "i32", f"i32 {mask}", writer.typed(op.predicate))


def _sync_warp(writer: FunctionWriter, op: gpu.SyncWarp) -> None:
    mask = writer.scalar(op.mask) if op.mask else _intrinsic(writer, "activemask", "i32")
    _intrinsic(writer, "bar.warp.sync", "void", f"i32 {mask}")


def _in_shared(writer: FunctionWriter, name: str, definition: str) -> str:
    variable = writer.module.name(name)
    writer.module.declarations[variable] = f"{variable} = {definition}, align 16"
    return f"addrspacecast (ptr addrspace(3) {variable} to ptr)"


def _shared(writer: FunctionWriter, op: gpu.Shared) -> str:
    return _in_shared(
        writer, f"shared.{op.name}", f"internal addrspace(3) global [{max(op.size, 1)} x i8] undef"
    )


def _dynamic_shared(writer: FunctionWriter, op: gpu.DynamicShared) -> str:
    return _in_shared(writer, "accfort_dynamic_shared", "external addrspace(3) global [0 x i8]")


def _dynamic_shared_size(writer: FunctionWriter, op: gpu.DynamicSharedSize) -> str:
    read = 'call i32 asm "mov.u32 $0, %dynamic_smem_size;", "=r"() nounwind memory(none)'
    return writer.let(f"zext i32 {writer.let(read)} to i64")


def _slot(name: str) -> str:
    return symbol(ptx_symbol(slot_symbol(name)))


def _slot_definition(op: acc.Global) -> str:
    if op.data_clause is None:
        return f"{_slot(op.name)} = external addrspace(1) global ptr addrspace(1)"
    start = f"{_slot(op.name)} = {'weak ' * op.common}addrspace(1)"
    return f"{start} externally_initialized global ptr addrspace(1) null"


def _address_of(writer: FunctionWriter, op: fir.AddressOf) -> str:
    if not isinstance(writer.module.symbols[op.name], acc.Global):
        return writer.module.name(op.name)
    fixed = f"!invariant.load {writer.module.node('!{}')}"
    address = writer.let(f"load ptr addrspace(1), ptr addrspace(1) {_slot(op.name)}, {fixed}")
    return writer.let(f"addrspacecast ptr addrspace(1) {address} to ptr")


def _libdevice(writer: FunctionWriter, op: Op, name: str) -> str:
    operands = op.operands()
    type = operands[0].type
    assert isinstance(type, Float)
    name = _LIBDEVICE_NAMES.get(name, name) + "f" * (type.bits == 32)
    kinds = [scalar_type(operand.type) for operand in operands]
    callee = writer.module.declare(f"__nv_{name}", scalar_type(op.type), kinds)
    return writer.call(scalar_type(op.type), callee, map(writer.typed, operands))


def _math(writer: FunctionWriter, op: arith.Math) -> str:
    if op.approximate:
        name = op.mnemonic.removeprefix("math.")
        return _libdevice(writer, op, f"fast_{_LIBDEVICE_NAMES.get(name, name)}")
    portable = None if op.mnemonic in _IN_LIBDEVICE else arithmetic.portable_math(writer, op)
    return portable or _libdevice(
        writer, op, op.mnemonic.removeprefix("math.").removeprefix("bessel_")
    )


def _binary(writer: FunctionWriter, op: arith.Binary) -> str:
    if op.exact and op.mnemonic != "arith.divf":  # ptxas would fuse the plain instructions
        assert isinstance(op.type, Float)
        name, left, right = op.mnemonic[6:-1], writer.typed(op.left), writer.typed(op.right)
        if name == "sub":
            name, right = "add", f"{scalar_type(op.type)} {writer.let(f'fneg {right}')}"
        width = "f" if op.type.bits == 32 else "d"
        return _intrinsic(writer, f"{name}.rn.{width}", scalar_type(op.type), left, right)
    if op.mnemonic == "arith.remf":  # LLVM's would not be exact
        return _libdevice(writer, op, "fmod")
    if op.mnemonic in ("arith.maxnumf", "arith.minnumf"):
        return arithmetic.call_intrinsic(writer, op.mnemonic[6:-1], op.operands())
    return arithmetic.binary(writer, op)


def _may_be_local(address: Value) -> bool:
    root = memory.root_of(address)
    if isinstance(root, fir.Declare):
        return _may_be_local(root.memory)
    owner = root.parent.owner if root.parent else None
    is_given = isinstance(root, Argument) and getattr(owner, "role", "") == "kernel"
    return not (is_given or isinstance(root, gpu.Shared | gpu.DynamicShared | fir.AddressOf))


def _atomic_update(writer: FunctionWriter, op: acc.AtomicUpdate) -> Emitted | None:
    """A GPU has no atomic instruction for a thread's own stack, which needs none."""
    old, new = op.body.arguments[0], op.body.ops[-1].operands()[0]
    if not _may_be_local(op.address):
        return atomics.update(writer, op)
    address = writer.scalar(op.address)
    local, shared, end = map(writer.fresh, ("own", "any", "end"))
    is_local = _intrinsic(writer, "isspacep.local", "i1", f"ptr {address}")
    writer.do(f"br i1 {is_local}, label %{local}, label %{shared}")
    incoming = []
    for block in (local, shared):
        writer.start(block)
        if block == local:
            writer.values[old] = load_value(writer, address, old.type)
            writer.region(op.body)
            store_value(writer, writer.parts(new), address, old.type)
        else:
            atomics.update(writer, op)
        result = new if isinstance(op, acc.AtomicCapture) and op.after else old
        incoming.append([f"[{part}, %{writer.block}]" for part in writer.parts(result)])
        writer.do(f"br label %{end}")
    writer.start(end)
    sides = zip(part_types(old.type), *incoming, strict=True)
    value = writer.assemble(old.type, (writer.let(f"phi {t} {a}, {b}") for t, a, b in sides))
    return value if isinstance(op, acc.AtomicCapture) else None


HANDLERS: dict[type[Op], Handler] = {
    **functions.HANDLERS,
    acc.AtomicCapture: _atomic_update,
    acc.AtomicUpdate: _atomic_update,
    arith.Binary: _binary,
    arith.Math: _math,
    fir.AddressOf: _address_of,
    gpu.Ballot: _ballot,
    gpu.Barrier: _barrier,
    gpu.Clock: lambda writer, op: _intrinsic(writer, "read.ptx.sreg.clock64", "i64"),
    gpu.DynamicShared: _dynamic_shared,
    gpu.DynamicSharedSize: _dynamic_shared_size,
    gpu.Fence: lambda writer, op: _intrinsic(writer, f"membar.{_FENCES[op.scope]}", "void") or None,
    gpu.Index: _index,
    gpu.Shared: _shared,
    gpu.Shuffle: _shuffle,
    gpu.SyncWarp: _sync_warp,
}


def _in_words(writer: FunctionWriter, listed: list[str]) -> tuple[list[str], list[str]]:
    """The entry's parameters, of which none is over 8 bytes, and the arguments that they make."""
    parameters, arguments = [], []
    for parameter in listed:
        type, *_, name = parameter.split()
        if type == "i128":
            parameters += [f"i64 {name}.low", f"i64 {name}.high"]
            low, high = (writer.let(f"zext {half} to i128") for half in parameters[-2:])
            name = writer.let(f"or i128 {low}, {writer.let(f'shl i128 {high}, 64')}")
        else:
            parameters.append(parameter)
        arguments.append(f"{type} {name}")
    return parameters, arguments


def _define_kernel(writer: ModuleWriter, kernel: fir.Function) -> None:
    """The entry has the kernel's parameters, or the address of them if they are too many."""
    functions.define_function(writer, kernel, HANDLERS, "alwaysinline convergent nounwind")
    entry = FunctionWriter(writer, {}, kernel.name, kernel.location)
    *_, (_, size) = launches.slots(kernel.body.arguments)
    if size > writer.settings.gpu.parameter_bytes:
        parameters, arguments = (
            ["ptr noalias %arguments"],
            launches.unpack(entry, kernel, "%arguments"),
        )
    else:
        parameters, arguments = _in_words(entry, functions.parameters(entry, kernel))
    entry.call("void", writer.name(kernel.name), ["ptr null", *arguments])
    entry.do("ret void")
    most = f' "nvvm.maxntid"="{kernel.block[0] * kernel.block[1]}"' if kernel.block else ""
    most += f' "nvvm.minctasm"="{kernel.least_blocks}"' if kernel.least_blocks else ""
    name = symbol(entry_name(writer.module, kernel.name))
    header = f"define ptx_kernel void {name}({', '.join(parameters)}) convergent nounwind{most}"
    writer.definitions.append(entry.definition(header))


def llvm_text(module: fir.Module, layout: Layout, settings: CodeSettings) -> str:
    device = gpu.module_in(module)
    assert device is not None
    writer = ModuleWriter(module, layout, settings, settings.gpu, track_lines=False)
    writer.enter(device.body.ops, ptx_symbol)
    writer.definitions.append(f'target triple = "{settings.gpu.triple}"')
    for op in device.body.ops:
        if isinstance(op, fir.Global):
            functions.define_global(writer, op)
        elif isinstance(op, acc.Global):
            writer.definitions.append(_slot_definition(op))
        elif isinstance(op, fir.Function) and op.role == "kernel":
            _define_kernel(writer, op)
        elif isinstance(op, fir.Function):
            functions.define_function(writer, op, HANDLERS, "convergent nounwind")
    return writer.text()


@cache
def _start() -> None:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.set_option("accfort", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1")
    # A GPU has no library to convert between integer(16) and real.
    llvm.set_option("accfort", "-expand-fp-convert-bits=64")


def compile_ptx(module: fir.Module, layout: Layout, settings: CodeSettings) -> str:
    _start()
    architecture = settings.gpu_architecture
    machine = llvm.Target.from_triple(settings.gpu.triple).create_target_machine(
        cpu=f"sm_{architecture}",
        features=f"+ptx{settings.gpu.ptx_versions[architecture]}",
        opt=max(settings.level, 1),
    )
    text = llvm_text(module, layout, settings)
    parsed: Any = llvm.parse_assembly(f'target datalayout = "{machine.target_data}"\n{text}')
    parsed.verify()
    if "@__nv_" in text:
        _link_libdevice(parsed, settings)
    options = llvm.create_pipeline_tuning_options(speed_level=max(settings.level, 1))
    options.loop_vectorization = options.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(parsed, builder)
    # The debug flag would switch off the optimizer of the driver's own compiler.
    return re.sub(r"(?m)^(\.target \w+), debug$", r"\1", str(machine.emit_assembly(parsed)))


def _link_libdevice(module: Any, settings: CodeSettings) -> None:
    assert settings.libdevice is not None
    with open(settings.libdevice, "rb") as file:
        library: Any = llvm.parse_bitcode(file.read())
    library.triple, library.data_layout = module.triple, module.data_layout
    # With this linkage, only what is called is brought in.
    names = [function.name for function in library.functions if not function.is_declaration]
    for name in names:
        library.get_function(name).linkage = "linkonce_odr"
    module.link_in(library)
    wanted = set(names)
    for function in module.functions:
        if function.name in wanted and not function.is_declaration:
            function.linkage = "internal"
