"""Files without directives, which go straight to gfortran."""

import os
import sys

import pytest

from accfort.fortran.modfile.gzip_comment import read_comment, write_comment

WHICH_VERSION = "#ifdef _OPENACC\nprint '(i0)', _OPENACC\n#else\nprint '(a)', 'off'\n#endif\nend\n"
SLOW_MODULES = {"llvmlite", "dataclasses", "typing", "subprocess", "tempfile", "pathlib", "shutil"}

# Runs the command, but stops with 77 where it would load the compiler.
PROBE = """
import sys
before = set(sys.modules)
class Stop:
    def find_spec(self, name, *_):
        if name == "accfort.driver.offload":
            sys.exit(77)
sys.meta_path.insert(0, Stop())
from accfort.driver.main import main
status = main()
print(*set(sys.modules) - before)
sys.exit(status)
"""


@pytest.fixture
def is_bypassed(run):
    def is_bypassed(*arguments):
        result = run(sys.executable, "-c", PROBE, "-c", *arguments, check=False)
        assert result.returncode in (0, 77), result.stderr
        return result.returncode == 0

    return is_bypassed


@pytest.fixture
def module_with_facts(accfort, write, tmp_path):
    write("lib/grid.f90", "module grid\ninteger :: n\nend\n")
    accfort("-c", "lib/grid.f90", "-J", "lib")
    write_comment(tmp_path / "lib/grid.mod", b"facts")
    return tmp_path / "lib/grid.mod"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [([], "202506"), (["-fopenacc"], "202506"), (["-noacc"], "off"), (["-D_OPENACC=1"], "1")],
)
def test_the_openacc_macro(build_and_run, flags, expected):
    assert build_and_run(WHICH_VERSION, "-Werror", *flags, name="a.F90") == f"{expected}\n"


def test_the_bypass_loads_nothing_slow(accfort, run, write):
    write("a.F90", "module m\nuse iso_c_binding\nend\n")
    accfort("-c", "a.F90")
    loaded = set(run(sys.executable, "-c", PROBE, "-c", "a.F90").stdout.split())
    assert "accfort.driver.survey" in loaded
    assert not loaded & SLOW_MODULES
    assert not {name for name in loaded if name.startswith(("accfort.ir", "accfort.lower"))}


@pytest.mark.parametrize(
    ("name", "text", "bypassed"),
    [
        ("a.f90", "print *, '!$acc wait' ! not !$acc\nend\n", True),
        ("a.f90", "  !$ACC wait\nend\n", False),
        ("a.f90", "!@acc print *, 1\nend\n", False),
        ("a.f", "c$acc wait\n      end\n", False),
        ("a.f90", "include 'outer.inc'\nend\n", False),
        ("a.F90", '#include "wait.inc"\nend\n', False),
        ("a.F90", "#if 0\n!$acc wait\n#endif\nend\n", True),
        ("a.f90", "use grid\nend\n", False),
        ("a.f90", "! use grid\ninteger :: use_grid\nend\n", True),
        ("a.f90", "program p; USE, non_intrinsic :: Grid, only: n\nend\n", False),
        ("a.f90", "use & ! why\r\n\r\n  & gr&\r\n&id\r\nend\r\n", False),
        ("a.f90", "include 'uses.inc'\nend\n", False),
        ("a.F90", "#define M grid\nuse M\nend\n", False),
        ("a.f", f"{'      u s e':72}00000010\nc comment\n     &grid\n      end\n", False),
        ("a.f", "\tuse\n\t1 grid\n\tend\n", False),
    ],
)
def test_what_is_bypassed(is_bypassed, module_with_facts, write, name, text, bypassed):
    write("outer.inc", "include 'wait.inc'\n")
    write("lib/wait.inc", "!$acc wait\n")
    write("lib/uses.inc", "use grid\n")
    write(name, text)
    assert is_bypassed("-Ilib", name) == bypassed


def test_noacc_bypasses_directives(is_bypassed, write):
    assert is_bypassed("-noacc", write("a.f90", "!$acc no such directive\nend\n"))


def test_old_facts_are_removed(accfort, module_with_facts):
    accfort("-c", "lib/grid.f90", "-J", "lib")
    assert read_comment(module_with_facts) is None
    written = module_with_facts.stat().st_mtime_ns
    accfort("-c", "lib/grid.f90", "-J", "lib")
    assert module_with_facts.stat().st_mtime_ns == written


def test_large_local_arrays_are_not_static(accfort, write):
    write("a.f90", "subroutine s\nreal :: big(100000)\ncall t(big)\nend\n")
    assert "big" not in accfort("-S", "a.f90", "-o", "-").stdout
    assert "big" in accfort("-S", "-fno-automatic", "a.f90", "-o", "-").stdout


def test_c_files_objects_and_libraries(accfort, run, write, tmp_path):
    write("twice.c", "int twice(int n) { return 2 * n; }\n")
    write("three.f", "      integer function three()\n      three = 3\n      end\n")
    write("four.txt", "integer function four()\nfour = FOUR\nend\n")
    write(
        "main.f90",
        """interface
             integer function twice(n) bind(c)
               integer, value :: n
             end
           end interface
           integer, external :: three, four
           print '(i0)', twice(three() + four())
           end""",
    )
    accfort("-c", "-fPIC", "three.f", "-DFOUR=4", "-ffree-form", "-x", "f95-cpp-input", "four.txt")
    accfort("-shared", "three.o", "-o", "libthree.so")
    result = accfort("main.f90", "twice.c", "four.o", "-L.", "-lthree", f"-Wl,-rpath,{tmp_path}")
    assert result.stderr == ""
    assert run(tmp_path / "a.out").stdout == "14\n"


def test_standard_input(accfort, run, tmp_path):
    accfort("-x", "f95", "-ffree-form", "-", stdin="print '(i0)', 7\nend\n")
    assert run(tmp_path / "a.out").stdout == "7\n"


def test_syntax_only_writes_just_modules(accfort, write, tmp_path):
    accfort("-fsyntax-only", write("m.f90", "module m\nend\n"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.f90", "m.mod"]


def test_a_failure_leaves_no_object_and_the_other_files_are_compiled(accfort, write, tmp_path):
    write("bad.o", "from an earlier build")
    write("bad.f90", "\nx = = 1\nend\n")
    write("good.f90", "end\n")
    result = accfort("-c", "bad.f90", "good.f90", check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("bad.f90:2:")
    assert [path.name for path in tmp_path.glob("*.o")] == ["good.o"]


def test_preprocessor_messages_come_once(accfort, write):
    assert accfort("-c", write("a.F90", "#warning old\nend\n")).stderr.count("[-Wcpp]") == 1
    result = accfort("-c", write("b.F90", '#include "lost.h"\nend\n'), check=False)
    assert (result.returncode, result.stderr.count("lost.h: No such file")) == (1, 1)


def test_preprocessing_expands_sentinels(accfort, write):
    write("a.F90", "  !@acc n = _OPENACC\n!@accent\n!$acc wait\nend\n")
    lines = accfort("-E", "-P", "a.F90").stdout.strip("\n").splitlines()
    assert lines == ["        n = 202506", "!@accent", "!$acc wait", "end"]
    assert "!@acc n = _OPENACC" in accfort("-E", "-noacc", "a.F90").stdout


def test_preprocessing_accepts_indented_conditionals(accfort, write):
    write("src/n.h", "#define N 3\n")
    text = '!$acc wait\n  #include "n.h"\n  #ifdef N\nn = N\n  #else\nn = 0\n  #endif\n'
    write("src/a.F90", text)
    output = accfort("-E", "src/a.F90").stdout
    assert "n = 3" in output
    assert "n = 0" not in output
    markers = {line.split('"')[1] for line in output.splitlines() if line.startswith("# ")}
    assert {name for name in markers if name[0] != "<"} == {"src/a.F90", "src/n.h"}


@pytest.mark.parametrize("directive", ["", "!$acc declare create(n)"], ids=["plain", "openacc"])
def test_make_rules(accfort, write, tmp_path, directive):
    accfort("-c", write("base.f90", "module base\nend\n"))
    write("my inc/n.h", "#define N 3\n")
    write("n.inc", "integer :: n\n")
    write("a.F90", f"#include \"n.h\"\nmodule a\nuse base\ninclude 'n.inc'\n{directive}\nend\n")
    accfort("-c", "-MD", "-MP", "-I", "my inc", "a.F90", "-o", "b.o")
    assert (tmp_path / "b.d").read_text().replace(" \\\n", "").splitlines() == [
        r"b.o a.mod: a.F90 my\ inc/n.h n.inc base.mod",
        r"my\ inc/n.h:",
        "n.inc:",
        "base.mod:",
    ]
    assert "base.mod" in accfort("-M", "-I", "my inc", "a.F90").stdout


def test_a_main_programs_arrays_are_not_on_the_stack(build_and_run):
    source = """\
real(8) function twice(x) result(y)
  y = 2 * x
end
real(8) :: large(50000000), twice
large(1 + command_argument_count()) = twice(2.0)
print '(f3.1)', large(1)
end
"""
    assert build_and_run(source) == "4.0\n"


def test_large_allocations_ask_for_huge_pages(accfort, run, write):
    if not os.path.exists("/sys/kernel/mm/transparent_hugepage"):
        pytest.skip("this kernel has no transparent huge pages")
    source = """real, allocatable :: a(:)
    character(200) :: line
    allocate(a(2000000), source=1.0)
    open(1, file='/proc/self/smaps', action='read')
    do
      read(1, '(a)', end=9) line
      if (line(:8) == 'VmFlags:' .and. index(line, ' hg') > 0) print *, 'asked'
    end do
    9 end
    """
    accfort(write("a.f90", source), "-o", "a")
    assert "asked" in run("./a").stdout
    assert "asked" not in run("./a", env={"ACCFORT_HUGE_PAGES": "0"}).stdout
