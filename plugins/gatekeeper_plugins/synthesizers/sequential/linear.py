"""Linear regression on binned predictors."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper_plugins.synthesizers.bins import BINS, BLANK_BIN, Bytes
from gatekeeper_plugins.synthesizers.facets import normal_scores

_ROWS = 5000  # more would hardly change a fit of this size
_TERMS = 24
_LABELS = 16
_DAMPING = 10  # rows added to each term's support, so that a few people never earn a term
_EVIDENCE = 8


def spread(rows: int) -> Ints:
    """The rows to fit on."""
    return np.arange(0, rows, -(-rows // _ROWS))


@dataclass(frozen=True)
class DesignMatrix:
    """Each term looks up a number for the bin of one predictor."""

    lines: Ints
    tables: Floats

    @classmethod
    def of(cls, bins: Bytes, nominal: Mask) -> "DesignMatrix":
        """Normal scores of amounts, and indicators of blanks and of common labels, all centred."""
        lines, tables = [], []
        for line, cells in enumerate(bins):
            counts = np.bincount(cells, minlength=BINS)
            marked = np.argsort(-counts, kind="stable")[1:_LABELS] if nominal[line] else [BLANK_BIN]
            terms = [1.0 * (np.arange(BINS) == mark) for mark in marked if counts[mark]]
            if not nominal[line] and np.count_nonzero(counts[1:]) > 1:
                scores = normal_scores(counts[1:])
                # In units of the largest step, so that a column of 0 and 1 is an indicator.
                terms.append(np.append(0, scores / np.diff(scores[counts[1:] > 0]).max()))
            lines += [line] * len(terms)
            tables += [term - term @ counts / len(cells) for term in terms]
        return cls(np.array(lines, dtype=np.int64), np.reshape(tables, (-1, BINS)))

    def matrix(self, bins: Bytes) -> Floats:
        """A line for each term."""
        lines = [
            table.take(bins[line]) for line, table in zip(self.lines, self.tables, strict=True)
        ]
        return np.reshape(lines, (len(lines), bins.shape[1]))

    def total(self, bins: Bytes, weights: Floats) -> Floats:
        """`weights @ matrix(bins)`, without the matrix."""
        total = np.zeros(bins.shape[1])
        for line in np.unique(self.lines):
            own = self.lines == line
            total += (weights[own] @ self.tables[own])[bins[line]]
        return total


@dataclass(frozen=True)
class Linear:
    """Least squares on the terms that matter."""

    terms: DesignMatrix
    weights: Floats
    mean: float

    @classmethod
    def fit(cls, bins: Bytes, nominal: Mask, target: Floats) -> "Linear":
        rows = spread(len(target))
        bins, mean = bins[:, rows], target[rows].mean()
        terms, centred = DesignMatrix.of(bins, nominal), target[rows] - mean
        matrix = terms.matrix(bins)
        chosen = _forward_selection(matrix, centred)
        weights = np.linalg.lstsq(matrix[chosen].T, centred)[0]
        return cls(DesignMatrix(terms.lines[chosen], terms.tables[chosen]), weights, mean)

    def predict(self, bins: Bytes) -> Floats:
        return self.terms.total(bins, self.weights) + self.mean


def _forward_selection(matrix: Floats, residual: Floats) -> list[int]:
    """Add the best term for as long as it gains more than the luckiest of them all would."""
    chosen: list[int] = []
    basis = np.empty((0, len(residual)))
    unused, pull = np.einsum("ij,ij->i", matrix, matrix), matrix @ residual
    left = total = residual @ residual
    while len(chosen) < min(_TERMS, len(matrix)) and left > total / 1e6:
        gains = pull**2 / (unused + _DAMPING) * len(residual) / left
        best = int(gains.argmax())
        if gains[best] < 2 * np.log(len(matrix)) + _EVIDENCE:
            break
        direction = matrix[best] - (basis @ matrix[best]) @ basis
        direction /= np.linalg.norm(direction)
        overlap, explained = matrix @ direction, direction @ residual
        unused, pull, left = unused - overlap**2, pull - overlap * explained, left - explained**2
        chosen, basis = [*chosen, best], np.vstack([basis, direction])
    return chosen
