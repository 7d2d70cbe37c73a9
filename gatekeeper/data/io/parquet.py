"""Parquet files."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.io import limits
from gatekeeper.data.io.layout import MOST_CHARACTERS
from gatekeeper.data.io.sheet import Sheet

# Under these keys, writers describe the columns once more.
_SCHEMA_KEYS = (b"ARROW:schema", b"pandas", b"r", b"org.apache.spark.sql.parquet.row.metadata")


def read_parquet(place: str, content: bytes) -> Sheet:
    about = pq.read_metadata(pa.BufferReader(content))
    limits.require_shape(place, about.num_rows, about.num_columns)
    size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    limits.require_unpackable(place, size, len(content))
    # As dictionaries, so that one long text in many rows is measured before it is repeated.
    leaves = [about.schema.column(at).path for at in range(about.num_columns)]
    table = pq.ParquetFile(
        pa.BufferReader(content),
        read_dictionary=leaves,
        coerce_int96_timestamp_unit="us",  # nanoseconds wrap round after the year 2262
    ).read()
    table.validate(full=True)
    arrays = [column.combine_chunks() for column in table.columns]
    limits.require_memory(place, sum(map(_size, arrays)))
    sheet = Sheet.of(place, table.column_names, [Cells.of_arrow(array) for array in arrays])
    notes = attached_text(about)
    unexamined = ["the file's metadata"] if sum(map(len, notes)) > MOST_CHARACTERS else []
    return sheet.besides([*notes, *(x for array in arrays for x in _unused(array))], unexamined)


def attached_text(about: pq.FileMetaData) -> list[str]:
    attached = (text for key, text in (about.metadata or {}).items() if key not in _SCHEMA_KEYS)
    return [text.decode(errors="replace") for text in attached]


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
