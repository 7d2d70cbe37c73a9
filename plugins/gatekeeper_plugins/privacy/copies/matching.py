"""A release's rows, each matched to the real rows most like it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gatekeeper.plugin import Floats, Ints, Mask, Table, shared
from gatekeeper.stats.search import Points, nearest
from gatekeeper_plugins.privacy.baseline import Matched
from gatekeeper_plugins.privacy.constants import NEARLY_WHOLE
from gatekeeper_plugins.privacy.copies.cells import fingerprints
from gatekeeper_plugins.privacy.copies.pool import Pool, points_of
from gatekeeper_plugins.privacy.copies.repeats import ChanceRepeats, banded
from gatekeeper_plugins.privacy.exceedance import ExceedanceTest
from gatekeeper_plugins.privacy.margins import Tail, gaps


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Matched):
    pool: Pool
    release: Table  # each different row once
    repeats: Floats  # for each, how many of `rows` it stands for
    points: Points
    verbatim: Ints  # for each real row, the release's row that equals it, or -1
    shares_twins: bool  # records entered twice may explain its verbatim rows

    def near(self, side: Mask) -> ExceedanceTest:
        """Are the people of `side` matched more closely than real people match each other?"""
        return self._scan(side, self.gaps, self.pool.gaps_if_copied, self.pool.tail)

    def barely_edited(self, side: Mask) -> ExceedanceTest:
        """The same, with each gap less its shortfall, which look-alikes seldom keep small."""
        pool, (usual, chance) = self.pool, self.pool.shortfall_tail
        scores = self.gaps - pool.shortfalls(self.neighbours) - usual
        return self._scan(side, scores, pool.gaps_if_copied - usual, chance)

    def _scan(self, side: Mask, scores: Floats, if_copied: Floats, chance: Tail) -> ExceedanceTest:
        matched = self.neighbours.rows[:, 0]
        left_to_exact = self.shares_twins & (self.verbatim[matched] == np.arange(len(matched)))
        return self.test(side, np.where(left_to_exact, -np.inf, scores), if_copied, chance)

    def nearly_whole(self, side: Mask) -> ExceedanceTest:
        """Look-alikes share part of a row. A match on nearly all of it can decide alone."""
        near = self.near(side)
        scores = np.where(near.scores > NEARLY_WHOLE * near.if_copied, near.scores, -np.inf)
        return replace(near, scores=scores, fewest=1)

    def mostly_equal(self, side: Mask) -> ExceedanceTest:
        """Does a row equal a person's in all but a few cells, where the rest are too rare for it?

        Chance is set by real rows that differ in up to twice as many.
        """
        pool, matched = self.pool, self.neighbours.rows[:, 0]
        scores = pool.by_person(pool.shared_rarity(self.points, self.neighbours), matched)[side]
        unplanted = np.full(len(scores), -np.inf)  # verbatim copies are left to `exact`
        return ExceedanceTest(scores, unplanted, pool.shared_rarity_tail, self.rows, fewest=1)

    def exact(self, side: Mask) -> ExceedanceTest:
        """Are their own rows repeated more often than rows so rare repeat among real people?"""
        pool = self.pool
        own = pool.is_own & side[pool.table.person]
        rarity = np.where(own, banded(pool.rarity), -np.inf)
        scores = pool.by_person(np.where(self.verbatim >= 0, rarity, -np.inf))
        pairs = (own.sum() / pool.is_member.sum()) ** 2  # twins grow with the square of the rows
        twins = round(pool.twins_within * pairs) if self.shares_twins else 0
        chance = ChanceRepeats.of(pool.repeats, rarity[own], len(pool.table), twins)
        test = ExceedanceTest(scores[side], pool.by_person(rarity)[side], chance, self.rows)
        return replace(test, fewest=1) if pool.one_row_decides else test

    def best_pairs(self, people: Mask) -> tuple[Ints, Ints]:
        """For each of these people, a row of theirs, and the index of the release's likest row."""
        if not people.any():
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        equalled = np.flatnonzero((self.verbatim >= 0) & self.pool.is_own)
        pairs = np.hstack([(equalled, self.verbatim[equalled]), self.closest_first()])
        real, release = self.first_of_each(people, *pairs)
        return real, self.release.frame.index.to_numpy()[release]


@shared
def matches(pool: Pool, release: Table) -> Matches:
    prints = pd.Index(fingerprints(pool.table, release))
    is_first, again = ~prints.duplicated(), np.bincount(prints.factorize()[0]) - 1
    different = release.take(is_first)
    # Repeating its rows gives a release no more chances, but chance's own repeats do count.
    rows = min(len(release), len(different) * (1 + pool.crowding * len(release) / len(pool.table)))
    repeats = 1 + again * (rows - len(different)) / max(again.sum(), 1)
    points = points_of(pool.table, different)
    found = nearest(points, pool.points, pool.neighbours.rows.shape[1])
    verbatim = prints[is_first].get_indexer(pd.Index(pool.fingerprint))
    twins = pool.twins_explain(int((verbatim >= 0).sum()), len(release), len(different))
    found_gaps = gaps(found, pool.neighbours)
    return Matches(pool, rows, found, found_gaps, different, repeats, points, verbatim, twins)
