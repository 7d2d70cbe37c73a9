"""How often chance repeats a whole row, and which repeats are one record entered twice.

Chance repeats common rows far more than rare ones, while a clerk repeats any row alike. So the
real table's own repeats are fitted as the sum of the two, over a grid of possible fits.
"""

from dataclasses import dataclass, replace

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask

CROWD = 10  # a row that this many people share is no one's own, however rare it looks

_RARE = 8  # nats. A commoner row may always be repeated by chance.
_STRAY = 0.4  # repeats allowed beyond the fit, among rows not far rarer than those that do repeat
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
_FIT_PRIOR = (-np.abs(_LIFT) / 1.5 + 6 * _SLOPE - 20 * np.maximum(0.5 - _SLOPE, 0))[:, 0]
_TWICE_PRIOR = np.where(_TWICE > 0, -4 - 5 * _TWICE, 0)


def _band(rarity: Floats) -> Ints:
    return np.asarray((rarity.clip(_RARITY[0], _RARITY[-1]) - _RARITY[0]) // _STEP, np.int64)


def banded(rarity: Floats) -> Floats:
    return np.asarray(_RARITY[_band(rarity)])


@dataclass(frozen=True, repr=False)
class Repeats:
    rates: Floats  # fits by bands of rarity: the repeats of a row, in a table of the same size
    weights: Floats  # of the fits
    twice: float  # the share of records that were entered more than once
    rarest: float = 0.0  # of the rows that chance repeated

    @classmethod
    def of(cls, rarity: Floats, people: Ints) -> "Repeats":
        """Takes the rarity of each different row, and how many people have it."""
        single, repeated = (
            np.bincount(_band(rarity[rows]), minlength=len(_RARITY))
            for rows in (people == 1, (people > 1) & (people < CROWD))
        )
        some, once = repeated > 0, 1 - _TWICE[:, None] * (_RARITY >= _RARE)
        belief = np.log(_ALONE) @ single + (np.log(once) @ single)[:, None]
        belief += np.log((1 - once[:, None, some] * _ALONE[:, some]).clip(1e-300)) @ repeated[some]
        belief += _FIT_PRIOR + _TWICE_PRIOR[:, None]
        weights = np.exp(belief - belief.max())
        weights /= weights.sum()
        fits = weights.sum(axis=0) > 1e-8
        fitted = cls(_RATE[fits], weights.sum(axis=0)[fits], float(_TWICE @ weights.sum(axis=1)))
        by_chance = (people > 1) & (people < CROWD) & ~fitted.is_entered_twice(rarity, people)
        return replace(fitted, rarest=float(rarity[by_chance].max(initial=0)))

    def is_entered_twice(self, rarity: Floats, people: Ints) -> Mask:
        by_chance = (self.weights @ self.rates)[_band(rarity)] / 2
        may_be = (people > 1) & (people < CROWD) & (rarity > _RARE)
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
        stray = _STRAY * (np.isfinite(thresholds) & (thresholds < self.repeats.rarest + _RARE))
        return mean + stray, weights @ (hit * (1 - hit)) @ counted + doubt + stray
