"""Every real person, from the source and the holdout, and how alike chance makes them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
from gatekeeper.stats.search import Neighbours, Points, by_surprise, nearest
from gatekeeper_plugins.privacy.baseline import Baseline
from gatekeeper_plugins.privacy.copies.census import Census, census, holds_events
from gatekeeper_plugins.privacy.copies.events import as_strangers, counted_once
from gatekeeper_plugins.privacy.copies.rarity import surprisals
from gatekeeper_plugins.privacy.margins import BeyondAll, Tail, gaps

_PAIRS = 80_000  # kept from a search, at 8 to 32 for each row: more find more blur, and cost more
_FEWEST_TO_SEARCH = 5
FEWEST_PEOPLE = 30  # to learn how alike chance makes them. With fewer, no release passes
NO_ROWS = "The release has no rows in this table."
TOO_FEW_PEOPLE = "There are too few real people to tell a copy from chance."


@dataclass(frozen=True, eq=False, repr=False)
class Pool(Census, Baseline):
    """The census, with each row matched to the rows of other people."""

    points: Points

    @property
    def one_row_decides(self) -> bool:
        """One event says too little, so whole histories are searched instead. And a few people
        cannot show how rare a row is, nor how often a record is entered twice. That excuses no
        rare table of a larger export, whose release could pass."""
        is_tiny = self.table.people < FEWEST_PEOPLE and self.table.schema.parent is None
        return not (holds_events(self.table) or is_tiny)

    @cached_property
    def shortfall_tail(self) -> tuple[float, Tail]:
        """The median of the gaps less their shortfalls, and the tail above it."""
        null = self.gaps - self.shortfalls(self.neighbours)
        return float(np.median(null)), Tail.of(null - np.median(null))

    @cached_property
    def shared_rarity_tail(self) -> BeyondAll:
        """A real row is counted among those who share its match's cells, and a release's row is
        not. So those are reckoned without it, and as at least twice as rare as with it."""
        few, matched, agrees = self._mostly_equal(self.points, self.neighbours, leeway=2)
        cell = pd.factorize(self.fingerprint)[0]
        apart = surprisals(self.table, self.links, np.bincount(cell)[cell], (matched, few))
        rarities = self._rarity(apart, agrees), self._rarity(self.surprisal[matched], agrees)
        null = np.full(len(self.table), -np.inf)
        null[few] = np.maximum(rarities[0], rarities[1] + np.log(2))
        return BeyondAll(np.sort(np.where(null > 0, null, -np.inf)))

    def shared_rarity(self, queries: Points, found: Neighbours) -> Floats:
        """The rarity of the cells that each query shares with its match, if only a few differ."""
        few, matched, agrees = self._mostly_equal(queries, found, leeway=1)
        rarity = np.full(len(queries), -np.inf)
        rarity[few] = self._rarity(self.surprisal[matched], agrees)
        return np.where(rarity > 0, rarity, -np.inf)

    def _mostly_equal(
        self, queries: Points, found: Neighbours, leeway: int
    ) -> tuple[Ints, Ints, Mask]:
        """The queries that differ in only a few cells, their matches, and where the two agree."""
        real, matched = self.points, found.rows[:, 0]
        differs = (queries.low != real.low[matched]) | (queries.high != real.high[matched])
        changed, most = differs.sum(axis=1), leeway * (2 if len(real.names) >= 10 else 1)
        few = np.flatnonzero((changed > 0) & (changed <= most))
        return few, matched[few], ~differs[few]

    def _rarity(self, surprisal: NDArray[np.float32], counted: Mask) -> Floats:
        return np.asarray((surprisal * counted).sum(axis=1, dtype=float) - np.log(len(self.table)))


def points_of(population: Table, table: Table) -> Points:
    return _discounted(by_surprise(population, table), population, table)


def _discounted(points: Points, population: Table, table: Table) -> Points:
    """Blanks come in blocks, so together a row's blanks surprise no more than being unique does."""
    if holds_events(population):
        points = counted_once(points, population, table)
    blank = table.frame[list(points.names)].isna().to_numpy()
    rows = np.flatnonzero(blank.any(axis=1))
    blank, floor = blank[rows], points.floor.copy()
    surprise = np.log(points.cap / np.where(blank, floor[rows], points.cap))
    excess = surprise.sum(axis=1, keepdims=True) / np.log(len(population))
    discounted = points.cap * np.exp(-surprise / excess.clip(1))
    floor[rows] = np.where(blank & (excess > 1), discounted, floor[rows])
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
    table, plain = people.table, by_surprise(people.table, people.table)
    queries = points = _discounted(plain, table, table)
    if holds_events(table):
        queries = _discounted(as_strangers(plain), table, table)
    found = nearest(queries, points, min(max(_PAIRS // len(points), 8), 32), other_people=True)
    owner, own_terms = table.person, points.high - points.low + points.floor
    return Pool(
        **vars(people),
        points=points,
        owner=owner,
        members=np.bincount(owner, people.is_member) > 0,
        neighbours=found,
        self_similarity=np.log(points.cap / own_terms).sum(axis=1, dtype=float),
        gaps=gaps(found, found),
    )
