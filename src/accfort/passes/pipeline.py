"""The passes, their order, and the reasons for it. No other file knows the order.

The stages take a module to two forms. Each form goes through `mapped` and `host` by itself, since
`device_type` may give it its own clauses:

    acc ─▶ forked ─┬─▶ mapped ─▶ host ─▶ llvm           the CPU form
                   └─▶ mapped ─▶ host ─▶ gpu ─▶ simt    the GPU form

A file with no GPU form skips `forked`. A new pass is a row of PIPELINE, and a row of ORDER for each
pass whose work it needs or would spoil.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from accfort.diagnostics import Report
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
    pin_operands,
    privatize,
    recipes,
    repointed,
    routine_effects,
    schedule,
)
from accfort.passes.context import GPU_DEVICE_TYPES, PassContext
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
    stage: str  # `-emit=` shows a module at the end of a stage
    role: Role = Role.REQUIRED


PIPELINE = (
    Pass("dead-code", dead_code.run, "acc"),
    Pass("acc-pin-operands", pin_operands.run, "forked"),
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


class Before(NamedTuple):
    """Of a pass that runs several times, one run must be so placed."""

    first: str
    second: str
    reason: str


ORDER = (
    # The meaning of the program
    Before("dead-code", "acc-implicit-data",
           "a variable that only dead code names is to get no clause"),
    Before("acc-pin-operands", "acc-device-type",
           "the host also supplies what only another device's clauses use"),
    Before("acc-device-type", "acc-check-levels", "device_type may give a loop its levels"),
    Before("acc-device-type", "acc-schedule", "device_type may give a loop its mode and levels"),
    Before("acc-check-levels", "acc-schedule",
           "it checks the user's levels, before any are chosen"),
    Before("acc-routine-effects", "cuf-kernel-loops",
           "a call's effects show which scalars a loop assigns"),
    Before("acc-routine-effects", "acc-concurrent-loops",
           "a call's effects show whether iterations can meet"),
    Before("acc-routine-effects", "acc-implicit-private",
           "a scalar that a callee defines may be private"),
    Before("cuf-warp-steps", "cuf-shared-arguments",
           "a routine that gains a wait must lose noalias"),
    Before("cuf-kernel-loops", "acc-implicit-private",
           "CUDA Fortran's rules for scalars come before OpenACC's"),
    Before("acc-concurrent-loops", "acc-implicit-private",
           "only an independent loop gets private scalars"),
    Before("acc-concurrent-loops", "acc-schedule",
           "the scheduler does not know the mode `unordered`"),
    Before("acc-implicit-private", "acc-implicit-data",
           "a variable that is only used privately needs no data"),
    Before("acc-implicit-data", "acc-schedule",
           "a scalar's clause decides whether iterations share it"),
    Before("acc-implicit-data", "acc-overruns",
           "implied clauses also copy only the declared elements"),
    Before("acc-schedule", "acc-recipes", "the clauses that the scheduler adds need recipes too"),
    Before("acc-schedule", "acc-privatize",
           "a loop's levels say how many private copies there are"),
    Before("acc-overruns", "acc-map-info", "it looks for entry ops, which become maps"),
    Before("acc-privatize", "acc-map-info", "private storage and initial values get maps too"),
    Before("acc-map-info", "acc-repointed", "it finds pointers among a construct's maps"),
    Before("acc-map-info", "acc-outline", "a site hands maps to the runtime"),
    Before("acc-repointed", "acc-outline", "it adds maps to constructs, which become launches"),
    Before("cuf-data-sites", "cpu-sanitize",
           "the checker learns the names of CUDA data in those sites"),
    Before("cpu-sanitize", "acc-outline",
           "outlining reads scalars early, which would hide the accesses"),
    # The CPU form
    Before("acc-outline", "cuf-cpu-form", "it drops sites and kernels"),
    Before("cpu-tile", "cpu-merge-nests", "a loop with a tile clause is not merged"),
    Before("dead-stores", "cpu-merge-nests",
           "the store to a loop's index keeps a nest from being tight"),
    Before("cpu-fuse-loops", "cpu-fork-loops", "loops in different kernels cannot be joined"),
    Before("cpu-fork-loops", "cpu-materialize",
           "a reduction is built for the gangs of its kernel's launch"),
    Before("cpu-merge-nests", "cpu-materialize",
           "it moves clauses, which become code between the loops"),
    Before("acc-recipes", "cpu-materialize", "copies are built from the recipes"),
    Before("cpu-materialize", "cpu-simplify",
           "it unrolls only in loops that have the flag `lanes`"),
    Before("cpu-fork-loops", "cpu-estimate-work", "each forked loop is a launch to estimate"),
    Before("cpu-fewer-gangs", "cpu-estimate-work",
           "only a launch with an automatic number of gangs is estimated"),
    Before("cpu-materialize", "cpu-order-loops",
           "the flag `lanes` says that a nest may go in any order"),
    Before("cpu-merge-nests", "cpu-order-loops", "it orders the indices of one collapsed loop"),
    Before("cpu-simplify", "cpu-order-loops", "a section hides which subscript an index is in"),
    Before("cpu-materialize", "cpu-map-to-threads", "a plain loop has no clauses"),
    Before("cpu-fewer-gangs", "cpu-map-to-threads",
           "a fixed number of gangs needs a loop over them"),
    Before("cpu-estimate-work", "cpu-map-to-threads",
           "it needs a loop's whole trip count, not one thread's"),
    Before("cpu-order-loops", "cpu-map-to-threads",
           "it works on acc.loop, which becomes plain loops"),
    Before("cpu-estimate-work", "cpu-privatize-atomics",
           "the launch's work decides whether copies pay"),
    Before("cpu-map-to-threads", "cpu-privatize-atomics",
           "a thread's copy serves all of its gangs"),
    Before("cpu-map-to-threads", "cpu-share-bodies",
           "other files inline a body that has only plain loops"),
    Before("cpu-rounding", "cpu-share-bodies",
           "a body must round alike where it is inlined and where it is called"),
    Before("cpu-rounding", "cpu-outer-vectorize", "all copies of an expression must round alike"),
    Before("cpu-rounding", "cpu-peel-edges", "all copies of an expression must round alike"),
    Before("cpu-rounding", "cpu-unit-stride", "all copies of an expression must round alike"),
    Before("cpu-share-bodies", "cpu-outer-vectorize",
           "other files get a body before it is tuned for this one"),
    Before("cpu-map-to-threads", "cpu-outer-vectorize", "it works on plain loops"),
    Before("cpu-outer-vectorize", "cpu-hoist-loads",
           "the loops over lanes are the new innermost loops"),
    Before("cpu-outer-vectorize", "cpu-upwind-loads",
           "the loops over lanes are the new innermost loops"),
    Before("cpu-outer-vectorize", "cpu-peel-edges",
           "the loops over lanes are the new innermost loops"),
    Before("cpu-hoist-loads", "cpu-unit-stride",
           "a component's stride is tested on a descriptor outside the loop"),
    Before("cpu-estimate-work", "cpu-streaming",
           "it marks the kernels whose data may exceed the cache"),
    Before("cpu-unit-stride", "cpu-streaming", "only a row with unit stride is streamed"),
    Before("cpu-outer-vectorize", "cpu-settle-sums",
           "a sum that gets a lane to itself keeps its order"),
    Before("cpu-simplify", "cpu-settle-sums", "a sum that is unrolled keeps its order"),
    # The GPU form
    Before("acc-outline", "gpu-last-values", "it may change a launch's number of gangs"),
    Before("dead-stores", "gpu-merge-nests",
           "the store to a loop's index keeps a nest from being tight"),
    Before("gpu-merge-nests", "gpu-schedule", "it picks the innermost index of a whole nest"),
    Before("gpu-last-values", "acc-tile", "it numbers the iterations in their written order"),
    Before("gpu-last-values", "gpu-schedule", "it numbers the iterations in their written order"),
    Before("gpu-last-values", "gpu-materialize",
           "a last value becomes a reduction, which must be built"),
    Before("acc-tile", "gpu-schedule", "it adjusts the levels of the loops within a tile"),
    Before("gpu-schedule", "gpu-block-shapes", "a block's shape follows from its loops' levels"),
    Before("gpu-split-kernels", "gpu-block-shapes", "each launch gets a shape of its own"),
    Before("gpu-block-shapes", "gpu-cache", "the block's shape says which threads share a copy"),
    Before("gpu-cache", "gpu-barriers", "all lanes fill the copy before any reads it"),
    Before("gpu-schedule", "gpu-materialize",
           "the reductions that loops inherit must be built too"),
    Before("gpu-block-shapes", "gpu-materialize", "a reduction is combined over the block's shape"),
    Before("acc-recipes", "gpu-materialize", "copies are built from the recipes"),
    Before("gpu-materialize", "dead-stores",
           "private copies become variables, some of which nothing reads"),
    Before("gpu-materialize", "gpu-single-modes",
           "it decides which variables, copies included, a team shares"),
    Before("gpu-single-modes", "gpu-barriers", "all threads of a team must reach each barrier"),
    Before("gpu-single-modes", "gpu-storage", "it marks the variables that a team shares"),
    Before("gpu-barriers", "gpu-storage",
           "variables are known to be apart, and offsets into shared memory are not"),
    Before("gpu-barriers", "gpu-launches",
           "a kernel with a barrier cannot have a thread for each iteration"),
    Before("gpu-storage", "gpu-launches", "memory for each gang limits the number of gangs"),
    Before("gpu-cache", "gpu-neighbours", "it looks for subscripts, which become offsets"),
    Before("gpu-launches", "gpu-map-loops",
           "a grid is sized from acc.loop, which becomes plain loops"),
    Before("gpu-launches", "gpu-gather", "it drops the arguments of gpu.launch"),
    Before("gpu-gather", "cuf-device-globals",
           "it copies the globals that the gpu.module's code uses"),
    # simt
    Before("gpu-gather", "simt-polling", "it works on the gpu.module"),
    Before("simt-polling", "simt-sanitize", "threads take turns at a poll"),
    Before("simt-polling", "simt-thread-loops", "threads that poll cannot run one after another"),
    Before("simt-rounding", "simt-thread-loops", "all copies of an expression must round alike"),
    Before("simt-thread-loops", "simt-thread-lanes", "it vectorizes the loops over threads"),
    Before("simt-thread-lanes", "simt-settle-sums",
           "a sum that gets a lane to itself keeps its order"),
)  # fmt: skip

_STAGE_BEFORE = {"mapped": "acc", "host": "mapped", "llvm": "host", "gpu": "host", "simt": "gpu"}


def of_stage(stage: str) -> tuple[Pass, ...]:
    return tuple(step for step in PIPELINE if step.stage == stage)


def up_to(stage: str) -> tuple[Pass, ...]:
    """The passes from lowering to the end of a stage, apart from those of the fork."""
    return (up_to(_STAGE_BEFORE[stage]) if stage in _STAGE_BEFORE else ()) + of_stage(stage)


def run_passes(module: fir.Module, steps: Iterable[Pass], context: PassContext) -> None:
    """The IR is verified at the end, or with ACCFORT_VERIFY_PASSES=1, after each pass."""
    verifies_each = os.environ.get("ACCFORT_VERIFY_PASSES") == "1"
    for step in steps:
        if step.name in context.skipped or (context.sanitize and step.role is Role.MOVES):
            continue
        step.run(module, context)
        if verifies_each:
            verify(module, after=step.name)
    if not verifies_each:
        verify(module)


class _Form:
    def __init__(self, module: fir.Module, done: tuple[Pass, ...] = ()) -> None:
        self.module, self.done = module, done

    def advance(self, stage: str, context: PassContext) -> fir.Module:
        steps = up_to(stage)
        assert steps[: len(self.done)] == self.done, f"this form is past '{stage}'"
        if steps != self.done:
            run_passes(self.module, steps[len(self.done) :], context)
            self.done = steps
        return self.module


class PassManager:
    """Gives the forms of one lowered module. Asking for a later stage changes a form in place."""

    def __init__(self, module: fir.Module, context: PassContext, *, has_gpu_form: bool) -> None:
        self._context, self._has_gpu_form = context, has_gpu_form
        self._cpu = _Form(module)
        self._gpu: _Form | None = None

    def cpu_form(self, stage: str = "llvm") -> fir.Module:
        # A module that stops short of its sites is only printed, and needs no second form.
        if self._has_gpu_form and PASSES["acc-outline"] in up_to(stage):
            self._fork()
        return self._cpu.advance(stage, self._context)

    def gpu_form(self, stage: str = "gpu") -> fir.Module:
        form, context = self._fork(), replace(self._context, device_types=GPU_DEVICE_TYPES)
        if len(form.done) < len(up_to("host")):  # these passes report on the CPU form alone
            form.advance("host", replace(context, report=Report()))
        return form.advance(stage, context)

    def _fork(self) -> _Form:
        if self._gpu is None:
            module = self._cpu.advance("acc", self._context)
            run_passes(module, of_stage("forked"), self._context)
            self._gpu = _Form(module.clone({}), self._cpu.done)
        return self._gpu
