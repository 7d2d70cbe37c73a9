"""How far a best match stands out from the rest, and how far chance makes one stand out."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats, Ints
from gatekeeper.stats.search import NO_ROW, Neighbours
from gatekeeper_plugins.privacy.constants import TAIL_SCALE, TAIL_SHAPE

_SHAPES, _SCALES = np.meshgrid(np.linspace(0.001, 0.4, 9), np.geomspace(0.5, 50, 64))
_SHAPE, _SCALE = _SHAPES.reshape(-1, 1), _SCALES.reshape(-1, 1)
# A similarity is a log-probability, so its tail is about exponential, on a scale of a nat or so.
# Columns that depend on each other stretch the scale, and make a heavier shape likelier too.
_SHAPE_SPREAD = TAIL_SHAPE * _SCALE
_LOG_PRIOR = -((_SHAPE / _SHAPE_SPREAD) ** 2 + np.log(_SCALE / TAIL_SCALE) ** 2) / 2 - np.log(
    _SHAPE_SPREAD
)
_SLACK = 0.05  # nats: counting the query's own cell must not break a tie with the null


def gaps(found: Neighbours, own: Neighbours) -> Floats:
    """Each query's best similarity, less the greater of two means: its three runners-up, and the
    matched row's three nearest. `own` is the real rows' nearest; pass it twice for the null.
    """
    match = found.rows[:, 0]
    around = own.scores[match, :4]
    left_out = np.full(len(match), 3)
    if found is own:
        is_query = own.rows[match, :4] == np.arange(len(match))[:, None]
        left_out = np.where(is_query.any(axis=1), is_query.argmax(axis=1), 3)
    crowd = (around.sum(axis=1) - around[np.arange(len(match)), left_out]) / 3
    gap = found.scores[:, 0] - np.maximum(found.scores[:, 1:4].mean(axis=1), crowd)
    return np.where(match == NO_ROW, -np.inf, gap)


def highest(scores: Floats, owners: Ints, count: int) -> Floats:
    """The highest score of each of `count` owners, or -inf for one who has none."""
    best = np.full(count, -np.inf)
    np.maximum.at(best, owners, scores)
    return best


@dataclass(frozen=True, repr=False)
class Tail:
    """The gaps that chance gives: a generalised Pareto tail, averaged over every shape and scale
    that the top third of the null allows, or the count seen in the null where that is larger.
    """

    null: Floats  # sorted
    start: float
    size: int
    fits: Ints  # places in the grid of shapes and scales
    weights: Floats

    @classmethod
    def of(cls, null: Floats) -> "Tail":
        null = np.sort(np.maximum(null, 0))
        size = min(max(len(null) // 3, 25), 1000, len(null) // 2)
        start = float(null[-size - 1])
        beyond = null[len(null) - size :] - start
        if not np.median(beyond):  # mostly ties with the start, which say nothing of the scale
            beyond = beyond[beyond > 0]
        size = max(len(beyond), 1)
        densities = -np.log(_SCALE) - (1 / _SHAPE + 1) * np.log1p(_SHAPE * beyond / _SCALE)
        # Two rows that are each other's nearest give much the same gap, and so count as one.
        belief = densities.sum(axis=1) / 2 + _LOG_PRIOR[:, 0]
        weights = np.exp(belief - belief.max())
        fits = np.flatnonzero(weights > 1e-8)
        return cls(null, start, size, fits, weights[fits] / weights[fits].sum())

    def __call__(self, thresholds: Floats, rows: float) -> tuple[Floats, Floats]:
        thresholds = thresholds - _SLACK
        seen = len(self.null) - self.null.searchsorted(thresholds)
        shape, beyond = _SHAPE[self.fits], np.maximum(thresholds - self.start, 0)
        fitted = self.size * (1 + shape * beyond / _SCALE[self.fits]) ** (-1 / shape)
        counts = np.maximum(fitted, seen) * rows / len(self.null)
        mean = self.weights @ counts
        second = self.weights @ counts**2 * (1 + 2 / np.maximum(seen, self.size))
        return mean, mean + second - mean**2


@dataclass(frozen=True, repr=False)
class BeyondAll:
    """The count seen in the null and, past its highest score, an exponential tail.

    Scores are minus log-probabilities, so its scale would be 1 if their model were right. Twice
    that is taken, or twice what the null's own top shows.
    """

    null: Floats  # sorted

    def __call__(self, thresholds: Floats, rows: float) -> tuple[Floats, Floats]:
        seen = len(self.null) - self.null.searchsorted(thresholds - _SLACK)
        top = self.null[-40:].clip(0)
        scale = 2 * max(1.0, float(top.mean() - top[0]))
        beyond = np.exp(-np.maximum(thresholds - top[-1], 0) / scale)
        mean = np.maximum(seen, beyond) * rows / len(self.null)
        return mean, mean + 2 * mean**2 / np.maximum(seen, 1)
