"""A cohort paper's Table 1, and each column's two distributions."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from gatekeeper.exhibits import ColumnProfiles
from gatekeeper.plugin import (
    Estimate,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    Unavailable,
)
from gatekeeper.stats import Z95
from gatekeeper_plugins.fidelity.columns import effective_size, require_evidence
from gatekeeper_plugins.fidelity.gaps import amount_gaps, label_gaps
from gatekeeper_plugins.fidelity.ks import p_value
from gatekeeper_plugins.fidelity.missingness import blank_gaps
from gatekeeper_plugins.statistics.half_samples import estimate, shares

LARGEST = 10.0  # stands for infinity, as between two different constants
RARE = 10  # labels with fewer rows than this in both tables together are pooled

DIFFERENCE = Measure(
    "descriptives.std_difference",
    "Standardised difference",
    "The gap between a column’s real and synthetic means or shares, in standard deviations.",
    Group.FIDELITY,
    "lower",
    range=(0.0, LARGEST),
    breach="A column’s average differs between the release and the real data.",
    advice="Check the column’s unit and coding.",
    term="standardised mean difference",
)


class Descriptives(TableMetric):
    """Each column is described in both tables. Means are compared by Welch's test and shares of
    labels by the chi-squared test, with a person counted once and no correction for the number of
    columns. The standardised difference of labels is Yang and Dalton's.
    """

    name = "descriptives"
    measures = (DIFFERENCE,)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        require_evidence(study)
        tables = (study.real, study.release, study.seed)
        by = {name: _means(study, name) for name in amount_gaps(*tables)}
        by |= {name: _shares(study, name) for name in label_gaps(*tables)}
        if by:
            yield Measurement.of_parts(DIFFERENCE, by)
        else:
            yield Unavailable(DIFFERENCE, Lack.SUBJECT, "There are no values to compare.")
        yield _profiles(study, by)


def _profiles(study: TableStudy, by: Mapping[str, Estimate]) -> ColumnProfiles:
    tables = (study.real, study.release, study.seed)
    amounts = {name: estimate(gap) for name, gap in amount_gaps(*tables).items()}
    values = amounts | {name: estimate(gap) for name, gap in label_gaps(*tables).items()}

    def excess(name: str) -> float:
        gaps = filter(None, (values.get(name), blank_gaps(*tables)[name]))
        return max((gap.value - (gap.reference or 0.0) for gap in gaps if gap.value), default=-1.0)

    return ColumnProfiles(
        title="Each column, real and synthetic",
        how_to_read="The two should look alike; the columns that differ most come first.",
        group=Group.FIDELITY,
        real=study.real,
        release=study.release,
        columns=sorted(study.real.features, key=excess, reverse=True),
        figures={
            "Excess gap": {name: max(excess(name), 0.0) for name in study.real.features},
            "p": {name: e.p_value for name, e in by.items() if e.p_value is not None},
            "Std. diff.": {name: e.value for name, e in by.items()},
            "KS p": {name: p_value(study, name, gap.value) for name, gap in amounts.items()},
        },
    )


def _means(study: TableStudy, name: str) -> Estimate:
    """Welch's test. Importing scipy.stats for it would add over a tenth to a whole check."""
    from scipy.special import stdtr

    tables = (study.real, study.release)
    amounts = [table.amounts(name) for table in tables]
    unit = (
        max(np.nanmax(np.abs(values)) for values in amounts) or 1.0
    )  # so that no square overflows
    apart = abs(np.nanmean(amounts[0] / unit) - np.nanmean(amounts[1] / unit))
    variances = np.array([np.nanvar(values / unit, ddof=1) for values in amounts]).clip(1e-24)
    sizes = np.array([effective_size(table, name) for table in tables])
    errors = variances / sizes
    freedom = errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum()
    p = 2 * stdtr(freedom, -apart / np.sqrt(errors.sum()))
    return _difference(apart / np.sqrt(variances.mean()), errors.sum() / variances.mean(), 1, p)


def _shares(study: TableStudy, name: str) -> Estimate:
    from scipy.special import chdtrc

    tables = (study.real, study.release)
    labels = [table.labels(name) + 1 for table in tables]
    width = max(cell.max() for cell in labels) + 1
    counts = np.array([np.bincount(cell, minlength=width)[1:] for cell in labels], dtype=float)
    rare = counts.sum(axis=0) < RARE
    counts = np.column_stack([counts[:, ~rare], counts[:, rare].sum(axis=1)])
    both = shares(counts[:, counts.any(axis=0)])
    sizes = np.array([effective_size(table, name) for table in tables])
    squares, error, freedom = np.square(both[0] - both[1]), (1 / sizes).sum(), len(both[0]) - 1
    p = chdtrc(max(freedom, 1), (squares / np.average(both, 0, sizes)).sum() / error)
    # Yang and Dalton's Mahalanobis distance, in closed form.
    plain = (squares / both.mean(axis=0)).sum()
    return _difference(math.sqrt(plain / max(1 - plain / 4, 1e-9)), error, freedom, p)


def _difference(value: float, variance: float, freedom: int, p: float) -> Estimate:
    """By chance, the difference is the length of `freedom` normal errors of that variance."""
    margin = Z95 * math.sqrt(variance)
    chance = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) if freedom else 0
    figures = (value, value - margin, value + margin, chance * math.sqrt(2 * variance))
    value, low, high, reference = np.clip(figures, 0, LARGEST).tolist()
    return Estimate(value, low, high, reference, float(p))
