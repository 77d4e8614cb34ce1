"""The directives in device code."""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.fortran.statements import tree
from accfort.lower.directives import atomics, clauses, loops
from accfort.lower.frame import Frame
from accfort.lower.statements import statements


def lower(frame: Frame, construct: tree.Construct | tree.Do | tree.DoConcurrent) -> None:
    if not isinstance(construct, tree.Construct):
        loops.implicit(frame, construct)
        return
    directive = construct.directive
    if directive.name == "loop":
        loops.directed(frame, construct)
    elif directive.name == "atomic":
        atomics.lower(frame, construct)
    elif directive.name == "cache":
        clauses.cache(frame, directive)
    elif directive.name == "data":
        statements.lower_all(frame, construct.body)  # all that device code can reach is present
    else:
        raise CompileError(
            directive.location,
            f"the '{directive.name}' directive cannot be in device code; move it to host code",
        )
