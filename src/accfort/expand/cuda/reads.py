"""Rewrites an expression of host code so that it reads copies of the device data that it names."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from accfort.diagnostics import CompileError
from accfort.expand.cuda import suitability
from accfort.expand.cuda.steps import Steps
from accfort.expand.operands import Operand, data_path, lookup, memory_of, operand_of
from accfort.expand.splicing import spliced
from accfort.fortran.cuda import data
from accfort.fortran.semantics.symbols import Category, Generic, Variable
from accfort.fortran.source.text import Text
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.expression_parser import parse_expression
from accfort.fortran.syntax.nodes import Node


class Reads:
    def __init__(self, steps: Steps, function: Callable[[Reads, Node], str]) -> None:
        """`function` rewrites a function reference, whose arguments are read in their turn."""
        self._function = function
        self.steps = steps
        self.place = steps.place
        self.scope = steps.scope
        self.barred: str | None = None  # where no step can be put first, as in "in an I/O list"
        self.in_specification = False
        self._in_loop = False

    @contextmanager
    def barring(self, where: str) -> Iterator[None]:
        saved, self.barred = self.barred, where
        yield
        self.barred = saved

    def check_allowed(self, text: Text) -> None:
        if self.barred:
            raise CompileError(
                text.location,
                f"the host cannot use the device data '{text}' {self.barred}; "
                "assign it to a host variable first",
            )

    def memory(self, node: Node) -> str | None:
        return memory_of(node, self.place)

    def is_on_device(self, node: Node) -> bool:
        return self.memory(node) in data.ON_DEVICE

    def operand(self, node: Node) -> Operand:
        return operand_of(node, self.reference(node), self.place)

    def text(self, text: Text) -> str:
        return self.value(parse_expression(text))

    def value(self, node: Node) -> str:
        if path := data_path(node, self.scope):
            self._check_bound(node, path[0])
            if data.owns_cuda_memory(path[-1].type):
                raise CompileError(
                    node.text.location,
                    f"the host would copy the components of '{node.text}' here, and some are in "
                    "CUDA memory; assign it to a variable of its own type",
                )
            return self._copy(node) if self.is_on_device(node) else self.reference(node)
        if isinstance(node, nodes.Application) and not _is_substring(node):
            return self._function(self, node)
        if isinstance(node, nodes.Member) and node.name in ("kind", "len"):
            return spliced(node.text, [(node.base.text, self.reference(node.base))])
        if isinstance(node, nodes.Infix):
            return self._chain(node)
        if isinstance(node, nodes.Prefix):
            self._check_operator(node.operator, node.operand)
            return spliced(node.text, [(node.operand.text, self._operand(node.operand))])
        saved = self._in_loop
        self._in_loop |= isinstance(node, nodes.Loop)
        text = spliced(node.text, [(child.text, self.value(child)) for child in _children(node)])
        self._in_loop = saved
        return text

    def reference(self, node: Node) -> str:
        """Only the subscripts of a designator are read. Anything else is a value."""
        if not data_path(node, self.scope):
            return self.value(node)
        pieces, part = [], node
        while isinstance(part, nodes.Application | nodes.Member):
            if isinstance(part, nodes.Application):
                pieces += [(item.value.text, self.value(item.value)) for item in part.items]
            part = part.base
        return spliced(node.text, pieces)

    def _copy(self, node: Node) -> str:
        self.check_allowed(node.text)
        if self._in_loop and isinstance(node, nodes.Application | nodes.Member):
            return self._copy_of_whole(node)
        return self.steps.fetch(self.operand(node)).text

    def _copy_of_whole(self, node: nodes.Application | nodes.Member) -> str:
        """The subscripts may hold an implied do's index, which has no value before the loop."""
        if self.is_on_device(node.base):
            return spliced(node.text, [(part.text, self.value(part)) for part in _children(node)])
        if "(" in node.text.string:
            with self.barring("in an implied do"):
                self.check_allowed(node.text)
        return self.steps.fetch(self.operand(node)).text

    def _chain(self, node: nodes.Infix) -> str:
        """A long chain leans to the left, and is walked without recursion."""
        operands: list[Node] = []
        link: Node = node
        while isinstance(link, nodes.Infix):
            self._check_operator(link.operator, link.left, link.right)
            operands.append(link.right)
            link = link.left
        ordered = reversed([*operands, link])
        return spliced(node.text, [(operand.text, self._operand(operand)) for operand in ordered])

    def _operand(self, node: Node) -> str:
        if path := data_path(node, self.scope):
            self._check_bound(node, path[0])
        return self.value(node) if self.is_on_device(node) else self.reference(node)

    def _check_bound(self, node: Node, variable: Variable) -> None:
        """A module's managed variable is found only once the declarations are done."""
        if self.in_specification and data.is_static(variable):
            self.check_allowed(node.text)

    def _check_operator(self, operator: str, *operands: Node) -> None:
        """gfortran could hand the host's copy to a specific that takes device data."""
        for operand in filter(self.is_on_device, operands):
            generic = lookup(self.scope, f"operator({operator})")
            specifics = generic.specifics if isinstance(generic, Generic) else []
            is_derived = data_path(operand, self.scope)[-1].type.category is Category.DERIVED
            if is_derived or any(map(suitability.takes_device_data, specifics)):
                raise CompileError(
                    operand.text.location,
                    f"a defined operator on the device data '{operand.text}' is not supported "
                    "in host code; call its procedure by name",
                )


def _is_substring(node: nodes.Application) -> bool:
    return any(isinstance(item.value, nodes.Range) for item in node.items)


def _children(node: Node) -> list[Node]:
    children: list[Node | None] = []
    match node:
        case nodes.Member():
            children = [node.base]
        case nodes.Application():
            children = [node.base, *(item.value for item in node.items)]
        case nodes.Range():
            children = [node.lower, node.upper, node.step]
        case nodes.Group():
            children = [node.inner]
        case nodes.Loop():
            children = [node.first, node.last, node.step, *node.items]
        case nodes.Constructor():
            children = [*node.items]
    return [child for child in children if child is not None]
