"""No metric raises, or gives NaN, on a table that a custodian might really have."""

import numpy as np
import pandas as pd
import pytest

from gatekeeper.model.measurement import Lack, Unavailable
from gatekeeper_plugins import fidelity, utility
from tests.fidelity.cohorts import cohort, findings

METRICS = [metric() for plugin in (fidelity, utility) for metric in plugin.gatekeeper_metrics()]
QUICK = [m.model_copy(update={"repeats": 1}) if m.name == "utility" else m for m in METRICS]
REAL, FRESH = cohort(200, 1), cohort(150, 2)

pytestmark = pytest.mark.filterwarnings("error")


def both(change):
    return change(REAL), change(FRESH)


def wide(frame):
    noise = np.random.default_rng(len(frame)).normal(size=(len(frame), 160))
    return frame.join(pd.DataFrame(noise).add_prefix("x"))[:100]


def many_labels(seed):
    places = np.random.default_rng(seed).integers(0, 5000, 6000)
    return cohort(6000, seed).assign(ward=[f"place {place}" for place in places])


CASES = {
    "constant and blank columns": lambda: both(lambda f: f.assign(one=1, word="a", blank=np.nan)),
    "only constants": lambda: both(lambda f: f[["ward", "outcome"]].assign(ward="a", outcome="b")),
    "only blanks": lambda: both(lambda f: f[["ward", "outcome"]].assign(ward=np.nan)),
    "constants that differ": lambda: (REAL.assign(one=1), FRESH.assign(one=2)),
    "filled only in the release": lambda: (REAL.assign(age=np.nan), FRESH),
    "blank only in the release": lambda: (REAL, FRESH.assign(age=np.nan, ward=None)),
    "one value in a column": lambda: both(lambda f: f.assign(age=f["age"].where(f.index == 0))),
    "no label in common": lambda: (REAL, FRESH.assign(ward="new", outcome="unknown")),
    "no numbers": lambda: both(lambda f: f[["sex", "ward", "outcome"]]),
    "no labels": lambda: both(lambda f: f[["age"]].assign(ward=f.index % 3, outcome=f["height"])),
    "one column": lambda: both(lambda f: f[["outcome"]].assign(ward=None)),
    "huge numbers": lambda: (
        REAL.assign(height=REAL["height"] * 1e300),
        FRESH.assign(weight=1e300),
    ),
    "more columns than rows": lambda: both(wide),
    "5,000 labels": lambda: (many_labels(1), many_labels(2)),
    "one repeated row": lambda: (REAL, FRESH.iloc[[0] * 50]),
}


@pytest.mark.parametrize("case", CASES)
def test_every_measure_has_a_value_or_a_reason(case):
    schema = {"prediction": {"target": "outcome"}, "subgroups": ["ward"]}
    if case == "5,000 labels":
        schema["columns"] = {"ward": {"type": "category"}}
    found = findings(QUICK, *CASES[case](), **schema).measurements
    assert {m.measure for m in found} == {m for metric in METRICS for m in metric.measures}
    assert not [m for m in found if isinstance(m, Unavailable) and "The metric" in m.reason]


@pytest.mark.parametrize(("real", "release"), [(3, 3), (200, 29), (29, 150)])
def test_a_tiny_table_is_too_little_evidence(real, release):
    found = findings(METRICS, REAL[:real], FRESH[:release], prediction={"target": "outcome"})
    lacks = {m.measure.name: getattr(m, "lack", None) for m in found.measurements}
    assert lacks["discriminator.auc"] is lacks["ks.p_value"] is Lack.EVIDENCE
    assert lacks["utility.auc_gap"] is Lack.EVIDENCE
