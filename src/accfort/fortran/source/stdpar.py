"""`-stdpar`: each `do concurrent` that has no loop directive is read as if it had one.

The directive is `kernels loop`, since that copies out the scalars that one iteration sets. In code
that is on the device already, the parser passes over it.
"""

from __future__ import annotations

import re

from accfort.diagnostics import Language, Location
from accfort.fortran.source.lines import SourceStatement
from accfort.fortran.source.statement_kinds import LOOPS, Kind, classify, terminal_label
from accfort.fortran.source.text import Text

_GOVERNS_LOOP = re.compile(r"\s*(?:(?:parallel|kernels|serial)?\s*loop|kernel\s*do)", re.I)


def with_implied_directives(statements: list[SourceStatement]) -> list[SourceStatement]:
    result: list[SourceStatement] = []
    for statement in statements:
        is_governed = (
            result and result[-1].is_directive and _GOVERNS_LOOP.match(result[-1].text.string)
        )
        if _is_concurrent(statement) and not is_governed:
            place = statement.text.location.in_language(Language.DO_CONCURRENT)
            text, line = Text("kernels loop", ((0, place),)), statement.first_line
            result.append(SourceStatement(len(result), text, None, line, line, True, True))
        result.append(statement._replace(index=len(result)))
    return result


def loop_around(statements: list[SourceStatement], place: Location) -> Location | None:
    """Where the outermost loop with an implied directive starts, if one holds `place`."""
    start, terminals = None, list[int | None]()
    for statement in statements:
        text = statement.text
        if statement.is_implied:
            start = start or text.location
        if start is None or statement.is_directive:
            continue
        if any(origin[:2] == place[:2] for _, origin in text.origins):
            return start
        if (kind := classify(text)) in LOOPS:
            terminals.append(terminal_label(kind, text))
        elif kind is Kind.END_DO and terminals[-1] is None:
            terminals.pop()
        while terminals and statement.label is not None and terminals[-1] == statement.label:
            terminals.pop()
        start = start if terminals else None
    return None


def _is_concurrent(statement: SourceStatement) -> bool:
    may_be = not statement.is_directive and "concurrent" in statement.text.string.lower()
    return may_be and classify(statement.text) is Kind.DO_CONCURRENT
