"""Respells the names of Arm's cores for gfortran, which takes fewer than nvfortran does."""

from __future__ import annotations

from accfort.driver.command.request import Request

_KNOWS_V2_AS_DEMETER = ("12.1.", "12.2.")


def respell(request: Request, gfortran_version: str) -> None:
    """`-tp` has become `-march=`, which on AArch64 takes no core's name."""
    v2 = "demeter" if gfortran_version.startswith(_KNOWS_V2_AS_DEMETER) else "neoverse-v2"
    cores = {"x86-64": "generic", "grace": v2, "neoverse-v2": v2}  # the first is `-tp px`

    def respelled(flag: str) -> str:
        option, _, value = flag.partition("=")
        name, plus, extensions = value.partition("+")
        if option not in ("-march", "-mcpu", "-mtune") or name.startswith(("armv", "native")):
            return flag
        return f"{option.replace('arch', 'cpu')}={cores.get(name, name)}{plus}{extensions}"

    request.flags[:] = map(respelled, request.flags)
    request.link_line[:] = (respelled(w) if isinstance(w, str) else w for w in request.link_line)
