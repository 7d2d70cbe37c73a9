"""Do more people score highly than chance allows, and how small a leak would have shown?"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc

from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper_plugins.privacy.constants import TOLERANCE

DEFAULT_LEVEL = 0.001  # for a policy that shows a measure and has no rule on it
_PLANTINGS = 9

# For thresholds and a number of release rows: the mean and variance of the count at or above each.
Chance = Callable[[Floats, float], tuple[Floats, Floats]]


@dataclass(frozen=True, repr=False)
class Excess:
    p_value: float
    flagged: Mask  # the people beyond chance; no one, unless the excess is significant
    expected: float = 0.0  # how many of that many chance would give


@dataclass(frozen=True, repr=False)
class ExceedanceTest:
    """One way to look for copies. A score of -inf means that nothing was matched."""

    scores: Floats  # for each real person
    if_copied: Floats  # what each would score, were they copied verbatim
    chance: Chance
    rows: float  # in the release
    fewest: int = 3  # people who can decide it; one near pair cannot, as real couples look alike

    def excess(self, level: float) -> Excess:
        matched = np.sort(self.scores[np.isfinite(self.scores)])
        if len(matched) < self.fewest:
            return Excess(1.0, np.zeros(len(self.scores), bool))
        ranks = np.geomspace(self.fewest, len(matched), 48).round().astype(int)
        thresholds = np.unique(matched[-ranks])
        counts = len(matched) - matched.searchsorted(thresholds)
        mean, variance = self.chance(thresholds, self.rows * TOLERANCE)
        # The thresholds are nested, and the tolerance more than pays for trying several.
        p_values = _at_least(counts, mean, variance)
        if p_values.min() >= level:
            return Excess(float(p_values.min()), np.zeros(len(self.scores), bool))
        # Flag down to where another person is as likely to be chance as to be a copy.
        best = np.where(p_values < level, counts - 2 * mean, -np.inf).argmax()
        flagged = self.scores >= thresholds[best]
        return Excess(float(p_values.min()), flagged, float(mean[best]) / TOLERANCE)

    def planted(self, victims: Ints, rows: float) -> "ExceedanceTest":
        scores = self.scores.copy()
        scores[victims] = np.maximum(scores[victims], self.if_copied[victims])
        return replace(self, scores=scores, rows=self.rows + rows)


def smallest_found(
    scans: Sequence[tuple[ExceedanceTest, float]], rng: np.random.Generator, rows_each: float = 1
) -> int | None:
    """The fewest verbatim copies that, added to the release, are found more often than not.

    Each scan comes with its level. People already flagged are first taken out of the release.
    """
    leaked = np.logical_or.reduce([scan.excess(level).flagged for scan, level in scans])
    clean = [(replace(s, scores=np.where(leaked, -np.inf, s.scores)), level) for s, level in scans]

    def is_found(size: int) -> bool:
        victims = rng.choice(len(leaked), size, replace=False)
        planted = ((scan.planted(victims, size * rows_each), level) for scan, level in clean)
        return any(scan.excess(level).p_value < level for scan, level in planted)

    def is_mostly_found(size: int) -> bool:
        votes = [0, 0]
        while max(votes) <= _PLANTINGS // 2:
            votes[is_found(size)] += 1
        return votes[True] > votes[False]

    return next(filter(is_mostly_found, _leak_sizes(len(leaked))), None)


def _leak_sizes(people: int) -> Iterator[int]:
    """1, 2, 3, 5, 10, 20 and so on, and a tenth of the people, and everyone."""
    rounded = {step * 10**power for power in range(9) for step in (1, 2, 3, 5)}
    return (size for size in sorted(rounded | {people // 10, people}) if 0 < size <= people)


def _at_least(counts: Ints, mean: Floats, variance: Floats) -> Floats:
    """The tail of the binomial or negative binomial count that has this mean and variance."""
    mean = np.maximum(mean, 1e-300)
    spread = np.clip(variance / mean - 1, -0.9, None)
    spread = np.where(np.abs(spread) < 1e-6, 1e-6, spread)
    size = mean / np.abs(spread)
    wide = betainc(counts, size, np.abs(spread) / (1 + np.abs(spread)))
    narrow = betainc(counts, np.maximum(size - counts + 1, 1e-9), np.minimum(np.abs(spread), 1))
    return np.asarray(np.where(spread > 0, wide, narrow))
