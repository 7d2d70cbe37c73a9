import numpy as np
import pandas as pd
import pytest

from gatekeeper.workflows.synthesize import synthesize
from tests.synthesis.tables import schema

NO_EFFECTS = {"name": "tree", "effects": False, "trend": False}


def coefficients(frame, outcome, terms):
    """Of least squares, with `terms` in pandas' own notation."""
    matrix = np.column_stack([np.ones(len(frame)), *(frame.eval(term) for term in terms)])
    return np.linalg.lstsq(matrix.astype(float), frame.eval(outcome).to_numpy(float))[0][1:]


def kept(real, made, outcome, terms):
    return coefficients(made, outcome, terms) / coefficients(real, outcome, terms)


def patients(count, noise=0, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(count, noise)).round(2)).add_prefix("noise")
    frame = frame.assign(age=rng.integers(20, 90, count), male=rng.integers(0, 2, count))
    return frame.assign(dose=rng.lognormal(2, 0.6, count).round(1)), rng


def test_a_modest_effect_beside_a_strong_one_is_kept():
    real, rng = patients(3000, noise=12)
    real["sbp"] = (real.eval("age + 2.5 * male") + rng.normal(0, 10, 3000)).round()
    real["died"] = rng.logistic(size=3000) < real.eval("(age - 70) / 10 + 0.6 * male")
    real["ward"] = np.select(
        [rng.random(3000) < 0.5, rng.random(3000) < 0.4 + 0.16 * real["male"]], ["a", "b"], "c"
    )
    made = synthesize(real, rows=30_000)
    assert kept(real, made, "sbp", ["age", "male"]) == pytest.approx(1, abs=0.15)
    assert kept(real, made, "died", ["age", "male"]) == pytest.approx(1, abs=0.15)
    assert kept(real, made, "ward == 'b'", ["male"]) == pytest.approx(1, abs=0.2)
    trees = synthesize(real, rows=30_000, methods={"sbp": NO_EFFECTS})
    assert kept(real, trees, "sbp", ["age", "male"])[1] < 0.6


def test_an_effect_that_runs_through_many_weak_links_is_kept():
    real, rng = patients(1500)
    signs = 0.05 * (real[["age"]].to_numpy() - 55) / 20 + rng.normal(size=(1500, 16))
    real = real.join(pd.DataFrame(signs.round(2)).add_prefix("sign"))
    real["score"] = (signs.sum(axis=1) + rng.normal(0, 3, 1500)).round(1)
    made = synthesize(real, rows=15_000)
    assert kept(real, made, "score", ["age"]) == pytest.approx(1, abs=0.2)


def test_a_declared_analysis_keeps_its_weak_effects_and_its_interactions():
    real, rng = patients(1500, noise=20)
    effect = real.eval("log(dose) * (male - 0.5) * 0.5 + 0.06 * noise0")
    real.insert(0, "outcome", (effect + rng.normal(size=1500)).round(2))
    formula = "outcome ~ male * log(dose) + noise0 + noise1"
    declared = schema(analyses={"trial": {"model": "linear", "formula": formula}})
    terms = ["male * log(dose)", "noise0", "male", "log(dose)"]
    steered, plain = (synthesize(real, rows=30_000, schema=each) for each in (declared, None))
    assert list(steered) == list(real)
    assert kept(real, steered, "outcome", terms)[:2] == pytest.approx(1, abs=0.2)
    assert kept(real, plain, "outcome", terms)[0] < 0.6


def test_it_keeps_the_odds_of_death_on_myocardial(shared):
    real = pd.read_csv(shared / "data/myocardial/myocardial.csv")
    made = synthesize(real, rows=17_000)
    real, made = (frame.dropna(subset=["AGE", "K_SH_POST"]) for frame in (real, made))
    assert kept(real, made, "LET_IS > 0", ["AGE", "K_SH_POST"]) == pytest.approx(1, abs=0.2)


def test_an_effect_among_the_complete_rows_is_kept():
    real, rng = patients(5000)
    is_complete = rng.random(5000) < 0.6
    real["dose"] = real["dose"].where(is_complete)
    real["y"] = (
        real["age"] / 10 + 0.25 * real["male"] * is_complete + rng.normal(size=5000)
    ).round(2)
    made = synthesize(real, rows=50_000)
    assert kept(real.dropna(), made.dropna(), "y", ["age", "male"]) == pytest.approx(1, abs=0.15)
