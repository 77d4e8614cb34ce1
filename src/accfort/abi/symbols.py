"""The names that the linker sees: gfortran's, and ours that derive from them."""

from __future__ import annotations

from accfort.abi.conventions import Conventions
from accfort.abi.runtime import ABI_VERSION


def host_symbol(
    name: str, module: str | None, bind_name: str | None, conventions: Conventions
) -> str:
    """Of a procedure, a module variable or a common block."""
    if bind_name:
        return bind_name
    if module:
        return f"__{module}_MOD_{name}"
    if not name:
        return "__BLNK__"
    if not conventions.underscoring:
        return name
    return name + ("__" if conventions.second_underscore and "_" in name else "_")


def routine_symbol(host: str) -> str:
    """The wording is for the linker's message when a file lacks the `routine` directive."""
    return f"accfort{ABI_VERSION}_acc_routine_{host}"


def form_symbol(name: str, form: str) -> str:
    """That of a function's `simt` code, or of the host's mark that its `gpu` code is linked."""
    prefix = routine_symbol("")
    if name.startswith(prefix):
        return f"accfort{ABI_VERSION}_{form}_routine_{name.removeprefix(prefix)}"
    return f"{name}.{form}"


def ptx_symbol(name: str) -> str:
    return name.replace(".", "$")


def host_saved_symbol(saved: str) -> str:
    """Of the `accfort_saved` that stands for a saved variable where memory is shared."""
    return f"{saved}.on_host"


def slot_symbol(host: str) -> str:
    return f"accfort{ABI_VERSION}_acc_declare_{host}"


def locator_name(site: str, position: int) -> str:
    """The Fortran name of the procedure by which a site learns a real descriptor's address."""
    return f"{site}d{position}"


def forgetter_name(site: str, position: int) -> str:
    """That of the one that disowns the device memory in a `host_data` variable's stand-in."""
    return f"{site}f{position}"


def address_name(file: str) -> str:
    """That of a pure function that does what `loc` does."""
    return f"accfort_{file}_address"
