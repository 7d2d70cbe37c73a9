from io import BytesIO

import pytest
from asn1crypto import x509
from cryptography.hazmat.primitives.serialization import Encoding
from pyhanko.pdf_utils.generic import StreamObject
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.fields import enumerate_sig_fields
from pyhanko.sign.validation.dss import DocumentSecurityStore

from tests.trust.authorities import issue, save_certificate, sign_elsewhere
from tests.trust.parties import ROLES, make_dossier, says
from tests.trust.poppler import needs_poppler, output_of, valid_signatures
from tests.trust.test_verify import CHANGES

OFFICER, CLINICIAN = ROLES


def test_two_approvers_sign_in_turn(office):
    office.officer.ok("approve", office.dossier, "--role", OFFICER, "--yes", "--reason", "Fit")
    says(office.verify(), 5, '"Approved: Fit"')
    assert office.verify().stdout.splitlines()[-1].split(None, 1) == ["Missing", CLINICIAN]
    shown = office.clinician.ok("approve", office.pdf, "--role", CLINICIAN, input="y\n")
    assert "pass under the policy 'ward'" in shown
    says(office.verify(), 0, "CLEARED")


def test_an_approver_who_answers_no_signs_nothing(office):
    before = office.pdf.read_bytes()
    assert office.officer.run("approve", office.dossier, "--role", OFFICER, input="n\n").exit_code
    assert office.pdf.read_bytes() == before


@needs_poppler
def test_any_reader_sees_the_signature_in_an_embedded_font(office):
    reason = '<img src="file:secret.png"> für Zoë'
    office.officer.ok("approve", office.dossier, "--role", OFFICER, "--yes", "--reason", reason)
    text = " ".join(output_of("pdftotext", office.pdf, "-").split())
    for words in ("APPROVED", "Privacy officer", OFFICER, "UTC", reason):
        assert words in text
    fonts = output_of("pdffonts", office.pdf).splitlines()[2:]
    assert {line.split()[-5] for line in fonts} == {"yes"}
    assert valid_signatures(office.pdf) == 2
    assert output_of("pdfinfo", office.pdf).split()[-1] == "1.7"  # as PDF/A-3 asks
    assert len(PdfFileReader(BytesIO(office.pdf.read_bytes())).document_id) == 2  # this too


def add_validation_data(office):
    pdf = BytesIO(office.pdf.read_bytes())
    signature = PdfFileReader(pdf).embedded_signatures[-1]
    certificate = x509.Certificate.load(office.officer.key.certificate.public_bytes(Encoding.DER))
    DocumentSecurityStore.add_dss(pdf, signature.pkcs7_content, certs=[certificate])
    office.pdf.write_bytes(pdf.getvalue())


def test_validation_data_may_follow_a_signature(office):
    sign_elsewhere(office.pdf, office.officer.key, OFFICER)
    add_validation_data(office)
    office.clinician.ok("approve", office.dossier, "--role", CLINICIAN, "--yes")
    add_validation_data(office)
    says(office.verify(), 0)


@pytest.mark.parametrize("junk", [b"\n", b"hidden", None])
def test_bytes_after_validation_data_are_refused(office, junk):
    add_validation_data(office)
    pdf = office.pdf.read_bytes()
    office.pdf.write_bytes(pdf + (junk or b"hidden\n" + pdf[pdf.rindex(b"startxref") :]))
    says(office.verify(), 4)


def test_a_strangers_countersignature_is_refused(office):
    says(office.stranger.run("approve", office.dossier, "--role", OFFICER, "--yes"), 4, "cannot")
    sign_elsewhere(office.pdf, office.stranger.key, OFFICER)
    says(office.verify(), 4, "not trusted")
    says(office.verify(None, "--trust", office.stranger.certificate), 4, "not trusted")


def test_a_signature_in_the_wrong_role_is_refused(office):
    says(office.officer.run("approve", office.dossier, "--role", CLINICIAN, "--yes"), 4, "cannot")
    sign_elsewhere(office.pdf, office.officer.key, CLINICIAN)
    says(office.verify(), 4, "not trusted")


def test_a_signature_in_a_new_field_is_refused(office):
    sign_elsewhere(office.pdf, office.officer.key, "approved")
    says(office.verify(), 4, "field")


def test_a_misspelt_or_filled_role_is_explained(office):
    says(office.officer.run("approve", office.dossier, "--role", "privacy", "-y"), 2, OFFICER)
    office.approve()
    says(office.officer.run("reject", office.dossier, "--role", OFFICER, "-y"), 2, "already")


def test_one_key_cannot_fill_two_roles_even_with_two_certificates(office, tmp_path):
    twin = issue("Another name", private=office.officer.key.private)
    for file in (office.officer.certificate, save_certificate(twin, tmp_path / "twin")):
        office.custodian.ok("keys", "trust", file, "--role", CLINICIAN)
    dossier = make_dossier(office.custodian, tmp_path / "new", office.release, roles=ROLES)
    office.officer.ok("approve", dossier, "--role", OFFICER, "--yes")
    says(office.officer.run("approve", dossier, "--role", CLINICIAN, "-y"), 4, "already signed as")
    sign_elsewhere(dossier / "report.pdf", twin, CLINICIAN)
    says(office.verify(dossier), 4, "already signed as")


def test_an_approver_cannot_vouch_for_a_second_key(office):
    sign_elsewhere(office.pdf, issue("Deputy", by=office.officer.key), OFFICER)
    says(office.verify(), 4, "not trusted")


def test_the_key_that_ran_the_check_cannot_approve_it(office, tmp_path):
    twin = issue("Another name", private=office.custodian.key.private)
    for file in (office.custodian.certificate, save_certificate(twin, tmp_path / "twin")):
        office.custodian.ok("keys", "trust", file, "--role", OFFICER)
    dossier = make_dossier(office.custodian, tmp_path / "new", office.release, roles=ROLES)
    says(office.custodian.run("approve", dossier, "--role", OFFICER, "-y"), 4, "ran the check")
    sign_elsewhere(dossier / "report.pdf", twin, OFFICER)
    says(office.verify(dossier), 4, "ran the check")


@pytest.mark.parametrize(("verdict", "code"), [("fail", 1), ("inconclusive", 3)])
def test_a_release_that_did_not_pass_cannot_be_approved(office, tmp_path, verdict, code):
    dossier = tmp_path / "new"
    make_dossier(office.custodian, dossier, office.release, roles=[OFFICER], verdict=verdict)
    says(office.officer.run("approve", dossier, "--role", OFFICER, "-y"), code, "cannot be")
    sign_elsewhere(dossier / "report.pdf", office.officer.key, OFFICER)
    says(office.verify(dossier), code)


def test_an_approval_moved_from_another_dossier_is_refused(office, tmp_path):
    other = make_dossier(office.custodian, tmp_path / "other", office.release, roles=ROLES, seed=1)
    for pdf in (other / "report.pdf", office.pdf):
        sign_elsewhere(pdf, office.officer.key, OFFICER)
    says(office.verify(), 5)
    moved, here = (
        PdfFileReader(BytesIO(pdf.read_bytes())).embedded_signatures[-1].pkcs7_content
        for pdf in (other / "report.pdf", office.pdf)
    )
    moved = moved[: len(here)].ljust(len(here), b"\0")
    spelt = (signature.hex().upper().encode() for signature in (here, moved))
    office.pdf.write_bytes(office.pdf.read_bytes().replace(*spelt))
    says(office.verify(), 4, "does not match its bytes")


@pytest.mark.parametrize("change", CHANGES)
def test_an_approver_can_change_nothing_while_signing(office, change):
    sign_elsewhere(office.pdf, office.officer.key, OFFICER, change)
    says(office.verify(office.pdf), 4, "is not as it was signed")


def test_an_approver_cannot_displace_a_page_with_a_new_generation_of_it(office):
    def displace(writer):
        page = writer.find_page_for_modification(0)[0].get_object()
        writer.objects[1, page.raw_get("/Contents").idnum] = StreamObject(stream_data=b"")

    sign_elsewhere(office.pdf, office.officer.key, OFFICER, displace)
    says(office.verify(), 4, "were changed")


def test_an_approver_cannot_redraw_anothers_box(office):
    def redraw(writer):
        _, _, field = next(enumerate_sig_fields(writer, with_name=OFFICER))
        look = field.get_object()["/AP"].raw_get("/N")
        writer.objects[0, look.idnum] = StreamObject(stream_data=b"")

    office.officer.ok("reject", office.dossier, "--role", OFFICER, "-y")
    sign_elsewhere(office.pdf, office.clinician.key, CLINICIAN, redraw)
    says(office.verify(), 4, "were changed")


def test_a_signature_with_a_weak_hash_is_refused(office):
    sign_elsewhere(office.pdf, office.officer.key, OFFICER, md_algorithm="sha1")
    says(office.verify(), 4, "weaker")


def test_an_approval_with_an_expired_certificate_is_refused(office, tmp_path):
    key = issue("Former officer", days=(-30, -2))
    office.custodian.ok("keys", "trust", save_certificate(key, tmp_path / "c"), "--role", OFFICER)
    dossier = make_dossier(office.custodian, tmp_path / "new", office.release, roles=[OFFICER])
    sign_elsewhere(dossier / "report.pdf", key, OFFICER)
    says(office.verify(dossier), 4, "was not valid on")


def test_a_rejection_cut_off_the_end_clears_nothing_and_is_known_at_home(office, tmp_path):
    earlier = office.pdf.read_bytes()
    office.officer.ok("reject", office.dossier, "--role", OFFICER, "-y", "--reason", "Too rare")
    says(office.verify(), 1, "Too rare")
    says(office.clinician.run("approve", office.dossier, "--role", CLINICIAN, "-y"), 1)
    assert "rejection" in office.custodian.ok("ledger", "import", office.pdf)
    assert "no decision" in office.custodian.ok("ledger", "import", office.pdf)

    office.pdf.write_bytes(earlier)
    says(office.verify(), 5)
    says(office.verify(by=office.custodian), 1, "Too rare")
    for role, approver in zip(ROLES, (office.officer, office.clinician), strict=True):
        sign_elsewhere(office.pdf, approver.key, role)
    says(office.custodian.run("certify", office.dossier, "--output", tmp_path / "c.pdf"), 1)


@pytest.mark.parametrize("reason", ["Rejected: no", "I do not approve", "I can't approve this"])
def test_a_refusal_typed_into_a_pdf_reader_is_a_rejection(office, reason):
    sign_elsewhere(office.pdf, office.officer.key, OFFICER, reason=reason)
    says(office.verify(), 1)


def test_a_reason_cannot_write_to_the_terminal(office):
    sign_elsewhere(office.pdf, office.officer.key, OFFICER, reason="\x1b[2J\nCLEARED")
    says(office.verify(), 5, "\ufffd[2J CLEARED")
