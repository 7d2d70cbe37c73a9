"""Tables back into DataFrames and files, spelt as the source spells them."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.inference.cells.precision import numerals
from gatekeeper.data.inference.cells.raw import MILLISECONDS_A_DAY, Cells
from gatekeeper.data.inference.cells.text import TEXT, Texts, may_hold, patched, texts, whole
from gatekeeper.data.inference.cells.units import UnitNotation
from gatekeeper.data.io.detect import file_stem
from gatekeeper.data.io.frames import cells_of
from gatekeeper.data.links import label_names
from gatekeeper.data.lookups import verbatim
from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import Column, Floats, Form, Table
from gatekeeper.errors import InputError
from gatekeeper.system.files import require_new, staged

SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t", ".tab": "\t"}
PACKERS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": lambda content: gzip.compress(content, 6, mtime=0),
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
}

_FORMULA = r"^\s*[-=+@]."
_SIGNED_NUMBER = (
    r"^\s*[-+](?:[$€£¥]?[\d.,': ]+(?:[eE][-+]?\d+)?(?:days?[\d,:. ]+|[\pL%€°/]*)|inf)\s*$"
)


def to_frame(table: Table) -> pd.DataFrame:
    """The source's own columns: those that only the schema's formulas add are left out."""
    columns = (column for column in table.columns.values() if not column.computed)
    return pd.DataFrame({column.name: _spelt(table, column) for column in columns})


def write_table(table: Table, path: Path) -> None:
    write_frame(to_frame(table), path)


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    """In the format that the name ends with. The same frame gives the same bytes."""
    require_writable(path)
    with staged(path) as draft:
        draft.write_bytes(_frame_bytes(frame, path.name))


def write_dataset(dataset: Dataset, path: Path) -> None:
    """One table as a file, and linked ones as a folder with a CSV file for each."""
    if not dataset.has_several_tables:
        write_table(dataset.root, path)
        return
    with staged(path) as draft:
        draft.mkdir()
        for name, table in dataset.tables.items():
            file = f"{file_stem(name)}.csv"
            (draft / file).write_bytes(_frame_bytes(to_frame(table), file))
        for name, lookup in dataset.lookups.items():
            file = f"{file_stem(name)}.csv"
            (draft / file).write_bytes(encoded(verbatim(lookup.sheet), file))


def require_writable(path: Path, *, folder: bool = False) -> None:
    """Call before long work, to refuse early."""
    require_new(path)
    if not (folder or can_write(path.name)):
        raise InputError(
            f"{path}: cannot be written in that format. End the name in .csv, .tsv or .parquet; "
            "text may be packed, as .csv.gz, .csv.bz2 or .csv.xz."
        )


def can_write(name: str) -> bool:
    return _text_suffix(name) in SEPARATORS or name.lower().endswith(".parquet")


def encoded(columns: list[tuple[str, Cells]], name: str, separator: str = "") -> bytes:
    """The bytes of a file of that name. A CSV file may be given another `separator`."""
    if name.lower().endswith(".parquet"):
        return _parquet(columns)
    usual = SEPARATORS[_text_suffix(name)]
    content = _delimited(
        columns, separator if separator and usual == "," and columns[1:] else usual
    )
    return PACKERS.get(Path(name).suffix.lower(), bytes)(content)


def _frame_bytes(frame: pd.DataFrame, name: str) -> bytes:
    return encoded([(str(header), cells_of(series)) for header, series in frame.items()], name)


def _text_suffix(name: str) -> str:
    path = Path(name.lower())
    return (path.with_suffix("") if path.suffix in PACKERS else path).suffix


def _parquet(columns: list[tuple[str, Cells]]) -> bytes:
    import pyarrow.parquet

    sink = pa.BufferOutputStream()
    pyarrow.parquet.write_table(pa.table({header: cells.array for header, cells in columns}), sink)
    return bytes(sink.getvalue())


def _delimited(columns: list[tuple[str, Cells]], separator: str) -> bytes:
    headers = _safe(texts(header for header, _ in columns), separator).to_pylist()
    distinct = (_as_text(cells).dictionary_encode() for _, cells in columns)
    cells = [_safe(column.dictionary, separator).take(column.indices) for column in distinct]
    lines = pc.binary_join_element_wise(*cells, pa.scalar(separator, TEXT))
    del cells
    lines = pc.if_else(pc.equal(lines, ""), '""', lines)  # other programs skip an empty line
    lines = pa.concat_arrays([texts([separator.join(headers)]), lines, texts([""])])
    text = pc.binary_join(
        pa.LargeListArray.from_arrays([0, len(lines)], lines), pa.scalar("\n", TEXT)
    )
    return bytes(text[0].as_buffer())


def _as_text(cells: Cells) -> Texts:
    if cells.is_text:
        return whole(cells.array).fill_null("")
    if pa.types.is_float64(cells.array.type):  # with every digit, which `written` would round
        return numerals(np.asarray(cells.array)).fill_null("")
    if cells.days is not None and getattr(cells.array.type, "tz", None) is None:
        for coarser in (pa.date32(), pa.timestamp("s")):
            if (shorter := cells.array.cast(coarser, safe=False)).cast(
                cells.array.type
            ) == cells.array:
                return shorter.cast(TEXT).fill_null("")
    return whole(cells.written.take(cells.at))


def _safe(cells: Texts, separator: str) -> Texts:
    """An apostrophe keeps a spreadsheet from running a cell. Our readers take it off again."""
    if may_hold(cells, b"-=+@") and (runs := pc.match_substring_regex(cells, _FORMULA)).true_count:
        runs = pc.and_not(runs, pc.match_substring_regex(cells, _SIGNED_NUMBER))
        cells = pc.if_else(runs, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
    # Also any mark that could be taken for the separator, but for a decimal comma.
    special = '"\r\n\t;|' + "," * (separator == ",")
    if not may_hold(cells, special.encode()):
        return cells
    return patched(cells, f"[{special}]", lambda text: '"' + text.replace('"', '""') + '"')


def _spelt(table: Table, column: Column) -> Any:
    if column.type is ColumnType.DATE:
        return _dates(table.values(column.name), column)
    if column.is_numeric:
        return _numbers(table.values(column.name), column)
    novel = label_names(table, column.name)[len(column.labels) :]
    known = texts(column.spellings or column.labels)
    spellings = pd.array(pa.concat_arrays([known, novel]), dtype="str")
    cells = spellings.take(table.labels(column.name), allow_fill=True)
    if column.spellings == ("False", "True") and not len(novel):
        return _with_blanks(table.values(column.name), "bool", "boolean")
    if column.form.numerals and _are_integers(spellings):
        return _with_blanks(cells.astype("float64"), "int64", "Int64")
    return cells


def _are_integers(spellings: Any) -> bool:
    return bool(pd.Series(spellings).str.fullmatch(r"-?(?:0|[1-9]\d{0,14})").all())


def _with_blanks(values: Any, whole: Any, nullable: Any) -> Any:
    series = pd.Series(values, dtype="float64")
    return series.astype(nullable if series.hasnans else whole).array


def _numbers(values: Floats, column: Column) -> Any:
    values = values if column.decimals is None else np.round(values, column.decimals) + 0.0
    form = column.form
    worded = {value: _censored(text, form) for value, text in form.censored} | dict(form.words)
    if form.notation or np.isin(values, list(worded)).any():
        spell = form.notation.spell if form.notation else lambda some: numerals(some).to_pylist()
        return _as_strings(values, spell, worded)
    is_whole = column.type is ColumnType.INTEGER and not (np.abs(values) >= 2**63).any()
    return _with_blanks(values, "int64", "Int64") if is_whole else values


def _censored(text: str, form: Form) -> str:
    """With the unit and the decimal mark that the other cells are written with."""
    if isinstance(form.notation, UnitNotation):
        return form.notation.before + text + form.notation.after
    return text.replace(".", "").replace(",", ".") if form.style == "," else text


def _dates(days: Floats, column: Column) -> Any:
    days = np.floor(days) if column.decimals == 0 else days
    if column.form.notation:
        return _as_strings(days, column.form.notation.spell, {})
    return pd.Series(np.rint(days * MILLISECONDS_A_DAY).astype("M8[ms]")).array


def _as_strings(values: Floats, spell: Callable[[Floats], Any], worded: Mapping[float, str]) -> Any:
    at, distinct = pd.factorize(values)
    spelt = [*map(worded.get, distinct.tolist(), spell(distinct))]
    return pd.array(spelt, dtype="str").take(at, allow_fill=True)
