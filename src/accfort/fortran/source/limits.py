"""How large and how deep a source file may be. Each limit is well above real code's."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from accfort.diagnostics import CompileError, Location

CONSTRUCT_DEPTH = 200  # Fortran and OpenACC constructs inside one another
UNIT_DEPTH = 32  # procedures and interface bodies inside one another
INCLUDE_DEPTH = 64
INCLUDE_COUNT = 20_000  # `include` lines followed for one file
SOURCE_LINES = 5_000_000  # after inclusion
IMPLIED_DO_DEPTH = 32
DATA_ELEMENTS = 1_000_000  # values that `data` statements give to what device code reads

# Enough Python frames for the deepest construct, and few enough for the C stack.
_FRAMES = 6000


def check_construct_depth(depth: int, location: Location) -> None:
    if depth > CONSTRUCT_DEPTH:
        raise CompileError(
            location,
            f"constructs are nested more than {CONSTRUCT_DEPTH} deep; "
            "move the inner ones to a procedure",
        )


@contextmanager
def bounded_recursion(location: Location) -> Iterator[None]:
    """Makes room for the limits above, and refuses chains of definitions that outgrow it."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _FRAMES))
    try:
        yield
    except RecursionError:
        raise CompileError(
            location, "definitions here depend on one another too deeply; shorten the chain"
        ) from None
    finally:
        sys.setrecursionlimit(before)
