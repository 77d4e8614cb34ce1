"""Resolves the names in a directive's clauses, and checks their types."""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.fortran.directives.syntax import ClauseSyntax, DirectiveSyntax
from accfort.fortran.directives.table import GANG_DIMENSIONS, REDUCTION_OPERATORS, Form
from accfort.fortran.names.analysis import analyze, analyze_target
from accfort.fortran.names.declarations import COMMON_BLOCK
from accfort.fortran.names.scopes import LexicalScope
from accfort.fortran.semantics.expressions import (
    ArrayRef,
    ComponentRef,
    Constant,
    Expr,
    VariableRef,
)
from accfort.fortran.semantics.operands import integer_scalar, logical_scalar
from accfort.fortran.semantics.symbols import Attribute, Category, Type, Variable
from accfort.fortran.source.patterns import leading_name
from accfort.fortran.source.text import Text
from accfort.fortran.statements.tree import Argument, Clause, DataObject, Directive


def resolve_directive(syntax: DirectiveSyntax, scope: LexicalScope) -> Directive:
    clauses = [_clause(clause, scope) for clause in syntax.clauses]
    return Directive(syntax.name, syntax.location, clauses, scope)


def _clause(syntax: ClauseSyntax, scope: LexicalScope) -> Clause:
    objects: list[DataObject] = []
    arguments: list[Argument] = []
    for keyword, item in syntax.items:
        if syntax.rule.form not in (Form.VARIABLES, Form.REDUCTION):
            arguments.append(Argument(argument_value(syntax, keyword, item, scope), keyword))
        elif not _is_dropped_constant(syntax, item, scope):
            objects.append(_data_object(syntax, item, scope))
    return Clause(
        syntax.name,
        syntax.location,
        syntax.modifiers,
        tuple(objects),
        tuple(arguments),
        syntax.words,
        syntax.device_types,
    )


def argument_value(
    clause: ClauseSyntax, keyword: str | None, text: Text, scope: LexicalScope
) -> Expr | None:
    form = clause.rule.form
    if text.string == "*" and (form is Form.SIZES or keyword == "static"):
        return None
    if form is Form.LAUNCH:
        return None if text.string == "*" else analyze(text, scope)
    what = f"the argument of '{clause.name}'"
    if form is Form.CONDITION:
        return logical_scalar(analyze(text, scope), what)
    value = integer_scalar(analyze(text, scope), what)
    number = value.value if isinstance(value, Constant) else None
    if not isinstance(number, int):
        if form in (Form.CONSTANT, Form.SIZES) or keyword == "dim":
            raise CompileError(text.location, f"{what} must be a constant, and '{text}' is not")
    elif keyword == "dim" and not 1 <= number <= GANG_DIMENSIONS:
        raise CompileError(text.location, f"a gang dimension must be 1, 2 or 3, not {number}")
    elif number < 1 and form not in (Form.INTEGER, Form.QUEUES):
        raise CompileError(text.location, f"{what} must be positive, not {number}")
    return value


def _is_dropped_constant(clause: ClauseSyntax, item: Text, scope: LexicalScope) -> bool:
    """Device code has its own copy of every named constant, so listing one changes nothing."""
    symbol = scope.lookup(leading_name(item))
    if not (isinstance(symbol, Variable) and symbol.has(Attribute.PARAMETER)):
        return False
    if clause.name in ("private", "reduction", "use_device"):
        raise CompileError(
            item.location, f"'{item}' is a named constant; remove it from '{clause.name}'"
        )
    return True


# object := designator | /common-block/
def _data_object(clause: ClauseSyntax, item: Text, scope: LexicalScope) -> DataObject:
    if parts := COMMON_BLOCK.match(item):
        block = scope.common_block(parts.word("name"))
        if block is None:
            raise CompileError(
                item.location, f"there is no common block {item} here; declare it in this unit"
            )
        members = tuple(
            VariableRef(m, type=m.type, rank=m.rank, text=Text(m.name, item.origins, item.offset))
            for m in block.members
        )
        found = DataObject(item, members, block)
    else:
        found = DataObject(item, (analyze_target(item, scope),))
    for designator in found.designators:
        if clause.name == "reduction":
            check_reduction(clause.words[0], designator)
        elif clause.name in ("attach", "detach") and not has_descriptor(designator):
            raise CompileError(
                item.location,
                f"'{item}' is neither a pointer nor allocatable, so there is nothing to "
                f"{clause.name}; remove it from the clause",
            )
    return found


def has_descriptor(designator: Expr) -> bool:
    if isinstance(designator, ArrayRef):
        designator = designator.base
    variable = named_variable(designator)
    return variable is not None and variable.has(Attribute.POINTER, Attribute.ALLOCATABLE)


def named_variable(designator: Expr) -> Variable | None:
    """The variable or component, if the designator is the whole of one."""
    if isinstance(designator, VariableRef):
        return designator.variable
    return designator.component if isinstance(designator, ComponentRef) else None


def check_reduction(operator: str, designator: Expr) -> None:
    allowed = REDUCTION_OPERATORS[operator]
    if not _is_reducible(designator.type, allowed):
        types = " or ".join(category.name.lower() for category in allowed)
        raise CompileError(
            designator.location,
            f"'{designator.text}' cannot be reduced with '{operator}', which needs {types} values",
        )


def _is_reducible(type: Type, allowed: tuple[Category, ...]) -> bool:
    """A composite variable is reduced member by member (2.5.15)."""
    if type.derived is None:
        return type.category in allowed
    return all(
        not member.has(Attribute.POINTER, Attribute.ALLOCATABLE)
        and _is_reducible(member.type, allowed)
        for member in type.derived.components
    )
