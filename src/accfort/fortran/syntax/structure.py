"""Sorts a file's statements into nested units, and into specifications and actions.

Only the kind of each statement is found out here. What it declares is read on demand.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from accfort.diagnostics import CompileError, Report
from accfort.fortran.cuda import kernel_loops
from accfort.fortran.directives.syntax import DirectiveSyntax, parse_directive
from accfort.fortran.directives.table import Governs
from accfort.fortran.source import limits
from accfort.fortran.source.lines import SourceStatement
from accfort.fortran.source.statement_kinds import Kind, classify
from accfort.fortran.source.text import Text
from accfort.fortran.syntax.headings import (
    Heading,
    contained_heading,
    procedure_heading,
    program_unit_heading,
)

Classified = tuple[Kind, Text]

_SPECIFICATIONS = frozenset(
    {
        Kind.USE,
        Kind.IMPORT,
        Kind.IMPLICIT,
        Kind.DECLARATION,
        Kind.PROCEDURE,
        Kind.GENERIC,
        Kind.ATTRIBUTE,
        Kind.CRAY_POINTER,
        Kind.PARAMETER,
        Kind.COMMON,
        Kind.EQUIVALENCE,
        Kind.ENUM,
        Kind.ENUMERATOR,
        Kind.END_ENUM,
        Kind.TYPE,
        Kind.INTERFACE,
    }
)
_ANYWHERE = frozenset({Kind.DATA, Kind.NAMELIST, Kind.ENTRY})  # also among the actions
_ENDS = (Kind.END, Kind.END_BLOCK)  # `end block data` reads as the end of a block


@dataclass(eq=False)
class TypeDefinition:
    heading: Text
    components: list[Classified] = field(default_factory=list)
    bindings: list[Classified] = field(default_factory=list)


@dataclass(eq=False)
class InterfaceBlock:
    heading: Text
    bodies: list[Subprogram] = field(default_factory=list)
    procedure_statements: list[Text] = field(default_factory=list)


@dataclass(eq=False)
class Specification:
    """The specification part of a unit, an interface body or a `block` construct."""

    statements: list[Classified] = field(default_factory=list)
    types: list[TypeDefinition] = field(default_factory=list)
    interfaces: list[InterfaceBlock] = field(default_factory=list)
    directives: dict[int, DirectiveSyntax] = field(default_factory=dict)  # `routine`, `declare`

    def interface_bodies(self) -> Iterator[Subprogram]:
        return (body for block in self.interfaces for body in block.bodies)


@dataclass(eq=False)
class Subprogram:
    """A program unit, a procedure or an interface body. Numbers are statement indices."""

    heading: Heading
    first: int
    end: int = 0  # its `contains` or `end`
    is_interface_body: bool = False
    specification: Specification = field(default_factory=Specification)
    # Statement functions are still at the front: only names tell them from assignments.
    actions: list[int] = field(default_factory=list)
    blocks: dict[int, Specification] = field(default_factory=dict)
    formats: dict[int, Text] = field(default_factory=dict)  # by label
    directives: list[int] = field(default_factory=list)  # with those of its interface bodies
    contained: list[Subprogram] = field(default_factory=list)


class Structure:
    def __init__(self, statements: list[SourceStatement], report: Report) -> None:
        self.statements = statements
        self.kinds = [Kind.DIRECTIVE if s.is_directive else classify(s.text) for s in statements]
        self.directives = {
            s.index: kernel_loops.parse(s.text) or parse_directive(s.text)
            for s in statements
            if s.is_directive
        }
        self.units: list[Subprogram] = []
        self._report = report
        self._position = 0
        while self._position < len(statements):
            self._program_unit()

    def _program_unit(self) -> None:
        start = self._position
        leading = self._leading_directives()
        if self._position == len(self.statements):
            raise self._misplaced(start)
        heading = program_unit_heading(self.statements[self._position].text)
        if heading is None:
            self._position = start
            unnamed = Heading("program", "main", self.statements[start].text)
            self.units.append(self._subprogram(Subprogram(unnamed, start), 0))
        else:
            self.units.append(self._headed(heading, leading, 0))

    def _leading_directives(self) -> range:
        start = self._position
        while self._position in self.directives:
            self._position += 1
        return range(start, self._position)

    def _headed(
        self, heading: Heading, leading: range, depth: int, *, is_interface_body: bool = False
    ) -> Subprogram:
        if depth > limits.UNIT_DEPTH:
            raise CompileError(
                heading.text.location, f"procedures are nested more than {limits.UNIT_DEPTH} deep"
            )
        node = Subprogram(heading, self._position, is_interface_body=is_interface_body)
        for index in leading:
            directive = self.directives[index]
            if directive.name != "routine" or not heading.is_procedure:
                raise self._misplaced(index)
            # This is where C has it, and what it means is plain.
            self._report.warn(
                directive.location,
                f"'routine' belongs after the {heading.kind} statement; "
                f"it is read as if it stood in '{heading.name}'",
            )
            node.specification.directives[index] = directive
            node.directives.append(index)
        self._position += 1
        return self._subprogram(node, depth)

    def _subprogram(self, node: Subprogram, depth: int) -> Subprogram:
        self._unit_statements(node, depth)
        if self.kinds[node.end] is Kind.CONTAINS:
            self._contained_procedures(node, depth)
        for index in node.actions:
            if index in self.directives and not _can_execute(node):
                raise self._misplaced(index)
        return node

    def _unit_statements(self, node: Subprogram, depth: int) -> None:
        parts = [node.specification]
        while True:
            statement = self._take(node.heading.text, node.heading.kind)
            kind, index = self.kinds[statement.index], statement.index
            if kind is Kind.DIRECTIVE:
                self._directive(node, parts[-1], index)
            elif kind in _SPECIFICATIONS:
                if len(parts) == 1 and node.actions:
                    self._reopen_specification(node)
                self._specification(node, parts[-1], statement, depth)
            elif kind in _ANYWHERE:
                parts[-1].statements.append((kind, statement.text))
            elif kind is Kind.FORMAT and statement.label is not None:
                node.formats[statement.label] = statement.text
            elif kind is Kind.END_BLOCK and len(parts) > 1:
                parts.pop()
                node.actions.append(index)
            elif kind in (Kind.END, Kind.CONTAINS) or (
                kind is Kind.END_BLOCK and node.heading.kind == "block data"
            ):
                node.end = index
                return
            else:
                node.actions.append(index)
                if kind is Kind.BLOCK:
                    parts.append(node.blocks.setdefault(index, Specification()))

    def _directive(self, node: Subprogram, part: Specification, index: int) -> None:
        directive = self.directives[index]
        node.directives.append(index)
        if directive.rule.governs is not Governs.SCOPE:
            node.actions.append(index)
        elif directive.name == "declare" and part is not node.specification:
            raise CompileError(
                directive.location,
                "'declare' is not supported in a block construct; use a 'data' construct",
            )
        else:
            part.directives[index] = directive

    def _reopen_specification(self, node: Subprogram) -> None:
        """A declaration shows that nothing before it was an action."""
        for index in node.actions:
            if directive := self.directives.get(index):
                raise CompileError(
                    directive.location,
                    f"'{directive.name}' is executable; move it below the declarations",
                )
        node.actions = [i for i in node.actions if self.kinds[i] is not Kind.UNKNOWN]

    def _specification(
        self, node: Subprogram, part: Specification, statement: SourceStatement, depth: int
    ) -> None:
        kind = self.kinds[statement.index]
        if kind is Kind.TYPE:
            part.types.append(self._type_definition(statement.text))
        elif kind is Kind.INTERFACE:
            part.interfaces.append(self._interface_block(node, part, statement.text, depth))
        else:
            part.statements.append((kind, statement.text))

    def _type_definition(self, heading: Text) -> TypeDefinition:
        definition = TypeDefinition(heading)
        members = definition.components
        while True:
            statement = self._take(heading, "type")
            kind = self.kinds[statement.index]
            if kind is Kind.END_TYPE:
                return definition
            if kind is Kind.DIRECTIVE:
                raise CompileError(
                    statement.text.location,
                    "a directive cannot stand in a type definition; move it below 'end type'",
                )
            if kind is Kind.CONTAINS:
                members = definition.bindings
            else:
                members.append((kind, statement.text))

    def _interface_block(
        self, node: Subprogram, part: Specification, heading: Text, depth: int
    ) -> InterfaceBlock:
        block = InterfaceBlock(heading)
        while True:
            leading = self._named_routines(node, part)
            text = self._peek(heading, "interface").text
            kind = self.kinds[self._position]
            if kind is not Kind.PROCEDURE and (found := procedure_heading(text)):
                body = self._headed(found, leading, depth + 1, is_interface_body=True)
                block.bodies.append(body)
                node.directives += body.directives
                continue
            if leading:
                raise self._misplaced(leading[0])
            self._position += 1
            if kind is Kind.END_INTERFACE:
                return block
            if kind is Kind.PROCEDURE:
                block.procedure_statements.append(text)

    def _contained_procedures(self, node: Subprogram, depth: int) -> None:
        while True:
            leading = self._named_routines(node, node.specification)
            text = self._peek(node.heading.text, node.heading.kind).text
            if found := contained_heading(text):
                node.contained.append(self._headed(found, leading, depth + 1))
                continue
            if leading:
                raise self._misplaced(leading[0])
            self._position += 1
            if self.kinds[self._position - 1] in _ENDS:
                return
            raise CompileError(
                text.location,
                f"expected a procedure or the end of '{node.heading.name}' after 'contains'",
            )

    def _named_routines(self, node: Subprogram, part: Specification) -> range:
        """Between procedures, `routine(name)` is the host's. Returns the directives after those."""
        while (found := self.directives.get(self._position)) and found.find("routine"):
            self._directive(node, part, self._position)
            self._position += 1
        return self._leading_directives()

    def _peek(self, opener: Text, what: str) -> SourceStatement:
        if self._position == len(self.statements):
            raise CompileError(opener.location, f"this {what} has no end statement; add one")
        return self.statements[self._position]

    def _take(self, opener: Text, what: str) -> SourceStatement:
        statement = self._peek(opener, what)
        self._position += 1
        return statement

    def _misplaced(self, index: int) -> CompileError:
        directive = self.directives[index]
        is_executable = directive.rule.governs is not Governs.SCOPE
        where = "executable statements" if is_executable else "declarations"
        return CompileError(
            directive.location,
            f"'{directive.name}' cannot stand here; move it among the {where} of a procedure",
        )


def _can_execute(node: Subprogram) -> bool:
    heading = node.heading
    return not node.is_interface_body and (heading.is_procedure or heading.kind == "program")
