"""What expanded statements need from their unit and their file, besides their own lines."""

from __future__ import annotations

from itertools import count

from accfort.diagnostics import CompileError, Location
from accfort.expand.cuda.names import Names
from accfort.expand.editor import Editor
from accfort.fortran.cuda import data
from accfort.fortran.program import Program
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.symbols import Category, Procedure, Scope, Type
from accfort.fortran.statements.units import Unit
from accfort.fortran.syntax.headings import program_unit_heading


class FileAdditions:
    def __init__(self, program: Program) -> None:
        self.identity = data.digest("\n".join(line.text for line in program.source.lines))
        self.procedures: dict[str, list[str]] = {}  # appended to the file
        # For the generics of this file: each specific that is set apart, and its alias's module.
        self.aliases: dict[tuple[Procedure, str], tuple[str, str | None]] = {}
        self.puns_types = False
        self.copies_privately = False
        self.names = Names(program.module_names())
        self._numbers = count(1)

    def new_name(self, role: str) -> str:
        return f"accfort_{role}{next(self._numbers)}"


class Additions:
    def __init__(self, file: FileAdditions, unit: Unit) -> None:
        self.file = file
        self.unit = unit
        self.names = file.names
        self.uses: dict[str, None] = {}
        self.enclosed: set[int] = set()  # the statements that are now inside a block of ours
        self.specifications: dict[str, list[str]] = {}
        self.closings: list[tuple[int, list[str]]] = []  # what follows a statement, outermost first

    def use(self, module: str, item: str) -> None:
        self.uses[f"use {module}, only: {item}"] = None

    def type_spec(self, type: Type, scope: Scope, location: Location) -> str:
        if type.polymorphic or type.category is Category.ASSUMED:
            raise CompileError(
                location, "polymorphic data cannot be allocated on, or copied to or from, a device"
            )
        if type.category is Category.CHARACTER:
            if (length := kinds.constant_length(type)) is None:
                raise CompileError(
                    location, "a string needs a constant length for this; give it one"
                )
            return f"character(len={length}, kind={type.kind})"
        if type.derived is None:
            return f"{type.category.name.lower()}({type.kind})"
        name = scope.local_name(type.derived)
        if name is None:
            module = type.derived.qualifier.removeprefix("__")
            name = f"accfort_{data.digest(f'{module}.{type.derived.name}')}"
            self.use(module, f"{name} => {type.derived.name}")
        return f"type({name})"

    def insert(self, editor: Editor) -> None:
        """Before any statement that is to come first among the executable ones."""
        node = self.unit.node
        if self.uses:
            is_unnamed = node.heading.kind == "program" and not program_unit_heading(
                node.heading.text
            )
            (editor.insert_before if is_unnamed else editor.insert_after)(node.first, self.uses)
        for lines in self.specifications.values():
            editor.insert_after(self.unit.first_executable - 1, lines)
        for index, lines in reversed(self.closings):
            editor.insert_after(index, lines)
