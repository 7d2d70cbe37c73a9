"""Verify the CMS signatures and RFC 3161 timestamps inside a PDF. Whom to trust is asked later."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from asn1crypto import cms
from cryptography import x509
from pyhanko.sign.general import extract_certificate_info, extract_signer_info
from pyhanko.sign.validation.generic_cms import validate_sig_integrity

from gatekeeper.trust.keys.x509 import Chain

STRONG_HASHES = {f"sha{family}{bits}" for family in ("", "3_") for bits in (256, 384, 512)}


class AlteredError(Exception):
    """Its message ends the sentence "It is not as it was signed"."""


@dataclass(frozen=True)
class Timestamp:
    time: datetime
    chain: Chain


def signer_of(data: cms.SignedData, content: bytes, content_type: str = "data") -> Chain:
    """Raises `AlteredError` unless `data` signs this content."""
    info, found = extract_signer_info(data), extract_certificate_info(data)
    algorithm = info["digest_algorithm"]["algorithm"].native
    if algorithm not in STRONG_HASHES:
        what = "a signature" if content_type == "data" else "a timestamp"
        raise AlteredError(f"{what} uses a hash weaker than SHA-256")
    digest = hashlib.new(algorithm, content).digest()
    is_of_type = data["encap_content_info"]["content_type"].native == content_type
    if not is_of_type or not all(
        validate_sig_integrity(info, found.signer_cert, content_type, digest)
    ):
        raise AlteredError("a signature does not match its bytes")
    certificates = (found.signer_cert, *found.other_certs)
    return [x509.load_der_x509_certificate(each.dump()) for each in certificates]


def read_timestamp(token: cms.SignedData, stamped: bytes) -> Timestamp:
    content = token["encap_content_info"]["content"]
    chain = signer_of(token, bytes(content), "tst_info")
    imprint = content.parsed["message_imprint"].native
    expected = hashlib.new(imprint["hash_algorithm"]["algorithm"], stamped).digest()
    if imprint["hashed_message"] != expected:
        raise AlteredError("a timestamp is for something else")
    return Timestamp(content.parsed["gen_time"].native, chain)


def timestamp_on(data: cms.SignedData) -> Timestamp | None:
    info = extract_signer_info(data)
    token = next(_values(info["unsigned_attrs"], "signature_time_stamp_token"), None)
    return None if token is None else read_timestamp(token["content"], info["signature"].native)


def claimed_time(data: cms.SignedData) -> datetime | None:
    times = _values(extract_signer_info(data)["signed_attrs"], "signing_time")
    return next((time.native for time in times), None)


def _values(attributes: cms.CMSAttributes, name: str) -> Iterator[Any]:
    for attribute in attributes or ():
        if attribute["type"].native == name:
            yield from attribute["values"]
