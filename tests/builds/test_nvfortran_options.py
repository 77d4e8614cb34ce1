import pytest

from accfort.driver.command.options import SECTIONS
from accfort.driver.command.request import parse
from accfort.driver.failure import Failure


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("-tp=zen3", "-march=znver3"),
        ("-tp haswell", "-march=haswell"),
        ("-tp=host", "-march=native"),
        ("-Ktrap=divz,inv", "-ffpe-trap=zero,invalid"),
        ("-Ktrap=none -Mvect=simd:256 -Mipa=fast,inline -Munroll -acc=strict", ""),
        ("-Minit-real=snan -KPIC", "-finit-real=snan -fPIC"),
    ],
)
def test_what_gfortran_is_given(given, expected):
    assert parse(given.split()).flags == expected.split()


@pytest.mark.parametrize(
    "option", ["-Mflushz", "-Mconcur=allcores", "-gpu=mem:unified", "-Mallocatable=95", "-i2"]
)
def test_what_would_change_the_meaning_is_refused_by_name(option):
    with pytest.raises(Failure, match=f"'{option}'"):
        parse([option])


def test_a_later_option_undoes_an_earlier_one(build_and_run):
    source = """
        integer :: kinds(3)
        !$acc serial
        kinds = [kind(1.0), kind(1d0), kind(1)]
        !$acc end serial
        print '(6i1)', kinds, kind(1.0), kind(1d0), kind(1)
        end
    """
    assert build_and_run(source, "-r8", "-i8", "-r4", "-i4") == "484484\n"


def test_gfortran_takes_every_translation(accfort, write):
    rows = [row for rows in SECTIONS.values() for row in rows if row.becomes is not None]
    words = [row.usage for row in rows if row.usage == row.name and row.becomes[:2] in ("-f", "-O")]
    assert len(words) > 30
    result = accfort(*words, "-fsyntax-only", write("a.f", "      end\n"))
    assert "rror" not in result.stderr
