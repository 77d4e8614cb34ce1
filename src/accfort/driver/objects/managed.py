"""`-gpu=managed`: what a Fortran file allocates comes from the runtime's managed heap.

gfortran allocates with plain calls of malloc, also in assignments and for components, so renaming
those in the object catches them all. The wrappers that every link has catch `free` and `realloc`.
What gfortran's library allocates, as the result of `pack` or the like, is moved on its return.
"""

from __future__ import annotations

import os
import re

from accfort.driver.elf import undefined_symbols
from accfort.driver.files import read_bytes, write_output
from accfort.driver.invocation import Invocation

# Their first argument is the result's descriptor, which they allocate if it has no memory.
_GIVES_ARRAY = re.compile(
    r"_gfortran_(?:pack|unpack[01]|reshape|spread|matmul|cshift[01]|eoshift[0-3]|shape|all|any"
    r"|count|parity|norm2|bessel_[jy]n|[ms]?(?:sum|product|iall|iany|iparity|(?:max|min)val1?"
    r"|(?:max|min|find)loc[01]))(?:_\w+)?"
)
# One signature passes on any of theirs: more words than they take, and each vector register.
_WORDS, _VECTORS = range(13), range(8)
_PRELUDE = f"""\
typedef char vector __attribute__((vector_size(16)));
void accfort_managed_adopt(void **);
#define PARAMETERS void **result, {", ".join(f"long w{n}" for n in _WORDS)}, \
{", ".join(f"vector v{n}" for n in _VECTORS)}
#define FORWARD(name) \
    void _gfortran##name(PARAMETERS); \
    __attribute__((weak, visibility("hidden"))) void accfort_managed##name(PARAMETERS) {{ \
        void *given = *result; \
        _gfortran##name(result, {", ".join(f"w{n}" for n in _WORDS)}, \
                        {", ".join(f"v{n}" for n in _VECTORS)}); \
        if (!given) accfort_managed_adopt(result); \
    }}
"""


def use_managed_heap(invocation: Invocation, path: str) -> None:
    if not os.path.isfile(path):  # /dev/null is not
        return
    runner, runtime, workspace = invocation.runner, invocation.runtime, invocation.workspace
    called = sorted(filter(_GIVES_ARRAY.fullmatch, undefined_symbols(read_bytes(path))))
    suffixes = [name.removeprefix("_gfortran") for name in called]
    renames = [f"{name}=accfort_managed_{name}" for name in ("malloc", "calloc")]
    renames += (f"_gfortran{suffix}=accfort_managed{suffix}" for suffix in suffixes)
    runner.run([runtime.setting("objcopy"), *(f"--redefine-sym={pair}" for pair in renames), path])
    if suffixes:
        text = _PRELUDE + "".join(f"FORWARD({suffix})\n" for suffix in suffixes)
        source = workspace.new_file("results.c", text.encode())
        forwarders, joined = workspace.new_path("results.o"), workspace.new_path("managed.o")
        runner.run([runtime.setting("c_compiler"), "-O1", "-fPIC", "-c", source, "-o", forwarders])
        runner.run([runtime.setting("linker"), "-r", "-o", joined, path, forwarders])
        write_output(path, read_bytes(joined))
