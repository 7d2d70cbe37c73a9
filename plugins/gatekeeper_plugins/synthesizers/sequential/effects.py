"""Keep the main effects that a tree misses, by tilting the choice of donor within each leaf.

A modest effect seldom wins a split. So a leaf's rows are put in classes, and the class is drawn by
a logistic regression with an intercept for each leaf and class (exponential tilting). At its
maximum likelihood, each term has the real covariance with the column. A class that a leaf lacks is
never drawn there, so exact relations survive.
"""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats, Ints
from gatekeeper_plugins.synthesizers.bins import Bytes
from gatekeeper_plugins.synthesizers.sequential import likelihood
from gatekeeper_plugins.synthesizers.sequential.calibration import Calibration, RealSlopes
from gatekeeper_plugins.synthesizers.sequential.design import DesignMatrix
from gatekeeper_plugins.synthesizers.sequential.selection import Predictors

_RIDGE = 0.5  # rows
_STEPS = 15
_QUICK = 20
_CONVERGED = 0.5  # the squared length of the next step, in standard errors
_FEWEST_ROWS = 100  # whose slopes are worth calibrating


@dataclass(frozen=True)
class LeafClasses:
    """Real rows in the order of their leaves, each with its class and a score that grades it."""

    rows: Ints
    leaf: Ints
    classes: Bytes
    score: Floats
    shape: tuple[int, int]  # how many leaves and classes there are

    def sums(self) -> tuple[Floats, Floats]:
        """For each leaf and class, the number of rows and the sum of their scores."""
        return likelihood.class_sums(self.leaf, self.classes, self.score, *self.shape)


@dataclass(frozen=True)
class Tilt:
    """A model of the class of a row, given its leaf and its predictors."""

    terms: DesignMatrix
    weights: Floats
    centres: Floats  # the mean linear predictor of each leaf
    levels: Floats  # the score of each leaf's commonest class
    scores: Floats  # leaves by classes, above the leaf's level
    base: Floats
    real: RealSlopes

    @classmethod
    def fit(cls, predictors: Predictors, real: LeafClasses) -> "Tilt":
        counts, sums = real.sums()
        sizes, scores = counts.sum(axis=1), sums / counts.clip(min=1)
        levels = scores[np.arange(len(scores)), counts.argmax(axis=1)]
        scores, is_mixed = (scores - levels[:, None]) * (counts > 0), counts.max(axis=1) < sizes
        chosen, slopes = real.rows[:0], np.zeros(0)
        if is_mixed.any():
            residual = real.score - (sums.sum(axis=1) / sizes.clip(min=1))[real.leaf]
            chosen, slopes = predictors.relevant(real.rows, real.score, residual)
        terms, base = predictors.terms.only(chosen), counts.copy()
        weights, means = np.zeros(0), np.zeros((len(counts), 0))
        if len(chosen):
            mixed, bounds = (
                is_mixed[real.leaf],
                np.append(0, (sizes * is_mixed).cumsum()).astype(np.int64),
            )
            matrix, means = likelihood.term_matrix(
                predictors.bins, real.rows[mixed], terms.lines, terms.tables, bounds
            )
            leaves = likelihood.LeafModel(
                real.classes[mixed], bounds, counts * is_mixed[:, None], scores, base
            )
            weights = _newton(matrix, means, leaves)
        due = RealSlopes(slopes, real.score.mean(), real.score.var(), len(real.rows))
        return cls(terms, weights, means @ weights, levels, scores, base, due)

    def draw(
        self, bins: Bytes, rows: Ints, leaf: Ints, rng: np.random.Generator, whole: bool
    ) -> Ints:
        """`whole` says that the rows stand for all the real ones, and should have their slopes."""
        linear = self.terms.total(bins, self.weights, rows) - self.centres[leaf]
        luck = rng.random(len(rows))
        if not (whole and len(self.weights) and len(rows) >= _FEWEST_ROWS):
            return likelihood.draw_classes(linear, leaf, self.scores, self.base, luck)[0]

        def moments(linear: Floats) -> tuple[Ints, Floats, Floats]:
            classes, means, variances = likelihood.draw_classes(
                linear, leaf, self.scores, self.base, luck
            )
            return classes, means + self.levels[leaf], variances

        return Calibration(self.real, self.terms, bins, rows).classes(linear, moments)


def _newton(matrix: likelihood.Singles, means: Floats, leaves: likelihood.LeafModel) -> Floats:
    """The weights. The leaves' `base` is left to match them."""
    residuals, variances = np.empty((2, len(matrix)))
    weights, step = np.zeros((2, matrix.shape[1]))
    best, ridge, inverse, length = -np.inf, 0.0, None, np.inf

    def fitted(trial: Floats) -> float:
        fit = likelihood.profile(matrix, trial, means @ trial, *leaves, residuals, variances)
        return fit - ridge * float(trial @ trial) / 2

    for _ in range(_STEPS):
        if (reached := fitted(weights + step)) < best:
            step /= 4
            continue
        weights, best, ridge = weights + step, reached, ridge or _RIDGE * variances.mean() + 1e-9
        gradient = (
            likelihood.gradient(matrix, leaves.bounds, residuals, variances) - ridge * weights
        )
        left = np.inf if inverse is None else gradient @ inverse @ gradient
        if left < _CONVERGED:
            return weights
        # The curvature is costly, and is kept for as long as it makes quick progress.
        if inverse is None or left > length / _QUICK:
            information = likelihood.information(matrix, leaves.bounds, variances)
            inverse = np.linalg.pinv(information + ridge * np.eye(len(step)), hermitian=True)
        step = inverse @ gradient
        if (length := float(step @ gradient)) < _CONVERGED:
            return weights
    fitted(weights)
    return weights
