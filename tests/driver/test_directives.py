"""Files with directives: from options to device code, and from two halves to one object."""

import os
import shutil

import pytest

from accfort.fortran.modfile.gzip_comment import read_comment

SUM = """\
program main
  integer :: i, total
  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, 100
    total = total + i
  end do
  print '(i0)', total
end
"""

SCALE = """\
module scaling
contains
  real function scaled(x)
    !$acc routine seq
    real, value :: x
    scaled = FACTOR * x
  end function
end module
"""
USES_SCALE = """\
program main
  use scaling
  real :: a(4)
  integer :: i
  !$acc parallel loop
  do i = 1, 4
    a(i) = scaled(real(i))
  end do
  print '(i0)', nint(sum(a))
end
"""


def on_device(expression, declaration="real(8) :: a(1)"):
    return f"{declaration}\n!$acc serial\na(1) = {expression}\n!$acc end serial\nprint *, a\nend\n"


@pytest.mark.parametrize(
    "flags", ["", "-O0 -g -fcheck=all", "-Ofast -flto", "-fopenacc -fopenmp", "-std=f2018 -Wall"]
)
def test_usual_options(build_and_run, flags):
    assert build_and_run(SUM, "-Werror", *flags.split()) == "5050\n"


@pytest.mark.parametrize(
    ("flags", "expression", "expected"),
    [
        ("", "kind(1.0) * 100 + kind(1d0)", 408),
        ("-fdefault-real-8", "kind(1.0) * 100 + kind(1d0)", 816),
        ("-r8", "kind(1.0) * 100 + kind(1d0)", 808),
        ("-freal-4-real-8", "kind(1.0) * 100 + kind(1.0_4)", 808),
        ("-fdefault-integer-8", "2**20 * 2**20", 2**40),
    ],
)
def test_kinds_reach_device_code(build_and_run, flags, expression, expected):
    assert float(build_and_run(on_device(expression), *flags.split())) == expected


def test_line_length_reaches_device_code(build_and_run):
    lines = ["      real a(1)", "c$acc serial", f"{'      a(1) = 1':72}+2", "c$acc end serial"]
    source = "\n".join([*lines, "      print *, a", "      end", ""])
    assert float(build_and_run(source, name="a.f")) == 1
    assert float(build_and_run(source, "-ffixed-line-length-132", name="a.f")) == 3


def test_the_source_is_preprocessed_once(build_and_run):
    source = "#undef N\ninteger, parameter :: N = 5\n" + on_device("N")
    assert float(build_and_run(source, "-cpp", "-DN=9")) == 5


def test_indented_conditionals(build_and_run):
    source = SUM.replace("  total = 0", "  #ifdef N\n  total = N\n  #else\n  total = 0\n  #endif")
    assert build_and_run(source, "-DN=7", name="a.F90") == "5057\n"


def test_the_same_input_gives_the_same_object(accfort, write, tmp_path):
    write("src/a.F90", SUM)
    (tmp_path / "scratch").mkdir()
    objects = []
    for _ in range(2):
        accfort("-g", "-O2", "-c", "src/a.F90", env={"TMPDIR": str(tmp_path / "scratch")})
        objects.append((tmp_path / "a.o").read_bytes())
    assert objects[0] == objects[1]
    assert b"src/a.F90" in objects[0]
    assert b"scratch" not in objects[0]
    assert not list((tmp_path / "scratch").iterdir())


def test_includes_and_modules_are_found_beside_the_source(accfort, run, write, tmp_path):
    write("my src/two.inc", "integer, parameter :: two = 2\n")
    accfort("-c", write("m.f90", "module m\ninteger, parameter :: three = 3\nend\n"), "-Jmy src")
    accfort(write("my src/a.f90", "use m\ninclude 'two.inc'\n" + on_device("two * three")))
    assert float(run(tmp_path / "a.out").stdout) == 6


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("print '(i0)', total", "print '(i0)' total +", 8), ("reduction", "reducshun", 4)],
    ids=["host", "directive"],
)
def test_an_error_names_the_users_line(accfort, write, tmp_path, old, new, line):
    write("src/a.F90", SUM.replace(old, new))
    write("a.o", "from an earlier build")
    result = accfort("-c", "src/a.F90", check=False)
    assert result.returncode == 1
    assert result.stderr.startswith(f"src/a.F90:{line}:")
    assert [path.name for path in tmp_path.iterdir()] == ["src"]


def test_a_failure_leaves_no_module_without_its_facts(accfort, write, tmp_path):
    write("a.F90", SCALE + "print '(i0)' x +\nend\n")
    assert accfort("-c", "-DFACTOR=2", "a.F90", check=False).returncode == 1
    assert not (tmp_path / "scaling.mod").exists()


def test_facts_follow_the_source(accfort, run, write, tmp_path):
    write("scaling.F90", SCALE)
    write("main.f90", USES_SCALE)
    module = tmp_path / "scaling.mod"
    for factor in (2, 3):
        accfort("-c", f"-DFACTOR={factor}", "scaling.F90")
        accfort("main.f90", "scaling.o")
        assert run(tmp_path / "a.out").stdout == f"{10 * factor}\n"
    assert read_comment(module)

    written = module.stat().st_mtime_ns
    accfort("-c", "-DFACTOR=3", "scaling.F90")
    assert module.stat().st_mtime_ns == written
    accfort("-c", "-DFACTOR=3", "-noacc", "scaling.F90")
    assert read_comment(module) is None


def test_preprocessing_and_compiling_in_two_steps(accfort, run, write, tmp_path):
    write("src/a.F90", SUM.replace("total = 0", "!@acc total = _OPENACC"))
    accfort("-cpp", "-E", "src/a.F90", "-o", "a-pp.f90")
    remarks = accfort("-fpreprocessed", "-Minfo", "a-pp.f90").stderr
    assert remarks.startswith("src/a.F90:")
    assert run(tmp_path / "a.out").stdout == f"{202506 + 5050}\n"


def test_remarks_come_only_when_asked_for(accfort, write):
    write("a.f90", SUM)
    assert accfort("-c", "a.f90").stderr == ""
    remarks = accfort("-c", "-Minfo=accel", "a.f90").stderr.splitlines()
    assert remarks
    assert all(line.startswith("a.f90:") and ": note: " in line for line in remarks)


@pytest.mark.parametrize(
    ("stage", "expected"),
    [("acc", "acc.parallel"), ("mapped", "acc.map_info"), ("llvm", "define "), ("host", "print")],
)
def test_emit(accfort, write, tmp_path, stage, expected):
    write("a.f90", SUM)
    listing = accfort(f"-emit={stage}", "a.f90", "-o", "-").stdout
    assert expected in listing
    accfort(f"-emit={stage}", "a.f90", "-o", "listing")
    assert (tmp_path / "listing").read_text() == listing


@pytest.mark.parametrize("option", ["-S", "-ff2c"])
def test_options_that_device_code_cannot_follow(accfort, write, option):
    result = accfort("-c", option, write("a.f90", SUM), check=False)
    assert result.returncode == 1
    assert f"a.f90:1:1: error: '{option}'" in result.stderr


@pytest.mark.parametrize(
    ("option", "line", "statement"),
    [("-fshort-enums", 2, "e = 1"), ("-fcoarray=lib", 5, "x%n = 1")],
)
def test_options_that_change_a_layout_in_device_code(accfort, write, option, line, statement):
    source = f"""enum, bind(c)
          enumerator :: red
        end enum
        type t
          real, allocatable :: v(:)
          integer :: n
        end type
        type(t) :: x
        integer(kind(red)) :: e(4)
        !$acc serial
        {statement}
        !$acc end serial
        end
    """
    result = accfort("-c", option, write("a.f90", source), check=False)
    assert result.returncode == 1
    assert f"a.f90:{line}:" in result.stderr
    assert option in result.stderr


def test_a_continued_string_is_not_padded_on_request(build_and_run):
    source = """\
      character(80) s
!$acc serial
      s = 'ab
     &cd'
!$acc end serial
      print '(a)', trim(s)
      end
"""
    assert build_and_run(source, "-fno-pad-source", name="main.f") == "abcd\n"


def test_kernels_in_a_shared_library(accfort, run, write, tmp_path):
    write("total.f90", SUM.replace("program main", "subroutine add_up"))
    accfort("-shared", "-fPIC", "total.f90", "-o", "libtotal.so")
    write("main.f90", SUM.replace("  total = 0", "  call add_up\n  total = 1"))
    accfort("main.f90", "-L.", "-ltotal", f"-Wl,-rpath,{tmp_path}")
    assert run(tmp_path / "a.out").stdout == "5050\n5051\n"


def has_open_mpi():
    """One from elsewhere has modules and libraries that this gfortran may not read."""
    gfortran = shutil.which(os.environ.get("ACCFORT_FC") or "gfortran")
    return gfortran and shutil.which("ompi_info", path=os.path.dirname(gfortran))


@pytest.mark.skipif(not has_open_mpi(), reason="needs Open MPI beside gfortran")
def test_behind_the_mpi_wrapper(accfort_path, run, write, tmp_path):
    source = SUM.replace("  integer ::", "  use mpi\n  integer ::")
    write("a.F90", source.replace("total = 0", "total = _OPENACC + MPI_SUCCESS"))
    run("mpif90", "a.F90", env={"OMPI_FC": str(accfort_path)})
    assert run(tmp_path / "a.out").stdout == f"{202506 + 5050}\n"
