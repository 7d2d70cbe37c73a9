"""Fresh numbers and dates near given ones, in the source's precision and with its heaping."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.data.inference.cells.precision import DIGITS, canonical
from gatekeeper.data.table import Floats, Ints
from gatekeeper.synthesis.census import FEWEST, FEWEST_AMONG_MANY
from gatekeeper.synthesis.histogram import EqualCountBins

DECIMAL_GRAINS = tuple(digit * 10**power for power in range(15) for digit in (1, 5))
_EXACT = 2**53  # a float holds every whole number below this
_STRATUM = 200  # rows, at least, of like size, whose heaping is estimated together
_STRATA = 8


@dataclass(frozen=True, repr=False)
class Heaping:
    """How often people round to each grain, beyond what chance gives. It varies with size.

    A value's roundness is drawn afresh: a rare round value that kept its own would come back.
    """

    grains: Sequence[int]  # each divides the next
    borders: Floats  # between the strata
    shares: Floats  # for each grain and stratum, of values rounded to that grain or a coarser one

    @classmethod
    def of(cls, whole: Floats, step: int, candidates: Sequence[int]) -> "Heaping":
        strata = int(np.clip(len(whole) // _STRATUM, 1, _STRATA))
        borders = np.sort(whole)[np.arange(1, strata) * len(whole) // strata]
        stratum = borders.searchsorted(whole)
        rows = finer = np.bincount(stratum, minlength=strata)
        grains, shares = [step], []
        for grain in candidates:
            if grain == grains[-1] or grain % grains[-1] or len(whole) < FEWEST_AMONG_MANY:
                continue
            is_round = whole % grain == 0
            whole, stratum = whole[is_round], stratum[is_round]
            found, chance = np.bincount(stratum, minlength=strata), grains[-1] / grain
            excess = found - finer * chance
            is_clear = (excess > 3 * (finer * chance) ** 0.5) & (found >= FEWEST_AMONG_MANY)
            share = np.where(is_clear, excess / (1 - chance) / rows.clip(min=1), 0)
            # Where only a few people are more precise, nobody is.
            shares.append(share if rows.sum() - found.sum() >= FEWEST else np.ones(strata))
            grains, finer = [*grains, grain], found
        return cls(grains[1:], borders, np.reshape(shares, (-1, strata)))

    def applied(
        self, whole: Floats, floor: Floats, ceiling: Floats, rng: np.random.Generator
    ) -> Floats:
        stratum, luck, heaped = (
            self.borders.searchsorted(whole),
            rng.random(len(whole)),
            whole.copy(),
        )
        for grain, shares in zip(self.grains, self.shares, strict=True):
            rows = np.flatnonzero(luck < shares[stratum])
            lowest, highest = np.ceil(floor[rows] / grain), np.floor(ceiling[rows] / grain)
            rounded = np.rint(whole[rows] / grain).clip(lowest, highest) * grain
            fits = (lowest <= highest) | (shares[stratum[rows]] == 1)
            heaped[rows[fits]] = rounded[fits]
        return heaped


@dataclass(frozen=True, repr=False)
class Amounts:
    """Amounts with a fixed number of decimals, held as whole numbers of 1 / `scale`."""

    scale: float
    origin: float
    histogram: EqualCountBins
    heaping: Heaping

    @classmethod
    def of(
        cls, real: Floats, person: Ints | None, scale: float, grains: Sequence[int]
    ) -> "Amounts":
        whole = np.rint(real * scale)
        step = int(np.gcd.reduce(np.diff(pd.unique(whole)).astype(np.int64))) or 1
        origin = float(whole[:1].sum() % step)
        histogram = EqualCountBins.of(whole, person, step)
        rare = whole[~pd.Series(whole).isin(histogram.shared)]
        return cls(scale, origin, histogram, Heaping.of(rare, step, () if origin else grains))

    def near(self, amounts: Floats, rng: np.random.Generator) -> Floats:
        """NaN if too few people have an amount at all."""
        histogram, step = self.histogram, self.histogram.step
        if not len(histogram.low):
            return np.full(len(amounts), np.nan)
        whole = np.rint(amounts * self.scale)
        rare = np.flatnonzero(~pd.Series(whole).isin(histogram.shared))
        bins = histogram.bin_of(whole[rare], rng)
        drawn = np.rint((histogram.draw(bins, rng) - self.origin) / step) * step + self.origin
        ends = histogram.floor[bins], histogram.ceiling[bins]
        whole[rare] = np.where(ends[0] < ends[1], self.heaping.applied(drawn, *ends, rng), drawn)
        return np.asarray(whole / self.scale + 0.0)


@dataclass(frozen=True, repr=False)
class FloatingAmounts:
    """Amounts with a fixed number of significant digits, however large or small."""

    digits: int
    histogram: EqualCountBins

    @classmethod
    def of(cls, real: Floats, person: Ints | None) -> "FloatingAmounts":
        sample = real[:: len(real) // 1000 + 1]
        fitting = (d for d in range(1, DIGITS) if (_significant(sample, d) == sample).all())
        return cls(next(fitting, DIGITS), EqualCountBins.of(real, person, 0))

    def near(self, amounts: Floats, rng: np.random.Generator) -> Floats:
        histogram, fresh = self.histogram, amounts.copy()
        if not len(histogram.low):
            return np.full(len(amounts), np.nan)
        rare = np.flatnonzero(~pd.Series(amounts).isin(histogram.shared))
        bins = histogram.bin_of(amounts[rare], rng)
        drawn = _significant(histogram.draw(bins, rng), self.digits)
        fresh[rare] = np.where(
            histogram.low[bins] < histogram.high[bins], drawn, histogram.low[bins]
        )
        return fresh


def numbers_like(
    real: Floats, person: Ints | None, decimals: int | None
) -> Amounts | FloatingAmounts:
    if decimals is None or np.abs(real).max(initial=0) >= _EXACT / 10**decimals:
        return FloatingAmounts.of(real, person)
    return Amounts.of(real, person, 10.0**decimals, DECIMAL_GRAINS)


def _significant(amounts: Floats, digits: int) -> Floats:
    if digits < DIGITS:
        power = np.floor(np.log10(np.abs(amounts).clip(min=1e-290)))
        scale = 10.0 ** (digits - 1 - power)
        amounts = np.rint(amounts * scale) / scale
    return canonical(amounts)
