"""X.509 certificates: reading them, naming them, and what each is made for."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from cryptography.x509 import Certificate, oid

from gatekeeper.errors import InputError

Chain = Sequence[Certificate]  # the signer's certificate, then any that lead to its authority

SHORT_FINGERPRINT = 16  # hexadecimal digits
RETIRED = "Earlier certificates, for what was signed before:"  # a line in an exported PEM file
# A browser makes no certificate, so the home that trusts its key issues one under this name.
BROWSER_KEYS = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Gatekeeper browser keys")])

Extension = TypeVar("Extension", bound=x509.ExtensionType)


def to_pem(*certificates: Certificate) -> str:
    return "".join(each.public_bytes(Encoding.PEM).decode() for each in certificates)


def from_pem(text: str) -> Certificate:
    return x509.load_pem_x509_certificate(text.encode())


def chain_from_pem(text: str) -> Chain:
    return x509.load_pem_x509_certificates(text.encode())


def is_pem(content: bytes) -> bool:
    return b"-----BEGIN " in content


def read_certificates(path: Path, *, retired: bool = True) -> list[Certificate]:
    """`retired` keeps those that `keys export` lists as their holder's earlier ones."""
    content = path.read_bytes()
    try:
        if not is_pem(content):
            return [x509.load_der_x509_certificate(content)]
        wanted = content if retired else content.partition(RETIRED.encode())[0]
        return x509.load_pem_x509_certificates(wanted)
    except ValueError:
        raise InputError(
            f"{path}: holds no certificate in DER, or in PEM as plain text (not UTF-16). "
            "`gatekeeper keys export --output FILE` writes one. A key from an approval page is "
            "trusted with `gatekeeper ledger import FILE --fingerprint`."
        ) from None


def read_holders(path: Path, *, retired: bool = True) -> list[Certificate]:
    """Without their issuers: to trust a person is not to trust all whom their authority knows."""
    found = read_certificates(path, retired=retired)
    issuers = {each.issuer for each in found if each.issuer != each.subject}
    return [each for each in found if each.subject not in issuers]


def fingerprint(certificate: Certificate) -> str:
    """What people compare. A browser knows only its key, and so shows the key's."""
    if certificate.issuer == BROWSER_KEYS:
        return key_id(certificate)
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
    return f"{holder(certificate)} [{fingerprint(certificate)[:SHORT_FINGERPRINT]}]"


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


def _extension(certificate: Certificate, kind: type[Extension]) -> Extension | None:
    return next((e.value for e in certificate.extensions if isinstance(e.value, kind)), None)


def _named(certificate: Certificate, part: x509.ObjectIdentifier) -> str:
    return next((str(each.value) for each in certificate.subject.get_attributes_for_oid(part)), "")
