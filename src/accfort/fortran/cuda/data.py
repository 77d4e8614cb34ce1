"""CUDA Fortran's data attributes: their names, and where each part of a variable lies."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields

from accfort.diagnostics import CompileError
from accfort.fortran.intrinsics.table import INTRINSICS, Class
from accfort.fortran.semantics.constants import integer_value, make_constant
from accfort.fortran.semantics.expressions import (
    ArrayRef,
    ComplexPart,
    ComponentRef,
    Constant,
    Expr,
    IntrinsicCall,
    Substring,
    VariableRef,
)
from accfort.fortran.semantics.symbols import (
    Attribute,
    Category,
    DerivedType,
    Dimension,
    Procedure,
    Shape,
    ShapeKind,
    Type,
    Variable,
)

ON_DEVICE = ("device", "constant")  # the memories that the host cannot read
ALIAS_PREFIX = "accfort_g"
_LONGEST_NAME = 63
_BOUND_TYPE = Type(Category.INTEGER, 8)
# The memory that each attribute means. A texture only ever chose a cache for reading.
ATTRIBUTES = {name: name for name in ("device", "managed", "pinned", "constant", "shared")}
ATTRIBUTES |= {"texture": "device", "unified": "managed"}
# NVIDIA's modules that stand for a library, or for a part of the language that we lack.
VENDOR_MODULES = frozenset(
    """
    cublas cublas_v2 cublasxt cublas_device cufft cufftxt curand curand_device cusparse cusolverdn
    cusolvermp cutensor cutensor_v2 cutensorex nccl nvshmem nvlamath cooperative_groups wmma
    openacc_cublas openacc_curand openacc_cusparse
    """.split()  # noqa: SIM905
)


def component_key(type_name: str, component: str) -> str:
    return f"{type_name}%{component}"


def dummy_key(procedure: str, dummy: str) -> str:
    return f"{procedure}({dummy})"


def mark_variable(variable: Variable, metadata: Mapping[tuple[str, str], str]) -> None:
    """A static variable is allocatable only in the text that gfortran read."""
    module = variable.module or ""
    variable.cuda = metadata.get((module, variable.name))
    if (listed := metadata.get((module, f"{variable.name} bounds"))) is not None:
        bounds = [make_constant([int(word)], _BOUND_TYPE) for word in listed.split()]
        dimensions = tuple(map(Dimension, bounds[0::2], bounds[1::2]))
        variable.attributes -= {Attribute.ALLOCATABLE}
        variable.shape = Shape(ShapeKind.EXPLICIT, dimensions) if dimensions else None


def static_bounds(variable: Variable) -> list[int]:
    """Lower and upper, for each dimension in turn."""
    dimensions = variable.shape.dimensions if variable.shape else ()
    bounds = [
        integer_value(bound)
        for dimension in dimensions
        for bound in (dimension.lower, dimension.upper)
    ]
    if None in bounds:
        raise CompileError(variable.location, f"the bounds of '{variable.name}' must be constants")
    return [bound or 0 for bound in bounds]


def mark_dummy(
    dummy: Variable | Procedure | None,
    module: str,
    procedure: str,
    metadata: Mapping[tuple[str, str], str],
) -> None:
    """The module of an external procedure or an abstract interface is "", as in `Metadata`."""
    if isinstance(dummy, Variable):
        key = dummy_key(procedure, dummy.name)
        dummy.cuda = metadata.get((module, key))
        dummy.ignores = metadata.get((module, f"{key} ignores"), "")


def memory_along(path: Iterable[Variable]) -> str | None:
    """Where a variable's component lies: in the memory of the nearest part that names one."""
    memory = None
    for part in path:
        if part.selector is not None:
            memory = memory_along(path_of(part.selector))
        elif part.cuda or (memory == "pinned" and has_descriptor(part)):
            memory = part.cuda
    return memory


def path_of(designator: Expr) -> list[Variable]:
    """The variable and the components that it goes through; nothing if it is no designator."""
    match designator:
        case VariableRef():
            return [designator.variable]
        case ComponentRef():
            path = path_of(designator.base)
            return path and [*path, designator.component]
        case ArrayRef() | Substring() | ComplexPart():
            return path_of(designator.base)
    return []


def check_on_host(expr: Expr) -> None:
    """For a clause's expression, which the host evaluates as it is written."""
    pending: list[object] = [expr]
    while pending:
        match pending.pop():
            case IntrinsicCall(name=name) if (
                name in INTRINSICS and INTRINSICS[name].class_ is Class.INQUIRY
            ):
                pass
            case Expr() as part if memory_along(path_of(part)) in ON_DEVICE:
                raise CompileError(
                    part.location,
                    f"the host cannot use the device data '{part.text}' in a clause; "
                    "assign it to a host variable first",
                )
            case Expr() as part if not isinstance(part, Constant):
                pending += (getattr(part, field.name) for field in fields(part))
            case tuple() as items:
                pending += items


def has_descriptor(variable: Variable) -> bool:
    return variable.has(Attribute.POINTER, Attribute.ALLOCATABLE)


def is_allocated(path: Iterable[Variable]) -> bool:
    """Whether it lies in an allocatable or a pointer's target, which `-gpu=managed` manages."""
    return any(is_allocated(path_of(p.selector)) if p.selector else has_descriptor(p) for p in path)


def is_static(variable: Variable) -> bool:
    """Whether it is a module variable whose memory the runtime owns."""
    is_on_device = variable.cuda in (*ON_DEVICE, "managed")
    return is_on_device and variable.module is not None and not has_descriptor(variable)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("latin-1", "replace")).hexdigest()[:12]


def held_parts(type: Type) -> Iterator[Variable]:
    """The components at any depth that come and go with a value of the type."""
    pending, seen = [type.derived], set()
    while pending:
        if (derived := pending.pop()) is not None and derived not in seen:
            seen.add(derived)
            yield from derived.components
            pending += (c.type.derived for c in derived.components if not c.has(Attribute.POINTER))


def owns_cuda_memory(type: Type) -> bool:
    return any(part.cuda and part.has(Attribute.ALLOCATABLE) for part in held_parts(type))


def constructor_parts(derived: DerivedType) -> list[Variable]:
    """The components in the order of a structure constructor's arguments."""
    if derived.parent is None:
        return derived.components
    return constructor_parts(derived.parent) + derived.components[1:]


def has_default_value(type: Type) -> bool:
    return any(has_descriptor(part) or part.initial is not None for part in held_parts(type))


def allocated_memory(memory: str, type: Type) -> str:
    """gfortran's code reads and writes the descriptors in a variable, so it must reach them."""
    is_final = type.derived is not None and type.derived.has_final
    if memory in ON_DEVICE and (is_final or any(map(has_descriptor, held_parts(type)))):
        return "managed"
    return "device" if memory in ON_DEVICE else memory


def alias_name(specific: str, generic: str) -> str:
    """That of the generic which holds one specific with device dummies, and nothing else."""
    return f"{ALIAS_PREFIX}{digest(specific)}_{generic}"[:_LONGEST_NAME]


def is_alias_of(name: str, generic: str) -> bool:
    start = len(alias_name("", ""))
    return name.startswith(ALIAS_PREFIX) and name[start:] == alias_name("", generic)[start:]
