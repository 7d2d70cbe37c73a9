"""Certificates from a company's authority, and signatures from a signing service."""

import shutil
import subprocess

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, padding
from cryptography.hazmat.primitives.hashes import SHA256
from pyhanko.pdf_utils import generic
from pyhanko.sign import fields

from gatekeeper.system.clock import now
from gatekeeper.trust.home import Settings
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.keys.x509 import read_certificates
from tests.trust.authorities import amend, issue, save_certificate, sign_elsewhere
from tests.trust.parties import ROLES, Party, make_dossier, says

OFFICER, CLINICIAN = ROLES
needs_openssl = pytest.mark.skipif(not shutil.which("openssl"), reason="OpenSSL is not installed")


def policy(number):
    name = x509.ObjectIdentifier(f"1.3.6.1.4.1.32473.{number}")
    return {"more": [x509.CertificatePolicies([x509.PolicyInformation(name, None)])]}


def only_within(name):
    directory = x509.DirectoryName(x509.Name.from_rfc4514_string(name))
    return {"more": [x509.NameConstraints([directory], None)]}


PSS = {"rsa_padding": padding.PSS(padding.MGF1(SHA256()), padding.PSS.MAX_LENGTH)}
BRAINPOOL = {"private": ec.generate_private_key(ec.BrainpoolP256R1())}
UNKNOWN = x509.UnrecognizedExtension(x509.ObjectIdentifier("1.3.6.1.4.1.32473.9"), b"\5\0")
# What is special about the root, the intermediate and the person; and the cause of a refusal.
CHAINS = {
    "critical policies": (policy(1), policy(2), policy(2), None),
    "within the root's names": (only_within("O=Hospital"), {}, {}, None),
    "within the intermediate's names": ({}, only_within("O=Hospital"), {}, None),
    "Brainpool": (BRAINPOOL, {}, {"private": ec.generate_private_key(ec.BrainpoolP384R1())}, None),
    "RSA-PSS": ({"uses_rsa": True, **PSS}, PSS, {}, None),
    "outside the root's names": (only_within("O=Clinic"), {}, {}, "permitted"),
    "outside the intermediate's names": ({}, only_within("O=Clinic"), {}, "permitted"),
    "an expired intermediate": ({}, {"days": (-9, -2)}, {}, "expired"),
    "an expired root": ({"days": (-9, -2)}, {}, {}, "expired"),
    "an unknown critical extension": ({}, {}, {"more": [UNKNOWN]}, "critical extension"),
    "an intermediate that is no authority": ({}, {"authority": False}, {}, "not a CA"),
}


def chain_of(of_root, of_intermediate, of_person):
    root = issue("Root", authority=True, company="Hospital", **of_root)
    staff = issue("Staff", root, company="Hospital", **{"authority": True, **of_intermediate})
    return root, issue("Officer", staff, company="Hospital", **of_person)


def objection(anchor, chain):
    return TrustStore(Settings()).objection([anchor.certificate], chain, now())


@needs_openssl
@pytest.mark.parametrize("name", CHAINS)
def test_a_chain_is_judged_as_openssl_judges_it_and_a_refusal_names_the_cause(name, tmp_path):
    *traits, cause = CHAINS[name]
    root, person = chain_of(*traits)
    trusted, chain = (
        save_certificate(root, tmp_path / "a"),
        save_certificate(person, tmp_path / "b"),
    )
    command = ["openssl", "verify", "-CAfile", trusted, "-untrusted", chain, chain]
    assert (subprocess.run(command, capture_output=True).returncode == 0) == (cause is None)
    found = objection(root, person.chain)
    assert cause in found if cause else found is None


def test_a_missing_intermediate_is_named():
    root, person = chain_of({}, {}, {})
    assert "no chain leads from its issuer, CN=Staff" in objection(root, person.chain[:1])


def test_an_approver_signs_with_a_brainpool_key_under_a_trusted_authority(office, tmp_path):
    root, person = chain_of(*CHAINS["Brainpool"][:3])
    office.custodian.ok("keys", "trust", save_certificate(root, tmp_path / "a"), "--role", OFFICER)
    dossier = make_dossier(office.custodian, tmp_path / "new", office.release, roles=[OFFICER])
    sign_elsewhere(dossier / "report.pdf", person, OFFICER)
    office.custodian.ok("certify", dossier, "--output", tmp_path / "c.pdf")
    says(office.verify(tmp_path / "c.pdf"), 0, "Officer, Hospital")


@needs_openssl
def test_a_custodian_signs_with_a_key_that_allows_only_rsa_pss(office, tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    command = ["openssl", "req", "-x509", "-newkey", "rsa-pss", "-nodes", "-subj", "/CN=Office"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], capture_output=True, check=True)
    (custodian := Party("Office", tmp_path)).ok("keys", "import", key, "--certificate", certificate)
    dossier = make_dossier(custodian, tmp_path / "new", office.release)
    says(office.verify(dossier, "--trust", certificate), 0)


@needs_openssl
def test_an_authority_signs_with_a_key_that_allows_only_rsa_pss(tmp_path):
    command = ["openssl", "req", "-x509", "-newkey", "rsa-pss", "-nodes"]
    issuer = ["-CA", "Root", "-CAkey", "Root.key", "-addext", "basicConstraints=CA:false"]
    for name, more in (("Root", []), ("Officer", issuer)):
        files = ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", name]
        subprocess.run([*command, *files, *more], cwd=tmp_path, capture_output=True, check=True)
    root, person = (read_certificates(tmp_path / name) for name in ("Root", "Officer"))
    assert TrustStore(Settings()).objection(root, person, now()) is None


def test_an_approver_may_renew_a_certificate_on_the_same_key(office, tmp_path):
    renewed = issue("Privacy officer", private=office.officer.key.private, days=(0, 999))
    file = save_certificate(renewed, tmp_path / "renewed")
    office.officer.ok("keys", "import", office.officer.home.key_file, "--certificate", file)
    assert office.officer.key.certificate == renewed.certificate
    office.approve()
    office.custodian.ok("certify", office.dossier, "--output", tmp_path / "c.pdf")


def test_only_its_issuer_can_extend_a_certificate_and_no_one_can_rename_it():
    root, forger = issue("Root", authority=True), issue("Root", authority=True)
    old, current = issue("Officer", root, days=(-9, -2)), issue("Officer", root)
    assert objection(old, issue("Officer", root, private=old.private).chain) is None
    for issuer in (forger, None):
        assert objection(old, issue("Officer", issuer, private=old.private).chain)
    assert objection(current, issue("Director", root, private=current.private).chain)


def service_adds_to(role):
    def change(writer):
        _, _, reference = next(fields.enumerate_sig_fields(writer, with_name=role))
        field = reference.get_object()
        lock = fields.FieldMDPSpec(fields.FieldMDPAction.INCLUDE, [role]).as_sig_field_lock()
        field["/Lock"] = writer.add_object(lock)
        icon = writer.add_object(generic.StreamObject(stream_data=b""))
        field["/MK"] = generic.DictionaryObject({generic.NameObject("/I"): icon})
        writer.update_container(field)

    return change


def test_a_signing_service_may_add_a_lock_and_a_look_to_its_own_field(office):
    sign_elsewhere(office.pdf, office.officer.key, OFFICER, service_adds_to(OFFICER))
    office.clinician.ok("approve", office.dossier, "--role", CLINICIAN, "--yes")
    says(office.verify(), 0)


def test_it_may_add_them_to_no_other_field_and_only_while_signing(office):
    unsigned = office.pdf.read_bytes()
    sign_elsewhere(office.pdf, office.officer.key, OFFICER, service_adds_to(CLINICIAN))
    says(office.verify(), 4, "were changed")
    office.pdf.write_bytes(unsigned)
    amend(office.pdf, service_adds_to(OFFICER))
    says(office.verify(), 4, "were changed")
