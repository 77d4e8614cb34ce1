"""The table of what CUDA Fortran's device code has built in.

A row gives names, a signature, and what they do. A dummy is `[&]keyword[?]:types`:

    &      a variable, which is used in place
    ?      optional
    types  i4, i8, r4, r8, z4, z8, l4: the value is converted to that kind
           several, with `|`: the first such argument picks one, which `T` then stands for
           p: a logical, or an integer that is true unless zero

lower/intrinsics/cuda/ has a function for each action.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from accfort.diagnostics import CompileError
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.calls import Actual, describe_value, place
from accfort.fortran.semantics.constants import Boz, make_constant
from accfort.fortran.semantics.designators import root
from accfort.fortran.semantics.expressions import Expr, IntrinsicCall, VariableRef
from accfort.fortran.semantics.operations import convert
from accfort.fortran.semantics.symbols import Category, DerivedType, Generic, Scope, Type, Variable
from accfort.fortran.source.text import Text
from accfort.machine.nvidia import GPU

MODULE = "cudadevice"
PREFIX = "cuda:"  # of their names in calls, which are then apart from Fortran's own
INDICES = {
    "threadidx": "thread_id",
    "blockidx": "block_id",
    "blockdim": "block_dim",
    "griddim": "grid_dim",
}

_CATEGORIES = {
    "i": Category.INTEGER,
    "r": Category.REAL,
    "z": Category.COMPLEX,
    "l": Category.LOGICAL,
}
_INTEGER = Type(Category.INTEGER, 4)
DIM3 = DerivedType("dim3", MODULE, lambda: [Variable(axis, _INTEGER) for axis in "xyz"])


@dataclass(frozen=True)
class DeviceIntrinsic:
    name: str
    dummies: tuple[str, ...]
    result: str  # empty for a subroutine
    action: str
    detail: str


DEVICE_INTRINSICS: dict[str, DeviceIntrinsic] = {}


def _add(names: str, signature: str, action: str) -> None:
    """`name=detail` tells the action which of its kind is meant."""
    dummies, _, result = signature.partition("->")
    for entry in names.split():
        name, _, detail = entry.partition("=")
        row = DeviceIntrinsic(name, tuple(dummies.split()), result.strip(), action, detail)
        DEVICE_INTRINSICS[name] = row


_INTEGERS, _REALS = "i4|i8", "r4|r8"
_NUMBERS = f"{_INTEGERS}|{_REALS}"
_ANY = f"{_NUMBERS}|z4|z8|l4"

# ---- Waiting and voting

_add("syncthreads", "", "barrier")
_add("syncthreads_and=all syncthreads_or=any syncthreads_count=count", "value:p -> i4", "count")
_add("syncwarp", "mask?:i4", "sync_warp")
_add("threadfence=device threadfence_block=block threadfence_system=system", "", "fence")
_add("activemask", "-> i4", "active_mask")
_add("ballot=bits", "pred:p -> i4", "vote")
_add("allthreads=all anythread=any", "pred:p -> l4", "vote")
_add("ballot_sync=bits all_sync=all any_sync=any", "mask:i4 pred:p -> i4", "masked_vote")
_add("match_any_sync", f"mask:i4 value:{_NUMBERS} -> i4", "match_any")
_add("match_all_sync", f"mask:i4 value:{_NUMBERS} &pred:i4 -> i4", "match_all")
for _way, _operand in (("", "srclane"), ("_up", "delta"), ("_down", "delta"), ("_xor", "lanemask")):
    _rest = f"var:{_ANY} {_operand}:i4 width?:i4 -> T"
    _add(f"__shfl{_way}={_way[1:]}", _rest, "shuffle")
    _add(f"__shfl{_way}_sync={_way[1:]}", f"mask:i4 {_rest}", "masked_shuffle")

# ---- Memory

_add("atomicadd=add", f"&mem:{_NUMBERS}|z4|z8 value:T -> T", "atomic")
_add("atomicsub=sub atomicmax=max atomicmin=min", f"&mem:{_NUMBERS} value:T -> T", "atomic")
_add("atomicexch=exch", f"&mem:{_NUMBERS} value:T -> T", "atomic")
_add("atomicand=and atomicor=or atomicxor=xor", f"&mem:{_INTEGERS} value:T -> T", "atomic")
_add("atomicinc=inc atomicdec=dec", f"&mem:{_INTEGERS} imax:T -> T", "atomic")
_add("atomiccas=cas", f"&mem:{_NUMBERS} comp:T val:T -> T", "atomic")
_add("__ldg __ldca __ldcs __ldlu", f"&mem:{_ANY} -> T", "load")
_add("__ldcg=fresh __ldcv=fresh", f"&mem:{_ANY} -> T", "load")
_add("__stwb __stcg __stcs __stwt", f"&mem:{_ANY} value:T", "store")

# ---- Real numbers

_add("__sinf=sin __cosf=cos __tanf=tan __expf=exp __logf=log __log10f=log10", "x:r4 -> r4", "fast")
_add("__powf=powf", "x:r4 y:r4 -> r4", "fast")
_add("__exp10f", "x:r4 -> r4", "exp10")
_add("__log2f", "x:r4 -> r4", "log2")
_add("__saturatef", "x:r4 -> r4", "saturate")
_add("__sincosf=fast sincosf", "x:r4 &s:r4 &c:r4", "sincos")
_add("sincos sincospi=pi", f"x:{_REALS} &s:T &c:T", "sincos")
_add("sincospif=pi", "x:r4 &s:r4 &c:r4", "sincos")
_add("sinpif=sin cospif=cos", "x:r4 -> r4", "of_half_turns")
_add("sinpi=sin cospi=cos", f"x:{_REALS} -> T", "of_half_turns")
_add("rsqrt", f"x:{_REALS} -> T", "rsqrt")
_add("rsqrtf __frsqrt_rn", "x:r4 -> r4", "rsqrt")
_add("signbit", f"x:{_REALS} -> i4", "sign_bit")
_add("__fdividef=divf", "x:r4 y:r4 -> r4", "arithmetic")
for _f, _r in (("f", "r4"), ("d", "r8")):
    _names = (f"__{_f}{name}_rn={name}f" for name in ("add", "sub", "mul", "div"))
    _add(" ".join(_names), f"x:{_r} y:{_r} -> {_r}", "arithmetic")
    _add(f"__{_f}sqrt_rn=sqrt", f"x:{_r} -> {_r}", "math")
    _add(f"__{_f}rcp_rn", f"x:{_r} -> {_r}", "reciprocal")
_add("__fmaf_rn=fma", "x:r4 y:r4 z:r4 -> r4", "math")
_add("__fma_rn=fma", "x:r8 y:r8 z:r8 -> r8", "math")

# ---- Conversions

_ROUNDINGS = ("rn", "rz", "ru", "rd")
for _real, _r in (("float", "r4"), ("double", "r8")):
    for _whole, _i in (("int", "i4"), ("ll", "i8")):
        _names = (f"__{_real}2{_whole}_{mode}={mode}" for mode in _ROUNDINGS)
        _add(" ".join(_names), f"x:{_r} -> {_i}", "to_integer")
        _add(f"__{_whole}2{_real}_rn", f"i:{_i} -> {_r}", "convert")
_add("__double2float_rn", "x:r8 -> r4", "convert")
_add("__float_as_int", "x:r4 -> i4", "bitcast")
_add("__int_as_float", "i:i4 -> r4", "bitcast")
_add("__double_as_longlong", "x:r8 -> i8", "bitcast")
_add("__longlong_as_double", "i:i8 -> r8", "bitcast")
_add("__double2hiint=32 __double2loint=0", "x:r8 -> i4", "half_of")
_add("__hiloint2double", "hi:i4 lo:i4 -> r8", "from_halves")

# ---- Bits and integers

_add("__popc=ctpop __clz=ctlz", f"i:{_INTEGERS} -> i4", "math")
_add("__popcll=ctpop __clzll=ctlz", "i:i8 -> i4", "math")
_add("__ffs", f"i:{_INTEGERS} -> i4", "first_set")
_add("__ffsll", "i:i8 -> i4", "first_set")
_add("__brev", f"i:{_INTEGERS} -> T", "reverse_bits")
_add("__brevll", "i:i8 -> i8", "reverse_bits")
_add("__mul24 __umul24=unsigned", "i:i4 j:i4 -> i4", "multiply24")
_add("__mulhi mulhi __umulhi=unsigned umulhi=unsigned", "i:i4 j:i4 -> i4", "high_product")
_add("__mul64hi mul64hi __umul64hi=unsigned umul64hi=unsigned", "i:i8 j:i8 -> i8", "high_product")
_add("__sad=lt __usad=ult", "i:i4 j:i4 k:i4 -> i4", "add_distance")

_add("clock", "-> i4", "clock")
_add("clock64", "-> i8", "clock")
_add("on_device", "-> l4", "on_device")


def _type(code: str) -> Type:
    return Type(_CATEGORIES[code[0]], int(code[1:]))


def call(row: DeviceIntrinsic, actuals: Sequence[Actual], text: Text) -> IntrinsicCall:
    heads, codes = ([dummy.split(":")[part] for dummy in row.dummies] for part in (0, 1))
    keywords = [head.strip("&?") for head in heads]
    chosen = kinds.NO_TYPE
    arguments: list[Expr | None] = []
    for head, code, value in zip(
        heads, codes, place(row.name, keywords, actuals, text), strict=True
    ):
        what = f"the argument '{head.strip('&?')}' of '{row.name}'"
        if value is None and not head.endswith("?"):
            raise CompileError(text.location, f"{what} is missing")
        if value is not None:
            value = _checked(value, code, chosen, what, is_variable=head[0] == "&")
            chosen = value.type if "|" in code else chosen
        arguments.append(value)
    result = chosen if row.result == "T" else _type(row.result) if row.result else kinds.NO_TYPE
    return IntrinsicCall(PREFIX + row.name, tuple(arguments), type=result, text=text)


def _checked(value: Expr, code: str, chosen: Type, what: str, *, is_variable: bool) -> Expr:
    given = value.type
    if is_variable and not isinstance(root(value), VariableRef):
        raise CompileError(value.location, f"{what} must be a variable")
    if code == "p":
        allowed = [_type("l4"), _INTEGER]
        if not value.rank and given.category in (Category.LOGICAL, Category.INTEGER):
            return value
    else:
        allowed = [chosen] if code == "T" else [_type(one) for one in code.split("|")]
    if not value.rank and given in allowed and not isinstance(value, Boz):
        return value
    if not value.rank and not is_variable and len(allowed) == 1:
        is_widened = given.category is Category.INTEGER and allowed[0].category is Category.REAL
        if given.category is allowed[0].category or is_widened:
            return convert(value, allowed[0])
    wanted = " or ".join(map(kinds.describe, allowed))
    raise CompileError(
        value.location, f"{what} must be a scalar {wanted}, not {describe_value(value)}"
    )


def dim3_in(scope: Scope) -> DerivedType:
    """That of `cudafor` where it is used, so that the two can be assigned to one another."""
    symbol = scope.lookup("dim3")
    derived = symbol.derived if isinstance(symbol, Generic) else symbol
    is_like = isinstance(derived, DerivedType) and [
        (part.name, part.type) for part in derived.components
    ] == [(part.name, part.type) for part in DIM3.components]
    return derived if isinstance(derived, DerivedType) and is_like else DIM3


def predefined(name: str, scope: Scope, text: Text) -> Expr | None:
    """`warpsize`, `threadIdx` and their kin, none of which can be assigned."""
    if not (scope.dialect.cuda and scope.is_device_code):
        return None
    if name == "warpsize":
        return make_constant([GPU.warp_size], _INTEGER, text=text)
    if name not in INDICES:
        return None
    type = Type(Category.DERIVED, derived=dim3_in(scope))
    return IntrinsicCall(PREFIX + name, (), type=type, text=text)


def axis_of(base: Expr, axis: str, text: Text) -> Expr | None:
    is_index = isinstance(base, IntrinsicCall) and base.name.removeprefix(PREFIX) in INDICES
    if not (isinstance(base, IntrinsicCall) and is_index and axis in ("x", "y", "z")):
        return None
    return IntrinsicCall(f"{base.name}%{axis}", (), type=_INTEGER, text=text)
