"""An interval and a reference for any distance between two tables, from one pass over each.

Each table's people are dealt into 32 lots, and the lots into halves in 31 balanced ways (the rows
of a Hadamard matrix). Halves of one table against halves of the other give the spread. The real
table's halves against each other give what real data scores, which is rescaled to the two sizes.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Estimate, Floats, Ints, seeded

LOTS = 32
T95 = 2.04  # Student's t with 31 degrees of freedom

_HALVES = np.bitwise_count(np.arange(1, LOTS)[:, None] & np.arange(LOTS)) % 2
# Which lots make up each version of a table: all, then each half, then each other half.
VERSIONS = np.vstack([np.ones(LOTS), _HALVES, 1 - _HALVES])
WHOLE, HALVES, OTHER_HALVES = 0, slice(1, LOTS), slice(LOTS, None)

# A distance between the whole tables, between their halves, and between real halves, laid out
# like VERSIONS. The mean of several contrasts is the contrast of the mean distance.
Contrast = Floats
Distance = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True, repr=False)
class HalfSamples:
    real_lot: Ints  # for each row
    release_lot: Ints
    noise: float  # the sampling variance between the two tables, over that between real halves

    @classmethod
    def of(cls, real_person: Ints, release_person: Ints, seed: int) -> "HalfSamples":
        real, real_people = deal(real_person, LOTS, seeded(seed, "real lots"))
        release, release_people = deal(release_person, LOTS, seeded(seed, "release lots"))
        return cls(real, release, (1 + real_people / release_people) / 4)

    def counts(self, real_cell: Ints, release_cell: Ints) -> tuple[Floats, Floats]:
        """Rows in each cell, for each version of each table. A row in cell -1 is left out."""
        cells = int(max(real_cell.max(), release_cell.max())) + 2

        def versions(lot: Ints, cell: Ints) -> Floats:
            by_lot = np.bincount(cell * LOTS + (lot + LOTS), minlength=cells * LOTS)
            return VERSIONS @ by_lot.reshape(cells, LOTS)[1:].T

        return versions(self.real_lot, real_cell), versions(self.release_lot, release_cell)

    def contrast(
        self, distance: Distance, real: Floats, release: Floats, *, squared: bool = False
    ) -> Contrast:
        """`distance` takes stacks of versions. It runs from 0 to 1, and grows with the noise's
        standard deviation until it nears 1; if `squared`, it grows with the variance instead.
        """
        within = distance(real[HALVES], real[OTHER_HALVES])
        within = within * self.noise if squared else self._rescaled(within)
        return np.concatenate([distance(real[:LOTS], release[:LOTS]), within])

    @property
    def lots(self) -> Ints:
        """The real rows' and then the release's, which are numbered on from those."""
        return np.append(self.real_lot, LOTS + self.release_lot)

    def total_variations(self, tables: Iterable[Ints]) -> Contrast:
        """A contrast for each table of counts, cells by `lots`, that leaves no row out.

        Their totals are the same, so one product gives every difference between two shares.
        """
        real, release = np.split(np.kron(np.eye(2), VERSIONS), 2)
        first = np.vstack([real[:LOTS], real[HALVES]]).T
        second = np.vstack([release[:LOTS], real[OTHER_HALVES]]).T
        rows = np.bincount(self.lots, minlength=2 * LOTS)
        one, other = ((rows @ side).clip(1) for side in (first, second))
        apart = first * other - second * one  # whole numbers, so that equal shares cancel exactly
        found = np.array([np.abs(t[t.any(axis=1)] @ apart).sum(axis=0) for t in tables])
        found /= 2 * one * other
        found[:, OTHER_HALVES] = self._rescaled(found[:, OTHER_HALVES])
        return found

    def _rescaled(self, within: Floats) -> Floats:
        shrunk = self.noise / (1 + within.clip(0, 1) ** 2 * (self.noise - 1))
        return np.asarray(within * np.sqrt(shrunk))


def deal(person: Ints, hands: int, rng: np.random.Generator) -> tuple[Ints, int]:
    """Deal people evenly at random: the hand that each row falls in, and how many were dealt."""
    people, who = np.unique(person, return_inverse=True)
    return (rng.permutation(len(people)) % hands)[who], len(people)


def shares(counts: Floats) -> Floats:
    return np.asarray(counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1))


def total_variation(real_counts: Floats, release_counts: Floats) -> Floats:
    return np.asarray(np.abs(shares(real_counts) - shares(release_counts)).sum(axis=-1) / 2)


def estimate(contrast: Contrast, most: float = 1.0) -> Estimate:
    value, margin = contrast[WHOLE], T95 * contrast[HALVES].std()
    figures = (value, value - margin, value + margin, contrast[OTHER_HALVES].mean())
    value, low, high, reference = np.clip(figures, 0, most).tolist()
    return Estimate(value, low, high, reference)
