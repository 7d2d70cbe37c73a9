"""Quick slices of both suites of releases whose truth is known."""

import pandas as pd
import pytest

from benchmarks.leaks.suite import trials

SLICE = {
    "patients": ("tenth-", "unseen-recoded", "unseen-blanked", "handful", "drowned", "averaged"),
    "entered-twice": ("unseen-half", "twenty"),
    "fifty-rows": ("unseen", "tenth"),
    "households": ("unseen-noisy", "twenty-noisy"),
    "six-labels": ("unseen-half", "tenth", "everyone-recoded"),
}


@pytest.mark.parametrize("table", SLICE)
def test_the_second_suite(table):
    chosen = [trial for trial in trials(table, seed=0) if trial.name.startswith(SLICE[table])]
    assert {trial.leaky for trial in chosen} == {True, False}
    assert [t.name for t in chosen if not t.is_right(t.verdict(with_holdout=False))] == []


@pytest.mark.parametrize(("table", "with_holdout"), [("news", False), ("adult", True)])
def test_the_gauntlet(shared, monkeypatch, table, with_holdout):
    monkeypatch.syspath_prepend(shared / "gauntlet")
    import run

    score = run.score(tables={table: run.TABLES[table]}, rows=1200, with_holdout=with_holdout)
    assert (score.leaky, score.missed, score.false_alarms) == (16, [], [])


@pytest.mark.parametrize(
    ("release", "verdict"), [("bayesian-network", "fail"), ("mostly-2024", "pass"), ("arf", "pass")]
)
def test_other_people_s_synthesizers(shared, check, release, verdict):
    folder = shared / "data" / "shoppers"
    result = check(folder / "train.csv.gz", folder / "releases" / f"{release}.csv.gz")
    assert result.verdict == verdict


def test_adult_s_holdout_repeats_some_rows_honestly(shared, check):
    result = check(*(shared / "data" / "adult" / f"{half}.csv.gz" for half in ("train", "holdout")))
    assert result.verdict == "pass"
    assert result.measurements["copies.exact"].estimate.value == 24


def test_news_was_published_as_a_copy(shared, check):
    folder = shared / "data" / "news"
    result = check(folder / "observed.csv", folder / "published-as-synthetic.csv")
    assert result.outcomes["copies"] == "fail"
    people = len(pd.read_csv(folder / "observed.csv"))
    assert result.measurements["copies.people"].estimate.value > 0.99 * people
