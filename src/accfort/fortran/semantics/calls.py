"""Matches actual arguments to dummies, and picks the specific procedure that a call means."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from accfort.diagnostics import CompileError
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.expressions import Expr, IntrinsicCall, ProcedureCall
from accfort.fortran.semantics.kinds import describe
from accfort.fortran.semantics.operations import conforming_rank
from accfort.fortran.semantics.symbols import (
    Attribute,
    Binding,
    Category,
    DerivedType,
    Generic,
    Procedure,
    Scope,
    ShapeKind,
    Variable,
)
from accfort.fortran.source.text import Text


class Actual(NamedTuple):
    keyword: str | None
    value: Expr


class _Candidate(NamedTuple):
    procedure: Procedure
    actuals: Sequence[Actual]
    passed: tuple[int, Expr] | None = None  # the passed object, and its position
    dispatched: bool = False


def place(
    name: str, keywords: Sequence[str], actuals: Sequence[Actual], text: Text
) -> list[Expr | None]:
    """The actual arguments in the order of the keywords."""
    if len(actuals) > len(keywords):
        raise CompileError(
            text.location,
            f"too many arguments for '{name}': it takes {len(keywords)}, and has {len(actuals)}",
        )
    placed: list[Expr | None] = [None] * len(keywords)
    for position, (keyword, value) in enumerate(actuals):
        if keyword is None and position and actuals[position - 1].keyword is not None:
            raise CompileError(value.location, "an argument after a keyword needs a keyword too")
        if keyword is not None and keyword not in keywords:
            raise CompileError(value.location, f"'{name}' has no argument named '{keyword}'")
        slot = position if keyword is None else keywords.index(keyword)
        if placed[slot] is not None:
            raise CompileError(
                value.location, f"the argument '{keyword}' of '{name}' is given twice"
            )
        placed[slot] = value
    return placed


def call_procedure(procedure: Procedure, actuals: Sequence[Actual], text: Text) -> ProcedureCall:
    return _call(_Candidate(procedure, actuals), text, exact=False)


def call_generic(generic: Generic, actuals: Sequence[Actual], text: Text) -> ProcedureCall | None:
    return _choose([_Candidate(specific, actuals) for specific in generic.specifics], text)


def accepts(
    procedure: Procedure, actuals: Sequence[Actual], passed: tuple[int, Expr] | None, text: Text
) -> bool:
    """Whether the specific procedure of a generic fits, by types and ranks alone."""
    return _choose([_Candidate(procedure, actuals, passed)], text) is not None


def call_binding(
    owner: Expr, name: str, actuals: Sequence[Actual], text: Text
) -> ProcedureCall | None:
    """None if the object's type has no such binding."""
    candidates = [
        _Candidate(
            binding.procedure,
            actuals,
            None if binding.passed is None else (binding.passed, owner),
            owner.type.polymorphic and binding.overridable,
        )
        for binding in specific_bindings(owner.type.derived, name)
        if binding.procedure is not None
    ]
    if len(candidates) < 2:
        return _call(candidates[0], text, exact=False) if candidates else None
    call = _choose(candidates, text)
    if call is None:
        raise no_specific(name, actuals, text)
    return call


def call_operator(
    name: str, operands: Sequence[Expr], scope: Scope, text: Text
) -> ProcedureCall | None:
    """A defined operation or assignment, by an interface or by a binding of either operand."""
    actuals = [Actual(None, operand) for operand in operands]
    candidates: list[_Candidate] = []
    for position, owner in enumerate(operands):
        candidates += [
            _Candidate(
                binding.procedure, actuals, None, owner.type.polymorphic and binding.overridable
            )
            for binding in specific_bindings(owner.type.derived, name)
            if binding.procedure is not None and binding.passed == position
        ]
    # Bindings go first: a module file lists them in the interface too, where dispatch is lost.
    generic = scope.lookup(name)
    if isinstance(generic, Generic):
        candidates += [_Candidate(specific, actuals) for specific in generic.specifics]
    return _choose(candidates, text)


def no_specific(name: str, actuals: Sequence[Actual], text: Text) -> CompileError:
    given = ", ".join(describe_value(actual.value) for actual in actuals)
    return CompileError(text.location, f"no specific procedure of '{name}' takes ({given})")


def describe_value(value: Expr) -> str:
    return describe(value.type) + (f" of rank {value.rank}" if value.rank else "")


def specific_bindings(derived: DerivedType | None, name: str) -> list[Binding]:
    """Generic bindings add up along the lineage, while the nearest specific one overrides."""
    tables = [ancestor.bindings for ancestor in kinds.lineage(derived)]
    found = [table[name] for table in tables if name in table]
    names = [specific for binding in found for specific in binding.specifics] or [name]
    nearest = (next((t[n] for t in tables if n in t), None) for n in dict.fromkeys(names))
    return [binding for binding in nearest if binding is not None]


def _choose(candidates: Iterable[_Candidate], text: Text) -> ProcedureCall | None:
    """An elemental procedure is chosen only if no other fits (Fortran 2018, 15.5.5.2)."""
    for candidate in sorted(candidates, key=lambda c: c.procedure.interface.elemental):
        try:
            return _call(candidate, text, exact=True)
        except CompileError:
            continue
    return None


def _call(candidate: _Candidate, text: Text, *, exact: bool) -> ProcedureCall:
    """`exact` asks for the match that tells specifics apart, with no sequence association."""
    procedure, interface = candidate.procedure, candidate.procedure.interface
    arguments: list[Expr | None]
    if interface.dummies is None:
        arguments = [actual.value for actual in candidate.actuals]
        if any(actual.keyword for actual in candidate.actuals):
            raise CompileError(
                text.location,
                f"keyword arguments need an explicit interface for '{procedure.name}'",
            )
    else:
        keywords = [dummy.name for dummy in interface.dummies]
        if candidate.passed is not None:
            del keywords[candidate.passed[0] : candidate.passed[0] + 1]
        arguments = place(procedure.name, keywords, candidate.actuals, text)
        if candidate.passed is not None:
            arguments.insert(*candidate.passed)
        for dummy, argument in zip(interface.dummies, arguments, strict=False):
            problem = _mismatch(dummy, argument, elemental=interface.elemental, exact=exact)
            if problem is not None:
                raise CompileError(
                    (argument.text if argument else text).location,
                    f"the argument '{dummy.name}' of '{procedure.name}' {problem}",
                )
    result = interface.result
    rank = result.rank if result else 0
    return ProcedureCall(
        procedure,
        tuple(arguments),
        candidate.dispatched,
        type=kinds.value_type(result.type) if result else kinds.NO_TYPE,
        rank=conforming_rank(arguments, text) if interface.elemental else rank,
        text=text,
    )


def _mismatch(
    dummy: Variable | Procedure, argument: Expr | None, *, elemental: bool, exact: bool
) -> str | None:
    if argument is None:
        is_optional = (
            dummy.optional if isinstance(dummy, Procedure) else dummy.has(Attribute.OPTIONAL)
        )
        return None if is_optional else "is missing"
    if is_null(argument) and argument.type.category is Category.ASSUMED:
        return None
    if isinstance(dummy, Procedure):
        return None if argument.type.category is Category.PROCEDURE else "must be a procedure"
    if argument.type.category is Category.PROCEDURE and not exact:
        return None  # a dummy that is only called looks like a variable until its body is read
    ignores_type = "t" in dummy.ignores or (
        "k" in dummy.ignores and dummy.type.category is argument.type.category
    )
    if not (ignores_type or kinds.is_compatible(dummy.type, argument.type, by_name=not exact)):
        return f"must be {describe(dummy.type)}, not {describe(argument.type)}"
    if elemental or argument.rank == dummy.rank or "r" in dummy.ignores:
        return None
    if dummy.shape is None:
        return "must be a scalar"
    if dummy.shape.kind is ShapeKind.ASSUMED_RANK:
        return None
    is_sequence = dummy.shape.kind in (ShapeKind.EXPLICIT, ShapeKind.ASSUMED_SIZE)
    if is_sequence and (not exact or dummy.type.category is Category.ASSUMED):
        return None
    return f"must have rank {dummy.rank}, not {argument.rank}"


def is_null(expr: Expr) -> bool:
    return isinstance(expr, IntrinsicCall) and expr.name == "null"
