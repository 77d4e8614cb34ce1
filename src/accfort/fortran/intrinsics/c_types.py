"""The derived types of `iso_c_binding`, which module files and intrinsics both refer to."""

from __future__ import annotations

from accfort.fortran.semantics.symbols import Category, DerivedType, Type, Variable

C_BINDING = "iso_c_binding"


def _address_type(name: str) -> DerivedType:
    return DerivedType(name, C_BINDING, lambda: [Variable("c_address", Type(Category.INTEGER, 8))])


C_PTR = _address_type("c_ptr")
C_FUNPTR = _address_type("c_funptr")
