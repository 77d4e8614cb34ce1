"""Scopes: from a name to its symbol, by declaration, use association or host association."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import Protocol

from accfort.diagnostics import CompileError, Location
from accfort.fortran.cuda.intrinsics import DIM3
from accfort.fortran.names import procedures, variables
from accfort.fortran.names.analysis import analyze_target, analyze_type
from accfort.fortran.names.declarations import Declarations, Entity, generic_name
from accfort.fortran.names.derived_types import derived_type
from accfort.fortran.names.implicit_typing import ImplicitRules, implicit_rules, variable_names
from accfort.fortran.names.routine_marks import Routines
from accfort.fortran.names.uses import ModuleView, Uses, merged
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.expressions import Expr
from accfort.fortran.semantics.symbols import (
    Attribute,
    Category,
    CommonBlock,
    DerivedType,
    Generic,
    IntrinsicProcedure,
    Procedure,
    Symbol,
    Type,
    Variable,
)
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.patterns import Parts, leading_name, split
from accfort.fortran.source.statement_kinds import Kind, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.syntax.headings import SEPARATE, Heading
from accfort.fortran.syntax.structure import Specification, Structure, Subprogram


class SourceFile(Protocol):
    """What a scope asks of the file that it is in."""

    structure: Structure
    dialect: Dialect
    routines: Routines
    scopes: dict[Subprogram, DeclaringScope]

    @property
    def declared_commons(self) -> Mapping[str, str]: ...

    def find_module(
        self, name: str, location: Location, nature: str | None, *, before: int
    ) -> ModuleView: ...

    def find_parent(self, submodule: Heading, *, before: int) -> ModuleView: ...

    def defines_external(self, name: str) -> bool: ...


class Owner(Protocol):
    """What a scope asks of the program unit or procedure that it is in."""

    node: Subprogram
    scope: DeclaringScope

    @property
    def file(self) -> SourceFile: ...

    @property
    def outermost(self) -> Owner: ...

    @property
    def is_device_code(self) -> bool: ...

    @property
    def has_entry(self) -> bool: ...

    @property
    def actions(self) -> list[int]: ...

    def construct_scope(self, index: int, make: Callable[[], LexicalScope]) -> LexicalScope: ...


class LexicalScope:
    """By itself, a construct that adds a few variables, each made when it is first looked up."""

    def __init__(
        self,
        owner: Owner,
        parent: LexicalScope | None,
        makers: Mapping[str, Callable[[], Variable]],
    ) -> None:
        self.owner = owner
        self.parent = parent
        self.is_construct = True
        self.is_region = False  # of a compute construct or kernel loop
        self._makers = makers
        self._symbols: dict[str, Symbol | None] = {}

    @property
    def dialect(self) -> Dialect:
        return self.owner.file.dialect

    @property
    def is_device_code(self) -> bool:
        return self.is_region or (
            self._outer.is_device_code if self.is_construct else self.owner.is_device_code
        )

    def as_region(self) -> LexicalScope:
        scope = LexicalScope(self.owner, self, {})
        scope.is_region = True
        return scope

    @property
    def _outer(self) -> LexicalScope:
        assert self.parent is not None, "a construct is always inside a unit"
        return self.parent

    def lookup(self, name: str) -> Symbol | None:
        if name not in self._makers:
            return self._outer.lookup(name)
        if name not in self._symbols:
            variable = self._symbols[name] = self._makers[name]()
            variable.scope = self
        return self._symbols[name]

    def implicit_type(self, name: str) -> Type | None:
        return self._outer.implicit_type(name)

    def variable(self, name: str, location: Location) -> Variable:
        return self._outer.variable(name, location)

    def procedure(self, name: str, location: Location, *, function: bool) -> Procedure:
        return self._outer.procedure(name, location, function=function)

    def common_block(self, name: str) -> CommonBlock | None:
        return self._outer.common_block(name)

    def local_name(self, symbol: Symbol) -> str | None:
        def names_it(name: str) -> bool:
            found = self.lookup(name)
            return found is symbol or (isinstance(found, Generic) and found.derived is symbol)

        if names_it(symbol.name):
            return symbol.name
        # A module may have renamed it too, which only a search of every name can find.
        for every in (False, True):
            if name := next(filter(names_it, self.imported_names(every=every)), None):
                return name
        return None

    def imported_names(self, *, every: bool) -> Iterator[str]:
        """The names that `use` makes visible here: all, or those that a statement renames."""
        return self._outer.imported_names(every=every)

    def with_variables(self, variables: list[Variable]) -> LexicalScope:
        scope = LexicalScope(self.owner, self, {v.name: _given(v) for v in variables})
        for variable in variables:
            variable.scope = scope
        return scope


def _given(variable: Variable) -> Callable[[], Variable]:
    return lambda: variable


class DeclaringScope(LexicalScope):
    """A scope with a specification part. `node` is None for a `block` construct."""

    def __init__(
        self,
        owner: Owner,
        parent: LexicalScope | None,
        specification: Specification,
        node: Subprogram | None,
    ) -> None:
        super().__init__(owner, parent, {})
        self.is_construct = node is None
        self.specification = specification
        self.node = node
        self.settled_constants: set[str] = set()
        self._local_symbols: dict[str, Symbol] = {}
        self._unfinished: set[str] = set()
        self._implicit: dict[str, Variable] = {}
        self._externals: dict[str, Procedure] = {}
        self._commons: dict[str, CommonBlock] = {}

    @property
    def host(self) -> DeclaringScope | None:
        """Where a procedure or an interface body stands."""
        return self.parent if isinstance(self.parent, DeclaringScope) else None

    @cached_property
    def declarations(self) -> Declarations:
        return Declarations.of(self.specification, self.node)

    @cached_property
    def uses(self) -> Uses:
        find = partial(self.owner.file.find_module, before=self.owner.outermost.node.first)
        return Uses(self.specification.statements, find)

    @cached_property
    def defined_procedure(self) -> Procedure | None:
        """The procedure that this is the scope of."""
        is_procedure = self.node is not None and self.node.heading.is_procedure
        return procedures.defined_procedure(self) if is_procedure else None

    @property
    def module(self) -> str | None:
        """What gfortran puts in the symbols of the names here, if this is a (sub)module."""
        heading = self.node.heading if self.node else None
        if heading is None or heading.kind not in ("module", "submodule"):
            return None
        return ".".join([*heading.ancestors[:1], heading.name])

    @cached_property
    def qualifier(self) -> str:
        """A name that no other scope of the program has."""
        if self.node is None:
            position = list(self.owner.node.blocks.values()).index(self.specification)
            return f"{self.owner.scope.qualifier}.{position}"
        if self.host is not None:
            return f"{self.host.qualifier}.{self.node.heading.name}"
        return self.module or self.node.heading.name

    def inner_scope(self, node: Subprogram) -> DeclaringScope:
        """The scope of a contained procedure or an interface body."""
        scopes = self.owner.file.scopes
        if node not in scopes:
            scopes[node] = DeclaringScope(self.owner, self, node.specification, node)
        return scopes[node]

    # ---- Lookup

    def lookup(self, name: str) -> Symbol | None:
        if name in self._implicit:
            return self._implicit[name]
        symbol = self._symbols.get(name)
        if symbol is None:
            symbol = self._symbols[name] = self._resolve(name)
        return symbol

    def _resolve(self, name: str) -> Symbol | None:
        entity = self.declarations.entities.get(name)
        specifics = self.declarations.generics.get(name)
        is_declared = entity is not None and entity.is_declared
        local = self.local_symbol(name) if is_declared else None
        if specifics is not None:
            generic = Generic(name, [self.specific(text) for text in specifics])
            local = merged(generic, local)
        if local is None:
            local = self._given_by_heading(name)
        if local is None or isinstance(local, Generic | DerivedType):
            local = merged(local, self.uses.lookup(name))
        if local is None or isinstance(local, Generic):
            local = merged(local, self.host_symbol(name))
        if name in self._statement_functions and not _is_assignable(local):
            return procedures.statement_function(self, self._statement_functions[name])
        if local is None and entity is not None:
            return self.local_symbol(name)
        if local is None and name == "dim3" and self.dialect.cuda and self.is_device_code:
            return DIM3
        return local

    def local_symbol(self, name: str) -> Symbol:
        """The symbol for one of this scope's entities, whatever generic shares its name."""
        if name not in self._local_symbols:
            entity = self.declarations.entities[name]
            if name in self._unfinished:
                raise CompileError(entity.location, f"'{name}' is defined in terms of itself")
            self._unfinished.add(name)
            try:
                self._local_symbols[name] = self._symbol_for(entity)
            finally:
                self._unfinished.discard(name)
        return self._local_symbols[name]

    def _symbol_for(self, entity: Entity) -> Symbol:
        if entity.type_definition is not None:
            return derived_type(self, entity.name, entity.type_definition)
        if entity.is_intrinsic:
            return IntrinsicProcedure(entity.name)
        if entity.definition or entity.interface_body or entity.is_external:
            return procedures.declared_procedure(self, entity)
        return variables.declared_variable(self, entity)

    def specific(self, text: Text) -> Procedure:
        """The procedure that an interface, a binding or `procedure(...)` names."""
        name = leading_name(text)
        entity = self.declarations.entities.get(name)
        symbol = self.local_symbol(name) if entity and entity.is_declared else None
        symbol = symbol or self.uses.lookup(name) or self.host_symbol(name)
        if isinstance(symbol, Generic):
            symbol = next((p for p in symbol.specifics if p.name == name), None)
        if not isinstance(symbol, Procedure):
            raise CompileError(text.location, f"'{text}' is not a procedure that is known here")
        return symbol

    def _given_by_heading(self, name: str) -> Symbol | None:
        """An external procedure's own name, or a dummy that only the interface declares."""
        if self.node is None or self.unit_kind not in ("subroutine", "function", SEPARATE):
            return None
        if self.unit_kind == SEPARATE:
            return procedures.separate_entities(self).get(name)
        is_external = self.parent is None or self.node.is_interface_body
        return self.defined_procedure if is_external and name == self.node.heading.name else None

    @property
    def unit_kind(self) -> str:
        return self.node.heading.kind if self.node else "block"

    def host_symbol(self, name: str) -> Symbol | None:
        if self.parent is not None:
            return self.parent.lookup(name) if self._imports(name) else None
        return self.ancestor.lookup(name) if self.ancestor else None

    @cached_property
    def ancestor(self) -> ModuleView | None:
        """A submodule's parent."""
        heading = self.node.heading if self.node else None
        if heading is None or not heading.ancestors:
            return None
        return self.owner.file.find_parent(heading, before=self.owner.node.first)

    def _imports(self, name: str) -> bool:
        """An ordinary interface body sees only what it imports."""
        if self.node is None or not self.node.is_interface_body or self.node.heading.is_separate:
            return True
        for kind, text in self.specification.statements:
            if kind is Kind.IMPORT:
                parts = parts_of(kind, text)
                names = [generic_name(item) for item in split(parts["names"])]
                if name in names or (not names and parts.word("mode") != "none"):
                    return True
        return False

    def imported_names(self, *, every: bool) -> Iterator[str]:
        yield from self.uses.names() if every else self.uses.renames()
        if self.parent is not None:
            yield from self.parent.imported_names(every=every)
        elif every and self.ancestor is not None:
            yield from self.ancestor.names()

    @cached_property
    def _statement_functions(self) -> dict[str, Parts]:
        """The leading assignments that have the form of one."""
        found: dict[str, Parts] = {}
        structure = self.owner.file.structure
        for index in self.node.actions if self.node else ():
            parts = procedures.statement_function_parts(structure.statements[index].text)
            if parts is None:
                break
            found.setdefault(parts.word("name"), parts)
        return found

    def count_statement_functions(self) -> int:
        """How many of the first actions are no actions."""
        for count, name in enumerate(self._statement_functions):
            try:
                symbol = self.lookup(name)
            except CompileError:  # a declaration that only gfortran need understand
                return count
            if not (isinstance(symbol, Procedure) and symbol.statement_function):
                return count
        return len(self._statement_functions)

    # ---- Names that are not declared

    @cached_property
    def _rules(self) -> ImplicitRules:
        return implicit_rules(self.specification.statements)

    def implicit_type(self, name: str) -> Type | None:
        if rule := self._rules.types.get(name[:1]):
            return analyze_type(rule, self)
        if self._rules.is_none:
            return None
        if self.parent is not None and not (self.node and self.node.is_interface_body):
            return self.parent.implicit_type(name)
        if self.dialect.implicit_none:
            return None
        category = Category.INTEGER if "i" <= name[:1] <= "n" else Category.REAL
        return kinds.default_type(category, self.dialect)

    def variable(self, name: str, location: Location) -> Variable:
        if self.node is None:
            return self._outer.variable(name, location)
        host = None if self.node.is_interface_body else self.host
        if host and host.implicit_type(name) is not None and name in host.names_in_use:
            return host.variable(name, location)
        if name not in self._implicit:
            self._implicit[name] = variables.declared_variable(self, Entity(name, location))
        return self._implicit[name]

    @cached_property
    def names_in_use(self) -> frozenset[str]:
        structure = self.owner.file.structure
        return frozenset(
            name
            for index in (self.node.actions if self.node else ())
            for name in variable_names(structure.kinds[index], structure.statements[index].text)
        )

    def procedure(self, name: str, location: Location, *, function: bool) -> Procedure:
        typed = self.lookup(name)
        if not isinstance(typed, Variable) and function and self.implicit_type(name) is None:
            raise variables.undeclared(self, name, location)
        if name not in self._externals:
            self._externals[name] = procedures.external_procedure(self, name, location, typed)
        return self._externals[name]

    @cached_property
    def has_allocatables(self) -> bool:
        entities = self.declarations.entities.values()
        return any(Attribute.ALLOCATABLE in entity.attributes for entity in entities)

    def equivalence_sets(self) -> list[list[Expr]]:
        sets = self.declarations.equivalence_sets
        return [[analyze_target(item, self) for item in items] for items in sets]

    def common_block(self, name: str) -> CommonBlock | None:
        if name in self.declarations.commons:
            if name not in self._commons:
                self._commons[name] = variables.common_block(self, name)
            return self._commons[name]
        block = self.parent.common_block(name) if self.parent else None
        return block or _block_among(map(self.lookup, self.uses.names()), name)


def _is_assignable(symbol: Symbol | None) -> bool:
    """Whether `name(i) = ...` is an assignment. A scalar of that name is at most a type."""
    if isinstance(symbol, Variable):
        return symbol.shape is not None
    if isinstance(symbol, Procedure):
        return procedures.returns_pointer(symbol)
    return False


def _block_among(symbols: Iterable[Symbol | None], name: str) -> CommonBlock | None:
    blocks = (symbol.common for symbol in symbols if isinstance(symbol, Variable))
    return next((block for block in blocks if block and block.name == name), None)
