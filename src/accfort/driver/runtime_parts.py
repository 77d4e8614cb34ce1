"""The members of the runtime's archive, and how a link comes to take some of them or all.

Parts reach the core's state by hidden symbols, so they work only with the core that they were
linked with. Where a process has several copies of the runtime, the first stands in for all, and
must have every part. So by default the core brings the rest: it refers to `EVERY_PART`, whose
member refers to each part. A link that defines that symbol itself gets only the parts it uses.
"""

from __future__ import annotations

from typing import NamedTuple

EVERY_PART = "afrt_every_part"


class Part(NamedTuple):
    name: str
    prefixes: tuple[str, ...]  # of its sources' paths in runtime/
    # False if it uses only the runtime's public functions. Then it is linked only where it is used.
    uses_internals: bool = True
    wants: tuple[str, ...] = ()  # symbols that the link is to look for, though no code uses them

    @property
    def anchor(self) -> str:
        return f"afrt_part_{self.name}"


# A source belongs to the first part that matches it.
PARTS = (
    Part("wrappers", ("core/wrappers.c", "data/packing.c"), uses_internals=False),
    Part("nvtx", ("profile/nvtx.",)),
    Part(
        "gpu",
        ("devices/gpu", "devices/simt/", "devices/nvidia/", "cudafor/cuda_", "openacc/api_streams"),
    ),
    Part("cudafor", ("cudafor/",)),
    Part("openacc", ("openacc/",)),
    Part("sanitizer", ("sanitizer/",)),
    Part(
        "core",
        ("core/", "data/", "devices/cpu/", "openmp/", "profile/", "system/"),
        wants=(EVERY_PART, "accfort_gpu_is_optional"),
    ),
)


def part_of(source: str) -> Part:
    """`source` is a path in runtime/."""
    return next(part for part in PARTS if source.startswith(part.prefixes))


def every_part_source(parts: list[Part]) -> str:
    """C. The anchors are hidden, so that a shared library's copy cannot stand in for a part."""
    anchors = [part.anchor for part in parts if part.uses_internals]
    lines = [
        "#pragma GCC visibility push(hidden)",
        *(f"extern const char {anchor};" for anchor in anchors),
        f"const void *const {EVERY_PART}[] = {{{', '.join(f'&{a}' for a in anchors)}}};",
    ]
    return "".join(f"{line}\n" for line in lines)
