"""People write down 120 and 135 more often than 121. Does the release do so too?"""

from collections.abc import Iterator

import numpy as np

from gatekeeper.plugin import (
    Estimate,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    Metric,
    TableMetric,
    TableStudy,
    Unit,
    UnmeasurableError,
    hookimpl,
)

GAP = Measure(
    name="digits.round_share_gap",
    title="Round numbers",
    meaning="How far the share of round numbers in a column is from the real one.",
    group=Group.FIDELITY,
    better="lower",
    unit=Unit.SHARE,
    breach="The release rounds its numbers differently from the people who wrote the real ones.",
)


class DigitPreference(TableMetric):
    """Compares the share of multiples of `step` in each numeric column."""

    name = "digit-preference"
    measures = (GAP,)

    step: int = 5

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        gaps = {}
        for column in study.real.numeric:
            real, release = (
                np.mean(table.amounts(column) % self.step == 0)
                for table in (study.real, study.release)
            )
            gaps[column] = Estimate(float(abs(real - release)))
        if not gaps:
            raise UnmeasurableError(Lack.SUBJECT, "There is no numeric column.")
        yield Measurement.of_parts(GAP, gaps)


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return [DigitPreference]
