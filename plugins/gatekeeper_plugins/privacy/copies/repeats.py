"""How often chance repeats a whole row, and which repeats are one record entered twice.

Chance repeats common rows far more than rare ones, while a clerk repeats any row alike. So the
real table's own repeats are fitted as the sum of the two, over a grid of possible fits.
"""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper_plugins.privacy.constants import (
    LIFT_PENALTY,
    LOW_SLOPE_PENALTY,
    RARE_ROW,
    SLOPE_PENALTY,
    TWIN_SHARE_PENALTY,
    TWINS_PENALTY,
)

CROWD = 10  # a row that this many people share is no one's own, however rare it looks

_TAIL = 100  # the rarest repeated rows, to which the fit is made
_STEP = 0.5
_RARITY = np.arange(-6, 80, _STEP)
# A row's chance of being repeated is exp(lift - slope * rarity). Dependences that the rarity misses
# raise the lift and lower the slope.
_LIFT, _SLOPE = (
    grid.reshape(-1, 1) for grid in np.meshgrid(np.arange(-1.5, 8, 0.1), np.linspace(0.3, 1, 8))
)
_RATE = np.exp(np.minimum(_LIFT - _SLOPE * _RARITY, 5))
_ALONE = _RATE / np.expm1(_RATE)
_TWICE = np.array([0, *np.geomspace(0.001, 0.3, 16), 0.5, 0.7, 0.9, 0.999])
_FIT_PRIOR = (
    -LIFT_PENALTY * np.abs(_LIFT)
    - SLOPE_PENALTY * (1 - _SLOPE)
    - LOW_SLOPE_PENALTY * np.maximum(0.5 - _SLOPE, 0)
)[:, 0]
_TWICE_PRIOR = np.where(_TWICE > 0, -TWINS_PENALTY - TWIN_SHARE_PENALTY * _TWICE, 0)


def _band(rarity: Floats) -> Ints:
    return np.asarray((rarity.clip(_RARITY[0], _RARITY[-1]) - _RARITY[0]) // _STEP, np.int64)


def banded(rarity: Floats) -> Floats:
    return np.asarray(_RARITY[_band(rarity)])


@dataclass(frozen=True, repr=False)
class Repeats:
    rates: Floats  # fits by bands of rarity: the repeats of a row, in a table of the same size
    weights: Floats  # of the fits
    twice: float  # the share of records that were entered more than once

    @classmethod
    def of(cls, rarity: Floats, people: Ints, *, twins: bool) -> "Repeats":
        """Takes the rarity of each different row, and how many people have it.

        Without `twins`, as where two people share an event, every repeat is put down to chance.

        Thousands of common repeats would settle the fit, and leave no doubt about the rare
        ones, which it may not suit. So it is made to the rarest, and the others are counted.
        """
        single, pairs, repeated = (
            np.bincount(_band(rarity[rows]), minlength=len(_RARITY))
            for rows in (people == 1, people == 2, (people > 1) & (people < CROWD))
        )
        is_fitted = twins & (_RARITY >= RARE_ROW) | (repeated.sum() - repeated.cumsum() < _TAIL)
        counted = np.where(is_fitted, 0, 2 * pairs / single.clip(1))  # Good 1953
        single, repeated = single * is_fitted, repeated * is_fitted
        some, once = repeated > 0, 1 - _TWICE[:, None] * (_RARITY >= RARE_ROW)
        belief = np.log(_ALONE) @ single + (np.log(once) @ single)[:, None]
        belief += np.log((1 - once[:, None, some] * _ALONE[:, some]).clip(1e-300)) @ repeated[some]
        belief += _FIT_PRIOR + np.where(twins | (_TWICE == 0), _TWICE_PRIOR, -np.inf)[:, None]
        weights = np.exp(belief - belief.max())
        weights /= weights.sum()
        fits = weights.sum(axis=0) > 1e-8
        rates = np.maximum(_RATE[fits], counted)
        return cls(rates, weights.sum(axis=0)[fits], float(_TWICE @ weights.sum(axis=1)))

    def is_entered_twice(self, rarity: Floats, people: Ints) -> Mask:
        by_chance = (self.weights @ self.rates)[_band(rarity)] / 2
        may_be = (people > 1) & (people < CROWD) & (rarity > RARE_ROW)
        return np.asarray(may_be & (self.twice > by_chance))


@dataclass(frozen=True, repr=False)
class ChanceRepeats:
    """How many of some rows, each of them one person's own, a release would repeat by chance."""

    repeats: Repeats
    in_band: Ints
    real_rows: int
    twins: int  # records entered twice that count as chance, among these rows

    @classmethod
    def of(cls, repeats: Repeats, rarity: Floats, real_rows: int, twins: int) -> "ChanceRepeats":
        return cls(repeats, np.bincount(_band(rarity), minlength=len(_RARITY)), real_rows, twins)

    def __call__(self, thresholds: Floats, rows: float) -> tuple[Floats, Floats]:
        bands, weights = np.flatnonzero(self.in_band), self.repeats.weights
        rates = self.repeats.rates[:, bands] / self.real_rows
        echo = 2 * self.twins / max(self.in_band.sum(), 1) ** 2
        hit = -np.expm1(-(rates + echo) * rows)
        counted = self.in_band[bands, None] * (bands[:, None] >= _band(thresholds))
        means = hit @ counted
        mean = weights @ means
        doubt = weights @ (means - mean) ** 2
        doubt += (-np.expm1(-echo * rows) * counted.sum(axis=0)) ** 2 / max(self.twins, 1)
        return mean, weights @ (hit * (1 - hit)) @ counted + doubt
