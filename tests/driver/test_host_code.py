"""What the driver sees to in host code: arguments, stack frames, OpenMP target and line ends."""

import os
import re
import resource
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

DISCRETE = {"ACC_DEVICE_TYPE": "discrete"}

# ---- Arguments

TWICE = """\
module doubling
contains
  subroutine twice(x)
    real, contiguous :: x(:)
    !$acc kernels
    x = 2*x
    !$acc end kernels
  end subroutine
  subroutine keep(x)
    real, contiguous :: x(:)
    !$acc enter data copyin(x)
  end subroutine
end module
"""
RELAY = """\
      subroutine relay(x)
      use doubling
      real x(:)
      CALL TWI CE(
     &  X)
      end
"""
CALLER = """\
interface
  subroutine relay(x)
    real :: x(:)
  end subroutine
end interface
real :: a(4) = 1
!$acc data copy(a)
call relay(a)
call relay(a(::2))
!$acc end data
print '(4f3.0)', a
end
"""


@pytest.mark.parametrize(
    "flags", ["-O2 -flto -Wall -Wextra -Werror -std=f2008", "-fno-underscoring -fcheck=all -w"]
)
def test_a_file_without_directives_passes_present_data_on(accfort, run, write, flags):
    sources = [write("twice.f90", TWICE), write("relay.f", RELAY), write("main.f90", CALLER)]
    assert accfort(*flags.split(), *sources).stderr == ""
    assert run("./a.out", env=DISCRETE).stdout == " 4. 2. 4. 2.\n"


def test_a_file_without_directives_passes_components_on(accfort, run, write):
    kernel = "subroutine twice(x)\nreal :: x(2)\n!$acc kernels\nx = 2*x\n!$acc end kernels\nend\n"
    relay = """\
module points
  type point
    real :: x = 1, y = 3
  end type
  type(point) :: cloud(2)
contains
  subroutine stretch
    call twice(cloud%y)
  end subroutine
end module
"""
    main = (
        "use points\n!$acc data copy(cloud)\ncall stretch\n!$acc end data\nprint '(4f3.0)', cloud"
    )
    accfort(write("a.f90", kernel), write("b.f90", relay), write("c.f90", f"{main}\nend\n"))
    assert run("./a.out", env=DISCRETE).stdout == " 1. 6. 1. 6.\n"


def test_a_file_is_parsed_only_if_gfortran_would_copy(accfort, write):
    accfort("-c", write("twice.f90", TWICE))
    write("whole.f90", "use doubling\nreal :: a(4) = 1\ncall twice(a)\nend\n")
    write("relay.f", RELAY)
    listing = {"PYTHONPROFILEIMPORTTIME": "1"}
    assert "accfort.fortran.program" not in accfort("-c", "whole.f90", env=listing).stderr
    loaded = accfort("-c", "relay.f", env=listing).stderr
    assert "accfort.fortran.program" in loaded
    assert "accfort.lower" not in loaded
    assert "llvmlite" not in loaded


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("call keep(a(::2))", "main.f90:11:.*'enter data' and 'exit data' cannot take it"),
        ("!$acc enter data copyin(a(:2))\ncall twice(a(::2))", "main.f90:5:.*only partly present"),
    ],
)
def test_a_packed_copy_that_cannot_follow_is_an_error(accfort, run, write, statements, message):
    accfort(write("main.f90", f"{TWICE}use doubling\nreal :: a(4) = 1\n{statements}\nend\n"))
    result = run("./a.out", env=DISCRETE, check=False)
    assert result.returncode == 1
    assert re.search(message, result.stderr)


# ---- Large local arrays

LARGE = """\
subroutine fill(k, total)
  integer :: k
  integer(8) :: work(2*1024*1024), total
  work = k
  DIRECTIVE
  call add_up(work, total)
end subroutine
"""
THREADS = """\
integer(8) :: totals(0:3)
call fill(9, totals(0))
!$omp parallel do num_threads(3)
do k = 1, 3
  call fill(k, totals(k))
end do
print '(4i2)', totals/(2*1024*1024)
end
subroutine add_up(work, total)
  integer(8) :: work(2*1024*1024), total
  total = sum(work)
end subroutine
"""


def _with_stack(soft, hard=None):
    hard = hard or resource.getrlimit(resource.RLIMIT_STACK)[1]
    return lambda: resource.setrlimit(resource.RLIMIT_STACK, (soft, hard))


@pytest.mark.parametrize(
    ("directive", "flag"),
    [("", "-O0"), ("!$acc update self(work) if_present", "-O2"), ("", "-flto")],
)
def test_a_large_local_array_fits_on_every_thread(accfort, write, tmp_path, directive, flag):
    accfort(flag, "-c", write("large.f90", LARGE.replace("DIRECTIVE", directive)))
    accfort(flag, "-fopenmp", write("main.f90", THREADS), "large.o")
    printed = subprocess.check_output([tmp_path / "a.out"], preexec_fn=_with_stack(8 << 20))
    assert printed == b" 9 1 2 3\n"
    assert not list(tmp_path.glob("*.su"))


def test_a_hard_limit_that_is_too_low_is_named(accfort, write, tmp_path):
    accfort(write("large.f90", LARGE.replace("DIRECTIVE", "")), write("main.f90", THREADS))
    limits = _with_stack(8 << 20, 8 << 20)
    result = subprocess.run([tmp_path / "a.out"], preexec_fn=limits, capture_output=True)
    assert b"large.f90:1: warning: 'fill' needs 16 MB of stack" in result.stderr


# ---- OpenMP's target directives

TARGET_LOOP = """\
subroutine add_one(a)
  real :: a(4)
  !$omp tar&
  !$omp&get teams distribute parallel do
  do i = 1, 4
    a(i) = a(i) + 1
  end do
end subroutine
"""
IN_DATA = """\
real :: a(4) = 1
!$acc data copy(a)
call add_one(a)
!$acc end data
print '(4f3.0)', a
end
"""


@pytest.mark.parametrize(
    ("name", "directive"),
    [
        ("a.f90", "!$omp target update from(a)"),
        ("a.f90", "!$OMP TARGET ENTER DATA MAP(TO: a)"),
        ("a.f", "c$omp target\nc$omp+ exit data map(from: a)"),
    ],
)
def test_target_beside_openacc_is_refused(accfort, write, name, directive):
    write(name, f"      real a(4), b(4)\n{directive}\n!$acc update self(b)\n      end\n")
    said = accfort("-c", "-fopenmp", name, check=False).stderr
    assert said.startswith(f"{name}:2:1: error: '!$omp target'")
    assert "-foffload=disable" in said
    assert accfort("-c", "-fopenmp", "-foffload=disable", name).stderr == ""
    assert accfort("-c", name).stderr == ""


def test_a_source_for_both_models_follows_openacc(build_and_run):
    source = """\
real :: a(4) = 1
!$omp target data map(tofrom: a)
!$acc data copy(a)
!$omp target teams distribute parallel do
!$acc parallel loop
do i = 1, 4
  a(i) = 2
end do
!$acc update self(a(1:2))
!$omp target update from(a(1:2))
print '(4f3.0)', a
!$acc end data
!$omp end target data
end
"""
    assert build_and_run(source, "-fopenmp", device="discrete") == " 2. 2. 1. 1.\n"


def test_target_in_another_file_stops_a_device_with_its_own_memory(accfort, run, write):
    said = accfort("-c", "-fopenmp", write("loop.f90", TARGET_LOOP).name).stderr
    assert said.startswith("loop.f90:3:3: warning: '!$omp target' runs on the host")
    accfort("-fopenmp", write("main.f90", IN_DATA), "loop.o")
    assert run("./a.out").stdout == " 2. 2. 2. 2.\n"
    result = run("./a.out", env=DISCRETE, check=False)
    assert result.returncode == 1
    assert re.match("loop.f90:3:.*error: '!.omp target'.*-foffload=disable", result.stderr)
    said = accfort("-c", "-fopenmp", "-acc=simt", "loop.f90", check=False).stderr
    assert said.startswith("loop.f90:3:3: error: '!$omp target'")


# ---- Line ends


@pytest.mark.parametrize("main", ["! a comment\rprint *, 1\rend\r", "include 'lines.h'\nend\n"])
def test_bare_carriage_returns_are_named(accfort, write, main):
    write("lines.h", "! a comment\rprint *, 1\r")
    said = accfort(write("main.f90", main).name, check=False).stderr
    assert re.match(r"(main.f90|lines.h):1:1: error: a line ends in a bare carriage return", said)


# ---- Signals


def _processes_of(session):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = path.read_text().partition("(")[2].rpartition(")")
            state, _, _, own, *_ = rest.split()
            found += [name] * (int(own) == session and state != "Z")
    return found


@pytest.mark.parametrize(
    ("directive", "busy"),
    [("", lambda names: "f951" in names), ("!$acc kernels", lambda names: len(names) > 1)],
    ids=["gfortran", "llvm"],
)
def test_a_signal_ends_every_process(accfort, accfort_path, write, tmp_path, directive, busy):
    """The compiler proper is held still, so the command can only end by not waiting for it."""
    body = "".join(f"a(:, {n}) = exp(a(:, {n + 1})) + sin(a(:, {n}))\n" for n in range(1, 60))
    ending = directive and "!$acc end kernels"
    write("a.f90", f"subroutine s(a)\nreal :: a(:, :)\n{directive}\n{body}{ending}\nend\n")
    accfort("-c", write("warm.f90", "end\n"), "-o", os.devnull)  # builds the runtime
    (tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [accfort_path, "-O3", "-c", "a.f90"],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path / "tmp")},
        start_new_session=True,
    ) as process:
        while not busy(_processes_of(process.pid)):
            assert process.poll() is None
        os.killpg(process.pid, signal.SIGSTOP)
        process.send_signal(signal.SIGTERM)
        process.send_signal(signal.SIGCONT)
        assert process.wait(60) == -signal.SIGTERM
    while _processes_of(process.pid):
        time.sleep(0.01)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.f90", "tmp", "warm.f90"]
