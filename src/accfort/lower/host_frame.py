"""The lowering of one directive of host code, whose variables and values the host supplies."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from accfort.diagnostics import CompileError
from accfort.fortran.cuda import data
from accfort.fortran.semantics import kinds, symbols
from accfort.fortran.semantics.expressions import Expr, IntrinsicCall, VariableRef, subexpressions
from accfort.fortran.semantics.shapes import has_shape, whole_variable
from accfort.fortran.semantics.symbols import Attribute, Category, ShapeKind, Variable
from accfort.fortran.statements.tree import Directive, Statement
from accfort.ir.core import Op, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import (
    I1,
    I8,
    Array,
    Box,
    Ref,
    Type,
    data_type,
    is_descriptor_storage,
    is_simple,
)
from accfort.lower import variables, walking
from accfort.lower.expressions import signatures
from accfort.lower.file import File
from accfort.lower.frame import Frame
from accfort.lower.routines import DISPATCHER
from accfort.lower.statements import local_variables
from accfort.lower.types import unsupported

_ANY_BYTES = Box(Array((None,), I8), contiguous=True)


def check_has_rank(designator: Expr) -> None:
    if has_shape(designator, ShapeKind.ASSUMED_RANK):
        raise unsupported(
            designator.location, f"the assumed-rank '{designator.text}'", "use 'select rank' first"
        )


def guard_of(variable: Variable) -> str | None:
    if variable.has(Attribute.POINTER):
        return "associated"
    return "allocated" if variable.has(Attribute.ALLOCATABLE) else None


def _for_gfortran(expr: Expr) -> str:
    """nvfortran lets `allocated` ask of a pointer, and programs do so in `if` clauses."""
    text = expr.text.string
    for part in subexpressions(expr):
        if isinstance(part, IntrinsicCall) and part.name == "allocated" and part.arguments[0]:
            variable = whole_variable(part.arguments[0])
            if variable is not None and variable.has(Attribute.POINTER):
                text = text.replace(part.text.string, f"associated({part.arguments[0].text})")
    return text


class HostFrame(Frame):
    def __init__(
        self,
        file: File,
        directive: Directive,
        on_device: Collection[Variable],
        parts_on_device: Collection[Expr] = (),
    ) -> None:
        """`on_device` are the variables that an enclosing `host_data` has at device addresses."""
        super().__init__(file, directive.location, DISPATCHER)
        self.scope = directive.scope
        self.on_device, self.parts_on_device = on_device, parts_on_device
        self.is_on_host = True
        self.body: Sequence[Statement] = ()  # of a compute construct
        self._presences: dict[Variable, Value] = {}
        self._pointers: list[tuple[VariableRef, fir.HostVariable]] = []

    def ops(self) -> list[Op]:
        for reference, op in self._pointers:
            is_routines_too = bool(self.body) and op.declared in ("create", "copyin")
            if is_descriptor_storage(op.type) and (
                is_routines_too
                or walking.may_repoint(self.body, reference)
                or walking.may_hand_on(self.body, reference)
            ):
                with suppress(CompileError):  # only a target that must reach the host needs it
                    op.type_name, op.real_descriptor = self.type_name(reference), True
        return [*self.prologue.region.take_ops(), *self.builder.region.take_ops()]

    @contextmanager
    def on_host(self, is_on_host: bool) -> Iterator[None]:
        saved, self.is_on_host = self.is_on_host, is_on_host
        try:
            yield
        finally:
            self.is_on_host = saved

    def may_change(self, variable: Variable) -> bool:
        return not self.is_on_host and variable in walking.assigned_variables(self.body)

    def host_value(self, expr: Expr) -> Value:
        data.check_on_host(expr)
        return self.builder.add(
            fir.HostValue(_for_gfortran(expr), type=self.types.value(expr.type))
        )

    def spelling(self, reference: VariableRef) -> str:
        """How the host can name the variable at the directive."""
        written = reference.text.string
        if written and self.scope.lookup(written.lower()) is reference.variable:
            return written
        if (name := self.scope.local_name(reference.variable)) is None:
            raise CompileError(
                self.builder.location,
                f"this needs the variable '{reference.variable.name}', which cannot be named here; "
                "rename what hides it, or make it public",
            )
        return name

    def variable(self, reference: VariableRef) -> Value:
        if not self.is_on_host:
            check_has_rank(reference)
        return super().variable(reference)

    def make(self, reference: VariableRef) -> Value:
        variable = reference.variable
        if variable.has(Attribute.COARRAY):
            raise unsupported(reference.location, f"the coarray '{variable.name}'", "copy it")
        op = fir.HostVariable(
            guard=guard_of(variable), any_rank=signatures.is_assumed_rank(variable)
        )
        op.type = _ANY_BYTES if op.any_rank else self.types.variable(variable)
        is_on_device = variable.cuda in ("device", "managed")
        # Each local device scalar has been made allocatable, but must still count as a scalar.
        if is_on_device and variable.has(Attribute.ALLOCATABLE) and is_simple(data_type(op.type)):
            op.type = Ref(data_type(op.type))
        variables.describe(self.file, op, variable)
        op.name = self.spelling(reference)
        if variable in self.on_device:
            op.uniq_name, op.declared = f"{op.uniq_name}.device", "deviceptr"
            op.optional = False
        if variable.has(Attribute.POINTER) and not op.any_rank:
            self._pointers.append((reference, op))
        return self.builder.add(op)

    def host_target(self, pointer: VariableRef, type: Type) -> fir.Variable | None:
        if pointer.variable.scope in self.blocks or walking.may_repoint(self.body, pointer):
            return None
        storage = self.names.variables.get(pointer.variable)
        if isinstance(storage, acc.Replica | fir.Alloca) or pointer.variable.selector:
            return None
        with self.early(self.prologue):
            target = self.make(pointer)
        assert isinstance(target, fir.Variable)
        target.type = type
        return target

    def make_local(self, reference: VariableRef) -> Value:
        return local_variables.make(self, reference.variable)

    def is_present(self, reference: VariableRef) -> Value:
        if reference.variable in self.on_device:
            return self.builder.is_present(self.builder.data(self.original(reference)))
        if reference.variable not in self._presences:
            with self.early(self.prologue):
                question = fir.HostValue(f"present({self.spelling(reference)})", type=I1)
                self._presences[reference.variable] = self.builder.add(question)
        return self._presences[reference.variable]

    def type_name(self, designator: Expr) -> str:
        """The type-spec with which the host can declare a variable like this one."""
        type: symbols.Type = designator.type
        if type.category is Category.CHARACTER:
            length = ":" if type.deferred_length else kinds.constant_length(type)
            if length is not None:
                return f"character(len={length}, kind={type.kind})"
        elif type.derived is not None:
            if name := self.scope.local_name(type.derived):
                return f"{'class' if type.polymorphic else 'type'}({name})"
        elif type.category in kinds.KINDS:
            return f"{type.category.name.lower()}({type.kind})"
        raise CompileError(
            designator.location,
            f"this directive needs a name for the type of '{designator.text}'; "
            "make the type visible here, and give a string a constant length",
        )
