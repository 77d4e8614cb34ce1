"""Calls of the runtime around a host statement, in a `block` that declares their interfaces.

An array reaches the runtime with its descriptor only through an interface of its own type and
rank, and a scope can give a name only one interface. So each has a name of its own, and a stub at
the end of the file passes the call on.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from accfort.diagnostics import CompileError
from accfort.expand.editor import Editor
from accfort.expand.implicit_variables import mentions
from accfort.fortran.cuda import data
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.symbols import Category, Generic, Scope, Type
from accfort.fortran.source.statement_kinds import DIVIDERS, Kind
from accfort.fortran.statements.host_places import Place
from accfort.fortran.statements.units import Unit

# What follows these OpenMP directives cannot be a block.
_TAKES_STATEMENT = re.compile(r"atomic")
_TAKES_LOOPS = re.compile(r"(?!end)[a-z]*?(?:do|simd|loop|distribute)(?:[a-z]|$)")
_WORKSHARE = re.compile(r"(end)?(?:parallel)?workshare")


class Inexpressible(Exception):
    """No block can be written for it. The argument completes "because ..."."""


@dataclass
class Block:
    uses: dict[str, None] = field(default_factory=dict)
    interfaces: dict[str, list[str]] = field(default_factory=dict)
    variables: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def opening(self) -> list[str]:
        bodies = (line for lines in self.interfaces.values() for line in lines)
        declarations = [*self.uses, "interface", *bodies, "end interface", *self.variables]
        return ["block", *declarations, *self.before]

    def closing(self) -> list[str]:
        return [*self.after, "end block"]

    def plain_subroutine(self, name: str) -> str:
        """The statement that calls one of the runtime's that has no arguments."""
        self.interfaces[name] = [f"pure subroutine {name}() bind(c)", "end subroutine"]
        return f"call {name}()"


@dataclass(frozen=True)
class TypeName:
    """How an interface body writes a type."""

    spec: str
    imports: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()  # if the scope has no name for it

    @property
    def access(self) -> tuple[str, ...]:
        return self.uses + self.imports


def type_name(type: Type, scope: Scope, unit: Unit) -> TypeName:
    """A character's length is assumed."""
    if type.polymorphic or type.category is Category.ASSUMED:
        raise Inexpressible("it is polymorphic")
    if type.category is Category.CHARACTER:
        return TypeName(f"character(len=*, kind={type.kind})")
    if type.derived is None:
        return TypeName(f"{type.category.name.lower()}({type.kind})")
    if name := scope.local_name(type.derived):
        return TypeName(f"type({name})", (f"import :: {name}",))
    name, module = type.derived.name, type.derived.qualifier.removeprefix("__")
    try:
        view = unit.file.find_module(module, unit.location, None, before=unit.outermost.node.first)
        found = view.lookup(name)
    except CompileError:
        found = None
    if (found.derived if isinstance(found, Generic) else found) is not type.derived:
        raise Inexpressible(f"its type '{kinds.describe(type)}' cannot be named here")
    alias = f"accfort_{data.digest(f'{module}.{name}')}"
    return TypeName(f"type({alias})", uses=(f"use {module}, only: {alias} => {name}",))


def deferred_shape(rank: int) -> str:
    return f"({', '.join([':'] * rank)})"


class StatementBlocks:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self._blocks: dict[Unit, dict[Place, Block]] = {}
        self._places: dict[Unit, Sequence[Place]] = {}
        self._stubs: dict[tuple[str, str, object], str] = {}
        self._count = 0

    def new_name(self, role: str) -> str:
        self._count += 1
        return f"accfort_{role}{self._count}"

    def stub(self, function: str, words: str, signature: object) -> str:
        """The name to call `function` by. In `words`, a + is an argument that is passed on to it,
        and a - is one that is dropped."""
        if not self._stubs:
            text = "\n".join(f"{line.file}{line.text}" for line in self.editor.source.lines)
            self._identity = data.digest(text)
        name = f"accfort_{self._identity}_{len(self._stubs)}"
        return self._stubs.setdefault((function, words, signature), name)

    def around(self, place: Place, places: Sequence[Place], unit: Unit) -> Block:
        """The block of the statement, or else of the construct that it cannot be parted from."""
        holder = place.around[-1] if place.kind in DIVIDERS and place.around else place
        holder = next((p for p in place.around if p.kind in (Kind.WHERE, Kind.FORALL)), holder)
        _check_room(holder, places)
        self._places[unit] = places
        return self._blocks.setdefault(unit, {}).setdefault(holder, Block())

    def open_all(self) -> None:
        """Before the directives' own edits, as `close_all` comes after them."""
        editor = self.editor
        for unit, blocks in self._blocks.items():
            enclosed = {i for p in blocks for i in range(p.statement.index, p.last + 1)}
            editor.insert_after(unit.first_executable - 1, mentions(self._places[unit], enclosed))
            for place, block in blocks.items():
                index = place.statement.index
                label, text = editor.current(index)
                editor.insert_before(index, block.opening(), None if place.ends_loop else label)
                editor.replace(index, text, None)

    def close_all(self) -> None:
        for blocks in self._blocks.values():
            for place in sorted(blocks, key=lambda place: -place.statement.index):
                self.editor.insert_after(place.last, blocks[place].closing())
                if place.ends_loop:
                    self.editor.insert_after(place.last, ["continue"], place.statement.label)
        for (function, words, _), name in self._stubs.items():
            self.editor.insert_after(
                len(self.editor.source.statements) - 1, _stub(name, function, words)
            )


def _check_room(place: Place, places: Sequence[Place]) -> None:
    statement = place.statement
    shares_end = any(outer.last == place.last for outer in place.around)
    if shares_end and (not place.ends_loop or _is_branched_to(place, places)):
        raise Inexpressible("its loop ends at a label; use 'end do'")
    said = [text for text, _ in statement.openmp]
    loops = [p for p in (*place.around, place) if p.kind is Kind.DO] * (place.kind is Kind.DO)
    earlier = (p.statement for p in places if p.statement.index <= statement.index)
    shares = [found for s in earlier for text, _ in s.openmp if (found := _WORKSHARE.match(text))]
    if (
        any(map(_TAKES_STATEMENT.match, said[-1:]))
        or any(_TAKES_LOOPS.match(text) for p in loops for text, _ in p.statement.openmp[-1:])
        or (shares and not shares[-1][1])
    ):
        raise Inexpressible("an OpenMP directive governs the statement; make the call before it")


def _is_branched_to(terminal: Place, places: Sequence[Place]) -> bool:
    """It may be, if a statement in its loops has the label's digits."""
    label = re.compile(rf"(?<!\d)0*{terminal.statement.label}(?!\d)")
    loops = [outer for outer in terminal.around if outer.last == terminal.last]
    inside = (p for p in places if loops[0] in p.around and p not in loops)
    return any(label.search(place.statement.text.string) for place in inside)


def _stub(name: str, function: str, words: str) -> list[str]:
    every = ", ".join(f"w{n}" for n in range(len(words)))
    kept = ", ".join(f"w{n}" for n, mark in enumerate(words) if mark == "+")
    dropped = [f"w{n}" for n, mark in enumerate(words) if mark == "-"]
    kind = "use, intrinsic :: iso_c_binding, only: c_intptr_t"
    return [
        f'subroutine {name}s({every}) bind(c, name="{name}_")',
        kind,
        "interface",
        f"subroutine {function}({kept}) bind(c)",
        kind,
        f"integer(c_intptr_t), value :: {kept}",
        "end subroutine",
        "end interface",
        f"integer(c_intptr_t), value :: {every}",
        *(f"{word} = 0" for word in dropped),  # or -Wall would call it unused
        f"call {function}({kept})",
        "end subroutine",
    ]
