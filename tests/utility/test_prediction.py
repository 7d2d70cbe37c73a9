import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import ndcg_score, roc_auc_score

from gatekeeper.exhibits import Bars, RocCurves, Side
from gatekeeper.model.measurement import Lack
from gatekeeper_plugins.utility.importance import ndcg
from gatekeeper_plugins.utility.prediction import TrainOnSynthetic
from tests.fidelity.cohorts import cohort, exhibits, findings, measured, shuffled, visits

REAL, FRESH, HOLDOUT = (cohort(800, seed) for seed in (1, 2, 3))
OUTCOME = {"prediction": {"target": "outcome"}}
TWICE = TrainOnSynthetic(repeats=2)


def two_normals(seed):
    rng = np.random.default_rng(seed)
    ill = rng.integers(0, 2, 3000)
    return pd.DataFrame({"ill": ill, "marker": rng.normal(ill), "noise": rng.normal(size=3000)})


def test_both_models_come_near_the_best_possible_auc():
    found = measured(TWICE, *map(two_normals, (1, 2, 3)), prediction={"target": "ill"})
    best = stats.norm.cdf(1 / np.sqrt(2))
    for name in ("utility.auc_real", "utility.auc_synthetic"):
        assert found[name].by["logistic regression"].value == pytest.approx(best, abs=0.02)
        assert found[name].by["LightGBM"].value == pytest.approx(best, abs=0.035)


def test_the_roc_curves_hold_the_scores_that_were_judged():
    found = findings([TrainOnSynthetic(repeats=1)], REAL, FRESH, HOLDOUT, **OUTCOME)
    curves = next(exhibit for exhibit in found.exhibits if isinstance(exhibit, RocCurves))
    real, synthetic = (roc_auc_score(curves.truth, scores) for scores in curves.scores.values())
    values = [m.by["LightGBM"].value for m in found.measurements[:3]]
    assert values == pytest.approx([real, synthetic, real - synthetic])


@pytest.mark.parametrize("target", ["outcome", "ward", "weight"])
def test_fresh_people_lose_nothing_and_shuffled_columns_do(target):
    fresh, broken = (
        measured(TWICE, REAL, release, HOLDOUT, prediction={"target": target})["utility.auc_gap"]
        for release in (FRESH, shuffled(FRESH))
    )
    assert fresh.estimate.low < 0 < fresh.estimate.high
    assert broken.estimate.low > 0


def test_without_a_holdout_the_note_says_who_saw_the_test_rows():
    assert "synthesizer saw" in measured(TWICE, REAL, FRESH, **OUTCOME)["utility.auc_gap"].note
    assert "saw" not in measured(TWICE, REAL, FRESH, HOLDOUT, **OUTCOME)["utility.auc_gap"].note


def test_no_model_is_tested_on_a_person_whom_it_learnt_from():
    real, release = (visits(150, seed) for seed in (1, 2))
    for rows in (real, release):
        rows["coin"] = np.random.default_rng(0).integers(0, 2, 150).repeat(8)
    found = measured(
        TrainOnSynthetic(), real, release, person="patient", prediction={"target": "coin"}
    )
    assert found["utility.auc_real"].by["LightGBM"].value < 0.65


def test_columns_tied_to_the_target_are_left_out():
    derived = {"old": "age > 65", "months": "age * 12"}
    prediction = {"target": "old", "exclude": ["ward"]}
    *_, bars = exhibits(TWICE, REAL, FRESH, derived=derived, prediction=prediction)
    assert set(bars.bars) == {"sex", "height", "weight", "BP [mmHg]", "outcome"}


def test_tuning_changes_the_trees_and_repeats_exactly():
    def trees(trials):
        found = measured(
            TrainOnSynthetic(repeats=1, trials=trials), REAL, FRESH, HOLDOUT, **OUTCOME
        )
        return found["utility.auc_real"].by["LightGBM"].value

    assert trees(6) == trees(6) != trees(0)


def test_without_a_target_nothing_applies():
    assert {gap.lack for gap in measured(TWICE, REAL, FRESH).values()} == {Lack.SUBJECT}


def test_a_target_with_a_handful_of_cases_is_too_little_evidence():
    real = REAL.assign(outcome=np.where(REAL.index < 5, "died", "lived"))
    assert measured(TWICE, real, FRESH, **OUTCOME)["utility.auc_gap"].lack is Lack.EVIDENCE


@pytest.mark.parametrize("ranking", [[4, 3, 2, 1], [1, 4, 2, 3], [2, 2, 0, 5], [0, 0, 0, 0]])
def test_ndcg_agrees_with_scikit_learn(ranking):
    gains = np.array([0.9, 0.4, 0.1, 0.0])
    assert ndcg(gains, np.array(ranking)) == pytest.approx(ndcg_score([gains], [ranking]))


def test_a_release_that_predicts_from_the_wrong_column_ranks_badly():
    wrong = FRESH.assign(outcome=np.where(FRESH["weight"] > 75, "died", "lived"))
    found = findings([TWICE], REAL, wrong, **OUTCOME)
    ranking = found.measurements[-1]
    assert ranking.estimate.value < 0.8 < ranking.estimate.reference
    assert ranking.diagnosis.columns[0] == "age"
    assert "A random order scores" in ranking.note
    [bars] = (exhibit.bars for exhibit in found.exhibits if isinstance(exhibit, Bars))
    assert bars["weight"][Side.SYNTHETIC].value > 0.8
