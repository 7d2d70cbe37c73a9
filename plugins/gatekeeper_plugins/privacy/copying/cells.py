"""Rows and columns reduced to whole numbers that mean the same in every table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gatekeeper.plugin import Floats, Ints, Table
from gatekeeper.stats.search import AMOUNT
from gatekeeper.stats.search.surprise import label_numbers

_MIXER = np.uint64(0x9E3779B97F4A7C15)
# Which columns go together is learnt from this many rows. Every row is still searched and tested.
_ROWS_TO_LEARN_FROM = 10_000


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


def pair_counts(columns: Sequence[Ints], sizes: Sequence[int]) -> Floats:
    """Every two-way table at once: the rows that have each pair of levels, column after column."""
    step = -(-len(columns[0]) // _ROWS_TO_LEARN_FROM)
    places = np.column_stack([column[::step] for column in columns]) + starts(sizes)
    marks = np.zeros((len(places), sum(sizes)), np.float32)
    np.put_along_axis(marks, places, 1, axis=1)
    return np.asarray(marks.T @ marks, float)


def starts(sizes: Sequence[int]) -> Ints:
    return np.cumsum([0, *sizes[:-1]])
