"""Builds the runtime into the cache, once, however many compilers start together."""

from __future__ import annotations

import fcntl
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

from accfort.driver.elf import defined_dynamic_symbols
from accfort.driver.failure import Failure
from accfort.driver.files import Workspace, remove_tree
from accfort.driver.processes import Runner, find_program
from accfort.driver.runtime_parts import Part, every_part_source, part_of
from accfort.driver.toolchain import RUNTIME_SOURCES, Runtime, runtime_sources

_C_FLAGS = (
    *("-std=c11", "-O2", "-fPIC", f"-ffile-prefix-map={RUNTIME_SOURCES}=accfort"),
    *("-iquote", RUNTIME_SOURCES, "-iquote", os.path.join(RUNTIME_SOURCES, "include")),
)
_FORTRAN_FLAGS = ("-O2", "-fPIC", "-frecursive")
_OLDEST_GFORTRAN = 12

# A program exports these, so that a library that it opens later uses the same runtime.
_EXPORTS = "{ accfort_*; acc_*; __openacc*; __cudafor*; };\n"


def build_runtime(runtime: Runtime, gfortran: str, runner: Runner) -> None:
    with open(runtime.folder + ".lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
        except OSError:  # some cluster file systems have no locks; the rename is still safe
            lock.close()
        if runtime.is_built:
            return
        draft = Runtime(f"{runtime.folder}.{os.urandom(4).hex()}.tmp")
        try:
            os.makedirs(draft.modules)
            _build(draft, gfortran, runner)
            _publish(draft, runtime)
        finally:
            remove_tree(draft.folder)


def _publish(draft: Runtime, runtime: Runtime) -> None:
    if not runtime.is_built:  # a cleaner of old files may have left a part
        remove_tree(runtime.folder)
    try:
        os.rename(draft.folder, runtime.folder)
    except OSError:
        if not runtime.is_built:
            raise


def _build(draft: Runtime, gfortran: str, runner: Runner) -> None:
    _check_version(gfortran, runner)
    linker = _tool("ld", gfortran, runner)
    c_compiler = _c_compiler(gfortran, runner)
    sources = runtime_sources()
    objects = {
        source: os.path.join(draft.folder, _object_name(source))
        for source in sources
        if not source.endswith(".h")
    }
    for source in sources:
        if source.endswith(".h") and os.path.basename(source).startswith("openacc"):
            shutil.copy(source, draft.modules)

    def compile_c(source: str) -> None:
        _step([c_compiler, *_C_FLAGS, "-c", source, "-o", objects[source]])

    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        compiled = pool.map(compile_c, [source for source in objects if source.endswith(".c")])
        for source in (source for source in objects if source.endswith(".f90")):
            flags = [*_FORTRAN_FLAGS, "-J", draft.modules]
            _step([gfortran, *flags, "-c", source, "-o", objects[source]])
        list(compiled)
    finally:
        pool.shutdown(cancel_futures=True)

    members = _join_parts(draft, objects, linker, c_compiler)
    _step([_tool("ar", gfortran, runner), "rcsD", draft.archive, *members])
    for path in [*members, *objects.values()]:
        os.unlink(path)

    settings = {
        "architecture": _ask(gfortran, "-dumpmachine", runner).partition("-")[0],
        "version": _ask(gfortran, "-dumpfullversion", runner),
        "linker": linker,
        "c_compiler": c_compiler,
        "objcopy": _tool("objcopy", gfortran, runner),
        "intrinsic_modules": _ask(gfortran, "-print-file-name=finclude", runner),
        "libgfortran": _ask(gfortran, "-print-file-name=libgfortran.so", runner),
        "vector_functions": " ".join(_vector_functions(gfortran, runner)),
    }
    with open(draft.exports, "w") as file:
        file.write(_EXPORTS)
    with open(draft.settings, "wb") as output:
        output.write(os.fsencode("".join(f"{name}={value}\n" for name, value in settings.items())))


def _join_parts(draft: Runtime, objects: dict[str, str], linker: str, c_compiler: str) -> list[str]:
    """Makes the archive's members from the object of each source."""
    contents: dict[Part, list[str]] = {}
    for source, path in objects.items():
        contents.setdefault(part_of(os.path.relpath(source, RUNTIME_SOURCES)), []).append(path)
    members = []
    for part, paths in contents.items():
        members.append(os.path.join(draft.folder, f"{part.name}.o"))
        symbols = [f"--defsym={part.anchor}=0"] * part.uses_internals
        symbols += [f"--undefined={name}" for name in part.wants]
        _step([linker, "-r", *symbols, "-o", members[-1], *paths])
    source, member = (os.path.join(draft.folder, f"every_part.{suffix}") for suffix in "co")
    with open(source, "w") as file:
        file.write(every_part_source(list(contents)))
    _step([c_compiler, *_C_FLAGS, "-c", source, "-o", member])
    os.unlink(source)
    return [*members, member]


def _object_name(source: str) -> str:
    return os.path.relpath(source, RUNTIME_SOURCES).replace(os.sep, "-") + ".o"


def _step(command: list[str]) -> None:
    """Has a workspace of its own, since steps run on several threads."""
    workspace = Workspace()
    try:
        result = Runner(workspace, verbose=False).capture(command)
    finally:
        workspace.remove()
    if result.status:
        said = result.errors.decode(errors="replace").rstrip()
        raise Failure(f"cannot build the runtime with '{command[0]}':\n{said}")


def _ask(gfortran: str, question: str, runner: Runner) -> str:
    result = runner.capture([gfortran, question])
    return "" if result.status else os.fsdecode(result.output).strip()


def _check_version(gfortran: str, runner: Runner) -> None:
    banner = _ask(gfortran, "--version", runner)
    major = _ask(gfortran, "-dumpversion", runner).split(".")[0]
    if "GNU Fortran" not in banner or not major.isdigit():
        raise Failure(f"'{gfortran}' is not gfortran; set ACCFORT_FC to one")
    if int(major) < _OLDEST_GFORTRAN:
        raise Failure(
            f"'{gfortran}' is gfortran {major}; set ACCFORT_FC to {_OLDEST_GFORTRAN} or later"
        )


def _tool(name: str, gfortran: str, runner: Runner) -> str:
    sibling = os.path.join(os.path.dirname(gfortran), _ask(gfortran, "-dumpmachine", runner))
    for candidate in (_ask(gfortran, f"-print-prog-name={name}", runner), f"{sibling}-{name}"):
        if path := find_program(candidate):
            return path
    raise Failure(f"'{name}' was not found; install binutils")


def _c_compiler(gfortran: str, runner: Runner) -> str:
    if os.path.isabs(_ask(gfortran, "-print-prog-name=cc1", runner)):
        return gfortran
    folder = os.path.dirname(gfortran)
    prefixed = _ask(gfortran, "-dumpmachine", runner) + "-gcc"  # a cross compiler's own
    for candidate in (*(os.path.join(folder, name) for name in (prefixed, "gcc", "cc")), "cc"):
        if path := find_program(candidate):
            return path
    raise Failure("the runtime needs a C compiler, and none was found; install gcc")


def _vector_functions(gfortran: str, runner: Runner) -> list[str]:
    library = _ask(gfortran, "-print-file-name=libmvec.so", runner)
    if not os.path.isabs(library):
        return []
    return sorted(name for name in defined_dynamic_symbols(library) if name.startswith("_ZGV"))
