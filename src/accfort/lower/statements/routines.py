"""The device versions of procedures.

An internal procedure takes the variables of its host that it uses as extra arguments. Module and
common variables are reached through the slots that `declare` gives them; without that, a procedure
with no `routine` directive takes those that it only reads as extra arguments too.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from accfort.abi.symbols import host_symbol, routine_symbol
from accfort.advice import Advice
from accfort.diagnostics import CompileError, Language, Location
from accfort.fortran.semantics.expressions import ProcedureCall, VariableRef
from accfort.fortran.semantics.symbols import Attribute, Intent, Procedure, Routine, Scope, Variable
from accfort.fortran.statements.units import Unit
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import VOID, Box, Ref, Type
from accfort.lower import signatures, variables, walking
from accfort.lower.cuda import procedures as cuda_procedures
from accfort.lower.expressions import operands
from accfort.lower.file import File
from accfort.lower.frame import Frame, reference_to
from accfort.lower.statements import local_variables, statements
from accfort.lower.types import has_descriptor, unsupported


class Callee(NamedTuple):
    procedure: Procedure  # with the fullest interface that this file knows
    name: str
    unit: Unit | None


def resolve(file: File, call: ProcedureCall, advice: Advice) -> Callee:
    """Finds what a call means on the device, and lowers it if it is in this file."""
    procedure = call.procedure
    if procedure.is_indirect or call.dispatched:
        raise unsupported(
            call.location,
            f"the call of '{procedure.name}', whose target is chosen at run time,",
            "call a procedure by its own name, or make the binding non_overridable",
        )
    unit = file.program.definition(procedure)
    routine = procedure.routine or (unit.procedure.routine if unit and unit.procedure else None)
    if routine is None and unit is None:
        routine = file.program.imported_routine(procedure)
    symbol = file.symbol(procedure)
    if routine is not None and routine.bind is not None:
        unit, symbol = _bound(file, procedure, routine, routine.bind)
    if unit is not None and unit.procedure is not None:
        return Callee(unit.procedure, define(file, unit, routine).name, unit)
    if routine is None:
        raise CompileError(
            call.location,
            f"'{procedure.name}' is called in device code, but has no device version; "
            + advice.give_device_version.format(procedure.name),
        )
    name = routine_symbol(symbol)
    if name not in file.functions:
        _describe(file, name, routine, call.location)
    return Callee(procedure, name, None)


def _bound(
    file: File, procedure: Procedure, routine: Routine, name: str
) -> tuple[Unit | None, str]:
    """A name means a procedure beside the one with the clause; a string may be a symbol."""
    for unit in file.program.units:
        if unit.procedure and (unit.name == name.lower() or file.symbol(unit.procedure) == name):
            return unit, name
    if routine.bind_is_string:
        return None, name
    return None, host_symbol(name.lower(), procedure.module, None, file.layout.conventions)


def _describe(file: File, name: str, routine: Routine | None, location: Location) -> None:
    stated = routine or Routine()
    gang_dim = stated.gang_dimension if stated.gang_dimension > 1 else None
    op = acc.Routine(name, stated.level, gang_dim, stated.bind, stated.nohost, routine is None)
    if name not in file.described:
        file.described.add(name)
        file.add(op, location)


def declared(
    file: File, name: str, arguments: list[Type], result: Type, at: Location
) -> fir.Function:
    """The function of that name, which the first call declares if it is defined elsewhere."""
    if name not in file.functions:
        function = file.functions[name] = file.add(fir.Function(name, result=result), at)
        for type in arguments:
            function.body.add_argument(type)
    return file.functions[name]


def is_internal(unit: Unit) -> bool:
    return unit.host is not None and unit.host.kind not in ("module", "submodule")


def define(file: File, unit: Unit, routine: Routine | None = None) -> fir.Function:
    procedure = unit.procedure
    assert procedure is not None
    if unit.host is not None and is_internal(unit):
        name = f"{unit.host.name}.{unit.name}.line{unit.location.line}"
    else:
        name = routine_symbol(file.symbol(procedure))
    if name in file.functions:
        file.has_recursion |= unit in file.unfinished
        return file.functions[name]
    if unit.has_entry:
        raise unsupported(unit.location, "a procedure with 'entry'", "make each its own procedure")
    routine = procedure.routine or routine
    function = fir.Function(name, private=is_internal(unit), location=unit.location)
    function.cuda = unit.cuda
    file.functions[name] = function
    _describe(file, name, routine, unit.location)
    file.unfinished.add(unit)
    RoutineFrame(file, unit, function, routine).lower()
    file.unfinished.remove(unit)
    return file.add(function, unit.location)


def captured_type(file: File, variable: Variable) -> Type:
    type = file.types.variable(variable)
    if isinstance(type, Box) and type.polymorphic:
        return replace(type, polymorphic=False) if variable.rank else Ref(type.target)
    return type


class RoutineFrame(Frame):
    def __init__(
        self, file: File, unit: Unit, function: fir.Function, routine: Routine | None
    ) -> None:
        language = Language.CUDA_FORTRAN if unit.cuda else Language.OPENACC
        super().__init__(file, unit.location.in_language(language))
        assert unit.procedure is not None
        self.unit, self.function, self.interface = unit, function, unit.procedure.interface
        self.is_sequential = routine is None or routine.level == "seq"
        self.is_implicit = routine is None
        self.is_cuda = unit.cuda is not None
        self.arguments: dict[Variable, Value] = {}
        result, body = self.interface.result, function.body
        function.result = signatures.returned_type(self.types, result)
        dummies = [
            signatures.checked_dummy(d, unit.procedure) for d in self.interface.dummies or ()
        ]
        if result is not None and function.result == VOID:
            dummies.insert(0, checked_result(result, unit.procedure))
        for dummy in dummies:
            self.arguments[dummy] = body.add_argument(signatures.passed_type(self.types, dummy))
        function.noalias = tuple(
            position
            for position, dummy in enumerate(dummies)
            if not dummy.has(Attribute.POINTER, Attribute.TARGET, Attribute.VOLATILE)
            and not signatures.is_by_value(dummy)
        )
        self.captured = file.captures.variables.setdefault(unit, [])
        for variable in self.captured:
            self.arguments[variable] = body.add_argument(captured_type(file, variable))

    def lower(self) -> None:
        builder, result = self.builder, self.interface.result
        for dummy, argument in list(self.arguments.items()):
            is_fresh = dummy.intent is Intent.OUT and dummy not in self.captured
            if is_fresh and dummy.has(Attribute.ALLOCATABLE):
                self.fail_unless(
                    builder.negation(builder.is_present(builder.data(argument, nullable=True))),
                    f"'{dummy.name}' has intent(out), so this call would deallocate it, which "
                    "device code cannot do; give it intent(inout)",
                )
            # A kernel's are set before it starts, or its threads would wipe out others' stores.
            is_fresh = is_fresh and (self.unit.cuda != "global" or is_internal(self.unit))
            if is_fresh and dummy.type.derived and not has_descriptor(dummy):
                memory = self.variable(reference_to(dummy))
                if not signatures.is_assumed_size(dummy):
                    with builder.when(builder.is_present(argument)):
                        local_variables.initialize(self, dummy, memory)
        statements.lower_all(self, self.unit.body())
        builder.add(fir.Label(statements.RETURN))
        value = None
        if result is not None and self.function.result != VOID:
            value = builder.load(self.variable(reference_to(result)))
        builder.add(fir.Return(value))
        Builder(self.function.body).move(
            *self.prologue.region.take_ops(), *builder.region.take_ops()
        )
        statements.check_branches(self.function.body)
        if self.is_cuda:
            cuda_procedures.honour_volatile(self, self.function.body)

    def own_scopes(self) -> list[Scope | None]:
        return [self.unit.scope, *self.blocks]

    def make_local(self, reference: VariableRef) -> Value:
        return local_variables.make(self, reference.variable)

    def make(self, reference: VariableRef) -> Value:
        variable = reference.variable
        if variable in self.captured:
            return self.named(variable, self.arguments[variable], may_be_shared=True)
        if variable in self.arguments:
            return self.dummy(variable, self.arguments[variable])
        owner = getattr(variable.scope, "owner", None)
        is_global = variable.common is not None or variable.module is not None
        if owner is self.unit and not is_global:
            return self.make_local(reference)
        if is_global and (variable.declare or variable.cuda in ("device", "constant", "managed")):
            return self.global_variable(reference)
        if is_global and self.is_cuda:
            raise CompileError(
                reference.location if reference.location.line else self.builder.location,
                f"'{self.unit.name}' runs on the device, and uses the host's '{variable.name}'; "
                "make it device, constant or managed, or pass it in",
            )
        is_hosts = is_internal(self.unit) and (owner is self.unit.host or variable.module)
        if is_hosts or self.only_reads_from_module(variable):
            self.function.private = True  # no other file knows of the extra argument
            self.captured.append(variable)
            self.file.captures.count += 1
            argument = self.function.body.add_argument(captured_type(self.file, variable))
            self.arguments[variable] = argument
            return self.named(variable, argument, may_be_shared=True)
        spelling = f"/{variable.common.name}/" if variable.common else variable.name
        raise CompileError(
            reference.location if reference.location.line else self.builder.location,
            f"the device routine '{self.unit.name}' uses the global variable '{variable.name}'; "
            f"add '!$acc declare create({spelling})' where it is declared, or pass it in",
        )

    def only_reads_from_module(self, variable: Variable) -> bool:
        """If so, and it has no `routine` directive, it takes the variable from its caller."""
        if not (self.is_implicit and variable.module):
            return False
        return variable not in walking.assigned_variables(self.unit.body())

    def named(self, variable: Variable, memory: Value, *, may_be_shared: bool = False) -> Value:
        name = fir.Declare(memory=memory, type=memory.type)
        variables.describe(self.file, name, variable)
        name.declared = name.declared if may_be_shared else None
        return self.builder.add(name)

    def dummy(self, variable: Variable, argument: Value) -> Value:
        builder = self.builder
        if signatures.is_by_value(variable):
            memory = builder.alloca(argument.type, variable.name)
            builder.store(argument, memory)
            return memory
        memory = signatures.shaped_at(self, variable, argument)
        if not variable.has(Attribute.VALUE):
            return self.named(variable, memory)
        own = signatures.new_memory(self, variable)
        with builder.when(builder.is_present(argument)):
            operands.write(builder, operands.read(builder, memory), own)
        return own

    def global_variable(self, reference: VariableRef) -> Value:
        builder, variable = self.builder, reference.variable
        if variable.equivalence:
            raise unsupported(
                reference.location, f"the equivalenced '{variable.name}' in a routine", "pass it in"
            )
        if variable.cuda and cuda_procedures.is_threadprivate(self.file, variable):
            raise unsupported(
                builder.location,
                f"the threadprivate '{variable.name}' in device code",
                "pass it in",
            )
        slot, offset = self.file.slot(variable, builder.location)
        address: Value = builder.add(fir.AddressOf(slot.name, type=Ref(slot.holds)))
        if slot.common:
            type = Ref(self.types.component(variable))
            address = builder.offset(address, builder.constant(offset), type)
        memory = signatures.shaped_at(self, variable, address)
        return self.named(variable, memory, may_be_shared=True)

    def is_present(self, reference: VariableRef) -> Value:
        self.original(reference)
        return self.builder.is_present(self.arguments[reference.variable])


def checked_result(result: Variable, procedure: Procedure) -> Variable:
    if result.has(Attribute.ALLOCATABLE) or result.type.polymorphic:
        raise unsupported(
            procedure.location,
            f"the allocatable or polymorphic result of '{procedure.name}'",
            "give it an explicit shape and type",
        )
    return result
