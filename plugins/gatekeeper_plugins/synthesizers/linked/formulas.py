"""Numbers that follow from dates: a year of birth, a study day, an age at a visit."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd

from gatekeeper.plugin import Floats
from gatekeeper.plugin.synthesis import FEWEST
from gatekeeper_plugins.synthesizers.linked.partial_table import Values

Formula = Callable[[Values], Floats]

_UNITS = (1, 7, 365.25)  # days
_MOST_DATES = 30
_SAMPLE = 2000
_NEARLY_ALL = 0.9


def date_formula(dates: Values, numbers: Floats) -> Formula | None:
    """The formula in the dates that gives nearly all the numbers, if one does."""
    rows = np.flatnonzero(~np.isnan(numbers))
    rows = rows[:: 1 + len(rows) // _SAMPLE]
    if len(rows) < FEWEST or np.ptp(numbers := numbers[rows]) < 3:
        return None
    dates = {name: dates[name][rows] for name in list(dates)[-_MOST_DATES:]}

    def matched(formula: Formula) -> float:
        return float(np.mean(np.abs(formula(dates) - numbers) < 0.75))

    best = max(_candidates(dates, numbers), key=matched, default=None)
    return best if best and matched(best) >= _NEARLY_ALL else None


def _candidates(dates: Values, numbers: Floats) -> Iterator[Formula]:
    for name in dates:
        yield from (partial(_part, name, part) for part in ("year", "month", "day"))
    for end, start in permutations(dates, 2):
        for unit in _UNITS:
            elapsed = _elapsed(end, start, unit, (0, 0), dates)
            extra = numbers - elapsed
            if np.mean(np.abs(extra) <= 1) >= _NEARLY_ALL:
                sides = (extra[side] for side in (elapsed < 0, elapsed >= 0))
                offsets = tuple(float(np.median(side)) if len(side) else 0.0 for side in sides)
                yield partial(_elapsed, end, start, unit, offsets)


def _part(name: str, part: str, dates: Values) -> Floats:
    days = pd.DatetimeIndex(np.floor(dates[name]).astype("M8[D]"))
    return np.asarray(getattr(days, part), dtype=float)


def _elapsed(
    end: str, start: str, unit: float, offsets: tuple[float, ...], dates: Values
) -> Floats:
    """The offsets, before the start and from it, allow for rounding down and for no day 0."""
    elapsed = (np.floor(dates[end]) - np.floor(dates[start])) / unit
    return np.asarray(elapsed + np.where(elapsed < 0, *offsets))
