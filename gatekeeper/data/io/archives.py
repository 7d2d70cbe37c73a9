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

from gatekeeper.data.io import limits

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
    unpacker = next((u for magic, u in UNPACKERS.items() if content.startswith(magic)), None)
    if unpacker is None:
        return content
    # A large file is measured first and kept only then, so that a bomb takes little memory.
    packed, size = io.BytesIO(content), 0
    chunks: list[bytes] = []
    for chunk in iter(partial(unpacker(packed).read, _CHUNK), b""):
        size += len(chunk)
        limits.require_unpackable(place, size, packed.tell())
        chunks = [*chunks, chunk] if size <= limits.ANY_EXPANSION_UP_TO else []
    return b"".join(chunks) if chunks else bytes(unpacker(io.BytesIO(content)).read(size))


def opened(place: str, content: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(content))
    size = sum(member.file_size for member in archive.infolist())
    limits.require_unpackable(place, size, len(content))
    return archive
