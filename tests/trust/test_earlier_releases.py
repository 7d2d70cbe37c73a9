"""Releases of the same people add up, and so does the ε that was spent on them."""

import json
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import gatekeeper
from gatekeeper.data.io.folders import digests
from gatekeeper.data.load import read_real
from gatekeeper.model.guarantee import Guarantee
from gatekeeper.trust.ledger.recording import record_private_release
from tests.trust.parties import says
from tests.trust.registers import ADDING_UP, LIGHT, RESAVED, patients, save, small_templates

GIVEN = {"holdout": "holdout.csv", "policy": "policy.toml"}


@pytest.fixture
def check(cli, tmp_path):
    for seed, name in enumerate(("real", "january", "february")):
        save(patients(seed, 1000 if name == "real" else 600), f"{name}.csv")
    Path("policy.toml").write_text(ADDING_UP)
    small_templates(tmp_path / "small")
    parts = ("--train", "train.csv", "--holdout", "holdout.csv", "--size", 400)
    says(cli("split", "real.csv", *parts), 0)
    options = ("--holdout", "holdout.csv", "--policy", "policy.toml", "--templates", "small")
    return lambda release, out, *more: cli(
        "check", "train.csv", release, "--out", out, *options, *more
    )


def certify(cli, dossier):
    return cli("certify", dossier, "--output", f"{dossier}.pdf", "--templates", "small")


def alongside(dossier):
    result = json.loads(Path(dossier, "result.json").read_text())
    return [each["name"] for each in result["alongside"]], result["missing_releases"]


def test_a_release_is_attacked_together_with_those_that_were_certified(cli, check):
    says(check("january.csv", "first"), 0)
    says(certify(cli, "first"), 0)
    says(check("january.csv", "again"), 0)
    says(check("february.csv", "second"), 0)
    assert (alongside("again"), alongside("second")) == (([], 0), (["january"], 0))
    rerun = ("verify", "second", "--release", "february.csv", "--rerun", "train.csv")
    rerun += ("--holdout", "holdout.csv")
    says(cli(*rerun), 0, "Measured again")

    Path("january.csv").rename("archived.csv")
    save(patients(9, 600), "january.csv")
    says(cli(*rerun), 2, "--alongside")
    says(cli(*rerun, "--alongside", "archived.csv"), 0, "Measured again")
    says(check("february.csv", "lost"), 3, "no longer where it was checked")
    resaved = RESAVED["shuffled.csv"](patients(1, 600), "resaved.csv")
    says(check("february.csv", "given", "--alongside", resaved, "--alongside", "archived.csv"), 0)
    assert alongside("given") == (["resaved"], 0)

    terms = ("--rule", "earlier-releases", "--expires", "2099-01-01", "--output", "waiver")
    says(cli("waive", "lost", *terms, "--reason", "Its only copy was destroyed"), 0)
    says(check("february.csv", "waived", "--waiver", "waiver"), 0)
    says(certify(cli, "waived"), 0)


def test_an_earlier_release_that_gives_people_away_fails_the_new_one(check):
    train = pd.read_csv("train.csv")[:300]
    earlier = train.assign(age=train["age"] + 1)
    result = gatekeeper.check("train.csv", "february.csv", alongside=[earlier], **GIVEN)
    assert result.outcomes["earlier-releases"] == "fail"


def test_two_releases_checked_side_by_side_cannot_both_be_certified(cli, check):
    says(check("january.csv", "first"), 0)
    says(check("february.csv", "second"), 0)
    says(certify(cli, "first"), 0)
    says(certify(cli, "second"), 3, "Check the release again")
    says(check("february.csv", "third"), 0)
    says(certify(cli, "third"), 0)
    says(cli("verify", "first", "--release", "january.csv"), 0)


@pytest.mark.parametrize("known_by", ["rows", "ids"])
def test_a_holdout_from_an_earlier_releases_source_is_no_control(cli, check, known_by):
    register = pd.concat([pd.read_csv("train.csv"), pd.read_csv("holdout.csv")], ignore_index=True)
    last_year = register
    if known_by == "ids":
        numbers = np.random.default_rng(0).permutation(10**6)[:1000]
        register["patient_id"] = [f"H{number:06}" for number in numbers]
        last_year = register.assign(age=register["age"] - 1)
    save(last_year, "everyone.csv")
    save(patients(5, 1000), "of-everyone.csv")
    options = ("--policy", "policy.toml", "--templates", "small", "--out", "first")
    says(cli("check", "everyone.csv", "of-everyone.csv", *options), 0)
    says(certify(cli, "first"), 0)
    save(register[:600], "train.csv")
    save(register[600:], "holdout.csv")
    result = gatekeeper.check("train.csv", "february.csv", **GIVEN)
    assert result.outcomes["earlier-releases"] == "inconclusive"

    newcomers = patients(6, 400)
    if known_by == "ids":
        newcomers["patient_id"] = [f"N{number:06}" for number in numbers[:400]]
    result = gatekeeper.check("train.csv", "february.csv", **GIVEN | {"holdout": newcomers})
    assert result.outcomes["earlier-releases"] == "pass"


def guarantee(epsilon):
    return Guarantee(epsilon=epsilon, delta=1e-9, mechanism="test", domain="Declared.", public=())


def test_epsilon_adds_up_over_the_same_people_as_a_register_grows_and_changes(cli):
    Path("policy.toml").write_text(LIGHT)
    numbers = np.random.default_rng(0).permutation(10**6)[:600]
    register = patients(0, 600).assign(patient_id=[f"H{number:06}" for number in numbers])
    anonymous = register.drop(columns="patient_id")
    runs = {
        1.0: register[:300].assign(age=register["age"] - 1),  # the same ids, a year before
        0.5: anonymous[200:].drop(columns="ward"),  # some of the same rows
        8.0: patients(1),  # other people
    }
    for number, (epsilon, source) in enumerate(runs.items()):
        release = save(patients(10 + number), f"{epsilon}.csv")
        record_private_release(read_real(source), digests(release), guarantee(epsilon))

    def shown(release):
        return gatekeeper.check(register, release, policy="policy.toml").disclosed()

    private = shown("1.0.csv")
    assert private.guarantee == shown(patients(10)).guarantee == guarantee(1.0)
    assert private.privacy_spent.model_dump() == {"epsilon": 1.5, "delta": 2e-9, "runs": 2}
    assert private.evidence.earlier_attempts == 0
    assert shown(save(patients(10)[1:], "edited.csv")).guarantee is None
    assert shown("8.0.csv").guarantee is None


@pytest.mark.parametrize("has_home", [False, True])
def test_the_python_call_writes_no_dataframe_out_and_nothing_to_the_home(cli, home, has_home):
    Path("policy.toml").write_text(LIGHT)
    if has_home:
        files = save(patients(0), "real.csv"), save(patients(1), "release.csv")
        says(cli("check", *files, "--policy", "policy.toml", "--no-report"), 0)
    before = {file: file.read_bytes() for file in home.glob("*")}
    with mock.patch.object(pd.DataFrame, "to_csv", side_effect=AssertionError):
        result = gatekeeper.check(patients(0), patients(1), policy="policy.toml")
    assert (result.verdict, len(result.study.evidence.history)) == ("pass", has_home)
    assert result.study.evidence.earlier_attempts == 0
    assert {file: file.read_bytes() for file in home.glob("*")} == before
