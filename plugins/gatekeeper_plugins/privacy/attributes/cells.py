"""The real tables' and the release's cells as small whole numbers, for counting."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Ints, Table
from gatekeeper.stats.search import AMOUNT, label_numbers

Ranks = NDArray[np.int32]
Levels = NDArray[np.uint8]
Singles = NDArray[np.float32]

BINS = 10
MOST_LEVELS = 16
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False, repr=False)
class RankedCells:
    """Columns by rows, with the real rows first and then the release's."""

    names: tuple[str, ...]
    ranks: Ranks  # equal where the values are. Amounts come in order, then blanks and labels
    amounts: Sequence[Floats]  # of each column, by rank
    real_rows: int

    @classmethod
    def of(cls, real: Table, release: Table) -> "RankedCells":
        ranks, amounts = np.empty((len(real.columns), len(real) + len(release)), np.int32), []
        for own, name in zip(ranks, real.columns, strict=True):
            own[:] = label = np.concatenate([label_numbers(real, t, name) for t in (real, release)])
            if real.columns[name].is_numeric:
                values, is_amount = (
                    np.append(real.values(name), release.values(name)),
                    label == AMOUNT,
                )
                places, distinct = pd.factorize(values[is_amount], sort=True)
                own += len(distinct)
                own[is_amount] = places
            else:  # a label that only the release has is numbered by a hash
                own[:], distinct = pd.factorize(label)[0], np.empty(0)
            amounts.append(distinct)
        return cls(tuple(real.columns), ranks, amounts, len(real))

    def of_real_rows(self, rows: Ints) -> "RankedCells":
        """Only those real rows, and all of the release's."""
        if len(rows) == self.real_rows:
            return self
        ranks = np.hstack([self.ranks[:, rows], self.ranks[:, self.real_rows :]])
        return replace(self, ranks=np.ascontiguousarray(ranks), real_rows=len(rows))

    def key(self, names: Iterable[str]) -> Ints:
        """A hash of each row's values in those columns."""
        key = np.zeros(self.ranks.shape[1], np.uint64)
        for name in names:
            key = (key + self.ranks[self.names.index(name)].view(np.uint32)) * _ODD
        return key.view(np.int64)

    @cached_property
    def levels(self) -> Levels:
        """Amounts in the real rows' deciles, and their commonest labels. All others share one."""
        levels = np.empty(self.ranks.shape, np.uint8)
        for own, ranks, amounts in zip(levels, self.ranks, self.amounts, strict=True):
            rows = np.bincount(ranks[: self.real_rows], minlength=ranks.max() + 1)
            own[:] = _levels(rows[: len(amounts)], rows[len(amounts) :])[ranks]
        return levels


def _levels(of_amounts: Ints, of_labels: Ints) -> Ints:
    """For each rank, from how many real rows have it."""
    if np.count_nonzero(of_amounts) > MOST_LEVELS - 2:
        bins = BINS * (2 * of_amounts.cumsum() - of_amounts) // (2 * of_amounts.sum() + 1)
    else:
        bins = np.maximum((of_amounts > 0).cumsum() - 1, 0)
    bins = np.unique(bins, return_inverse=True)[1]
    commonness = np.argsort(np.argsort(-of_labels, kind="stable"))
    return np.append(bins, np.minimum(bins.max(initial=-1) + 1 + commonness, MOST_LEVELS - 1))
