"""The prefixes that CUDA Fortran adds to a procedure's heading."""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.fortran.names.analysis import integer_constant
from accfort.fortran.semantics.symbols import Procedure, Routine, Scope
from accfort.fortran.source.patterns import split, word
from accfort.fortran.syntax.headings import Heading
from accfort.machine.nvidia import GPU

_KINDS = {
    ("host",): None,
    ("global",): "global",
    ("grid_global",): "global",  # it differs only in cooperative groups, which are refused
    ("device",): "device",
    ("device", "host"): "host_device",
}


def kind_of(heading: Heading) -> str | None:
    """global, device or host_device; None for a procedure of the host alone."""
    if not heading.attributes:
        return None
    words = tuple(sorted({word(item) for item in heading.attributes}))
    if words not in _KINDS:
        raise CompileError(
            heading.attributes[0].location,
            f"a procedure cannot have attributes({', '.join(words)}); "
            "use global, device, host, or host and device",
        )
    return _KINDS[words]


def describe(procedure: Procedure, heading: Heading, scope: Scope) -> None:
    if not (heading.attributes or heading.launch_prefixes):
        return
    place = heading.text.location
    if not scope.dialect.cuda:
        raise CompileError(place, "this is CUDA Fortran; name the file .cuf, or add -cuda")
    procedure.cuda = kind_of(heading)
    if procedure.cuda == "global" and heading.kind == "function":
        raise CompileError(place, f"the kernel '{heading.name}' must be a subroutine")
    if procedure.cuda in ("device", "host_device"):
        procedure.routine = Routine()
    for name, arguments in heading.launch_prefixes.items():
        if name == "cluster_dims":
            raise CompileError(
                arguments.location, "clusters of blocks are not supported; remove 'cluster_dims'"
            )
        if procedure.cuda != "global":
            raise CompileError(arguments.location, "only a kernel can have 'launch_bounds'")
        bounds = tuple(integer_constant(item, scope) for item in split(arguments))
        if not 1 <= len(bounds) <= 3 or not 1 <= bounds[0] <= GPU.most_threads or min(bounds) < 0:
            raise CompileError(
                arguments.location,
                f"'launch_bounds' takes the most threads in a block, from 1 to {GPU.most_threads}, "
                "and then the fewest blocks on a multiprocessor",
            )
        procedure.launch_bounds = bounds
