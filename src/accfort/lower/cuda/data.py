"""CUDA Fortran's data: the slots of module variables, and the steps of expanded host statements."""

from __future__ import annotations

import math
import re

from accfort.diagnostics import CompileError, Language
from accfort.fortran.cuda.data import allocated_memory, is_static, static_bounds
from accfort.fortran.names.analysis import analyze_target
from accfort.fortran.semantics.expressions import VariableRef
from accfort.fortran.semantics.shapes import whole_variable
from accfort.fortran.semantics.symbols import Variable
from accfort.fortran.source.patterns import Pattern, split, word
from accfort.fortran.source.text import Text
from accfort.fortran.statements.host_places import Place, host_places
from accfort.fortran.statements.tree import Directive
from accfort.fortran.statements.units import Unit
from accfort.ir import types
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import cuf_data, fir
from accfort.ir.types import I64
from accfort.lower import variables
from accfort.lower.file import File
from accfort.lower.host_frame import HostFrame, guard_of
from accfort.lower.variables import is_threadprivate

_STEP = Pattern("call <name>{arguments}")
_START = re.compile(rf"call\s*(?:{'|'.join(cuf_data.PROCEDURES)})\s*\(")


def lower_unit(file: File, unit: Unit) -> None:
    if not unit.file.dialect.cuda:
        return
    if unit.scope.module is not None:
        _register_globals(file, unit)
    statements = file.program.source.statements
    steps = {index for index in unit.actions if _START.match(statements[index].text.string)}
    if steps:
        name = f"{unit.scope.qualifier}.data"
        function = fir.Function(name, "host", location=unit.location)
        for place in host_places(unit):
            if place.statement.index in steps:
                Builder(function.body).move(*_Step(file, place).lower().ops())
        file.functions[name] = file.add(function, unit.location)


def _register_globals(file: File, unit: Unit) -> None:
    for entity in unit.scope.declarations.entities.values():
        variable = unit.scope.local_symbol(entity.name) if entity.cuda else None
        if isinstance(variable, Variable) and variable.cuda not in (None, "pinned"):
            if is_threadprivate(file, variable):
                _check_threadprivate(variable)
                continue
            slot, _ = file.slot(variable, variable.location)
            memory = variable.cuda
            if is_static(variable):
                memory = allocated_memory(variable.cuda, variable.type)
                slot.initial = _initial_bytes(file, variable, slot.holds)
            slot.data_clause = "cuf_managed" if memory == "managed" else "cuf_device"
            slot.location = variable.location.in_language(Language.CUDA_FORTRAN)


def _check_threadprivate(variable: Variable) -> None:
    if is_static(variable):
        raise CompileError(
            variable.location,
            f"'{variable.name}' is {variable.cuda} data and threadprivate, so each thread must "
            "allocate its own; make it allocatable",
        )


def _initial_bytes(file: File, variable: Variable, holds: types.Type) -> bytes:
    if variable.initial is not None:
        data, count = file.images.of(variable.initial, holds), 1
    else:
        info = file.type_descriptors.with_default(variable.type, variable.location)
        data = info.data if info else b""
        count = math.prod(extent or 0 for extent in types.static_extents(holds))
    return data * count if any(data) else b""


class _Step:
    def __init__(self, file: File, place: Place) -> None:
        self.file = file
        self.place = place
        location = place.statement.text.location.in_language(Language.CUDA_FORTRAN)
        directive = Directive("cuf", location, [], place.scope)
        self.frame = HostFrame(file, directive, ())

    def lower(self) -> HostFrame:
        parts = _STEP.match(self.place.statement.text)
        assert parts is not None
        makers = {
            cuf_data.TRANSFER: self.transfer,
            cuf_data.ALLOCATE: self.allocate,
            cuf_data.ALIAS: self.alias,
            cuf_data.BIND: self.bind,
            cuf_data.ADOPT: self.adopt,
        }
        self.frame.builder.add(makers[parts.word("name")](split(parts["arguments"])))
        return self.frame

    def transfer(self, arguments: list[Text]) -> cuf_data.Step:
        target, target_side, source, source_side = arguments
        return cuf_data.DataTransfer(
            self.variable(source),
            self.variable(target),
            from_device=word(source_side) == "device",
            to_device=word(target_side) == "device",
            statement=self.place.statement.index,
        )

    def allocate(self, arguments: list[Text]) -> cuf_data.Step:
        variable, memory, status, *bounds = arguments
        builder = self.frame.builder
        values: list[Value] = [builder.add(fir.HostValue(b.string, type=I64)) for b in bounds]
        return cuf_data.Allocate(
            self.variable(variable, real_descriptor=True),
            word(memory),
            values[0::2],
            values[1::2],
            None if word(status) == "*" else self.variable(status),
            statement=self.place.statement.index,
        )

    def adopt(self, arguments: list[Text]) -> cuf_data.Step:
        variable, memory = arguments
        descriptor = self.variable(variable, real_descriptor=True)
        return cuf_data.Adopt(descriptor, word(memory), statement=self.place.statement.index)

    def alias(self, arguments: list[Text]) -> cuf_data.Step:
        pointer, target = arguments
        return cuf_data.Alias(
            self.variable(pointer, real_descriptor=True),
            self.variable(target),
            statement=self.place.statement.index,
        )

    def bind(self, arguments: list[Text]) -> cuf_data.Step:
        reference = analyze_target(arguments[0], self.place.scope)
        assert isinstance(reference, VariableRef)
        slot, _ = self.file.slot(reference.variable, reference.location)
        lowers = tuple(static_bounds(reference.variable)[0::2])
        return cuf_data.Bind(
            slot.name, slot.holds, lowers, len(arguments) > 1, statement=self.place.statement.index
        )

    def variable(self, text: Text, *, real_descriptor: bool = False) -> Value:
        """A whole variable or component."""
        designator = analyze_target(text, self.place.scope)
        whole = whole_variable(designator)
        assert whole is not None
        op = fir.HostVariable(guard=guard_of(whole), type=self.file.types.variable(whole))
        variables.describe_part(self.file, op, designator)
        if whole.selector is not None:
            op.optional = op.assumed_size = False
        if real_descriptor:
            op.real_descriptor, op.type_name = True, self.frame.type_name(designator)
        return self.frame.builder.add(op)
