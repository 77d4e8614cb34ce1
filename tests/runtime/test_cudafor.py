"""The `cudafor` module, as Fortran programs use it."""

import os
import re
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "fortran"
FOLDER = Path(__file__).parent.parent.parent / "src" / "accfort" / "runtime"

MISTAKES = {
    "i = cudaMemcpy(x, c_null_ptr, 1)": "cudaMemcpy: one side is a c_ptr or c_devptr and the other",
    "i = cudaMemcpy(x, x, 1.0)": "cudaMemcpy: 'count' must be an integer",
    "i = cudaMemset(x, .true., 1)": "cudaMemset: 'value' must have the type and kind of 'devptr'",
    "i = cudaStreamCreate(n)": "cudaStreamCreate: 'stream' must be an integer of kind cuda_stream",
    "i = cudaGetDevice(x)": "cudaGetDevice: 'devnum' must be a scalar integer",
    "i = cudaMemGetInfo(n, n)": "cudaMemGetInfo: 'free' cannot hold",
}

KERNELS = """
    module tuned
      use cudafor
      private
      public :: report
    contains
      attributes(global) launch_bounds(256, 1) subroutine tiled(a)
        real :: a(*)
        real, shared :: tile(256), rest(*)
        tile(threadIdx%x) = 1
        rest(20000) = 2
        call syncthreads()
        a(1) = tile(1) + rest(20000)
      end subroutine

      attributes(global) subroutine unused()
      end subroutine

      subroutine report()
        type(cudaFuncAttributes) :: attr
        real, device :: a_d(1)
        real :: a(1)
        integer :: most, blocks, threads
        most = cudaFuncAttributeMaxDynamicSharedMemorySize
        print *, cudaFuncGetAttributes(attr, tiled), cudaFuncSetCacheConfig(tiled, 1)
        print *, attr%sharedSizeBytes, attr%maxThreadsPerBlock, attr%maxDynamicSharedSizeBytes
        print *, cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, tiled, 512, 0)
        print *, blocks, cudaOccupancyMaxPotentialBlockSize(most, threads, tiled, 0, 128)
        print *, threads
        call tiled<<<1, 1, 80000>>>(a_d)
        print *, cudaGetLastError()
        most = cudaFuncAttributeMaxDynamicSharedMemorySize
        print *, cudaFuncSetAttribute(tiled, most, 80000), cudaFuncSetAttribute(tiled, most, 10**6)
        call tiled<<<1, 1, 80000>>>(a_d)
        a = a_d
        print *, nint(a), cudaFuncGetAttributes(attr, elsewhere)
      end subroutine

      subroutine elsewhere()
      end subroutine
    end module

    use tuned
    call report()
    end
"""


@pytest.fixture(params=["simt", "nvidia"])
def device(request, standin_driver):
    return standin_driver | {"ACC_DEVICE_TYPE": request.param}


@pytest.mark.parametrize("name", ["cuda_memory", "cuda_devices"])
def test_routines(build, name, device, run):
    if (build.name, name) == ("address", "cuda_memory"):
        version = run(os.environ.get("ACCFORT_FC", "gfortran"), "-dumpversion").stdout
        if int(version.split(".")[0]) >= 16:
            pytest.skip("gfortran reads past the descriptor that it passes for `class(*) x(..)`")
    result = build.run(build.fortran_program(PROGRAMS / f"{name}.f90"), env=device)
    assert (result.stdout, result.stderr, result.returncode) == ("ok\n", "", 0)


def test_misuse(plain, write):
    cases = "".join(f"case ({n})\n{call}\n" for n, call in enumerate(MISTAKES))
    source = f"use cudafor\nreal x(2)\nread *, n\nselect case (n)\n{cases}end select\nend\n"
    program = plain.fortran_program(write("cuda_misuse.f90", source))
    env = {"ACC_DEVICE_TYPE": "simt", "ACCFORT_DEVICE_MEMORY": "4G"}
    for n, said in enumerate(MISTAKES.values()):
        result = plain.run(program, stdin=f"{n}\n", env=env)
        assert result.returncode == 1
        assert result.stderr.startswith(f"accfort: error: {said}")


def test_no_gpu_is_an_error_code(plain, write, standin_driver):
    source = "use cudafor\ni = cudaGetDeviceCount(n)\nprint *, i, n, cudaSetDevice(0)\nend\n"
    program = plain.fortran_program(write("cuda_count.f90", source))
    result = plain.run(program, env=standin_driver | {"STANDIN_GPUS": "0"})
    assert result.stdout.split() == ["100", "0", "100"]


def test_constants_agree_with_nvidias_header(cuda_toolkit, run, write):
    ours = re.findall(
        r":: (cuda[A-Z]\w+) = (\S+)", (FOLDER / "cudafor/cudafor_constants.h").read_text()
    )
    errors = re.findall(r'\{(\d+), "(cuda\w+)"', (FOLDER / "cudafor/cuda_device.c").read_text())
    assert [(name, code) for code, name in errors] == ours[: len(errors)]
    claims = [f'_Static_assert((long){name} == {value}, "{name}");' for name, value in ours]
    write("check.c", "\n".join(["#include <driver_types.h>", *claims]))
    result = run("gfortran", f"-I{cuda_toolkit / 'include'}", "-c", "check.c", check=False)
    assert (len(claims) > 150, result.stderr) == (True, "")


def test_attributes_of_a_private_kernel(accfort, run, write, standin_driver, libdevice):
    accfort("-O2", "-acc=gpu,simt", write("main.cuf", KERNELS), "-o", "main")
    for device in ("simt", "nvidia"):
        said = run("./main", env=standin_driver | {"ACC_DEVICE_TYPE": device}).stdout
        assert " ".join(said.split()) == "0 0 1024 256 48128 0 0 0 128 1 0 1 3 98"


def test_cudafor_brings_iso_c_binding(build_and_run):
    source = """
        use cudafor
        integer(c_int), target :: h(2) = [4, 5]
        integer, device :: d(2)
        integer, device, pointer :: p(:)
        d = 0
        i = cudaMemcpy(c_devloc(d(2)), c_loc(h), c_sizeof(h(1)))
        call c_f_pointer(c_devloc(d), p, [2])
        h = p
        print '(3i2)', i, h
        end
    """
    assert build_and_run(source, name="main.cuf") == " 0 0 4\n"


@pytest.mark.parametrize("flags", ["-fdefault-integer-8 -fno-underscoring", "-static -std=f2018"])
def test_options(build_and_run, flags):
    source = """
        use cudafor
        real, allocatable :: d(:)
        real :: h(2)
        i = cudaMalloc(d, 2)
        i = i + cudaMemsetAsync(d, 3, 2, 0)
        i = i + cudaMemcpy(h, d, 2, cudaMemcpyDeviceToHost)
        deallocate(d)
        print '(3i2)', i, nint(h)
        end
    """
    assert build_and_run(source, *flags.split()) == " 0 3 3\n"


def test_the_default_device_has_cudafor_even_if_a_directive_comes_first(build_and_run):
    source = """
        use cudafor
        !$acc serial copyout(n)
        n = 7
        !$acc end serial
        print '(2i2)', cudaDeviceSynchronize(), n
        end
    """
    assert build_and_run(source, name="main.cuf") == " 0 7\n"
