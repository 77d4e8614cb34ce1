"""Hands gfortran a rewritten text in the place of the user's source."""

from __future__ import annotations

import re

from accfort.driver.elf import undefined_symbols
from accfort.driver.files import read_bytes
from accfort.driver.invocation import Invocation
from accfort.driver.source import Source, line_marker

_STUB = re.compile(r"(accfort_[0-9a-f]{12}_\d+)(?:__)?")


def command_for(
    invocation: Invocation, source: Source, text: str, flags: list[str], *, recursive: bool = True
) -> list[str]:
    # Under -fpreprocessed, gfortran takes the name of the source, and so the folder of its
    # includes and modules, from the first line. It misreads the second unless that is a
    # marker too.
    text = 2 * line_marker(source.original) + text
    path = invocation.workspace.new_file("host.f90", text.encode("latin-1"))
    command = invocation.fortran_command(recursive=recursive)
    standards = [word for word in command if word.startswith("-std=")]
    lacks_blocks = standards[-1:] in (["-std=f95"], ["-std=f2003"])  # which the rewriter adds
    return [
        *command,
        *["-std=f2008"] * lacks_blocks,
        *flags,
        *("-nocpp", "-fpreprocessed", "-fno-lto", source.form_flag, "-x", "f95", path),
    ]


def bind_stubs(invocation: Invocation, path: str) -> None:
    """The stubs of expand/statement_blocks.py have one underscore, whatever the calls of them have.

    gfortran would refuse a stub that had none, as a second procedure of that name.
    """
    called = map(_STUB.fullmatch, undefined_symbols(read_bytes(path)))
    if renames := [f"--redefine-sym={name[0]}={name[1]}_" for name in called if name]:
        invocation.runner.run([invocation.runtime.setting("objcopy"), *renames, path])
