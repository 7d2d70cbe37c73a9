"""Linear regression on binned predictors."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats, Ints
from gatekeeper_plugins.synthesizers.bins import Bytes
from gatekeeper_plugins.synthesizers.sequential.design import DesignMatrix

_ROWS = 5000  # more would hardly change a fit of this size
_TERMS = 24
_DAMPING = 10  # rows added to each term's support, so that a few people never earn a term
_EVIDENCE = 8


def spread(rows: int) -> Ints:
    """The rows to fit on."""
    return np.arange(0, rows, -(-rows // _ROWS))


@dataclass(frozen=True)
class Linear:
    """Least squares on the terms that matter."""

    terms: DesignMatrix
    weights: Floats
    mean: float

    @classmethod
    def fit(cls, bins: Bytes, terms: DesignMatrix, target: Floats) -> "Linear":
        rows = spread(len(target))
        matrix, mean = terms.matrix(bins[:, rows]), target[rows].mean()
        means, centred = matrix.mean(axis=1), target[rows] - mean
        matrix -= means[:, None]
        chosen = _forward_selection(matrix, centred)
        weights = np.linalg.lstsq(matrix[chosen] @ matrix[chosen].T, matrix[chosen] @ centred)[0]
        return cls(terms.only(chosen), weights, mean - weights @ means[chosen])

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
