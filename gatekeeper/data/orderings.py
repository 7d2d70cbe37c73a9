"""The orderings in time that the real data keeps: a stay ends after it starts, and no visit
follows a death."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.links import NO_ROW, ancestry
from gatekeeper.data.names import names_a_time, words
from gatekeeper.data.schema import ColumnType
from gatekeeper.data.shared import shared
from gatekeeper.data.table import Floats, Ints, Mask, Table

FEWEST_PEOPLE = 10
TYPOS = 0.02  # the share of real rows that may break an ordering
TYPOS_IN_A_LIFE = 0.1  # a death is often certified, and a result filed, some days later
LEAST_OVERLAP = 0.05  # of numbers paired at random must break an ordering, for it to mean anything
MOST_COLUMNS = 60
_SAMPLE = 2000

_TIME = (
    r"\w*(?:time|days?|weeks?|months?|years?)|(?!body)\w\w(?:st|en|sit)?dy|age|fu|follow(?:up)?|surv\w*|t?start|t?stop|end"
    r"|begin|onset|entry|exit|arriv\w+|depart\w*|admi\w+|disch\w+"
)
_BIRTH, _DEATH = r"birth\w*|brth\w*|born|dob", r"death\w*|dth\w*|died|dod|deceased"


@dataclass(frozen=True)
class Ordering:
    """`earlier <= later`. Another table's column is `table.column`, as in `with_times`."""

    earlier: str
    later: str
    spread: float  # the span's mean distance from its median, in the real data
    is_close: bool  # whether the span varies less than either column does

    @property
    def columns(self) -> tuple[str, str]:
        return self.earlier, self.later

    def span(self, table: Table) -> Floats:
        return table.amounts(self.later) - table.amounts(self.earlier)

    def is_broken(self, table: Table) -> Mask:
        is_date = table.columns[self.later].type is ColumnType.DATE
        return _follows(table.amounts(self.earlier), table.amounts(self.later), is_date)


def _follows(earlier: Floats, later: Floats, is_date: bool) -> Mask:
    """A date without a time of day lasts until midnight."""
    return np.where(is_date & (later == np.floor(later)), earlier >= later + 1, earlier > later)


@shared
def row_orderings(real: Table) -> tuple[Ordering, ...]:
    """Those between two columns of one row."""
    return tuple(_orderings(real, combinations(time_columns(real), 2)))


@shared
def orderings(real: Dataset, name: str) -> tuple[Ordering, ...]:
    """Those within a row of the table, and between it and the tables in `related`."""
    own, joined = real.tables[name], with_times(real, real, name)
    others = [column for column in joined.columns if column not in own.columns]
    return (*row_orderings(own), *_orderings(joined, product(time_columns(own), others)))


def time_columns(table: Table) -> list[str]:
    names = [n for n in table.numeric if n == table.schema.order or _is_time(table, n)]
    return sorted(names, key=lambda n: table.columns[n].type is not ColumnType.DATE)[:MOST_COLUMNS]


def _is_time(table: Table, name: str) -> bool:
    return table.columns[name].type is ColumnType.DATE or names_a_time(name) or _says(_TIME, name)


def _says(pattern: str, name: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(name))


@shared
def related(real: Dataset, name: str) -> tuple[str, ...]:
    """A table's ancestors, and the tables with at most one row for a person, such as deaths."""
    single = [
        other
        for other, table in real.tables.items()
        if table.people == len(table) and len(ancestry(real.tables, other)) < 2
    ]
    single = single if real.root.name in single else []
    before = single[: single.index(name)] if name in single else single
    return tuple(dict.fromkeys([*ancestry(real.tables, name), *before]))


def related_rows(dataset: Dataset, name: str, other: str) -> Ints:
    """For each row, its ancestor's or else its person's row in the other table, or NO_ROW."""
    table, person = dataset.tables[name], dataset.tables[other].person
    if other in ancestry(dataset.tables, name) and dataset.tables[other].people < len(person):
        return dataset.ancestor_rows(name, other)
    row = np.full(max(person.max(initial=0), table.person.max(initial=0)) + 1, NO_ROW)
    row[person[::-1]] = np.arange(len(person))[::-1]
    return row[table.person]


def with_times(real: Dataset, dataset: Dataset, name: str) -> Table:
    """The table's own times, and those of the tables in `related` as `table.column`."""
    own = real.tables[name]
    table = dataset.tables[name].select(time_columns(own))
    for other in filter(dataset.tables.__contains__, related(real, name) if table.columns else ()):
        source, rows = dataset.tables[other], related_rows(dataset, name, other)
        for column in _offered(real.tables[other], own):
            if column in source.columns:
                renamed = replace(source.columns[column], name=f"{other}.{column}")
                table = table.with_column(renamed, np.append(source.values(column), np.nan)[rows])
    return table


def _offered(other: Table, table: Table) -> list[str]:
    """Its times that can be held against the table's: dates against dates, numbers against
    numbers."""
    kinds = {table.columns[name].type is ColumnType.DATE for name in time_columns(table)}
    return [n for n in time_columns(other) if (other.columns[n].type is ColumnType.DATE) in kinds]


def _orderings(table: Table, pairs: Iterable[tuple[str, str]]) -> Iterator[Ordering]:
    for one, other in pairs:
        are_dates = [table.columns[name].type is ColumnType.DATE for name in (one, other)]
        if are_dates[0] != are_dates[1]:
            continue
        a, b = table.amounts(one), table.amounts(other)
        rows = np.flatnonzero(~np.isnan(a + b))
        some = rows[:: 1 + len(rows) // _SAMPLE]
        people = len(np.unique(table.person[some]))
        for earlier, later, start, end in ((one, other, a, b), (other, one, b, a)):
            in_a_life = are_dates[0] and (_says(_BIRTH, earlier) or _says(_DEATH, later))
            allowed = TYPOS_IN_A_LIFE if in_a_life else TYPOS
            if people < (1 if in_a_life else FEWEST_PEOPLE):
                continue
            if not are_dates[0]:
                allowed = _allowed_among_numbers(start[some], end[some], people)
            if _follows(start[some], end[some], are_dates[0]).mean() > 3 * allowed:
                continue
            if _follows(start, end, are_dates[0]).sum() <= allowed * len(rows):
                spread, *own = map(_spread, (end[some] - start[some], start[some], end[some]))
                yield Ordering(earlier, later, spread, spread < min(own))


def _allowed_among_numbers(start: Floats, end: Floats, people: int) -> float:
    """Numbers in different units are in order by accident, however the rows are paired."""
    by_chance = float(np.searchsorted(np.sort(end), start).mean() / len(end))
    is_telling = by_chance >= LEAST_OVERLAP and by_chance * people >= FEWEST_PEOPLE
    return min(TYPOS, by_chance / 10) if is_telling else -1.0


def _spread(values: Floats) -> float:
    return float(np.abs(values - np.median(values)).mean())
