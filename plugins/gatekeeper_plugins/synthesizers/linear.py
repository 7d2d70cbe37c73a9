"""Ridge regression on binned predictors."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper_plugins.synthesizers.bins import BINS, BLANK_BIN, Bytes

_ROWS = 10_000  # more would not change a fit of this size
_TERMS = 64
_LABELS = 16
_PENALTIES = np.logspace(-2, 4, 13)


def normal_scores(counts: Ints) -> Floats:
    """For values in order, with these counts: the normal quantile of each one's middle rank."""
    from scipy.special import ndtri

    scores: Floats = ndtri((counts.cumsum() - counts / 2 + 0.5) / (counts.sum() + 1))
    return scores


def spread(rows: int) -> Ints:
    """The rows to fit on."""
    return np.arange(0, rows, -(-rows // _ROWS))


@dataclass(frozen=True)
class Terms:
    """Each term looks up a number for the bin of one predictor."""

    lines: Ints
    tables: Floats

    @classmethod
    def of(cls, bins: Bytes, nominal: Mask) -> "Terms":
        """Normal scores of amounts; indicators of blanks and of common labels. All standardised."""
        lines, tables = [], []
        for line, cells in enumerate(bins):
            counts = np.bincount(cells, minlength=BINS)
            marked = np.argsort(-counts, kind="stable")[1:_LABELS] if nominal[line] else [BLANK_BIN]
            terms = [1.0 * (np.arange(BINS) == mark) for mark in marked if counts[mark]]
            if not nominal[line]:
                terms.append(np.append(0, normal_scores(counts[1:])))
            for term in terms:
                centred = term - term @ counts / len(cells)
                if (variance := centred**2 @ counts / len(cells)) > 1e-9:
                    lines.append(line)
                    tables.append(centred / variance**0.5)
        return cls(np.array(lines, dtype=np.int64), np.reshape(tables, (-1, BINS)))

    def matrix(self, bins: Bytes) -> Floats:
        return np.take_along_axis(self.tables, bins[self.lines], axis=1).T

    def total(self, bins: Bytes, weights: Floats) -> Floats:
        """`matrix(bins) @ weights`, without the matrix."""
        total = np.zeros(bins.shape[1])
        for line in np.unique(self.lines):
            own = self.lines == line
            total += (weights[own] @ self.tables[own])[bins[line]]
        return total

    def take(self, terms: Ints) -> "Terms":
        return Terms(self.lines[terms], self.tables[terms])


@dataclass(frozen=True)
class Ridge:
    """The penalty is the one that best predicts each row from the others."""

    terms: Terms
    weights: Floats
    mean: float
    explained: float  # the share of variance, in rows left out

    @classmethod
    def fit(cls, bins: Bytes, nominal: Mask, target: Floats) -> "Ridge":
        rows = spread(len(target))
        bins, mean = bins[:, rows], target[rows].mean()
        terms, centred = Terms.of(bins, nominal), target[rows] - mean
        matrix = terms.matrix(bins)
        strongest = np.argsort(-np.abs(centred @ matrix), kind="stable")[:_TERMS]
        matrix = matrix[:, strongest]
        variances, axes = np.linalg.eigh(matrix.T @ matrix)
        turned = matrix @ axes
        shrink = 1 / (variances[:, None] + _PENALTIES)
        weights = (centred @ turned)[:, None] * shrink
        errors = (centred[:, None] - turned @ weights) / (1 - turned**2 @ shrink)
        explained = 1 - (errors**2).sum(axis=0) / (centred @ centred or 1)
        best = explained.argmax()
        return cls(terms.take(strongest), axes @ weights[:, best], mean, explained[best])

    def predict(self, bins: Bytes) -> Floats:
        return self.terms.total(bins, self.weights) + self.mean
