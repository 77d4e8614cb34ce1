"""What host code may not do with CUDA Fortran's data, and what the driver makes of its files."""

import shutil

import pytest

from accfort.fortran.modfile.metadata import MAGIC, Metadata

PROGRAM = """\
module kit
  type :: holder
    real, device, allocatable :: v(:)
  end type
  type :: plain
    integer :: i = 1
  end type
  integer, managed :: count_m
contains
  subroutine on_host(x)
    real :: x(:)
  end subroutine
  subroutine on_device(x)
    real, device :: x(:)
  end subroutine
end module
subroutine main(n, n_d, any_size)
  use kit
  integer :: n, i
  integer, device :: n_d
  real, device :: a_d(4), any_size(*)
  real, device, allocatable :: b_d(:)
  real, device, pointer :: p_d(:)
  real, allocatable, target :: h(:)
  real, pointer :: p(:)
  type(holder) :: x, y(2)
  type(plain), device :: t_d
  {declaration}
  {statement}
end subroutine
"""
DECLARATION_LINE, STATEMENT_LINE = 28, 29


@pytest.fixture
def refusal(in_process, write):
    def refusal(source, *flags):
        write("main.cuf", source)
        result = in_process("accfort", *flags, "-emit=host", "main.cuf", check=False)
        assert result.returncode == 1, result.stdout
        return result.stderr.splitlines()[0]

    return refusal


@pytest.mark.parametrize(
    ("statement", "column", "message"),
    [
        ("print *, a_d", 12, "cannot use the device data 'a_d' in input or output"),
        ("write (*, *) 1, (a_d(i), i = 1, 2)", 20, "'a_d(i)' in input or output"),
        ("read (n_d, *) n", 9, "'n_d' in input or output"),
        ("read *, x%v", 11, "'x%v' in input or output"),
        ("if (n > 0) then; else if (n_d > 0) then; end if", 29, "'n_d' in an 'else if'"),
        ("where (h > 0) a_d = 0", 17, "'a_d' in a 'where'"),
        ("forall (i = 1:4); h(i) = a_d(i); end forall", 28, "'a_d(i)' in a 'forall'"),
        ("do concurrent (i = 1:4); a_d(i) = 0; end do", 28, "in a 'do concurrent'"),
        ("do n_d = 1, 2; end do", 6, "'n_d' as the variable of a loop"),
        ("call random_number(a_d)", 22, "'a_d' as an argument of 'random_number'"),
        ("allocate(h(1), stat=n_d)", 23, "'n_d' in 'stat='"),
        (
            "call on_host(a_d)",
            16,
            "'a_d' is device data, but the argument 'x' of 'on_host' is host",
        ),
        (
            "call on_device(h)",
            18,
            "'h' is host data, but the argument 'x' of 'on_device' is device",
        ),
        ("call on_device(2 * a_d)", 18, "is host data, but the argument 'x'"),
        ("associate (z => a_d(2:)); print *, z; end associate", 38, "'z' in input or output"),
        ("p => b_d", 8, "the host pointer 'p' cannot point at the device data 'b_d'"),
        ("p_d => h", 10, "the device pointer 'p_d' cannot point at the host data 'h'"),
        ("call move_alloc(h, b_d)", 22, "different kinds of memory"),
        ("a_d([1, 2]) = 0", 3, "a transfer cannot have the vector subscript"),
        ("h = any_size", 7, "the size of 'any_size' is unknown here"),
        ("a_d(1) = b_d", 12, "a value of rank 1 cannot go to 'a_d(1)'"),
        ("x = holder(h)", 14, "a constructor cannot allocate the device component 'v'"),
        ("y = [x, x]", 3, "cannot copy the device components of 'y'"),
        ("x = merge(x, y(1), n > 0)", 13, "the host would copy the components of 'x'"),
        ("t_d = t_d + t_d", 9, "a defined operator on the device data 't_d'"),
        ("allocate(b_d)", 12, "'b_d' needs bounds for 1 dimension"),
        ("!$acc wait(n_d)", 14, "'n_d' in a clause"),
    ],
)
def test_statements_that_are_refused(statement, column, message, refusal):
    said = refusal(PROGRAM.format(declaration="", statement=statement))
    assert said.startswith(f"main.cuf:{STATEMENT_LINE}:{column}: error: ")
    assert message in said


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("real :: z(n_d)", "'n_d' in a declaration"),
        ("real :: z(count_m + 1)", "'count_m' in a declaration"),
        ("character(len=n_d) :: z", "'n_d' in a declaration"),
        ("namelist /group/ n, a_d", "'a_d' in a namelist"),
        ("f(i) = a_d(i)", "'a_d(i)' in a statement function"),
        ("real, device :: z(n); real :: w(size(z))", "the shape of the automatic device array 'z'"),
        ("real, shared :: z", "'z' is shared"),
        ("real, constant :: z", "'z' is constant, so it must be declared in a module"),
        ("real, constant, allocatable :: z(:)", "cannot be allocatable or a pointer"),
        ("real, device :: z; common /c/ z", "cannot be in common"),
        ("real, device :: z; data z /1./", "'data' cannot set it"),
        ("type t; real, device :: z(3); end type", "component 'z' must be allocatable"),
        ("character(len=n), device :: z", "a string needs a constant length"),
    ],
)
def test_declarations_that_are_refused(declaration, message, refusal):
    said = refusal(PROGRAM.format(declaration=declaration, statement="continue"))
    assert said.startswith(f"main.cuf:{DECLARATION_LINE}:")
    assert message in said


@pytest.mark.parametrize(
    "clause",
    [
        "private(i, n_d)",
        "private(count_m)",
        "default(firstprivate)",
        "reduction(+: a_d)",
        "copyin(b_d)",
    ],
)
def test_openmp_cannot_copy_device_data(clause, refusal):
    region = f"!$omp parallel {clause}\ni = n_d + count_m\n!$omp end parallel"
    said = refusal(PROGRAM.format(declaration="", statement=region), "-fopenmp")
    assert said.startswith(f"main.cuf:{STATEMENT_LINE}:3: error: OpenMP would put each thread's")


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("real, device :: v(4)", "main.cuf:2:17: error: 'v' is device data and threadprivate"),
        ("real, device, allocatable :: v(:)", "the threadprivate 'v' in device code"),
    ],
)
def test_device_code_has_no_threadprivate_variable(declaration, message, refusal):
    kernel = "attributes(global) subroutine k()\nv(1) = 0\nend subroutine\n"
    source = f"module m\n{declaration}\n!$omp threadprivate(v)\ncontains\n{kernel}end module\n"
    assert message in refusal(source, "-fopenmp")


def test_an_operator_cannot_resolve_on_an_attribute(refusal):
    specifics = (
        f"integer function {name}(a)\ninteger, intent(in){attribute} :: a(:)\nend function\n"
        for name, attribute in (("f", ""), ("g", ", device"))
    )
    source = "module m\ninterface operator(.x.)\nprocedure f, g\nend interface\ncontains\n"
    said = refusal(source + "".join(specifics) + "end module\n")
    assert said.startswith(
        "main.cuf:2:11: error: 'operator(.x.)' cannot choose between 'f' and 'g'"
    )


@pytest.mark.parametrize("module", ["cublas", "cufft"])
def test_a_vendor_module_is_refused_by_name(module, refusal):
    said = refusal(f"program main\n  use {module}\nend program\n")
    assert said == f"main.cuf:2:7: error: NVIDIA's module '{module}' is not supported"


def test_statements_without_device_data_stay_as_they_are(in_process, write):
    statement = "call unknown(%val(n), h[1]);  print *, size(a_d), allocated(x%v), 'a_d'"
    write("main.cuf", PROGRAM.format(declaration="", statement=statement))
    assert statement in in_process("accfort", "-emit=host", "main.cuf").stdout


def test_a_file_that_moves_device_data_needs_the_option(accfort, write):
    accfort("-c", write("m.cuf", "module m\nreal, device :: a(2)\nend module\n"))
    write("main.f90", "use m\nprint *, 1\na = 0\nend\n")
    said = accfort("-c", "main.f90", check=False).stderr
    assert said.startswith("main.f90:3:1: error: code here uses CUDA Fortran's data; compile")


def test_facts_of_the_first_version_are_read():
    facts = Metadata.decode(MAGIC + b'{"declares":[["m","a","create"]],"routines":[],"version":1}')
    assert (facts.declares, facts.cuda_data) == ({("m", "a"): "create"}, {})


@pytest.mark.parametrize(
    ("name", "flags", "is_cuda"),
    [("a.CUF", [], True), ("a.F90", ["-Mcuda=cc80"], True), ("a.F90", [], False)],
)
def test_the_macro_and_the_sentinel(name, flags, is_cuda, accfort, write):
    write(name, "#ifdef _CUDA\nx = 1\n#endif\n!@cuf y = 2\n")
    lines = accfort(*flags, "-E", "-P", name).stdout.split("\n")
    expected = ["x = 1", "y = 2"] if is_cuda else ["!@cuf y = 2"]
    assert [line.strip() for line in lines if line.strip()] == expected


def test_openacc_can_be_turned_off(in_process, write):
    write("main.cuf", "real, device :: a\n!$acc no such directive\n!@acc b = 1\na = 2\nend\n")
    listing = in_process("accfort", "-noacc", "-emit=acc", "main.cuf").stdout
    assert "cuf.data_transfer" in listing


def test_transfers_that_cannot_be_stop_the_program(accfort, run, write, tmp_path):
    source = """\
        real, device, allocatable :: a_d(:)
        real :: h(3)
        if (command_argument_count() == 1) allocate(a_d(2))
        if (command_argument_count() == 2) allocate(a_d(2_8**50))
        h = a_d
        end
    """
    accfort(write("main.cuf", source).name, "-o", "main")
    expected = [
        ("main.cuf:5:", "'a_d' is not allocated"),
        ("main.cuf:5:", "have the extents 3 and 2 in dimension 1"),
        ("main.cuf:4:", "memory"),
    ]
    for count, (place, message) in enumerate(expected):
        result = run(tmp_path / "main", *["x"] * count, check=False)
        assert result.returncode == 1
        assert result.stderr.startswith(place)
        assert message in result.stderr


@pytest.mark.skipif(not shutil.which("mpif90"), reason="needs MPI")
@pytest.mark.parametrize("interface", ["include 'mpif.h'", "use mpi", "use mpi_f08"])
def test_mpi_gets_device_addresses(interface, accfort, run, write):
    """A stand-in for the library notes the addresses, so that no MPI job has to start."""
    source = f"""\
        {interface}
        real, device :: a_d(4, 2)
        integer(8) :: seen
        common /noted/ seen
        call mpi_bcast(a_d(:, 2), 4, mpi_real, 0, mpi_comm_world, ierr)
        if (seen /= loc(a_d(1, 2))) error stop 'another address'
        end
    """
    note = """\
        subroutine mpi_bcast{}(buffer)
        integer(8) :: seen
        common /noted/ seen
        seen = loc(buffer)
        end
    """
    shown = [word for word in run("mpif90", "-show").stdout.split() if word.startswith("-I")]
    write("note.f90", note.format("") + note.format("_f08"))
    built = accfort(write("main.cuf", source), "note.f90", *shown, "-o", "main", check=False)
    if "different version of GNU Fortran" in built.stderr or "has format" in built.stderr:
        pytest.skip("MPI's modules are from another gfortran")
    assert built.returncode == 0, built.stderr
    assert run("./main", check=False).returncode == 0
