"""Finds the modules that a source file uses, and hands out their symbols as they are asked for."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Protocol

from accfort.diagnostics import CompileError, Location
from accfort.fortran.cuda.data import VENDOR_MODULES
from accfort.fortran.intrinsics.modules import BUILT_IN_MODULES
from accfort.fortran.modfile.gzip_comment import read_comment
from accfort.fortran.modfile.metadata import Metadata, MetadataError
from accfort.fortran.modfile.records import ModuleFile
from accfort.fortran.modfile.symbols import Entities, SymbolReader
from accfort.fortran.semantics.symbols import Symbol
from accfort.fortran.source.dialect import Dialect

# The other exports are the names of modules and of namelists, which no expression can use.
_ENTITY_FLAVORS = ("VARIABLE", "PARAMETER", "PROCEDURE", "DERIVED")


class Module(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def metadata(self) -> Metadata: ...

    def lookup(self, name: str) -> Symbol | None:
        """The public entity of this name; operators are named as in `Generic`."""

    def names(self) -> Iterable[str]:
        """Every name that `lookup` knows."""


class ModuleLibrary:
    """The modules of one compilation. It makes one symbol for each entity."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._entities = Entities(
            dialect, lambda module, name, at: self.find(module, at).lookup(name)
        )
        self._modules: dict[str, Module] = {}  # by path, or by name if built in

    def find(self, name: str, location: Location, nature: str | None = None) -> Module:
        """`nature` is "intrinsic", "non_intrinsic", or None, which prefers the user's module."""
        name, dialect = name.lower(), self._dialect
        folders = () if nature == "intrinsic" else dialect.module_folders
        path = _search(f"{name}.mod", folders)
        if path is None and nature != "non_intrinsic" and name in BUILT_IN_MODULES:
            if name not in self._modules:
                self._modules[name] = _BuiltInModule(name, self._entities.built_in(name))
            return self._modules[name]
        path = path or _search(f"{name}.mod", dialect.intrinsic_module_folders)
        if path is not None:
            return self._open(name, path, location)
        if dialect.cuda and name in VENDOR_MODULES:
            raise CompileError(location, f"NVIDIA's module '{name}' is not supported")
        if nature == "intrinsic":
            raise CompileError(
                location,
                f"there is no intrinsic module '{name}'; remove 'intrinsic' if it is yours",
            )
        raise _missing(f"{name}.mod", f"the module '{name}'", location)

    def find_submodule(self, ancestor: str, parent: str | None, location: Location) -> Module:
        """What a submodule inherits: all that its parent sees, whether public or private."""
        name = (ancestor if parent is None else f"{ancestor}@{parent}").lower()
        path = _search(f"{name}.smod", self._dialect.module_folders)
        if path is None:
            what = f"the module '{ancestor}'" if parent is None else f"the submodule '{parent}'"
            raise _missing(f"{name}.smod", what, location)
        return self._open(name.replace("@", "."), path, location)

    def body_of(self, routine: str) -> str | None:
        """What the module files that have been read offer for inlining a routine."""
        offers = (module.metadata.bodies.get(routine) for module in self._modules.values())
        return next(filter(None, offers), None)

    def has_cuda_data(self, name: str) -> bool:
        """From the metadata alone, which is quick to read. Damage shows when it is used."""
        path = _search(f"{name}.mod", self._dialect.module_folders)
        try:
            return path is not None and bool(Metadata.decode(read_comment(path)).cuda_data)
        except MetadataError:
            return False

    def _open(self, name: str, path: str, location: Location) -> Module:
        if path not in self._modules:
            file = ModuleFile(path, location)
            try:
                metadata = Metadata.decode(read_comment(path))
            except MetadataError as error:
                raise file.error(str(error)) from error
            self._entities.learn(metadata)
            reader = SymbolReader(name, file, self._entities)
            self._modules[path] = _CompiledModule(name, metadata, reader)
        return self._modules[path]


def _search(file: str, folders: Iterable[str]) -> str | None:
    return next(filter(os.path.isfile, (os.path.join(folder, file) for folder in folders)), None)


def _missing(file: str, what: str, location: Location) -> CompileError:
    return CompileError(
        location, f"cannot find '{file}'; compile {what} first, or name its folder with -I"
    )


class _BuiltInModule:
    def __init__(self, name: str, symbols: Mapping[str, Symbol]) -> None:
        self.name = name
        self.metadata = Metadata()
        self._symbols = symbols

    def lookup(self, name: str) -> Symbol | None:
        return self._symbols.get(name)

    def names(self) -> Iterable[str]:
        return self._symbols.keys()


class _CompiledModule:
    def __init__(self, name: str, metadata: Metadata, reader: SymbolReader) -> None:
        self.name = name
        self.metadata = metadata
        self._reader = reader
        self._file = reader.file
        self._found: dict[str, Symbol | None] = {}

    def lookup(self, name: str) -> Symbol | None:
        if name not in self._found:
            with self._file.reading():
                self._found[name] = self._read(name)
        return self._found[name]

    def names(self) -> Iterable[str]:
        with self._file.reading():
            exported = (name.lower() for name in self._file.exports if name != "STAR")
            names = dict.fromkeys((*exported, *self._file.generics))
            return [n for n in names if n in self._file.generics or self._number(n) is not None]

    def _read(self, name: str) -> Symbol | None:
        specifics = self._file.generics.get(name)
        if specifics is not None:
            return self._reader.generic(name, specifics)
        number = self._number(name)
        if number is None:
            return None
        attributes = self._file.record(number).attributes
        if "GENERIC" in attributes.flags and not attributes.has_interface:
            return self._reader.generic(name, [])
        return self._reader.symbol(number)

    def _number(self, name: str) -> int | None:
        """A type is filed with a capital, since its constructor has the name in lower case."""
        exports = self._file.exports
        number = exports.get(name.capitalize()) or exports.get(name)
        return number if number and self._file.flavor(number) in _ENTITY_FLAVORS else None
