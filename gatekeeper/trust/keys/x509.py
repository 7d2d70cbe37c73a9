"""X.509 certificates: reading them, naming them, and whether one vouches for another."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from cryptography.x509 import Certificate, oid, verification

from gatekeeper.errors import InputError

Chain = Sequence[Certificate]  # the signer's certificate, then any that lead to its authority

Extension = TypeVar("Extension", bound=x509.ExtensionType)


def to_pem(*certificates: Certificate) -> str:
    return "".join(each.public_bytes(Encoding.PEM).decode() for each in certificates)


def from_pem(text: str) -> Certificate:
    return x509.load_pem_x509_certificate(text.encode())


def pem_in(content: bytes) -> bytes | None:
    # PowerShell's `>` saves text as UTF-16.
    text = content.replace(b"\0", b"")
    return text if b"-----BEGIN " in text else None


def read_certificates(path: Path) -> list[Certificate]:
    content = path.read_bytes()
    try:
        if pem := pem_in(content):
            return x509.load_pem_x509_certificates(pem)
        return [x509.load_der_x509_certificate(content)]
    except ValueError:
        raise InputError(
            f"{path}: holds no certificate in PEM or DER. `gatekeeper keys export` prints one."
        ) from None


def read_holders(path: Path) -> list[Certificate]:
    """Without their issuers: to trust a person is not to trust all whom their authority knows."""
    found = read_certificates(path)
    issuers = {each.issuer for each in found if each.issuer != each.subject}
    return [each for each in found if each.subject not in issuers]


def fingerprint(certificate: Certificate) -> str:
    return hashlib.sha256(certificate.public_bytes(Encoding.DER)).hexdigest()


def key_id(certificate: Certificate) -> str:
    """The same for every certificate of one key."""
    key = certificate.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return hashlib.sha256(key).hexdigest()


def common_name(certificate: Certificate) -> str:
    return _named(certificate, x509.NameOID.COMMON_NAME)


def holder(certificate: Certificate) -> str:
    names = (common_name(certificate), _named(certificate, x509.NameOID.ORGANIZATION_NAME))
    return ", ".join(filter(None, names)) or certificate.subject.rfc4514_string()


def label(certificate: Certificate) -> str:
    """Anyone can choose a name, so it never stands without the start of the fingerprint."""
    return f"{holder(certificate)} [{fingerprint(certificate)[:16]}]"


def is_current(certificate: Certificate, moment: datetime) -> bool:
    return certificate.not_valid_before_utc <= moment <= certificate.not_valid_after_utc


def may_sign(certificate: Certificate) -> bool:
    usage = _extension(certificate, x509.KeyUsage)
    return usage is None or usage.content_commitment or usage.digital_signature


def stamps_time(certificate: Certificate) -> bool:
    purposes = _extension(certificate, x509.ExtendedKeyUsage) or ()
    return oid.ExtendedKeyUsageOID.TIME_STAMPING in purposes


def is_authority(certificate: Certificate) -> bool:
    constraints = _extension(certificate, x509.BasicConstraints)
    usage = _extension(certificate, x509.KeyUsage)
    return bool(constraints and constraints.ca and (usage is None or usage.key_cert_sign))


def path_to(anchors: Iterable[Certificate], chain: Chain, moment: datetime) -> Chain:
    """From the signer to a trusted certificate, valid at that moment. Empty if there is none."""
    trusted = list(anchors)
    if chain[0] in trusted:
        return chain[:1] if is_current(chain[0], moment) else ()
    authorities = list(filter(is_authority, trusted))
    if not authorities:
        return ()
    # The defaults are the web's, which ask a person's certificate for a host name.
    anything = verification.ExtensionPolicy.permit_all()
    issuing = anything.require_present(
        x509.BasicConstraints, verification.Criticality.AGNOSTIC, None
    )
    policy = verification.PolicyBuilder().store(verification.Store(authorities)).time(moment)
    verifier = policy.extension_policies(ca_policy=issuing, ee_policy=anything)
    try:
        issuers = list(filter(is_authority, chain[1:]))
        return verifier.build_client_verifier().verify(chain[0], issuers).chain
    except verification.VerificationError:
        return ()


def _extension(certificate: Certificate, kind: type[Extension]) -> Extension | None:
    return next((e.value for e in certificate.extensions if isinstance(e.value, kind)), None)


def _named(certificate: Certificate, part: x509.ObjectIdentifier) -> str:
    return next((str(each.value) for each in certificate.subject.get_attributes_for_oid(part)), "")
