"""A release's rows, each matched to the real rows most like it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.plugin import Floats, Ints, Mask, Table, shared
from gatekeeper.stats.excess import Scan
from gatekeeper.stats.gaps import gaps
from gatekeeper.stats.search import Neighbours, Points, by_surprise, nearest
from gatekeeper_plugins.privacy.copying.cells import fingerprints
from gatekeeper_plugins.privacy.copying.pool import Pool
from gatekeeper_plugins.privacy.copying.repeats import ChanceRepeats, banded


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    pool: Pool
    release: Table  # each different row once
    rows: float  # how many chances the release had to match someone
    points: Points
    neighbours: Neighbours
    gaps: Floats
    verbatim: Ints  # for each real row, the release's row that equals it, or -1

    def near(self, side: Mask) -> Scan:
        """Are the people of `side` matched more closely than real people match each other?"""
        pool = self.pool
        scores = pool.by_person(self.gaps, self.neighbours.rows[:, 0])
        if_copied = pool.by_person(pool.gaps_if_copied)
        rows = self.rows * side[pool.table.person[self.neighbours.rows[:, 0]]].mean()
        return Scan(scores[side], if_copied[side], pool.tail, rows)

    def exact(self, side: Mask) -> Scan:
        """Are their own rows repeated more often than rows so rare repeat among real people?"""
        pool = self.pool
        own = pool.is_own & side[pool.table.person]
        rarity = np.where(own, banded(pool.rarity), -np.inf)
        scores = pool.by_person(np.where(self.verbatim >= 0, rarity, -np.inf))
        chance = ChanceRepeats.of(pool.repeats, rarity[own], len(pool.table))
        return Scan(scores[side], pool.by_person(rarity)[side], chance, self.rows, fewest=1)

    def best_pairs(self, people: Mask) -> tuple[Ints, Ints]:
        """For each of these people, a row of theirs and the release's row that is most like it."""
        equalled = np.flatnonzero((self.verbatim >= 0) & self.pool.is_own)
        closest_first = np.argsort(-self.gaps, kind="stable")
        real = np.concatenate([equalled, self.neighbours.rows[closest_first, 0]])
        release = np.concatenate([self.verbatim[equalled], closest_first])
        person, first = np.unique(self.pool.table.person[real], return_index=True)
        return real[first[people[person]]], release[first[people[person]]]


@shared
def matches(pool: Pool, release: Table) -> Matches:
    prints = pd.Index(fingerprints(pool.table, release))
    is_first = ~prints.duplicated()
    different = release.take(is_first)
    # Repeating its rows gives a release no more chances, but chance's own repeats do count.
    rows = min(len(release), len(different) * (1 + pool.crowding * len(release) / len(pool.table)))
    points = by_surprise(pool.table, different)
    found = nearest(points, pool.points, 4)
    verbatim = prints[is_first].get_indexer(pd.Index(pool.fingerprint))
    return Matches(pool, different, rows, points, found, gaps(found, pool.neighbours), verbatim)
