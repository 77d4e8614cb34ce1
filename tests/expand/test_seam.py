"""What the user sees of the rewritten source, and of device code that prints or stops."""

import pytest

LOOP = """\
program main
  implicit none
  integer :: a(4), i
  {before}
  !$acc parallel loop
  {between}
  do i = 1, 4
    {body}
  end do
  {after}
  print '(4i2)', a
end program
"""


def loop(before="", between="", body="a(i) = i", after=""):
    return LOOP.format(before=before, between=between, body=body, after=after)


@pytest.mark.parametrize("standard", ["f2003", "f2008", "f2018"])
def test_a_standard_holds_for_the_users_code_alone(standard, build_and_run):
    flags = f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror"
    assert build_and_run(loop(), *flags) == " 1 2 3 4\n"


@pytest.mark.parametrize("place", ["before", "between"])
def test_openmp_on_the_same_loop_gives_way(place, accfort, run, write, tmp_path):
    others = "!$omp parallel do\ndo i = 1, 4; a(i) = 2 * a(i); end do"
    source = loop(
        **{place: "!$omp parallel do &\n!$omp& private(i)"},
        after=f"!$omp end parallel do\n{others}",
    )
    said = accfort("-fopenmp", "-Minfo", write("main.f90", source), "-o", "main").stderr
    assert said.count("note: this OpenMP directive gives way") == 1
    assert run(tmp_path / "main").stdout == " 2 4 6 8\n"


def test_openmp_directives_that_change_meaning_are_honoured(build_and_run):
    source = """\
program main
  integer :: a(4) = 0, counts(2) = 0, i
  !$omp parallel num_threads(2)
  !$omp do
  !$acc parallel loop
  do i = 1, 4
    a(i) = a(i) + 1
  end do
  !$omp end do
  !$omp end parallel
  !$omp parallel workshare
  !$acc kernels
  a = a + 1
  !$acc end kernels
  !$omp end parallel workshare
  !$acc parallel loop
  do i = 1, 100000
    !$omp atomic
    counts(mod(i, 2) + 1) = counts(mod(i, 2) + 1) + 1
  end do
  print '(*(i0,1x))', a, counts
end program
"""
    assert build_and_run(source, "-fopenmp").split() == ["2"] * 4 + ["50000"] * 2


def test_openmp_in_device_code(accfort, write):
    def lowered(body):
        source = write("main.f90", loop(body=body))
        return accfort("-fopenmp", "-emit=acc", source, "-o", "-", check=False)

    assert (
        "acc.atomic.capture" in lowered("!$omp atomic capture\na(1) = a(1) + 1; a(i) = a(1)").stdout
    )
    refusal = lowered("!$omp critical\na(1) = i\n!$omp end critical").stderr
    assert "main.f90:8:5: error: OpenMP's 'critical' is not supported" in refusal


def test_each_openmp_thread_launches_its_own_kernels(build_and_run):
    source = """\
program main
  integer :: a(100, 4), i, j
  !$omp parallel do default(none) shared(a) private(i) num_threads(2)
  do j = 1, 4
    !$acc parallel loop copyout(a(:, j))
    do i = 1, 100
      a(i, j) = j
    end do
  end do
  print '(i0)', sum(a)
end program
"""
    assert build_and_run(source, "-fopenmp", device="discrete") == "1000\n"


@pytest.mark.parametrize(
    ("source", "line"),
    [(loop(after="a = 'text'"), 10), (loop(body="i = 2"), 8), (loop(before="call (a)"), 4)],
    ids=["after", "inside", "before"],
)
def test_gfortran_reports_the_users_line(source, line, accfort, write, tmp_path):
    result = accfort("-c", write("main.f90", source), check=False)
    assert result.returncode == 1
    assert f"main.f90:{line}:" in result.stderr
    assert not (tmp_path / "main.o").exists()


def test_device_code_prints_as_the_host_does(build_and_run):
    statements = """\
  print *, i, 1.5 * i, 2d0 / i, cmplx(i, 1), i > 2, 'text', int(i, 1), int(i, 8), pair(i, 'ab')
  print '(a, 3i3)', word(:i), (a(j), j = 1, i)
  write (*, 10) a(::2) + 0.5
  print *
"""
    source = f"""\
program main
  type pair
    integer :: key
    character(2) :: name
  end type
  integer :: i = 3, j, a(4) = [1, 2, 3, 4]
  character(5) :: word = 'hello'
10 format (2f6.2, ' and more')
{statements}  !$acc serial
{statements}  !$acc end serial
end program
"""
    lines = build_and_run(source, device="discrete").splitlines()
    assert len(lines) == 8
    assert lines[:4] == lines[4:]


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ("if (i == 2) stop 7", 7, "STOP 7"),
        ("if (i == 2) error stop 'no good'", 1, "ERROR STOP no good"),
        ("a(i + 1) = 0", 1, "index 5 of dimension 1 of 'a' is outside its bounds, 1 to 4"),
    ],
    ids=["stop", "error stop", "bounds"],
)
def test_device_code_ends_the_program(body, status, said, accfort, run, write, tmp_path):
    accfort("-fcheck=bounds", write("main.f90", loop(body=body)), "-o", "main")
    result = run(tmp_path / "main", check=False)
    assert (result.returncode, result.stdout) == (status, "")
    assert said in result.stderr
