"""Calls of procedures, and the passing of their arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from accfort.diagnostics import CompileError
from accfort.fortran.semantics import expressions as syntax
from accfort.fortran.semantics.expressions import Expr, ProcedureCall
from accfort.fortran.semantics.symbols import Attribute, Category, Intent, Variable
from accfort.ir import types
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import BYTES, I1, I32, I64, VOID, Box, Ref, Type
from accfort.lower.expressions import (
    callees,
    conformance,
    designators,
    operands,
    signatures,
    stores,
)
from accfort.lower.frame import Frame, reference_to, used
from accfort.lower.operand import Operand, Read
from accfort.lower.types import has_descriptor


@dataclass
class _Argument:
    value: Value
    writes: bool = False
    defines: bool = False
    updates: bool = False
    spans: bool = False
    after: Callable[[], None] | None = None  # copies a packed array back


class _Pair(NamedTuple):
    dummy: Variable
    actual: Expr | None


def subroutine(frame: Frame, call: ProcedureCall) -> None:
    callees.check_cuda_call(frame, call)
    callee = callees.resolve(frame, call)
    pairs = _pairs(call, callee)
    if not _is_elemental(callee, pairs):
        _call(frame, call, callee, [_argument(frame, *pair) for pair in pairs])
        return
    arrays = _unaliased(frame, pairs, [_elements(frame, pair) for pair in pairs])
    with frame.each(_shape(frame, call, pairs, arrays), independent=False) as indices:
        with frame.builder.scope():
            _call_for_element(frame, call, callee, pairs, arrays, indices)


def _shape(
    frame: Frame, call: ProcedureCall, pairs: list[_Pair], arrays: list[Operand | None]
) -> list[Value]:
    """Of an elemental call. An argument that may be absent has a say only if no other has."""
    conformance.arguments_agree(frame, call.procedure.name, [p.actual for p in pairs], arrays)
    certain = [a for p, a in zip(pairs, arrays, strict=True) if not p.dummy.has(Attribute.OPTIONAL)]
    return operands.common_extents(certain) or operands.common_extents(arrays)


def _unaliased(
    frame: Frame, pairs: list[_Pair], arrays: list[Operand | None]
) -> list[Operand | None]:
    """The values of expressions are those from before an elemental call changes anything."""
    changed = [
        (array, actual)
        for (dummy, actual), array in zip(pairs, arrays, strict=True)
        if array and actual and array.place and not _only_reads(dummy)
    ]
    found = []
    for (dummy, actual), array in zip(pairs, arrays, strict=True):
        if array and actual and _only_reads(dummy) and not designators.may_be_absent(actual):
            if any(stores.overlaps(*target, array) for target in changed):
                copy = operands.copied(frame, array, frame.types.element(actual.type))
                array = operands.in_memory(frame.builder, copy)
        found.append(array)
    return found


def _only_reads(dummy: Variable) -> bool:
    return dummy.intent is Intent.IN or dummy.has(Attribute.VALUE)


def function(frame: Frame, call: ProcedureCall) -> Operand:
    builder = frame.builder
    if call.procedure.statement_function is not None:
        return _statement_function(frame, call)
    if call.procedure.name.startswith("accfort_on_device") and call.arguments[0]:
        type = frame.index(call.arguments[0])
        answer = builder.add(fir.RuntimeCall("on_device", [builder.convert(type, I64)], type=I32))
        return operands.single(builder.compare("ne", answer, 0))
    callees.check_cuda_call(frame, call)
    callee = callees.resolve(frame, call)
    pairs = _pairs(call, callee)
    if not _is_elemental(callee, pairs):
        result = _call(frame, call, callee, [_argument(frame, *pair) for pair in pairs])
        assert result is not None
        if call.rank or stores._gives_pointer(call):
            return operands.in_memory(builder, result)
        return operands.single(result)
    arrays = [_elements(frame, pair) for pair in pairs]

    def at(indices: Sequence[Value]) -> Value:
        result = _call_for_element(frame, call, callee, pairs, arrays, indices)
        assert result is not None
        return result

    reads = [
        read
        for (dummy, _), array in zip(pairs, arrays, strict=True)
        if array
        # An element's pointers may lead to any other.
        for read in (array.shuffled_reads() if _holds_pointer(dummy) else array.reads)
    ]
    captured = frame.file.captures.variables.get(callee.unit, ()) if callee.unit else ()
    reads += [Read(frame.variable(reference_to(variable, call)), None) for variable in captured]
    if _may_read_globals(frame, callee):
        reads.append(Read(operands.absent(frame, BYTES), None))  # of which nothing is known
    return Operand(_shape(frame, call, pairs, arrays), at, reads)


def _may_read_globals(frame: Frame, callee: callees.Callee) -> bool:
    if callee.unit is None or callee.unit in frame.file.unfinished:
        return True
    body = frame.file.functions[callee.name].body
    return any(op.declared for op in body.all(fir.Declare)) or bool(body.all(fir.Call))


def _statement_function(frame: Frame, call: ProcedureCall) -> Operand:
    procedure = call.procedure
    assert procedure.statement_function is not None
    temporaries = {}
    for dummy, actual in zip(procedure.interface.dummies or (), call.arguments, strict=True):
        assert isinstance(dummy, Variable) and actual is not None
        temporaries[dummy] = signatures.new_memory(frame, dummy)
        operands.write(frame.builder, frame.scalar(actual), temporaries[dummy])
    with frame.using(frame.bound(temporaries)):
        value = frame.scalar(procedure.statement_function())
    type = frame.types.value(call.type)
    if types.is_simple(type):
        return operands.single(frame.builder.convert(value, type))
    return operands.single(operands.copied(frame, operands.single(value), type))


def _pairs(call: ProcedureCall, callee: callees.Callee) -> list[_Pair]:
    procedure, actuals = callee.procedure, call.arguments
    if procedure.interface.dummies is None:
        return [_Pair(_implied_dummy(actual), actual) for actual in actuals if actual]
    dummies = [signatures.checked_dummy(d, procedure) for d in procedure.interface.dummies]
    is_unchecked = call.procedure.interface.dummies is None
    if len(dummies) != len(actuals) or (is_unchecked and any(map(_needs_interface, dummies))):
        raise CompileError(
            call.location,
            f"this call does not match the arguments of '{procedure.name}'; "
            "give the caller its interface",
            [(procedure.location, "it is defined here")],
        )
    result = procedure.interface.result
    if is_unchecked and result is not None and (result.rank or has_descriptor(result)):
        raise CompileError(
            call.location,
            f"'{procedure.name}' gives an array or a pointer; give the caller its interface",
            [(procedure.location, "it is defined here")],
        )
    return [_Pair(*pair) for pair in zip(dummies, actuals, strict=True)]


def _needs_interface(dummy: Variable) -> bool:
    return signatures.is_assumed_shape(dummy) or has_descriptor(dummy) or dummy.has(Attribute.VALUE)


def _implied_dummy(actual: Expr) -> Variable:
    """With no interface, any argument may be an assumed-size array."""
    return Variable("", actual.type, location=actual.location)


def _is_elemental(callee: callees.Callee, pairs: list[_Pair]) -> bool:
    return callee.procedure.interface.elemental and any(a and a.rank for _, a in pairs)


def _elements(frame: Frame, pair: _Pair) -> Operand | None:
    if pair.actual is None:
        return None
    is_changed = pair.dummy.intent in (Intent.OUT, Intent.INOUT)
    if is_changed or (pair.dummy.has(Attribute.OPTIONAL) and designators.is_variable(pair.actual)):
        return designators.operand(frame, pair.actual)
    return frame.evaluate(pair.actual)


def _call_for_element(
    frame: Frame,
    call: ProcedureCall,
    callee: callees.Callee,
    pairs: list[_Pair],
    arrays: list[Operand | None],
    indices: Sequence[Value],
) -> Value | None:
    builder, arguments = frame.builder, []
    for (dummy, actual), array in zip(pairs, arrays, strict=True):
        type = signatures.passed_type(frame.types, dummy)
        if array is None or actual is None:
            arguments.append(_Argument(operands.absent(frame, type)))
        elif array.place is None or signatures.is_by_value(dummy):
            arguments.append(_Argument(_passed_value(frame, array.element(indices), actual, type)))
        else:
            address = designators.as_type(
                builder, array.place(indices if array.extents else ()), type
            )
            if dummy.has(Attribute.OPTIONAL) and array.data is not None:
                address = _unless_absent(frame, builder.is_present(array.data), address)
            arguments.append(_effects(_Argument(address), dummy))
    return _call(frame, call, callee, arguments)


def _passed_value(frame: Frame, value: Value, actual: Expr, type: Type) -> Value:
    builder = frame.builder
    if types.is_simple(type):
        return builder.convert(value, type)
    if types.is_simple(value.type):
        value = builder.temporary(builder.convert(value, frame.types.element(actual.type)))
    return designators.as_type(builder, value, type)


def _effects(argument: _Argument, dummy: Variable) -> _Argument:
    is_pointer = dummy.has(Attribute.POINTER)  # its intent says nothing of its target
    argument.writes = not _only_reads(dummy) or is_pointer or _holds_pointer(dummy)
    argument.defines = dummy.intent is Intent.OUT and not dummy.rank and not is_pointer
    argument.updates = dummy.intent is Intent.INOUT and not dummy.rank
    return argument


def _holds_pointer(variable: Variable) -> bool:
    parts = variable.type.derived.components if variable.type.derived else []
    return any(
        part.has(Attribute.POINTER) or (part.type != variable.type and _holds_pointer(part))
        for part in parts
    )


def _unless_absent(frame: Frame, is_present: Value, value: Value) -> Value:
    return frame.builder.select(is_present, value, operands.absent(frame, value.type))


def _argument(frame: Frame, dummy: Variable, actual: Expr | None) -> _Argument:
    builder, type = frame.builder, signatures.passed_type(frame.types, dummy)
    is_null = isinstance(actual, syntax.IntrinsicCall) and actual.name == "null"
    if actual is None or (is_null and not has_descriptor(dummy)):
        return _Argument(operands.absent(frame, type))
    if (actual.type.category is Category.CHARACTER) != (dummy.type.category is Category.CHARACTER):
        raise CompileError(actual.location, f"'{actual.text}' has the wrong type for this argument")
    if has_descriptor(dummy):
        return _effects(_Argument(_descriptor(frame, actual, type)), dummy)
    is_index = isinstance(actual, syntax.VariableRef) and actual.variable in frame.names.indices
    is_variable = designators.is_variable(actual) and not is_index
    if not actual.rank and (signatures.is_by_value(dummy) or not is_variable):
        if not (dummy.rank and designators.is_designator(actual)):
            return _Argument(_passed_value(frame, frame.scalar(actual), actual, type))
    # What is left of scalars may be an element of a constant, which stands for those after it.
    is_in_place = is_variable or not actual.rank
    data = designators.data(frame, actual) if is_in_place else operands.stored_value(frame, actual)
    if actual.rank and actual.type.polymorphic:  # the elements may be larger than their type
        data = builder.rebox(data, Box(types.data_type(data.type)))
    argument = _Argument(data, spans=not actual.rank and (dummy.rank > 0 or not dummy.name))
    if is_variable:
        _effects(argument, dummy)
    if not types.is_contiguous(data.type) and types.is_contiguous(type):
        _pack(frame, argument, dummy)
    if isinstance(type, Box) and dummy.rank and signatures.is_assumed_shape(dummy):
        argument.value = builder.rebox(argument.value, type)
    else:
        argument.value = designators.as_type(builder, argument.value, type)
    if dummy.has(Attribute.OPTIONAL) and isinstance(actual, syntax.VariableRef):
        if actual.variable.has(Attribute.OPTIONAL):
            argument.value = _unless_absent(frame, frame.is_present(actual), argument.value)
    return argument


def _descriptor(frame: Frame, actual: Expr, type: Type) -> Value:
    """A target, or a pointer of a stricter type, goes to a pointer in a descriptor of its own."""
    assert isinstance(type, Ref)
    if designators.is_variable(actual):
        storage = designators.storage(frame, actual)
        given, wanted = types.box_of(storage.type), types.box_of(type)
        if types.is_descriptor_storage(storage.type) and given and wanted:
            if (given.holder, given.polymorphic) == (wanted.holder, wanted.polymorphic):
                return frame.builder.convert(storage, type)
    descriptor = frame.builder.alloca(type.target)
    stores.associate_pointer(frame, descriptor, actual)
    return descriptor


def is_packed(frame: Frame, data: Value) -> Value:
    builder = frame.builder
    packed, expected = builder.constant(1, I1), builder.element_size(data)
    if types.is_contiguous(data.type):
        return packed
    for extent, stride in zip(
        builder.extents(data), builder.dimensions(data, "stride"), strict=True
    ):
        fits = builder.either(
            builder.compare("eq", stride, expected), builder.compare("lt", extent, 2)
        )
        packed, expected = builder.both(packed, fits), builder.times(expected, extent)
    return packed


def _pack(frame: Frame, argument: _Argument, dummy: Variable) -> None:
    """Copies an array in and out, if at run time it turns out not to be contiguous."""
    builder, data = frame.builder, argument.value
    stays = builder.either(is_packed(frame, data), builder.negation(builder.is_present(data)))
    if isinstance(data, fir.Slice) and data.kept[0]:
        # A row is hardly ever contiguous, and a copy that is certain can be laid out by lane.
        stays = builder.constant(0, I1)
    original = operands.in_memory(builder, data)
    extents = [builder.select(stays, 0, extent) for extent in original.extents]
    room = operands.new_array(builder, types.element_type(data.type), extents, original)

    def copy(source: Value, destination: Value) -> None:
        with builder.loops(extents) as indices:
            value = operands.read(builder, operands.element_of(builder, source, indices))
            operands.write(builder, value, operands.element_of(builder, destination, indices))

    # Also for intent(out), of which a callee may define only the part that its bounds cover.
    copy(data, room)
    if argument.writes:
        argument.after = lambda: copy(room, data)
    type = Box(types.data_type(data.type), contiguous=True)
    address = builder.select(stays, builder.address(data), builder.address(room))
    size = builder.element_size(data) if types.has_dynamic_size(type) else None
    argument.value = builder.add(fir.Embox(address, original.extents, [], [], size, type=type))


def _call(
    frame: Frame, call: ProcedureCall, callee: callees.Callee, arguments: list[_Argument]
) -> Value | None:
    """The value of a function."""
    builder, file, interface = frame.builder, frame.file, callee.procedure.interface
    result = interface.result if call.type.category is not Category.NONE else None
    returned, memory = signatures.returned_type(frame.types, result), None
    if result is not None and returned == VOID:
        memory = _result_memory(frame, callee, result, arguments)
        type = signatures.passed_type(frame.types, result)
        passed = memory if has_descriptor(result) else designators.as_type(builder, memory, type)
        arguments = [_Argument(passed, writes=True), *arguments]
    for variable in list(file.captures.variables.get(callee.unit, ())) if callee.unit else ():
        captured = frame.variable(reference_to(variable, call))
        type = callees.captured_type(file, variable)
        captured = (
            builder.rebox(captured, type)
            if isinstance(type, Box)
            else designators.as_type(builder, captured, type)
        )
        if variable.has(Attribute.OPTIONAL):
            captured = _unless_absent(
                frame, frame.is_present(reference_to(variable, call)), captured
            )
        arguments.append(_Argument(captured, writes=True))
    given = [argument.value.type for argument in arguments]
    function = callees.declared(file, callee.name, given, returned, call.location)
    function.cuda = function.cuda or callee.procedure.cuda
    wanted = [argument.type for argument in function.body.arguments]
    if (
        len(given) != len(wanted)
        or function.result != returned
        or not all(map(_fits, given, wanted))
    ):
        raise CompileError(
            call.location,
            f"this call of '{call.procedure.name}' does not agree with its definition or with an "
            "earlier call; give the caller its interface",
        )
    value = builder.add(
        fir.Call(
            callee.name,
            [builder.convert(a.value, type) for a, type in zip(arguments, wanted, strict=True)],
            writes=tuple(i for i, a in enumerate(arguments) if a.writes),
            defines=tuple(i for i, a in enumerate(arguments) if a.defines),
            updates=tuple(i for i, a in enumerate(arguments) if a.updates),
            spans=tuple(i for i, a in enumerate(arguments) if a.spans),
            pure=interface.pure,
            type=returned,
            location=call.location,
        )
    )
    for argument in arguments:
        if argument.after:
            argument.after()
    if memory is not None:
        data = builder.data(memory)
        return data if call.rank or stores._gives_pointer(call) else operands.read(builder, data)
    return None if result is None else builder.convert(value, frame.types.value(call.type))


def _fits(given: Type, wanted: Type) -> bool:
    return given == wanted or (isinstance(given, Ref) and isinstance(wanted, Ref))


def _result_memory(
    frame: Frame, callee: callees.Callee, result: Variable, arguments: list[_Argument]
) -> Value:
    """The result's bounds and length are expressions of the dummies."""
    callees.checked_result(result, callee.procedure)
    dummies = [d for d in callee.procedure.interface.dummies or () if isinstance(d, Variable)]
    passed = {dummy: argument.value for dummy, argument in zip(dummies, arguments, strict=False)}
    bound: dict[Variable, Value] = {}

    def bind_what_sizes(variable: Variable) -> None:
        bounds = [(d.lower, d.upper) for d in variable.shape.dimensions] if variable.shape else []
        for needed in used((*bounds, variable.type.length)):
            if needed in passed and needed not in bound:
                bind_what_sizes(needed)
                with frame.using(frame.bound(bound)):
                    if signatures.is_by_value(needed):
                        bound[needed] = frame.builder.temporary(passed[needed])
                    else:
                        bound[needed] = signatures.shaped_at(frame, needed, passed[needed])

    bind_what_sizes(result)
    with frame.using(frame.bound(bound)):
        memory = signatures.new_memory(frame, result)
    stores.initialize(frame, result, memory)
    return memory
