"""The runtime's declarations of the CUDA driver, and what it does without one."""

import ctypes.util
import os
import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent.parent.parent / "src" / "accfort" / "runtime"
FIELDS_2D = {
    "x": "XInBytes", "y": "Y", "memory_type": "MemoryType", "host": "Host", "device": "Device",
    "array": "Array", "pitch": "Pitch",
}  # fmt: skip
FIELDS = {"2d": FIELDS_2D, "3d": FIELDS_2D | {"z": "Z", "level": "LOD", "height": "Height"}}


def test_declarations_agree_with_nvidias_header(cuda_toolkit, run, write):
    headers = "".join((FOLDER / "devices/nvidia" / n).read_text() for n in ("driver.h", "cuda.h"))
    constants = re.findall(r"AF(CU\w+) =", headers)
    claims = [f"(int)AF{name} == (int){name}" for name in constants]
    for rank, fields in FIELDS.items():
        theirs, side = f"CUDA_MEMCPY{rank.upper()}", f"cu_side_{rank}"
        for ours, name in fields.items():
            at = f"offsetof({side}, {ours})"
            claims.append(f"{at} == offsetof({theirs}, src{name})")
            claims.append(f"sizeof({side}) + {at} == offsetof({theirs}, dst{name})")
        claims.append(f"2 * sizeof({side}) == offsetof({theirs}, WidthInBytes)")
    source = """
        #define _GNU_SOURCE
        #include <cuda.h>
        #include "devices/nvidia/cuda.h"
        #define SAME(name, ...) _Static_assert( \\
            __builtin_types_compatible_p(__typeof__(&name), __typeof__(afrt_cuda.name)), #name);
        AFRT_DRIVER_FUNCTIONS(SAME)
        #define FITS(name, ...) _Static_assert( \\
            __builtin_types_compatible_p(__typeof__(name), unsigned(__VA_ARGS__)), #name);
        AFRT_CUDAFOR_FUNCTIONS(FITS)
    """
    write("check.c", source + "".join(f'_Static_assert({c}, "{c}");\n' for c in claims))
    includes = [f"-I{FOLDER}", f"-I{FOLDER}/include", f"-I{cuda_toolkit / 'include'}"]
    result = run(os.environ.get("ACCFORT_FC", "gfortran"), *includes, "-c", "check.c", check=False)
    assert (len(constants) > 20, result.stderr) == (True, "")


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="a driver is installed")
def test_no_driver(plain):
    cases = plain.c_program("cases", sorted(Path(__file__).with_name("cases").glob("*.c")))
    result = plain.run(cases, "no_such_gpu", env={"ACC_DEVICE_TYPE": "nvidia"})
    said = "t.f90:1:1: error: cannot use the device 'nvidia': the NVIDIA driver is not installed"
    assert (result.returncode, result.stderr[: len(said)]) == (1, said)


def test_a_c_file_of_an_openmp_program_gets_our_routines(accfort, run, write, standin_driver):
    source = """
        #include <openacc.h>
        int has_stream_(void) { return acc_get_cuda_stream(1) != 0; }
    """
    write("library.c", source)
    write("main.f90", "use openacc\ninteger has_stream\nprint '(i0)', has_stream()\nend\n")
    accfort("-fopenmp", "main.f90", "library.c", "-o", "main")
    assert run("./main", env=standin_driver).stdout == "1\n"


def test_a_static_program_links_quietly_and_says_why_it_has_no_gpu(accfort, run, write):
    write("main.f90", "use openacc\ncall acc_init(acc_device_nvidia)\nend\n")
    assert accfort("-static", "main.f90", "-o", "main").stderr == ""
    assert "linked with -static cannot load the NVIDIA driver" in run("./main", check=False).stderr
