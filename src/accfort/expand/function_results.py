"""Tells the runtime of an array function's result, and of the variable that it is assigned to.

runtime/data/results.c says why it must know.
"""

from __future__ import annotations

import re
from contextlib import suppress

from accfort.diagnostics import CompileError
from accfort.expand.operands import operand_of
from accfort.expand.statement_blocks import (
    Block,
    Inexpressible,
    StatementBlocks,
    deferred_shape,
    type_name,
)
from accfort.fortran.names.analysis import analyze_target
from accfort.fortran.program import Program
from accfort.fortran.semantics.symbols import Attribute, Scope, Type, Variable
from accfort.fortran.source.statement_kinds import Kind, action_of, parts_of
from accfort.fortran.statements.host_calls import Callee, call_of, may_have_effects
from accfort.fortran.statements.host_places import Place, is_masked
from accfort.fortran.statements.units import Unit
from accfort.fortran.syntax.expression_parser import parse_expression


def watch_result(unit: Unit, blocks: StatementBlocks) -> list[str]:
    """Marks the function's entry, and returns what must come before each of its exits."""
    if (result := _watched_result(unit)) is None:
        return []
    entry, leaving = Block(), Block()
    if result.has(Attribute.ALLOCATABLE):
        name = _taker(
            entry, blocks, "accfort_result_begin", ["integer, optional, intent(in) :: x_"]
        )
        entry.before.append(f"call {name}()")
    else:
        try:
            declaration = _array(result.type, result.rank, unit.scope, unit)
        except Inexpressible:
            return []
        name = _taker(entry, blocks, "accfort_result_begin", declaration)
        entry.before.append(f"call {name}({result.name})")
    leaving.before.append(leaving.plain_subroutine("accfort_result_end"))
    blocks.editor.insert_after(unit.first_executable - 1, entry.opening() + entry.closing())
    return leaving.opening() + leaving.closing()


def watch_assignments(
    unit: Unit, places: list[Place], program: Program, blocks: StatementBlocks
) -> None:
    for place in places:
        kind, text = action_of(place.kind, place.statement.text)
        if kind is not Kind.ASSIGNMENT or is_masked(place) or place.on_device:
            continue
        parts = parts_of(kind, text)
        if parts.get("arrow") or not parts["value"].string.endswith(")"):
            continue
        call = call_of(parts["value"], place.scope, is_function=True)
        if call is None or not any(_may_use_device(callee, program) for callee in call.callees):
            continue
        # Where it cannot be done, the assignment has just its standard meaning.
        with suppress(CompileError, Inexpressible):
            target = parts["target"]
            operand = operand_of(parse_expression(target), target.string, place)
            if not operand.rank or operand.has_vector or operand.is_spread or operand.memory:
                continue
            if may_have_effects(analyze_target(target, place.scope)):
                continue
            declaration = _array(operand.type, operand.rank, place.scope, unit)
            block = blocks.around(place, places, unit)
            name = _taker(block, blocks, "accfort_result_assigned", declaration)
            block.interfaces["accfort_result_arrived"] = [
                "pure function accfort_result_arrived() result(answer) bind(c)",
                "use, intrinsic :: iso_c_binding, only: c_bool",
                "logical(c_bool) :: answer",
                "end function",
            ]
            block.before.append(block.plain_subroutine("accfort_result_expect"))
            block.after.append(f"if (accfort_result_arrived()) call {name}({target})")


def _watched_result(unit: Unit) -> Variable | None:
    """Its array result, if a clause may name that: one of its own, or of a subroutine."""
    if unit.kind != "function" or unit.procedure is None or unit.has_entry or unit.is_device_code:
        return None
    try:
        result = unit.procedure.interface.result
    except CompileError:
        return None
    if result is None or not result.rank or result.cuda or result.has(Attribute.POINTER):
        return None
    structure = unit.file.structure
    named = re.compile(rf"[(,=]\s*{re.escape(result.name)}\s*[(,)]", re.I)
    actions = (action_of(structure.kinds[i], structure.statements[i].text) for i in unit.actions)
    passes_it = any(kind is Kind.CALL and named.search(text.string) for kind, text in actions)
    return result if unit.has_directives or passes_it or unit.node.contained else None


def _may_use_device(callee: Callee, program: Program) -> bool:
    result = callee.interface.result
    if result is None or not result.rank:
        return False
    unit = program.definition(callee.procedure) if callee.procedure else None
    if unit is None or callee.passed is not None or _watched_result(unit) is not None:
        return True
    # It may hand on another function's result.
    statements = unit.file.structure.statements
    hands_on = re.compile(rf"\b{re.escape(result.name)}\s*=\s*[\w%$]+\s*\(", re.I)
    return any(hands_on.search(statements[index].text.string) for index in unit.actions)


def _array(type: Type, rank: int, scope: Scope, unit: Unit) -> list[str]:
    written = type_name(type, scope, unit)
    return [*written.access, f"{written.spec}, intent(in), target :: x_{deferred_shape(rank)}"]


def _taker(block: Block, blocks: StatementBlocks, function: str, declaration: list[str]) -> str:
    """Declares a subroutine that passes its one argument to the runtime's function."""
    name = blocks.stub(function, "+", tuple(declaration))
    block.interfaces[name] = [f"pure subroutine {name}(x_)", *declaration, "end subroutine"]
    return name
