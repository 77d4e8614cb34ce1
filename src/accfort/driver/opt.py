"""`accfort-opt`: runs passes on IR text."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from accfort.diagnostics import CompileError, Location
from accfort.driver.compiler import with_room
from accfort.ir.dialects import fir
from accfort.ir.parser import parse_module
from accfort.ir.printer import print_module
from accfort.ir.verifier import verify
from accfort.passes import pipeline
from accfort.passes.context import GPU_DEVICE_TYPES, PassContext
from accfort.targets.settings import CodeSettings

_STARTS, _RESULTS = ("acc", "mapped", "host"), ("mapped", "host", "llvm", "gpu")


@contextmanager
def _trusting_the_ir(worker: str, file: Location) -> Iterator[None]:
    """Each step relies on the work of those before it, which no verifier can vouch for."""
    try:
        yield
    except (AssertionError, AttributeError, LookupError, StopIteration, ValueError) as error:
        if os.environ.get("ACCFORT_TRACEBACK") == "1":
            sys.excepthook(type(error), error, error.__traceback__)
        raise CompileError(
            file,
            f"{worker} cannot handle this IR ({type(error).__name__}); "
            "first run the passes that --help lists before it",
        ) from None


def _llvm_text(module: fir.Module, context: PassContext) -> str:
    from accfort.targets import object_text  # loads LLVM, which no pass needs

    return object_text.emit(object_text.Forms(module), context.layout, CodeSettings())


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="accfort-opt",
        description="Runs passes on the IR that 'accfort -emit=acc' writes, and prints the result.",
        epilog=f"The passes, in the order of the pipeline: {', '.join(pipeline.PASSES)}.",
    )
    parser.add_argument("file", help="'-' is standard input")
    parser.add_argument("--passes", default="", metavar="A,B", help="the passes to run, in order")
    parser.add_argument(
        "--emit",
        choices=_RESULTS,
        help="then run the rest of the pipeline up to this stage; 'llvm' is not yet optimized",
    )
    parser.add_argument(
        "--from",
        dest="start",
        choices=_STARTS,
        default="acc",
        help="for --emit: the stage that the IR has reached (default: acc)",
    )
    parser.add_argument("-Minfo", action="store_true", help="print the passes' remarks")
    options = parser.parse_args(arguments)
    names = [name for name in options.passes.split(",") if name]
    if unknown := [name for name in names if name not in pipeline.PASSES]:
        parser.error(f"there is no pass '{unknown[0]}'; --help lists them")
    if options.emit:
        done, wanted = pipeline.up_to(options.start), pipeline.up_to(options.emit)
        if len(wanted) < len(done):
            parser.error(f"the stage '{options.emit}' comes before '{options.start}'")
        # An edit by hand may have left ops unused, which lowering never does.
        names += ["dead-code", *(step.name for step in wanted[len(done) :])]
    context = PassContext(device_types=GPU_DEVICE_TYPES) if options.emit == "gpu" else PassContext()
    start = Location(options.file, 1)

    def run() -> str:
        with open(0 if options.file == "-" else options.file, encoding="latin-1") as file:
            module = parse_module(file.read(), options.file)
        verify(module)
        for name in names:
            with _trusting_the_ir(f"the pass '{name}'", start):
                pipeline.PASSES[name].run(module, context)
            verify(module)
        if options.emit != "llvm":
            return print_module(module)
        with _trusting_the_ir("the code generator", start):
            return _llvm_text(module, context)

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
