"""References to variables and their parts. A constant part of a constant is a constant."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from accfort.diagnostics import CompileError
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.constants import (
    check_size,
    index_range,
    integer_value,
    integer_values,
    make_constant,
    map_elements,
    offsets,
    trip_count,
)
from accfort.fortran.semantics.expressions import (
    ArrayRef,
    ComplexPart,
    ComponentRef,
    Constant,
    Expr,
    Substring,
    Triplet,
    VariableRef,
)
from accfort.fortran.semantics.shapes import has_shape
from accfort.fortran.semantics.symbols import Attribute, Category, ShapeKind, Type, Variable
from accfort.fortran.source.text import Text


def reference(variable: Variable, text: Text) -> Expr:
    if not variable.has(Attribute.PARAMETER):
        return VariableRef(variable, type=variable.type, rank=variable.rank, text=text)
    if variable.initial is None:
        raise CompileError(
            text.location, f"the value of the constant '{text}' cannot be worked out"
        )
    return replace(variable.initial, text=text)


def root(expr: Expr) -> Expr:
    """What a designator is a part of."""
    while isinstance(expr, ArrayRef | ComponentRef | Substring | ComplexPart):
        expr = expr.base
    return expr


def subscriptable_rank(expr: Expr) -> int:
    """How many subscripts may follow it."""
    if isinstance(expr, ComponentRef):
        return expr.component.rank
    return expr.rank if isinstance(expr, VariableRef | Constant) else 0


def array_ref(base: Expr, subscripts: Sequence[Expr | Triplet], text: Text) -> Expr:
    if len(subscripts) != subscriptable_rank(base):
        given = f"{len(subscripts)} subscript{'' if len(subscripts) == 1 else 's'}"
        raise CompileError(
            text.location, f"'{base.text}' has rank {subscriptable_rank(base)}, but {given}"
        )
    rank = sum(1 if isinstance(s, Triplet) else s.rank for s in subscripts)
    if isinstance(base, ComponentRef) and base.base.rank:
        if rank:
            raise two_arrays(text)
        rank = base.base.rank
    last = subscripts[-1]
    if isinstance(last, Triplet) and last.upper is None and has_shape(base, ShapeKind.ASSUMED_SIZE):
        raise CompileError(
            text.location, f"the last upper bound of the assumed-size '{base.text}' must be given"
        )
    folded = _constant_section(base, subscripts, text) if isinstance(base, Constant) else None
    return folded or ArrayRef(base, tuple(subscripts), type=base.type, rank=rank, text=text)


def two_arrays(text: Text) -> CompileError:
    return CompileError(text.location, f"only one part of '{text}' may be an array")


def _constant_section(
    base: Constant, subscripts: Sequence[Expr | Triplet], text: Text
) -> Constant | None:
    """None also when a subscript is out of bounds, as it may be in code that never runs."""
    positions, extents = [], []
    for subscript, lower, extent in zip(subscripts, base.lower_bounds, base.extents, strict=True):
        chosen: Sequence[int] | None
        if isinstance(subscript, Triplet):
            first = integer_value(subscript.lower) if subscript.lower else lower
            last = integer_value(subscript.upper) if subscript.upper else lower + extent - 1
            step = integer_value(subscript.step) if subscript.step else 1
            if first is None or last is None or not step or trip_count(first, last, step) > extent:
                return None
            chosen = index_range(first, last, step)
        else:
            chosen = integer_values(subscript)
        if chosen is None or not all(0 <= index - lower < extent for index in chosen):
            return None
        positions.append([index - lower for index in chosen])
        if isinstance(subscript, Triplet) or subscript.rank:
            extents.append(len(chosen))
    check_size(math.prod(extents), text.location)
    elements = (base.elements[offset] for offset in offsets(positions, base.extents))
    return make_constant(elements, base.type, extents, text)


def find_component(base: Expr, name: str, text: Text) -> Expr | None:
    """The component, reached through the parent components if it is inherited."""
    for derived in kinds.lineage(base.type.derived):
        for component in derived.components:
            if component.name == name:
                return component_ref(base, component, text)
        if derived.parent is not None:
            parent = derived.components[0]
            path = replace(base.text, string=f"{base.text}%{parent.name}")
            base = component_ref(base, parent, path)
    return None


def component_ref(base: Expr, component: Variable, text: Text) -> Expr:
    if isinstance(base, Constant) and base.type.derived and not (base.rank and component.rank):
        position = base.type.derived.components.index(component)
        parts = [value[position] for value in base.elements if isinstance(value, tuple)]
        defined = [part for part in parts if part is not None]
        if len(defined) == len(parts) and base.rank:
            return make_constant((p.value for p in defined), component.type, base.extents, text)
        if len(defined) == len(parts):
            return replace(defined[0], text=text)
    rank = component.rank or base.rank
    return ComponentRef(base, component, type=component.type, rank=rank, text=text)


def substring(base: Expr, first: Expr | None, last: Expr | None, text: Text) -> Expr:
    whole = kinds.constant_length(base.type)
    start = integer_value(first) if first else 1
    end = integer_value(last) if last else whole
    length = None
    if start is not None and end is not None:
        length = max(end - start + 1, 0)
    elif first is not None and first == last:
        length = 1
    type = kinds.character_type(base.type.kind, length)
    if isinstance(base, Constant) and start is not None and end is not None and whole is not None:
        span = slice(start - 1, end) if length else slice(0)
        if not length or (start >= 1 and end <= whole):
            folded = map_elements(lambda string: string[span], [base], type, text)
            if folded is not None:
                return folded
    return Substring(base, first, last, type=type, rank=base.rank, text=text)


def complex_part(base: Expr, imaginary: bool, text: Text) -> Expr:
    def part(value: Any) -> Any:
        return value.imag if imaginary else value.real

    type = Type(Category.REAL, base.type.kind)
    folded = map_elements(part, [base], type, text) if isinstance(base, Constant) else None
    return folded or ComplexPart(base, imaginary, type=type, rank=base.rank, text=text)


def parts_of(expr: Expr) -> list[Expr]:
    """The root, and then each longer designator up to this one."""
    parts = [expr]
    while isinstance(last := parts[-1], ArrayRef | ComponentRef | Substring | ComplexPart):
        parts.append(last.base)
    return parts[::-1]
