"""Redraw amounts within the bins of a histogram whose bins each hold many people.

A value that many people share is a bin by itself. The others fall into runs between those, and
each run is cut into bins of about √n people, with smaller ones in its tails. No value is banned,
since a hole would mark a person as surely as a copy does.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.data.table import Floats, Ints, Mask
from gatekeeper.synthesis.census import FEWEST, FEWEST_AMONG_MANY, ValueCounts

_SCALE_POINTS = 12  # no more values than this, which repeat, are a scale with none between them
_GAP = 3  # times as wide as the ten people on either side of it: no bin spans that


@dataclass(frozen=True, repr=False)
class EqualCountBins:
    """Bins in order. A bin is uniform on the scale asinh(amount / unit), to follow heavy tails."""

    low: Floats
    high: Floats
    floor: Floats  # of the run that the bin belongs to
    ceiling: Floats
    unit: float
    step: float  # between the values that the column can hold, or 0

    @classmethod
    def of(cls, amounts: Floats, person: Ints | None, step: float) -> "EqualCountBins":
        """`amounts` holds no NaN."""
        census = ValueCounts.of(amounts, person)
        people = len(amounts) if person is None else len(pd.unique(person))
        is_scale = len(census.values) <= _SCALE_POINTS
        shared = census.held_by(FEWEST if is_scale else FEWEST_AMONG_MANY)
        rare = np.flatnonzero(~pd.Series(amounts).isin(shared))
        parts, unit = [np.tile(shared, (4, 1))], 1.0
        are_points = (
            is_scale and len(shared) and len(rare) > 1.5 * (len(census.values) - len(shared))
        )
        if len(rare) >= FEWEST and not are_points:
            rare = rare[np.argsort(amounts[rare], kind="stable")]
            unit = _unit(amounts[rare])
            runs = _Runs.of(amounts[rare], None if person is None else person[rare], shared, unit)
            parts.append(runs.bins(max(people**0.5, FEWEST_AMONG_MANY), shared, step))
        bins = np.hstack(parts)
        low, high, floor, ceiling = bins[:, np.argsort(bins[0] / 2 + bins[1] / 2, kind="stable")]
        return cls(low, high, floor, ceiling, unit, step)

    @property
    def shared(self) -> Floats:
        return self.low.compress(self.low == self.high)

    def bin_of(self, amounts: Floats, rng: np.random.Generator) -> Ints:
        """The nearest bin. An edge may fall among people of one value, and so divide them."""
        spread = amounts + self.step * (rng.random(len(amounts)) - 0.5)
        borders = np.maximum.accumulate(self.high[:-1] / 2 + self.low[1:] / 2)
        return borders.searchsorted(spread)

    def draw(self, bins: Ints, rng: np.random.Generator) -> Floats:
        low, high = (_scaled(end, self.unit)[bins] for end in (self.low, self.high))
        drawn = np.sinh(low + (high - low) * rng.random(len(bins))) * self.unit
        return np.asarray(drawn.clip(self.low[bins], self.high[bins]))


@dataclass(frozen=True, repr=False)
class _Runs:
    """Amounts that few people have, in order, and divided at shared values and at wide gaps."""

    amounts: Floats
    unit: float
    run: Ints
    weight: Floats  # each row's share of its person, within its run

    @classmethod
    def of(cls, amounts: Floats, person: Ints | None, shared: Floats, unit: float) -> "_Runs":
        breaks = (np.diff(shared.searchsorted(amounts)) > 0) | _gaps(_scaled(amounts, unit))
        run, weight = np.append(0, breaks.cumsum()), np.ones(len(amounts))
        if person is not None:
            pair = pd.factorize(run * (person.max() + 1) + person)[0]
            weight /= np.bincount(pair)[pair]
        # Too few for a bin of their own: they take the nearest one.
        kept = np.bincount(run, weight)[run] > FEWEST - 0.5
        return cls(amounts[kept], unit, pd.factorize(run[kept])[0], weight[kept])

    def bins(self, size: float, shared: Floats, step: float) -> Floats:
        """A line each for the bins' low and high ends, and for those of their runs."""
        if not len(self.run):
            return np.empty((4, 0))
        first = np.flatnonzero(np.diff(self.run, prepend=-1))
        last = np.append(first[1:], len(self.run)) - 1
        ahead = self.weight.cumsum()
        start, stop = (ahead - self.weight)[first], ahead[last]
        # An open end leaves out the outermost person, and is the mean of the next three.
        depth = np.minimum((stop - start + 1) / 2, FEWEST - 1)
        floor, ceiling = self._mean(start + 1, start + depth), self._mean(stop - depth, stop - 1)
        if step:
            floor, ceiling = self._on_grid(floor, step), self._on_grid(ceiling, step)
        below, above = (
            self._adjoining(first, 1, shared, step),
            self._adjoining(last, -1, shared, step),
        )
        floor = np.where(np.isnan(below), floor, below + step) - step / 2
        ceiling = np.where(np.isnan(above), ceiling, above - step) + step / 2

        middle = ahead - self.weight / 2
        from_floor = np.where(np.isnan(below)[self.run], middle - start[self.run], size)
        from_ceiling = np.where(np.isnan(above)[self.run], stop[self.run] - middle, size)
        opening = self._openings(np.minimum(from_floor, from_ceiling).clip(FEWEST_AMONG_MANY, size))
        run, at = self.run[opening], (ahead - self.weight)[opening]
        inner = self._mean(at - FEWEST / 2, at + FEWEST / 2).clip(floor[run], ceiling[run])
        low = np.where(opening == first[run], floor[run], inner)
        high = np.where(np.diff(run, append=-1) == 0, np.roll(low, -1), ceiling[run])
        return np.array([low, high, floor[run], ceiling[run]])

    def _openings(self, sizes: Floats) -> Ints:
        """The row that opens each bin, where each row asks for a bin of that many people."""
        shares = self.weight / sizes
        wanted = np.bincount(self.run, shares)
        whole = np.maximum(np.floor(wanted + 1e-9), 1)
        shares *= (whole / wanted)[self.run]
        return np.flatnonzero(np.diff(np.floor(shares.cumsum() - shares / 2), prepend=-1))

    def _mean(self, start: Floats, stop: Floats) -> Floats:
        """Of the people between two ranks."""
        scaled = _scaled(self.amounts, self.unit)
        centre = scaled[len(scaled) // 2]
        ranks = np.append(0, self.weight.cumsum())
        sums = np.append(0, (self.weight * (scaled - centre)).cumsum())
        mean = (np.interp(stop, ranks, sums) - np.interp(start, ranks, sums)) / (stop - start)
        return np.asarray(np.sinh(mean + centre) * self.unit)

    def _on_grid(self, amounts: Floats, step: float) -> Floats:
        origin = self.amounts[len(self.amounts) // 2]
        return np.asarray(np.rint((amounts - origin) / step) * step + origin)

    def _adjoining(self, ends: Ints, inward: int, shared: Floats, step: float) -> Floats:
        """The shared value that each run reaches at that end, or NaN if it stops short of one."""
        outer, inner = self.amounts[ends], self.amounts[ends + inward * (FEWEST - 1)]
        beyond = np.concatenate([[np.nan], shared, [np.nan]])[
            shared.searchsorted(outer) + (inward < 0)
        ]
        return np.where(
            np.abs(outer - beyond) <= np.abs(inner - outer) + 1.5 * step, beyond, np.nan
        )


def _gaps(scaled: Floats) -> Mask:
    at, reach = np.arange(len(scaled) - 1), FEWEST_AMONG_MANY
    gap = np.diff(scaled)
    around = scaled.take(at + 1 + reach, mode="clip") - scaled.take(at - reach, mode="clip") - gap
    return np.asarray((gap > _GAP * around) & (at >= FEWEST - 1) & (at < len(scaled) - FEWEST))


def _unit(amounts: Floats) -> float:
    """The scale is linear below this, which only a few amounts are, and logarithmic above."""
    sizes = np.abs(amounts[amounts != 0])
    if len(sizes) <= FEWEST:
        return 1.0
    has_both_signs = amounts[0] < 0 < amounts[-1]
    rank = len(sizes) // 10 if has_both_signs else FEWEST
    small = max(np.partition(sizes, rank)[rank], sizes.max() / 1e300, 1e-300)
    return float(10 ** np.floor(np.log10(small)))


def _scaled(amounts: Floats, unit: float) -> Floats:
    return np.asarray(np.arcsinh(amounts / unit))
