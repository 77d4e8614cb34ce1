"""Use association: which names of which modules a scope sees, and under what names."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from accfort.diagnostics import Location
from accfort.fortran.modfile.metadata import Metadata
from accfort.fortran.names.declarations import generic_name
from accfort.fortran.semantics.symbols import DerivedType, Generic, Symbol
from accfort.fortran.source.patterns import split
from accfort.fortran.source.statement_kinds import Kind, parts_of
from accfort.fortran.syntax.structure import Classified


class ModuleView(Protocol):
    """A module, from its `.mod` file or from earlier in this source file."""

    @property
    def metadata(self) -> Metadata: ...

    def lookup(self, name: str) -> Symbol | None: ...

    def names(self) -> Iterable[str]: ...


FindModule = Callable[[str, Location, str | None], ModuleView]


@dataclass
class _Use:
    """All the `use` statements for one module, which count as one (Fortran 2018, 14.2.2)."""

    name: str
    location: Location
    nature: str | None
    takes_all: bool = False
    listed: dict[str, list[str]] = field(default_factory=dict)  # by local name
    renamed: set[str] = field(default_factory=set)  # the module's names that go by others here
    module: ModuleView | None = None

    def sources(self, name: str) -> list[str]:
        is_plain = self.takes_all and name not in self.renamed
        return self.listed.get(name, []) + [name] * is_plain


class Uses:
    """A module is read only when a name that it could give is looked up."""

    def __init__(self, statements: Iterable[Classified], find: FindModule) -> None:
        self._find = find
        self._uses: dict[tuple[str, str | None], _Use] = {}
        for kind, text in statements:
            if kind is not Kind.USE:
                continue
            parts = parts_of(kind, text)
            name, nature = parts.word("module"), parts.word("nature") or None
            use = self._uses.setdefault(
                (name, nature), _Use(name, parts["module"].location, nature)
            )
            use.takes_all |= parts.get("only") is None
            for item in split(parts["items"]):
                names = [generic_name(piece) for piece in split(item, "=>")] or [""]
                use.listed.setdefault(names[0], []).append(names[-1])
                if names[0] != names[-1]:
                    use.renamed.add(names[-1])

    def lookup(self, name: str) -> Symbol | None:
        found: Symbol | None = None
        # A name in an `only` list is found without reading the modules that are used whole.
        for use in sorted(self._uses.values(), key=lambda use: name not in use.listed):
            for source in use.sources(name):
                found = merged(found, self._module(use).lookup(source))
            if found is not None and not isinstance(found, Generic | DerivedType):
                break
        return found

    def names(self) -> Iterator[str]:
        for use in self._uses.values():
            yield from use.listed
            if use.takes_all:
                yield from (n for n in self._module(use).names() if n not in use.renamed)

    def renames(self) -> Iterator[str]:
        """The local names that differ from the module's own."""
        for use in self._uses.values():
            yield from (name for name, sources in use.listed.items() if sources != [name])

    def modules(self) -> Iterator[ModuleView]:
        return (self._module(use) for use in self._uses.values())

    def _module(self, use: _Use) -> ModuleView:
        if use.module is None:
            use.module = self._find(use.name, use.location, use.nature)
        return use.module


def merged(near: Symbol | None, far: Symbol | None) -> Symbol | None:
    """Generics of one name add up, and join a type of that name. Else the nearer one wins."""
    if near is None or far is None or near is far:
        return near or far
    if isinstance(near, DerivedType) and isinstance(far, Generic):
        return Generic(far.name, far.specifics, near)
    if isinstance(near, Generic) and isinstance(far, DerivedType):
        return Generic(near.name, near.specifics, near.derived or far)
    if isinstance(near, Generic) and isinstance(far, Generic):
        specifics = list(dict.fromkeys(near.specifics + far.specifics))
        return Generic(near.name, specifics, near.derived or far.derived)
    return near
