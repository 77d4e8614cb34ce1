"""What the lowering of one source file shares: its module, and the symbols in it."""

from __future__ import annotations

from dataclasses import dataclass, field

from accfort.abi.layout import Layout
from accfort.abi.symbols import host_symbol
from accfort.diagnostics import Location, Report
from accfort.fortran.program import Program
from accfort.fortran.semantics.symbols import CommonBlock, Procedure, Variable
from accfort.fortran.statements.units import Unit
from accfort.ir.builder import Builder
from accfort.ir.core import OpT
from accfort.ir.dialects import acc, fir
from accfort.ir.types import I8, Array, Type
from accfort.lower.constants import Images
from accfort.lower.type_descriptors import TypeDescriptors
from accfort.lower.types import Types


@dataclass
class Captures:
    """The host's variables that each internal procedure uses, found as it is lowered."""

    variables: dict[Unit, list[Variable]] = field(default_factory=dict)
    count: int = 0


class File:
    def __init__(
        self,
        name: str,
        program: Program,
        layout: Layout,
        report: Report,
        captures: Captures,
        check_bounds: bool,
    ) -> None:
        self.module = fir.Module(name, location=Location(program.source.path, 1))
        self.program = program
        self.layout = layout
        self.report = report
        self.captures = captures
        self.check_bounds = check_bounds
        self.types = Types(coarray_library=program.dialect.coarray_library)
        self.images = Images(self.types, layout)
        self.type_descriptors = TypeDescriptors(self.module, self.images)
        self.functions: dict[str, fir.Function] = {}
        self.described: set[str] = set()  # the functions that have their acc.routine
        self.saved: dict[Variable, fir.Global] = {}
        self.unfinished: set[Unit] = set()
        self.has_recursion = False  # a procedure was called before it was all lowered
        self._constants: dict[tuple[Type, bytes], str] = {}
        self._slots: dict[str, acc.Global] = {}
        self._unique_names: dict[Variable, str] = {}
        self._taken: set[str] = set()

    def add(self, op: OpT, location: Location) -> OpT:
        return Builder(self.module.body, location).add(op)

    def constant(self, holds: Type, data: bytes, location: Location) -> str:
        if (holds, data) not in self._constants:
            name = self._constants[holds, data] = f"constant.{len(self._constants)}"
            self.add(fir.Global(name, holds, data, constant=True), location)
        return self._constants[holds, data]

    def symbol(self, entity: Variable | Procedure | CommonBlock) -> str:
        module = None if isinstance(entity, CommonBlock) else entity.module
        return host_symbol(entity.name, module, entity.bind_name, self.layout.conventions)

    def slot(self, variable: Variable, location: Location) -> tuple[acc.Global, int]:
        """The global through which a module or common variable is reached, and its offset."""
        block = variable.common
        name = self.symbol(block or variable)
        holds, offset = self.types.component(variable), 0
        if block is not None:
            placed = self.layout.common([self.types.component(m) for m in block.members])
            holds = Array((placed.size,), I8)
            offset = placed.offsets[block.members.index(variable)]
        if name not in self._slots:
            spelling = f"/{block.name}/" if block else variable.name
            slot = acc.Global(name, holds, spelling, common=block is not None)
            self._slots[name] = self.add(slot, location)
        return self._slots[name], offset

    def unique_name(self, variable: Variable) -> str:
        if variable not in self._unique_names:
            owner = getattr(variable.scope, "owner", None)
            name = f"{variable.module or (owner.name if owner else '')}.{variable.name}"
            while name in self._taken:
                name += "_"
            self._taken.add(name)
            self._unique_names[variable] = name
        return self._unique_names[variable]
