"""Every way of asking for a check goes through one workflow, and so gives one answer."""

import json
from typing import ClassVar

import gatekeeper
from gatekeeper.exhibits import Exhibit
from gatekeeper.plugin import Estimate, Group, Measure, Measurement, TableMetric


def test_holdout_identifiers_are_sought_in_a_release_without_their_column(cohort):
    def with_email(frame, domain):
        return frame.assign(email=[f"p{k * 7919}@{domain}" for k in range(len(frame))], notes="")

    real = with_email(cohort["real"], "north.example")
    holdout = with_email(cohort["holdout"], "south.example")
    release = cohort["honest"].assign(notes="")
    assert gatekeeper.check(real, release, holdout=holdout, policy="privacy").verdict == "pass"
    release.loc[:49, "notes"] = "write to " + holdout.email[:50]
    result = gatekeeper.check(real, release, holdout=holdout, policy="privacy")
    assert (result.verdict, result.outcomes["identifiers"]) == ("fail", "fail")


def test_compare_gives_the_same_verdicts_in_any_order(cli, files, cohort):
    cohort["honest"].iloc[:, :-2].to_csv("narrow.csv", index=False)

    def verdicts(*releases):
        options = ["--holdout", "holdout.csv", "--policy", "privacy", "--no-report", "--json"]
        board = json.loads(cli("compare", "real.csv", *releases, *options).stdout)
        return {row["name"]: row["verdict"] for row in board["entries"]}

    expected = {"narrow.csv": "pass", "honest.csv": "pass"}
    assert verdicts("narrow.csv", "honest.csv") == expected
    assert verdicts("honest.csv", "narrow.csv") == expected


def test_a_dossier_from_python_that_counts_attempts_survives_a_rerun(cli, files):
    (files / "few.toml").write_text(
        'name = "few"\nextends = "privacy"\n'
        '[rules.attempts]\nmeasure = "attempts.count"\nfail = { above = 3 }\nwhy = "Luck."\n'
    )
    result = gatekeeper.check("real.csv", "honest.csv", holdout="holdout.csv", policy="few.toml")
    assert result.outcomes["attempts"] == "pass"
    result.write_dossier("dossier")
    again = ["--rerun", "real.csv", "--holdout", "holdout.csv"]
    assert cli("verify", "dossier", "--release", "honest.csv", *again).exit_code == 0


def test_a_check_from_python_makes_no_home(cohort, home):
    gatekeeper.check(cohort["real"], cohort["honest"], policy="privacy")
    assert not home.exists()


def test_an_unknown_exhibit_is_an_error(cohort, with_plugin, tmp_path):
    class Sunburst(Exhibit):
        pass

    class Drawing(TableMetric):
        name = "drawing"
        measures: ClassVar = (Measure("drawing.size", "Size", "Size.", Group.FIDELITY, "lower"),)

        def measure(self, study):
            yield Measurement(self.measures[0], Estimate(0.0))
            yield Sunburst(title="Sun", how_to_read="Look.", group=Group.FIDELITY)

    with_plugin(Drawing)
    policy = tmp_path / "drawn.toml"
    policy.write_text(
        'name = "drawn"\n[rules.size]\nmeasure = "drawing.size"\nfail = { above = 0.5 }\nwhy = "."'
    )
    result = gatekeeper.check(cohort["real"], cohort["honest"], policy=policy)
    assert result.verdict == "inconclusive"
    assert "Sunburst" in result.findings.measurements[0].reason
