"""Every real history, from the source and the holdout, and how alike chance makes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gatekeeper.plugin import (
    Dataset,
    Floats,
    Ints,
    Lack,
    Mask,
    Study,
    UnmeasurableError,
    seeded,
    shared,
    stack,
)
from gatekeeper.stats.search import Neighbours
from gatekeeper_plugins.longitudinal.histories import History, history, required_shapes
from gatekeeper_plugins.longitudinal.shapes import Shape, shapes
from gatekeeper_plugins.privacy.baseline import Baseline, Matched
from gatekeeper_plugins.privacy.histories.likelihood import BOTH, VIEWS
from gatekeeper_plugins.privacy.histories.search import compare, most_similar
from gatekeeper_plugins.privacy.histories.sequences import Segments
from gatekeeper_plugins.privacy.margins import gaps

FEWEST_PEOPLE = 10
WHOLE = 0.9  # of the evidence that a history gives against itself


@dataclass(frozen=True, eq=False, repr=False)
class HistoryPool:
    """People are numbered from 0 at random, so that a tie favours neither side."""

    histories: Sequence[History]
    person: Ints  # each one's number in their own dataset
    segments: Segments
    # Each view has its own: couples who visit together must not hide a copy of their values.
    baselines: Sequence[Baseline]


@dataclass(frozen=True, eq=False, repr=False)
class HistoryMatches:
    pool: HistoryPool
    person: Ints  # whose each of the release's segments is
    views: Sequence[Matched]


def is_whole(found: Neighbours, itself: Floats) -> Mask:
    """Whether each query is its best match over again, but perhaps for a shift in time."""
    return found.scores[:, 0] > WHOLE * itself[found.rows[:, 0]]


def history_matches(study: Study) -> HistoryMatches:
    people = [study.real.tables[shape.table].person for shape in required_shapes(study)]
    if len(pd.unique(np.concatenate(people))) < FEWEST_PEOPLE:
        reason = "There are too few real histories to tell a copy from chance."
        raise UnmeasurableError(Lack.EVIDENCE, reason)
    return _matches(study.real, study.holdout, study.release)


@shared
def _matches(real: Dataset, holdout: Dataset | None, release: Dataset) -> HistoryMatches:
    pool = _pool(real, holdout)
    segments = Segments.of(pool.histories, [history(release, shape) for shape in shapes(real)])
    views = [
        Matched(baseline, len(segments.person), found, gaps(found, baseline.neighbours))
        for baseline, found in zip(
            pool.baselines, most_similar(segments, pool.segments), strict=True
        )
    ]
    return HistoryMatches(pool, segments.person, views)


@shared
def _pool(real: Dataset, holdout: Dataset | None) -> HistoryPool:
    sides = [side for side in (real, holdout) if side is not None]
    people = [
        np.unique(np.concatenate([side.tables[shape.table].person for shape in shapes(real)]))
        for side in sides
    ]
    person = np.concatenate(people)
    order = seeded(0, "ties").permutation(len(person))
    numbers = np.split(np.argsort(order), [len(people[0])])
    histories = [_pooled(shape, sides, people, numbers) for shape in shapes(real)]
    segments = Segments.of(histories, histories)
    baselines = _baselines(segments, order < len(people[0]))
    return HistoryPool(histories, person[order], segments, baselines)


def _baselines(real: Segments, members: Mask) -> list[Baseline]:
    """One history that was entered twice says nothing about chance, and is left out."""
    each = np.arange(len(real.person))
    found, itself = most_similar(real, real), compare(real, real, each, each).T
    nulls = [gaps(neighbours, neighbours) for neighbours in found]
    # The evidence is a log likelihood ratio, so among N² pairs chance gives about 2 ln N.
    twice = is_whole(found[BOTH], itself[BOTH]) & (nulls[BOTH] > 3 * np.log(len(each)))
    return [
        Baseline(real.person, members, found[v], itself[v], np.where(twice, 0, nulls[v]))
        for v in VIEWS
    ]


def _pooled(shape: Shape, sides: list[Dataset], people: list[Ints], numbers: list[Ints]) -> History:
    parts = [history(side, shape) for side in sides]
    person = np.concatenate(
        [numbers[n][np.searchsorted(people[n], part.person)] for n, part in enumerate(parts)]
    )
    rows = replace(stack([part.rows.select(part.rows.features) for part in parts]), person=person)
    order = np.argsort(person, kind="stable")
    time = np.concatenate([part.time for part in parts])
    return History(shape, rows.take(order), time[order], order)
