"""What an earlier release of Gatekeeper stored still opens."""

import json
import shutil
from pathlib import Path

import pytest

from gatekeeper.data.load import read_real
from gatekeeper.model.record import Record
from gatekeeper.trust.approvals.waivers import load_waivers
from gatekeeper.trust.ledger.sources import evidence_for
from tests.trust.parties import says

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
