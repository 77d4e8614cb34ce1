"""A program carries the parts of the runtime that it uses, and all if others may need them."""

import shlex
import shutil

import pytest

# A symbol of each part, and of each device in the GPU's.
MARKS = {
    "core": "afrt_cpu_ops",
    "openacc": "accfort_c_copyin",
    "simt": "afrt_run_blocks",
    "nvidia": "afrt_load_driver",
    "cudafor": "accfort_cudafor_mem_get_info_",
    "sanitizer": "afrt_check_host",
    "nvtx": "accfort_nvtx_end_",
}
GPU = {"simt", "nvidia"}

KERNEL = """
integer :: a(8)
!$acc parallel loop copyout(a)
do i = 1, 8
  a(i) = i
end do
print '(i0)', sum(a)
end
"""
DATA = """
subroutine keep(a)
  integer :: a(8)
  !$acc enter data copyin(a)
end
"""

# It sees the program's mapping only if the two share a present table.
CUDA_LIBRARY = """
subroutine double(a) bind(C, name="twice")
  use cudafor
  use openacc
  integer :: a(8)
  integer, allocatable, device :: d(:)
  if (.not. acc_is_present(a)) error stop 'not present'
  allocate(d(8))
  d = 2
  !$acc parallel loop present(a)
  do i = 1, 8
    a(i) = a(i) * d(i)
  end do
  if (cudaDeviceSynchronize() /= 0) error stop 'not synchronized'
end
"""
CALLS_LIBRARY = """
interface
  subroutine double(a) bind(C, name="NAME")
    integer :: a(8)
  end
end interface
integer :: a(8)
!$acc data copyout(a)
!$acc parallel loop
do i = 1, 8
  a(i) = i
end do
call double(a)
!$acc end data
print '(i0)', sum(a)
end
"""
OPENS_LIBRARY = """
#include <dlfcn.h>
void open_and_call(int *a) {
    ((void (*)(int *))dlsym(dlopen("./libcuda_part.so", RTLD_NOW), "twice"))(a);
}
"""


@pytest.fixture
def parts(run):
    def parts(path):
        lines = run("nm", "--defined-only", path).stdout.splitlines()
        symbols = {line.split()[-1] for line in lines}
        return {part for part, mark in MARKS.items() if mark in symbols}

    return parts


def test_a_program_for_the_cpu_has_only_the_core_and_heeds_the_environment(
    accfort, run, write, parts
):
    accfort("-acc=multicore", "-c", write("main.f90", KERNEL), write("data.f90", DATA))
    run("ar", "rcs", "libdata.a", "data.o")
    for flags in (["-static", "data.o"], ["-fopenmp", "-L.", "-ldata", "-lm"], ["data.o"]):
        accfort("main.o", *flags)
        assert parts("a.out") == {"core"}, flags

    for device in ("host", "multicore", "discrete", "simt"):
        result = run("./a.out", env={"ACC_DEVICE_TYPE": device, "ACCFORT_PROFILE": "1"})
        assert (result.stdout, "main.f90:3" in result.stderr) == ("36\n", True)
    result = run("./a.out", env={"ACC_DEVICE_TYPE": "nvidia"}, check=False)
    assert "this program has no code for it; compile with -acc=gpu" in result.stderr


@pytest.mark.parametrize(
    ("start", "flag", "expected"),
    [
        ("", "-acc=simt", GPU),
        ("", "-fsanitize=acc", {"sanitizer"}),
        ("use nvtx\ninteger a(8)\ncall nvtxStartRange('open')", "-O0", {"nvtx"}),
        ("use openacc\ninteger a(8)\ncall acc_wait_all", "-O0", {"openacc"}),
        (
            "use openacc\ninteger a(8)\nif (acc_get_cuda_stream(1) == 0) error stop",
            "-O0",
            GPU,
        ),
    ],
    ids=["simt", "sanitizer", "nvtx", "openacc", "streams"],
)
def test_each_part_comes_with_its_use(build_and_run, parts, start, flag, expected):
    source = KERNEL.replace("integer :: a(8)", start) if start else KERNEL
    assert build_and_run(source, "-acc=multicore", flag, device="simt") == "36\n"
    assert parts("main") == {"core", *expected}


def test_data_directives_alone_can_use_a_gpu(build_and_run, parts, write, standin_driver):
    write("data.f90", DATA)
    source = """
        use openacc
        integer :: a(8) = 0
        call keep(a)
        print '(l1)', acc_get_device_type() == acc_device_nvidia
        end
    """
    assert build_and_run(source, "-acc=multicore", "data.f90", env=standin_driver) == "T\n"
    assert parts("main") == {"core", "openacc", *GPU}


def test_a_library_that_needs_other_parts_shares_the_programs_runtime(accfort, run, write, parts):
    library = write("library.cuf", CUDA_LIBRARY)
    accfort("-acc=simt", "-shared", "-fPIC", library, "-o", "libcuda_part.so")
    assert parts("libcuda_part.so") == set(MARKS)
    accfort("-shared", "-fPIC", write("loader.c", OPENS_LIBRARY), "-o", "libloader.so")
    for name in ("twice", "open_and_call"):
        accfort("-acc=multicore", "-c", write(f"{name}.f90", CALLS_LIBRARY.replace("NAME", name)))

    for inputs in (
        ["twice.o", "-lcuda_part"],
        ["open_and_call.o", "loader.c"],
        ["open_and_call.o", "-lloader"],
        ["open_and_call.o", "-Wl,-lloader"],
    ):
        accfort(*inputs, "-L.", "-Wl,-rpath,$ORIGIN")
        assert run("./a.out", env={"ACC_DEVICE_TYPE": "simt"}).stdout == "72\n", inputs


def test_an_earlier_libgomp_does_not_answer_for_a_part(accfort, run, write):
    source = """
        interface
          integer function device_type() bind(C, name="acc_get_device_type")
          end
        end interface
        !$acc serial
        !$acc end serial
        print '(i0)', device_type()
        end
    """
    accfort("-acc=multicore", write("main.f90", source), "-lgomp")
    assert run("./a.out", env={"ACC_DEVICE_TYPE": "discrete"}).stdout == "17\n"


@pytest.mark.skipif(not shutil.which("cc"), reason="needs cc")
def test_another_compilers_link_takes_every_part(accfort, run, write, parts):
    accfort("-acc=multicore", "-fPIC", "-c", write("data.f90", DATA))
    flags = shlex.split(accfort("--print-link-flags").stdout)
    run("cc", "-shared", "data.o", *flags, "-o", "libdata.so")
    assert parts("libdata.so") == set(MARKS)
