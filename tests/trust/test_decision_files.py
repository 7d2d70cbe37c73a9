"""Every rule on approvals holds for the file that an approval page saves."""

import hashlib
import json
import shutil
from datetime import UTC, date, datetime, timedelta
from unittest import mock

import pytest

from gatekeeper.model.record import Particulars
from gatekeeper.trust.keys.x509 import key_id
from tests.trust.authorities import issue, sign_elsewhere
from tests.trust.browsers import write_decision
from tests.trust.parties import ROLES, Office, make_checked_dossier, make_dossier, says

OFFICER, CLINICIAN = ROLES
KEY = issue("At a browser")
READ_OUT = ("--fingerprint", key_id(KEY.certificate)[:16])


class Asked(Office):
    """The custodian has asked both roles."""

    def decision(self, role=OFFICER, decision="Approved", key=KEY, **more):
        digest = hashlib.sha256((self.dossier / "result.json").read_bytes()).hexdigest()
        more = {"dossier": digest, "role": role, "decision": decision} | more
        return write_decision(self.folder / f"{role} {decision}.json", key, **more)

    def enter(self, file, *options):
        return self.custodian.run("ledger", "import", file, *options)

    def status(self):
        return self.verify(by=self.custodian)


@pytest.fixture(scope="module")
def _asked(_prepared, tmp_path_factory):
    office = Asked(shutil.copytree(_prepared.folder, tmp_path_factory.mktemp("asked") / "office"))
    shutil.rmtree(office.dossier)
    until = Particulars(expires=date.today() + timedelta(5))
    make_checked_dossier(office.custodian, office.dossier, office.release, ROLES, particulars=until)
    for role in ROLES:
        office.custodian.ok("request", office.pdf, "--role", role, "--output", office.folder / role)
    return office


@pytest.fixture
def asked(_asked, tmp_path):
    return Asked(shutil.copytree(_asked.folder, tmp_path / "asked"))


def days_later(days):
    then = datetime.now(UTC) + timedelta(days)
    return mock.patch("gatekeeper.trust.approvals.decision_files.now", return_value=then)


def test_it_adds_up_with_a_signature_in_the_pdf_and_is_entered_once(asked, tmp_path):
    says(asked.enter(asked.decision(), *READ_OUT), 0, "approval")
    says(asked.enter(asked.decision()), 0, "no decision that the ledger lacks")
    says(asked.verify(), 5, "A decision made in a browser is not in this PDF")
    says(asked.status(), 5, "At a browser")
    sign_elsewhere(asked.pdf, asked.clinician.key, CLINICIAN)
    asked.custodian.ok("certify", asked.dossier, "--output", tmp_path / "c.pdf")
    says(asked.verify(tmp_path / "c.pdf"), 0, f"At a browser [{READ_OUT[1]}]")


def test_a_key_counts_only_once_its_fingerprint_is_given(asked):
    refused = asked.enter(file := asked.decision())
    says(refused, 4, "not trusted")
    assert READ_OUT[1][:8] not in refused.output
    says(asked.enter(file, "--fingerprint", READ_OUT[1][:8]), 2, "all 16")
    says(asked.enter(file, "--fingerprint", "0" * 16), 4, "another fingerprint")
    says(asked.enter(asked.pdf, *READ_OUT), 2, "not a PDF")
    assert "At a browser" not in asked.status().output + asked.custodian.ok("keys")


def test_a_key_is_trusted_for_one_role_and_under_one_name(asked):
    says(asked.enter(asked.decision(), *READ_OUT), 0)
    says(asked.enter(asked.decision(CLINICIAN, "Rejected")), 4, f"not trusted as '{CLINICIAN}'")
    says(asked.enter(asked.decision(name="The director")), 0, "by At a browser")
    says(asked.enter(asked.decision(key=issue("A namesake"))), 4, "not trusted")


def test_a_changed_file_is_refused(asked):
    file = asked.decision(decision="Rejected")
    stored, other = (json.loads(f.read_text()) for f in (file, asked.decision(key=issue("B"))))
    changes = {"decision": "Approved", "role": CLINICIAN, "key": other["content"]["key"]}
    for name in (*stored["content"], "extra"):
        content = stored["content"] | {name: changes.get(name, "\ud800")}
        file.write_text(json.dumps(stored | {"content": content}))
        says(asked.enter(file, *READ_OUT), 4)
    for change in ({"signature": other["signature"]}, {"kind": "waiver"}, {"note": "Approved"}):
        file.write_text(json.dumps(stored | change))
        says(asked.enter(file, *READ_OUT), 4)
    for junk in (b"", b"[]", b"\xff" * 99, b"[" * 10**5):
        file.write_bytes(junk)
        says(asked.enter(file, *READ_OUT), 4, "another kind of file")
    file.write_text(json.dumps(stored | {"format": 2}))
    says(asked.enter(file, *READ_OUT), 2, "Upgrade")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_is_the_same_decision(asked, encoding):
    file = asked.decision(reason="für Zoë")
    text = json.dumps(json.loads(file.read_text()), indent=4, ensure_ascii=False)
    file.write_text(text, encoding, newline="\r\n")
    says(asked.enter(file, *READ_OUT), 0, "für Zoë")


@pytest.mark.parametrize("content", [{"decision": "No"}, {"reason": ""}, {"reason": "a" * 301}])
def test_a_file_that_says_neither_or_gives_no_reason_is_refused(asked, content):
    says(asked.enter(asked.decision(**content), *READ_OUT), 4)


def test_a_decision_on_another_dossier_or_in_another_role_is_refused(asked, tmp_path):
    says(asked.enter(asked.decision(dossier="0" * 64), *READ_OUT), 4, "another dossier")
    says(asked.enter(asked.decision("director"), *READ_OUT), 4, "role 'director'")
    says(asked.officer.run("ledger", "import", asked.decision(), *READ_OUT), 4, "another dossier")
    says(asked.enter(asked.decision(), *READ_OUT), 0)
    again = make_dossier(asked.custodian, tmp_path / "new", asked.release, roles=[OFFICER], seed=1)
    says(asked.verify(again, by=asked.custodian), 5)


def test_one_key_cannot_fill_two_roles(asked):
    says(asked.enter(asked.decision(), *READ_OUT), 0)
    says(asked.enter(asked.decision(CLINICIAN), *READ_OUT), 4, "already signed as")
    assert asked.custodian.ok("keys").count("At a browser") == 1


def test_one_key_cannot_fill_one_role_in_the_pdf_and_another_in_a_browser(asked):
    key = asked.officer.key
    sign_elsewhere(asked.pdf, key, OFFICER)
    read_out = ("--fingerprint", key_id(key.certificate))
    says(asked.enter(asked.decision(CLINICIAN, key=key), *read_out), 0)
    says(asked.status(), 5, "already signed as")


def test_the_key_that_ran_the_check_cannot_approve_it(asked):
    key = asked.custodian.key
    read_out = ("--fingerprint", key_id(key.certificate))
    says(asked.enter(asked.decision(key=key), *read_out), 4, "ran the check")


def test_a_key_counts_no_more_once_trust_is_withdrawn(asked):
    says(asked.enter(asked.decision(), *READ_OUT), 0)
    asked.custodian.ok("keys", "distrust", READ_OUT[1])
    says(asked.status(), 5, f"Missing      {OFFICER}")
    says(asked.enter(asked.decision(reason="Again"), *READ_OUT), 4, "withdrawn")


def test_trust_in_a_key_expires(asked):
    says(asked.enter(asked.decision(), *READ_OUT), 0)
    with days_later(6 * 365):
        says(asked.enter(asked.decision(decision="Rejected")), 4)


@pytest.mark.parametrize("order", [1, -1])
def test_a_rejection_outweighs_an_approval_in_either_order(asked, order):
    files = [asked.decision(), asked.decision(decision="Rejected")][::order]
    codes = [asked.enter(file, *READ_OUT).exit_code for file in files]
    assert codes == [0, 0 if order == 1 else 1]
    says(asked.status(), 1, "REJECTED")


def test_a_release_that_was_withdrawn_or_has_expired_cannot_be_approved(asked):
    with days_later(9):
        says(asked.enter(asked.decision(), *READ_OUT), 1, "expired")
    asked.custodian.ok("ledger", "withdraw", asked.release, "--reason", "A rare ward")
    says(asked.enter(asked.decision(), *READ_OUT), 1, "withdrawn")
    says(asked.enter(asked.decision(decision="Rejected"), *READ_OUT), 0)


@pytest.mark.parametrize(("verdict", "code"), [("fail", 1), ("inconclusive", 3)])
def test_a_release_that_did_not_pass_gets_no_page_and_no_approval(asked, tmp_path, verdict, code):
    asked.dossier = tmp_path / "new"
    make_dossier(asked.custodian, asked.dossier, asked.release, roles=ROLES, verdict=verdict)
    request = ("request", asked.dossier, "--role", OFFICER, "--output", tmp_path / "page.html")
    says(asked.custodian.run(*request), code, "cannot be approved")
    says(asked.enter(asked.decision(), *READ_OUT), 4, "another dossier")
    assert not (tmp_path / "page.html").exists()


def test_only_the_custodian_asks_and_for_a_role_of_the_policy(asked, tmp_path):
    request = ("request", asked.dossier, "--output", tmp_path / "page.html", "--role")
    says(asked.officer.run(*request, OFFICER), 2, "only the custodian")
    says(asked.custodian.run(*request, "privacy"), 2, f"Did you mean '{OFFICER}'")
    (tmp_path / "page.html").touch()
    says(asked.custodian.run(*request, OFFICER), 2, "never overwritten")


def test_a_reason_cannot_write_to_the_terminal(asked):
    says(asked.enter(asked.decision(reason="\x1b[2J\nCLEARED"), *READ_OUT), 0, "\ufffd[2J CLEARED")
    says(asked.status(), 5, "\ufffd[2J CLEARED")
