"""Where statements jump to, and the rule that no jump crosses the edge of a region (2.5.4)."""

from __future__ import annotations

import re

from accfort.diagnostics import CompileError
from accfort.fortran.directives.syntax import DirectiveSyntax
from accfort.fortran.source.patterns import split, word
from accfort.fortran.source.statement_kinds import Kind, action_of, label_number, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.statements.tree import Construct
from accfort.fortran.syntax.structure import Structure

JUMPS = (Kind.GOTO, Kind.COMPUTED_GOTO, Kind.ARITHMETIC_IF)

_LABEL = re.compile("[0-9]+")
_HANDLER = re.compile("(?:err|end|eor)=([0-9]+)")
_ALTERNATE_RETURN = re.compile(r"[(,][*&]([0-9]+)(?=[,)])")


def jump_labels(kind: Kind, text: Text) -> list[int]:
    """The labels at which the statement may go on."""
    if kind in JUMPS:
        found = _LABEL.findall(parts_of(kind, text)["labels"].string)
    elif kind in (Kind.HOST_ACTION, Kind.WRITE):
        specifiers = map(word, split(parts_of(kind, text)["control"]))
        found = [match[1] for match in map(_HANDLER.fullmatch, specifiers) if match]
    elif kind is Kind.CALL and "'" not in text.string and '"' not in text.string:
        found = _ALTERNATE_RETURN.findall(word(text))
    else:
        found = []
    return [label_number(digits) for digits in found]


def leaves(text: Text, region: DirectiveSyntax) -> CompileError:
    return CompileError(
        text.location,
        f"'{text}' branches out of the '{region.name}' construct; "
        "set a flag inside the construct, and test it afterwards",
        [(region.location, "the construct starts here")],
    )


def check_jumps(structure: Structure, actions: list[int], regions: list[Construct]) -> None:
    """A label that no executable statement has is that of the unit's end."""
    statements = structure.statements
    targets = {statements[index].label: index for index in actions}
    for index in actions:
        kind, text = action_of(structure.kinds[index], statements[index].text)
        for label in jump_labels(kind, text):
            target = targets.get(label, -1)
            for region in regions:
                directive = structure.directives[region.first]
                span = range(region.first, region.last + 1)
                # A combined construct starts at its `do`, so a jump there runs it again.
                restarts = target == region.first + 1 and directive.name.endswith("loop")
                if index in span and (target not in span or restarts):
                    raise leaves(text, directive)
                if index not in span and target in span:
                    raise CompileError(
                        text.location,
                        f"'{text}' branches into the '{directive.name}' construct; "
                        f"put the label {label} on a 'continue' outside it",
                        [(directive.location, "the construct starts here")],
                    )
