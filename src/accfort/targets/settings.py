"""The options that decide what machine code is generated."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class CodeSettings:
    targets: frozenset[str] = frozenset({"multicore"})  # and gpu, simt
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
    cpu: str | None = None  # as given to -march; None or "native" is this machine
    features: tuple[str, ...] = ()  # from -mavx2, -mno-fma: "+avx2", "-fma"
    vector_width: int | None = None  # -mprefer-vector-width
    # The vector functions that the libmvec found by the linker defines: "_ZGVdN4v_exp", …
    vector_functions: frozenset[str] = frozenset()
