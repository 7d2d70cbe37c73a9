"""What an earlier release of Gatekeeper stored still opens."""

import json
import shutil
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest

import gatekeeper
from gatekeeper.data.load import read_real
from gatekeeper.model.record import Record
from gatekeeper.trust.approvals.waivers import load_waivers
from gatekeeper.trust.ledger.sources import evidence_for
from tests.trust.parties import says
from tests.trust.registers import ANY_POLICY, LIGHT

STORED = Path(__file__).parent / "format-1"


@pytest.mark.parametrize("name", ["dossier", "certificate.pdf"])
def test_documents_and_the_list_of_withdrawals(cli, name):
    given = (STORED / name, "--release", STORED / "release.csv")
    trust = ("--trust", STORED / "custodian.crt")
    says(cli("verify", *given, *trust), 0, "Example privacy officer")
    says(
        cli("verify", *given, *trust, "--withdrawals", STORED / "withdrawals.json"), 1, "WITHDRAWN"
    )


def test_the_home_its_ledger_and_its_digests(cli, home):
    shutil.copytree(STORED / "home", home)
    says(cli("ledger", "verify", STORED / "dossier", STORED / "certificate.pdf"), 0, "Entries: 5")
    says(cli("keys"), 0, "trusted as 'privacy-officer'")
    saved_again = Path(shutil.copy(STORED / "real.csv", "again.csv"))
    saved_again.write_text(saved_again.read_text().replace(",", "\t"))
    assert evidence_for(read_real(saved_again), None).earlier_attempts == 1


def test_the_backup(cli):
    says(cli("keys", "restore", STORED / "home.backup", input="an example\n"), 0)
    says(cli("ledger", "verify", STORED / "dossier"), 0, "Entries: 5")


def test_the_waiver(home):
    shutil.copytree(STORED / "home", home)
    record = Record.model_validate_json((STORED / "dossier" / "result.json").read_bytes())
    (waiver,) = load_waivers([STORED / "waiver.json"], record.files, record.policy, record.created)
    assert (waiver.rule, waiver.reason) == ("lifelike", "An example")


def test_a_later_format_asks_for_an_upgrade(cli, home):
    home.mkdir()
    (home / "home.json").write_text(json.dumps({"format": 2}))
    says(cli("keys"), 2, "Upgrade")


def test_a_home_of_format_1_still_bears_on_new_checks_and_takes_new_entries(cli, home):
    shutil.copytree(STORED / "home", home)
    Path("light.toml").write_text(LIGHT)
    options = ("--policy", "light.toml", "--no-report")
    real, release = STORED / "real.csv", STORED / "release.csv"
    says(cli("check", real, release, *options), 1, "withdrawn")
    Path("crlf.csv").write_bytes(release.read_bytes().replace(b"\n", b"\r\n"))
    says(cli("check", real, "crlf.csv", *options), 1, "withdrawn")
    says(cli("ledger", "verify", STORED / "dossier", STORED / "certificate.pdf"), 0, "Entries: 7")


def test_a_source_of_format_1_is_real_and_its_certified_release_is_looked_for(home, tmp_path):
    shutil.copytree(STORED / "home", home)
    real, new = STORED / "real.csv", tmp_path / "new.csv"
    result = gatekeeper.check(STORED / "release.csv", pd.read_csv(real)[::-1], policy=ANY_POLICY)
    assert result.outcomes["known-real"] == "fail"
    pd.read_csv(real).apply(
        lambda column: column.sample(frac=1, random_state=len(column.name)).to_numpy()
    ).to_csv(new, index=False)
    assert gatekeeper.check(real, new, policy=ANY_POLICY).study.evidence.missing_releases == 1
    shutil.copy(STORED / "release.csv", tmp_path)
    evidence = gatekeeper.check(real, new, policy=ANY_POLICY).study.evidence
    assert (len(evidence.earlier_releases), evidence.missing_releases) == (1, 0)


def test_a_dossier_of_format_1_can_be_measured_again(cli):
    given = ("--release", STORED / "release.csv", "--trust", STORED / "custodian.crt")
    says(cli("verify", STORED / "dossier", *given, "--rerun", STORED / "real.csv"), 0, "again")


def test_a_rerun_with_newer_methods_is_inconclusive_and_other_data_is_still_refused(cli):
    given = ("--release", STORED / "release.csv", "--trust", STORED / "custodian.crt")
    rerun = ("verify", STORED / "dossier", *given, "--rerun")
    with mock.patch("gatekeeper.report.disclosure.agreement._agrees", return_value=False):
        says(cli(*rerun, STORED / "real.csv"), 3, "The methods have changed")
    pd.read_csv(STORED / "real.csv")[5:].to_csv("fewer.csv", index=False)
    says(cli(*rerun, "fewer.csv"), 4, "the numbers of rows")


def test_the_sketches_of_a_format_2_ledger_still_recognise_real_rows(cli, home):
    shutil.copytree(STORED.with_name("format-2") / "home", home)
    says(cli("ledger", "verify"), 0, "Entries: 1")
    part = pd.read_csv(STORED / "real.csv")[::-2]
    result = gatekeeper.check(STORED / "release.csv", part, policy=ANY_POLICY)
    assert result.outcomes["known-real"] == "fail"
