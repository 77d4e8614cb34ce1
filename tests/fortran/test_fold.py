"""Constant expressions must have the kind, shape and bits that gfortran gives them."""

import os
import random
import subprocess

import pytest

from accfort.diagnostics import CompileError, Report
from accfort.fortran.names.analysis import analyze
from accfort.fortran.program import parse_program
from accfort.fortran.semantics.arithmetic import to_bytes
from accfort.fortran.semantics.expressions import Constant
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.reader import read_source
from accfort.fortran.source.text import Text

FC = os.environ.get("ACCFORT_FC", "gfortran")

DECLARATIONS = """
module given
  implicit none
  integer, parameter :: dp = kind(1d0), v(5) = [3, -1, 4, -1, 5], low(-1:1) = [7, 8, 9]
  integer, parameter :: m(2, 3) = reshape([1, 6, 3, 4, 5, 2], [2, 3])
  integer, parameter :: cube(2, 2, 2) = reshape([8, 1, 6, 3, 5, 7, 4, 9], [2, 2, 2])
  real, parameter :: r(3) = [0.1, 2.5, -3.7]
  complex(dp), parameter :: z = (1.5_dp, -0.3_dp)
  logical, parameter :: odd(5) = [.true., .false., .true., .false., .true.]
  character(*), parameter :: s = "  Hello, world  "
  type pair
    integer :: key = 4
    real :: values(2) = 0.5
  end type
  type, extends(pair) :: triple
    character(3) :: tag
  end type
  type(pair), parameter :: pairs(2) = [pair(), pair(7, [1., 2.])]
  type(triple), parameter :: t = triple(tag="abcd", key=2)
  integer :: i, j
  real(dp) :: grid(0:4, -1:1), empty(5:3)
  character(9) :: names(2)
end module
"""

# Expressions are parted by semicolons and line ends.
TABLES = {
    "precedence": """
        2**3**2; -2**2; 24/-3/2; 24/(-3)/2; 2*-3+1; 2.**-1*4; 2.**-1**2; 7-3-2; 7- -3*2; -7/2; +3
        1+2*3**2; 100/7*7; 1<2 .and. 2<1 .or. 3>2; .true. .or. .true. .and. .false.
        .not. .true. .and. .false.; .not. 1>2; .false. .eqv. .false. .or. .true.
        .true. .neqv. .true. .neqv. .true.; .true. .xor. .false.; 'a'//'b'=='ab'; 1.eq.1
        1.e0.gt.0; 2.ge.2.; 1+1==2
    """,
    "literals": """
        1; 1_1; 32767_2; 9223372036854775807_8; 1.; .5; 0.1; 0.1d0; 0.1_dp; 1e-3; 1E+3_8; 1D2
        16777217.; 1.00000005960464477539063; 3.4028235e38; 1.17549435e-38; -0.0; (1, 2)
        (1.5, 2d0); (-1, -0.1); .true.; .FALSE._1; 'it''s'; "say ""hi"" "; ''; 1_'a'
        int(z'7f'); int(b'101', 1); int(o'17', 8); real(z'3f800000', 4); iand(255, z'0f')
    """,
    "arithmetic": """
        1/3.; 1/3d0; 0.1+0.2; 0.1+0.2d0; 1_8+1_2; 3_1*2_2; 2**(-1); (-1)**(-3); 0**0; 2**30
        1.1**3; 1.1d0**10; 1.1d0**(-2); 2**0.5; 2d0**0.25; 1_8*0.1; z*z; z/(2, 1); z**3; z**(-2)
        z+1; 0.1*z; -z; (0., 1.)**2; z==z; 1==1.; 0.1==0.1d0; 'a'=='a  '; 'a'<'b'; 'b'>'ab'
        v+1; v*v; 2**v; r/3; v>0; -r; odd .and. v>3; .not. odd; .true._1 .and. .true._8
    """,
    "conversions": """
        int(-2.7); int(2.7d0, 8); int(z); nint(2.5); nint(-2.5); nint(0.49999997); nint(r, 2)
        floor(-0.5); ceiling(r); aint(-2.7); anint(2.5d0); real(1d0/3); real(16777217); real(z)
        real(0.1, dp); dble(0.1); dble(z); float(3); sngl(0.1d0); ifix(2.9); idint(2.9d0)
        idnint(2.5d0); cmplx(1); cmplx(0.1d0, 0.2d0); cmplx(0.1d0, 0.2d0, dp); cmplx(z)
        cmplx(1, kind=8); dcmplx(1, 2); complex(1, 2d0); logical(.true., 1); int8(3); int2(3.5)
    """,
    "numbers": """
        abs(-3); abs(r); abs((3., 4.)); aimag(z); conjg(z); dim(5, 3); dim(1., 2.); dprod(0.1, 3.)
        max(1, 5, 3); min(r, 0.); max(1_8, 2_8); max(a2=1, a1=2); amax0(1, 2); max1(1.5, 2.5)
        dmin1(1d0, 2d0); mod(-7, 3); modulo(-7, 3); mod(7.5, -2.); modulo(7.5, -2.); mod(v, 2)
        sign(3, -1); sign(2., -0.); isign(-3, 0); merge(1, 2, odd); merge('ab', 'cd', .false.)
        fraction(10.); exponent(10d0); spacing(1.); spacing(0d0); rrspacing(3.); nearest(1., 1.)
        nearest(1., -1.); nearest(1d0, -1.); scale(1.5, 3); set_exponent(3., 4); isnan(1.)
        is_iostat_end(-1); z%re; z%im
    """,
    "functions": """
        sqrt(2.); sqrt(2d0); dsqrt(3d0); sqrt((-4., 0.)); exp(1.); exp(1d0); log(10d0); alog(2.)
        log10(1000.); sin(1.); cos(1d0); tan(0.5); 4*atan(1d0); acos(-1.); asin(0.5); atan2(1., -1.)
        atan(1d0, 2d0); sinh(1.); cosh(1.); tanh(0.5); asinh(1.); acosh(2.); atanh(0.5); erf(1.)
        erfc(1.); gamma(5d0); gamma(0.5); log_gamma(3.5); hypot(3., 4.); exp((0., 1.)); sin(r)
        sind(30.); cosd(60d0); cosd(90.); tand(45d0); asind(0.5); atand(1d0); norm2([3., 4.])
    """,
    "bits": """
        iand(12, 10); ior(12, -10); ieor(12_1, 10_1); not(0); btest(4, 2); btest(-1_8, 63)
        ibset(0, 31); ibclr(-1, 0); ibits(-2, 1, 3); ishft(1, 31); ishft(-1, -1); ishft(1, 32)
        ishftc(3, -1); ishftc(11, 1, 3); shifta(-8, 1); shiftr(-8_2, 1); shiftl(3_1, 6)
        dshiftl(1, -1, 4); dshiftr(1, -1, 4); merge_bits(12, 3, 6); leadz(1); leadz(0_8)
        trailz(8); popcnt(-1_2); poppar(7); maskl(3); maskr(5, 1); bge(-1, 1); blt(1_1, -1)
        and(6, 3); xor(.true., .true.); lshift(1, 4); rshift(-16, 2)
    """,
    "characters": """
        s(3:7); s(:3); s(10:); s(5:4); 'abc'(2:2); s//'!'; trim(s); adjustl(s); adjustr(s); len(s)
        len_trim(s); index(s, 'o'); index(s, 'o', back=.true.); index(s, ''); scan(s, 'lw')
        scan(s, 'lw', .true.); verify(s, ' H'); verify('aa', 'a'); repeat('ab', 3); repeat('a', 0)
        achar(65); char(200); iachar('a'); ichar('a', 8); lge('a', 'B'); llt('a', 'a ')
        max('ab', 'b'); new_line('a'); len(names); len(names(1)(2:4)); len(trim(s)//'x')
    """,
    "inquiries": """
        kind(1); kind(1.); kind(1d0); kind(z); kind('a'); kind(grid); huge(1); huge(1_1); huge(1.)
        huge(1d0); tiny(1.); tiny(grid); epsilon(1.); epsilon(1d0); digits(1); digits(1d0)
        precision(1.); precision(z); range(1_8); range(1.); minexponent(1.); maxexponent(1d0)
        bit_size(1_2); storage_size(z); storage_size(names); storage_size(''); sizeof(grid)
        selected_int_kind(9); selected_int_kind(10); selected_int_kind(99); selected_real_kind(6)
        selected_real_kind(15, 307); selected_real_kind(r=38); selected_real_kind(30)
        selected_real_kind(99); selected_real_kind(99, 9999); selected_char_kind('ISO_10646')
        radix(1.)
        size(grid); size(grid, 2); size(grid, kind=8); size(grid(::2, 0)); size(empty); shape(grid)
        lbound(grid); ubound(grid); lbound(grid, 2); lbound(grid(:, 0)); ubound(grid(1:, :))
        lbound(empty); ubound(empty); lbound(low); ubound(low, 1); lbound(low+1); rank(grid)
        shape(1); size(grid+1); shape(transpose(grid)); size([grid, 1d0]); grid%kind
    """,
    "arrays": """
        v(2); v(2:4); v(::2); v(5:1:-2); v(3:2); v([5, 1, 1]); low(0); low(:0); m(2, :); m(:, 2:)
        m(2:1:-1, [3, 1]); [v, 0, m]; (/1, 2/); (/4/2/); [real :: 1, 2.5d0]; [integer(8) ::]
        [character(3) :: 'a', 'abcd']; [(i*i, i=1, 4)]; [(i, -i, i=3, 1, -1)]; [(i, i=1, 0)]
        [((i+10*j, i=1, j), j=1, 3)]; [(v(i), i=1, 5, 2)]; [(sum(v(:i)), i=1, 5)]; [(2., i=1, 3)]
        [(s(i:i), i=3, 5)]; [(sqrt(real(i)), i=1, 3)]; [(kind(i), i=1, 2)]; [(v(:2), i=1, 2)]
        pairs(2)%key; pairs(1)%values; pairs(2)%values(2); t%key; t%tag; t%tag(2:)
    """,
    "reductions": """
        sum(v); sum(r); sum(m, 1); sum(m, dim=2); sum(v, v>0); sum(m, 2, m>2); sum(cube, 2)
        sum(v, mask=.false.); product(v); product(r); maxval(m, 1); minval(r); maxval(v(3:2))
        minval(v, v>9); maxval(r, r>9); maxval(['ab', 'b ']); all(odd); any(m>5, 1); count(odd)
        count(m>2, 2, 8); parity(odd); iall(v); iany(v); iparity(m, 1); maxloc(v); minloc(v)
        minloc(v, back=.true.); maxloc(m); maxloc(m, 2); minloc(v, 1); maxloc(cube); maxloc(low)
        maxloc(v, v<4); minloc(v, mask=v>9); findloc(v, -1); findloc(m, 5); findloc(v, 9, 1)
        findloc(odd, .false., back=.true.); dot_product(v, v); dot_product(r, v(:3))
        dot_product([z], [z]); dot_product(odd, odd); matmul(m, transpose(m)); matmul(m, r)
        matmul([1, 2], m)
    """,
    "rearrangements": """
        transpose(m); reshape(v, [2, 2]); reshape(v, [2, 4], [0, 9])
        reshape(m, [3, 2], order=[2, 1])
        reshape(cube, [2, 2, 2], order=[3, 1, 2]); spread(v, 1, 2); spread(1, 1, 3)
        pack(v, odd); pack(m, .true.); pack(v, v>3, [9, 8, 7]); unpack([1, 2, 3], odd, 0)
        cshift(v, 2); cshift(v, -6); cshift(m, 1, 2); cshift(m, [1, 0, 1]); eoshift(v, 2)
        eoshift(m, -1, 9, 2); eoshift(m, [1, 2], dim=2); eoshift(['ab', 'cd'], 1); transfer(1., 1)
        transfer(1d0, [1]); transfer('abcd', 1); transfer(v, 1_8, 2); transfer(1094861636, 'abcd')
        transfer(z, [1d0])
    """,
}

DEFAULT_KINDS = """
    1; 0.1; 0.1_4; 0.1_8; 1_4; .true.; (0.1, 1); (1, 2); 1<2; real(1); real(1, 4); cmplx(1, 2)
    int(1.5); nint(1.5); size(v); kind(1); kind(1.); kind(1d0); len(s); huge(1); epsilon(1.); v; r
    1/3.; count(odd); maxloc(v); float(1); iachar('a'); selected_real_kind(6)
    [integer(4) :: 1]; kind(dble(1)); btest(1, 0); kind(real(z)); kind(dprod(1., 1.))
"""
DIALECTS = {
    "-fdefault-real-8": Dialect(default_real=8, default_double=16),
    "-fdefault-real-8 -fdefault-double-8": Dialect(default_real=8),
    "-fdefault-integer-8": Dialect(default_integer=8),
    "-freal-4-real-8": Dialect(real_promotions={4: 8}),
    "-finteger-4-integer-8": Dialect(integer_promotions={4: 8}),
}


def split(table):
    return [item.strip() for line in table.strip().splitlines() for item in line.split(";")]


def scope_in(dialect):
    source = read_source("given.f90", DECLARATIONS, dialect)
    return parse_program(source, dialect, Report()).units[0].scope


def ours(expression, scope):
    value = analyze(Text(expression), scope)
    if not isinstance(value, Constant):
        return "not folded"
    data = b"".join(to_bytes(element, value.type) for element in value.elements)
    return [value.type.kind, *value.extents, -999, *memoryview(data).cast("b")]


def theirs(expressions, folder, flags):
    prints = "".join(
        f"write (*, '(*(i0, 1x))') kind({e}), shape({e}), -999, transfer({e}, [0_1])\n"
        for e in expressions
    )
    (folder / "main.f90").write_text(f"{DECLARATIONS}\nuse given\n{prints}end\n")
    command = [FC, "-w", "-ffree-line-length-none", *flags, "main.f90", "-o", "main"]
    subprocess.run(command, cwd=folder, check=True)
    lines = subprocess.check_output([folder / "main"], text=True).splitlines()
    return [list(map(int, line.split())) for line in lines]


def disagreements(expressions, folder, dialect=None, flags=()):
    scope = scope_in(dialect or Dialect())
    return [
        f"{expression}: {found} is not {wanted}"
        for expression, wanted in zip(expressions, theirs(expressions, folder, flags), strict=True)
        if (found := ours(expression, scope)) != wanted
    ]


@pytest.mark.parametrize("table", TABLES)
def test_values_are_those_of_gfortran(table, tmp_path):
    assert not disagreements(split(TABLES[table]), tmp_path)


@pytest.mark.parametrize("flags", DIALECTS)
def test_default_kinds_follow_the_options(flags, tmp_path):
    assert not disagreements(split(DEFAULT_KINDS), tmp_path, DIALECTS[flags], flags.split())


def test_backslash(tmp_path):
    strings = [r"'a\nb'", r"'\\n'", r"len('\t\0')", r"'\x41'"]
    assert not disagreements(strings, tmp_path, Dialect(backslash=True), ["-fbackslash"])


def random_arithmetic(chance, depth):
    """Parentheses come only by chance, so that precedence and signs decide the value."""
    if depth == 0:
        digit = chance.randint(1, 9)
        return chance.choice([f"{digit}", f"{digit}_8", f"{digit}.1", f"0.{digit}d0"])
    left, right = (random_arithmetic(chance, chance.randrange(depth)) for _ in range(2))
    forms = ["{}+{}", "{}-{}", "{}*{}", "{}/{}", "{}/-{}", "{}*-{}", "({})*({})", "(-{}-{})"]
    return chance.choice([*forms, "{}**2*{}", "{}*2.**-2/{}"]).format(left, right)


def test_random_arithmetic(tmp_path):
    chance, scope = random.Random(1), scope_in(Dialect())
    expressions = [random_arithmetic(chance, 5) for _ in range(300)]
    # Those that divide by zero or overflow are errors to gfortran.
    folded = [e for e in expressions if isinstance(analyze(Text(e), scope), Constant)]
    assert len(folded) > 280
    assert not disagreements(folded, tmp_path)


@pytest.mark.parametrize(
    "expression",
    split("""
        1/0; 1./0; huge(1)+1; huge(1.)*2; huge(1d0)*2; 2**31; 2**1000000000; 0**(-1); sqrt(-1.)
        log(0.); (-8.)**0.5; mod(1, 0); int(1e20); ishft(1, 33); v(6); s(0:2); repeat('a', -1)
        reshape(v, [9]); spread(v, 1, 1000000000); [(i, i=1, 100000)]; (1., 0.)/(0., 0.)
    """),
)
def test_what_has_no_value_or_is_too_big_is_left_for_run_time(expression):
    assert not isinstance(analyze(Text(expression), scope_in(Dialect())), Constant)


def test_where_gfortran_cannot_judge():
    """It gets these wrong as arguments of `transfer`."""
    scope = scope_in(Dialect())
    assert analyze(Text("pairs%key"), scope).elements == (4, 7)
    assert analyze(Text("t%pair%values"), scope).elements == (0.5, 0.5)
    assert analyze(Text("spread(m(:, :2), 2, 2)"), scope).elements == (1, 6, 1, 6, 3, 4, 3, 4)


def test_shapes_must_conform():
    with pytest.raises(CompileError, match=r"the shapes \[3\] and \[5\] do not conform"):
        analyze(Text("v + low"), scope_in(Dialect()))
