"""poppler, as an independent reader and signer."""

import shutil
import subprocess

import pytest
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12

needs_poppler = pytest.mark.skipif(
    not all(map(shutil.which, ("pdfsig", "pdftotext", "pdffonts", "certutil", "pk12util"))),
    reason="poppler or the NSS tools are not installed",
)


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def valid_signatures(pdf):
    # Without -nocert it would ask the network about revocations.
    report = subprocess.run(["pdfsig", "-nocert", pdf], capture_output=True, text=True).stdout
    assert report.count("Signature Validation") == report.count("Signature is Valid")
    return report.count("Signature is Valid")


def sign_with_pdfsig(pdf, key, field, folder):
    """Give it an RSA key: pdfsig 22 often leaves too little room for an ECDSA signature."""
    store, bundle, signed = f"sql:{folder}", folder / "key.p12", folder / "signed.pdf"
    bundle.write_bytes(
        pkcs12.serialize_key_and_certificates(
            b"approver", key.private, key.certificate, None, BestAvailableEncryption(b"secret")
        )
    )
    output_of("certutil", "-N", "-d", store, "--empty-password")
    output_of("pk12util", "-i", bundle, "-d", store, "-W", "secret")
    signer = ("-nssdir", store, "-nick", "approver", "-reason", "Approved")
    output_of("pdfsig", *signer, "-sign", field, pdf, signed)
    shutil.copy(signed, pdf)
