"""nvfortran's liberties draw one warning each, and -fno-acc-permissive withdraws them."""

from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent.parent / "programs/kernels"
SUM = PROGRAMS / "sum_without_reduction_clause.f90"


@pytest.mark.parametrize(
    ("name", "count", "words"),
    [
        ("default_none_with_unnamed_scalars", 2, "default(none)"),
        ("return_inside_data", 1, "'return'"),
    ],
)
def test_a_liberty_is_a_warning_or_an_error(in_process, name, count, words):
    source = PROGRAMS / f"{name}.f90"
    said = in_process("accfort", "-emit=mapped", source).stderr
    warnings = [line for line in said.splitlines() if ": warning: " in line]
    assert [words in line and "other compilers" in line for line in warnings] == [True] * count
    strict = in_process("accfort", "-fno-acc-permissive", "-emit=mapped", source, check=False)
    assert strict.returncode == 1
    assert ": error: " in strict.stderr


def test_a_sum_with_no_clause_draws_one_warning(in_process):
    for flags, words in (([], "other compilers may lose"), (["-fno-acc-permissive"], "is lost")):
        said = in_process("accfort", *flags, "-emit=mapped", SUM).stderr
        assert said.count("warning:") == 1
        assert words in said
        assert "add reduction(+:s)" in said


def test_the_checker_names_a_sum_with_no_clause(accfort, run, tmp_path):
    accfort("-fsanitize=acc", SUM)
    result = run(tmp_path / "a.out", check=False)
    findings = [line for line in result.stderr.splitlines() if line.endswith("[race]")]
    assert len(findings) == 1
    assert f"{SUM.name}:8:" in findings[0]
    assert "'s'" in findings[0]
    assert result.stdout == "ok\n"
