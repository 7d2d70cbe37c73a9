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
from gatekeeper_plugins.synthesizers.sequential.design import DesignMatrix
from gatekeeper_plugins.synthesizers.sequential.selection import Predictors

_RIDGE = 0.5  # rows
_STEPS = 15
_CONVERGED = 0.5  # the squared length of the next step, in standard errors
_CORRECTIONS = 3
_FEWEST_ROWS = 100  # whose slopes are worth correcting
_TOLERANCE = 0.08  # of a slope
_DAMPING = 0.1  # of the column's variance, so that a tight relation is not bent to fit a slope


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
class RealSlopes:
    """Of the score on each term by itself."""

    slopes: Floats
    mean: float
    rows: int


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
        due = RealSlopes(slopes, real.score.mean(), len(real.rows))
        return cls(terms, weights, means @ weights, levels, scores, base, due)

    def draw(
        self, bins: Bytes, rows: Ints, leaf: Ints, rng: np.random.Generator, whole: bool
    ) -> Ints:
        """`whole` says that the rows stand for all the real ones, and should have their slopes."""
        linear = self.terms.total(bins, self.weights, rows) - self.centres[leaf]
        model = leaf, self.scores, self.base, rng.random(len(rows))
        classes, means, variances = likelihood.draw_classes(linear, *model)
        corrects = whole and len(self.weights) and len(rows) >= _FEWEST_ROWS
        for _ in range(_CORRECTIONS if corrects else 0):
            shift = self._correction(bins, rows, means + self.levels[leaf], variances)
            if shift is None:
                break
            classes, means, variances = likelihood.draw_classes(linear := linear + shift, *model)
        return classes

    def _correction(
        self, bins: Bytes, rows: Ints, means: Floats, variances: Floats
    ) -> Floats | None:
        """A damped Newton step towards the real slopes, or None if the rows are near enough.

        An effect that runs through many weak links is lost with them, however well each column is
        fitted on the real rows.
        """
        terms = bins, rows, self.terms.lines, self.terms.tables
        (products, _), squares = likelihood.cross_products(*terms, means - means.mean(), variances)
        due, variance = self.real.slopes * squares, means.var() + variances.mean()
        error = np.sqrt(variance * squares.clip(min=0) * max(len(rows) / self.real.rows, 1))
        is_off = np.abs(due - products) > np.maximum(_TOLERANCE * np.abs(due), error)
        gaps = (due - products) * (is_off & self.terms.is_main)
        if not gaps.any() or not variances.any():
            return None
        bounds = np.array([0, len(rows)])
        information = likelihood.information(
            likelihood.term_matrix(*terms, bounds)[0], bounds, variances
        )
        step = np.linalg.solve(information + np.diag(_DAMPING * variance * (squares + 1)), gaps)
        shift = self.terms.total(bins, step, rows)
        level = (self.real.mean - means.mean()) / (variances.mean() + _DAMPING * variance)
        return np.asarray(shift - np.average(shift, weights=variances) + level)


def _newton(matrix: likelihood.Singles, means: Floats, leaves: likelihood.LeafModel) -> Floats:
    """The weights. The leaves' `base` is left to match them."""
    residuals, variances = np.empty((2, len(matrix)))
    weights, step = np.zeros((2, matrix.shape[1]))
    best, ridge, inverse = -np.inf, 0.0, None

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
        if inverse is not None and gradient @ inverse @ gradient < _CONVERGED:
            return weights
        information = likelihood.information(matrix, leaves.bounds, variances)
        inverse = np.linalg.pinv(information + ridge * np.eye(len(step)), hermitian=True)
        step = inverse @ gradient
    fitted(weights)
    return weights
