"""Rows and columns reduced to whole numbers that mean the same in every table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Ints, Table
from gatekeeper.stats.search import AMOUNT, label_numbers

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BLOCK = 4096
_MOST_LEVELS = 1000  # over all columns


def keys(population: Table, table: Table, name: str) -> Floats:
    """A number for each cell, equal where the cells are. A blank is infinity."""
    if population.columns[name].is_numeric:
        return np.nan_to_num(table.values(name), nan=np.inf) + 0.0  # -0.0 becomes 0.0
    labels = label_numbers(population, table, name)
    return np.where(labels == 0, np.inf, labels)


def fingerprints(population: Table, table: Table) -> Ints:
    """A 64-bit hash of each row."""
    prints = np.zeros(len(table), np.uint64)
    for name in population.features:
        prints = pd.util.hash_array(prints * _MIXER + keys(population, table, name).view(np.uint64))
    return prints.view(np.int64)


def levels(population: Table, table: Table, name: str, most: int) -> Ints:
    """Amounts in up to `most` bins of like size, then the commonest labels, then all others."""
    known, label = (label_numbers(population, t, name) for t in (population, table))
    counts = np.bincount(known[known != AMOUNT], minlength=1)
    common = np.argsort(-counts, kind="stable")[: min(2 * most, np.count_nonzero(counts))]
    places = pd.Index(common).get_indexer(pd.Index(label))
    places[places < 0] = len(common)
    if not (known == AMOUNT).any():
        return places
    edges = _edges(population.values(name)[known == AMOUNT], most)
    bins = edges.searchsorted(table.values(name))
    return np.where(label == AMOUNT, bins, len(edges) + 1 + places)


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
    return int(np.clip(min(len(table) ** (1 / 3), _MOST_LEVELS / len(table.features)), 2, 24))


def spread_out(rows: int) -> slice:
    """Rows enough to learn which columns go together. Every row is still searched and tested."""
    return slice(None, None, -(-rows // _BLOCK))


def marks(columns: Sequence[Ints], sizes: Sequence[int]) -> NDArray[np.float32]:
    """Rows by levels, column after column: 1 where the row has the level. A level of -1 has none."""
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
