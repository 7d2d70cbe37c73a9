"""How rare each real row is, by a tree of pairwise dependences (Chow and Liu 1968)."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Ints, Mask, Table
from gatekeeper_plugins.privacy.constants import UNCOMMON_AMOUNT
from gatekeeper_plugins.privacy.copies.cells import levels, pair_counts, spread_out, starts

Links = Sequence[tuple[int, int]]


def dependences(table: Table) -> Links:
    """Each column with its parent."""
    rows = spread_out(len(table))
    return [*_tree([levels(table, table, name)[rows].copy() for name in table.features])]


def surprisals(
    table: Table, links: Links, repeats: Ints, pairs: tuple[Ints, Ints] | None = None
) -> NDArray[np.float32]:
    """Rows by columns: minus the log of each cell's chance, given its parent's level.

    A row's `repeats`, itself among them, are left out of its own estimate. Given `pairs` of rows,
    it is of each first one, with the second left out too.
    """
    names, rows = table.features, pairs[0] if pairs else slice(None)
    coarse, repeats = [levels(table, table, name) for name in names], repeats[rows]

    def others(cell: NDArray[np.integer]) -> Ints:
        counts = np.bincount(cell)[cell[rows]] - repeats
        return np.asarray(counts - (cell[pairs[1]] == cell[rows]) if pairs else counts)

    nats, carried = np.empty((len(names), len(repeats)), np.float32), _carried_over(table)
    for column, parent in links:
        level, size = coarse[column], int(coarse[column].max()) + 1
        in_level = others(level) + 1
        share = in_level / (len(table) - repeats + 1)
        if parent != column:
            given = coarse[parent]
            share = (others(given * size + level) + size * share) / (others(given) + size)
        value = table.distinct(names[column])[1]
        alike = others(value)
        share = share * np.where(alike, alike + 1, _unseen(value)) / in_level
        if (is_carried := carried.get(names[column])) is not None:
            share = np.maximum(share, is_carried[rows] * is_carried.mean())
        nats[column] = -np.log(share)
    return nats.T


def _unseen(value: NDArray[np.integer]) -> float:
    """How many rows should hold a value that no other row does (Good 1953), and at most one."""
    once, twice = np.bincount(np.bincount(value), minlength=3)[1:3]
    return min(1.0, float(2 * (twice + 2) / max(once, 1)))


def _carried_over(table: Table) -> dict[str, Mask]:
    """Uncommon amounts that repeat an earlier column's, as a bill does from month to month."""
    amounts = np.full((len(table), len(table.numeric)), np.nan, np.float32)
    for column, name in enumerate(table.numeric):
        value = table.distinct(name)[1]
        uncommon = np.bincount(value)[value] < UNCOMMON_AMOUNT * len(table)
        amounts[uncommon, column] = table.values(name)[uncommon].clip(-1e38, 1e38)
    order = np.argsort(amounts, axis=1, kind="stable")
    again = np.diff(np.take_along_axis(amounts, order, axis=1), axis=1) == 0
    carried = np.zeros(amounts.shape, bool)
    np.put_along_axis(carried, order[:, 1:], again, axis=1)
    return dict(zip(table.numeric, carried.T, strict=True))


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
