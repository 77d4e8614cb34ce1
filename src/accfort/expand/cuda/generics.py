"""Generics that resolve on the `device` attribute, which gfortran cannot see.

Each specific with a device or managed dummy leaves its generic for one of its own, an alias. A call
with device data is resolved here and names the alias, and any other call is left to gfortran.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from accfort.diagnostics import CompileError
from accfort.expand.cuda import arguments, suitability
from accfort.expand.cuda.additions import FileAdditions
from accfort.expand.cuda.reads import Reads
from accfort.expand.editor import Editor
from accfort.fortran.cuda import data
from accfort.fortran.names.resolver import Resolver
from accfort.fortran.names.scopes import DeclaringScope, LexicalScope
from accfort.fortran.semantics import calls, kinds
from accfort.fortran.semantics.symbols import DerivedType, Generic, Procedure, Variable
from accfort.fortran.source.patterns import is_name, split, word
from accfort.fortran.source.statement_kinds import Kind, parts_of
from accfort.fortran.source.text import Text
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.nodes import Node
from accfort.fortran.syntax.structure import InterfaceBlock, TypeDefinition


@dataclass(frozen=True)
class Candidate:
    procedure: Procedure
    alias: str | None = None
    module: str | None = None  # from which the caller must take the alias
    passed: tuple[int, Node] | None = None


# ---- Calls


def of_generic(generic: Generic, reads: Reads) -> list[Candidate]:
    additions = reads.steps.additions
    unit = additions.unit
    this_module = (unit.outermost.scope.module or "").partition(".")[0]
    found = []
    for specific in generic.specifics:
        alias, module = additions.file.aliases.get((specific, generic.name), (None, None))
        found.append(Candidate(specific, alias, None if module == this_module else module))
    for module, alias in _imported_aliases(reads.scope, generic.name):
        view = unit.file.find_module(module, unit.location, None, before=unit.outermost.node.first)
        if isinstance(holder := view.lookup(alias), Generic):
            found += [Candidate(specific, alias, module) for specific in holder.specifics]
    return [c for c in found if c.procedure.cuda != "device"]


def of_module_name(name: str, scope: LexicalScope) -> Generic | None:
    """The generic that has its module's name, of which a module file has only the aliases."""
    is_generic = any(module == name for module, _ in _imported_aliases(scope, name))
    return Generic(name, []) if is_generic else None


def _imported_aliases(scope: LexicalScope | None, generic: str) -> list[tuple[str, str]]:
    found: set[tuple[str, str]] = set()
    while scope is not None:
        if isinstance(scope, DeclaringScope):
            for module in (*scope.uses.modules(), *filter(None, [scope.ancestor])):
                keys = module.metadata.cuda_data
                found.update(key for key in keys if data.is_alias_of(key[1], generic))
        scope = scope.parent
    return sorted(found)


def of_binding(derived: DerivedType | None, member: nodes.Member) -> list[Candidate]:
    tables = [ancestor.bindings for ancestor in kinds.lineage(derived)]
    listed: dict[str, str | None] = {}
    for key, binding in (pair for table in tables for pair in table.items()):
        if key == member.name or data.is_alias_of(key, member.name):
            listed |= dict.fromkeys(binding.specifics, None if key == member.name else key)
    found = []
    for name, alias in (listed or {member.name: None}).items():
        nearest = next((table[name] for table in tables if name in table), None)
        if nearest is not None and nearest.procedure is not None:
            if listed and suitability.takes_device_data(nearest.procedure):
                alias = data.alias_name(name, member.name)
            passed = None if nearest.passed is None else (nearest.passed, member.base)
            found.append(Candidate(nearest.procedure, alias, None, passed))
    return found


def choose(
    candidates: Sequence[Candidate],
    items: Sequence[nodes.Item],
    reads: Reads,
    name: Text,
    has_fallback: bool,
) -> Candidate | None:
    owners = [c.passed[1] for c in candidates if c.passed][:1]
    memories = {reads.memory(node) for node in [*(item.value for item in items), *owners]}
    has_device = not memories.isdisjoint(data.ON_DEVICE)
    aliased = [bool(candidate.alias) for candidate in candidates]
    needs_alias = any(aliased) and ("managed" in memories or (all(aliased) and not has_fallback))
    if not has_device and not needs_alias:
        return None
    resolver = Resolver(reads.scope)

    def actual(keyword: str | None, node: Node) -> calls.Actual:
        is_bare = isinstance(node, nodes.Name)  # which may be a procedure, or of assumed size
        return calls.Actual(keyword, (resolver.designator if is_bare else resolver.value)(node))

    actuals = [actual(item.keyword, item.value) for item in items]
    ranked = []
    for candidate in candidates:
        procedure, passed = candidate.procedure, candidate.passed
        owner = passed and (passed[0], actual(None, passed[1]).value)
        if not calls.accepts(procedure, actuals, owner, name):
            continue
        dummies = arguments.dummies_for(procedure, items, passed and passed[0])
        pairs = [(item.value, dummy) for item, dummy in zip(items, dummies, strict=True)]
        pairs += [(passed[1], (procedure.interface.dummies or ())[passed[0]])] if passed else []
        distances = [suitability.distance(reads.memory(node), dummy) for node, dummy in pairs]
        # One that fits in all but the memory comes last, and gives the error.
        rank = (None in distances, procedure.interface.elemental, sum(filter(None, distances)))
        ranked.append((rank, candidate))
    if not ranked and not has_fallback:
        raise calls.no_specific(name.string, actuals, name)
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


# ---- Declarations


class Splitter:
    def __init__(self, editor: Editor, file: FileAdditions) -> None:
        self.editor = editor
        self.file = file

    def split(self, scope: DeclaringScope) -> None:
        for block in scope.specification.interfaces:
            if name := parts_of(Kind.INTERFACE, block.heading).get("name"):
                self._interface(scope, block, name)
        for definition in scope.specification.types:
            self._type(scope, definition)

    def _interface(self, scope: DeclaringScope, block: InterfaceBlock, name: Text) -> None:
        editor, generic = self.editor, word(name)
        lists = [split(parts_of(Kind.PROCEDURE, t)["entities"]) for t in block.procedure_statements]
        bodies = [Text(body.heading.name, body.heading.text.origins) for body in block.bodies]
        texts = [*bodies, *(text for listed in lists for text in listed)]
        specifics = {word(text): found for text in texts if (found := _specific(scope, text))}
        # nvfortran lets a generic have its module's name. For gfortran it is then only aliases.
        is_nameless = generic == scope.module
        apart = {
            key: p
            for key, p in specifics.items()
            if is_nameless or suitability.takes_device_data(p)
        }
        if not is_name(name):
            _check_operator(name, list(specifics.values()), list(apart.values()))
            return
        aliases = {key: data.alias_name(f"{scope.qualifier}.{key}", generic) for key in apart}
        for key, procedure in apart.items():
            self.file.aliases[procedure, generic] = aliases[key], scope.module
        reopening = ["end interface", "interface" if is_nameless else f"interface {name}"]
        for body in block.bodies:
            if alias := aliases.get(body.heading.name):
                editor.insert_before(body.first, ["end interface", f"interface {alias}"])
                editor.insert_after(body.end, reopening)
        for statement, listed in zip(block.procedure_statements, lists, strict=True):
            if moved := [text for text in listed if word(text) in apart]:
                index = self.editor.index_of(statement)
                kept = ", ".join(text.string for text in listed if word(text) not in apart)
                editor.replace(index, kept and f"procedure {kept}", None)
                for text in moved:
                    opening = ["end interface", f"interface {aliases[word(text)]}"]
                    editor.insert_after(index, [*opening, f"procedure {text}", *reopening])
        start = self.editor.index_of(block.heading)
        if apart and scope.unit_kind == "module":
            editor.insert_before(start, [f"public :: {', '.join(aliases.values())}"])
        if is_nameless:
            editor.replace(start, "interface", None)
            kinds_of = scope.owner.file.structure.kinds
            last = max([start, *(body.end for body in block.bodies)])
            editor.replace(kinds_of.index(Kind.END_INTERFACE, last), "end interface", None)
        elif apart and len(apart) == len(texts):
            editor.insert_after(start, self._placeholder(next(iter(apart.values())), scope))

    def _placeholder(self, like: Procedure, scope: DeclaringScope) -> list[str]:
        """gfortran forgets a generic with no specific. No call can have this one's argument."""
        name = f"accfort_{data.digest(self.file.new_name(scope.qualifier))}"
        kind = "subroutine" if like.interface.result is None else "function"
        return [
            f"{'integer ' * (kind == 'function')}{kind} {name}(x)",
            *(f"type {name}_t", "integer :: i", "end type", f"type({name}_t) :: x"),
            f"end {kind}",
        ]

    def _type(self, scope: DeclaringScope, definition: TypeDefinition) -> None:
        listings = [text for kind, text in definition.bindings if kind is Kind.GENERIC]
        try:
            name = parts_of(Kind.TYPE, definition.heading).word("name")
            derived = scope.local_symbol(name) if listings else None
            tables = (
                [t.bindings for t in kinds.lineage(derived)]
                if isinstance(derived, DerivedType)
                else []
            )
        except CompileError:
            return
        bound = {k: b.procedure for t in reversed(tables) for k, b in t.items() if b.procedure}
        for text in listings:
            parts = parts_of(Kind.GENERIC, text)
            names = [word(item) for item in split(parts["specifics"])]
            apart = [n for n in names if n in bound and suitability.takes_device_data(bound[n])]
            if not is_name(parts["name"]):
                every = [bound[n] for n in names if n in bound]
                _check_operator(parts["name"], every, [bound[n] for n in apart])
            elif apart:
                index, generic = self.editor.index_of(text), parts.word("name")
                head = text.string[: parts["specifics"].offset - text.offset]
                kept = ", ".join(n for n in names if n not in apart)
                self.editor.replace(index, kept and head + kept, None)
                self.editor.insert_after(
                    index,
                    (f"generic, public :: {data.alias_name(n, generic)} => {n}" for n in apart),
                )


def _specific(scope: DeclaringScope, text: Text) -> Procedure | None:
    try:
        return scope.specific(text)
    except CompileError:
        return None


def _check_operator(name: Text, specifics: list[Procedure], apart: list[Procedure]) -> None:
    def signature(procedure: Procedure) -> list[object]:
        dummies = procedure.interface.dummies or ()
        return [(d.type, d.rank) for d in dummies if isinstance(d, Variable)]

    for specific in apart:
        for other in specifics:
            if other is not specific and signature(other) == signature(specific):
                raise CompileError(
                    name.location,
                    f"'{name}' cannot choose between '{other.name}' and '{specific.name}' by a "
                    "CUDA attribute; give them a generic name",
                )
