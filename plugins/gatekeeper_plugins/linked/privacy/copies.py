"""Real people whose history is in the release, and how small such a leak would have shown."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gatekeeper.plugin import (
    Dataset,
    DatasetMetric,
    Diagnosis,
    Estimate,
    Finding,
    Flagged,
    Group,
    Ints,
    Lack,
    Mask,
    Measure,
    Measurement,
    Study,
    Unavailable,
    Unit,
)
from gatekeeper.stats.excess import Scan, smallest_found
from gatekeeper.stats.intervals import wilson
from gatekeeper_plugins.linked.privacy.pool import Matches, matches
from gatekeeper_plugins.linked.privacy.search import compare
from gatekeeper_plugins.linked.privacy.surprise import BOTH, TIMES, VALUES

DEFAULT_LEVEL = 0.0025
_SHARES = (0.8, 0.2)  # of the level: for a few people in any disguise, and for one undisguised
_ENOUGH_TO_TELL = 30  # people, to conclude that histories single nobody out

COPIED = Measure(
    "histories.copied",
    "Histories copied",
    "Real people, of the source or the holdout, whose history a synthetic one follows more "
    "closely than chance allows.",
    Group.PRIVACY,
    "lower",
    (0, math.inf),
    Unit.PEOPLE,
    breach="Real people’s histories are in the release, as they were or in disguise.",
    advice="Draw every history from a model. A new id, another parent, shifted dates, dropped "
    "visits or a little noise do not hide a real one.",
)
SMALLEST_LEAK = Measure(
    "histories.smallest_leak",
    "Smallest leak of histories that would be found",
    "The share of histories that, were they added to the release word for word, would be found.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="There are too few histories for the search to be sure of finding copies. Finding "
    "none here shows little.",
    advice="Check a release with more of the source’s people or columns.",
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
    measures = (COPIED, SMALLEST_LEAK)

    def measure(self, study: Study) -> Iterator[Finding]:
        found, level = matches(study), study.levels.get(COPIED.name, DEFAULT_LEVEL)
        tests = [(scan, level * share) for scan, share in zip(_scans(found), _SHARES, strict=True)]
        excesses = [scan.excess(level) for scan, level in tests]
        flagged = np.logical_or.reduce([excess.flagged for excess in excesses])
        p_value = min(e.p_value / share for e, share in zip(excesses, _SHARES, strict=True))
        count, people = int(flagged.sum()), len(flagged)
        low, high = (end * people for end in wilson(count, people))
        expected = max(excess.expected for excess in excesses)
        estimate = Estimate(count, low, high, expected, min(p_value, 1.0), count, people)
        copies = _closest(found, flagged)
        yield Measurement(COPIED, estimate, diagnosis=_diagnosis(found, copies) if count else None)
        yield from _flagged(study, found, copies)
        yield _power(tests, len(found.pool.episodes.person) / people, study.rng("planting"))


def _scans(matches: Matches) -> tuple[Scan, Scan]:
    pool, best = matches.pool, matches.found.rows[:, 0]
    if_copied = pool.by_person(pool.itself - pool.crowd)
    scan = Scan(pool.by_person(matches.gaps, best), if_copied, pool.tail, len(best))
    whole = pool.is_whole(matches.found)
    return scan, replace(scan, scores=pool.by_person(matches.gaps[whole], best[whole]), fewest=1)


def _power(
    tests: list[tuple[Scan, float]], episodes_each: float, rng: np.random.Generator
) -> Measurement | Unavailable:
    if_copied = tests[0][0].if_copied
    people = len(if_copied)
    share = (smallest_found(tests, rng, episodes_each) or people) / people
    # It takes ln N nats to point at one person among N.
    if share > 0.1 and people >= _ENOUGH_TO_TELL and np.median(if_copied) < np.log(people):
        reason = "Most histories are so alike that a copy of one would point at nobody."
        return Unavailable(SMALLEST_LEAK, Lack.SUBJECT, reason)
    return Measurement(SMALLEST_LEAK, Estimate(share))


def _closest(matches: Matches, people: Mask) -> Ints:
    """For each of those people, the release's episode that is most like them."""
    order = np.argsort(-matches.gaps, kind="stable")[: np.isfinite(matches.gaps).sum()]
    person, first = np.unique(
        matches.pool.episodes.person[matches.found.rows[order, 0]], return_index=True
    )
    return np.asarray(order[first[people[person]]])


def _diagnosis(matches: Matches, copies: Ints) -> Diagnosis:
    pool = matches.pool
    nats = compare(matches.episodes, pool.episodes, copies, matches.found.rows[copies, 0]).sum(0)
    view = int(nats.argmax()) if nats.max() > 1.5 * nats[BOTH] else BOTH
    times = [h.rows.schema.order for h in pool.histories if view != VALUES]
    values = [name for h in pool.histories for name in h.shape.columns if view != TIMES]
    columns = tuple(dict.fromkeys(name for name in (*times, *values) if name))
    return Diagnosis(_KEPT[view], columns, COPIED.advice)


def _flagged(study: Study, matches: Matches, copies: Ints) -> Iterator[Flagged]:
    """Each pair of people, by their first rows in the first table that holds both."""
    pool = matches.pool
    original = pool.episodes.person[matches.found.rows[copies, 0]]
    for side, is_source in ((study.real, True), (study.holdout, False)):
        pending = pool.is_member[original] == is_source
        for name in side.tables if side else ():
            assert side is not None
            real = _first_rows(side, name, pool.person[original])
            release = _first_rows(study.release, name, matches.episodes.person[copies])
            if (both := pending & (real >= 0) & (release >= 0)).any():
                pairs = real[both].tolist(), release[both].tolist()
                yield Flagged(COPIED, *pairs, "real" if is_source else "holdout", name)
            pending &= ~both


def _first_rows(dataset: Dataset, name: str, people: Ints) -> Ints:
    table = dataset.tables[name]
    first = table.frame.index.to_series().groupby(table.person).min()
    return first.reindex(people, fill_value=-1).to_numpy(np.int64)
