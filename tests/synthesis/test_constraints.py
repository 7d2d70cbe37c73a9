import numpy as np
import pandas as pd
import pytest

import gatekeeper
from gatekeeper.workflows.synthesize import synthesize
from tests.synthesis.tables import schema, survey

METHODS = ["cart", "cart-classic", "marginals", "gaussian-copula"]


def stays(count=1000):
    rng = np.random.default_rng(1)
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 2e6, count), "min")
    real = survey(count)[["age", "smokes"]].assign(time_in=start)
    minutes = rng.gamma(2, np.where(real["smokes"] == "YES", 180, 60)).round() + 1
    return real.assign(time_out=start + pd.to_timedelta(minutes, "min"), cost=(3 * minutes).round())


def hours(frame):
    return (frame["time_out"] - frame["time_in"]).dt.total_seconds() / 3600


@pytest.mark.parametrize("method", METHODS)
def test_no_stay_ends_before_it_starts(method):
    assert (hours(synthesize(stays(), method=method)) >= 0).all()


@pytest.mark.parametrize("order", [[], ["time_out"]])
def test_stays_keep_their_length_and_what_goes_with_it(order):
    real = stays()
    made = synthesize(real, order=order)
    assert hours(made).mean() == pytest.approx(hours(real).mean(), rel=0.1)
    by_habit = hours(made).groupby(made["smokes"]).mean()
    assert by_habit["YES"] > 2 * by_habit["NO"]
    assert hours(made).corr(made["cost"]) > 0.9
    assert set(made["time_out"].dt.second) == {0}


def test_our_release_of_stays_passes():
    assert gatekeeper.check(stays(), synthesize(stays())).verdict == "pass"


def test_a_chain_of_dates_keeps_its_order_its_blanks_and_the_end_of_the_study():
    rng, end = np.random.default_rng(0), pd.Timestamp("2021-06-30")

    def days(most):
        return pd.to_timedelta(rng.integers(0, most, 1500), "D")

    real = pd.DataFrame({"entered": end - days(3000)})
    real["left"] = (real["entered"] + days(400)).clip(upper=end)
    real["treated"] = (real["entered"] + days(30)).where(lambda day: day <= real["left"] - days(99))
    made = synthesize(real, rows=6000)
    assert not made.eval("entered > treated or treated > left or entered > left").any()
    assert made["left"].max() == end
    for share in (lambda f: f["treated"].isna(), lambda f: f["left"] == end):
        assert share(made).mean() == pytest.approx(share(real).mean(), abs=0.03)


@pytest.mark.parametrize("method", METHODS)
def test_a_constraint_does_not_wipe_out_the_small_group_that_it_is_about(method):
    rng = np.random.default_rng(0)
    is_child = np.arange(1500) < 12
    real = pd.DataFrame(
        {"age": np.where(is_child, *rng.integers([[2], [30]], [[16], [90]], (2, 1500)))}
    )
    real["ward"] = np.where(is_child, "children", rng.choice(["east", "west"], 1500))
    rule = schema(constraints=[{"when": "ward == 'children'", "then": "age < 18"}])
    made = synthesize(real, method=method, rows=15_000, schema=rule)
    ages = made.loc[made["ward"] == "children", "age"]
    assert len(ages) == pytest.approx(120, rel=0.3)
    assert (ages < 18).all()
