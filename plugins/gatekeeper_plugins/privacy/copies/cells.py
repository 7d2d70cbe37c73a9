"""Rows and columns reduced to whole numbers that mean the same in every table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Ints, Table, shared
from gatekeeper.stats.search import distinct_labels, sorted_amounts

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BLOCK = 4096
_MOST_LEVELS = 1000  # over all columns


def keys(population: Table, table: Table, name: str) -> Floats:
    """A number for each cell, equal where the cells are. A blank is infinity."""
    return _distinct_keys(population, table, name).take(table.distinct(name)[1])


def _distinct_keys(population: Table, table: Table, name: str) -> Floats:
    if population.columns[name].is_numeric:
        return number_keys(table.distinct(name)[0])
    labels = distinct_labels(population, table, name)
    return np.where(labels == 0, np.inf, labels)


def number_keys(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.inf, values + 0.0)  # -0.0 becomes 0.0


def counted(population: Table, table: Table, name: str) -> tuple[Floats, Ints]:
    """The different keys in order, and how many rows have each."""
    values, place = np.unique(_distinct_keys(population, table, name), return_inverse=True)
    return values, np.bincount(place, np.bincount(table.distinct(name)[1])).astype(np.int64)


def holders(population: Table, table: Table, name: str) -> tuple[Floats, Ints]:
    """The same, and how many people have each."""
    if table.people == len(table):
        return counted(population, table, name)
    held = pd.DataFrame({"value": keys(population, table, name), "person": table.person})
    return np.unique(held.drop_duplicates()["value"].to_numpy(), return_counts=True)


def commonest(population: Table, table: Table, name: str, most: int) -> tuple[Floats, Floats]:
    """Up to `most` keys, and their shares."""
    values, counts = counted(population, table, name)
    order = np.argsort(-counts, kind="stable")[:most]
    return values[order], counts[order] / len(table)


def row_places(values: Floats, population: Table, table: Table, name: str) -> Ints:
    """Where each row's key is among these, or -1."""
    found = places(values, _distinct_keys(population, table, name))
    return found.astype(np.min_scalar_type(-len(values) - 2)).take(table.distinct(name)[1])


def places(values: Floats, cells: Floats) -> Ints:
    """Where each cell is among a few values, or -1."""
    order = np.append(np.argsort(values), -1)
    nearest = order[values[order[:-1]].searchsorted(cells)]
    return np.where(np.append(values, np.nan)[nearest] == cells, nearest, -1)


def fingerprints(population: Table, table: Table) -> Ints:
    """A 64-bit hash of each row."""
    prints = np.zeros(len(table), np.uint64)
    for name in population.features:
        prints = pd.util.hash_array(prints * _MIXER + keys(population, table, name).view(np.uint64))
    return prints.view(np.int64)


@dataclass(frozen=True, repr=False)
class Ruler:
    """Cuts keys into levels: bins of amounts, then the commonest labels, then all other labels."""

    edges: Floats | None  # None for a column of labels
    labels: Floats

    def levels(self, cells: Floats) -> Ints:
        place = places(self.labels, cells)
        if self.edges is None:
            return np.where(place < 0, len(self.labels), place)
        return np.where(place < 0, self.edges.searchsorted(cells), len(self.edges) + 1 + place)


@shared
def ruler(population: Table, name: str, bins: int | None = None) -> Ruler:
    column, most = population.columns[name], bins or most_levels(population)
    if not column.is_numeric:
        return Ruler(None, commonest(population, population, name, 2 * most)[0])
    return Ruler(_edges(sorted_amounts(population, name), most), np.array([*column.codes, np.inf]))


def levels(population: Table, table: Table, name: str, bins: int | None = None) -> Ints:
    found = ruler(population, name, bins).levels(_distinct_keys(population, table, name))
    return found.take(table.distinct(name)[1])


def _edges(amounts: Floats, most: int) -> Floats:
    """Cuts between values. A value that fills a bin has that bin to itself."""
    values, counts = np.unique(amounts, return_counts=True)
    cuts = values[:-1] / 2 + values[1:] / 2
    if len(values) <= most:
        return cuts
    bins = (np.cumsum(counts) - counts / 2) * most // len(amounts)
    return np.asarray(cuts[np.diff(bins) > 0])


def most_levels(table: Table) -> int:
    """As many bins as the rows can fill and the width allows."""
    return max(2, int(min(len(table) ** (1 / 3), _MOST_LEVELS / len(table.columns), 24)))


def spread_out(rows: int) -> slice:
    """Rows enough to learn which columns go together. Every row is still searched and tested."""
    return slice(None, None, -(-rows // _BLOCK))


def marks(columns: Sequence[Ints], sizes: Sequence[int]) -> NDArray[np.float32]:
    """Rows by levels, column after column: 1 where the row has the level, which -1 is not."""
    marked = np.zeros((len(columns[0]), sum(sizes)), np.float32)
    for column, start in zip(columns, starts(sizes), strict=True):
        marked[np.arange(len(column)), start + column.clip(0)] = column >= 0
    return marked


def pair_counts(columns: Sequence[Ints], sizes: Sequence[int]) -> Floats:
    """Every two-way table at once: the rows that have each pair of levels."""
    counts = np.zeros((sum(sizes), sum(sizes)))
    for start in range(0, len(columns[0]), _BLOCK):
        marked = marks([column[start : start + _BLOCK] for column in columns], sizes)
        counts += marked.T @ marked
    return counts


def starts(sizes: Sequence[int]) -> Ints:
    return np.cumsum([0, *sizes[:-1]])
