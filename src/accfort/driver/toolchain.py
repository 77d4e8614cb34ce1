"""The user's gfortran, and the runtime that was built with it."""

from __future__ import annotations

import os
import zlib

from accfort import __version__
from accfort.driver.failure import Failure
from accfort.driver.files import read_bytes, temporary_root
from accfort.driver.processes import find_program

_DRIVER = os.path.dirname(os.path.abspath(__file__))
RUNTIME_SOURCES = os.path.join(os.path.dirname(_DRIVER), "runtime")

_HOW_TO_GET_GFORTRAN = (
    "install it with 'sudo apt install gfortran' or 'conda install -c conda-forge gfortran', "
    "or set ACCFORT_FC to its path"
)


class Runtime:
    """A folder of the cache. Besides the runtime, it keeps what was asked of the compiler."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.modules = os.path.join(folder, "include")
        self.archive = os.path.join(folder, "libaccfort.a")
        self.exports = os.path.join(folder, "exports")
        self.settings = os.path.join(folder, "settings")

    @property
    def is_built(self) -> bool:
        return os.path.exists(self.settings)

    def setting(self, name: str) -> str:
        lines = os.fsdecode(read_bytes(self.settings)).splitlines()
        return dict(line.split("=", 1) for line in lines)[name]


def find_gfortran() -> str:
    chosen = os.environ.get("ACCFORT_FC")
    if path := find_program(chosen or "gfortran"):
        return path
    if chosen:
        raise Failure(f"ACCFORT_FC is '{chosen}', which is not a program; it must name gfortran")
    raise Failure(f"gfortran was not found; {_HOW_TO_GET_GFORTRAN}")


def find_runtime(gfortran: str) -> Runtime:
    """Its place in the cache, where it may not have been built yet."""
    name = f"runtime-{__version__}-{_fingerprint(gfortran)}"
    cache = _user_cache()
    if not Runtime(os.path.join(cache, name)).is_built and not _is_usable(cache):
        cache = _fallback_cache(cache)
    return Runtime(os.path.join(cache, name))


def runtime_sources() -> list[str]:
    found = (os.path.join(room, n) for room, _, names in os.walk(RUNTIME_SOURCES) for n in names)
    return sorted(path for path in found if path.endswith((".c", ".h", ".f90")))


def _fingerprint(gfortran: str) -> str:
    status = os.stat(gfortran)
    identity = f"{os.path.realpath(gfortran)} {status.st_size} {status.st_mtime_ns}"
    recipe = [os.path.join(_DRIVER, name) for name in ("runtime_build.py", "runtime_parts.py")]
    data = b"\0".join([os.fsencode(identity), *map(read_bytes, [*recipe, *runtime_sources()])])
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def _user_cache() -> str:
    root = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(root if os.path.isabs(root) else os.path.expanduser("~/.cache"), "accfort")


def _is_usable(folder: str) -> bool:
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _fallback_cache(unusable: str) -> str:
    """For a home that is read-only, as on many compute nodes and in containers."""
    folder = os.path.join(temporary_root(), f"accfort-cache-{os.getuid()}")
    # Its contents get linked into programs, so nobody else may be able to write there.
    if _is_usable(folder):
        status = os.lstat(folder)
        if status.st_uid == os.getuid() and not status.st_mode & 0o022:
            return folder
    raise Failure(
        f"cannot keep the runtime in '{unusable}' or '{folder}'; "
        "set XDG_CACHE_HOME to a folder of your own"
    )
