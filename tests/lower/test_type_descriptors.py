"""Generated code follows the type descriptors: each test edits one in the IR's text."""

from pathlib import Path

import pytest

from accfort.targets import recovery
from accfort.targets.settings import CodeSettings

TYPES = """
module m
  type :: t
    integer :: key = 123456
  end type
  type :: leaf
    real, allocatable :: x(:)
  end type
  type :: grid
    real(8) :: pad(5)
    type(leaf) :: leaves(3)
    character(:), allocatable :: name
  end type
contains
  subroutine clear(v)
    !$acc routine
    type(t), intent(out) :: v
  end subroutine
end module
"""
DEFAULT, OTHER = ((number).to_bytes(4, "little").hex() for number in (123456, 654321))
INITIALIZED = {
    "local": "subroutine s(k)\nuse m\n!$acc routine\ntype(t) :: v\nk = v%key\nend",
    "intent(out)": "",
    "result": "subroutine s(k)\nuse m\n!$acc routine\nassociate(v => f())\nk = v%key\n"
    "end associate\ncontains\ntype(t) function f()\nend function\nend",
    "private": "subroutine s(k)\nuse m\ntype(t) :: v\n"
    "!$acc serial private(v) copyout(k)\nk = v%key\n!$acc end serial\nend",
}
DEEP_COPY = """
subroutine s(g)
  use m
  type(grid) :: g
  !$acc serial
  g%leaves(2)%x(1) = len(g%name)
  !$acc end serial
end
"""


@pytest.fixture
def lowered(in_process):
    def lowered(source):
        Path("t.f90").write_text(source)
        return in_process("accfort", "-emit=acc", "t.f90", "-o", "-").stdout

    return lowered


@pytest.fixture
def llvm_text(in_process):
    def llvm_text(ir):
        Path("t.mlir").write_text(ir)
        return in_process("accfort-opt", "--emit=llvm", "t.mlir").stdout

    return llvm_text


@pytest.mark.parametrize("kind", INITIALIZED)
def test_default_value_is_the_descriptors_and_folds(kind, lowered, llvm_text):
    types = TYPES.partition("contains")[0] + "end module\n" if INITIALIZED[kind] else TYPES
    ir = lowered(types + INITIALIZED[kind])
    (line,) = (line for line in ir.splitlines() if DEFAULT in line)
    assert "fir.type_info @type.m.t," in line
    text = llvm_text(ir.replace(DEFAULT, OTHER))
    code = recovery.compile_text(text, CodeSettings(), with_remarks=False, as_object=False).code
    assert b"store i32 654321" in code
    assert b"123456" not in code


def row(offset, descriptor_size, extent, element_size, inner, length):
    numbers = (offset, descriptor_size, extent, element_size, inner, length)
    return ", ".join(f"i64 {number}" for number in numbers)


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        ('"leaves" offset(40)', '"leaves" offset(48)', row(40, 0, 3, 64, 3, 0), "48, i64 0, i64 3"),
        ("extent(3)", "extent(2)", row(40, 0, 3, 64, 3, 0), row(40, 0, 2, 64, 3, 0)),
        ("size(64)", "size(96)", row(40, 0, 3, 64, 3, 0), row(40, 0, 3, 96, 3, 0)),
        ("elementSize(4)", "elementSize(2)", row(0, 64, 1, 4, -1, 0), row(0, 64, 1, 2, -1, 0)),
        ("descriptorSize(64)", "descriptorSize(72)", row(0, 64, 1, 4, -1, 0), "0, i64 72, i64 1"),
        ("lengthOffset(240)", "lengthOffset(248)", row(232, 8, 0, -1, -1, 8), "-1, i64 -1, i64 16"),
    ],
    ids=lambda text: text.partition("(")[0][:16],
)
def test_deep_copy_follows_the_component_table(old, new, before, after, lowered, llvm_text):
    ir = lowered(TYPES + DEEP_COPY)
    assert ir.count(old) == 1
    plain, edited = llvm_text(ir), llvm_text(ir.replace(old, new))
    assert before in plain and after not in plain
    assert after in edited and before not in edited
