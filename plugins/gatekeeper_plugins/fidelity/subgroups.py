"""The main measures again, within each group of the columns that the custodian names."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from gatekeeper.exhibits import Bars, Side
from gatekeeper.plugin import (
    Diagnosis,
    Estimate,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    Table,
    TableMetric,
    TableStudy,
    UnmeasurableError,
)
from gatekeeper.stats import commonest, wilson
from gatekeeper_plugins.fidelity.columns import FEWEST_PEOPLE, require_evidence
from gatekeeper_plugins.fidelity.gaps import amount_gaps, label_gaps
from gatekeeper_plugins.statistics.discrimination import discriminate
from gatekeeper_plugins.statistics.half_samples import estimate

MOST_GROUPS = 12  # of one column; a number with more values is cut into quarters
QUARTERS = ("lowest quarter", "second quarter", "third quarter", "highest quarter")
ROWS = 3000  # of each group, for its discriminator
BREACH = "The release serves one of the named groups badly."
ADVICE = "Model the group’s column early, or synthesize each group apart."

REPRESENTATION = Measure(
    "subgroups.representation",
    "Size of each group",
    "A group’s share of the release over its share of the real data.",
    Group.FIDELITY,
    1.0,
    range=(0.0, math.inf),
    breach="One of the named groups is smaller or larger in the release.",
    advice=ADVICE,
    term="subgroup representation",
)
AUC = Measure(
    "subgroups.auc",
    "Telling synthetic from real, in each group",
    "How often a model picks the synthetic row from a pair within one group: 0.5 is guessing.",
    Group.FIDELITY,
    0.5,
    breach=BREACH,
    advice=ADVICE,
    term="subgroup discriminator AUC",
)
DISTANCE = Measure(
    "subgroups.distance",
    "Gap between distributions, in each group",
    "The average gap between a column’s real and synthetic distributions within one group.",
    Group.FIDELITY,
    "lower",
    breach=BREACH,
    advice=ADVICE,
    term="subgroup distribution distance",
)


class Subgroups(TableMetric):
    """For each group of at least 30 real people in a column that the schema lists under
    `subgroups`: its size, the discriminator, and the mean of the columns' Kolmogorov–Smirnov or
    total variation distances.
    """

    name = "subgroups"
    measures = (REPRESENTATION, AUC, DISTANCE)
    costly = True

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        columns = [name for name in study.real.schema.subgroups if name in study.real.features]
        if not columns:
            raise UnmeasurableError(Lack.SUBJECT, "The schema names no released subgroup column.")
        require_evidence(study)
        found: dict[Measure, dict[str, Estimate]] = {measure: {} for measure in self.measures}
        column_of = {}
        for column in columns:
            for group, real, release in _groups(study, column):
                column_of[part := f"{column} = {group}"] = column
                for measure, figures in _within(study, real, release):
                    found[measure][part] = replace(figures, out_of=figures.out_of or real.people)
        for measure, by in found.items():
            if by:
                worst = max(by, key=lambda part: measure.badness(by[part]))
                diagnosis = Diagnosis("", (column_of[worst],), ADVICE)
                yield Measurement.of_parts(measure, by, diagnosis=diagnosis)
        if found[DISTANCE]:
            yield _bars(found[DISTANCE])
        else:
            raise UnmeasurableError(Lack.SUBJECT, "No group is large enough to compare.")


def _groups(study: TableStudy, name: str) -> Iterator[tuple[str, Table, Table]]:
    real, column = study.real, study.real.columns[name]
    amounts = real.amounts(name)[~np.isnan(real.amounts(name))]
    tables = (real, study.release)
    if column.is_numeric and len(np.unique(amounts)) > MOST_GROUPS:
        edges = np.append(np.quantile(amounts, [0.25, 0.5, 0.75]), np.inf)  # NaN sorts beyond
        cells = [edges.searchsorted(table.amounts(name)) for table in tables]
        titles = list(QUARTERS)
    else:
        cells = [commonest(real, table, name, MOST_GROUPS) for table in tables]
        ranks = range(min(cells[0].max() + 1, MOST_GROUPS))
        titles = [_title(real, name, int((cells[0] == rank).argmax())) for rank in ranks]
    real, release = (table.select(set(real.features) - {name}) for table in tables)
    for cell, title in enumerate(titles):
        if (group := real.take(cells[0] == cell)).people >= FEWEST_PEOPLE:
            yield title, group, release.take(cells[1] == cell)


def _title(real: Table, name: str, row: int) -> str:
    cell, column = real.frame[name].iloc[row], real.columns[name]
    if column.is_numeric:
        return f"{cell:g}"
    return dict(zip(column.labels, column.spellings, strict=False)).get(cell, str(cell))


def _within(study: TableStudy, real: Table, release: Table) -> Iterator[tuple[Measure, Estimate]]:
    yield REPRESENTATION, _representation(study, real, release)
    if release.people < FEWEST_PEOPLE or not real.features:
        return
    yield AUC, discriminate(real, release, study.rng(AUC.name), rows=ROWS).auc
    gaps = {**amount_gaps(real, release, study.seed), **label_gaps(real, release, study.seed)}
    if gaps:
        yield DISTANCE, estimate(np.mean(list(gaps.values()), axis=0))


def _representation(study: TableStudy, real: Table, release: Table) -> Estimate:
    """The interval is that of the release's part in the group's people, as odds."""
    people, sizes = real.people + release.people, study.real.people / study.release.people
    parts = (release.people / people, *wilson(release.people, people))
    value, low, high = (sizes * part / (1 - part) for part in parts)
    return Estimate(value, low, high, reference=1.0, people=release.people, out_of=people)


def _bars(by: Mapping[str, Estimate]) -> Bars:
    return Bars(
        title="How well each group is served",
        how_to_read="A synthetic bar much longer than the real one marks a group whose columns are "
        "spread wrongly.",
        group=Group.FIDELITY,
        about=DISTANCE.name,
        axis="Average gap between distributions",
        bars={
            part: {Side.REAL: Estimate(e.reference or 0.0, out_of=e.out_of), Side.SYNTHETIC: e}
            for part, e in by.items()
        },
    )
