"""Every real history, from the source and the holdout, and how alike chance makes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gatekeeper.data.table import stack
from gatekeeper.plugin import (
    Dataset,
    Floats,
    Ints,
    Lack,
    Mask,
    Study,
    UnmeasurableError,
    shared,
)
from gatekeeper.stats.gaps import Tail, gaps, highest
from gatekeeper.stats.search import NO_ROW, Neighbours
from gatekeeper.study import seeded
from gatekeeper_plugins.linked.histories import History, history, required_shapes
from gatekeeper_plugins.linked.privacy.search import Index, compare
from gatekeeper_plugins.linked.privacy.tracks import Episodes
from gatekeeper_plugins.linked.shapes import Shape, shapes

FEWEST_PEOPLE = 10
WHOLE = 0.9  # of the evidence that a history gives against itself


@dataclass(frozen=True, eq=False, repr=False)
class Pool:
    """People are numbered from 0 at random, so that a tie favours neither side."""

    histories: Sequence[History]
    person: Ints  # each one's number in their own dataset
    is_member: Mask  # of the source
    index: Index
    neighbours: Neighbours
    itself: Floats  # for each episode, the evidence that a verbatim copy of it would give

    @property
    def episodes(self) -> Episodes:
        return self.index.real

    @cached_property
    def crowd(self) -> Floats:
        return np.asarray(self.neighbours.scores[:, :3].mean(axis=1))

    @cached_property
    def tail(self) -> Tail:
        """One history that was entered twice says nothing about chance, and is left out."""
        null = gaps(self.neighbours, self.neighbours)
        # The evidence is a log likelihood ratio, so among N² pairs chance gives about 2 ln N.
        twice = self.is_whole(self.neighbours) & (null > 3 * np.log(len(null)))
        return Tail.of(np.where(twice, 0, null))

    def is_whole(self, found: Neighbours) -> Mask:
        """Whether each query is its best match over again, but perhaps for a shift in time."""
        return found.scores[:, 0] > WHOLE * self.itself[found.rows[:, 0]]

    def by_person(self, scores: Floats, episodes: Ints | None = None) -> Floats:
        """Each person's highest score. `episodes` says whose each score is."""
        episodes = np.arange(len(scores)) if episodes is None else episodes
        found = episodes != NO_ROW
        return highest(scores[found], self.episodes.person[episodes[found]], len(self.person))


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    """The release's episodes, each with the real ones most like it."""

    pool: Pool
    episodes: Episodes
    found: Neighbours
    gaps: Floats


def matches(study: Study) -> Matches:
    people = [study.real.tables[shape.table].person for shape in required_shapes(study)]
    if len(np.unique(np.concatenate(people))) < FEWEST_PEOPLE:
        reason = "There are too few real histories to tell a copy from chance."
        raise UnmeasurableError(Lack.EVIDENCE, reason)
    return _matches(study.real, study.holdout, study.release)


@shared
def _matches(real: Dataset, holdout: Dataset | None, release: Dataset) -> Matches:
    pool = _pool(real, holdout)
    episodes = Episodes.of(pool.histories, [history(release, shape) for shape in shapes(real)])
    found = pool.index.search(episodes)
    return Matches(pool, episodes, found, gaps(found, pool.neighbours))


@shared
def _pool(real: Dataset, holdout: Dataset | None) -> Pool:
    sides = [side for side in (real, holdout) if side is not None]
    people = [
        np.unique(np.concatenate([side.tables[shape.table].person for shape in shapes(real)]))
        for side in sides
    ]
    person = np.concatenate(people)
    order = seeded(0, "ties").permutation(len(person))
    numbers = np.split(np.argsort(order), [len(people[0])])
    histories = [_pooled(shape, sides, people, numbers) for shape in shapes(real)]
    episodes = Episodes.of(histories, histories)
    index, each = Index(episodes), np.arange(len(episodes.person))
    itself = compare(episodes, episodes, each, each).max(axis=1)
    return Pool(
        histories, person[order], order < len(people[0]), index, index.search(episodes), itself
    )


def _pooled(shape: Shape, sides: list[Dataset], people: list[Ints], numbers: list[Ints]) -> History:
    parts = [history(side, shape) for side in sides]
    person = np.concatenate(
        [numbers[n][np.searchsorted(people[n], part.person)] for n, part in enumerate(parts)]
    )
    rows = replace(stack([part.rows.select(part.rows.features) for part in parts]), person=person)
    order = np.argsort(person, kind="stable")
    time = np.concatenate([part.time for part in parts])
    return History(shape, rows.take(order), time[order], order)
