"""Certificates as an organisation issues them, and signatures as other programs make them."""

from datetime import UTC, datetime, timedelta
from io import BytesIO

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import signers

from gatekeeper.trust.keys.signing_key import SigningKey
from gatekeeper.trust.keys.x509 import to_pem
from gatekeeper.trust.pdf.signing import _signer


def issue(
    name,
    by=None,
    *,
    authority=False,
    uses_rsa=False,
    days=(-1, 30),
    private=None,
    more=(),
    company=None,
    rsa_padding=None,
):
    fresh = rsa.generate_private_key(65537, 2048) if uses_rsa else None
    private = private or fresh or ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name.from_rfc4514_string(f"CN={name},O={company}" if company else f"CN={name}")
    issuer = by.certificate.subject if by else subject
    start, end = (datetime.now(UTC) + timedelta(days=offset) for offset in days)
    builder = x509.CertificateBuilder(
        issuer, subject, private.public_key(), x509.random_serial_number(), start, end
    )
    usage = x509.KeyUsage(True, not authority, False, False, False, authority, False, False, False)
    for extension in (x509.BasicConstraints(authority, None), usage, *more):
        builder = builder.add_extension(extension, critical=True)
    certificate = builder.sign(
        by.private if by else private, hashes.SHA256(), rsa_padding=rsa_padding
    )
    return SigningKey(private, (certificate, *(by.chain if by else ())))


def save_certificate(key, path):
    path.write_text(to_pem(*key.chain))
    return path


def amend(path, change):
    """Append a revision, as any PDF editor may."""
    writer = IncrementalPdfFileWriter(BytesIO(path.read_bytes()))
    change(writer)
    writer.write(amended := BytesIO())
    path.write_bytes(amended.getvalue())


def sign_elsewhere(path, key, field, change=None, timestamper=None, **about):
    """Sign with pyHanko's own defaults, and none of Gatekeeper's guards."""
    writer = IncrementalPdfFileWriter(BytesIO(path.read_bytes()))
    if change:
        change(writer)
    about = signers.PdfSignatureMetadata(field_name=field, **{"reason": "Approved", **about})
    signed = signers.sign_pdf(writer, about, _signer(key), timestamper=timestamper)
    path.write_bytes(signed.getvalue())
