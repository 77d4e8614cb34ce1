"""The IR types of Fortran's values and variables."""

from __future__ import annotations

from accfort.diagnostics import CompileError, Location
from accfort.fortran.semantics import kinds, symbols
from accfort.fortran.semantics.constants import integer_value
from accfort.fortran.semantics.shapes import declared_extents
from accfort.fortran.semantics.symbols import Attribute, Category, DerivedType, ShapeKind, Variable
from accfort.ir import types
from accfort.ir.types import Box, Holder, Ref, Type, shaped

_EXTENDED_BITS = {10: 80, 16: 128}


def unsupported(location: Location, what: str, remedy: str) -> CompileError:
    return CompileError(location, f"{what} is not supported in device code; {remedy}")


class Types:
    def __init__(self, *, coarray_library: bool = False) -> None:
        self._coarray_library = coarray_library
        self._records: dict[DerivedType, types.Record] = {}
        self._names: set[str] = set()

    def element(self, type: symbols.Type) -> Type:
        """As it lies in memory."""
        match type.category:
            case Category.INTEGER:
                return types.Integer(8 * type.kind)
            case Category.REAL:
                return _float(type.kind)
            case Category.COMPLEX:
                return types.Complex(_float(type.kind))
            case Category.LOGICAL:
                return types.Logical(type.kind)
            case Category.CHARACTER:
                return types.Character(kinds.constant_length(type), type.kind)
            case Category.PROCEDURE:
                return types.BYTES
        return self.record(type.derived) if type.derived else types.VOID

    def value(self, type: symbols.Type) -> Type:
        """As it is computed."""
        return types.I1 if type.category is Category.LOGICAL else self.element(type)

    def record(self, derived: DerivedType) -> types.Record:
        if derived not in self._records:
            if self._coarray_library and (held := [*filter(has_descriptor, derived.components)]):
                raise unsupported(
                    held[0].location,
                    f"the component '{held[0].name}', whose layout -fcoarray=lib changes,",
                    "pass it to a procedure that has the directives",
                )
            name = f"{derived.qualifier}.{derived.name}"
            while name in self._names:  # two blocks of one procedure may each define a `t`
                name += "_"
            self._names.add(name)
            record = self._records[derived] = types.Record(name)
            record.fields.extend((c.name, self.component(c)) for c in derived.components)
        return self._records[derived]

    def records(self) -> list[types.Record]:
        return [*self._records.values()]

    def component(self, variable: Variable) -> Type:
        """What gfortran stores for a component, or for a module or common variable."""
        if variable.type.category is Category.PROCEDURE:
            return types.BYTES
        if has_descriptor(variable):
            return self.descriptor(variable)
        if variable.type.category is Category.ASSUMED:
            raise unsupported(variable.location, f"the untyped '{variable.name}'", "give it a type")
        held = shaped(declared_extents(variable.shape), self.element(variable.type))
        if None in types.static_extents(held) or types.has_dynamic_size(held):
            raise unsupported(
                variable.location,
                f"the parameterized component '{variable.name}'",
                "give it a constant size, or make it allocatable",
            )
        return held

    def descriptor(self, variable: Variable) -> Box:
        is_heap = variable.has(Attribute.ALLOCATABLE)
        return Box(
            shaped((None,) * variable.rank, self.element(variable.type)),
            Holder.HEAP if is_heap else Holder.POINTER,
            contiguous=is_heap or variable.has(Attribute.CONTIGUOUS),
            polymorphic=variable.type.polymorphic,
        )

    def variable(self, variable: Variable) -> Type:
        """The type of the address or box that stands for the variable."""
        # A deferred length is kept apart from a scalar's address, so only a view can carry it.
        if has_descriptor(variable) and (variable.rank or not variable.type.deferred_length):
            return Ref(self.descriptor(variable))
        view = self.view(variable)
        dimensions = variable.shape.dimensions if variable.shape else ()
        is_plain = all(integer_value(dimension.lower) == 1 for dimension in dimensions)
        is_static = None not in types.static_extents(view) and not types.has_dynamic_size(view)
        return Ref(view.target) if is_plain and is_static else view

    def view(self, variable: Variable) -> Box:
        strided = (ShapeKind.ASSUMED_SHAPE, ShapeKind.DEFERRED)
        is_strided = variable.shape is not None and variable.shape.kind in strided
        is_packed = variable.has(Attribute.CONTIGUOUS, Attribute.ALLOCATABLE) or not is_strided
        return Box(
            shaped(declared_extents(variable.shape), self.element(variable.type)),
            contiguous=is_packed and variable.rank > 0,
            polymorphic=variable.type.polymorphic,
        )


def _float(kind: int) -> types.Float:
    return types.Float(_EXTENDED_BITS.get(kind, 8 * kind))


def has_descriptor(variable: Variable) -> bool:
    return variable.has(Attribute.POINTER, Attribute.ALLOCATABLE)


def has_allocatable_part(type: symbols.Type) -> bool:
    """Whether assigning a value of the type would have to allocate memory."""
    return type.derived is not None and any(
        part.has(Attribute.ALLOCATABLE)
        or (not part.has(Attribute.POINTER) and has_allocatable_part(part.type))
        for part in type.derived.components
    )


def check_computable(type: symbols.Type, location: Location) -> None:
    if type.category in (Category.REAL, Category.COMPLEX) and type.kind in _EXTENDED_BITS:
        name = type.category.name.lower()
        raise unsupported(
            location,
            f"{name}({type.kind})",
            f"use kind 4 or 8, or build with -freal-{type.kind}-real-8",
        )
    if type.category is Category.CHARACTER and type.kind != 1:
        raise unsupported(location, f"character(kind={type.kind})", "use the default kind")
