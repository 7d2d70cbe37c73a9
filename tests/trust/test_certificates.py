"""The certificate that goes to the recipient."""

import json

from gatekeeper.model.guarantee import Guarantee, PrivacySpent
from gatekeeper.model.record import AnalysisRecord, Particulars
from gatekeeper.trust.pdf.signatures import read_signed
from tests.trust.parties import ROLES, make_checked_dossier, make_dossier, says
from tests.trust.poppler import needs_poppler, output_of, valid_signatures


def certified(office, dossier):
    """The words on the page, and its attachment."""
    office.custodian.ok("certify", dossier, "--output", pdf := office.folder / "certificate.pdf")
    text = " ".join(output_of("pdftotext", "-layout", pdf, "-").split())
    return text, read_signed(pdf.read_bytes(), pdf).attachment.decode()


def test_only_a_cleared_release_is_certified_and_only_by_its_custodian(office, tmp_path):
    certificate = tmp_path / "certificate.pdf"
    says(office.custodian.run("certify", office.dossier, "--output", certificate), 5, "awaiting")
    office.approve()
    says(office.officer.run("certify", office.dossier, "--output", certificate), 2, "custodian")
    assert not certificate.exists()
    office.custodian.ok("certify", office.dossier, "--output", certificate)
    says(office.verify(certificate), 0, "Clinical lead")
    kinds = [entry["kind"] for entry in json.loads(office.custodian.ok("ledger", "list", "--json"))]
    assert kinds == ["check", "approval", "approval", "certificate"]


@needs_poppler
def test_the_certificate_is_one_page_with_no_statistic_whatever_its_particulars(office, tmp_path):
    office.release = tmp_path / "linked"
    office.release.mkdir()
    for number in range(30):
        (office.release / f"table-{number}.csv").write_text(f"a\n{number}\n")
    texts = ("source", "purpose", "recipient", "synthesizer", "reference")
    long = Particulars(**dict.fromkeys(texts, "To teach ward staff. " * 100))
    office.dossier = tmp_path / "new"
    make_dossier(office.custodian, office.dossier, office.release, roles=ROLES, particulars=long)
    office.approve()
    office.custodian.ok("certify", office.dossier, "--output", pdf := tmp_path / "c.pdf")
    text = output_of("pdftotext", pdf, "-")
    assert text.count("\f") == valid_signatures(pdf) == 1
    attached = read_signed(pdf.read_bytes(), pdf).attachment.decode()
    result = json.loads((office.dossier / "result.json").read_text())
    for secret in ("0.613", result["custody"]["source_digest"]):
        assert secret not in text + attached


@needs_poppler
def test_the_recipient_gets_every_warning_and_analysis_and_no_number_of_them(office, tmp_path):
    analyses = [
        AnalysisRecord(name="mortality", description="Cox model of death", outcome="pass"),
        AnalysisRecord(name="<b>stay</b>", description="Linear", outcome="warn", differing=["bmi"]),
    ]
    dossier = tmp_path / "new"
    make_checked_dossier(office.custodian, dossier, office.release, warnings=9, analyses=analyses)
    text, attached = certified(office, dossier)
    assert "with 9 warnings" in text
    assert text.count("are spread differently") == len(json.loads(attached)["warnings"]) == 9
    assert "Columns: weight." in text
    assert "Pass mortality: Cox model of death. No answer differs" in text
    assert "Warning <b>stay</b>: Linear. The release gives another answer for bmi" in text
    assert "Any other analysis is untested" in text
    assert "0.159" in (dossier / "result.json").read_text()
    assert "0.159" not in text + attached
    says(office.verify(office.folder / "certificate.pdf"), 0, "mortality (Cox model of death)")


@needs_poppler
def test_it_says_that_no_analysis_was_checked_and_claims_no_guarantee(office, tmp_path):
    text, _ = certified(office, make_dossier(office.custodian, tmp_path / "new", office.release))
    assert "No particular analysis was checked" in text
    assert "Guarantee" not in text


@needs_poppler
def test_it_states_a_guarantee_with_the_total_so_far(office, tmp_path):
    given = Guarantee(
        epsilon=1.5, delta=1e-9, mechanism="aim", domain="Bounds are public.", public=["names"]
    )
    spent = PrivacySpent(epsilon=4.5, delta=3e-9, runs=3)
    dossier = tmp_path / "new"
    make_dossier(office.custodian, dossier, office.release, guarantee=given, privacy_spent=spent)
    text, _ = certified(office, dossier)
    for words in ("ε = 1.5", "ε = 4.5", "3 runs", "Bounds are public.", "outside the guarantee"):
        assert words in text
    says(office.verify(office.folder / "certificate.pdf"), 0, "these people, epsilon 4.5")


def test_a_restored_backup_that_lacks_the_dossier_certifies_nothing(office, tmp_path):
    earlier = {file: file.read_bytes() for file in office.custodian.home.files()}
    dossier = make_dossier(office.custodian, tmp_path / "new", office.release)
    for file, content in earlier.items():
        file.write_bytes(content)
    refused = office.custodian.run("certify", dossier, "--output", tmp_path / "c.pdf")
    says(refused, 4, "not in this ledger")
