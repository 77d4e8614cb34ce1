"""Directives: their clauses, the constructs that they form, and the metadata that they leave."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as some

from accfort.diagnostics import CompileError
from accfort.fortran.modfile.gzip_comment import write_comment
from accfort.fortran.modfile.metadata import Metadata
from accfort.fortran.semantics.kinds import describe
from accfort.fortran.semantics.symbols import Routine
from accfort.fortran.statements.tree import Construct

DECLARATIONS = (
    "subroutine s; integer :: i, j, n; real :: x, a(9); real, pointer :: p(:); logical :: c; "
    "parameter (k = 2); common /both/ u, v\n"
)
LOOP = "do i = 1, n; end do"
TYPED_LOOP = "Do(LoopControl(i, 1, n))"


def unit(text):
    """`|` parts lines, and `@` is the sentinel. The first is line 2, and statement 7."""
    return DECLARATIONS + text.replace("|", "\n").replace("@", "!$acc ") + "\nend"


@pytest.fixture
def skeleton(parse):
    return lambda text: parse(unit(text)).units[0].skeleton()


def constructs(statements):
    return [statement for statement in statements if isinstance(statement, Construct)]


def spelled(clause):
    parts = [*sorted(clause.modifiers), *clause.words]
    parts += [d.text.string for item in clause.objects for d in item.designators]
    parts += [
        (f"{a.keyword}:" if a.keyword else "") + (a.value.text.string if a.value else "*")
        for a in clause.arguments
    ]
    return "".join(f"{d}/" for d in clause.device_types) + f"{clause.name}({' '.join(parts)})"


# ---- Clauses


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@update host(a(1:n), x), if(c) async", "self(a(1:n) x) if(c) async()"),
        ("@enter data pcopyin(readonly: /both/, k)", "copyin(readonly u v)"),
        ("@wait(devnum: 1: queues: i, 2) async(j)", "wait(devnum:1 i 2) async(j)"),
        ("@SERIAL DEFAULT(PRESENT) REDUCTION(-:x)|@end serial", "default(present) reduction(+ x)"),
        (
            f"@kernels loop gang(4, static:*) vector(8)|{LOOP}",
            "gang(num:4 static:*) vector(length:8)",
        ),
        (f"@loop collapse(force: k) tile(*, 4)|{LOOP}", "collapse(force k) tile(* 4)"),
        (f"@loop seq dtype(nvidia) gang|{LOOP}", "seq() device_type(nvidia) nvidia/gang()"),
        ("@atomic|x = x + 1", "update()"),
        ("@cache(a(i:i+1))", "cache(a(i:i+1))"),
    ],
)
def test_clauses(text, expected, skeleton):
    assert " ".join(map(spelled, skeleton(text)[0].directive.clauses)) == expected


def test_fixed_form_needs_no_blanks(parse):
    text = "c$acc parallel loop gang vector copy(a)\n      do 1 i = 1, 2\n    1 a = 0\n      end"
    (construct,) = parse(text, fixed_form=True).units[0].skeleton()
    assert [clause.name for clause in construct.directive.clauses] == ["gang", "vector", "copy"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@paralel", "unknown OpenACC directive 'paralel'; did you mean 'parallel'?"),
        ("@data copyinto(a)", "unknown clause 'copyinto'; did you mean 'copyin'?"),
        ("@kernels private(x)", "not allowed on 'kernels'"),
        ("@data copy", "needs parentheses"),
        ("@data copy(a", "never closed"),
        ("@data copy(a,)", "lacks an argument"),
        ("@data copy(zero: a)", "not a modifier"),
        ("@data if(c) if(c)", "appears twice"),
        ("@data default(shared)", "cannot take 'shared'"),
        ("@update async", "needs a clause: self, device"),
        ("@loop seq gang", "cannot be used with 'seq'"),
        ("@loop dtype(*) private(x)", "cannot follow 'device_type'"),
        ("@loop reduction(/:x)", "not a reduction operator"),
        ("@end update", "has no end directive"),
        ("@end data copy(a)", "takes no clauses"),
        ("@update self(a) if(i)", "must be logical"),
        ("@update self(x + 1)", "is not a variable"),
        ("@update self(/other/)", "no common block /other/"),
        ("@enter data attach(a)", "neither a pointer nor allocatable"),
        ("@parallel num_gangs(0)", "must be positive"),
        ("@parallel private(k)", "is a named constant"),
        ("@parallel reduction(iand:x)", "cannot be reduced"),
        ("@parallel loop collapse(n)", "must be a constant"),
        ("@parallel loop gang(dim:4)", "1, 2 or 3"),
    ],
)
def test_malformed_directives(text, message, refusal):
    found = refusal(unit(text))
    assert found.startswith("2: ")
    assert message in found


# ---- Constructs


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = 1|read *, x", "HostCode(7, 8)"),
        ("if (c) then|@wait|end if", "HostCode(7, 7), <wait>, HostCode(9, 9)"),
        (
            "@data|x = 1|@host_data use_device(a)|x = 2|@end host_data|@end data|x = 3",
            "<data>[HostCode(8, 8), <host_data>[HostCode(10, 10)]], HostCode(13, 13)",
        ),
        (f"@kernels|@loop|{LOOP}|@end loop|@end kernels", f"<kernels>[<loop>[{TYPED_LOOP}]]"),
        (f"@parallel|@loop|{LOOP}|@end parallel loop", f"<parallel>[<loop>[{TYPED_LOOP}]]"),
        (f"@serial loop|!$omp parallel do|{LOOP}", f"<serial loop>[{TYPED_LOOP}]"),
        (
            "@serial|@atomic capture|x = x + 1|u = x|@end atomic|"
            "@atomic read|u = x|v = 1|@end serial",
            "<serial>[<atomic>[Assignment(x, x + 1), Assignment(u, x)], "
            "<atomic>[Assignment(u, x)], Assignment(v, 1)]",
        ),
        (
            f"@serial|goto 1|@loop|1 {LOOP}|@end serial",
            f"<serial>[Goto(1), Label(1), <loop>[{TYPED_LOOP}]]",
        ),
        (
            "@data|do 1 j = 1, n|@kernels loop|do 1 i = 1, n|1 continue|@end data",
            "<data>[HostCode(8, 8), <kernels loop>[Do(LoopControl(i, 1, n), [Label(1)])]]",
        ),
        ("@data|do; if (c) exit; goto 1; 1 end do|@end data", "<data>[HostCode(8, 11)]"),
        (f"@loop|{LOOP}", f"<loop>[{TYPED_LOOP}]"),
    ],
)
def test_skeletons(text, expected, skeleton, sketch):
    assert sketch(skeleton(text)) == f"[{expected}]"


@pytest.mark.parametrize("end", ["", "|@end kernels loop", "|@end kernels", "|@end loop"])
def test_a_combined_construct_spans_its_optional_end(end, skeleton):
    (construct,) = skeleton(f"@kernels loop|{LOOP}{end}")
    assert (construct.first, construct.last) == (7, 10 if end else 9)
    assert construct.end_location.line == (4 if end else 3)


def test_an_orphaned_loop_of_host_code_is_ignored(skeleton, sketch, report):
    assert sketch(skeleton("@loop|do; read *, x; end do|@end loop")) == "[HostCode(7, 11)]"
    assert "is ignored: 'read' is not supported" in report.warnings[0].text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@parallel|x = 1", "2: this 'parallel' construct is not closed"),
        ("@data|x = 1", "2: this 'data' construct is not closed"),
        ("@parallel|@end kernels", "2: this 'parallel' construct is not closed"),
        ("@data|@host_data use_device(a)|@end data", "3: this 'host_data' construct is not closed"),
        ("if (c) then|@data|else|@end data|end if", "3: this 'data' construct is not closed"),
        ("do|@kernels|end do|@end kernels", "3: this 'kernels' construct is not closed"),
        ("do 1 i = 1, n|@data|1 continue|@end data", "3: this 'data' construct is not closed"),
        ("@data|do|@end data|end do", "4: 'end data' is inside the construct from line 3"),
        ("@serial|do|@end serial|end do", "4: the construct from line 3 is still open"),
        ("@end data", "2: 'end data' has no 'data' directive"),
        ("@serial|@end loop|@end serial", "3: 'end loop' has no 'loop' directive"),
        ("@parallel loop|x = 1", "2: 'parallel loop' must be followed by a 'do' loop"),
        ("@serial|@atomic|call f|@end serial", "3: 'atomic' must be followed by an assignment"),
        ("@serial|@atomic capture|x = 1|@end atomic", "3: 'atomic' must be followed by two"),
        ("@serial|@update self(x)|@end serial", "3: 'update' cannot be used inside the 'serial'"),
        (f"@serial|@parallel loop|{LOOP}", "3: 'parallel loop' cannot be used inside"),
        ("@routine|@wait", "3: 'wait' cannot be used in 's', which runs on the device"),
        ("@routine|@loop|do|read *, x|end do", "5: 'read' is not supported"),
        ("@wait|real y", "2: 'wait' is executable; move it below the declarations"),
        ("x = 1|@declare create(a)", "3: 'declare' cannot follow an executable statement"),
        ("block|@declare create(a)|end block", "3: 'declare' is not supported in a block"),
        ("type t|@declare create(a)|end type", "3: a directive cannot stand in a type"),
        ("end|@wait|subroutine t", "3: 'wait' cannot stand here"),
        ("end|module m|@wait", "4: 'wait' cannot stand here"),
        pytest.param("@data|" * 300, "202: constructs are nested more than 200 deep", id="deep"),
    ],
)
def test_misplaced_directives(text, message, refusal):
    assert refusal(unit(text)).startswith(message)


@pytest.mark.parametrize("name", ["parallel", "data"])
@pytest.mark.parametrize("branch", ["return", "exit", "cycle steps", "goto 1", "goto (1), i"])
def test_no_branch_leaves_a_region(name, branch, refusal):
    found = refusal(unit(f"steps: do|@{name}|if (c) {branch}|@end {name}|1 end do steps"))
    assert found.startswith(f"4: '{branch}' branches out of the '{name}' construct")


@pytest.mark.parametrize("branch", ["goto 1", "read (5, *, end=1) x", "call f(*1)"])
def test_no_branch_enters_a_region(branch, refusal):
    found = refusal(unit(f"{branch}|@kernels|1 continue|@end kernels"))
    assert found.startswith(f"2: '{branch}' branches into the 'kernels' construct")


def test_directives_see_the_scopes_of_host_constructs(units):
    found = units("""
        subroutine s(thing, any)
          type t
            real(8) :: values(3)
          end type
          class(*) :: thing
          real :: x, any(..)
          block
            integer :: x
            !$acc update self(x)
          end block
          select type (y => thing)
          type is (t)
            associate (x => y%values, unknown => what%ever)
              !$acc update self(x)
            end associate
          type is (logical)
            !$acc update self(y)
          end select
          select rank (any)
          rank (2)
            !$acc update self(any)
          end select
          !$acc update self(x)
        end
    """)["s"].skeleton()
    named = [c.directive.clauses[0].objects[0].designators[0].variable for c in constructs(found)]
    assert [(describe(v.type), v.rank, v.scope.is_construct) for v in named] == [
        ("integer(4)", 0, True),
        ("real(8)", 1, True),
        ("logical(4)", 0, True),
        ("real(4)", 2, True),
        ("real(4)", 0, False),
    ]
    assert named[1].selector.base.variable.name == "y"
    assert named[2].selector.variable.name == "thing"


# ---- Routines and declared data

LIBRARY = """
    module library
      real, allocatable :: table(:)
      real :: plain
      common /shared/ u, v
      !$acc declare create(table) copyin(/shared/)
      !$acc routine(named) worker
      interface
        subroutine outside(x)
          !$acc routine vector nohost
        end
      end interface
    contains
      subroutine named
      end subroutine
      subroutine own
        !$acc routine gang(dim:2) bind("Own")
      end subroutine
      subroutine host_only
      end subroutine
    end module
"""
FACTS = Metadata(
    {
        ("library", "named"): Routine("worker"),
        ("library", "own"): Routine("gang", 2, "Own", bind_is_string=True),
        ("", "outside"): Routine("vector", nohost=True),
    },
    {("library", "table"): "create", ("/", "shared"): "copyin"},
)


def test_facts_are_gathered_and_carried_forward(parse):
    program = parse(LIBRARY + "module user\nuse library, only: plain\nend\nmodule other\nend")
    assert program.module_metadata() == {
        "library.mod": FACTS,
        "user.mod": FACTS,
        "other.mod": Metadata(),
    }


def test_facts_come_back_from_a_module_file(parse, run, write, tmp_path):
    run("gfortran", "-fsyntax-only", write("library.f90", LIBRARY))
    write_comment(str(tmp_path / "library.mod"), FACTS.encode())
    program = parse("module user\nuse library\nend")
    scope = program.units[0].scope
    assert program.module_metadata() == {"user.mod": FACTS}
    assert [scope.lookup(name).declare for name in ("table", "u")] == ["create", "copyin"]
    assert scope.lookup("outside").routine == Routine("vector", nohost=True)
    assert [member.name for member in scope.common_block("shared").members] == ["u", "v"]


def test_a_separate_procedure_is_the_routine_that_its_interface_says(parse, run, write, tmp_path):
    module = (
        "module m\ninterface\nmodule subroutine f\n!$acc routine vector\nend\nend interface\nend\n"
    )
    submodule = "submodule (m) s\ncontains\nmodule procedure f\nend\nend\n"
    assert parse(module + submodule).units[-1].procedure.routine == Routine("vector")
    run("gfortran", "-fsyntax-only", write("m.f90", module))
    write_comment(str(tmp_path / "m.smod"), parse(module).module_metadata()["m.smod"].encode())
    assert parse(submodule).units[-1].procedure.routine == Routine("vector")


def test_declare_marks_only_its_own_scopes_variables(units):
    found = units(
        LIBRARY
        + """
        subroutine s(a, n)
          use library, only: plain
          real :: a(n)
          !$acc declare copy(a(1:n)) present(plain)
        end
        subroutine t
          common /shared/ p, q
        end
        """
    )
    s = found["s"]
    assert [s.scope.lookup(name).declare for name in ("a", "n", "plain")] == ["copy", None, None]
    assert [spelled(c) for c in s.declares[0].directive.clauses] == [
        "copy(a(1:n))",
        "present(plain)",
    ]
    assert found["t"].scope.lookup("q").declare == "copyin"
    assert [found[name].has_directives for name in ("s", "t", "own")] == [True, False, False]
    assert found["library"].directive_statements == [4, 5, 8]


def test_all_declarations_of_a_procedure_share_its_routine(units):
    found = units("""
        subroutine caller
          real f
          !$acc routine(f)
          !$acc routine(g) worker
          !$acc routine(sqrt) seq
          x = f(1)
          call g
        contains
          subroutine h
          end subroutine
        end
        function f(i)
          !$acc routine(f) vector
        end
        subroutine g
        end
    """)
    assignment, call = found["caller"].body()
    assert assignment.value.procedure.routine == found["f"].procedure.routine == Routine("vector")
    assert call.call.procedure.routine == found["g"].procedure.routine == Routine("worker")
    assert found["h"].procedure.routine is None


def test_routine_before_its_procedure_is_accepted(units, report):
    assert units("!$acc routine gang\nsubroutine f\nend")["f"].procedure.routine.level == "gang"
    assert "belongs after the subroutine statement" in report.warnings[0].text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@routine(a)", "2: 'a' is not a procedure"),
        ("@routine seq|@routine(s) gang", "3: 's' is a 'gang' routine here, and a 'seq' routine"),
        ("end|module m|@routine seq", "4: 'routine' needs a name here"),
        ("end|module m|real a|@declare copy(a)", "5: 'copy' is not allowed on 'declare' in a"),
        ("end|module m|implicit none|@declare create(a)", "5: 'a' has no type"),
        ("end|module m|real a|end|module n|use m|@declare create(a)", "8: 'a' belongs to another"),
    ],
)
def test_wrong_routines_and_declares(text, message, refusal):
    assert refusal(unit(text)).startswith(message)


# ---- Damaged source

SAMPLE = (
    LIBRARY
    + """
    subroutine s(a, n)
      use library, only: own, t => table
      implicit real(8) (a-h)
      type pair
        integer :: i = 1, j(2)
      end type
      type(pair) :: p
      dimension a(n), k(2)
      data (k(i), i = 1, 2) /2*1/
      f(x) = x * k(1)
      !$acc data copy(a(1:n), p)
      associate (b => a(2:))
      !$acc parallel loop reduction(+:e) private(p)
      do 10 i = 1, n
        select case (i)
        case (1:2)
          if (i > 1) goto 10
        end select
        forall (j = 1:2) p%j(j) = j
        !$acc atomic
        e = e + f(b(i))
        write (*, 20) (t(j), j = 1, 2)
    10 continue
      end associate
      !$acc end data
    20 format (2f5.1)
    end
"""
)
PIECES = ["", "(", ")", ",", ":", "=", "=>", "/", "*", "'", "\n", ";", "&", "1", "a", "end", "%"]
EDITS = some.tuples(some.integers(0, len(SAMPLE)), some.integers(0, 12), some.sampled_from(PIECES))


@settings(
    max_examples=150,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(edits=some.lists(EDITS, min_size=1, max_size=3))
def test_damaged_source_is_read_or_refused_with_a_place(edits, parse):
    text = SAMPLE
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    try:
        program = parse(text)
        program.module_metadata()
        for found in program.units:
            assert all(item.first <= item.last for item in found.skeleton() + found.declares)
    except CompileError as error:
        assert error.location.line > 0
