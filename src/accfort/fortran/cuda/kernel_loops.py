"""Reads `!$cuf kernel do`, whose parts become clauses."""

from __future__ import annotations

from accfort.diagnostics import CompileError, Language
from accfort.fortran.cuda.chevrons import find_chevrons
from accfort.fortran.directives.syntax import ClauseSyntax, DirectiveSyntax, read_clause
from accfort.fortran.directives.table import ClauseRule, DirectiveRule, Form, Governs
from accfort.fortran.source.patterns import Pattern, split
from accfort.fortran.source.text import Text

KERNEL_DO = DirectiveRule("kernel do", "", Governs.LOOP, is_compute=True)

_HEAD = Pattern("kernel do {depth}? @rest")
_REDUCTION = Pattern(" ,? (?:reduce|reduction) {arguments} ")
_LIST = Pattern("{items}")


# directive := kernel do [(depth)] [<<<grid, block [, bytes] [, stream]>>>] [reduce(...)]...
def parse(text: Text) -> DirectiveSyntax | None:
    text = text.in_language(Language.CUDA_FORTRAN)
    parts = _HEAD.match(text)
    if parts is None:
        return None
    directive, rest = DirectiveSyntax(KERNEL_DO, text.location), parts["rest"]
    if depth := parts.get("depth"):
        rule = ClauseRule("collapse", Form.CONSTANT, ())
        directive.clauses.append(read_clause(rule, depth.location, depth))
    pieces = [rest]
    if chevrons := find_chevrons(rest):
        pieces = [chevrons.before, chevrons.after]
        for role, item in chevrons.items.items():
            listed = _LIST.match(item) if role in ("grid", "block") else None
            form = Form.LAUNCH if role in ("grid", "block") else Form.INTEGER
            items = split(listed["items"]) if listed else [item]
            clause = ClauseSyntax(ClauseRule(role, form, ()), item.location)
            clause.items = [(None, size) for size in items]
            directive.clauses.append(clause)
    for piece in pieces:
        reductions = _REDUCTION.match_each(piece)
        if reductions is None:
            raise CompileError(
                piece.location,
                f"cannot read '{piece}'; write kernel do(n) <<<grid, block>>> reduce(operator: x)",
            )
        rule = ClauseRule("reduction", Form.REDUCTION, ())
        directive.clauses += (
            read_clause(rule, found["arguments"].location, found["arguments"])
            for found in reductions
        )
    return directive
