"""OpenMP's directives, as far as device code must know of them."""

from __future__ import annotations

import re
from typing import NamedTuple

from accfort.diagnostics import CompileError, Location
from accfort.fortran.source.lines import Line, SourceStatement

_SENTINEL = re.compile(r"(?:\s*!|[c*])\$omp[\s&]?", re.I)
_FREE_SENTINEL = re.compile(r"\s*!\$omp[\s&]?", re.I)


class OpenMP(NamedTuple):
    text: str  # in lower case, without blanks
    lines: list[int]
    location: Location


def directives(lines: list[Line], start: int, end: int, *, fixed_form: bool) -> list[OpenMP]:
    """Those in a range of lines."""
    found: list[OpenMP] = []
    goes_on = False
    for position in range(start, end):
        file, number, line = lines[position]
        if sentinel := (_SENTINEL if fixed_form else _FREE_SENTINEL).match(line):
            is_marked = fixed_form and line[5:6] not in (" ", "0", "\t")
            text = line[6 if fixed_form else sentinel.end() :].partition("!")[0].rstrip()
            squeezed = re.sub(r"[\s&]", "", text.lower())
            if found and (goes_on or is_marked):
                last = found.pop()
                found.append(OpenMP(last.text + squeezed, [*last.lines, position], last.location))
            else:
                column = len(line) - len(line.lstrip()) + 1
                found.append(OpenMP(squeezed, [position], Location(file, number, column)))
            goes_on = text.endswith("&")
    return found


def is_target(directive: OpenMP) -> bool:
    """`declare target` is none, since alone it neither moves data nor runs code."""
    return directive.text.startswith("target")


def target_error(location: Location) -> CompileError:
    return CompileError(
        location,
        "'!$omp target' is not supported yet: it would run on the host, and miss the data on the "
        "device; use OpenACC's directives, or add '-foffload=disable' if the host is meant",
    )


def with_directives(
    statements: list[SourceStatement], lines: list[Line], *, fixed_form: bool
) -> list[SourceStatement]:
    """Tells each statement of the directives between it and the one before."""
    result, start = [], 0
    for statement in statements:
        found = directives(lines, start, statement.first_line, fixed_form=fixed_form)
        before = tuple((each.text, each.location) for each in found)
        result.append(statement._replace(openmp=before) if before else statement)
        start = statement.last_line + 1
    return result
