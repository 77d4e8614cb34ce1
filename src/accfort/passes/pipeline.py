"""The passes, in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import NamedTuple

from accfort.ir.dialects import fir
from accfort.ir.verifier import verify
from accfort.passes.acc import (
    check_levels,
    concurrent_loops,
    device_type,
    implicit_data,
    implicit_private,
    map_info,
    outline,
    overruns,
    pin_facts,
    privatize,
    recipes,
    repointed,
    routine_effects,
    schedule,
)
from accfort.passes.context import PassContext
from accfort.passes.cpu import (
    estimate_work,
    fewer_gangs,
    fork_loops,
    map_to_threads,
    materialize,
    privatize_atomics,
    shared_bodies,
    streaming,
)
from accfort.passes.cpu.vectorize import outer_vectorize
from accfort.passes.cuda import cpu_form, data_sites, kernel_loops, shared_arguments, warp_steps
from accfort.passes.gpu import (
    barriers,
    block_shapes,
    cache,
    device_globals,
    gather,
    last_values,
    launches,
    map_loops,
    neighbours,
    single_modes,
    split_kernels,
    storage,
)
from accfort.passes.gpu import materialize as gpu_materialize
from accfort.passes.gpu import schedule as gpu_schedule
from accfort.passes.loops import (
    fuse_loops,
    hoist_loads,
    merge_nests,
    order_loops,
    peel_edges,
    tile,
    unit_stride,
    upwind_loads,
)
from accfort.passes.sanitize import instrument
from accfort.passes.scalar import dead_code, dead_stores, rounding, simplify
from accfort.passes.simt import polling, thread_lanes, thread_loops


class Role(Enum):
    REQUIRED = auto()
    TUNES = auto()  # the program is right without it
    # Tunes by moving, merging or dropping accesses, which -fsanitize=acc must see as written.
    MOVES = auto()


class Pass(NamedTuple):
    name: str
    run: Callable[[fir.Module, PassContext], None]
    stage: str  # the first `-emit=` stage that shows its work; `llvm` and `gpu` are two branches
    role: Role = Role.REQUIRED


PIPELINE = (
    Pass("dead-code", dead_code.run, "acc"),
    Pass("acc-pin-facts", pin_facts.run, "forked"),
    Pass("acc-device-type", device_type.run, "mapped"),
    Pass("acc-check-levels", check_levels.run, "mapped"),
    Pass("acc-routine-effects", routine_effects.run, "mapped"),
    Pass("cuf-warp-steps", warp_steps.run, "mapped"),
    Pass("cuf-shared-arguments", shared_arguments.run, "mapped"),
    Pass("cuf-kernel-loops", kernel_loops.run, "mapped"),
    Pass("acc-concurrent-loops", concurrent_loops.run, "mapped"),
    Pass("acc-implicit-private", implicit_private.run, "mapped"),
    Pass("acc-implicit-data", implicit_data.run, "mapped"),
    Pass("acc-schedule", schedule.run, "mapped"),
    Pass("acc-overruns", overruns.run, "mapped"),
    Pass("acc-recipes", recipes.run, "mapped"),
    Pass("acc-privatize", privatize.run, "mapped"),
    Pass("acc-map-info", map_info.run, "mapped"),
    Pass("acc-repointed", repointed.run, "host"),
    Pass("cuf-data-sites", data_sites.run, "host"),
    Pass("cpu-sanitize", instrument.run_on_loops, "host"),
    Pass("acc-outline", outline.run, "host"),
    Pass("cuf-cpu-form", cpu_form.run, "llvm"),
    Pass("cpu-tile", tile.run_for_cpu, "llvm"),
    Pass("dead-stores", dead_stores.run, "llvm", Role.MOVES),
    Pass("cpu-fuse-loops", fuse_loops.run, "llvm", Role.MOVES),
    Pass("cpu-fork-loops", fork_loops.run, "llvm"),
    Pass("cpu-fewer-gangs", fewer_gangs.run, "llvm", Role.MOVES),
    Pass("cpu-merge-nests", merge_nests.run_for_cpu, "llvm", Role.MOVES),
    Pass("cpu-materialize", materialize.run, "llvm"),
    Pass("cpu-simplify", simplify.run, "llvm", Role.MOVES),
    Pass("cpu-estimate-work", estimate_work.run, "llvm", Role.TUNES),
    Pass("cpu-order-loops", order_loops.run, "llvm", Role.MOVES),
    Pass("cpu-map-to-threads", map_to_threads.run, "llvm"),
    Pass("cpu-privatize-atomics", privatize_atomics.run, "llvm", Role.MOVES),
    Pass("cpu-rounding", rounding.run, "llvm"),
    Pass("cpu-share-bodies", shared_bodies.run, "llvm", Role.MOVES),
    Pass("cpu-outer-vectorize", outer_vectorize.run, "llvm", Role.MOVES),
    Pass("cpu-hoist-loads", hoist_loads.run, "llvm", Role.MOVES),
    Pass("cpu-upwind-loads", upwind_loads.run, "llvm", Role.MOVES),
    Pass("cpu-peel-edges", peel_edges.run, "llvm", Role.MOVES),
    Pass("cpu-unit-stride", unit_stride.run, "llvm", Role.MOVES),
    Pass("cpu-streaming", streaming.run, "llvm", Role.MOVES),
    Pass("cpu-settle-sums", rounding.settle_sums, "llvm"),
    Pass("dead-code", dead_code.run, "llvm"),
    Pass("dead-stores", dead_stores.run, "gpu", Role.MOVES),
    Pass("gpu-merge-nests", merge_nests.run_for_gpu, "gpu", Role.TUNES),
    Pass("gpu-last-values", last_values.run, "gpu"),
    Pass("acc-tile", tile.run, "gpu"),
    Pass("gpu-schedule", gpu_schedule.run, "gpu"),
    Pass("gpu-split-kernels", split_kernels.run, "gpu"),
    Pass("gpu-block-shapes", block_shapes.run, "gpu"),
    Pass("gpu-cache", cache.run, "gpu", Role.MOVES),
    Pass("gpu-materialize", gpu_materialize.run, "gpu"),
    Pass("dead-stores", dead_stores.run, "gpu", Role.MOVES),
    Pass("gpu-single-modes", single_modes.run, "gpu"),
    Pass("gpu-barriers", barriers.run, "gpu"),
    Pass("gpu-storage", storage.run, "gpu"),
    Pass("gpu-launches", launches.run, "gpu"),
    Pass("gpu-neighbours", neighbours.run, "gpu", Role.MOVES),
    Pass("gpu-map-loops", map_loops.run, "gpu"),
    Pass("dead-code", dead_code.run, "gpu"),
    Pass("gpu-gather", gather.run, "gpu"),
    Pass("cuf-device-globals", device_globals.run, "gpu"),
    Pass("simt-rounding", rounding.run, "simt"),
    Pass("simt-polling", polling.run, "simt"),
    Pass("simt-sanitize", instrument.run_on_threads, "simt"),
    Pass("simt-thread-loops", thread_loops.run, "simt", Role.MOVES),
    Pass("simt-thread-lanes", thread_lanes.run, "simt", Role.TUNES),
    Pass("simt-settle-sums", rounding.settle_sums, "simt"),
)
PASSES = {step.name: step for step in PIPELINE}
TUNING = tuple(name for name, step in PASSES.items() if step.role is not Role.REQUIRED)

_BEFORE = {"mapped": "acc", "host": "mapped", "llvm": "host", "gpu": "host", "simt": "gpu"}


def of_stage(stage: str) -> tuple[Pass, ...]:
    return tuple(step for step in PIPELINE if step.stage == stage)


def up_to(stage: str) -> tuple[Pass, ...]:
    return (up_to(_BEFORE[stage]) if stage in _BEFORE else ()) + of_stage(stage)


def run_passes(
    module: fir.Module, steps: Iterable[Pass], context: PassContext, *, verify_each: bool = False
) -> None:
    for step in steps:
        if step.name in context.skipped or (context.sanitize and step.role is Role.MOVES):
            continue
        step.run(module, context)
        if verify_each:
            verify(module)
    verify(module)
