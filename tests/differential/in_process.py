"""Runs the compiler up to LLVM's text, with no process started."""

import sys

from accfort.abi.conventions import Conventions
from accfort.diagnostics import CompileError, Report
from accfort.driver.compiler import emit
from accfort.driver.job import Job
from accfort.fortran.source.dialect import Dialect
from accfort.targets.settings import CodeSettings


def refusal(text, *, fixed_form=False):
    """The error, or None if the source compiles. Any other exception is the compiler's fault."""
    job = Job("test.f90", text, Dialect(fixed_form), Conventions(), CodeSettings(level=0))
    limit = sys.getrecursionlimit()
    try:
        for stage in ("host", "llvm"):
            emit(job, stage, Report())
    except CompileError as error:
        return error
    finally:
        sys.setrecursionlimit(limit)  # the compiler raises it for a stack that other tests lack
    return None
