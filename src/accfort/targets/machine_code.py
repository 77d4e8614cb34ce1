"""Runs LLVM: text in, optimized text or an object file out."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from accfort.diagnostics import Location
from accfort.targets.cpu import byte_division
from accfort.targets.cpu.strict.calls import OPAQUE
from accfort.targets.settings import CodeSettings

_REMARK = re.compile(r"^remark: (.*?):(\d+):(\d+): (.*)$", re.M)

_OPTIONS = (
    # Or LLVM bets that a stride of `n` is 1, and leaves the loop scalar for when it is not.
    "-enable-mem-access-versioning=false",
    # A call for each row costs more than the loop, and takes the row out of a fused one.
    "-disable-loop-idiom-memcpy",
    "-disable-loop-idiom-memset",
)


@cache
def _start(with_remarks: bool) -> None:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    for option in _OPTIONS:
        llvm.set_option("accfort", option)
    for kind in ("", "-missed", "-analysis") if with_remarks else ():
        llvm.set_option("accfort", f"-pass-remarks{kind}=loop-vectorize")


class Compilation:
    def __init__(self, text: str, settings: CodeSettings, *, with_remarks: bool = False) -> None:
        _start(with_remarks)
        target = llvm.Target.from_triple(settings.cpu.triple)
        self.machine = target.create_target_machine(
            opt=settings.level, reloc="pic", codemodel="small"
        )
        layout = f'target datalayout = "{self.machine.target_data}"\n'
        self.module: Any = llvm.parse_assembly(layout + text)
        self.module.verify()
        self.divides = " sdiv " in text or " srem " in text
        self.remarks: list[tuple[Location, str]] = []
        with self._listening() if with_remarks else nullcontext():
            self._optimize(settings.level)
        if settings.strict:
            self._inline_strict_operations()

    def _optimize(self, level: int) -> None:
        options = llvm.create_pipeline_tuning_options(speed_level=level)
        options.loop_vectorization = options.slp_vectorization = level >= 2
        options.loop_interleaving = options.loop_unrolling = level >= 2
        builder = llvm.create_pass_builder(self.machine, options)
        builder.getModulePassManager().run(self.module, builder)

    def _inline_strict_operations(self) -> None:
        for function in self.module.functions:
            if function.name.startswith(OPAQUE):
                function.linkage = "available_externally"
                function.add_function_attribute("alwaysinline")
        passes = llvm.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        options = llvm.create_pipeline_tuning_options()
        passes.run(self.module, llvm.create_pass_builder(self.machine, options))

    @contextmanager
    def _listening(self) -> Iterator[None]:
        """LLVM gives its remarks only on standard error."""
        sys.stderr.flush()
        saved = os.dup(2)
        with tempfile.TemporaryFile() as log:
            os.dup2(log.fileno(), 2)
            try:
                yield
            finally:
                os.dup2(saved, 2)
                os.close(saved)
            log.seek(0)
            for file, line, column, text in _REMARK.findall(os.fsdecode(log.read())):
                self.remarks.append((Location(file, int(line), int(column)), text))

    def text(self) -> str:
        return str(self.module)

    def object_file(self) -> bytes:
        mended = byte_division.widened(self.text()) if self.divides else None
        module = llvm.parse_assembly(mended) if mended else self.module
        # `llvm.stepping` has done its work. The option is the whole process's, and PTX needs it.
        llvm.set_option("accfort", "-disable-lsr=true")
        try:
            return bytes(self.machine.emit_object(module))
        finally:
            llvm.set_option("accfort", "-disable-lsr=false")
