"""The text holds all of the IR: at each stage, for every program that the tests run."""

import re
import shlex
from pathlib import Path

import pytest

from accfort.ir.parser import parse_module
from accfort.ir.printer import print_module
from accfort.passes import pipeline
from accfort.passes.context import PassContext

PROGRAMS = Path(__file__).parents[1] / "programs"


def programs():
    """The files 1_*, 2_*, ... of a folder are one program."""
    grouped = {}
    for path in sorted(PROGRAMS.rglob("*.[fF]*")):
        if path.suffix.lower() in (".f90", ".f"):
            grouped.setdefault(path.parent if path.name[0].isdigit() else path, []).append(path)
    for key, sources in grouped.items():
        text = "".join(source.read_text("latin-1") for source in sources)
        if "expect-compile-error" not in text and "program" in text.lower():
            flags = re.search(r"(?im)^[!c*]\s*flags:(.*)|\Z", text)[1] or ""
            yield pytest.param(sources, shlex.split(flags), id=str(key.relative_to(PROGRAMS)))


@pytest.mark.parametrize(("sources", "flags"), list(programs()))
def test_program(sources, flags, in_process):
    for source in sources:
        if source is not sources[-1]:
            in_process("accfort", *flags, "-fsyntax-only", source)  # for its module files
        text = in_process("accfort", *flags, "-emit=acc", source, "-o", "-").stdout
        module = parse_module(text)
        assert print_module(module) == text
        # `module` is never read back, so it keeps whatever the printer might leave out.
        reread = parse_module(text)
        for stage in ("mapped", "host", "llvm"):
            steps = [step for step in pipeline.PIPELINE if step.stage == stage]
            for each in (module, reread):
                context = PassContext(permissive="-fno-acc-permissive" not in flags)
                pipeline.run_passes(each, steps, context)
            text = print_module(module)
            assert print_module(reread) == text, stage
            reread = parse_module(text)
            assert print_module(reread) == text, stage


def test_odd_values():
    text = r"""!fir.type<m.node> = {next: !fir.box<!fir.ptr<!fir.type<m.node>>>, z: complex<f64>}
builtin.module loc("a \"b\".f90":1:1) {
  fir.global @"odd name", !fir.array<2x!fir.char<1,1>> data("00ff") constant
  func.func @f result(!fir.logical<1>) loc("other.h":2:3) {
  ^(%0: !fir.class<!fir.array<?x3x!fir.type<m.node>>, contiguous>, %1: !fir.char<1,?>):
    %2 = arith.constant nan : f32 loc(4:5)
    %3 = arith.constant -inf : f64
    %4 = arith.constant -0.0 : f64
    %5 = arith.constant 5e-324 : f64
    %cm9223372036854775808 = arith.constant -9223372036854775808 : i64
    %6 = fir.host_value "s == \"\u00e9\\\" // x" : i1
    fir.if %6 otherwise {
      fir.label done
    }
  }
}
"""
    assert print_module(parse_module(text)) == text
