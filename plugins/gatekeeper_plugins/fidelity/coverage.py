"""Whether every kind of real person has a synthetic counterpart (Naeem et al. 2020)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from gatekeeper.errors import MissingDependencyError
from gatekeeper.exhibits import DensityMap, Sample, Side
from gatekeeper.plugin import (
    Estimate,
    Finding,
    Floats,
    Group,
    Measure,
    Measurement,
    Table,
    TableMetric,
    TableStudy,
    Unit,
)
from gatekeeper.stats import model_matrix, wilson
from gatekeeper.stats.search import by_euclid, nearest
from gatekeeper_plugins.fidelity.columns import require_evidence
from gatekeeper_plugins.statistics.sampling import one_row_each

FURTHEST = 4.0  # standard deviations, so that no outlier sets the map's axes

SHARE = Measure(
    "coverage.share",
    "Coverage",
    "The share of real people with a synthetic row among their nearest neighbours.",
    Group.FIDELITY,
    "higher",
    unit=Unit.SHARE,
    breach="Some kinds of real people have no counterpart in the release.",
    advice="Look for small groups and long tails that the synthesizer leaves out.",
    term="nearest-neighbour coverage",
)


class Coverage(TableMetric):
    """A real person is covered when a synthetic row is as near as their fifth nearest real
    neighbour, in standardised distance. The map is fitted on real rows alone, by principal
    components unless the policy asks for UMAP.
    """

    name = "coverage"
    measures = (SHARE,)
    costly = True

    neighbours: int = Field(5, ge=1, le=20)
    people: int = Field(4000, ge=100)  # of each table, at most
    map: Literal["pca", "umap"] = "pca"
    umap_neighbours: int = Field(50, ge=2)
    umap_min_dist: float = Field(0.1, ge=0, le=1)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        require_evidence(study)
        rng = study.rng(self.name)
        real = one_row_each(study.real, self.people, rng)
        release = one_row_each(study.release, len(real), rng)
        note = (
            f"Measured on one row each of up to {self.people:,} people drawn at random, and no "
            "more from the release than from the source."
        )
        sampled = len(real) + len(release) < 0.9 * (len(study.real) + len(study.release))
        yield Measurement(SHARE, self._covered(real, release), note=note if sampled else "")
        yield self._map(real, release, int(rng.integers(2**31)))

    def _covered(self, real: Table, release: Table) -> Estimate:
        points, n, m = by_euclid(real, real), len(real), len(release)
        own = nearest(points, points, min(3 * self.neighbours, n - 1), other_people=True).scores
        radius = own[:, [self.neighbours - 1]]
        covered = nearest(points, by_euclid(real, release)).scores <= radius
        # A second real sample misses a person when all their nearest are from the first.
        ranks = np.arange(1, own.shape[1] + 1)
        missed = np.cumprod((n - ranks) / (n + m - ranks))[(own <= radius).sum(axis=1) - 1]
        # Neighbours are covered or missed together, so they count as one trial.
        low, high = wilson(covered.sum() / self.neighbours, n / self.neighbours)
        return Estimate(float(covered.mean()), low, high, float(1 - missed.mean()))

    def _map(self, real: Table, release: Table, seed: int) -> DensityMap:
        sides = {Side.REAL: real, Side.SYNTHETIC: release}
        rows = [model_matrix(real, table, real.features) for table in sides.values()]
        rows = [matrix.clip(-FURTHEST, FURTHEST) for matrix in rows]
        places = self._umap(rows, seed) if self.map == "umap" else _pca(rows)
        method = "UMAP" if self.map == "umap" else "principal components (PCA)"
        return DensityMap(
            title=f"A map of the records, by {method}",
            how_to_read="Similar records lie close together, and the release should be dense "
            "wherever the real data is.",
            group=Group.FIDELITY,
            about=SHARE.name,
            samples={
                side: Sample(place, table.person)
                for (side, table), place in zip(sides.items(), places, strict=True)
            },
        )

    def _umap(self, rows: list[Floats], seed: int) -> list[Floats]:
        try:
            from umap import UMAP
        except ImportError as cause:
            raise MissingDependencyError(
                "The policy asks for a UMAP map, and UMAP is not installed. "
                "Run: pip install 'synthetic-data-gatekeeper[umap]'"
            ) from cause
        model = UMAP(
            n_neighbors=min(self.umap_neighbours, len(rows[0]) - 1),
            min_dist=self.umap_min_dist,
            compatibility_layout=True,  # the layout of the versions that papers have used
            random_state=seed,
            n_jobs=1,
        )
        return [model.fit_transform(rows[0]).astype(float), model.transform(rows[1]).astype(float)]


def _pca(rows: list[Floats]) -> list[Floats]:
    """By numpy, since importing scikit-learn would add over a tenth to a whole check."""
    centre = rows[0].mean(axis=0)
    centred = np.pad(rows[0] - centre, ((0, 0), (0, 1)))  # a second axis, were there only one
    axes = np.linalg.eigh(centred.T @ centred)[1][:-1, :-3:-1]
    return [(matrix - centre) @ axes for matrix in rows]
