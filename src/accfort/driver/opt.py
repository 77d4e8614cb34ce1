"""`accfort-opt`: runs passes on IR text."""

from __future__ import annotations

import argparse
import os
import sys

from accfort.diagnostics import CompileError, Location
from accfort.driver.compiler import with_room
from accfort.ir.dialects import fir
from accfort.ir.parser import parse_module
from accfort.ir.printer import print_module
from accfort.ir.verifier import verify
from accfort.passes import pipeline
from accfort.passes.context import PassContext


def _run_pass(name: str, module: fir.Module, context: PassContext, file: Location) -> None:
    """A pass relies on the work of those before it, which no verifier can vouch for."""
    try:
        pipeline.PASSES[name].run(module, context)
    except (AssertionError, AttributeError, LookupError, StopIteration, ValueError) as error:
        if os.environ.get("ACCFORT_TRACEBACK") == "1":
            sys.excepthook(type(error), error, error.__traceback__)
        raise CompileError(
            file,
            f"the pass '{name}' cannot handle this IR ({type(error).__name__}); "
            "first run the passes that --help lists before it",
        ) from None
    verify(module)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="accfort-opt",
        description="Runs passes on the IR that 'accfort -emit=acc' writes, and prints the result.",
        epilog=f"The passes, in the order of the pipeline: {', '.join(pipeline.PASSES)}.",
    )
    parser.add_argument("file", help="'-' is standard input")
    parser.add_argument("--passes", default="", metavar="A,B", help="the passes to run, in order")
    parser.add_argument("-Minfo", action="store_true", help="print the passes' remarks")
    options = parser.parse_args(arguments)
    names = [name for name in options.passes.split(",") if name]
    if unknown := [name for name in names if name not in pipeline.PASSES]:
        parser.error(f"there is no pass '{unknown[0]}'; --help lists them")
    context = PassContext()

    def run() -> str:
        with open(0 if options.file == "-" else options.file, encoding="latin-1") as file:
            module = parse_module(file.read(), options.file)
        verify(module)
        for name in names:
            _run_pass(name, module, context, Location(options.file, 1))
        return print_module(module)

    try:
        sys.stdout.write(with_room(run, options.file))
    except OSError as error:
        print(f"accfort-opt: error: {options.file}: {error.strerror}", file=sys.stderr)
        return 1
    except CompileError as error:
        print(error.render(), file=sys.stderr)
        return 1
    for warning in context.report.warnings:
        print(warning.render(), file=sys.stderr)
    for remark in context.report.remarks if options.Minfo else ():
        print(remark.render(quote=False), file=sys.stderr)
    return 0
