"""Parses device code: Fortran's constructs and branches, and the directives among them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from accfort.diagnostics import CompileError, Location
from accfort.fortran.cuda.kernel_loops import KERNEL_DO
from accfort.fortran.directives.syntax import DirectiveSyntax
from accfort.fortran.directives.table import Governs
from accfort.fortran.names.analysis import analyze
from accfort.fortran.names.construct_scopes import associate_scope, block_scope
from accfort.fortran.names.scopes import LexicalScope
from accfort.fortran.semantics.operands import integer_scalar, scalar_of
from accfort.fortran.semantics.symbols import Category, Variable
from accfort.fortran.source import limits
from accfort.fortran.source.lines import SourceStatement
from accfort.fortran.source.patterns import leading_name, split
from accfort.fortran.source.statement_kinds import (
    DIVIDERS,
    ENDS,
    LOOPS,
    Kind,
    classify,
    construct_name,
    parts_of,
    syntax_error,
    terminal_label,
)
from accfort.fortran.source.text import Text
from accfort.fortran.statements import tree
from accfort.fortran.statements.actions import ACTIONS, do_control, host_only
from accfort.fortran.statements.branches import JUMPS, jump_labels, leaves
from accfort.fortran.statements.clauses import resolve_directive
from accfort.fortran.statements.construct_headers import (
    apply_locality,
    case_ranges,
    check_masked,
    concurrent_controls,
    condition,
    mask,
)
from accfort.fortran.statements.cursor import Cursor, unopened
from accfort.fortran.statements.scoping_units import ScopingUnit

Body = list[tree.Statement]

_STOPS = frozenset({Kind.END, *ENDS.values(), *DIVIDERS})
_OPENMP_ATOMIC = re.compile(r"atomic(?:.*?(read|write|capture))?")
_OPENMP_ORDERING = re.compile(r"critical|ordered|scan")
_LOOP_STATEMENTS = (tree.Do, tree.DoWhile, tree.DoConcurrent)


class DeviceParser:
    def __init__(self, unit: ScopingUnit, position: int) -> None:
        self.cursor = Cursor(unit, position)
        self._unit = unit
        self._open: list[tuple[str | None, tree.Statement]] = []  # what `exit` may name
        self._region: DirectiveSyntax | None = None
        self._labels: set[int] = set()
        self._jumps: list[tuple[int, Text]] = []

    def procedure_body(self) -> Body:
        body = self._statements(self._unit.scope)
        if directive := self.cursor.directive:
            raise unopened(directive)
        if not self.cursor.at_end:
            text = self.cursor.next.text
            raise CompileError(text.location, f"'{text}' belongs to no open construct; remove it")
        body += self._label(self.cursor.next)
        self._check_jumps()
        return body

    def outermost_construct(self, scope: LexicalScope) -> tree.Construct:
        """The compute construct, or other directive of device code, at the cursor."""
        syntax = self.cursor.directive
        assert syntax is not None
        self._region = syntax if syntax.rule.is_compute else None
        if scope.dialect.cuda:
            scope = scope.as_region()
        elif syntax.rule is KERNEL_DO:
            raise CompileError(syntax.location, "'kernel do' is CUDA Fortran; write 'kernels loop'")
        construct = self._construct(syntax, scope)[-1]
        assert isinstance(construct, tree.Construct)
        self._check_jumps()
        return construct

    def _check_jumps(self) -> None:
        for label, text in self._jumps:
            if label not in self._labels and self._region:
                raise leaves(text, self._region)
            if label not in self._labels:
                raise CompileError(text.location, f"no statement here has the label {label}")

    def _statements(self, scope: LexicalScope, terminal: int | None = None) -> Body:
        """Up to a statement that ends or divides a construct, or through the terminal one."""
        body: Body = []
        cursor = self.cursor
        while cursor.kind not in _STOPS:
            if atomic := self._openmp_atomic(scope):
                body += atomic
            elif (syntax := cursor.directive) is None:
                body += self._label(cursor.next) + self._statement(scope)
            elif syntax.is_end:
                break
            elif cursor.next.is_implied:
                cursor.take()
            else:
                self._check_allowed(syntax)
                body += self._construct(syntax, scope)
            if terminal is not None and cursor.label == terminal:
                break
        return body

    def _label(self, statement: SourceStatement) -> Body:
        if statement.label is None:
            return []
        self._labels.add(statement.label)
        return [tree.Label(statement.label, location=statement.text.location)]

    def _statement(self, scope: LexicalScope) -> Body:
        kind, statement = self.cursor.kind, self.cursor.take()
        if kind in _CONSTRUCTS:
            return _CONSTRUCTS[kind](self, kind, statement, scope)
        return self._action(kind, statement.text, scope)

    @contextmanager
    def _inside(self, opener: Text, construct: tree.Statement) -> Iterator[None]:
        limits.check_construct_depth(len(self._open) + 1, opener.location)
        self._open.append((construct_name(opener), construct))
        yield
        self._open.pop()

    def _end(self, kind: Kind, opener: Text) -> Body:
        """Takes the construct's end statement, and returns its label."""
        cursor = self.cursor
        if cursor.kind is ENDS[kind]:
            return self._label(cursor.take())
        if cursor.directive and not (self._region and cursor.directive.rule.is_compute):
            raise unopened(cursor.directive)
        end = ENDS[kind].name.lower().replace("_", " ")
        raise CompileError(
            cursor.next.text.location,
            f"the construct from line {opener.location.line} is still open; put its '{end}' first",
        )

    # ---- Directives

    def _check_allowed(self, syntax: DirectiveSyntax) -> None:
        if syntax.rule.in_device_code:
            return
        if self._region is None:
            # All that a routine can reach is present, so only a modifier would do anything.
            modifiers = {modifier for clause in syntax.clauses for modifier in clause.modifiers}
            if syntax.name == "data" and modifiers <= {"readonly"}:
                return
            raise CompileError(
                syntax.location,
                f"'{syntax.name}' cannot be used in '{self._unit.name}', which runs on the "
                "device; move it to the host code that calls it",
            )
        is_combined = syntax.name.endswith(" loop")
        raise CompileError(
            syntax.location,
            f"'{syntax.name}' cannot be used inside the '{self._region.name}' construct; "
            + ("write 'loop' alone, or " if is_combined else "")
            + f"end the '{self._region.name}' construct before it",
            [(self._region.location, "the construct starts here")],
        )

    def _construct(self, syntax: DirectiveSyntax, scope: LexicalScope) -> Body:
        """The construct, after the label of the statement that it governs."""
        cursor = self.cursor
        first = cursor.take().index
        directive = resolve_directive(syntax, scope)
        body: Body = []
        labels: Body = []
        match syntax.rule.governs:
            case Governs.BLOCK:
                body = self._statements(scope)
                if not cursor.take_end(syntax.name):
                    raise self._not_closed(syntax)
            case Governs.LOOP:
                if cursor.kind not in LOOPS:
                    raise _must_precede(syntax.name, syntax.location, "a 'do' loop")
                labels, body = self._label(cursor.next), self._statement(scope)
                for part in reversed(syntax.name.split()):
                    cursor.take_end(part)
            case Governs.ASSIGNMENT:
                is_capture = syntax.find("capture") is not None
                labels, body = self._atomic_body(syntax.location, scope, is_capture=is_capture)
                cursor.take_end(syntax.name)
        last = cursor.previous
        place = last.text.location
        return [
            *labels,
            tree.Construct(directive, body, first, last.index, place, location=syntax.location),
        ]

    def _not_closed(self, syntax: DirectiveSyntax) -> CompileError:
        found = self.cursor.directive
        if found and found.rule.in_device_code:
            return unopened(found)
        return self.cursor.unclosed(syntax)

    def _openmp_atomic(self, scope: LexicalScope) -> Body:
        """OpenMP's `atomic` is read as OpenACC's. What else orders threads cannot be honoured."""
        cursor, kind = self.cursor, None
        first = cursor.next
        for text, place in first.openmp:
            if found := _OPENMP_ATOMIC.match(text):
                kind, location = found[1] or "update", place
            if found := _OPENMP_ORDERING.match(text):
                self._refuse_openmp(found[0], place)
        if kind is None or first.is_directive:
            return []
        directive = tree.Directive("atomic", location, [tree.Clause(kind, location)], scope)
        labels, body = self._atomic_body(location, scope, is_capture=kind == "capture")
        last = cursor.previous
        span = first.index, last.index, last.text.location
        return [*labels, tree.Construct(directive, body, *span, location=location)]

    def _refuse_openmp(self, name: str, place: Location) -> None:
        remedy = "use 'atomic' or a reduction, or put it under '#ifndef _OPENACC'"
        if self._region is None:  # the procedure's host version has a use for it
            text = f"OpenMP's '{name}' has no effect in the device version of '{self._unit.name}'"
            self._unit.file.report.warn(place, f"{text}; {remedy}")
        elif not self._region.name.startswith("serial"):
            raise CompileError(
                place, f"OpenMP's '{name}' is not supported in device code; {remedy}"
            )

    def _atomic_body(
        self, place: Location, scope: LexicalScope, *, is_capture: bool
    ) -> tuple[Body, Body]:
        count = 2 if is_capture else 1
        body: Body = []
        labels: Body = []
        for _ in range(count):
            if self.cursor.kind is Kind.ASSIGNMENT:
                labels += self._label(self.cursor.next)
                body += self._statement(scope)
        if len(body) < count or not all(isinstance(item, tree.Assignment) for item in body):
            raise _must_precede(
                "atomic", place, "two assignments" if count == 2 else "an assignment"
            )
        return labels, body

    # ---- Statements that stand alone

    def _action(self, kind: Kind, text: Text, scope: LexicalScope) -> Body:
        place = text.location
        if kind in ACTIONS:
            return ACTIONS[kind](text, scope)
        if kind in JUMPS:
            return [self._jump(kind, text, scope)]
        if kind in (Kind.EXIT, Kind.CYCLE):
            target = self._target(kind, text)
            return [(tree.Exit if kind is Kind.EXIT else tree.Cycle)(target, location=place)]
        if kind is Kind.RETURN:
            if self._region:
                raise leaves(text, self._region)
            if parts_of(kind, text)["alternative"].string:
                raise host_only("alternate return", text)
            return [tree.Return(location=place)]
        if kind in (Kind.IF_STATEMENT, Kind.WHERE_STATEMENT, Kind.FORALL_STATEMENT):
            return [self._guarded(kind, text, scope)]
        if kind in (Kind.SELECT_TYPE, Kind.SELECT_RANK):
            raise host_only(kind.name.lower().replace("_", " "), text)
        raise syntax_error(text)

    def _guarded(self, kind: Kind, text: Text, scope: LexicalScope) -> tree.Statement:
        """The one-line forms of `if`, `where` and `forall`."""
        parts, place = parts_of(kind, text), text.location
        action = parts["action"]
        inner = classify(action)
        if inner is not Kind.ASSIGNMENT and (kind is not Kind.IF_STATEMENT or inner is kind):
            raise syntax_error(action)
        if kind is Kind.FORALL_STATEMENT:
            index = self.cursor.previous.index
            controls, test, scope = concurrent_controls(index, parts["header"], scope)
            return tree.Forall(controls, test, self._action(inner, action, scope), location=place)
        if kind is Kind.WHERE_STATEMENT:
            test = mask(parts["condition"], scope)
            return tree.Where([(test, self._action(inner, action, scope))], location=place)
        test = condition(parts["condition"], scope)
        return tree.If([(test, self._action(inner, action, scope))], location=place)

    def _jump(self, kind: Kind, text: Text, scope: LexicalScope) -> tree.Statement:
        labels, parts, place = jump_labels(kind, text), parts_of(kind, text), text.location
        self._jumps += [(label, text) for label in labels]
        if kind is Kind.GOTO:
            return tree.Goto(labels[0], location=place)
        if kind is Kind.COMPUTED_GOTO:
            selector = integer_scalar(analyze(parts["selector"], scope), "the selector")
            return tree.ComputedGoto(labels, selector, location=place)
        value = analyze(parts["value"], scope)
        scalar_of(value, "the value of an arithmetic 'if'", Category.INTEGER, Category.REAL)
        return tree.ArithmeticIf(value, labels, location=place)

    def _target(self, kind: Kind, text: Text) -> tree.Statement:
        wanted = parts_of(kind, text).word("name")
        for name, construct in reversed(self._open):
            is_loop = isinstance(construct, _LOOP_STATEMENTS)
            if name == wanted and kind is Kind.CYCLE and not is_loop:
                raise CompileError(text.location, f"'{name}' is not a loop; use 'exit'")
            if name == wanted or (is_loop and not wanted):
                return construct
        if self._region:
            raise leaves(text, self._region)
        what = f"a construct named '{wanted}'" if wanted else "a loop"
        raise CompileError(text.location, f"'{text}' is not inside {what}")

    # ---- Constructs

    # do := do [label] [control | while (condition) | concurrent (header) locality]
    def _do(self, kind: Kind, statement: SourceStatement, scope: LexicalScope) -> Body:
        text = statement.text
        parts, place = parts_of(kind, text), text.location
        loop: tree.Do | tree.DoWhile | tree.DoConcurrent
        if kind is Kind.DO:
            loop = tree.Do(do_control(parts["control"], scope), [], location=place)
        elif kind is Kind.DO_WHILE:
            given = parts.get("condition")
            loop = tree.DoWhile(condition(given, scope) if given else None, [], location=place)
        else:
            controls, test, inner = concurrent_controls(statement.index, parts["header"], scope)
            loop = tree.DoConcurrent(controls, test, [], location=place)
            apply_locality(loop, parts["locality"], scope)
            scope = inner
        terminal = terminal_label(kind, text)
        with self._inside(text, loop):
            loop.body = self._statements(scope, terminal)
        if terminal is None or self.cursor.label != terminal:
            loop.body += self._end(kind, text)
        return [loop]

    # if := if (condition) then ... [else if (condition) then ...]... [else ...] end if
    def _if(self, kind: Kind, statement: SourceStatement, scope: LexicalScope) -> Body:
        """`where` has the same form."""
        opener = statement.text
        is_if = kind is Kind.IF
        construct = (tree.If if is_if else tree.Where)([], location=opener.location)
        divider, text = kind, opener
        with self._inside(opener, construct):
            while True:
                given = None if divider is Kind.ELSE else parts_of(divider, text).get("condition")
                test = (condition if is_if else mask)(given, scope) if given else None
                construct.branches.append((test, self._statements(scope)))
                divider = self.cursor.kind
                if test is None or DIVIDERS.get(divider) is not kind:
                    break
                text = self.cursor.take().text
        if not is_if:
            for _, body in construct.branches:
                check_masked(body, "where")
        return [construct, *self._end(kind, opener)]

    # select := select case (selector) [case (range, ...) ... | case default ...]... end select
    def _select(self, kind: Kind, statement: SourceStatement, scope: LexicalScope) -> Body:
        opener = statement.text
        selector = analyze(parts_of(kind, opener)["selector"], scope)
        scalar_of(selector, "a selector", Category.INTEGER, Category.LOGICAL, Category.CHARACTER)
        construct = tree.SelectCase(selector, [], location=opener.location)
        with self._inside(opener, construct):
            while self.cursor.kind is Kind.CASE:
                given = parts_of(Kind.CASE, self.cursor.take().text).get("ranges")
                ranges = case_ranges(given, selector, scope) if given else None
                construct.cases.append(tree.Case(ranges, self._statements(scope)))
        return [construct, *self._end(kind, opener)]

    def _forall(self, kind: Kind, statement: SourceStatement, scope: LexicalScope) -> Body:
        header = parts_of(kind, statement.text)["header"]
        controls, test, scope = concurrent_controls(statement.index, header, scope)
        construct = tree.Forall(controls, test, [], location=statement.text.location)
        self._filled(construct, kind, statement.text, scope)
        check_masked(construct.body, "forall")
        return [construct]

    def _block(self, kind: Kind, statement: SourceStatement, scope: LexicalScope) -> Body:
        scope = block_scope(statement.index, scope)
        construct = tree.Block(scope, [], location=statement.text.location)
        return self._filled(construct, kind, statement.text, scope)

    def _associate(self, kind: Kind, statement: SourceStatement, scope: LexicalScope) -> Body:
        names = parts_of(kind, statement.text)["names"]
        inner = associate_scope(statement.index, names, scope)
        construct = tree.Associate([], [], location=statement.text.location)
        for item in split(names):
            name = inner.lookup(leading_name(item))
            if not (isinstance(name, Variable) and name.scope is inner):
                raise syntax_error(item, "association")
            construct.names.append(name)
        return self._filled(construct, kind, statement.text, inner)

    def _filled(
        self,
        construct: tree.Forall | tree.Block | tree.Associate,
        kind: Kind,
        opener: Text,
        scope: LexicalScope,
    ) -> Body:
        with self._inside(opener, construct):
            construct.body = self._statements(scope) + self._end(kind, opener)
        return [construct]


def _must_precede(name: str, place: Location, what: str) -> CompileError:
    return CompileError(place, f"'{name}' must be followed by {what}; move it, or remove it")


_CONSTRUCTS: dict[Kind, Callable[[DeviceParser, Kind, SourceStatement, LexicalScope], Body]] = {
    **dict.fromkeys(LOOPS, DeviceParser._do),
    Kind.IF: DeviceParser._if,
    Kind.WHERE: DeviceParser._if,
    Kind.SELECT_CASE: DeviceParser._select,
    Kind.FORALL: DeviceParser._forall,
    Kind.BLOCK: DeviceParser._block,
    Kind.ASSOCIATE: DeviceParser._associate,
}
