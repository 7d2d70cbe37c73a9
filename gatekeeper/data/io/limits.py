"""The largest input that is read. Beyond it a file is refused before it fills the memory."""

from gatekeeper.errors import InputError

ROWS = 20_000_000
COLUMNS = 10_000
CELLS = 500_000_000
SPARSE_CELLS = 50_000_000  # in a workbook, or in empty lines, where a cell may take no byte
CELL_LENGTH = 100_000
BYTES = 2 * 1024**3
# Tables pack to a tenth or so. A large file that packs far tighter is a decompression bomb.
EXPANSION = 250
ANY_EXPANSION_UP_TO = 128 * 1024**2


def require_within(place: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise beyond(place, limit, what)


def beyond(place: str, limit: int, what: str) -> InputError:
    return InputError(
        f"{place}: has more than {limit:,} {what}, which is the limit. "
        "Check that it is the right file, or export less."
    )


def require_shape(place: str, rows: int, columns: int, cells: int = CELLS) -> None:
    require_within(place, rows, ROWS, "rows")
    require_within(place, columns, COLUMNS, "columns")
    require_within(place, rows * columns, cells, "cells")


def require_unpackable(place: str, size: int, packed: int) -> None:
    limit = min(BYTES, max(ANY_EXPANSION_UP_TO, packed * EXPANSION))
    require_within(place, size, limit, "bytes when unpacked")
