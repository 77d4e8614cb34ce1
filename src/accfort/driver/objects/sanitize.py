"""`-fsanitize=acc`: the host's half.

gfortran's thread sanitizer puts a call before each access. Renaming those in the object, with the
library routines that move data, leads them to the runtime, whatever the link is told.
"""

from __future__ import annotations

import os

from accfort.driver.failure import Failure
from accfort.driver.files import read_bytes, write_output
from accfort.driver.invocation import Invocation
from accfort.driver.objects import library_calls

_ATOMICS = """load store exchange fetch_add fetch_sub fetch_and fetch_or fetch_xor
    compare_exchange_strong compare_exchange_weak"""
_ITEMS = "integer logical real complex character array"
_MESSAGES = """send ssend bsend rsend isend issend ibsend irsend recv irecv sendrecv
    sendrecv_replace pack unpack put get accumulate file_write file_write_all file_write_at
    file_write_at_all file_read file_read_all file_read_at file_read_at_all"""
_COLLECTIVES = """bcast reduce allreduce scan exscan gather gatherv allgather allgatherv scatter
    scatterv alltoall alltoallv"""
_OTHERS = """__tsan_init __tsan_func_entry __tsan_func_exit __tsan_atomic_thread_fence
    malloc calloc realloc free memcpy memmove memset memcmp"""
# A copy or fill of a constant size is seen only if it stays a call. gcc leaves it one when it takes
# the code for cold, and would need more than two moves of eight bytes.
_X86_CALLS_FOR_COPIES = (
    "-mstringop-strategy=libcall",
    "-mtune-ctrl=^sse_unaligned_load_optimal,^sse_unaligned_store_optimal",
    "-mmove-max=128",
)


def hooked_symbols() -> list[str]:
    sizes = (1, 2, 4, 8, 16, "_range")
    routines = _MESSAGES.split() + [i + name for name in _COLLECTIVES.split() for i in ("", "i")]
    return [
        *_OTHERS.split(),
        *(f"__tsan_{verb}{size}" for verb in ("read", "write") for size in sizes),
        *(f"__tsan_atomic{bits}_{name}" for bits in (8, 16, 32, 64) for name in _ATOMICS.split()),
        *(f"_gfortran_transfer_{item}{end}" for item in _ITEMS.split() for end in ("", "_write")),
        *(f"mpi_{name}{end}" for name in routines for end in ("_", "_f08_")),
    ]


def host_flags(invocation: Invocation) -> list[str]:
    """They follow the user's. An optimizer would move reads to where the program has none."""
    request = invocation.request
    if not request.on("sanitize"):
        return []
    if request.goal == "assemble":
        raise Failure("'-S' cannot be used with '-fsanitize=acc'; use '-c'")
    for flag in request.flags:
        if flag.startswith("-fsanitize=") and ("address" in flag or "thread" in flag):
            raise Failure(f"'{flag}' cannot be used with '-fsanitize=acc'; build twice")
    return [
        *("-fsanitize=thread", "-Og", "-g", "-fno-lto", "-fno-omit-frame-pointer"),
        "-fno-inline-arg-packing",  # packing an argument is not yet a use of its values
        "--param=hot-bb-frequency-fraction=0",
        *_X86_CALLS_FOR_COPIES * (invocation.runtime.setting("architecture") == "x86_64"),
    ]


def use_checker_stubs(invocation: Invocation, path: str) -> None:
    """Comes before any other stubs, so that these are called straight from the user's lines."""
    if not os.path.isfile(path):  # /dev/null is not
        return
    run, tool, workspace = invocation.runner.run, invocation.runtime.setting, invocation.workspace
    called = _undefined_in(path)
    if stubbed := sorted(name for name in called if library_calls.uses_of(name) is not None):
        _rename(invocation, path, stubbed)
        source = workspace.new_file("stubs.c", library_calls.stubs(stubbed).encode())
        stubs, joined = workspace.new_path("stubs.o"), workspace.new_path("stubbed.o")
        run([tool("c_compiler"), "-fPIC", "-c", source, "-o", stubs])
        run([tool("linker"), "-r", "-o", joined, path, stubs])
        write_output(path, read_bytes(joined))


def use_checker_hooks(invocation: Invocation, path: str) -> None:
    if os.path.isfile(path):
        _rename(invocation, path, hooked_symbols())


def _rename(invocation: Invocation, path: str, names: list[str]) -> None:
    undefined = _undefined_in(path)  # a program may have its own mpi_send
    renames = [f"--redefine-sym={name}=accfort_hook_{name}" for name in names if name in undefined]
    invocation.runner.run([invocation.runtime.setting("objcopy"), *renames, path])


def _undefined_in(path: str) -> set[str]:
    from accfort.driver.elf import undefined_symbols  # too slow to load for every plain file

    return undefined_symbols(read_bytes(path))
