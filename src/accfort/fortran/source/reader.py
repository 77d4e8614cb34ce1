"""A source file as physical lines, and as the statements and directives that they hold."""

from __future__ import annotations

import re
from dataclasses import dataclass

from accfort.fortran.source import openmp
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.fixed_form import split_fixed_form
from accfort.fortran.source.free_form import split_free_form
from accfort.fortran.source.lines import Line, LineReader, SourceStatement
from accfort.fortran.source.stdpar import with_implied_directives

__all__ = ["Line", "Source", "SourceStatement", "read_source"]

_COMPARE = re.compile(r"\s*compare\s*(?:all\s*|\(.*\)\s*)", re.I)


@dataclass(eq=False)
class Source:
    path: str
    lines: list[Line]  # verbatim, but with includes expanded and `!@acc` sentinels blanked
    statements: list[SourceStatement]
    included_files: list[str]


def read_source(path: str, text: str, dialect: Dialect) -> Source:
    """`text` is the file's bytes as Latin-1, and may carry the preprocessor's line markers."""
    reader = LineReader(path, dialect)
    reader.read(path, text)
    split = split_fixed_form if dialect.fixed_form else split_free_form
    statements = split(reader.lines, dialect)
    statements = _without_debugging_aids(statements)
    if dialect.stdpar:
        statements = with_implied_directives(statements)
    if dialect.openmp:
        statements = openmp.with_directives(statements, reader.lines, fixed_form=dialect.fixed_form)
    return Source(path, reader.lines, statements, reader.included_files)


def _without_debugging_aids(statements: list[SourceStatement]) -> list[SourceStatement]:
    """nvfortran's `compare` does nothing without `-gpu=redundant`, which accfort refuses."""
    kept = [s for s in statements if not (s.is_directive and _COMPARE.fullmatch(s.text.string))]
    if len(kept) == len(statements):
        return statements
    return [statement._replace(index=index) for index, statement in enumerate(kept)]
