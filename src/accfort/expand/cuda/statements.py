"""Expands each host statement that names CUDA Fortran's data, and refuses what cannot be."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from accfort.diagnostics import CompileError
from accfort.expand.cuda import allocation, arguments, assignments, calls, suitability
from accfort.expand.cuda.additions import Additions
from accfort.expand.cuda.reads import Reads
from accfort.expand.cuda.steps import Steps
from accfort.expand.editor import Editor
from accfort.expand.operands import data_path, lookup, operand_of
from accfort.expand.splicing import spliced
from accfort.fortran.cuda import data
from accfort.fortran.semantics.symbols import Procedure
from accfort.fortran.source.patterns import Pattern, implied_do, split
from accfort.fortran.source.statement_kinds import Kind, classify, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.statements.host_places import MASKED, Place
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.expression_parser import parse_expression

_LAUNCH = Pattern("(?P<kernel>[^<]*)<<<(?P<configuration>.*)>>> {arguments}?")
_KEYWORD = Pattern("(?:<keyword> =>?(?!=))? @value")
# The parts that are evaluated once, before anything else of the statement or its construct.
_EVALUATED_FIRST = {
    Kind.SELECT_CASE: "selector",
    Kind.COMPUTED_GOTO: "selector",
    Kind.ARITHMETIC_IF: "value",
    Kind.STOP: "code",
}
_BARRED = {
    Kind.ELSE_IF: ("in an 'else if'", "condition"),
    Kind.WHERE: ("in a 'where'", "condition"),
    Kind.ELSE_WHERE: ("in a 'where'", "condition"),
    Kind.WHERE_STATEMENT: ("in a 'where'", "condition"),
    Kind.FORALL: ("in a 'forall'", "header"),
    Kind.FORALL_STATEMENT: ("in a 'forall'", "header"),
    Kind.DO_CONCURRENT: ("in a 'do concurrent'", "header"),
}
_ASSOCIATIONS = {
    Kind.ASSOCIATE: "names",
    Kind.SELECT_TYPE: "selector",
    Kind.SELECT_RANK: "selector",
}


def expand(place: Place, additions: Additions, editor: Editor, first: Iterable[str]) -> None:
    """`first` are statements that must run before it."""
    statement = place.statement
    reads = calls.reads_for(Steps(place, additions))
    masks = [MASKED[outer.kind] for outer in place.around if outer.kind in MASKED]
    reads.barred = f"in a '{masks[-1]}'" if masks else None
    steps = reads.steps
    if place.kind is Kind.DO_WHILE:
        _expand_while(reads, editor, first)
        return
    steps.add(*first)
    text = Statement(reads).rewritten(place.kind, statement.text)
    if not steps.lines:
        if text and _compact(text) != _compact(statement.text.string):
            editor.replace(statement.index, text, statement.label)
        return
    if place.ends_loop or (steps.pending and place.last != statement.index):
        raise CompileError(
            statement.text.location,
            "this statement moves device data, so it cannot open or end a construct as well; "
            "split it in two",
        )
    closing = [line for lines in reversed(steps.pending) for line in lines]
    steps.add(*closing)  # so that the block knows the intrinsics that they call
    lines = steps.opening()
    count = len(lines) - len(closing)
    editor.insert_before(statement.index, lines[:count], statement.label)
    editor.replace(statement.index, text or "continue", None)
    additions.enclosed.update(range(statement.index, place.last + 1))
    additions.closings.append((place.last, [*lines[count:], "end block"]))


def _expand_while(reads: Reads, editor: Editor, first: Iterable[str]) -> None:
    """A condition that needs steps moves into the loop."""
    steps, statement = reads.steps, reads.place.statement
    condition = parts_of(Kind.DO_WHILE, statement.text).get("condition")
    if condition is None:
        return
    steps.add(*first)
    value = Statement(reads).condition(condition)
    heading = spliced(statement.text, [(condition, ".true." if steps.lines else value)])
    if _compact(heading) != _compact(statement.text.string):
        editor.replace(statement.index, heading, statement.label)
    if steps.lines:
        steps.add(f"if (.not. ({value})) exit")
        editor.insert_after(statement.index, [*steps.opening(), "end block"])


def _compact(text: str) -> str:
    return "".join(text.lower().split())


class Statement:
    def __init__(self, reads: Reads) -> None:
        self.reads = reads
        self.steps = reads.steps

    def rewritten(self, kind: Kind, text: Text) -> str | None:
        """None if the steps do all of it."""
        reads = self.reads
        if kind in (Kind.UNKNOWN, Kind.HOST_ACTION, Kind.PRINT, Kind.WRITE):
            return self.action(kind, text)
        parts = parts_of(kind, text)
        if kind is Kind.ASSIGNMENT:
            target, value = parse_expression(parts["target"]), parse_expression(parts["value"])
            if parts.get("arrow"):
                return assignments.pointer_assignment(reads, target, value)
            return assignments.assignment(reads, target, value)
        if kind is Kind.CALL:
            return f"call {self.call(parts['call'])}"
        if kind is Kind.IF:
            return spliced(text, [(parts["condition"], self.condition(parts["condition"]))])
        if kind is Kind.IF_STATEMENT:
            return self.guarded(self.condition(parts["condition"]), parts["action"])
        if kind is Kind.DO:
            index, _, _ = parts["control"].string.partition("=")
            with reads.barring("as the variable of a loop"):
                reads.text(parts["control"].part(0, len(index)))
            return spliced(text, self.listed(parts["control"].part(len(index) + 1)))
        if kind in _EVALUATED_FIRST:
            return spliced(text, self.listed(parts[_EVALUATED_FIRST[kind]]))
        if kind in _ASSOCIATIONS:
            return spliced(text, self.selectors(parts[_ASSOCIATIONS[kind]]))
        if kind is Kind.NULLIFY:
            return spliced(text, self.selectors(parts["pointers"]))
        if kind in _BARRED:
            where, group = _BARRED[kind]
            with reads.barring(where):
                pieces = self.listed(split(parts[group], "::")[-1]) if parts[group].string else []
                if kind in (Kind.WHERE_STATEMENT, Kind.FORALL_STATEMENT):
                    action = parts["action"]
                    pieces.append((action, self.rewritten(classify(action), action) or ""))
            return spliced(text, pieces)
        return text.string

    def condition(self, text: Text) -> str:
        steps, value = self.steps, self.reads.text(text)
        if not steps.pending:
            return value
        result = steps.variable("logical")
        steps.finish(f"{result} = {value}")
        return result

    def guarded(self, condition: str, action: Text) -> str | None:
        steps = self.steps
        opening, start = f"if ({condition}) then", len(steps.lines)
        text = self.rewritten(classify(action), action)
        if len(steps.lines) == start:
            return f"if ({condition}) {text}"
        steps.lines.insert(start, opening)
        steps.pending.insert(0, ["end if"])
        return text

    def call(self, text: Text) -> str:
        reads = self.reads
        launch = _LAUNCH.match(text)
        if launch is None:
            return calls.rewrite(reads, parse_expression(text), is_function=False)
        pieces = self.listed(launch["configuration"])
        kernel, given = lookup(reads.scope, launch.word("kernel")), split(launch["arguments"])
        items = [_item(item) for item in given]
        dummies: Sequence[suitability.Dummy] = [None] * len(items)
        if isinstance(kernel, Procedure):
            dummies = arguments.dummies_for(kernel, items, None)
        for item, dummy in zip(items, dummies, strict=True):
            pieces.append((item.value.text, arguments.for_kernel(reads, item.value, dummy)))
        return spliced(text, pieces)

    def listed(self, text: Text) -> list[tuple[Text, str]]:
        """Expressions that are read, which may have keywords, be ranges, or be implied dos."""
        pieces = []
        for item in split(text):
            value = _after_keyword(item)
            if loop := implied_do(value):
                inner = [piece for part in loop[0] for piece in self.listed(part)]
                pieces += inner + self.listed(loop[1])
            else:
                parts = (part for part in split(value, ":") if part.string not in ("", "*"))
                pieces += [(part, self.reads.text(part)) for part in parts]
        return pieces

    def selectors(self, text: Text) -> list[tuple[Text, str]]:
        """Variables that are only referred to, and expressions that are read."""
        reads, pieces = self.reads, []
        for item in split(text):
            node = parse_expression(_after_keyword(item))
            if reads.memory(node):
                self.check_typed(node)
            pieces.append((node.text, reads.reference(node)))
        return pieces

    def check_typed(self, node: nodes.Node) -> None:
        """A name for device data that could not be typed would pass for host data."""
        operand = operand_of(node, node.text.string, self.reads.place)
        if operand.is_on_device and operand.has_vector:
            with self.reads.barring("with a vector subscript"):
                self.reads.check_allowed(node.text)

    def action(self, kind: Kind, text: Text) -> str | None:
        reads = self.reads
        if kind is Kind.UNKNOWN:
            self.check_unnamed(text)
            return text.string
        parts = parts_of(kind, text)
        keyword = parts.word("keyword") if kind is Kind.HOST_ACTION else ""
        if keyword == "allocate":
            return allocation.allocate(reads, parts["control"])
        if keyword == "deallocate":
            return spliced(text, self.selectors(parts["control"]))
        if kind is Kind.PRINT:
            lists = [parts["format"], parts["items"]]
        elif control := parts.get("control"):
            rest = text.part(control.offset - text.offset + len(control.string)).string
            lists = [control, text.part(len(text.string) - len(rest.lstrip(")").lstrip(" ,")))]
        else:
            lists = [text.part(len(parts["keyword"].string))]
        with reads.barring("in input or output"):
            return spliced(text, [piece for part in lists for piece in self.listed(part)])

    def check_unnamed(self, text: Text) -> None:
        for name in re.finditer(r"[a-z][\w$]*", text.string, re.I):
            node = nodes.Name(text.part(*name.span()), name[0].lower())
            path = data_path(node, self.reads.scope)
            if data.memory_along(path) in data.ON_DEVICE:
                raise CompileError(
                    node.text.location, f"cannot tell what this statement does with '{name[0]}'"
                )


def _after_keyword(item: Text) -> Text:
    parts = _KEYWORD.match(item)
    return parts["value"] if parts else item


def _item(text: Text) -> nodes.Item:
    parts = _KEYWORD.match(text)
    return nodes.Item(
        (parts and parts.word("keyword")) or None, parse_expression(_after_keyword(text))
    )
