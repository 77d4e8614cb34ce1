"""Makes room on the stack for the large local arrays that gfortran alone would make static.

`-frecursive` puts them on the stack, so that host threads do not share them. gfortran reports
each procedure's frame, and an object with large ones raises the stack's limit by their sum when
the program starts, for the initial thread and for those to come. That costs only address space.
"""

from __future__ import annotations

import os
import re

from accfort.driver.command.request import Request
from accfort.driver.files import discard, read_text
from accfort.driver.invocation import Invocation
from accfort.driver.objects.constructors import add_constructor, c_string, compile_constructor

_LARGE_FRAME = 32 << 10  # gfortran makes arrays static from about here
_NEGLIGIBLE = 128 << 10  # for a whole file
# A frame may be on the stack several times, by recursion or by inlining.
_SPARE_COPIES, _MOST_SPARE = 7, 256 << 20
_FOR_UNKNOWN_FRAMES = 256 << 20
_FRAME = r"(?m)^(.*:\d+):\d+:(.*)\t(\d+)\t"

_HEADERS = """\
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
"""
_RAISE = """\
    struct rlimit limit;
    if (!getrlimit(RLIMIT_STACK, &limit) && limit.rlim_cur != RLIM_INFINITY) {
        rlim_t wanted = limit.rlim_cur + ROOM;
        limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
        setrlimit(RLIMIT_STACK, &limit);
        if (limit.rlim_cur < LARGEST) fputs(WARNING, stderr);
    }
    pthread_attr_t attributes;
    size_t bytes;
    if (pthread_getattr_default_np(&attributes)) return;
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_setstacksize(&attributes, bytes + ROOM);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
"""


def report_path(request: Request, side_flags: list[str]) -> str | None:
    """Where `-fstack-usage` will write, if the stack's size is ours to see to."""
    if not request.puts_arrays_on_stack or request.goal not in ("compile", "link"):
        return None
    if side_flags[:1] != ["-dumpdir"] or not os.access(side_flags[1] or ".", os.W_OK):
        return None
    return f"{side_flags[1]}{side_flags[3]}.su"


def make_room(invocation: Invocation, path: str, report: str) -> None:
    listed = re.findall(_FRAME, read_text(report)) if os.path.isfile(report) else []
    frames = [(int(size), at, name) for at, name, size in listed if int(size) >= _LARGE_FRAME]
    if (need := sum(size for size, _, _ in frames)) < _NEGLIGIBLE:
        return
    largest, place, name = max(frames)
    warning = (
        f"{place}: warning: '{name}' needs {largest >> 20} MB of stack, which is more than "
        "'ulimit -Hs' allows; raise that, or make its large arrays allocatable\n"
    )
    room = need + min(_SPARE_COPIES * need, _MOST_SPARE)
    add_constructor(invocation, path, _definitions(room, largest, warning), _RAISE)


def discard_report(request: Request, report: str | None) -> None:
    if report and "-fstack-usage" not in request.flags:
        discard(report)


def objects_for_link(invocation: Invocation) -> list[str]:
    """With link-time optimization, no frame is known until the link is over."""
    request = invocation.request
    said = [flag for flag in request.flags if flag.startswith(("-flto", "-fno-lto"))]
    if not request.puts_arrays_on_stack or said[-1:] in ([], ["-fno-lto"]):
        return []
    return [compile_constructor(invocation, _definitions(_FOR_UNKNOWN_FRAMES, 0, ""), _RAISE)]


def _definitions(room: int, largest: int, warning: str) -> str:
    values = {"ROOM": f"{room}ul", "LARGEST": f"{largest}ul", "WARNING": c_string(warning)}
    return _HEADERS + "".join(f"#define {name} {value}\n" for name, value in values.items())
