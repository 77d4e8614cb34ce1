"""The table of intrinsic procedures.

A row gives one or more names, the dummies in the standard's order, and the rules for the result.
A dummy is written `keyword[?]:types[rank]`:

    ?      optional
    types  any of i r z l c d (integer, real, complex, logical, character, derived); * is anything
    rank   0 scalar, 1 vector, + array; left out, any

`kind?` stands for `kind?:i0`. To fold a new intrinsic, add it to one of the `fold_*` modules.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from accfort.fortran.intrinsics import results as result
from accfort.fortran.intrinsics.c_types import C_BINDING
from accfort.fortran.intrinsics.results import RankRule, TypeRule
from accfort.fortran.semantics.symbols import Category, Type


class Class(Enum):
    ELEMENTAL = auto()
    INQUIRY = auto()
    TRANSFORMATIONAL = auto()
    SUBROUTINE = auto()


class Dummy(NamedTuple):
    keyword: str
    optional: bool
    categories: tuple[Category, ...]  # empty: any
    rank: str


@dataclass(frozen=True)
class Intrinsic:
    name: str
    class_: Class
    dummies: tuple[Dummy, ...]
    type: TypeRule
    rank: RankRule = result.scalar  # of a function that is not elemental
    agreeing: tuple[str, ...] = ()  # dummies whose arguments are converted to one type
    variadic: bool = False  # the last dummy repeats, as a3, a4, ...
    is_conversion: bool = False
    generic: str | None = None  # what a specific name is called as, before `type` converts it
    module: str | None = None  # the intrinsic module that must be used to see it


INTRINSICS: dict[str, Intrinsic] = {}

_CATEGORIES = {
    "i": Category.INTEGER,
    "r": Category.REAL,
    "z": Category.COMPLEX,
    "l": Category.LOGICAL,
    "c": Category.CHARACTER,
    "d": Category.DERIVED,
}


def _dummy(spelling: str) -> Dummy:
    head, _, rest = spelling.partition(":")
    rest = rest or "i0"
    categories = tuple(_CATEGORIES[letter] for letter in rest if letter in _CATEGORIES)
    return Dummy(head.rstrip("?"), head.endswith("?"), categories, rest.lstrip("irzlcd*"))


def _add(names: str, row: Intrinsic) -> None:
    INTRINSICS.update({name: replace(row, name=name) for name in names.split()})


def _row(class_: Class, dummies: str, type: TypeRule) -> Intrinsic:
    return Intrinsic("", class_, tuple(map(_dummy, dummies.split())), type)


def _elemental(
    names: str, dummies: str, type: TypeRule = result.same, *, agree: str = "", many: bool = False
) -> None:
    row = _row(Class.ELEMENTAL, dummies, type)
    _add(names, replace(row, agreeing=tuple(agree.split()), variadic=many))


def _conversion(names: str, dummies: str, type: TypeRule) -> None:
    _add(names, replace(_row(Class.ELEMENTAL, dummies, type), is_conversion=True))


def _inquiry(names: str, dummies: str, type: TypeRule, rank: RankRule = result.scalar) -> None:
    _add(names, replace(_row(Class.INQUIRY, dummies, type), rank=rank))


def _transformational(
    names: str, dummies: str, type: TypeRule, rank: RankRule = result.scalar, *, agree: str = ""
) -> None:
    row = _row(Class.TRANSFORMATIONAL, dummies, type)
    _add(names, replace(row, rank=rank, agreeing=tuple(agree.split())))


def _subroutine(names: str, dummies: str = "") -> None:
    _add(names, _row(Class.SUBROUTINE, dummies, result.nothing))


def _specific(names: str, generic: str, type: TypeRule | None = None) -> None:
    row = INTRINSICS[generic]
    _add(names, replace(row, generic=generic, type=type or row.type))


def _in_module(module: str, names: str) -> None:
    INTRINSICS.update({name: replace(INTRINSICS[name], module=module) for name in names.split()})


# ---- Conversions

_conversion("int", "a:irzl kind?", result.integer)
_conversion("ifix idint", "a:r", result.integer)
_conversion("int2", "a:irz", result.fixed(Type(Category.INTEGER, 2)))
_conversion("int8", "a:irz", result.fixed(Type(Category.INTEGER, 8)))
_conversion("real", "a:irz kind?", result.real)
_conversion("float sngl", "a:ir", result.single)
_conversion("realpart", "a:z", result.real)
_conversion("dble dfloat dreal", "a:irz", result.double)
_conversion("logical", "l:l kind?", result.logical)
_conversion("cmplx", "x:irz y?:ir kind?", result.complex_)
_conversion("dcmplx", "x:irz y?:ir", result.double_complex)
_conversion("complex", "x:ir y:ir", result.widest_complex)

# ---- Numbers

_elemental("abs", "a:irz", result.magnitude)
_elemental("aimag", "z:z", result.magnitude)
_elemental("conjg", "z:z")
_elemental("aint anint", "a:r kind?", result.same_real)
_elemental("ceiling floor nint", "a:r kind?", result.integer)
_elemental("dim", "x:ir y:ir", agree="x y")
_elemental("dprod", "x:r y:r", result.double)
_elemental("max min", "a1:irc a2:irc", result.longest, agree="a1 a2", many=True)
_elemental("mod modulo", "a:ir p:ir", agree="a p")
_elemental("sign", "a:ir b:ir", agree="a b")
_elemental("merge", "tsource:* fsource:* mask:l", agree="tsource fsource")
_elemental("sqrt exp log sin cos tan asin acos atan cotan", "x:rz")
_elemental("sinh cosh tanh asinh acosh atanh", "x:rz")
_elemental("log10 erf erfc erfc_scaled gamma log_gamma", "x:r")
_elemental("sind cosd tand cotand asind acosd atand", "x:r")
_elemental("sinpi cospi tanpi asinpi acospi atanpi", "x:r")
_elemental("atan2 atan2d atan2pi", "y:r x:r", agree="y x")
_elemental("hypot", "x:r y:r", agree="x y")
_elemental("bessel_j0 bessel_j1 bessel_y0 bessel_y1", "x:r")
_elemental("bessel_jn bessel_yn", "n:i x:r", lambda call: call["x"].type)
_elemental("fraction spacing rrspacing", "x:r")
_elemental("exponent", "x:r", result.integer)
_elemental("nearest", "x:r s:r")
_elemental("scale set_exponent", "x:r i:i")
_elemental("isnan", "x:r", result.logical)
_elemental("out_of_range", "x:ir mold:ir0 round?:l0", result.logical)
_elemental("is_iostat_end is_iostat_eor", "i:i", result.logical)

# ---- Bits

_elemental("iand ior ieor", "i:i j:i", agree="i j")
_elemental("and or xor", "i:il j:il", agree="i j")
_elemental("not", "i:i")
_elemental("btest", "i:i pos:i", result.logical)
_elemental("ibclr ibset", "i:i pos:i")
_elemental("ibits", "i:i pos:i len:i")
_elemental("ishft shifta shiftl shiftr", "i:i shift:i")
_elemental("ishftc", "i:i shift:i size?:i")
_elemental("dshiftl dshiftr", "i:i j:i shift:i", agree="i j")
_elemental("merge_bits", "i:i j:i mask:i", agree="i j mask")
_elemental("leadz trailz popcnt poppar", "i:i", result.integer)
_elemental("maskl maskr", "i:i kind?", result.integer)
_elemental("bge bgt ble blt", "i:i j:i", result.logical)

# ---- Characters

_elemental("achar char", "i:i kind?", result.one_character)
_elemental("iachar ichar", "c:c kind?", result.integer)
_elemental("adjustl adjustr", "string:c")
_elemental("len_trim", "string:c kind?", result.integer)
_elemental("index", "string:c substring:c back?:l kind?", result.integer)
_elemental("scan verify", "string:c set:c back?:l kind?", result.integer)
_elemental("lge lgt lle llt", "string_a:c string_b:c", result.logical)
_transformational("repeat", "string:c0 ncopies:i0", result.any_length)
_transformational("trim", "string:c0", result.any_length)

# ---- Inquiries

_inquiry("kind", "x:irzlc", result.integer)
_inquiry("huge", "x:ir", result.same)
_inquiry("tiny epsilon", "x:r", result.same)
_inquiry("digits radix", "x:ir", result.integer)
_inquiry("precision", "x:rz", result.integer)
_inquiry("range", "x:irz", result.integer)
_inquiry("minexponent maxexponent", "x:r", result.integer)
_inquiry("bit_size", "i:i", result.same)
_inquiry("storage_size", "a:* kind?", result.integer)
_inquiry("sizeof c_sizeof loc", "x:*", result.address)
_inquiry("len", "string:c kind?", result.integer)
_inquiry("new_line", "a:c", result.same_character)
_inquiry("rank", "a:*", result.integer)
_inquiry("size", "array:*+ dim?:i0 kind?", result.integer)
_inquiry("shape", "source:* kind?", result.integer, result.vector)
_inquiry("lbound ubound", "array:*+ dim?:i0 kind?", result.integer, result.bounds)
_inquiry("allocated is_contiguous", "array:*", result.logical)
_inquiry("associated", "pointer:* target?:*", result.logical)
_inquiry("present", "a:*", result.logical)
_inquiry("same_type_as", "a:* b:*", result.logical)
_inquiry("extends_type_of", "a:* mold:*", result.logical)
_transformational("selected_int_kind", "r:i0", result.integer)
_transformational("selected_real_kind", "p?:i0 r?:i0 radix?:i0", result.integer)
_transformational("selected_logical_kind", "bits:i0", result.integer)
_transformational("selected_char_kind", "name:c0", result.integer)
_transformational("command_argument_count iargc num_images this_image", "", result.integer)

# ---- Arrays

_REDUCTION = "dim?:i0 mask?:l"
_transformational("sum product", f"array:irz+ {_REDUCTION}", result.same, result.reduced)
_transformational("maxval minval", f"array:irc+ {_REDUCTION}", result.same, result.reduced)
_transformational("iall iany iparity", f"array:i+ {_REDUCTION}", result.same, result.reduced)
_transformational("all any parity", "mask:l+ dim?:i0", result.same, result.reduced)
_transformational("count", "mask:l+ dim?:i0 kind?", result.integer, result.reduced)
_transformational("norm2", "x:r+ dim?:i0", result.same, result.reduced)
_transformational(
    "reduce",
    f"array:*+ operation:* {_REDUCTION} identity?:*0 ordered?:l0",
    result.same,
    result.reduced,
)
_transformational(
    "maxloc minloc", f"array:irc+ {_REDUCTION} kind? back?:l0", result.integer, result.located
)
_transformational(
    "findloc",
    f"array:irzlc+ value:irzlc0 {_REDUCTION} kind? back?:l0",
    result.integer,
    result.located,
    agree="array value",
)
_transformational(
    "dot_product", "vector_a:irzl1 vector_b:irzl1", result.product, agree="vector_a vector_b"
)
_transformational(
    "matmul",
    "matrix_a:irzl+ matrix_b:irzl+",
    result.product,
    result.multiplied,
    agree="matrix_a matrix_b",
)
_transformational("transpose", "matrix:*+", result.same, result.transposed)
_transformational("reshape", "source:*+ shape:i1 pad?:*+ order?:i1", result.same, result.reshaped)
_transformational("spread", "source:* dim:i0 ncopies:i0", result.same, result.spread)
_transformational("pack", "array:*+ mask:l vector?:*1", result.same, result.vector)
_transformational("unpack", "vector:*1 mask:l+ field:*", result.same, result.mask_rank)
_transformational("cshift", "array:*+ shift:i dim?:i0", result.same, result.same_rank)
_transformational("eoshift", "array:*+ shift:i boundary?:* dim?:i0", result.same, result.same_rank)
_transformational("transfer", "source:* mold:* size?:i0", result.mold, result.transferred)
_transformational("null", "mold?:*", result.mold, result.mold_rank)

# ---- Subroutines

_subroutine("mvbits", "from:i frompos:i len:i to:i topos:i")
_subroutine("move_alloc", "from:* to:* stat?:i0 errmsg?:c0")
_subroutine("random_number", "harvest:r")
_subroutine("random_seed", "size?:i0 put?:i1 get?:i1")
_subroutine("random_init", "repeatable:l0 image_distinct:l0")
_subroutine("cpu_time", "time:r0")
_subroutine("system_clock", "count?:i0 count_rate?:ir0 count_max?:i0")
_subroutine("date_and_time", "date?:c0 time?:c0 zone?:c0 values?:i1")
_subroutine("get_command", "command?:c0 length?:i0 status?:i0 errmsg?:c0")
_subroutine("get_command_argument", "number:i0 value?:c0 length?:i0 status?:i0 errmsg?:c0")
_subroutine(
    "get_environment_variable", "name:c0 value?:c0 length?:i0 status?:i0 trim_name?:l0 errmsg?:c0"
)
_subroutine("execute_command_line", "command:c0 wait?:l0 exitstat?:i0 cmdstat?:i0 cmdmsg?:c0")
_subroutine("abort")
_subroutine("exit", "status?:i0")
_subroutine("flush", "unit?:i0")

# ---- Procedures of intrinsic modules

_inquiry("c_loc", "x:*", result.c_pointer)
_inquiry("c_funloc", "x:*", result.c_function_pointer)
_inquiry("c_associated", "c_ptr_1:d0 c_ptr_2?:d0", result.logical)
_subroutine("c_f_pointer", "cptr:d0 fptr:* shape?:i1 lower?:i1")
_subroutine("c_f_procpointer", "cptr:d0 fptr:*")
_in_module(C_BINDING, "c_loc c_funloc c_associated c_f_pointer c_f_procpointer c_sizeof")

_inquiry("compiler_version compiler_options", "", result.fixed(Type(Category.CHARACTER, 1)))
_in_module("iso_fortran_env", "compiler_version compiler_options")

_elemental("ieee_is_finite ieee_is_negative ieee_is_normal", "x:r", result.logical)
_elemental("ieee_unordered", "x:r y:r", result.logical)
_elemental("ieee_copy_sign", "x:r y:r")
_elemental("ieee_value", "x:r class:d")
_specific("ieee_is_nan", "isnan")
_specific("ieee_selected_real_kind", "selected_real_kind")
_in_module("ieee_arithmetic", " ".join(name for name in INTRINSICS if name.startswith("ieee_")))

# ---- Specific names, and GNU's other names

for _name in ("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "cotan"):
    _specific(f"d{_name}", _name)
    _specific(f"d{_name}d", f"{_name}d")
for _name in ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc", "gamma"):
    _specific(f"d{_name}", _name)
for _name in ("abs", "sqrt", "exp", "log", "sin", "cos"):
    _specific(f"d{_name} c{_name} z{_name} cd{_name}", _name)
for _name in ("j0", "j1", "jn", "y0", "y1", "yn"):
    _specific(f"bes{_name} dbes{_name}", f"bessel_{_name}")
for _name in ("max", "min"):
    _specific(f"{_name}0 a{_name}1 d{_name}1", _name)
    _specific(f"a{_name}0", _name, result.single)
    _specific(f"{_name}1", _name, result.integer)
_specific("iabs", "abs")
_specific("alog", "log")
_specific("alog10 dlog10", "log10")
_specific("amod dmod", "mod")
_specific("isign dsign", "sign")
_specific("idim ddim", "dim")
_specific("dint", "aint")
_specific("dnint", "anint")
_specific("idnint", "nint")
_specific("dconjg", "conjg")
_specific("dimag imag imagpart", "aimag")
_specific("lgamma algama dlgama", "log_gamma")
_specific("lshift", "shiftl")
_specific("rshift", "shifta")
_specific("lnblnk", "len_trim")
