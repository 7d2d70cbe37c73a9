"""Whether pairs of columns go together as they do in the real table."""

from collections.abc import Iterator

import numpy as np

from gatekeeper.exhibits import Heatmaps, Side
from gatekeeper.plugin import (
    Diagnosis,
    Finding,
    Group,
    Ints,
    Lack,
    Measure,
    Measurement,
    Table,
    TableMetric,
    TableStudy,
    Unavailable,
    Unit,
    seeded,
    shared,
)
from gatekeeper_plugins.fidelity.columns import halving, require_evidence
from gatekeeper_plugins.statistics.associations import AssociationMatrices
from gatekeeper_plugins.statistics.half_samples import estimate
from gatekeeper_plugins.statistics.sampling import one_row_each

MOST_COLUMNS = 150
MOST_DRAWN = 25
BREACH = "Columns that go together in the real data do not in the release."
ADVICE = "Synthesize each column from those it depends on, not on its own."


def _difference(name: str, title: str, term: str, of: str, most: float) -> Measure:
    meaning = f"The average gap between the real and the synthetic {of}."
    return Measure(
        name,
        title,
        meaning,
        Group.FIDELITY,
        "lower",
        (0.0, most),
        breach=BREACH,
        advice=ADVICE,
        term=term,
    )


# By the number of amounts in the pair.
DIFFERENCES = {
    2: _difference(
        "correlation.pcd_l1",
        "Gap in correlations of numbers",
        "pairwise correlation difference",
        "correlation of two numbers (PCD-L1)",
        2.0,
    ),
    1: _difference(
        "correlation.ratio",
        "Gap in links of labels with numbers",
        "difference in correlation ratio",
        "strength of a label’s link with a number (correlation ratio)",
        1.0,
    ),
    0: _difference(
        "correlation.cramers_v",
        "Gap in links between labels",
        "difference in Cramér’s V",
        "strength of the link between two labels (Cramér’s V)",
        1.0,
    ),
}
LOST = Measure(
    "correlation.lost",
    "Links between columns lost",
    "How much of the strength of the clear links between real columns the release has lost.",
    Group.FIDELITY,
    "lower",
    unit=Unit.SHARE,
    breach=BREACH,
    advice=ADVICE,
    term="share of association lost",
)


class Correlation(TableMetric):
    """Every pair of columns is measured in both tables: two numbers by Pearson's r, two labels by
    Cramér's V, and a label with a number by the correlation ratio. The share lost is one minus the
    slope of the synthetic values on the real ones, over the pairs that are clearly linked.
    """

    name = "correlation"
    measures = (*DIFFERENCES.values(), LOST)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        require_evidence(study)
        found = associations(study.real, study.release, study.seed)
        sampled = len(found.names) < len(study.real.features)
        note = f"Measured on {MOST_COLUMNS} columns drawn at random." if sampled else ""
        diagnosis = Diagnosis("", found.most_changed(6), ADVICE)
        for amounts, measure in DIFFERENCES.items():
            if (pairs := found.amounts == amounts).any():
                figures = estimate(found.difference(pairs), most=measure.range[1])
                yield Measurement(measure, figures, note=note, diagnosis=diagnosis)
            else:
                yield Unavailable(measure, Lack.SUBJECT, "There is no such pair of columns.")
        if (clear := found.clear()).any():
            yield Measurement(LOST, found.lost(clear), note=note, diagnosis=diagnosis)
        else:
            yield Unavailable(LOST, Lack.SUBJECT, "No two real columns are clearly linked.")
        if len(found.pairs):
            yield _heatmaps(study, found)


@shared
def associations(real: Table, release: Table, seed: int) -> AssociationMatrices:
    places = seeded(seed, "correlated columns").permutation(len(real.features))[:MOST_COLUMNS]
    names = np.array(real.features, dtype=object)[places].tolist()
    return AssociationMatrices.of(
        real.select(names), release.select(names), halving(real, release, seed)
    )


def _heatmaps(study: TableStudy, found: AssociationMatrices) -> Heatmaps:
    changed = found.most_changed(len(found.names))
    names = [name for name in study.real.features if name in changed[:MOST_DRAWN]]
    places = [found.names.index(name) for name in names]
    cells = np.ix_(places, places)
    some = f" (the {MOST_DRAWN} that changed most)" if len(changed) > MOST_DRAWN else ""
    return Heatmaps(
        title=f"Links between columns{some}",
        how_to_read="Each square is the strength of the link between two columns, and the two "
        "pictures should show the same pattern.",
        group=Group.FIDELITY,
        about=(DIFFERENCES[2] if (found.amounts == 2).any() else LOST).name,
        names=names,
        matrices={
            Side.REAL: found.matrix(found.real)[cells],
            Side.SYNTHETIC: found.matrix(found.release)[cells],
        },
        people=_people_behind(study, names),
    )


def _people_behind(study: TableStudy, names: list[str]) -> Ints:
    """Those with both values, or the few who differ from the rest in either column."""
    people = one_row_each(study.real.select(names), 100_000, study.rng("heatmap"))
    values = [people.amounts(name) for name in names]
    has_value = (~np.isnan(values)).astype(np.float32)
    known = [amounts[~np.isnan(amounts)] for amounts in values]
    unusual = [len(k) - np.unique(k, return_counts=True)[1].max(initial=0) for k in known]
    behind = np.minimum(has_value @ has_value.T, np.minimum.outer(unusual, unusual))
    return np.asarray(behind.clip(1), dtype=np.int64)  # a person's other rows may have the pair
