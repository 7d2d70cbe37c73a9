"""A Parquet table in several files, as Spark, Arrow and Dask write it."""

import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import TEXT
from gatekeeper.data.io import limits
from gatekeeper.data.io.parquet import attached_text
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.errors import InputError

_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")
_USUAL_NAME = r"(?:part|data|chunk)?[-_.0-9a-f]*(?:snappy\.|gz\.|zstd\.)?parquet"


def joined_parts(place: str, parts: Iterable[tuple[str, Sheet]]) -> Sheet:
    """One table, from each part's path and content. A folder named year=2020 gives a column."""
    tables: list[dict[str, Cells]] = []
    notes: list[str] = []
    unexamined: list[str] = []
    cells = 0
    for file, part in parts:
        tables.append(part.columns | _partition_columns(file, part))
        if tables[-1].keys() != tables[0].keys():
            raise InputError(
                f"{place}: its Parquet files do not all have the same columns. Give each table a "
                "folder of its own."
            )
        cells += len(part) * len(tables[-1])
        limits.require_memory(place, cells=cells)
        notes += [*part.notes, *(name for name in file.split("/") if "=" not in name)]
        unexamined += part.unexamined
    columns = [Cells.joined([table[name] for table in tables]) for name in tables[0]]
    words = [note for note in dict.fromkeys(notes) if not re.fullmatch(_USUAL_NAME, note)]
    return Sheet.of(place, list(tables[0]), columns).besides(words, [*dict.fromkeys(unexamined)])


def _partition_columns(file: str, part: Sheet) -> dict[str, Cells]:
    folders = (folder.partition("=") for folder in PurePosixPath(file).parts[:-1])
    values = {unquote(name): unquote(value) for name, sign, value in folders if sign}
    return {
        name: Cells(pa.repeat(pa.scalar("" if value in _NO_VALUE else value, TEXT), len(part)))
        for name, value in values.items()
        if name not in part.columns
    }


def is_bookkeeping(path: Path) -> bool:
    """Whether it is a writer's mark of success, checksums or summary, and holds nothing else."""
    with suppress(OSError, pa.ArrowException):
        if path.name in ("_metadata", "_common_metadata"):
            about = pq.read_metadata(path)
            return about.serialized_size + 12 == path.stat().st_size and not attached_text(about)
        if checked := re.fullmatch(r"\.(.+)\.crc", path.name):
            with path.with_name(checked[1]).open("rb") as file:  # Hadoop's, one for each 512 bytes
                sums = (
                    zlib.crc32(block).to_bytes(4) for block in iter(partial(file.read, 512), b"")
                )
                due = b"crc\0\0\0\2\0" + b"".join(sums)
            return path.stat().st_size == len(due) and path.read_bytes() == due
    return path.name == "_SUCCESS" and not path.stat().st_size
