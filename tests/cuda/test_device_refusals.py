"""Mistakes in kernels and launches are errors at their place, when compiling or when running."""

from pathlib import Path

import pytest

from accfort.fortran.cuda.intrinsics import DEVICE_INTRINSICS
from accfort.lower.intrinsics.cuda import ACTIONS

SOURCE = """module m
  type :: pair
    real :: x, y
  end type
  real :: on_host
contains
  subroutine plain(a)
  end subroutine
  attributes(device) subroutine helper(a)
  end subroutine
  attributes(global) subroutine other(a)
    real :: a(:)
  end subroutine
  {prefix} subroutine k(a, n)
    real :: a(*)
    integer, value :: n
    {declaration}
    {device}
  end subroutine
end module
subroutine caller(h, a_d, p_d, n_d)
  use m
  real :: h(8)
  real, device :: a_d(8)
  type(pair), device :: p_d(8)
  integer, device :: n_d
  {host}
end subroutine
"""
DEFAULTS = {"prefix": "attributes(global)", "declaration": "", "device": "", "host": ""}
LINES = {"prefix": 14, "declaration": 17, "device": 18, "host": 27}
LOOP = "\ndo i = 1, 8\n{}\nend do"

MISTAKES = [
    ("host", "call k(a_d, 1)", "'k' is a kernel; launch it"),
    ("host", "call helper(a_d(1))", "only on the device"),
    ("host", "call plain<<<1, 1>>>(a_d(1))", "'plain' is not a kernel"),
    ("host", "call unknown<<<1, 1>>>(a_d)", "no interface says"),
    ("host", "call k<<<1, 1>>>(h, 1)", "'h' is host data"),
    ("host", "call k<<<1, 1>>>(n=1, a=h(2))", "'h(2)' is host data"),
    ("host", "call k<<<1, 1>>>([1.0], 1)", "is host data"),
    ("host", "call k<<<1, 1>>>(a_d, n_d)", "'n_d' is on the device"),
    ("host", "call k<<<1, 1>>>(a_d(::2), 1)", "not contiguous"),
    ("host", "call other<<<1, 1>>>(p_d%x)", "pass the whole array"),
    ("host", "call other<<<1, 1>>>(a_d([1, 3]))", "vector subscript"),
    ("host", "call k<<<1>>>(a_d, 1)", "write <<<grid, block>>>"),
    ("host", "call k<<<1, 1, 0, 0, 0>>>(a_d, 1)", "write <<<grid, block>>>"),
    ("host", "call k<<<1, 1(a_d, 1)", "has no '>>>'"),
    ("host", "call k<<<1.5, 1>>>(a_d, 1)", "unless it is a dim3"),
    ("host", "!$cuf kernel do <<<*, *>>> async" + LOOP.format("a_d(i) = 0"), "cannot read 'async'"),
    ("host", "!$cuf kernel do(2)" + LOOP.format("a_d(i) = 0"), "2 tightly nested"),
    ("host", "!$cuf kernel do" + LOOP.format("h(i) = 0"), "the host array 'h'"),
    ("host", "!$cuf kernel do" + LOOP.format("a_d(1) = 2 * a_d(1) + i"), "'a_d(...)' at once"),
    ("host", "!$cuf kernel do" + LOOP.format("call syncthreads"), "a thread of its own"),
    ("host", "!$cuf kernel do" + LOOP.format("call plain(a_d(i))"), "only on the host"),
    (
        "host",
        "!$acc kernels" + LOOP.format("h(i) = threadIdx%x") + "\n!$acc end kernels",
        "its own",
    ),
    ("device", "call plain(a(1))", "'plain' exists only on the host"),
    ("device", "call other(a(:n))", "only the host can launch"),
    ("device", "call other<<<1, 1>>>(a(:n))", "cannot launch"),
    ("device", "a(1) = on_host", "uses the host's 'on_host'"),
    ("device", "threadIdx%x = 1", "not a variable"),
    ("device", "n = atomicAdd(n + 1, 1)", "must be a variable"),
    ("device", "n = atomicAdd(n, 1.5)", "must be a scalar integer"),
    ("device", "n = atomicAnd(a(1), 1)", "must be a scalar integer"),
    ("device", "n = __shfl(n)", "'srclane' of '__shfl' is missing"),
    ("device", "n = syncthreads()", "calls a subroutine"),
    ("device", "a(1) = __fadd_rz(a(1), a(2))", "__fadd_rz"),
    ("declaration", "real, shared :: s = 1; a(1) = s", "cannot be allocatable, a pointer, or init"),
    ("prefix", "attributes(global, device)", "cannot have attributes(device, global)"),
    ("prefix", "attributes(device) launch_bounds(64)", "only a kernel"),
    ("prefix", "attributes(global) launch_bounds(2048)", "from 1 to 1024"),
    ("prefix", "attributes(global) cluster_dims(2, 1, 1)", "clusters"),
]


@pytest.mark.parametrize(("where", "text", "message"), MISTAKES, ids=[m[1] for m in MISTAKES])
def test_compile_error(where, text, message, in_process, write):
    write("bad.cuf", SOURCE.format(**DEFAULTS | {where: text}))
    result = in_process("accfort", "-emit=mapped", "bad.cuf", "-o", "-", check=False)
    first = result.stderr.splitlines()[0]
    assert result.returncode == 1
    assert message in first
    assert 0 <= int(first.split(":")[1]) - LINES[where] <= text.count("\n")


@pytest.mark.parametrize(
    ("code", "waits"),
    [("s(n) = s(n + 16)", 2), ("x = s(n + 16); call syncwarp(); s(n) = x", 1)],
)
def test_a_warp_is_kept_in_step_only_where_the_code_counts_on_that(code, waits, in_process, write):
    parts = {"declaration": "real, shared, volatile :: s(64); real :: x", "device": code}
    write("old.cuf", SOURCE.format(**DEFAULTS | parts))
    mapped = in_process("accfort", "-emit=mapped", "old.cuf", "-o", "-").stdout
    assert mapped.count("gpu.sync_warp") == waits


def test_each_intrinsic_has_an_action_and_is_documented():
    page = (Path(__file__).parents[2] / "docs/cuda-fortran.md").read_text("utf-8")
    assert [name for name in DEVICE_INTRINSICS if f"`{name}`" not in page] == []
    assert {row.action for row in DEVICE_INTRINSICS.values()} == set(ACTIONS)


def test_what_only_the_running_program_can_tell(accfort, run, write, tmp_path):
    write(
        "main.cuf",
        """module m
        real, constant :: c = 2; contains
          attributes(device) real function f()
            f = 1
          end function
          attributes(global) subroutine k(a)
            real :: a(*)
          end subroutine
          subroutine launch(a)
            real, device :: a(:)
            call k<<<1, 1>>>(a)
          end subroutine
        end module
        attributes(global) subroutine outside
        end subroutine
        module more
        use m
        contains
          attributes(host, device) elemental real function both(x)
            real, intent(in) :: x
            both = x
            if (on_device()) both = c
            if (x < 0) both = c
          end function
          real function first(a, reads)
            !$acc routine seq
            real, device :: a(:)
            logical :: reads
            first = size(a)
            if (reads) first = a(1)
          end function
          attributes(global) subroutine tiles(a)
            real :: a(*)
            real, shared :: one(blockDim%x), other(blockDim%x)
            one(threadIdx%x) = 1; other(threadIdx%x) = 2; a(1) = one(1) + other(1)
          end subroutine
        end module
        use more
        real, device :: a(8)
        if (both(1.) + first(a, command_argument_count() == 3) /= 9) error stop
        if (command_argument_count() == 4) print *, both(-1.)
        call tiles<<<1, 8, merge(60, 64, command_argument_count() == 5)>>>(a)
        x = a(1)
        associate (odd => a(::2))
          if (command_argument_count() == 6) call k<<<1, 1>>>(odd)
        end associate
        if (command_argument_count() == 1) print *, f()
        if (command_argument_count() == 2) call outside
        call launch(a(::2))
        end
        """,
    )
    accfort("main.cuf", "-o", "main")
    expected = [
        "main.cuf:11:30: error: 'a' is not contiguous",
        "main.cuf:3:11: error: the host called the device procedure 'f'",
        "main.cuf:14:9: error: the host called this kernel without <<<grid, block>>>",
        "main.cuf:30:13: error: the host called 'first', and cannot use the device data",
        "main.cuf:23:13: error: the host called 'both', and cannot use the device data",
        "main.cuf:34:46: error: the shared array 'other' needs 64 bytes",
        "main.cuf:45:63: error: 'odd' is not contiguous",
    ]
    for count, message in enumerate(expected):
        result = run(tmp_path / "main", *"x" * count, check=False)
        assert result.returncode > 0
        assert message in result.stderr
