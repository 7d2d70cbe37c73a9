import numpy as np
import pandas as pd
import pytest

import gatekeeper
from gatekeeper.data.load import read_real
from gatekeeper.errors import InputError, PluginError
from gatekeeper.plugin import ColumnModel, hookimpl
from gatekeeper.plugin.registry import discover
from gatekeeper.workflows.synthesize import synthesize
from gatekeeper_plugins.synthesizers.sequential import cart
from gatekeeper_plugins.synthesizers.sequential.tree import Tree
from tests.synthesis.tables import schema, survey

REAL = survey()
CODES = {"income": {"codes": [-8]}, "cigarettes": {"codes": [-8]}}


def test_it_keeps_exact_relations_blanks_and_codes():
    made = synthesize(REAL, rows=5000, schema=schema(columns=CODES))
    assert ((made["band"] == "Old") == (made["age"] >= 65)).all()
    assert ((made["smokes"] == "NO") == (made["cigarettes"] == -8)).all()
    assert (made["income"].isna() == (made["age"] < 20)).all()
    assert (made["income"] == -8).mean() == pytest.approx((REAL["income"] == -8).mean(), abs=0.02)
    assert not made["income"].between(-7.99, 100).any()


def test_it_follows_a_sum_of_many_columns():
    parts = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 8)).round(2)).add_prefix("part")
    real = parts.assign(total=parts.sum(axis=1).round(2))

    def agreement(**settings):
        made = synthesize(real, **settings)
        return made["total"].corr(made[parts.columns].sum(axis=1))

    assert agreement() > 0.9
    assert agreement(methods={"total": {"name": "tree", "trend": False, "effects": False}}) < 0.8


def test_it_does_not_learn_relations_that_are_only_luck():
    real = pd.DataFrame(np.random.default_rng(0).random((300, 30)) < 0.3).add_prefix("flag")
    pairs = np.triu_indices(30, 1)

    def echo(method):
        made = synthesize(real, method=method, rows=6000)
        return np.polyfit(real.corr().to_numpy()[pairs], made.corr().to_numpy()[pairs], 1)[0]

    assert echo("cart") < 0.2 < 0.4 < echo("cart-classic")


def test_a_leaf_counts_people_and_not_rows():
    # Five people with 30 rows each share a ward, and a value that nobody else has.
    person = np.concatenate([np.arange(5).repeat(30), np.arange(5, 305)])
    frame = pd.DataFrame({"who": person, "ward": np.where(person < 5, 9, person % 4)})
    real = read_real(frame.assign(flag=person < 5), schema(person="who")).root

    def share_flagged(leaf):
        fitted = Tree(leaf=leaf).fit(real, "flag", ["ward"])
        return fitted.draw({"ward": np.full(500, 9.0)}, 500, np.random.default_rng(0)).mean()

    assert share_flagged(4) == 1
    assert share_flagged(20) < 0.8


def test_a_thousand_labels_follow_their_group():
    number = np.random.default_rng(0).integers(0, 1200, 30_000)
    real = pd.DataFrame({"code": [f"c{n}" for n in number], "group": [f"g{n % 7}" for n in number]})
    made = synthesize(real, schema=schema(columns={"code": {"type": "category"}}))
    group = "g" + (made["code"].str[1:].astype(int) % 7).astype(str)
    assert made["code"].nunique() > 1150
    assert (group == made["group"]).mean() > 0.95


@pytest.mark.parametrize("method", ["cart", "cart-classic", "marginals", "gaussian-copula"])
def test_no_row_breaks_a_constraint_or_a_formula(method):
    declared = schema(
        columns=CODES,
        derived={"bmi": "weight / (height / 100) ** 2"},
        constraints=[
            {"when": "smokes == 'NO'", "then": "cigarettes == -8"},
            {"when": "age > 80", "then": "blank(seen)"},
            {"when": "age < 30", "then": "bmi < 27"},
        ],
    )
    made = synthesize(REAL, method=method, schema=declared)
    assert len(made) == len(REAL)
    assert (made.loc[made["smokes"] == "NO", "cigarettes"] == -8).all()
    assert (made["seen"].isna() == (made["age"] > 80)).all()
    assert (made.loc[made["age"] < 30, "bmi"] < 27).all()
    assert np.allclose(made["bmi"], made["weight"] / (made["height"] / 100) ** 2, atol=0.0501)


def test_rows_under_a_rule_are_left_out_of_the_fit():
    rule = schema(constraints=[{"when": "smokes == 'NO'", "then": "cigarettes == -8"}])
    made = synthesize(REAL, method="marginals", schema=rule)
    assert (made.loc[made["smokes"] == "YES", "cigarettes"] > 0).all()


def test_a_constraint_that_cannot_be_met_is_an_error():
    with pytest.raises(InputError, match="Too few synthetic rows meet the constraint `age > 200`"):
        synthesize(REAL[["age"]], schema=schema(constraints=[{"then": "age > 200"}]))


def test_predictors_limit_what_a_column_follows_and_are_drawn_before_it():
    made = synthesize(REAL, predictors={"age": ["band"], "band": [], "weight": ["smokes"]})
    assert ((made["band"] == "Old") == (made["age"] >= 65)).all()
    assert abs(made["weight"].corr(made["height"])) < 0.1


@pytest.mark.parametrize(("model", "low", "high"), [("normal", 0.68, 0.82), ("sample", -0.1, 0.1)])
def test_a_method_for_a_number(model, low, high):
    made = synthesize(REAL, methods={"weight": model})
    assert low < made["weight"].corr(made["height"]) < high
    assert made["weight"].std() == pytest.approx(REAL["weight"].std(), rel=0.08)


@pytest.mark.parametrize("model", ["logistic", "normal"])
def test_regression_draws_labels_and_blanks(model):
    made = synthesize(REAL, methods={"band": model, "smokes": model, "income": model})
    assert ((made["band"] == "Old") == (made["age"] >= 65)).mean() > 0.95
    assert ((made["smokes"] == "NO") == (made["cigarettes"] == -8)).mean() > 0.9
    assert made.loc[made["income"].isna(), "age"].median() < 20


@pytest.fixture
def outside_model(monkeypatch):
    def install(draw):
        class Outside(ColumnModel):
            name = "outside"

            def draw(self, real, column, made, rng):
                return draw(real, column, made)

        class Plugin:
            @hookimpl
            def gatekeeper_column_models(self):
                return [Outside]

        monkeypatch.setattr(cart, "installed", lambda: discover(Plugin()))

    return install


def test_a_plugin_sees_the_columns_that_come_before_it(outside_model):
    seen = []

    def follow(real, column, made):
        seen.extend(made.columns)
        return made.values("height") - 100.123

    outside_model(follow)
    made = synthesize(REAL, order=["height", "weight"], methods={"weight": "outside"})
    assert seen == ["height"]
    assert made["weight"].corr(made["height"]) > 0.99


def test_a_plugin_cannot_hand_out_rare_values_or_labels_that_do_not_exist(outside_model):
    outside_model(lambda real, column, made: real.values(column))
    made = synthesize(REAL, methods={"income": "outside"})
    assert (made["income"] == REAL["income"])[REAL["income"] > 0].mean() < 0.01
    outside_model(lambda real, column, made: np.full(len(made), 7))
    with pytest.raises(PluginError, match="did not give a value of 'band'"):
        synthesize(REAL, methods={"band": "outside"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"order": ["wieght"]}, "no column 'wieght'. Did you mean 'weight'"),
        ({"methods": {"age": ""}}, "no column model ''"),
        ({"methods": {"bmi": "tree"}}, "'bmi' is an identifier, free text or derived"),
        ({"predictors": {"age": ["band"], "band": ["age"]}}, "depends on it in turn"),
        ({"leef": 3}, "Did you mean 'leaf'"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        synthesize(REAL, schema=schema(derived={"bmi": "weight / height"}), **settings)


@pytest.mark.parametrize("table", ["data/news/observed.csv", "data/sd2011/sd2011.csv"])
def test_its_defaults_pass_the_standard_policy(shared, table):
    assert gatekeeper.check(shared / table, synthesize(shared / table)).verdict == "pass"


def test_the_classic_settings_leak_where_the_defaults_pass(shared):
    train, holdout = shared / "data/shoppers/train.csv.gz", shared / "data/shoppers/holdout.csv.gz"
    classic = synthesize(train, method="cart-classic")
    assert gatekeeper.check(train, classic, holdout=holdout, policy="privacy").verdict == "fail"
    assert gatekeeper.check(train, synthesize(train), holdout=holdout).verdict == "pass"


def test_the_papers_rules_hold_on_sd2011(shared):
    declared = schema(
        columns={name: {"codes": [-8]} for name in ("income", "nofriend", "nociga")},
        constraints=[
            {"when": "age < 18", "then": "marital == 'SINGLE'"},
            {"when": "smoke == 'NO'", "then": "nociga == -8"},
        ],
    )
    made = synthesize(shared / "data/sd2011/sd2011.csv", schema=declared)
    assert set(made.loc[made["age"] < 18, "marital"]) == {"SINGLE"}
    assert set(made.loc[made["smoke"] == "NO", "nociga"]) == {-8}
