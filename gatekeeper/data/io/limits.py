"""The largest input that is read. Beyond it a file is refused before it fills the memory."""

from functools import cache
from pathlib import Path

from gatekeeper.errors import InputError

ROWS = 2**31 - 1  # that Arrow's indices can count
COLUMNS = 10_000
SPARSE_CELLS = 50_000_000  # in a workbook, or in empty lines, where a cell may take no byte
CELL_LENGTH = 100_000
# Reading holds a file's bytes, its text and that in lower case;
# and for each cell an offset, an index and a number.
MEMORY_A_BYTE, MEMORY_A_CELL = 3, 20
# Tables pack to a tenth or so. A large file that packs far tighter is a decompression bomb.
EXPANSION = 250
ANY_EXPANSION_UP_TO = 128 * 1024**2

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def memory() -> int:
    """The machine's, or its container's, in bytes. What is free would differ from run to run."""
    import psutil

    stated = (Path(file).read_text().strip() for file in _CONTAINER_LIMITS if Path(file).is_file())
    return min([int(psutil.virtual_memory().total), *(int(n) for n in stated if n.isdigit())])


def require_memory(place: str, size: int = 0, cells: int = 0) -> None:
    needed = size * MEMORY_A_BYTE + cells * MEMORY_A_CELL
    if needed > ANY_EXPANSION_UP_TO and needed > memory():
        raise InputError(
            f"{place}: needs at least {needed / 1e9:,.1f} GB of memory to read, and this machine "
            f"has {memory() / 1e9:,.1f} GB. Use a larger machine, or export less."
        )


def require_within(place: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"{place}: has more than {limit:,} {what}, which is the limit. "
            "Check that it is the right file, or export less."
        )


def require_shape(place: str, rows: int, columns: int, size: int = 0) -> None:
    require_within(place, rows, ROWS, "rows")
    require_within(place, columns, COLUMNS, "columns")
    require_memory(place, size, rows * columns)


def require_dense(place: str, rows: int, columns: int, size: int = 0) -> None:
    """For a format in which a few bytes can claim a great many empty cells."""
    require_within(place, columns, COLUMNS, "columns")
    require_within(place, rows * columns, SPARSE_CELLS + size, "cells")
    require_shape(place, rows, columns, size)


def require_unpackable(place: str, size: int, packed: int) -> None:
    limit = max(ANY_EXPANSION_UP_TO, packed * EXPANSION)
    require_within(place, size, limit, "bytes when unpacked")
    require_memory(place, size)
