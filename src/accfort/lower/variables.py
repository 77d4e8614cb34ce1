"""What passes are told of a variable that the user can name."""

from __future__ import annotations

import re
import zlib

from accfort.fortran.semantics.designators import parts_of, root
from accfort.fortran.semantics.expressions import ComponentRef, Expr, VariableRef
from accfort.fortran.semantics.shapes import declared_extents
from accfort.fortran.semantics.symbols import Attribute, Intent, Variable
from accfort.ir.dialects import fir
from accfort.lower.expressions import signatures
from accfort.lower.file import File


def describe(file: File, op: fir.Variable, variable: Variable) -> None:
    selector = variable.selector
    if selector is not None and isinstance(root(selector), VariableRef):
        describe_part(file, op, selector)
        if not isinstance(selector, VariableRef):
            op.uniq_name = file.unique_name(variable)
            op.assumed_size = op.nominal_size = False
    else:
        op.uniq_name = file.unique_name(variable)
        op.storage = _storage(file, variable)
        op.pointer = variable.has(Attribute.POINTER, Attribute.CRAY_POINTEE)
        op.pointer |= _may_overlap_targets(variable)
        op.target = variable.has(Attribute.TARGET, Attribute.VOLATILE)
        op.optional = variable.has(Attribute.OPTIONAL)
        op.assumed_size = signatures.is_assumed_size(variable)
        op.nominal_size = has_nominal_size(variable)
        op.declared, op.cuda = variable.declare, None
        if variable.overlays and not op.declared:
            op.declared = next(filter(None, (m.declare for m in variable.overlays.members)), None)
        _note_residence(op, variable)
        if variable.has(Attribute.CRAY_POINTEE):
            op.storage = ()  # it may lie over anything
    op.name = variable.name


def has_nominal_size(variable: Variable) -> bool:
    """Before `a(*)`, programs wrote `a(1)` or `a(2)` for a dummy of any size, and many still do."""
    if not variable.has(Attribute.DUMMY) or not variable.shape or not variable.shape.dimensions:
        return False
    upper = variable.shape.dimensions[-1].upper
    is_written_out = upper is not None and upper.text.string.strip().isdigit()
    return is_written_out and declared_extents(variable.shape)[-1] is not None


def _note_residence(op: fir.Variable, variable: Variable) -> None:
    """The host has such data at its device address, so it needs no clause."""
    if variable.cuda in ("device", "constant", "managed"):
        op.cuda, op.declared = variable.cuda, "deviceptr"


def _may_overlap_targets(variable: Variable) -> bool:
    """Such a dummy may be changed while another name is used for it (Fortran 2018, 15.5.2.13)."""
    is_passed_as_is = not variable.rank or signatures.is_assumed_shape(variable)
    return (
        variable.has(Attribute.DUMMY)
        and variable.has(Attribute.TARGET)
        and is_passed_as_is
        and variable.intent is not Intent.IN
        and not variable.has(Attribute.CONTIGUOUS, Attribute.VALUE)
    )


def _storage(file: File, variable: Variable) -> tuple[str, ...]:
    """The members of a common block are apart only where its declarations have one layout.

    An equivalence may run on over the rest of the block.
    """
    if block := variable.common or variable.overlays:
        if any(member.equivalence for member in block.members):
            return (f"common.{block.name}", "equivalence")
        shapes = " ".join(str(file.types.component(member)) for member in block.members)
        layout = f"layout{zlib.crc32(shapes.encode()):08x}"
        return (f"common.{block.name}", layout, f"member{block.members.index(variable)}")
    if variable.equivalence:
        return ("".join(c if c.isalnum() else "." for c in variable.equivalence), "equivalence")
    return (file.unique_name(variable),)


def describe_part(file: File, op: fir.Variable, designator: Expr) -> None:
    first, *parts = parts_of(designator)
    assert isinstance(first, VariableRef)
    describe(file, op, first.variable)
    op.name = designator.text.string
    is_exact = op.storage[-1:] != ("equivalence",) and bool(op.storage)
    for whole, part in zip([first, *parts], parts, strict=False):
        op.assumed_size = op.nominal_size = False
        if isinstance(part, ComponentRef):
            op.uniq_name += f"%{part.component.name}"
            op.storage += (part.component.name,) if is_exact else ()
            op.pointer |= part.component.has(Attribute.POINTER)
            _note_residence(op, part.component)
        else:
            written = part.text.string.lower().replace(" ", "")
            op.uniq_name += written[len(whole.text.string.replace(" ", "")) :]


def is_threadprivate(file: File, variable: Variable) -> bool:
    """Asked of a module variable in this file. Each host thread has a copy; the device has none."""
    unit = next((u for u in file.program.units if u.scope is variable.scope), None)
    statements = file.program.source.statements[unit.node.first : unit.end + 1] if unit else []
    lists = (
        re.fullmatch(r"threadprivate\((.*)\)", text) for s in statements for text, _ in s.openmp
    )
    return any(found and variable.name in found[1].split(",") for found in lists)
