"""Keep the main effects that a tree misses, by tilting the choice of donor within each leaf.

A modest effect seldom wins a split. So a leaf's rows are put in classes, and the class is drawn by
a logistic regression with an intercept for each leaf and class (exponential tilting). At its
maximum likelihood, each term has the real covariance with the column. A class that a leaf lacks is
never drawn there, so exact relations survive.
"""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper_plugins.synthesizers.bins import Bytes
from gatekeeper_plugins.synthesizers.sequential import likelihood
from gatekeeper_plugins.synthesizers.sequential.design import DesignMatrix

_FEWEST_PEOPLE = 10  # on the smaller side of a term
_PEOPLE_A_TERM = 40
_PEOPLE_A_PAIR = 25  # of terms: with this many, even the weak ones cost next to nothing
_MOST_TERMS = 32
_RIDGE = 0.5  # rows
_STEPS = 15
_CONVERGED = 0.25  # the squared length of the next step, in standard errors


@dataclass(frozen=True)
class Predictors:
    bins: Bytes  # a line for each predictor
    terms: DesignMatrix
    required: Mask  # the terms to keep however weak they are
    person: Ints  # empty where everyone has one row
    caution: float  # evidence that a term needs beyond what luck gives

    def relevant(self, rows: Ints, score: Floats, residual: Floats) -> Ints:
        """The terms that go with the score beyond chance, on their own or within the leaves.

        Every term tells a little about the people that it was fitted on, so the rest stay out.
        """
        if self._minority(rows, score) < _FEWEST_PEOPLE:
            return rows[:0]
        series, people = np.column_stack([score - score.mean(), residual]), self._people(rows)
        lines, tables = self.terms.lines, self.terms.tables
        products, squares = likelihood.cross_products(self.bins, rows, lines, tables, series)
        variances = np.einsum("ij,ij->j", series, series) / len(rows)
        # Adding 1 keeps two or three people who share two rare labels from making an effect.
        chance = np.outer(variances, squares.clip(min=0)) + 1
        strength = (products**2 / chance).max(axis=0) * people / len(rows)
        strength[self.required] = np.inf
        strength[squares < _FEWEST_PEOPLE - 1] = 0
        most = min(people // _PEOPLE_A_TERM + 1, _MOST_TERMS) + np.count_nonzero(self.required)
        strongest = np.argsort(-strength, kind="stable")[:most]
        luck = (
            0
            if len(lines) ** 2 * _PEOPLE_A_PAIR < people
            else 2 * np.log(len(lines)) + self.caution
        )
        chosen = np.sort(strongest[strength[strongest] > luck])
        if len(self.person):
            cells = self.terms.only(chosen).matrix(self.bins[:, rows])
            chosen = chosen[[self._minority(rows, line) >= _FEWEST_PEOPLE for line in cells]]
        return chosen

    def _people(self, rows: Ints) -> int:
        return np.count_nonzero(np.bincount(self.person[rows])) if len(self.person) else len(rows)

    def _minority(self, rows: Ints, values: Floats) -> int:
        """The people on the smaller side of the mean."""
        above = values > values.mean()
        return min(self._people(rows[above]), self._people(rows[~above]))


@dataclass(frozen=True)
class Tilt:
    """A model of the class of a row, given its leaf and its predictors."""

    terms: DesignMatrix
    weights: Floats
    centres: Floats  # the mean linear predictor of each leaf
    scores: Floats  # leaves by classes
    base: Floats

    @classmethod
    def fit(
        cls,
        predictors: Predictors,
        rows: Ints,
        leaf: Ints,
        classes: Bytes,
        score: Floats,
        shape: tuple[int, int],
    ) -> "Tilt":
        """`rows` stand in the order of `leaf`. `shape` is the number of leaves and of classes."""
        cell, cells = leaf * shape[1] + classes, shape[0] * shape[1]
        counts = np.bincount(cell, minlength=cells).reshape(shape).astype(float)
        sums, sizes = np.bincount(cell, score, cells).reshape(shape), counts.sum(axis=1)
        residual = score - (sums.sum(axis=1) / sizes.clip(min=1))[leaf]
        scores = sums / counts.clip(min=1)
        scores = (scores - scores[np.arange(shape[0]), counts.argmax(axis=1), None]) * (counts > 0)
        is_mixed = counts.max(axis=1) < sizes
        chosen = predictors.relevant(rows, score, residual) if is_mixed.any() else rows[:0]
        terms, base = predictors.terms.only(chosen), counts.copy()
        if not len(chosen):
            return cls(terms, np.zeros(0), np.zeros(shape[0]), scores, base)
        mixed, bounds = is_mixed[leaf], np.append(0, (sizes * is_mixed).cumsum()).astype(np.int64)
        matrix, means = likelihood.term_matrix(
            predictors.bins, rows[mixed], terms.lines, terms.tables, bounds
        )
        weights = _newton(
            matrix, means, classes[mixed], bounds, counts * is_mixed[:, None], scores, base
        )
        return cls(terms, weights, means @ weights, scores, base)

    def draw(self, bins: Bytes, rows: Ints, leaf: Ints, rng: np.random.Generator) -> Ints:
        own = bins if len(rows) == bins.shape[1] or not len(self.weights) else bins[:, rows]
        linear = self.terms.total(own, self.weights)[: len(rows)] - self.centres[leaf]
        return likelihood.draw_classes(linear, leaf, self.scores, self.base, rng.random(len(rows)))


def _newton(
    matrix: likelihood.Singles,
    means: Floats,
    classes: Bytes,
    bounds: Ints,
    counts: Floats,
    scores: Floats,
    base: Floats,
) -> Floats:
    """The weights. `base` is left to match them."""
    residuals, variances = np.empty((2, len(matrix)))
    weights, step = np.zeros((2, matrix.shape[1]))
    best, ridge, inverse = -np.inf, 0.0, None

    def fitted(trial: Floats) -> float:
        state = classes, bounds, counts, scores, base, residuals, variances
        return (
            likelihood.profile(matrix, trial, means @ trial, *state)
            - ridge * float(trial @ trial) / 2
        )

    for _ in range(_STEPS):
        if (reached := fitted(weights + step)) < best:
            step /= 4
            continue
        weights, best, ridge = weights + step, reached, ridge or _RIDGE * variances.mean() + 1e-9
        gradient = likelihood.gradient(matrix, bounds, residuals, variances) - ridge * weights
        if inverse is not None and gradient @ inverse @ gradient < _CONVERGED:
            return weights
        information = likelihood.information(matrix, bounds, variances)
        inverse = np.linalg.inv(information + ridge * np.eye(len(step)))
        step = inverse @ gradient
    fitted(weights)
    return weights
