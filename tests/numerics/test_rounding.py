"""Equal inputs give equal bits, and kernels fuse multiply-adds only where gfortran does."""

import platform
from pathlib import Path

import pytest

from accfort.driver import settings
from accfort.driver.command.request import parse

HERE = Path(__file__).parent
IS_X86 = platform.machine() == "x86_64"
NATIVE = "-march=native" if IS_X86 else "-mcpu=native"

AS_ON_THE_HOST = """
program main
  implicit none
  integer, parameter :: n = 203
  real(8) :: a(n), b(n), c(n), device(n, 5), host(n, 5)
  real :: tens(8)
  integer :: i, digits(8)
  call random_number(a); call random_number(b); call random_number(c)
  tens = [(10.0**i, i=1, 8)]
  do i = 1, n
    FORMULAS(host)
  end do
  !$acc parallel loop
  do i = 1, n
    FORMULAS(device)
  end do
  !$acc kernels
  digits = floor(log10(tens))
  !$acc end kernels
  print *, count(device /= host), count(digits /= [(i, i=1, 8)])
end program
"""
FORMULAS = """{0}(i, 1) = a(i)*b(i) + c(i)
    {0}(i, 2) = a(i) - b(i)*c(i)
    {0}(i, 3) = (a(i)*c(i)) - b(i)
    {0}(i, 4) = a(i)*a(i) - b(i)*b(i)
    {0}(i, 5) = sum(a(:i))"""


@pytest.mark.parametrize("flags", ["", f"-O3 {NATIVE}", f"-Ofast {NATIVE}"])
def test_equal_inputs_give_equal_bits(flags, accfort, run, tmp_path):
    accfort("-acc=multicore,simt", *flags.split(), HERE / "equal_bits.f90", "-o", "main")
    for device, threads in (("host", "1"), ("multicore", "3"), ("simt", "2")):
        env = {"ACC_DEVICE_TYPE": device, "ACC_NUM_CORES": threads, "ACCFORT_GRAIN": "0"}
        assert run(tmp_path / "main", env=env).stdout == "ok\n"


@pytest.mark.parametrize("flags", ["", f"-O2 {NATIVE}"])
def test_kernels_round_as_the_host_does(flags, build_and_run):
    source = AS_ON_THE_HOST
    for name in ("host", "device"):
        source = source.replace(f"FORMULAS({name})", FORMULAS.format(name))
    assert build_and_run(source, *flags.split()).split() == ["0", "0"]


X86_OPTIONS = [
    "-O3", "-fast", "-fast -Mfma", "-fast -tp haswell", "-fast -tp haswell -Mnofma", "-O2 -mfma",
    "-O2 -mavx2", "-O2 -mavx512f", "-Os -march=znver2", "-O1 -mfma", "-Og -mfma", "-mfma",
    "-O2 -march=sandybridge", "-O2 -march=x86-64-v3 -mno-fma", "-O2 -march=haswell -mno-avx",
    "-O2 -march=bdver1", "-O2 -mfma -std=f2018", "-O2 -mfma -ffp-contract=on", "-O2 -march=native",
]  # fmt: skip
ARM_OPTIONS = ["", "-O1", "-O2", "-Os", "-fast", "-fast -Mnofma"]


@pytest.mark.parametrize("options", X86_OPTIONS if IS_X86 else ARM_OPTIONS)
def test_the_options_that_fuse_are_gfortrans(options, in_process, write, tmp_path):
    write("f.f90", "real function f(a, b, c)\nf = a*b + c\nend function\n")
    in_process("accfort", *options.split(), "-S", "f.f90")
    code = settings.code_settings(parse(options.split()), platform.machine(), frozenset())
    assert code.fuse == ("fmadd" in (tmp_path / "f.s").read_text())
