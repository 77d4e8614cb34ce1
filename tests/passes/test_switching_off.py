"""ACCFORT_SKIP_PASSES, and the script that searches with it."""

import runpy
import sys
from pathlib import Path

import pytest

from accfort.passes.pipeline import TUNING

SCRIPT = Path(__file__).parents[2] / "scripts/blame_pass.py"
PROGRAM = """
integer :: a(40, 9), b(40, 9), h(4), i, j
a = 1; b = 0; h = 0
!$acc kernels
do j = 1, 9
  do i = 1, 40
    b(i, j) = a(max(i - 1, 1), j) + i
  end do
end do
!$acc end kernels
!$acc parallel loop
do i = 1, 40
  !$acc atomic
  h(mod(i, 4) + 1) = h(mod(i, 4) + 1) + b(i, 3)
end do
if (any(h /= [230, 200, 210, 220])) error stop
print '(a)', 'ok'
end
"""
# accfort, with a pass that drops the kernels' atomic updates.
FAULTY = """
import sys
from accfort.ir.dialects import acc
from accfort.passes.loops import fuse_loops

def run(module, context):
    for update in module.body.all(acc.AtomicUpdate):
        update.erase()

fuse_loops.run = run
from accfort.driver.main import main
sys.exit(main())
"""


@pytest.mark.parametrize("device", ["multicore", "simt"])
def test_a_program_is_right_with_all_tuning_off(build_and_run, monkeypatch, device):
    monkeypatch.setenv("ACCFORT_SKIP_PASSES", ",".join(TUNING))
    assert build_and_run(PROGRAM, f"-acc={device}", device=device) == "ok\n"


@pytest.mark.parametrize("name", ["acc-outline", "no-such-pass"])
def test_only_a_tuning_pass_can_be_switched_off(in_process, write, monkeypatch, name):
    monkeypatch.setenv("ACCFORT_SKIP_PASSES", f"dead-stores,{name}")
    write("main.f90", PROGRAM)
    result = in_process("accfort", "-emit=llvm", "main.f90", check=False)
    assert result.returncode
    assert f"'{name}', which is not a tuning pass; those are {', '.join(TUNING)}" in result.stderr


def test_the_script_names_a_planted_fault(run, write):
    write("main.f90", PROGRAM)
    write("faulty.py", FAULTY)
    build = f"{sys.executable} faulty.py -O0 -acc=multicore main.f90"
    result = run(sys.executable, SCRIPT, build, "./a.out")
    assert result.stdout == "The run succeeds without: cpu-fuse-loops\n"


@pytest.mark.parametrize(
    ("build", "check", "words"),
    [
        ("true", "false", "No tuning pass"),
        ("true", "true", "nothing to trace"),
        ("false", "false", "The build fails"),
    ],
)
def test_the_script_says_when_it_names_no_pass(run, build, check, words):
    result = run(sys.executable, SCRIPT, build, check, check=False)
    assert result.returncode == 1
    assert words in result.stderr


def test_the_search_finds_any_one_or_two_faulty_passes():
    culprits = runpy.run_path(str(SCRIPT))["culprits"]
    for position, first in enumerate(TUNING):
        for second in TUNING[position:]:
            faulty = {first, second}
            assert set(culprits(faulty.issubset)) == faulty
