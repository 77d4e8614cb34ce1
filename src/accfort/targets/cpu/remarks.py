"""Puts the vectorizer's remarks in the words of -Minfo."""

from __future__ import annotations

import re

from accfort.diagnostics import Location, Report
from accfort.ir.dialects import fir

_VECTORIZED = re.compile(r"vectorized loop \(vectorization width: (\d+)")
_NO_GAIN = "that would not be faster"
_NOT_TRIED = f"loop is not vectorized: {_NO_GAIN}"
_REASONS = {
    "unsafe dependent memory": "one iteration may use what another writes",
    "cannot identify array bounds": "its arrays may overlap",
    "could not be identified as reduction": "a value is carried from one iteration to the next",
    "safe to reorder floating-point": "that would reorder a sum; add a reduction clause, or -Ofast",
    "call instruction": "it calls a procedure that was not inlined",
    "library call": "a math function has no vector version",
    "early exit": "it can be left early",
    "number of loop iterations": "its trip count is not known at its start",
    "not beneficial": _NO_GAIN,
    "explicitly disabled": _NO_GAIN,
    "uncountable loop": "its trip count is not known at its start",
    "runtime pointer checks": "its arrays may overlap",
    "instruction cannot be vectorized": "it has an operation with no vector form",
    "atomic": "it has an atomic access",
}


def describe(module: fir.Module, remarks: list[tuple[Location, str]], report: Report) -> None:
    """A reason is given at the instruction in the way, just before the verdict at the loop."""
    # LLVM's locations have no language.
    loops = {loop.location[:3] for loop in module.body.all(fir.DoLoop) if loop.reported}
    verdicts: dict[Location, str] = {}
    reason = None
    for location, text in remarks:
        if vectorized := _VECTORIZED.search(text):
            verdicts[location], reason = f"loop is vectorized, {vectorized[1]} wide", None
        elif text == "loop not vectorized" or text.startswith(
            ("interleaved loop", "the cost-model")
        ):
            why = reason or _NO_GAIN
            # A loop's copy for rare cases is not tried, so the usual one has the real reason.
            if verdicts.get(location, _NOT_TRIED) == _NOT_TRIED:
                verdicts[location] = f"loop is not vectorized: {why}"
            reason = None
        elif reason is None and text.startswith("loop not vectorized: "):
            known = (ours for theirs, ours in _REASONS.items() if theirs in text)
            reason = next(known, text.removeprefix("loop not vectorized: "))
    for location, verdict in verdicts.items():
        if location[:3] in loops:
            report.remark(location, verdict)
