"""Gathers what a specification part says about each name, still as text.

A statement that cannot be read is passed over: if it is wrong, gfortran says so.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from accfort.diagnostics import Location
from accfort.fortran.cuda import data as cuda_data
from accfort.fortran.directives.syntax import DirectiveSyntax
from accfort.fortran.names.data_statements import DataSet, data_sets
from accfort.fortran.semantics.symbols import Attribute, Intent
from accfort.fortran.source.patterns import Parts, Pattern, leading_name, outline, split, word
from accfort.fortran.source.statement_kinds import Kind, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.syntax.expression_tokens import DOTTED_OPERATORS
from accfort.fortran.syntax.headings import Heading, procedure_heading
from accfort.fortran.syntax.structure import (
    Classified,
    InterfaceBlock,
    Specification,
    Subprogram,
    TypeDefinition,
)

COMMON_BLOCK = Pattern("/ <name>? /")

_ENTITY = Pattern(
    r"(?:/ <block>? /|<name> {dimensions}? (?P<codimensions>\[#*\])? "
    r"(?:\* (?P<length>[0-9]+|\(#*\)))? (?:=(?P<arrow>>)?(?P<value>[^,]*)|/(?P<values>[^/]*)/)?)"
    " ,? "
)
_COMMON_ITEM = Pattern("(?:(?P<slash>/) <block>? /|<name> {dimensions}?) ,? ")
_NAMELIST_ITEM = Pattern("(?:/ <> /|<name>) ,? ")
_ATTRIBUTE = Pattern(r"<name> {argument}? (?:\[#*\])?")
_IGNORED = Pattern("{letters}? <name>?")
_GROUP = Pattern("{inside} ,? ")
_ATTRIBUTES = {
    **{a.name.lower(): a for a in Attribute},
    "static": Attribute.SAVE,
    "codimension": Attribute.COARRAY,
}
_INTENTS = {intent.name.lower(): intent for intent in Intent}
# These may also be said of a name that comes from a module or from the host.
_NON_DECLARING = ("public", "private", "volatile", "asynchronous", "protected")


@dataclass(eq=False)
class Entity:
    name: str
    location: Location
    is_declared: bool = False  # else it is only mentioned, and may belong to another scope
    type: Text | None = None
    length: Text | None = None  # after a star
    dimensions: Text | None = None
    attributes: set[Attribute] = field(default_factory=set)
    intent: Intent | None = None
    bind: Text | None = None
    value: Text | None = None
    target: Text | None = None  # a pointer's initial one, unless that is null
    increment: int | None = None  # an enumerator is this much above `value`, or above zero
    data: list[DataSet] = field(default_factory=list)
    common: str | None = None
    cray_pointer: str | None = None
    is_cray_pointer: bool = False
    declare: str | None = None
    cuda: str | None = None
    ignores: str = ""
    is_external: bool = False
    is_intrinsic: bool = False
    interface: Text | None = None  # of `procedure(...)`: a name or a type
    procedure_attributes: list[Text] = field(default_factory=list)  # of that statement
    interface_body: Subprogram | None = None
    definition: Subprogram | None = None
    entry: Heading | None = None  # set if the name is an entry into `definition`
    type_definition: TypeDefinition | None = None


@dataclass
class Common:
    members: list[str] = field(default_factory=list)
    bind: Text | None = None
    declare: str | None = None


def generic_name(text: Text) -> str:
    """A name, or an operator in the one spelling under which generics are kept."""
    name = word(text)
    if name.startswith("operator("):
        operator = name[len("operator(") : -1]
        return f"operator({DOTTED_OPERATORS.get(operator, operator)})"
    return name


def entries(node: Subprogram) -> list[Heading]:
    texts = (text for kind, text in node.specification.statements if kind is Kind.ENTRY)
    return [found for text in texts if (found := procedure_heading(text, ("entry",)))]


class Declarations:
    def __init__(self, statements: Iterable[Classified] = ()) -> None:
        self.entities: dict[str, Entity] = {}
        self.generics: dict[str, list[Text]] = {}  # the names of the specifics
        self.commons: dict[str, Common] = {}
        self.equivalences: dict[str, str] = {}  # a name, and another in its storage
        self.equivalence_sets: list[list[Text]] = []
        self.access: dict[str, bool] = {}  # whether public; the default is under ""
        self.saves_all = False
        self._ignored_by_all = ""
        self._enumerator: tuple[Text | None, int] = (None, 0)
        for kind, text in statements:
            if reader := _READERS.get(kind):
                reader(self, text)

    @staticmethod
    def of(specification: Specification, node: Subprogram | None) -> Declarations:
        found = Declarations(specification.statements)
        for definition in specification.types:
            found._type(definition)
        for block in specification.interfaces:
            found._interface(block)
        if node is not None:
            found._subprogram(node)
        for directive in specification.directives.values():
            if directive.name == "declare":
                found._declare(directive)
        return found

    def is_public(self, name: str) -> bool:
        return self.access.get(name, self.access.get("", True))

    def storage_leader(self, name: str) -> str | None:
        """One name for all the variables that `equivalence` ties to this one."""
        if name not in self.equivalences:
            return None
        while self.equivalences[name] != name:
            name = self.equivalences[name]
        return name

    def _mention(self, name: str, text: Text) -> Entity:
        if name not in self.entities:
            self.entities[name] = Entity(name, text.location)
        return self.entities[name]

    def _entity(self, text: Text, name: str | None = None) -> Entity:
        entity = self._mention(name or word(text), text)
        entity.is_declared = True
        return entity

    # entity := name [(bounds)] [[cobounds]] [*length] [= value | => target | /values/]
    def _declared(self, parts: Parts, attributes: list[Text]) -> Entity:
        entity = self._entity(parts["name"])
        for attribute in attributes:
            self._apply(entity, attribute)
        entity.dimensions = parts.get("dimensions") or entity.dimensions
        entity.length = parts.get("length") or entity.length
        if parts.get("codimensions"):
            entity.attributes.add(Attribute.COARRAY)
        if value := parts.get("value"):
            if not parts.get("arrow"):
                entity.value = value
            elif word(value).partition("(")[0] != "null":
                entity.target = value
            entity.attributes.add(Attribute.SAVE)
        if values := parts.get("values"):
            entity.data.append(DataSet(parts["name"], values))
            entity.attributes.add(Attribute.SAVE)
        return entity

    def _apply(self, entity: Entity, attribute: Text) -> None:
        parts = _ATTRIBUTE.match(attribute)
        match parts.word("name") if parts else "":
            case "dimension" if parts:
                entity.dimensions = parts.get("argument") or entity.dimensions
            case "intent" if parts:
                entity.intent = _INTENTS.get(word(parts["argument"]))
            case "bind" if parts:
                entity.bind = parts["argument"]
            case "public" | "private" as access:
                self.access[entity.name] = access == "public"
            case "external":
                entity.is_external = True
            case "intrinsic":
                entity.is_intrinsic = True
            case "attributes" if parts:
                self._apply(entity, parts["argument"])
            case name if name in cuda_data.ATTRIBUTES:
                entity.cuda = cuda_data.ATTRIBUTES[name]
            case name if name in _ATTRIBUTES:
                entity.attributes.add(_ATTRIBUTES[name])

    def _declaration(self, text: Text) -> None:
        parts = parts_of(Kind.DECLARATION, text)
        attributes = split(parts["attributes"])
        for item in _named_entities(parts["entities"]):
            entity = self._declared(item, attributes)
            entity.type, entity.location = parts["type"], item["name"].location

    def _procedure(self, text: Text) -> None:
        parts = parts_of(Kind.PROCEDURE, text)
        for item in _named_entities(parts["entities"]):
            entity = self._declared(item, split(parts["attributes"]))
            entity.is_external = True
            entity.procedure_attributes = split(parts["attributes"])
            entity.interface = parts["interface"] if parts["interface"].string else None

    def _attribute(self, text: Text) -> None:
        parts = parts_of(Kind.ATTRIBUTE, text)
        attribute, items = parts["attribute"], parts["entities"]
        name = word(attribute)
        if name == "ignore_tkr":
            self._ignore(items)
            return
        if name in ("public", "private"):
            for key in [generic_name(item) for item in split(items)] or [""]:
                self.access[key] = name == "public"
            return
        self.saves_all |= name == "save" and not items.string
        for item in _ENTITY.match_each(items) or ():
            if not item.get("name"):
                if (bind := _ATTRIBUTE.match(attribute)) and bind.word("name") == "bind":
                    self.commons.setdefault(item.word("block"), Common()).bind = bind["argument"]
            elif name in _NON_DECLARING:
                self._apply(self._mention(item.word("name"), item["name"]), attribute)
            else:
                self._declared(item, [attribute])

    # ignore_tkr [[(letters)] name, ...]; with no name, it is about every dummy
    def _ignore(self, items: Text) -> None:
        for parts in filter(None, map(_IGNORED.match, split(items) or [items])):
            letters = word(parts["letters"]).replace("a", "tkrdm") or "tkr"
            if name := parts.get("name"):
                self._entity(name).ignores += letters
            else:
                self._ignored_by_all = letters

    def _parameter(self, text: Text) -> None:
        for item in _named_entities(parts_of(Kind.PARAMETER, text)["definitions"]):
            self._declared(item, []).attributes.add(Attribute.PARAMETER)

    def _enum(self, text: Text) -> None:
        self._enumerator = (None, 0)

    def _enumerators(self, text: Text) -> None:
        for item in _named_entities(parts_of(Kind.ENUMERATOR, text)["entities"]):
            entity = self._entity(item["name"])
            entity.attributes.add(Attribute.PARAMETER)
            value = item.get("value")
            entity.value, entity.increment = (value, 0) if value else self._enumerator
            self._enumerator = (entity.value, entity.increment + 1)

    # cray-pointer := pointer (address, pointee [(bounds)]), ...
    def _cray_pointers(self, text: Text) -> None:
        for pair in _GROUP.match_each(parts_of(Kind.CRAY_POINTER, text)["pairs"]) or ():
            match _named_entities(pair["inside"]):
                case [address, target]:
                    self._entity(address["name"]).is_cray_pointer = True
                    pointee = self._declared(target, [])
                    pointee.attributes.add(Attribute.CRAY_POINTEE)
                    pointee.cray_pointer = address.word("name")

    def _common(self, text: Text) -> None:
        block = ""
        for item in _COMMON_ITEM.match_each(parts_of(Kind.COMMON, text)["blocks"]) or ():
            if item.get("slash"):
                block = item.word("block")
                continue
            entity = self._entity(item["name"])
            entity.common, entity.dimensions = block, item.get("dimensions") or entity.dimensions
            self.commons.setdefault(block, Common()).members.append(entity.name)

    def _equivalence(self, text: Text) -> None:
        for group in _GROUP.match_each(parts_of(Kind.EQUIVALENCE, text)["sets"]) or ():
            names = [self._entity(i, leading_name(i)).name for i in split(group["inside"])]
            self.equivalence_sets.append(split(group["inside"]))
            leaders = [self.storage_leader(name) or name for name in names]
            self.equivalences.update(dict.fromkeys(leaders, min(leaders, default="")))

    def _data(self, text: Text) -> None:
        for data in data_sets(parts_of(Kind.DATA, text)["sets"]):
            for item in data.variables():
                entity = self._entity(item, leading_name(item))
                entity.attributes.add(Attribute.SAVE)
                if not entity.data or entity.data[-1] is not data:
                    entity.data.append(data)

    def _namelist(self, text: Text) -> None:
        for item in _NAMELIST_ITEM.match_each(text.part(len("namelist"))) or ():
            if name := item.get("name"):
                self._mention(word(name), name)

    def _generic(self, text: Text) -> None:
        parts = parts_of(Kind.GENERIC, text)
        name = generic_name(parts["name"])
        self.generics.setdefault(name, []).extend(split(parts["specifics"]))
        if parts.get("access"):
            self.access[name] = parts.word("access") == "public"

    def _type(self, definition: TypeDefinition) -> None:
        parts = parts_of(Kind.TYPE, definition.heading)
        entity = self._entity(parts["name"])
        entity.type_definition = definition
        for attribute in split(parts["attributes"]):
            self._apply(entity, attribute)

    def _interface(self, block: InterfaceBlock) -> None:
        specifics = []
        for body in block.bodies:
            text, name = body.heading.text, body.heading.name
            self._entity(text, name).interface_body = body
            specifics.append(Text(name, text.origins, text.offset))
        for text in block.procedure_statements:
            specifics += split(parts_of(Kind.PROCEDURE, text)["entities"])
        if generic := parts_of(Kind.INTERFACE, block.heading).get("name"):
            self.generics.setdefault(generic_name(generic), []).extend(specifics)

    def _subprogram(self, node: Subprogram) -> None:
        for heading in (node.heading, *entries(node)):
            for dummy in heading.dummies:
                self._entity(dummy).attributes.add(Attribute.DUMMY)
                self._entity(dummy).ignores += self._ignored_by_all
            if node.heading.kind == "function":
                result = self._entity(heading.text, heading.result or heading.name)
                result.attributes.add(Attribute.RESULT)
                result.type = heading.type or result.type
        for inner in node.contained:
            self._entity(inner.heading.text, inner.heading.name).definition = inner
            for entry in entries(inner):
                entity = self._entity(entry.text, entry.name)
                entity.definition, entity.entry = inner, entry

    def _declare(self, directive: DirectiveSyntax) -> None:
        for clause in directive.clauses:
            for _, item in clause.items:
                if not (block := COMMON_BLOCK.match(item)):
                    # Under `implicit none`, an unknown name fails when the clause is resolved.
                    if "%" not in outline(item.string):
                        self._mention(leading_name(item), item).declare = clause.name
                elif common := self.commons.get(block.word("name")):
                    common.declare = clause.name


def _named_entities(text: Text) -> list[Parts]:
    return [parts for parts in _ENTITY.match_each(text) or () if parts.get("name")]


_READERS: dict[Kind, Callable[[Declarations, Text], None]] = {
    Kind.DECLARATION: Declarations._declaration,
    Kind.PROCEDURE: Declarations._procedure,
    Kind.ATTRIBUTE: Declarations._attribute,
    Kind.PARAMETER: Declarations._parameter,
    Kind.ENUM: Declarations._enum,
    Kind.ENUMERATOR: Declarations._enumerators,
    Kind.CRAY_POINTER: Declarations._cray_pointers,
    Kind.COMMON: Declarations._common,
    Kind.EQUIVALENCE: Declarations._equivalence,
    Kind.DATA: Declarations._data,
    Kind.NAMELIST: Declarations._namelist,
    Kind.GENERIC: Declarations._generic,
}
