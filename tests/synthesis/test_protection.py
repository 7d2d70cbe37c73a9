import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.data.load import read_real
from gatekeeper.synthesis.protection import protect
from gatekeeper.workflows.synthesize import synthesize
from tests.synthesis.tables import schema, survey


def protected(values, times=1, **declared):
    """The real values, and what becomes of them."""
    frame = pd.DataFrame({"x": values, "other": 1} | declared.pop("more", {}))
    kind = {"x": {"type": "number"}} if frame["x"].dtype.kind in "if" else {}
    real = read_real(frame, schema(**{"columns": kind} | declared)).root
    drawn = np.tile(real.values("x"), times)
    return drawn, protect(real, "x", drawn, np.random.default_rng(0))


@pytest.mark.parametrize("method", ["cart", "marginals", "gaussian-copula"])
def test_no_rare_label_code_blank_or_extreme_is_handed_out(method):
    real = survey(800)
    real.loc[:3, ["band", "cigarettes", "height"]] = ["Zyxwardia", -9, np.nan]
    real.loc[0, ["income", "age"]] = [9e9, 117]
    declared = schema(columns={"cigarettes": {"codes": [-8, -9]}})
    made = synthesize(real, method=method, rows=8000, schema=declared)
    assert set(made["band"]) == {"Young", "Middle", "Old"}
    assert made["cigarettes"].min() == -8
    assert made["income"].max() < real["income"].nlargest(2).min()
    assert made["age"].max() < 90
    assert made[["age", "cigarettes", "height"]].notna().all(axis=None)


def test_the_classic_settings_hand_out_real_values():
    real = survey(800)
    assert synthesize(real, method="cart-classic")["income"].isin(real["income"]).all()


@settings(max_examples=120, derandomize=True)
@given(
    st.lists(st.integers(-9, 9) | st.integers(-(10**9), 10**9), min_size=5, max_size=90),
    st.integers(1, 4),
    st.sampled_from([1, 5, 1000, 0.1, 0.25, 1e-7, np.pi, 1e-200, 1e200]),
)
def test_any_numbers_keep_their_common_values_and_lose_their_extremes(whole, repeats, unit):
    real, made = protected(np.array(whole + whole[:20] * (repeats - 1)) * unit)
    values, counts = np.unique(real, return_counts=True)
    is_common = np.isin(real, values[counts >= 10])
    assert (made[is_common] == real[is_common]).all()
    low, high = np.sort(real)[[1, -2]]
    assert low - abs(low) * 1e-9 <= made.min() <= made.max() <= high + abs(high) * 1e-9


def test_a_large_release_has_neither_holes_nor_bumps_at_real_values():
    real, made = protected(np.random.default_rng(0).integers(0, 2000, 600), times=200)
    counts = np.bincount(made.astype(int), minlength=2000)[50:-50]
    is_real = np.isin(np.arange(50, 1950), real)
    assert counts.min() > 0
    assert counts[is_real].mean() == pytest.approx(counts[~is_real].mean(), rel=0.06)


def test_moving_one_person_hardly_changes_what_is_written():
    values = np.sort(np.random.default_rng(0).lognormal(8, 1, 900).round(2))
    moved = np.where(np.arange(900) == 450, values[451] - 0.01, values)
    moved[-1] *= 1000
    assert protected(moved)[1] == pytest.approx(protected(values)[1], rel=0.002)


def test_a_value_is_rare_by_its_people_and_not_its_rows():
    person = np.arange(300).repeat(30)
    values = np.where(person == 7, 500 + np.arange(9000) % 15, person % 20)
    _, made = protected(values, person="who", more={"who": person})
    assert made.max() == 19


def test_fresh_values_keep_the_distribution_the_step_and_the_heaping():
    rng = np.random.default_rng(0)
    exact = rng.lognormal(13, 1, 3000)
    real, made = protected(np.where(rng.random(3000) < 0.5, exact.round(-3), exact // 5 * 5))
    assert (made % 5 == 0).all()
    assert (made % 500 == 0).mean() == pytest.approx((real % 500 == 0).mean(), abs=0.03)
    shares = np.linspace(0.05, 0.95, 10)
    assert np.quantile(made, shares) == pytest.approx(np.quantile(real, shares), rel=0.03)


def test_one_precise_person_does_not_show_in_the_precision():
    values = np.append(np.random.default_rng(0).integers(0, 5000, 500), 72.5)
    assert (protected(values, times=40)[1] % 1 == 0).all()


def test_nothing_is_written_in_a_wide_gap():
    rng = np.random.default_rng(0)
    parts = [np.full(40, -99), rng.uniform(5, 9, 317), rng.uniform(900, 1000, 283)]
    _, made = protected(np.concatenate(parts).round(2), times=5)
    assert ((made == -99) | ((made >= 5) & (made <= 9)) | (made >= 900)).all()


def test_tiny_numbers_keep_their_size():
    real = survey(1000).assign(p=10.0 ** -np.random.default_rng(1).uniform(0, 200, 1000))
    made = synthesize(real)["p"]
    assert made.between(1e-200, 1e-30).mean() == pytest.approx(0.85, abs=0.05)
    assert not made.isin(real["p"]).any()


@pytest.mark.parametrize("day", [0, 14, -1])
def test_monthly_dates_stay_on_their_day_of_the_month(day):
    months = np.random.default_rng(0).integers(0, 400, 300).astype("datetime64[M]")
    real, made = protected(months.astype("datetime64[s]") + np.timedelta64(day, "D"))
    assert (real != made).mean() > 0.5
    assert (pd.to_datetime(made - day, unit="D").day == 1).all()


def test_appointments_stay_on_weekdays_and_in_office_hours():
    rng = np.random.default_rng(0)
    days = pd.DatetimeIndex(rng.choice(pd.bdate_range("2015-01-01", "2024-01-01"), 700))
    _, made = protected(days + pd.to_timedelta(rng.integers(8 * 60, 17 * 60, 700), "min"))
    made = pd.to_datetime(made, unit="D").round("s")
    assert np.isin(made.normalize(), days).mean() < 0.4
    assert (set(made.day_of_week), set(made.hour)) == (set(range(5)), set(range(8, 17)))
    assert set(made.second) == {0}


def test_a_scale_gains_no_value_between_its_points():
    _, made = protected(np.repeat([0, 10, 37, 50, 99], [50, 50, 4, 50, 2]), times=20)
    assert set(made) == {0, 10, 50}


def test_a_column_that_four_people_have_comes_out_blank():
    assert np.isnan(protected([1.5, 2.5, 2.5, 7, *[np.nan] * 50])[1]).all()
