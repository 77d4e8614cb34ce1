"""The expressions of a module file: the values of constants, bounds and lengths.

They are rebuilt with the functions that analyze source, so they come out typed and folded alike.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Protocol

from accfort.diagnostics import CompileError
from accfort.fortran.intrinsics.checking import call_intrinsic
from accfort.fortran.intrinsics.table import INTRINSICS
from accfort.fortran.modfile.records import ModuleFile, Node
from accfort.fortran.semantics import designators, kinds, operations
from accfort.fortran.semantics.calls import Actual
from accfort.fortran.semantics.constants import make_constant
from accfort.fortran.semantics.constructors import array_constructor, shaped
from accfort.fortran.semantics.expressions import Constant, Expr, ProcedureCall, Scalar, Triplet
from accfort.fortran.semantics.symbols import Attribute, Category, Procedure, Symbol, Type, Variable
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.text import Text

_UNARY = {"UPLUS": "+", "UMINUS": "-", "NOT": ".not."}
_BINARY = (
    {"PLUS": "+", "MINUS": "-", "TIMES": "*", "DIVIDE": "/", "POWER": "**", "CONCAT": "//"}
    | {"AND": ".and.", "OR": ".or.", "EQV": ".eqv.", "NEQV": ".neqv."}
    | {"EQ": "==", "NE": "/=", "GT": ">", "GE": ">=", "LT": "<", "LE": "<="}
)
_NOT_NUMBERS = {"@NaN@": "nan", "@Inf@": "inf", "-@Inf@": "-inf"}
_ESCAPE = re.compile(r"\\(?:\\|U([0-9a-f]{8}))")
_CALLS_INTRINSIC, _CALLS_SPECIFIC = 0, 1
_IS_RANGE = 2  # what a subscript of a section is; the others are an element and a vector


class Symbols(Protocol):
    file: ModuleFile
    dialect: Dialect

    def symbol(self, number: int) -> Symbol: ...

    def type(self, node: Node, owner: str) -> Type: ...


class ExpressionReader:
    """Reads the expressions in the declaration of `owner`, which is named in messages."""

    def __init__(self, symbols: Symbols, owner: str) -> None:
        self._symbols = symbols
        self._text = Text(owner, ((0, symbols.file.location),))

    def optional(self, node: Node) -> Expr | None:
        return self.expression(node) if node else None

    def expression(self, node: Node) -> Expr:
        form, spec, rank, *rest = node
        if form == "VARIABLE":
            variable = self._symbols.symbol(rest[0])
            if not isinstance(variable, Variable):
                raise self._unsupported("a procedure as a value")
            return self._designator(designators.reference(variable, self._text), rest[1])
        if form == "OP":
            return self._operation(rest[0].removesuffix("_SIGN"), rest[1:])
        type = self._symbols.type(spec, self._text.string)
        if form == "CONSTANT":
            return make_constant([self._scalar(type, rest)], type, text=self._text)
        if form == "ARRAY":
            return self._array(type, rank, rest[0], rest[1])
        if form == "STRUCTURE":
            return self._structure(type, rest[0])
        if form == "FUNCTION":
            return self._call(type, rank, rest)
        raise self._unsupported(f"an expression of the form {form}")

    def value_of(self, variable: Variable, node: Node) -> Constant | None:
        """The constant, with the variable's type and shape; None if it is absent or null()."""
        if not node or node[0] == "NULL" or variable.has(Attribute.ALLOCATABLE):
            return None
        if variable.has(Attribute.POINTER) or variable.type.category is Category.PROCEDURE:
            raise self._unsupported("a pointer with an initial target")
        value = operations.convert(self.expression(node), variable.type)
        if not isinstance(value, Constant):
            raise self._unsupported("a value that cannot be worked out")
        return shaped(value, variable.shape)

    def _unsupported(self, what: str) -> CompileError:
        return self._symbols.file.unsupported(self._text.string, what)

    def _scalar(self, type: Type, fields: Node) -> Scalar:
        match type.category:
            case Category.INTEGER:
                return int(fields[0])
            case Category.LOGICAL:
                return bool(fields[0])
            case Category.REAL:
                return self._real(fields[0])
            case Category.COMPLEX:
                return complex(self._real(fields[0]), self._real(fields[1]))
            case Category.CHARACTER:
                return _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else "\\", fields[1])
        raise self._unsupported(f"a constant of {kinds.describe(type)}")

    def _real(self, spelling: str) -> float:
        """The digits are hexadecimal, and the exponent after `@` is a power of 16."""
        if spelling in _NOT_NUMBERS:
            return float(_NOT_NUMBERS[spelling])
        digits, exponent = spelling.split("@")
        try:
            return float.fromhex(f"{digits}p{4 * int(exponent)}")
        except OverflowError:
            raise self._unsupported("a value beyond the range of real(8)") from None

    def _array(self, type: Type, rank: int, items: Node, extents: Node) -> Expr:
        if any(loop for _, loop in items):
            raise self._unsupported("an implied do")
        values = [self.expression(item) for item, _ in items]
        if type.category is Category.CHARACTER and kinds.constant_length(type) is None:
            lengths = (kinds.constant_length(value.type) or 0 for value in values)
            type = kinds.character_type(type.kind, max(lengths, default=0))
        array = array_constructor(values, type, self._text)
        if rank > 1 and isinstance(array, Constant):
            return make_constant(array.elements, type, list(map(int, extents)), self._text)
        return array

    def _structure(self, type: Type, items: Node) -> Constant:
        """The hidden components at the end may have no item."""
        if type.derived is None:
            raise ValueError("a structure of an intrinsic type")
        components = type.derived.components
        nodes = [item for item, _ in items] + [[]] * len(components)
        values = tuple(map(self.value_of, components, nodes))
        return Constant((values,), type=type, text=self._text)

    def _operation(self, name: str, operands: Node) -> Expr:
        first = self.expression(operands[0])
        result = None
        if name == "PARENTHESES":
            result = operations.parenthesize(first, self._text)
        elif name in _UNARY:
            result = operations.unary(_UNARY[name], first, self._text)
        elif name in _BINARY:
            second, dialect = self.expression(operands[1]), self._symbols.dialect
            result = operations.binary(_BINARY[name], first, second, dialect, self._text)
        if result is None:
            raise self._unsupported("a defined operator")
        return result

    def _call(self, type: Type, rank: int, fields: Node) -> Expr:
        """The arguments are in the dummies' order, with gaps for the absent."""
        _, actuals, _, how, target = fields[:5]
        arguments = [self.optional(actual[1]) for actual in actuals]
        if how == _CALLS_INTRINSIC:
            return self._intrinsic(target, arguments, type)
        procedure = self._symbols.symbol(target) if how == _CALLS_SPECIFIC else None
        if not isinstance(procedure, Procedure):
            raise self._unsupported("a call through a binding or a pointer")
        return ProcedureCall(procedure, tuple(arguments), type=type, rank=rank, text=self._text)

    def _intrinsic(self, name: str, arguments: list[Expr | None], type: Type) -> Expr:
        if name.startswith("__convert_") and arguments[0] is not None:
            return operations.convert(arguments[0], type)
        row = INTRINSICS.get(name)
        if row is None:
            raise self._unsupported(f"the intrinsic '{name}'")
        keywords = [dummy.keyword for dummy in row.dummies]
        actuals = [
            Actual(None if row.variadic else keywords[position], argument)
            for position, argument in enumerate(arguments)
            if argument is not None
        ]
        call = call_intrinsic(row, actuals, self._symbols.dialect, self._text)
        # The module may have been compiled with other default kinds.
        return operations.convert(call, type) if type.category in kinds.NUMERIC else call

    def _designator(self, expr: Expr, references: Node) -> Expr:
        for form, *fields in references:
            if form == "ARRAY":
                subscripts = self._subscripts(fields[0])
                expr = designators.array_ref(expr, subscripts, self._text) if subscripts else expr
            elif form == "COMPONENT":
                expr = self._component(expr, self._component_name(*fields))
            elif form == "SUBSTRING":
                first, last = map(self.optional, fields[:2])
                expr = designators.substring(expr, first, last, self._text)
            elif fields[0] in ("RE", "IM"):
                expr = designators.complex_part(expr, fields[0] == "IM", self._text)
            else:
                row, dialect = INTRINSICS[fields[0].lower()], self._symbols.dialect
                expr = call_intrinsic(row, [Actual(None, expr)], dialect, self._text)
        return replace(expr, text=self._text)

    def _subscripts(self, node: Node) -> list[Expr | Triplet]:
        form, rank, *fields = node
        if form == "FULL":
            return []
        if form == "ELEMENT":
            return [self.expression(field) for field in fields[:rank]]
        return [
            Triplet(*map(self.optional, fields[3 * i : 3 * i + 3]))
            if fields[3 * rank + i] == _IS_RANGE
            else self.expression(fields[3 * i])
            for i in range(rank)
        ]

    def _component_name(self, holder: int, number: int) -> str:
        """The holder may be an extension of the component's type, or a class's container."""
        while True:
            components = self._symbols.file.record(holder).components
            for component in components:
                if component.number == number:
                    return component.name
            holder = components[0].type[1]

    def _component(self, base: Expr, name: str) -> Expr:
        if name == "_data":
            return base
        component = designators.find_component(base, name, self._text)
        if component is None:
            raise self._unsupported("an inquiry about a dynamic type")
        return component
