import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.data.load import read_real
from gatekeeper.workflows.synthesize import synthesize
from gatekeeper_plugins.synthesizers.rarity import conceal
from tests.synthesis.tables import schema, survey


def concealed(values, times=1, seed=0, **declared):
    """The real values, and what becomes of them."""
    frame = pd.DataFrame({"x": values, "other": 1} | declared.pop("more", {}))
    kind = {"x": {"type": "number"}} if frame["x"].dtype.kind in "if" else {}
    real = read_real(frame, schema(**{"columns": kind} | declared)).root
    drawn = np.tile(real.values("x"), times)
    return drawn, conceal(real, "x", drawn, np.random.default_rng(seed))


@pytest.mark.parametrize("method", ["cart", "marginals", "gaussian-copula"])
def test_no_rare_value_label_or_extreme_is_handed_out(method):
    real = survey(800)
    real.loc[0, ["band", "income", "age", "cigarettes"]] = ["Zyxwardia", 9e9, 117, -9]
    declared = schema(columns={"cigarettes": {"codes": [-8, -9]}})
    made = synthesize(real, method=method, rows=8000, schema=declared)
    for name in real:
        counts = real[name].value_counts()
        assert not made[name].isin(counts.index[counts < 3]).any(), name
    assert made["income"].max() <= real["income"].nlargest(3).min()
    assert made["age"].notna().all()
    assert made["cigarettes"].notna().all()


def test_the_classic_settings_hand_out_real_values():
    real = survey(800)
    assert synthesize(real, method="cart-classic")["income"].isin(real["income"]).all()


@settings(max_examples=60)
@given(
    st.lists(st.integers(-40, 40) | st.integers(-(10**9), 10**9), min_size=1, max_size=80),
    st.sampled_from([1, 5, 1000, 0.1, 0.25, 1e-7, np.pi]),
)
def test_any_numbers_keep_their_common_values_and_lose_their_rare_ones(whole, unit):
    real, made = concealed(np.array(whole) * unit, times=1)
    values, counts = np.unique(real, return_counts=True)
    is_common = np.isin(real, values[counts >= 3])
    assert (made[is_common] == real[is_common]).all()
    assert not np.isin(made, values[counts < 3]).any()
    kept, ordered = made[~np.isnan(made)], np.sort(real)
    assert len(kept) in (0, len(real))
    assert not len(kept) or ordered[2] <= kept.min() <= kept.max() <= ordered[-3]


def test_a_value_is_rare_by_its_people_and_not_its_rows():
    person = np.arange(100).repeat(5)
    values = np.where(person == 7, 500, person % 20)
    _, made = concealed(values, person="who", more={"who": person})
    assert made.max() == 19


def test_fresh_values_keep_the_distribution_the_step_and_the_heaping():
    rng = np.random.default_rng(0)
    exact = rng.lognormal(13, 1, 3000)
    real, made = concealed(
        np.where(rng.random(3000) < 0.5, exact.round(-3), (exact / 5).round() * 5)
    )
    assert (made % 5 == 0).all()
    assert (made % 500 == 0).mean() == pytest.approx((real % 500 == 0).mean(), abs=0.03)
    shares = np.linspace(0.05, 0.95, 10)
    assert np.quantile(made, shares) == pytest.approx(np.quantile(real, shares), rel=0.03)


def test_monthly_dates_stay_on_the_first_of_a_month():
    months = np.random.default_rng(0).integers(0, 400, 300).astype("datetime64[M]")
    real, made = concealed(months.astype("datetime64[s]"))
    assert (real != made).mean() > 0.5
    assert (pd.to_datetime(made, unit="D").day == 1).all()


def test_holes_in_a_dense_column_do_not_mark_the_rare_values():
    values = np.random.default_rng(0).integers(0, 1000, 400)
    real, made = concealed(values, times=100)
    holes = np.setdiff1d(np.arange(1000), made)
    assert np.isin(holes, real).mean() < 0.55
    # Nor does a second release, with another seed, fill in the decoys.
    again = concealed(values, times=100, seed=1)[1]
    assert np.isin(np.setdiff1d(holes, again), real).mean() < 0.55


def test_a_scale_gains_no_value_between_its_points():
    _, made = concealed(np.repeat([0, 10, 37, 50, 99], [50, 50, 1, 50, 2]), times=20)
    assert set(made) == {0, 10, 50}


def test_a_column_that_two_people_have_comes_out_blank():
    assert np.isnan(concealed([1.5, 2.5, *[np.nan] * 50])[1]).all()
