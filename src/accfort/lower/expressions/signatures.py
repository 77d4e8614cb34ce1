"""How device procedures take their arguments and give their results.

A caller with only an implicit interface must agree with the callee, so as in gfortran a scalar
or an explicit-shape array is an address, and a string has its length beside it.
"""

from __future__ import annotations

from accfort.fortran.semantics import symbols
from accfort.fortran.semantics.symbols import Attribute, Category, Procedure, ShapeKind, Variable
from accfort.ir import types
from accfort.ir.analysis import memory
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import VOID, Array, Box, Ref, Type
from accfort.lower.expressions import designators, strings
from accfort.lower.frame import Frame
from accfort.lower.types import Types, has_descriptor, unsupported


def is_by_value(dummy: Variable) -> bool:
    is_plain = dummy.type.category not in (Category.DERIVED, Category.CHARACTER) and not dummy.rank
    return dummy.has(Attribute.VALUE) and is_plain and not dummy.has(Attribute.OPTIONAL)


def is_assumed_shape(variable: Variable) -> bool:
    return variable.shape is not None and variable.shape.kind is ShapeKind.ASSUMED_SHAPE


def is_assumed_size(variable: Variable) -> bool:
    return variable.shape is not None and variable.shape.kind is ShapeKind.ASSUMED_SIZE


def is_assumed_rank(variable: Variable) -> bool:
    return variable.shape is not None and variable.shape.kind is ShapeKind.ASSUMED_RANK


def checked_dummy(dummy: Variable | Procedure, procedure: Procedure) -> Variable:
    what = None
    if isinstance(dummy, Procedure):
        what = "a procedure"
    elif is_assumed_rank(dummy):
        what = "of assumed rank"
    elif dummy.type.category is Category.ASSUMED:
        what = "of assumed or unlimited type"
    elif dummy.type.deferred_length and not dummy.rank:
        what = "of deferred length"
    if what or not isinstance(dummy, Variable):
        raise unsupported(
            dummy.location if dummy.location.line else procedure.location,
            f"the argument '{dummy.name}' of '{procedure.name}', which is {what},",
            "write a routine for each case",
        )
    return dummy


def address_type(types_: Types, type: symbols.Type) -> Type:
    is_string = type.category is Category.CHARACTER
    return strings.ANY_LENGTH if is_string else Ref(types_.element(type))


def passed_type(types_: Types, dummy: Variable) -> Type:
    if has_descriptor(dummy):
        return Ref(types_.descriptor(dummy))
    if is_assumed_shape(dummy):
        elements = Array((None,) * dummy.rank, types_.element(dummy.type))
        return Box(elements, contiguous=dummy.has(Attribute.CONTIGUOUS))
    return types_.element(dummy.type) if is_by_value(dummy) else address_type(types_, dummy.type)


def returned_type(types_: Types, result: Variable | None) -> Type:
    """Any other result goes to memory that the caller passes first."""
    if result is None or result.rank or has_descriptor(result):
        return VOID
    element = types_.element(result.type)
    return element if types.is_simple(element) else VOID


def explicit_bounds(frame: Frame, variable: Variable) -> tuple[list[Value], list[Value]]:
    """The lower bounds and the extents, as the declaration gives them now."""
    builder = frame.builder
    lowers, extents = [], []
    for dimension in variable.shape.dimensions if variable.shape else ():
        assert dimension.lower is not None
        lowers.append(frame.index(dimension.lower))
        if dimension.upper is None:
            extents.append(builder.constant(-1))
        else:
            upper = frame.index(dimension.upper)
            extents.append(builder.trip_count(lowers[-1], upper, builder.constant(1)))
    return lowers, extents


def declared_length(frame: Frame, variable: Variable) -> Value | None:
    """Of a string whose length is an expression that is not constant."""
    if variable.type.length is None or not types.has_dynamic_size(
        frame.types.element(variable.type)
    ):
        return None
    return frame.builder.maximum(frame.index(variable.type.length), 0)


def shaped_at(frame: Frame, variable: Variable, address: Value) -> Value:
    """The variable, given the address of its first element, or an assumed-shape array's box."""
    builder = frame.builder
    if has_descriptor(variable):
        return builder.convert(address, frame.types.variable(variable))
    type = frame.types.variable(variable)
    element = types.element_type(type)
    if is_assumed_shape(variable):
        assert isinstance(address.type, Box)
        return builder.rebox(address, address.type, explicit_bounds(frame, variable)[0])
    if isinstance(type, Box) and type.polymorphic and variable.rank:
        raise unsupported(
            variable.location,
            f"the explicit-shape polymorphic array '{variable.name}'",
            "give it an assumed shape",
        )
    if isinstance(type, Ref) or (isinstance(type, Box) and type.polymorphic):
        return designators.as_type(builder, address, Ref(types.data_type(type)))
    lowers, extents = explicit_bounds(frame, variable)
    size = None
    if types.has_dynamic_size(element):
        size = declared_length(frame, variable) or strings.length(builder, address)
    first = designators.as_type(builder, address, Ref(element))
    return builder.add(fir.Embox(first, extents, [], lowers, size, type=type))


def new_memory(frame: Frame, variable: Variable) -> Value:
    """Memory for a local variable or a result, whose bounds are evaluated now."""
    storage = _room_for(frame, variable)
    if isinstance(room := memory.root_of(storage), fir.Alloca):
        room.sealed = not variable.has(Attribute.TARGET, Attribute.VOLATILE)
    return storage


def _room_for(frame: Frame, variable: Variable) -> Value:
    builder, type = frame.builder, frame.types.variable(variable)
    if isinstance(type, Ref):
        return builder.alloca(type.target, variable.name)
    size = declared_length(frame, variable)
    if size is None and types.has_dynamic_size(type):
        raise unsupported(
            variable.location, f"'{variable.name}', whose length is not stated,", "give it a length"
        )
    lowers, extents = explicit_bounds(frame, variable)
    element = types.element_type(type)
    return builder.array(element, extents, lowers=lowers, element_size=size, name=variable.name)
