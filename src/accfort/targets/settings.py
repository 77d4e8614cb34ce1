"""The options that decide what machine code is generated."""

from __future__ import annotations

from dataclasses import dataclass

from accfort.machine import nvidia, x86_64
from accfort.machine.description import Cpu, Gpu


@dataclass(frozen=True)
class CodeSettings:
    targets: frozenset[str] = frozenset({"multicore"})  # and gpu, simt
    cpu: Cpu = x86_64.BASELINE
    gpu: Gpu = nvidia.GPU
    gpu_architecture: int = 70  # the PTX is for this one and all later
    libdevice: str | None = None
    level: int = 2  # 0 to 3
    fast_math: bool = False
    protect_parentheses: bool = True
    contract: bool = True  # a GPU may fuse multiplications with additions
    fuse: bool = False  # and so may a CPU, since gfortran would
    strict: bool = False  # the program heeds floating-point exceptions, or sets the rounding mode
    wrap_integers: bool = False
    debug_lines: bool = False
    prefix_maps: tuple[str, ...] = ()  # each OLD=NEW, for the paths in line tables
    # The vector functions that the libmvec found by the linker defines: "_ZGVdN4v_exp", …
    vector_functions: frozenset[str] = frozenset()
