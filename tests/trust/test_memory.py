"""What the ledger knows bears on every later check, and on dossiers that were signed before."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import pandas as pd
import pytest

import gatekeeper
from gatekeeper_plugins.privacy.membership.scoring import FEWEST_OUTSIDERS
from tests.trust.parties import Party, make_dossier, says
from tests.trust.poppler import needs_poppler, output_of
from tests.trust.registers import APPROVED, LIGHT, RESAVED, patients, save, small_templates

REASON = ("--reason", "The files were mixed up")


@pytest.fixture
def check(cli, tmp_path):
    """After a split of real.csv. With a foreign holdout, the light policy fails on privacy."""
    for seed, (name, people) in enumerate({"real": 500, "release": 200, "foreign": 100}.items()):
        save(patients(seed, people), f"{name}.csv")
    Path("light.toml").write_text(LIGHT)
    small_templates(tmp_path / "small")
    says(cli("split", "real.csv", "--train", "train.csv", "--holdout", "holdout.csv"), 0)

    def run(*arguments, out=None):
        dossier = ("--out", out, "--templates", "small") if out else ("--no-report",)
        return cli("check", "--policy", "light.toml", *arguments, *dossier)

    return run


def objections(run):
    assert run.exit_code == 1, run.output
    return [each["id"] for each in json.loads(run.stdout)["objections"]]


def certify(cli, dossier):
    return cli("certify", dossier, "--output", f"{dossier}.pdf", "--templates", "small")


def test_real_records_are_never_cleared(cli, check):
    says(check("train.csv", "holdout.csv", out="held"), 1, "entered as real data")
    says(certify(cli, "held"), 1)
    assert objections(check("release.csv", "train.csv", "--json")) == ["known-real"]
    says(check("train.csv", "release.csv"), 0)  # so evident a swap taught the ledger nothing


@pytest.mark.parametrize("name", RESAVED)
def test_real_records_are_known_however_they_are_saved(check, name):
    again = RESAVED[name](pd.read_csv("holdout.csv", parse_dates=["admitted"]), name)
    assert (
        gatekeeper.check("train.csv", again, policy="light.toml").outcomes["known-real"] == "fail"
    )


def test_a_few_real_records_among_many_fail_from_python_and_in_a_comparison(cli, check):
    mixed = pd.concat([pd.read_csv("release.csv"), pd.read_csv("holdout.csv")[:15]])
    assert gatekeeper.check("train.csv", mixed, policy="light.toml").verdict == "fail"
    releases = ("release.csv", save(mixed, "mixed.csv"))
    run = cli("compare", "train.csv", *releases, "--policy", "light.toml", "--no-report", "--json")
    verdicts = {row["name"]: row["verdict"] for row in json.loads(run.stdout)["entries"]}
    assert verdicts == {"release.csv": "pass", "mixed.csv": "fail"}


def test_a_part_of_the_source_fails_under_a_policy_with_no_rule_on_copies(check):
    part = save(pd.read_csv("train.csv")[:50], "part.csv")
    assert objections(check("train.csv", part, "--json")) == ["known-real"]


def test_a_correction_undoes_a_release_that_was_given_as_the_source(cli, check):
    says(check("release.csv", "foreign.csv"), 0)
    says(check("train.csv", "release.csv"), 1, "entered as real data")
    says(cli("ledger", "correct", "release.csv", *REASON), 2, "--not-real")
    says(cli("ledger", "correct", "release.csv", "--not-real", *REASON), 0)
    says(check("train.csv", "release.csv"), 0, REASON[1])
    says(check("train.csv", "holdout.csv"), 1)
    part = save(pd.read_csv("holdout.csv")[:50], "part.csv")
    says(cli("ledger", "correct", part, "--not-real", *REASON), 2, "does not hold that file")


def test_a_dossier_falls_when_its_records_turn_out_to_be_real(cli, check):
    other = patients(7)
    says(check("train.csv", save(other[:100].drop(columns="ward"), "part.csv"), out="early"), 0)
    says(cli("split", save(other, "other.csv"), "--train", "t.csv", "--holdout", "h.csv"), 0)
    says(cli("verify", "early", "--release", "part.csv"), 1, "entered as real data")
    says(certify(cli, "early"), 1, "entered as real data")


@needs_poppler
def test_a_privacy_failure_sticks_through_a_retry_until_it_is_corrected(cli, check):
    """The release copies the holdout's people, which only a check with the holdout can see."""
    holdout = patients(5, 400)
    leaky = pd.concat([patients(6, 300), holdout[:100].assign(age=holdout["age"][:100] + 1)])
    given = ("check", "train.csv", save(leaky, "leaky.csv"), "--policy", "privacy")
    says(cli(*given, "--holdout", save(holdout, "held.csv"), "--no-report"), 1)
    says(cli(*given, "--seed", 1, "--out", "retry"), 1, "failed on privacy")
    page_one = " ".join(output_of("pdftotext", "-l", "1", "retry/report.pdf", "-").split())
    assert "Failed on privacy (holdout-copies" in page_one
    says(cli("ledger", "correct", "retry", "--reason", "The wrong holdout"), 0)
    says(cli(*given, "--no-report"), 0, "The wrong holdout")


@pytest.mark.parametrize("name", RESAVED)
def test_a_privacy_failure_sticks_however_the_release_is_saved(check, name):
    says(check("train.csv", "release.csv", "--holdout", "foreign.csv"), 1)
    again = RESAVED[name](patients(1), name)
    assert objections(check("train.csv", again, "--json")) == ["earlier-failure"]


def test_a_later_failure_stops_an_earlier_dossier_and_a_result_in_hand(cli, check):
    says(check("train.csv", "release.csv", out="lenient"), 0)
    in_hand = gatekeeper.check("train.csv", "release.csv", policy="light.toml")
    given = ("--policy", "light.toml", "--holdout", "foreign.csv", "--no-report")
    says(cli("compare", "train.csv", RESAVED["crlf.csv"](patients(1), "crlf.csv"), *given), 1)
    says(certify(cli, "lenient"), 1, "failed on privacy")
    late = in_hand.write_dossier("late", templates="small")
    assert json.loads((late / "result.json").read_text())["verdict"] == "fail"
    says(cli("verify", late, "--release", "release.csv", "--rerun", "train.csv"), 1, "Measured")
    says(cli("ledger", "correct", "release.csv", *REASON), 0)
    says(certify(cli, "lenient"), 0)


def test_changed_rows_must_pass_the_rule_that_failed(check):
    says(check("train.csv", "release.csv", "--holdout", "foreign.csv"), 1)
    changed = save(pd.concat([patients(1)[1:], patients(8, 1)]), "changed.csv")
    says(check("train.csv", changed), 1, "failed on privacy")
    says(check("train.csv", changed, "--holdout", "holdout.csv"), 0)
    says(check("train.csv", save(patients(9), "new.csv")), 0)


def test_a_failure_on_fidelity_does_not_stick_and_a_waiver_answers_one_on_privacy(cli, check):
    Path("strict.toml").write_text('[rules.a]\nmeasure = "ks.statistic"\nfail = { above = 0.001 }')
    says(check("train.csv", "release.csv", "--policy", "strict.toml"), 1)
    says(check("train.csv", "release.csv"), 0)
    Path("light.toml").write_text(LIGHT + "waivable = true")
    given = ("train.csv", "release.csv", "--holdout", "foreign.csv")
    says(check(*given, out="failed"), 1)
    terms = ("--rule", "set-aside", "--expires", "2099-01-01", "--output", "waiver")
    says(cli("waive", "failed", *terms, *REASON), 0)
    says(check(*given, "--waiver", "waiver", out="waived"), 0)
    says(certify(cli, "waived"), 0)
    says(cli("verify", "waived.pdf", "--release", "release.csv"), 0)


def test_a_rejection_sticks_to_the_content_until_it_is_corrected(cli, check, tmp_path):
    officer = Party("officer", tmp_path)
    officer.ok("keys", "export", "--output", officer.certificate)
    says(cli("keys", "trust", officer.certificate, "--role", "privacy-officer"), 0)
    says(cli("keys", "export", "--output", "custodian.crt"), 0)
    Path("approved.toml").write_text(APPROVED)
    says(check("train.csv", "release.csv", "--policy", "approved.toml", out="asked"), 5)
    role = ("--role", "privacy-officer", "--trust", "custodian.crt", "--yes")
    officer.ok("reject", "asked", *role, "--reason", "A rare ward")
    says(cli("ledger", "import", "asked"), 0)
    again = RESAVED["shuffled.csv"](patients(1), "again.csv")
    says(check("train.csv", again), 1, "Status: rejected")
    says(cli("ledger", "correct", again, *REASON), 0)
    says(check("train.csv", again), 0, "A rare ward")
    says(cli("verify", "asked", "--release", "release.csv"), 1, "REJECTED")


@needs_poppler
def test_a_withdrawn_release_fails_in_every_output(cli, check):
    says(check("train.csv", "release.csv"), 0)
    says(check("train.csv", RESAVED["crlf.csv"](patients(1), "crlf.csv"), out="twin"), 0)
    says(cli("ledger", "withdraw", "release.csv", *REASON), 0)
    says(check("train.csv", "crlf.csv"), 1, "Status: withdrawn")
    says(cli("ledger", "correct", "release.csv", *REASON), 2, "for good")

    outputs = ("--out", "d", "--markdown", "s.md", "--junit", "j.xml", "--html", "d.html")
    says(cli("check", "train.csv", "release.csv", "--policy", "light.toml", *outputs), 1)
    page_one = output_of("pdftotext", "-l", "1", "d/report.pdf", "-")
    for text in (page_one, Path("s.md").read_text(), Path("d.html").read_text()):
        assert "were withdrawn" in " ".join(text.split())
    assert "PASS" not in Path("s.md").read_text().splitlines()[0]
    assert ElementTree.parse("j.xml").find(".//testcase[@name='withdrawn']/failure") is not None

    says(cli("ledger", "withdrawals", "--output", "list"), 0)
    says(cli("keys", "export", "--output", "custodian.crt"), 0)
    given = ("twin", "--release", "crlf.csv", "--trust", "custodian.crt", "--withdrawals", "list")
    says(Party("recipient", Path()).run("verify", *given), 1, "WITHDRAWN")


@pytest.mark.parametrize(
    "slip", ["gone.csv", "empty.csv", "release.csv --policy nothing", "release.csv --sede 1"]
)
@pytest.mark.parametrize("configured", [False, True])
def test_a_run_that_stops_leaves_no_earlier_runs_pass(check, slip, configured):
    Path("empty.csv").touch()
    if configured:
        Path("gatekeeper.toml").write_text('markdown = "s.md"\njunit = "j.xml"')
    outputs = () if configured else ("--markdown", "s.md", "--junit", "j.xml")
    says(check("train.csv", "release.csv", *outputs), 0)
    assert Path("s.md").exists()
    says(check("train.csv", *slip.split(), *outputs), 2)
    assert not Path("s.md").exists()
    assert not Path("j.xml").exists()


def test_an_old_ledger_or_a_clock_set_back_certifies_nothing(office, tmp_path):
    custodian, output = office.custodian, ("--output", tmp_path / "certificate.pdf")
    backup = Party("restored", tmp_path)
    shutil.copytree(custodian.home.folder, backup.home.folder)
    dossier = make_dossier(custodian, tmp_path / "new", office.release)
    says(backup.run("certify", dossier, *output), 4, "not in this ledger")

    earlier = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
    with mock.patch("gatekeeper.trust.ledger.chain.now", return_value=earlier):
        says(custodian.run("certify", dossier, *output), 4, "clock")
        assert not output[1].exists()
        custodian.ok("ledger", "correct", "--clock", "--reason", "It ran an hour fast")
        custodian.ok("certify", dossier, *output)
    says(custodian.run("ledger", "correct", "--clock", *REASON), 2, "No entry")


def test_a_comparison_does_not_lay_one_releases_failure_on_another(cli, check):
    Path("copies.toml").write_text(
        LIGHT + '[rules.copies]\nmeasure = "copies.people"\nfail = { significant = true }'
    )
    leaky = pd.concat([pd.read_csv("release.csv")[30:], pd.read_csv("train.csv")[:30]])
    releases = ("release.csv", save(leaky, "leaky.csv"), "--policy", "copies.toml")
    says(cli("compare", "train.csv", *releases, "--no-report"), 1)
    run = check("train.csv", "release.csv", "--policy", "copies.toml")
    says(run, 0, "(copies) under 'copies' (a file that shares rows with this one)")
    says(check("train.csv", *releases[1:]), 1, "Do not release. It may expose real people.")


def test_the_lack_of_a_guarantee_is_not_held_against_the_rows(cli, check):
    Path("private.toml").write_text(
        '[rules.guarantee]\nmeasure = "guarantee.held"\nfail = { below = 1 }'
    )
    says(check("train.csv", "release.csv", "--policy", "private.toml", out="refused"), 1)
    says(certify(cli, "refused"), 1, "Stopped by: guarantee")
    says(check("train.csv", "release.csv"), 0)


@pytest.mark.parametrize(("people", "is_told"), [(500, False), (1000, True), (2000, False)])
def test_split_says_in_time_that_a_larger_holdout_would_be_attacked(cli, people, is_told):
    run = cli("split", save(patients(0, people), "r.csv"), "--train", "t.csv", "--holdout", "h.csv")
    assert (f"needs {FEWEST_OUTSIDERS} people" in run.stderr) == is_told
