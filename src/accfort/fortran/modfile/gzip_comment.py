"""The comment field of a gzip header (RFC 1952), which gfortran ignores in a module file.

The driver's bypass reads it for every file, so this module imports nothing that is slow.
"""

from __future__ import annotations

import os

_SIGNATURE = b"\x1f\x8b\x08"
_FIXED_SIZE = 10
_FLAGS = 3
_HAS_CHECKSUM, _HAS_EXTRA, _HAS_NAME, _HAS_COMMENT = 2, 4, 8, 16


def read_comment(path: str | os.PathLike[str]) -> bytes | None:
    """None also if the file is unreadable or not gzip, which whoever needs it will report."""
    try:
        with open(path, "rb") as file:
            data = file.read(_FIXED_SIZE)
            if len(data) < _FIXED_SIZE or not data[_FLAGS] & _HAS_COMMENT:
                return None
            return _split(data + file.read())[1]
    except (OSError, ValueError):
        return None


def write_comment(path: str | os.PathLike[str], comment: bytes | None) -> None:
    """Replaces the file atomically, unless it has this comment. ValueError if it is not gzip."""
    if comment is not None and b"\0" in comment:
        raise ValueError("a gzip comment cannot hold a NUL byte")
    with open(path, "rb") as file:
        before, old, after = _split(file.read())
        mode = os.fstat(file.fileno()).st_mode
    if old == comment:
        return
    # The header's checksum is optional, and dropping it is simpler than keeping it right.
    header = bytearray(before)
    header[_FLAGS] &= ~(_HAS_COMMENT | _HAS_CHECKSUM)
    if comment is not None:
        header[_FLAGS] |= _HAS_COMMENT
        header += comment + b"\0"
    temporary = f"{os.fspath(path)}.{os.getpid()}.tmp"
    try:
        with open(temporary, "wb") as output:
            output.write(header + after)
        os.chmod(temporary, mode & 0o7777)
        os.replace(temporary, path)
    finally:
        if os.path.exists(temporary):
            os.unlink(temporary)


def _split(data: bytes) -> tuple[bytes, bytes | None, bytes]:
    """The header up to the comment, the comment, and what follows the header."""
    if len(data) < _FIXED_SIZE or not data.startswith(_SIGNATURE):
        raise ValueError("not a gzip file")
    flags = data[_FLAGS]
    position = _FIXED_SIZE
    if flags & _HAS_EXTRA:
        position += 2 + int.from_bytes(data[position : position + 2], "little")
    if flags & _HAS_NAME:
        position = data.index(0, position) + 1
    before, comment = data[:position], None
    if flags & _HAS_COMMENT:
        end = data.index(0, position)
        comment, position = data[position:end], end + 1
    if flags & _HAS_CHECKSUM:
        position += 2
    return before, comment, data[position:]
