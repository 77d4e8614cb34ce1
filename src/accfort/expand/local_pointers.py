"""Starts a procedure's local pointers as null.

A region may name a pointer in a statement that does not run, so Fortran lets it be undefined. The
region's clause looks at it all the same, and could not tell what is on the stack from a target.
"""

from __future__ import annotations

from collections.abc import Iterator

from accfort.diagnostics import CompileError
from accfort.expand.editor import Editor
from accfort.fortran.semantics.symbols import Attribute, Variable
from accfort.fortran.statements.units import Unit
from accfort.ir.dialects import acc, fir

_NOT_FRESH = (Attribute.DUMMY, Attribute.RESULT, Attribute.SAVE, Attribute.PARAMETER)


def nullify(module: fir.Module, units: list[Unit], editor: Editor) -> None:
    """In each unit with directives, and in its host: every pointer, since a callee may be given
    one, and the components that a directive looks at."""
    functions = {function.location: function for function in fir.functions(module, "host")}
    sites = {site.name: site for site in fir.functions(module, "site")}
    parts: dict[Unit, set[str]] = {}
    for unit in units:
        if function := functions.get(unit.location):
            its_sites = (
                sites[op.function] for op in function.body.all(acc.Site) if op.function in sites
            )
            names = {op.name.lower() for site in its_sites for op in site.body.all(fir.Declare)}
            for owner in filter(None, (unit, unit.host)):
                parts.setdefault(owner, set()).update(names)
    for unit, names in parts.items():
        if unit.actions and not unit.is_device_code:
            pointers = [*_variables(unit), *_components(unit, names)]
            if statements := [f"nullify({pointer})" for pointer in pointers]:
                editor.insert_after(unit.first_executable - 1, statements)


def _fresh_local(unit: Unit, name: str) -> Variable | None:
    variable = unit.scope.lookup(name) if name in unit.scope.declarations.entities else None
    if not isinstance(variable, Variable) or variable.scope is not unit.scope:
        return None
    is_kept = variable.has(*_NOT_FRESH) or variable.common or variable.cuda
    return None if is_kept else variable


def _variables(unit: Unit) -> Iterator[str]:
    for name, entity in list(unit.scope.declarations.entities.items()):
        if Attribute.POINTER in entity.attributes and _fresh_local(unit, name):
            yield name


def _components(unit: Unit, designators: set[str]) -> Iterator[str]:
    for designator in sorted(designators):
        name, *fields = designator.split("%")
        part, path = _fresh_local(unit, name) if fields else None, [name]
        for field in fields:
            is_inline = part and not (
                part.rank or part.has(Attribute.POINTER, Attribute.ALLOCATABLE)
            )
            derived = part.type.derived if part and is_inline else None
            part = (
                next((c for c in derived.components if c.name == field), None) if derived else None
            )
            if derived and not (derived.parent and part is derived.components[0]):
                path.append(field)  # an abstract parent cannot be named
        if part and part.has(Attribute.POINTER) and not part.cuda and not _has_default_target(part):
            yield "%".join(path)


def _has_default_target(component: Variable) -> bool:
    try:
        return component.initial is not None
    except CompileError:  # a target is no constant
        return True
