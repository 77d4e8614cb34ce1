"""`host_data`: in its body each variable is hidden by a stand-in that is at the device address."""

from __future__ import annotations

import re

from accfort.abi import host_operands, symbols
from accfort.expand.editor import Editor
from accfort.expand.site_block import SiteBlock, declaration
from accfort.ir.dialects import fir
from accfort.ir.types import Holder

_STRING = r"""'[^']*'|"[^"]*\""""


def surround(editor: Editor, block: SiteBlock) -> list[str]:
    """Opens the construct, and returns the statements that close it."""
    site = block.site
    declarations, before, closing = [], [], []
    body, presences = range(site.source[0] + 1, site.source[1]), {}
    for position, variable in enumerate(site.rebinds, block.count):
        assert isinstance(variable, fir.HostVariable)
        box, name = host_operands.stand_in(variable), variable.name
        if "%" in name:
            name = f"{block.array}_{position}"
            _rename(editor, body, variable.name, name)
        elif variable.optional:  # the stand-in is no dummy, so ask before it hides the name
            answer = f"{block.array}_{position}"
            presences[answer] = f"present({name})"
            _rename(editor, body, presences[answer], answer)
        declarations.append(declaration(variable, box, name))
        before.append(f"{block.slot(position)} = {block.locator(variable, box, position)}({name})")
        forgetter = symbols.forgetter_name(site.function, position)
        if box.holder is Holder.HEAP:  # or it would be freed at the end of the block
            dummy = declaration(variable, box, "x", "intent(inout)")
            block.interfaces += [
                f"{block.pure}subroutine {forgetter}(x)",
                "import",
                dummy,
                "end subroutine",
            ]
            closing.append(f"call {forgetter}({name})")
    opening = [*block.opening(), "block", *declarations, *before, block.call()]
    closing += ["end block", "end block"]
    if presences:
        pairs = ", ".join(f"{answer} => {question}" for answer, question in presences.items())
        opening, closing = [f"associate ({pairs})", *opening], [*closing, "end associate"]
    editor.insert_after(site.source[0], opening)
    return closing


def _rename(editor: Editor, statements: range, written: str, name: str) -> None:
    """What no declaration can hide, such as a component, is respelled where it is used."""
    tokens = map(re.escape, re.findall(r"\w+|\S", written))
    pattern = re.compile(rf"({_STRING})|(?<![\w%])" + r"\s*".join(tokens) + r"(?!\w)", re.I)
    for index in statements:
        label, text = editor.current(index)
        changed = pattern.sub(lambda found: found[1] or name, text)
        if changed != text and not editor.source.statements[index].is_directive:
            editor.replace(index, changed, label)
