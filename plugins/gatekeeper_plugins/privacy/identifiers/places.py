"""Where text stands in a table, and whose it is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.inference.cells.precision import numerals
from gatekeeper.data.inference.cells.text import TEXT, Texts, fold, matches, texts, whole
from gatekeeper.data.names import names_part_of_a_name
from gatekeeper.data.people import label_names
from gatekeeper.data.schema import ColumnType
from gatekeeper.plugin import BLANK, Dataset, Ints, Table, shared

NO_ROW = -1
LEAST_NUMBER = 10_000  # a smaller one is too common among measurements to be worth a search

_DRESSED_NUMBER = r"^\D{0,12}(?:\d[-. ()/]*){5,18}$"


class PlaceKind(Enum):
    IDENTIFIERS = auto()
    EXTRA = auto()  # a column that the source lacks
    WORDS = auto()  # free text, cells that do not fit, new labels, titles
    NUMBERS = auto()


@dataclass(frozen=True, eq=False, repr=False)
class Place:
    """The distinct texts of one column. Cell i holds `texts[at[i]]` and is in row `rows[i]`."""

    table: Table
    column: str  # empty for text outside the columns
    kind: PlaceKind
    texts: Texts
    at: Ints
    rows: Ints

    @classmethod
    def of_labels(cls, table: Table, name: str, kind: PlaceKind, start: int = 0) -> "Place":
        """The labels in use, from the `start`th on."""
        labels = table.labels(name)
        rows = np.flatnonzero((labels != BLANK) & (labels >= start))
        at, used = pd.factorize(labels[rows])
        return cls(table, name, kind, label_names(table, name).take(used), at, rows)

    @classmethod
    def of_cells(cls, table: Table, name: str, kind: PlaceKind, cells: "pd.Series[str]") -> "Place":
        cells = cells.reindex(table.frame.index)
        rows = np.flatnonzero(cells.notna())
        at, distinct = pd.factorize(cells.iloc[rows])
        return cls(table, name, kind, pa.array(distinct.to_numpy(), TEXT), at, rows)

    def respelt(self, texts: Texts, kind: PlaceKind) -> "Place":
        """With another text for each of its own: equal ones merge, and null ones go."""
        encoded = texts.dictionary_encode()
        at = np.asarray(encoded.indices.fill_null(BLANK), dtype=np.int64)[self.at]
        kept = at != BLANK
        return Place(self.table, self.column, kind, encoded.dictionary, at[kept], self.rows[kept])

    @cached_property
    def digits(self) -> "Place":
        """Its long numbers without prefix or punctuation: 123456789 for SSN 123-45-6789."""
        if pc.all(pc.ascii_is_decimal(self.texts)).as_py():
            return replace(self, kind=PlaceKind.NUMBERS)
        numbers = pc.if_else(matches(self.texts, _DRESSED_NUMBER), self.texts, None)
        return self.respelt(pc.replace_substring_regex(numbers, r"\.0$|\D+", ""), PlaceKind.NUMBERS)

    @cached_property
    def first_rows(self) -> Ints:
        first = np.full(len(self.texts), NO_ROW)
        first[self.at[::-1]] = self.rows[::-1]
        return first

    @cached_property
    def holders(self) -> Ints:
        """How many people have each text. A record that was entered twice is one person."""
        whose = _individuals(self.table)[self.rows]
        pairs = pd.unique(self.at * (len(self.table) + 1) + whose)
        return np.bincount(pairs // (len(self.table) + 1), minlength=len(self.texts))


@shared
def _individuals(table: Table) -> Ints:
    if table.people < len(table) or not table.features:
        return pd.factorize(table.person)[0]
    return pd.factorize(pd.util.hash_pandas_object(table.frame[table.features], index=False))[0]


def real_places(people: Dataset, kind: ColumnType) -> Iterator[Place]:
    for table in people.tables.values():
        for name, column in table.columns.items():
            if column.type is kind:
                yield Place.of_labels(table, name, PlaceKind.IDENTIFIERS)


def full_names(people: Dataset) -> Iterator[Place]:
    """Given names and surnames, put together where each has a column."""
    for table in people.tables.values():
        parts = [n for n in table.columns if names_part_of_a_name(n) and n not in table.numeric]
        if len(parts) > 1:
            cells = [whole(pa.array(table.frame[name].array)).cast(TEXT) for name in parts]
            joined = pc.binary_join_element_wise(*cells, pa.scalar(" ", TEXT))
            rows = np.arange(len(table))
            yield Place(table, parts[-1], PlaceKind.WORDS, joined, rows, rows).respelt(
                joined, PlaceKind.WORDS
            )


@shared
def release_places(release: Dataset) -> list[Place]:
    """Everything in it that could carry real text. The source's own labels cannot."""
    found = (place for table in release.tables.values() for place in _places(table))
    return [place for place in found if len(place.texts)]


def _places(table: Table) -> Iterator[Place]:
    for name, column in table.columns.items():
        if column.type is ColumnType.IDENTIFIER:
            yield Place.of_labels(table, name, PlaceKind.IDENTIFIERS)
        elif not column.is_numeric:
            known = len(column.labels) if column.is_categorical else 0
            yield Place.of_labels(table, name, PlaceKind.WORDS, known)
    for name, cells in table.misfits.items():
        yield Place.of_cells(table, name, PlaceKind.WORDS, cells)
    for name, cells in table.extras.items():
        yield Place.of_cells(table, name, PlaceKind.EXTRA, cells)
    notes = texts(dict.fromkeys(filter(None, map(fold, (*table.notes, *table.extras)))))
    yield Place(
        table, "", PlaceKind.WORDS, notes, np.arange(len(notes)), np.full(len(notes), NO_ROW)
    )


@shared
def long_numbers(release: Dataset) -> list[Place]:
    """Its numeric columns' whole numbers that are long enough to be record numbers."""
    found = []
    for table in release.tables.values():
        for name in table.numeric:
            values = table.values(name)
            rows = np.flatnonzero((values >= LEAST_NUMBER) & (values == np.rint(values)))
            if len(rows) and table.columns[name].type is not ColumnType.DATE:
                at, distinct = pd.factorize(values[rows])
                found.append(Place(table, name, PlaceKind.NUMBERS, numerals(distinct), at, rows))
    return found
