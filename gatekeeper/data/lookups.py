"""Tables that describe no one, such as clinics or codes, and empty ones. They are kept as read."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.conform import conformed
from gatekeeper.data.inference.cells.labels import labels_of
from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import NEVER_LABELS, categorical, matches, strings
from gatekeeper.data.inference.types import typed
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.links import NO_ROW, is_filled, key_part, matching_rows, target_key
from gatekeeper.data.names import paired
from gatekeeper.data.schema import ColumnType, ForeignKey, TableSchema, listed
from gatekeeper.data.table import Column, Mask, Table
from gatekeeper.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Lookup:
    name: str
    sheet: Sheet
    schema: TableSchema = field(default_factory=TableSchema)

    def __len__(self) -> int:
        return len(self.sheet)

    @cached_property
    def table(self) -> Table:
        """Every column as text, to search."""
        labels = {name: labels_of(cells) for name, cells in self.sheet.columns.items()}
        columns = {
            name: Column(name, ColumnType.TEXT, labels=strings(own.names))
            for name, own in labels.items()
        }
        frame = pd.DataFrame({n: categorical(own.rows, own.names) for n, own in labels.items()})
        rows = np.arange(len(self))
        return Table(self.name, columns, frame, rows, self.schema, notes=self.sheet.notes)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({header: _series(cells) for header, cells in verbatim(self.sheet)})

    def lacks(self, table: Table, link: ForeignKey) -> Mask:
        """The rows of `table` that point at a key that is not here."""
        own = paired(target_key(link, self.schema), self.sheet.columns)
        if len(own) < len(link.columns):
            return is_filled(table, link)
        labels = (labels_of(self.sheet.columns[own[c]]) for c in target_key(link, self.schema))
        key = [(part.names, part.rows) for part in labels]
        rows = matching_rows([key_part(table, column) for column in link.columns], key)
        return np.asarray(is_filled(table, link) & (rows == NO_ROW))

    def unexamined(self, source: "Lookup") -> list[str]:
        """No model of people fits such a table, so nothing can vouch for what was added to it."""
        is_changed = self.changed_rows(source).any()
        return [*["the rows that the source lacks"] * int(is_changed), *self.sheet.unexamined]

    def changed_rows(self, source: "Lookup") -> Mask:
        """The rows that hold anything that `source` lacks. Saving a file again changes none."""
        ours, theirs = source.sheet.columns, self.sheet.columns
        if not len(self) or not len(source):
            return np.ones(len(self), dtype=bool)
        if all(name in ours and cells.array == ours[name].array for name, cells in theirs.items()):
            return np.zeros(len(self), dtype=bool)
        try:
            real = typed(self.name, source.sheet, source.schema, listed(source.schema.key))
            release, _ = conformed(self.sheet, real)
        except InputError:
            return np.ones(len(self), dtype=bool)
        names = list(release.columns)
        changed = ~np.isin(_hashes(release, names), _hashes(real, names))
        for cells in release.extras.values():
            changed[cells.index] = True
        return changed


def verbatim(sheet: Sheet) -> list[tuple[str, Cells]]:
    """Its headers and cells, to write again."""
    return list(zip(sheet.headers, map(_as_seen, sheet.columns.values()), strict=True))


def _as_seen(cells: Cells) -> Cells:
    """With value labels in place of their codes, since the new file has no room for both."""
    if not (cells.value_labels or cells.missing):
        return cells
    labels = labels_of(
        cells if cells.is_labelled else Cells(cells.array), NEVER_LABELS | cells.missing
    )
    return Cells(labels.spellings.take(pc.if_else(labels.rows < 0, None, labels.rows)))


def _series(cells: Cells) -> pd.Series:
    """Whole numbers become integers, as in the keys that point at them."""
    array = pc.if_else(cells.empty, None, cells.array)
    if cells.is_text and matches(cells.written, r"^(?:0|-?[1-9]\d{0,14})?$").all():
        return pd.Series(array.cast(pa.int64()).to_pylist(), dtype="Int64")
    series: pd.Series = array.to_pandas()
    return series


def _hashes(table: Table, names: list[str]) -> np.ndarray:
    """Numbers count to about 12 digits, since programs differ in the last ones."""
    cells: dict[str, np.ndarray] = {}
    for name in names:
        fraction, exponent = np.frexp(np.nan_to_num(table.values(name), nan=np.pi))
        cells[name] = np.ldexp(np.rint(fraction * 2.0**40), exponent) + 0.0
        misfits = table.misfits.get(name, pd.Series(dtype="str"))
        cells[f"\0{name}"] = misfits.reindex(table.frame.index, fill_value="").to_numpy()
    return pd.util.hash_pandas_object(pd.DataFrame(cells), index=False).to_numpy()
