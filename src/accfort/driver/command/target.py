"""The CPU that code is built for. Its kind is always that of the user's gfortran."""

from __future__ import annotations

from accfort.driver.command.request import Request
from accfort.driver.failure import Failure
from accfort.machine import aarch64, x86_64
from accfort.machine.description import Cpu, CpuOptions, Host

_KINDS = {"x86_64": x86_64.describe, "aarch64": aarch64.describe}


def oldest_cpu(architecture: str) -> Cpu:
    return _describe(architecture, CpuOptions(), None)


def chosen_cpu(request: Request, architecture: str, *, defaults_to_host: bool) -> Cpu:
    width = request.last("vector_width") or ""
    options = CpuOptions(
        march=request.last("arch"),
        mcpu=request.last("cpu"),
        switches=tuple(request.every("machine")),
        vector_bits=int(width) if width.isdecimal() else None,
        defaults_to_host=defaults_to_host,
    )
    return _describe(architecture, options, _host(architecture))


def _describe(architecture: str, options: CpuOptions, host: Host | None) -> Cpu:
    if architecture not in _KINDS:
        raise Failure(
            f"gfortran builds for {architecture}; set ACCFORT_FC to one for {' or '.join(_KINDS)}"
        )
    return _KINDS[architecture](options, host)


def _host(architecture: str) -> Host | None:
    """None under a cross compiler, whose programs will run on some other machine."""
    import llvmlite.binding as llvm

    if llvm.get_process_triple().partition("-")[0] != architecture:
        return None
    return Host(llvm.get_host_cpu_name(), dict(llvm.get_host_cpu_features()))
