"""Chooses the grid of each launch.

A kernel that is one loop nest, and no more, gets a thread for each iteration:

    acc.loop gang vector (j, i) { B }

becomes `if (x < ni and y < nj) { B }`, in 32 bits and with no loop. The site splits a nest that is
too large for one grid. Other kernels stride over their loops, with as many gangs as the loops can
use, or with as many as fill the device if each needs memory of its own.

The first form is legal only if the code around the loop can be run by any number of threads: it has
no barrier, no store that one thread does for the rest, and no call to a gang's or worker's routine.
"""

from __future__ import annotations

from contextlib import ExitStack

from accfort.ir.analysis.constructs import enclosing_function
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir, gpu
from accfort.ir.dialects.arith import constant_of
from accfort.ir.types import BYTES, I1, I32, I64
from accfort.machine.description import Gpu
from accfort.passes.context import PassContext
from accfort.passes.gpu import teams
from accfort.passes.gpu.teams import Threads
from accfort.passes.rewriting.hoisting import Hoister

_MOST_BLOCKS = 1 << 20  # along one dimension, so that indices fit 32 bits
_WIDEST_ROW = 64  # of a block that covers several rows
_MOST_RESERVED = 1 << 30  # bytes


def run(module: fir.Module, context: PassContext) -> None:
    launches = teams.launches(module)
    for threads in Threads.of_all(module, context.gpu):
        if (launch := launches.get(threads.function.name)) is not None:
            if not _cover(threads, launch):
                _stride(threads, launch)
            launch.erase()
    for site in fir.functions(module, "site"):
        _leave_disabled_to_host(site)


def _leave_disabled_to_host(site: fir.Function) -> None:
    if site.body.all(gpu.Launch):
        for request in site.body.all(acc.Request):
            if request.if_ is not None:
                builder = Builder.before(request)
                with builder.when(builder.negation(request.if_)):
                    builder.add(gpu.RunOnHost())


def _trip_counts(loop: acc.Loop, hoister: Hoister) -> list[Value] | None:
    bounds = [*loop.lowers, *loop.uppers, *loop.steps]
    if not all(map(constant_of, loop.steps)) or not hoister.hoist_all(bounds):
        return None
    axes = zip(loop.lowers, loop.uppers, loop.steps, strict=True)
    return [hoister.builder.trip_count(*(hoister.copies[v] for v in axis)) for axis in axes]


def _sole_loop(threads: Threads, launch: acc.Launch) -> acc.Loop | None:
    body = threads.function.body
    loops = [loop for loop in body.all(acc.Loop) if loop.levels()]
    if (
        launch.automatic != 1
        or len(loops) != 1
        or any(isinstance(a, gpu.Reserve) for a in launch.arguments)
    ):
        return None
    loop = loops[0]
    is_at_top = all(
        isinstance(o, fir.Scope | acc.ComputeRegion | fir.Function | fir.Module)
        for o in loop.ancestors()
    )
    is_alone = not any(isinstance(op, gpu.Index | gpu.Barrier | gpu.SyncWarp) for op in body.walk())
    is_alone = is_alone and all(
        threads.level_of(call.callee) == "seq" for call in body.all(fir.Call)
    )
    is_plain = loop.gang and loop.vector and not loop.gang_static and len(loop.lowers) <= 3
    return loop if is_at_top and is_alone and is_plain else None


def _most_blocks(machine: Gpu, dimension: int) -> int:
    return min(machine.largest_grid[dimension], _MOST_BLOCKS)


def _block_for(site: Builder, counts: list[Value], threads: int, machine: Gpu) -> list[Value]:
    """Rows no longer than they need be, so that a short innermost loop leaves no lanes idle."""
    block: list[Value] = []
    left, most_bits = site.constant(threads), machine.most_threads.bit_length() - 1
    for count, most in zip(counts[:-1], (_WIDEST_ROW, threads), strict=False):
        bits = site.minus(64, site.math("ctlz", site.minus(site.maximum(count, 1), 1)))
        enough = site.binary("shli", site.constant(1), site.minimum(bits, most_bits))
        block.append(site.minimum(site.minimum(enough, most), left))
        left = site.divide(left, block[-1])
    return [*block, site.minimum(left, machine.deepest_block) if len(counts) == 3 else left]


def _cover(threads: Threads, launch: acc.Launch) -> bool:
    kernel, loop, site = threads.function, _sole_loop(threads, launch), Builder.before(launch)
    hoister = teams.site_hoister(kernel, launch, site)
    if loop is None or (counts := _trip_counts(loop, hoister)) is None:
        return False
    counts.reverse()
    block = _block_for(site, counts, kernel.block[0] * kernel.block[1], threads.machine)
    builder = Builder.before(loop)
    is_inside = builder.constant(1, I1)
    grid: list[Value] = []
    indices: dict[Value, Value] = {}
    with ExitStack() as chunks:
        for dimension, (count, size) in enumerate(zip(counts, block, strict=True)):
            axis = len(counts) - 1 - dimension
            most = site.times(size, _most_blocks(threads.machine, dimension))
            done = chunks.enter_context(site.loop(site.constant(0), site.minus(count, 1), most))
            now = site.minimum(site.minus(count, done), most)
            grid.append(site.divide(site.plus(now, site.minus(size, 1)), size))
            lower, step = hoister.copies[loop.lowers[axis]], hoister.copies[loop.steps[axis]]
            first = teams.add_argument(kernel, launch, site.index_at(lower, step, done))
            limit = teams.add_argument(kernel, launch, site.convert(now, I32))
            start = builder.times(
                *(teams.index(builder, kind, dimension) for kind in ("block_id", "block_dim"))
            )
            number = builder.plus(start, teams.index(builder, "thread_id", dimension))
            is_inside = builder.both(is_inside, builder.compare("lt", number, limit))
            if abs(constant_of(step) or 0) == 1 and first.type == I32:
                index = builder.plus(first, builder.times(number, loop.steps[axis]))
            else:
                index = builder.index_at(first, loop.steps[axis], builder.convert(number, I64))
            indices[loop.body.arguments[axis]] = index
        _add_launch(site, launch, grid, block)
    loop.body.replace_uses(indices)
    with builder.when(is_inside):
        builder.move(*loop.body.take_ops())
    loop.erase()
    return True


def _add_launch(site: Builder, launch: acc.Launch, grid: list[Value], block: list[Value]) -> None:
    grid, block = (
        [*sizes, *(site.constant(1) for _ in range(3 - len(sizes)))] for sizes in (grid, block)
    )
    site.add(gpu.Launch(launch.kernel, launch.arguments, grid, block, location=launch.location))


def _useful_gangs(threads: Threads, launch: acc.Launch, site: Builder) -> Value | None:
    """Enough to give each thread one iteration of the longest loop."""
    body = threads.function.body
    if any(threads.level_of(call.callee) == "gang" for call in body.all(fir.Call)):
        return None
    hoister, useful = teams.site_hoister(threads.function, launch, site), site.constant(1)
    lanes, workers = threads.function.block
    for loop in body.all(acc.Loop):
        if loop.gang and (loop.gang_dim or 1) == launch.automatic:
            if (counts := _trip_counts(loop, hoister)) is None:
                return None
            team = lanes * workers if loop.vector else workers if loop.worker else 1
            useful = site.maximum(
                useful, site.divide(site.plus(site.product(counts), team - 1), team)
            )
    return useful


def _stride(threads: Threads, launch: acc.Launch) -> None:
    site, (lanes, workers) = Builder.before(launch), threads.function.block
    reserves = [value for value in launch.arguments if isinstance(value, gpu.Reserve)]
    # The standard allows fewer gangs than are asked for, where the device has a limit (2.5.10).
    largest = threads.machine.largest_grid
    grid = [site.minimum(*pair) for pair in zip(launch.num_gangs, largest, strict=False)]
    if launch.automatic:
        useful = _useful_gangs(threads, launch, site)
        most = site.constant(_most_blocks(threads.machine, launch.automatic - 1))
        if reserves or useful is None:
            most = site.add(
                gpu.ResidentBlocks(launch.kernel, site.constant(lanes * workers), type=I64)
            )
        for reserve in reserves:
            affordable = site.divide(_MOST_RESERVED, site.maximum(reserve.bytes_per_gang, 1))
            most = site.minimum(most, site.maximum(affordable, 1))
        ones = [site.constant(1) for _ in range(launch.automatic - 1)]
        grid = [*ones, site.minimum(useful, most) if useful else most]
    gangs = site.maximum(site.product(grid), 0)
    replacements: dict[Value, Value] = {}
    for reserve in reserves:
        size = site.times(gangs, reserve.bytes_per_gang)
        replacements[reserve] = site.add(fir.RuntimeCall("temporary", [size], type=BYTES))
    _add_launch(site, launch, grid, [site.constant(lanes), site.constant(workers)])
    counts = [op for reserve in reserves for op in reserve.users() if isinstance(op, gpu.GangCount)]
    enclosing_function(launch).body.replace_uses(replacements | dict.fromkeys(counts, gangs))
    for op in [*counts, *reserves]:
        op.erase()
