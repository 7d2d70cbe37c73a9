"""The copy search: real people who have a synthetic row closer than chance allows."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from gatekeeper.plugin import (
    Estimate,
    Finding,
    Flagged,
    Group,
    Lack,
    Mask,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    Unavailable,
    Unit,
)
from gatekeeper.stats.excess import Scan
from gatekeeper_plugins.privacy.copying.leaks import (
    DEFAULT_LEVEL,
    Leak,
    find_leaks,
    people_counted,
)
from gatekeeper_plugins.privacy.copying.pool import pool_of

PEOPLE = Measure(
    "copies.people",
    "People copied",
    "Real people who have a synthetic row more like them than chance allows.",
    Group.PRIVACY,
    "lower",
    (0, math.inf),
    Unit.PEOPLE,
    breach="Rows of the release are copies of real people, word for word or in disguise.",
    advice="Make the release again with a synthesizer that does not hand out or edit real rows.",
)
EXACT = Measure(
    "copies.exact",
    "People who appear verbatim",
    "Real people whose row, which no one else shares, is in the release word for word.",
    Group.PRIVACY,
    "lower",
    (0, math.inf),
    Unit.PEOPLE,
    breach="More real rows are in the release word for word than chance explains.",
    advice=PEOPLE.advice,
)
HELD_OUT = Measure(
    "copies.holdout",
    "Holdout people copied",
    "People of the holdout who have a synthetic row more like them than chance allows.",
    Group.PRIVACY,
    "lower",
    (0, math.inf),
    Unit.PEOPLE,
    breach="Rows of the release are copies of people in the holdout, so its maker saw them too.",
    advice="Train on the source alone, with a synthesizer that does not hand out real rows.",
)


class Copies(TableMetric):
    """Matches every synthetic row to the real rows most like it, and asks whether more people
    are matched closely than real people match each other."""

    name = "copies"
    measures = (PEOPLE, EXACT, HELD_OUT)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        members = pool_of(study).members
        leaks = find_leaks(study, members, study.levels.get(PEOPLE.name, DEFAULT_LEVEL))
        yield Measurement(PEOPLE, _people(leaks, members))
        yield Measurement(EXACT, _verbatim(leaks[0].view.exact(members)))
        yield from _flagged(study, PEOPLE, leaks)
        if members.all():
            yield Unavailable(HELD_OUT, Lack.HOLDOUT, "There is no holdout to search for copies.")
            return
        leaks = find_leaks(study, ~members, study.levels.get(HELD_OUT.name, DEFAULT_LEVEL))
        yield Measurement(HELD_OUT, _people(leaks, ~members))
        yield from _flagged(study, HELD_OUT, leaks)


def _people(leaks: Sequence[Leak], side: Mask) -> Estimate:
    copied = int(np.logical_or.reduce([leak.people for leak in leaks]).sum())
    by_chance = max(leak.expected for leak in leaks)
    return people_counted(copied, int(side.sum()), by_chance, min(leak.p_value for leak in leaks))


def _verbatim(scan: Scan) -> Estimate:
    by_chance = float(scan.chance(np.array([-1e9]), scan.rows)[0][0])
    found = int(np.isfinite(scan.scores).sum())
    return people_counted(found, len(scan.scores), by_chance, scan.excess(0).p_value)


def _flagged(study: TableStudy, measure: Measure, leaks: Sequence[Leak]) -> Iterator[Flagged]:
    """One pair for each person, from the first test that flags them."""
    pool = leaks[0].view.pool
    tables = (table for table in (study.real, study.holdout) if table is not None)
    row_in_file = np.concatenate([table.frame.index for table in tables])[pool.position]
    listed = np.zeros(len(pool.members), bool)
    for leak in leaks:
        if (leak.people & ~listed).any():
            real, release = leak.view.best_pairs(leak.people & ~listed)
            pairs = row_in_file[real].tolist(), leak.view.release.frame.index[release].tolist()
            yield Flagged(measure, *pairs, source="holdout" if measure is HELD_OUT else "real")
            listed |= leak.people
