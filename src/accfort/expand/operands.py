"""The data that a host statement names, and the memory in which it lies."""

from __future__ import annotations

from dataclasses import dataclass, replace

from accfort.diagnostics import CompileError, Location
from accfort.fortran.cuda import data
from accfort.fortran.names.analysis import analyze_target
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.constants import integer_value
from accfort.fortran.semantics.expressions import ArrayRef, ComponentRef, Expr, Triplet, VariableRef
from accfort.fortran.semantics.shapes import whole_variable
from accfort.fortran.semantics.symbols import (
    Attribute,
    Category,
    Scope,
    ShapeKind,
    Symbol,
    Type,
    Variable,
)
from accfort.fortran.statements.host_places import Place
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.nodes import Node


@dataclass(frozen=True)
class Operand:
    """A designator, as generated statements can write it."""

    text: str
    type: Type
    rank: int
    location: Location
    memory: str | None = None
    whole: Variable | None = None  # the variable or component, if it is all of one
    is_contiguous: bool = True  # as gfortran can tell without running the program
    is_spread: bool = False  # a component of each element of an array
    has_vector: bool = False

    @property
    def is_on_device(self) -> bool:
        return self.memory in data.ON_DEVICE

    def has(self, *attributes: Attribute) -> bool:
        return self.whole is not None and self.whole.has(*attributes)

    def component(self, part: Variable) -> Operand:
        inherited = None if self.memory == "pinned" else self.memory
        text, memory = f"{self.text}%{part.name}", part.cuda or inherited
        return replace(self, text=text, type=part.type, rank=part.rank, memory=memory, whole=part)


def lookup(scope: Scope, name: str) -> Symbol | None:
    """A declaration with a CUDA attribute has been typed before, so one that fails has none."""
    try:
        return scope.lookup(name)
    except CompileError:
        return None


def data_path(node: Node, scope: Scope) -> list[Variable]:
    """The variable and components, if the node is made of nothing else but subscripts."""
    match node:
        case nodes.Name():
            symbol = lookup(scope, node.name)
            return [symbol] if isinstance(symbol, Variable) else []
        case nodes.Application() if not isinstance(node.base, nodes.Application):
            path = data_path(node.base, scope)
            return path if path and path[-1].shape is not None else []
        case nodes.Member() if path := data_path(node.base, scope):
            try:
                parts = [c for t in kinds.lineage(path[-1].type.derived) for c in t.components]
            except CompileError:
                return []
            part = next((c for c in parts if c.name == node.name), None)
            return [*path, part] if part and part.type.category is not Category.PROCEDURE else []
    return []


def memory_of(node: Node, place: Place) -> str | None:
    path = data_path(node, place.scope)
    names = [part.name for part in path]
    base = node
    while isinstance(base, nodes.Application | nodes.Member):
        base = base.base
    if path and isinstance(base, nodes.Name):
        prefixes = ("%".join([base.name, *names[1:end]]) for end in range(1, len(path) + 1))
        if not place.on_device.isdisjoint(prefixes):
            return "device"
    return data.memory_along(path)


def operand_of(node: Node, text: str, place: Place) -> Operand:
    expr = analyze_target(node.text, place.scope)
    parts = [expr]
    while isinstance(parts[-1], ArrayRef | ComponentRef):
        parts.append(parts[-1].base)
    subscripts = [s for part in parts if isinstance(part, ArrayRef) for s in part.subscripts]
    return Operand(
        text,
        expr.type,
        expr.rank,
        node.text.location,
        memory_of(node, place),
        whole_variable(expr),
        _is_contiguous(expr),
        _is_spread(expr),
        any(isinstance(subscript, Expr) and subscript.rank for subscript in subscripts),
    )


def _is_spread(expr: Expr) -> bool:
    if isinstance(expr, VariableRef):
        return expr.variable.selector is not None and _is_spread(expr.variable.selector)
    if isinstance(expr, ComponentRef):
        return expr.base.rank > 0
    return isinstance(expr, ArrayRef) and _is_spread(expr.base)


def _is_contiguous(expr: Expr) -> bool:
    """Simply contiguous (Fortran 2018, 9.5.4)."""
    if not expr.rank:
        return True
    if isinstance(expr, ArrayRef):
        *leading, last = [s for s in expr.subscripts[: expr.rank] if isinstance(s, Triplet)] or [
            Triplet(None, None, None)
        ]
        is_leading = all(isinstance(s, Triplet) for s in expr.subscripts[: expr.rank])
        is_full = all(s == Triplet(None, None, None) for s in leading)
        has_unit_step = last.step is None or integer_value(last.step) == 1
        return is_leading and is_full and has_unit_step and _is_contiguous(expr.base)
    variable = whole_variable(expr)
    if variable is None or variable.shape is None:
        return False
    if variable.selector is not None:
        return _is_contiguous(variable.selector)
    is_strided = variable.shape.kind not in (ShapeKind.EXPLICIT, ShapeKind.ASSUMED_SIZE)
    return not is_strided or variable.has(Attribute.ALLOCATABLE, Attribute.CONTIGUOUS)
