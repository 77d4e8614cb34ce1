"""Floating-point traps, flags and modes in kernels."""

import platform
import signal
from pathlib import Path

import pytest

HERE = Path(__file__).parent
TRAPS = "-Ktrap=fp"
CAN_TRAP = platform.machine() == "x86_64"  # most Arm processors cannot


@pytest.mark.parametrize("kernels_know", [True, False], ids=["all files", "only the main program"])
def test_traps_flags_and_modes(kernels_know, accfort, run, tmp_path):
    own = ["-O3", "-acc=multicore,simt", *[TRAPS] * kernels_know]
    accfort(*own, "-c", HERE / "exception_kernels.f90", "-o", "kernels.o")
    accfort(TRAPS, HERE / "traps.f90", "kernels.o", "-o", "traps")
    accfort("-acc=multicore,simt", HERE / "flags_and_modes.f90", "kernels.o", "-o", "flags")
    for device in ("host", "multicore", "discrete", *["simt"] * kernels_know):
        env = {"ACC_DEVICE_TYPE": device, "ACC_NUM_CORES": "3", "ACCFORT_GRAIN": "0"}
        assert run(tmp_path / "flags", env=env).stdout == "ok\n"
        assert run(tmp_path / "traps", "none", env=env).stdout == "ok\n"
        for fault in ("zero", "routine", "invalid", "overflow") if CAN_TRAP else ():
            result = run(tmp_path / "traps", fault, env=env, check=False)
            assert result.returncode == -signal.SIGFPE, (device, fault)


CALLER = """
program main
  use exception_routines
  real(8) :: y(100)
  !$acc parallel loop
  do i = 1, 100
    y(i) = inverse(i - 1d0)
  end do
  print *, y(1) > huge(y)
end program
"""


@pytest.mark.parametrize(("options", "traps"), [("-O2", CAN_TRAP), ("-Ofast", False)])
def test_a_routine_in_another_object_traps_unless_it_has_fast_math(
    options, traps, accfort, run, write, tmp_path
):
    accfort(options, "-c", HERE / "exception_kernels.f90", "-o", "kernels.o")
    accfort(TRAPS, write("main.f90", CALLER), "kernels.o", "-o", "main")
    result = run(tmp_path / "main", check=False)
    assert (result.returncode, result.stdout.split()) == (
        (-signal.SIGFPE, []) if traps else (0, ["T"])
    )
