"""Whether another copy of the runtime may come into a program's process, and use the program's.

Any shared library may bring one, now or once it is rebuilt, or may open a library that does. Only
those of the C library and of GCC are known not to.
"""

from __future__ import annotations

import os
import re

from accfort.driver import elf
from accfort.driver.command.request import Request
from accfort.driver.files import find_file, read_bytes

_TOOLCHAIN = re.compile(
    r"(ld-.*|lib(c|m|mvec|dl|rt|pthread|gfortran|quadmath|gomp|atomic|gcc_s|stdc\+\+))\.so[.\d]*"
)
_SHARED_LIBRARY = re.compile(r".*\.so[.\d]*")


def is_asked_to_share(request: Request) -> bool:
    """What the command line shows. Where that is not all, `must_share` finds the rest."""
    if request.on("shared"):
        return True
    if "-static" in request.flags:
        return False
    folders = _values("-L", request.flags)
    names = [os.path.basename(item.path) for item in request.inputs]
    for name in _values("-l", request.libraries):
        if find_file(f"lib{name}.so", folders) or not find_file(f"lib{name}.a", folders):
            names.append(f"lib{name}.so")
    return any(_SHARED_LIBRARY.fullmatch(n) and not _TOOLCHAIN.fullmatch(n) for n in names)


def must_share(program: str) -> bool:
    """Of a linked program. False if it has no copy of the runtime."""
    data = read_bytes(program) if os.path.isfile(program) else b""
    defined, imported = elf.dynamic_symbols(data)
    if "accfort_register" not in defined:
        return False
    opens_libraries = not imported.isdisjoint(("dlopen", "dlmopen"))
    # A libgomp that came before the runtime has answered for it, which the whole one overrides.
    calls_libgomp = any(name.startswith("acc_") for name in imported)
    needs_others = not all(map(_TOOLCHAIN.fullmatch, elf.needed_libraries(data)))
    return opens_libraries or calls_libgomp or needs_others


def _values(option: str, words: list[str]) -> list[str]:
    pairs = zip(words, [*words[1:], ""], strict=False)
    return [word[len(option) :] or after for word, after in pairs if word.startswith(option)]
