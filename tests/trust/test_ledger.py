import hashlib
import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from gatekeeper.data.load import read_like, read_real
from gatekeeper.errors import UntrustedError
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.signing_key import signing_key
from gatekeeper.trust.ledger.digests import keyed_digests
from gatekeeper.trust.ledger.recording import record_split
from gatekeeper.trust.ledger.sources import evidence_for
from gatekeeper.workflows.dossier import enter
from tests.trust.parties import make_dossier, make_record, real_data, says


@pytest.fixture
def custodian(office):
    """With three entries."""
    with office.custodian.at_work():
        enter(make_record(office.release, "fail"), None, real=real_data(), holdout=None)
        record_split(real_data(), real_data(100))
    return office.custodian


def tamper(party, statement):
    with closing(sqlite3.connect(party.home.ledger_file)) as connection:
        connection.executescript(f"DROP TRIGGER no_update; DROP TRIGGER no_delete; {statement}")


def test_it_lists_and_shows_every_entry(custodian, office):
    entries = json.loads(custodian.ok("ledger", "list", "--json"))
    assert [entry["kind"] for entry in entries] == ["check", "check", "split"]
    result = (office.dossier / "result.json").read_bytes()
    assert entries[0]["dossier"] == hashlib.sha256(result).hexdigest()
    assert json.loads(custodian.ok("ledger", "show", 2)) == entries[1]
    assert "fail under 'ward' (no dossier)" in custodian.ok("ledger")
    says(custodian.run("ledger", "show", 4), 2, "no entry 4")

    dossier = make_dossier(custodian, office.folder / "new", office.release)
    custody = json.loads((dossier / "result.json").read_text())["custody"]
    assert custody["ledger_head"] == entries[-1]["sha256"]


def test_a_new_home_has_an_empty_ledger(cli, home):
    assert json.loads(cli("ledger", "list", "--json").stdout) == []
    assert cli("ledger", "verify").exit_code == 0
    assert not home.exists()


def test_sqlite_itself_refuses_an_edit(custodian):
    with closing(sqlite3.connect(custodian.home.ledger_file)) as connection:
        for statement in ("UPDATE entries SET entry = ''", "DELETE FROM entries"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                connection.execute(statement)


@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.parametrize(
    "edit",
    [
        """entry = replace(entry, '"time":"2', '"time":"1')""",
        "entry = NULL",
        "entry = CAST(x'ff' AS TEXT)",
        "signature = 'ab' || signature",
        "signature = upper(signature)",
        "signature = NULL",
        "number = number + 10",
    ],
)
def test_an_edited_row_is_refused(custodian, edit, number):
    tamper(custodian, f"UPDATE entries SET {edit} WHERE number = {number}")
    says(custodian.run("ledger", "verify"), 4)


@pytest.mark.parametrize("number", [1, 2])
def test_a_removed_row_is_refused(custodian, number):
    tamper(custodian, f"DELETE FROM entries WHERE number = {number}")
    says(custodian.run("ledger", "verify"), 4, f"entry {number} is missing")


@pytest.mark.parametrize("kept", [0, 2])
def test_last_rows_cut_off_are_refused_and_no_new_entry_hides_it(custodian, office, kept):
    tamper(custodian, f"DELETE FROM entries WHERE number > {kept}")
    says(custodian.run("ledger", "verify"), 4, "cut off")
    says(office.verify(by=custodian), 4, "cut off")
    with custodian.at_work(), pytest.raises(UntrustedError, match="cut off"):
        record_split(real_data(), real_data(100))


@pytest.mark.parametrize("name", ["ledger.sqlite", "head.json", "home.json"])
@pytest.mark.parametrize("content", [None, b"", b"rubbish" * 100])
def test_a_lost_or_overwritten_file_is_noticed(custodian, name, content):
    file = custodian.home.folder / name
    file.unlink() if content is None else file.write_bytes(content)
    says(custodian.run("ledger", "verify"), 4)


def test_a_dossier_betrays_a_whole_home_that_was_rolled_back(custodian, office, tmp_path):
    shutil.copytree(custodian.home.folder, tmp_path / "earlier")
    dossier = make_dossier(custodian, tmp_path / "new", office.release)
    shutil.copytree(tmp_path / "earlier", custodian.home.folder, dirs_exist_ok=True)
    custodian.ok("ledger", "verify", office.dossier)
    says(custodian.run("ledger", "verify", dossier), 4, "not in this ledger")


def test_a_later_format_asks_for_an_upgrade(custodian):
    tamper(custodian, "PRAGMA user_version = 99")
    says(custodian.run("ledger"), 2, "Upgrade")


def test_the_export_verifies_without_gatekeeper(custodian):
    export, head = json.loads(custodian.ok("ledger", "export")), "0" * 64
    for row in export["entries"]:
        text, entry = row["text"].encode(), json.loads(row["text"])
        signer = x509.load_pem_x509_certificate(export["certificates"][entry["signer"]].encode())
        message = b"DSSEv1 23 gatekeeper/ledger entry %d %b" % (len(text), text)
        signer.public_key().verify(
            bytes.fromhex(row["signature"]), message, ec.ECDSA(hashes.SHA256())
        )
        assert entry["previous"] == head
        head = hashlib.sha256(text).hexdigest()
    assert head == export["head"] != "0" * 64


@pytest.mark.parametrize("named_by", ["release", "dossier", "digest"])
def test_a_withdrawal_reaches_recipients_through_a_signed_list(office, tmp_path, named_by):
    custodian, listed = office.custodian, tmp_path / "withdrawals.json"
    dossier = make_dossier(custodian, tmp_path / "new", office.release)
    names = {"release": office.release, "dossier": dossier}
    name = names.get(named_by, hashlib.sha256(office.release.read_bytes()).hexdigest()[:16])
    custodian.ok("ledger", "withdraw", name, "--reason", "A rare ward")
    says(office.verify(dossier, by=custodian), 1, "A rare ward")
    says(custodian.run("certify", dossier, "--output", tmp_path / "c.pdf"), 1, "withdrawn")

    custodian.ok("ledger", "withdrawals", "--output", listed)
    assert "ward" not in listed.read_text()
    says(office.verify(dossier), 0)
    says(office.verify(dossier, "--withdrawals", listed), 1, "WITHDRAWN")


def test_an_edited_or_a_strangers_list_of_withdrawals_is_refused(office, tmp_path):
    office.stranger.ok("ledger", "withdrawals", "--output", tmp_path / "strange")
    says(office.verify(None, "--withdrawals", tmp_path / "strange"), 4, "not trusted")
    office.custodian.ok("ledger", "withdraw", office.release, "--reason", "A rare ward")
    office.custodian.ok("ledger", "withdrawals", "--output", file := tmp_path / "list")
    listed = json.loads(file.read_text())
    listed["content"]["releases"] = {}
    file.write_text(json.dumps(listed))
    says(office.verify(None, "--withdrawals", file), 4, "altered")


def test_only_a_known_release_can_be_withdrawn(office):
    says(office.officer.run("ledger", "withdraw", office.release, "--reason", "x"), 2, "knows no")


def people(seed):
    rng = np.random.default_rng(seed)
    weights = np.where(rng.random(80) < 0.1, np.nan, rng.normal(70, 9, 80).round(1))
    return pd.DataFrame({"weight": weights, "ward": rng.choice(["North", "South", None], 80)})


def saved(frame, path, **options):
    frame.to_csv(path, **{"index": False} | options)
    return path


def test_attempts_count_distinct_earlier_releases_against_this_source(tmp_path):
    real = read_real(people(0))
    paths = [saved(people(seed), tmp_path / f"{seed}.csv") for seed in range(1, 5)]
    releases = [read_like(path, real) for path in paths]
    assert evidence_for(real, None).earlier_attempts == 0
    for path in (paths[0], paths[0], paths[1]):
        enter(make_record(path), None, real=real, holdout=None)
    scoreboard = make_record(None, kind="compare")
    enter(scoreboard, None, real=real, holdout=None, compared=releases[1:3])
    assert evidence_for(real, None, releases[3:]).earlier_attempts == 3
    assert evidence_for(real, None, releases[:1]).earlier_attempts == 2
    assert evidence_for(read_real(people(9)), None).earlier_attempts == 0


def test_a_split_is_known_after_its_files_are_saved_again(tmp_path):
    train, held = people(0), people(1)
    real = read_real(saved(train, tmp_path / "train.csv"))
    record_split(real, read_like(saved(held, tmp_path / "held.csv"), real))

    shuffled = train.sample(frac=1, random_state=0, ignore_index=True)[["ward", "weight"]]
    again = read_real(saved(shuffled, tmp_path / "again.csv.gz", index=True))
    assert evidence_for(again, read_like(held[::-1], again)).holdout_set_aside is True
    assert evidence_for(again, read_like(held[1:], again)).holdout_set_aside is False
    assert evidence_for(again, None).holdout_set_aside is None
    other = read_real(people(2))
    assert evidence_for(other, read_like(held, other)).holdout_set_aside is False


def test_the_digest_is_keyed_and_binds_cells_to_their_rows(tmp_path):
    homes = [Home(tmp_path / name) for name in "ab"]
    for home in homes:
        signing_key(home)
    frame = people(0)
    rewired = frame.assign(ward=frame["ward"].to_numpy()[::-1])
    secrets = [home.settings().secret.encode() for home in homes]
    digests = [keyed_digests(key, read_real(f))[0] for key in secrets for f in (frame, rewired)]
    assert len(set(digests)) == 4
