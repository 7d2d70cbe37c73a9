"""The terms through which a predictor enters a regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask, Table, shared
from gatekeeper_plugins.synthesizers.bins import BINS, BLANK_BIN, Bytes, binning
from gatekeeper_plugins.synthesizers.facets import linear_scores

_LABELS = 24
_POINT_MASS = 0.25  # of the amounts


@dataclass(frozen=True)
class DesignMatrix:
    """Each term looks up a number for the bin of one predictor."""

    lines: Ints
    tables: Floats
    is_main: Mask  # the others only adjust: for blanks, codes, a point mass or a curve

    @classmethod
    def of(cls, real: Table, predictors: Sequence[str]) -> "DesignMatrix":
        parts = [_tables(real, name) for name in predictors]
        lines = np.arange(len(parts)).repeat([len(main) + len(more) for main, more in parts])
        tables = np.concatenate([np.empty((0, BINS)), *chain.from_iterable(parts)])
        is_main = [k < len(main) for main, more in parts for k in range(len(main) + len(more))]
        return cls(lines, tables, np.array(is_main, dtype=bool))

    def only(self, terms: Sequence[int] | Ints) -> "DesignMatrix":
        return DesignMatrix(self.lines[terms], self.tables[terms], self.is_main[terms])

    def matrix(self, bins: Bytes) -> Floats:
        """A line for each term."""
        matrix = np.empty((len(self.lines), bins.shape[1]))
        for line, table, cells in zip(self.lines, self.tables, matrix, strict=True):
            table.take(bins[line], out=cells, mode="wrap")
        return matrix

    def total(self, bins: Bytes, weights: Floats, rows: Ints | None = None) -> Floats:
        """`weights @ matrix(bins)`, without the matrix. `rows` are in order."""
        is_all = rows is None or len(rows) == bins.shape[1]
        total = np.zeros(bins.shape[1] if rows is None else len(rows))
        for line in np.unique(self.lines):
            own = self.lines == line
            total += (weights[own] @ self.tables[own]).take(
                bins[line] if is_all else bins[line][rows]
            )
        return total


@shared
def _tables(real: Table, column: str) -> tuple[Floats, Floats]:
    """The main terms, which are indicators of common labels or an amount's score, and the rest."""
    from gatekeeper_plugins.synthesizers.bin_loops import bin_means

    bins, kind = binning(real, column)[1], real.columns[column]
    counts = np.bincount(bins, minlength=BINS)
    if kind.is_categorical:
        common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _LABELS)]
        common = common[1:] if len(common) <= 2 else common
        return _indicators(common[common != BLANK_BIN]), _indicators(common[common == BLANK_BIN])
    held, means = bin_means(bins, np.array(real.amounts(column)))
    marked, used = np.flatnonzero(counts > held), np.flatnonzero(held)
    codes, blank = marked[marked != BLANK_BIN], marked[marked == BLANK_BIN]
    if len(used) < 2:
        return _indicators(codes), _indicators(blank)
    score, sizes = linear_scores(means[used], held[used]), held[used]
    shapes = np.zeros((2, BINS))
    shapes[0, used] = score
    if sizes.max() > _POINT_MASS * sizes.sum():
        shapes[1, held.argmax()] = 1
    else:
        shapes[1, used] = score**2 - 1 - score * np.average(score**3, weights=sizes)
    # In units of the largest step, so that a column of 0 and 1 is an indicator.
    shapes /= np.abs(np.diff(shapes[:, used])).max(axis=1, keepdims=True)
    more = shapes[1:] if len(used) > 2 else shapes[:0]
    return np.vstack([shapes[:1], _indicators(codes)]), np.vstack([more, _indicators(blank)])


def _indicators(bins: Ints) -> Floats:
    return np.equal.outer(bins, np.arange(BINS)).astype(float)
