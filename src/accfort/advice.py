"""What the compiler's messages tell the user to write, in each directive language.

A new language is a member of `Language`, a row here, and a row of runtime/core/advice.c.
"""

from __future__ import annotations

from typing import NamedTuple

from accfort.diagnostics import Language, Location

_OPERATORS = {"add": "+", "mul": "*", "land": ".and.", "lor": ".or.", "neqv": ".neqv."}


class Advice(NamedTuple):
    loop_directive: str
    collapse_clause: str
    reduction_keyword: str
    allow_imperfect_nest: str  # follows other advice
    remove_dependence: str
    run_in_order: str
    privatize_pointer: str
    avoid_finalization: str
    bound_array: str  # {0} is its name, and {1} the subscripts before its last
    give_device_version: str  # {0} is the procedure's name

    def reduction(self, operator: str, name: str) -> str:
        return f"{self.reduction_keyword}({_OPERATORS.get(operator, operator)}:{name})"


ADVICE = {
    Language.OPENACC: Advice(
        loop_directive="a 'loop' directive",
        collapse_clause="this 'collapse'",
        reduction_keyword="reduction",
        allow_imperfect_nest=", or use collapse(force:)",
        remove_dependence="name it in a private or reduction clause, use 'atomic', "
        "or mark the loop 'seq'",
        run_in_order="mark the loop 'seq'",
        privatize_pointer="make the pointer private",
        avoid_finalization="declare it in host code and make it private",
        bound_array="name a section with an upper bound, such as '{0}({1}1:n)', "
        "in the clause for it",
        give_device_version="put '!$acc routine' in it, "
        "and '!$acc routine({0})' here if it is external",
    ),
    Language.CUDA_FORTRAN: Advice(
        loop_directive="'kernel do'",
        collapse_clause="this 'kernel do'",
        reduction_keyword="reduce",
        allow_imperfect_nest="",
        remove_dependence="use an atomic function, or launch the loop with <<<1, 1>>>",
        run_in_order="launch the loop with <<<1, 1>>>",
        privatize_pointer="assign the pointer in host code",
        avoid_finalization="use a type that has none",
        bound_array="declare '{0}' with its true bounds",
        give_device_version="give it attributes(device) or attributes(host, device)",
    ),
    Language.DO_CONCURRENT: Advice(
        loop_directive="'do concurrent'",
        collapse_clause="this 'do concurrent'",
        reduction_keyword="reduce",
        allow_imperfect_nest="",
        remove_dependence="name its variables in 'local', 'shared' or 'reduce'",
        run_in_order="write a plain 'do'",
        privatize_pointer="name the pointer in 'local'",
        avoid_finalization="use a type that has none",
        bound_array="declare '{0}' with its true bounds",
        give_device_version="define it in this file, "
        "or give it '!$acc routine' and compile its file with -acc",
    ),
}


def advice_at(directive: Location) -> Advice:
    return ADVICE[directive.language]
