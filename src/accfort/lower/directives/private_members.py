"""Gives the private copy of a record allocatable components of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from accfort.fortran.semantics.designators import component_ref, root
from accfort.fortran.semantics.expressions import ComponentRef, Expr, ProcedureCall
from accfort.fortran.semantics.symbols import Attribute
from accfort.fortran.statements import tree
from accfort.ir import types
from accfort.lower import walking
from accfort.lower.expressions import designators, operands, stores
from accfort.lower.frame import Frame, Names
from accfort.lower.types import has_allocatable_part, unsupported


def used_members(record: Expr, body: Sequence[tree.Statement]) -> list[ComponentRef]:
    """The allocatables in it that the statements name, or that a callee may."""
    if not has_allocatable_part(record.type):
        return []
    nodes = list(walking.nodes(body))
    parts = (node for node in nodes if isinstance(node, ComponentRef))
    named = {part.component for part in parts if root(part) == root(record)}
    passed = [whole for node in nodes for whole in _handed_on(node) if whole]
    is_passed = any(root(a) == root(record) and has_allocatable_part(a.type) for a in passed)

    def members_of(whole: Expr) -> list[ComponentRef]:
        found = []
        for part in whole.type.derived.components if whole.type.derived else ():
            is_held = not part.has(Attribute.POINTER) and has_allocatable_part(part.type)
            if not (is_held or part.has(Attribute.ALLOCATABLE)) or not (is_passed or part in named):
                continue
            member = component_ref(
                whole, part, replace(whole.text, string=f"{whole.text}%{part.name}")
            )
            assert isinstance(member, ComponentRef)
            if not part.has(Attribute.ALLOCATABLE):
                found += members_of(member)
            elif whole.rank or is_held or part.type.polymorphic or part.type.deferred_length:
                raise _too_deep(member)
            else:
                found.append(member)
        if found and whole.rank:
            raise _too_deep(whole)
        return found

    return members_of(record)


def _handed_on(node: object) -> Sequence[Expr | None]:
    """What the statement or call gives a second name."""
    match node:
        case ProcedureCall():
            return node.arguments
        case tree.Associate():
            return [name.selector for name in node.names]
        case tree.PointerAssignment():
            return [node.target]
    return ()


def _too_deep(member: Expr) -> Exception:
    return unsupported(
        member.location,
        f"a private copy of '{member.text}', which is nested in an array or another "
        "allocatable, polymorphic, or of deferred length,",
        "copy its components to plain variables",
    )


def allocate(frame: Frame, member: ComponentRef, outside: Names, *, copies: bool) -> None:
    """Like the original, which `outside` leads to."""
    builder = frame.builder
    with frame.using(outside):
        original = designators.data(frame, member)
    descriptor, extents = designators.storage(frame, member), builder.extents(original)
    is_allocated = builder.is_present(original)
    extents = [builder.select(is_allocated, extent, 0) for extent in extents]
    lowers = builder.dimensions(original, "lower")
    room = builder.array(types.element_type(original.type), extents, lowers=lowers)
    with builder.when(is_allocated):
        if copies:
            with builder.loops(extents) as indices:
                value = operands.read(builder, builder.element(original, indices))
                operands.write(builder, value, builder.element(room, indices))
        else:
            stores.set_default(frame, member.type, room)
        builder.store(builder.rebox(room, original.type, lowers), descriptor)
