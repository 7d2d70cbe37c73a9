"""Bring a column's slopes on the synthetic rows back to the real ones.

An effect that runs through many weak links is lost with them, however well each column is fitted
on the real rows. A few damped Newton steps on the synthetic rows put it back as a direct effect.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats, Ints
from gatekeeper_plugins.synthesizers.bins import Bytes
from gatekeeper_plugins.synthesizers.sequential.design import DesignMatrix
from gatekeeper_plugins.synthesizers.sequential.likelihood import (
    cross_products,
    information,
    term_matrix,
)

_TRIALS = 4
_SAMPLE = 3000  # rows for the curvature, which only sets the length of a step
_CLEAR = 3  # standard errors: a weaker slope may be two effects that cancel, and is left alone
_TOLERANCE = 0.06  # of a slope; half a standard error is tolerated too
_DAMPING = 0.1  # of the column's variance, so that a tight relation is not bent to fit a slope

# From each row's linear predictor to its class, and the mean and variance of its score.
Moments = Callable[[Floats], tuple[Ints, Floats, Floats]]


@dataclass(frozen=True)
class RealSlopes:
    """Of a score on each term by itself, in the real rows."""

    slopes: Floats
    mean: float
    variance: float
    rows: int


@dataclass(frozen=True)
class _Trial:
    linear: Floats
    classes: Ints
    variances: Floats
    squares: Floats  # of each term
    gaps: Floats  # in each term's sum of products, or 0 where that is near enough
    level: float  # the gap in the mean
    loss: float


@dataclass(frozen=True)
class Calibration:
    real: RealSlopes
    terms: DesignMatrix
    bins: Bytes
    rows: Ints

    def classes(self, linear: Floats, moments: Moments) -> Ints:
        """A step that leaves the slopes and the mean further off is shortened."""
        best, shift = self._tried(linear, moments), None
        for _ in range(_TRIALS):
            if not best.gaps.any() or not best.variances.any():
                break
            shift = self._step(best) if shift is None else shift / 3
            if (trial := self._tried(best.linear + shift, moments)).loss < best.loss:
                best, shift = trial, None
        return best.classes

    def _tried(self, linear: Floats, moments: Moments) -> _Trial:
        classes, means, variances = moments(linear)
        terms, real, count = self.terms, self.real, len(self.rows)
        (products, _), squares = cross_products(
            self.bins, self.rows, terms.lines, terms.tables, means - means.mean(), variances
        )
        squares = squares.clip(min=0)
        due, level = real.slopes * squares, real.mean - means.mean()
        gaps = (due - products) * terms.is_main
        loss = (gaps**2 / (squares + 1)).sum() + count * level**2
        error = np.sqrt(real.variance * squares * max(count / real.rows, 1))
        gaps *= np.abs(gaps) > np.maximum(_TOLERANCE * np.abs(due), error / 2)
        gaps *= np.abs(due) > _CLEAR * error
        return _Trial(linear, classes, variances, squares, gaps, level, loss)

    def _step(self, at: _Trial) -> Floats:
        stride = len(self.rows) // _SAMPLE + 1
        rows, variances = self.rows[::stride].copy(), at.variances[::stride] * stride
        bounds, damping = np.array([0, len(rows)]), _DAMPING * self.real.variance
        matrix, _ = term_matrix(self.bins, rows, self.terms.lines, self.terms.tables, bounds)
        curvature = information(matrix, bounds, variances) + np.diag(damping * (at.squares + 1))
        shift = self.terms.total(self.bins, np.linalg.solve(curvature, at.gaps), self.rows)
        level = at.level / (at.variances.mean() + damping)
        return np.asarray(shift - np.average(shift, weights=at.variances) + level)
