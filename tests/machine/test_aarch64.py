"""Builds with a gfortran for AArch64, and runs the programs under qemu-user."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# Debian's, and conda-forge's.
COMPILERS = ("aarch64-linux-gnu-gfortran", "aarch64-conda-linux-gnu-gfortran")
EMULATORS = ("qemu-aarch64", "qemu-execve-aarch64")
THREADS = {"ACC_NUM_CORES": "3", "ACCFORT_GRAIN": "0"}
ALL_DEVICES = ("multicore", "discrete", "simt")
OLDEST = "-march=armv8-a" * (platform.machine() == "aarch64")  # the default of a cross compiler
# Each with a different -mcpu=, and the processor that qemu must be for it.
SAMPLE = [
    ("machine/aarch64_habits.f90", OLDEST, "cortex-a53", ALL_DEVICES),
    ("programs/compute/atomic_forms.f90", "-mcpu=neoverse-n1", "neoverse-n1", ALL_DEVICES),
    ("programs/compute/reduction_operators.f90", "-mcpu=neoverse-v1", "max", ALL_DEVICES),
    ("programs/data/async_ordering.f90", "-mcpu=neoverse-v2", "max", ("discrete", "simt")),
    ("programs/cuda/waiting_threads.cuf", "-march=armv8.2-a", "neoverse-n1", ("simt",)),
]
KERNELS = """\
subroutine axpy(n, a, x, y)
  real(8) :: a, x(n), y(n)
  !$acc parallel loop
  do i = 1, n
    y(i) = y(i) + a * x(i)
  end do
end
subroutine tickets(n, next, ticket)
  integer :: ticket(n)
  !$acc parallel loop copy(next)
  do i = 1, n
    !$acc atomic capture
    next = next + 1
    ticket(i) = next
    !$acc end atomic
  end do
end
"""


def installed(names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"{names[0]} was not found; scripts/test installs it"
    return found


def ask(compiler, question):
    return subprocess.check_output([compiler, question], text=True).strip()


@pytest.fixture(autouse=True)
def cross_compiler(monkeypatch):
    found = installed(COMPILERS)
    monkeypatch.setenv("ACCFORT_FC", found)
    return found


@pytest.fixture
def emulate(run, cross_compiler):
    def folder_of(library):
        return Path(os.path.normpath(ask(cross_compiler, f"-print-file-name={library}"))).parent

    root = folder_of("ld-linux-aarch64.so.1").parent
    libraries = f"{folder_of('libgfortran.so.5')}:{folder_of('libgcc_s.so.1')}"
    qemu = (installed(EMULATORS), "-L", root, "-E", f"LD_LIBRARY_PATH={libraries}")
    return lambda cpu, **keywords: run(*qemu, "-cpu", cpu, "a.out", **keywords)


@pytest.mark.parametrize(("path", "flag", "cpu", "devices"), SAMPLE, ids=[s[0] for s in SAMPLE])
def test_program(path, flag, cpu, devices, accfort, emulate):
    built = accfort("-O2", "-acc=multicore,simt", *flag.split(), HERE.parent / path)
    assert "not a recognized" not in built.stderr  # LLVM, of a processor or a feature
    for device in devices:
        printed = emulate(cpu, env={"ACC_DEVICE_TYPE": device, **THREADS}).stdout
        assert printed.split()[-1:] == ["ok"], f"on {device}: {printed}"


def test_kernels_have_neon_and_atomics_that_order(accfort, run, write, cross_compiler):
    accfort("-O2", "-mcpu=neoverse-n1", "-c", write("k.f90", KERNELS))
    objdump = cross_compiler.removesuffix("gfortran") + "objdump"
    listing = run(objdump, "-d", "k.o").stdout
    kernels = "".join(re.findall(r"(?s)<\w+\.line\d+_of_k_f90[^>]*>:\n.*?\n\n", listing + "\n"))
    assert re.search(r"fmla\sv\d+\.2d", kernels)
    assert re.findall(r"\sldadd\w*", kernels) and not re.search(r"\sldadd[al]?\s", kernels)


def test_a_processor_that_lacks_a_feature_is_told_so(accfort, write, emulate):
    accfort("-mcpu=neoverse-v2", write("k.f90", f"{KERNELS}end\n"))
    result = emulate("neoverse-n1", check=False)
    assert result.returncode == 1
    assert re.search(r"need a CPU with .*sve2, which this one lacks", result.stderr)


def test_there_is_no_real_of_kind_10(accfort, write):
    result = accfort("-c", write("k.f90", KERNELS.replace("real(8)", "real(10)")), check=False)
    assert result.returncode == 1
    assert "10 is not a kind of real; the kinds are 4, 8, 16" in result.stderr
