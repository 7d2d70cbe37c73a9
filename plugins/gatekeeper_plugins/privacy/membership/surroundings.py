"""Score real records by the release's records near them, beside how near other people's are."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from gatekeeper.plugin import Floats
from gatekeeper.stats.search import NO_ROW, Neighbours
from gatekeeper_plugins.privacy.margins import highest


@dataclass(frozen=True, repr=False)
class Surroundings:
    """How near other real people are to each row or segment of history."""

    nearest: Floats
    usual: Floats  # the mean of the three nearest
    scale: float  # of the spacings between neighbours

    @classmethod
    def of(cls, own: Neighbours) -> "Surroundings":
        usual = own.scores[:, :3].mean(axis=1)
        scale = max(float(spacings(own)[:, 1:].mean()), 0.01)
        return cls(own.scores[:, 0].copy(), usual, scale)

    def margins(self, found: Neighbours) -> Floats:
        """How far each match stands out, from both its real neighbours and the runners-up."""
        runners_up = found.scores[:, 1:4].mean(axis=1, keepdims=True)
        return np.asarray(found.scores - (self.usual[found.rows] + runners_up) / 2)

    def best(self, scores: Floats, found: Neighbours) -> Floats:
        """For each real record, the highest score of its matches."""
        listed, least = found.rows != NO_ROW, scores.min() if scores.size else 0
        return highest(scores[listed], found.rows[listed], len(self.usual)).clip(least)

    def weights(self, found: Neighbours) -> Floats:
        """Each query is shared among its nearest records: -log of the chance that one made none."""
        shares = softmax((found.scores - self.usual[found.rows] / 2) / self.scale, axis=1)
        chances = -np.log1p(-0.999 * shares) * (found.rows != NO_ROW)
        totals = np.bincount(found.rows.clip(0).ravel(), chances.ravel(), len(self.usual))
        return np.asarray(totals, float)


def spacings(found: Neighbours) -> Floats:
    """The first five differences between a query's successive similarities, each times its rank.

    Around a point that no real row made, these all have about the same mean (Rényi 1953).
    """
    return -np.diff(found.scores[:, :6], axis=1) * np.arange(1, 6)
