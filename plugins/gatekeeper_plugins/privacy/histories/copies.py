"""Real people whose history is in the release."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gatekeeper.plugin import (
    DatasetMetric,
    Diagnosis,
    Estimate,
    Finding,
    Floats,
    Group,
    Mask,
    Measure,
    Measurement,
    Study,
    Unit,
)
from gatekeeper.stats import counted_people
from gatekeeper_plugins.privacy.baseline import Matched
from gatekeeper_plugins.privacy.exceedance import ExceedanceTest, Excess
from gatekeeper_plugins.privacy.histories.likelihood import BOTH, TIMES, VALUES, VIEWS
from gatekeeper_plugins.privacy.histories.pairs import flagged_pairs
from gatekeeper_plugins.privacy.histories.pool import (
    HistoryMatches,
    HistoryPool,
    history_matches,
    is_whole,
)
from gatekeeper_plugins.privacy.levels import whole_level

_OVERSTATED = 3  # times that the evidence may count one fact, since columns depend on each other

COPIED = Measure(
    "histories.copied",
    "Histories copied",
    "Real people, of the source or the holdout, whose history a synthetic one follows more "
    "closely than chance allows.",
    Group.PRIVACY,
    "lower",
    (0, math.inf),
    Unit.PEOPLE,
    upheld="No real person’s history was found in the release.",
    breach="Real people’s histories are in the release.",
    advice="Draw every history from a model. A new id, another parent, shifted dates, dropped "
    "visits or a little noise do not hide a real one.",
    term="near-duplicate test on sequences",
)
_KEPT = {
    BOTH: "Synthetic histories follow real people’s in both their timing and their values.",
    TIMES: "Synthetic histories keep the exact gaps between real people’s events.",
    VALUES: "Synthetic histories repeat real people’s values in order, whatever their dates.",
}


class HistoryCopies(DatasetMetric):
    """Aligns every synthetic history with the real ones most like it, allowing for shifted dates,
    dropped events and noise, and ignoring ids and parents. Then it asks whether more people are
    matched closely than real people match each other.
    """

    name = "history-copies"
    measures = (COPIED,)

    def measure(self, study: Study) -> Iterator[Finding]:
        found, tests, level = history_tests(study)
        excesses = [test.excess(level) for test in tests]
        flagged = np.logical_or.reduce([excess.flagged for excess in excesses])
        diagnosis = _diagnosis(found.pool, tests, flagged) if flagged.any() else None
        yield Measurement(COPIED, _counted(flagged, excesses), diagnosis=diagnosis)
        for view, excess in zip((*VIEWS, BOTH), excesses, strict=True):
            yield from flagged_pairs(study, COPIED, found, view, flagged & excess.flagged)
            flagged = flagged & ~excess.flagged


def history_tests(study: Study) -> tuple[HistoryMatches, list[ExceedanceTest], float]:
    """The matches, a test for each view and one for whole histories, and the level of each."""
    found = history_matches(study)
    tests = [*map(_near, found.views), _whole(found.views[BOTH])]
    return found, tests, whole_level(study, COPIED) / len(tests)


def _near(view: Matched, among: Mask | bool = True) -> ExceedanceTest:
    """For a few people, in any disguise.

    It takes ln N nats to point at one person among N. Weaker matches are left out: how common they
    are depends on how faithful the release is, not on whom it copies.
    """
    pool, least = view.pool, np.log(len(view.pool.members))
    scores = np.where(among & (view.neighbours.scores[:, 0] >= least), view.gaps, -np.inf)
    if_copied = np.where(pool.self_similarity >= least, pool.gaps_if_copied, -np.inf)
    return view.test(np.ones_like(pool.members), scores, if_copied, pool.tail)


def _whole(view: Matched) -> ExceedanceTest:
    """For even one person, undisguised.

    Long histories that are only partly alike give large gaps too, and so the tail says little of
    a whole one. But a likelihood ratio exceeds x with a chance of at most 1/x in each pair.
    """

    def chance(thresholds: Floats, rows: float) -> tuple[Floats, Floats]:
        mean, variance = view.pool.tail(thresholds, rows)
        bound = rows * len(view.pool.owner) * np.exp(-thresholds.clip(0) / _OVERSTATED)
        return np.minimum(mean, bound), np.where(bound < mean, bound, variance)

    test = _near(view, is_whole(view.neighbours, view.pool.self_similarity))
    return replace(test, chance=chance, fewest=1)


def _counted(flagged: Mask, excesses: list[Excess]) -> Estimate:
    p_value = min(1.0, len(excesses) * min(excess.p_value for excess in excesses))
    expected = max(excess.expected for excess in excesses)
    return counted_people(int(flagged.sum()), len(flagged), expected, p_value)


def _diagnosis(pool: HistoryPool, tests: list[ExceedanceTest], flagged: Mask) -> Diagnosis:
    """Times alone, or values alone, where they say much more than the two together."""
    nats = np.array([tests[view].scores[flagged].clip(0).sum() for view in VIEWS])
    view = int(nats.argmax()) if nats.max() > 1.5 * nats[BOTH] else BOTH
    times = [h.rows.schema.order for h in pool.histories if view != VALUES]
    values = [name for h in pool.histories for name in h.shape.columns if view != TIMES]
    columns = tuple(dict.fromkeys(name for name in (*times, *values) if name))
    return Diagnosis(_KEPT[view], columns, COPIED.advice)
