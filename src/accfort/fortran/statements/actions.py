"""Types the statements of device code that neither open a construct nor branch."""

from __future__ import annotations

from collections.abc import Callable

from accfort.diagnostics import CompileError
from accfort.fortran.cuda.chevrons import find_chevrons
from accfort.fortran.names.analysis import (
    analyze,
    analyze_call,
    analyze_target,
    convert,
    defined_assignment,
)
from accfort.fortran.names.scopes import LexicalScope
from accfort.fortran.semantics.calls import is_null
from accfort.fortran.semantics.constants import integer_value
from accfort.fortran.semantics.designators import root
from accfort.fortran.semantics.expressions import (
    ComponentRef,
    Expr,
    IntrinsicCall,
    Parentheses,
    VariableRef,
)
from accfort.fortran.semantics.kinds import describe, is_compatible
from accfort.fortran.semantics.operands import (
    character_literal,
    integer_literal,
    integer_scalar,
    scalar_of,
)
from accfort.fortran.semantics.shapes import known_extents
from accfort.fortran.semantics.symbols import Attribute, Category, Variable
from accfort.fortran.source import limits
from accfort.fortran.source.patterns import Pattern, implied_do, is_name, split
from accfort.fortran.source.statement_kinds import Kind, label_number, parts_of, syntax_error
from accfort.fortran.source.text import Text
from accfort.fortran.statements.clauses import named_variable
from accfort.fortran.statements.tree import (
    Allocate,
    Assignment,
    Call,
    Deallocate,
    LoopControl,
    PointerAssignment,
    Print,
    PrintLoop,
    Statement,
    Stop,
)

_CONTROL = Pattern("<index> = @bounds")
_WITH_BOUNDS = Pattern("@pointer{bounds}")
_SPECIFIER = Pattern("<keyword> =(?!=) @value")
_HOST_ONLY_REMEDIES = {
    "allocate": "allocate before the region, or use a local allocatable or a private array",
    "deallocate": "deallocate after the region",
    "goto": "use a computed 'go to' or 'select case'",
    "assign": "use a computed 'go to' or 'select case'",
}


def host_only(what: str, text: Text) -> CompileError:
    remedy = _HOST_ONLY_REMEDIES.get(what.replace(" ", ""), "move it to the host")
    what = "assigned go to" if what.replace(" ", "") == "goto" else what
    return CompileError(text.location, f"'{what}' is not supported in device code; {remedy}")


def variable(text: Text, scope: LexicalScope) -> Expr:
    """A designator that the statement defines."""
    target = analyze_target(text, scope)
    if not isinstance(root(target), VariableRef):
        raise CompileError(text.location, f"'{text}' is a named constant, and cannot be changed")
    return target


# control := name = first, last [, step]
def do_control(text: Text, scope: LexicalScope) -> LoopControl:
    parts = _CONTROL.match(text)
    if parts is None:
        raise syntax_error(text, "loop control")
    index = integer_scalar(variable(parts["index"], scope), "the index of a loop in device code")
    assert isinstance(index, VariableRef)
    return loop_control(index.variable, parts["index"], split(parts["bounds"]), scope)


def loop_control(
    index: Variable, name: Text, texts: list[Text], scope: LexicalScope
) -> LoopControl:
    if len(texts) not in (2, 3):
        raise CompileError(name.location, f"the loop over '{name}' needs a first and a last value")
    numeric = (Category.INTEGER, Category.REAL)  # gfortran truncates a real bound
    first, last, *steps = (
        convert(scalar_of(analyze(text, scope), "a loop bound", *numeric), index.type)
        for text in texts
    )
    if steps and integer_value(steps[0]) == 0:
        raise CompileError(texts[2].location, "the step of a loop cannot be zero")
    return LoopControl(index, first, last, steps[0] if steps else None, name)


# assignment := variable = expression | pointer [(bounds)] => target
def _assignment(text: Text, scope: LexicalScope) -> list[Statement]:
    parts = parts_of(Kind.ASSIGNMENT, text)
    if parts.get("arrow"):
        return [_pointer_assignment(parts["target"], parts["value"], scope)]
    target, value = variable(parts["target"], scope), analyze(parts["value"], scope)
    # A defined assignment takes the value as if in parentheses, which shows if the two overlap.
    is_shared = root(value) == root(target) and not value.type.polymorphic
    passed = Parentheses(value, type=value.type, rank=value.rank, text=value.text)
    if call := defined_assignment(target, passed if is_shared else value, scope):
        return [Call(call, location=text.location)]
    _check_conformance(target, value)
    return [Assignment(target, convert(value, target.type), location=text.location)]


def _check_conformance(target: Expr, value: Expr) -> None:
    if value.rank not in (0, target.rank):
        raise CompileError(
            value.location,
            f"'{target.text}' has rank {target.rank}, but this value has rank {value.rank}",
        )
    for wanted, given in zip(known_extents(target), known_extents(value), strict=False):
        if wanted is not None and given is not None and wanted != given:
            raise CompileError(
                value.location,
                f"'{target.text}' has {wanted} elements along a dimension where this has {given}",
            )


def _pointer_assignment(left: Text, right: Text, scope: LexicalScope) -> PointerAssignment:
    remapped = _WITH_BOUNDS.match(left)
    pointer = _pointer(remapped["pointer"] if remapped else left, scope)
    target = analyze(right, scope)
    statement = PointerAssignment(
        pointer, None if is_null(target) else target, location=left.location
    )
    for spec in split(remapped["bounds"]) if remapped else ():
        bounds = split(spec, ":")
        if len(bounds) != 2:
            raise syntax_error(spec, "bound")
        statement.lower_bounds.append(integer_scalar(analyze(bounds[0], scope), "a bound"))
        if bounds[1].string:
            statement.upper_bounds.append(integer_scalar(analyze(bounds[1], scope), "a bound"))
    if any(
        len(b) not in (0, pointer.rank) for b in (statement.lower_bounds, statement.upper_bounds)
    ):
        raise CompileError(left.location, f"'{pointer.text}' needs {pointer.rank} bounds")
    if statement.target is None:
        return statement
    fits = statement.upper_bounds or target.rank == pointer.rank
    if not (fits and is_compatible(pointer.type, target.type, by_name=True)):
        raise CompileError(
            right.location,
            f"the target of '{pointer.text}' must be {describe(pointer.type)} "
            f"of rank {pointer.rank}",
        )
    return statement


def _pointer(text: Text, scope: LexicalScope) -> Expr:
    pointer = variable(text, scope)
    named = named_variable(pointer)
    if named is None or not named.has(Attribute.POINTER):
        raise CompileError(text.location, f"'{text}' is not a pointer")
    if isinstance(pointer, ComponentRef) and pointer.type.category is Category.PROCEDURE:
        raise host_only("procedure pointer assignment", text)
    return pointer


def _nullify(text: Text, scope: LexicalScope) -> list[Statement]:
    return [
        PointerAssignment(_pointer(item, scope), None, location=text.location)
        for item in split(parts_of(Kind.NULLIFY, text)["pointers"])
    ]


def _call(text: Text, scope: LexicalScope) -> list[Statement]:
    if find_chevrons(text):
        raise CompileError(text.location, "device code cannot launch a kernel; do so from the host")
    call = analyze_call(parts_of(Kind.CALL, text)["call"], scope)
    match call:
        case IntrinsicCall(name="flush"):
            return []
        case IntrinsicCall(name="abort" | "exit"):
            status = next(iter(call.arguments), None)
            return [Stop(status, call.name == "abort", location=text.location)]
    return [Call(call, location=text.location)]


def _stop(text: Text, scope: LexicalScope) -> list[Statement]:
    parts, code = parts_of(Kind.STOP, text), None
    if parts["code"].string:
        value = analyze(parts["code"], scope)
        code = scalar_of(value, "a stop code", Category.INTEGER, Category.CHARACTER)
    return [Stop(code, parts.get("error") is not None, location=text.location)]


# print := print format [, item]...
def _print(text: Text, scope: LexicalScope) -> list[Statement]:
    parts = parts_of(Kind.PRINT, text)
    items = _items(split(parts["items"]), scope, 0)
    return [Print(None, _format(parts["format"], scope), items, location=text.location)]


# write := write ([unit=] unit, [fmt=] format) [item, ...]
def _write(text: Text, scope: LexicalScope) -> list[Statement]:
    parts = parts_of(Kind.WRITE, text)
    given: dict[str, Text] = {}
    for position, item in enumerate(split(parts["control"])):
        named = _SPECIFIER.match(item)
        keyword = named.word("keyword") if named else ("unit", "fmt")[min(position, 1)]
        if keyword not in ("unit", "fmt"):
            raise CompileError(
                item.location, f"'{keyword}=' is not supported in device code; remove it"
            )
        given[keyword] = named["value"] if named else item
    if len(given) < 2:
        raise host_only("unformatted write", text)
    unit = None if given["unit"].string == "*" else analyze(given["unit"], scope)
    if unit is not None and unit.type.category is Category.CHARACTER:
        raise host_only("write to a string", given["unit"])
    unit = unit and integer_scalar(unit, "a unit")
    items = _items(split(parts["items"]), scope, 0)
    return [Print(unit, _format(given["fmt"], scope), items, location=text.location)]


def _format(text: Text, scope: LexicalScope) -> Expr | None:
    if text.string == "*":
        return None
    if not (text.string.isascii() and text.string.isdigit()):
        return scalar_of(analyze(text, scope), "a format", Category.CHARACTER)
    statement = scope.owner.node.formats.get(label_number(text.string))
    if statement is None:
        raise CompileError(text.location, f"no format statement has the label {text}; add one")
    return character_literal(parts_of(Kind.FORMAT, statement)["format"].string, scope.dialect, text)


def _items(texts: list[Text], scope: LexicalScope, depth: int) -> list[Expr | PrintLoop]:
    items: list[Expr | PrintLoop] = []
    for text in texts:
        if (loop := implied_do(text)) is None:
            items.append(analyze(text, scope))
        elif depth == limits.IMPLIED_DO_DEPTH:
            raise CompileError(text.location, f"these loops are nested more than {depth} deep")
        else:
            items.append(PrintLoop(do_control(loop[1], scope), _items(loop[0], scope, depth + 1)))
    return items


def _host_action(text: Text, scope: LexicalScope) -> list[Statement]:
    parts = parts_of(Kind.HOST_ACTION, text)
    keyword = " ".join(parts["keyword"].string.lower().split())
    if keyword == "flush":
        return []  # device code's output is written as each statement ends
    if keyword not in ("allocate", "deallocate") or parts.get("control") is None:
        raise host_only(keyword, text)
    items = [(item, _SPECIFIER.match(item)) for item in split(parts["control"])]
    given = {named.word("keyword"): analyze(named["value"], scope) for _, named in items if named}
    objects = [item for item, named in items if not named]
    found = [_allocation(keyword, item, given, scope, text) for item in objects]
    if status := given.get("stat"):
        success = integer_literal(0, integer_scalar(status, "'stat'").type)
        found.append(Assignment(status, success, location=text.location))
    return found


# allocation := name [([lower:] upper, ...)]
def _allocation(
    keyword: str, item: Text, given: dict[str, Expr], scope: LexicalScope, text: Text
) -> Statement:
    shaped = _WITH_BOUNDS.match(item) if keyword == "allocate" else None
    name = shaped["pointer"] if shaped else item
    target = variable(name, scope) if is_name(name) else None
    if not (isinstance(target, VariableRef) and target.variable.has(Attribute.ALLOCATABLE)):
        raise host_only(keyword, text)
    if keyword == "deallocate":
        return Deallocate(target, location=item.location)
    statement = Allocate(
        target, [], given.get("source") or given.get("mold"), location=item.location
    )
    if source := given.get("source"):
        _check_conformance(target, source)
        statement.source = convert(source, target.type)
    for spec in split(shaped["bounds"]) if shaped else ():
        *lower, upper = (
            integer_scalar(analyze(b, scope), "a bound") for b in split(spec, ":") or [spec]
        )
        statement.bounds.append((lower[0] if lower else None, upper))
    if (len(statement.bounds) or (statement.mold.rank if statement.mold else 0)) != target.rank:
        raise CompileError(item.location, f"'{name}' needs {target.rank} bounds")
    return statement


ACTIONS: dict[Kind, Callable[[Text, LexicalScope], list[Statement]]] = {
    Kind.ASSIGNMENT: _assignment,
    Kind.CALL: _call,
    Kind.CONTINUE: lambda text, scope: [],
    Kind.NULLIFY: _nullify,
    Kind.STOP: _stop,
    Kind.PRINT: _print,
    Kind.WRITE: _write,
    Kind.HOST_ACTION: _host_action,
}
