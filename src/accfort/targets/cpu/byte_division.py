"""Keeps divisions of short vectors of bytes from LLVM 22's x86 back end, which miscompiles them.

It moves a shuffle through such a division, gives the unused lanes an undefined divisor, and then
takes all lanes for undefined. This is done on optimized text, since the optimizer itself narrows
divisions to bytes.
"""

from __future__ import annotations

import re

_OPERAND = r'%[\w.$-]+|%"[^"]*"|splat \([^)]*\)|<[^>]*>|\w+'
_DIVISION = re.compile(
    rf" = (?P<op>[su](?:div|rem))(?: exact)? <(?P<lanes>\d+) x i8> "
    rf"(?P<left>{_OPERAND}), (?P<right>{_OPERAND})"
)


def widened(text: str) -> str | None:
    """The text with those done in 32 bits, or None if it has none."""
    if " x i8> " not in text or not _DIVISION.search(text):
        return None
    return "\n".join(_line(line, number) for number, line in enumerate(text.split("\n")))


def _line(line: str, number: int) -> str:
    found = _DIVISION.search(line)
    if found is None or int(found["lanes"]) >= 16:
        return line
    narrow, wide = (f"<{found['lanes']} x {type}>" for type in ("i8", "i32"))
    extend, name = "sext" if found["op"][0] == "s" else "zext", f"%widened.{number}"
    return (
        f"  {name}.left = {extend} {narrow} {found['left']} to {wide}\n"
        f"  {name}.right = {extend} {narrow} {found['right']} to {wide}\n"
        f"  {name} = {found['op']} {wide} {name}.left, {name}.right\n"
        f"{line[: found.start()]} = trunc {wide} {name} to {narrow}{line[found.end() :]}"
    )
