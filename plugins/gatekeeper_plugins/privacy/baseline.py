"""What the searches of rows and of histories share, once each has found its nearest neighbours.

A record is a row, or a segment of a history. A person may have several.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper.stats.search import NO_ROW, Neighbours
from gatekeeper_plugins.privacy.exceedance import Chance, ExceedanceTest
from gatekeeper_plugins.privacy.margins import Tail, highest


@dataclass(frozen=True, eq=False, repr=False)
class Baseline:
    """The records of the source and the holdout, and how alike chance makes different people's."""

    owner: Ints  # whose each record is. People are numbered from 0
    members: Mask  # for each person, whether they are of the source
    neighbours: Neighbours
    self_similarity: Floats  # what a verbatim copy of each record would score
    gaps: Floats

    @cached_property
    def tail(self) -> Tail:
        return Tail.of(self.gaps)

    @cached_property
    def gaps_if_copied(self) -> Floats:
        return np.asarray(self.self_similarity - self.neighbours.scores[:, :3].mean(axis=1))

    def shortfalls(self, found: Neighbours) -> Floats:
        """How much less similar each best match is than a verbatim copy would be."""
        return np.asarray(self.self_similarity[found.rows[:, 0]] - found.scores[:, 0])

    def by_person(self, scores: Floats, records: Ints | None = None) -> Floats:
        """Each person's highest score. `records` says which record each score belongs to."""
        if records is None:
            return highest(scores, self.owner, len(self.members))
        scores = np.where(records == NO_ROW, -np.inf, scores)
        return highest(scores, self.owner[records], len(self.members))


@dataclass(frozen=True, eq=False, repr=False)
class Matched:
    """A release's records, each with the real ones most like it."""

    pool: Baseline
    rows: float  # how many chances the release had to match someone
    neighbours: Neighbours
    gaps: Floats

    def test(self, side: Mask, scores: Floats, if_copied: Floats, chance: Chance) -> ExceedanceTest:
        """For the people of `side`. `scores` is by the release's records, `if_copied` by real."""
        pool, matched = self.pool, self.neighbours.rows[:, 0]
        rows = self.rows * side[pool.owner[matched]].sum() / max(len(matched), 1)
        by_person = pool.by_person(scores, matched), pool.by_person(if_copied)
        return ExceedanceTest(by_person[0][side], by_person[1][side], chance, rows)

    def closest_first(self) -> tuple[Ints, Ints]:
        """Every match as a real record and the release's, from the one that stands out most."""
        order = np.argsort(-self.gaps, kind="stable")[: np.isfinite(self.gaps).sum()]
        return self.neighbours.rows[order, 0], order

    def first_of_each(self, people: Mask, real: Ints, release: Ints) -> tuple[Ints, Ints]:
        """Of those pairs of records, the first of each of these people."""
        person, first = np.unique(self.pool.owner[real], return_index=True)
        return real[first[people[person]]], release[first[people[person]]]
