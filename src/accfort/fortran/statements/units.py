"""A program unit or procedure that has a body in this file."""

from __future__ import annotations

from functools import cached_property

from accfort.diagnostics import CompileError
from accfort.fortran.directives.table import MODULE_DECLARE_CLAUSES
from accfort.fortran.semantics.designators import root
from accfort.fortran.semantics.expressions import VariableRef
from accfort.fortran.source.limits import bounded_recursion
from accfort.fortran.statements.clauses import resolve_directive
from accfort.fortran.statements.device_code import DeviceParser
from accfort.fortran.statements.scoping_units import ScopingUnit
from accfort.fortran.statements.skeleton import SkeletonBuilder
from accfort.fortran.statements.tree import Construct, Directive, Statement


class Unit(ScopingUnit):
    """Its statements are parsed when they are first asked for."""

    @cached_property
    def declares(self) -> list[Construct]:
        found = []
        for index, syntax in self.node.specification.directives.items():
            if syntax.name == "declare":
                if index > self.first_executable:
                    raise CompileError(
                        syntax.location,
                        "'declare' cannot follow an executable statement; "
                        "move it up, or use 'enter data'",
                    )
                with bounded_recursion(syntax.location):
                    directive = resolve_directive(syntax, self.scope)
                if self.scope.module is not None:
                    self._check_module_declare(directive)
                place = syntax.location
                found.append(Construct(directive, [], index, index, place, location=place))
        return found

    def _check_module_declare(self, directive: Directive) -> None:
        for clause in directive.clauses:
            if clause.name not in MODULE_DECLARE_CLAUSES:
                raise CompileError(
                    clause.location,
                    f"'{clause.name}' is not allowed on 'declare' in a module; "
                    f"use one of {', '.join(MODULE_DECLARE_CLAUSES)}",
                )
            for item in clause.objects:
                owner = root(item.designators[0]) if item.designators else None
                if isinstance(owner, VariableRef) and owner.variable.scope is not self.scope:
                    raise CompileError(
                        item.text.location,
                        f"'{item.text}' belongs to another module; "
                        f"move this directive to '{owner.variable.module}'",
                    )

    def skeleton(self) -> list[Statement]:
        """The executable part as constructs, and the host code between them."""
        return self._skeleton

    def body(self) -> list[Statement]:
        return self._body

    @cached_property
    def _skeleton(self) -> list[Statement]:
        with bounded_recursion(self.location):
            return SkeletonBuilder(self).build()

    @cached_property
    def _body(self) -> list[Statement]:
        with bounded_recursion(self.location):
            return DeviceParser(self, 0).procedure_body()
