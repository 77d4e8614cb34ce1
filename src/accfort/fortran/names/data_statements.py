"""The initial values that `data` statements give."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from accfort.diagnostics import CompileError
from accfort.fortran.names.analysis import analyze_target, initial_value, integer_constant
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.constants import index_range, integer_value, integer_values, offsets
from accfort.fortran.semantics.constructors import shaped
from accfort.fortran.semantics.designators import root
from accfort.fortran.semantics.expressions import (
    ArrayRef,
    Constant,
    Expr,
    Scalar,
    Triplet,
    VariableRef,
)
from accfort.fortran.semantics.operands import default_integer, integer_literal
from accfort.fortran.semantics.shapes import constant_extents
from accfort.fortran.semantics.symbols import Attribute, Category, Scope, Type, Variable
from accfort.fortran.source import limits
from accfort.fortran.source.patterns import Pattern, implied_do, leading_name, split
from accfort.fortran.source.text import Text

_SET = Pattern("(?P<objects>[^/]+)/(?P<values>[^/]*)/ ,? ")
_REPEATED = Pattern(r"(?P<count>[\w$]+) \* @value")
_CONTROL = Pattern("<index> = @bounds")
_ZEROS: dict[Category, Scalar] = {
    Category.INTEGER: 0,
    Category.REAL: 0.0,
    Category.COMPLEX: 0j,
    Category.LOGICAL: False,
}


@dataclass(eq=False)
class DataSet:
    objects: Text
    values: Text

    def variables(self) -> Iterator[Text]:
        """The designators that it names, in implied loops too."""
        pending = split(self.objects)
        while pending:
            item = pending.pop()
            if loop := implied_do(item):
                pending += loop[0]
            else:
                yield item


def data_sets(text: Text) -> list[DataSet]:
    return [DataSet(parts["objects"], parts["values"]) for parts in _SET.match_each(text) or ()]


def data_value(variable: Variable, sets: list[DataSet], scope: Scope) -> Constant:
    """Elements that no statement names are zero, as they are in gfortran's static storage."""
    whole = VariableRef(variable, type=variable.type, rank=variable.rank, text=sets[0].objects)
    extents = _extents(whole)
    elements = [_zero(variable.type)] * math.prod(extents)
    for data in sets:
        values = _values(data.values, scope)
        known: dict[int, Scalar] = {}  # a repeated value is worked out once
        for target in _targets(split(data.objects), scope, itertools.count(), 0):
            for position in _positions(target, variable, extents):
                text = next(values, None)
                if text is None:
                    raise CompileError(
                        data.values.location, "this list has too few values; give one per element"
                    )
                if position is not None:
                    if text.offset not in known:
                        known[text.offset] = initial_value(text, scope, variable.type, None).value
                    elements[position] = known[text.offset]
    rank = len(extents)
    value = Constant(tuple(elements), extents, (1,) * rank, type=variable.type, rank=rank)
    return shaped(replace(value, text=sets[0].values), variable.shape)


def _zero(type: Type) -> Scalar:
    if type.derived is not None:
        return tuple(component.initial for component in type.derived.components)
    return _ZEROS.get(type.category, "\0" * (kinds.constant_length(type) or 0))


def _extents(target: Expr) -> tuple[int, ...]:
    extents = constant_extents(target)
    if extents is None:
        raise CompileError(target.location, f"'{target.text}' must have constant bounds in 'data'")
    if math.prod(extents) > limits.DATA_ELEMENTS:
        raise _too_many(target.text)
    return extents


def _too_many(text: Text) -> CompileError:
    return CompileError(
        text.location,
        f"'data' gives device code over {limits.DATA_ELEMENTS} values; assign them at run time",
    )


def _values(text: Text, scope: Scope) -> Iterator[Text]:
    for item in split(text):
        if parts := _REPEATED.match(item):
            yield from itertools.repeat(parts["value"], integer_constant(parts["count"], scope))
        else:
            yield item


def _targets(items: list[Text], scope: Scope, steps: Iterator[int], depth: int) -> Iterator[Expr]:
    for item in items:
        loop = implied_do(item)
        control = _CONTROL.match(loop[1]) if loop else None
        if loop is None or control is None:
            yield analyze_target(item, scope)
            continue
        bounds = [integer_constant(bound, scope) for bound in split(control["bounds"])]
        first, last, step = (*bounds, 1, 1)[:3]
        if len(bounds) not in (2, 3) or not step or depth > limits.IMPLIED_DO_DEPTH:
            raise CompileError(item.location, "cannot read this loop; write 'i = first, last'")
        for number in index_range(first, last, step):
            if next(steps) > limits.DATA_ELEMENTS:
                raise _too_many(item)
            index = _constant(leading_name(loop[1]), number, scope)
            yield from _targets(loop[0], scope.with_variables([index]), steps, depth + 1)


def _constant(name: str, number: int, scope: Scope) -> Variable:
    value = integer_literal(number, default_integer(scope.dialect))
    attributes = frozenset({Attribute.PARAMETER})
    return Variable(name, value.type, attributes=attributes, load_initial=lambda: value)


def _positions(target: Expr, variable: Variable, extents: tuple[int, ...]) -> Sequence[int | None]:
    """Where in the variable each of the target's elements is; None if it is another's."""
    owner = root(target)
    if not (isinstance(owner, VariableRef) and owner.variable is variable):
        return [None] * math.prod(_extents(target))
    if target is owner:
        return range(math.prod(extents))
    if not (isinstance(target, ArrayRef) and target.base is owner and variable.shape):
        raise CompileError(
            target.location,
            f"device code cannot take '{target.text}' from a 'data' statement; "
            f"give all of '{variable.name}' a value in its declaration",
        )
    chosen = []
    for subscript, dimension, extent in zip(
        target.subscripts, variable.shape.dimensions, extents, strict=True
    ):
        lower = integer_value(dimension.lower) or 0
        indices = _indices(subscript, lower, lower + extent - 1)
        if indices is None or not all(0 <= index - lower < extent for index in indices):
            raise CompileError(
                target.location, f"'{target.text}' needs constant subscripts within its bounds"
            )
        chosen.append([index - lower for index in indices])
    return offsets(chosen, extents)


def _indices(subscript: Expr | Triplet, lower: int, upper: int) -> Sequence[int] | None:
    if not isinstance(subscript, Triplet):
        return integer_values(subscript)
    first = integer_value(subscript.lower) if subscript.lower else lower
    last = integer_value(subscript.upper) if subscript.upper else upper
    step = integer_value(subscript.step) if subscript.step else 1
    return None if first is None or last is None or not step else index_range(first, last, step)
