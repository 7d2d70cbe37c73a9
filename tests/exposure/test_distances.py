import pandas as pd
import pytest

from gatekeeper.model.measurement import Lack
from gatekeeper_plugins.privacy.attributes import (
    AnonymizationDegree,
    DcrRatio,
    DcrShare,
    FilterSimilarity,
)


@pytest.mark.parametrize("metric", [DcrRatio(), AnonymizationDegree(), FilterSimilarity()])
def test_a_copy_scores_nothing_and_strangers_score_the_reference(metric, measured, people):
    real = people(1500, 0)
    (copy,) = measured(metric, real, real).values()
    (fresh,) = measured(metric, real, people(1500, 1)).values()
    assert copy.estimate.value == 0
    assert fresh.estimate.low <= fresh.estimate.reference <= fresh.estimate.high + 1e-9
    assert fresh.estimate.high - fresh.estimate.low < 0.1


def test_the_ratio_and_the_filter_on_a_worked_example(measured):
    def rows(*words):
        return pd.DataFrame(map(list, words), columns=["u", "v", "w"])

    schema = {"columns": {name: {"type": "category"} for name in "uvw"}}
    real, release = rows("aaa", "aaa", "abb", "ccc"), rows("aaa", "abc")  # 0, 0, 2, 3 and 0, 1
    ratio = measured(DcrRatio(), real, release, **schema)["dcr.ratio"].estimate
    assert ratio.value == pytest.approx(0.5 / 1.25)
    for distance, expected in ((0, (0.5, 0.5, 1)), (2, (0, 0.25, 2))):
        (score,) = measured(FilterSimilarity(distance=distance), real, release, **schema).values()
        assert (score.estimate.value, score.estimate.reference, score.estimate.people) == expected


def test_a_persons_own_rows_are_not_their_neighbours(measured, people):
    def visits(seed):
        return pd.concat([people(300, seed).assign(id=range(seed, seed + 300))] * 3)

    ratio = measured(DcrRatio(), visits(0), visits(1000), person="id")["dcr.ratio"].estimate
    assert ratio.value == pytest.approx(1, abs=0.1)


def test_there_is_no_ratio_where_everyone_has_a_twin(measured, people):
    real, release = (people(200, seed)[["ward"]] for seed in (0, 1))
    assert measured(DcrRatio(), real, release)["dcr.ratio"].lack is Lack.SUBJECT


@pytest.mark.parametrize(("source", "holdout"), [(1200, 1200), (1200, 250), (400, 1200)])
def test_the_share_is_a_half_by_chance_at_any_sizes(source, holdout, measured, people):
    real, held = people(source, 0), people(holdout, 1)
    fresh = measured(DcrShare(), real, people(3000, 2), held)["dcr.share"].estimate
    assert fresh.low < 0.5 < fresh.high
    assert measured(DcrShare(), real, real, held)["dcr.share"].estimate.low > 0.54


@pytest.mark.parametrize(
    ("table", "release", "share", "ignored"),
    [
        ("adult", "synthpop", 0.58035, []),
        ("adult", "flip10", 0.94286, []),
        # The published figure is what comes out when each true-or-false column is a single bin.
        ("shoppers", "synthpop", 0.59334, ["Weekend", "Revenue"]),
    ],
)
def test_the_shares_of_platzer_and_reutterer(table, release, share, ignored, measured, shared):
    names = ("train", f"releases/{release}", "holdout")
    files = (shared / "data" / table / f"{name}.csv.gz" for name in names)
    found = measured(DcrShare(), *(pd.read_csv(file).drop(columns=ignored) for file in files))
    assert found["dcr.share"].estimate.value == pytest.approx(share, abs=1e-5)
