"""A chevron launch becomes a block that hands over the configuration, and then a plain call."""

from __future__ import annotations

import re

from accfort.expand.editor import Editor
from accfort.expand.site_block import SiteBlock
from accfort.fortran.cuda import intrinsics
from accfort.fortran.cuda.chevrons import find_chevrons
from accfort.fortran.source.statement_kinds import LOOPS, Kind, classify, parts_of, terminal_label
from accfort.fortran.source.text import Text
from accfort.fortran.statements.units import Unit
from accfort.ir.dialects import fir

_DO_LABEL = re.compile(r"^((?:\w+\s*:)?\s*do\s*)\d+", re.I)
_NAME = re.compile(r"[a-z_]\w*")
_BUILT_IN = {*intrinsics.DEVICE_INTRINSICS, *intrinsics.INDICES, "warpsize"}
_LARGEST_LABEL = 49999


def place(editor: Editor, block: SiteBlock, unit: Unit) -> None:
    index = block.site.source[0]
    label, string = editor.current(index)
    call, opening, closing = Text(string), ["continue"] * (label is not None), []
    if classify(call) is Kind.IF_STATEMENT:
        parts = parts_of(Kind.IF_STATEMENT, call)
        call, opening, closing = parts["action"], [f"if ({parts['condition']}) then"], ["end if"]
    chevrons = find_chevrons(call)
    assert chevrons is not None
    configuring = block.statements()
    asked = [
        operand.text for operand in block.site.host_operands if isinstance(operand, fir.HostValue)
    ]
    for role, item in chevrons.items.items():
        name = f"accfort_{role}"
        if f"{name}(1)" in asked:
            copying = [f"integer(4) :: {name}(3)", f"{name} = transfer({item}, {name})"]
            configuring = ["block", *copying, *configuring, "end block"]
    editor.insert_before(index, [*opening, *configuring], label)
    editor.replace(index, f"{chevrons.before}{chevrons.after}", None)
    editor.insert_after(index, closing)
    if label is not None:
        _end_loops_after(editor, unit, index, label)


def _end_loops_after(editor: Editor, unit: Unit, index: int, label: int) -> None:
    """The label has gone to the first of several statements, so loops need another."""
    statements, kinds = editor.source.statements, unit.file.structure.kinds
    loops = [
        start
        for start in unit.actions
        if kinds[start] in LOOPS and terminal_label(kinds[start], statements[start].text) == label
    ]
    if loops:
        taken = {statement.label for statement in statements}
        fresh = next(n for n in range(_LARGEST_LABEL - index % 40000, 0, -1) if n not in taken)
        for start in loops:
            do_label, text = editor.current(start)
            editor.replace(start, _DO_LABEL.sub(rf"\g<1>{fresh}", text), do_label)
        editor.insert_after(index, ["continue"], fresh)


def hide_region(editor: Editor, unit: Unit, first: int, last: int) -> None:
    """gfortran cannot check a kernel loop, or a region that uses CUDA's intrinsics."""
    texts = [s.text.string.lower() for s in editor.source.statements[first : last + 1]]
    is_kernel_loop = unit.file.structure.directives[first].name == "kernel do"
    if is_kernel_loop or not _BUILT_IN.isdisjoint(_NAME.findall(" ".join(texts))):
        for index in range(first, last + 1):
            editor.replace(index, "continue", None)
