"""The targets' and the release's cells as small whole numbers, for counting."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatekeeper.data.table import stack
from gatekeeper.plugin import Ints, Table, shared
from gatekeeper.stats.search import AMOUNT, label_numbers

Ranks = NDArray[np.int32]
Levels = NDArray[np.uint8]
Singles = NDArray[np.float32]

BINS = 10
MOST_LEVELS = 16
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False, repr=False)
class Cells:
    """Columns by rows, with the targets first and then the release."""

    names: tuple[str, ...]
    ranks: Ranks  # equal where the values are. Amounts come in order, then blanks and labels
    amounts: Ranks  # how many of each column's ranks are amounts
    targets: int

    def key(self, names: tuple[str, ...]) -> Ints:
        """A hash of each row's values in those columns."""
        key = np.zeros(self.ranks.shape[1], np.uint64)
        for name in names:
            key = (key + self.ranks[self.names.index(name)].view(np.uint32)) * _ODD
        return key.view(np.int64)


@shared
def cells_of(targets: Table, release: Table) -> Cells:
    ranks, amounts = ranked(stack([targets, release.select(targets.columns)]))
    return Cells(tuple(targets.columns), ranks, amounts, len(targets))


def ranked(table: Table) -> tuple[Ranks, Ranks]:
    """Each column's ranks, and its number of amounts. Labels and blanks rank after those."""
    ranks = np.empty((len(table.columns), len(table)), np.int32)
    amounts = np.zeros(len(table.columns), np.int32)
    for column, name in enumerate(table.columns):
        ranks[column] = label = label_numbers(table, table, name)
        if (is_amount := label == AMOUNT).any():
            places, values = pd.factorize(table.values(name)[is_amount], sort=True)
            ranks[column] += len(values)
            ranks[column, is_amount], amounts[column] = places, len(values)
    return ranks, amounts


@shared
def levels_of(targets: Table, release: Table) -> Levels:
    """Amounts in the targets' deciles, and their commonest labels. All others share a level."""
    cells = cells_of(targets, release)
    levels = np.empty(cells.ranks.shape, np.uint8)
    for column, (ranks, amounts) in enumerate(zip(cells.ranks, cells.amounts, strict=True)):
        people = np.bincount(ranks[: cells.targets], minlength=ranks.max() + 1)
        levels[column] = _levels(people[:amounts], people[amounts:])[ranks]
    return levels


def _levels(of_amounts: Ints, of_labels: Ints) -> Ints:
    """For each rank, from how many targets have it."""
    if np.count_nonzero(of_amounts) > MOST_LEVELS - 2:
        bins = BINS * (2 * of_amounts.cumsum() - of_amounts) // (2 * of_amounts.sum() + 1)
    else:
        bins = np.maximum((of_amounts > 0).cumsum() - 1, 0)
    bins = np.unique(bins, return_inverse=True)[1]
    commonness = np.argsort(np.argsort(-of_labels, kind="stable"))
    return np.append(bins, np.minimum(bins.max(initial=-1) + 1 + commonness, MOST_LEVELS - 1))
