"""What the scopes of one source file share, and the modules that they can use."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from accfort.diagnostics import Location, Report
from accfort.fortran.cuda.metadata import module_metadata
from accfort.fortran.directives.table import MODULE_DECLARE_CLAUSES
from accfort.fortran.modfile.library import ModuleLibrary
from accfort.fortran.modfile.metadata import Metadata
from accfort.fortran.names.declarations import COMMON_BLOCK
from accfort.fortran.names.routine_marks import Routines
from accfort.fortran.names.scopes import DeclaringScope
from accfort.fortran.names.uses import ModuleView
from accfort.fortran.semantics.symbols import Attribute, Procedure, Symbol
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.syntax.headings import Heading
from accfort.fortran.syntax.structure import Structure, Subprogram


class FileContext:
    def __init__(self, structure: Structure, dialect: Dialect, report: Report) -> None:
        self.structure = structure
        self.dialect = dialect
        self.report = report
        self.routines = Routines()
        self.scopes: dict[Subprogram, DeclaringScope] = {}
        self.modules: dict[str, SourceModule] = {}  # submodules are `ancestor.name`
        self.library = ModuleLibrary(dialect)

    def find_module(
        self, name: str, location: Location, nature: str | None, *, before: int
    ) -> ModuleView:
        """A module earlier in this file has no `.mod` file yet, or a stale one."""
        module = self.modules.get(name)
        if module and nature != "intrinsic" and module.scope.owner.node.first < before:
            return module
        return self.library.find(name, location, nature)

    def find_parent(self, submodule: Heading, *, before: int) -> ModuleView:
        ancestor, *parent = submodule.ancestors
        module = self.modules.get(".".join(submodule.ancestors))
        if module and module.scope.owner.node.first < before:
            return _Unrestricted(module)
        location = submodule.text.location
        return self.library.find_submodule(ancestor, parent[0] if parent else None, location)

    def has_cuda_data(self, module: str) -> bool:
        return self.library.has_cuda_data(module)

    def defines_external(self, name: str) -> bool:
        return any(u.heading.is_procedure and u.heading.name == name for u in self.structure.units)

    @cached_property
    def declared_commons(self) -> dict[str, str]:
        """A common block is one piece of storage, whichever unit gives it a device copy."""
        return {
            block.word("name"): clause.name
            for directive in self.structure.directives.values()
            if directive.name == "declare"
            for clause in directive.clauses
            if clause.name in MODULE_DECLARE_CLAUSES
            for _, item in clause.items
            if (block := COMMON_BLOCK.match(item))
        }


class SourceModule:
    """A module or submodule of this file, as those who use it see it."""

    def __init__(self, scope: DeclaringScope) -> None:
        self.scope = scope
        self.routines: list[Procedure] = []  # those that a directive in it names
        self._found: dict[str, Symbol | None] = {}

    def lookup(self, name: str) -> Symbol | None:
        """Misses are kept too, or modules that all use one another take exponential time."""
        if name not in self._found:
            is_public = self.scope.declarations.is_public(name)
            self._found[name] = self.scope.lookup(name) if is_public else None
        return self._found[name]

    def names(self) -> Iterable[str]:
        return filter(self.scope.declarations.is_public, self.all_names)

    @cached_property
    def all_names(self) -> list[str]:
        declared = self.scope.declarations
        return list(
            dict.fromkeys((*declared.entities, *declared.generics, *self.scope.uses.names()))
        )

    @cached_property
    def metadata(self) -> Metadata:
        """Private names are among them, since generics and bindings lead to those."""
        metadata, scope = Metadata(), self.scope
        for module in (*filter(None, [scope.ancestor]), *scope.uses.modules()):
            metadata.update(module.metadata)
        declarations = scope.declarations
        procedures = list(self.routines)
        for entity in declarations.entities.values():
            if entity.declare is not None and Attribute.PARAMETER not in entity.attributes:
                metadata.declares[scope.qualifier, entity.name] = entity.declare
            if entity.definition or entity.interface_body or entity.is_external:
                symbol = scope.local_symbol(entity.name)
                procedures += [symbol] if isinstance(symbol, Procedure) else []
        for procedure in procedures:
            if procedure.routine is not None:
                metadata.routines[procedure.module or "", procedure.name] = procedure.routine
            if procedure.cuda is not None:
                metadata.cuda_procedures[procedure.module or "", procedure.name] = procedure.cuda
        if scope.dialect.cuda:
            metadata.cuda_data.update(module_metadata(scope))
        for name in declarations.commons:
            if clause := scope.owner.file.declared_commons.get(name):
                metadata.declares["/", name] = clause
        return metadata


class _Unrestricted:
    """A submodule sees its parent's private names too."""

    def __init__(self, module: SourceModule) -> None:
        self._module = module

    @property
    def metadata(self) -> Metadata:
        return self._module.metadata

    def lookup(self, name: str) -> Symbol | None:
        return self._module.scope.lookup(name)

    def names(self) -> Iterable[str]:
        return self._module.all_names
