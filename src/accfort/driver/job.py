"""What the driver hands the compiler for one source file, and what it gets back."""

from __future__ import annotations

from dataclasses import dataclass, field

from accfort.abi.conventions import Conventions
from accfort.fortran.source.dialect import Dialect
from accfort.targets.settings import CodeSettings


@dataclass(frozen=True)
class Job:
    path: str  # as the user named it
    text: str  # after the preprocessor, with its line markers; bytes read as Latin-1
    dialect: Dialect
    conventions: Conventions
    code: CodeSettings
    check_bounds: bool = False
    remarks: bool = False  # -Minfo
    sanitize: bool = False  # -fsanitize=acc


@dataclass(frozen=True)
class Compiled:
    host_text: str  # for gfortran, in the source's own form, with line markers; Latin-1
    host_options: tuple[str, ...]  # what gfortran needs besides the user's, to compile it
    device_object: bytes | None  # position-independent; None if there is nothing to add
    # For each `.mod` or `.smod` file that gfortran will write, by file name, the comment to
    # put in its gzip header. Files that are not listed carry none.
    module_comments: dict[str, bytes] = field(default_factory=dict)
    cuda_types: tuple[str, ...] = ()  # those defined here that own components in CUDA memory
    copies_privately: bool = False  # whether OpenMP's clauses copy device data
