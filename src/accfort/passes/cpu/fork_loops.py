"""Gives each gang loop of a `kernels` construct a kernel of its own, launched where it stood.

    acc.compute_region construct(kernels) { A ; acc.loop gang { B } ; C }

becomes `acc.compute_region { A ; acc.launch @k automatic(1) ; C }`, with the loop in @k. One
thread runs A and C, and the launch returns when all gangs are done, which is the order that
`kernels` promises (OpenACC 2.5.3).

Legal for any gang loop there, since nothing branches out of one. A scalar is passed by value only
if nothing in the loop may change it.
"""

from __future__ import annotations

from accfort.ir.analysis import memory
from accfort.ir.builder import Builder
from accfort.ir.core import Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import I64, Ref, is_simple
from accfort.passes.context import PassContext
from accfort.passes.rewriting import kernel_builder


def run(module: fir.Module, context: PassContext) -> None:
    for kernel in fir.functions(module, "kernel"):
        for region in kernel.body.all(acc.ComputeRegion):
            if region.construct == "kernels":
                for count, loop in enumerate(_outermost_gang_loops(region.body)):
                    _fork(loop, region, f"{kernel.name}.loop{count}", module)


def _outermost_gang_loops(region: Region) -> list[acc.Loop]:
    found = []
    for op in region.ops:
        if isinstance(op, acc.Loop) and op.gang:
            found.append(op)
        else:
            found += [loop for inner in op.regions() for loop in _outermost_gang_loops(inner)]
    return found


def _fork(loop: acc.Loop, parent: acc.ComputeRegion, name: str, module: fir.Module) -> None:
    launch = Builder.before(loop).add(acc.Launch(name))
    count = loop.gang_num or (parent.num_gangs[0] if parent.num_gangs else None)
    loop.gang_num = None
    region = acc.ComputeRegion(location=loop.location)
    inside = Builder(region.body, loop.location)
    clauses = loop.replicas()
    for op in [*clauses, loop]:
        op.erase()
        inside.move(op)
    caller = Builder.before(launch)
    for clause in clauses:
        # A gang that starts late must not see the last value that another has already stored.
        if isinstance(clause, acc.Firstprivate) and clause.last:
            clause.start = caller.load(clause.var_ptr, nullable=True)
    writes = memory.Writes(region.body)

    def by_value(value: Value) -> bool:
        is_scalar = isinstance(value.type, Ref) and is_simple(value.type.target)
        return is_scalar and memory.root_of(value) is value and not writes.may_change(value)

    kernel, launch.arguments = kernel_builder.outline(region, [], name, caller, by_value)
    Builder(module.body).move(kernel)
    dimension = loop.gang_dim or 1
    if count:
        ones = [caller.constant(1) for _ in range(dimension - 1)]
        launch.num_gangs = [*ones, caller.convert(count, I64)]
    else:
        launch.automatic = dimension
