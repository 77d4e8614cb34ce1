"""Makes symbols from the records of a module file.

A file repeats every entity that it takes from another, under the defining module and the declared
name. That pair is the key under which all the files of one compilation share their symbols.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypeVar

from accfort.diagnostics import Location
from accfort.fortran.cuda import data as cuda_data
from accfort.fortran.intrinsics.c_types import C_BINDING
from accfort.fortran.intrinsics.modules import FORTRAN_ENV, built_in_symbols
from accfort.fortran.intrinsics.table import INTRINSICS
from accfort.fortran.modfile.expressions import ExpressionReader
from accfort.fortran.modfile.metadata import Metadata
from accfort.fortran.modfile.records import OPERATORS, Component, ModuleFile, Node, Record
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.constants import make_constant
from accfort.fortran.semantics.symbols import (
    Attribute,
    Binding,
    Category,
    CommonBlock,
    DerivedType,
    Dimension,
    Generic,
    Intent,
    Interface,
    IntrinsicProcedure,
    Procedure,
    Shape,
    ShapeKind,
    Symbol,
    Type,
    Variable,
)
from accfort.fortran.source.dialect import Dialect

_T = TypeVar("_T")

_ATTRIBUTES = {
    **{attribute.name: attribute for attribute in Attribute},
    "CODIMENSION": Attribute.COARRAY,
}
_BUILT_IN = {"__iso_c_binding": C_BINDING, FORTRAN_ENV: FORTRAN_ENV}
_IEEE_SPECIFIC = re.compile(r"(?:_gfortran_)?(ieee_[a-z_]+?)(?:_\d+)*")
_BLANK_COMMON = "__BLNK__"


@dataclass
class Entities:
    """What the module files of one compilation share."""

    dialect: Dialect
    lookup: Callable[[str, str, Location], Symbol | None]  # a name in a module's own file
    symbols: dict[Hashable, Symbol] = field(default_factory=dict)
    commons: dict[Hashable, CommonBlock] = field(default_factory=dict)
    metadata: Metadata = field(default_factory=Metadata)
    _built_in: dict[str, dict[str, Symbol]] = field(default_factory=dict)

    def built_in(self, module: str) -> dict[str, Symbol]:
        if module not in self._built_in:
            self._built_in[module] = built_in_symbols(module, self.dialect)
        return self._built_in[module]

    def learn(self, metadata: Metadata) -> None:
        """A symbol may have come first through a file that plain gfortran wrote."""
        if metadata:
            self.metadata.update(metadata)
            for symbol in self.symbols.values():
                self.apply_metadata(symbol)

    def apply_metadata(self, symbol: Symbol) -> None:
        if isinstance(symbol, Variable):
            cuda_data.mark_variable(symbol, self.metadata.cuda_data)
        if isinstance(symbol, Procedure) and symbol.routine is None:
            symbol.routine = self.metadata.routines.get((symbol.module or "", symbol.name))
            symbol.cuda = self.metadata.cuda_procedures.get((symbol.module or "", symbol.name))
        elif isinstance(symbol, Variable) and symbol.declare is None:
            declares = self.metadata.declares
            symbol.declare = declares.get((symbol.module or "", symbol.name))
            if symbol.declare is None and symbol.common is not None:
                symbol.declare = declares.get(("/", symbol.common.name))


class SymbolReader:
    def __init__(self, name: str, file: ModuleFile, entities: Entities) -> None:
        self._name = name
        self.file = file
        self.dialect = entities.dialect
        self._entities = entities
        self._symbols: dict[int, Symbol] = {}

    def symbol(self, number: int) -> Symbol:
        if number not in self._symbols:
            record = self.file.record(number)
            try:
                self._symbols[number] = self._predefined(record) or self._shared(record)
            except BaseException:
                self._symbols.pop(number, None)  # it may be there half made
                raise
        return self._symbols[number]

    def generic(self, name: str, numbers: list[int]) -> Symbol:
        """A type's name is always a generic too, which counts only if it has specifics."""
        members = list(dict.fromkeys(map(self.symbol, numbers)))
        if len(members) == 1 and isinstance(members[0], DerivedType | IntrinsicProcedure):
            return members[0]
        derived = next((member for member in members if isinstance(member, DerivedType)), None)
        generic = Generic(name, [m for m in members if isinstance(m, Procedure)], derived)
        return self._entities.symbols.setdefault((name, frozenset(members)), generic)

    def _predefined(self, record: Record) -> Symbol | None:
        """The symbol of an intrinsic procedure, or of an entity of a built-in module."""
        name, flavor = record.name.lower(), record.attributes.flavor
        if record.module in _BUILT_IN:
            return self._of_built_in(record)
        if record.module == "ieee_arithmetic" and (match := _IEEE_SPECIFIC.fullmatch(name)):
            is_intrinsic, name = match[1] in INTRINSICS, match[1]
        else:
            is_intrinsic = flavor == "PROCEDURE" and "INTRINSIC" in record.attributes.flags
        if not is_intrinsic:
            return None
        return self._entities.symbols.setdefault(name, IntrinsicProcedure(name))

    def _of_built_in(self, record: Record) -> Symbol | None:
        """gfortran records a renamed constant under its new name, so the value must agree too."""
        module, flavor = _BUILT_IN[record.module], record.attributes.flavor
        known = self._entities.built_in(module).get(record.name.lower())
        if flavor == "PROCEDURE":
            return known or IntrinsicProcedure(f"{module}:{record.name}")
        if flavor != "PARAMETER":
            return known
        constant = self._variable(record)
        if isinstance(known, Variable) and known.initial == constant.initial:
            return known
        constant.module = module
        return self._entities.symbols.setdefault((module, record.name, constant.initial), constant)

    def _shared(self, record: Record) -> Symbol:
        is_local = not record.module or not record.attributes.flags.isdisjoint(("DUMMY", "RESULT"))
        key = (record.module, record.name)
        if not is_local and key in self._entities.symbols:
            return self._entities.symbols[key]
        if _in_common(record) and not self._has_storage(record.number):
            return self._from_definer(record)
        symbol: Symbol
        if record.attributes.flavor == "DERIVED":
            symbol = self._derived_type(record)
        elif record.attributes.flavor == "PROCEDURE":
            symbol = self._procedure(record)
        elif record.attributes.flavor in ("VARIABLE", "PARAMETER", "UNKNOWN-FL"):
            symbol = self._variable(record)
            symbol.module = None if is_local else record.module
        else:
            raise self.file.unsupported(record.name.lower(), "a DEC structure")
        if not is_local:
            self._entities.symbols[key] = symbol
            self._entities.apply_metadata(symbol)
        return symbol

    def _has_storage(self, number: int) -> bool:
        return number in self._commons or number in self._equivalences

    def _from_definer(self, record: Record) -> Symbol:
        """Of several modules' views of one common block, gfortran writes only the first."""
        symbol = None
        if record.module != self._name:
            symbol = self._entities.lookup(record.module, record.name, self.file.location)
        if symbol is None:
            raise self.file.unsupported(record.name, "a second view of one common block")
        return symbol

    def _lazily(self, load: Callable[[], _T]) -> Callable[[], _T]:
        def guarded() -> _T:
            with self.file.reading():
                return load()

        return guarded

    # ---- Data

    def type(self, node: Node, owner: str) -> Type:
        word, kind = node[:2]
        if word == "CLASS":
            data = self.file.record(kind).components[0].type[1]
            if "UNLIMITED_POLY" in self.file.record(data).attributes.flags:
                return Type(Category.ASSUMED, polymorphic=True)
            return Type(Category.DERIVED, derived=self._derived(data), polymorphic=True)
        if word == "DERIVED":
            return Type(Category.DERIVED, derived=self._derived(kind))
        if word == "CHARACTER":
            length = ExpressionReader(self, owner).optional(node[6] and node[6][0])
            type = Type(Category.CHARACTER, kind, None, False, length, "DEFERRED_CL" in node)
            return type if kinds.constant_length(type) is None else kinds.value_type(type)
        if word not in Category.__members__:
            raise self.file.unsupported(owner, f"the type {word.lower()}")
        return Type(Category[word], 0 if word == "ASSUMED" else kind)

    def _derived(self, number: int) -> DerivedType:
        derived = self.symbol(number)
        if not isinstance(derived, DerivedType):
            raise ValueError("not a derived type")
        return derived

    def _shape(self, node: Node, owner: str) -> Shape | None:
        if not node:
            return None
        rank, _, word, *bounds = node
        if word == "ASSUMED_RANK":
            return Shape(ShapeKind.ASSUMED_RANK, ())
        kind = ShapeKind.EXPLICIT if word == "IMPLIED_SHAPE" else ShapeKind[word]
        if kind is ShapeKind.DEFERRED:
            return Shape(kind, (Dimension(None, None),) * rank) if rank else None
        reader = ExpressionReader(self, owner)
        one = make_constant([1], kinds.default_type(Category.INTEGER, self.dialect))
        # The one dimension of a `no_arg_check` dummy is written with no bounds.
        bounds += [[]] * (2 * rank - len(bounds))
        dimensions = tuple(
            Dimension(reader.optional(bounds[2 * i]) or one, reader.optional(bounds[2 * i + 1]))
            for i in range(rank)
        )
        return Shape(kind, dimensions) if rank else None

    def _declare(self, variable: Variable, source: Record | Component, value: Node) -> None:
        """Gives the variable its type, shape, attributes and value."""
        attributes, shape = source.attributes, source.shape
        flags = set(attributes.flags)
        if "PROC_POINTER" in flags:
            variable.type = kinds.PROCEDURE_TYPE
            variable.attributes |= {Attribute.POINTER}
            return
        if source.type[0] == "CLASS":
            # gfortran moves these to the `_data` of a container, which is a pointer in any case.
            data = self.file.record(source.type[1]).components[0]
            shape = data.shape
            flags |= data.attributes.flags & {"ALLOCATABLE", "CODIMENSION"}
            flags |= {"POINTER"} if "CLASS_POINTER" in data.attributes.flags else set()
        if attributes.flavor == "PARAMETER":
            flags.add("PARAMETER")
        elif attributes.is_saved:
            flags.add("SAVE")
        variable.attributes |= {_ATTRIBUTES[flag] for flag in flags if flag in _ATTRIBUTES}
        variable.intent = Intent.__members__.get(attributes.intent)
        variable.type = self.type(source.type, variable.name)
        variable.shape = self._shape(shape, variable.name)
        if value:
            reader = ExpressionReader(self, variable.name)
            variable.load_initial = self._lazily(lambda: reader.value_of(variable, value))

    def _variable(self, record: Record) -> Variable:
        variable = Variable(record.name, kinds.NO_TYPE, bind_name=record.label or None)
        self._symbols[record.number] = variable  # its bounds may ask about its own type
        self._declare(variable, record, record.value)
        variable.equivalence = self._equivalences.get(record.number)
        variable.common = self._commons.get(record.number) if _in_common(record) else None
        if variable.equivalence:
            tied = (n for n, group in self._equivalences.items() if group == variable.equivalence)
            variable.overlays = next(filter(None, map(self._commons.get, tied)), None)
        if record.cray_pointer:
            pointer = self.symbol(record.cray_pointer)
            variable.cray_pointer = pointer if isinstance(pointer, Variable) else None
        return variable

    @cached_property
    def _commons(self) -> dict[int, CommonBlock]:
        """The block of each record that is in one."""
        blocks = {}
        for name, first, _, is_bound, label, *_ in self.file.commons:
            numbers = [first]
            while (n := self.file.record(numbers[-1]).next_in_common) and n not in numbers:
                numbers.append(n)
            head = self.file.record(first)
            block = CommonBlock(
                "" if name == _BLANK_COMMON else name,
                self._members(numbers),
                label if is_bound and label else None,
            )
            # Each module has its own view of a block, with its own members.
            block = self._entities.commons.setdefault((head.module, head.name), block)
            blocks.update(dict.fromkeys(numbers, block))
        return blocks

    def _members(self, numbers: list[int]) -> Callable[[], list[Variable]]:
        return self._lazily(lambda: [s for s in map(self.symbol, numbers) if type(s) is Variable])

    @cached_property
    def _equivalences(self) -> dict[int, str]:
        """Sets that share a variable are one group, which is named for its first member."""
        groups: dict[int, set[int]] = {}
        for members in self.file.equivalences:
            numbers = {member[3] for member in members if isinstance(member, list)}
            group = numbers.union(*(groups.get(number, ()) for number in numbers))
            groups.update(dict.fromkeys(group, group))
        return {
            number: min(f"{r.module}.{r.name}" for r in map(self.file.record, group))
            for number, group in groups.items()
        }

    # ---- Derived types

    def _derived_type(self, record: Record) -> DerivedType:
        is_extension = record.attributes.is_extension
        return DerivedType(
            record.name.lower(),
            record.module or f"{self.file.path}:{record.number}",
            self._lazily(lambda: self._components(record)),
            self._lazily(lambda: self._bindings(record)),
            parent=self._derived(record.components[0].type[1]) if is_extension else None,
            has_final=bool(record.bindings and record.bindings[0]),
        )

    def _components(self, record: Record) -> list[Variable]:
        if not record.attributes.flags.isdisjoint(("PDT_TYPE", "PDT_TEMPLATE")):
            raise self.file.unsupported(record.name.lower(), "type parameters")
        variables = [Variable(component.name, kinds.NO_TYPE) for component in record.components]
        for variable, component in zip(variables, record.components, strict=True):
            self._declare(variable, component, component.default)
            key = cuda_data.component_key(record.name.lower(), variable.name)
            variable.cuda = self._entities.metadata.cuda_data.get((record.module, key))
            if component.binding and component.type[2]:
                variable.load_binding = partial(self._binding, component.binding, component.type[2])
        return variables

    def _bindings(self, record: Record) -> dict[str, Binding]:
        _, named, defined, intrinsic = record.bindings or ([], [], [], [])
        nodes = [
            *named,
            *((f"operator(.{name}.)", node) for name, node in defined),
            *((OPERATORS[number], node) for number, node in intrinsic),
        ]
        bindings: dict[str, Binding] = {}
        for name, node in nodes:
            form, target = node[3], node[7]
            if form == "GENERIC":
                earlier = bindings[name].specifics if name in bindings else ()  # == and .eq.
                bindings[name] = Binding(specifics=(*earlier, *target[1::2]))
            else:
                bindings[name] = self._binding(node, target)
        return bindings

    def _binding(self, node: Node, target: int) -> Binding:
        _, overridable, passing, _, _, _, position, *_ = node
        procedure = self.symbol(target)
        return Binding(
            procedure if isinstance(procedure, Procedure) else None,
            None if passing == "NOPASS" else max(position - 1, 0),
            overridable != "NON_OVERRIDABLE",
        )

    # ---- Procedures

    def _procedure(self, record: Record) -> Procedure:
        flags = record.attributes.flags
        is_external = "EXTERNAL" in flags and flags.isdisjoint(("MODULE_PROCEDURE", "PROC_POINTER"))
        return Procedure(
            record.name,
            self._lazily(lambda: self._interface(record)),
            module=None if is_external else record.module or None,
            bind_name=record.label or None,
            is_indirect=not flags.isdisjoint(("DUMMY", "PROC_POINTER")),
            optional="OPTIONAL" in flags,
        )

    def _interface(self, record: Record) -> Interface:
        flags = record.attributes.flags
        if record.type[2] and record.type[2] != record.number:  # procedure(model)
            model = self.symbol(record.type[2])
            if isinstance(model, Procedure):
                return model.interface
        dummies = None
        if record.attributes.has_interface:
            dummies = tuple(map(self._dummy, record.dummies))
        elemental = "ELEMENTAL" in flags
        result = self._result(record)
        is_external = record.attributes.is_interface_body and "MODULE_PROCEDURE" not in flags
        owner = "" if is_external else record.module
        for dummy in (*(dummies or ()), result):
            cuda_data.mark_dummy(dummy, owner, record.name, self._entities.metadata.cuda_data)
        return Interface(dummies, result, "PURE" in flags, elemental)

    def _dummy(self, number: int) -> Variable | Procedure:
        dummy = self.symbol(number) if number else Variable("*", kinds.NO_TYPE)
        if not isinstance(dummy, Variable | Procedure):
            raise ValueError("not a dummy")
        return dummy

    def _result(self, record: Record) -> Variable | None:
        """A function with no `result` clause holds its result's declaration itself."""
        if record.result and record.result != record.number:
            record = self.file.record(record.result)
        elif "SUBROUTINE" in record.attributes.flags or record.type[0] == "UNKNOWN":
            return None
        else:
            flags = record.attributes.flags - {"PROC_POINTER", "DUMMY", "OPTIONAL"}
            record = replace(record, attributes=record.attributes._replace(flags=flags))
        result = Variable(record.name, kinds.NO_TYPE, attributes=frozenset({Attribute.RESULT}))
        self._declare(result, record, [])
        return result


def _in_common(record: Record) -> bool:
    """The blocks that a procedure declares for itself are not in the file."""
    return "IN_COMMON" in record.attributes.flags and bool(record.module)
