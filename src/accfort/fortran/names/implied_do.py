"""The loops of array constructors. One whose values are all constant is expanded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from accfort.diagnostics import CompileError
from accfort.fortran.intrinsics.table import INTRINSICS, Class
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.constants import (
    check_size,
    index_range,
    integer_value,
    make_constant,
    trip_count,
)
from accfort.fortran.semantics.constructors import leaves
from accfort.fortran.semantics.expressions import (
    Binary,
    Constant,
    Convert,
    Expr,
    ImpliedDo,
    IntrinsicCall,
    Parentheses,
    Unary,
    VariableRef,
    subexpressions,
)
from accfort.fortran.semantics.operations import convert
from accfort.fortran.semantics.shapes import item_count
from accfort.fortran.semantics.symbols import Category, Scope, Variable
from accfort.fortran.syntax import nodes as syntax

# Where no constant is needed, a longer loop is left to run time.
MAX_OPTIONAL_ELEMENTS = 4096
# Passes over the items of loops that cannot be folded as one array operation.
MAX_PASSES = 100_000


@dataclass
class Expansion:
    """The state of the loops in one expression."""

    must_fold: bool
    indices: dict[Variable, Constant] = field(default_factory=dict)  # their values just now
    passes: int = 0


class Walker(Protocol):
    scope: Scope
    expansion: Expansion

    def integer(self, node: syntax.Node, role: str) -> Expr: ...

    def items(self, nodes: Sequence[syntax.Node]) -> list[Expr | ImpliedDo]: ...


def resolve(node: syntax.Loop, walker: Walker) -> Sequence[Expr | ImpliedDo]:
    index = _index(node.index, walker.scope)
    first, last, *steps = (
        convert(walker.integer(bound, "a bound of an implied do"), index.type)
        for bound in (node.first, node.last, node.step)
        if bound is not None
    )
    if steps and integer_value(steps[0]) == 0:
        raise CompileError(steps[0].location, "the step of an implied do cannot be zero")
    outer = walker.scope
    walker.scope = index.scope = outer.with_variables([index])
    try:
        loop = ImpliedDo(
            tuple(_pass(node, walker)), index, first, last, steps[0] if steps else None
        )
        return _expand(loop, node, walker) or [loop]
    finally:
        walker.scope = outer
        walker.expansion.indices.pop(index, None)


def _index(name: syntax.Name, scope: Scope) -> Variable:
    """It has the type that the name would have outside (Fortran 2018, 19.4)."""
    outer = scope.lookup(name.name)
    type = outer.type if isinstance(outer, Variable) else scope.implicit_type(name.name)
    type = type or kinds.default_type(Category.INTEGER, scope.dialect)
    if type.category is not Category.INTEGER:
        raise CompileError(name.text.location, f"the index '{name.text}' must be an integer")
    return Variable(name.name, type, location=name.text.location)


def _pass(node: syntax.Loop, walker: Walker) -> list[Expr | ImpliedDo]:
    walker.expansion.passes += 1
    if walker.expansion.passes > MAX_PASSES:
        raise CompileError(
            node.text.location,
            f"this constructor takes more than {MAX_PASSES:,} steps; fill the array in a loop",
        )
    return walker.items(node.items)


def _expand(loop: ImpliedDo, node: syntax.Loop, walker: Walker) -> list[Constant] | None:
    first, last = integer_value(loop.first), integer_value(loop.last)
    step = integer_value(loop.step) if loop.step else 1
    if first is None or last is None or step is None:
        return None
    expansion = walker.expansion
    trips = trip_count(first, last, step)
    if not trips:
        return [make_constant([], kinds.value_type(next(leaves(loop.items)).type), [0], node.text)]
    estimate = trips * (item_count(loop.items) or 1)
    if not expansion.must_fold and max(estimate, expansion.passes) > MAX_OPTIONAL_ELEMENTS:
        return None
    check_size(estimate, node.text.location)
    values, type = index_range(first, last, step), loop.index.type
    if len(loop.items) == 1 and _is_elemental(loop.items[0], loop.index):
        expansion.indices[loop.index] = make_constant(values, type, [trips])
        (whole,) = _pass(node, walker)
        if not isinstance(whole, Constant):
            return None
        elements = whole.elements if whole.rank else whole.elements * trips
        return [make_constant(elements, whole.type, [trips], node.text)]
    constants, count = [], 0
    for value in values:
        expansion.indices[loop.index] = make_constant([value], type)
        for item in _pass(node, walker):
            if not isinstance(item, Constant):
                return None
            constants.append(item)
            count += len(item.elements)
        check_size(count, node.text.location)
    return constants


def _is_elemental(item: Expr | ImpliedDo, index: Variable) -> bool:
    """Whether one pass, with all the index's values as an array, gives every element."""
    return isinstance(item, Expr) and all(
        not part.rank
        and (
            isinstance(part, Constant | Unary | Binary | Convert | Parentheses)
            or (isinstance(part, VariableRef) and part.variable is index)
            or (isinstance(part, IntrinsicCall) and INTRINSICS[part.name].class_ is Class.ELEMENTAL)
        )
        for part in subexpressions(item)
    )
