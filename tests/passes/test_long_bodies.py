"""The compiler's work grows no faster than a loop's body. It is counted in calls, not timed."""

import itertools
import threading

import pytest

from accfort.passes.cpu.vectorize import strips

COLUMN = "do j = 2, m\n  a(i, j) = a(i, j - 1) / x + {k}\nend do\n"


def repeated(text, count):
    return "".join(text.format(k=k) for k in range(1, count + 1))


def subroutine(body, clauses="", declarations=""):
    return f"""subroutine f(a, b, n, m, x, s)
real(8) :: a(n, m), b(n, *), x, s
{declarations}
!$acc parallel loop present(a, b(:, :m)) {clauses}
do i = 1, n
{body}
end do
end
"""


def one_sum(count):
    terms = repeated("s = s + x * {k}\n", count)
    return subroutine(f"do j = 1, m\n{terms}end do", "reduction(+:s)")


def many_sums(count):
    terms = repeated("s{k} = s{k} + x\n", count)
    before, after = repeated("s{k} = 0\n", count), repeated("b(i, {k}) = s{k}\n", count)
    body = f"{before}do j = 1, m\n{terms}end do\n{after}"
    return subroutine(body, declarations=repeated("real(8) :: s{k}\n", count))


def cycles(count):
    return subroutine(repeated(COLUMN, 1) + repeated("if (b(i, 1) > {k}) cycle\n", count))


def inner_loops(count):
    return subroutine(repeated(COLUMN, count))


@pytest.fixture
def compile_text(in_process, write, tmp_path):
    def compile_text(source):
        flags = ("-O2", "-acc=multicore", "-Minfo", "-emit=llvm", "-o", "out.ll")
        said = in_process("accfort", *flags, write("long.f90", source)).stderr
        return said, (tmp_path / "out.ll").read_text()

    return compile_text


@pytest.mark.parametrize(
    ("make", "count"), [(one_sum, 60), (many_sums, 60), (cycles, 150), (inner_loops, 15)]
)
def test_twice_the_body_is_about_twice_the_work(make, count, compile_text):
    def calls(source):
        counter = itertools.count()
        threading.setprofile(lambda *_: next(counter))  # the compiler runs on a new thread
        try:
            compile_text(source)
        finally:
            threading.setprofile(None)
        return next(counter)

    compile_text(make(2))  # so that no import is counted
    short, long = calls(make(count)), calls(make(2 * count))
    assert short < long < 2.1 * short


@pytest.mark.parametrize(
    ("make", "count", "limit"),
    [(cycles, 80, "_MOST_NESTED_TESTS"), (inner_loops, 8, "_MOST_LANE_LOOPS")],
)
def test_a_body_of_too_many_pieces_is_left_as_it_was(make, count, limit, compile_text, monkeypatch):
    monkeypatch.setattr(strips, limit, 4)
    assert "in strips" in compile_text(make(2))[0]
    said, code = compile_text(make(count))
    assert "not vectorized: it has too many inner loops or branches" in said
    monkeypatch.setenv("ACCFORT_SKIP_PASSES", "cpu-outer-vectorize")
    assert code == compile_text(make(count))[1]
