"""What an earlier release compiled works in a program that this compiler builds."""

import sys
from pathlib import Path

RELEASE = "ffe0bc6"
SOURCES = Path(__file__).parent / "released"
REPOSITORY = Path(__file__).parents[2]
FLAGS = ("-O2", "-acc=multicore,simt")


def released_compiler(run, folder):
    """The release's `accfort` command, from the repository's history."""
    archive = folder / "release.tar"
    result = run("git", "archive", "-o", archive, RELEASE, "src", cwd=REPOSITORY, check=False)
    assert result.returncode == 0, (
        f"this test needs commit {RELEASE} in the git history; "
        f"in a shallow clone, run 'git fetch --unshallow'\n{result.stderr}"
    )
    # It links nothing, so the time to build its C runtime can be saved.
    run("tar", "xf", archive, "--exclude=*.c")
    script = (
        "import sys; from accfort.driver import main; "
        f"assert main.__file__.startswith({str(folder)!r}); sys.exit(main.main())"
    )
    env = {"PYTHONPATH": str(folder / "src"), "PYTHONDONTWRITEBYTECODE": ""}
    return lambda *arguments: run(sys.executable, "-c", script, *arguments, env=env)


def test_objects_libraries_and_modules(accfort, run, tmp_path):
    released = released_compiler(run, tmp_path)
    released(*FLAGS, "-c", SOURCES / "fields.f90", SOURCES / "saxpy.cuf")
    run("ar", "rcs", "libfields.a", "fields.o")

    accfort(*FLAGS, SOURCES / "uses_fields.f90", "-L.", "-lfields", "-o", "uses_fields")
    for device in ("multicore", "discrete", "simt"):
        env = {"ACC_DEVICE_TYPE": device, "ACC_NUM_CORES": "2", "ACCFORT_GRAIN": "0"}
        assert run(tmp_path / "uses_fields", env=env).stdout == "ok\n"

    accfort(*FLAGS, SOURCES / "uses_saxpy.cuf", "saxpy.o", "-o", "uses_saxpy")
    assert run(tmp_path / "uses_saxpy", env={"ACC_DEVICE_TYPE": "simt"}).stdout == "ok\n"
