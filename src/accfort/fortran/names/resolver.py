"""Walks an expression's syntax, and decides what each name and each parenthesis means."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from accfort.diagnostics import CompileError
from accfort.fortran.cuda import intrinsics
from accfort.fortran.intrinsics.checking import call_intrinsic
from accfort.fortran.intrinsics.table import INTRINSICS, Class, Intrinsic
from accfort.fortran.names import implied_do, type_specs
from accfort.fortran.names.literals import literal
from accfort.fortran.semantics import calls, designators, kinds, operations
from accfort.fortran.semantics.calls import Actual, describe_value
from accfort.fortran.semantics.constants import integer_value, make_constant
from accfort.fortran.semantics.constructors import array_constructor, structure_constructor
from accfort.fortran.semantics.expressions import (
    ComponentRef,
    Constant,
    Expr,
    ImpliedDo,
    IntrinsicCall,
    ProcedureCall,
    ProcedureRef,
    Triplet,
    VariableRef,
)
from accfort.fortran.semantics.shapes import has_shape
from accfort.fortran.semantics.symbols import (
    Attribute,
    Category,
    DerivedType,
    Generic,
    IntrinsicProcedure,
    Procedure,
    Scope,
    ShapeKind,
    Symbol,
    Type,
    Variable,
)
from accfort.fortran.source.text import Text
from accfort.fortran.syntax import nodes as syntax
from accfort.fortran.syntax.nodes import Node

# A name that has a type and at most these attributes may still turn out to be a function.
_FUNCTION_ATTRIBUTES = frozenset({Attribute.DUMMY, Attribute.OPTIONAL, Attribute.SAVE})


class Resolver:
    def __init__(self, scope: Scope, *, must_fold: bool = False) -> None:
        self.scope = scope
        self.expansion = implied_do.Expansion(must_fold)

    def value(self, node: Node) -> Expr:
        """An operand: data, with a known shape."""
        expr = self._any(node)
        if isinstance(expr, ProcedureRef):
            raise CompileError(expr.location, f"'{expr.text}' is a procedure, and needs arguments")
        if isinstance(expr, VariableRef) and has_shape(expr, ShapeKind.ASSUMED_SIZE):
            raise CompileError(
                expr.location, f"the assumed-size array '{expr.text}' needs a last upper bound here"
            )
        return expr

    def integer(self, node: Node, role: str) -> Expr:
        expr = self.value(node)
        if expr.type.category is not Category.INTEGER or expr.rank:
            raise CompileError(
                expr.location, f"{role} must be an integer, not {describe_value(expr)}"
            )
        return expr

    def integer_constant(self, node: Node) -> int:
        number = integer_value(self.value(node))
        if number is None:
            raise CompileError(node.text.location, f"'{node.text}' must be an integer constant")
        return number

    def type(self, text: Text) -> Type:
        return type_specs.declared_type(text, self)

    def designator(self, node: Node) -> Expr:
        """As `value`, where `name(...)` cannot be a function."""
        if isinstance(node, syntax.Application) and isinstance(node.base, syntax.Name):
            return self._part(self._name(node.base), node)
        return self._any(node)

    def subroutine_call(self, node: Node) -> ProcedureCall | IntrinsicCall:
        items: list[syntax.Item] = []
        callee = node
        if isinstance(node, syntax.Application):
            callee, items = node.base, node.items
        call: Expr | None = None
        if isinstance(callee, syntax.Name):
            call = self._call(callee, items, node.text, function=False)
        elif isinstance(callee, syntax.Member):
            call = self._bound_call(self._any(callee.base), callee, items, node.text)
        if isinstance(call, ProcedureCall) and call.procedure.interface.dummies is None:
            return replace(call, type=kinds.NO_TYPE)
        if not isinstance(call, ProcedureCall | IntrinsicCall) or call.type != kinds.NO_TYPE:
            raise CompileError(node.text.location, f"'{callee.text}' is not a subroutine")
        return call

    def _any(self, node: Node) -> Expr:
        """Whatever may be an actual argument."""
        match node:
            case syntax.Name():
                return self._name(node)
            case syntax.Literal():
                return literal(node.token, node.text, self.scope)
            case syntax.Infix():
                return self._infix(node)
            case syntax.Application() | syntax.Member():
                return self._reference(node)
            case syntax.Group():
                return operations.parenthesize(self.value(node.inner), node.text)
            case syntax.Prefix():
                return self._prefix(node)
            case syntax.ComplexLiteral():
                return self._complex(node)
            case syntax.Constructor():
                type = type_specs.named_type(node.type_spec, self) if node.type_spec else None
                return array_constructor(self.items(node.items), type, node.text)
            case syntax.Star() if node.text.string != "*":
                raise CompileError(node.text.location, "alternate returns are not supported")
        raise CompileError(node.text.location, f"expected an expression, not '{node.text}'")

    def items(self, nodes: Sequence[Node]) -> list[Expr | ImpliedDo]:
        """The items of an array constructor, with constant loops expanded."""
        items: list[Expr | ImpliedDo] = []
        for node in nodes:
            if isinstance(node, syntax.Loop):
                items += implied_do.resolve(node, self)
            else:
                items.append(self.value(node))
        return items

    # ---- Operators

    def _prefix(self, node: syntax.Prefix) -> Expr:
        inner = node.operand
        if (
            node.operator == "-"
            and isinstance(inner, syntax.Literal)
            and inner.token.tag == "integer"
        ):
            return literal(inner.token, node.text, self.scope, negated=True)
        operand = self.value(inner)
        result = operations.unary(node.operator, operand, node.text)
        return result or self._defined(node.operator, [operand], node.text)

    def _infix(self, node: syntax.Infix) -> Expr:
        """A long chain leans to the left, and is walked without recursion."""
        chain = [node]
        while isinstance(chain[-1].left, syntax.Infix):
            chain.append(chain[-1].left)
        left = self.value(chain[-1].left)
        for link in reversed(chain):
            right = self.value(link.right)
            result = operations.binary(link.operator, left, right, self.scope.dialect, link.text)
            left = result or self._defined(link.operator, [left, right], link.text)
        return left

    def _defined(self, operator: str, operands: list[Expr], text: Text) -> Expr:
        call = calls.call_operator(f"operator({operator})", operands, self.scope, text)
        if call is None:
            given = " and ".join(map(describe_value, operands))
            raise CompileError(
                text.location, f"the operator '{operator}' is not defined for {given}"
            )
        return call

    def _complex(self, node: syntax.ComplexLiteral) -> Expr:
        parts = [self.value(node.real), self.value(node.imaginary)]
        real_kinds = [part.type.kind for part in parts if part.type.category is Category.REAL]
        kind = max(real_kinds, default=kinds.default_type(Category.REAL, self.scope.dialect).kind)
        values = []
        for part in parts:
            is_number = part.type.category in (Category.INTEGER, Category.REAL) and not part.rank
            real = operations.convert(part, Type(Category.REAL, kind)) if is_number else None
            if not isinstance(real, Constant) or not isinstance(real.value, float):
                raise CompileError(
                    part.location,
                    "the parts of a complex literal must be real constants; use cmplx",
                )
            values.append(real.value)
        return make_constant([complex(*values)], Type(Category.COMPLEX, kind), text=node.text)

    # ---- Designators

    @property
    def _has_cuda_intrinsics(self) -> bool:
        return self.scope.dialect.cuda and self.scope.is_device_code

    def _name(self, node: syntax.Name) -> Expr:
        symbol = self.scope.lookup(node.name)
        if symbol is None and (
            predefined := intrinsics.predefined(node.name, self.scope, node.text)
        ):
            return predefined
        symbol = symbol or self.scope.variable(node.name, node.text.location)
        if isinstance(symbol, Variable):
            index = self.expansion.indices.get(symbol)
            return (
                replace(index, text=node.text)
                if index
                else designators.reference(symbol, node.text)
            )
        if isinstance(symbol, DerivedType):
            raise CompileError(node.text.location, f"'{node.text}' is a type, not a value")
        return ProcedureRef(symbol.name, type=kinds.PROCEDURE_TYPE, text=node.text)

    def _reference(self, node: syntax.Application | syntax.Member) -> Expr:
        expr = self._member(node) if isinstance(node, syntax.Member) else self._application(node)
        if isinstance(expr, ComponentRef) and expr.base.rank and expr.component.rank:
            raise designators.two_arrays(node.text)
        if expr.type.category is Category.NONE:
            raise CompileError(
                node.text.location, f"'{node.text}' calls a subroutine, not a function"
            )
        return expr

    def _member(self, node: syntax.Member) -> Expr:
        base = self._any(node.base)
        if axis := intrinsics.axis_of(base, node.name, node.text):
            return axis
        component = designators.find_component(base, node.name, node.text)
        if component is not None:
            return component
        category = base.type.category
        if category is Category.COMPLEX and node.name in ("re", "im"):
            return designators.complex_part(base, node.name == "im", node.text)
        if (node.name, category) == ("len", Category.CHARACTER) or (
            node.name == "kind" and category in kinds.KINDS
        ):
            return self._intrinsic(INTRINSICS[node.name], [Actual(None, base)], node.text)
        raise _no_component(base, node)

    def _application(self, node: syntax.Application) -> Expr:
        base = node.base
        if isinstance(base, syntax.Name):
            if self._is_data(base, node.items):
                return self._part(self._name(base), node)
            return self._call(base, node.items, node.text, function=True)
        if not isinstance(base, syntax.Member):
            return self._part(self._any(base), node, may_subscript=False)
        owner = self._any(base.base)
        component = designators.find_component(owner, base.name, base.text)
        if component is None or component.type.category is Category.PROCEDURE:
            return self._bound_call(owner, base, node.items, node.text)
        is_array = not (owner.rank and isinstance(component, Constant))
        return self._part(component, node, may_subscript=is_array)

    def _is_data(self, name: syntax.Name, items: list[syntax.Item]) -> bool:
        """Whether `name(items)` is part of a variable, and not a function's result."""
        symbol = self.scope.lookup(name.name)
        if symbol is not None and not isinstance(symbol, Variable):
            return False
        if any(isinstance(item.value, syntax.Range) for item in items):
            return True
        return symbol is not None and not _may_be_function(symbol)

    def _part(self, base: Expr, node: syntax.Application, *, may_subscript: bool = True) -> Expr:
        values = [item.value for item in node.items]
        if not any(item.keyword for item in node.items):
            if may_subscript and designators.subscriptable_rank(base):
                return designators.array_ref(base, [self._subscript(v) for v in values], node.text)
            match values:
                case [syntax.Range(step=None) as span] if base.type.category is Category.CHARACTER:
                    first, last = self._bound(span.lower), self._bound(span.upper)
                    return designators.substring(base, first, last, node.text)
        elif base.rank:
            raise CompileError(node.text.location, "a subscript cannot have a keyword")
        raise CompileError(node.text.location, f"'{base.text}' is not an array")

    def _subscript(self, node: Node) -> Expr | Triplet:
        if not isinstance(node, syntax.Range):
            subscript = self.value(node)
            if subscript.type.category is Category.REAL and not subscript.rank:  # a GNU extension
                return operations.convert(subscript, Type(Category.INTEGER, 8))
            if subscript.type.category is not Category.INTEGER or subscript.rank > 1:
                raise CompileError(
                    subscript.location,
                    f"a subscript must be an integer or a vector, not {describe_value(subscript)}",
                )
            return subscript
        triplet = Triplet(self._bound(node.lower), self._bound(node.upper), self._bound(node.step))
        if integer_value(triplet.step) == 0:
            raise CompileError(node.text.location, "the stride of a section cannot be zero")
        return triplet

    def _bound(self, node: Node | None) -> Expr | None:
        return None if node is None else self.integer(node, "a bound")

    # ---- Calls

    def _actuals(self, items: list[syntax.Item]) -> list[Actual]:
        return [Actual(item.keyword, self._any(item.value)) for item in items]

    def _call(
        self, name: syntax.Name, items: list[syntax.Item], text: Text, *, function: bool
    ) -> Expr:
        symbol = self.scope.lookup(name.name)
        if self._has_cuda_intrinsics and (row := _device_intrinsic(name.name, symbol)):
            return intrinsics.call(row, self._actuals(items), text)
        if name.name.startswith("__"):
            raise CompileError(text.location, f"the intrinsic '{name.text}' is not supported here")
        if isinstance(symbol, Procedure):
            return calls.call_procedure(symbol, self._actuals(items), text)
        if isinstance(symbol, DerivedType):
            return structure_constructor(symbol, self._actuals(items), text)
        if isinstance(symbol, Generic):
            return self._generic_call(symbol, self._actuals(items), text, function=function)
        if isinstance(symbol, IntrinsicProcedure):
            intrinsic = INTRINSICS.get(symbol.name)
            if intrinsic is None:
                raise CompileError(text.location, f"the intrinsic '{name.text}' is not supported")
        elif symbol is not None and not _may_be_function(symbol):
            raise CompileError(text.location, f"'{name.text}' is a variable, not a procedure")
        elif symbol is not None and symbol.has(Attribute.DUMMY):
            intrinsic = None
        else:
            intrinsic = _standard_intrinsic(name.name, function=function)
        if intrinsic is not None:
            inquiry = self._self_inquiry(intrinsic, items, text)
            return inquiry or self._intrinsic(intrinsic, self._actuals(items), text)
        procedure = self.scope.procedure(name.name, name.text.location, function=function)
        return calls.call_procedure(procedure, self._actuals(items), text)

    def _generic_call(
        self, generic: Generic, actuals: list[Actual], text: Text, *, function: bool
    ) -> Expr:
        call = None
        if self._has_cuda_intrinsics:  # a specific for the host may take the same arguments
            for_device = [specific for specific in generic.specifics if specific.routine]
            call = calls.call_generic(replace(generic, specifics=for_device), actuals, text)
        call = call or calls.call_generic(generic, actuals, text)
        if call is not None:
            return call
        if generic.derived is not None:
            return structure_constructor(generic.derived, actuals, text)
        intrinsic = _standard_intrinsic(generic.name, function=function)
        if intrinsic is None:
            raise calls.no_specific(generic.name, actuals, text)
        return self._intrinsic(intrinsic, actuals, text)

    def _intrinsic(self, intrinsic: Intrinsic, actuals: list[Actual], text: Text) -> Expr:
        return call_intrinsic(intrinsic, actuals, self.scope.dialect, text)

    def _self_inquiry(
        self, intrinsic: Intrinsic, items: list[syntax.Item], text: Text
    ) -> Constant | None:
        """An inquiry answered without a constant's value, as `eps = epsilon(eps)` needs."""
        if intrinsic.class_ is not Class.INQUIRY or not items:
            return None
        node = items[0].value
        symbol = self.scope.lookup(node.name) if isinstance(node, syntax.Name) else None
        if not isinstance(symbol, Variable) or not symbol.has(Attribute.PARAMETER):
            return None
        declared = VariableRef(symbol, type=symbol.type, rank=symbol.rank, text=node.text)
        actuals = [Actual(items[0].keyword, declared), *self._actuals(items[1:])]
        answer = self._intrinsic(intrinsic, actuals, text)
        return answer if isinstance(answer, Constant) else None

    def _bound_call(
        self, owner: Expr, member: syntax.Member, items: list[syntax.Item], text: Text
    ) -> Expr:
        call = calls.call_binding(owner, member.name, self._actuals(items), text)
        if call is not None:
            return call
        if designators.find_component(owner, member.name, text) is None:
            raise _no_component(owner, member)
        raise CompileError(
            text.location, f"calls through the procedure pointer '{member.text}' are not supported"
        )


def _may_be_function(variable: Variable) -> bool:
    return (
        variable.shape is None
        and variable.attributes <= _FUNCTION_ATTRIBUTES
        and variable.selector is None
        and variable.common is None
        and variable.module is None
    )


def _device_intrinsic(name: str, symbol: Symbol | None) -> intrinsics.DeviceIntrinsic | None:
    """A name that has only been given a type is still the intrinsic's, as in Fortran."""
    if isinstance(symbol, IntrinsicProcedure):
        name = symbol.name.removeprefix(intrinsics.PREFIX)
    elif symbol is not None:
        if not isinstance(symbol, Variable) or symbol.attributes or not _may_be_function(symbol):
            return None
    return intrinsics.DEVICE_INTRINSICS.get(name)


def _standard_intrinsic(name: str, *, function: bool) -> Intrinsic | None:
    intrinsic = INTRINSICS.get(name)
    if intrinsic is None or intrinsic.module or function == (intrinsic.class_ is Class.SUBROUTINE):
        return None
    return intrinsic


def _no_component(base: Expr, member: syntax.Member) -> CompileError:
    return CompileError(
        member.text.part(len(member.text.string) - len(member.name)).location,
        f"'{base.text}' is {kinds.describe(base.type)}, which has no component '{member.name}'",
    )
