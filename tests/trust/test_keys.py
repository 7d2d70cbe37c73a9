import json
import os
import threading
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO
from unittest import mock

import pytest
from asn1crypto import tsp
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, Encoding, pkcs12
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign.signers import PdfTimeStamper
from pyhanko.sign.timestamps import DummyTimeStamper
from pyhanko_certvalidator import ValidationContext

from gatekeeper.errors import InputError
from gatekeeper.trust.keys import signing_key as keys
from gatekeeper.trust.keys.x509 import fingerprint, to_pem
from gatekeeper.trust.pdf.signing import _signer
from tests.trust.authorities import issue, save_certificate, sign_elsewhere
from tests.trust.parties import ROLES, Party, make_dossier, says

LATER = date.today() + timedelta(2)
BACKUP = {"GATEKEEPER_BACKUP_PASSPHRASE": "a long passphrase"}


@pytest.fixture
def newcomer(tmp_path):
    return Party("Newcomer", tmp_path)


def test_an_empty_role_is_refused(office):
    says(office.custodian.run("keys", "trust", office.stranger.certificate, "--role", ""), 2)


def test_a_key_is_made_once_with_a_notice_for_its_owner_alone(newcomer):
    first, second = newcomer.run("keys", "export"), newcomer.run("keys", "export")
    assert first.stdout == second.stdout == to_pem(newcomer.key.certificate)
    assert "Made a signing key" in first.stderr
    assert not second.stderr
    for path in (newcomer.home.folder, *newcomer.home.folder.iterdir()):
        assert os.name == "nt" or not path.stat().st_mode & 0o077
    says(newcomer.run("keys", "new"), 2, "rotate")


@pytest.mark.parametrize("form", ["utf-8-sig", "der"])
def test_a_certificate_is_read_as_people_save_it(office, newcomer, tmp_path, form):
    certificate = office.custodian.key.certificate
    text = to_pem(certificate).replace("\n", "\r\n")
    content = certificate.public_bytes(Encoding.DER) if form == "der" else text.encode(form)
    (tmp_path / "saved").write_bytes(content)
    assert fingerprint(certificate) in newcomer.ok("keys", "trust", tmp_path / "saved")
    says(office.verify(by=newcomer), 5)
    says(newcomer.run("keys", "trust", office.release), 2, "holds no certificate")


def test_a_certificate_saved_as_utf_16_is_refused_by_that_name(office, tmp_path):
    (tmp_path / "saved").write_text(office.custodian.certificate.read_text(), "utf-16")
    says(office.stranger.run("keys", "trust", tmp_path / "saved"), 2, "UTF-16")


@pytest.mark.parametrize("blank", ["", " \n"])
def test_an_empty_key_in_the_environment_is_an_error_and_makes_no_key(office, newcomer, blank):
    with pytest.raises(InputError, match="GATEKEEPER_KEY is set, but empty"):
        make_dossier(newcomer, office.folder / "new", office.release, {"GATEKEEPER_KEY": blank})
    for party, command in ((newcomer, "export"), (newcomer, "new"), (office.officer, "export")):
        says(party.run("keys", command, GATEKEEPER_KEY=blank), 2, "empty")
    assert not newcomer.home.key_file.exists()


def test_a_passphrase_locks_the_key_and_survives_rotation(office, newcomer, tmp_path):
    newcomer.ok("keys", "new", "--passphrase", input="sesame\nsesame\n")
    assert "BEGIN CERTIFICATE" in newcomer.ok("keys", "export")
    for wrong in ({}, {"GATEKEEPER_PASSPHRASE": "barley"}):
        with pytest.raises(InputError, match="passphrase is wrong or missing"):
            make_dossier(newcomer, tmp_path / "new", office.release, wrong)
    make_dossier(newcomer, tmp_path / "new", office.release, {"GATEKEEPER_PASSPHRASE": "sesame"})
    says(office.verify(tmp_path / "new", by=newcomer), 0)
    newcomer.ok("keys", "rotate", input="other\nother\n")
    assert "BEGIN ENCRYPTED PRIVATE KEY" in newcomer.home.key_file.read_text()


def test_an_organisations_pkcs12_key_is_trusted_through_its_authority(office, newcomer, tmp_path):
    root = issue("Hospital root", authority=True)
    key = issue("Data office", issue("Staff", root, authority=True), uses_rsa=True)
    bundle = pkcs12.serialize_key_and_certificates(
        b"office", key.private, key.certificate, key.chain[1:2], BestAvailableEncryption(b"sesame")
    )
    (file := tmp_path / "office.p12").write_bytes(bundle)
    says(newcomer.run("keys", "import", file, GATEKEEPER_PASSPHRASE="barley"), 2, "passphrase")
    newcomer.ok("keys", "import", file, GATEKEEPER_PASSPHRASE="sesame")
    assert "BEGIN ENCRYPTED PRIVATE KEY" in newcomer.home.key_file.read_text()

    dossier = tmp_path / "new"
    make_dossier(newcomer, dossier, office.release, {"GATEKEEPER_PASSPHRASE": "sesame"})
    says(office.verify(dossier, "--trust", save_certificate(root, tmp_path / "root")), 0)
    namesake = save_certificate(issue("Hospital root", authority=True), tmp_path / "namesake")
    says(office.verify(dossier, "--trust", namesake), 4)


def test_to_trust_a_person_is_not_to_trust_their_colleagues(office, newcomer, tmp_path):
    root = issue("Hospital root", authority=True)
    keys.install(newcomer.home, issue("Colleague", root))
    dossier = make_dossier(newcomer, tmp_path / "new", office.release)
    with_chain = save_certificate(issue("Data office", root), tmp_path / "chain")
    says(office.verify(dossier, "--trust", with_chain), 4, "not trusted")


def test_a_pem_key_needs_its_own_certificate(newcomer, tmp_path):
    key = issue("Data office")
    (file := tmp_path / "key").write_text(replace(key, chain=()).to_pem())
    other = save_certificate(issue("Other"), tmp_path / "other")
    says(newcomer.run("keys", "import", file, "--certificate", other), 2, "without the certificate")
    newcomer.ok("keys", "import", file, "--certificate", save_certificate(key, tmp_path / "own"))
    assert newcomer.ok("keys", "export") == to_pem(key.certificate)


@pytest.mark.parametrize(
    ("traits", "words"),
    [
        ({"days": (-9, -2)}, "valid only from"),
        ({"private": ec.generate_private_key(ec.SECP256K1())}, "P-256"),
    ],
)
def test_an_unusable_key_is_refused(newcomer, tmp_path, traits, words):
    (tmp_path / "key").write_text(issue("Data office", **traits).to_pem())
    says(newcomer.run("keys", "import", tmp_path / "key"), 2, words)
    assert not newcomer.home.key_file.exists()


@pytest.mark.parametrize("as_text", [True, False])
def test_a_pipelines_key_comes_from_the_environment_and_is_not_stored(office, newcomer, as_text):
    file = office.custodian.home.key_file
    variables = {"GATEKEEPER_KEY": file.read_text() if as_text else str(file)}
    dossier = make_dossier(newcomer, office.folder / "new", office.release, variables)
    says(office.verify(dossier), 0)
    newcomer.ok("ledger", "verify", dossier)
    assert not any(b"PRIVATE" in file.read_bytes() for file in newcomer.home.folder.iterdir())


def test_a_mangled_key_in_the_environment_is_never_quoted(newcomer):
    result = newcomer.run("keys", "export", GATEKEEPER_KEY="MIGHAgEAMBMGByqGSM49")
    says(result, 2, "GATEKEEPER_KEY")
    assert "MIGH" not in result.output


def test_after_rotation_the_old_dossiers_and_ledger_still_verify(office, tmp_path):
    office.custodian.ok("keys", "rotate")
    dossier = make_dossier(office.custodian, tmp_path / "new", office.release)
    says(office.verify(by=office.custodian), 5)
    says(office.verify(dossier), 4, "Custodian")
    assert office.custodian.ok("ledger", "verify", office.dossier).count("Signed by Custodian") == 2


def test_after_rotation_one_export_lets_a_new_recipient_verify_old_dossiers(office, newcomer):
    old = fingerprint(office.custodian.key.certificate)
    office.custodian.ok("keys", "rotate")
    office.custodian.ok("keys", "export", "--output", file := office.folder / "export.pem")
    dossier = make_dossier(office.custodian, office.folder / "new", office.release)
    says(office.verify(None, "--trust", file, by=newcomer), 5)
    says(office.verify(dossier, "--trust", file, by=newcomer), 0)
    assert old not in newcomer.ok("keys", "trust", file, "--role", ROLES[0])
    office.custodian.ok("keys", "distrust", old)
    assert office.custodian.ok("keys", "export") == to_pem(office.custodian.key.certificate)


def test_withdrawn_trust_refuses_all_that_the_key_signed(office):
    office.recipient.ok("keys", "distrust", fingerprint(office.custodian.key.certificate)[:16])
    says(office.verify(None, "--trust", office.custodian.certificate), 4, "withdrawn")
    says(office.recipient.run("keys", "trust", office.custodian.certificate), 2, "withdrawn")
    assert "TRUST WITHDRAWN" in office.recipient.ok("keys")
    says(office.recipient.run("keys", "distrust", "nobody"), 2, "no file")


def test_a_withdrawn_key_signs_nothing_more(office, tmp_path):
    office.custodian.ok("keys", "distrust", office.custodian.certificate)
    with pytest.raises(InputError, match="withdrawn"):
        make_dossier(office.custodian, tmp_path / "new", office.release)


def test_an_approval_outlives_its_key_only_if_it_is_proven_older(office, tmp_path):
    office.officer.ok("approve", office.dossier, "--role", ROLES[0], "--yes")
    office.custodian.ok("ledger", "import", office.dossier)
    for party in (office.custodian, office.recipient):
        party.ok("keys", "distrust", office.officer.certificate, "--since", LATER)
    says(office.verify(by=office.custodian), 5)
    says(office.verify(by=office.recipient), 4, "withdrawn")
    dossier = make_dossier(office.custodian, tmp_path / "new", office.release, roles=ROLES)
    assert json.loads((dossier / "result.json").read_text())["custody"]["approvers"][ROLES[0]] == []


@pytest.fixture(scope="module")
def authority():
    stamping = x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.TIME_STAMPING])
    return issue("Timestamp authority", uses_rsa=True, more=[stamping])


def stamper(authority, **options):
    signer = _signer(authority)
    return DummyTimeStamper(signer.signing_cert, signer.signing_key, **options)


@contextmanager
def serving(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reply = answer(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.send_header("Content-Type", "application/timestamp-reply")
            self.end_headers()
            self.wfile.write(reply)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield {"GATEKEEPER_TIMESTAMP_URL": f"http://127.0.0.1:{server.server_port}"}
        finally:
            server.shutdown()


def test_a_timestamp_from_a_server_proves_when_a_dossier_was_signed(office, tmp_path, authority):
    def answer(request):
        return stamper(authority).request_tsa_response(tsp.TimeStampReq.load(request)).dump()

    with serving(answer) as variables:
        dossier = make_dossier(office.custodian, tmp_path / "new", office.release, variables)
    says(office.verify(dossier), 0, "authority is not trusted")
    office.recipient.ok("keys", "distrust", office.custodian.certificate, "--since", LATER)
    says(office.verify(dossier), 4, "withdrawn")
    certificate = save_certificate(authority, tmp_path / "authority")
    office.recipient.ok("keys", "trust", certificate, "--role", "timestamps")
    says(office.verify(dossier), 0, "by a trusted timestamp")


@pytest.mark.parametrize("reply", [b"", b"busy", bytes.fromhex("30053003020102")])
def test_a_server_that_gives_no_timestamp_leaves_no_dossier(office, tmp_path, reply):
    with serving(lambda _: reply) as variables, pytest.raises(InputError, match="no timestamp"):
        make_dossier(office.custodian, tmp_path / "new", office.release, variables)
    assert not (tmp_path / "new").exists()


def test_a_sha_1_timestamp_is_refused_before_anything_is_signed(office, tmp_path, authority):
    def answer(request):
        weak = stamper(authority, override_md="sha1")
        return weak.request_tsa_response(tsp.TimeStampReq.load(request)).dump()

    with serving(answer) as variables:
        with pytest.raises(InputError, match="signs with SHA1"):
            make_dossier(office.custodian, tmp_path / "new", office.release, variables)
        approval = office.officer.run("approve", office.pdf, "--role", ROLES[0], "-y", **variables)
    says(approval, 2, "signs with SHA1")
    says(office.verify(), 5, ", ".join(ROLES))
    assert not (tmp_path / "new").exists()


def test_another_programs_timestamps_are_validation_data(office, authority):
    sign_elsewhere(office.pdf, office.officer.key, ROLES[0], timestamper=stamper(authority))
    writer = IncrementalPdfFileWriter(BytesIO(office.pdf.read_bytes()))
    context = ValidationContext(trust_roots=[_signer(authority).signing_cert])
    stamped = PdfTimeStamper(stamper(authority)).timestamp_pdf(writer, "sha256", context)
    office.pdf.write_bytes(stamped.getvalue())
    office.clinician.ok("approve", office.dossier, "--role", ROLES[1], "--yes")
    says(office.verify(), 0)


@contextmanager
def years_ago(years):
    class Then(datetime):
        @classmethod
        def now(cls, tz=UTC):
            return datetime.now(tz) - timedelta(years * 365)

    with (
        mock.patch("gatekeeper.system.clock.datetime", Then),
        mock.patch("pyhanko.sign.signers.pdf_signer.datetime", Then),
    ):
        yield


def test_a_restored_home_verifies_its_past_after_its_certificate_expired(office, tmp_path):
    old, restored, file = Party("Old", tmp_path), Party("Restored", tmp_path), tmp_path / "backup"
    with years_ago(7):
        dossier = make_dossier(old, tmp_path / "new", office.release)
    old.ok("keys", "backup", file, **BACKUP)
    assert b"PRIVATE" not in file.read_bytes()
    restored.ok("keys", "restore", file, **BACKUP)
    says(office.verify(dossier, by=restored), 0)
    assert "Entries: 1" in restored.ok("ledger", "verify", dossier)
    with pytest.raises(InputError, match="keys rotate"):
        make_dossier(restored, tmp_path / "late", office.release)
    restored.ok("keys", "rotate")
    restored.ok("certify", dossier, "--output", tmp_path / "certificate.pdf")


def test_a_restore_needs_the_passphrase_and_overwrites_nothing(office, newcomer, tmp_path):
    file, key = tmp_path / "backup", office.officer.home.key_file.read_bytes()
    says(office.custodian.run("keys", "backup", file, input="short\nshort\n"), 2, "at least")
    office.custodian.ok("keys", "backup", file, **BACKUP)
    says(newcomer.run("keys", "restore", file, input="another passphrase\n"), 2, "is wrong")
    says(newcomer.run("keys", "restore", office.release, **BACKUP), 2, "no backup")
    says(office.officer.run("keys", "restore", file, **BACKUP), 2, "never overwritten")
    assert office.officer.home.key_file.read_bytes() == key
