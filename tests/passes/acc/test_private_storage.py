"""Each field of acc.privatize and of its map decides the memory of a private copy."""

import re
from pathlib import Path

import pytest

from accfort.ir.dialects import acc
from accfort.passes.acc import copies
from accfort.passes.rewriting.private_storage import levels_at

PROGRAMS = sorted((Path(__file__).parents[2] / "programs").glob("*/*.f90"))
WITH_CLAUSES = [
    path
    for path in PROGRAMS
    if re.search(rb"\A(?!.*(expect-compile-error|flags:)).*private *\(", path.read_bytes(), re.S)
]
SOURCE = """subroutine s(a, n, text)
  real :: a(n), fixed(100), work(n)
  character(*) :: text
  !$acc parallel loop LEVELS CLAUSE
  do i = 1, n
    BODY
  end do
end
"""
USES = {
    "fixed": "fixed(mod(i, 7) + 1) = a(i); a(i) = fixed(mod(i, 5) + 1)",
    "work": "work = a(i); a(i) = work(mod(i, 5) + 1)",
    "text": "text = 'ab'; a(i) = len_trim(text)",
}


@pytest.fixture
def generated(in_process, write):
    """What comes of a loop's mapped IR, after each pattern's only match has been replaced."""

    def generated(stage, name, edits=(), clause="private(", levels="gang vector"):
        source = SOURCE.replace("LEVELS", levels).replace("CLAUSE", f"{clause}{name})")
        write("s.f90", source.replace("BODY", USES[name]))
        text = in_process("accfort", "-emit=mapped", "s.f90", "-o", "-").stdout
        for pattern, replacement in edits:
            text, count = re.subn(pattern, replacement, text)
            assert count == 1, pattern
        command = ("accfort-opt", "--from=mapped", f"--emit={stage}", write("s.mlir", text))
        result = in_process(*command, check=False)
        return result.stdout + result.stderr

    return generated


def with_size(size):
    """An edit of the map of the acc.privatize."""
    pattern = r"(%\d+ = acc.map_info varPtr\(%\d+\)) size\(\S+\)(.*_private)"
    return pattern, rf"%size = arith.constant {size} : i64\n\1 size(%size)\2"


def with_levels(*levels):
    flags = ",".join(f"{level}_private" for level in levels)
    return [(r"levels\(.*?\)", f"levels({','.join(levels)})"), (r"gang_private[\w,]*", flags)]


@pytest.mark.parametrize("clause", ["private(", "firstprivate(", "reduction(+:"])
def test_the_size_is_what_is_reserved(generated, clause):
    before = generated("llvm", "fixed", clause=clause)
    after = generated("llvm", "fixed", [with_size(1200)], clause=clause)
    assert "alloca [400 x i8]" in before
    assert "alloca [400 x i8]" not in after
    assert "alloca [1200 x i8]" in after
    before = generated("gpu", "fixed", clause=clause)
    after = generated("gpu", "fixed", [with_size(1200)], clause=clause)
    assert not re.search(r"%c300\b|, 1200 :", before)
    assert re.search(r"fir.alloca count\(%c300\b|gpu.shared .*, 1200 :", after)


@pytest.mark.parametrize("name", ["work", "text"])
def test_a_size_that_is_known_leaves_the_scratch_stack_and_device_memory(generated, name):
    assert "accfort_scratch_push" in generated("llvm", name)
    assert "runtime temporary" in generated("gpu", name)
    assert "accfort_scratch_push" not in generated("llvm", name, [with_size(12)])
    assert "runtime temporary" not in generated("gpu", name, [with_size(12)])


def test_the_size_is_counted_in_elements_of_the_size_given(generated):
    halved = (r"elementSize\(4\)(.*_private)", r"elementSize(2)\1")
    assert "alloca [800 x i8]" in generated("llvm", "fixed", [halved])


@pytest.mark.parametrize("stage", ["llvm", "gpu"])
@pytest.mark.parametrize(("name", "field"), [("work", "extents"), ("text", "elementSize")])
def test_the_copy_has_the_shape_that_is_given(generated, stage, name, field):
    """The assignment to all of it then ends there."""
    pattern = rf"(%\d+ = acc.privatize .*) {field}\(\S+\)"
    edit = pattern, rf"%given = arith.constant 4321 : i64\n\1 {field}(%given)"
    assert not re.search(r"\b(c|i64 )432[01]\b", generated(stage, name))
    assert re.search(r"\b(c|i64 )432[01]\b", generated(stage, name, [edit]))


def test_the_levels_decide_between_a_thread_s_stack_and_shared_memory(generated):
    def memory(edits):
        text = generated("gpu", "fixed", edits, levels="gang worker vector")
        return re.findall(r"gpu.shared .*, (\d+) :|fir.alloca .*array<(100)xf32>", text)

    assert memory([]) == [("", "100")]
    assert memory(with_levels("gang")) == [("400", "")]
    assert memory(with_levels("gang", "worker")) == [("1600", "")]  # for four workers


def test_on_a_cpu_lanes_take_turns_at_a_copy_that_is_not_theirs(generated):
    def is_made_in_the_loop(edits):
        kernel = generated("llvm", "work", edits)
        made = re.search(r"call ptr @accfort_scratch_push\(ptr %context, i64 %", kernel)
        return made.start() > kernel.index("call i32 @accfort_walk_next")

    assert is_made_in_the_loop([])
    assert not is_made_in_the_loop(with_levels("gang"))


def test_the_flags_must_be_the_levels(generated):
    said = generated("llvm", "fixed", [(",vector_private", "")])
    assert "its flags are not the levels of its acc.privatize" in said


@pytest.mark.parametrize("stage", ["llvm", "gpu"])
def test_no_copy_is_made_without_storage(generated, stage):
    said = generated(stage, "fixed", [(r" storage\(%\d+\)", "")])
    assert re.search(r"error: the pass '.pu-materialize' cannot handle this IR", said)


def test_the_levels_follow_a_loop_that_is_given_lanes(generated):
    assert "levels(gang) " in generated("host", "fixed", levels="gang")
    assert "gpu.shared" not in generated("gpu", "fixed", levels="gang")


@pytest.mark.parametrize("path", WITH_CLAUSES, ids=lambda path: path.stem)
def test_no_pass_leaves_the_levels_behind(path, in_process, monkeypatch):
    """On a GPU, threads would then share a copy that each should have."""
    stale, made = [], copies.Recipes.__init__

    def checking(recipes, module):
        for owner in module.body.all(acc.Replicating):
            stored = (clause for clause in owner.replicas() if clause.storage)
            stale.extend(c.name for c in stored if c.storage.levels != levels_at(owner))
        made(recipes, module)

    monkeypatch.setattr(copies.Recipes, "__init__", checking)
    in_process("accfort", "-w", "-acc=simt", "-emit=gpu", path, "-o", "out.mlir")
    assert not stale
