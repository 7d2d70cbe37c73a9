"""Total variation over cross-tables of two and three columns (Platzer and Reutterer 2021)."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, groupby

import numpy as np
from pydantic import Field

from gatekeeper.plugin import (
    Diagnosis,
    Finding,
    Floats,
    Group,
    Ints,
    Lack,
    Measure,
    Measurement,
    Table,
    TableMetric,
    TableStudy,
    Unavailable,
)
from gatekeeper.stats import commonest, quantile_edges
from gatekeeper.stats.search import sorted_amounts
from gatekeeper_plugins.fidelity.columns import require_evidence
from gatekeeper_plugins.statistics.half_samples import (
    LOTS,
    OTHER_HALVES,
    WHOLE,
    Contrast,
    HalfSamples,
    estimate,
)
from gatekeeper_plugins.statistics.sampling import some_people

ADVICE = "Synthesize each column from those it depends on, not on its own."
BY_WAYS = {
    ways: Measure(
        f"marginals.tvd{ways}",
        f"Cross-tables of {word} columns",
        f"The share of synthetic rows in the wrong cell of a cross-table of {word} columns, "
        "on average over such tables.",
        Group.FIDELITY,
        "lower",
        breach="Cross-tables of the release give other answers than those of the real data.",
        advice=ADVICE,
        term=f"{word}-way total variation distance",
    )
    for ways, word in ((2, "two"), (3, "three"))
}


class Marginals(TableMetric):
    """Numbers are cut at the real table's quantiles, and labels beyond its commonest are pooled.
    Blanks, codes and numbers outside the real range get cells of their own. Total variation is
    then averaged over the cross-tables of two columns, and of three.
    """

    name = "marginals"
    measures = tuple(BY_WAYS.values())

    bins: int = Field(5, ge=2, le=20)
    tables: int = Field(500, ge=1)  # of each kind; where there are more, a random choice
    rows: int = Field(100_000, ge=1000)  # of each table, at most

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        require_evidence(study)
        names, rng = study.real.features, study.rng(self.name)
        real, release = (some_people(t, self.rows, rng) for t in (study.real, study.release))
        sampled = real is not study.real or release is not study.release
        cells = [_cells(real, release, name, self.bins) for name in names]
        halves = HalfSamples.of(real.person, release.person, study.seed)
        for ways, measure in BY_WAYS.items():
            chosen = _choose(len(names), ways, self.tables, study.rng(measure.name))
            if not chosen:
                yield Unavailable(measure, Lack.SUBJECT, f"There are fewer than {ways} columns.")
                continue
            contrasts = halves.total_variations(_cross_tables(cells, chosen, halves.lots))
            yield Measurement(
                measure,
                estimate(contrasts.mean(axis=0)),
                note=self._note(len(names), ways, sampled),
                diagnosis=_diagnosis(names, chosen, contrasts),
            )

    def _note(self, columns: int, ways: int, sampled: bool) -> str:
        samples = []
        if math.comb(columns, ways) > self.tables:
            samples.append(f"{self.tables:,} of the cross-tables")
        if sampled:
            samples.append(f"up to about {self.rows:,} rows of each table")
        return f"Measured on {' and '.join(samples)}, drawn at random." if samples else ""


def _cells(real: Table, release: Table, name: str, bins: int) -> Ints:
    """The real rows' cells and then the release's, numbered from 0 without gaps."""
    amounts, tables = sorted_amounts(real, name), (real, release)
    if len(np.unique(amounts)) > bins:
        edges = quantile_edges(amounts, bins)
        cells = np.concatenate([_binned(table, name, edges, bins) for table in tables])
    else:
        keep = bins + len(real.columns[name].codes)
        cells = np.concatenate([commonest(real, table, name, keep) for table in tables]) + 1
    return np.asarray((np.bincount(cells).astype(bool).cumsum() - 1)[cells])


def _binned(table: Table, name: str, edges: Floats, bins: int) -> Ints:
    values, places = table.distinct(name)
    apart = [*(values == code for code in table.columns[name].codes), np.isnan(values)]
    apart.append((values < edges[0]) | (values > edges[-1]))
    cells = np.select(apart, list(bins + np.arange(len(apart))), edges[1:].searchsorted(values))
    return cells.take(places)


def _choose(columns: int, ways: int, most: int, rng: np.random.Generator) -> list[tuple[int, ...]]:
    if math.comb(columns, ways) <= most:
        return list(combinations(range(columns), ways))
    chosen: set[tuple[int, ...]] = set()
    while len(chosen) < most:
        chosen.add(tuple(sorted(rng.choice(columns, ways, replace=False).tolist())))
    return sorted(chosen)


def _cross_tables(
    columns: Sequence[Ints], chosen: Sequence[tuple[int, ...]], lots: Ints
) -> Iterator[Ints]:
    """Cells by lots. Tables that start or end with the same columns share the work on those."""
    sizes = [int(column.max()) + 1 for column in columns]
    ends = [(column * (2 * LOTS) + lots).astype(np.int32) for column in columns]
    for start, tables in groupby(chosen, lambda table: table[:-1]):
        cell, cells = np.zeros_like(lots), 2 * LOTS * max(sizes)
        for column in start:
            cell, cells = cell + cells * columns[column], cells * sizes[column]
        for *_, last in tables:
            yield np.bincount(cell + ends[last], minlength=cells).reshape(-1, 2 * LOTS)


def _diagnosis(names: list[str], chosen: list[tuple[int, ...]], contrasts: Contrast) -> Diagnosis:
    worst = chosen[(contrasts[:, WHOLE] - contrasts[:, OTHER_HALVES].mean(axis=1)).argmax()]
    summary = "The cross-table of these columns is furthest from the real one."
    return Diagnosis(summary, tuple(names[place] for place in worst), ADVICE)
