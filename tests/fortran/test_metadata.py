"""OpenACC metadata, and the gzip comment in which they ride."""

import gzip
import io
import json
import zlib

import pytest

from accfort.fortran.modfile.gzip_comment import read_comment, write_comment
from accfort.fortran.modfile.metadata import MAGIC, VERSION, Metadata, MetadataError
from accfort.fortran.semantics.symbols import Routine

FACTS = Metadata(
    routines={("m", "f"): Routine("gang", 2, "g", True, True), ("", "outside"): Routine()},
    declares={("m", "x"): "create", ("/", "block"): "copyin"},
)
BODY = b"the module's text\n" * 20


def test_facts_come_back():
    assert Metadata.decode(FACTS.encode()) == FACTS


def test_encoding_does_not_depend_on_order():
    backwards = Metadata(
        dict(reversed(FACTS.routines.items())), dict(reversed(FACTS.declares.items()))
    )
    assert backwards.encode() == FACTS.encode()


@pytest.mark.parametrize("comment", [None, b"", b"packed by someone else"])
def test_other_comments_hold_no_facts(comment):
    assert Metadata.decode(comment) == Metadata()


def test_unknown_fields_are_passed_over():
    document = {"version": VERSION, "routines": [["m", "f", {"level": "seq", "new": 1}]], "more": 2}
    assert Metadata.decode(MAGIC + json.dumps(document).encode()).routines == {
        ("m", "f"): Routine()
    }


@pytest.mark.parametrize(
    "document",
    [b"", b"[]", b"{}", b"\xff", b'{"version":"1"}', b'{"version":1,"routines":[["m","f",3]]}'],
)
def test_damaged_facts(document):
    with pytest.raises(MetadataError, match="damaged"):
        Metadata.decode(MAGIC + document)


def test_newer_facts():
    with pytest.raises(MetadataError, match="upgrade accfort"):
        Metadata.decode(MAGIC + json.dumps({"version": VERSION + 1}).encode())


def with_name():
    buffer = io.BytesIO()
    with gzip.GzipFile("m.mod", "wb", fileobj=buffer, mtime=0) as file:
        file.write(BODY)
    return buffer.getvalue()


def with_extra_and_checksum():
    plain = gzip.compress(BODY, mtime=0)
    header = plain[:3] + b"\x06" + plain[4:10] + b"\x04\x00ab\x00\x00"
    return header + zlib.crc32(header).to_bytes(4, "little")[:2] + plain[10:]


@pytest.mark.parametrize(
    "data",
    [gzip.compress(BODY, mtime=0), with_name(), with_extra_and_checksum()],
    ids=["plain", "name", "extra"],
)
def test_comment_is_set_replaced_and_removed(tmp_path, data):
    path = tmp_path / "m.mod"
    path.write_bytes(data)
    path.chmod(0o640)
    assert read_comment(path) is None
    for comment in (b"first" * 20000, b"second", b"", None):
        write_comment(path, comment)
        assert read_comment(path) == comment
        assert zlib.decompress(path.read_bytes(), 16 + zlib.MAX_WBITS) == BODY
    assert path.stat().st_mode & 0o777 == 0o640
    assert list(tmp_path.iterdir()) == [path]


def test_the_same_comment_leaves_the_file_alone(tmp_path):
    path = tmp_path / "m.mod"
    path.write_bytes(gzip.compress(BODY))
    write_comment(path, b"metadata")
    before = path.stat()
    write_comment(path, b"metadata")
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize("data", [b"", b"plain text, not gzip", b"\x1f\x8b\x08\x10123456unended"])
def test_a_file_that_is_not_gzip(tmp_path, data):
    path = tmp_path / "m.mod"
    assert read_comment(path) is None
    path.write_bytes(data)
    assert read_comment(path) is None
    with pytest.raises(ValueError):
        write_comment(path, b"metadata")
    assert path.read_bytes() == data


def test_a_comment_cannot_hold_nul(tmp_path):
    with pytest.raises(ValueError, match="NUL"):
        write_comment(tmp_path / "m.mod", b"a\0b")
