"""Messages advise in the language of the directive at hand."""

import re
from pathlib import Path

import pytest

from accfort.advice import ADVICE
from accfort.diagnostics import Language
from accfort.ir.parser import parse_module
from accfort.ir.printer import print_module

OPENACC_WORDS = re.compile(r"\$acc|'seq'|\bprivate|collapse|clause|'loop'")
LOOPS = {
    "openacc": ("a.f90", "", "!$acc parallel loop\ndo i = 1, n"),
    "cuda_fortran": ("a.cuf", ", device", "!$cuf kernel do <<<*, *>>>\ndo i = 1, n"),
    "do_concurrent": ("a.f90", "", "do concurrent (i = 1:n)"),
}


@pytest.fixture
def compiled(in_process):
    def compiled(language, body, *flags, loop=None):
        name, attribute, usual = LOOPS[language]
        head = f"subroutine p(a, n, s)\nreal{attribute} :: a(n)\n"
        Path(name).write_text(f"{head}{loop or usual}\n{body}\nend do\nend\n")
        command = ("accfort", "-stdpar=multicore", "-emit=mapped", *flags, name, "-o", "-")
        return in_process(*command, check=False)

    return compiled


def advice_in(messages):
    """Without the quoted source lines."""
    return "\n".join(re.findall(r"(?:error|warning|note): .*", messages))


def test_every_language_has_a_row():
    assert {*ADVICE} == {*Language} == {Language[name.upper()] for name in LOOPS}


@pytest.mark.parametrize("language", LOOPS)
def test_ops_know_their_language(language, compiled):
    text = compiled(language, "a(i) = s").stdout
    module = parse_module(text)
    assert print_module(module) == text
    kinds = ("acc.parallel", "acc.kernels", "cuf.kernel", "acc.loop", "acc.map_info")
    ops = [op for op in module.body.walk() if op.op_name in kinds]
    assert len(ops) >= 3
    assert {op.location.language for op in ops} == {Language[language.upper()]}


@pytest.mark.parametrize(
    ("language", "body", "loop", "expected"),
    [
        ("openacc", "if (a(i) > 0) exit", None, "no order; mark the loop 'seq'"),
        ("cuda_fortran", "if (a(i) > 0) exit", None, "no order; launch the loop with <<<1, 1>>>"),
        ("openacc", "s = s + a(i)", "!$acc kernels loop\ndo i = 1, n", "implicit reduction(+:s)"),
        ("do_concurrent", "s = s + a(i)", None, "implicit reduce(+:s)"),
        ("do_concurrent", "s = s * a(i) + 1", None, "in 'local', 'shared' or 'reduce'"),
        ("cuda_fortran", "s = 1", "!$cuf kernel do\ndo while (s > 1)", "'kernel do' needs a do"),
        ("cuda_fortran", "s = 1", "!$cuf kernel do &\ndo i = 1, n", "the next line with '!$cuf'"),
        (
            "cuda_fortran",
            "a(i) = 0\ndo j = 1, n\nend do",
            "!$cuf kernel do(2) <<<*, *>>>\ndo i = 1, n",
            "this 'kernel do' needs 2 tightly nested do loops",
        ),
        ("openacc", "call other(a(i))", None, "put '!$acc routine' in it"),
    ],
)
def test_the_compilers_advice(language, body, loop, expected, compiled):
    said = advice_in(compiled(language, body, "-Minfo", loop=loop).stderr)
    assert expected in said
    assert language == "openacc" or not OPENACC_WORDS.search(said)


def test_do_concurrent_is_told_that_routine_needs_openacc(compiled):
    said = compiled("do_concurrent", "a(i) = other(i)", "-noacc").stderr
    assert "no device version; define it in this file, or give it '!$acc routine' and" in said
