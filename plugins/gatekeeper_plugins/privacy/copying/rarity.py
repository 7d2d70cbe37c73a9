"""How rare each real row is, by a tree of pairwise dependences (Chow and Liu 1968)."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from gatekeeper.plugin import Floats, Ints, Table
from gatekeeper_plugins.privacy.copying.cells import (
    keys,
    levels,
    most_levels,
    pair_counts,
    spread_out,
    starts,
)


def rarities(table: Table, repeats: Ints) -> Floats:
    """Minus the log of how many rows like each one a table of this size should hold.

    A row's `repeats`, itself among them, are left out of its own estimate.
    """
    names, rows = table.features, len(table)
    coarse = [levels(table, table, name, most_levels(table)) for name in names]

    def others(cell: Ints) -> Ints:
        return np.asarray(np.bincount(cell)[cell] - repeats)

    rarity = np.full(rows, -np.log(rows))
    for column, parent in _tree([level[spread_out(rows)] for level in coarse]):
        level, size = coarse[column], int(coarse[column].max()) + 1
        in_level = others(level) + 1
        share = in_level / (rows - repeats + 1)
        if parent != column:
            given = coarse[parent]
            share = (others(given * size + level) + size * share) / (others(given) + size)
        value = pd.factorize(keys(table, table, names[column]))[0]
        rarity -= np.log(share * (others(value) + 1) / in_level)
    return rarity


def _tree(columns: Sequence[Ints]) -> Iterator[tuple[int, int]]:
    """Each column with its parent, by Prim's algorithm. The first is its own parent."""
    information = _mutual_information(columns)
    parent, outside = np.zeros(len(columns), int), np.ones(len(columns), bool)
    for _ in columns:
        link = information[np.arange(len(columns)), parent]
        column = 0 if outside[0] else int(np.where(outside, link, -np.inf).argmax())
        yield column, int(parent[column])
        outside[column] = False
        parent[information[column] > link] = column


def _mutual_information(columns: Sequence[Ints]) -> Floats:
    """In nats over all rows, less what chance gives for that many levels."""
    sizes = [int(column.max()) + 1 for column in columns]
    counts, first = pair_counts(columns, sizes), starts(sizes)
    totals = counts.diagonal().clip(1)
    rows = len(columns[0])
    terms = counts * np.log(counts.clip(1) * rows / np.outer(totals, totals))
    information = np.add.reduceat(np.add.reduceat(terms, first), first, axis=1)
    freedom = np.array(sizes) - 1
    return np.asarray(information - np.outer(freedom, freedom) / 2)
