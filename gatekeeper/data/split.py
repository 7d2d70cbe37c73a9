"""Set people aside before anyone trains a synthesizer, with their cells as the file has them."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.inference.cells.labels import labels_of
from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import NEVER_LABELS
from gatekeeper.data.inference.identifiers import person_column
from gatekeeper.data.io.folders import digests
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.io.sources import Sheets
from gatekeeper.data.io.write import can_write, encoded
from gatekeeper.data.people import grouped
from gatekeeper.data.table import Ints, Mask
from gatekeeper.errors import InputError
from gatekeeper.system.files import staged

USUAL_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Split:
    held: Mapping[str, Mask]  # which rows of each table go to the holdout
    kept_people: int
    held_people: int

    def part(self, real: Dataset, path: Path, *, held: bool) -> Dataset:
        """One side, bound to the file that it was written to."""
        tables = {name: t.take(self.held[name] == held) for name, t in real.tables.items()}
        return replace(real, tables=tables, files=digests(path))


def draw(read: Sheets, real: Dataset, size: float, rng: np.random.Generator) -> Split:
    """`size` is a share of the people or, from 1 up, their number.

    Rows that are merely equal part like any others. Two people can be alike, and a holdout that
    never matched the source by chance would make an honest release look like a copy.
    """
    units = _units(read, real)
    everyone = np.unique(np.concatenate(list(units.values())))
    count = round(size * len(everyone)) if size < 1 else int(size)
    if not 0 < count < len(everyone):
        raise InputError(
            f"{read.place}: a holdout of that size leaves no one on one side. Choose another size."
        )
    chosen = rng.choice(everyone, count, replace=False)
    held = {name: np.isin(unit, chosen) for name, unit in units.items()}
    for name, rows in held.items():
        if rows.all() or not rows.any():
            raise InputError(
                f"{read.sheets[name].place}: all its rows fall on one side, which leaves the other "
                "an empty table. Choose another size or seed."
            )
    return Split(held, len(everyone) - count, count)


def _units(read: Sheets, real: Dataset) -> dict[str, Ints]:
    """People, with the few who were entered twice under one patient number as one."""
    root = real.root
    units = {name: table.person for name, table in real.tables.items()}
    number = person_column(read.sheets[root.name], least_repeats=0)
    if len(units) == 1 and not root.schema.person and number and number not in root.features:
        units[root.name] = grouped(root, number, np.ones(len(root), dtype=bool))
    return units


def write_parts(read: Sheets, split: Split, train: Path, holdout: Path, *, folders: bool) -> None:
    """Both appear, or neither does. They hold real people, so only their owner may read them."""
    with ExitStack() as stack:
        for path, is_held in ((train, False), (holdout, True)):
            draft = stack.enter_context(staged(path))
            if folders:
                draft.mkdir(mode=0o700)
            for name, sheet in read.sheets.items():
                file = draft / _file_name(name, sheet) if folders else draft
                rows = np.flatnonzero(split.held[name] == is_held)
                file.touch(mode=0o600)
                file.write_bytes(_part(sheet, rows, file.name))


def _file_name(table: str, sheet: Sheet) -> str:
    own = Path(sheet.place).name
    return own if can_write(own) else f"{table}.csv"


def _part(sheet: Sheet, rows: Ints, file: str) -> bytes:
    columns = [_as_seen(cells).take(rows) for cells in sheet.columns.values()]
    return encoded(list(zip(sheet.headers, columns, strict=True)), file, sheet.separator)


def _as_seen(cells: Cells) -> Cells:
    """With value labels in place of their codes, since the new file has no room for both."""
    if not (cells.value_labels or cells.missing):
        return cells
    labels = labels_of(
        cells if cells.is_labelled else Cells(cells.array), NEVER_LABELS | cells.missing
    )
    return Cells(labels.spellings.take(pc.if_else(labels.rows < 0, None, labels.rows)))
