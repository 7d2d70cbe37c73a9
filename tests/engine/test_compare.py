import json

from gatekeeper.report.figure import Figure
from gatekeeper.workflows.demo.dementia import simulate_cohort
from gatekeeper.workflows.scoreboard import ScoreboardRow, ranked


def entry(name, low, high, privacy="pass"):
    score = Figure(value=(low + high) / 2, low=low, high=high)
    return ScoreboardRow(
        name=name, verdict=privacy, groups={"privacy": privacy}, scores={"m": score}
    )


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


def test_an_unexamined_release_is_not_ranked_and_a_tiny_one_sets_no_size(cli, cohort, files):
    cohort["honest"].assign(remark="fine").to_csv(files / "wider.csv", index=False)
    cohort["honest"][:300].to_csv(files / "half.csv", index=False)
    cohort["honest"][:1].to_csv(files / "one.csv", index=False)

    def entries(*releases):
        run = cli("compare", "real.csv", *releases, "--policy", "privacy", "--json", "--no-report")
        return {each["name"]: each for each in json.loads(run.stdout)["entries"]}

    two, four = (
        entries("honest.csv", "half.csv"),
        entries("honest.csv", "half.csv", "one.csv", "wider.csv"),
    )
    assert four["wider.csv"]["rank"] is None
    assert four["honest.csv"]["scores"] == two["honest.csv"]["scores"]


def test_the_releases_of_one_comparison_count_as_attempts(cli, files):
    (files / "cap.toml").write_text('[rules.a]\nmeasure = "attempts.count"\nfail = { above = 2 }')
    compare = ("compare", "--policy", "cap.toml", "--no-report", "real.csv", "honest.csv")
    assert [cli(*compare, "leaky.csv").exit_code for _ in range(2)] == [0, 0]
    assert cli(*compare, "leaky.csv", "holdout.csv").exit_code == 1
