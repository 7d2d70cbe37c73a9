import base64
import hashlib
import json
import random
import re
import shutil
import socket
import subprocess
import sys
from datetime import date, timedelta

import pytest
from cryptography import x509
from pyhanko.pdf_utils import generic
from pyhanko.sign import fields
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

from gatekeeper.errors import InputError, UntrustedError
from gatekeeper.model.record import Particulars
from gatekeeper.trust.pdf.signatures import read_signed
from tests.trust.authorities import amend
from tests.trust.parties import Party, make_dossier, says


@pytest.mark.parametrize(("verdict", "code"), [("pass", 0), ("fail", 1), ("inconclusive", 3)])
def test_the_exit_code_follows_the_verdict(office, tmp_path, verdict, code):
    dossier = make_dossier(office.custodian, tmp_path / "new", office.release, verdict=verdict)
    says(office.verify(dossier), code, f"{verdict} under the policy 'ward'")
    says(office.verify(dossier / "report.pdf"), code)
    says(office.custodian.run("verify", dossier, "--no-release"), code, "not compared")


def test_it_says_who_is_missing(office):
    says(office.verify(), 5, "privacy-officer, clinical lead")


def test_the_release_must_be_named_or_left_out_on_purpose(office):
    says(office.recipient.run("verify", office.dossier), 2, "--no-release")
    says(office.verify(office.dossier, "--no-release"), 2)


def test_a_renamed_release_is_the_same_release(office):
    office.release = office.release.rename(office.folder / "received.csv")
    says(office.verify(), 5)


@pytest.mark.parametrize(
    "name",
    ["release.csv", "dossier/report.pdf", "dossier/result.json", "dossier/attestation.dsse.json"],
)
def test_a_changed_byte_is_refused(office, name):
    content = bytearray((office.folder / name).read_bytes())
    content[len(content) // 2] ^= 1
    (office.folder / name).write_bytes(content)
    says(office.verify(), 4)


@pytest.mark.parametrize("name", ["report.pdf", "result.json", "attestation.dsse.json"])
def test_a_missing_part_is_refused(office, name):
    (office.dossier / name).unlink()
    says(office.verify(), 4, name)


def test_no_byte_of_the_pdf_can_change_not_even_within_the_signature(office):
    pdf, rng = office.pdf.read_bytes(), random.Random(0)
    start, end = map(int, re.search(rb"/ByteRange \[0 (\d+) (\d+)", pdf).groups())
    places = [*rng.sample(range(len(pdf)), 40), *rng.sample(range(start, end), 80)]
    for place in (*places, *range(start, start + 100), end - 2, len(pdf) - 1):
        changed = bytearray(pdf)
        changed[place] ^= rng.choice([1, 2, 32])
        with pytest.raises(UntrustedError):
            read_signed(bytes(changed), office.pdf)


@pytest.mark.parametrize("junk", [b"\n", b"% a comment\n", b"x" * 5000, None])
def test_bytes_appended_to_the_pdf_are_refused(office, junk):
    pdf = office.pdf.read_bytes()
    office.pdf.write_bytes(pdf + (junk or b"hidden\n" + pdf[pdf.rindex(b"startxref") :]))
    says(office.verify(), 4)


def swap_attachment(writer):
    file = writer.root["/Names"]["/EmbeddedFiles"]["/Names"][1].get_object()
    reference = file["/EF"].raw_get("/F")
    writer.objects[0, reference.idnum] = generic.StreamObject(stream_data=b'{"verdict": "pass"}')


def change_page(writer):
    cover = generic.StreamObject(stream_data=b"1 g 0 0 600 900 re f")
    writer.add_stream_to_page(0, writer.add_object(cover))


def add_invisible_field(writer):
    fields.append_signature_field(writer, fields.SigFieldSpec("extra"))


def change_title(writer):
    writer.document_meta.title = "Cleared for everyone"
    writer.update_root()


def drop_tags(writer):
    writer.objects[0, writer.root.raw_get("/StructTreeRoot").idnum] = generic.DictionaryObject()


def change_spoken_text(writer):
    tag = writer.root["/StructTreeRoot"]["/K"][0].get_object()
    tag["/ActualText"] = generic.TextStringObject("Cleared for everyone")
    writer.update_container(tag)


def add_opening_action(writer):
    writer.root["/OpenAction"] = generic.ArrayObject([writer.find_page_for_modification(0)[0]])
    writer.update_root()


def repeat_a_key(writer):
    class Twice(generic.DictionaryObject):
        def items(self):
            return [(generic.NameObject("/Contents"), generic.NullObject()), *super().items()]

    reference, _ = writer.find_page_for_modification(0)
    writer.objects[0, reference.idnum] = Twice(reference.get_object())


def add_unused_object(writer):
    writer.add_object(generic.StreamObject(stream_data=b"61,north"))


CHANGES = [
    swap_attachment,
    change_page,
    add_invisible_field,
    change_title,
    drop_tags,
    change_spoken_text,
    add_opening_action,
    repeat_a_key,
]


@pytest.mark.parametrize("change", [*CHANGES, add_unused_object])
def test_a_revision_after_signing_is_refused(office, change):
    amend(office.pdf, change)
    says(office.verify(office.pdf), 4, "is not as it was signed")


def test_a_dossier_signed_with_another_key_is_refused_whatever_its_name(office, tmp_path):
    namesake = Party("Custodian", tmp_path)
    namesake.ok("keys", "new", "--name", "Custodian")
    dossier = make_dossier(namesake, tmp_path / "forged", office.release)
    says(office.verify(dossier), 4, "not trusted")
    namesake.ok("keys", "export", "--output", namesake.certificate)
    says(office.verify(dossier, "--trust", namesake.certificate), 0)


def test_an_approver_is_not_trusted_to_sign_dossiers(office, tmp_path):
    dossier = make_dossier(office.officer, tmp_path / "forged", office.release)
    says(office.verify(dossier, by=office.custodian), 4, "not trusted")


def test_another_dossiers_attestation_is_refused(office, tmp_path):
    other = make_dossier(office.custodian, tmp_path / "other", office.release)
    shutil.copy(other / "attestation.dsse.json", office.dossier)
    says(office.verify(), 4, "attestation")


def test_a_file_that_is_no_pdf_is_refused(office):
    says(office.verify(office.release), 4, "no document of Gatekeeper's")


@pytest.mark.parametrize("name", ["visits.csv", "extra.csv", ".hidden", "below/more.csv"])
def test_a_folder_is_bound_file_by_file(office, tmp_path, name):
    office.release = tmp_path / "linked"
    (office.release / "below").mkdir(parents=True)
    for table in ("patients", "visits"):
        (office.release / f"{table}.csv").write_text(f"{table}\n1\n")
    dossier = make_dossier(office.custodian, tmp_path / "new", office.release)
    says(office.verify(dossier), 0)
    (office.release / name).write_text("other\n")
    says(office.verify(dossier), 4, name)


def test_a_scoreboard_clears_no_file(office, tmp_path):
    dossier = make_dossier(office.custodian, tmp_path / "new", None, kind="compare")
    says(office.verify(dossier), 4, "cannot clear")
    says(office.recipient.run("verify", dossier, "--no-release"), 0, "clears none")
    says(office.custodian.run("certify", dossier, "--output", tmp_path / "c.pdf"), 2)


@pytest.mark.parametrize(("days", "code"), [(1, 0), (-2, 1)])
def test_a_release_past_its_expiry_is_not_cleared(office, tmp_path, days, code):
    until = Particulars(expires=date.today() + timedelta(days))
    dossier = make_dossier(office.custodian, tmp_path / "new", office.release, particulars=until)
    says(office.verify(dossier), code)


def test_no_run_overwrites_a_dossier(office):
    before = office.pdf.read_bytes()
    with pytest.raises(InputError, match="already exists"):
        make_dossier(office.custodian, office.dossier, office.release)
    assert office.pdf.read_bytes() == before


def test_verify_writes_nothing_and_opens_no_connection(office, tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    newcomer = Party("Newcomer", tmp_path)
    says(office.verify(None, "--trust", office.custodian.certificate, by=newcomer), 5)
    assert not newcomer.home.folder.exists()


def test_verify_loads_nothing_heavy_and_prints_no_warning(office):
    command = [sys.executable, "-X", "importtime", "-m", "gatekeeper", "verify", office.dossier]
    with office.custodian.at_work():
        run = subprocess.run([*command, "--no-release"], capture_output=True, text=True)
    assert run.returncode == 5
    assert all(line.startswith("import time:") for line in run.stderr.splitlines())
    assert not re.search(r"\| +(pandas|numpy|weasyprint|gatekeeper_plugins)\b", run.stderr)


def test_the_attestation_verifies_with_securesystemslib_alone(office):
    certificate = x509.load_pem_x509_certificate(office.custodian.certificate.read_bytes())
    stored = json.loads((office.dossier / "attestation.dsse.json").read_text())
    statement = json.loads(base64.b64decode(stored["payload"]))
    Envelope.from_dict(stored).verify([SSlibKey.from_crypto(certificate.public_key())], 1)
    files = (office.release, office.dossier / "result.json")
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["subject"] == [
        {"name": file.name, "digest": {"sha256": hashlib.sha256(file.read_bytes()).hexdigest()}}
        for file in files
    ]
