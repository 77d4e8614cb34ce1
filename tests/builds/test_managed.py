from pathlib import Path

import pytest

from accfort.driver.command.request import parse

WITHOUT_DIRECTIVES = """\
module plain
  type :: level
    integer, allocatable :: cells(:)
  end type
contains
  subroutine fill(made, n)
    type(level), intent(out) :: made
    made%cells = [(i, i = 1, n)]
  end subroutine
end module
"""


def test_allocatables_need_no_data_clauses(
    accfort, run, write, tmp_path, libdevice, standin_driver
):
    sources = [write("plain.f90", WITHOUT_DIRECTIVES), Path(__file__).with_name("managed.f90")]
    accfort("-O2", "-flto", "-acc=multicore,gpu,simt", "-gpu=mem:managed", *sources)
    for settings in ({"ACC_DEVICE_TYPE": "discrete"}, {"ACC_DEVICE_TYPE": "simt"}, standin_driver):
        result = run(tmp_path / "a.out", env=settings)
        assert (result.stdout, result.stderr) == ("ok\n", "")


def test_what_another_file_allocated_draws_a_warning(accfort, run, write, tmp_path):
    accfort("-c", write("plain.f90", WITHOUT_DIRECTIVES))
    source = "use plain\ntype(level) :: b\nreal, allocatable :: a(:)\na = [1.]\ncall fill(b, 2)\n"
    write("a.f90", source + "!$acc enter data copyin(a, b%cells)\nend\n")
    accfort("-acc=multicore", "-gpu=managed", "a.f90", "plain.o")
    said = run(tmp_path / "a.out", env={"ACC_DEVICE_TYPE": "discrete"}).stderr
    assert said.startswith("a.f90:6:28: warning: 'b%cells' is not in managed memory")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-acc=gpu", False),
        ("-ta=tesla:cc80,managed", True),
        ("-gpu=managed -gpu=mem:separate", False),
        ("-stdpar", True),
        ("-stdpar=gpu -gpu=nomanaged", False),
        ("-stdpar=multicore", False),
    ],
)
def test_which_options_ask_for_it(flags, expected):
    assert parse(flags.split()).managed == expected
