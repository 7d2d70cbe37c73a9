"""Every real person, from the source and the holdout, and how alike chance makes them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gatekeeper.data.table import stack
from gatekeeper.plugin import (
    Floats,
    Ints,
    Lack,
    Mask,
    Table,
    TableStudy,
    UnmeasurableError,
    shared,
)
from gatekeeper.stats.gaps import Tail, gaps, highest
from gatekeeper.stats.search import Neighbours, Points, by_surprise, contributions, nearest
from gatekeeper_plugins.privacy.copying.cells import fingerprints
from gatekeeper_plugins.privacy.copying.rarity import rarities
from gatekeeper_plugins.privacy.copying.repeats import Repeats

_FEWEST_TO_SEARCH = 5
TOO_FEW_PEOPLE = "There are too few real people to tell a copy from chance."


@dataclass(frozen=True, eq=False, repr=False)
class Pool:
    """Arrays have an entry for each row of `table`, which holds a record entered twice only once.

    Rows are shuffled, so that ties in a search favour neither the source nor the holdout.
    """

    table: Table  # people are numbered from 0
    position: Ints  # in the source's rows followed by the holdout's
    is_member: Mask  # of the source
    fingerprint: Ints
    is_own: Mask  # no one else has this row
    rarity: Floats
    repeats: Repeats
    crowding: float  # how many other rows equal the average row
    twins_within: int  # the source's rows that were dropped as entered twice
    twins_across: Ints  # the positions of the holdout's rows dropped as entered in the source too
    points: Points
    neighbours: Neighbours
    gaps: Floats
    tail: Tail

    @cached_property
    def members(self) -> Mask:
        """For each person."""
        return np.bincount(self.table.person, self.is_member) > 0

    @cached_property
    def gaps_if_copied(self) -> Floats:
        rows = np.arange(len(self.table))
        itself = contributions(self.points, self.points, rows, rows).sum(axis=1)
        return np.asarray(itself - self.neighbours.scores[:, :3].mean(axis=1))

    def by_person(self, scores: Floats, rows: Ints | None = None) -> Floats:
        """Each person's highest score. `rows` says which row each score belongs to."""
        owners = self.table.person if rows is None else self.table.person[rows]
        return highest(scores, owners, len(self.members))


def points_of(population: Table, table: Table) -> Points:
    """Blanks come in blocks, so together a row's blanks surprise no more than being unique does."""
    points = by_surprise(population, table)
    blank = table.frame[list(points.names)].isna().to_numpy()
    surprise = np.log(points.cap / np.where(blank, points.floor, points.cap))
    excess = surprise.sum(axis=1, keepdims=True) / np.log(len(population))
    discounted = points.cap * np.exp(-surprise / excess.clip(1))
    floor = np.where(blank & (excess > 1), discounted, points.floor).astype(np.float32)
    return replace(points, floor=floor)


def pool_of(study: TableStudy) -> Pool:
    if not study.real.features:
        raise UnmeasurableError(Lack.SUBJECT, "The table has no numbers, dates or categories.")
    if study.real.people < _FEWEST_TO_SEARCH:
        lack = Lack.EVIDENCE if study.real.schema.parent is None else Lack.SUBJECT
        raise UnmeasurableError(lack, TOO_FEW_PEOPLE)
    return _pool(study.real, study.holdout)


@shared
def _pool(real: Table, holdout: Table | None) -> Pool:
    both = stack([t.select(real.features) for t in (real, holdout) if t is not None])
    prints = fingerprints(both, both)
    cell = pd.factorize(prints)[0]
    first = np.unique(cell, return_index=True)[1]
    is_new_to_person = ~pd.DataFrame({"cell": cell, "person": both.person}).duplicated().to_numpy()
    people, rows = np.bincount(cell[is_new_to_person]), np.bincount(cell)
    rarity = rarities(both, rows[cell])
    repeats = Repeats.of(rarity[first], people)
    twice = repeats.is_entered_twice(rarity[first], people)
    is_twin = twice[cell] & (both.person != both.person[first[cell]])
    is_member = np.arange(len(both)) < len(real)
    kept = np.random.default_rng(0).permutation(np.flatnonzero(~is_twin))
    table = replace(both.take(kept), person=np.unique(both.person[kept], return_inverse=True)[1])
    points = points_of(table, table)
    neighbours = nearest(points, points, 4, other_people=True)
    null = gaps(neighbours, neighbours)
    return Pool(
        table=table,
        position=kept,
        is_member=is_member[kept],
        fingerprint=prints[kept],
        is_own=((twice | (people == 1))[cell] & is_new_to_person)[kept],
        rarity=rarity[kept],
        repeats=repeats,
        crowding=float(np.bincount(cell[kept])[cell[kept]].mean() - 1),
        twins_within=int((is_twin & is_member).sum()),
        twins_across=np.flatnonzero(is_twin & ~is_member & is_member[first[cell]]),
        points=points,
        neighbours=neighbours,
        gaps=null,
        tail=Tail.of(null),
    )
