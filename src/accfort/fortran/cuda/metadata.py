"""What a module says of CUDA Fortran's data that gfortran's module file will not."""

from __future__ import annotations

from collections.abc import Iterator

from accfort.fortran.cuda import data
from accfort.fortran.names.declarations import Declarations
from accfort.fortran.names.scopes import DeclaringScope
from accfort.fortran.semantics.symbols import Variable
from accfort.fortran.source.patterns import word

_Metadata = Iterator[tuple[tuple[str, str], str]]


def module_metadata(scope: DeclaringScope) -> _Metadata:
    """Mostly from the text, since a host declaration need not be one that we can type."""
    module = scope.qualifier
    for name in scope.declarations.generics:
        if name.startswith(data.ALIAS_PREFIX):
            yield (module, name), "generic"
    for entity in scope.declarations.entities.values():
        variable = scope.local_symbol(entity.name) if entity.cuda else None
        if isinstance(variable, Variable) and variable.cuda:
            yield (module, entity.name), variable.cuda
            if data.is_static(variable):
                bounds = " ".join(map(str, data.static_bounds(variable)))
                yield (module, f"{entity.name} bounds"), bounds
        if entity.type_definition:
            for member in Declarations(entity.type_definition.components).entities.values():
                if member.cuda:
                    yield (module, data.component_key(entity.name, member.name)), member.cuda
        if node := entity.definition or entity.interface_body:
            is_external = node.is_interface_body and not node.heading.is_separate
            owner = "" if is_external else module.partition(".")[0]
            yield from _of_procedure(owner, scope.inner_scope(node))


def _of_procedure(owner: str, scope: DeclaringScope) -> _Metadata:
    assert scope.node is not None
    heading, entities = scope.node.heading, scope.declarations.entities
    for name in (*map(word, heading.dummies), heading.result or heading.name):
        if entity := entities.get(name):
            key = data.dummy_key(heading.name, name)
            if entity.cuda:
                yield (owner, key), entity.cuda
            if entity.ignores:
                yield (owner, f"{key} ignores"), entity.ignores
