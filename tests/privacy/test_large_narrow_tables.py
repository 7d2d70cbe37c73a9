"""Many people and few columns, where chance alone makes thousands of rows equal or nearly so."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.register import register
from gatekeeper.data.load import read_study
from gatekeeper.model.study import Study
from gatekeeper_plugins.privacy.copies.copies import Copies
from gatekeeper_plugins.privacy.copies.versions import undone
from gatekeeper_plugins.privacy.margins import BeyondAll
from gatekeeper_plugins.privacy.membership.without_holdout import agreement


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


def bills(seed, people=8000):
    """Some amounts are one person's, and some are two people's by chance."""
    rng = np.random.default_rng(seed)
    cost = rng.lognormal(5, 1, people).round(1) * (rng.random(people) < 0.5)
    age, sex = rng.integers(18, 90, people), rng.choice(["f", "m"], people)
    return pd.DataFrame({"age": age, "sex": sex, "cost": cost})


def visits(seed, people=25_000):
    """Most rows are several people's."""
    rng = np.random.default_rng(seed)
    zone = [f"z{number}" for number in rng.integers(12, size=people)]
    age, count = rng.integers(18, 90, people), rng.poisson(5, people)
    return pd.DataFrame({"age": age, "zone": zone, "count": count})


def study_of(real, release):
    return Study.of(*read_study(real, release)).table("table")


def p_value(real, release):
    return next(Copies().measure(study_of(real, release))).estimate.p_value


@pytest.mark.parametrize(("draw", "seed"), [(admissions, 12), (results, 0), (bills, 0)])
def test_other_people_are_not_taken_for_copies_and_copies_are_found(draw, seed):
    real, others = draw(seed), draw(seed + 1)
    assert p_value(real, others) > 0.01
    assert p_value(real, pd.concat([others, real.sample(frac=0.02, random_state=0)])) < 1e-6


@pytest.mark.parametrize("seed", [0, 2])
def test_rows_that_repeat_by_chance_are_not_taken_for_overfitting(seed):
    assert agreement(study_of(visits(seed), visits(seed + 1))).p_value > 0.01


def test_a_column_that_is_mostly_zeros_is_not_taken_for_a_reversed_scale():
    def claims(seed, people=6000):
        rng = np.random.default_rng(seed)
        labels = {
            f"code {n}": rng.integers(40, size=people).astype(str).astype(object) + "x"
            for n in range(8)
        }
        paid = rng.lognormal(5, 1, people).round(2) * (rng.random(people) < 0.2)
        return pd.DataFrame({"paid": paid, **labels})

    assert "paid" not in undone(study_of(claims(0), claims(1))).altered


def test_a_score_that_all_but_ties_with_chances_counts_as_chance():
    chance = BeyondAll(np.full(100, 1.5))
    assert chance(np.array([1.501]), 100)[0] == pytest.approx([100])
