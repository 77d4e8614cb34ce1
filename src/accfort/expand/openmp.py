"""OpenMP's directives beside OpenACC's: those that give way, and those that are refused."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterable

from accfort.diagnostics import Report
from accfort.expand.editor import Editor
from accfort.fortran.source.openmp import OpenMP, directives, is_target, target_error

_LOOP = re.compile(
    r"(end)?(?:target|teams|parallel|master|masked)*(?:do|simd|loop|distribute|taskloop|workshare)"
)
# Every thread of a team reaches these, and the team does the work once.
_SHARES_WORK = re.compile(r"do|workshare|single|sections|master|masked")
_STARTS_TEAM = re.compile(r"(?:target|teams|distribute)*parallel")
_DATA = re.compile(r"target(data|enterdata|exitdata|update)")
_NAME = r"(?<=[(,%])[a-z][\w$]*"


def drop_from(editor: Editor, first: int, last: int, report: Report) -> bool:
    """Whether only one thread of the host's team is to launch the region.

    The directives just outside the region go too, if they start or end a loop's directive.
    """
    source = editor.source
    statements = source.statements
    start, end = statements[first].first_line, statements[last].last_line + 1
    previous = statements[first - 1].last_line + 1 if first else 0
    following = statements[last + 1].first_line if last + 1 < len(statements) else end

    def between(start: int, end: int) -> list[OpenMP]:
        return directives(source.lines, start, end, fixed_form=editor.fixed_form)

    within = between(start, end)
    inside = [d for d in within if _LOOP.match(d.text)]
    before = [d for d in between(previous, start)[-1:] if _is_loop(d, ends=False)]
    after = [d for d in between(end, following)[:1] if _is_loop(d, ends=True)]
    is_open = statements[last].is_directive or any(_is_loop(d, ends=False) for d in inside)
    dropped = [*before, *inside, *(after if before or (inside and is_open) else [])]
    for directive in dropped:
        for line in directive.lines:
            editor.drop_line(line)
    if dropped:
        report.remark(dropped[0].location, "this OpenMP directive gives way to the OpenACC one")
    for directive in [*before, *within]:
        if _STARTS_TEAM.match(directive.text) or _SHARES_WORK.match(directive.text):
            return not _STARTS_TEAM.match(directive.text)
    return False


def refuse_target(editor: Editor) -> None:
    """Comes after all drops. A source for both models says each thing twice, and that is safe."""
    source = editor.source
    starts = [statement.first_line for statement in source.statements]
    for directive in directives(source.lines, 0, len(source.lines), fixed_form=editor.fixed_form):
        if is_target(directive) and not editor.is_dropped(directive.lines[0]):
            start = end = bisect(starts, directive.lines[0])
            while start and source.statements[start - 1].is_directive:
                start -= 1
            while end < len(starts) and source.statements[end].is_directive:
                end += 1
            beside = (statement.text.string for statement in source.statements[start:end])
            if not _is_mirrored(directive, beside):
                raise target_error(directive.location)


def _is_mirrored(directive: OpenMP, beside: Iterable[str]) -> bool:
    """Whether OpenACC's data directives of the same name take all of its variables."""
    found = _DATA.match(directive.text)
    if not found:
        return False
    squeezed = ("".join(text.lower().split()) for text in beside)
    theirs = {
        name for text in squeezed if text.startswith(found[1]) for name in re.findall(_NAME, text)
    }
    lists = re.sub(r"(?<=\()[a-z,]+:", "", directive.text)  # map types and modifiers
    return set(re.findall(_NAME, lists)) <= theirs


def _is_loop(directive: OpenMP, *, ends: bool) -> bool:
    found = _LOOP.match(directive.text)
    return found is not None and bool(found[1]) == ends
