"""Each person's rows in the order in which they happened."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gatekeeper.plugin import (
    ColumnType,
    Dataset,
    Floats,
    Ints,
    Lack,
    Mask,
    Study,
    Table,
    UnmeasurableError,
    shared,
)
from gatekeeper_plugins.longitudinal.shapes import Shape, shapes, times


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """One table's rows by person, then time. Ties go by content, never by place in the file."""

    shape: Shape
    rows: Table
    time: Floats  # NaN where there is none
    position: Ints  # of each row in its table

    @classmethod
    def of(cls, shape: Shape, table: Table, time: Floats) -> "History":
        ties = [shape.kind] if shape.kind else []
        ties += sorted(shape.columns, key=lambda name: table.columns[name].is_numeric)
        order = np.lexsort([*map(table.values, ties[::-1]), time, table.person])
        return cls(shape, table.take(order), time[order], order)

    @property
    def person(self) -> Ints:
        return self.rows.person

    @property
    def is_timed(self) -> bool:
        return not np.isnan(self.time).all()

    @cached_property
    def kind(self) -> Ints:
        """From 0. A table that is not in long form has one kind."""
        name = self.shape.kind
        return self.rows.labels(name) + 1 if name else np.zeros(len(self.rows), np.int64)

    @cached_property
    def opens_event(self) -> Mask:
        """The first of a person's rows at each time. Simultaneous rows are one event."""
        return opens(self.person, self.time) & ~np.isnan(self.time)

    @cached_property
    def gaps(self) -> tuple[Floats, Ints]:
        """The time between successive events, and the row that ends each."""
        events = np.flatnonzero(self.opens_event)
        follows = np.diff(self.person[events]) == 0
        return np.diff(self.time[events])[follows], events[1:][follows]

    @cached_property
    def previous(self) -> Ints:
        """For each row, the same person's last one of that kind, or -1."""
        order = np.lexsort([self.kind, self.person])
        is_first = opens(self.person[order], self.kind[order])
        previous = np.empty(len(order), np.int64)
        previous[order] = np.where(is_first, -1, np.roll(order, 1))
        return previous

    def values(self, name: str) -> Floats:
        """As `Table.amounts` gives them, but a further date counts from its row's own."""
        if not self.is_further_date(name):
            return self.rows.amounts(name)
        is_day = self.rows.columns[name].decimals == 0
        return self.rows.amounts(name) - (np.floor(self.time) if is_day else self.time)

    def is_further_date(self, name: str) -> bool:
        columns, order = self.rows.columns, self.rows.schema.order or ""
        return order in columns and columns[name].type is columns[order].type is ColumnType.DATE


def opens(*keys: Ints | Floats) -> Mask:
    """In sorted rows, whether each differs in any key from the one before."""
    return np.logical_or.reduce([np.diff(key, prepend=np.nan) != 0 for key in keys])  # type: ignore[no-any-return]


def places(opening: Mask) -> Ints:
    """How far each row is into its run, from 0."""
    row = np.arange(len(opening))
    return row - np.maximum.accumulate(np.where(opening, row, 0))


@shared
def history(dataset: Dataset, shape: Shape) -> History:
    table = dataset.tables[shape.table]
    return History.of(shape, table, times(dataset, table))


def required_shapes(study: Study) -> tuple[Shape, ...]:
    if found := shapes(study.real):
        return found
    raise UnmeasurableError(Lack.SUBJECT, "Each person has one row, so there are no histories.")
