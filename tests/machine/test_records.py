"""What each processor's record says for gfortran's options, and that passes heed it."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import accfort
from accfort.driver.command import arm_names, target
from accfort.driver.command.request import parse
from accfort.driver.failure import Failure
from accfort.machine import aarch64, x86_64
from accfort.machine.description import CpuOptions, Host
from accfort.machine.nvidia import GPU

RUNTIME = Path(accfort.__file__).parent / "runtime"
CHECKED = {"lse", "sve", "sve2", "dotprod", "outline-atomics"}


def chosen(flags, architecture):
    return target.chosen_cpu(parse(flags.split()), architecture, defaults_to_host=False)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-mcpu=znver4", {"name": "x86-64", "vector_bits": 128, "has_fma": False}),
        ("-march=haswell -mtune=generic", {"name": "haswell", "vector_bits": 256, "has_fma": True}),
        ("-mavx2 -mno-fma -mcmodel=medium", {"features": ("+64bit", "+avx2", "-fma")}),
        ("-march=skylake-avx512", {"vector_bits": 256, "has_cheap_masks": True}),
        ("-march=skylake-avx512 -mprefer-vector-width=512", {"vector_bits": 512}),
        ("-march=znver4", {"vector_bits": 512, "vector_registers": 32, "has_slow_gathers": True}),
        ("-march=znver4 -mno-avx512f", {"has_cheap_masks": False, "vector_registers": 16}),
    ],
)
def test_x86_64(flags, expected):
    cpu = chosen(flags, "x86_64")
    assert {name: getattr(cpu, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("flags", "name", "tuned_for", "features"),
    [
        ("", "generic", None, "outline-atomics"),
        ("-mno-outline-atomics", "generic", None, ""),
        ("-mcpu=neoverse-n1", "neoverse-n1", None, "lse dotprod"),
        ("-mcpu=neoverse-v1", "neoverse-v1", None, "lse dotprod sve"),
        ("-tp grace", "neoverse-v2", None, "lse dotprod sve sve2"),
        ("-mcpu=neoverse-v2+nosve", "neoverse-v2", None, "lse dotprod"),
        ("-mcpu=neoverse-v2+nosve2", "neoverse-v2", None, "lse dotprod sve"),
        ("-march=armv8.2-a+sve", "generic", None, "lse sve"),
        ("-march=armv9-a", "generic", None, "lse dotprod sve sve2"),
        ("-march=armv8.1-a -mcpu=neoverse-v1", "generic", "neoverse-v1", "lse"),
        ("-mcpu=cortex-a72.cortex-a53", "generic", None, "outline-atomics"),
    ],
)
def test_aarch64(flags, name, tuned_for, features):
    cpu = chosen(flags, "aarch64")
    assert (cpu.name, cpu.tuned_for) == (name, tuned_for)
    assert CHECKED.intersection(cpu.needed_features()) == set(features.split())


def test_kernels_use_sve_on_the_host_only_if_linux_offers_it():
    options = CpuOptions(defaults_to_host=True)
    assert "-sve" in aarch64.describe(options, Host("neoverse-v1", {"lse": True})).features
    assert "+sve" in aarch64.describe(options, Host("neoverse-v1", {"sve": True})).features


def test_another_kind_of_processor_is_refused():
    with pytest.raises(Failure, match="builds for powerpc64le"):
        chosen("", "powerpc64le")


@pytest.mark.parametrize(
    ("flags", "version", "expected"),
    [
        ("-tp neoverse-v1", "12.2.0", "-mcpu=neoverse-v1"),
        ("-mcpu=neoverse-v2+nosve", "12.2.0", "-mcpu=demeter+nosve"),
        ("-tp grace", "13.1.0", "-mcpu=neoverse-v2"),
        ("-tp px", "13.1.0", "-mcpu=generic"),
        ("-march=armv9-a", "13.1.0", "-march=armv9-a"),
    ],
)
def test_gfortran_gets_names_that_it_knows(flags, version, expected):
    request = parse(flags.split())
    arm_names.respell(request, version)
    assert request.flags == request.link_line == [expected]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AFRT_WARP_SIZE", GPU.warp_size),
        ("AFRT_MOST_BLOCK_THREADS", GPU.most_threads),
        ("ACCFORT_LARGEST_PARAMETERS", GPU.parameter_bytes),
        ("DEFAULT_GRAIN", x86_64.BASELINE.work.launch),
    ],
)
def test_the_runtime_has_the_same_number_once(name, value):
    text = "".join(path.read_text() for path in RUNTIME.rglob("*.[ch]"))
    assert re.findall(rf"(?:{name} =|#define {name}) (\d+)", text) == [str(value)]


COLUMNS = """\
subroutine columns(n, a, b)
  real(8) :: a(n, 100), b(n, 100), work(100)
  !$acc parallel loop private(work)
  do i = 1, n
    work(1) = a(i, 1)
    do k = 2, 100
      work(k) = a(i, k) / (1 + work(k - 1))
    end do
    do k = 1, 100
      b(i, k) = work(101 - k)
    end do
  end do
end
"""


@pytest.mark.parametrize(
    ("change", "remark"),
    [
        ({}, "in strips of 256"),
        ({"second_cache_bytes": 256 << 10}, "in strips of 64"),
        ({"lanes": 1, "cycles": replace(x86_64.BASELINE.cycles, load=50)}, "would not be faster"),
    ],
)
def test_the_record_decides_how_a_nest_is_vectorized(
    change, remark, in_process, write, monkeypatch
):
    real = target.chosen_cpu
    monkeypatch.setattr(target, "chosen_cpu", lambda *a, **k: replace(real(*a, **k), **change))
    assert remark in in_process("accfort", "-Minfo", "-c", write("c.f90", COLUMNS)).stderr
