"""Links, with the runtime.

The runtime goes into every link, since build systems drop compile flags at this step. It is
static, so that a program needs neither Python nor the cache.
"""

from __future__ import annotations

import os

from accfort.driver.command.request import Input
from accfort.driver.failure import Interrupted
from accfort.driver.files import discard
from accfort.driver.invocation import Invocation
from accfort.driver.objects import stack_room
from accfort.driver.toolchain import Runtime

# Any file may deallocate CUDA memory, whether or not it is CUDA Fortran, and allocate or pack what
# kernels use. In a static link the first call may come from a library that follows ours, so the
# wrappers are asked for outright.
_WRAPPED = ("malloc", "free", "realloc", "_gfortran_internal_pack", "_gfortran_internal_unpack")
_ASKED_FOR = ("__wrap_free", "__wrap__gfortran_internal_pack")
_WRAP = ",".join(
    ["-Wl", *(f"--wrap={n}" for n in _WRAPPED), *(f"--undefined={n}" for n in _ASKED_FOR)]
)


def link(invocation: Invocation, objects: dict[Input, str]) -> None:
    request = invocation.request
    command = [invocation.gfortran]
    for item in request.link_line:
        command.append(item if isinstance(item, str) else objects.get(item, item.path))
    if not request.on("partial"):
        command += stack_room.objects_for_link(invocation)
        command += _runtime_flags(invocation.runtime, program=not request.on("shared"))
    output = request.last("output") or "a.out"
    try:
        invocation.runner.run([*command, "-o", output])
    except Interrupted:
        discard(output)
        raise


def foreign_link_flags(runtime: Runtime) -> list[str]:
    """What another compiler's driver needs after the objects."""
    library = runtime.fact("libgfortran")
    folder = [f"-L{os.path.normpath(os.path.dirname(library))}"] if os.path.isabs(library) else []
    return [*_runtime_flags(runtime, program=False), *folder, "-lgfortran", "-lm"]


def _runtime_flags(runtime: Runtime, *, program: bool) -> list[str]:
    vector_math = ["-lmvec"] if runtime.fact("vector_functions") else []
    libraries = [*vector_math, "-lm", "-lpthread", "-ldl"]
    # In a shared library, this option would bind every other symbol locally.
    exports = ["-Xlinker", f"--dynamic-list={runtime.exports}"] if program else []
    return [
        _WRAP,
        runtime.archive,
        *exports,
        "-Wl,--push-state,--as-needed",
        *libraries,
        "-Wl,--pop-state",
    ]
