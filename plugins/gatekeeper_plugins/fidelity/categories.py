"""Total variation and Kullback–Leibler divergence for each categorical column."""

import math
from collections.abc import Iterator

from gatekeeper.plugin import (
    Diagnosis,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    UnmeasurableError,
)
from gatekeeper_plugins.fidelity.columns import at_fault, require_evidence
from gatekeeper_plugins.fidelity.gaps import divergence, label_gaps
from gatekeeper_plugins.statistics.half_samples import estimate

BREACH = "A column’s labels come in other proportions in the release than in the real data."
ADVICE = "Keep the source’s labels, spelt as it spells them, and in its proportions."

TOTAL_VARIATION = Measure(
    "tv.distance",
    "Gap in the shares of labels",
    "The share of a column’s synthetic rows that would need another label for it to match the "
    "real column (total variation).",
    Group.FIDELITY,
    "lower",
    breach=BREACH,
    advice=ADVICE,
    term="total variation distance",
)
DIVERGENCE = Measure(
    "kl.divergence",
    "Divergence of labels",
    "The information lost, in nats, when a column’s synthetic shares stand in for the real ones "
    "(Kullback–Leibler).",
    Group.FIDELITY,
    "lower",
    range=(0.0, math.inf),
    breach=BREACH,
    advice=ADVICE,
    term="Kullback–Leibler divergence",
)


class Categories(TableMetric):
    """The labels of each categorical column are compared, without its blanks, by total variation
    and by Kullback–Leibler divergence. The divergence adds half a row to every count, so that a
    label on one side only leaves it finite.
    """

    name = "categories"
    measures = (TOTAL_VARIATION, DIVERGENCE)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        require_evidence(study)
        gaps = label_gaps(study.real, study.release, study.seed)
        if not gaps:
            raise UnmeasurableError(Lack.SUBJECT, "There are no labels to compare.")
        by = {name: estimate(gap) for name, gap in gaps.items()}
        diagnosis = Diagnosis("", at_fault(by), ADVICE)
        yield Measurement.of_parts(TOTAL_VARIATION, by, diagnosis=diagnosis)
        gaps = label_gaps(study.real, study.release, study.seed, divergence)
        by = {name: estimate(gap, most=math.inf) for name, gap in gaps.items()}
        yield Measurement.of_parts(DIVERGENCE, by, diagnosis=diagnosis)
