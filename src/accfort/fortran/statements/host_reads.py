"""Which local scalars host code may read while they hold what a region left in them.

It works on the statements' text, so any mention of a name counts as a read, unless the host has
assigned the name on every path since the last region.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from accfort.fortran.source.statement_kinds import (
    DIVIDERS,
    ENDS,
    LOOPS,
    Kind,
    action_of,
    parts_of,
    terminal_label,
)
from accfort.fortran.source.text import Text
from accfort.fortran.statements.branches import jump_labels
from accfort.fortran.statements.units import Unit

_NAME = re.compile(r"[a-z][\w$]*")
_ASSIGNED = re.compile(r"\s*([a-z][\w$]*)\s*=(?!>)(.*)", re.S)
# Fixed form has lost its blanks, so there a name may be joined to a keyword.
_KEYWORD = re.compile(
    r"(?:error)?stop|return|print|read|pause|rewind|backspace|endfile|flush|goto|assign\d+to|do\d*"
)
# These give a variable a second name, under which it may be read after a region.
_NAMING = (Kind.DIRECTIVE, Kind.ASSOCIATE, Kind.SELECT_TYPE, Kind.SELECT_RANK)


@dataclass
class _Construct:
    start: int
    kind: Kind
    terminal: int | None
    relies_on: set[str] = field(default_factory=set)  # assignments from before a loop


def names_read(unit: Unit, regions: Sequence[tuple[int, ...]]) -> set[str]:
    """`regions` are the first and last statements of the unit's compute constructs."""
    return _Reader(unit, {span[0]: span[1] for span in regions}).read()


class _Reader:
    def __init__(self, unit: Unit, regions: dict[int, int]) -> None:
        self.unit, self.regions = unit, regions
        self.statements, self.kinds = unit.file.structure.statements, unit.file.structure.kinds
        self.found: set[str] = set()
        self.assigned: dict[str, int] = {}  # by which statement
        self.open: list[_Construct] = []

    def read(self) -> set[str]:
        unit, statements = self.unit, self.statements
        actions = (action_of(self.kinds[i], statements[i].text) for i in unit.actions)
        targets = {label for action in actions for label in jump_labels(*action)}
        loops = (index for index in unit.actions if self.kinds[index] in LOOPS)
        terminals = {terminal_label(self.kinds[index], statements[index].text) for index in loops}
        harmless = (terminals | {None}) - targets  # the labels that nothing branches to
        has_entry, region_end = unit.has_entry, -1
        for index in unit.actions:
            if index > region_end:
                if has_entry or statements[index].label not in harmless:
                    self.forget()
                self.statement(index)
            if index in self.regions:
                region_end = self.regions[index]
                self.forget()
            while self.open and statements[index].label is not None:
                if self.open[-1].terminal != statements[index].label:
                    break
                self.leave(self.open.pop())
        return self.found | self.named_elsewhere()

    def names(self, text: str) -> set[str]:
        names = set(_NAME.findall(text.lower()))
        if self.unit.scope.dialect.fixed_form:
            names |= {name[found.end() :] for name in names if (found := _KEYWORD.match(name))}
        return names

    def statement(self, index: int) -> None:
        kind, text = self.kinds[index], self.statements[index].text
        if self.open and (kind in DIVIDERS or kind in ENDS.values()):
            self.leave(self.open[-1] if kind in DIVIDERS else self.open.pop())
        if kind in ENDS:
            terminal = terminal_label(kind, text) if kind in LOOPS else None
            self.open.append(_Construct(index, kind, terminal))
        if kind in _NAMING:
            self.found |= self.names(text.string)
        elif assignment := _assignment(kind, text):
            self.use(assignment[2])
            self.assigned.setdefault(assignment[1], index)
        else:
            self.use(text.string)

    def use(self, text: str) -> None:
        for name in self.names(text):
            if name not in self.assigned:
                self.found.add(name)
                continue
            for construct in self.open:
                if construct.kind in LOOPS and construct.start >= self.assigned[name]:
                    construct.relies_on.add(name)

    def leave(self, construct: _Construct) -> None:
        self.assigned = {n: at for n, at in self.assigned.items() if at <= construct.start}

    def forget(self) -> None:
        """From here, control may also go round to the start of any open loop."""
        self.assigned.clear()
        for construct in self.open:
            self.found |= construct.relies_on

    def named_elsewhere(self) -> set[str]:
        """By internal procedures, namelists, statement functions and a block's declarations."""
        unit, statements = self.unit, self.statements
        end = max((inner.end for inner in unit.node.contained), default=unit.end)
        earlier = range(unit.first_executable, -1, -1)
        first = next((i for i in earlier if statements[i].text.location == unit.location), 0)
        declarations = (s.text.string.lower() for s in statements[first : unit.first_executable])
        texts = [
            d for d in declarations if d.startswith("namelist") or ("=" in d and "::" not in d)
        ]
        in_regions = {i for first, last in self.regions.items() for i in range(first, last + 1)}
        others = set(range(unit.first_executable, end)) - {*unit.actions, *in_regions}
        return self.names(" ".join([*texts, *(statements[i].text.string for i in others)]))


def _assignment(kind: Kind, text: Text) -> re.Match[str] | None:
    """The scalar that the statement sets, and the rest of it."""
    if kind is Kind.DO:
        return _ASSIGNED.fullmatch(parts_of(kind, text)["control"].string.lower())
    return _ASSIGNED.fullmatch(text.string.lower()) if kind is Kind.ASSIGNMENT else None
