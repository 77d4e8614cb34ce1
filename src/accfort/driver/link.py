"""Links, with the runtime.

The runtime goes into every link, since build systems drop compile flags at this step. It is
static, so that a program needs neither Python nor the cache. A program that is sure to have its
runtime to itself gets only the parts that it uses.
"""

from __future__ import annotations

import os

from accfort.driver.command.request import Input
from accfort.driver.failure import Interrupted
from accfort.driver.files import discard
from accfort.driver.invocation import Invocation
from accfort.driver.objects import stack_room
from accfort.driver.runtime_parts import EVERY_PART
from accfort.driver.runtime_sharing import is_asked_to_share, must_share
from accfort.driver.toolchain import Runtime

# Any file may deallocate CUDA memory, whether or not it is CUDA Fortran, and allocate or pack what
# kernels use. In a static link the first call may come from a library that follows ours, so the
# wrappers are asked for outright.
_WRAPPED = ("malloc", "free", "realloc", "_gfortran_internal_pack", "_gfortran_internal_unpack")
_ASKED_FOR = ("__wrap_free", "__wrap__gfortran_internal_pack")
_WRAP = ",".join(
    ["-Wl", *(f"--wrap={n}" for n in _WRAPPED), *(f"--undefined={n}" for n in _ASKED_FOR)]
)
# An option, and not another archive: CMake takes the libraries of a trial link for any other link.
_ONLY_USED_PARTS = f"-Wl,--defsym={EVERY_PART}=0"


def link(invocation: Invocation, objects: dict[Input, str]) -> None:
    request = invocation.request
    words = [i if isinstance(i, str) else objects.get(i, i.path) for i in request.link_line]
    output = request.last("output") or "a.out"
    if not request.on("partial"):
        words += stack_room.objects_for_link(invocation)
        runtime = _runtime_flags(invocation.runtime, program=not request.on("shared"))
        if not is_asked_to_share(request):
            _run(invocation, [*words, _ONLY_USED_PARTS, *runtime], output)
            if not must_share(output):
                return
        words += runtime
    _run(invocation, words, output)


def _run(invocation: Invocation, words: list[str], output: str) -> None:
    try:
        invocation.runner.run([invocation.gfortran, *words, "-o", output])
    except Interrupted:
        discard(output)
        raise


def foreign_link_flags(runtime: Runtime) -> list[str]:
    """What another compiler's driver needs after the objects."""
    library = runtime.setting("libgfortran")
    folder = [f"-L{os.path.normpath(os.path.dirname(library))}"] if os.path.isabs(library) else []
    return [*_runtime_flags(runtime, program=False), *folder, "-lgfortran", "-lm"]


def _runtime_flags(runtime: Runtime, *, program: bool) -> list[str]:
    vector_math = ["-lmvec"] if runtime.setting("vector_functions") else []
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
