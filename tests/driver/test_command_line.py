"""Options, questions and bad command lines."""

import os
from pathlib import Path

import pytest

from accfort import __version__
from accfort.driver import settings
from accfort.driver.command import manual
from accfort.driver.command.options import SECTIONS
from accfort.driver.command.request import parse

HELLO = "print '(a)', 'hello'\nend\n"
GFORTRAN = os.environ.get("ACCFORT_FC") or "gfortran"


def test_version_names_both_compilers(accfort):
    assert accfort("--version").stdout.startswith(f"accfort {__version__}, with GNU Fortran")
    assert "gcc version" in accfort("-v").stderr


@pytest.mark.parametrize("question", ["-dumpversion", "-dumpmachine", "-print-file-name=libm.so"])
def test_questions_get_gfortrans_answer(accfort, run, question):
    assert accfort(question).stdout == run(GFORTRAN, question).stdout


def test_help_lists_every_option(accfort):
    listed = accfort("--help").stdout
    for options in SECTIONS.values():
        for option in options:
            assert f"\n  {option.name}" in listed


def test_the_manual_holds_the_table():
    page = (Path(__file__).parents[2] / "docs/options.md").read_text()
    assert manual.markdown() in page, (
        "paste in the output of python -m accfort.driver.command.manual"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no input files"),
        (["missing.f90"], "missing.f90: No such file"),
        (["a.f90", "-o"], "'-o' needs a value"),
        (["a.f90", "-o", "a.f90"], "both an input and the output"),
        (["-c", "a.f90", "b.f90", "-o", "a.o"], "'-o' names one file"),
        (["-acc=fpga", "a.f90"], "'-acc=fpga' is unknown; choose from multicore, host"),
        (["-Mupcase", "a.f90"], "'-Mupcase': an nvfortran option"),
        (["-mp=gpu", "a.f90"], "'-mp=gpu': only host OpenMP"),
        (["-fsanitize=address,acc", "a.f90"], "'-fsanitize=acc'"),
        (["-cudalib=cublas", "k.cuf"], "'-cudalib=cublas': NVIDIA's libraries"),
        (["-fno-such-option", "a.f90"], "-fno-such-option"),
        (["@loop"], "does 'loop' name itself?"),
        (["-c", "a.f90", "-o", "nowhere/a.o"], "nowhere/a.o"),
    ],
)
def test_bad_command_lines(accfort, write, tmp_path, arguments, message):
    files = {write(name, HELLO) for name in ("a.f90", "b.f90", "k.cuf")} | {write("loop", "@loop")}
    result = accfort(*arguments, check=False)
    assert result.returncode == 1
    assert message in result.stderr
    assert set(tmp_path.iterdir()) == files
    assert (tmp_path / "a.f90").read_text() == HELLO


def test_nvfortran_options_are_translated(build_and_run, tmp_path):
    (tmp_path / "mods").mkdir()
    source = "module m\nend\n#ifdef N\nprint '(3i3)', kind(1.), kind(1d0), kind(N)\n#endif\nend\n"
    flags = ["-acc", "-fast", "-r8", "-i8", "-Mpreprocess", "-DN=1", "-module", "mods", "-Minfo"]
    assert build_and_run(source, *flags).split() == ["8", "8", "8"]
    assert (tmp_path / "mods/m.mod").exists()


def test_response_files(accfort, run, write, tmp_path):
    write("my sources/a.F90", "print '(a)', TEXT\nend\n")
    write("inner", "-o my\\ program")
    write("outer", "'my sources/a.F90'\n\"-DTEXT='a b'\" @inner\n")
    accfort("@outer")
    assert run(tmp_path / "my program").stdout == "a b\n"


def test_a_command_too_long_for_the_kernel(accfort, run, write, tmp_path):
    write("a b.f90", HELLO)
    write("many", "-Wl,-O1 " * 20_000)
    accfort("@many", "a b.f90")
    assert run(tmp_path / "a.out").stdout == "hello\n"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {"level": 2, "fast_math": False, "debug_lines": False}),
        ("-O", {"level": 1}),
        ("-O3 -O0", {"level": 0}),
        ("-Ofast", {"level": 3, "fast_math": True, "protect_parentheses": False}),
        ("-Ofast -O2", {"level": 2, "fast_math": False, "protect_parentheses": True}),
        ("-fno-fast-math -Ofast", {"fast_math": False}),
        ("-ffast-math", {"fast_math": True, "protect_parentheses": True}),
        ("-ffp-contract=off -fwrapv", {"contract": False, "wrap_integers": True}),
        ("-g -gz", {"debug_lines": True}),
        ("-ggdb3 -g0", {"debug_lines": False}),
    ],
)
def test_code_settings(flags, expected):
    code = settings.code_settings(parse(flags.split()), "x86_64", frozenset())
    assert {name: getattr(code, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-fcheck=pointer", False),
        ("-fcheck=do,bounds -fcheck=mem", True),
        ("-fcheck=all", True),
        ("-fcheck=all,no-bounds", False),
        ("-Mbounds", True),
    ],
)
def test_bounds_checks(flags, expected):
    assert settings.checks_bounds(parse(flags.split())) == expected


def test_conventions():
    conventions = settings.conventions(parse(["-fno-underscoring", "-fpack-derived"]))
    assert (conventions.underscoring, conventions.pack_derived) == (False, True)
    assert (conventions.second_underscore, conventions.align_commons) == (False, True)
