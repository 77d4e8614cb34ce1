"""Module files, as the gfortran in use writes them from sources of our own."""

import gzip
import math
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import accfort
from accfort.diagnostics import CompileError, Location
from accfort.fortran.intrinsics.c_types import C_FUNPTR, C_PTR
from accfort.fortran.modfile.gzip_comment import write_comment
from accfort.fortran.modfile.library import ModuleLibrary
from accfort.fortran.modfile.metadata import Metadata
from accfort.fortran.semantics.expressions import (
    ArrayRef,
    Binary,
    ComponentRef,
    Constant,
    Convert,
    IntrinsicCall,
    ProcedureCall,
    Triplet,
    VariableRef,
    subexpressions,
)
from accfort.fortran.semantics.kinds import constant_length, describe
from accfort.fortran.semantics.symbols import (
    Attribute,
    Category,
    DerivedType,
    Generic,
    Intent,
    IntrinsicProcedure,
    Procedure,
    Routine,
    ShapeKind,
    Variable,
)
from accfort.fortran.source.dialect import Dialect

FC = os.environ.get("ACCFORT_FC", "gfortran")
HERE = Location("user.f90", 3, 7)

SOURCE = r"""
module store
  implicit none
  integer(2) :: small
  real(8), target :: grid(0:9, -2:2)
  complex, allocatable :: waves(:, :)
  logical(1), pointer, contiguous :: flags(:)
  character(7), volatile :: label
  character(:), allocatable :: text
  real, bind(C, name="Gain") :: gain = 2
  integer, private :: secret
  integer :: n1, n2(2), b1, e1, e2(3), e3, f1, f2, u1
  common /sizes/ n1, n2
  common /bound/ b1
  common u1
  bind(C, name="Bound") :: /bound/
  equivalence (e1, e2(2)), (e2(1), e3), (f1, f2)
  real :: pointee(10)
  pointer (address, pointee)
  namelist /settings/ small
  intrinsic :: sin
end module

module values
  use iso_c_binding
  implicit none
  type point
    real :: x(2) = 1.5
    character(3) :: tag = "p"
    integer, pointer :: link => null()
  end type
  type, extends(point) :: spot
    integer(8) :: weight
  end type
  integer :: i
  integer(8), parameter :: most = huge(1_8), least = -most - 1
  real, parameter :: tenth = 0.1, minus_zero = -0.0
  real(8), parameter :: reals(0:2) = [1d0 / 3, -1d-300, huge(1d0)]
  real(8), parameter :: infinite = transfer(-4503599627370496_8, 1d0)
  complex(8), parameter :: turn = (0.5d0, -2d0)
  logical, parameter :: truths(2) = [.true., .false.]
  character(*), parameter :: odd = 'it''s (\) 1 ''a'' ' // achar(10) // char(200)
  character(*), parameter :: long = repeat("0123456789 ", 30)
  character(4), parameter :: words(2) = [character(2) :: "ab", "c"]
  integer, parameter :: table(2, 3) = reshape([(i * i, i = 1, 6)], [2, 3])
  integer, parameter :: sevens(3) = 7, none(0) = [integer ::], implied(*) = [4, 5]
  type(point), parameter :: points(2) = [point(), point([2., 3.], "long")]
  type(spot), parameter :: heavy = spot(tag="h", weight=9)
  type(c_ptr), parameter :: nowhere = c_null_ptr
  enum, bind(C)
    enumerator :: red = 4, green
  end enum
end module

module shapes
  use iso_c_binding, only: c_ptr, c_funptr
  implicit none
  type base
    integer :: id = 3
    character(:), allocatable :: name
    class(base), pointer :: next(:) => null()
    class(*), allocatable :: anything
    procedure(area), pointer :: action => null()
    type(c_ptr) :: handle
    type(c_funptr) :: callback
  contains
    procedure :: area
    procedure, non_overridable, pass(right) :: join
    procedure, nopass :: fresh
    procedure :: copy
    generic :: measure => area, join
    generic :: operator(+) => join
    generic :: operator(.lt.) => join
    generic :: operator(.with.) => join
    generic :: assignment(=) => copy
    final :: finish
  end type
  type, extends(base) :: square
    real :: side
  contains
    procedure :: area => square_area
  end type
  type tiny_box
    integer :: n
  end type
  interface tiny_box
    module procedure box_of_real
  end interface
  class(base), allocatable :: all(:, :)
contains
  real function area(self)
    class(base), intent(in) :: self
    area = 0
  end function
  real function square_area(self)
    class(square), intent(in) :: self
    square_area = self%side**2
  end function
  logical function join(left, right)
    integer, intent(in) :: left
    class(base), intent(in) :: right
    join = .true.
  end function
  subroutine fresh()
  end subroutine
  subroutine copy(to, from)
    class(base), intent(inout) :: to
    integer, intent(in) :: from
  end subroutine
  subroutine finish(self)
    type(base) :: self
  end subroutine
  type(tiny_box) function box_of_real(x)
    real, intent(in) :: x
    box_of_real%n = int(x)
  end function
end module

module routines
  use store, only: n2
  use shapes, only: square, base
  implicit none
  abstract interface
    pure real function law(x)
      real, intent(in) :: x
    end function
  end interface
  interface
    subroutine outside(n) bind(C, name="Outside")
      integer, value :: n
    end subroutine
    module subroutine separate()
    end subroutine
  end interface
  interface twice
    module procedure twice, twice_real
  end interface
  procedure(law) :: modelled
  procedure(law), pointer :: chosen
  real(8), external :: legacy
  private :: twice_real, hidden
  integer :: hidden
contains
  subroutine sweep(n, a, b, c, d, any, f, word)
    integer, intent(in) :: n
    real, intent(inout) :: a(0:n + 1, n2(2)), b(2:, :), c(n, *)
    real, optional, intent(out) :: d(size(b, dim=2), max(n, 2) * 2_8)
    type(*) :: any(..)
    procedure(law), optional :: f
    character(*) :: word
  end subroutine
  subroutine parts(s, list, name, a, b, c)
    class(square), intent(in) :: s
    integer, intent(in) :: list(:)
    character(*), intent(in) :: name
    real :: a(s%id), b(sum(list(2::2))), c(twice(len_trim(name(2:))))
  end subroutine
  function padded(word) result(longer)
    character(*), intent(in) :: word
    character(len(word) + 1) :: longer
    longer = word
  end function
  function ramp(n)
    integer, intent(in) :: n
    real, allocatable :: ramp(:)
    allocate (ramp(n))
  end function
  pure integer function twice(i)
    integer, intent(in) :: i
    twice = 2 * i
  end function
  elemental real function twice_real(x)
    real, intent(in) :: x
    twice_real = 2 * x
  end function
end module

submodule (routines) inner
  integer :: of_inner
contains
  module subroutine separate()
  end subroutine
end submodule

module facade
  use store, only: field => grid, n2, e1, gain
  use shapes, only: figure => base, crate => tiny_box
  use routines, only: double => twice, sweep, outside
  use iso_c_binding, only: raw => c_ptr, c_int, c_loc
  use iso_fortran_env, only: wp => real64
  use ieee_arithmetic, only: broken => ieee_is_nan, ieee_is_finite
end module

module other_view
  real :: r1
  common /sizes/ r1
end module

module both_views
  use store, only: n1
  use other_view
end module

module trees
  type node
    integer :: key = 1
    type(node), allocatable :: children(:)
  end type
  type, extends(node) :: root
  end type
contains
  subroutine legacy(a, *)
    common /own/ n
    real :: a(n)
  end subroutine
end module

module single
  use iso_fortran_env, only: wp => real32
end module

module nothing
  private
end module
"""


def compile_modules(folder, source, *flags):
    (folder / "source.f90").write_text(source)
    subprocess.run([FC, "-fsyntax-only", *flags, "source.f90"], cwd=folder, check=True)


def library_of(*folders, intrinsic=()):
    return ModuleLibrary(
        Dialect(
            module_folders=tuple(map(str, folders)),
            intrinsic_module_folders=tuple(map(str, intrinsic)),
        )
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    compile_modules(folder, SOURCE, "-fcray-pointer")
    return folder


@pytest.fixture
def library(folder):
    return library_of(folder)


@pytest.fixture
def get(library):
    return lambda module, name: library.find(module, HERE).lookup(name)


def bounds(variable):
    return [
        tuple(bound.value if isinstance(bound, Constant) else bound for bound in (d.lower, d.upper))
        for d in variable.shape.dimensions
    ]


def plain(value):
    """A constant as Python's own values, with arrays as lists and structures as tuples."""
    if value is None:
        return None
    elements = [tuple(map(plain, x)) if isinstance(x, tuple) else x for x in value.elements]
    return elements if value.rank else elements[0]


def named_variables(expr):
    return [part.variable for part in subexpressions(expr) if isinstance(part, VariableRef)]


def read_everything(module):
    """Every symbol that the module leads to, with all its lazy parts loaded."""
    pending, seen = [module.lookup(name) for name in module.names()], set()
    assert None not in pending
    while pending:
        symbol = pending.pop()
        if symbol is None or symbol in seen:
            continue
        seen.add(symbol)
        match symbol:
            case Variable():
                assert symbol.initial or not symbol.has(Attribute.PARAMETER)
                pending += [symbol.type.derived, *(symbol.common.members if symbol.common else ())]
            case Procedure():
                pending += [symbol.interface.result, *(symbol.interface.dummies or ())]
            case DerivedType():
                pending += [*symbol.components, *(b.procedure for b in symbol.bindings.values())]
            case Generic():
                pending += [symbol.derived, *symbol.specifics]
    return seen


# ---- Variables


@pytest.mark.parametrize(
    ("name", "type", "rank", "attributes"),
    [
        ("small", "integer(2)", 0, set()),
        ("grid", "real(8)", 2, {Attribute.TARGET}),
        ("waves", "complex(4)", 2, {Attribute.ALLOCATABLE}),
        ("flags", "logical(1)", 1, {Attribute.POINTER, Attribute.CONTIGUOUS}),
        ("label", "character", 0, {Attribute.VOLATILE}),
        ("pointee", "real(4)", 1, {Attribute.CRAY_POINTEE}),
    ],
)
def test_variable(get, name, type, rank, attributes):
    variable = get("store", name)
    assert (variable.module, describe(variable.type), variable.rank) == ("store", type, rank)
    assert variable.attributes - {Attribute.SAVE} == attributes


def test_bounds_and_lengths(get):
    assert bounds(get("store", "grid")) == [(0, 9), (-2, 2)]
    assert get("store", "waves").shape.kind is ShapeKind.DEFERRED
    assert constant_length(get("store", "label").type) == 7
    assert get("store", "text").type.deferred_length


def test_storage(get):
    assert get("store", "gain").bind_name == "Gain"
    assert get("store", "pointee").cray_pointer is get("store", "address")
    sizes = get("store", "n2").common
    assert (sizes.name, sizes.bind_name) == ("sizes", None)
    assert sizes.members == [get("store", "n1"), get("store", "n2")]
    assert get("store", "b1").common.bind_name == "Bound"
    assert get("store", "u1").common.name == ""


def test_equivalences_that_overlap_are_one_group(get):
    e1, e2, e3, f1, f2 = (get("store", n).equivalence for n in ("e1", "e2", "e3", "f1", "f2"))
    assert e1 == e2 == e3 != f1 == f2
    assert e1 and f1 and get("store", "small").equivalence is None


def test_only_public_entities_have_names(library):
    store = library.find("STORE", HERE)
    for name in ("secret", "store", "settings", "absent"):
        assert store.lookup(name) is None
        assert name not in store.names()
    assert store.name == "store"
    assert store.lookup("sin").name == "sin"
    assert isinstance(store.lookup("sin"), IntrinsicProcedure)
    assert list(library.find("nothing", HERE).names()) == []


@pytest.mark.parametrize("name", ["store", "values", "shapes", "routines", "facade"])
def test_every_name_can_be_read(library, name):
    assert len(read_everything(library.find(name, HERE))) > 10


# ---- Constants


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("most", 2**63 - 1),
        ("least", -(2**63)),
        ("tenth", 0.10000000149011612),
        ("reals", [1 / 3, -1e-300, 1.7976931348623157e308]),
        ("infinite", -math.inf),
        ("turn", 0.5 - 2j),
        ("truths", [True, False]),
        ("odd", "it's (\\) 1 'a' \n\xc8"),
        ("long", "0123456789 " * 30),
        ("words", ["ab  ", "c   "]),
        ("table", [1, 4, 9, 16, 25, 36]),
        ("sevens", [7, 7, 7]),
        ("none", []),
        ("implied", [4, 5]),
        ("points", [([1.5, 1.5], "p  ", None), ([2.0, 3.0], "lon", None)]),
        ("heavy", (([1.5, 1.5], "h  ", None), 9)),
        ("nowhere", (0,)),
        ("green", 5),
    ],
)
def test_named_constant(get, name, value):
    constant = get("values", name)
    assert constant.has(Attribute.PARAMETER)
    assert plain(constant.initial) == value
    assert constant.initial.type == constant.type


def test_constants_keep_sign_and_shape(get):
    assert math.copysign(1, get("values", "minus_zero").initial.value) == -1
    assert get("values", "table").initial.extents == (2, 3)
    assert get("values", "reals").initial.lower_bounds == (0,)


# ---- Derived types


def test_components_are_in_storage_order(get):
    components = {c.name: c for c in get("shapes", "base").components}
    assert " ".join(components) == "id name next anything action handle callback _name_length"
    assert plain(components["id"].initial) == 3
    assert components["name"].type.deferred_length
    assert components["action"].type.category is Category.PROCEDURE
    assert components["handle"].type.derived is C_PTR
    assert components["callback"].type.derived is C_FUNPTR


def test_class_has_its_declared_type_and_attributes(get):
    base = get("shapes", "base")
    _, _, next, anything, *_ = base.components
    assert (next.type.derived, next.type.polymorphic, next.rank) == (base, True, 1)
    assert next.attributes == {Attribute.POINTER}
    assert (describe(anything.type), anything.attributes) == ("class(*)", {Attribute.ALLOCATABLE})
    assert get("shapes", "all").rank == 2
    assert get("shapes", "all").has(Attribute.ALLOCATABLE)
    assert get("shapes", "area").interface.dummies[0].attributes == {Attribute.DUMMY}


def test_extension(get):
    base, square = get("shapes", "base"), get("shapes", "square")
    assert (square.parent, square.qualifier, base.parent) == (base, "shapes", None)
    assert [c.name for c in square.components] == ["base", "side"]
    assert square.bindings["area"].procedure is get("shapes", "square_area")
    assert base.has_final
    assert not get("values", "point").has_final


def test_default_of_a_recursive_parent(get):
    assert plain(get("trees", "root").components[0].initial) == (1, None)


def test_bindings(get):
    bindings = get("shapes", "base").bindings
    assert (bindings["area"].passed, bindings["area"].overridable) == (0, True)
    assert (bindings["join"].passed, bindings["join"].overridable) == (1, False)
    assert bindings["fresh"].passed is None
    assert sorted(bindings["measure"].specifics) == ["area", "join"]
    for name in ("operator(+)", "operator(<)", "operator(.with.)"):
        assert bindings[name].specifics == ("join",)
    assert bindings["assignment(=)"].specifics == ("copy",)


def test_generic_with_the_name_of_a_type(get):
    generic = get("shapes", "tiny_box")
    assert generic.derived.name == "tiny_box"
    assert generic.specifics == [get("shapes", "box_of_real")]


# ---- Procedures


def test_dummies(get):
    n, a, b, c, d, any, f, word = get("routines", "sweep").interface.dummies
    assert (n.intent, a.intent, d.intent, word.intent) == (
        Intent.IN,
        Intent.INOUT,
        Intent.OUT,
        None,
    )
    assert n.module is None
    assert (b.shape.kind, bounds(b)) == (ShapeKind.ASSUMED_SHAPE, [(2, None), (1, None)])
    assert (c.shape.kind, bounds(c)[1]) == (ShapeKind.ASSUMED_SIZE, (1, None))
    assert (describe(any.type), any.shape.kind) == ("type(*)", ShapeKind.ASSUMED_RANK)
    assert d.has(Attribute.OPTIONAL)
    assert f.is_indirect and f.optional and f.interface.pure
    assert word.type.length is None and not word.type.deferred_length


def test_bounds_name_other_dummies_and_module_variables(get):
    n, a, b, _, d, *_ = get("routines", "sweep").interface.dummies
    (lower, upper), (_, columns) = bounds(a)
    assert (lower, upper.operator, upper.left.variable, upper.right.value) == (0, "+", n, 1)
    assert isinstance(columns, ArrayRef) and columns.base.variable is get("store", "n2")
    (_, size), (_, product) = bounds(d)
    assert (size.name, size.arguments[0].variable, size.arguments[1].value) == ("size", b, 2)
    assert isinstance(product, Binary) and isinstance(product.left, Convert)
    assert (product.type.kind, product.left.operand.name) == (8, "max")


def test_bounds_with_components_sections_and_calls(get):
    s, list, name, a, b, c = get("routines", "parts").interface.dummies
    inherited, total, call = (bounds(array)[0][1] for array in (a, b, c))
    assert isinstance(inherited, ComponentRef) and named_variables(inherited) == [s]
    assert (inherited.base.component.name, inherited.component.name) == ("base", "id")
    assert isinstance(total, IntrinsicCall) and named_variables(total) == [list]
    (section,) = total.arguments[0].subscripts
    assert isinstance(section, Triplet)
    assert (section.lower.value, section.upper, section.step.value) == (2, None, 2)
    assert isinstance(call, ProcedureCall) and call.procedure.name == "twice"
    assert named_variables(call) == [name]


def test_old_style_procedure(get):
    a, alternate = get("trees", "legacy").interface.dummies
    assert (bounds(a)[0][1].variable.name, alternate.name) == ("n", "*")


def test_results(get):
    padded = get("routines", "padded").interface
    assert padded.result.name == "longer"
    assert named_variables(padded.result.type.length) == [padded.dummies[0]]
    ramp = get("routines", "ramp").interface.result
    assert (ramp.rank, ramp.attributes) == (1, {Attribute.ALLOCATABLE, Attribute.RESULT})
    assert get("routines", "sweep").interface.result is None


@pytest.mark.parametrize(
    ("name", "module", "bind_name", "is_indirect", "dummies"),
    [
        ("ramp", "routines", None, False, ["n"]),
        ("separate", "routines", None, False, []),
        ("outside", None, "Outside", False, ["n"]),
        ("modelled", None, None, False, ["x"]),
        ("chosen", "routines", None, True, ["x"]),
        ("legacy", None, None, False, None),
    ],
)
def test_how_a_procedure_is_linked(get, name, module, bind_name, is_indirect, dummies):
    found = get("routines", name)
    assert (found.module, found.bind_name, found.is_indirect) == (module, bind_name, is_indirect)
    listed = found.interface.dummies
    assert (None if listed is None else [dummy.name for dummy in listed]) == dummies


def test_generic_reaches_private_specifics(get):
    specifics = {p.name: p.interface for p in get("routines", "twice").specifics}
    assert {n: (i.pure, i.elemental) for n, i in specifics.items()} == {
        "twice": (True, False),
        "twice_real": (True, True),
    }
    assert get("routines", "twice_real") is None


def test_every_operator_has_its_own_key(tmp_path):
    signs = ["+", "-", "*", "/", "**", "//", ".and.", ".or.", ".eqv.", ".neqv.", ".not.", ".mine."]
    relations = ["==", "/=", "<", "<=", ">", ">="]
    keys = {sign: sign for sign in signs + relations}
    keys |= dict(zip([".eq.", ".ne.", ".lt.", ".le.", ".gt.", ".ge."], relations, strict=True))
    source = ""
    for number, sign in enumerate(keys):
        dummies = "a" if sign == ".not." else "a, b"
        source += f"""
            module m{number}
              type t
              end type
              interface operator({sign})
                logical function f({dummies})
                  import
                  type(t), intent(in) :: {dummies}
                end function
              end interface
              interface assignment(=)
                subroutine s(a, b)
                  import
                  type(t), intent(out) :: a
                  real, intent(in) :: b
                end subroutine
              end interface
            end module"""
    compile_modules(tmp_path, source)
    for number, key in enumerate(keys.values()):
        module = library_of(tmp_path).find(f"m{number}", HERE)
        assert set(module.names()) == {"t", "f", "s", f"operator({key})", "assignment(=)"}
        assert module.lookup(f"operator({key})").specifics == [module.lookup("f")]
        assert module.lookup("assignment(=)").specifics == [module.lookup("s")]


# ---- One symbol for each entity


@pytest.mark.parametrize("facade_first", [True, False])
@pytest.mark.parametrize(
    ("local", "module", "name"),
    [
        ("field", "store", "grid"),
        ("n2", "store", "n2"),
        ("figure", "shapes", "base"),
        ("sweep", "routines", "sweep"),
        ("outside", "routines", "outside"),
        ("raw", "iso_c_binding", "c_ptr"),
        ("c_int", "iso_c_binding", "c_int"),
        ("c_loc", "iso_c_binding", "c_loc"),
    ],
)
def test_reexport_is_the_same_symbol(get, facade_first, local, module, name):
    routes = [("facade", local), (module, name)][:: 1 if facade_first else -1]
    first, second = (get(*route) for route in routes)
    assert first is second
    assert first.name == name


def test_reexport_keeps_generics_and_storage(get):
    assert set(get("facade", "double").specifics) == set(get("routines", "twice").specifics)
    assert get("facade", "crate").derived is get("shapes", "tiny_box").derived
    assert get("facade", "n2").common.members[0] is get("store", "n1")
    assert get("facade", "e1").equivalence == get("store", "e3").equivalence


@pytest.mark.parametrize(("module", "name"), [("store", "n1"), ("other_view", "r1")])
def test_two_views_of_one_common_block(get, module, name):
    variable = get("both_views", name)
    assert variable is get(module, name)
    assert (variable.common.name, variable.common.members[0]) == ("sizes", variable)


def test_built_in_constants_under_one_new_name_stay_apart(get):
    assert (get("facade", "wp").initial.value, get("single", "wp").initial.value) == (8, 4)


def test_submodules_see_private_names(library):
    public = library.find("routines", HERE)
    ancestor = library.find_submodule("routines", None, HERE)
    parent = library.find_submodule("routines", "inner", HERE)
    assert public.lookup("hidden") is None
    assert ancestor.lookup("hidden") is parent.lookup("hidden") is not None
    assert parent.lookup("sweep") is public.lookup("sweep")
    assert parent.lookup("of_inner").module == "routines.inner"
    with pytest.raises(
        CompileError, match=r"'routines@outer\.smod'; compile the submodule 'outer'"
    ):
        library.find_submodule("routines", "outer", HERE)


# ---- Intrinsic modules


@pytest.mark.parametrize("module", ["iso_c_binding", "iso_fortran_env"])
def test_built_in_constants_are_those_of_gfortran(tmp_path, module):
    compile_modules(tmp_path, f"module copy\nuse {module}\nend module")
    library = library_of(tmp_path)
    ours, theirs = library.find(module, HERE, "intrinsic"), library.find("copy", HERE)
    common = set(ours.names()) & set(theirs.names())
    assert len(common) > 25
    assert [name for name in common if ours.lookup(name) is not theirs.lookup(name)] == []


def test_ieee_inquiries_are_intrinsics(folder):
    found = subprocess.check_output([FC, "-print-file-name=finclude"], text=True).strip()
    library = library_of(folder, intrinsic=[found])
    ieee, facade = library.find("ieee_arithmetic", HERE, "intrinsic"), library.find("facade", HERE)
    for name in ("ieee_is_nan", "ieee_is_finite", "ieee_selected_real_kind"):
        assert isinstance(ieee.lookup(name), IntrinsicProcedure)
        assert ieee.lookup(name).name == name
    assert facade.lookup("broken") is ieee.lookup("ieee_is_nan")
    assert isinstance(ieee.lookup("ieee_rem"), Generic)
    assert len(read_everything(ieee)) > 100


def test_nature_chooses_between_modules_of_one_name(tmp_path):
    compile_modules(tmp_path, "module iso_fortran_env\ninteger :: mine\nend module")
    library = library_of(tmp_path)
    assert library.find("iso_fortran_env", HERE).lookup("mine")
    assert library.find("iso_fortran_env", HERE, "non_intrinsic").lookup("mine")
    assert library.find("iso_fortran_env", HERE, "intrinsic").lookup("mine") is None
    with pytest.raises(CompileError, match=r"cannot find 'iso_c_binding\.mod'"):
        library.find("iso_c_binding", HERE, "non_intrinsic")


def test_our_openacc_module(tmp_path):
    runtime = Path(accfort.__file__).parent / "runtime" / "openacc"
    compile_modules(tmp_path, (runtime / "openacc.f90").read_text(), f"-I{runtime}")
    module = library_of(intrinsic=[tmp_path]).find("openacc", HERE)
    assert module.lookup("acc_async_sync").initial.value < 0
    assert module.lookup("acc_on_device") in read_everything(module)


@pytest.mark.parametrize("name", ["mpi", "mpi_f08"])
def test_mpi(name):
    if shutil.which("mpif90") is None:
        pytest.skip("needs MPI")
    words = subprocess.check_output(["mpif90", "-show"], text=True).split()
    module = library_of(*(word[2:] for word in words if word.startswith("-I"))).find(name, HERE)
    world = module.lookup("mpi_comm_world")
    assert describe(world.type) == ("integer(4)" if name == "mpi" else "type(mpi_comm)")
    assert len(read_everything(module)) > 2000


# ---- Metadata


@pytest.fixture
def copied(folder, tmp_path):
    return Path(shutil.copytree(folder, tmp_path / "copy"))


FACTS = Metadata(
    routines={("routines", "sweep"): Routine("vector"), ("", "outside"): Routine(nohost=True)},
    declares={("store", "gain"): "copyin", ("/", "sizes"): "create"},
)


@pytest.mark.parametrize("symbols_first", [True, False])
def test_facts_reach_symbols_whichever_file_made_them(copied, symbols_first):
    write_comment(copied / "routines.mod", FACTS.encode())
    library = library_of(copied)
    facade = library.find("facade", HERE)
    if symbols_first:
        assert facade.lookup("sweep").routine is facade.lookup("gain").declare is None
    assert library.find("routines", HERE).metadata == FACTS
    assert not facade.metadata
    assert facade.lookup("sweep").routine == Routine("vector")
    assert facade.lookup("outside").routine == Routine(nohost=True)
    declares = [facade.lookup(name).declare for name in ("gain", "n2", "field")]
    assert declares == ["copyin", "create", None]


# ---- Files that cannot be used


def edit(change):
    return lambda data: gzip.compress(change(gzip.decompress(data)))


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: data[: len(data) // 2], "is damaged; recompile"),
        (lambda data: data[:100] + b"\xff\xff" + data[102:], "is damaged; recompile"),
        (lambda data: b"", "was not written by gfortran"),
        (lambda data: b"\xef\xbb\xbf!mod$ v1 sum:0\nmodule store\n", "was not written by gfortran"),
        (lambda data: b"GFORTRAN module version '9' created from a.f90\n", "has format 9, "),
        (edit(lambda text: text.replace(b"version '1", b"version '7")), "has format 7[56], "),
        (edit(lambda text: text[: len(text) // 2]), "is damaged; recompile"),
        (edit(lambda text: text.replace(b"EXPLICIT", b"ODD")), "is damaged; recompile"),
    ],
)
def test_spoiled_file(copied, spoil, complaint):
    path = copied / "store.mod"
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(CompileError, match=complaint) as caught:
        library_of(copied).find("store", HERE).lookup("grid")
    assert caught.value.location == HERE
    assert str(path) in caught.value.text


def test_any_missing_line_is_harmless_or_reported(copied):
    path = copied / "routines.mod"
    lines = gzip.decompress(path.read_bytes()).splitlines(keepends=True)
    reported = 0
    for gone in range(0, len(lines), 7):
        path.write_bytes(gzip.compress(b"".join(lines[:gone] + lines[gone + 1 :]), 1))
        try:
            read_everything(library_of(copied).find("routines", HERE))
        except CompileError:
            reported += 1
    assert reported > 5


def test_damaged_facts(copied):
    write_comment(copied / "store.mod", FACTS.encode()[:-5])
    with pytest.raises(CompileError, match=r"store\.mod' has damaged OpenACC metadata"):
        library_of(copied).find("store", HERE)


def test_missing_module(library):
    with pytest.raises(CompileError, match="compile the module 'absent' first, or name its folder"):
        library.find("absent", HERE)
    with pytest.raises(CompileError, match="there is no intrinsic module 'store'"):
        library.find("store", HERE, "intrinsic")


def test_unsupported_entity_spoils_only_itself(tmp_path):
    source = """
        module m
          type sized(n)
            integer, len :: n
            real :: a(n)
          end type
          real(16), parameter :: vast = 1e400_16
          integer, parameter :: fine = 1
        end module"""
    compile_modules(tmp_path, source)
    module = library_of(tmp_path).find("m", HERE)
    with pytest.raises(CompileError, match="declares 'sized' with type parameters"):
        _ = module.lookup("sized").components
    with pytest.raises(CompileError, match="declares 'vast' with a value beyond"):
        _ = module.lookup("vast").initial
    assert module.lookup("fine").initial.value == 1
