"""The shape of an expression before any name in it is resolved."""

from __future__ import annotations

from dataclasses import dataclass

from accfort.fortran.source.text import Text
from accfort.fortran.syntax.expression_tokens import Token


@dataclass(slots=True)
class Node:
    text: Text


@dataclass(slots=True)
class Literal(Node):
    token: Token


@dataclass(slots=True)
class ComplexLiteral(Node):
    real: Node
    imaginary: Node


@dataclass(slots=True)
class Name(Node):
    name: str


@dataclass(slots=True)
class Member(Node):
    base: Node
    name: str


@dataclass(slots=True)
class Range(Node):
    lower: Node | None
    upper: Node | None
    step: Node | None


@dataclass(slots=True)
class Star(Node):
    """`*` as a length, or `*10` as an alternate return."""


@dataclass(slots=True)
class Item:
    keyword: str | None
    value: Node


@dataclass(slots=True)
class Application(Node):
    """Subscripts, a substring, a call or a structure constructor: only names can tell."""

    base: Node
    items: list[Item]


@dataclass(slots=True)
class Prefix(Node):
    operator: str
    operand: Node


@dataclass(slots=True)
class Infix(Node):
    operator: str
    left: Node
    right: Node


@dataclass(slots=True)
class Group(Node):
    inner: Node


@dataclass(slots=True)
class Loop(Node):
    items: list[Node]
    index: Name
    first: Node
    last: Node
    step: Node | None


@dataclass(slots=True)
class Constructor(Node):
    type_spec: Text | None
    items: list[Node]
