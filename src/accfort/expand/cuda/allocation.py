"""An `allocate` statement of which some object is device, managed or pinned."""

from __future__ import annotations

from dataclasses import replace

from accfort.diagnostics import CompileError
from accfort.expand.cuda import assignments
from accfort.expand.cuda.reads import Reads
from accfort.expand.cuda.steps import Bounds, ask, bounds_of, check_copyable, colons
from accfort.expand.operands import Operand, data_path
from accfort.expand.splicing import spliced
from accfort.fortran.cuda import data
from accfort.fortran.semantics.symbols import Attribute
from accfort.fortran.source.patterns import Pattern, split
from accfort.fortran.source.text import Text
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.expression_parser import parse_expression
from accfort.fortran.syntax.nodes import Node

_TYPED = Pattern("(?:(?P<type>[^:]*)::)? @items")
_OPTION = Pattern("<keyword> =(?!=) @value")


def allocate(reads: Reads, control: Text) -> str | None:
    """Gives the statement, unless steps have taken its place."""
    return _Allocation(reads, control).expand()


class _Allocation:
    def __init__(self, reads: Reads, control: Text) -> None:
        parts = _TYPED.match(control)
        assert parts is not None, "the pattern takes any text"
        self.reads, self.steps, self.control = reads, reads.steps, control
        self.type_spec = f"{parts['type']} :: " if parts.get("type") else ""
        self.objects: list[Node] = []
        self.options: dict[str, Node] = {}
        for item in split(parts["items"]):
            if option := _OPTION.match(item):
                self.options[option.word("keyword")] = parse_expression(option["value"])
            else:
                self.objects.append(parse_expression(item))
        self.status: str | None = None
        self.model: Operand | None = None  # the source or the mold

    def expand(self) -> str | None:
        reads, steps, options = self.reads, self.steps, self.options
        for name in ("stat", "errmsg", "pinned"):
            if name in options:
                with reads.barring(f"in '{name}='"):
                    reads.value(options[name])
        if "pinned" not in options and not any(map(self.is_ours, self.objects)):
            pieces = [(node.text, reads.reference(node)) for node in self.objects]
            if source := options.get("source"):
                is_kept = all(map(self.is_copied_by_its_type, self.objects))
                pieces.append((source.text, (reads.reference if is_kept else reads.value)(source)))
            return f"allocate({spliced(self.control, pieces)})"
        if "stat" in options:
            self.status = steps.variable("integer(4)")
            steps.add(f"{self.status} = 0")
        self.evaluate_model()
        for node in self.objects:
            with steps.when(f"{self.status} == 0" if self.status else ".true."):
                if self.is_ours(node):
                    self.in_cuda_memory(node)
                else:
                    self.on_host(node)
        if "pinned" in options:
            is_pinned = any(reads.memory(node) == "pinned" for node in self.objects)
            outcome = f"{self.status} == 0" if self.status else ".true."
            steps.add(f"{options['pinned'].text} = {outcome if is_pinned else '.false.'}")
        steps.finish(f"{options['stat'].text} = {self.status}" if self.status else "continue")
        return None

    def is_ours(self, node: Node) -> bool:
        path = data_path(node, self.reads.scope)
        if path and "source" in self.options and data.owns_cuda_memory(path[-1].type):
            return not self.is_copied_by_its_type(node)
        return self.reads.memory(node) is not None

    def is_copied_by_its_type(self, node: Node) -> bool:
        return assignments.is_copied_by_its_type(self.reads, node, self.options["source"])

    def evaluate_model(self) -> None:
        """Once, for all the objects."""
        reads, steps = self.reads, self.steps
        node = self.options.get("source") or self.options.get("mold")
        if node is None:
            return
        first = reads.operand(_without_bounds(self.objects[0]))
        is_as_it_is = "mold" in self.options or data.owns_cuda_memory(first.type)
        if is_as_it_is and data_path(node, reads.scope):
            model = reads.operand(node)
        else:
            model = assignments.source_for(reads, first, node)
        self.model, closing = steps.name(model)
        steps.pending.append(closing)

    def on_host(self, node: Node) -> None:
        model, options = self.model, self.checks()
        if model is not None and "source" in self.options:
            options += f", source={(self.steps.fetch(model) if model.is_on_device else model).text}"
        elif model is not None:
            options += f", mold={model.text}"
        self.steps.add(f"allocate({self.type_spec}{self.reads.reference(node)}{options})")

    def checks(self) -> str:
        message = self.options.get("errmsg")
        if self.status is None:
            return ""
        return f", stat={self.status}" + (f", errmsg={message.text}" if message else "")

    def in_cuda_memory(self, node: Node) -> None:
        steps, target = self.steps, self.reads.operand(_without_bounds(node))
        if not target.has(Attribute.ALLOCATABLE, Attribute.POINTER):
            raise CompileError(target.location, f"'{target.text}' is not allocatable, or a pointer")
        bounds = self.bounds(node, target)
        if target.has(Attribute.ALLOCATABLE):
            # gfortran says that it is allocated already, in the way that the statement asks for.
            empty = f"({', '.join('0' * target.rank)})" if target.rank else ""
            steps.add(f"if ({ask('allocated', target.text)}) then")
            steps.add(f"allocate({target.text}{empty}{self.checks()})", "else")
        steps.allocate(target, bounds, self.status)
        if self.status and (message := self.options.get("errmsg")):
            steps.add(f"if ({self.status} /= 0) {message.text} = 'Out of {target.memory} memory'")
        if target.has(Attribute.ALLOCATABLE):
            steps.add("end if")
        if self.model is not None and "source" in self.options:
            with steps.when(f"{self.status} == 0" if self.status else ".true."):
                self.fill(target, self.model)

    def fill(self, target: Operand, source: Operand) -> None:
        steps = self.steps
        is_flat = not any(p.has(Attribute.ALLOCATABLE) for p in data.held_parts(target.type))
        if target.is_on_device or source.is_on_device or is_flat:
            check_copyable(target)
            steps.transfer(target, source)
        elif data.owns_cuda_memory(target.type):
            assignments.copy_components(steps, replace(target, whole=None), source)
        else:
            steps.add(f"{target.text}{colons(target.rank)} = {source.text}")

    def bounds(self, node: Node, target: Operand) -> Bounds:
        found = []
        for item in node.items if isinstance(node, nodes.Application) else ():
            span = item.value
            if not isinstance(span, nodes.Range):
                found.append(("1", self.reads.value(span)))
            elif span.lower and span.upper and not span.step:
                found.append((self.reads.value(span.lower), self.reads.value(span.upper)))
        if not isinstance(node, nodes.Application) and self.model is not None:
            found = [*bounds_of(self.model)] if target.rank else []
        if len(found) != target.rank:
            raise CompileError(
                node.text.location, f"'{target.text}' needs bounds for {target.rank} dimension(s)"
            )
        return found


def _without_bounds(node: Node) -> Node:
    return node.base if isinstance(node, nodes.Application) else node
