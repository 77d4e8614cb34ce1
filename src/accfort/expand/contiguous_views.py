"""Keeps gfortran from passing a temporary, which the device would not know, for an array.

gfortran copies an argument in line if the dummy is `contiguous` and the actual is not simply
contiguous, even where it has no gaps, and for any dummy if it is a component of an array's
elements, or the declared part of polymorphic ones. It leaves a contiguous pointer alone, so

    call smooth(a(1:n, :, k))

becomes

    call smooth(view(a(1:n, :, k), holder, flags))
    call accfort_view_end(holder)

The view points at the array itself, unless that has gaps. Then runtime/data/packing.c makes the
copy, as it does for explicit-shape dummies, and the device follows.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from accfort.diagnostics import CompileError, Report
from accfort.expand.operands import Operand, data_path, operand_of
from accfort.expand.splicing import spliced
from accfort.expand.statement_blocks import (
    Block,
    Inexpressible,
    StatementBlocks,
    deferred_shape,
    type_name,
)
from accfort.fortran.cuda import data
from accfort.fortran.names.analysis import analyze, analyze_target
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.designators import root
from accfort.fortran.semantics.expressions import (
    ArrayRef,
    ComponentRef,
    Expr,
    ProcedureCall,
    VariableRef,
)
from accfort.fortran.semantics.shapes import whole_variable
from accfort.fortran.semantics.symbols import (
    Attribute,
    Category,
    Intent,
    Procedure,
    ShapeKind,
    Variable,
)
from accfort.fortran.source.statement_kinds import Kind, action_of, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.statements.host_calls import (
    CONDITIONAL,
    HostCall,
    calls_in,
    may_have_effects,
    operations_in,
)
from accfort.fortran.statements.host_places import Place, is_masked
from accfort.fortran.statements.units import Unit
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.expression_parser import parse_expression

_WRITES_BACK, _ONLY_CHANGES, _IS_POINTER, _IS_CLASS = 1, 2, 4, 8  # as in runtime/data/packing.c
_NOT_AT_ONCE = (
    *(Kind.ELSE_IF, Kind.DO_WHILE, Kind.ELSE_WHERE),
    *(Kind.FORALL, Kind.FORALL_STATEMENT, Kind.DO_CONCURRENT),
)
_IMPLIED_DO = re.compile(r",\s*\w+\s*=[^=>]")
_LEFT_OUT = "-9223372036854775807_8"
_C_INT = "use, intrinsic :: iso_c_binding, only: c_int64_t"
_SIDES = ("target", "value")
_OF_FIXED_RANK = (ShapeKind.ASSUMED_SHAPE, ShapeKind.DEFERRED)
_SEQUENCES = (ShapeKind.EXPLICIT, ShapeKind.ASSUMED_SIZE)
_Pieces = list[tuple[Text, str]]


@dataclass(frozen=True)
class _Argument:
    node: nodes.Node
    operand: Operand
    expr: Expr
    flags: int
    is_of_function: bool


class Views:
    def __init__(
        self, blocks: StatementBlocks, places: dict[Unit, list[Place]], report: Report
    ) -> None:
        self.blocks = blocks
        self.places = places
        self.report = report

    def insert(self) -> None:
        for unit, places in self.places.items():
            for place in places:
                if not (place.statement.is_directive or place.on_device):
                    self.rewrite(place, places, unit)

    def rewrite(self, place: Place, places: Sequence[Place], unit: Unit) -> None:
        text = place.statement.text
        pieces: _Pieces = []
        guarded: list[str] = []  # what must run between an `if` and its action
        asked = place.kind, text, place.scope
        for call in (*calls_in(*asked), *operations_in(*asked)):
            for argument in self.arguments(call, place):
                try:
                    pieces += _View(self, argument, place, unit).pieces(places, guarded)
                except Inexpressible as reason:
                    self.report.warn(
                        argument.operand.location,
                        f"gfortran may pass a copy of '{argument.node.text}', which is not present "
                        f"on the device, because {reason}",
                    )
        if not pieces:
            return
        if guarded:
            action = parts_of(place.kind, text)["action"]
            inner = [piece for piece in pieces if piece[0].offset >= action.offset]
            pieces = [*(piece for piece in pieces if piece not in inner), (action, "then")]
            block = self.blocks.around(place, places, unit)
            block.after[:0] = [*guarded, spliced(action, inner), "end if"]
        label = place.statement.label
        self.blocks.editor.replace(place.statement.index, spliced(text, pieces), label)

    def arguments(self, call: HostCall, place: Place) -> Iterator[_Argument]:
        """Those that gfortran would copy in line."""
        for position, item in enumerate(call.node.items):
            path = data_path(item.value, place.scope)
            dummies = [call.dummy(callee, position) for callee in call.callees]
            if not path and any(map(_is_contiguous, dummies)):
                yield from _pointer_result(item.value, call, place)
            if not any(part.shape for part in path) or path[0].has(Attribute.PARAMETER):
                continue
            may_be_part = len(path) > 1 or path[0].type.polymorphic
            if not may_be_part and not any(map(_is_contiguous, dummies)):
                continue
            try:
                operand = operand_of(item.value, item.value.text.string, place)
                expr = analyze_target(item.value.text, place.scope)
            except CompileError:
                continue
            if operand.has_vector or operand.is_on_device or not _has_elements(expr):
                continue
            takers = [
                (callee, dummy)
                for callee, dummy in zip(call.callees, dummies, strict=True)
                if callee.interface.dummies is None or _takes(dummy, operand)
            ]
            if not takers or any(
                callee.interface.elemental
                or (callee.procedure and _takes_any_array(callee.procedure, dummy))
                or (isinstance(dummy, Variable) and _must_be_itself(dummy))
                for callee, dummy in takers
            ):
                continue
            wants_copy = not operand.is_contiguous and any(_is_contiguous(d) for _, d in takers)
            is_string = operand.type.category is Category.CHARACTER
            wants_copy |= operand.is_spread and not is_string
            wants_copy |= operand.type.polymorphic and all(_is_typed(d) for _, d in takers)
            if wants_copy:
                is_read = all(isinstance(d, Variable) and d.intent is Intent.IN for _, d in takers)
                is_read |= path[0].intent is Intent.IN and not _has(expr, Attribute.POINTER)
                # The rest of a function's statement runs before the view ends.
                flags = _WRITES_BACK | _ONLY_CHANGES * call.is_function
                yield _Argument(
                    item.value, operand, expr, 0 if is_read else flags, call.is_function
                )

    @cached_property
    def spread_roots(self) -> set[Variable | None]:
        """After `t%p => a%x`, gfortran copies any part of `t`, but for a pointer dummy."""
        found: set[Variable | None] = set()
        for place in (place for places in self.places.values() for place in places):
            kind, text = action_of(place.kind, place.statement.text)
            if kind is Kind.ASSIGNMENT and (parts := parts_of(kind, text)).get("arrow"):
                try:
                    target, value = (analyze_target(parts[p], place.scope) for p in _SIDES)
                except CompileError:
                    continue
                if _records(value) or _root_variable(value) in found:
                    found.add(_root_variable(target))
        return found


def _pointer_result(node: nodes.Node, call: HostCall, place: Place) -> Iterator[_Argument]:
    """A reference to a function that gives a pointer is a variable too (Fortran 2018, 9.2)."""
    try:
        expr = analyze(node.text, place.scope) if isinstance(node, nodes.Application) else None
    except CompileError:
        return
    if expr and expr.rank and _has(expr, Attribute.POINTER) and not expr.type.polymorphic:
        operand = Operand(node.text.string, expr.type, expr.rank, node.text.location)
        flags = _WRITES_BACK | _ONLY_CHANGES
        yield _Argument(node, operand, expr, flags, call.is_function)


class _View:
    """The rewriting of one argument."""

    def __init__(self, views: Views, argument: _Argument, place: Place, unit: Unit) -> None:
        self.views, self.blocks = views, views.blocks
        self.argument, self.place, self.unit = argument, place, unit

    def pieces(self, places: Sequence[Place], guarded: list[str]) -> _Pieces:
        argument, blocks, place = self.argument, self.blocks, self.place
        text, expr = argument.node.text, argument.expr
        records = _records(expr)
        is_class = expr.type.polymorphic
        by_pointer = not is_class and (bool(records) or _has(expr, Attribute.POINTER))
        if not by_pointer and not is_class and _root_variable(expr) in self.views.spread_roots:
            if not _has(expr, Attribute.TARGET):
                raise Inexpressible("it has a pointer at a component of an array; make it a target")
            by_pointer = True
        condition = None
        if place.kind in CONDITIONAL:
            condition = parts_of(place.kind, place.statement.text)["condition"]
            condition = condition if text.offset < _end(condition).offset else None
        pointer = None if records or is_class else _sectioned_pointer(expr)
        name, interface = self.view_interface(by_pointer, pointer)
        draft = Block()  # apart, until nothing can fail
        pieces = [(text, self.pointer_at(records, draft))] if records else []

        block, holder = blocks.around(place, places, self.unit), blocks.new_name("holder")
        block.uses |= draft.uses
        block.interfaces |= {**draft.interfaces, name: interface}
        block.variables += [*draft.variables, f"integer(8), target :: {holder}"]
        block.before.append(f"{holder} = 0")
        is_guarded = place.kind is Kind.IF_STATEMENT and condition is None
        (guarded if is_guarded else block.before).extend(draft.before)
        flags = argument.flags | _IS_POINTER * by_pointer | _IS_CLASS * is_class
        rest = f", {holder}, {flags}_8{_origin(expr) if pointer else ''})"
        pieces = [(_start(text), f"{name}("), *pieces, (_end(text), rest)]
        if condition is not None:
            block.interfaces["accfort_view_end_after"] = self.ending_after_interface()
            opening = f"accfort_view_end_after({holder}, [logical(1) :: "
            return [(_start(condition), opening), *pieces, (_end(condition), "])")]
        block.interfaces["accfort_view_end"] = [
            "pure subroutine accfort_view_end(holder) bind(c)",
            _C_INT,
            "integer(c_int64_t), intent(inout) :: holder",
            "end subroutine",
        ]
        block.after.append(f"call accfort_view_end({holder})")
        return pieces

    def view_interface(self, by_pointer: bool, pointer: Expr | None) -> tuple[str, list[str]]:
        """Its names end in an underscore, so that they differ from the type's."""
        operand = self.argument.operand
        written = type_name(replace(operand.type, polymorphic=False), self.place.scope, self.unit)
        given = written.spec
        shape, result, optional, words = deferred_shape(operand.rank), written.spec, True, "++++++"
        if operand.type.category is Category.CHARACTER:
            if operand.has(Attribute.OPTIONAL):
                raise Inexpressible("it is an optional array of strings")
            result, optional, words = result.replace("*", "len(x_)"), False, "+-+++++"
        if operand.type.polymorphic:
            if operand.whole is None or operand.has(Attribute.OPTIONAL):
                raise Inexpressible("it is polymorphic, and a section or optional")
            given, optional = given.replace("type", "class", 1), False
        attributes = ["pointer" if by_pointer else "target", *["optional"] * optional]
        whole = deferred_shape(pointer.rank if pointer else 1)
        name = self.blocks.stub("accfort_view", words, (written, given, shape, by_pointer, whole))
        return name, [
            f"pure function {name}(x_, holder_, flags_, whole_, firsts_) result(p_)",
            *written.access,
            f"{given}, intent(in), {', '.join(attributes)} :: x_{shape}",
            "integer(8), intent(in), target :: holder_, flags_",
            f"{written.spec}, intent(in), pointer, optional :: whole_{whole}",
            "integer(8), intent(in), optional :: firsts_(*)",
            f"{result}, pointer, contiguous :: p_{shape}",
            "end function",
        ]

    def ending_after_interface(self) -> list[str]:
        """gcc would assume that a pure one unpacks nothing. Where it must be pure, that is so."""
        pure = "pure " * (self.unit.is_pure or is_masked(self.place))
        return [
            f"{pure}function accfort_view_end_after(holder, condition) result(same) bind(c)",
            f"{_C_INT}, c_bool",
            "integer(c_int64_t), intent(in), target :: holder",
            "logical(c_bool), intent(in) :: condition(1)",
            "logical(c_bool) :: same",
            "end function",
        ]

    def pointer_at(self, records: Expr, block: Block) -> str:
        """Only a pointer assignment takes `a%x` without a copy, so `a` is made a target first."""
        argument, place, blocks = self.argument, self.place, self.blocks
        text = argument.node.text
        may_loop = argument.is_of_function and _IMPLIED_DO.search(place.statement.text.string)
        if place.kind in _NOT_AT_ONCE or is_masked(place) or (may_loop and "(" in text.string):
            raise Inexpressible("it is a component of an array; make the call a statement")
        if argument.expr.type.category is Category.CHARACTER:
            raise Inexpressible("it is a component of an array, and a string")
        if _root_variable(records) in self.views.spread_roots:
            raise Inexpressible("it is a component of a pointer at components")
        outer, inner = (type_name(e.type, place.scope, self.unit) for e in (records, argument.expr))
        shape = deferred_shape(records.rank)
        whole, parts = blocks.new_name("records"), blocks.new_name("parts")
        name = blocks.stub("accfort_view_records", "++", (outer, shape))
        block.uses = dict.fromkeys(outer.uses + inner.uses)
        block.interfaces[name] = [
            f"pure function {name}(x_) result(p_)",
            *outer.access,
            f"{outer.spec}, intent(in), target :: x_{shape}",
            f"{outer.spec}, pointer :: p_{shape}",
            "end function",
        ]
        block.variables.append(f"{outer.spec}, pointer :: {whole}{shape}")
        block.variables.append(f"{inner.spec}, pointer :: {parts}{shape}")
        block.before.append(f"{whole} => {name}({records.text})")
        block.before.append(f"{parts} => {spliced(text, [(records.text, whole)])}")
        return parts


def _is_contiguous(dummy: object) -> bool:
    return isinstance(dummy, Variable) and dummy.has(Attribute.CONTIGUOUS)


def _is_typed(dummy: object) -> bool:
    return isinstance(dummy, Variable) and dummy.type.category is Category.DERIVED


def _takes(dummy: object, operand: Operand) -> bool:
    if not isinstance(dummy, Variable) or dummy.shape is None:
        return False
    has_rank = dummy.rank == operand.rank or dummy.shape.kind not in _OF_FIXED_RANK
    return has_rank and kinds.is_compatible(dummy.type, operand.type, by_name=True)


def _takes_any_array(procedure: Procedure, dummy: object) -> bool:
    """Whether its arguments go by other rules, under which gfortran copies none."""
    if procedure.cuda == "global" or procedure.module == "openacc":
        return True
    has_strides = isinstance(dummy, Variable) and not _is_contiguous(dummy) and dummy.shape
    return bool(procedure.bind_name and has_strides and has_strides.kind not in _SEQUENCES)


def _must_be_itself(dummy: Variable) -> bool:
    """Whether the dummy has a meaning that a pointer function's result cannot serve."""
    special = (Attribute.VOLATILE, Attribute.COARRAY, Attribute.VALUE)
    return data.has_descriptor(dummy) or dummy.has(*special) or dummy.type.polymorphic


def _parts(expr: Expr) -> list[Expr]:
    """The designator, and then each shorter one that it starts with."""
    parts = [expr]
    while isinstance(parts[-1], ArrayRef | ComponentRef):
        parts.append(parts[-1].base)
    return parts


def _has_elements(expr: Expr) -> bool:
    """Whether it is an array of whole elements, which an assumed-shape dummy takes as it is."""
    first = _parts(expr)[-1]
    if not expr.rank or not isinstance(first, VariableRef):
        return False
    if first.variable.shape and first.variable.shape.kind is ShapeKind.ASSUMED_RANK:
        return False
    selector = first.variable.selector
    if selector is None or not selector.rank:
        return True
    return not _records(selector) and _has_elements(selector)


def _records(expr: Expr) -> Expr | None:
    """The `a` of `a%x`, if that is an array."""
    spread = [p.base for p in _parts(expr) if isinstance(p, ComponentRef) and p.base.rank]
    return spread[-1] if spread else None


def _sectioned_pointer(expr: Expr) -> Expr | None:
    """The `p` of `p(2:, k)`, unless evaluating that again could have an effect."""
    if not isinstance(expr, ArrayRef) or may_have_effects(expr):
        return None
    variable = whole_variable(expr.base)
    return expr.base if variable and variable.has(Attribute.POINTER) else None


def _origin(section: Expr) -> str:
    """The arguments from which the runtime finds the first element of a pointer's section."""
    node = parse_expression(section.text)
    assert isinstance(node, nodes.Application)
    firsts = (v.lower if isinstance(v := item.value, nodes.Range) else v for item in node.items)
    written = (first.text.string if first else _LEFT_OUT for first in firsts)
    return f", {node.base.text}, [integer(8) :: {', '.join(written)}]"


def _root_variable(expr: Expr) -> Variable | None:
    first = root(expr)
    return first.variable if isinstance(first, VariableRef) else None


def _has(expr: Expr, attribute: Attribute) -> bool:
    """Whether the variable has it, or a component on the way."""
    if isinstance(expr, ProcedureCall):
        result = expr.procedure.interface.result
        return result is not None and result.has(attribute)
    for part in _parts(expr):
        if isinstance(part, ComponentRef) and part.component.has(attribute):
            return True
    variable = _root_variable(expr)
    if variable is not None and variable.selector is not None:
        return _has(variable.selector, attribute)
    return variable is not None and variable.has(attribute)


def _start(text: Text) -> Text:
    """An empty piece, at which `spliced` inserts."""
    return Text("", text.origins, text.offset)


def _end(text: Text) -> Text:
    return Text("", text.origins, text.offset + len(text.string))
