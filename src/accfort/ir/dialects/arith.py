"""Arithmetic on values in registers: the `arith`, `math` and `complex` ops."""

from __future__ import annotations

from accfort.ir.core import Op, Value, Word, op
from accfort.ir.types import I1, Complex, Float, Integer

_INTEGER_OPERATIONS = "addi subi muli divsi remsi andi ori xori shli shrui shrsi maxsi minsi"
_FLOAT_OPERATIONS = "addf subf mulf divf remf maxnumf minnumf"
_MATH = """absf absi acos acosh asin asinh atan atan2 atanh bessel_j0 bessel_j1 bessel_y0 bessel_y1
    ceil copysign cos cosh ctlz ctpop cttz erf erfc exp floor fma fpowi gamma hypot ilogb
    ldexp lgamma log log10 nextafter powf round sin sinh sqrt tan tanh trunc"""


@op
class Constant(Op):
    NAME = "arith.constant"
    PURE = True
    value: int | float

    def check(self) -> str | None:
        wanted = float if isinstance(self.type, Float) else int
        return None if isinstance(self.value, wanted) else "the value does not suit the type"


@op
class Binary(Op):
    """Signed integer overflow is undefined, as in Fortran, unless the op `wraps`."""

    NAME = "arith.binary"
    MNEMONICS = tuple(f"arith.{n}" for n in f"{_INTEGER_OPERATIONS} {_FLOAT_OPERATIONS}".split())
    PURE = True
    mnemonic: Word
    left: Value
    right: Value
    reassoc: bool = False  # a step of a reduction, which may be done in any order
    wraps: bool = False
    exact: bool = False  # rounded as it stands, whatever the options allow

    def free_order(self) -> None:
        """In another order, a partial result may overflow where that of the source does not."""
        self.reassoc, self.wraps = True, isinstance(self.type, Integer)

    def check(self) -> str | None:
        wanted = Float if self.mnemonic.endswith("f") else Integer
        if not (self.left.type == self.right.type == self.type and isinstance(self.type, wanted)):
            return f"cannot make {self.type} of {self.left.type} and {self.right.type}"
        return None


@op
class Compare(Op):
    """`predicate` is eq, ne, lt, le, gt, ge (signed, or ordered but for ne) or ult, ule."""

    NAME = "arith.cmp"
    MNEMONICS = ("arith.cmpi", "arith.cmpf")
    PURE = True
    mnemonic: Word
    predicate: Word
    left: Value
    right: Value

    def check(self) -> str | None:
        return None if self.left.type == self.right.type else "the operands' types differ"


@op
class Select(Op):
    NAME = "arith.select"
    PURE = True
    condition: Value
    if_true: Value
    if_false: Value

    def check(self) -> str | None:
        if self.condition.type != I1:
            return "the condition is not i1"
        return None if self.if_true.type == self.if_false.type else "the operands' types differ"


@op
class Opaque(Op):
    """Its operand, of which the optimizer is to know nothing."""

    NAME = "arith.opaque"
    PURE = True
    operand: Value


@op
class Bitcast(Op):
    NAME = "arith.bitcast"
    PURE = True
    operand: Value


@op
class Math(Op):
    NAME = "math"
    MNEMONICS = ("arith.negf", *(f"math.{name}" for name in _MATH.split()))
    PURE = True
    mnemonic: Word
    arguments: list[Value]
    approximate: bool = False  # a GPU may use its hardware's rough version


@op
class MakeComplex(Op):
    NAME = "complex.create"
    PURE = True
    real: Value
    imaginary: Value


@op
class ComplexPart(Op):
    NAME = "complex.part"
    MNEMONICS = ("complex.re", "complex.im")
    PURE = True
    mnemonic: Word
    operand: Value

    def check(self) -> str | None:
        return None if isinstance(self.operand.type, Complex) else "the operand is not complex"


def constant_of(value: Value | None) -> int | None:
    """The value, if it is an integer constant."""
    if isinstance(value, Constant) and isinstance(value.value, int):
        return value.value
    return None
