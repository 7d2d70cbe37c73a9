"""The fidelity score of the artificial-patients study, reconstructed from its description."""

from collections.abc import Iterator, Mapping

import numpy as np

from gatekeeper.exhibits import Bars, Side
from gatekeeper.plugin import (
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
from gatekeeper_plugins.fidelity.columns import require_evidence
from gatekeeper_plugins.fidelity.correlation import associations
from gatekeeper_plugins.fidelity.gaps import amount_gaps, label_gaps
from gatekeeper_plugins.statistics.half_samples import Contrast, estimate


def _stability(name: str, title: str, term: str, meaning: str) -> Measure:
    return Measure(
        f"fidelity.{name}",
        title,
        meaning,
        Group.FIDELITY,
        "higher",
        unit=Unit.SHARE,
        breach="The release’s distributions or correlations stray from the real ones.",
        advice="Start with the columns whose distributions differ most.",
        term=term,
    )


SCORE = _stability(
    "score",
    "Fidelity score",
    "mean stability",
    "The average of three stabilities, which stays high even when every link between columns is "
    "lost.",
)
NUMBERS = _stability(
    "numbers",
    "Stability of numbers",
    "1 − KS statistic",
    "One minus the average gap between distributions of numbers.",
)
LABELS = _stability(
    "labels",
    "Stability of labels",
    "1 − total variation distance",
    "One minus the average gap between shares of labels.",
)
CORRELATIONS = _stability(
    "correlations",
    "Stability of correlations",
    "correlation similarity",
    "One minus half the average gap between correlations.",
)


class FidelityScore(TableMetric):
    """The mean of three stabilities, as far as the table has such columns: 1 − KS over numbers,
    1 − total variation over labels, and 1 − |Δr|/2 over pairs of numbers. The formula is
    reconstructed from its published description.
    """

    name = "fidelity"
    measures = (SCORE, NUMBERS, LABELS, CORRELATIONS)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        require_evidence(study)
        if parts := _instabilities(study):
            parts = {SCORE: np.mean(list(parts.values()), axis=0), **parts}
            made = {measure: _one_minus(contrast) for measure, contrast in parts.items()}
            yield from (Measurement(measure, figures) for measure, figures in made.items())
            yield _bars(made)
        if len(parts) < len(self.measures):
            raise UnmeasurableError(Lack.SUBJECT, "There are no such columns to compare.")


def _instabilities(study: TableStudy) -> dict[Measure, Contrast]:
    tables = (study.real, study.release, study.seed)
    parts = {
        measure: np.mean(list(gaps.values()), axis=0)
        for measure, gaps in ((NUMBERS, amount_gaps(*tables)), (LABELS, label_gaps(*tables)))
        if gaps
    }
    found = associations(*tables)
    if (pairs := found.amounts == 2).any():
        parts[CORRELATIONS] = found.difference(pairs) / 2
    return parts


def _one_minus(contrast: Contrast) -> Estimate:
    gap = estimate(contrast)
    low, high, reference = (1 - (end or 0.0) for end in (gap.high, gap.low, gap.reference))
    return Estimate(1 - gap.value, low, high, reference)


def _bars(made: Mapping[Measure, Estimate]) -> Bars:
    return Bars(
        title="The fidelity score and its parts",
        how_to_read="Each synthetic bar should be about as long as the real one, which is what a "
        "second real sample would score.",
        group=Group.FIDELITY,
        about=SCORE.name,
        axis="Stability",
        unit=Unit.SHARE,
        bars={
            measure.title: {Side.REAL: Estimate(figures.reference or 0.0), Side.SYNTHETIC: figures}
            for measure, figures in made.items()
        },
    )
