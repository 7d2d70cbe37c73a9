"""Times that are out of order: a stay that ends before it starts, or a visit after a death."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gatekeeper.plugin import (
    DatasetMetric,
    Diagnosis,
    Estimate,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    Study,
    Table,
    Unavailable,
    Unit,
)
from gatekeeper.plugin.links import Ordering, orderings, with_times
from gatekeeper_plugins.structure.excess import Faults, fault_share

SHOWN = 5  # orderings of a table

BROKEN = Measure(
    "orderings.broken",
    "Times that are out of order",
    "The share of rows in which two times are in an order that the real data does not have, "
    "for the worst pair of columns.",
    Group.STRUCTURE,
    "lower",
    unit=Unit.SHARE,
    breach="Events happen in an impossible order, such as an end before its start.",
    advice="Draw the span between two related times, and add it to the earlier one.",
    term="temporal consistency violations",
)


class Orderings(DatasetMetric):
    """Finds the pairs of times that the real data keeps in order, within a row and between a row
    and its parents. Counts the release's rows that break each, beside the source's own.
    """

    name = "orderings"
    measures = (BROKEN,)

    def measure(self, study: Study) -> Iterator[Finding]:
        for name in study.real.tables:
            if by := _shares(study, name):
                worst = sorted(by, key=lambda pair: (by[pair].p_value, -by[pair].value))[:SHOWN]
                parts = {f"{pair.later} before {pair.earlier}": by[pair] for pair in worst}
                own = (c for c in worst[0].columns if c in study.real.tables[name].columns)
                diagnosis = Diagnosis("", tuple(own), BROKEN.advice)
                yield Measurement(BROKEN, by[worst[0]], parts, diagnosis=diagnosis, table=name)
            else:
                reason = "The real data keeps no two times in order."
                yield Unavailable(BROKEN, Lack.SUBJECT, reason, name)


def _shares(study: Study, name: str) -> dict[Ordering, Estimate]:
    """With Bonferroni's correction for their number."""
    if not (pairs := orderings(study.real, name)):
        return {}
    real, release = (with_times(study.real, side, name) for side in (study.real, study.release))
    shares = {pair: fault_share(_faults(real, pair), _faults(release, pair)) for pair in pairs}
    return {
        pair: replace(share, p_value=min(1.0, len(pairs) * (share.p_value or 0)))
        for pair, share in shares.items()
    }


def _faults(table: Table, pair: Ordering) -> Faults:
    known = ~np.isnan(pair.span(table))
    return table.person[known], pair.is_broken(table)[known]
