"""The device versions of procedures.

An internal procedure takes the variables of its host that it uses as extra arguments. Module and
common variables are reached through the slots that `declare` gives them; without that, a procedure
with no `routine` directive takes those that it only reads as extra arguments too.
"""

from __future__ import annotations

from accfort.abi.symbols import routine_symbol
from accfort.diagnostics import CompileError, Language
from accfort.fortran.semantics.expressions import VariableRef
from accfort.fortran.semantics.symbols import Attribute, Intent, Routine, Scope, Variable
from accfort.fortran.statements.units import Unit
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import fir
from accfort.ir.types import VOID, Ref
from accfort.lower import intrinsics, variables, walking
from accfort.lower.directives import constructs
from accfort.lower.expressions import callees, expressions, operands, signatures, stores
from accfort.lower.file import File
from accfort.lower.frame import Dispatcher, Frame, reference_to
from accfort.lower.statements import local_variables, statements, volatile
from accfort.lower.types import has_descriptor, unsupported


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
    callees.describe(file, name, routine, unit.location)
    file.unfinished.add(unit)
    RoutineFrame(file, unit, function, routine).lower()
    file.unfinished.remove(unit)
    return file.add(function, unit.location)


DISPATCHER = Dispatcher(expressions.evaluate, intrinsics.evaluate, constructs.lower, define)


class RoutineFrame(Frame):
    def __init__(
        self, file: File, unit: Unit, function: fir.Function, routine: Routine | None
    ) -> None:
        language = Language.CUDA_FORTRAN if unit.cuda else Language.OPENACC
        super().__init__(file, unit.location.in_language(language), DISPATCHER)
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
            dummies.insert(0, callees.checked_result(result, unit.procedure))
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
            self.arguments[variable] = body.add_argument(callees.captured_type(file, variable))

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
                        stores.initialize(self, dummy, memory)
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
            volatile.honour(self, self.function.body)

    def device_scopes(self) -> list[Scope | None]:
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
            argument = self.function.body.add_argument(callees.captured_type(self.file, variable))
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
        copy = signatures.new_memory(self, variable)
        with builder.when(builder.is_present(argument)):
            operands.write(builder, operands.read(builder, memory), copy)
        return copy

    def global_variable(self, reference: VariableRef) -> Value:
        builder, variable = self.builder, reference.variable
        if variable.equivalence:
            raise unsupported(
                reference.location, f"the equivalenced '{variable.name}' in a routine", "pass it in"
            )
        if variable.cuda and variables.is_threadprivate(self.file, variable):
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
