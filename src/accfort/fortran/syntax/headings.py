"""The first statement of a program unit or procedure, and the `entry` statement."""

from __future__ import annotations

from dataclasses import dataclass, field

from accfort.fortran.source.patterns import Pattern, is_name, split, word
from accfort.fortran.source.statement_kinds import TYPE_SPEC
from accfort.fortran.source.text import Text

SEPARATE = "module procedure"  # a body that takes its kind and dummies from its interface

_PREFIXES = "elemental|impure|module|non_recursive|pure|recursive"
_CUDA = "attributes|launch_bounds|cluster_dims"
_PREFIX = Pattern(
    f"(?:(?P<word>{_PREFIXES})|(?P<type>{TYPE_SPEC})|(?P<cuda>{_CUDA}) {{arguments}}) "
)
_SUFFIX = Pattern(" (?:result {result}|bind {bind}) ")
_PROCEDURE = Pattern(
    f"(?P<prefixes>(?:(?:{_PREFIXES}|{TYPE_SPEC}|(?:{_CUDA}) {{}}) )*)"
    "(?P<kind>subroutine|function|entry) <name> {dummies}? @suffixes"
)
_SEPARATE = Pattern("module procedure <name>")
_PROGRAM_UNITS = {
    "program": Pattern("program <name>"),
    "submodule": Pattern("submodule {parent} <name>"),
    "module": Pattern("module <name>"),
    "block data": Pattern("block data <name>?"),
}
_PROCEDURE_KINDS = ("subroutine", "function")


@dataclass
class Heading:
    kind: str
    name: str
    text: Text
    prefixes: set[str] = field(default_factory=set)
    type: Text | None = None
    dummies: list[Text] = field(default_factory=list)  # `*` for an alternate return
    result: str | None = None
    bind: Text | None = None  # what `bind` has in parentheses
    ancestors: list[str] = field(default_factory=list)  # a submodule's module, then its parent
    attributes: list[Text] = field(default_factory=list)  # CUDA Fortran's: global, device, …
    launch_prefixes: dict[str, Text] = field(default_factory=dict)  # what each has in parentheses

    @property
    def is_procedure(self) -> bool:
        return self.kind in (*_PROCEDURE_KINDS, SEPARATE)

    @property
    def is_separate(self) -> bool:
        return self.kind == SEPARATE or "module" in self.prefixes


def program_unit_heading(text: Text) -> Heading | None:
    """Modules come first, since `module subroutines` also reads as a subroutine named `s`."""
    for kind, pattern in _PROGRAM_UNITS.items():
        if parts := pattern.match(text):
            if kind == "submodule":
                ancestors = [word(name) for name in split(parts["parent"], ":")]
                return Heading(kind, parts.word("name"), text, ancestors=ancestors or [""])
            return Heading(kind, parts.word("name"), text)
    return procedure_heading(text)


def contained_heading(text: Text) -> Heading | None:
    if parts := _SEPARATE.match(text):
        return Heading(SEPARATE, parts.word("name"), text)
    return procedure_heading(text)


# heading := [prefix]... (subroutine | function) name [(dummy, ...)] [result(name)] [bind(...)]
def procedure_heading(text: Text, kinds: tuple[str, ...] = _PROCEDURE_KINDS) -> Heading | None:
    parts = _PROCEDURE.match(text)
    if parts is None or parts.word("kind") not in kinds:
        return None
    heading = Heading(parts.word("kind"), parts.word("name"), text, dummies=split(parts["dummies"]))
    suffixes = _SUFFIX.match_each(parts["suffixes"])
    if suffixes is None or not all(is_name(d) or d.string == "*" for d in heading.dummies):
        return None
    for prefix in _PREFIX.match_each(parts["prefixes"]) or ():
        heading.type = prefix.get("type") or heading.type
        heading.prefixes.add(prefix.word("word"))
        if prefix.word("cuda") == "attributes":
            heading.attributes += split(prefix["arguments"])
        elif prefix.word("cuda"):
            heading.launch_prefixes[prefix.word("cuda")] = prefix["arguments"]
    for suffix in suffixes:
        heading.result = word(suffix["result"]) or heading.result
        heading.bind = suffix.get("bind") or heading.bind
    # What is left is a declaration of a name that starts with a keyword: `real function_value`.
    if heading.kind == "function":
        return None if parts.get("dummies") is None else heading
    return None if heading.type else heading
