"""Stops the host's version of a `host, device` procedure or a routine before it uses device data.

That is no error when compiling, since the host may never call it, or never take that branch.
"""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.expand.cuda import calls, statements
from accfort.expand.cuda.additions import Additions, FileAdditions
from accfort.expand.cuda.names import static_variables
from accfort.expand.cuda.steps import Steps, error_stop
from accfort.expand.editor import Editor
from accfort.fortran.program import Program
from accfort.fortran.source.statement_kinds import DIVIDERS, Kind, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.statements.host_places import MASKED, Place, host_places
from accfort.fortran.statements.units import Unit


def guard_device_data(editor: Editor, program: Program) -> None:
    units = [unit for unit in program.units if _has_both_forms(unit)]
    if not units:
        return
    file = FileAdditions(program)
    for unit in units:
        for place in host_places(unit):
            statement = place.statement
            if not statement.is_directive and file.names.concern(
                statement.text.string, place.scope
            ):
                _guard(place, Additions(file, unit), editor)


def _has_both_forms(unit: Unit) -> bool:
    if unit.cuda:
        return unit.cuda not in ("global", "device")
    return bool(unit.procedure and unit.procedure.routine)


def _guard(place: Place, additions: Additions, editor: Editor) -> None:
    text = place.statement.text
    if not _uses_device_data(place.kind, text, place, additions):
        for name in static_variables(text.string, place.scope):  # only host procedures find these
            message = f"the host has not yet used the managed '{name}'; set it before this call"
            stop = f"if (.not. allocated({name})) {error_stop(text.location, message)}"
            editor.insert_after(additions.unit.first_executable - 1, [stop])
        return
    stop = error_stop(
        text.location,
        f"the host called '{additions.unit.name}', and cannot use the device data that this "
        "statement names; pass it a host copy, or make the data managed",
    )
    if place.kind is Kind.IF_STATEMENT:
        condition = parts_of(place.kind, text)["condition"]
        if not _uses_device_data(None, condition, place, additions):
            label, current = editor.current(place.statement.index)
            condition = parts_of(place.kind, Text(current))["condition"]
            editor.replace(place.statement.index, f"if ({condition}) {stop}", label)
            return
    holder = place.around[-1] if place.kind in DIVIDERS and place.around else place
    holder = next((outer for outer in place.around if outer.kind in MASKED), holder)
    label, current = editor.current(holder.statement.index)
    if label is not None and not holder.ends_loop:  # a branch must come to the stop too
        editor.replace(holder.statement.index, current, None)
    editor.insert_before(holder.statement.index, [stop], None if holder.ends_loop else label)


def _uses_device_data(kind: Kind | None, text: Text, place: Place, additions: Additions) -> bool:
    """With no kind, the text is an expression."""
    if any(
        variable.cuda != "managed"
        for variable in static_variables(text.string, place.scope).values()
    ):
        return True
    reads = calls.reads_for(Steps(place, additions))
    reads.barred = "here"
    additions.specifications.clear()
    try:
        if kind is None:
            reads.text(text)
        else:
            statements.Statement(reads).rewritten(kind, text)
    except CompileError as error:
        return "the host cannot use" in error.text
    return bool(additions.specifications)  # a reduction, which would have been a kernel
