"""A file with no device code, whose calls may pass arrays to procedures that have some."""

from __future__ import annotations

import sys

from accfort.diagnostics import CompileError, Report
from accfort.driver.invocation import Invocation
from accfort.driver.settings import dialect_of
from accfort.driver.source import Source
from accfort.expand.contiguous_views import Views
from accfort.expand.editor import Editor
from accfort.expand.statement_blocks import StatementBlocks
from accfort.fortran.program import parse_program
from accfort.fortran.source.reader import read_source
from accfort.fortran.statements.host_places import host_units


def with_views(invocation: Invocation, source: Source, text: str) -> str | None:
    """The text for gfortran, or None if the source can go as it is."""
    dialect, report = dialect_of(invocation, source), Report()
    try:
        program = parse_program(read_source(source.original, text, dialect), dialect, Report())
        editor = Editor(program.source, fixed_form=dialect.fixed_form)
        blocks = StatementBlocks(editor)
        Views(blocks, host_units(program.units), report).insert()
        blocks.open_all()
        blocks.close_all()
    except CompileError as error:  # gfortran has accepted the file
        risk = "an argument may be a copy that is not present on the device"
        report.warn(error.location, f"accfort cannot read this file, so {risk}: {error.text}")
        editor = None
    for warning in [] if invocation.request.on("quiet") else report.warnings:
        print(warning.render(), file=sys.stderr)
    return editor.text() if editor and editor.first_edited() is not None else None
