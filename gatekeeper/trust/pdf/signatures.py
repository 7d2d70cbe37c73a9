"""Read a PDF's signatures, and refuse it unless each is intact. Whom to trust is asked later."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from asn1crypto import cms, parser
from cryptography import x509
from pyhanko.sign.fields import MDPPerm
from pyhanko.sign.general import extract_certificate_info, extract_signer_info
from pyhanko.sign.validation import EmbeddedPdfSignature, SignatureCoverageLevel
from pyhanko.sign.validation.generic_cms import extract_tst_data_iter, validate_sig_integrity

from gatekeeper.errors import UntrustedError
from gatekeeper.trust.keys.x509 import Chain
from gatekeeper.trust.pdf.reader import Reader
from gatekeeper.trust.pdf.revisions import AlteredError, require_only_signatures
from gatekeeper.trust.pdf.signing import CUSTODIAN_FIELD

STRONG_HASHES = {f"sha{family}{bits}" for family in ("", "3_") for bits in (256, 384, 512)}


@dataclass(frozen=True)
class Timestamp:
    time: datetime
    chain: Chain


@dataclass(frozen=True)
class Signature:
    field: str
    chain: Chain
    time: datetime  # by the signer's own clock
    timestamp: Timestamp | None
    reason: str
    digest: str  # of the bytes that it covers


@dataclass(frozen=True, repr=False)
class Contents:
    custodian: Signature
    countersignatures: Sequence[Signature]
    attachment: bytes  # as the custodian signed it


def read_signed(pdf: bytes, where: Path) -> Contents:
    try:
        return _read(pdf)
    except AlteredError as fault:
        raise UntrustedError(f"{where}: is not as it was signed: {fault}.") from None
    except Exception:  # a parser may raise anything on altered bytes
        raise UntrustedError(f"{where}: is damaged, or is no document of Gatekeeper's.") from None


def _read(pdf: bytes) -> Contents:
    reader = Reader(pdf)
    embedded = reader.embedded_signatures
    if not embedded or embedded[0].field_name != CUSTODIAN_FIELD:
        raise AlteredError("it lacks the custodian's signature")
    first = embedded[0]
    if first.docmdp_level is not MDPPerm.FILL_FORMS or not _is_tidy(first, pdf):
        raise AlteredError("the custodian's signature was changed")
    for each in embedded:
        _require_coverage(each)
    for stamp in reader.embedded_timestamp_signatures:
        _timestamp(stamp.signed_data, _covered(stamp, pdf))
    custodian, *others = (_signature(each) for each in reader.embedded_regular_signatures)
    require_only_signatures(reader, pdf)
    signed = reader.get_historical_resolver(first.signed_revision).root
    _, file = signed["/Names"]["/EmbeddedFiles"]["/Names"]
    return Contents(custodian, others, file.get_object()["/EF"]["/F"].data)


def _require_coverage(signature: EmbeddedPdfSignature) -> None:
    if signature.evaluate_signature_coverage() < SignatureCoverageLevel.ENTIRE_REVISION:
        raise AlteredError("a signature covers only a part of it")
    # No signature can cover its own place in the file, so the spare room there must be empty.
    length = parser.peek(signature.pkcs7_content)
    if any(signature.pkcs7_content[length:]):
        raise AlteredError("bytes were put beside a signature")


def _is_tidy(signature: EmbeddedPdfSignature, pdf: bytes) -> bool:
    """The parts of our own signature that it cannot cover are as we write them."""
    _, start, end, _ = signature.byte_range
    data, info = signature.signed_data, signature.signer_info
    certificate, name = signature.signer_cert, info["sid"].chosen
    mechanism = {"ec": "sha256_ecdsa", "rsa": "sha256_rsa"}[certificate.public_key.algorithm]
    envelope = cms.ContentInfo.load(signature.pkcs7_content)
    return bool(
        pdf[start:end] == pdf[start:end].upper()
        and envelope.contents.endswith(data.contents)
        and data["version"].native == info["version"].native == "v1"
        and [each.dump() for each in data["digest_algorithms"]] == [info["digest_algorithm"].dump()]
        and name["issuer"].dump() == certificate.issuer.dump()
        and info["signature_algorithm"]["algorithm"].native == mechanism
    )


def _signature(embedded: EmbeddedPdfSignature) -> Signature:
    chain = _signer(embedded.signed_data, "data", embedded.compute_digest())
    token = next(extract_tst_data_iter(embedded.signer_info, signed=False), None)
    timestamp = token and _timestamp(token, embedded.signer_info["signature"].native)
    time = embedded.self_reported_timestamp or (timestamp and timestamp.time)
    if not time:
        raise AlteredError("a signature does not say when it was made")
    about = embedded.sig_object
    return Signature(
        embedded.field_name,
        chain,
        time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC),
        timestamp,
        _text(about["/Reason"]) if "/Reason" in about else "",
        embedded.compute_digest("sha256").hex(),
    )


def _text(string: str | bytes) -> str:
    return string.decode(errors="replace") if isinstance(string, bytes) else str(string)


def _timestamp(token: cms.SignedData, stamped: bytes) -> Timestamp:
    content = token["encap_content_info"]["content"]
    algorithm = extract_signer_info(token)["digest_algorithm"]["algorithm"].native
    chain = _signer(token, "tst_info", hashlib.new(algorithm, bytes(content)).digest())
    imprint = content.parsed["message_imprint"].native
    expected = hashlib.new(imprint["hash_algorithm"]["algorithm"], stamped).digest()
    if imprint["hashed_message"] != expected:
        raise AlteredError("a timestamp is for something else")
    return Timestamp(content.parsed["gen_time"].native, chain)


def _signer(data: cms.SignedData, content_type: str, digest: bytes) -> Chain:
    info, found = extract_signer_info(data), extract_certificate_info(data)
    if info["digest_algorithm"]["algorithm"].native not in STRONG_HASHES:
        raise AlteredError("a signature uses a hash weaker than SHA-256")
    if not all(validate_sig_integrity(info, found.signer_cert, content_type, digest)):
        raise AlteredError("a signature does not match its bytes")
    certificates = (found.signer_cert, *found.other_certs)
    return [x509.load_der_x509_certificate(each.dump()) for each in certificates]


def _covered(signature: EmbeddedPdfSignature, pdf: bytes) -> bytes:
    _, start, end, rest = signature.byte_range
    return pdf[:start] + pdf[end : end + rest]
