"""Parquet files, and tables that are partitioned into several."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import TEXT
from gatekeeper.data.io import limits
from gatekeeper.data.io.layout import MOST_CHARACTERS
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.errors import InputError

# Under these keys, writers describe the columns once more.
_SCHEMA_KEYS = (b"ARROW:schema", b"pandas", b"r", b"org.apache.spark.sql.parquet.row.metadata")
_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")


def read_parquet(place: str, content: bytes) -> Sheet:
    about = pq.read_metadata(pa.BufferReader(content))
    limits.require_shape(place, about.num_rows, about.num_columns)
    size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    limits.require_unpackable(place, size, len(content))
    # As dictionaries, so that one long text in many rows is measured before it is repeated.
    leaves = [about.schema.column(at).path for at in range(about.num_columns)]
    table = pq.ParquetFile(
        pa.BufferReader(content),
        read_dictionary=[leaf for leaf in leaves if leaf in about.schema.to_arrow_schema().names],
        coerce_int96_timestamp_unit="us",  # nanoseconds wrap round after the year 2262
    ).read()
    table.validate(full=True)
    arrays = [column.combine_chunks() for column in table.columns]
    limits.require_memory(place, sum(map(_size, arrays)))
    sheet = Sheet.of(place, table.column_names, [Cells.of_arrow(array) for array in arrays])
    attached = [text for key, text in (about.metadata or {}).items() if key not in _SCHEMA_KEYS]
    notes = [text.decode(errors="replace") for text in attached]
    unexamined = ["the file's metadata"] if sum(map(len, notes)) > MOST_CHARACTERS else []
    return sheet.besides([*notes, *(x for array in arrays for x in _unused(array))], unexamined)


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
    words = [note for note in dict.fromkeys(notes) if not re.match(r"part[-.]|data_\d", note)]
    return Sheet.of(place, list(tables[0]), columns).besides(words, [*dict.fromkeys(unexamined)])


def _partition_columns(file: str, part: Sheet) -> dict[str, Cells]:
    folders = (folder.partition("=") for folder in PurePosixPath(file).parts[:-1])
    values = {unquote(name): unquote(value) for name, sign, value in folders if sign}
    return {
        name: Cells(pa.repeat(pa.scalar("" if value in _NO_VALUE else value, TEXT), len(part)))
        for name, value in values.items()
        if name not in part.columns
    }


def _size(array: pa.Array) -> int:
    if not (pa.types.is_dictionary(array.type) and Cells.of_arrow(array.dictionary).is_text):
        return int(array.nbytes)
    lengths = pc.binary_length(Cells.of_arrow(array.dictionary).array)
    return int(pc.sum(lengths.take(array.indices)).as_py() or 0)


def _unused(array: pa.Array) -> list[str]:
    """pandas keeps a category's label after its rows are gone, and writes it into the file."""
    if not pa.types.is_dictionary(array.type):
        return []
    places = pa.array(range(len(array.dictionary)), array.indices.type)
    unused = pc.invert(pc.is_in(places, array.indices))
    return [str(label) for label in array.dictionary.filter(unused).to_pylist()]
