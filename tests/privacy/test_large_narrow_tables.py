"""Many people and few columns, where chance alone makes thousands of rows equal or nearly so."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.register import register
from gatekeeper.data.load import read_study
from gatekeeper.model.study import Study
from gatekeeper_plugins.privacy.copies.copies import Copies


def admissions(seed, people=20_000):
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 90, people)
    district, cause = (np.minimum(rng.zipf(1.4, people), kinds) for kinds in (120, 300))
    return pd.DataFrame(
        {
            "age": age,
            "sex": rng.choice(["f", "m"], people),
            "district": [f"d{number}" for number in district],
            "dx": [f"c{number}" for number in (cause + age // 30 * 7) % 300],
            "stay": np.minimum(rng.geometric(1 / (1 + cause % 5)), 40),
            "ward": [f"w{number}" for number in (cause + district % 3) % 12],
        }
    )


def results(seed):
    return register(400, seed)["labs"].to_pandas().drop(columns="patient_id")


def p_value(real, release):
    study = Study.of(*read_study(real, release)).table("table")
    return next(Copies().measure(study)).estimate.p_value


@pytest.mark.parametrize(("draw", "seed"), [(admissions, 12), (results, 0)])
def test_other_people_are_not_taken_for_copies_and_copies_are_found(draw, seed):
    real, others = draw(seed), draw(seed + 1)
    assert p_value(real, others) > 0.01
    assert p_value(real, pd.concat([others, real.sample(frac=0.02, random_state=0)])) < 1e-6
