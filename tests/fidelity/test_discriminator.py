import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from gatekeeper_plugins.fidelity.discriminator import Discriminator
from gatekeeper_plugins.statistics.roc import auc_with_influence
from tests.fidelity.cohorts import cohort, exhibits, measured, shuffled, visits

REAL, FRESH = cohort(1000, 1), cohort(1000, 2)


def auc(real, release, **options):
    return measured(Discriminator(), real, release, **options)["discriminator.auc"]


def test_auc_with_ties_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.random(500) < 0.3
    score = (rng.normal(size=500) + truth).round()
    assert auc_with_influence(truth, score)[0] == pytest.approx(roc_auc_score(truth, score))


def test_a_shift_of_one_deviation_comes_near_the_best_possible_auc():
    real, release = (np.random.default_rng(s).normal(s, 1, 5000) for s in (0, 1))
    found = auc(pd.DataFrame({"x": real}), pd.DataFrame({"x": release})).estimate
    assert found.value == pytest.approx(stats.norm.cdf(1 / np.sqrt(2)), abs=0.03)


@pytest.mark.parametrize("rows", [150, 1000, 6000])
def test_fresh_people_score_as_chance_does_at_any_size(rows):
    found = measured(Discriminator(), REAL, cohort(rows, 2))
    assert found["discriminator.auc"].estimate.low < 0.5 < found["discriminator.auc"].estimate.high
    assert found["discriminator.pmse"].estimate.value == pytest.approx(1, abs=0.35)


def test_shuffled_columns_are_told_apart():
    found = measured(Discriminator(), REAL, shuffled(FRESH))
    assert found["discriminator.auc"].estimate.low > 0.8
    assert found["discriminator.pmse"].estimate.value > 2


def test_the_column_that_gives_the_release_away_is_named():
    release = FRESH.assign(weight=FRESH["weight"].clip(65, 80))
    assert auc(REAL, release).diagnosis.columns == ("weight",)
    [bars] = exhibits(Discriminator(), REAL, release)
    assert next(iter(bars.bars)) == "weight"


def test_a_copy_falls_below_the_band():
    found = auc(REAL, REAL)
    assert found.estimate.high < 0.25
    assert "twins" in found.diagnosis.summary


def test_repeated_rows_stay_in_one_fold():
    assert auc(REAL, pd.concat([FRESH[:250]] * 4)).estimate.low < 0.5


@pytest.mark.parametrize("columns", [["sex"], ["sex", "ward"], ["age", "sex", "ward", "outcome"]])
def test_rows_that_repeat_by_chance_do_not_look_like_copies(columns):
    assert auc(REAL[columns], FRESH[columns]).estimate.value == pytest.approx(0.5, abs=0.04)


def test_a_release_of_one_repeated_row_is_told_apart():
    assert auc(REAL, FRESH.iloc[[0] * 500]).estimate.low > 0.95


def test_a_persons_rows_stay_in_one_fold():
    real, release = visits(150, 1), visits(150, 2)
    assert auc(real, release, person="patient").estimate.low < 0.5
    assert auc(real.drop(columns="patient"), release.drop(columns="patient")).estimate.low > 0.9


def test_identifiers_are_left_out():
    real, release = (
        f.assign(id=[f"{p}{n}" for n in f.index]) for f, p in ((REAL, "R"), (FRESH, "S"))
    )
    assert auc(real, release, columns={"id": {"role": "identifier"}}).estimate.low < 0.5


def test_a_sample_is_stated():
    assert "sample" in measured(Discriminator(rows=500), REAL, FRESH)["discriminator.auc"].note
    assert "sample" not in auc(REAL, FRESH).note
