"""The pipeline keeps to its table of what must precede what, and verifies after each pass."""

import sys

import pytest

from accfort.ir.dialects import acc
from accfort.ir.parser import parse_module
from accfort.passes.acc import device_type
from accfort.passes.context import PassContext
from accfort.passes.pipeline import ORDER, PIPELINE, PassManager, of_stage, up_to

SOURCE = """
real :: a(9)
!$acc parallel loop
do i = 1, 9
  a(i) = i
end do
end
"""
# accfort, in which one pass moves an op ahead of its operands and the next puts it back.
FAULTY = """
import sys
from accfort.ir.dialects import fir
from accfort.passes.cpu import fewer_gangs, fork_loops

def reverse(module, context):
    fir.functions(module, "kernel")[0].body.all(fir.Store)[-1].parent.ops.reverse()

fork_loops.run = fewer_gangs.run = reverse
from accfort.driver.main import main
sys.exit(main())
"""


def routes():
    """The names of the passes that each form goes through."""
    shared = [*up_to("acc"), *of_stage("forked")]
    return [
        [step.name for step in (*shared, *up_to(last)[len(up_to("acc")) :])]
        for last in ("llvm", "simt")
    ]


def holds(rule, routes):
    meeting = [route for route in routes if rule.first in route and rule.second in route]
    return bool(meeting) and all(rule.second in r[r.index(rule.first) + 1 :] for r in meeting)


def test_the_order_keeps_every_rule():
    assert [rule for rule in ORDER if not holds(rule, routes())] == []


def test_each_rule_fails_once_its_first_pass_runs_last():
    for rule in ORDER:
        moved = [sorted(route, key=rule.first.__eq__) for route in routes()]
        assert not holds(rule, moved), rule


def test_each_pass_is_in_a_rule_and_on_a_route():
    names = {step.name for step in PIPELINE}
    assert {name for rule in ORDER for name in (rule.first, rule.second)} == names
    assert {name for route in routes() for name in route} == names


def test_the_table_is_in_the_order_in_which_passes_run():
    stages = ("acc", "forked", "mapped", "host", "llvm", "gpu", "simt")
    assert tuple(step for stage in stages for step in of_stage(stage)) == PIPELINE


def test_a_form_cannot_go_back(in_process, write):
    text = in_process("accfort", "-emit=acc", write("main.f90", SOURCE), "-o", "-").stdout
    passes = PassManager(parse_module(text), PassContext(), has_gpu_form=False)
    passes.cpu_form("host")
    with pytest.raises(AssertionError, match="past 'mapped'"):
        passes.cpu_form("mapped")
    with pytest.raises(AssertionError, match="past 'acc'"):
        passes.gpu_form()


def test_the_suite_finds_a_fault_that_the_next_pass_would_hide(run, write):
    write("main.f90", SOURCE)
    command = sys.executable, write("faulty.py", FAULTY), "-emit=llvm", "main.f90"
    result = run(*command, check=False)
    assert result.returncode
    assert "after the pass 'cpu-fork-loops': an operand is not defined before it" in result.stderr
    run(*command, env={"ACCFORT_VERIFY_PASSES": "0"})


def test_every_clause_that_may_follow_device_type_is_applied():
    applied = {name for fields in device_type._CLAUSES for name in fields}
    stated = {field.name for field in acc.DeviceClauses.FIELDS}
    assert applied == stated - {"device_type", "device_clauses"}
