"""Fresh dates near given ones, which keep the source's calendar: months, weekdays and hours."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.data.inference.cells.raw import MILLISECONDS_A_DAY
from gatekeeper.data.table import Floats, Ints
from gatekeeper.synthesis.amounts import Amounts
from gatekeeper.synthesis.census import FEWEST, FEWEST_AMONG_MANY, ValueCounts

CLOCK_GRAINS = (1, 60, 300, 900, 1800, 3600)  # seconds
_WEEKDAYS_DIFFER = 22.5  # chi-squared with 6 degrees of freedom, at p = 0.001


@dataclass(frozen=True, repr=False)
class Dates:
    """The day and the time of day are redrawn apart, so that office hours stay office hours."""

    shared: Floats
    monthly: int | None  # as `day_of_month` gives it
    days: Amounts  # or months
    weekdays: Floats | None  # their shares, if those differ
    clock: Amounts

    @classmethod
    def of(cls, real: Floats, person: Ints | None) -> "Dates":
        days, times = _day_and_time(real)
        monthly = day_of_month(days)
        model = Amounts.of(days if monthly is None else _month(days - monthly), person, 1, ())
        rare = days[~pd.Series(days).isin(model.histogram.shared)]
        is_daily = monthly is None and model.histogram.step == 1
        clock = Amounts.of(times, person, 1, [1000 * grain for grain in CLOCK_GRAINS])
        shared = ValueCounts.of(real, person).held_by(FEWEST_AMONG_MANY)
        return cls(shared, monthly, model, _weekdays(rare) if is_daily else None, clock)

    def near(self, dates: Floats, rng: np.random.Generator) -> Floats:
        days, times = _day_and_time(dates)
        if self.monthly is None:
            days = self._on_weekdays(days, self.days.near(days, rng), rng)
        else:
            days = _first_day(self.days.near(_month(days - self.monthly), rng)) + self.monthly
        fresh = (days * MILLISECONDS_A_DAY + self.clock.near(times, rng)) / MILLISECONDS_A_DAY
        return np.where(pd.Series(dates).isin(self.shared), dates, fresh)

    def _on_weekdays(self, given: Floats, days: Floats, rng: np.random.Generator) -> Floats:
        histogram = self.days.histogram
        if self.weekdays is None or not len(histogram.low):
            return days
        moved = days + (rng.choice(7, len(days), p=self.weekdays) - days + 3) % 7 - 3
        moved += 7 * (moved < histogram.low[0]) - 7 * (moved > histogram.high[-1])
        stays = pd.Series(given).isin(histogram.shared) | (moved < histogram.low[0])
        return np.where(stays, days, moved)


def day_of_month(dates: Floats) -> int | None:
    """Counted from 0, or -1 for the last, if all the dates have the same."""
    days = pd.unique(np.floor(dates))
    offsets = pd.unique(days - _first_day(_month(days)))
    if len(offsets) > 1 and (_first_day(_month(days + 1)) == days + 1).all():
        return -1
    return int(offsets[0]) if len(offsets) == 1 else None


def on_day_of_month(dates: Floats, day: int) -> Floats:
    """The nearest such day, at the same time of day."""
    months = np.where(np.isnan(dates), np.nan, _month(np.floor(dates) - day + 15))
    return np.asarray(_first_day(months) + day + dates % 1)


def _weekdays(days: Floats) -> Floats | None:
    counts = np.bincount((days % 7).astype(np.int64), minlength=7)
    if not len(days) or ((counts - counts.mean()) ** 2).sum() / counts.mean() < _WEEKDAYS_DIFFER:
        return None
    counts[counts < min(FEWEST, counts.max())] = 0
    return np.asarray(counts / counts.sum())


def _day_and_time(dates: Floats) -> tuple[Floats, Floats]:
    return np.divmod(np.rint(dates * MILLISECONDS_A_DAY), MILLISECONDS_A_DAY)


def _month(days: Floats) -> Floats:
    return days.astype("M8[D]").astype("M8[M]").astype(np.float64)


def _first_day(months: Floats) -> Floats:
    days = months.astype("M8[M]").astype("M8[D]").astype(np.float64)
    return np.where(np.isnan(months), np.nan, days)
