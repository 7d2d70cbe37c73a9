"""Score real records by the release's records near them, beside how near other people's are."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from gatekeeper.plugin import Floats
from gatekeeper.stats.search import NO_ROW, Neighbours


@dataclass(frozen=True, repr=False)
class Surroundings:
    """How near other real people are to each row or segment of history."""

    nearest: Floats
    usual: Floats  # the mean of the three nearest
    scale: float  # of the spacings between neighbours

    @classmethod
    def of(cls, own: Iterable[Neighbours]) -> "Surroundings":
        """Takes the real records' nearest, in blocks."""
        nearest, usual, spacing = [], [], []
        for block in own:
            nearest.append(block.scores[:, 0].copy())
            usual.append(block.scores[:, :3].mean(axis=1))
            spacing.append(spacings(block)[:, 1:].mean(axis=1))
        scale = max(float(np.concatenate(spacing).mean()), 0.01)
        return cls(np.concatenate(nearest), np.concatenate(usual), scale)

    def margins(self, found: Neighbours) -> Floats:
        """How far each match stands out, from both its real neighbours and the runners-up."""
        runners_up = found.scores[:, 1:4].mean(axis=1, keepdims=True)
        return np.asarray(found.scores - (self.usual[found.rows] + runners_up) / 2)

    def best(self, scores: Floats, found: Neighbours) -> Floats:
        """For each real record, the highest score of its matches."""
        best = Best(len(self.usual))
        best.add(scores, found)
        return best.scores

    def weights(self, blocks: Iterable[Neighbours]) -> Floats:
        totals = np.zeros(len(self.usual))
        for found in blocks:
            self.add_weights(totals, found)
        return totals

    def add_weights(self, totals: Floats, found: Neighbours) -> None:
        """Each query is shared among its nearest records: -log of the chance that one made none."""
        shares = softmax((found.scores - self.usual[found.rows] / 2) / self.scale, axis=1)
        chances = -np.log1p(-0.999 * shares) * (found.rows != NO_ROW)
        np.add.at(totals, found.rows.clip(0).ravel(), chances.ravel())


class Best:
    """Each real record's highest score so far. One without a match gets the lowest of any."""

    def __init__(self, records: int) -> None:
        self._highest, self._least = np.full(records, -np.inf), np.inf

    def add(self, scores: Floats, found: Neighbours) -> None:
        listed = found.rows != NO_ROW
        np.maximum.at(self._highest, found.rows[listed], scores[listed])
        self._least = scores.min(initial=self._least)

    @property
    def scores(self) -> Floats:
        return self._highest.clip(self._least if self._least < np.inf else 0)


def spacings(found: Neighbours) -> Floats:
    """The first five differences between a query's successive similarities, each times its rank.

    Around a point that no real row made, these all have about the same mean (Rényi 1953).
    """
    return -np.diff(found.scores[:, :6], axis=1) * np.arange(1, 6)
