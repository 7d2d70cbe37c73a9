"""Count people, not rows, and pool bins until each holds enough of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import add

import numpy as np
import pandas as pd

from gatekeeper.data.shared import shared
from gatekeeper.data.table import Floats, Ints, Mask, Table
from gatekeeper.exhibits import Sample
from gatekeeper.report.disclosure.noise import HIGHEST_THRESHOLD
from gatekeeper.report.figure import FEWEST
from gatekeeper.stats.counting import is_one_row_each, people_in


def is_few(people: float) -> bool:
    return 0 < people < FEWEST


def are_few(person: Ints) -> bool:
    """Whether these rows belong to 1 to 9 people."""
    return is_few(len(_some_of(person)))


def has_people(person: Ints, least: int) -> bool:
    return len(_some_of(person, least)) >= least


def part_of(sample: Sample, rows: Mask) -> Sample:
    return Sample(sample.values[rows], sample.person[rows])


def known(sample: Sample) -> Sample:
    rows = np.isfinite(sample.values)
    return sample if rows.all() else part_of(sample, rows)


def are_whole(values: Floats) -> bool:
    return bool((np.floor(values) == values).all())


@shared
def people_with_label(table: Table, column: str) -> Ints:
    labels = len(table.frame[column].array.categories)
    return people_in(table.labels(column) + 1, table.person, labels + 1)[1:]


def inner_range(sample: Sample, tail: Callable[[int], int]) -> tuple[float, float] | None:
    """The values that `tail(people)` people reach or go beyond, at each end."""
    lows = highs = sample.values
    if not is_one_row_each(sample.person):
        each = pd.Series(sample.values, copy=False).groupby(sample.person, sort=False)
        lows, highs = np.asarray(each.min()), np.asarray(each.max())
    if len(lows) < FEWEST:
        return None
    rank = tail(len(lows))
    return float(np.partition(lows, rank - 1)[rank - 1]), float(np.partition(highs, -rank)[-rank])


def _some_of(person: Ints, most: int = HIGHEST_THRESHOLD) -> frozenset[int]:
    """At least `most` different people, or else all of them."""
    spread = frozenset(person[:: len(person) // (2 * most) + 1].tolist())
    if len(spread) >= min(most, len(person)):
        return spread
    return frozenset(pd.unique(person)[:most].tolist())


@dataclass(frozen=True)
class Bin:
    """One bin or label, in each of several samples.

    It keeps some of each sample's people, which is enough to tell whether a union of bins reaches
    a threshold, although one person may be in several of them.
    """

    members: tuple[int, ...]  # the original bins
    rows: tuple[int, ...]
    people: tuple[frozenset[int], ...]

    def __add__(self, other: "Bin") -> "Bin":
        return Bin(
            self.members + other.members,
            tuple(map(add, self.rows, other.rows)),
            tuple(map(frozenset.union, self.people, other.people)),
        )

    def holds(self, least: int) -> list[bool]:
        return [len(people) >= least for people in self.people]


def tally(samples: Iterable[tuple[Ints, Ints]], size: int) -> list[Bin]:
    """Each sample gives its rows' bins and people."""
    by_sample = []
    for bins, person in samples:
        ends = np.cumsum(np.bincount(bins, minlength=size))
        order = np.argsort(bins.astype(np.int16), kind="stable")  # a radix sort
        by_sample.append(np.split(person[order], ends[:-1]))
    return [
        Bin((index,), tuple(map(len, people)), tuple(map(_some_of, people)))
        for index, people in enumerate(zip(*by_sample, strict=True))
    ]


def pool_neighbours(bins: Sequence[Bin], is_enough: Callable[[Bin], bool]) -> list[Bin]:
    """Ordered bins, joined until each is enough. Empty where even all of them together are not.

    An empty bin is pooled like a sparse one, or one person's arrival in it would show.
    """
    pooled: list[Bin] = []
    for each in bins:
        pooled.append(pooled.pop() + each if pooled and not is_enough(pooled[-1]) else each)
    while len(pooled) > 1 and not is_enough(pooled[-1]):
        pooled[-2:] = [pooled[-2] + pooled[-1]]
    return pooled if is_enough(pooled[-1]) else []
