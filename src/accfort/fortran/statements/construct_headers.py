"""Types what the opening statements of constructs have in parentheses."""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.fortran.directives.syntax import reduction_operator
from accfort.fortran.names.analysis import analyze, convert
from accfort.fortran.names.construct_scopes import concurrent_header, concurrent_scope
from accfort.fortran.names.scopes import LexicalScope
from accfort.fortran.semantics.expressions import Constant, Expr
from accfort.fortran.semantics.operands import logical_scalar, of_category, scalar_of
from accfort.fortran.semantics.symbols import Category, Variable
from accfort.fortran.source.patterns import Pattern, split
from accfort.fortran.source.statement_kinds import syntax_error
from accfort.fortran.source.text import Text
from accfort.fortran.statements import tree
from accfort.fortran.statements.actions import loop_control, variable
from accfort.fortran.statements.clauses import check_reduction

_LOCALITY = Pattern("(?P<name>local_init|local|shared|default|reduce) {items} ")
_IN_WHERE = (tree.Label, tree.Assignment, tree.Call, tree.Where)  # a call is a defined assignment
_MASKABLE = {"where": _IN_WHERE, "forall": (*_IN_WHERE, tree.PointerAssignment, tree.Forall)}


def condition(text: Text, scope: LexicalScope) -> Expr:
    return logical_scalar(analyze(text, scope), "a condition")


def mask(text: Text, scope: LexicalScope) -> Expr:
    value = of_category(analyze(text, scope), "a mask", Category.LOGICAL)
    if not value.rank:
        raise CompileError(text.location, "the mask of 'where' must be an array; use 'if'")
    return value


def check_masked(body: list[tree.Statement], construct: str) -> None:
    for statement in body:
        if not isinstance(statement, _MASKABLE[construct]):
            raise CompileError(
                statement.location, f"only assignments can stand in '{construct}'; use a loop"
            )


# header := [type ::] name = first : last [: step], ... [, mask]
def concurrent_controls(
    index: int, text: Text, outer: LexicalScope
) -> tuple[list[tree.LoopControl], Expr | None, LexicalScope]:
    """The controls, the mask, and the scope of the indices."""
    header = concurrent_header(text)
    if not header.controls or len(header.others) > 1:
        raise syntax_error(text, "list of indices")
    scope = concurrent_scope(index, header, outer)
    controls = []
    for control in header.controls:
        name = scope.lookup(control.word("index"))
        assert isinstance(name, Variable)
        controls.append(loop_control(name, control["index"], split(control["bounds"], ":"), outer))
    return controls, condition(header.others[0], scope) if header.others else None, scope


# locality := (local | local_init | shared) (name, ...) | reduce(op: name, ...) | default(none)
def apply_locality(loop: tree.DoConcurrent, text: Text, scope: LexicalScope) -> None:
    specs = _LOCALITY.match_each(text)
    if specs is None:
        raise syntax_error(text, "locality")
    for spec in specs:
        match spec.word("name"), split(spec["items"], ":"):
            case "local", [items]:
                loop.local += [variable(item, scope) for item in split(items)]
            case "local_init", [items]:
                loop.local_init += [variable(item, scope) for item in split(items)]
            case "reduce", [operator, items]:
                for item in split(items):
                    loop.reductions.append((reduction_operator(operator), variable(item, scope)))
                    check_reduction(*loop.reductions[-1])
            case "shared", [items]:
                loop.shared += [variable(item, scope) for item in split(items)]
            case "default", [_]:
                pass
            case _:
                raise syntax_error(spec["name"], "locality")


# range := value | [low] : [high]
def case_ranges(
    text: Text, selector: Expr, scope: LexicalScope
) -> list[tuple[Expr | None, Expr | None]]:
    def bound(text: Text) -> Expr | None:
        if not text.string:
            return None
        value = scalar_of(analyze(text, scope), "this case", selector.type.category)
        if not isinstance(value, Constant):
            raise CompileError(text.location, f"a case must be a constant, and '{text}' is not")
        # Strings are compared as if padded, so each keeps its length.
        return value if value.type.category is Category.CHARACTER else convert(value, selector.type)

    ranges = []
    for item in split(text):
        bounds = [bound(piece) for piece in split(item, ":")]
        if len(bounds) > 2 or not any(bounds):
            raise syntax_error(item, "case")
        ranges.append((bounds[0], bounds[-1]))
    return ranges
