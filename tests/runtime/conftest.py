"""Builds the runtime plainly and under each sanitizer, and links the tests' programs with it."""

import fcntl
import os
import platform
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SOURCES = HERE.parent.parent / "src" / "accfort" / "runtime"
FC = os.environ.get("ACCFORT_FC", "gfortran")

C_FLAGS = [
    "-std=c11",
    "-Wall",
    "-Wextra",
    "-Werror",
    f"-I{SOURCES}",
    f"-I{SOURCES}/include",
    f"-I{HERE}",
]
BUILDS = {
    "plain": ["-O2"],
    "address": ["-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
    # The pool's one fence orders a wake-up, not data, so nothing is lost if it goes unseen.
    "thread": ["-g1", "-fsanitize=thread", "-Wno-tsan"],
}
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "exitcode=66:allocator_may_return_null=1",
    "TSAN_OPTIONS": "halt_on_error=1:atexit_sleep_ms=0:allocator_may_return_null=1",
}


def call(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


class Build:
    """The runtime, compiled one way, in a folder that parallel test workers share."""

    def __init__(self, name, folder):
        self.name, self.folder, self.flags = name, folder, BUILDS[name]
        folder.mkdir(exist_ok=True)
        self.runtime = self._once("runtime.o", self._compile_runtime)

    def _once(self, name, make):
        path, draft = self.folder / name, self.folder / f"draft-{name}"
        with open(self.folder / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                make(draft)
                draft.rename(path)
        return path

    def _compile_c(self, sources):
        def compile_one(source):
            output = self.folder / f"{source.parent.name}-{source.stem}.o"
            call(FC, *C_FLAGS, *self.flags, "-c", source, "-o", output)
            return output

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return list(pool.map(compile_one, sources))

    def _compile_runtime(self, output):
        call(FC, "-fsyntax-only", "-J", self.folder, *sorted(SOURCES.rglob("*.f90")))
        call(FC, "-r", "-nostdlib", *self._compile_c(sorted(SOURCES.rglob("*.c"))), "-o", output)

    def _link(self, inputs, output):
        options = ["-pthread", "-ldl", "-rdynamic", "-Wl,--wrap=malloc,--wrap=free,--wrap=realloc"]
        call(FC, *self.flags, *inputs, self.runtime, *options, "-o", output)

    def c_program(self, name, sources):
        harness = self._once("harness.o", self._compile_harness)
        return self._once(name, lambda out: self._link([*self._compile_c(sources), harness], out))

    def _compile_harness(self, output):
        self._compile_c([HERE / "harness.c"])[0].rename(output)

    def fortran_program(self, source):
        inputs = ["-w", f"-I{self.folder}", f"-J{self.folder}", source]
        return self._once(source.stem, lambda output: self._link(inputs, output))

    def run(self, *command, env=None, stdin=""):
        """On `discrete` with three threads, unless `env` says otherwise. None unsets a name."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("ACC_", "ACCFORT_"))}
        chosen = {"ACC_DEVICE_TYPE": "discrete", "ACC_NUM_CORES": "3", **(env or {})}
        # Older sanitizers cannot find room for their shadow memory on a kernel that randomizes
        # many address bits.
        prefix = [] if self.name == "plain" else self._without_randomization()
        settings = inherited | SANITIZER_OPTIONS | chosen
        result = subprocess.run(
            [*prefix, *map(str, command)],
            env={name: value for name, value in settings.items() if value is not None},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert "Sanitizer" not in result.stderr, result.stderr
        return result

    _prefix = None

    def _without_randomization(self):
        if self._prefix is None:
            prefix = ["setarch", platform.machine(), "-R"]
            probe = subprocess.run(" ".join([*prefix, "true"]), shell=True, capture_output=True)
            self._prefix = [] if probe.returncode else prefix
        return self._prefix


@pytest.fixture(scope="session")
def builds_folder(tmp_path_factory):
    root = tmp_path_factory.getbasetemp()
    return root.parent if "PYTEST_XDIST_WORKER" in os.environ else root


@pytest.fixture(scope="session", params=BUILDS)
def build(request, builds_folder):
    return Build(request.param, builds_folder / f"runtime-{request.param}")


@pytest.fixture(scope="session")
def plain(builds_folder):
    return Build("plain", builds_folder / "runtime-plain")
