"""What `-gpu=` takes, and where NVIDIA's libdevice is."""

from __future__ import annotations

import os
import sys

from accfort.driver.failure import Failure

NO_LIBDEVICE = (
    "GPU code needs NVIDIA's libdevice, which was not found; install accfort's 'nvidia' extra, "
    "or set CUDA_HOME to a CUDA toolkit"
)
_OLDEST = 70  # known here, since a plain file's compile does not load the machine's record
_HONOURED = ("nofma", "lineinfo", "debug")
# nvfortran's settings that change no result here: the default, or advice to its code generator.
_HARMLESS = (
    *("ccall", "ccall-major", "ccnative", "fma", "fastmath", "rdc", "nordc", "nolineinfo"),
    *("nodebug", "pinned", "ptxinfo", "keep", "unroll", "nounroll"),
)
# Whether each puts allocatables in managed memory.
MEMORY_MODES = {"managed": True, "mem:managed": True, "nomanaged": False, "mem:separate": False}
_HARMLESS_PREFIXES = ("cuda", "maxregcount:", "loadcache:")
_IN_TOOLKIT = "nvvm/libdevice/libdevice.10.bc"


def _capability(setting: str) -> int | None:
    digits = setting.removeprefix("cc").removeprefix("sm_")
    return int(digits) if digits != setting and digits.isdecimal() else None


def check_gpu_setting(setting: str) -> None:
    capability = _capability(setting)
    if capability is not None and capability < _OLDEST:
        raise Failure(f"'-gpu={setting}' is too old a GPU; the oldest is cc{_OLDEST}")
    is_known = setting in (*_HONOURED, *_HARMLESS, *MEMORY_MODES) or setting.startswith(
        _HARMLESS_PREFIXES
    )
    if capability is None and not is_known:
        raise Failure(f"'-gpu={setting}' is not supported; leave it out")


def architecture(settings: list[str], supported: list[int]) -> int:
    """PTX for the oldest that is named also runs on the others."""
    oldest = min(filter(None, map(_capability, settings)), default=_OLDEST)
    return max(known for known in supported if known <= oldest)


def find_libdevice() -> str | None:
    """`ACCFORT_LIBDEVICE` names the file, and if it is empty there is none."""
    if (named := os.environ.get("ACCFORT_LIBDEVICE")) is not None:
        return named if os.path.isfile(named) else None
    wheels = (f"{folder}/nvidia/{part}" for folder in sys.path for part in ("cu13", "cuda_nvcc"))
    homes = (os.environ.get(name) for name in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"))
    candidates = [f"{root}/{_IN_TOOLKIT}" for root in (*wheels, *homes, "/usr/local/cuda") if root]
    candidates.append("/usr/lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc")
    return next((path for path in candidates if os.path.isfile(path)), None)
