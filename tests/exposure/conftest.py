import numpy as np
import pandas as pd
import pytest

from gatekeeper.data.load import read_study
from gatekeeper.data.schema import Schema
from gatekeeper.model.study import Study
from gatekeeper.plugin.measure import measure


@pytest.fixture
def measured(monkeypatch):
    """Run one metric on one table, and give its measurements by name."""
    monkeypatch.setenv("GATEKEEPER_DEBUG", "1")

    def run(metric, real, release, holdout=None, **schema):
        study = Study.of(*read_study(real, release, holdout, schema=Schema.model_validate(schema)))
        return {m.measure.name: m for m in measure(study, [metric]).measurements}

    return run


@pytest.fixture
def people():
    def draw(count, seed):
        rng = np.random.default_rng(seed)
        age = rng.integers(18, 95, count)
        return pd.DataFrame(
            {
                "age": age,
                "weight": rng.normal(75, 14, count).round(1),
                "pressure": (100 + age / 2 + rng.normal(0, 12, count)).round(),
                "income": np.where(rng.random(count) < 0.1, np.nan, rng.gamma(2, 900, count)),
                "ward": rng.choice(["east", "west", "north", "south"], count),
                "job": rng.choice(list("abcdefgh"), count),
            }
        )

    return draw
