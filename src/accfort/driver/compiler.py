"""The whole way from a source file's text to its two halves."""

from __future__ import annotations

import gc
import hashlib
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from accfort.abi.layout import Layout
from accfort.diagnostics import CompileError, Location, Report
from accfort.driver import inlining
from accfort.driver.failure import Failure
from accfort.driver.job import Compiled, Job
from accfort.expand.cuda.cudafor_names import uses_of_cudafor
from accfort.expand.cuda.expansion import expand
from accfort.expand.cuda.local_data import types_with_cuda_memory
from accfort.expand.rewrite import HostSource, rewrite
from accfort.fortran.program import parse_program
from accfort.fortran.source.reader import read_source
from accfort.ir.dialects import acc, cuf, fir, gpu
from accfort.ir.printer import print_module
from accfort.lower.program import lower_program
from accfort.passes import pipeline
from accfort.passes.context import PassContext

if TYPE_CHECKING:
    from accfort.targets.object_text import Forms

_Result = TypeVar("_Result")

# Enough for the front end's limits on nesting, at some twenty frames a level.
_FRAMES = 100_000
_STACK_BYTES = 1 << 29


def _skipped_passes() -> frozenset[str]:
    """It is a variable, not an option, so that it reaches through any build system."""
    names = frozenset(os.environ.get("ACCFORT_SKIP_PASSES", "").replace(",", " ").split())
    if unknown := sorted(names.difference(pipeline.TUNING)):
        raise Failure(
            f"ACCFORT_SKIP_PASSES names '{unknown[0]}', which is not a tuning pass; "
            f"those are {', '.join(pipeline.TUNING)}"
        )
    return names


class _File:
    def __init__(self, job: Job, report: Report) -> None:
        self.job, self.report = job, report
        self.program = parse_program(
            read_source(job.path, job.text, job.dialect), job.dialect, report
        )
        self.expanded = expand(self.program, job.dialect)
        if self.expanded is not None:
            report.warnings.clear()  # the second reading repeats them
            source = read_source(job.path, self.expanded.text, job.dialect)
            self.program = parse_program(source, job.dialect, report)
        self.context = PassContext(
            report,
            Layout(job.conventions),
            cpu=job.code.cpu,
            gpu=job.code.gpu,
            imported=self.body_of,
            permissive=job.dialect.permissive,
            sanitize=job.sanitize,
            skipped=_skipped_passes(),
            fast_math=job.code.fast_math,
            protect_parentheses=job.code.protect_parentheses,
            fuse=job.code.fuse,
            vector_math=bool(job.code.vector_functions),
            wrap_integers=job.code.wrap_integers,
        )
        identity = os.fsencode(os.path.basename(job.path)) + job.text.encode("latin-1", "replace")
        self.module = lower_program(
            hashlib.sha256(identity).hexdigest()[:16],
            self.program,
            self.context.layout,
            report,
            check_bounds=job.check_bounds,
        )
        ops = self.module.body.walk()
        launches = (op for op in ops if isinstance(op, cuf.Kernel | cuf.KernelLaunch))
        if job.code.targets == {"multicore"} and any(launches):  # they have no CPU form
            self.job = replace(job, code=replace(job.code, targets=job.code.targets | {"simt"}))
        has_gpu_form = self.job.code.targets != {"multicore"}
        self.passes = pipeline.PassManager(self.module, self.context, has_gpu_form=has_gpu_form)
        # The directives whose clauses depend on the device.
        tunable = (
            op for op in ops if isinstance(op, acc.Directive) and isinstance(op, acc.Tunable)
        )
        self.tuned = {op.source[:1] for op in tunable if op.device_clauses}

    def body_of(self, routine: str) -> str | None:
        return inlining.unpacked(self.job, self.program.library.body_of(routine))

    def module_comments(self) -> dict[str, bytes]:
        return {
            name: replace(
                metadata, bodies=inlining.packed(self.job, name, self.context.exported)
            ).encode()
            for name, metadata in self.program.module_metadata().items()
            if metadata
        }

    def host(self) -> HostSource:
        host = rewrite(self.passes.cpu_form("host"), self.program, self.job.dialect, self.report)
        return (
            replace(host, options=host.options + self.expanded.options) if self.expanded else host
        )

    def has_code(self) -> bool:
        has_slots = any(isinstance(op, acc.Global) for op in self.module.body.ops)
        return has_slots or bool(fir.functions(self.module, "site", "routine"))

    def ptx(self, module: fir.Module) -> str:
        from accfort.targets import nvptx

        return nvptx.compile_ptx(module, self.context.layout, self.job.code)

    def forms(self) -> Forms:
        from accfort.targets import nvptx
        from accfort.targets.object_text import Forms

        targets = self.job.code.targets
        if targets == {"multicore"}:
            return Forms(self.passes.cpu_form())
        cpu_form, module = self.passes.cpu_form(), self.passes.gpu_form()
        device = gpu.module_in(module)
        ptx = self.ptx(module) if "gpu" in targets and device and device.body.ops else None
        if "simt" in targets:
            module = self.passes.gpu_form("simt")
        kernels = (f.name for f in module.body.all(fir.Function) if f.role == "kernel" and ptx)
        entries = {name: nvptx.entry_name(module, name) for name in kernels}
        sites = module.body.all(acc.Site)
        tuned = frozenset(site.function for site in sites if site.source[:1] in self.tuned)
        return Forms(
            cpu_form, module, ptx, entries, tuned, any(uses_of_cudafor(self.program.source))
        )

    def device(self, *, as_object: bool) -> bytes:
        from accfort.targets import object_text, recovery
        from accfort.targets.cpu import remarks

        job, forms = self.job, self.forms()
        text = object_text.emit(forms, self.context.layout, job.code, track_lines=job.remarks)
        done = recovery.compile_text(text, job.code, with_remarks=job.remarks, as_object=as_object)
        remarks.describe(forms.cpu, done.remarks, self.report)
        places = {function.name: function.location for function in forms.cpu.body.all(fir.Function)}
        for name in done.unvectorized:
            place = places.get(name, Location(job.path, 1))
            self.report.warn(place, f"LLVM's vectorizer fails on '{name}', which stays scalar")
        return done.code


def compile_source(job: Job, report: Report) -> Compiled:
    def steps() -> Compiled:
        file = _File(job, report)
        host = file.host()
        device = file.device(as_object=True) if file.has_code() else None
        report.remarks.sort(key=lambda remark: remark.location)
        types = types_with_cuda_memory(file.program)
        copies = file.expanded is not None and file.expanded.copies_privately
        return Compiled(host.text, host.options, device, file.module_comments(), types, copies)

    return with_room(steps, job.path)


def emit(job: Job, stage: str, report: Report) -> str:
    def steps() -> str:
        file = _File(job, report)
        if stage in ("gpu", "ptx"):
            return (print_module if stage == "gpu" else file.ptx)(file.passes.gpu_form())
        if stage == "host":
            return file.host().text
        if stage == "llvm":
            return file.device(as_object=False).decode()
        return print_module(file.passes.cpu_form(stage))

    return with_room(steps, job.path)


def with_room(work: Callable[[], _Result], path: str) -> _Result:
    """Runs it on a deep stack. The IR is all cycles, so collecting garbage would only cost time."""
    sys.setrecursionlimit(_FRAMES)
    threading.stack_size(_STACK_BYTES)
    gc.disable()
    try:
        # Nothing waits for the thread, so that a signal ends the command at once.
        pool = ThreadPoolExecutor(1)
        result = pool.submit(work)
        pool.shutdown(wait=False)
        # A signal may be delivered to that thread, and only this one can run its handler.
        while not wait([result], timeout=0.1).done:
            pass
        return result.result()
    except RecursionError:
        raise CompileError(
            Location(path, 1), "device code is nested too deeply; split it"
        ) from None
    finally:
        threading.stack_size(0)
        gc.enable()
