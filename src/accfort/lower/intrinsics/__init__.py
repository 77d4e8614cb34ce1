"""Intrinsic procedures. To add one, add a row to the table of the module that it belongs in."""

from __future__ import annotations

from collections.abc import Callable

from accfort.fortran.cuda.intrinsics import PREFIX as CUDA_PREFIX
from accfort.fortran.semantics.expressions import IntrinsicCall
from accfort.lower.expressions import conformance, operands
from accfort.lower.frame import Frame
from accfort.lower.intrinsics import (
    bits,
    c_pointers,
    characters,
    cuda,
    ieee,
    inquiries,
    numbers,
    optionals,
    rearranging,
    reducing,
)
from accfort.lower.operand import Operand
from accfort.lower.types import unsupported

# Functions of a builder, the result's type, and scalar arguments.
ELEMENTAL = {**numbers.FUNCTIONS, **bits.FUNCTIONS, **characters.FUNCTIONS, **ieee.FUNCTIONS}
# Functions of a frame, the call, and arguments that have not been evaluated.
GENERAL = {
    **inquiries.FUNCTIONS,
    **reducing.FUNCTIONS,
    **rearranging.FUNCTIONS,
    **c_pointers.FUNCTIONS,
}
SUBROUTINES: dict[str, Callable[..., None]] = {
    "c_f_pointer": c_pointers.associate,
    "mvbits": bits.move_bits,
}


def evaluate(frame: Frame, call: IntrinsicCall) -> Operand:
    if call.name.startswith(CUDA_PREFIX):
        return operands.single(cuda.call(frame, call))
    optionals.check(frame, call)
    if call.name in GENERAL:
        return GENERAL[call.name](frame, call, *call.arguments)
    if call.name not in ELEMENTAL:
        raise _missing(call)
    compute, type = ELEMENTAL[call.name], frame.types.value(call.type)
    arguments = optionals.elemental_arguments(frame, call)
    conformance.arguments_agree(frame, call.name, call.arguments, arguments)
    return operands.elementwise(lambda *values: compute(frame.builder, type, *values), *arguments)


def call_subroutine(frame: Frame, call: IntrinsicCall) -> None:
    if call.name.startswith(CUDA_PREFIX):
        cuda.call(frame, call)
    elif call.name in SUBROUTINES:
        SUBROUTINES[call.name](frame, *call.arguments)
    else:
        raise _missing(call)


def _missing(call: IntrinsicCall) -> Exception:
    what = f"the intrinsic '{call.name}'"
    return unsupported(call.location, what, "call it in host code, and pass the result in")
