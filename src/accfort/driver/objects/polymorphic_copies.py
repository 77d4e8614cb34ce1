"""Makes gfortran's copy of a polymorphic value right for components in CUDA memory.

Only the running program knows the dynamic type, and calls its `__copy_` function, which copies
each allocatable component with malloc and memcpy. In the object that defines such a type, those
calls are sent to the runtime instead. So is the memcpy of OpenMP's `firstprivate`.
"""

from __future__ import annotations

import re
from collections.abc import Collection

from accfort.driver.elf import redirect_calls

_REPLACEMENTS = {
    "malloc": "accfort_cuda_component_malloc",
    "memcpy": "accfort_cuda_component_copy",
    "memmove": "accfort_cuda_component_copy",
}
# So that the object has symbols for the calls to go to.
LINKER_FLAGS = tuple(f"--undefined={name}" for name in dict.fromkeys(_REPLACEMENTS.values()))
# An inlined copy would keep the plain calls.
HOST_FLAGS = ("-fno-inline-small-functions", "-fno-inline-functions")


def copy_cuda_memory(data: bytes) -> bytes:
    """In all of the host's functions, since an OpenMP construct may have none of its own."""
    copies = {name: _REPLACEMENTS[name] for name in ("memcpy", "memmove")}
    return redirect_calls(data, re.compile(r"(?!accfort_).+"), copies)


def use_cuda_memory(data: bytes, types: Collection[str]) -> bytes:
    """gfortran names the function after the scope and the type, or after a hash if that is long."""
    names = "|".join(re.escape(name.capitalize()) for name in types)
    copier = re.compile(rf"(?:__\w+_MOD_)?__copy_(?:\w+_(?:{names})|[0-9A-F]+)(?:\..*)?")
    return redirect_calls(data, copier, _REPLACEMENTS)
