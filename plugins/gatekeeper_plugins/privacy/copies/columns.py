"""A few columns copied together, while the rest are new, which hides them from a row search.

Columns are added greedily to the pair whose two-way tables agree best. The p-value allows for
every set of as many columns that might have been chosen.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc, gammainc

from gatekeeper.plugin import Floats, Ints, Mask, Table
from gatekeeper_plugins.privacy.constants import COLUMN_TOLERANCE, TOLERANCE
from gatekeeper_plugins.privacy.copies.cells import levels, pair_counts, starts
from gatekeeper_plugins.privacy.copies.repeats import CROWD

_MOST_COLUMNS = 8
_STARTS = 2


@dataclass(frozen=True, repr=False)
class CopiedColumns:
    names: tuple[str, ...]
    p_value: float
    real_rows: Ints  # the positions of the rows that they single out
    release_rows: Ints


@dataclass(frozen=True, repr=False)
class _Tally:
    """Both tables' rows, the real ones first, counted by their values in some columns."""

    chosen: tuple[int, ...]
    cell: Ints
    real: Ints
    release: Ints

    @classmethod
    def of(cls, chosen: tuple[int, ...], values: Ints, real_rows: int) -> "_Tally":
        cell = values if values.max() < len(values) // 4 else pd.factorize(values)[0]
        size = cell.max() + 1
        real, release = (np.bincount(c, minlength=size) for c in np.split(cell, [real_rows]))
        return cls(chosen, cell, real, release)

    def joined(self, column: int, values: Ints) -> "_Tally":
        cells = self.cell * (values.max() + 1) + values
        return self.of((*self.chosen, column), cells, int(self.real.sum()))

    def agreement(self) -> float:
        share = self.release.sum() / len(self.cell)
        return float(_agreement(*(t.sum() for t in _terms(self.real, self.release, share))))

    def exposed(self) -> Mask:
        return np.asarray((self.real > 0) & (self.real < CROWD) & (self.release > 0))


def copied_columns(real: Table, release: Table) -> CopiedColumns | None:
    """The set of columns that looks most copied, if any is worth testing."""
    names = real.features
    columns = [np.concatenate([levels(real, t, n) for t in (real, release)]) for n in names]
    tested = [
        (_p_value(tally, columns), tally)
        for pair in _closest_pairs(columns, len(real))
        for tally in _grown(pair, columns, len(real))
    ]
    if not tested:
        return None
    p_value, tally = min(tested, key=lambda test: (test[0], -len(test[1].chosen)))
    real_cell, release_cell = np.split(tally.cell, [len(real)])
    shown = tally.exposed() if tally.exposed().any() else tally.release > 0
    rows, holder = np.flatnonzero(shown[real_cell]), np.zeros(len(shown), np.int64)
    holder[release_cell] = np.arange(len(release))
    chosen = tuple(names[column] for column in sorted(tally.chosen))
    return CopiedColumns(chosen, p_value, rows, holder[real_cell[rows]])


def _terms(real: Floats | Ints, release: Floats | Ints, share: float) -> tuple[Floats, Floats]:
    """Each cell's part in chi-squared, and in its degrees of freedom."""
    total = real + release
    spread = (release - share * total) ** 2 / (share * (1 - share) * np.maximum(total, 1))
    return spread * (total > 1), (total > 1).astype(float)


def _agreement(spread: Floats, cells: Floats) -> Floats:
    """About minus the log of the chance that two samples of one population agree so closely."""
    freedom = np.maximum(cells - 1, 1e-9)
    ratio = np.minimum((spread + freedom / 100) / freedom, 1)
    return np.asarray(freedom / 2 * (ratio - 1 - np.log(ratio)))


def _closest_pairs(columns: Sequence[Ints], real_rows: int) -> list[tuple[int, int]]:
    sizes = [int(column.max()) + 1 for column in columns]
    real = pair_counts([column[:real_rows] for column in columns], sizes)
    release = pair_counts([column[real_rows:] for column in columns], sizes)
    terms, first = _terms(real, release, 1 - real_rows / len(columns[0])), starts(sizes)
    agreement = _agreement(*(np.add.reduceat(np.add.reduceat(t, first), first, 1) for t in terms))
    left, right = np.triu_indices(len(columns), 1)
    best = np.argsort(-agreement[left, right], kind="stable")[:_STARTS]
    return [(left[p], right[p]) for p in best if agreement[left[p], right[p]] > 2]


def _grown(pair: tuple[int, int], columns: Sequence[Ints], real_rows: int) -> Iterator[_Tally]:
    tally = _Tally.of(pair[:1], columns[pair[0]], real_rows).joined(pair[1], columns[pair[1]])
    yield tally
    for _ in range(min(_MOST_COLUMNS, len(columns)) - 2):
        wider = (tally.joined(c, v) for c, v in enumerate(columns) if c not in tally.chosen)
        before, tally = tally.agreement(), max(wider, key=_Tally.agreement)
        if tally.agreement() < before / 2:
            return
        yield tally


def _p_value(tally: _Tally, columns: Sequence[Ints]) -> float:
    """Counts of broad groups may be kept on purpose, as in stratified synthesis."""
    size, real = len(tally.chosen), tally.real
    singles_out = real[real < (CROWD if size > 2 else 2)].sum() >= CROWD
    if not singles_out and size < len(columns):
        return 1.0
    margins = sum(len(pd.unique(columns[column])) - 1 for column in tally.chosen)
    p_value = 2 * min(_closer_than_resampling(tally, margins), _uniques_repeated(tally))
    return min(1.0, p_value * math.comb(len(columns), size) * min(_MOST_COLUMNS, len(columns)))


def _closer_than_resampling(tally: _Tally, margins: int) -> float:
    """No synthesizer that draws at random keeps the counts better than drawing real rows does."""
    ratio = tally.release.sum() / tally.real.sum()
    expected = ratio * tally.real.clip(1)
    freedom = np.count_nonzero(tally.real) - margins - 1
    if ratio < 0.5 or freedom < 1:
        return 1.0
    spread = ((tally.release - ratio * tally.real) ** 2 + 1 / 12) / expected
    return float(gammainc(freedom / 2, TOLERANCE * spread.sum() / 2))


def _uniques_repeated(tally: _Tally) -> float:
    """Chance repeats a unique row twice as often as the real table holds a pair (Good 1953)."""
    hits, pairs = ((tally.real == 1) & (tally.release > 0)).sum(), (tally.real == 2).sum()
    odds = COLUMN_TOLERANCE * 2 * tally.release.sum() / tally.real.sum()
    return float(bdtrc(hits - 1, hits + pairs, odds / (1 + odds)))
