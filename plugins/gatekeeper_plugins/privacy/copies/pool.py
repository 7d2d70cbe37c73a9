"""Every real person, from the source and the holdout, and how alike chance makes them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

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
from gatekeeper.stats.search import Neighbours, Points, by_surprise, contributions, nearest
from gatekeeper_plugins.privacy.copies.census import Census, census
from gatekeeper_plugins.privacy.margins import Tail, gaps, highest

_PAIRS = 80_000  # kept from a search, at 8 to 32 for each row: more find more blur, and cost more
_FEWEST_TO_SEARCH = 5
NO_ROWS = "The release has no rows in this table."
TOO_FEW_PEOPLE = "There are too few real people to tell a copy from chance."


@dataclass(frozen=True, eq=False, repr=False)
class Pool(Census):
    """The census, with each row matched to the rows of other people."""

    points: Points
    neighbours: Neighbours
    gaps: Floats
    tail: Tail

    @cached_property
    def members(self) -> Mask:
        """For each person."""
        return np.bincount(self.table.person, self.is_member) > 0

    @cached_property
    def self_similarity(self) -> Floats:
        rows = np.arange(len(self.table))
        return np.asarray(contributions(self.points, self.points, rows, rows).sum(axis=1))

    @cached_property
    def gaps_if_copied(self) -> Floats:
        return np.asarray(self.self_similarity - self.neighbours.scores[:, :3].mean(axis=1))

    def shortfalls(self, found: Neighbours) -> Floats:
        """How much less similar each best match is than a verbatim copy would be."""
        return np.asarray(self.self_similarity[found.rows[:, 0]] - found.scores[:, 0])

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
    if not len(study.release):
        raise UnmeasurableError(Lack.SUBJECT, NO_ROWS)
    if study.real.people < _FEWEST_TO_SEARCH:
        lack = Lack.EVIDENCE if study.real.schema.parent is None else Lack.SUBJECT
        raise UnmeasurableError(lack, TOO_FEW_PEOPLE)
    return _pool(study.real, study.holdout)


@shared
def _pool(real: Table, holdout: Table | None) -> Pool:
    people = census(real, holdout)
    points = points_of(people.table, people.table)
    found = nearest(points, points, min(max(_PAIRS // len(points), 8), 32), other_people=True)
    null = gaps(found, found)
    return Pool(**vars(people), points=points, neighbours=found, gaps=null, tail=Tail.of(null))
