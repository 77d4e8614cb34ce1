"""`volatile` variables in CUDA Fortran's device code."""

from __future__ import annotations

from accfort.fortran.semantics.symbols import Attribute
from accfort.ir.analysis.memory import root_of
from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import Float, Integer, Logical
from accfort.lower.frame import Frame


def honour(frame: Frame, body: Region) -> None:
    """Other threads may be watching, so each access goes to memory, as a relaxed atomic does."""
    watched = {
        memory
        for variable, memory in frame.prologue.made.items()
        if variable.has(Attribute.VOLATILE) and isinstance(memory, fir.Declare)
    }
    for memory in watched:
        memory.volatile = True
    replacements: dict[Value, Value] = {}
    for op in body.walk() if watched else ():
        if not isinstance(op, fir.Load | fir.Store) or root_of(op.address) not in watched:
            continue
        held = op.type if isinstance(op, fir.Load) else op.value.type
        if isinstance(held, Integer | Float | Logical):
            builder = Builder.before(op)
            if isinstance(op, fir.Load):
                replacements[op] = builder.add(acc.AtomicRead(op.address, type=held))
            else:
                builder.add(acc.AtomicWrite(op.address, op.value))
            op.erase()
    body.replace_uses(replacements)
