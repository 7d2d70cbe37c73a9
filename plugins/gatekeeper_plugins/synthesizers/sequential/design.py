"""The terms through which a predictor enters a regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats, Ints, Table, shared
from gatekeeper_plugins.synthesizers.bins import BINS, BLANK_BIN, Bytes, binning
from gatekeeper_plugins.synthesizers.facets import linear_scores

_LABELS = 24
_POINT_MASS = 0.25  # of the amounts


@dataclass(frozen=True)
class DesignMatrix:
    """Each term looks up a number for the bin of one predictor."""

    lines: Ints
    tables: Floats

    @classmethod
    def of(cls, real: Table, predictors: Sequence[str]) -> "DesignMatrix":
        tables = [_tables(real, name) for name in predictors]
        lines = np.arange(len(tables)).repeat([*map(len, tables)])
        return cls(lines, np.concatenate([np.empty((0, BINS)), *tables]))

    def only(self, terms: Sequence[int] | Ints) -> "DesignMatrix":
        return DesignMatrix(self.lines[terms], self.tables[terms])

    def matrix(self, bins: Bytes) -> Floats:
        """A line for each term."""
        matrix = np.empty((len(self.lines), bins.shape[1]))
        for line, table, cells in zip(self.lines, self.tables, matrix, strict=True):
            table.take(bins[line], out=cells, mode="wrap")
        return matrix

    def total(self, bins: Bytes, weights: Floats) -> Floats:
        """`weights @ matrix(bins)`, without the matrix."""
        total = np.zeros(bins.shape[1])
        for line in np.unique(self.lines):
            own = self.lines == line
            total += (weights[own] @ self.tables[own]).take(bins[line])
        return total


@shared
def _tables(real: Table, column: str) -> Floats:
    """Indicators of common labels; or an amount's score, and indicators of what is no amount."""
    bins, kind = binning(real, column)[1], real.columns[column]
    counts = np.bincount(bins, minlength=BINS)
    if kind.is_categorical:
        common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _LABELS)]
        return _indicators(common[1:] if len(common) <= 2 else common)
    amounts = real.amounts(column)
    known = ~np.isnan(amounts)
    held = np.bincount(bins[known], minlength=BINS)
    marked, used = np.flatnonzero(counts > held), np.flatnonzero(held)
    if len(used) < 2:
        return _indicators(marked)
    if len(used) > 2 and held.max() > _POINT_MASS * held.sum():
        marked = np.append(marked, held.argmax())
    means = np.bincount(bins[known], amounts[known] / held[bins[known]])[used]
    table = np.zeros(BINS)
    table[used] = linear_scores(means, held[used])
    # In units of the largest step, so that a column of 0 and 1 is an indicator.
    table /= np.diff(table[used]).max()
    table[BLANK_BIN] = 0
    return np.vstack([table, _indicators(marked)])


def _indicators(bins: Ints) -> Floats:
    return np.equal.outer(bins, np.arange(BINS)).astype(float)
