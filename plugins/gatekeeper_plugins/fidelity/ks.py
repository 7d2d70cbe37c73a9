"""The two-sample Kolmogorov–Smirnov test, with Holm's correction."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from gatekeeper.plugin import (
    Diagnosis,
    Estimate,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    Unit,
    UnmeasurableError,
)
from gatekeeper_plugins.fidelity.columns import at_fault, effective_size, require_evidence
from gatekeeper_plugins.fidelity.gaps import amount_gaps
from gatekeeper_plugins.statistics.half_samples import estimate

BREACH = "A column’s numbers are spread differently in the release than in the real data."
ADVICE = "Check the column’s unit, rounding and range, and any value that many people share."

STATISTIC = Measure(
    "ks.statistic",
    "Gap between distributions",
    "The largest gap, at any value of a column, between the real and synthetic shares of rows "
    "below it (Kolmogorov–Smirnov).",
    Group.FIDELITY,
    "lower",
    breach=BREACH,
    advice=ADVICE,
    term="Kolmogorov–Smirnov statistic",
)
P_VALUE = Measure(
    "ks.p_value",
    "Chance of so large a gap between distributions",
    "How often chance alone would open so large a gap between a column’s real and synthetic "
    "numbers.",
    Group.FIDELITY,
    "higher",
    unit=Unit.P_VALUE,
    breach=BREACH,
    advice=ADVICE,
    term="Kolmogorov–Smirnov test",
)


class KolmogorovSmirnov(TableMetric):
    """Each column of numbers or dates is compared by the two-sample Kolmogorov–Smirnov test,
    without its blanks and codes. A person counts once, and Holm's method corrects the p-values for
    the number of columns.
    """

    name = "ks"
    measures = (STATISTIC, P_VALUE)

    holm: bool = True

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        require_evidence(study)
        gaps = amount_gaps(study.real, study.release, study.seed)
        if not gaps:
            raise UnmeasurableError(Lack.SUBJECT, "There are no numbers or dates to compare.")
        by = {name: estimate(gap) for name, gap in gaps.items()}
        raw = {name: p_value(study, name, by[name].value) for name in by}
        by = {name: replace(by[name], p_value=raw[name]) for name in by}
        diagnosis = Diagnosis("", at_fault(by), ADVICE)
        yield Measurement.of_parts(STATISTIC, by, diagnosis=diagnosis)
        judged = holm(raw) if self.holm else raw
        by = {name: Estimate(p, p_value=raw[name]) for name, p in judged.items()}
        note = "" if self.holm else "The policy turns Holm’s correction off."
        yield Measurement.of_parts(P_VALUE, by, note, diagnosis)


def p_value(study: TableStudy, column: str, statistic: float) -> float:
    from scipy.special import kolmogorov

    spread = sum(1 / effective_size(table, column) for table in (study.real, study.release))
    return float(kolmogorov(statistic / np.sqrt(spread)))


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    """Smallest first."""
    names = sorted(p_values, key=p_values.__getitem__)
    scaled = [p_values[name] * (len(names) - rank) for rank, name in enumerate(names)]
    return dict(zip(names, np.maximum.accumulate(scaled).clip(0, 1).tolist(), strict=True))
