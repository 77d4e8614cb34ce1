"""Turns CUDA Fortran's procedures into Fortran: a kernel or device procedure becomes a stub.

The stub keeps the interface, for gfortran's checks and its module files. A kernel's stub makes
the launch, so gfortran associates the arguments as it does for any call.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from accfort.diagnostics import CompileError
from accfort.expand.cuda.steps import error_stop
from accfort.expand.editor import Editor
from accfort.fortran.cuda import intrinsics
from accfort.fortran.names.scopes import DeclaringScope
from accfort.fortran.program import Program
from accfort.fortran.semantics.symbols import Attribute, Generic, Procedure, Variable
from accfort.fortran.source.patterns import Pattern, leading_name, outline, split, word
from accfort.fortran.source.statement_kinds import Kind, classify, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.statements.units import Unit
from accfort.fortran.syntax.structure import Subprogram
from accfort.machine.nvidia import GPU

NOTHING = "!"
_PREFIX = re.compile(r"(?:attributes|launch_bounds)\s*\(#*\)\s*")
_KEYWORD = re.compile(r"subroutine|function")
_NAME = re.compile(r"(?<![\w%.])[a-z][\w$]*", re.I)
_WARP_SIZE = re.compile(r"(?<![\w%])warpsize\b", re.I)
_ON_DEVICE = re.compile(r"(?<![\w%])on_device\s*\(\s*\)", re.I)
_ENTITY = Pattern("<name> {bounds}?@rest")
_DIMENSION = Pattern("dimension {bounds}")
_ONLY_FOR_THE_BODY = (Kind.CRAY_POINTER, Kind.DATA, Kind.EQUIVALENCE, Kind.NAMELIST)


def rewrite_procedures(editor: Editor, program: Program) -> None:
    indices = {id(statement.text): statement.index for statement in editor.source.statements}
    for statement in editor.source.statements:
        text = statement.text
        if intrinsics.MODULE in text.string.lower() and classify(text) is Kind.USE:
            if parts_of(Kind.USE, text).word("module") == intrinsics.MODULE:
                editor.replace(statement.index, NOTHING, None)
    for unit in program.units:
        if unit.host and unit.host.cuda in ("global", "device"):
            continue
        for scope in _with_interface_bodies(unit.scope):
            node = scope.node
            assert node is not None
            if (
                node.heading.attributes
                or node.heading.launch_prefixes
                or (node is unit.node and unit.cuda)
            ):
                _strip_prefixes(editor, node)
                procedure = scope.defined_procedure
                if procedure and procedure.cuda in ("global", "device"):
                    _Stub(editor, scope, indices, is_kernel=procedure.cuda == "global").declare()
        if unit.cuda in ("global", "device"):
            _drop_body(editor, unit)
        elif unit.cuda and not isinstance(unit.scope.lookup("on_device"), Procedure | Generic):
            for index in unit.node.actions:
                label, current = editor.current(index)
                if _ON_DEVICE.search(current):
                    editor.replace(index, _ON_DEVICE.sub(".false.", current), label)


def _with_interface_bodies(scope: DeclaringScope) -> Iterator[DeclaringScope]:
    yield scope
    for body in scope.specification.interface_bodies():
        yield from _with_interface_bodies(scope.inner_scope(body))


def _strip_prefixes(editor: Editor, node: Subprogram) -> None:
    label, text = editor.current(node.first)
    shape = outline(text)
    keyword = _KEYWORD.search(shape)
    for prefix in reversed([*_PREFIX.finditer(shape, 0, keyword.start() if keyword else 0)]):
        text = f"{text[: prefix.start()]} {text[prefix.end() :]}"
    editor.replace(node.first, text.strip(), label)


def _drop_body(editor: Editor, unit: Unit) -> None:
    node, kinds = unit.node, unit.file.structure.kinds
    last = node
    while last.contained:
        last = last.contained[-1]
    end = node.end
    if kinds[end] is Kind.CONTAINS:
        ends = (index for index in range(last.end, len(kinds)) if kinds[index] is Kind.END)
        end = [next(ends) for _ in range(1 + (last is not node))][-1]
    for index in range(node.actions[0] if node.actions else node.end, end):
        editor.replace(index, NOTHING, None)
    editor.replace(end, editor.current(end)[1], None)
    if unit.cuda == "device":
        message = f"the host called the device procedure '{unit.name}'; "
        message += "give it attributes(host, device)"
        editor.insert_before(node.end, [error_stop(unit.location, message)])


class _Stub:
    def __init__(
        self, editor: Editor, scope: DeclaringScope, indices: dict[int, int], *, is_kernel: bool
    ) -> None:
        assert scope.node is not None
        self.editor, self.scope, self.is_kernel = editor, scope, is_kernel
        self.heading = scope.node.heading
        self.dummies = {word(dummy) for dummy in self.heading.dummies}
        self.statements = [(kind, indices[id(t)]) for kind, t in scope.specification.statements]

    def declare(self) -> None:
        """Local variables go, but for those that the interface or a constant inquires of."""
        needed = self.dummies | self.names(self.heading.text.string)
        while True:
            texts = {index: self.kept(kind, index, needed) for kind, index in self.statements}
            mentioned = {name for text in texts.values() for name in self.names(text)}
            if mentioned <= needed:
                break
            needed |= mentioned
        declares_warp_size = self.scope.lookup("warpsize") is not None
        for index, text in texts.items():
            if not declares_warp_size:
                text = _WARP_SIZE.sub(str(GPU.warp_size), text)
            if text != self.editor.current(index)[1]:
                self.editor.replace(index, text, None)

    def names(self, text: str) -> set[str]:
        """Not those of attributes and types, which a local variable may have too."""
        string = text.lower()
        inside = "".join(
            c if o == "#" else " " for c, o in zip(string, outline(string), strict=True)
        )
        listed = string if string.startswith("common") else string.partition("::")[2]
        return set(_NAME.findall(f"{inside} {listed}"))

    def kept(self, kind: Kind, index: int, needed: set[str]) -> str:
        string = self.editor.current(index)[1]
        if kind in _ONLY_FOR_THE_BODY:
            return NOTHING
        if kind not in (Kind.DECLARATION, Kind.ATTRIBUTE) or classify(Text(string)) is not kind:
            return string
        parts = parts_of(kind, Text(string))
        entities = split(parts["entities"])
        if kind is Kind.ATTRIBUTE:
            words = [parts["attribute"]]
        else:
            words = [parts["type"], *split(parts["attributes"])]
        if not entities:
            return string
        chosen = [e for e in entities if self.is_needed(leading_name(e), needed)]
        common = next(filter(None, map(_DIMENSION.match, words)), None)
        bounds = common["bounds"] if common else None
        spelled = [
            "intent(inout)" if self.is_kernel and word(w) == "intent(out)" else w.string
            for w in words
            if not _DIMENSION.match(w)
        ]
        listed = ", ".join(self.entity(entity, bounds) for entity in chosen)
        return f"{', '.join(spelled)} :: {listed}" if chosen else NOTHING

    def is_needed(self, name: str, needed: set[str]) -> bool:
        entity = self.scope.declarations.entities.get(name)
        is_constant = entity is not None and Attribute.PARAMETER in entity.attributes
        return is_constant or name in needed or name == self.heading.name

    def entity(self, text: Text, common: Text | None) -> str:
        parts = _ENTITY.match(text)
        bounds = (parts.get("bounds") or common) if parts else None
        if parts is None or bounds is None:
            return text.string
        shape = bounds.string
        if parts.word("name") in self.dummies and any(map(self.is_unknown, _NAME.findall(shape))):
            rank = len(split(bounds))
            shape = ",".join([":"] * rank if shape.endswith(":") else [*["1"] * (rank - 1), "*"])
        return f"{parts['name']}({shape}){parts['rest']}"

    def is_unknown(self, name: str) -> bool:
        """To the stub. A kernel's would evaluate its bounds, which may lie on the device."""
        try:
            symbol = self.scope.lookup(name.lower())
        except CompileError:
            return False
        if symbol is None and name.lower() in intrinsics.INDICES:
            return True
        is_constant = isinstance(symbol, Variable) and symbol.has(Attribute.PARAMETER)
        return self.is_kernel and not is_constant
