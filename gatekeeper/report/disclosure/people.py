"""Count people, not rows, and pool cells until none holds only a few."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pandas as pd

from gatekeeper.data.table import Ints
from gatekeeper.exhibits import Sample
from gatekeeper.report.figure import FEWEST


def is_few(people: float) -> bool:
    return 0 < people < FEWEST


def people_in(cells: Ints, person: Ints, size: int) -> Ints:
    """How many people have a row in each of the cells 0 to `size` - 1."""
    return np.bincount(pd.unique(person * size + cells) % size, minlength=size)


def inner_range(sample: Sample, tail: Callable[[int], int]) -> tuple[float, float] | None:
    """The values that `tail(people)` people reach or go beyond, at each end."""
    lows = highs = sample.values
    if not (np.diff(sample.person) > 0).all():  # someone may have several rows
        each = pd.Series(sample.values).groupby(sample.person, sort=False)
        lows, highs = np.asarray(each.min()), np.asarray(each.max())
    if len(lows) < FEWEST:
        return None
    rank = tail(len(lows))
    return float(np.partition(lows, rank - 1)[rank - 1]), float(np.partition(highs, -rank)[-rank])


@dataclass(frozen=True)
class Cell:
    """One bin or label, in each of several samples.

    It keeps up to ten of each sample's people, which is enough to tell whether a union of cells
    holds ten, although one person may be in several of them.
    """

    members: tuple[int, ...]  # the original cells
    rows: tuple[int, ...]
    witnesses: tuple[frozenset[int], ...]

    def __add__(self, other: "Cell") -> "Cell":
        return Cell(
            self.members + other.members,
            tuple(map(add, self.rows, other.rows)),
            tuple(map(frozenset.union, self.witnesses, other.witnesses)),
        )

    @property
    def is_safe(self) -> bool:
        return not any(is_few(len(people)) for people in self.witnesses)


def tally(samples: Iterable[tuple[Ints, Ints]], size: int) -> list[Cell]:
    """Each sample gives its rows' cells and people."""
    by_sample = []
    for cells, person in samples:
        ends = np.cumsum(np.bincount(cells, minlength=size))
        order = np.argsort(cells.astype(np.int16), kind="stable")  # a radix sort
        by_sample.append(np.split(person[order], ends[:-1]))
    return [
        Cell((index,), tuple(map(len, people)), tuple(map(_witnesses, people)))
        for index, people in enumerate(zip(*by_sample, strict=True))
    ]


def _witnesses(person: Ints) -> frozenset[int]:
    first = frozenset(person[:FEWEST].tolist())
    if len(first) == min(FEWEST, len(person)):
        return first
    return frozenset(pd.unique(person)[:FEWEST].tolist())


def pool_neighbours(cells: Sequence[Cell]) -> list[Cell]:
    """Ordered cells, joined until each is safe. Empty where even all of them together are not."""
    pooled: list[Cell] = []
    for cell in cells:
        pooled.append(pooled.pop() + cell if pooled and not pooled[-1].is_safe else cell)
    while len(pooled) > 1 and not pooled[-1].is_safe:
        pooled[-2:] = [pooled[-2] + pooled[-1]]
    return pooled if pooled[-1].is_safe else []


def pool_smallest(cells: Sequence[Cell], rest: Cell) -> tuple[list[Cell], Cell]:
    """Move unsafe cells to `rest`, then the smallest others until subtraction tells nothing."""
    kept = sorted((cell for cell in cells if cell.is_safe), key=lambda cell: -cell.rows[0])
    rest = reduce(add, (cell for cell in cells if not cell.is_safe), rest)
    while kept and not rest.is_safe:
        rest += kept.pop()
    return kept, rest
