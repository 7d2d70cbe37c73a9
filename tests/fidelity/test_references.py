"""A reference is what fresh real data scores, and an interval holds the long-run value."""

import numpy as np
import pytest

from gatekeeper.data.load import read_real
from gatekeeper.data.schema import Schema
from gatekeeper.model.study import Study
from gatekeeper.plugin.measure import measure
from gatekeeper_plugins.fidelity.categories import Categories
from gatekeeper_plugins.fidelity.correlation import Correlation
from gatekeeper_plugins.fidelity.descriptives import Descriptives
from gatekeeper_plugins.fidelity.ks import KolmogorovSmirnov
from gatekeeper_plugins.fidelity.marginals import Marginals
from tests.fidelity.cohorts import cohort, visits

METRICS = [KolmogorovSmirnov(), Categories(), Correlation(), Marginals()]
JUDGED = ["ks.statistic", "tv.distance", "correlation.pcd_l1", "marginals.tvd2", "marginals.tvd3"]


def estimates(metrics, population, real, release):
    """For each measure, its figures as parts by draws by (value, low, high, reference)."""
    found = {}
    for seed in range(40):
        people = np.random.default_rng(seed).permutation(population.persons)
        samples = map(population.take_people, (people[:real], people[-release:]))
        for one in measure(Study.of(*samples, seed=seed), metrics).measurements:
            for part, e in (one.by or {"": one.estimate}).items():
                figures = (e.value, e.low, e.high, e.reference)
                found.setdefault(one.measure.name, {}).setdefault(part, []).append(figures)
    return {name: np.array(list(by.values()), dtype=float) for name, by in found.items()}


def assert_calibrated(figures):
    value, low, high, reference = figures.transpose(2, 0, 1)
    assert reference.mean() == pytest.approx(value.mean(), rel=0.2)
    long_run = value.mean(axis=1, keepdims=True)
    assert ((low <= long_run) & (long_run <= high)).mean() >= 0.9


@pytest.mark.parametrize(("real", "release"), [(400, 400), (400, 4000), (1500, 150)])
def test_whatever_the_sizes(real, release):
    found = estimates([*METRICS, Descriptives()], read_real(cohort(10_000, 1)), real, release)
    for name in (*JUDGED, "descriptives.std_difference"):
        assert_calibrated(found[name])


def test_with_many_rows_for_each_person():
    found = estimates(METRICS, read_real(visits(2000, 1), Schema(person="patient")), 200, 200)
    for name in JUDGED:
        assert_calibrated(found[name])
