"""Each device must print what gfortran's program prints, with the directives ignored."""

from types import SimpleNamespace

import pytest

from .comparison import GENERATORS, SMALL, NoReference, differences
from .grammar import twin
from .regions import main_program

OPTIONS = ["-O2 -acc=multicore", "-O0 -fcheck=bounds -acc=multicore,simt"]


@pytest.mark.parametrize("generator", GENERATORS)
def test_results_agree(generator, seed, tmp_path):
    count = 15 if generator in SMALL else 6
    names = [f"{generator}{seed * count + number}" for number in range(count)]
    try:
        wrong = differences(generator, names, OPTIONS[seed % 2].split(), tmp_path)
    except NoReference as failure:
        if not any(sign in str(failure) for sign in ("internal compiler error", "SIGSEGV")):
            raise
        pytest.skip("gfortran crashes on one of these programs")
    assert not wrong, f"the sources are in {tmp_path}"


def test_a_result_that_differs_on_one_device_is_found(monkeypatch, tmp_path):
    text = """
        integer :: a(1) = 1
        !$acc serial copyin(a)
        a = 2
        !$acc end serial
        print '(a, i0, /, a)', 'stale ', a, 'same'
        end
    """
    monkeypatch.setitem(GENERATORS, "faulty", SimpleNamespace(sources=lambda _: [text]))
    wrong = differences("faulty", ["stale", "same"], ["-acc=multicore"], tmp_path)
    assert list(wrong) == ["stale"]
    assert "discrete" in wrong["stale"]
    assert wrong["stale"].endswith("stale 1\nstale 2")


def test_a_crash_is_traced_to_its_program(monkeypatch, tmp_path):
    def sources(names):
        lines = []
        for name in names:
            fault = twin(["error stop 'planted'"], []) * (name == "faulty1")
            lines += [f"subroutine {name}(one)", "integer :: one", *fault]
            lines += [f"print '(a, 1x, i0)', '{name}', one", "end subroutine"]
        return ["\n".join(lines + main_program(names))]

    monkeypatch.setitem(GENERATORS, "faulty", SimpleNamespace(sources=sources))
    wrong = differences("faulty", ["faulty0", "faulty1", "faulty2"], ["-acc=multicore"], tmp_path)
    assert list(wrong) == ["faulty1"]
    assert "planted" in wrong["faulty1"]
