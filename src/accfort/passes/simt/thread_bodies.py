"""Lets other files' kernels inline the device procedures that know their thread.

Such a procedure has no CPU form, so its `simt` form travels in the module file beside the CPU forms
of the rest. Without it, each thread of a kernel that calls it would need a stack.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from accfort.ir.builder import Builder
from accfort.ir.core import Op
from accfort.ir.dialects import fir, gpu
from accfort.passes.context import PassContext
from accfort.passes.cpu import shared_bodies
from accfort.passes.rewriting.bodies import Bodies

_SUFFIX = ".simt"


@contextmanager
def as_module(device: gpu.Module, ops: Iterable[Op]) -> Iterator[fir.Module]:
    """For the CPU's passes. The ops stay where they are, and the device gains any new ones."""
    view = fir.Module(location=device.location)
    view.body.ops = list(ops)
    known = len(view.body.ops)
    yield view
    Builder(device.body).move(*view.body.ops[known:])


def imported(device: gpu.Module, context: PassContext) -> dict[str, fir.Function]:
    offered = replace(context, imported=lambda name: context.imported(name + _SUFFIX))
    with as_module(device, device.body.ops) as view:
        routines = fir.functions(view, "routine")
        names = [r.name for r in routines if not r.body.ops and offered.imported(r.name)]
        bodies = Bodies(view, offered) if names else {}
        return {name: bodies[name] for name in names if name in bodies}


def export(
    device: gpu.Module,
    names: Iterable[str],
    known: Mapping[str, fir.Function],
    context: PassContext,
) -> None:
    bodies = {name: function for name, function in known.items() if function.body.ops}
    for name in names:
        if name in bodies and bodies[name].cuda == "device":
            if text := shared_bodies.standing_alone(bodies[name], bodies, device.body.ops):
                context.exported[name + _SUFFIX] = text
