"""What is known of a program unit or procedure before its statements are parsed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Self

from accfort.diagnostics import Location
from accfort.fortran.cuda import procedures
from accfort.fortran.names.file_context import FileContext
from accfort.fortran.names.procedures import is_pure
from accfort.fortran.names.scopes import DeclaringScope, LexicalScope
from accfort.fortran.semantics.symbols import Procedure
from accfort.fortran.source.statement_kinds import Kind, action_of
from accfort.fortran.statements import pointer_calls
from accfort.fortran.statements.tree import Statement
from accfort.fortran.syntax.headings import SEPARATE
from accfort.fortran.syntax.structure import Subprogram


class ScopingUnit(ABC):
    """Numbers are indices of the source's statements."""

    def __init__(self, file: FileContext, node: Subprogram, host: Self | None) -> None:
        self.file = file
        self.node = node
        self.host: Self | None = host
        self.outermost: Self = host.outermost if host else self
        self.name = node.heading.name
        self.end = node.end  # its `contains` or `end`
        self.directive_statements = node.directives
        self.scope: DeclaringScope = DeclaringScope(
            self, host.scope if host else None, node.specification, node
        )
        self._construct_scopes: dict[int, LexicalScope] = {}
        file.scopes[node] = self.scope

    def __repr__(self) -> str:
        return f"<{self.node.heading.kind} {self.name}>"

    @property
    def kind(self) -> str:
        if self.node.heading.kind == SEPARATE and self.procedure:
            return "function" if self.procedure.interface.result else "subroutine"
        return self.node.heading.kind

    @property
    def location(self) -> Location:
        return self.node.heading.text.location

    @property
    def procedure(self) -> Procedure | None:
        return self.scope.defined_procedure

    @property
    def is_pure(self) -> bool:
        if self.node.heading.kind == SEPARATE and self.procedure:
            return self.procedure.interface.pure
        return is_pure(self.node.heading.prefixes)

    @property
    def cuda(self) -> str | None:
        """Its CUDA Fortran attribute, which an internal procedure has from its host."""
        if not self.file.dialect.cuda:
            return None
        heading = self.node.heading
        of_interface = self.procedure.cuda if heading.kind == SEPARATE and self.procedure else None
        return (
            of_interface or procedures.kind_of(heading) or (self.host.cuda if self.host else None)
        )

    @property
    def is_device_code(self) -> bool:
        has_routine = any(
            d.name == "routine" and not d.find("routine")
            for d in self.node.specification.directives.values()
        )
        return self.cuda is not None or has_routine

    @property
    def has_entry(self) -> bool:
        return any(kind is Kind.ENTRY for kind, _ in self.node.specification.statements)

    @cached_property
    def has_directives(self) -> bool:
        """Whether its own statements hold an executable directive or a `declare`."""
        directives, statements = self.file.structure.directives, self.file.structure.statements
        if self.file.dialect.cuda:  # any call may be a launch, or lack its chevrons
            return self.cuda not in ("global", "device")
        return any(d.name == "declare" for d in self.node.specification.directives.values()) or any(
            index in directives or pointer_calls.NAME.search(statements[index].text.string)
            for index in self.node.actions
        )

    @cached_property
    def actions(self) -> list[int]:
        """Its executable statements and directives."""
        return self.node.actions[self.scope.count_statement_functions() :]

    @property
    def first_executable(self) -> int:
        return self.actions[0] if self.actions else self.end

    def first_executables(self) -> dict[LexicalScope, int]:
        """Of its own scope, and of each `block` that has been read."""
        return {self.scope: self.first_executable} | {
            scope: next(action for action in self.actions if action > index)
            for index, scope in self._construct_scopes.items()
            if index in self.node.blocks
        }

    @cached_property
    def returns(self) -> list[int]:
        kinds, statements = self.file.structure.kinds, self.file.structure.statements
        return [
            index
            for index in self.node.actions
            if action_of(kinds[index], statements[index].text)[0] is Kind.RETURN
        ]

    @abstractmethod
    def body(self) -> list[Statement]:
        """The whole executable part, typed."""

    def construct_scope(self, index: int, make: Callable[[], LexicalScope]) -> LexicalScope:
        """The skeleton and the body share the scope that a statement opens, and its variables."""
        if index not in self._construct_scopes:
            self._construct_scopes[index] = make()
        return self._construct_scopes[index]
