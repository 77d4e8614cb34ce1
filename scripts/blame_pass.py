"""Names the tuning pass behind a wrong answer.

    python scripts/blame_pass.py 'make -B solver' './solver | grep -q PASSED'

Both are shell commands. The first must compile everything again each time, and the second must
fail when the answer is wrong. The exit status is 0 if a pass is named, and 1 if none is.
"""

import argparse
import os
import subprocess
import sys
from functools import cache

from accfort.passes.pipeline import TUNING


def culprits(is_right):
    """The passes to skip, given that `is_right(skipped)` holds for all and fails for none.

    Passes are switched on in their order, so one that goes wrong is named, and not an earlier one
    that only gives it the chance.
    """
    found, right = (), 0  # the answer is right with `found` off, and all from TUNING[right] on
    while right < len(TUNING) and not is_right(found):
        wrong = len(TUNING)
        while wrong - right > 1:
            middle = (right + wrong) // 2
            if is_right(found + TUNING[middle:]):
                right = middle
            else:
                wrong = middle
        found, right = (*found, TUNING[right]), wrong
    return found


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build")
    parser.add_argument("run")
    arguments = parser.parse_args()

    @cache
    def is_right(skipped):
        env = {**os.environ, "ACCFORT_SKIP_PASSES": ",".join(skipped)}
        quietly = {"shell": True, "env": env, "capture_output": True, "errors": "replace"}
        built = subprocess.run(arguments.build, **quietly)
        if built.returncode:
            sys.exit(f"{built.stderr}The build fails with ACCFORT_SKIP_PASSES={','.join(skipped)}")
        return subprocess.run(arguments.run, **quietly).returncode == 0

    if is_right(()):
        sys.exit("The run succeeds with every pass on, so there is nothing to trace")
    if not is_right(TUNING):
        sys.exit("No tuning pass is behind it: the run fails with all of them off")
    print(f"The run succeeds without: {','.join(culprits(is_right))}")


if __name__ == "__main__":
    main()
