"""Calls in host code: which procedure is meant, and what becomes of each device argument."""

from __future__ import annotations

from functools import partial

from accfort.diagnostics import CompileError
from accfort.expand.cuda import arguments, generics, reductions
from accfort.expand.cuda.reads import Reads
from accfort.expand.cuda.steps import Steps
from accfort.expand.operands import data_path, lookup
from accfort.expand.splicing import spliced
from accfort.fortran.cuda import data
from accfort.fortran.intrinsics.table import INTRINSICS, Class
from accfort.fortran.names.analysis import analyze
from accfort.fortran.semantics.expressions import ProcedureCall
from accfort.fortran.semantics.symbols import (
    Attribute,
    DerivedType,
    Generic,
    IntrinsicProcedure,
    Procedure,
    Variable,
)
from accfort.fortran.source.text import Text
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.nodes import Node

# These touch no element of their data, though they are no inquiries in the intrinsics' table.
_ADDRESS_ONLY = frozenset(
    """
    loc c_loc c_devloc sizeof c_sizeof null move_alloc c_f_pointer is_contiguous rank same_type_as
    extends_type_of
    """.split()  # noqa: SIM905
)
# Where they take such data, if not just first.
_DESIGNATORS: dict[str, tuple[int, ...]] = {
    "c_f_pointer": (1,),
    **dict.fromkeys(("associated", "move_alloc", "same_type_as", "extends_type_of"), (0, 1)),
}
_Pieces = list[tuple[Text, str]]


def reads_for(steps: Steps) -> Reads:
    return Reads(steps, partial(rewrite, is_function=True))


def rewrite(reads: Reads, node: Node, *, is_function: bool, to_pointer: bool = False) -> str:
    callee, items = node, []
    if isinstance(node, nodes.Application):
        callee, items = node.base, node.items
    call = _Call(reads, node, items, is_function=is_function, to_pointer=to_pointer)
    if isinstance(callee, nodes.Name):
        return spliced(node.text, call.by_name(callee))
    if isinstance(callee, nodes.Member):
        return spliced(node.text, call.by_binding(callee))
    return spliced(node.text, call.values())


class _Call:
    def __init__(
        self,
        reads: Reads,
        node: Node,
        items: list[nodes.Item],
        *,
        is_function: bool,
        to_pointer: bool,
    ) -> None:
        self.reads = reads
        self.node = node
        self.items = items
        self.is_function = is_function
        self.to_pointer = to_pointer

    def values(self) -> _Pieces:
        return [(item.value.text, self.reads.value(item.value)) for item in self.items]

    def by_name(self, name: nodes.Name) -> _Pieces:
        scope = self.reads.scope
        symbol = lookup(scope, name.name) or generics.of_module_name(name.name, scope)
        original_name = symbol.name.rpartition(":")[2] if symbol else name.name
        if original_name == "c_devloc":
            return self.intrinsic(original_name, name)
        if isinstance(symbol, Procedure):
            return self.procedure(symbol)
        if isinstance(symbol, Generic):
            candidates = generics.of_generic(symbol, self.reads)
            if pieces := self.generic(
                candidates, name.text, bool(symbol.derived) or original_name in INTRINSICS
            ):
                return pieces
            if symbol.derived is None and original_name not in INTRINSICS:
                return self.as_they_are()
            if symbol.derived and (function := self.constructing_function()):
                return self.procedure(function)
            symbol = symbol.derived or IntrinsicProcedure(original_name)
        if isinstance(symbol, DerivedType):
            return self.constructor(symbol)
        is_dummy = isinstance(symbol, Variable) and symbol.has(Attribute.DUMMY)
        is_listed = original_name in INTRINSICS or original_name in _ADDRESS_ONLY
        is_untyped = (
            self.is_function and symbol is None and scope.implicit_type(original_name) is None
        )
        if isinstance(symbol, IntrinsicProcedure) or is_untyped or (is_listed and not is_dummy):
            return self.intrinsic(original_name, name)
        return self.unknown()

    def constructing_function(self) -> Procedure | None:
        """The specific that a generic with a type's name resolves to, if any."""
        try:
            call = analyze(self.node.text, self.reads.scope)
        except CompileError:
            return None
        return call.procedure if isinstance(call, ProcedureCall) else None

    def by_binding(self, member: nodes.Member) -> _Pieces:
        reads = self.reads
        path = data_path(member.base, reads.scope)
        name = member.text.part(len(member.text.string) - len(member.name))
        owner = [(member.base.text, reads.reference(member.base))]
        candidates = generics.of_binding(path[-1].type.derived, member) if path else []
        if len(candidates) == 1 and not candidates[0].alias:
            return owner + self.procedure(candidates[0].procedure, candidates[0].passed)
        pieces = self.generic(candidates, name, has_fallback=False) if candidates else []
        return owner + (pieces or (self.as_they_are() if candidates else self.unknown()))

    def generic(
        self, candidates: list[generics.Candidate], name: Text, has_fallback: bool
    ) -> _Pieces:
        """Nothing, if the choice can be left to gfortran."""
        reads = self.reads
        if candidates and all(arguments.is_library(c.procedure) for c in candidates):
            found = (arguments.dummies_for(c.procedure, self.items, None) for c in candidates)
            pieces = [
                (item.value.text, arguments.for_library(reads, item.value, dummies))
                for item, *dummies in zip(self.items, *found, strict=True)
            ]
            return [(name, name.string), *pieces]
        chosen = generics.choose(candidates, self.items, reads, name, has_fallback)
        if chosen is None:
            return []
        if chosen.alias and chosen.module:
            reads.steps.additions.use(chosen.module, chosen.alias)
        return [
            (name, chosen.alias or name.string),
            *self.procedure(chosen.procedure, chosen.passed),
        ]

    def procedure(self, procedure: Procedure, passed: tuple[int, Node] | None = None) -> _Pieces:
        reads = self.reads
        try:
            interface = procedure.interface
        except CompileError:
            return self.unknown()
        if procedure.statement_function:
            return self.values()
        if interface.dummies is None:
            return self.unknown()
        result = interface.result
        if result and result.cuda in data.ON_DEVICE and not self.to_pointer:
            raise CompileError(
                self.node.text.location,
                f"the host cannot use the result of '{procedure.name}', which is device data; "
                "return it in an argument",
            )
        if passed is not None and passed[0] < len(interface.dummies):
            arguments.check(reads, passed[1], interface.dummies[passed[0]], procedure)
        dummies = arguments.dummies_for(procedure, self.items, passed and passed[0])
        return [
            (item.value.text, arguments.for_dummy(reads, item.value, dummy, procedure))
            for item, dummy in zip(self.items, dummies, strict=True)
        ]

    def unknown(self) -> _Pieces:
        """With no interface, device data goes as its address."""
        return [(i.value.text, arguments.contiguous(self.reads, i.value)) for i in self.items]

    def as_they_are(self) -> _Pieces:
        return [(item.value.text, self.reads.reference(item.value)) for item in self.items]

    def constructor(self, derived: DerivedType) -> _Pieces:
        reads, pieces = self.reads, []
        parts = data.constructor_parts(derived)
        for position, item in enumerate(self.items):
            named = (part for part in parts if part.name == item.keyword)
            part = next(named if item.keyword else iter(parts[position:]), None)
            is_null = item.value.text.string.lower().startswith("null")
            if part and part.cuda and part.has(Attribute.ALLOCATABLE) and not is_null:
                raise CompileError(
                    item.value.text.location,
                    f"a constructor cannot allocate the {part.cuda} component '{part.name}'; "
                    "assign to the component",
                )
            is_pointer = part is not None and part.has(Attribute.POINTER)
            if is_pointer and part is not None:
                arguments.check_pointer(reads, part.name, part.cuda, item.value)
            passing = reads.reference if is_pointer else reads.value
            pieces.append((item.value.text, passing(item.value)))
        return pieces

    def intrinsic(self, intrinsic: str, name: nodes.Name) -> _Pieces:
        reads, items = self.reads, self.items
        row = INTRINSICS.get(intrinsic)
        if intrinsic in _ADDRESS_ONLY or (row and row.class_ is Class.INQUIRY):
            return self.inquiry(intrinsic)
        streams = [item.value for item in items[1:] if item.keyword == "stream"]
        if len(items) == 1 + len(streams) and items[0].keyword in (None, "array"):
            array = items[0].value
            if function := reductions.function_for(
                intrinsic, array, reads, has_stream=bool(streams)
            ):
                given = [(stream.text, f"{reads.value(stream)} + 0_8") for stream in streams]
                return [(name.text, function), (array.text, reads.reference(array)), *given]
        if self.is_function:
            return self.values()
        with reads.barring(f"as an argument of '{intrinsic}'"):
            return self.values()

    def inquiry(self, intrinsic: str) -> _Pieces:
        reads, pieces = self.reads, []
        if intrinsic == "move_alloc" and len(self.items) >= 2:
            first, second = (item.value for item in self.items[:2])
            if reads.memory(first) != reads.memory(second):
                raise CompileError(
                    second.text.location,
                    f"'{first.text}' and '{second.text}' lie in different kinds of memory; "
                    "give them the same attribute, or assign one to the other",
                )
        for position, item in enumerate(self.items):
            is_data = position in _DESIGNATORS.get(intrinsic, (0,))
            if item.keyword:
                is_data = item.keyword not in ("dim", "kind", "cptr", "shape", "stat")
            passing = reads.reference if is_data else reads.value
            pieces.append((item.value.text, passing(item.value)))
        return pieces
