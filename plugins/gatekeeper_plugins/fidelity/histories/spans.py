"""How long things last: the time from one date to a related one."""

from collections.abc import Iterator

import numpy as np

from gatekeeper.plugin import (
    DatasetMetric,
    Diagnosis,
    Estimate,
    Finding,
    Floats,
    Group,
    Lack,
    Measure,
    Measurement,
    Study,
    Table,
    Unavailable,
)
from gatekeeper.plugin.links import Ordering, orderings, with_times
from gatekeeper_plugins.fidelity.histories.comparing import Observations, binned_distance

SPANS = Measure(
    "spans.distance",
    "Gap in the spans between related times",
    "The share of spans, such as the lengths of stays, that would need another length for the "
    "release to match the source.",
    Group.FIDELITY,
    "lower",
    breach="Stays, treatments or waits last longer or shorter than in the real data.",
    advice="Draw the span between two related times, and add it to the earlier one.",
    term="total variation distance of durations",
)


class Spans(DatasetMetric):
    """Each time is paired with the one that it follows or precedes most closely in the real data.
    The spans between them are cut at the real deciles, and compared by total variation.
    """

    name = "spans"
    measures = (SPANS,)

    def measure(self, study: Study) -> Iterator[Finding]:
        for name, table in study.real.tables.items():
            if by := _distances(study, name):
                worst = max(by, key=lambda pair: by[pair].value)
                parts = {f"{pair.earlier} to {pair.later}": by[pair] for pair in by}
                own = tuple(column for column in worst.columns if column in table.columns)
                diagnosis = Diagnosis("", own, SPANS.advice)
                yield Measurement(SPANS, by[worst], parts, diagnosis=diagnosis, table=name)
            else:
                reason = "Too few people have two related times."
                yield Unavailable(SPANS, Lack.SUBJECT, reason, name)


def _distances(study: Study, name: str) -> dict[Ordering, Estimate]:
    """The pairs form a minimum spanning forest, so no span follows from the others."""
    close = [pair for pair in orderings(study.real, name) if pair.is_close]
    if not close:
        return {}
    real, release = (with_times(study.real, side, name) for side in (study.real, study.release))
    own = study.real.tables[name].columns
    group = {column: column if column in own else "" for column in real.columns}
    found = {}
    for pair in sorted(close, key=lambda pair: pair.spread):
        one, other = group[pair.earlier], group[pair.later]
        if one != other and (
            distance := binned_distance(_spans(real, pair), _spans(release, pair), study.seed)
        ):
            found[pair] = distance
            group = {column: one if its == other else its for column, its in group.items()}
    return found


def _spans(table: Table, pair: Ordering) -> Observations[Floats]:
    spans = pair.span(table).round(7)
    return table.person[~np.isnan(spans)], spans[~np.isnan(spans)]
