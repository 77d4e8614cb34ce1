"""Finds the constructs in host code, and leaves the statements between them as they are.

Host constructs are followed only for their scopes, and to see that regions nest in them.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from accfort.diagnostics import CompileError
from accfort.fortran.cuda import launches
from accfort.fortran.directives.syntax import DirectiveSyntax
from accfort.fortran.directives.table import Governs
from accfort.fortran.names import construct_scopes
from accfort.fortran.names.scopes import LexicalScope
from accfort.fortran.semantics.expressions import ArrayRef, Expr
from accfort.fortran.source import limits
from accfort.fortran.source.lines import SourceStatement
from accfort.fortran.source.statement_kinds import (
    DIVIDERS,
    ENDS,
    LOOPS,
    Kind,
    action_of,
    construct_name,
    parts_of,
    terminal_label,
)
from accfort.fortran.source.text import Text
from accfort.fortran.statements import pointer_calls
from accfort.fortran.statements.branches import check_jumps, leaves
from accfort.fortran.statements.clauses import resolve_directive
from accfort.fortran.statements.cursor import Cursor, unopened
from accfort.fortran.statements.device_code import DeviceParser
from accfort.fortran.statements.scoping_units import ScopingUnit
from accfort.fortran.statements.tree import Construct, HostCode, Statement

_CLOSERS = frozenset(ENDS.values())


@dataclass
class _HostConstruct:
    kind: Kind
    opener: Text
    outer: LexicalScope
    scope: LexicalScope
    terminal: int | None


@dataclass
class _Level:
    """The unit itself, or a `data` or `host_data` construct that is open."""

    syntax: DirectiveSyntax | None
    depth: int  # how many host constructs are open outside it
    pending: int  # the first statement that is not yet in the body
    body: list[Statement] = field(default_factory=list)


class SkeletonBuilder:
    def __init__(self, unit: ScopingUnit) -> None:
        self._unit = unit
        self._statements = unit.file.structure.statements
        self._cursor = Cursor(unit, 0)
        self._open: list[_HostConstruct] = []
        self._levels = [_Level(None, 0, unit.first_executable)]
        self._regions: list[Construct] = []
        self._ignored: set[str] = set()  # directives whose ends are to be ignored too

    @property
    def _scope(self) -> LexicalScope:
        return self._open[-1].scope if self._open else self._unit.scope

    def build(self) -> list[Statement]:
        cursor = self._cursor
        while self._unit.has_directives and not cursor.at_end:
            if syntax := cursor.directive:
                self._directive(syntax)
            else:
                self._host_statement()
        level = self._levels[-1]
        if level.syntax is not None:
            raise cursor.unclosed(level.syntax)
        self._flush(self._unit.end)
        if self._regions:
            check_jumps(self._unit.file.structure, self._unit.actions, self._regions)
        return level.body

    def _flush(self, end: int) -> None:
        level = self._levels[-1]
        if level.pending < end:
            place = self._statements[level.pending].text.location
            level.body.append(HostCode(level.pending, end - 1, location=place))

    def _add(self, construct: Construct) -> None:
        self._flush(construct.first)
        self._levels[-1].body.append(construct)
        self._levels[-1].pending = construct.last + 1

    # ---- Directives

    def _directive(self, syntax: DirectiveSyntax) -> None:
        if syntax.is_end:
            self._end_directive(syntax)
        elif syntax.rule.is_compute:
            self._regions.append(self._device_construct())
        elif syntax.rule.in_device_code:
            self._orphan(syntax)
        else:
            index, place = self._cursor.take().index, syntax.location
            directive = resolve_directive(syntax, self._scope)
            construct = Construct(directive, [], index, index, place, location=place)
            self._add(construct)
            if syntax.rule.governs is Governs.BLOCK:
                self._check_depth(self._statements[index].text)
                self._levels.append(_Level(syntax, len(self._open), index + 1, construct.body))

    def _end_directive(self, end: DirectiveSyntax) -> None:
        cursor, opener = self._cursor, self._levels[-1].syntax
        if end.name in self._ignored:
            cursor.take()
            return
        if opener is None or not any(v.syntax and v.syntax.name == end.name for v in self._levels):
            raise unopened(end)
        if opener.name != end.name:
            raise cursor.unclosed(opener)
        if len(self._open) > self._levels[-1].depth:
            raise CompileError(
                end.location,
                f"'end {end.name}' is inside the construct from line "
                f"{self._open[-1].opener.location.line}, and '{opener.name}' is outside it; "
                "move it after that construct",
            )
        index = cursor.take().index
        self._flush(index)
        self._levels.pop()
        construct = self._levels[-1].body[-1]
        assert isinstance(construct, Construct)
        construct.last, construct.end_location = index, end.location
        self._levels[-1].pending = index + 1
        self._regions.append(construct)

    def _device_construct(self) -> Construct:
        parser = DeviceParser(self._unit, self._cursor.position)
        construct = parser.outermost_construct(self._scope)
        self._cursor.position = parser.cursor.position
        self._add(construct)
        self._end_loops_at(parser.cursor.label)
        return construct

    def _orphan(self, syntax: DirectiveSyntax) -> None:
        """Outside a compute construct, its statements may be meant for the host alone."""
        try:
            self._device_construct()
        except CompileError as error:
            procedure = self._unit.procedure
            if procedure and procedure.routine:
                # This raises the error, unless it was only a branch out of the construct.
                self._unit.body()
            else:
                self._unit.file.report.warn(
                    syntax.location,
                    f"this '{syntax.name}' is outside any compute construct, and is ignored: "
                    f"{error.text}",
                )
            self._ignored.add(syntax.name)
            self._cursor.take()

    # ---- Host statements

    def _host_statement(self) -> None:
        kind, statement = self._cursor.kind, self._cursor.next
        if kind in ENDS:
            self._open_construct(kind, statement)
        elif kind in _CLOSERS or kind in DIVIDERS:
            self._check_nesting(len(self._open) - 1)
            if self._open and kind in _CLOSERS:
                self._open.pop()
            elif self._open and kind in (Kind.TYPE_GUARD, Kind.RANK_GUARD):
                self._enter_guard(kind, statement, self._open[-1])
        elif statement.label is None and (
            directive := pointer_calls.as_directive(kind, statement.text, self._scope)
        ):
            index, place = statement.index, directive.location
            self._add(Construct(directive, [], index, index, place, location=place))
        elif self._scope.dialect.cuda and (
            launch := launches.as_directive(kind, statement.text, self._scope, self._rebound())
        ):
            index, place = statement.index, launch.location
            self._add(Construct(launch, [], index, index, place, location=place))
        elif self._levels[-1].syntax:
            self._check_branch(*action_of(kind, statement.text))
        self._end_loops_at(statement.label)
        self._cursor.take()

    def _rebound(self) -> list[Expr]:
        """What the open `host_data` constructs have at device addresses."""
        holders = (level.body[-1] for level in self._levels[:-1])
        clauses = (c for h in holders if isinstance(h, Construct) for c in h.directive.clauses)
        named = (
            d for c in clauses if c.name == "use_device" for o in c.objects for d in o.designators
        )
        return [d.base if isinstance(d, ArrayRef) else d for d in named]

    def _open_construct(self, kind: Kind, statement: SourceStatement) -> None:
        index, text = statement.index, statement.text
        self._check_depth(text)
        outer = scope = self._scope
        if kind is Kind.BLOCK:
            scope = construct_scopes.block_scope(index, outer)
        elif kind is Kind.ASSOCIATE:
            scope = construct_scopes.associate_scope(index, parts_of(kind, text)["names"], outer)
        elif kind in (Kind.DO_CONCURRENT, Kind.FORALL):
            header = construct_scopes.concurrent_header(parts_of(kind, text)["header"])
            scope = construct_scopes.concurrent_scope(index, header, outer)
        terminal = terminal_label(kind, text) if kind in LOOPS else None
        self._open.append(_HostConstruct(kind, text, outer, scope, terminal))

    def _enter_guard(self, kind: Kind, guard: SourceStatement, select: _HostConstruct) -> None:
        if select.kind is DIVIDERS[kind]:
            selector = parts_of(select.kind, select.opener)["selector"]
            select.scope = construct_scopes.guard_scope(
                guard.index, kind, guard.text, selector, select.outer
            )

    def _end_loops_at(self, label: int | None) -> None:
        while label is not None and self._open and self._open[-1].terminal == label:
            self._check_nesting(len(self._open) - 1)
            self._open.pop()

    def _check_nesting(self, position: int) -> None:
        """A region cannot outlast the branch or loop, at this depth, that it starts in."""
        level = self._levels[-1]
        if level.syntax is not None and position < level.depth:
            raise self._cursor.unclosed(level.syntax)

    def _check_branch(self, kind: Kind, text: Text) -> None:
        level = self._levels[-1]
        assert level.syntax is not None
        if kind in (Kind.EXIT, Kind.CYCLE):
            name = parts_of(kind, text).word("name")
            if any(
                construct_name(inner.opener) == name if name else inner.kind in LOOPS
                for inner in self._open[level.depth :]
            ):
                return
        if kind is Kind.RETURN and all(
            v.syntax and v.syntax.name == "data" for v in self._levels[1:]
        ):
            self._return_from_data(text, level.syntax)
        elif kind in (Kind.EXIT, Kind.CYCLE, Kind.RETURN):
            raise leaves(text, level.syntax)

    def _return_from_data(self, text: Text, innermost: DirectiveSyntax) -> None:
        if not self._scope.dialect.permissive:
            raise leaves(text, innermost)
        self._unit.file.report.warn(
            text.location,
            "this 'return' ends the 'data' construct, which other compilers may refuse; "
            "put 'end data' before it",
        )
        for level in self._levels[:-1]:
            construct = level.body[-1]
            assert isinstance(construct, Construct)
            construct.returns.append(self._cursor.next.index)

    def _check_depth(self, opener: Text) -> None:
        limits.check_construct_depth(len(self._open) + len(self._levels), opener.location)
