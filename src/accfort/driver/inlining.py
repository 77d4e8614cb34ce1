"""Packs routines' IR for module files, and unpacks it where it would mean the same."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Mapping

from accfort import __version__
from accfort.abi.symbols import routine_symbol
from accfort.driver.job import Job


def _heading(job: Job) -> str:
    """The IR's text has no stable format, and says nothing of the options that change results."""
    code = job.code
    arithmetic = (
        code.fast_math,
        code.protect_parentheses,
        code.fuse,
        bool(code.vector_functions),
        code.wrap_integers,
    )
    return f"{__version__} {job.conventions} {arithmetic}\n"


def packed(job: Job, module_file: str, bodies: Mapping[str, str]) -> dict[str, str]:
    prefix = routine_symbol(f"__{module_file.removesuffix('.mod')}_MOD_")
    return {
        name: base64.b64encode(zlib.compress((_heading(job) + text).encode())).decode()
        for name, text in bodies.items()
        if name.startswith(prefix)
    }


def unpacked(job: Job, body: str | None) -> str | None:
    try:
        text = zlib.decompress(base64.b64decode(body or "")).decode()
    except (ValueError, TypeError, zlib.error):
        return None
    return text.removeprefix(_heading(job)) if text.startswith(_heading(job)) else None
