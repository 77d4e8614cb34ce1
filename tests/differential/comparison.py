"""Builds generated programs twice, and compares what they print.

A generator's `sources(names)` gives the files of one executable. Each name seeds one program: a
subroutine that sets its own data, runs its own regions, and starts each line with its name. The
generator may also list `OPTIONS` that it needs, those it goes `WITHOUT`, and its only `DEVICES`.
"""

import os
import subprocess
import sysconfig
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from . import (
    aliases,
    atomics,
    columns,
    conventions,
    cuda,
    dummies,
    nests,
    records,
    regions,
    scalars,
    stdpar,
)

LARGE = {
    "regions": regions,
    "conventions": conventions,
    "columns": columns,
    "nests": nests,
    "records": records,
}
SMALL = {
    "scalars": scalars,
    "aliases": aliases,
    "atomics": atomics,
    "dummies": dummies,
    "stdpar": stdpar,
    "cuda": cuda,
}
GENERATORS = LARGE | SMALL
FLAGS = ["-cpp", "-ffree-line-length-none", "-w"]
# Small loops would otherwise get one thread, and never be written past the cache.
RUNS = [
    ("host", {}),
    ("multicore", {}),
    ("multicore", {"ACC_NUM_CORES": "3", "ACCFORT_GRAIN": "0", "ACCFORT_CACHE": "1"}),
    ("discrete", {"ACC_NUM_CORES": "5", "ACCFORT_GRAIN": "0"}),
    ("simt", {"ACC_NUM_CORES": "2"}),
]
# In seconds, on a busy machine; only a hang takes this long.
LONGEST_BUILD, LONGEST_RUN = 900, 30


class Compilers(NamedTuple):
    ours: tuple = (str(Path(sysconfig.get_path("scripts")) / "accfort"),)
    reference: tuple = (os.environ.get("ACCFORT_FC", "gfortran"), *FLAGS)


class Failed(Exception):
    """A step gave no result, so the program that is at fault is not known."""


class NoReference(Failed):
    """gfortran, or its program, failed: the fault is its own or the generator's."""


def options_for(generator, options):
    needed, without = (getattr(GENERATORS[generator], key, []) for key in ("OPTIONS", "WITHOUT"))
    return [option for option in dict.fromkeys([*needed, *options]) if option not in without]


def devices(generator, options):
    with_simt = any("simt" in option for option in options)
    usual = sorted({device for device, _ in RUNS if device != "simt" or with_simt})
    return getattr(GENERATORS[generator], "DEVICES", usual)


def write_sources(generator, names, folder):
    texts = GENERATORS[generator].sources(names)
    files = [f"part{number}.f90" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        (folder / file).write_text(text)
    return files


def differences(generator, names, options, folder, compilers=Compilers()):  # noqa: B008
    """For each program that some device gets wrong, the first line that differs, or its failure."""
    files = write_sources(generator, names, folder)
    try:
        _step([*compilers.reference, *files, "-o", "serial"], folder, LONGEST_BUILD)
        wanted = _by_program(_step(["./serial"], folder, LONGEST_RUN))
    except Failed as failure:
        raise NoReference(failure) from None
    assert list(wanted) == list(names), "a program printed nothing to compare"

    build = [*compilers.ours, *FLAGS, *options_for(generator, options), *files, "-o", "ours"]
    _step(build, folder, LONGEST_BUILD)
    wrong = {}
    for device, settings in RUNS:
        if device in devices(generator, options):
            env = {"ACC_DEVICE_TYPE": device, **settings}
            printed = _run(names, folder, env, wrong)
            for name in names:
                if name not in wrong and printed[name] != wanted[name]:
                    pairs = zip([*printed[name], "(end)"], [*wanted[name], "(end)"], strict=False)
                    ours, theirs = next(pair for pair in pairs if pair[0] != pair[1])
                    wrong[name] = f"with {env}, then gfortran:\n{ours}\n{theirs}"
    return wrong


def _run(names, folder, env, wrong):
    """Each program's lines. After a crash or hang they run one by one, and `wrong` gains some."""
    try:
        return _by_program(_step(["./ours"], folder, LONGEST_RUN, env))
    except Failed:
        printed = defaultdict(list)
        for name in (name for name in names if name not in wrong):
            try:
                printed |= _by_program(_step(["./ours", name], folder, LONGEST_RUN, env))
            except Failed as failure:
                wrong[name] = str(failure)
        if not wrong:  # they fail only together
            raise
        return printed


def _by_program(output):
    lines = defaultdict(list)
    for line in output.splitlines():
        lines[line.partition(" ")[0]].append(line)
    return lines


def _step(command, folder, seconds, env=None):
    told = f"{' '.join(command)} {env or ''}"
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise Failed(f"{told} hangs") from None
    if result.returncode:
        raise Failed(f"{told} exited {result.returncode}:\n{result.stderr[-3000:]}")
    return result.stdout
