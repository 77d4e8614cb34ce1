"""The compiler's copy of the runtime's interface agrees with accfort.h."""

import os
import re
from pathlib import Path

import pytest

from accfort.abi import runtime
from accfort.diagnostics import Language

FOLDER = Path(runtime.__file__).parent.parent / "runtime"
TEXT = "".join((FOLDER / "include" / name).read_text() for name in ("accfort.h", "accfort_cuda.h"))
HEADER = re.sub(r"(?s)/\*.*?\*/", "", TEXT)
PROTOTYPES = {
    name: (result, [parameter.strip() for parameter in parameters.split(",")])
    for result, name, parameters in re.findall(
        r"(?m)^(?!typedef)(\w.*?)accfort_(\w+)\(([^)]*)\);", HEADER
    )
}


def test_constants_and_layouts(run, write):
    values = {"ACCFORT_ABI": runtime.ABI_VERSION}
    for name in ("ASYNC_NOVAL", "ASYNC_SYNC", "WAIT_ALL", "NO_DEVICE_NUM", "AT_MOST"):
        values[f"ACCFORT_{name}"] = getattr(runtime, name)
    values |= {f"ACCFORT_{name.upper()}": bit for name, bit in runtime.MAP_FLAGS.items()}
    values["ACCFORT_LANGUAGE_SHIFT"] = runtime.LANGUAGE_SHIFT
    values |= {f"ACCFORT_{language.name}": language for language in Language}
    for name, struct in runtime.STRUCTS.items():
        values[f"sizeof(accfort_{name})"] = struct.size
        values |= {f"offsetof(accfort_{name}, {f})": at for f, at in struct.offsets.items()}

    prints = "".join(f'printf("%lld\\n", (long long){expression});\n' for expression in values)
    includes = '#include <stddef.h>\n#include <stdio.h>\n#include "accfort.h"\n'
    write("values.c", f"{includes}int main(void) {{\n{prints}}}\n")
    run(os.environ.get("ACCFORT_FC", "gfortran"), f"-I{FOLDER}/include", "values.c", "-o", "values")
    assert dict(zip(values, map(int, run("./values").stdout.split()), strict=True)) == values


def test_no_flag_is_missing():
    flags = re.findall(r"ACCFORT_(\w+) = 1 <<", HEADER)
    assert [flag.lower() for flag in flags] == list(runtime.MAP_FLAGS)


@pytest.mark.parametrize("name", runtime.FUNCTIONS)
def test_function(name):
    result, parameters = PROTOTYPES[name]
    context = parameters[0].startswith(("accfort_context *", "accfort_simt_context *"))
    place = any(p.startswith("const accfort_place *") for p in parameters[context:][:1])
    function = runtime.FUNCTIONS[name]
    assert (function.context, function.place) == (context, place)
    assert function.returns == ("_Noreturn" not in result)


def test_the_runtime_defines_all_that_it_declares_and_nothing_foreign(plain, run):
    interfaces = "".join(path.read_text() for path in FOLDER.glob("*/openacc*"))
    interfaces += (FOLDER / "cudafor/cudafor.f90").read_text()
    specifics = re.findall(r"(?:function|subroutine) (accfort_\w+)", interfaces)
    declared = {f"accfort_{name}" for name in PROTOTYPES} | {f"{name}_" for name in specifics}
    defined = set(run("nm", "--defined-only", "--extern-only", plain.runtime).stdout.split()[2::3])
    assert declared <= defined
    # The standard's C names are weak, so that they cannot clash with libgomp's.
    standard = set(re.findall(r"(?m) W (acc_\w+)$", run("nm", plain.runtime).stdout))
    assert "acc_malloc" in standard
    imposed = {name for name in defined if name.startswith(("__wrap_", "____iso_c_binding_MOD_"))}
    assert {name.split("_")[0] for name in defined - imposed - standard} == {"accfort", "afrt"}
