"""Programs built with -fsanitize=acc report what their comments say, and nothing else."""

import json
import re
import shutil
from pathlib import Path

import pytest

from accfort.driver.objects.sanitize import hooked_symbols

HERE = Path(__file__).parent
FINDING = re.compile(r"^\S+:(\d+):\d+: (?:error|warning): [^']*'([^']*)'.* \[([a-z-]+)\]$", re.M)
COMMENT = re.compile(r"  ! ([a-z-]+) ([\w%]+)$")


def commented(path):
    lines = enumerate(path.read_text().splitlines(), 1)
    return sorted((str(n), m[2], m[1]) for n, line in lines if (m := COMMENT.search(line)))


@pytest.fixture
def checked(accfort, run, tmp_path):
    def checked(path, *flags, env=None):
        accfort("-O2", "-fsanitize=acc", *flags, path, "-o", "main")
        return run(tmp_path / "main", env=env, check=False)

    return checked


@pytest.mark.parametrize("path", sorted(HERE.glob("cases/*")), ids=lambda path: path.name)
def test_case(checked, path):
    expected = re.search(r"expect-finding: (.*)", path.read_text())[1].split()
    result = checked(path)
    if expected == ["none"]:
        assert (result.returncode, result.stderr, result.stdout.split()[-1]) == (0, "", "ok")
        return
    kind, line, name = expected
    found = FINDING.findall(result.stderr)
    assert found.count((line, name, kind)) == 1, result.stderr
    assert {finding[2] for finding in found} == {kind}
    assert result.returncode == (kind != "redundant-transfer")


def test_a_run_goes_on_and_writes_sarif(checked, tmp_path):
    path = HERE / "mistakes.f90"
    result = checked(path, env={"ACCFORT_SARIF": "found.sarif"})
    assert sorted(FINDING.findall(result.stderr)) == commented(path)
    assert (result.returncode, result.stdout) == (1, "went on\n")
    assert "note: the first such element is 'a(3)'" in result.stderr

    results = json.loads((tmp_path / "found.sarif").read_text())["runs"][0]["results"]
    written = [
        (str(r["locations"][0]["physicalLocation"]["region"]["startLine"]), r["ruleId"])
        for r in results
    ]
    assert sorted(written) == [(line, kind) for line, _, kind in commented(path)]


def test_each_rank_of_a_slurm_step_writes_its_own_sarif(checked, write, tmp_path):
    env = {"ACCFORT_SARIF": "found.sarif", "SLURM_STEP_ID": "0", "SLURM_PROCID": "3"}
    checked(write("main.f90", "!$acc serial\n!$acc end serial\nend\n"), env=env)
    assert [path.name for path in tmp_path.glob("*.sarif")] == ["found.3.sarif"]


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("records.f90", "-O1"),
        ("gangs.f90", "-fopenmp"),
        ("library.f90", "-static-libgfortran"),
        ("managed.f90", "-gpu=managed"),
    ],
)
def test_findings_of_other_kinds_of_program(checked, name, flag):
    result = checked(HERE / name, flag)
    assert sorted(FINDING.findall(result.stderr)) == commented(HERE / name), result.stderr
    assert result.stdout == "went on\n"


def test_a_program_that_fails_on_a_busy_queue_is_told_why(checked, write):
    source = """use openacc
    !$acc serial async(1)
    !$acc end serial
    if (.not. acc_async_test(1)) stop 3
    end"""
    result = checked(write("busy.f90", source))
    assert FINDING.findall(result.stderr) == [("2", "acc_async_test", "missing-wait")]
    assert result.returncode == 3


def test_cuda_kernels(checked):
    path = HERE / "threads.cuf"
    result = checked(path)
    assert sorted(FINDING.findall(result.stderr)) == commented(path)
    assert result.stdout == " 2 1\n"


@pytest.mark.skipif(not shutil.which("mpif90"), reason="needs MPI")
def test_messages_are_reads_and_writes(run, accfort_path, tmp_path):
    path = HERE / "messages.f90"
    run("mpif90", "-fsanitize=acc", path, "-o", "main", env={"OMPI_FC": str(accfort_path)})
    result = run(tmp_path / "main", check=False)
    assert sorted(FINDING.findall(result.stderr)) == commented(path)


def test_a_file_without_directives_is_checked_and_the_link_needs_no_option(
    accfort, run, write, tmp_path
):
    reader = """subroutine show(a)
      real :: a(4), total
      total = 0
      !$omp parallel
      !$omp atomic
      total = total + 1
      !$omp end parallel
      print *, total, &
        a(2), &
        0
    end"""
    main = """real :: a(4)
    a = 0
    !$acc kernels copyin(a)
    a = 1
    !$acc end kernels
    call show(a)
    end"""
    accfort("-fsanitize=acc", "-fopenmp", "-c", write("show.f90", reader), write("main.f90", main))
    accfort("-fopenmp", "show.o", "main.o", "-o", "main")
    result = run(tmp_path / "main", env={"ACC_DEVICE_TYPE": "multicore"}, check=False)
    assert "-fsanitize=acc runs on discrete, not multicore" in result.stderr
    assert "show.f90:9:9: error: host reads 'a'" in result.stderr
    defined = run("nm", "--defined-only", "main").stdout.split()
    assert {f"accfort_hook_{name}" for name in hooked_symbols()} <= set(defined)


@pytest.mark.parametrize("other", ["-S", "-fsanitize=address", "-fsanitize=thread"])
def test_what_it_cannot_go_with_is_refused(accfort, write, other):
    result = accfort("-fsanitize=acc", other, write("a.f90", "end"), check=False)
    assert result.returncode == 1
    assert f"'{other}' cannot be used with '-fsanitize=acc'" in result.stderr


def test_a_pointer_that_keeps_its_last_target_is_no_finding(build_and_run):
    source = """
        integer, target :: a(4, 9)
        integer, pointer :: p(:)
        a = 0
        !$acc kernels
        do j = 1, 9
          p => a(:, j)
        end do
        p = 7
        !$acc end kernels
        print '(i0)', sum(a(:, 9))
        end
    """
    assert build_and_run(source, "-fsanitize=acc") == "28\n"
