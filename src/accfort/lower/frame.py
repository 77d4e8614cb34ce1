"""The state of lowering one directive or one routine: what each name stands for just now."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from accfort.advice import advice_at
from accfort.diagnostics import Location
from accfort.fortran.names.scopes import DeclaringScope
from accfort.fortran.semantics import symbols
from accfort.fortran.semantics.expressions import Expr, IntrinsicCall, VariableRef, subexpressions
from accfort.fortran.semantics.symbols import Routine, Scope, Variable
from accfort.fortran.statements.tree import Construct, Do, DoConcurrent, Statement
from accfort.fortran.statements.units import Unit
from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import BYTES, I8, I64, Array, Ref, Type
from accfort.lower.file import File
from accfort.lower.operand import Operand

# Array syntax over so few elements is never worth a launch of its own.
_SMALL_ARRAY = 64


@dataclass(frozen=True)
class Names:
    """What variables stand for inside a construct, in place of their usual storage."""

    variables: Mapping[Variable, Value] = field(default_factory=dict)
    indices: Mapping[Variable, Value] = field(default_factory=dict)  # of the active loops
    # Parts of variables that a clause names, such as `t%a`. They are made when first used.
    parts: Mapping[Expr, Callable[[], Value]] = field(default_factory=dict)
    values: Mapping[Expr, Value] = field(default_factory=dict)  # already evaluated


@dataclass
class Prologue:
    """Where a scope's variables are set up. Each is made when it is first used."""

    names: Names
    region: Region = field(default_factory=Region)
    made: dict[Variable, Value] = field(default_factory=dict)


class Dispatcher(NamedTuple):
    """The ways back up, by which lowering follows the grammar's recursion.

    A subscript holds an expression, an expression calls a routine, and a routine holds directives.
    Each file imports only what lies below it, and reaches the rest through its frame's dispatcher.
    """

    expression: Callable[[Frame, Expr], Operand]
    intrinsic: Callable[[Frame, IntrinsicCall], Operand]
    # A directive in device code, or a loop that stands for one.
    construct: Callable[[Frame, Construct | Do | DoConcurrent], None]
    routine: Callable[[File, Unit, Routine | None], fir.Function]


class Frame(ABC):
    def __init__(self, file: File, location: Location, dispatcher: Dispatcher) -> None:
        self.file = file
        self.dispatcher = dispatcher
        self.types = file.types
        self.builder = Builder(Region(), location)
        self.names = Names()
        self.prologue = Prologue(self.names)
        self.blocks: dict[Scope | None, Prologue] = {}
        self.construct: str | None = None  # parallel, serial or kernels
        self.is_sequential = False  # no loop here is shared out
        self.advice = advice_at(location)  # in the language of the directive or routine
        self.is_cuda = False  # in a CUDA Fortran procedure or kernel loop
        self.is_on_host = False  # in a directive's clauses, which the host evaluates
        self.assigned: Expr | None = None  # the target of the assignment being lowered
        self.exits: dict[Statement, str] = {}
        self.cycles: dict[Statement, str] = {}
        self._labels = count()

    @abstractmethod
    def make(self, reference: VariableRef) -> Value:
        """The address or box of a variable that no block of device code declares."""

    @abstractmethod
    def make_local(self, reference: VariableRef) -> Value:
        """Memory for a variable that device code declares."""

    @abstractmethod
    def is_present(self, reference: VariableRef) -> Value: ...

    def evaluate(self, expr: Expr) -> Operand:
        return self.dispatcher.expression(self, expr)

    def evaluate_optional(self, expr: Expr | None) -> Operand | None:
        return None if expr is None else self.evaluate(expr)

    def scalar(self, expr: Expr) -> Value:
        return self.evaluate(expr).value

    def index(self, expr: Expr) -> Value:
        return self.builder.convert(self.scalar(expr), I64)

    def may_change(self, variable: Variable) -> bool:
        return True

    def host_value(self, expr: Expr) -> Value:
        raise AssertionError("only a directive of host code has clauses that the host evaluates")

    def device_scopes(self) -> list[Scope | None]:
        """Those of device code that are open."""
        return list(self.blocks)

    def declares(self, variable: Variable) -> bool:
        return variable.scope is not None and variable.scope in self.device_scopes()

    def declares_allocatables(self) -> bool:
        return any(
            isinstance(scope, DeclaringScope) and scope.has_allocatables
            for scope in self.device_scopes()
        )

    def host_target(self, pointer: VariableRef, type: Type) -> fir.Variable | None:
        """What the pointer points at, if the host can tell before the region starts."""
        return None

    def variable(self, reference: VariableRef) -> Value:
        return self.names.variables.get(reference.variable) or self.original(reference)

    def original(self, reference: VariableRef) -> Value:
        """The variable itself, and not a copy that a clause has made."""
        variable = reference.variable
        if variable.cray_pointer is not None and self.may_change(variable.cray_pointer):
            return self.make_local(reference)  # each use goes where the pointer is now
        prologue = self.blocks.get(variable.scope, self.prologue)
        if variable not in prologue.made:
            with self.early(prologue):
                make = self.make if prologue is self.prologue else self.make_local
                prologue.made[variable] = make(reference)
        return prologue.made[variable]

    @contextmanager
    def early(self, prologue: Prologue) -> Iterator[None]:
        """Adds ops to a prologue, after those of any variable that they need."""
        code, location = Region(), self.builder.location
        with self.builder.inside(code), self.using(prologue.names):
            yield
        Builder(prologue.region).move(*code.take_ops())
        self.builder.location = location

    @contextmanager
    def using(self, names: Names) -> Iterator[None]:
        saved, self.names = self.names, names
        try:
            yield
        finally:
            self.names = saved

    def bound(self, variables: Mapping[Variable, Value]) -> Names:
        """The names, with these variables in other memory. Parts of the old ones are hidden."""
        names = self.names
        return Names(
            {**names.variables, **variables},
            {index: value for index, value in names.indices.items() if index not in variables},
            {p: make for p, make in names.parts.items() if variables.keys().isdisjoint(used(p))},
            {e: value for e, value in names.values.items() if variables.keys().isdisjoint(used(e))},
        )

    def counting(self, indices: Mapping[Variable, Value]) -> Names:
        return replace(self.names, indices={**self.names.indices, **indices})

    def new_label(self, purpose: str) -> str:
        return f"{purpose}{next(self._labels)}"

    @contextmanager
    def each(self, extents: Sequence[Value], *, independent: bool = True) -> Iterator[list[Value]]:
        """The loops of array syntax. In `kernels` they are the compiler's to share out."""
        builder = self.builder
        size = constant_of(builder.product(extents))
        if self.construct != "kernels" or (size is not None and size <= _SMALL_ARRAY):
            with builder.loops(extents) as indices:
                yield indices
            return
        loop = acc.Loop(
            lowers=[builder.constant(0) for _ in extents],
            uppers=[builder.minus(extent, 1) for extent in reversed(extents)],
            steps=[builder.constant(1) for _ in extents],
            mode="independent" if independent else None,
            concurrent=True,
            implicit=True,
            body=Region([I64] * len(extents)),
        )
        builder.add(loop)
        with builder.inside(loop.body):
            yield [*reversed(loop.body.arguments)]

    def constant(self, holds: Type, data: bytes) -> Value:
        name = self.file.constant(holds, data, self.builder.location)
        return self.builder.add(fir.AddressOf(name, constant=True, type=Ref(holds)))

    def default_value(self, type: symbols.Type) -> Value | None:
        """The address of what a new variable of the type holds, unless that is all undefined."""
        info = self.file.type_descriptors.with_default(type, self.builder.location)
        if info is None:
            return None
        return self.builder.add(fir.AddressOf(info.name, constant=True, type=Ref(info.holds)))

    def fail_unless(self, condition: Value, message: str, *numbers: Value) -> None:
        """Stops the program with the message, in which each `{}` is one of up to three numbers."""
        if constant_of(condition) == 1:
            return
        builder = self.builder
        data = message.replace("%", "%%").replace("{}", "%lld").encode("latin-1") + b"\0"
        with builder.when(builder.negation(condition)):
            text = builder.convert(self.constant(Array((len(data),), I8), data), BYTES)
            padding = [builder.constant(0) for _ in range(3 - len(numbers))]
            builder.add(fir.RuntimeCall("fail", [text, *numbers, *padding]))


def used(node: object) -> list[Variable]:
    """The variables in an expression, or in a tuple of them."""
    return [part.variable for part in subexpressions(node) if isinstance(part, VariableRef)]


def reference_to(variable: Variable, like: Expr | None = None) -> VariableRef:
    """A use that the user did not write, placed where `like` is."""
    reference = VariableRef(variable, type=variable.type, rank=variable.rank)
    return replace(reference, text=replace(like.text, string=variable.name)) if like else reference
