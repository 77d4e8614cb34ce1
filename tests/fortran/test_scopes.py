"""Program units, and what the names in them stand for."""

import re

import pytest

from accfort.diagnostics import NOWHERE, CompileError
from accfort.fortran.names.analysis import analyze
from accfort.fortran.semantics.kinds import constant_length, describe
from accfort.fortran.semantics.symbols import (
    Attribute,
    Generic,
    Intent,
    IntrinsicProcedure,
    ShapeKind,
)
from accfort.fortran.source.text import Text


@pytest.fixture
def scope(parse):
    """`scope(declarations)` is that of a subroutine with the dummies `d` and `n`."""
    return lambda text, **options: (
        parse(f"subroutine s(d, n)\n{text}\nend", **options).units[0].scope
    )


def value(text, scope):
    return list(analyze(Text(text), scope).elements)


def bounds(variable):
    def show(bound):
        return "" if bound is None else getattr(bound, "value", bound.text.string)

    return ",".join(f"{show(d.lower)}:{show(d.upper)}" for d in variable.shape.dimensions)


def called(text, scope):
    return analyze(Text(text), scope).procedure


# ---- Units


def test_units_come_in_source_order(parse):
    program = parse("""
        module subroutines
          interface
            subroutine elsewhere()
            end
          end interface
        contains
          pure real(8) function f(x) result(y) bind(c)
          contains
            impure elemental subroutine inner
            end subroutine
          end function f
        end
        block data
        end block data
        real function_value
        end
    """)
    assert [(u.kind, u.name, u.host and u.host.name, u.is_pure) for u in program.units] == [
        ("module", "subroutines", None, False),
        ("function", "f", "subroutines", True),
        ("subroutine", "inner", "f", False),
        ("block data", "", None, False),
        ("program", "main", None, False),
    ]


def test_where_code_can_be_inserted(parse):
    program = parse("""
        subroutine s(a, text)
          real a(9)
          character(9) text
          f(x) = 2 * x
          data k /1/
          a(k) = f(1.0)
          text(1:2) = 'ab'
          if (k > 0) return
          entry other(a)
          return
        contains
          subroutine empty
          end subroutine
          subroutine substring
            text(k:k) = 'a'
          end subroutine
        end
    """)
    outer, empty, substring = program.units
    assert (outer.first_executable, outer.returns, outer.end) == (5, [7, 9], 10)
    assert (outer.has_entry, empty.has_entry) == (True, False)
    assert empty.first_executable == empty.end == 12
    assert substring.first_executable == 14


def test_fixed_form_units(units):
    found = units(
        """
      DOUBLE PRECISION FUNCTION F(X, N)
      IMPLICIT REAL*8 (A-H, O-Z)
      DIMENSION X(N)
      CHARACTER*4 A, B*8
      COMMON /C/ P, Q(2) // R
      END
      CHARACTER*(*) FUNCTION G()
      END
""",
        fixed_form=True,
    )
    scope = found["f"].scope
    assert describe(found["f"].procedure.interface.result.type) == "real(8)"
    assert (describe(scope.lookup("x").type), bounds(scope.lookup("x"))) == ("real(8)", "1:N")
    assert [constant_length(scope.lookup(name).type) for name in "ab"] == [4, 8]
    assert [m.name for m in scope.common_block("c").members] == ["p", "q"]
    assert scope.lookup("r").common.name == ""
    assert found["g"].procedure.interface.result.type.length is None


def test_what_only_gfortran_need_understand_is_no_error(units, sketch):
    unit = units("""
        subroutine s(a)
          use absent, only: thing
          type(matrix(8, 3)) :: m(2)
          record /old/ r
          real :: a(9)
          m(i) = thing
          sync all
          what is (this
          !$acc update self(a)
        end
    """)["s"]
    assert sketch(unit.skeleton()) == "[HostCode(5, 7), <update>]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subroutine s\nx = 1", "1: this subroutine has no end statement"),
        ("module m\ntype t\nend", "2: this type has no end"),
        ("module m\ninterface\nend", "2: this interface has no end"),
        ("module m\ncontains\nx = 1\nend", "3: expected a procedure"),
        ("subroutine s\ninterface\n" * 40, "nested more than 32 deep"),
    ],
)
def test_broken_structure(text, message, refusal):
    assert message in refusal(text)


# ---- Declarations


@pytest.mark.parametrize(
    ("text", "type", "kind", "expected"),
    [
        ("real*8 d(0:n, 3)", "real(8)", ShapeKind.EXPLICIT, "0:n,1:3"),
        ("dimension d(n, *)", "real(4)", ShapeKind.ASSUMED_SIZE, "1:n,1:"),
        ("complex*16, dimension(2) :: d(:, 2:)", "complex(8)", ShapeKind.ASSUMED_SHAPE, "1:,2:"),
        ("logical(1) d\nallocatable :: d(:)", "logical(1)", ShapeKind.DEFERRED, ":"),
        ("type(*) :: d(..)", "type(*)", ShapeKind.ASSUMED_RANK, ""),
        ("implicit integer(2) (c-e)\ntarget d(2 * 3)", "integer(2)", ShapeKind.EXPLICIT, "1:6"),
    ],
)
def test_types_and_shapes(text, type, kind, expected, scope):
    d = scope(text).lookup("d")
    assert (describe(d.type), d.shape.kind, bounds(d)) == (type, kind, expected)


def test_attributes_add_up(scope):
    s = scope("real, intent(in out), contiguous :: d(:)\noptional d\nvolatile :: d\nvalue n")
    d = s.lookup("d")
    assert d.intent is Intent.INOUT
    assert {a.name for a in d.attributes} == {"DUMMY", "CONTIGUOUS", "OPTIONAL", "VOLATILE"}
    assert s.lookup("n").has(Attribute.VALUE)
    assert s.owner.procedure.interface.dummies == (d, s.lookup("n"))
    assert d.scope is s


def test_named_constants(scope):
    s = scope("""
        parameter (k = 3, x = k / 2.0)
        integer, parameter :: table(0:*) = [(i * k, i = 1, k)]
        character(*), parameter :: text = 'a,b/c'
        enum, bind(c)
          enumerator :: red, green = k + 2, blue
          enumerator black
        end enum
    """)
    assert value("[x]", s) == [1.5]
    assert (bounds(s.lookup("table")), value("table(2)", s)) == ("0:2", [9])
    assert value("[len(text), red, green, blue, black]", s) == [5, 0, 5, 6, 7]


def test_a_long_chain_of_constants(scope):
    chain = "\n".join(f"parameter (k{i} = k{i - 1} + 1)" for i in range(1, 2000))
    assert value("k1999", scope("parameter (k0 = 0)\n" + chain)) == [1999]


@pytest.mark.parametrize("text", ["real(kind(x)) x", "parameter (x = y, y = x)"])
def test_circular_definitions(text, scope):
    with pytest.raises(CompileError, match="in terms of itself"):
        value("x", scope(text))


def test_what_is_saved(scope):
    def saved(text):
        s = scope("real a, b, c(n), e\ncommon e\n" + text)
        return "".join(name for name in "abcde" if s.lookup(name).has(Attribute.SAVE))

    assert [saved(text) for text in ("", "save", "save b", "data a /1/")] == ["", "ab", "b", "a"]
    assert scope("real :: a = 1").lookup("a").has(Attribute.SAVE)
    assert scope("save").variable("z", NOWHERE).has(Attribute.SAVE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("data k /1, 2, 2*-3/", (1, 2, -3, -3)),
        ("data x, k, y /0.5, 4*7, 1.5/", (7, 7, 7, 7)),
        ("data k(1, 2) /5/, k(2, 0 + 1) /6/", (0, 6, 5, 0)),
        ("data ((k(i, j), j = 1, 2), i = 1, 2) /1, 2, 3, 4/", (1, 3, 2, 4)),
        ("parameter (m = 2)\ndata k(2, :) /m*9/\ndata k(1, 1) /m/", (2, 9, 0, 9)),
    ],
)
def test_data_statements(text, expected, scope):
    initial = scope("integer k(2, 2)\n" + text).lookup("k").initial
    assert (initial.elements, initial.extents) == (expected, (2, 2))


def test_old_style_initializer(scope):
    s = scope("real a(2) /1, 2/, b /3/")
    assert (s.lookup("a").initial.elements, s.lookup("b").initial.value) == ((1.0, 2.0), 3.0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("integer k(2)\ndata k /1/", "too few values"),
        ("integer k(2)\ndata k(3) /1/", "within its bounds"),
        ("character(2) k\ndata k(1:1) /'a'/", "give all of 'k' a value"),
        ("integer k(2000000)\ndata k /2000000*1/", "over 1000000 values"),
    ],
)
def test_data_that_is_refused(text, message, scope):
    with pytest.raises(CompileError, match=message):
        _ = scope(text).lookup("k").initial


def test_shared_storage(scope):
    s = scope("""
        real a(4), b(2)
        equivalence (a(3), b), (x, y)
        equivalence (z, b(2))
        common /block/ u, v(2)
        bind(c, name='Block') :: /block/
        pointer (address, pointee(n))
    """)
    groups = [s.lookup(name).equivalence for name in "abzxyu"]
    assert groups[0] == groups[1] == groups[2] != groups[3] == groups[4] != groups[5] is None
    block = s.lookup("v").common
    assert (block.bind_name, block.members) == ("Block", [s.lookup("u"), s.lookup("v")])
    assert s.lookup("pointee").cray_pointer is s.lookup("address")
    assert describe(s.lookup("address").type) == "integer(8)"


def test_derived_types(units):
    scope = units("""
        module m
          type, abstract :: base
            real :: weight = 2
          contains
            procedure(action), deferred :: act
            final :: finish
          end type
          type :: pair
            sequence
            integer :: a = 1, b
          end type
          type, extends(base), public :: child
            private
            character(:), allocatable :: text
            type(child), pointer :: next => null()
            procedure(action), pointer, nopass :: hook
            type(pair) :: pairs(2)
          contains
            procedure, non_overridable, pass(self) :: scale => scaled
            procedure, nopass :: finish
            generic :: operator(.eq.) => scale
            generic :: operator(==) => finish
          end type
          abstract interface
            subroutine action(self)
              import
              class(base) :: self
            end subroutine
          end interface
        contains
          real function scaled(x, self)
            class(child) :: self
          end function
          subroutine finish(self)
          end subroutine
        end module
    """)["m"].scope
    base, child = scope.lookup("base"), scope.lookup("child")
    assert (child.parent, child.qualifier, child.has_final) == (base, "m", True)
    names = [component.name for component in child.components]
    assert names == ["base", "text", "next", "hook", "pairs", "_text_length"]
    assert child.components[2].type.derived is child
    assert base.components[0].initial.value == 2.0
    assert not base.components[0].has(Attribute.SAVE)
    assert [a.value for a, _ in child.components[4].initial.elements] == [1, 1]
    scale = child.bindings["scale"]
    assert (scale.procedure, scale.passed, scale.overridable) == (scope.lookup("scaled"), 1, False)
    assert child.bindings["finish"].passed is None
    assert child.bindings["operator(==)"].specifics == ("scale", "finish")
    assert base.bindings["act"].procedure.interface.dummies[0].type.derived is base


def test_a_type_cannot_hold_itself(scope):
    with pytest.raises(CompileError, match="make the component a pointer"):
        _ = scope("type t\ntype(t) :: inner\nend type").lookup("t").components


# ---- Implicit typing


def test_implicit_rules_reach_contained_procedures_but_not_interfaces(units):
    found = units("""
        subroutine outer
          implicit double precision (a), logical (l)
          interface
            subroutine other(a)
            end
          end interface
        contains
          subroutine inner
            implicit complex (l)
          end subroutine
          subroutine strict
            implicit none
          end subroutine
        end
    """)
    types = [describe(found["inner"].scope.implicit_type(name)) for name in "alix"]
    assert types == ["real(8)", "complex(4)", "integer(4)", "real(4)"]
    assert found["strict"].scope.implicit_type("a") is None
    assert describe(found["outer"].scope.lookup("other").interface.dummies[0].type) == "real(4)"


def test_implicit_none(scope):
    assert scope("", implicit_none=True).implicit_type("x") is None
    assert scope("implicit none (external)").implicit_type("x") is not None
    with pytest.raises(CompileError, match="did you mean 'pressure'"):
        scope("implicit none\nreal pressure").variable("presure", NOWHERE)


def test_an_implicit_variable_is_the_hosts_if_the_host_uses_it(units):
    found = units(
        """
      DO 10 I = 1, N
   10 IF (A .GT. 1.E0) CALL F(B, KEY=T%C, 'D')
      READ *, G
      CONTAINS
      SUBROUTINE INNER
      END SUBROUTINE
      END
""",
        fixed_form=True,
    )
    inner = found["inner"].scope
    names = ["i", "n", "a", "b", "t", "g", "key", "c", "d", "e0", "gt", "f"]
    shared = [name for name in names if inner.variable(name, NOWHERE).scope is not inner]
    assert shared == names[:6]
    assert inner.variable("i", NOWHERE) is found["main"].scope.variable("i", NOWHERE)


# ---- Association

MODULES = """
    module a
      private
      public :: x, y, twice, operator(.lt.), point
      real :: x, y, hidden
      type point
        real :: r
      end type
      interface twice
        module procedure twice_real
      end interface
      interface operator(<)
        module procedure less
      end interface
    contains
      real function twice_real(r)
      end function
      logical function less(p, q)
        type(point), intent(in) :: p, q
      end function
    end module
    module b
      use a, z => x
      integer, bind(c, name='Count') :: count
      interface twice
        integer function twice(i)
        end function
      end interface
      interface point
        procedure make
      end interface
    contains
      type(point) function make(i, j)
      end function
    end module
"""


def test_use_association(units):
    found = units(MODULES + "use b, w => y\nuse b, only: c => count\nvolatile z\nend")
    a, main = found["a"].scope, found["main"].scope
    assert (main.lookup("z"), main.lookup("w")) == (a.lookup("x"), a.lookup("y"))
    assert [main.lookup(name) for name in ("x", "y", "hidden", "count", "less")] == [None] * 5
    assert (main.lookup("z").module, main.lookup("c").bind_name) == ("a", "Count")
    names = [main.local_name(a.lookup(name)) for name in ("x", "y", "point", "hidden")]
    assert names == ["z", "w", "point", None]


def test_generics_merge(units):
    found = units(MODULES + "use a\nuse b, only: twice, point\ntype(point) p\nend")
    main = found["main"].scope
    assert isinstance(main.lookup("twice"), Generic)
    assert (called("twice(1.0)", main).module, called("twice(1)", main).module) == ("a", None)
    assert called("p < p", main) is found["less"].procedure
    assert called("point(1, 2)", main) is found["make"].procedure
    assert analyze(Text("point(1.0)"), main).type.derived is found["a"].scope.lookup("point")


def test_modules_that_all_use_one_another(units):
    text = "".join(
        f"module m{i}\n" + "".join(f"use m{j}\n" for j in range(i)) + f"real x{i}\nend\n"
        for i in range(40)
    )
    scope = units(text)["m39"].scope
    assert (scope.lookup("absent"), scope.lookup("x0").module) == (None, "m0")


def test_a_module_cannot_use_itself(units):
    with pytest.raises(CompileError, match=r"cannot find 'm\.mod'"):
        units("module m\nuse m\nend")["m"].scope.lookup("x")


def test_an_interface_body_sees_only_what_it_imports(scope):
    s = scope("""
        integer, parameter :: wp = 8, hidden = 4
        interface
          subroutine good(x)
            import :: wp
            real(wp) x
          end
          subroutine bad(x)
            real(hidden) x
          end
        end interface
    """)
    assert s.lookup("good").interface.dummies[0].type.kind == 8
    with pytest.raises(CompileError, match="hidden"):
        _ = s.lookup("bad").interface


# ---- Procedures


def test_kinds_of_procedure(scope):
    s = scope("""
        interface
          real(8) function d(x)
          end
        end interface
        optional d
        procedure(d), pointer :: p
        procedure(integer) :: typed
        logical, external :: old
        complex only_typed
        intrinsic sqrt
    """)
    d = s.lookup("d")
    assert (d.is_indirect, d.optional, s.lookup("p").is_indirect) == (True, True, True)
    assert s.lookup("p").interface is d.interface
    calls = [analyze(Text(f"{name}(1)"), s) for name in ("typed", "old", "only_typed", "k", "n")]
    types = [describe(call.type) for call in calls]
    assert types == ["integer(4)", "logical(4)", "complex(4)", "integer(4)", "integer(4)"]
    assert [call.procedure.is_indirect for call in calls] == [False] * 4 + [True]
    assert isinstance(s.lookup("sqrt"), IntrinsicProcedure)


def test_a_procedure_cannot_be_its_own_interface(scope):
    with pytest.raises(CompileError, match="depend on one another"):
        _ = scope("procedure(p) :: p").lookup("p").interface


def test_statement_functions(scope):
    s = scope("real(8) x, area\ninteger k(3)\narea(x, i) = x * i + n\nk(n) = 1")
    area = s.lookup("area")
    x, i = area.interface.dummies
    assert [describe(v.type) for v in (x, i)] == ["real(8)", "integer(4)"]
    assert area.statement_function().left.left.variable is x is not s.lookup("x")
    assert s.lookup("k").rank == 1


def test_definitions_are_found_however_a_procedure_is_known(parse):
    program = parse("""
        subroutine caller(dummy)
          interface
            real function declared()
            end
            real function alias() bind(c, name='C_name')
            end
          end interface
        contains
          real function inner()
          end function
        end
        recursive function declared() result(r)
        end
        function named()
        end
        function bound() bind(c, name='C_' // 'name')
        end
        function dummy()
        end
        function inner()
        end
    """)
    caller, inner, declared, named, bound, _, outer = program.units
    names = ("inner", "declared", "named", "alias", "dummy", "absent")
    found = [program.definition(called(f"{name}()", caller.scope)) for name in names]
    assert found == [inner, declared, named, bound, None, None]
    assert program.definition(called("inner()", named.scope)) is outer
    assert called("declared()", declared.scope) is declared.procedure
    assert named.scope.lookup("named") is named.procedure.interface.result


PARENT = """
    module shapes
      real, private :: secret
      interface
        pure module function area(r, n) result(a)
          integer, intent(in) :: n
          real, intent(in) :: r(n)
          real :: a
        end function
        module subroutine draw()
        end subroutine
      end interface
    end module
    submodule (shapes) middle
      real :: kept
    end submodule
"""
CHILD = """
    submodule (shapes:middle) leaf
    contains
      module procedure area
      end procedure
      module subroutine draw()
      end subroutine
      subroutine helper
      end subroutine
    end submodule
"""


@pytest.mark.parametrize("is_compiled", [False, True])
def test_submodules(is_compiled, parse, run, write):
    if is_compiled:
        run("gfortran", "-fsyntax-only", write("parent.f90", PARENT))
    program = parse(CHILD if is_compiled else PARENT + CHILD)
    leaf, area, draw, helper = program.units[-4:]
    assert (leaf.kind, area.kind, area.is_pure) == ("submodule", "function", True)
    r, n = area.procedure.interface.dummies
    assert (area.scope.lookup("r"), r.scope) == (r, area.scope)
    assert r.shape.dimensions[0].upper.variable is n
    assert area.scope.lookup("a") is area.procedure.interface.result
    assert [area.scope.lookup(name).module for name in ("secret", "kept")] == [
        "shapes",
        "shapes.middle",
    ]
    assert program.definition(leaf.scope.host_symbol("draw")) is draw
    assert "shapes@leaf.smod" in program.module_metadata()
    assert helper.procedure.module == "shapes.leaf"


def test_submodule_symbols_and_files_are_gfortrans(parse, run, write, tmp_path):
    run("gfortran", "-c", write("all.f90", PARENT + CHILD))
    program = parse(PARENT + CHILD)
    ours = {f"__{u.procedure.module}_MOD_{u.name}" for u in program.units if u.procedure}
    assert ours == set(re.findall(r"(?i) t (\S+)", run("nm", "all.o").stdout))
    assert set(program.module_metadata()) == {path.name for path in tmp_path.glob("*mod")}
