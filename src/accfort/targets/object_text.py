"""The LLVM text of our half of an object: sites, the CPU and simt forms, and embedded PTX."""

from __future__ import annotations

from dataclasses import dataclass

from accfort.abi import runtime
from accfort.abi.layout import Layout
from accfort.abi.symbols import form_symbol, slot_symbol
from accfort.ir.core import Op
from accfort.ir.dialects import acc, fir, gpu
from accfort.targets import simt
from accfort.targets.cpu import kernels, tuning
from accfort.targets.llvm import control, functions
from accfort.targets.llvm.module import ModuleWriter, symbol
from accfort.targets.llvm.writer import FunctionWriter
from accfort.targets.settings import CodeSettings
from accfort.targets.sites import gpu_sites, registration, sites


@dataclass(frozen=True)
class Forms:
    """One file, as the CPU's passes left it and as the GPU's did."""

    cpu: fir.Module
    gpu: fir.Module | None = None
    ptx: str | None = None
    entries: dict[str, str] | None = None  # each kernel's name in the PTX
    tuned: frozenset[str] = frozenset()  # the sites that launch nothing, but differ all the same
    uses_cudafor: bool = False


def emit(forms: Forms, layout: Layout, settings: CodeSettings, *, track_lines: bool = False) -> str:
    return _Object(forms, layout, settings, track_lines).text()


class _Object:
    def __init__(
        self, forms: Forms, layout: Layout, settings: CodeSettings, track_lines: bool
    ) -> None:
        self.forms = forms
        self.writer = ModuleWriter(
            forms.cpu, layout, settings, settings.cpu, track_lines=track_lines
        )
        self.has_cpu, self.has_simt = "multicore" in settings.targets, "simt" in settings.targets
        self.carried = (
            runtime.FORM_CPU * self.has_cpu
            + runtime.FORM_SIMT * self.has_simt
            + runtime.FORM_PTX * ("gpu" in settings.targets)
        )
        self.contents = registration.Contents(targets_gpu=self.carried != runtime.FORM_CPU)
        self.cpu_sites: set[str] = set()

    def text(self) -> str:
        writer, forms = self.writer, self.forms
        writer.definitions += [
            f'target triple = "{writer.settings.cpu.triple}"',
            *tuning.attribute_groups(writer.settings.cpu),
        ]
        others = {site.name: site for site in fir.functions(forms.gpu, "site")} if forms.gpu else {}
        different = {
            name: site for name, site in others.items() if name in forms.tuned or _launches(site)
        }
        self.define_cpu_form(different)
        if forms.gpu is not None:
            self.define_gpu_form(forms.gpu, different)
        if forms.uses_cudafor and self.has_simt:  # the default device must be one that has it
            self.contents.forms &= ~runtime.FORM_CPU
        sites.define_address_function(writer)
        registration.define(writer, self.contents)
        return writer.text()

    def define_cpu_form(self, different: dict[str, fir.Function]) -> None:
        """Without `multicore`, it is only for regions that `if` or `self` leave to the host."""
        writer, module = self.writer, self.forms.cpu
        handlers = kernels.handlers()
        writer.enter(module.body.ops, str)
        launched: set[str] = set()
        for site in fir.functions(module, "site"):
            other = different.get(site.name)
            if self.has_simt if site.cuda else self.has_cpu:
                self.cpu_sites.add(site.name)
            if other is None or site.name in self.cpu_sites or other.body.all(gpu.RunOnHost):
                sites.define_site(writer, site, handlers, ".cpu" if other else "")
                launched.update(launch.kernel for launch in site.body.all(acc.Launch))
        for kernel in fir.functions(module, "kernel"):
            if kernel.name in launched:
                launched.update(launch.kernel for launch in kernel.body.all(acc.Launch))
        kept: list[Op] = [
            op
            for op in module.body.ops
            if getattr(op, "role", "") != "kernel" or getattr(op, "name", "") in launched
        ]
        kernels.define_code(writer, kept, handlers)
        kernels.define_twins(writer, kept, handlers)
        if fir.functions(module, "kernel", "routine"):
            self.contents.forms = self.carried
        if self.has_simt or any(getattr(op, "role", "") in ("kernel", "routine") for op in kept):
            self.contents.cpu_features = writer.settings.cpu.needed_features()

    def define_gpu_form(self, module: fir.Module, different: dict[str, fir.Function]) -> None:
        writer, device = self.writer, gpu.module_in(module)
        assert device is not None
        writer.allow_for(module)
        writer.enter(module.body.ops, lambda name: f"{name}.site")
        for op in module.body.ops:
            if isinstance(op, fir.Global) and op.constant:
                functions.define_global(writer, op)
        handlers = kernels.handlers() | gpu_sites.HANDLERS
        for site in different.values():
            sites.define_site(writer, site, handlers, ".gpu")
            self.define_choice(site)
        slots = {op.name for op in self.forms.cpu.body.ops if isinstance(op, acc.Global)}
        for op in device.body.ops:
            if isinstance(op, acc.Global) and op.name not in slots:  # of an inlined routine
                writer.definitions.append(f"{symbol(slot_symbol(op.name))} = external global i8")
        writer.enter(device.body.ops, lambda name: form_symbol(name, "simt"))
        if self.has_simt:
            kernels.define_code(writer, device.body.ops, simt.handlers())
        self.contents.ptx = self.forms.ptx
        if any(site.cuda for site in different.values()):
            self.contents.forms = self.carried & ~runtime.FORM_CPU
        for op in device.body.ops:
            if isinstance(op, fir.Function) and op.role == "kernel":
                entry = (self.forms.entries or {}).get(op.name)
                record = gpu_sites.define_record(writer, op, entry, has_simt=self.has_simt)
                self.contents.gpu_kernels.append(record)
            elif isinstance(op, fir.Function) and not op.private and self.forms.ptx:
                self.link_ptx(op)

    def link_ptx(self, routine: fir.Function) -> None:
        """A reference in PTX is one on the host too, so that it pulls members from archives."""
        name = symbol(form_symbol(routine.name, "gpu"))
        if routine.body.ops:
            self.writer.definitions.append(f"{name} = constant i8 0")
        else:
            self.writer.definitions.append(f"{name} = external constant i8")
            self.contents.references.append(name)

    def define_choice(self, site: fir.Function) -> None:
        writer = FunctionWriter(self.writer, {}, site.name, site.location)
        has_cpu = site.name in self.cpu_sites
        if has_cpu:
            forms = runtime.FORM_CPU if site.cuda else self.carried  # simt too runs a kernel loop's
            wish = control.call_runtime(writer, "wants_gpu_form", [f"i64 {forms}"], "i64")
            writer.do(f"br i1 {writer.let(f'icmp ne i64 {wish}, 0')}, label %gpu, label %cpu")
        for form in ("cpu", "gpu") if has_cpu else ("gpu",):
            if has_cpu:
                writer.start(form)
            writer.call("void", symbol(f"{site.name}.{form}"), [f"ptr {sites.HOST_OPERANDS}"])
            writer.do("ret void")
        header = f"define hidden void {symbol(site.name)}(ptr {sites.HOST_OPERANDS}) {sites.GLUE}"
        self.writer.definitions.append(writer.definition(header))
        sites.define_helpers(self.writer, site)


def _launches(site: fir.Function) -> bool:
    return bool(site.body.all(gpu.Launch))
