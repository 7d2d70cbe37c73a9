import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gatekeeper.model.measurement import Lack
from gatekeeper_plugins.fidelity.categories import Categories
from gatekeeper_plugins.fidelity.descriptives import Descriptives
from gatekeeper_plugins.fidelity.ks import KolmogorovSmirnov, holm
from gatekeeper_plugins.fidelity.missingness import Missingness
from tests.fidelity.cohorts import cohort, exhibits, measured, visits

REAL, FRESH = cohort(1000, 1), cohort(1000, 2)


def labels(**counts):
    return pd.DataFrame({"kind": np.repeat(list(counts), list(counts.values()))})


@pytest.mark.parametrize("column", ["age", "height", "BP [mmHg]"])
def test_ks_agrees_with_scipy(column):
    found = measured(KolmogorovSmirnov(), REAL, FRESH)
    expected = stats.ks_2samp(REAL[column].dropna(), FRESH[column].dropna())
    assert found["ks.statistic"].by[column].value == pytest.approx(expected.statistic)
    assert found["ks.p_value"].by[column].p_value == pytest.approx(expected.pvalue, abs=0.02)


def test_holm_by_hand():
    corrected = holm({"a": 0.04, "b": 0.01, "c": 0.03, "d": 0.6})
    assert corrected == pytest.approx({"b": 0.04, "c": 0.09, "a": 0.09, "d": 0.6})


def test_ks_names_a_shifted_column():
    found = measured(KolmogorovSmirnov(), REAL, FRESH.assign(height=FRESH["height"] + 5))
    assert found["ks.p_value"].estimate.value < 1e-6
    assert found["ks.p_value"].diagnosis.columns == ("height",)


def test_ks_does_not_take_a_persons_rows_for_people():
    real, release = visits(100, 1), visits(100, 2)
    by_person = measured(KolmogorovSmirnov(), real, release, person="patient")["ks.p_value"]
    assert by_person.estimate.value > 0.05
    assert stats.ks_2samp(real["height"], release["height"]).pvalue < 0.005


def test_codes_are_compared_apart_from_amounts():
    real = REAL.assign(age=np.where(REAL.index % 10 == 0, -8, REAL["age"]))
    release = FRESH.assign(age=np.where(FRESH.index % 2 == 0, -8, FRESH["age"]))
    schema = {"columns": {"age": {"codes": [-8]}}}
    amounts = measured(KolmogorovSmirnov(), real, release, **schema)["ks.p_value"]
    codes = measured(Missingness(), real, release, **schema)["missingness.difference"]
    assert amounts.by["age"].p_value > 0.05
    assert codes.by["age"].value == pytest.approx(0.4)


def test_blanks_that_were_filled_in_are_noticed():
    gap = measured(Missingness(), REAL, FRESH.fillna(120))["missingness.difference"]
    assert gap.estimate.value == pytest.approx(REAL["BP [mmHg]"].isna().mean())
    assert gap.estimate.low > gap.estimate.reference
    assert gap.diagnosis.columns == ("BP [mmHg]",)


def test_a_gap_that_counts_a_few_blanks_says_so():
    few = REAL.assign(age=REAL["age"].mask(REAL.index < 3))
    for tables in ((few, FRESH), (FRESH, few)):
        assert measured(Missingness(), *tables)["missingness.difference"].by["age"].people == 3


def test_labels_by_hand_with_one_on_each_side_only():
    found = measured(Categories(), labels(aa=50, bb=30, cc=20), labels(aa=100, bb=40, dd=60))
    assert found["tv.distance"].estimate.value == pytest.approx((0 + 0.1 + 0.2 + 0.3) / 2)
    smoothed = np.array([[50, 30, 20, 0], [100, 40, 0, 60]]) + 0.5
    assert found["kl.divergence"].estimate.value == pytest.approx(stats.entropy(*smoothed))


@pytest.mark.parametrize("measure", ["tv.distance", "kl.divergence"])
def test_a_dropped_label_is_noticed(measure):
    found = measured(Categories(), REAL, FRESH.replace("north", "west"))[measure]
    assert found.by["ward"].low > 3 * found.by["ward"].reference
    assert found.diagnosis.columns == ("ward",)


def test_table_one_agrees_with_scipy():
    by = measured(Descriptives(), REAL, FRESH)["descriptives.std_difference"].by
    heights = REAL["height"], FRESH["height"]
    spread = np.sqrt((heights[0].var() + heights[1].var()) / 2)
    assert by["height"].value == pytest.approx(abs(heights[0].mean() - heights[1].mean()) / spread)
    assert by["height"].p_value == pytest.approx(stats.ttest_ind(*heights, equal_var=False).pvalue)
    wards = [frame["ward"].value_counts().sort_index() for frame in (REAL, FRESH)]
    assert by["ward"].p_value == pytest.approx(stats.chi2_contingency(wards).pvalue)


def test_standardised_difference_of_two_shares_by_hand():
    found = measured(Descriptives(), labels(aa=30, bb=70), labels(aa=50, bb=50))
    expected = 0.2 / np.sqrt((0.3 * 0.7 + 0.5 * 0.5) / 2)
    assert found["descriptives.std_difference"].estimate.value == pytest.approx(expected)


def test_the_worst_columns_are_profiled_first():
    release = FRESH.assign(weight=FRESH["weight"] * 2.2).replace("north", "west")
    [profiles] = exhibits(Descriptives(), REAL, release)
    assert profiles.columns[:2] == ["weight", "ward"]
    assert profiles.figures["Std. diff."]["weight"] > 3


def test_a_kind_of_column_that_is_absent_is_not_applicable():
    numbers = measured(KolmogorovSmirnov(), REAL[["ward"]], FRESH[["ward"]])["ks.p_value"]
    words = measured(Categories(), REAL[["age"]], FRESH[["age"]])["tv.distance"]
    assert numbers.lack is words.lack is Lack.SUBJECT


@pytest.mark.parametrize(("real", "release"), [(3000, 3000), (1000, 20_000), (20_000, 1000)])
def test_thousands_of_labels_score_their_reference(real, release):
    places = np.random.default_rng(0).zipf(1.1, real + release) % 5000
    frame = pd.DataFrame({"place": [f"place {place}" for place in places]})
    schema = {"columns": {"place": {"type": "category"}}}
    for found in measured(Categories(), frame[:real], frame[real:], **schema).values():
        # The rare labels are pooled, and the few that are left make one draw noisy.
        assert found.estimate.low <= found.estimate.reference <= found.estimate.high


@pytest.mark.parametrize("release", [3000, 16_000])
def test_a_thousand_labels_that_are_not_pooled_score_their_reference(release):
    places = np.random.default_rng(0).integers(1000, size=16_000 + release)
    frame = pd.DataFrame({"place": [f"place {place}" for place in places]})
    for found in measured(Categories(), frame[:16_000], frame[16_000:]).values():
        assert found.estimate.value == pytest.approx(found.estimate.reference, rel=0.1)
