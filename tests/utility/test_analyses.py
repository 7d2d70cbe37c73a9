import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.duration.survfunc import SurvfuncRight

import gatekeeper
from gatekeeper.data.formulas import parse_formula
from gatekeeper.exhibits import ForestPlot, Side, SurvivalCurves
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.load import load_policy
from gatekeeper.report.disclosure.analyses import analysis_records

COX = {"model": "cox", "formula": "age + sex", "time": "days", "event": "died"}
CURVES = {**COX, "model": "kaplan-meier", "formula": "sex"}
LOGISTIC = {"model": "logistic", "formula": "died ~ age + sex"}
LINEAR = {"model": "linear", "formula": "pressure ~ age + sex"}
POISSON = {"model": "poisson", "formula": "visits ~ age + sex"}


def patients(seed, men=1.0, size=1500):
    rng = np.random.default_rng(seed)
    age, male = rng.integers(30, 90, size), rng.random(size) < 0.5
    risk = (age - 60) / 30 + 0.7 * men * male
    death, leaving = rng.exponential(3000 * np.exp(-risk)), rng.uniform(500, 3000, size)
    return pd.DataFrame(
        {
            "age": age,
            "sex": np.where(male, "M", "F"),
            "stage": rng.integers(1, 4, size),
            "pressure": rng.normal(130 + 10 * risk, 15).round(),
            "visits": rng.poisson(np.exp(risk / 2)),
            "days": np.ceil(np.minimum(death, leaving)),
            "died": (death < leaving).astype(int),
        }
    )


def checked(real, release, analysis, **schema):
    standard = load_policy("standard", installed())
    only = {"rules": {"analyses": standard.rules["analyses"]}, "also_measure": ()}
    schema = {"analyses": {"main": analysis}, **schema}
    return gatekeeper.check(real, release, policy=standard.model_copy(update=only), schema=schema)


def estimates(real, analysis, **schema):
    result = checked(real, real, analysis, **schema)
    plot = next(each for each in result.findings.exhibits if isinstance(each, ForestPlot))
    scale = np.log if plot.is_ratio else float
    return {
        term: (scale(e.value), (scale(e.high) - scale(e.low)) / 2 / 1.959964)
        for term, sides in plot.terms.items()
        for e in [sides[Side.REAL]]
    }


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("y ~ a * b", ["a", "b", "a:b"]),
        ("y ~ (a + b) * c - a:c", ["a", "b", "c", "b:c"]),
        ("y ~ 1 + a + a + log(b + 1) + I(a^2) + (b > 3)", ["a", "log(b + 1)", "a**2", "b > 3"]),
        ("~ `a + b`:C(c)", ["`a + b`:c"]),
    ],
)
def test_a_formula_gives_the_terms_that_r_does(text, terms):
    assert [":".join(v.text for v in term) for term in parse_formula(text).terms] == terms


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"formula": "died ~ __import__('os').system('true')"}, "allowed|unknown function"),
        ({"formula": "died ~ agee"}, "Did you mean 'age'"),
        ({"formula": "died ~ age +"}, "incomplete"),
        ({"formula": "died ~ age - 1"}, "intercept"),
        ({"formula": "died ~ age^2"}, r"I\(age\^2\)"),
        ({"formula": "age + sex"}, "outcome ~"),
        ({"model": "cox"}, "needs `time` and `event`"),
        ({"table": "visit"}, "no table 'visit'"),
    ],
)
def test_a_mistake_in_an_analysis_is_bad_input(change, message):
    with pytest.raises(gatekeeper.GatekeeperError, match=rf"analyses.main.*({message})"):
        checked(patients(0, size=100), patients(1, size=100), LOGISTIC | change)


def test_labels_interactions_and_transforms_agree_with_statsmodels():
    real, formula = patients(0), "pressure ~ C(stage) + sex * log(age)"
    expected = smf.ols(formula.replace("log", "np.log"), real).fit()
    found = estimates(real, {"model": "linear", "formula": formula})
    assert list(found) == ["stage = 2", "stage = 3", "sex = M", "log(age)", "sex = M × log(age)"]
    assert [value for value, _ in found.values()] == pytest.approx(
        expected.params.iloc[1:].tolist()
    )


def test_cox_errors_are_clustered_as_statsmodels_clusters_them():
    real = patients(0, size=200).rename_axis("patient").reset_index()
    real = real.loc[real.index.repeat(3)].assign(days=lambda t: t.days + np.arange(len(t)) / 1000)
    model = smf.phreg("days ~ sex + age", real, status=real.died.to_numpy())
    expected = model.fit(groups=real.patient.to_numpy())
    found = estimates(real, COX, person="patient")
    assert [found["sex = M"][1], found["age"][1]] == pytest.approx(expected.bse, rel=1e-3)


def test_risks_are_kaplan_meiers():
    real = patients(0)
    men = real[real.sex == "M"]
    term, (risk, _) = [*estimates(real, CURVES).items()][1]
    curve, horizon = SurvfuncRight(men.days, men.died), float(term.split()[2][:-1])
    assert risk == pytest.approx(1 - curve.surv_prob[curve.surv_times <= horizon][-1])
    assert any(isinstance(e, SurvivalCurves) for e in checked(real, real, CURVES).findings.exhibits)


def test_estimates_on_public_tables_are_statsmodels(shared):
    nafld = pd.read_csv(next((shared / "data/nafld").glob("patients*")))
    cox = {"model": "cox", "formula": "age + male + bmi", "time": "futime", "event": "status"}
    known = nafld.dropna(subset="bmi")
    expected = smf.phreg("futime ~ age + male + bmi", known, known.status.to_numpy(), ties="efron")
    cases = [(nafld, cox, expected.fit().params)]
    for folder, model, formula, fit in (
        ("myocardial", "logistic", "(LET_IS > 0) ~ AGE + SEX", smf.logit),
        ("sd2011", "poisson", "depress ~ age + log(height)", smf.poisson),
    ):
        table = pd.read_csv(next((shared / "data" / folder).glob("*.csv*")))
        theirs = formula.replace("(LET_IS > 0)", "I(1 * (LET_IS > 0))").replace("log", "np.log")
        cases.append(
            (table, {"model": model, "formula": formula}, fit(theirs, table).fit().params[1:])
        )
    for table, analysis, parameters in cases:
        found = [value for value, _ in estimates(table, analysis).values()]
        assert found == pytest.approx(list(parameters), rel=1e-5)


@pytest.mark.parametrize(
    "analysis", [COX, CURVES, LOGISTIC, LINEAR, POISSON], ids=lambda a: a["model"]
)
def test_fresh_people_pass_and_an_erased_or_reversed_effect_fails(analysis):
    verdicts = [checked(patients(0), patients(1, men), analysis).verdict for men in (1, 0, -1)]
    assert verdicts == ["pass", "fail", "fail"]


def test_a_small_change_passes_however_sure_it_is():
    result = checked(patients(0, size=100_000), patients(1, 0.85, 100_000), LINEAR)
    assert result.measurements["analyses.p_value"].estimate.value < 1e-6
    assert result.verdict == "pass"


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda t: t.drop(columns="age"), "no column 'age'"),
        (lambda t: t.assign(sex="F"), "cannot estimate 'sex = M'"),
        (lambda t: t.assign(died=0), "too few complete cases in the release"),
        (lambda t: t.assign(died=(t.sex == "M") * 1), "cannot estimate"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_inconclusive_and_says_why(spoil, reason):
    result = checked(patients(0), spoil(patients(1)), LOGISTIC)
    assert result.verdict == analysis_records(result)[0].outcome == "inconclusive"
    assert reason in result.decision.rulings[0].readings[0].reason


def test_a_child_table_may_use_its_parents_columns():
    def clinic(seed, men):
        people = patients(seed, men, 400)[["age", "sex", "pressure"]].rename_axis("patient_id")
        visits = people.loc[people.index.repeat(3), ["pressure"]].reset_index()
        visits["pressure"] += np.random.default_rng(seed).normal(0, 3, len(visits)).round()
        return {"patients": people.drop(columns="pressure").reset_index(), "visits": visits}

    analysis = {"model": "linear", "formula": "pressure ~ age + patients.sex", "table": "visits"}
    result = checked(clinic(0, 2), clinic(1, 0), analysis)
    assert analysis_records(result)[0].differing == ("patients.sex = M",)


def test_a_code_that_was_treated_as_an_amount_is_named_as_the_cause():
    real = patients(0).assign(sex=lambda t: np.where(t.sex == "M", 2, 0) + (t.stage == 3))
    release = real.assign(sex=np.random.default_rng(0).uniform(0, 3, len(real)).round(1))
    diagnosis = checked(real, release, LINEAR).measurements["analyses.change"].diagnosis
    assert diagnosis.columns == ("sex",)
    assert "code seems to have been treated as an amount" in diagnosis.summary


def test_a_rare_label_is_never_named():
    real = patients(0)
    real.loc[:3, "sex"] = "Zanzibar"
    assert list(estimates(real, LINEAR)) == ["age", "sex = M"]
