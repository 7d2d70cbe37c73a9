"""Are synthetic rows, on average, as far from real ones as real ones are from each other?"""

import math
from collections.abc import Iterator

from pydantic import Field

from gatekeeper.exhibits import Histogram, Sample, Side
from gatekeeper.plugin import (
    Estimate,
    Finding,
    Floats,
    Group,
    Lack,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    UnmeasurableError,
)
from gatekeeper.stats import Z95
from gatekeeper_plugins.privacy.attributes.closest import Distances, closest
from gatekeeper_plugins.privacy.attributes.risk import LOOSEN

_TOO_CLOSE = "Synthetic rows sit closer to real people than real people do to each other."
_FEWEST_APART = 30  # people; a mean that rests on fewer is mostly chance

DCR_RATIO = Measure(
    "dcr.ratio",
    "Distance to the closest record",
    "How many columns set a synthetic row apart from the closest real row, on average, over the "
    "same for real people: 1 is as far as a stranger, and 0 is a copy.",
    Group.PRIVACY,
    "higher",
    range=(0.0, math.inf),
    breach=_TOO_CLOSE,
    advice=LOOSEN,
    term="DCR ratio",
)
DEGREE = Measure(
    "anonymization.degree",
    "Straight-line distance to the closest record",
    "How far a synthetic row is from the closest real row, on average, over the same for real "
    "people: 1 is as far as a stranger, and 0 is a copy.",
    Group.PRIVACY,
    "higher",
    range=(0.0, math.inf),
    breach=_TOO_CLOSE,
    advice=LOOSEN,
    term="Euclidean DCR ratio",
)


class DcrRatio(TableMetric):
    """Counts the columns in which each row differs from the closest real row, with numbers in
    bins. It is an average, so a few copies hardly move it."""

    name = "dcr"
    measures = (DCR_RATIO,)

    bins: int = Field(25, ge=2, le=10_000)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        real, release = closest(study, self.bins)
        yield Histogram(
            title="Distance to the closest real record",
            how_to_read="Synthetic rows should lie no further to the left than real ones do.",
            group=Group.PRIVACY,
            about=DCR_RATIO.name,
            axis="Columns that differ",
            samples={
                Side.REAL: Sample(real.rows, real.person),
                Side.SYNTHETIC: Sample(release.rows, release.person),
            },
        )
        yield Measurement(DCR_RATIO, _ratio(real, release))


class AnonymizationDegree(TableMetric):
    """Measures the Euclidean distance from each row to the closest real row, in standard
    deviations. It is an average, so a few copies hardly move it."""

    name = "anonymization"
    measures = (DEGREE,)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        yield Measurement(DEGREE, _ratio(*closest(study, None)))


def _ratio(real: Distances, release: Distances) -> Estimate:
    """The interval is by the delta method. Real people, each left out in turn, score 1."""
    within, across = real.by_person(real.rows), release.by_person(release.rows)
    if (within > 0).sum() < min(_FEWEST_APART, len(within) / 2):
        reason = "Nearly every real row has its like in another person’s, so distances say nothing."
        raise UnmeasurableError(Lack.SUBJECT, reason)
    ratio = float(across.mean() / within.mean())
    # Two people who are each other's closest give one distance twice.
    variance = _variance_of_mean(across, within) + 2 * ratio**2 * within.var() / len(within)
    margin = Z95 * math.sqrt(variance) / float(within.mean())
    return Estimate(ratio, max(ratio - margin, 0.0), ratio + margin, reference=1.0)


def _variance_of_mean(values: Floats, like: Floats) -> float:
    """A few rows may agree by chance, so one more counts too, as far off as a real row that
    matches no one. Where nearly all rows match, that one row is most of the mean."""
    unmatched = (like**2).sum() / like.sum()
    return float((values.var() * len(values) + unmatched**2) / len(values) ** 2)
