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
from gatekeeper.stats.intervals import counted_people
from gatekeeper_plugins.privacy.exceedance import (
    DEFAULT_LEVEL,
    ExceedanceTest,
    Excess,
)
from gatekeeper_plugins.privacy.histories.likelihood import BOTH, TIMES, VALUES, VIEWS
from gatekeeper_plugins.privacy.histories.pairs import flagged_pairs
from gatekeeper_plugins.privacy.histories.pool import HistoryMatches, HistoryPool, is_whole, matches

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
        views, scans, level = history_tests(study)
        excesses = [scan.excess(level) for scan in scans]
        flagged = np.logical_or.reduce([excess.flagged for excess in excesses])
        diagnosis = _diagnosis(views[0].pool, scans, flagged) if flagged.any() else None
        yield Measurement(COPIED, _counted(flagged, excesses), diagnosis=diagnosis)
        for view, excess in zip(views, excesses, strict=True):
            yield from flagged_pairs(study, COPIED, view, flagged & excess.flagged)
            flagged = flagged & ~excess.flagged


def history_tests(study: Study) -> tuple[list[HistoryMatches], list[ExceedanceTest], float]:
    """The view that each test reads, the tests, and the level of each."""
    views = matches(study)
    tests = [*map(_scan, views), _whole(views[BOTH])]
    return [*views, views[BOTH]], tests, study.levels.get(COPIED.name, DEFAULT_LEVEL) / len(tests)


def _scan(view: HistoryMatches) -> ExceedanceTest:
    """For a few people, in any disguise.

    It takes ln N nats to point at one person among N. Weaker matches are left out: how common they
    are depends on how faithful the release is, not on whom it copies.
    """
    pool, baseline, least = view.pool, view.baseline, np.log(len(view.pool.person))
    pointed, telling = view.found.scores[:, 0] >= least, np.flatnonzero(baseline.itself >= least)
    scores = pool.by_person(view.gaps[pointed], view.best[pointed])
    if_copied = pool.by_person((baseline.itself - baseline.crowd)[telling], telling)
    return ExceedanceTest(scores, if_copied, baseline.tail, len(view.best))


def _whole(view: HistoryMatches) -> ExceedanceTest:
    """For even one person, undisguised.

    Long histories that are only partly alike give large leads too, and so the tail says little of
    a whole one. But a likelihood ratio exceeds x with a chance of at most 1/x in each pair.
    """
    scan, whole = _scan(view), is_whole(view.found, view.baseline.itself)
    scores = view.pool.by_person(view.gaps[whole], view.best[whole])

    def chance(thresholds: Floats, rows: float) -> tuple[Floats, Floats]:
        mean, variance = scan.chance(thresholds, rows)
        bound = rows * len(view.pool.owner) * np.exp(-thresholds.clip(0) / _OVERSTATED)
        return np.minimum(mean, bound), np.where(bound < mean, bound, variance)

    return replace(scan, scores=np.minimum(scores, scan.scores), chance=chance, fewest=1)


def _counted(flagged: Mask, excesses: list[Excess]) -> Estimate:
    p_value = min(1.0, len(excesses) * min(excess.p_value for excess in excesses))
    expected = max(excess.expected for excess in excesses)
    return counted_people(int(flagged.sum()), len(flagged), expected, p_value)


def _diagnosis(pool: HistoryPool, scans: list[ExceedanceTest], flagged: Mask) -> Diagnosis:
    """Times alone, or values alone, where they say much more than the two together."""
    nats = np.array([scans[view].scores[flagged].clip(0).sum() for view in VIEWS])
    view = int(nats.argmax()) if nats.max() > 1.5 * nats[BOTH] else BOTH
    times = [h.rows.schema.order for h in pool.histories if view != VALUES]
    values = [name for h in pool.histories for name in h.shape.columns if view != TIMES]
    columns = tuple(dict.fromkeys(name for name in (*times, *values) if name))
    return Diagnosis(_KEPT[view], columns, COPIED.advice)
