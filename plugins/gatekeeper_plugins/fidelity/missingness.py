"""Blanks and codes, which the comparisons of values leave out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from gatekeeper.plugin import (
    Diagnosis,
    Estimate,
    Finding,
    Floats,
    Group,
    Ints,
    Measure,
    Measurement,
    Table,
    TableMetric,
    TableStudy,
    Unit,
    shared,
)
from gatekeeper_plugins.fidelity.columns import at_fault, halving, require_evidence, rows_of_each
from gatekeeper_plugins.statistics.half_samples import estimate, shares

DIFFERENCE = Measure(
    "missingness.difference",
    "Gap in blanks and codes",
    "The gap between the real and synthetic shares of a column that are blank, or hold a code such "
    "as “not applicable”.",
    Group.FIDELITY,
    "lower",
    unit=Unit.POINTS,
    breach="A column is blank, or holds a code, more or less often than in the real data.",
    advice="Synthesize blanks and codes as values of their own. Do not fill them in or drop them.",
    term="difference in missingness",
)


class Missingness(TableMetric):
    """For each column, the largest gap between the two tables in the share of blanks or of any
    one declared code.
    """

    name = "missingness"
    measures = (DIFFERENCE,)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        require_evidence(study)
        by = blank_gaps(study.real, study.release, study.seed)
        diagnosis = Diagnosis("", at_fault(by), DIFFERENCE.advice)
        yield Measurement.of_parts(DIFFERENCE, by, diagnosis=diagnosis)


@shared
def blank_gaps(real: Table, release: Table, seed: int) -> Mapping[str, Estimate]:
    halves = halving(real, release, seed)
    gaps = {}
    for name in real.features:
        ours, theirs = _kinds(real, name), _kinds(release, name)
        gap = estimate(halves.contrast(_largest_gap, *halves.counts(ours, theirs)))
        # Whoever knows one table's shares can work out the other's count of its rarest kind.
        people = min(_rarest(real, ours), _rarest(release, theirs))
        gaps[name] = replace(gap, people=people, out_of=real.people + release.people)
    return gaps


def _kinds(table: Table, name: str) -> Ints:
    """0 for a value, 1 for a blank, and then a number for each code."""
    values = table.values(name)
    kinds = [np.isnan(values), *(values == code for code in table.columns[name].codes)]
    return np.select(kinds, list(np.arange(len(kinds)) + 1))


def _rarest(table: Table, kinds: Ints) -> int:
    return min(len(rows_of_each(table, kinds == kind)) for kind in np.bincount(kinds).nonzero()[0])


def _largest_gap(real_counts: Floats, release_counts: Floats) -> Floats:
    apart = np.abs(shares(real_counts) - shares(release_counts))
    return np.asarray(apart[..., 1:].max(axis=-1, initial=0))
