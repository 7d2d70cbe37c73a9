"""A column as a few bins for the model, each made of the pieces that values are drawn from."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Column, Floats, Ints

SURE = 3  # standard deviations of noise, beyond which a count is taken to hold people


@dataclass(frozen=True)
class Allowance:
    """What one column may spend, and what is already known with noise."""

    rho: float  # for one look at the column
    delta: float
    people: float
    bins: int  # as many as the model can afford for amounts


@dataclass(frozen=True, repr=False)
class Binning:
    """It follows from noisy counts alone. A label or a blank is a piece of no width."""

    column: Column  # of the release
    low: Floats
    high: Floats
    weight: Floats
    bin: Ints
    has_rest: bool  # whether a last bin holds the values that were too rare to be named

    @property
    def size(self) -> int:
        return int(self.bin.max()) + 1 + self.has_rest

    def bins_of(self, pieces: Ints) -> Ints:
        """Each row's bin, where the piece -1 is a value that was not named."""
        rest = self.size - 1 if self.has_rest else self.bin[self.weight.argmax()]
        return np.append(self.bin, rest)[pieces]

    def values(self, bins: Ints, rng: np.random.Generator) -> Floats:
        """A row of the last bin, which has no pieces, takes any value that was named."""
        pieces = np.empty(len(bins), dtype=np.int64)
        for number in range(self.size):
            own = np.flatnonzero((self.bin == number) | (number > self.bin.max()))
            rows, weight = bins == number, self.weight[own] + 1e-9
            pieces[rows] = rng.choice(own, rows.sum(), p=weight / weight.sum())
        low, high = self.low[pieces], self.high[pieces]
        return low + (high - low) * rng.random(len(bins))


def has_rest(named: Floats, allowance: Allowance, scale: float) -> bool:
    return bool(allowance.people - named.sum() > SURE * scale * np.sqrt(len(named) + 1))


def counted(cells: Ints, size: int) -> Ints:
    """How many rows are in each of `size` cells. Any other number is in none."""
    inside = (cells >= 0) & (cells < size)
    return np.bincount(cells[inside], minlength=size)
