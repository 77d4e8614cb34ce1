"""Compares many generated programs with gfortran, and counts them.

    python -m tests.differential.long_run FOLDER scalars=3000 columns=1000

runs until FOLDER records that many programs of each generator, so a run that is stopped goes on
where it was, and several processes may share one. Each program that fails is kept there, alone,
with what went wrong. With no counts, it prints the totals. `--again` runs the failures once more,
after a fix. gfortran has faults too: with `--referee flang`, a program on which accfort and that
compiler agree against it is counted apart.
"""

import argparse
import fcntl
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from .comparison import (
    FLAGS,
    GENERATORS,
    SMALL,
    Compilers,
    Failed,
    NoReference,
    devices,
    differences,
    options_for,
    write_sources,
)

# Without -O, device code gets -O2 and the host half none, which spares a third of the time.
OPTIONS = [
    "-acc=multicore",
    "-acc=multicore,simt",
    "-acc=multicore -march=x86-64-v3" if os.uname().machine == "x86_64" else "-acc=multicore",
    "-acc=multicore",
    "-O3 -acc=multicore",
    "-acc=multicore",
    "-O0 -fcheck=bounds -acc=multicore,simt",
    "-acc=multicore",
    "-O0 -acc=multicore",
    "-ffast-math -acc=multicore",
]


def batch_size(generator):
    """Programs in one executable, which share the cost of starting the tools and linking."""
    return 100 if generator in SMALL else 40


def outcomes(generator, names, options, compilers):
    """Each name's verdict and its reason. A batch that gives no result is tried in parts."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            wrong = differences(generator, names, options.split(), Path(folder), compilers)
            return {n: ("wrong", wrong[n]) if n in wrong else ("right", "") for n in names}
        except Failed as error:
            failure, suspects = error, named_by(str(error), names, Path(folder))
    if len(names) > 1:
        first = suspects if 0 < len(suspects) < len(names) else names[: len(names) // 2]
        both = outcomes(generator, first, options, compilers)
        both |= outcomes(generator, [n for n in names if n not in first], options, compilers)
        if any(verdict != "right" for verdict, _ in both.values()):
            return both
    verdict = "no reference" if isinstance(failure, NoReference) else "failed"
    return dict.fromkeys(names, (verdict, f"among {' '.join(names)}: {failure}"))


def named_by(message, names, folder):
    """The programs in whose procedures the lines of a compiler's message lie."""
    found = set()
    for file, line in re.findall(r"(part\d\.f90):(\d+)", message):
        before = "\n".join((folder / file).read_text().splitlines()[: int(line)])
        found.update(re.findall(r"(?:subroutine|function) ([a-z]+\d+)", before)[-1:])
    return [name for name in names if name in found]


def processor_seconds():
    return sum(os.times()[:4])


class Record:
    """A line for each run of a program, of which its last counts."""

    def __init__(self, folder, compilers, referee):
        self.folder, self.compilers, self.referee = folder, compilers, referee
        (folder / "locks").mkdir(parents=True, exist_ok=True)
        self.path, self.results, self.position = folder / "results.jsonl", {}, 0
        self.update()

    def update(self, results=()):
        """Adds these to the file, and reads what is new there."""
        with self.path.open("a+") as log:
            fcntl.flock(log, fcntl.LOCK_EX)
            log.writelines(json.dumps(result) + "\n" for result in results)
            log.seek(self.position)
            self.results |= {result["name"]: result for result in map(json.loads, log.readlines())}
            self.position = log.tell()

    def failures(self):
        return [r for r in self.results.values() if not r["verdict"].startswith("right")]

    def run_what_is_left(self, generator, names, options):
        with (self.folder / "locks" / names[0]).open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:  # another process is at it
                return
            self.update()
            if left := [name for name in names if name not in self.results]:
                self.run(generator, left, options)

    def run(self, generator, names, options):
        start, results = processor_seconds(), []
        found = outcomes(generator, names, options, self.compilers)
        seconds = round((processor_seconds() - start) / len(names), 4)
        common = {"generator": generator, "options": options, "seconds": seconds}
        for name, (verdict, reason) in found.items():
            if verdict in ("wrong", "no reference") and self.referee:
                refereed = self.compilers._replace(reference=(self.referee, "-cpp", "-w"))
                if outcomes(generator, [name], options, refereed)[name][0] == "right":
                    verdict = "right by the referee, not by gfortran"
            results.append({"name": name, "verdict": verdict, **common})
            kept = self.folder / name
            shutil.rmtree(kept, ignore_errors=True)
            if verdict != "right":
                kept.mkdir()
                write_sources(generator, [name], kept)
                flags = " ".join([*FLAGS, *options_for(generator, options.split())])
                (kept / "reason.txt").write_text(f"{flags}\n{reason}\n")
                print(f"{verdict}: {kept}", flush=True)
        self.update(results)

    def print_totals(self):
        self.update()
        results = self.results.values()
        right = [result for result in results if result["verdict"] == "right"]
        tables = {
            "Programs": (result["verdict"] for result in results),
            "Right, by generator": (result["generator"] for result in right),
            "Right, by options": (result["options"] for result in right),
            "Right, by device": (
                device for r in right for device in devices(r["generator"], r["options"].split())
            ),
        }
        for title, keys in tables.items():
            print(title)
            for key, count in Counter(keys).most_common():
                print(f"{count:8}  {key}")
        print("Processor seconds for one program")
        for generator in GENERATORS:
            if costs := [r.get("seconds", 0) for r in results if r["generator"] == generator]:
                print(f"{sum(costs) / len(costs):8.3f}  {generator}")


def batches(quotas):
    """In an order that keeps all generators at the same share of their quotas."""
    found = []
    for generator, count in quotas.items():
        size = batch_size(generator)
        for number, first in enumerate(range(0, count, size)):
            names = [f"{generator}{n}" for n in range(first, min(first + size, count))]
            found.append((first / count, generator, names, OPTIONS[number % len(OPTIONS)]))
    return [batch[1:] for batch in sorted(found)]


def quota(text):
    generator, _, count = text.partition("=")
    if generator not in GENERATORS or int(count) < 1:
        raise argparse.ArgumentTypeError(f"give a count for one of {', '.join(GENERATORS)}")
    return generator, int(count)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("quotas", nargs="*", type=quota, metavar="GENERATOR=COUNT")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop after so many")
    parser.add_argument("--again", action="store_true", help="first run the failures again")
    parser.add_argument("--referee", metavar="COMPILER", help="another Fortran compiler")
    parser.add_argument(
        "--compiler",
        type=shlex.split,
        default=Compilers().ours,
        metavar="COMMAND",
        help="the accfort to test, with any options",
    )
    arguments = parser.parse_intermixed_args()
    record = Record(arguments.folder, Compilers(ours=arguments.compiler), arguments.referee)
    end = time.monotonic() + 60 * arguments.minutes
    again = defaultdict(list)
    for result in record.failures() if arguments.again else []:
        again[result["generator"], result["options"]].append(result["name"])
    for (generator, options), names in again.items():
        record.run(generator, names, options)
    for batch in batches(dict(arguments.quotas)):
        if time.monotonic() < end:
            record.run_what_is_left(*batch)
    record.print_totals()
    return any(result["verdict"] != "no reference" for result in record.failures())


if __name__ == "__main__":
    sys.exit(main())
