"""The gfortran options that change what a source file means."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from accfort.machine import x86_64


@dataclass(frozen=True)
class Dialect:
    fixed_form: bool = False
    fixed_line_length: int | None = 72  # None: no limit
    pads_source: bool = True  # a continued string takes in the blanks up to that column
    d_lines_as_code: bool = False
    openmp: bool = False  # `!$ ` lines are code
    offloads_openmp: bool = False  # its target directives are not left to gfortran
    openacc: bool = True  # else `!$acc` and `!@acc` lines are comments
    cuda: bool = False  # CUDA Fortran; `!@cuf` lines are code
    stdpar: bool = False  # `do concurrent` is a kernel
    managed: bool = False  # all that is allocated is in managed memory
    permissive: bool = False  # nvfortran's liberties with OpenACC's rules
    implicit_none: bool = False
    backslash: bool = False
    automatic: bool = True  # else local variables keep their values between calls
    short_enums: bool = False
    coarray_library: bool = False  # each pointer and allocatable component has a hidden token
    default_integer: int = 4  # also the default logical kind
    default_real: int = 4
    default_double: int = 8
    real_kinds: tuple[int, ...] = x86_64.REAL_KINDS  # of the processor that gfortran builds for
    # -freal-4-real-8 and -finteger-4-integer-8 replace kinds even where they are spelled out.
    real_promotions: Mapping[int, int] = field(default_factory=dict)
    integer_promotions: Mapping[int, int] = field(default_factory=dict)
    # What -finit-real= and its kin give local variables, by the name of the type.
    initial_values: Mapping[str, str] = field(default_factory=dict)
    include_folders: tuple[str, ...] = ()  # for `include`, after the source's own folder
    module_folders: tuple[str, ...] = ()  # for `.mod` files, in search order
    intrinsic_module_folders: tuple[str, ...] = ()  # ours first, then gfortran's
