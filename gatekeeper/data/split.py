"""Set people aside before anyone trains a synthesizer, with their cells as the file has them.

A person's side follows from a hash of who they are, so it stays the same as others join.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.identities import lots
from gatekeeper.data.io.detect import file_stem
from gatekeeper.data.io.sheet import Sheet, Sheets
from gatekeeper.data.io.write import can_write, encoded
from gatekeeper.data.links import NO_ROW, is_turned
from gatekeeper.data.lookups import verbatim
from gatekeeper.data.table import Mask
from gatekeeper.errors import InputError

USUAL_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Part:
    rows: Mapping[str, Mask]  # of each table about people
    people: int

    def of(self, real: Dataset) -> Dataset:
        return replace(real, tables={n: t.take(self.rows[n]) for n, t in real.tables.items()})

    def write(self, read: Sheets, path: Path, *, folder: bool) -> None:
        """Lookup tables are written whole."""
        if folder:
            path.mkdir()
        for name, sheet in read.sheets.items():
            file = path / _file_name(name, sheet) if folder else path
            columns = verbatim(sheet)
            if name in self.rows:
                rows = np.flatnonzero(self.rows[name])
                columns = [(header, cells.take(rows)) for header, cells in columns]
            file.write_bytes(encoded(columns, file.name, sheet.separator))


def draw(read: Sheets, real: Dataset, size: float, seed: int) -> tuple[Part, Part]:
    """The training part and the holdout. `size` is each person's chance of being set aside or,
    from 1 up, how many are."""
    lot = lots(read.sheets, real, seed)
    everyone = np.unique(lot)
    count = int(np.searchsorted(everyone / 2.0**64, size)) if size < 1 else int(size)
    if not 0 < count < len(everyone):
        raise InputError(
            f"{read.place}: a holdout of that size leaves no one on one side. Choose another "
            "size or, if this is one part of an earlier split, another seed."
        )
    is_held = lot < everyone[count]
    return Part(_rows(real, ~is_held), len(everyone) - count), Part(_rows(real, is_held), count)


def _rows(real: Dataset, people: Mask) -> dict[str, Mask]:
    """A row that people share, such as an address, goes wherever any of them does."""
    rows = {name: people[table.person] for name, table in real.tables.items()}
    for name, table in real.tables.items():
        for link in table.schema.references:
            if link.table in rows and is_turned(real.tables, link.table):
                used = real.linked_rows(name, link)[rows[name]]
                rows[link.table][used[used != NO_ROW]] = True
    return rows


def _file_name(table: str, sheet: Sheet) -> str:
    own = Path(sheet.place).name
    return own if can_write(own) else f"{file_stem(table)}.csv"
