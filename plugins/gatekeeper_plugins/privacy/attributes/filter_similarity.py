"""What share of synthetic rows would get past a filter that drops look-alikes of real rows?"""

from collections.abc import Iterator

from pydantic import Field

from gatekeeper.plugin import (
    Estimate,
    Finding,
    Group,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    Unit,
)
from gatekeeper.stats import wilson
from gatekeeper_plugins.privacy.attributes.closest import closest
from gatekeeper_plugins.privacy.attributes.risk import LOOSEN

SCORE = Measure(
    "filter_similarity.score",
    "Rows with no real look-alike",
    "The share of synthetic rows that have no look-alike among the real rows, beside the share "
    "of real rows that have none among other people’s.",
    Group.PRIVACY,
    "higher",
    unit=Unit.SHARE,
    breach="More synthetic rows look just like a real row than chance explains.",
    advice=LOOSEN,
    term="filter similarity score",
)


class FilterSimilarity(TableMetric):
    """A row has a look-alike if some real row is in the same bin on every column, or on all but a
    declared number. Moving one value by a bin defeats it."""

    name = "filter_similarity"
    measures = (SCORE,)

    bins: int = Field(25, ge=2, le=10_000)
    distance: int = Field(0, ge=0)  # the columns in which a look-alike may differ

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        real, release = (
            side.by_person((side.rows > self.distance).astype(float))
            for side in closest(study, self.bins)
        )
        low, high = wilson(release.sum(), len(release))
        alike = int((release < 1).sum())
        estimate = Estimate(
            float(release.mean()), low, high, float(real.mean()), people=alike, out_of=len(release)
        )
        yield Measurement(SCORE, estimate)
