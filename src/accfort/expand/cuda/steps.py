"""The statements that stand for one host statement, down to the steps that become sites."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from accfort.diagnostics import CompileError, Location
from accfort.expand.cuda.additions import Additions
from accfort.expand.operands import Operand
from accfort.fortran.cuda import data
from accfort.fortran.semantics.symbols import Attribute, ShapeKind, Type, Variable
from accfort.fortran.statements.host_places import Place
from accfort.ir.dialects import cuf_data

_INTRINSIC = re.compile(r"\b(\w+)\(\0")
_UNBOUNDED = (ShapeKind.ASSUMED_SIZE, ShapeKind.ASSUMED_RANK)
Bounds = Sequence[tuple[str, str]]


def ask(intrinsic: str, *arguments: object) -> str:
    """A call that `Steps.add` shields from whatever the user has given the same name."""
    return f"{intrinsic}(\0{', '.join(map(str, arguments))})"


def error_stop(place: Location, message: str) -> str:
    text = f"{place.file}:{place.line}:{place.column}: error: {message}".replace('"', '""')
    return f'error stop "{text.encode().decode("latin-1")}"'


def bounds_of(array: Operand) -> Bounds:
    return [
        (ask("lbound", array.text, n, 8), ask("ubound", array.text, n, 8))
        for n in range(1, array.rank + 1)
    ]


def colons(rank: int) -> str:
    return f"({', '.join(':' * rank)})" if rank else ""


class Steps:
    def __init__(self, place: Place, additions: Additions) -> None:
        self.place = place
        self.scope = place.scope
        self.additions = additions
        self.declarations: list[str] = []
        self.lines: list[str] = []
        self.pending: list[list[str]] = []  # to follow the statement that is being put together

    def add(self, *lines: str) -> None:
        self.lines += lines

    def finish(self, statement: str) -> None:
        self.add(statement)
        while self.pending:
            self.add(*self.pending.pop())

    def opening(self) -> list[str]:
        """The lines so far, in a block that the caller closes."""
        called = sorted(set(_INTRINSIC.findall("\n".join(self.lines))))
        used = re.findall(r"\w+", _INTRINSIC.sub("", "\n".join(self.lines)).lower())
        # A name that the user's own text has here must keep its meaning, whatever that is.
        shielded = [name for name in called if name not in used]
        intrinsics = [f"intrinsic :: {', '.join(shielded)}"] if shielded else []
        lines = (line.replace("\0", "") for line in self.lines)
        return ["block", *intrinsics, *self.declarations, *lines]

    @contextmanager
    def when(self, condition: str) -> Iterator[None]:
        self.add(f"if ({condition}) then")
        yield
        self.add("end if")

    @contextmanager
    def later(self) -> Iterator[None]:
        """What is added here comes after the statement."""
        saved, self.lines = self.lines, []
        yield
        self.pending.append(self.lines)
        self.lines = saved

    def variable(self, declaration: str) -> str:
        name = self.additions.file.new_name("v")
        self.declarations.append(f"{declaration} :: {name}")
        return name

    def temporary(
        self, type: Type, rank: int, location: Location, *attributes: str, memory: str | None = None
    ) -> Operand:
        name = self.additions.file.new_name("t")
        spec = self.additions.type_spec(type, self.scope, location)
        attributes += ("device" if memory == "constant" else memory,) if memory else ()
        self.declarations.append(f"{', '.join([spec, *attributes])} :: {name}{colons(rank)}")
        declared = frozenset({Attribute.ALLOCATABLE} if "allocatable" in attributes else ())
        return Operand(
            name, type, rank, location, memory, Variable(name, type, attributes=declared)
        )

    def name(self, operand: Operand) -> tuple[Operand, list[str]]:
        """A site takes a whole variable, and evaluates it often. Also gives the closing lines."""
        if operand.whole is not None and "(" not in operand.text:
            return operand, []
        if operand.has_vector:
            raise CompileError(
                operand.location,
                f"a transfer cannot have the vector subscript of '{operand.text}'; "
                "copy the whole array, or use a kernel",
            )
        name = self.additions.file.new_name("a")
        self.add(f"associate ({name} => {operand.text})")
        whole = Variable(name, operand.type)
        return replace(operand, text=name, whole=whole), ["end associate"]

    @contextmanager
    def named(self, operand: Operand) -> Iterator[Operand]:
        named, closing = self.name(operand)
        yield named
        self.add(*closing)

    def transfer(self, target: Operand, source: Operand) -> None:
        for end in (target, source):
            if end.whole and end.whole.shape and end.whole.shape.kind in _UNBOUNDED:
                raise CompileError(
                    end.location, f"the size of '{end.text}' is unknown here; name a section"
                )
        with self.named(target) as to, self.named(source) as given:
            sides = (
                f"{end.text}, {'host' if end.memory in (None, 'pinned') else 'device'}"
                for end in (to, given)
            )
            self.add(f"call {cuf_data.TRANSFER}({', '.join(sides)})")

    def alias(self, pointer: Operand, target: Operand) -> None:
        with self.named(target) as named:
            self.add(f"call {cuf_data.ALIAS}({pointer.text}, {named.text})")

    def allocate(self, target: Operand, bounds: Bounds, status: str | None = None) -> None:
        """In the target's own memory, with its type's default value."""
        if target.memory is None:
            shape = f"({', '.join(map(':'.join, bounds))})" if bounds else ""
            self.add(f"allocate({target.text}{shape})")
            return
        self.additions.type_spec(target.type, self.scope, target.location)
        memory = _memory_for(target)
        if memory == "device" and not target.has(Attribute.ALLOCATABLE, Attribute.POINTER):
            memory = "declared"
        arguments = [target.text, memory, status or "*", *(b for pair in bounds for b in pair)]
        self.add(f"call {cuf_data.ALLOCATE}({', '.join(arguments)})")
        if data.has_default_value(target.type):
            # Saved, so that it is never finalized.
            default = self.temporary(target.type, 0, target.location, "save")
            with self.when(f"{status} == 0" if status else ".true."):
                self.transfer(target, default)

    def adopt(self, target: Operand) -> None:
        self.add(f"call {cuf_data.ADOPT}({target.text}, {_memory_for(target)})")

    def fetch(self, source: Operand) -> Operand:
        """A copy on the host, with the same bounds."""
        check_copyable(source)
        attributes = ["allocatable"] * bool(source.rank)
        copy = self.temporary(source.type, source.rank, source.location, *attributes)
        with self.named(source) as named:
            if source.rank:
                self.allocate(copy, bounds_of(named))
            self.transfer(copy, named)
        return copy


def _memory_for(target: Operand) -> str:
    assert target.memory is not None
    memory = data.allocated_memory(target.memory, target.type)
    # A polymorphic copy reads a scalar component in line, and not with memcpy.
    return "managed" if memory == "device" and not target.rank and "%" in target.text else memory


def check_copyable(operand: Operand) -> None:
    for part in data.held_parts(operand.type):
        if part.has(Attribute.ALLOCATABLE):
            raise CompileError(
                operand.location,
                f"'{operand.text}' cannot be transferred, since its component '{part.name}' is "
                "allocatable; make the variable 'managed', or transfer each component",
            )
