"""The option table as text: for `--help`, and for docs/options.md."""

from __future__ import annotations

import sys

from accfort.driver.command.options import SECTIONS

_HEAD = """\
usage: accfort [OPTION]... FILE...

Compile and link OpenACC Fortran, in place of gfortran. Options that are not listed
here go to gfortran. Each -fNAME switch also has its -fno-NAME. @FILE reads
arguments from a file."""

_TAIL = """\
Environment:
  ACCFORT_FC                  The gfortran to use
  ACCFORT_LIBDEVICE           NVIDIA's libdevice.10.bc; if empty, there is none
  ACCFORT_TRACEBACK=1         Show the Python stack of an internal error
  XDG_CACHE_HOME              The runtime is built in its folder accfort"""

_COLUMN = 28


def help_text() -> str:
    parts = [_HEAD]
    for title, options in SECTIONS.items():
        lines = [f"{title}:"]
        for option in options:
            gap = "" if len(option.usage) < _COLUMN else "\n" + " " * (_COLUMN + 2)
            lines.append(f"  {option.usage:{_COLUMN}}{gap}{option.meaning}")
        parts.append("\n".join(lines).replace("`", "").replace("…", "..."))
    return "\n\n".join([*parts, _TAIL]) + "\n"


def markdown() -> str:
    parts = []
    for title, options in SECTIONS.items():
        idle = ", ".join(f"`{option.usage}`" for option in options if option.becomes == "")
        rows = "".join(f"| `{o.usage}` | {o.meaning} |\n" for o in options if o.becomes != "")
        rows += f"| {idle} | No effect |\n" if idle else ""
        parts.append(f"### {title}\n\n| Option | Meaning |\n|---|---|\n{rows}")
    return "\n".join(parts)


if __name__ == "__main__":
    sys.stdout.write(markdown())
