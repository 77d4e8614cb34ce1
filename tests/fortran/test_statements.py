"""The statements of device code."""

import pytest

from accfort.fortran.semantics.expressions import Convert
from accfort.fortran.semantics.symbols import ShapeKind

DECLARATIONS = (
    "subroutine s; integer :: i, j, n; real :: x, a(9), b(9); real, pointer :: p(:), q(:, :); "
    "logical :: c; character(9) :: text\n!$acc routine seq\n"
)
FIRST_LINE = 3


def routine(text):
    return DECLARATIONS + text + "\nend"


@pytest.fixture
def body(parse):
    return lambda text: parse(routine(text)).units[0].body()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = 1; continue; call f(x)", "Assignment(x, 1), Call(f(x))"),
        ("p => q(:, 1)", "PointerAssignment(p, q(:, 1))"),
        ("p(0:) => p", "PointerAssignment(p, p, [0])"),
        ("q(1:3, 0:2) => p", "PointerAssignment(q, p, [1, 0], [3, 2])"),
        ("p => null(); nullify(p, q)", "PointerAssignment(p), " * 2 + "PointerAssignment(q)"),
        ("if (c) return", "If([[c, [Return()]]])"),
        (
            "if (c) then; i = 1; else if (i > 0) then; else; i = 2; 10 end if",
            "If([[c, [Assignment(i, 1)]], [i > 0, []], [None, [Assignment(i, 2)]]]), Label(10)",
        ),
        ("do i = 1, n, 2; 10 end do", "Do(LoopControl(i, 1, n, 2), [Label(10)])"),
        ("do while (c); end do; do; end do", "DoWhile(c), DoWhile()"),
        (
            "do 10 i = 1, n; do 10, j = 1, i; 10 x = 0; x = 1",
            "Do(LoopControl(i, 1, n), [Do(LoopControl(j, 1, i), [Label(10), Assignment(x, 0)])]), "
            "Assignment(x, 1)",
        ),
        ("do 10 while (c); 10 end do", "DoWhile(c, [Label(10)])"),
        (
            "outer: do\ndo\ncycle outer\nexit\nend do\nend do outer",
            "DoWhile([DoWhile([Cycle(line 3), Exit(line 4)])])",
        ),
        (
            "do\nb1: block\nexit b1\nexit\nend block b1\nend do",
            "DoWhile([Block([Exit(line 4), Exit(line 3)])])",
        ),
        (
            "do concurrent (i = 1:n, j = 1:9:2, i /= j) local(x) local_init(c) shared(a) "
            "reduce(+:n) default(none); end do",
            "DoConcurrent([LoopControl(i, 1, n), LoopControl(j, 1, 9, 2)], i /= j, [x], [c], "
            "[a], [[+, n]])",
        ),
        (
            "select case (i); case (1, 3:5); x = 1; case (:0); case default; end select",
            "SelectCase(i, [Case([[1, 1], [3, 5]], [Assignment(x, 1)]), "
            "Case([[None, 0]]), Case()])",
        ),
        ("where (a > 0) a = 0", "Where([[a > 0, [Assignment(a, 0)]]])"),
        (
            "where (a > 0); a = 0; elsewhere (b > 0); else where; b = 0; end where",
            "Where([[a > 0, [Assignment(a, 0)]], [b > 0, []], [None, [Assignment(b, 0)]]])",
        ),
        ("forall (i = 1:n) a(i) = 0", "Forall([LoopControl(i, 1, n)], [Assignment(a(i), 0)])"),
        ("forall (i = 1:n, a(i) > 0); end forall", "Forall([LoopControl(i, 1, n)], a(i) > 0)"),
        ("associate (y => x); y = 1; end associate", "Associate([y], [Assignment(y, 1)])"),
        (
            "10 go to 20; 20 goto (10, 20), i; if (x) 10, 20, 010",
            "Label(10), Goto(20), Label(20), ComputedGoto([10, 20], i), "
            "ArithmeticIf(x, [10, 20, 10])",
        ),
        ("stop; error stop 'bad'", "Stop(False), Stop('bad', True)"),
        ("print *; print '(i3)', i", "Print(), Print('(i3)', [i])"),
        ("write (fmt=*, unit=6) x, a", "Print(6, [x, a])"),
        (
            "write (*, *) (i, (a(j), j = 1, i), i = 1, n), (x)",
            "Print([PrintLoop(LoopControl(i, 1, n), [i, PrintLoop(LoopControl(j, 1, i), [a(j)])]), "
            "(x)])",
        ),
    ],
)
def test_statements(text, expected, body, sketch):
    assert sketch(body(text)) == f"[{expected}]"


def test_the_end_statement_is_a_target(parse, sketch):
    assert sketch(parse("goto 9\n9 end").units[0].body()) == "[Goto(9), Label(9)]"


def test_a_format_label_gives_its_text(body):
    (statement,) = body("print 10, i\n10 format ('i = ', i3)")
    assert statement.format.value == "('i = ', i3)"


def test_values_are_converted(body):
    assignment, loop = body("x = i\ndo i = 1_8, int(n, 2)\nend do")
    assert isinstance(assignment.value, Convert)
    assert (loop.control.first.type.kind, loop.control.last.type.kind) == (4, 4)


def test_defined_assignment_is_a_call(body):
    (statement,) = body("""
        interface assignment(=)
          subroutine set(c, x)
            logical, intent(out) :: c
            real, intent(in) :: x
          end
        end interface
        c = x
    """)
    assert statement.call.procedure.name == "set"


def test_constructs_have_their_own_variables(body):
    outer, block, loop, associate = body("""
        i = 0
        block
          real(8) :: i(n)
          i = z
        end block
        do concurrent (integer(8) :: i = 1:n)
          a(i) = 0
        end do
        associate (i => a(i:))
          i = 0
        end associate
    """)
    unit_scope = outer.target.variable.scope
    local, implicit = block.body[0].target.variable, block.body[0].value.operand.variable
    assert (local.scope, local.rank, implicit.scope) == (block.scope, 1, unit_scope)
    assert (block.scope.is_construct, unit_scope.is_construct) == (True, False)
    assert block.scope.owner is unit_scope.owner
    index = loop.controls[0].index
    assert (index.type.kind, index.scope.is_construct) == (8, True)
    assert loop.body[0].target.subscripts[0].variable is index
    (name,) = associate.names
    assert name.selector.subscripts[0].lower.variable is outer.target.variable
    assert (name.shape.kind, name.rank) == (ShapeKind.ASSUMED_SHAPE, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("allocate (p(3))", "'allocate' is not supported in device code; allocate before"),
        ("if (c) read *, x", "'read' is not supported in device code; move it to the host"),
        ("open (1)", "'open' is not supported"),
        ("select type (x); end select", "'select type' is not supported"),
        ("go to i", "'assigned go to' is not supported"),
        ("return 1", "'alternate return' is not supported"),
        ("write (text, *) x", "'write to a string' is not supported"),
        ("write (6) x", "'unformatted write' is not supported"),
        ("write (*, '(a)', advance='no') text", "'advance=' is not supported"),
        ("print 10, x", "no format statement has the label 10"),
        ("x = a", "'x' has rank 0, but this value has rank 1"),
        ("a(1:2) = b", "has 2 elements along a dimension where this has 9"),
        ("x = text", "cannot convert character to real(4)"),
        ("parameter (k = 1); k = 2", "'k' is a named constant"),
        ("a => p", "'a' is not a pointer"),
        ("p => q", "must be real(4) of rank 1"),
        ("q(1:) => q", "needs 2 bounds"),
        ("if (i) x = 1", "a condition must be logical"),
        ("if (a > 0) x = 1", "a condition must be a scalar"),
        ("where (c) a = 1", "must be an array"),
        ("where (a > 0); stop; end where", "only assignments"),
        ("do x = 1, 2; end do", "must be integer"),
        ("do i = 1, 2, 0; end do", "cannot be zero"),
        ("do concurrent (x = 1:2); end do", "must be declared as an integer"),
        ("do concurrent (i = 1:2) reduce(.or.:x); end do", "cannot be reduced"),
        ("select case (i); case (j); end select", "must be a constant"),
        ("goto 10", "no statement here has the label 10"),
        ("exit", "is not inside a loop"),
        ("b1: block; cycle b1; end block b1", "is not a loop"),
        ("do; if (c) then; end do", "put its 'end if' first"),
        ("end do", "belongs to no open construct"),
        ("x = 1; what is this", "cannot read this statement"),
        pytest.param("do; " * 300, "nested more than 200 deep", id="deep"),
    ],
)
def test_refusals(text, message, refusal):
    found = refusal(routine(text))
    assert found.startswith(f"{FIRST_LINE}: ")
    assert message in found


def test_the_deepest_nest_that_is_allowed(body):
    (loop,) = body("do\n" * 200 + "x = " + "(" * 30 + "1" + ")" * 30 + "\n" + "end do\n" * 200)
    assert len(loop.body) == 1


def test_loops_that_share_a_label(parse):
    program = parse("""
        do 10 i = 1, 2
          do 20 j = 1, 2
        20 continue
          do 10 j = 1, 2
            do 10 k = 1, 2
        10 continue
        end
    """)
    assert program.do_loops_sharing_labels() == [[0, 3, 4, 5]]
