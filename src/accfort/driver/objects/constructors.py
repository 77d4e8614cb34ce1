"""Gives an object a function that runs when the program starts, or when its library is loaded."""

from __future__ import annotations

import os

from accfort.driver.files import read_bytes, write_output
from accfort.driver.invocation import Invocation


def compile_constructor(invocation: Invocation, declarations: str, body: str) -> str:
    """Both are in C. Returns the path of an object."""
    text = f"{declarations}\n__attribute__((constructor)) static void start(void) {{\n{body}}}\n"
    source = invocation.workspace.new_file("start.c", text.encode())
    result = invocation.workspace.new_path("start.o")
    compiler = invocation.runtime.setting("c_compiler")
    invocation.runner.run([compiler, "-fPIC", "-c", source, "-o", result])
    return result


def add_constructor(invocation: Invocation, path: str, declarations: str, body: str) -> None:
    if not os.path.isfile(path):  # /dev/null is not
        return
    constructor = compile_constructor(invocation, declarations, body)
    joined = invocation.workspace.new_path("started.o")
    invocation.runner.run(
        [invocation.runtime.setting("linker"), "-r", "-o", joined, path, constructor]
    )
    write_output(path, read_bytes(joined))


def c_string(text: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(text)) + '"'
