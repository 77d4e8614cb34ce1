"""The `openacc` module and openacc_lib.h, as Fortran programs use them."""

import re
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "fortran"

MISTAKES = {
    "absent": "acc_update_self: the data at @ to @ is not present on the device",
    "partly": "acc_copyout: the data at @ to @ is only partly present on the device",
    "real_bytes": "acc_copyin: 'bytes' must be an integer of kind 1, 2, 4 or 8",
    "array_bytes": "acc_copyin: 'bytes' must be a scalar",
    "negative_bytes": "acc_create: 'bytes' is -4; it must not be negative",
    "queue": "acc_wait: -9 is not a queue",
    "short_list": "acc_wait_any: 'count' is 3, but 'wait_arg' has 2 elements",
    "scalar_list": "acc_wait_any: 'wait_arg' must be an array of rank 1",
    "type": "acc_set_device_type: there is no device of type 8",
    "nvidia": "acc_init: cannot use the device 'nvidia'",
    "number": "acc_init_device: there is no discrete device number -2",
    "free": "acc_free: @ is not a block from acc_malloc on this device",
    "map_null": "acc_map_data: neither address may be null",
    "map_twice": "acc_map_data: the data at @ to @ is already present on the device",
    "unmap": "acc_unmap_data: the data at @ is not the start of data that acc_map_data mapped",
    "memcpy": "acc_memcpy_to_device: the destination is a null pointer",
    "d2d": "acc_memcpy_d2d: the data at @ to @ is not present on the device",
    "scalar_pointer": "acc_attach: gfortran does not pass the address of a scalar pointer",
}

# In the columns that both source forms accept.
BODY = """
      real a(10)
      call acc_set_device_type(acc_device_discrete)
      call acc_copyin(a, 20)
      call acc_copyout_finalize_async(a(6:), 1)
      print '(2l1)', acc_is_present(a(:5)), acc_is_present(a)
      end
"""


@pytest.mark.parametrize("name", ["data_routines", "attach_routines", "device_routines"])
def test_routines(build, name):
    result = build.run(build.fortran_program(PROGRAMS / f"{name}.f90"))
    assert (result.stdout, result.stderr, result.returncode) == ("ok\n", "", 0)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_misuse(build, mistake):
    result = build.run(build.fortran_program(PROGRAMS / "misuse.f90"), mistake)
    assert result.returncode == 1
    message = re.sub("0x[0-9a-f]+", "@", result.stderr)
    assert message.startswith(f"accfort: error: {MISTAKES[mistake]}")


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("main.f", "-Wall -Werror -Wno-unused-parameter"),
        ("main.f", "-ffixed-line-length-none"),
        ("main.f90", "-std=f2018"),
        ("main.f90", "-fdefault-integer-8"),
        ("main.f90", "-fno-underscoring"),
        ("main.f90", "-fsecond-underscore"),
    ],
)
@pytest.mark.parametrize("how", ["use openacc", "include 'openacc_lib.h'"])
def test_source_forms_and_options(build_and_run, how, name, flags):
    assert build_and_run(f"      {how}{BODY}", *flags.split(), name=name) == "TF\n"


def test_an_openmp_program_does_not_get_libgomps_routines(build_and_run):
    source = """
        use openacc
        use omp_lib
        interface
          integer function by_its_c_name() bind(c, name="acc_get_device_type")
          end function
        end interface
        integer :: kinds(0:1)
        !$omp parallel num_threads(2)
        kinds(omp_get_thread_num()) = acc_get_device_type()
        !$omp end parallel
        print '(l1)', all([kinds, by_its_c_name()] == acc_device_discrete)
        end
    """
    assert build_and_run(source, "-fopenmp", device="discrete") == "T\n"
