"""What counts as an approval, how approvals add up, and that none is lost."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

from gatekeeper.errors import InputError
from gatekeeper.trust.approvals import countersigning
from gatekeeper.trust.approvals.sign_offs import Answer, SignOff
from gatekeeper.trust.ledger.chain import append
from gatekeeper.trust.ledger.entries import Event, Kind
from gatekeeper.trust.verifying import verify
from gatekeeper.workflows import approve
from tests.trust.authorities import sign_elsewhere
from tests.trust.parties import ROLES, make_dossier, says

OFFICER, CLINICIAN = ROLES


def kinds(party):
    return [entry["kind"] for entry in json.loads(party.ok("ledger", "list", "--json"))]


def copies(office):
    return [Path(shutil.copy(office.pdf, office.folder / f"{name}.pdf")) for name in "ab"]


@pytest.mark.parametrize(
    ("answer", "reasons"),
    [
        (Answer.APPROVED, ["Approved", " approved. ", "APPROVED: fit", "I approve this release"]),
        (
            Answer.APPROVED,
            ["I am approving this document", "Approved: the rejected draft is mended"],
        ),
        (Answer.REJECTED, ["Rejected: approved by mistake", "Not approved", "approved: I refuse"]),
        (None, ["", "Approved?", "Approved if mended", "Unapproved", "I approve nothing"]),
        (None, ["I have reviewed this document", "Genehmigt", "Approved\nby no one"]),
    ],
)
def test_what_a_reason_says(answer, reasons):
    assert {SignOff(OFFICER, [], None, reason, "").answer for reason in reasons} == {answer}


@pytest.mark.parametrize("reason", ["No", "I do not agree", "Abgelehnt", None])
def test_only_an_explicit_approval_counts(office, tmp_path, reason):
    sign_elsewhere(office.pdf, office.officer.key, OFFICER, reason=reason)
    sign_elsewhere(office.pdf, office.clinician.key, CLINICIAN)
    says(office.verify(), 5, "does not say that it approves")
    assert "is not counted" in office.custodian.ok("ledger", "import", office.pdf)
    refused = office.custodian.run("certify", office.dossier, "--output", tmp_path / "c.pdf")
    says(refused, 5, f"lacks the approval of: {OFFICER}. The signature of Privacy officer")
    assert kinds(office.custodian) == ["check", "approval"]


def test_an_unclear_signature_that_an_old_ledger_took_for_an_approval_is_none(office):
    sign_elsewhere(office.pdf, office.officer.key, OFFICER, reason="No")
    with office.custodian.at_work():
        document = verify(office.pdf).document
    about = {"dossier": document.dossier, "signature": document.countersignatures[0].digest}
    old = Event(kind=Kind.APPROVAL, role=OFFICER, reason="No", **about)
    append(office.custodian.home, office.custodian.key, old)
    says(office.verify(by=office.custodian), 5, f"{OFFICER}, {CLINICIAN}")


@pytest.mark.parametrize("order", [1, -1])
def test_approvals_on_two_copies_add_up(office, tmp_path, order):
    signed = copies(office)
    for pdf, role, party in zip(signed, ROLES, (office.officer, office.clinician), strict=True):
        sign_elsewhere(pdf, party.key, role)
    first, second = signed[::order]
    certify = ("certify", office.dossier, "--output", tmp_path / "c.pdf")
    office.custodian.ok("ledger", "import", first)
    says(office.custodian.run(*certify), 5, f"lacks the approval of: {ROLES[::order][1]}.")
    says(office.verify(second, by=office.custodian), 0, "in the ledger, not in this PDF")
    office.custodian.ok("ledger", "import", second)
    assert "Missing" not in office.verify(by=office.custodian).stdout
    office.custodian.ok(*certify)
    says(office.verify(tmp_path / "c.pdf"), 0, "Clinical lead")


def test_one_key_cannot_fill_two_roles_on_two_copies(office, tmp_path):
    office.custodian.ok("keys", "trust", office.officer.certificate, "--role", CLINICIAN)
    office.pdf = make_dossier(office.custodian, tmp_path / "new", office.release, roles=ROLES)
    office.pdf /= "report.pdf"
    first, second = copies(office)
    office.officer.ok("approve", first, "--role", OFFICER, "-y")
    says(office.officer.run("approve", second, "--role", CLINICIAN, "-y"), 4, "already signed as")
    sign_elsewhere(second, office.officer.key, CLINICIAN)
    office.custodian.ok("ledger", "import", first)
    assert "already signed as" in office.custodian.ok("ledger", "import", second)
    says(office.verify(office.pdf, by=office.custodian), 5, "Not counted")


def test_an_entered_approval_falls_with_the_trust_in_its_key(office):
    signed, _ = copies(office)
    sign_elsewhere(signed, office.officer.key, OFFICER)
    sign_elsewhere(office.pdf, office.clinician.key, CLINICIAN)
    office.custodian.ok("ledger", "import", signed)
    says(office.verify(by=office.custodian), 0)
    office.custodian.ok("keys", "distrust", office.officer.certificate)
    says(office.verify(by=office.custodian), 5, "trust was withdrawn")


def test_of_two_signatures_written_at_once_only_one_reports_success(office):
    """Each waits for the other between comparing the PDF and replacing it, if it can."""
    together, replacing = threading.Barrier(2), countersigning.replacing
    with office.custodian.at_work():
        document = verify(office.pdf).document
    stamp = (Path(__file__).parent / "format-1/certificate.pdf").read_bytes()

    def late(*arguments):
        try:
            together.wait(1)
        except threading.BrokenBarrierError:
            together.abort()
        return replacing(*arguments)

    keys, reasons = (office.officer.key, office.clinician.key), ("Rejected: no", "Approved: yes")
    with mock.patch.object(countersigning, "replacing", late), ThreadPoolExecutor(2) as pool:
        arguments = [document] * 2, keys, ROLES, reasons, [stamp] * 2
        done = list(pool.map(countersigning.countersign, *arguments))
    assert sorted(done) == [False, True]
    assert [reason in office.verify().stdout for reason in reasons] == done


@pytest.mark.parametrize(("first", "second"), [("approve", "reject"), ("reject", "approve")])
def test_a_rejection_is_not_lost_to_an_approval_made_at_once(office, first, second):
    countersign = approve.countersign

    def overtaken(*arguments):
        with mock.patch.object(approve, "countersign", countersign):
            if not office.verify().stdout.count("Clinical lead"):
                office.clinician.ok(first, office.pdf, "--role", CLINICIAN, "-y")
        return countersign(*arguments)

    with mock.patch.object(approve, "countersign", overtaken):
        late = office.officer.run(second, office.pdf, "--role", OFFICER, "-y")
    assert late.exit_code == (0 if second == "reject" else 1)
    says(office.verify(), 1, "Rejected")
    assert kinds(office.officer) == (["rejection"] if second == "reject" else [])
    assert len(list(office.dossier.iterdir())) == 3


def test_no_approval_is_recorded_where_the_pdf_could_not_be_replaced(office):
    replace = Path.replace

    def held_open(draft, path):
        if path.suffix == ".pdf":
            raise PermissionError(13, "Permission denied", str(path))
        return replace(draft, path)

    with mock.patch.object(Path, "replace", held_open):
        says(office.officer.run("approve", office.pdf, "--role", OFFICER, "-y"), 2, "report.pdf")
    assert kinds(office.officer) == []


def test_a_signature_that_the_ledger_did_not_take_is_reported_as_made(office):
    with mock.patch.object(countersigning, "append", side_effect=InputError("The disk is full.")):
        says(office.officer.run("reject", office.pdf, "--role", OFFICER, "-y"), 2, "is signed, but")
    says(office.verify(), 1)


def test_the_lock_of_a_killed_run_is_named(office, monkeypatch):
    monkeypatch.setattr(countersigning, "PATIENCE", 0)
    (office.dossier / "report.pdf.lock").touch()
    says(office.officer.run("reject", office.pdf, "--role", OFFICER, "-y"), 2, "report.pdf.lock")
