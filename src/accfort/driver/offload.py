"""The steps for a file that needs the compiler: two halves, and one object made of them."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from accfort.diagnostics import CompileError, Report
from accfort.driver import host_text
from accfort.driver.compiler import compile_source, emit
from accfort.driver.elf import bind_private_procedures
from accfort.driver.failure import Failure
from accfort.driver.files import read_bytes, write_output
from accfort.driver.invocation import Invocation
from accfort.driver.job import Compiled, Job
from accfort.driver.objects import polymorphic_copies
from accfort.driver.settings import job_for
from accfort.driver.source import Source
from accfort.fortran.source import stdpar
from accfort.fortran.source.reader import read_source

_Result = TypeVar("_Result")


def emit_stage(invocation: Invocation, source: Source, text: str, output: str) -> None:
    stage = invocation.request.every("emit")[-1]
    listing = _reporting(invocation, source, text, lambda job, report: emit(job, stage, report))
    try:
        data = listing.encode("latin-1")
    except UnicodeEncodeError:  # a file's name
        data = os.fsencode(listing)
    write_output(output, data)


def compile_with_directives(
    invocation: Invocation, source: Source, text: str, output: str | None, flags: list[str]
) -> dict[str, bytes]:
    """Returns the comments for the module files. With no output, it only checks the source."""
    if invocation.request.goal == "assemble":
        raise Failure(
            "'-S' cannot hold this file's device code; use '-c', or '-emit=llvm'",
            place=f"{source.original}:1:1",
        )
    compiled = _reporting(invocation, source, text, compile_source)
    command = _host_command(invocation, source, compiled) + flags
    if output is None:
        invocation.runner.run([*command, "-fsyntax-only"])
        return compiled.module_comments

    workspace = invocation.workspace
    result = workspace.new_path("host.o")
    invocation.runner.run([*command, "-c", "-o", result])
    redirects = compiled.cuda_types or compiled.copies_privately
    joined = [*polymorphic_copies.LINKER_FLAGS] if redirects else []
    if compiled.device_object is not None:
        joined.append(workspace.new_file("device.o", compiled.device_object))
    if joined:
        host, result = result, workspace.new_path("joined.o")
        invocation.runner.run(
            [invocation.runtime.setting("linker"), "-r", "-o", result, host, *joined]
        )
    data = bind_private_procedures(read_bytes(result))
    if compiled.cuda_types:
        data = polymorphic_copies.use_cuda_memory(data, compiled.cuda_types)
    if compiled.copies_privately:
        data = polymorphic_copies.copy_cuda_memory(data)
    write_output(output, data)
    return compiled.module_comments


def _host_command(invocation: Invocation, source: Source, compiled: Compiled) -> list[str]:
    copying = polymorphic_copies.HOST_FLAGS if compiled.cuda_types else ()
    flags = [*compiled.host_options, *copying]
    return host_text.command_for(invocation, source, compiled.host_text, flags)


def _reporting(
    invocation: Invocation, source: Source, text: str, step: Callable[[Job, Report], _Result]
) -> _Result:
    request = invocation.request
    if request.on("f2c"):
        place = f"{source.original}:1:1"
        raise Failure("'-ff2c' is not supported in a file with device code", place=place)
    report = Report()
    try:
        try:
            return step(job_for(invocation, source, text), report)
        finally:
            for warning in [] if request.on("quiet") else report.warnings:
                print(warning.render(), file=sys.stderr)
            for remark in report.remarks if request.on("remarks") else []:
                print(remark.render(quote=False), file=sys.stderr)
    except CompileError as error:
        if request.on("stdpar"):
            _blame_stdpar(error, job_for(invocation, source, text))
        print(error.render(), file=sys.stderr)
        raise Failure from None


def _blame_stdpar(error: CompileError, job: Job) -> None:
    """Nothing in the source shows that the loop is device code."""
    with suppress(CompileError):
        statements = read_source(job.path, job.text, job.dialect).statements
        if loop := stdpar.loop_around(statements, error.location):
            advice = "'-stdpar' makes device code of this loop; for the host, write a plain 'do'"
            error.notes.append((loop, advice))
