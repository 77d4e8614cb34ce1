"""What an expression means: its structure, its type, and the procedures that it calls."""

import os
import random
import subprocess

import pytest

from accfort.diagnostics import CompileError, Location, Report
from accfort.fortran.intrinsics.table import INTRINSICS
from accfort.fortran.names.analysis import (
    analyze,
    analyze_call,
    analyze_target,
    analyze_type,
    defined_assignment,
    initial_value,
    integer_constant,
)
from accfort.fortran.program import parse_program
from accfort.fortran.semantics import expressions as e
from accfort.fortran.semantics.kinds import constant_length, describe
from accfort.fortran.semantics.shapes import constant_extents
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.reader import read_source
from accfort.fortran.source.text import Text

FC = os.environ.get("ACCFORT_FC", "gfortran")

SOURCE = """
module given
  use iso_c_binding, only: c_loc, c_ptr, c_associated
  implicit none
  integer, parameter :: dp = kind(1d0), primes(3) = [2, 3, 5]
  type vec
    real :: x = 0, y(3) = 1
    integer, allocatable :: more(:)
  contains
    procedure :: length
    procedure, non_overridable :: flip
    procedure, pass(self) :: scaled
    procedure, nopass :: unit
    procedure :: plus, reset
    generic :: measure => length, scaled
    generic :: operator(+) => plus
    generic :: operator(*) => scaled
  end type
  type, extends(vec) :: heavy
    real(dp) :: mass
  contains
    procedure :: length => heavy_length
  end type
  type crate
    type(vec) :: inside
    integer :: count
  end type
  interface norm
    module procedure norm_any, norm_vector, norm_double
  end interface
  interface operator(.dot.)
    module procedure inner
  end interface
  interface operator(.neg.)
    module procedure norm_double
  end interface
  interface operator(.eq.)
    module procedure same
  end interface
  interface assignment(=)
    module procedure fill
  end interface
  interface abs
    module procedure length
  end interface
  interface vec
    module procedure vec_of_name
  end interface
  real :: a, b, c, row(10), grid(4, 0:5)
  real, allocatable, target :: field(:, :)
  real(dp) :: d
  integer :: i, j, picks(3)
  integer(8) :: big
  complex :: z
  logical :: p, q
  character(8) :: word, words(3)
  type(vec) :: u, us(5)
  type(heavy) :: h
  class(vec), allocatable :: poly
  type(c_ptr) :: raw
contains
  real function length(self)
    class(vec), intent(in) :: self
  end function
  real function heavy_length(self)
    class(heavy), intent(in) :: self
  end function
  real function flip(self)
    class(vec), intent(in) :: self
  end function
  real function scaled(factor, self)
    real, intent(in) :: factor
    class(vec), intent(in) :: self
  end function
  integer function unit()
  end function
  type(vec) function plus(left, right)
    class(vec), intent(in) :: left, right
  end function
  subroutine reset(self, to)
    class(vec), intent(inout) :: self
    real, optional :: to
  end subroutine
  elemental real function norm_any(x)
    real, intent(in) :: x
  end function
  real function norm_vector(x)
    real, intent(in) :: x(:)
  end function
  real(dp) function norm_double(x)
    real(dp), intent(in) :: x
  end function
  real function inner(left, right)
    real, intent(in) :: left, right
  end function
  logical function same(left, right)
    type(vec), intent(in) :: left, right
  end function
  subroutine fill(to, from)
    type(vec), intent(out) :: to
    real, intent(in) :: from
  end subroutine
  type(vec) function vec_of_name(name)
    character(*), intent(in) :: name
  end function
  function blend(x, weight, steps) result(mixed)
    real, intent(in) :: x(3)
    real, optional :: weight
    integer, optional :: steps
    real :: mixed(3)
  end function
  subroutine apply(f)
    real, external :: f
  end subroutine
end module
"""


def scope_of(text, dialect):
    source = read_source("given.f90", text, dialect)
    return parse_program(source, dialect, Report()).units[0].scope


@pytest.fixture(scope="module", params=["source", "module file"])
def scope(request, tmp_path_factory):
    """An expression must mean the same, whichever way its names were declared."""
    if request.param == "source":
        return scope_of(SOURCE, Dialect())
    folder = tmp_path_factory.mktemp("given")
    (folder / "given.f90").write_text(SOURCE)
    subprocess.run([FC, "-fsyntax-only", "given.f90"], cwd=folder, check=True)
    return scope_of("use given\nimplicit none\nend\n", Dialect(module_folders=(str(folder),)))


def show(node):
    """The structure, with every operation in brackets and every conversion spelled out."""
    match node:
        case None:
            return "_"
        case tuple():
            return ", ".join(map(show, node))
        case e.Constant():
            values = [f"<{show(x)}>" if isinstance(x, tuple) else repr(x) for x in node.elements]
            return f"[{' '.join(values)}]" if node.rank else values[0]
        case e.VariableRef():
            return node.variable.name
        case e.Triplet():
            return f"{show(node.lower)}:{show(node.upper)}:{show(node.step)}"
        case e.ArrayRef():
            return f"{show(node.base)}({show(node.subscripts)})"
        case e.ComponentRef():
            return f"{show(node.base)}%{node.component.name}"
        case e.Substring():
            return f"{show(node.base)}({show(node.first)}:{show(node.last)})"
        case e.ComplexPart():
            return f"{show(node.base)}%{'im' if node.imaginary else 're'}"
        case e.Unary():
            return f"{{{node.operator} {show(node.operand)}}}"
        case e.Binary():
            return f"{{{show(node.left)} {node.operator} {show(node.right)}}}"
        case e.Convert():
            return f"{describe(node.type)}:{show(node.operand)}"
        case e.Parentheses():
            return f"({show(node.operand)})"
        case e.IntrinsicCall():
            return f"{node.name}({show(node.arguments)})"
        case e.ProcedureCall():
            return f"{'*' * node.dispatched}@{node.procedure.name}({show(node.arguments)})"
        case e.ProcedureRef():
            return f"@{node.name}"
        case e.ImpliedDo():
            control = show((node.first, node.last, node.step))
            return f"({show(node.items)}, {node.index.name} = {control})"
        case e.ArrayConstructor():
            return f"[{show(node.items)}]"
        case e.StructureConstructor():
            return f"<{show(node.values)}>"
    raise AssertionError(node)


def rows(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


STRUCTURES = """
    a**b**c                 | {a ** {b ** c}}
    a/-b/c                  | {{a / {- b}} / c}
    a**-b*c                 | {{a ** {- b}} * c}
    -a**b                   | {- {a ** b}}
    -a*b+c                  | {{- {a * b}} + c}
    a-b-c                   | {{a - b} - c}
    a*(b+c)                 | {a * ({b + c})}
    +a                      | (a)
    a+1+2                   | {{a + 1.0} + 2.0}
    .not.p.and.q.or.p       | {{{.not. p} .and. q} .or. p}
    p.eqv.q.or.a.LT.b       | {p .eqv. {q .or. {a < b}}}
    word//'x'==word         | {{word // 'x'} == word}
    i/j*a                   | {real(4):{i / j} * a}
    a+d                     | {real(8):a + d}
    z*d                     | {complex(8):z * complex(8):d}
    d**i                    | {d ** i}
    i**big                  | {integer(8):i ** big}
    i**a                    | {real(4):i ** a}
    A + Row(I)              | {a + row(i)}
    grid(:, j)              | grid(_:_:_, j)
    row(::2)                | row(_:_:2)
    row(picks)              | row(picks)
    primes(i)               | [2 3 5](i)
    words(i)(2:)            | words(i)(2:_)
    us(i)%y(2)              | us(i)%y(2)
    h%x                     | h%vec%x
    z%im                    | z%im
    dsqrt(d)                | sqrt(d)
    real(i, dp)             | real(8):i
    real(a)                 | (a)
    cmplx(i, a)             | cmplx(real(4):i, a)
    max(a, d, 1.)           | max(real(8):a, d, 1.0)
    amax0(i, j)             | real(4):max(i, j)
    atan(a, b)              | atan2(a, b)
    nint(a, kind=8)         | nint(a)
    sum(row, row>0)         | sum(row, _, {row > 0.0})
    sum(dim=1, array=grid)  | sum(grid, 1, _)
    size(field, 2)          | size(field, 2)
    size(grid, 2)           | 6
    and(p, q)               | {p .and. q}
    c_associated(raw)       | c_associated(raw, _)
    norm(a)                 | @norm_any(a)
    norm(row)               | @norm_vector(row)
    norm(grid)              | @norm_any(grid)
    norm(x=d)               | @norm_double(d)
    abs(u)                  | @length(u)
    abs(a)                  | abs(a)
    blend(row)              | @blend(row, _, _)
    blend(row(2), steps=i)  | @blend(row(2), _, i)
    blend(steps=1, x=grid)  | @blend(grid, _, 1)
    a+b.dot.c*a             | @inner({a + b}, {c * a})
    .neg.d**2               | {@norm_double(d) ** 2}
    u==u                    | @same(u, u)
    u.eq.u                  | @same(u, u)
    u+h                     | @plus(u, h)
    poly+u                  | *@plus(poly, u)
    2.*u                    | @scaled(2.0, u)
    u%length()              | @length(u)
    h%length()              | @heavy_length(h)
    h%vec%length()          | @length(h%vec)
    poly%length()           | *@length(poly)
    poly%flip()             | @flip(poly)
    us(i)%scaled(a)         | @scaled(a, us(i))
    u%unit()                | @unit()
    h%measure()             | @heavy_length(h)
    u%measure(factor=a)     | @scaled(a, u)
    vec(1)                  | <1.0, [1.0 1.0 1.0], _>
    vec(y=row(:3), x=i)     | <real(4):i, row(_:3:_), _>
    vec(more=null())        | <0.0, [1.0 1.0 1.0], _>
    vec('name')             | @vec_of_name('name')
    heavy(a, mass=2)        | <<a, [1.0 1.0 1.0], _>, 2.0>
    heavy(vec=u, mass=d)    | <u, d>
    crate(count=i)          | <<0.0, [1.0 1.0 1.0], _>, i>
    [a, row]                | [a, row]
    [real(dp) :: i, 1]      | [real(8):i, 1.0]
    [(row(i), i=1, j, 2)]   | [(row(i), i = 1, j, 2)]
"""


@pytest.mark.parametrize(("text", "structure"), rows(STRUCTURES))
def test_structure(scope, text, structure):
    assert show(analyze(Text(text), scope)) == structure


TYPES = """
    a < d                       | logical(4)    | ()
    row * d                     | real(8)       | (10,)
    grid(2:3, ::2)              | real(4)       | (2, 3)
    grid(picks, 1)              | real(4)       | (3,)
    grid(i:j, 1)                | real(4)       | None
    field + grid                | real(4)       | (4, 6)
    us%x                        | real(4)       | (5,)
    us(2:3)%y(1)                | real(4)       | (2,)
    abs(z)                      | real(4)       | ()
    real(z * d)                 | real(8)       | ()
    floor(row, 8)               | integer(8)    | (10,)
    sum(grid, 1)                | real(4)       | (6,)
    count(grid > 0)             | integer(4)    | ()
    maxloc(field)               | integer(4)    | (2,)
    maxloc(row, 1)              | integer(4)    | ()
    matmul(transpose(grid), d * grid) | real(8) | (6, 6)
    spread(row, 1, 2)           | real(4)       | (2, 10)
    reshape(row, [5, 2])        | real(4)       | (5, 2)
    pack(row, row > 0)          | real(4)       | None
    merge(row, 0., p)           | real(4)       | (10,)
    shape(field)                | integer(4)    | (2,)
    transfer(d, big)            | integer(8)    | ()
    norm(grid)                  | real(4)       | (4, 6)
    blend(row)                  | real(4)       | (3,)
    [(a, row, i=1, 2)]          | real(4)       | (22,)
    c_loc(field)                | type(c_ptr)   | ()
    poly                        | class(vec)    | ()
    [u, u + u]                  | type(vec)     | (2,)
"""


@pytest.mark.parametrize(("text", "type", "extents"), rows(TYPES))
def test_type_and_shape(scope, text, type, extents):
    value = analyze(Text(text), scope)
    assert (describe(value.type), str(constant_extents(value))) == (type, extents)


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("word // 'ab'", 10),
        ("word(3:)", 6),
        ("word(i:i)", 1),
        ("word(:i)", None),
        ("trim(word)", None),
    ],
)
def test_character_length(scope, text, length):
    assert constant_length(analyze(Text(text), scope).type) == length


ERRORS = """
    a +                     | 4  | expected an expression here
    a b                     | 3  | expected an operator or the end
    (a                      | 3  | expected ')'
    a < b < c               | 7  | expected an operator or the end
    'open                   | 1  | no closing quote
    a # b                   | 3  | unexpected character '#'
    a[1]                    | 2  | coarrays are not supported
    1 + unknown             | 5  | unknown
    2147483648              | 1  | too big for integer(4)
    1e39                    | 1  | too big for real(4)
    1.0_3                   | 1  | 3 is not a kind of real
    1_i                     | 1  | the kind 'i' is not a named integer constant
    b'12'                   | 1  | a digit that base 2 lacks
    (a, 1)                  | 2  | use cmplx
    a + p                   | 1  | the operator '+' is not defined for real(4) and logical(4)
    z < z                   | 1  | the operator '<' is not defined
    i .dot. j               | 1  | the operator '.dot.' is not defined
    row + grid              | 1  | real(4) of rank 1 and real(4) of rank 2
    grid(1)                 | 1  | 'grid' has rank 2, but 1 subscript
    a(1)                    | 1  | 'a' is
    row(p)                  | 5  | a subscript must be an integer
    row(::0)                | 5  | cannot be zero
    us%y                    | 1  | only one part of 'us%y' may be an array
    us%y(:)                 | 1  | only one part
    u%w                     | 3  | 'u' is type(vec), which has no component 'w'
    sqrt(i)                 | 6  | the argument 'x' of 'sqrt' must be real or complex
    sqrt()                  | 1  | the argument 'x' of 'sqrt' is missing
    sqrt(a, b)              | 1  | too many arguments for 'sqrt'
    max(a, i)               | 8  | must have one type
    sum(row, 2)             | 10 | must be from 1 to 1, not 2
    int(a, i)               | 8  | a kind must be an integer constant
    norm(i)                 | 1  | no specific procedure of 'norm' takes (integer(4))
    u%measure(i)            | 1  | no specific procedure of 'measure'
    blend(row, size=1)      | 17 | 'blend' has no argument named 'size'
    blend(row, x=row)       | 14 | is given twice
    blend(x=row, a)         | 14 | needs a keyword too
    blend(picks)            | 7  | must be real(4), not integer(4)
    blend + 1               | 1  | 'blend' is a procedure, and needs arguments
    fill(u, a)              | 1  | calls a subroutine
    heavy                   | 1  | is a type, not a value
    heavy(1)                | 1  | the component 'mass' of 'heavy' needs a value
    [a, i]                  | 5  | this item is integer(4) in a constructor of real(4)
    ['a', 'bc']             | 2  | lengths 1 and 2
    [(i, i=1, 2, 0)]        | 14 | cannot be zero
    [(a, a=1, 2)]           | 6  | must be an integer
"""


@pytest.mark.parametrize(("text", "column", "message"), rows(ERRORS))
def test_error(scope, text, column, message):
    with pytest.raises(CompileError) as caught:
        analyze(Text(text, ((0, Location("f.f90", 4, 1)),)), scope)
    assert message in caught.value.text
    assert caught.value.location == Location("f.f90", 4, int(column))


CALLS = """
    u%reset                 | @reset(u, _)
    poly%reset(to=a)        | *@reset(poly, a)
    fill(from=a, to=us(1))  | @fill(us(1), a)
    apply(inner)            | @apply(@inner)
    mvbits(i, 0, 1, j, 2)   | mvbits(i, 0, 1, j, 2)
    elsewhere(a + 1)        | @elsewhere({a + 1.0})
"""


@pytest.mark.parametrize(("text", "structure"), rows(CALLS))
def test_subroutine_call(scope, text, structure):
    assert show(analyze_call(Text(text), scope)) == structure


def test_ieee_inquiries():
    folder = subprocess.check_output([FC, "-print-file-name=finclude"], text=True).strip()
    scope = scope_of("use ieee_arithmetic\nend\n", Dialect(intrinsic_module_folders=(folder,)))
    assert show(analyze(Text("ieee_is_nan(x)"), scope)) == "isnan(x)"
    assert show(analyze(Text("ieee_is_finite(x)"), scope)) == "ieee_is_finite(x)"


def test_a_function_is_no_subroutine(scope):
    with pytest.raises(CompileError, match="'inner' is not a subroutine"):
        analyze_call(Text("inner(a, b)"), scope)


def test_defined_assignment(scope):
    u, a, i = (analyze(Text(name), scope) for name in "uai")
    assert show(defined_assignment(u, a, scope)) == "@fill(u, a)"
    assert defined_assignment(u, u, scope) is None
    assert defined_assignment(a, i, scope) is None


def test_targets(scope):
    assert show(analyze_target(Text("us(i)%y(2:)"), scope)) == "us(i)%y(2:_:_)"
    for text in ("a + 1", "(a)", "norm(a)", "1", "u%length()"):
        with pytest.raises(CompileError, match="is not a variable"):
            analyze_target(Text(text), scope)


TYPE_SPECS = """
    REAL                        | real(4)           | None
    real(kind=dp)               | real(8)           | None
    double  precision           | real(8)           | None
    complex*16                  | complex(8)        | None
    integer * 2                 | integer(2)        | None
    type(logical(1))            | logical(1)        | None
    character                   | character         | 1
    character*12                | character         | 12
    character*(dp + 1)          | character         | 9
    character(*)                | character         | None
    character(kind=4, len=-3)   | character(kind=4) | 0
    type(vec)                   | type(vec)         | None
    class(heavy)                | class(heavy)      | None
    class(*)                    | class(*)          | None
"""


@pytest.mark.parametrize(("text", "described", "length"), rows(TYPE_SPECS))
def test_type_spec(scope, text, described, length):
    type = analyze_type(Text(text), scope)
    assert (describe(type), str(constant_length(type))) == (described, length)


def test_initial_value_takes_type_and_shape(scope):
    grid = scope.lookup("grid")
    value = initial_value(Text("1"), scope, grid.type, grid.shape)
    assert (value.elements, value.extents, value.lower_bounds) == ((1.0,) * 24, (4, 6), (1, 0))
    with pytest.raises(CompileError, match="a constant is needed, and 'b' is not one"):
        initial_value(Text("1 + b"), scope, grid.type, grid.shape)
    with pytest.raises(CompileError, match=r"has shape \[3\], where one of shape \[4, 6\]"):
        initial_value(Text("primes"), scope, grid.type, grid.shape)


def test_a_needed_constant_may_come_from_a_long_loop(scope):
    assert integer_constant(Text("sum([(mod(i, 3), i=1, 30000)])"), scope) == 30000


def test_implied_do_has_its_own_index(scope):
    (loop,) = analyze(Text("[(i, i=1, j)]"), scope).items
    assert loop.items[0].variable is loop.index is not scope.lookup("i")


def test_equal_structure_is_equal_however_written(scope):
    assert analyze(Text("row(i+1)"), scope) == analyze(Text(" ROW( I + (2-1) )"), scope)
    assert analyze(Text("row(i+1)"), scope) != analyze(Text("row(j+1)"), scope)


def test_long_chains_pass_and_deep_nests_are_refused(scope):
    assert analyze(Text("+".join(["1"] * 3000)), scope).value == 3000
    assert len(list(e.subexpressions(analyze(Text("+".join("a" * 3000)), scope)))) == 5999
    for text in ("(" * 500 + "a" + ")" * 500, "-" * 500 + "a", "a" + "**a" * 500):
        with pytest.raises(CompileError, match="nested"):
            analyze(Text(text), scope)


def outcomes(texts, scope):
    """How many are accepted and refused. Any other exception is the failure looked for."""
    accepted = refused = 0
    for text in texts:
        try:
            constant_extents(analyze(Text(text), scope))
            accepted += 1
        except CompileError:
            refused += 1
        except Exception as error:
            raise AssertionError(text) from error
    return accepted, refused


def test_mutated_expressions_never_crash(scope):
    chance = random.Random(2)
    seeds = [row[0] for table in (STRUCTURES, TYPES, ERRORS) for row in rows(table)]

    def mutant():
        first, second = chance.choice(seeds), chance.choice(seeds)
        cut, start = chance.randrange(len(first) + 1), chance.randrange(len(second))
        return first[:cut] + second[start : start + chance.randrange(6)] + first[cut:]

    assert min(outcomes((mutant() for _ in range(4000)), scope)) > 300


ODD_ARGUMENTS = """
    0 1 2 -1 70 1_8 0. 2.5 -1d0 1._16 huge(1d0) (1.,2.) .true. 'ab' '' z'ff' primes [1] [1.,2.]
    [integer::] [.true.,.false.,.true.] reshape(primes,[1,3]) ['a','b'] i a row grid field word u
    vec() poly inner null()
"""


def test_intrinsics_never_crash_on_odd_arguments(scope):
    chance = random.Random(3)
    pool = ODD_ARGUMENTS.split()
    texts = (
        f"{name}({', '.join(chance.choices(pool, k=chance.randint(0, len(row.dummies))))})"
        for name, row in INTRINSICS.items()
        for _ in range(25)
    )
    assert min(outcomes(texts, scope)) > 300
