"""The checker and the runtime advise in the language of the directive at hand."""

import re


def notes_by_line(messages):
    """The last note on each line, which is the advice, with its column."""
    found = re.findall(r":(\d+):(\d+): note: (.*)", messages)
    return {int(line): (int(column), text) for line, column, text in found}


def test_the_checkers_advice(accfort, run, write, tmp_path):
    source = """\
module m
contains
  attributes(global) subroutine k(d)
    real :: d(9)
    d(1) = threadIdx%x
  end subroutine
end module
use m
real :: a(9)
real, device :: d(9)
integer :: at(9)
integer, device :: dat(9)
at = 1; dat = at; a = 0; d = 0
!$acc parallel loop
do i = 1, 9
  a(at(i)) = i
end do
!$cuf kernel do <<<*, *>>>
do i = 1, 9
  d(dat(i)) = i
end do
call k<<<1, 9>>>(d)
end
"""
    accfort("-fsanitize=acc", write("a.cuf", source))
    notes = notes_by_line(run(tmp_path / "a.out", check=False).stderr)
    assert notes[5] == (5, "call syncthreads between the two, or use an atomic function")
    assert notes[16][1].startswith("add private(a) for a temporary, a reduction clause or '!$acc")
    assert notes[20][1].startswith("update 'd' with an atomic function, or launch the loop with")


def test_the_runtimes_advice_for_do_concurrent(accfort, run, write, tmp_path):
    source = """\
real :: a(9), big(50000)
integer :: at(9)
at = 1; a = 0; big = 1
do concurrent (i = 1:9)
  a(at(i)) = i
end do
do step = 1, 12
  do concurrent (i = 1:9)
    a(i) = big(i)
  end do
end do
call clear(a)
end
subroutine clear(b)
real :: b(*)
do concurrent (i = 1:9)
  b(i) = 0
end do
end
"""
    accfort("-w", "-stdpar", "-gpu=nomanaged", "-fsanitize=acc", write("a.f90", source))
    said = run(tmp_path / "a.out", check=False).stderr
    notes = notes_by_line(said)
    assert notes[5][1].startswith("add local(a) for a temporary, 'reduce' for a reduction")
    assert notes[8] == (3, "make it allocatable, and compile with -gpu=managed")
    assert "a.f90:16:1: error: the size of 'b' is not known; declare it with its true" in said
    assert "$acc" not in said
