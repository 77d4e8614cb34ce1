"""From the bytes of a file to its statements, in both source forms."""

import pytest

from accfort.diagnostics import CompileError
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.reader import read_source
from accfort.fortran.source.statement_kinds import Kind, classify
from accfort.fortran.source.text import Text


def read(text, path="test.f90", **options):
    return read_source(str(path), text, Dialect(**options))


def strings(text, **options):
    return [
        ("!$acc " if s.is_directive else "") + (f"{s.label} " if s.label else "") + s.text.string
        for s in read(text, **options).statements
    ]


def place_of(piece, source):
    text = next(s.text for s in source.statements if piece in s.text.string)
    return tuple(text.part(text.string.index(piece)).location)[:3]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a = 1 ! note; b = 2\n", ["a = 1"]),
        ("a = 1; 10 b = 2;;\n", ["a = 1", "10 b = 2"]),
        ("s = 'a!b;c&' // \"'\"\n", ["s = 'a!b;c&' // \"'\""]),
        ("a = b + & ! note\n\n! note\n  & c\n", ["a = b +  c"]),
        ("ca&\n&ll f\n", ["call f"]),
        ("call&\nf\n", ["call f"]),
        ("s = 'one &\n  &two'\n", ["s = 'one two'"]),
        ("s = 'it''s &\n! note\n&!so'\n", ["s = 'it''s !so'"]),
        ("a = 1\r\nb = 2\r\n", ["a = 1", "b = 2"]),
        ("\xef\xbb\xbfa = 1", ["a = 1"]),
        ("\t!$ACC Loop ! note\n", ["!$acc Loop"]),
        ("!$acc loop &\n! note\n!$acc& gang\n", ["!$acc loop  gang"]),
        ("!$acc loop&\n!$omp simd\n!$acc gang\n", ["!$acc loop  gang"]),
        ("! $acc loop\n!!$acc loop\n!$accx\na = 1 !$acc loop\n", ["a = 1"]),
        ("!@acc a = 1\n!$ b = 2\n", ["a = 1"]),
    ],
)
def test_free_form(text, expected):
    assert strings(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("c note\n* note\n   10 A = B + 1 ! note\n", ["10 A=B+1"]),
        ("      A = B\nC note\n     & + C\n     0D = 1\n", ["A=B+C", "D=1"]),
        ("      A = 1".ljust(72) + "SEQ00010\n", ["A=1"]),
        ("10\tA = B\n\t1 + C\n", ["10 A=B+C"]),
        ("      S = 'a b'; T = '!'\n", ["S='a b'", "T='!'"]),
        ("      S = 'a\n     &b'\n", ["S='a" + " " * 60 + "b'"]),
        ("   10 FORMAT(4H A'!, I5)\n", ["10 FORMAT(4H A'!,I5)"]),
        ("c$acc loop\n*$acc& gang vector\n", ["!$acc loopgangvector"]),
        ("!$acc loop &\n!$acc& gang\n", ["!$acc loopgang"]),
        ("D     A = 1\nc$    B = 2\nc@acc C = 3\n", ["C=3"]),
    ],
)
def test_fixed_form(text, expected):
    assert strings(text, fixed_form=True) == expected


def test_options_turn_comments_into_code():
    assert strings("!$ b = &\n!$ & 2\n!$omp barrier\n", openmp=True) == ["b =  2"]
    options = {"fixed_form": True, "openmp": True, "d_lines_as_code": True}
    assert strings("D     A = 1\nc$    B = 2\n", **options) == ["A=1", "B=2"]
    long = "      A = 1".ljust(80) + "+ 2\n"
    assert strings(long, fixed_form=True, fixed_line_length=None) == ["A=1+2"]


def test_each_character_knows_its_place():
    assert place_of("rest", read("a = 1; b = &\n  &  rest\n")) == ("test.f90", 2, 6)
    fixed = read("      A = B +\n     &   R EST\n", fixed_form=True)
    assert place_of("EST", fixed) == ("test.f90", 2, 12)


def test_line_markers_name_the_users_file():
    source = read('# 1 "a.F90"\n# 40 "dir/b \\"x\\".h" 1\n\nx = 1\n')
    assert place_of("x", source) == ('dir/b "x".h', 41, 1)


def test_includes_are_expanded_and_listed(write):
    inner = write("folder/inner.h", "b = 2\n")
    outer = write("outer.h", "  INCLUDE 'inner.h' ! note\n")
    path = outer.with_name("test.f90")
    source = read('a = 1\ninclude "outer.h"\nc = 3\n', path, include_folders=(str(inner.parent),))
    assert [line.text for line in source.lines] == ["a = 1", "b = 2", "c = 3"]
    assert source.included_files == [str(outer), str(inner)]
    assert place_of("b", source) == (str(inner), 1, 1)
    assert place_of("c", source) == (str(path), 3, 1)


@pytest.mark.parametrize(
    ("text", "fixed", "message"),
    [
        ("include 'absent.h'\n", False, "1:1: error: cannot find the include file"),
        ("include 'loop.h'\n", False, "includes itself"),
        ("!$acc loop &\na = 1\n", False, "1:12: error: this directive is continued"),
        ("!$acc loop &\n", False, "this directive is continued"),
        ("!$acc& gang\n", False, "continues no directive"),
        ("a = &\n!$acc loop\n1\n", False, "2:1: error: a directive cannot stand inside"),
        ("program p\n", True, "columns 1 to 5"),
        ("x = 1\n", True, "-ffree-form"),
        ("      A = 1\nc$acc& gang\n", True, "continues a directive"),
    ],
)
def test_malformed_lines(text, fixed, message, write):
    path = write("loop.h", "include 'loop.h'\n").with_name("test.f90")
    with pytest.raises(CompileError, match=message):
        read(text, path, fixed_form=fixed)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("do10i=1,5", Kind.DO),
        ("do10i=1.5", Kind.ASSIGNMENT),
        ("do", Kind.DO_WHILE),
        ("outer: DO 10, WHILE (a)", Kind.DO_WHILE),
        ("done(f(1))%end = 2", Kind.ASSIGNMENT),
        ("doubleprecisionx", Kind.DECLARATION),
        ("if (a) = 1", Kind.ASSIGNMENT),
        ("if (a) then = 1", Kind.IF_STATEMENT),
        ("if (s == ')') then", Kind.IF),
        ("if(x)1,2,3", Kind.ARITHMETIC_IF),
        ("elsewhere", Kind.ELSE_WHERE),
        ("endfile 10", Kind.HOST_ACTION),
        ("end", Kind.END),
        ("end = 1", Kind.ASSIGNMENT),
        ("real(8) :: a = 1", Kind.DECLARATION),
        ("read(8) a", Kind.HOST_ACTION),
        ("type(t) a", Kind.DECLARATION),
        ("type, extends(t) :: u", Kind.TYPE),
        ("type is (t)", Kind.TYPE_GUARD),
        ("pointer (p, a)", Kind.CRAY_POINTER),
        ("pointer p", Kind.ATTRIBUTE),
        ("use m, only: a => b", Kind.USE),
        ("sequence", Kind.UNKNOWN),
    ],
)
def test_no_word_is_reserved(text, kind):
    assert classify(Text(text)) is kind
