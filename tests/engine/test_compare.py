import json

from gatekeeper.demo.dementia import simulate_cohort
from gatekeeper.experiments.scoreboard import Entry, ranked
from gatekeeper.report.figure import Figure


def entry(name, low, high, privacy="pass"):
    score = Figure(value=(low + high) / 2, low=low, high=high)
    return Entry(name=name, verdict=privacy, groups={"privacy": privacy}, scores={"m": score})


def test_overlapping_intervals_tie_and_a_leak_is_not_ranked():
    entries = [
        entry("far", 0.4, 0.5),
        entry("copy", 0.0, 0.01, "fail"),
        entry("close", 0.15, 0.25),
        entry("closest", 0.1, 0.2),
    ]
    places = [(each.name, each.rank) for each in ranked(entries, "m", "lower")]
    assert places == [("closest", 1), ("close", 1), ("far", 3), ("copy", None)]


def test_a_two_sided_score_is_ranked_by_its_distance_from_the_ideal():
    entries = [entry("low", 0.1, 0.2), entry("ideal", 0.45, 0.55), entry("high", 0.6, 0.7)]
    assert [each.name for each in ranked(entries, "m", 0.5)] == ["ideal", "high", "low"]


def test_size_favours_no_one(cli, cohort, files):
    simulate_cohort(6000, seed=9).to_csv(files / "large.csv", index=False)
    apart = {
        name: cells.sample(frac=1, random_state=n).array
        for n, (name, cells) in enumerate(cohort["honest"].items())
    }
    cohort["honest"].assign(**apart).to_csv(files / "shuffled.csv", index=False)
    releases = ("real.csv", "shuffled.csv", "large.csv", "honest.csv")
    run = cli("compare", "real.csv", *releases, "--holdout", "holdout.csv", "--json", "--out", "d")
    ranks = {each["name"]: each["rank"] for each in json.loads(run.stdout)["entries"]}
    assert ranks == {"large.csv": 1, "honest.csv": 1, "shuffled.csv": 3, "real.csv": None}
    assert run.exit_code == 1
    assert cli("verify", "d", "--no-release").exit_code == 1
    assert cli("verify", "d", "--release", "honest.csv").exit_code == 4
