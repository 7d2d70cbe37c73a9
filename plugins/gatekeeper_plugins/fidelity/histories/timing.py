"""How many events a person has, and when."""

from collections.abc import Iterator

import numpy as np

from gatekeeper.plugin import DatasetMetric, Estimate, Finding, Floats, Group, Measure, Study
from gatekeeper_plugins.fidelity.histories.comparing import (
    Observations,
    binned_distance,
    difference,
    for_each_table,
)
from gatekeeper_plugins.fidelity.histories.pictures import by_group, timelines
from gatekeeper_plugins.fidelity.histories.summaries import burstiness
from gatekeeper_plugins.longitudinal.families import by_parent
from gatekeeper_plugins.longitudinal.histories import History, history
from gatekeeper_plugins.longitudinal.shapes import Shape, shapes

CHILDREN = Measure(
    "children.distance",
    "Gap in the rows for each parent",
    "The share of parents who would need another number of rows, such as visits, for the "
    "release to match the source.",
    Group.FIDELITY,
    "lower",
    breach="Parents have more or fewer rows in the release than in the real data.",
    advice="Draw each parent’s number of children from a model of the real numbers.",
    term="cardinality distance",
)
GAPS = Measure(
    "sequences.gaps",
    "Gap in the times between events",
    "The share of the gaps between a person’s successive events that would need another length "
    "for the release to match the source.",
    Group.FIDELITY,
    "lower",
    breach="Events follow each other at other intervals than in the real data.",
    advice="Draw each person’s dates as a sequence, not row by row.",
    term="inter-event time distance",
)
BURSTINESS = Measure(
    "sequences.burstiness",
    "Gap in burstiness",
    "How far the release is from the source on a scale where clockwork visits score −1, random "
    "ones 0, and bursts with long pauses up to 1.",
    Group.FIDELITY,
    "lower",
    breach="Events are more regular, or more bunched, than in the real data.",
    advice=GAPS.advice,
    term="difference in burstiness coefficient",
)
_DRAWN = 2  # tables
_NO_GAPS = "Too few people have several dated events."


class Timing(DatasetMetric):
    """The number of children for each parent, and the gaps between a person's events, are cut at
    the real deciles and compared by total variation. Burstiness is the mean, over people with four
    events or more, of (σ − μ) / (σ + μ) of their gaps.
    """

    name = "timing"
    measures = (CHILDREN, GAPS, BURSTINESS)

    def measure(self, study: Study) -> Iterator[Finding]:
        yield from for_each_table(study, CHILDREN, _children, "Too few people have a parent row.")
        yield from for_each_table(study, GAPS, _gaps, _NO_GAPS)
        yield from for_each_table(study, BURSTINESS, _burstiness, _NO_GAPS)
        for shape in shapes(study.real)[:_DRAWN]:
            yield from by_group(study, shape, CHILDREN.name)
            yield from timelines(study, shape, GAPS.name)


def _children(study: Study, shape: Shape) -> Estimate | None:
    families = (by_parent(study.real, side, shape) for side in (study.real, study.release))
    real, release = ((family.parents.person, family.sizes.astype(float)) for family in families)
    return binned_distance(real, release, study.seed)


def _gaps(study: Study, shape: Shape) -> Estimate | None:
    real, release = (_gaps_of(history(side, shape)) for side in (study.real, study.release))
    return binned_distance(real, release, study.seed)


def _burstiness(study: Study, shape: Shape) -> Estimate | None:
    def observed(events: History) -> Observations[Floats]:
        person, gaps = _gaps_of(events)
        scores = burstiness(person, gaps, person.max(initial=0) + 1)
        known = np.flatnonzero(~np.isnan(scores))
        return known, scores[None, known]

    real, release = (observed(history(side, shape)) for side in (study.real, study.release))
    return difference(lambda means: means[0], real, release, study.seed)


def _gaps_of(events: History) -> Observations[Floats]:
    gaps, ends = events.gaps
    return events.person[ends], gaps
