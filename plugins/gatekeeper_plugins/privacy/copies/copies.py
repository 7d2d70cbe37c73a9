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
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    Unavailable,
    Unit,
)
from gatekeeper.stats import counted_people
from gatekeeper_plugins.privacy.copies.diagnosis import diagnose
from gatekeeper_plugins.privacy.copies.leaks import Leak, find_leaks, plainest
from gatekeeper_plugins.privacy.copies.pool import pool_of
from gatekeeper_plugins.privacy.copies.risk import CLOSELY_MATCHED, how_close, who_bears_it
from gatekeeper_plugins.privacy.exceedance import DEFAULT_LEVEL, ExceedanceTest

PEOPLE = Measure(
    "copies.people",
    "People copied",
    "Real people who have a synthetic row more like them than chance allows.",
    Group.PRIVACY,
    "lower",
    (0, math.inf),
    Unit.PEOPLE,
    breach="Rows of the release are copies of real people.",
    upheld="No copies of real people were found, beyond the look-alikes that chance gives.",
    advice="Make the release again with a synthesizer that does not hand out or edit real rows.",
    term="near-duplicate test",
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
    term="exact matches",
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
    term="near-duplicate test on the holdout",
)


class Copies(TableMetric):
    """Matches every synthetic row to the real rows most like it, and asks whether more people
    are matched closely than real people match each other."""

    name = "copies"
    measures = (PEOPLE, EXACT, CLOSELY_MATCHED, HELD_OUT)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        pool = pool_of(study)
        leaks = list(find_leaks(study, study.levels.get(PEOPLE.name, DEFAULT_LEVEL)))
        yield from _findings(study, PEOPLE, leaks, study.real.people)
        yield Measurement(EXACT, _verbatim(leaks[0].view.exact(pool.members), study.real.people))
        view = plainest(leaks).view
        yield from who_bears_it(view)
        yield how_close(view, PEOPLE)
        if study.holdout is None or pool.members.all():
            yield Unavailable(HELD_OUT, Lack.HOLDOUT, "There is no holdout to search for copies.")
            return
        level = study.levels.get(HELD_OUT.name, DEFAULT_LEVEL)
        leaks = list(find_leaks(study, level, held_out=True))
        yield from _findings(study, HELD_OUT, leaks, study.holdout.people)


def _findings(
    study: TableStudy, measure: Measure, leaks: Sequence[Leak], out_of: int
) -> Iterator[Finding]:
    people, first = np.unique(np.concatenate([leak.people for leak in leaks]), return_index=True)
    leak, p_value = plainest(leaks), min(leak.p_value for leak in leaks)
    estimate = counted_people(len(people), out_of, leak.expected, p_value)
    yield Measurement(measure, estimate, diagnosis=diagnose(study, leak) if len(people) else None)
    if len(people):
        tables = (table for table in (study.real, study.holdout) if table is not None)
        in_file = np.concatenate([table.frame.index for table in tables])[pool_of(study).position]
        real = in_file[np.concatenate([leak.real_rows for leak in leaks])[first]]
        release = np.concatenate([leak.release_rows for leak in leaks])[first]
        order = np.argsort(real)
        pairs = real[order].tolist(), release[order].tolist()
        yield Flagged(measure, *pairs, source="holdout" if measure is HELD_OUT else "real")


def _verbatim(scan: ExceedanceTest, out_of: int) -> Estimate:
    by_chance = float(scan.chance(np.array([-np.inf]), scan.rows)[0][0])
    return counted_people(
        int(np.isfinite(scan.scores).sum()), out_of, by_chance, scan.excess(0).p_value
    )
