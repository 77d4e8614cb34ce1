"""The scopes that constructs open. In host code, a name is typed only if a directive needs it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from accfort.diagnostics import CompileError
from accfort.fortran.names.analysis import analyze, analyze_target, analyze_type, integer_constant
from accfort.fortran.names.routines import apply_routines
from accfort.fortran.names.scopes import DeclaringScope, LexicalScope
from accfort.fortran.semantics.expressions import Expr
from accfort.fortran.semantics.symbols import Category, Dimension, Shape, ShapeKind, Type, Variable
from accfort.fortran.source.patterns import Parts, Pattern, is_name, leading_name, split, word
from accfort.fortran.source.statement_kinds import Kind, parts_of
from accfort.fortran.source.text import Text

_HEADER = Pattern("(?:(?P<type>[^:]*)::)? @items")
_CONTROL = Pattern("<index> =(?!=) @bounds")
_Makers = dict[str, Callable[[], Variable]]


@dataclass
class ConcurrentHeader:
    """What `do concurrent` and `forall` have in parentheses."""

    type: Text | None
    controls: list[Parts]  # each has `index` and `bounds`
    others: list[Text]  # the mask, if all is well


def concurrent_header(text: Text) -> ConcurrentHeader:
    parts = _HEADER.match(text)
    assert parts is not None, "the pattern takes any text"
    header = ConcurrentHeader(parts.get("type"), [], [])
    for item in split(parts["items"]):
        if control := _CONTROL.match(item):
            header.controls.append(control)
        else:
            header.others.append(item)
    return header


def block_scope(index: int, outer: LexicalScope) -> LexicalScope:
    def make() -> LexicalScope:
        scope = DeclaringScope(outer.owner, outer, outer.owner.node.blocks[index], None)
        apply_routines(scope)
        return scope

    return outer.owner.construct_scope(index, make)


def concurrent_scope(index: int, header: ConcurrentHeader, outer: LexicalScope) -> LexicalScope:
    makers: _Makers = {
        control.word("index"): partial(_index, control["index"], header.type, outer)
        for control in header.controls
    }
    return _scope(index, outer, makers)


def _index(name: Text, given: Text | None, outer: LexicalScope) -> Variable:
    """Without a type-spec, it has the type that the name has outside (Fortran 2018, 19.4)."""
    if given is not None:
        type: Type | None = analyze_type(given, outer)
    else:
        symbol = outer.lookup(word(name))
        type = symbol.type if isinstance(symbol, Variable) else outer.implicit_type(word(name))
    if type is None or type.category is not Category.INTEGER:
        raise CompileError(name.location, f"the index '{name}' must be declared as an integer")
    return Variable(word(name), type, location=name.location)


def associate_scope(index: int, names: Text, outer: LexicalScope) -> LexicalScope:
    makers: _Makers = {
        word(pair[0]): partial(_associate_name, pair[0], pair[1], outer)
        for item in split(names)
        if len(pair := split(item, "=>")) == 2
    }
    return _scope(index, outer, makers)


def guard_scope(
    index: int, kind: Kind, guard: Text, selector: Text, outer: LexicalScope
) -> LexicalScope:
    """The scope of one branch of `select type` or `select rank`."""
    pair = split(selector, "=>") or [selector]
    parts = parts_of(kind, guard)

    def make() -> Variable:
        variable = _associate_name(pair[0], pair[-1], outer)
        if kind is Kind.RANK_GUARD:
            rank = parts.get("rank")
            if rank is not None:
                count = 1 if rank.string == "*" else integer_constant(rank, outer)
                variable.shape = _shape_of_rank(min(max(count, 0), 15))
        elif type := parts.get("type"):
            named = analyze_type(type, outer)
            is_class = parts.word("keyword") == "class"
            variable.type = Type(named.category, named.kind, named.derived, is_class)
        return variable

    return _scope(index, outer, {leading_name(pair[0]): make})


def _associate_name(name: Text, text: Text, outer: LexicalScope) -> Variable:
    selector = _selector(text, outer)
    shape = _shape_of_rank(selector.rank)
    return Variable(word(name), selector.type, shape, location=name.location, selector=selector)


def _selector(text: Text, scope: LexicalScope) -> Expr:
    """A whole assumed-size array may be associated, though it has no value."""
    return analyze_target(text, scope) if is_name(text) else analyze(text, scope)


def _shape_of_rank(rank: int) -> Shape | None:
    return Shape(ShapeKind.ASSUMED_SHAPE, (Dimension(None, None),) * rank) if rank else None


def _scope(index: int, outer: LexicalScope, makers: _Makers) -> LexicalScope:
    return outer.owner.construct_scope(index, lambda: LexicalScope(outer.owner, outer, makers))
