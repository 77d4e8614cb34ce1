"""Makes the iterations of an independent loop the vector lanes of the loops inside it.

    do i independent { A ; do k { B } ; C }

becomes, for each strip of some dozens of iterations,

    do lane { A } ; do k { do lane { B } } ; do lane { C }

where LLVM vectorizes each loop over lanes. This pass picks the loops, and `strips` rewrites them.

Legal if the loop has the flag `lanes`, which says that its iterations are independent and share no
private memory, and `lane_plan` finds no obstacle once its calls are inlined. A body that would
split into hundreds of loops is left as it is, since it would take too long to compile.
"""

from __future__ import annotations

from accfort.ir import types
from accfort.ir.analysis import loops
from accfort.ir.analysis.lanes import varying_values
from accfort.ir.builder import Builder
from accfort.ir.core import Region
from accfort.ir.dialects import fir
from accfort.ir.dialects.arith import constant_of
from accfort.passes.context import PassContext
from accfort.passes.cpu.vectorize import lane_plan
from accfort.passes.cpu.vectorize.lane_costs import Costs
from accfort.passes.cpu.vectorize.strips import Strips, TooManyPieces, shares_loads
from accfort.passes.rewriting.bodies import Bodies
from accfort.passes.rewriting.inlining import MOST_INLINED, Inliner, forward_stores
from accfort.passes.scalar import simplify

_MOST_INLINED_FLAT = 1_500  # ops, into a loop that has no other loop in it


def run(module: fir.Module, context: PassContext) -> None:
    inliner = Inliner(Bodies(module, context))
    for function in fir.functions(module, "kernel", "routine"):
        _search(function.body, inliner, context)


def _search(region: Region, inliner: Inliner, context: PassContext) -> None:
    for op in list(region.ops):
        if not (isinstance(op, fir.DoLoop) and op.lanes and _improve(op, inliner, context)):
            for inner in op.regions():
                _search(inner, inliner, context)


def _improve(loop: fir.DoLoop, inliner: Inliner, context: PassContext) -> bool:
    """Works on a copy, since inlining is worth its cost only if lanes come of it."""
    has_calls = bool(loop.body.all(fir.Call))
    if constant_of(loop.step) != 1 or not (
        has_calls or any(map(loops.has_lasting_loop, loop.body.ops)) or _gathers_one_element(loop)
    ):
        return False
    trial = loop.clone({})
    if not inliner.inline_all(trial.body, MOST_INLINED):
        return False
    forward_stores(trial.body)
    if has_calls:
        simplify.fold_sections(trial.body)
        simplify.unroll_short_loops(trial.body)
    is_flat = not any(map(loops.has_lasting_loop, trial.body.ops))
    if is_flat and len(trial.body.walk()) > _MOST_INLINED_FLAT:
        return False
    varying = varying_values(trial)
    costs = Costs(context.cpu, may_reorder_sums=context.fast_math)
    reason = lane_plan.obstacle(trial, varying)
    stays_flat = is_flat and bool(reason or not _gathers_one_element(trial))
    if not (is_flat or reason or costs.strips_pay(trial)):
        reason = "that would not be faster"
    if reason and not is_flat:
        _explain(loop, reason, context)
        return False
    if stays_flat:
        Builder.before(loop).move(trial)
    else:
        strips = Strips(trial, varying, context, is_strided=costs.has_strided_lanes(trial))
        draft = Builder(Region(), loop.location)
        try:
            strips.build(draft)
        except TooManyPieces:
            _explain(loop, "it has too many inner loops or branches", context)
            return False
        Builder.before(loop).move(*draft.region.take_ops())
        for outer in loop.ancestors():
            if isinstance(outer, fir.DoLoop):
                outer.independent = False  # its iterations all use the same memory for the lanes
        around = "" if is_flat else " around its inner loops"
        context.report.remark(
            loop.location, f"loop is vectorized{around}, in strips of {strips.width}"
        )
    loop.erase()
    return True


def _explain(loop: fir.DoLoop, reason: str, context: PassContext) -> None:
    if not any(inner.independent for inner in loop.body.all(fir.DoLoop)):
        context.report.remark(loop.location, f"loop is not vectorized: {reason}")


def _gathers_one_element(loop: fir.DoLoop) -> bool:
    """As in `if (is_wet(i)) x = dz(k)`. In strips, it is read once if any lane needs it."""
    branches = loop.body.all(fir.If)
    varying = varying_values(loop) if branches else set()
    return any(
        shares_loads(region.ops, varying)
        for branch in branches
        if branch.condition in varying and branch.type == types.VOID
        for region in branch.regions()
    )
