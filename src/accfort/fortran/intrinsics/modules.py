"""`iso_c_binding` and `iso_fortran_env`, which gfortran has built in, with no file."""

from __future__ import annotations

from collections.abc import Sequence

from accfort.fortran.cuda import intrinsics
from accfort.fortran.intrinsics.c_types import C_BINDING, C_FUNPTR, C_PTR
from accfort.fortran.intrinsics.table import INTRINSICS
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.constants import make_constant
from accfort.fortran.semantics.expressions import Constant
from accfort.fortran.semantics.symbols import (
    Attribute,
    Category,
    DerivedType,
    Dimension,
    IntrinsicProcedure,
    Shape,
    ShapeKind,
    Symbol,
    Type,
    Variable,
)
from accfort.fortran.source.dialect import Dialect

FORTRAN_ENV = "iso_fortran_env"

# Names that have the same value share a row.
_INTEGERS: dict[str, dict[str, int | Sequence[int]]] = {
    C_BINDING: {
        "c_signed_char c_int8_t c_int_least8_t c_int_fast8_t c_bool c_char": 1,
        "c_short c_int16_t c_int_least16_t": 2,
        "c_int c_int32_t c_int_least32_t c_float c_float_complex": 4,
        "c_long c_long_long c_size_t c_intmax_t c_intptr_t c_ptrdiff_t": 8,
        "c_int64_t c_int_least64_t c_int_fast16_t c_int_fast32_t c_int_fast64_t": 8,
        "c_double c_double_complex": 8,
        "c_int128_t c_int_least128_t c_int_fast128_t c_float128 c_float128_complex": 16,
    },
    FORTRAN_ENV: {
        "int8 logical8": 1,
        "int16 logical16": 2,
        "int32 logical32 real32 atomic_int_kind atomic_logical_kind": 4,
        "int64 logical64 real64 character_storage_size file_storage_size": 8,
        "real128": 16,
        "error_unit": 0,
        "input_unit": 5,
        "output_unit": 6,
        "iostat_end": -1,
        "iostat_eor": -2,
        "iostat_inquire_internal_unit": 5018,
        "stat_locked": 1,
        "stat_locked_other_image": 2,
        "stat_stopped_image": 6000,
        "stat_failed_image": 6001,
        "stat_unlocked": 0,
        "integer_kinds logical_kinds": kinds.KINDS[Category.INTEGER],
        "character_kinds": kinds.KINDS[Category.CHARACTER],
    },
}
_C_CHARACTERS = {
    "c_null_char": "\0",
    "c_alert": "\a",
    "c_backspace": "\b",
    "c_form_feed": "\f",
    "c_new_line": "\n",
    "c_carriage_return": "\r",
    "c_horizontal_tab": "\t",
    "c_vertical_tab": "\v",
}

BUILT_IN_MODULES = frozenset({*_INTEGERS, intrinsics.MODULE})


def built_in_symbols(module: str, dialect: Dialect) -> dict[str, Symbol]:
    if module == intrinsics.MODULE:
        prefix = intrinsics.PREFIX
        return {name: IntrinsicProcedure(prefix + name) for name in intrinsics.DEVICE_INTRINSICS}
    integer = Type(Category.INTEGER, dialect.default_integer)
    values = {
        name: make_constant([value], integer)
        if isinstance(value, int)
        else make_constant(value, integer, [len(value)])
        for names, value in (_INTEGERS[module] | _real_kinds(module, dialect)).items()
        for name in names.split()
    }
    symbols: dict[str, Symbol] = {}
    if module == C_BINDING:
        character = kinds.character_type(1, 1)
        values |= {name: make_constant([c], character) for name, c in _C_CHARACTERS.items()}
        values |= {"c_null_ptr": _null(C_PTR), "c_null_funptr": _null(C_FUNPTR)}
        symbols |= {"c_ptr": C_PTR, "c_funptr": C_FUNPTR}
    else:
        values["numeric_storage_size"] = make_constant([8 * dialect.default_integer], integer)
    symbols |= {name: _named_constant(name, value, module) for name, value in values.items()}
    return symbols | {n: IntrinsicProcedure(n) for n, r in INTRINSICS.items() if r.module == module}


def _real_kinds(module: str, dialect: Dialect) -> dict[str, int | Sequence[int]]:
    if module == C_BINDING:
        return {"c_long_double c_long_double_complex": min(k for k in dialect.real_kinds if k > 8)}
    return {"real_kinds": dialect.real_kinds}


def _null(derived: DerivedType) -> Constant:
    address = make_constant([0], derived.components[0].type)
    return make_constant([(address,)], Type(Category.DERIVED, derived=derived))


def _named_constant(name: str, value: Constant, module: str) -> Variable:
    shape = None
    if value.rank:
        lower, upper = (make_constant([bound], value.type) for bound in (1, value.extents[0]))
        shape = Shape(ShapeKind.EXPLICIT, (Dimension(lower, upper),))
    attributes = frozenset({Attribute.PARAMETER})
    return Variable(name, value.type, shape, attributes, load_initial=lambda: value, module=module)
