"""OpenMP's target directives in a file with no device code of ours.

gfortran runs them on the host, which is right unless the program keeps data on a device with
memory of its own. Where the options do not tell, the object has the runtime check.
"""

from __future__ import annotations

import sys

from accfort.diagnostics import CompileError, Location, Message
from accfort.driver.command.request import Request
from accfort.driver.failure import Failure
from accfort.driver.invocation import Invocation
from accfort.driver.objects.constructors import add_constructor, c_string
from accfort.driver.settings import dialect_of
from accfort.driver.source import Source
from accfort.fortran.source import openmp
from accfort.fortran.source.reader import read_source


def first_target(invocation: Invocation, source: Source, text: str) -> Location | None:
    """Warns of it, or refuses it."""
    request = invocation.request
    try:
        lines = read_source(source.original, text, dialect_of(invocation, source)).lines
        found = openmp.directives(lines, 0, len(lines), fixed_form=source.fixed_form)
        first = next((each.location for each in found if openmp.is_target(each)), None)
        if first and (_asks_for_device(request) or request.goal == "assemble"):
            raise openmp.target_error(first)
    except CompileError as error:
        print(error.render(), file=sys.stderr)
        raise Failure from None
    if first and not request.on("quiet"):
        said = "'!$omp target' runs on the host; compile with '-foffload=disable' if that is meant"
        print(Message("warning", first, said).render(), file=sys.stderr)
    return first


def check_at_run_time(invocation: Invocation, path: str, place: Location) -> None:
    declaration = "void accfort_note_openmp_target(const char *, int);"
    call = f"accfort_note_openmp_target({c_string(place.file)}, {place.line});\n"
    add_constructor(invocation, path, declaration, call)


def _asks_for_device(request: Request) -> bool:
    targets = ",".join(request.every("targets")).split(",")
    return request.on("gpu") or "gpu" in targets or "simt" in targets
