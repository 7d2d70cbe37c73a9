"""Compressed files, unpacked within the limits."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from gatekeeper.data import limits

UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
ZIP = b"PK\x03\x04"
_CHUNK = 4 * 1024**2


def unpacked(place: str, content: bytes) -> bytes:
    """The content itself, if it is not compressed."""
    for magic, unpacker in UNPACKERS.items():
        if content.startswith(magic):
            return _drained(place, len(content), lambda: unpacker(io.BytesIO(content)))  # noqa: B023
    return content


def opened(place: str, content: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(content))
    size = sum(member.file_size for member in archive.infolist())
    limits.require_within(place, size, limits.unpacked_bytes(len(content)), "bytes when unpacked")
    return archive


def _drained(place: str, packed: int, start: Callable[[], Any]) -> bytes:
    """A large file is measured first and kept only then, so that a bomb takes little memory."""
    chunks: list[bytes] = []
    size = 0
    for chunk in iter(partial(start().read, _CHUNK), b""):
        size += len(chunk)
        limits.require_within(place, size, limits.unpacked_bytes(packed), "bytes when unpacked")
        if size <= limits.ANY_EXPANSION_UP_TO:
            chunks.append(chunk)
        else:
            chunks.clear()
    return b"".join(chunks) if chunks else bytes(start().read(size))
