"""Turns the settings that the option table collected into the compiler's own types."""

from __future__ import annotations

import re
from dataclasses import replace

from accfort.abi.conventions import Conventions
from accfort.driver.command import gpu_settings, target
from accfort.driver.command.options import IDLE_TARGETS
from accfort.driver.command.request import Request
from accfort.driver.failure import Failure
from accfort.driver.invocation import Invocation
from accfort.driver.job import Job
from accfort.driver.source import Source
from accfort.fortran.source.dialect import Dialect
from accfort.targets.settings import CodeSettings

_LEVELS = {"": 1, "g": 1, "s": 2, "z": 2, "fast": 3}
_DEBUG_FORMATS = ("gdb", "dwarf")
_HEEDS_EXCEPTIONS = re.compile(
    r"(?im)^[^!\n]*\bieee_(get_flag|set_halting_mode|set_rounding_mode)\b"
)
_BOUNDS_CHECKS = {"bounds": True, "all": True, "no-bounds": False, "no-all": False, "off": False}


def job_for(invocation: Invocation, source: Source, text: str) -> Job:
    request = invocation.request
    vector_functions = frozenset(invocation.runtime.setting("vector_functions").split())
    code = code_settings(request, invocation.runtime.setting("architecture"), vector_functions)
    code = _with_targets(code, request, source)
    if code.strict or _HEEDS_EXCEPTIONS.search(text):  # libmvec promises nothing about them
        code = replace(code, strict=True, vector_functions=frozenset())
    return Job(
        path=source.original,
        text=text,
        dialect=dialect_of(invocation, source),
        conventions=conventions(request),
        code=code,
        check_bounds=checks_bounds(request),
        remarks=request.on("remarks"),
        sanitize=request.on("sanitize"),
    )


def dialect_of(invocation: Invocation, source: Source) -> Dialect:
    request = invocation.request
    real = _number(request, "real")
    return Dialect(
        fixed_form=source.fixed_form,
        fixed_line_length=source.fixed_line_length,
        d_lines_as_code=request.on("d_lines"),
        openmp=request.on("openmp"),
        offloads_openmp=request.offloads_openmp,
        openacc=request.openacc,
        cuda=source.is_cuda,
        stdpar=request.on("stdpar"),
        managed=request.managed,
        permissive=request.on("permissive", default=True),
        implicit_none=request.on("implicit_none"),
        backslash=request.on("backslash"),
        pads_source=request.on("pad", default=True),
        short_enums=request.on("enums"),
        coarray_library=request.last("coarray") == "lib",
        automatic=request.on("automatic", default=True),
        default_integer=_number(request, "integer") or 4,
        default_real=real or 4,
        default_double=_number(request, "double") or (16 if real else 8),
        real_kinds=target.oldest_cpu(invocation.runtime.setting("architecture")).real_kinds,
        real_promotions=_promotions(request, "real"),
        integer_promotions=_promotions(request, "integer"),
        initial_values=_initial_values(request),
        include_folders=tuple(invocation.include_folders(source.folder)[1:]),
        module_folders=tuple(invocation.module_folders(source.folder)),
        intrinsic_module_folders=tuple(invocation.intrinsic_folders),
    )


def _initial_values(request: Request) -> dict[str, str]:
    values: dict[str, str] = {}
    for setting in request.every("init"):
        type, _, value = setting.partition("=")
        if value:
            values[type] = value.lower()
        elif setting == "zero":
            values |= {"integer": "0", "real": "zero", "logical": "false", "character": "0"}
    return values


def conventions(request: Request) -> Conventions:
    return Conventions(
        underscoring=request.on("underscore", default=True),
        second_underscore=request.on("second_underscore"),
        pack_derived=request.on("pack_derived"),
        align_commons=request.on("align_commons", default=True),
    )


def code_settings(
    request: Request, architecture: str, vector_functions: frozenset[str]
) -> CodeSettings:
    level = request.last("level")
    fast = level == "fast"
    vector_math = request.on("vector_math", default=True) and _level(level) >= 2
    return CodeSettings(
        cpu=target.chosen_cpu(request, architecture, defaults_to_host=True),
        level=_level(level),
        fast_math=request.on("fast_math", default=fast),
        protect_parentheses=request.on("parens", default=not fast),
        contract=request.on("contract", default=True),
        fuse=_would_fuse(request, architecture),
        strict=_has_traps(request),
        wrap_integers=request.on("wrap"),
        debug_lines=_wants_debug_lines(request),
        prefix_maps=tuple(request.every("prefix_maps")),
        vector_functions=vector_functions if vector_math else frozenset(),
    )


def _would_fuse(request: Request, architecture: str) -> bool:
    """Whether gfortran would. Unlike kernels, it defaults to -O0 and to the oldest processor."""
    level = request.last("level")
    if level is None or _level(level) < 2 or request.last("contract") in ("off", "on"):
        return False
    return target.chosen_cpu(request, architecture, defaults_to_host=False).has_fma


def _has_traps(request: Request) -> bool:
    """As in gfortran, the lists add up, and `none` clears those before it."""
    named = [name for name in ",".join(request.every("traps")).split(",") if name]
    return bool(named) and named[-1] != "none"


def _with_targets(code: CodeSettings, request: Request, source: Source) -> CodeSettings:
    if request.on("sanitize"):  # the checker is for the CPU, and follows the loops of that form
        return replace(code, targets=frozenset({"multicore", *["simt"] * source.is_cuda}))
    named = ",".join(request.every("targets")).replace("host", "multicore")
    targets = set(named.split(",")) - {"", *IDLE_TARGETS}
    settings = ",".join(request.every("gpu")).split(",")
    needs_ptx = (
        "gpu" in targets or request.last("emit") == "ptx" or (request.on("gpu") and not targets)
    )
    libdevice = gpu_settings.find_libdevice() if needs_ptx or not targets else None
    if needs_ptx and libdevice is None:
        raise Failure(gpu_settings.NO_LIBDEVICE, place=f"{source.original}:1:1")
    if not targets:
        targets = {"multicore", "gpu"} if libdevice else {"multicore"}
        targets |= {"simt"} if source.is_cuda else set()
    return replace(
        code,
        targets=frozenset(targets),
        gpu_architecture=gpu_settings.architecture(settings, list(code.gpu.ptx_versions)),
        libdevice=libdevice,
        contract=code.contract and "nofma" not in settings,
        fuse=code.fuse and "nofma" not in settings,
        debug_lines=code.debug_lines or "lineinfo" in settings or "debug" in settings,
    )


def checks_bounds(request: Request) -> bool:
    checks = ",".join(request.every("checks")).split(",")
    return next((_BOUNDS_CHECKS[c] for c in reversed(checks) if c in _BOUNDS_CHECKS), False)


def _number(request: Request, setting: str) -> int | None:
    value = request.last(setting) or ""
    return int(value) if value.isdecimal() else None


def _promotions(request: Request, family: str) -> dict[int, int]:
    return {old: new for old in (4, 8) if (new := _number(request, f"{family}{old}"))}


def _level(level: str | None) -> int:
    if level is None:
        return 2
    return min(int(level), 3) if level.isdecimal() else _LEVELS.get(level, 2)


def _wants_debug_lines(request: Request) -> bool:
    """Others that start with -g, such as -gz, only say how debug information is written."""
    for value in reversed(request.every("debug")):
        if value == "" or value.isdecimal() or value.startswith(_DEBUG_FORMATS):
            return value not in ("0", "gdb0")
    return False
