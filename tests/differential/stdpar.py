"""The nests of `scalars` as `do concurrent` in host code, with much scratch use of arrays."""

from .grammar import files
from .scalars import Nests

OPTIONS = ["-stdpar"]


class Concurrent(Nests):
    CONSTRUCTS = ("stdpar",)
    # Threads race only in loops that are long enough for them to overlap.
    SIZES = ((70,), (3001,), (37, 9), (19, 70), (150, 131), (4, 5, 18))
    LOOPS = (1, 1, 2)
    RESULTS = (0, 0, 1)
    SCRATCH = 0.7


def sources(names):
    return files([Concurrent(name) for name in names])
