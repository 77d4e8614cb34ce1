"""Where LLVM's own choices for a loop are slow on the processor at hand."""

from __future__ import annotations

from accfort.ir.analysis import lanes, loops
from accfort.ir.core import Op
from accfort.ir.dialects import arith, fir
from accfort.ir.types import Float
from accfort.machine.description import Cpu
from accfort.targets.cpu import vector_math
from accfort.targets.settings import CodeSettings

_OPS_PER_COMPONENT = 4
_LIGHT = ("math.fma", "arith.negf")
# The attribute groups of functions.
USUAL, WITHOUT_GATHERS, NARROW, WITH_GATHERS = "#0", "#1", "#2", "#3"


def attribute_groups(cpu: Cpu) -> list[str]:
    one_by_one = ("+prefer-no-gather", "+prefer-no-scatter")
    groups = {USUAL: _attributes(cpu)}
    if cpu.has_slow_gathers:
        groups[WITHOUT_GATHERS] = _attributes(cpu, *one_by_one)
        groups[NARROW] = _attributes(cpu, *one_by_one, width=256)
        groups[WITH_GATHERS] = _attributes(cpu, "+fast-gather")
    return [f"attributes {name} = {{ nounwind uwtable {text} }}" for name, text in groups.items()]


def _attributes(cpu: Cpu, *tuning: str, width: int | None = None) -> str:
    """Only kernels and routines have these, so that a CPU that lacks them can say so."""
    values = {
        "target-cpu": cpu.name,
        "target-features": ",".join((*cpu.features, *tuning)),
        "tune-cpu": cpu.tuned_for,
        "prefer-vector-width": cpu.requested_vector_bits or width,
    }
    return " ".join(f'"{name}"="{value}"' for name, value in values.items() if value)


def group_for(cpu: Cpu, kernel: fir.Function) -> str:
    """Even where gathers are slower than a load for each lane, only they can take a mask."""
    if not cpu.has_slow_gathers or kernel.body.all(fir.Call):
        return USUAL
    innermost = lanes.innermost_loops(kernel.body)
    scattered = [access for loop in innermost for access in lanes.scattered_accesses(loop)]
    if not scattered:
        return USUAL
    if any(access.is_masked for access in scattered):
        return WITH_GATHERS  # without AVX-512, LLVM would rather leave the whole loop scalar
    return NARROW if any(access.is_indirect for access in scattered) else WITHOUT_GATHERS


def loop_hints(settings: CodeSettings, loop: fir.DoLoop) -> list[str]:
    if loop.cold or not loop.lanes or any(map(loops.has_lasting_loop, loop.body.ops)):
        return []
    if _moves_records(loop):
        return ['!"llvm.loop.isvectorized", i32 1']
    is_row = any(isinstance(holder, fir.DoLoop | fir.Forever) for holder in loop.ancestors())
    if not is_row or loops.constant_trips(loop) is not None:
        return []
    if next(lanes.scattered_accesses(loop), None):
        return ['!"llvm.loop.interleave.count", i32 1']  # such rows are seldom long
    # A row may be short, and one masked vector is then much faster than its scalar iterations.
    if settings.cpu.has_cheap_masks and not any(
        _hinders_masks(op, settings) for op in loop.body.walk()
    ):
        return ['!"llvm.loop.vectorize.predicate.enable", i1 true']
    return []


def _moves_records(loop: fir.DoLoop) -> bool:
    """Taking records apart and back together costs more than a little arithmetic on each saves."""
    ops = loop.body.walk()
    addresses = (op.address for op in ops if isinstance(op, fir.Store))
    stored = [
        address
        for address in addresses
        if isinstance(address, fir.Coordinate) and isinstance(address.record, fir.ArrayCoor)
    ]
    steps = [
        op for op in ops if isinstance(op, arith.Binary | arith.Math) and isinstance(op.type, Float)
    ]
    is_light = all(
        op.mnemonic != "arith.divf" if isinstance(op, arith.Binary) else op.mnemonic in _LIGHT
        for op in steps
    )
    return bool(stored) and is_light and len(steps) <= _OPS_PER_COMPONENT * len(stored)


def _hinders_masks(op: Op, settings: CodeSettings) -> bool:
    is_library = isinstance(op, arith.Math) and not vector_math.has_vector_form(op, settings)
    is_division = isinstance(op, arith.Binary) and op.mnemonic in ("arith.divsi", "arith.remsi")
    return is_library or is_division or isinstance(op, fir.Call) or getattr(op, "reassoc", False)
