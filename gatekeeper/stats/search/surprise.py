"""Similarity as surprise: the sum over columns of -log(the share of people who are as close)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.data.table import Floats, Ints, Table
from gatekeeper.stats.search.points import Combine, Points

AMOUNT = -1
_UNSEEN_LABELS = 2**23  # single precision tells twice as many numbers apart


@dataclass(frozen=True, repr=False)
class Intervals:
    """One column's cells, as counts of a population's rows. Fractions are allowed.

    An amount has `low` rows below it and `high` at or below it, and AMOUNT for its `label`.
    A label, blank or code has a number from 0 in `label`, and `high - low` rows share it.
    """

    low: Floats
    high: Floats
    label: Ints


def label_numbers(population: Table, table: Table, name: str) -> Ints:
    """A number for each label, blank or code that means the same in every table; else AMOUNT."""
    if population.columns[name].is_numeric:
        values = table.values(name)
        numbers = np.where(np.isnan(values), 0, AMOUNT)
        for number, code in enumerate(population.columns[name].codes, start=1):
            numbers[values == code] = number
        return numbers
    known, own = population.frame[name].cat.categories, table.frame[name].cat.categories
    places = known.get_indexer(own)
    unseen = places < 0
    hashes = pd.util.hash_array(own[unseen].to_numpy(dtype=object))
    places[unseen] = len(known) + hashes % _UNSEEN_LABELS
    return np.append(places + 1, 0)[table.labels(name)]


def intervals(population: Table, table: Table, name: str) -> Intervals:
    known = label_numbers(population, population, name)
    label = label_numbers(population, table, name)
    counts = np.append(np.bincount(known[known != AMOUNT]), 0).astype(float)
    low, high = np.zeros(len(table)), counts[np.minimum(label, len(counts) - 1)]
    if (amount := label == AMOUNT).any():
        ranked = np.sort(population.values(name)[known == AMOUNT])
        places, values = pd.factorize(table.values(name)[amount], sort=True)
        low[amount] = np.searchsorted(ranked, values, "left")[places]
        high[amount] = np.searchsorted(ranked, values, "right")[places]
    return Intervals(low, high, label)


def from_intervals(
    columns: Mapping[str, Intervals], total: int, person: Ints, *, counted: bool
) -> Points:
    """`total` is the population's size, and `counted` says that these rows are part of it.

    A query that is not counted adds its own cell, so that all queries are treated alike.
    """
    return _points(tuple(columns), columns.values(), total, person, own=0 if counted else 1)


def _points(
    names: tuple[str, ...], columns: Iterable[Intervals], total: int, person: Ints, own: int
) -> Points:
    low, high, floor = np.empty((3, len(person), len(names)), np.float32)
    # Labels lie further apart than any two amounts, at numbers that single precision holds exactly.
    spacing = -float(2 ** (total + 1).bit_length())
    for place, cells in enumerate(columns):
        amount, far, width = (
            cells.label == AMOUNT,
            (cells.label + 1) * spacing,
            cells.high - cells.low,
        )
        low[:, place] = np.where(amount, np.maximum(cells.low, 0), far)
        high[:, place] = np.where(amount, cells.high, far)
        floor[:, place] = np.maximum(width + own, 1) - np.where(amount, width, 0)
    cap = np.full(len(names), max(total + own, 1), np.float32)
    return Points(
        names, low, high, np.minimum(floor, cap, out=floor), cap, person, Combine.SURPRISE
    )


def by_surprise(
    population: Table,
    table: Table,
    columns: Sequence[str] | None = None,
    *,
    counted: bool | None = None,
) -> Points:
    """`table` in `population`'s shares. Say `counted=True` where it is a part of the population."""
    names = tuple(population.features if columns is None else columns)
    cells = (intervals(population, table, name) for name in names)
    counted = table is population if counted is None else counted
    return _points(names, cells, len(population), table.person, own=0 if counted else 1)
