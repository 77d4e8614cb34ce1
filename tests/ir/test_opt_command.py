"""accfort-opt, as a command."""

import pytest

from accfort.passes.pipeline import PASSES, up_to

SOURCE = """subroutine scale(a, x)
  real :: a(100)
  !$acc parallel loop
  do i = 1, 100
    a(i) = x * a(i)
  end do
end
"""


@pytest.fixture
def opt(run, accfort_path):
    def opt(*arguments, **keywords):
        command = accfort_path.with_name("accfort-opt")
        result = run(command, *arguments, env={"ACCFORT_TRACEBACK": "0"}, **keywords)
        assert "Traceback" not in result.stderr
        return result

    return opt


@pytest.fixture
def emitted(in_process, write):
    write("scale.f90", SOURCE)
    return lambda stage: in_process("accfort", f"-emit={stage}", "scale.f90", "-o", "-").stdout


def test_no_passes_print_the_input(opt, emitted):
    text = emitted("acc")
    assert opt("-", stdin=f"// a comment\n{text}").stdout == text


def test_the_passes_give_what_the_compiler_does(opt, emitted, write):
    names = ",".join(step.name for step in up_to("mapped"))
    result = opt(f"--passes={names}", "-Minfo", write("scale.mlir", emitted("acc")))
    assert result.stdout == emitted("mapped")
    assert "scale.f90:3:9: note: loop is parallel: gang, vector" in result.stderr


def test_help_lists_the_passes(opt):
    listing = "".join(opt("--help").stdout.split())
    assert ",".join(PASSES) in listing


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["--passes=polish", "-"], "", "there is no pass 'polish'"),
        (["absent.mlir"], "", "absent.mlir: No such file or directory"),
        (["-"], "\nfir.nothing\n", "-:2:1: error: there is no op 'fir.nothing'"),
        (["-"], "fir.goto away", "-:1:1: error: invalid IR at 'fir.goto'"),
        (["-"], "fir.scope {\n" * 2000, "error: regions nest more than 1000 deep"),
    ],
    ids=["pass", "file", "syntax", "verifier", "depth"],
)
def test_bad_input(opt, arguments, stdin, message):
    result = opt(*arguments, stdin=stdin, check=False)
    assert (result.returncode > 0, result.stdout) == (True, "")
    assert message in result.stderr


def test_a_pass_out_of_order(opt):
    without_recipe = """func.func @f {
      %x = fir.alloca : !fir.ref<f32>
      %r = acc.reduction varPtr(%x) : !fir.ref<f32>
      acc.compute_region reduction(%r)
    }"""
    result = opt("--passes=cpu-materialize", "-", stdin=without_recipe, check=False)
    assert result.returncode == 1
    assert "error: the pass 'cpu-materialize' cannot handle this IR" in result.stderr


def test_emit_goes_on_from_a_stage(opt, emitted):
    assert opt("--emit=mapped", "-", stdin=emitted("acc")).stdout == emitted("mapped")
    text = opt("--from=mapped", "--emit=llvm", "-", stdin=emitted("mapped")).stdout
    assert "call void @accfort_launch(" in text
    backwards = opt("--from=host", "--emit=mapped", "-", stdin="", check=False)
    assert "the stage 'mapped' comes before 'host'" in backwards.stderr
