import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gatekeeper.exhibits import Side
from gatekeeper.model.measurement import Lack
from gatekeeper_plugins.fidelity.correlation import Correlation
from gatekeeper_plugins.fidelity.coverage import Coverage
from gatekeeper_plugins.fidelity.marginals import Marginals
from gatekeeper_plugins.fidelity.score import FidelityScore
from gatekeeper_plugins.fidelity.subgroups import Subgroups
from tests.fidelity.cohorts import cohort, exhibits, measured, shuffled

REAL, FRESH = cohort(1000, 1), cohort(1000, 2)
NUMBERS, LABELS = ["age", "height", "weight", "BP [mmHg]"], ["sex", "ward", "outcome"]


def pearson_gaps(real, release):
    gaps = (real[NUMBERS].corr() - release[NUMBERS].corr()).abs().to_numpy()
    return gaps[np.triu_indices(len(NUMBERS), 1)]


def variation(real, release, columns):
    shares = [frame[columns].value_counts(normalize=True) for frame in (real, release)]
    return shares[0].sub(shares[1], fill_value=0).abs().sum() / 2


def test_pcd_agrees_with_pandas_and_ignores_dull_columns():
    dull = {"constant": 7, "blank": np.nan}
    found = measured(Correlation(), REAL.assign(**dull), FRESH.assign(**dull))
    expected = pearson_gaps(REAL, FRESH).mean()
    assert found["correlation.pcd_l1"].estimate.value == pytest.approx(expected)


def test_associations_of_labels_agree_with_scipy():
    [heatmaps] = exhibits(Correlation(), REAL, FRESH)
    real = pd.DataFrame(heatmaps.matrices[Side.REAL], heatmaps.names, heatmaps.names)
    n = len(REAL)
    chi2 = stats.chi2_contingency(pd.crosstab(REAL["ward"], REAL["outcome"])).statistic
    bergsma = np.sqrt((chi2 / n - 2 / (n - 1)) / (1 - 1 / (n - 1)))
    assert real.loc["ward", "outcome"] == pytest.approx(bergsma)
    f = stats.f_oneway(*(ages for _, ages in REAL.groupby("ward")["age"])).statistic
    assert real.loc["age", "ward"] == pytest.approx(np.sqrt((f - 1) / (f + (n - 3) / 2)))


@pytest.mark.parametrize("kind", ["pcd_l1", "ratio", "cramers_v"])
def test_shuffled_columns_lose_every_kind_of_association(kind):
    found = measured(Correlation(), REAL, shuffled(FRESH))[f"correlation.{kind}"].estimate
    assert found.low > 2 * found.reference


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_the_share_lost_is_the_share_of_rows_shuffled(share):
    rows = int(share * len(FRESH))
    release = pd.concat([shuffled(FRESH[:rows]).astype(FRESH.dtypes), FRESH[rows:]])
    lost = measured(Correlation(), REAL, release)["correlation.lost"].estimate
    assert lost.value == pytest.approx(share, abs=0.08)


def test_chance_associations_among_many_columns_are_not_there_to_lose():
    real, release = (pd.DataFrame(np.random.default_rng(s).normal(size=(80, 60))) for s in (1, 2))
    found = measured(Correlation(), real.add_prefix("x"), release.add_prefix("x"))
    assert found["correlation.lost"].lack is Lack.SUBJECT


def test_marginals_agree_with_pandas():
    found = measured(Marginals(), REAL[LABELS], FRESH[LABELS])
    pairs = [variation(REAL, FRESH, list(pair)) for pair in combinations(LABELS, 2)]
    assert found["marginals.tvd2"].estimate.value == pytest.approx(np.mean(pairs))
    assert found["marginals.tvd3"].estimate.value == pytest.approx(variation(REAL, FRESH, LABELS))


@pytest.mark.parametrize(
    ("release", "published"),
    [
        ("holdout", 0.020895),
        ("releases/synthpop", 0.018545),
        ("releases/flip10", 0.029523),
        ("releases/ctgan", 0.263186),
    ],
)
def test_published_three_way_distances(shared, release, published):
    files = (shared / f"data/adult/{name}.csv.gz" for name in ("train", release))
    found = measured(Marginals(), *files)["marginals.tvd3"]
    assert found.estimate.value == pytest.approx(published, abs=1e-6)


def test_only_three_way_tables_see_a_link_of_three_columns():
    first, second, third = np.random.default_rng(0).integers(0, 2, (3, 2000))
    real = pd.DataFrame({"a": first, "b": second, "c": first ^ second})
    found = measured(Marginals(), real, real.assign(c=third))
    assert found["marginals.tvd2"].estimate.value < 0.05
    assert found["marginals.tvd3"].estimate.value == pytest.approx(0.5, abs=0.05)


def test_a_sample_of_cross_tables_is_stated():
    found = measured(Marginals(tables=21), REAL, FRESH)
    assert not found["marginals.tvd2"].note
    assert "21 of the cross-tables" in found["marginals.tvd3"].note


def test_fidelity_score_by_hand():
    parts = {
        "numbers": [stats.ks_2samp(REAL[c].dropna(), FRESH[c].dropna()).statistic for c in NUMBERS],
        "labels": [variation(REAL, FRESH, [c]) for c in LABELS],
        "correlations": pearson_gaps(REAL, FRESH) / 2,
    }
    expected = {f"fidelity.{name}": 1 - np.mean(gaps) for name, gaps in parts.items()}
    expected["fidelity.score"] = np.mean(list(expected.values()))
    found = measured(FidelityScore(), REAL, FRESH)
    assert {name: m.estimate.value for name, m in found.items()} == pytest.approx(expected)


def test_fidelity_score_falls_with_shuffling_but_stays_high():
    score = measured(FidelityScore(), REAL, shuffled(FRESH))["fidelity.score"].estimate
    assert 0.9 < score.value < score.high < score.reference


def test_coverage_agrees_with_plain_distances():
    real, release = (
        frame[["height", "weight"]] + frame.index.to_numpy()[:, None] % 97 / 1013
        for frame in (REAL, FRESH)
    )
    ours, theirs = ((frame / real.std()).to_numpy() for frame in (real, release))
    radius = np.sort(np.linalg.norm(ours[:, None] - ours, axis=2), axis=1)[:, 5]
    covered = np.linalg.norm(ours[:, None] - theirs, axis=2).min(axis=1) <= radius
    found = measured(Coverage(), real, release)["coverage.share"].estimate
    assert found.value == pytest.approx(covered.mean(), abs=0.002)
    assert found.reference == pytest.approx(1 - 0.5**5, abs=0.002)


def test_coverage_notices_that_the_old_are_missing():
    young = cohort(2000, 2).query("age < 55")
    found = measured(Coverage(), REAL, young)["coverage.share"].estimate
    assert found.high < 0.75 < found.reference


def test_the_default_map_says_that_it_is_pca():
    [density] = exhibits(Coverage(), REAL, FRESH[:400])
    assert "PCA" in density.title
    assert density.samples[Side.SYNTHETIC].values.shape == (400, 2)


def test_without_umap_the_reason_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "umap", None)
    gap = measured(Coverage(map="umap"), REAL, FRESH)["coverage.share"]
    assert gap.lack is Lack.EVIDENCE
    assert "pip install 'synthetic-data-gatekeeper[umap]'" in gap.reason


def test_a_badly_served_group_is_singled_out():
    release = FRESH.assign(weight=FRESH["weight"] + 25 * (FRESH["ward"] == "north"))
    found = measured(Subgroups(), REAL, release, subgroups=["ward"])
    auc, distance = found["subgroups.auc"].by, found["subgroups.distance"].by
    assert auc["ward = north"].low > 0.8
    assert auc["ward = west"].low < 0.5
    assert distance["ward = north"].low > distance["ward = north"].reference
    assert distance["ward = north"].out_of == (REAL["ward"] == "north").sum()


def test_a_groups_distance_by_hand():
    real, release = (frame[["sex", "age"]] for frame in (REAL, FRESH))
    found = measured(Subgroups(), real, release, subgroups=["sex"])["subgroups.distance"]
    ages = [frame.query("sex == 'Male'")["age"] for frame in (real, release)]
    assert found.by["sex = Male"].value == pytest.approx(stats.ks_2samp(*ages).statistic)


def test_a_group_that_the_release_lacks_is_noticed_and_a_rare_one_not_named():
    real = REAL.assign(ward=REAL["ward"].mask(REAL.index < 3, "isolation"))
    release = FRESH.replace("north", "west")
    by = measured(Subgroups(), real, release, subgroups=["ward"])["subgroups.representation"].by
    assert set(by) == {"ward = east", "ward = west", "ward = north"}
    assert by["ward = north"].high < 0.05
    shares = [(frame["ward"] == "west").mean() for frame in (release, real)]
    assert by["ward = west"].value == pytest.approx(shares[0] / shares[1])


def test_a_number_is_grouped_without_naming_a_value():
    by = measured(Subgroups(), REAL, FRESH, subgroups=["age"])["subgroups.auc"].by
    assert list(by) == [f"age = {q} quarter" for q in ("lowest", "second", "third", "highest")]
