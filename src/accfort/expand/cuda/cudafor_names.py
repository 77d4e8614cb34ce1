"""What the users of `cudafor` expect of it, and a module cannot give.

Read from a module file, `c_loc` and `c_funloc` have no type in gfortran 12 and 16. And nvfortran
calls a function that takes no arguments even if it has no parentheses.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from accfort.expand.editor import Editor
from accfort.fortran.source.reader import Source, SourceStatement
from accfort.fortran.source.statement_kinds import Kind, classify, parts_of

_NAMES = re.compile(r"\bc_(?:fun)?loc\b")
_BARE_CALL = re.compile(
    r"=\s*cuda(?:(?:device|thread)(?:synchronize|reset|exit)|(?:get|peekat)lasterror)\s*$", re.I
)


def uses_of_cudafor(source: Source) -> Iterator[SourceStatement]:
    for statement in source.statements:
        text = statement.text
        is_use = "cudafor" in text.string.lower() and classify(text) is Kind.USE
        if is_use and parts_of(Kind.USE, text).word("module") == "cudafor":
            yield statement


def supply_names(editor: Editor) -> None:
    whole = "\n".join(statement.text.string for statement in editor.source.statements)
    names = ", ".join(sorted(set(_NAMES.findall(whole.lower()))))
    for use in uses_of_cudafor(editor.source):
        if names and not parts_of(Kind.USE, use.text).get("only"):
            editor.insert_before(use.index, [f"use, intrinsic :: iso_c_binding, only: {names}"])
    for statement in editor.source.statements:
        label, text = editor.current(statement.index)
        if _BARE_CALL.search(text) and not statement.is_directive:
            editor.replace(statement.index, f"{text}()", label)
