"""What a pass is given besides the IR."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from accfort.abi.conventions import Conventions
from accfort.abi.layout import Layout
from accfort.diagnostics import Report
from accfort.machine import nvidia, x86_64
from accfort.machine.description import Cpu, Gpu

# simt stands for a GPU, so that it tests the code that one would run.
GPU_DEVICE_TYPES = ("nvidia", "simt", "any")


@dataclass(frozen=True)
class PassContext:
    report: Report = field(default_factory=Report)
    layout: Layout = field(default_factory=lambda: Layout(Conventions()))
    cpu: Cpu = x86_64.BASELINE
    gpu: Gpu = nvidia.GPU
    # The names in `device_type` that mean the code being generated, the best match first.
    device_types: tuple[str, ...] = ("multicore", "discrete", "host", "any")
    # The IR text of routines, by symbol: those that other files offer, and those that this does.
    imported: Callable[[str], str | None] = field(default=lambda name: None)
    exported: dict[str, str] = field(default_factory=dict)
    permissive: bool = False  # nvfortran's rules for scalars in no clause
    sanitize: bool = False  # -fsanitize=acc
    skipped: frozenset[str] = frozenset()  # tuning passes that are switched off
    fast_math: bool = False
    protect_parentheses: bool = True
    fuse: bool = False  # multiplications with additions, on a CPU
    vector_math: bool = False  # its accuracy is enough
    wrap_integers: bool = False
