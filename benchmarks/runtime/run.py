#!/usr/bin/env python3
"""Measures the runtime alone: look-ups, memory and launches. Exits with 1 if a target is missed."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUNTIME = HERE.parent.parent / "src" / "accfort" / "runtime"
REPEATS = 5


def build(program):
    """With the driver's flags for the runtime, and OpenMP for the comparison."""
    compiler = os.environ.get("ACCFORT_FC", "gfortran")
    flags = ["-std=c11", "-O2", "-fPIC", "-fopenmp", f"-I{RUNTIME}", f"-I{RUNTIME}/include"]
    sources = [HERE / "measure.c", *sorted(RUNTIME.rglob("*.c"))]
    subprocess.run([compiler, *flags, *sources, "-o", program], check=True)


def measure(program, device, name, number):
    env = {k: v for k, v in os.environ.items() if not k.startswith(("ACC_", "ACCFORT_", "OMP_"))}
    env |= {"ACC_DEVICE_TYPE": device, "ACC_NUM_CORES": "2"}
    return float(subprocess.check_output([program, name, str(number)], env=env))


def best_times(program, device, *measurements):
    """Interleaved, so that a busy spell of the machine hits them all."""
    rounds = [[measure(program, device, *each) for each in measurements] for _ in range(REPEATS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def report(what, figures, met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"{what:<42}{figures:<52}{verdict}".rstrip(), flush=True)
    return met


def main():
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "measure"
        build(program)

        few, many = best_times(program, "discrete", ("look_up", 100), ("look_up", 100_000))
        copies = measure(program, "discrete", "copies", 256 << 20)
        growth = measure(program, "discrete", "growth", 1_000_000)
        verdicts = [
            report(
                "Look-up among 100,000 and among 100",
                f"{many:.1f} ns / {few:.1f} ns = {many / few:.2f} (at most 3)",
                many <= 3 * few,
            ),
            report("Extra copies of 256 MiB on discrete", f"{copies:.3f} (1)", copies < 1.01),
            # A leak of one byte in each round would be fifteen times this.
            report(
                "Growth in a million map and unmap rounds", f"{growth:.0f} bytes", growth < 65536
            ),
        ]
        for threads in (1, 2):
            ours, theirs = best_times(
                program, "multicore", ("launch", threads), ("openmp", threads)
            )
            report(
                f"Empty launch and OpenMP region, {threads} thread{'s' * (threads > 1)}",
                f"{ours:.0f} ns / {theirs:.0f} ns = {ours / theirs:.2f}",
            )
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
