"""A number for each person that is the same in every export, whoever else is in it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from gatekeeper.data import names
from gatekeeper.data.dataset import Dataset
from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import BLANK_WORDS, among
from gatekeeper.data.inference.model.vocabulary import is_generic, names_a_row_number
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.people import routes
from gatekeeper.data.schema import ColumnType, listed
from gatekeeper.data.table import Table

Hashes = NDArray[np.uint64]

_NONE = np.uint64(0)


def lots(sheets: Mapping[str, Sheet], real: Dataset, seed: int) -> Hashes:
    """Uniform, and indexed by `Table.person`. Two entries under one patient number get one lot.

    It comes from the person's number or, where they have none, from the cells of their row.
    """
    lot = np.full(real.persons.max() + 1, _NONE)
    for name, table in real.tables.items():
        own = [link.column for link in routes(real.tables, name) if isinstance(link.column, str)]
        for column in own if table.schema.parent else _numbers(table):
            _fill(lot, table, _hashes(sheets[name].columns[column]))
        if table is real.root and not lot[table.person].all():
            _fill(lot, table, _contents(sheets[name], table))
    for name, table in real.tables.items():
        if not lot[table.person].all():
            _fill(lot, table, _contents(sheets[name], table))
    return _mixed(lot ^ _hash_of(f"split {seed}"))


def _fill(lot: Hashes, table: Table, hashes: Hashes) -> None:
    """Those who have none yet get the greatest of their rows'."""
    is_open = lot[table.person] == _NONE
    np.maximum.at(lot, table.person[is_open], hashes[is_open])


def _numbers(people: Table) -> list[str]:
    """The columns that say who someone is, the surest first."""
    identifiers = [
        name
        for name, column in people.columns.items()
        if column.type is ColumnType.IDENTIFIER and not _counts_rows(name)
    ]
    personal = [name for name in identifiers if names.names_a_person(name)]
    others = [
        name
        for name in identifiers
        if (names.names_an_identifier(name) or names.names_a_number(name))
        and not names.names_a_contact(name)
    ]
    # One that many share, such as a family's, would move whole groups.
    found = [*sorted(personal, key=is_generic), *others]
    found = [n for n in found if people.frame[n].nunique() >= 0.9 * people.frame[n].count()]
    key = listed(people.schema.key)
    return [*listed(people.schema.person), *(key if len(key) == 1 else ()), *found]


def _counts_rows(name: str) -> bool:
    return names.names_a_counter(name) or names_a_row_number(name)


def _contents(sheet: Sheet, table: Table) -> Hashes:
    """Equal rows part like any others. Two people can be alike, and a holdout that never matched
    the source by chance would make an honest release look like a copy."""
    total = np.zeros(len(sheet), np.uint64)
    for name, cells in sheet.columns.items():
        column = table.columns[name]
        if not (
            column.type is ColumnType.IDENTIFIER and (column.form.numerals or _counts_rows(name))
        ):
            hashes = _hashes(cells)
            total += np.where(
                hashes == _NONE, _NONE, _mixed(hashes ^ _hash_of(names.compact(name)))
            )
    earlier = pd.Series(total).groupby(total).cumcount().to_numpy() + 1
    return _mixed(np.add(total, _mixed(earlier.astype(np.uint64)), dtype=np.uint64))


def _hashes(cells: Cells) -> Hashes:
    """Of each cell, with 007 and 7.0 as 7. A blank has none."""
    texts = pc.replace_substring_regex(
        cells.folded, r"^(-?\d+)[.,]0*$|^(-?\d+[.,]\d*?)0+$", r"\1\2"
    )
    texts = pc.replace_substring_regex(texts, r"^0+(\d+)$", r"\1")
    hashes = pd.util.hash_array(texts.to_numpy(zero_copy_only=False), categorize=False)
    return cells.by_row(np.where(among(texts, BLANK_WORDS), _NONE, hashes))


def _hash_of(text: str) -> np.uint64:
    return np.uint64(pd.util.hash_array(np.array([text], object))[0])


def _mixed(numbers: Hashes) -> Hashes:
    return np.asarray(pd.util.hash_array(numbers), np.uint64)
