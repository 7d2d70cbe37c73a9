"""A typed table: the one form in which metrics and synthesizers see data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gatekeeper.data.inference.cells import text
from gatekeeper.data.schema import ColumnType, Role, TableSchema

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

BLANK = -1


class Notation(Protocol):
    def spell(self, values: Floats) -> Any:
        """The text of each value, none of which is blank."""


@dataclass(frozen=True, repr=False)
class Form:
    """How the source writes a column, for reading and writing other files like it."""

    style: str | None = None  # the decimal mark, or the order of day and month
    notation: Notation | None = None  # of dates, times and amounts with a unit
    layout: str = ""  # of dates or times written as digits, such as "ddmmyyyy"
    censored: tuple[tuple[float, str], ...] = ()  # such as (1701, ">1,700")
    blanks: frozenset[str] = frozenset()  # the words that it writes for a blank
    aliases: tuple[tuple[str, str], ...] = ()  # the code behind each value label
    numerals: bool = False  # whether its labels are all plain numbers
    words: Mapping[float, str] = field(default_factory=dict, hash=False)  # results, by their code
    unit: str = ""  # such as "mg", "$" or "hours"
    scale: float = 1  # the value of one `unit`: times of day and durations are held in seconds


@dataclass(frozen=True)
class Column:
    """How one column is read: settled on the real table, and shared by the others."""

    name: str
    type: ColumnType
    role: Role | None = None
    codes: tuple[float, ...] = ()  # numbers that are labels, such as -8
    # Real values, so they stay out of every repr.
    labels: Sequence[str] = field(default=(), repr=False)  # trimmed and case-folded
    spellings: Sequence[str] = field(default=(), repr=False)  # each label as the source has it
    decimals: int | None = None  # the precision of the source's numbers; None for full precision
    reading: str = ""  # for the dossier, such as "day first"; holds no real value
    computed: bool = False  # derived by the schema's formula, since the real file lacks it
    form: Form = field(default=Form(), repr=False)

    @property
    def is_numeric(self) -> bool:
        return self.type in (ColumnType.NUMBER, ColumnType.INTEGER, ColumnType.DATE)

    @property
    def is_categorical(self) -> bool:
        return self.type in (ColumnType.CATEGORY, ColumnType.BOOLEAN)

    @property
    def numeric_codes(self) -> tuple[float, ...]:
        """The codes that the source writes as numbers. The others stand for worded results."""
        return tuple(code for code in self.codes if code not in self.form.words)

    def code_label(self, code: float) -> str:
        """A worded result is a real value, to be shown only where a label could be."""
        return self.form.words.get(code) or f"code {code:.10g}"


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Rows in canonical form. Compared by identity, so that shared work can be kept on it.

    In `frame`, numeric columns are finite float64 (dates in days since 1970), with NaN for a
    blank. All others are pandas categoricals of trimmed, case-folded text, whose categories are
    `Column.labels` followed by any that the source lacks. The index is the row's position in its
    file, from 0, and survives `take`.
    """

    name: str
    columns: Mapping[str, Column]
    frame: pd.DataFrame
    person: Ints  # who is behind each row; it means the same in every table of a dataset
    schema: TableSchema = field(default_factory=TableSchema)
    # Cells that do not fit their column's type, as text, indexed like `frame` and blank there.
    misfits: "Mapping[str, pd.Series[str]]" = field(default_factory=dict)
    # Columns that the source lacks, as trimmed, case-folded text, indexed like `frame`.
    extras: "Mapping[str, pd.Series[str]]" = field(default_factory=dict)
    # Text in the file that is no cell: titles, footers, labels that no row uses.
    notes: tuple[str, ...] = ()
    memo: dict[Any, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def people(self) -> int:
        return len(pd.unique(self.person))

    @property
    def numeric(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.is_numeric]

    @property
    def categorical(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.is_categorical]

    @property
    def features(self) -> list[str]:
        """The columns that distances and models use: all but identifiers and free text."""
        return [name for name, c in self.columns.items() if c.is_numeric or c.is_categorical]

    def values(self, name: str) -> Floats:
        """Any column as numbers, with NaN for a blank: a label becomes its number."""
        if self.columns[name].is_numeric:
            return np.asarray(self._cells(name), np.float64)
        labels = self.labels(name)
        return np.where(labels == BLANK, np.nan, labels)

    def amounts(self, name: str) -> Floats:
        """A numeric column, with NaN for blanks and for codes."""
        values, codes = self.values(name), self.columns[name].codes
        return np.where(np.isin(values, codes), np.nan, values) if codes else values

    def labels(self, name: str) -> Ints:
        """Each row's place in `Column.labels`, or BLANK. Labels that the source lacks follow."""
        return self._cells(name).astype(np.int64)

    def distinct(self, name: str) -> tuple[Floats, NDArray[np.integer]]:
        """A column's different `values` in order, with a blank last, and each row's place there.

        Most columns have few, so work that goes cell by cell is quicker done on those.
        """
        if (found := self.memo.get((Table.distinct, name))) is None:
            if self.columns[name].is_numeric:
                places, values = pd.factorize(self.values(name), sort=True, use_na_sentinel=False)
            else:  # small integers are quicker, and without its sign BLANK comes last
                cells = self._cells(name)
                places, labels = pd.factorize(cells.view(f"u{cells.itemsize}"), sort=True)
                values = np.where(labels.view(cells.dtype) == BLANK, np.nan, labels.astype(float))
            found = values, places.astype(np.min_scalar_type(len(values)))
            self.memo[Table.distinct, name] = found
        return found

    def _cells(self, name: str) -> NDArray[Any]:
        """A read-only view, since asking pandas for it takes longer than most work on it."""
        if (cells := self.memo.get(name)) is None:
            series = self.frame[name]
            cells = series.to_numpy() if self.columns[name].is_numeric else series.array.codes
            self.memo[name] = cells
        return cells

    def take(self, rows: Ints | Mask) -> "Table":
        frame = self.frame.iloc[rows]

        def kept(cells: "Mapping[str, pd.Series[str]]") -> "dict[str, pd.Series[str]]":
            return {name: text[text.index.isin(frame.index)] for name, text in cells.items()}

        return replace(
            self,
            frame=frame,
            person=self.person[rows],
            misfits=kept(self.misfits),
            extras=kept(self.extras),
        )

    def select(self, names: Iterable[str]) -> "Table":
        """The named columns in this table's order; the same object if that is all of them."""
        wanted = set(names)
        columns = {name: column for name, column in self.columns.items() if name in wanted}
        if len(columns) == len(self.columns):
            return self
        return replace(self, columns=columns, frame=self.frame[list(columns)])

    def with_values(self, values: Mapping[str, Floats], person: Ints | None = None) -> "Table":
        """A new table of the named columns, from numbers in the form that `values` gives."""
        columns = {name: column for name, column in self.columns.items() if name in values}
        frame = pd.DataFrame({name: stored(c, values[name]) for name, c in columns.items()})
        people = np.arange(len(frame)) if person is None else person
        return Table(self.name, columns, frame, people, self.schema)

    def with_column(self, column: Column, cells: "Floats | pd.Categorical") -> "Table":
        """This table with a column replaced, or added at the end."""
        # Built anew, since pandas warns of an insertion into a frame of many separate columns.
        content = {**dict(self.frame.items()), column.name: cells}
        frame = pd.DataFrame(content, index=self.frame.index, copy=False)
        return replace(self, columns={**self.columns, column.name: column}, frame=frame)

    def with_labels(
        self, name: str, texts: Iterable[str | None], column: Column | None = None
    ) -> "Table":
        """Set a column of labels from fresh text. Give `column` if the table lacks it."""
        column = column or self.columns[name]
        known, given = text.texts(column.labels), text.folded(text.texts(texts).fill_null(""))
        rows = text.places(given, known)
        is_novel = (rows < 0) & ~text.among(given, [""])
        novel = given.filter(is_novel).dictionary_encode()
        order = np.asarray(pc.sort_indices(novel.dictionary))
        rows[is_novel] = len(known) + np.argsort(order)[novel.indices]
        labels = pa.concat_arrays([known, novel.dictionary.take(order)])
        return self.with_column(column, text.categorical(rows, labels))


def stored(column: Column, values: Floats) -> "Floats | pd.Categorical":
    """The inverse of `Table.values`."""
    if column.is_numeric:
        return np.asarray(values, dtype=np.float64)
    codes = np.nan_to_num(values, nan=BLANK).astype(np.int64)
    return pd.Categorical.from_codes(codes, pd.Index([*column.labels], dtype="str"))


def stack(tables: Sequence[Table]) -> Table:
    """The rows of several tables, one under another, with their people kept apart."""
    first = tables[0]
    frame = pd.DataFrame(
        {
            name: np.concatenate([table.values(name) for table in tables])
            if column.is_numeric
            else pd.api.types.union_categoricals([table.frame[name] for table in tables])
            for name, column in first.columns.items()
        },
        pd.RangeIndex(sum(map(len, tables))),
    )
    offsets = np.cumsum([0, *(table.person.max(initial=-1) + 1 for table in tables[:-1])])
    person = np.concatenate([t.person + offset for t, offset in zip(tables, offsets, strict=True)])
    return Table(first.name, first.columns, frame, person, first.schema)
