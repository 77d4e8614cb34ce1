"""Calls of the C math library, which give the same bits in scalar and in vector code.

libm and each width of libmvec round differently, and an element may meet any of them: in a vector,
in the remainder of a row, or in a routine that was not inlined. So one libmvec function serves all.
Scalars and narrower vectors are padded to its width. LLVM is told nothing of what a function
computes, since it would fold or rewrite the call in one copy of a loop and not in another.
"""

from __future__ import annotations

from dataclasses import dataclass

from accfort.ir.analysis.loops import is_unrolled
from accfort.ir.core import Op
from accfort.ir.dialects import arith, fir
from accfort.ir.types import Float
from accfort.targets.llvm import arithmetic
from accfort.targets.llvm.module import ModuleWriter
from accfort.targets.llvm.writer import FunctionWriter, scalar_type
from accfort.targets.settings import CodeSettings

_C_NAMES = {"powf": "pow", "gamma": "tgamma"}
_PURE = "willreturn speculatable memory(none)"  # errno means nothing to Fortran
_NARROWEST = 128  # bits
_UNDERFLOWS = "  %is_zero = fcmp olt {{vector}} %x0, splat ({{element}} {}.0)"
_POWER_OF_ZERO = """\
  %no_base = fcmp oeq {vector} %x0, zeroinitializer
  %is_positive = fcmp ogt {vector} %x1, zeroinitializer
  %is_zero = and {mask} %no_base, %is_positive"""
_ZERO_WHERE = {
    "exp": _UNDERFLOWS.format(-746),
    "expf": _UNDERFLOWS.format(-104),
    "pow": _POWER_OF_ZERO,
    "powf": _POWER_OF_ZERO,
}


@dataclass(frozen=True)
class _Wrappers:
    """Defines the forms of one function. Each method gives the name of its form."""

    module: ModuleWriter
    c_name: str
    element: str
    count: int  # of arguments
    variant: str  # libmvec's function
    widest: int  # its lanes

    def vector(self, lanes: int) -> str:
        return f"<{lanes} x {self.element}>"

    @property
    def filler(self) -> str:
        """libmvec is ten times slower on a value outside the function's usual range."""
        return f"splat ({self.element} {1.5 if self.c_name.startswith('acosh') else 0.5})"

    def listed(self, type: str, stem: str) -> str:
        return ", ".join(f"{type} %{stem}{i}" for i in range(self.count))

    def define(self, name: str, type: str, body: list[str], extra: str = "") -> str:
        header = f"define internal {type} @{name}({self.listed(type, 'x')}{extra}) {_PURE} #0 {{"
        self.module.kept[f"@{name}"] = None
        self.module.declarations[name] = "\n".join([header, *body, "}"])
        return name

    def full(self) -> str:
        """libmvec goes lane by lane where a result is zero, which in physics is common."""
        vector, mask = self.vector(self.widest), f"<{self.widest} x i1>"
        declared = self.module.declare(self.variant, vector, [vector] * self.count, _PURE)
        self.module.kept[declared] = None
        if self.c_name.startswith("log10") and not self.module.settings.fast_math:
            return self.exact_at_powers(declared)
        if self.c_name not in _ZERO_WHERE:
            return self.variant
        rest = "".join(f", {vector} %x{i}" for i in range(1, self.count))
        body = [
            _ZERO_WHERE[self.c_name].format(vector=vector, mask=mask, element=self.element),
            f"  %y = select {mask} %is_zero, {vector} {self.filler}, {vector} %x0",
            f"  %z = call {vector} {declared}({vector} %y{rest})",
            f"  %result = select {mask} %is_zero, {vector} zeroinitializer, {vector} %z",
            f"  ret {vector} %result",
        ]
        return self.define(f"guarded.{self.c_name}", vector, body)

    def exact_at_powers(self, declared: str) -> str:
        """libmvec misses some powers of ten, and programs count digits with `log10`.

        So libm answers for each lane whose result is within 8 units of a whole number.
        """
        lanes, element, vector = self.widest, self.element, self.vector(self.widest)
        mask, bits = f"<{lanes} x i1>", 32 if element == "float" else 64
        nearest, size = (
            self.module.declare(f"llvm.{name}.v{lanes}f{bits}", vector, [vector])
            for name in ("rint", "fabs")
        )
        exact = self.module.declare(self.c_name, element, [element])
        units = 2 ** (20 if bits == 32 else 49)
        body = [
            f"  %z = call {vector} {declared}({vector} %x0)",
            f"  %size = call {vector} {size}({vector} %z)",
            f"  %whole = call {vector} {nearest}({vector} %size)",
            f"  %offset = fsub {vector} %size, %whole",
            f"  %distance = call {vector} {size}({vector} %offset)",
            f"  %scale = fmul {vector} %distance, splat ({element} {units}.0)",
            f"  %is_near = fcmp olt {vector} %scale, %whole",
            f"  %any = bitcast {mask} %is_near to i{lanes}",
            f"  %is_needed = icmp ne i{lanes} %any, 0",
            "  br i1 %is_needed, label %needed, label %done",
            f"done:\n  ret {vector} %z\nneeded:",
            *(
                f"  %a{i} = extractelement {vector} %x0, i32 {i}\n"
                f"  %b{i} = call {element} {exact}({element} %a{i}) nobuiltin\n"
                f"  %c{i + 1} = insertelement {vector} {f'%c{i}' if i else '%z'}, "
                f"{element} %b{i}, i32 {i}"
                for i in range(lanes)
            ),
            f"  %result = select {mask} %is_near, {vector} %c{lanes}, {vector} %z",
            f"  ret {vector} %result",
        ]
        return self.define(f"guarded.{self.c_name}", vector, body)

    def scalar(self) -> str:
        wide = self.vector(self.widest)
        body = [
            *(
                f"  %y{i} = insertelement {wide} {self.filler}, {self.element} %x{i}, i32 0"
                for i in range(self.count)
            ),
            f"  %z = call {wide} @{self.full()}({self.listed(wide, 'y')})",
            f"  %result = extractelement {wide} %z, i32 0",
            f"  ret {self.element} %result",
        ]
        return self.define(f"scalar.{self.c_name}", self.element, body)

    def padded(self, lanes: int) -> str:
        if lanes == self.widest:
            return self.full()
        narrow, wide = self.vector(lanes), self.vector(self.widest)

        def first(count: int) -> str:
            return f"<{count} x i32> <{', '.join(f'i32 {min(i, lanes)}' for i in range(count))}>"

        body = [
            *(
                f"  %y{i} = shufflevector {narrow} %x{i}, {narrow} {self.filler}, "
                + first(self.widest)
                for i in range(self.count)
            ),
            f"  %z = call {wide} @{self.full()}({self.listed(wide, 'y')})",
            f"  %result = shufflevector {wide} %z, {wide} poison, {first(lanes)}",
            f"  ret {narrow} %result",
        ]
        return self.define(f"padded{lanes}.{self.c_name}", narrow, body)

    def masked(self, lanes: int) -> str:
        """The lanes that a branch has left out hold arbitrary values."""
        vector, mask = self.vector(lanes), f"<{lanes} x i1> %mask"
        body = [
            f"  %bits = bitcast {mask} to i{lanes}",
            f"  %is_needed = icmp ne i{lanes} %bits, 0",
            "  br i1 %is_needed, label %needed, label %idle",
            "needed:",
            *(
                f"  %y{i} = select {mask}, {vector} %x{i}, {vector} {self.filler}"
                for i in range(self.count)
            ),
            f"  %z = call {vector} @{self.padded(lanes)}({self.listed(vector, 'y')})",
            f"  ret {vector} %z",
            "idle:",
            f"  ret {vector} %x0",
        ]
        return self.define(f"masked{lanes}.{self.c_name}", vector, body, f", {mask}")


def _may_have_mask(op: Op, settings: CodeSettings) -> bool:
    """A branch gives one, and so does the last vector of a row."""
    for holder in op.ancestors():
        if isinstance(holder, fir.If):
            return True
        if isinstance(holder, fir.DoLoop) and not is_unrolled(holder):
            return holder.lanes and settings.cpu.has_cheap_masks
    return False


def c_name(op: arith.Math) -> str:
    plain = op.mnemonic.removeprefix("math.").removeprefix("bessel_")
    return _C_NAMES.get(plain, plain) + "f" * (op.arguments[0].type == Float(32))


def _variant(op: arith.Math, settings: CodeSettings) -> tuple[str, int] | None:
    """libmvec's function, and its lanes."""
    letter, width = settings.cpu.vector_abi, settings.cpu.vector_bits
    type = op.arguments[0].type
    lanes = width // type.bits if isinstance(type, Float) else 0
    name = f"_ZGV{letter}N{lanes}{'v' * len(op.arguments)}_{c_name(op)}"
    return (name, lanes) if name in settings.vector_functions else None


def has_vector_form(op: arith.Math, settings: CodeSettings) -> bool:
    name = op.mnemonic.partition(".")[2]
    return name == "negf" or name in arithmetic.INTRINSICS or bool(_variant(op, settings))


def call(writer: FunctionWriter, op: arith.Math) -> str:
    if (value := arithmetic.portable_math(writer, op)) is not None:
        return value
    module, count = writer.module, len(op.arguments)
    argument_type, result = scalar_type(op.arguments[0].type), scalar_type(op.type)
    arguments = map(writer.typed, op.arguments)
    if (variant := _variant(op, writer.settings)) is None:
        callee = module.declare(c_name(op), result, [argument_type] * count)
        return writer.call(result, callee, arguments, "nobuiltin willreturn memory(none)")
    wrappers = _Wrappers(module, c_name(op), argument_type, count, *variant)
    scalar, offered = wrappers.scalar(), []
    lanes = wrappers.widest * _NARROWEST // writer.settings.cpu.vector_bits
    while lanes <= wrappers.widest:
        offered.append(f"_ZGV_LLVM_N{lanes}{'v' * count}_{scalar}({wrappers.padded(lanes)})")
        if _may_have_mask(op, writer.settings):
            offered.append(f"_ZGV_LLVM_M{lanes}{'v' * count}_{scalar}({wrappers.masked(lanes)})")
        lanes *= 2
    attributes = f'noinline "vector-function-abi-variant"="{",".join(offered)}"'
    return writer.call(result, f"@{scalar}", arguments, attributes)
